import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mutagen import File, id3
from mutagen.apev2 import APEv2
from mutagen.mp4 import MP4FreeForm

from segue.analysis.tags import Tags, read_tags
from segue.layout import MAX_TEXT_BYTES
from support import music


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return music.write(tmp_path_factory.mktemp("tags") / "plain.wav", music.song(seconds=1))


def tagged(plain, path, **tags):
    return music.convert(plain, path, *(word for item in tags.items() for word in ("-metadata", "=".join(item))))


def with_id3(plain, path, version=4, **frames):
    body = b"".join(name.encode() + struct.pack(">IH", len(data), 0) + data for name, data in frames.items())
    audio = music.convert(plain, path, "-id3v2_version", "0").read_bytes()
    path.write_bytes(b"ID3" + bytes([version, 0, 0]) + struct.pack(">I", len(body)) + body + audio)
    return path


@pytest.mark.parametrize("suffix", ["mp3", "flac", "ogg", "opus", "m4a", "wma", "wv", "tta", "mka", "webm"])
def test_tags_of_every_format(plain, tmp_path, suffix):
    names = {"title": "Jóga ☃", "artist": "坂本", "album": "Album", "album_artist": "Various", "genre": "Hip-Hop"}
    path = tagged(plain, tmp_path / f"a.{suffix}", date="1997-09-22", **names)
    assert read_tags(path) == Tags(**names, year=1997)
    assert read_tags(path.rename(tmp_path / "misnamed.wav")) == Tags(**names, year=1997)


def test_missing_and_broken_tags_are_empty(plain, tmp_path):
    assert read_tags(plain) == Tags()
    (tmp_path / "a.mp3").write_bytes(b"ID3\3\0\0\x7f\x7f\x7f\x7fTIT2\xff\xff\xff\xff")
    assert read_tags(tmp_path / "a.mp3") == Tags()


def test_a_huge_tag_is_cut_between_characters(plain, tmp_path):
    assert read_tags(tagged(plain, tmp_path / "a.flac", title="☃" * 30_000)).title == "☃" * (MAX_TEXT_BYTES // 3)


def test_several_genres_and_a_mood(plain, tmp_path):
    tags = read_tags(with_id3(plain, tmp_path / "a.mp3", TCON=b"\3Rock\0Pop", TMOO=b"\3Calm"))
    assert (tags.genre, tags.mood) == ("Rock;Pop", "Calm")


@pytest.mark.parametrize(("byte", "stars"), [(0, 0), (1, 1), (64, 2), (128, 3), (196, 4), (255, 5)])
def test_id3_ratings(plain, tmp_path, byte, stars):
    assert read_tags(with_id3(plain, tmp_path / "a.mp3", POPM=b"player\0" + bytes([byte, 0, 0, 0, 9]))).rating == stars


@pytest.mark.parametrize(
    ("name", "value", "stars"),
    [("rating", "4", 4), ("rating", "60", 3), ("fmps_rating", "1.0", 5), ("rating", "nan", 0), ("rating", "good", 0)],
)
def test_ratings_in_comments(plain, tmp_path, name, value, stars):
    assert read_tags(tagged(plain, tmp_path / "a.flac", **{name: value})).rating == stars


@pytest.mark.parametrize(("value", "stars"), [(0, 0), (1, 1), (25, 2), (50, 3), (75, 4), (99, 5)])
def test_wma_ratings(plain, tmp_path, value, stars):
    assert read_tags(tagged(plain, tmp_path / "a.wma", **{"WM/SharedUserRating": str(value)})).rating == stars


def test_an_m4a_rating(plain, tmp_path):
    path = tagged(plain, tmp_path / "a.m4a", description="80")
    path.write_bytes(path.read_bytes().replace(b"desc", b"rate"))  # ffmpeg can't write that atom
    assert read_tags(path).rating == 4


def test_a_rating_that_names_its_listener(plain, tmp_path):
    assert read_tags(tagged(plain, tmp_path / "a.ogg", **{"RATING:me@example.org": "0.5"})).rating == 3


def retagged(plain, path, tags):
    """`tags` is a list of ID3 frames, or a dictionary for any other kind of tag."""
    file = File(music.convert(plain, path))
    if file.tags is None:
        file.add_tags()
    for name, value in tags.items() if isinstance(tags, dict) else ((frame.HashKey, frame) for frame in tags):
        file[name] = value
    file.save()
    return path


def with_ape(path, **tags):
    tag = APEv2()
    tag.update(tags)
    tag.save(path)
    return path


@pytest.mark.parametrize(
    ("tags", "year"),
    [
        ({"date": "2011", "originaldate": "0000"}, 2011),
        ({"date": "2011", "originaldate": "0000-00-00", "originalyear": "1973"}, 1973),
        ({"date": "2011", "originaldate": "1973-03-01"}, 1973),
        ({"date": "unknown", "year": "1984"}, 1984),
        ({"date": "22/09/1997"}, 1997),
        ({"date": "19970922"}, 1997),
    ],
)
def test_the_year_is_the_first_release_that_is_known(plain, tmp_path, tags, year):
    assert read_tags(retagged(plain, tmp_path / "a.flac", tags)).year == year


@pytest.mark.parametrize(
    ("version", "frames", "year"),
    [
        (4, {"TDRC": b"\0002011", "TDOR": b"\0001973"}, 1973),
        (3, {"TYER": b"\0002011", "TORY": b"\0001973"}, 1973),
        (3, {"TYER": b"\0002011", "TXXX": b"\0originalyear\0001973"}, 1973),
        (4, {"TDRC": b"\0002011", "TDOR": b"\0000000"}, 2011),
        (3, {"TYER": b"\00022/09/1997"}, 1997),
    ],
)
def test_the_year_of_an_mp3(plain, tmp_path, version, frames, year):
    assert read_tags(with_id3(plain, tmp_path / "a.mp3", version, **frames)).year == year


@pytest.mark.parametrize("suffix", ["flac", "ogg"])
def test_a_stale_id3_tag_hides_nothing_and_adds_nothing(plain, tmp_path, suffix):
    path = tagged(plain, tmp_path / f"a.{suffix}", title="Gale", artist="Gull")
    stale = id3.ID3()
    for frame in (id3.TIT2(text="Track 01"), id3.TPE1(text="Unknown Artist"), id3.TALB(text="Unknown Album")):
        stale.add(frame)
    stale.save(path)
    assert read_tags(path) == Tags("Gale", "Gull")


def test_a_flac_with_only_an_id3_tag(plain, tmp_path):
    tag = id3.ID3()
    tag.add(id3.TIT2(text="Gale"))
    tag.save(path := music.convert(plain, tmp_path / "a.flac"))
    assert read_tags(path).title == "Gale"


def test_an_mp3_with_apev2(plain, tmp_path):
    title = "A title that is longer than ID3v1 allows"
    path = music.convert(plain, tmp_path / "a.mp3", "-id3v2_version", "0")
    with_ape(path, Title=title, Artist=["Lead", "Guest"], Year="1973", Track="2/9")
    expected = Tags(title, "Lead", year=1973, artists=("Lead", "Guest"), track=2)
    assert read_tags(path) == expected
    path.write_bytes(path.read_bytes() + b"TAG" + title.encode()[:30].ljust(124, b"\0") + b"\xff")
    assert read_tags(path) == expected
    both = with_ape(tagged(plain, tmp_path / "b.mp3", title="New"), Title="Old", Album="Only here")
    assert read_tags(both) == Tags("New", album="Only here")


@pytest.mark.parametrize("text", ["Don’t Go", "Björk", "Œuvre – “€”", "SÃO PAULO", "Ágætis byrjun", "Voilà"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_other_encodings_in_a_latin_1_frame(plain, tmp_path, text, encoding):
    assert read_tags(with_id3(plain, tmp_path / "a.mp3", 3, TIT2=b"\0" + text.encode(encoding))).title == text


@pytest.mark.parametrize("text", ["坂本龍一", "Кино", "दिल"])
def test_other_scripts_in_a_latin_1_frame(plain, tmp_path, text):
    assert read_tags(with_id3(plain, tmp_path / "a.mp3", 3, TPE1=b"\0" + text.encode())).artist == text


MBID = "0f3a1c52-7b1e-4d55-9c0a-2f6e8d4b7a10"
FRAMES = [
    id3.TPE1(text=["Lead", "Guest"]),
    id3.TRCK(text="03/12"),
    id3.TPOS(text="2/2"),
    id3.UFID(owner="http://musicbrainz.org", data=MBID.encode()),
    id3.TCMP(text="1"),
    id3.POPM(email="player", rating=196, count=17),
]
COMMENTS = {"artist": ["Lead", "Guest"], "musicbrainz_trackid": MBID.upper(), "compilation": "1", "rating": "4"}


@pytest.mark.parametrize(
    ("suffix", "tags"),
    [
        *((suffix, FRAMES) for suffix in ("mp3", "wav", "aiff")),
        ("flac", {**COMMENTS, "tracknumber": "3", "discnumber": "2", "fmps_playcount": "17.000000"}),
        ("opus", {**COMMENTS, "tracknumber": "3/12", "discnumber": "2", "playcount:me@example.org": "17"}),
        ("wv", {**COMMENTS, "Track": "3", "Disc": "2", "PLAY_COUNTER": "17"}),
        (
            "m4a",
            {
                "©ART": ["Lead"],
                "trkn": [(3, 12)],
                "disk": [(2, 2)],
                "cpil": True,
                "----:com.apple.iTunes:ARTISTS": [MP4FreeForm(b"Lead"), MP4FreeForm(b"Guest")],
                "----:com.apple.iTunes:MusicBrainz Track Id": [MP4FreeForm(MBID.encode())],
                "----:com.apple.iTunes:FMPS_Rating": [MP4FreeForm(b"0.8")],
                "----:com.apple.iTunes:FMPS_Playcount": [MP4FreeForm(b"17")],
            },
        ),
        (
            "wma",
            {
                "Author": ["Lead", "Guest"],
                "WM/TrackNumber": [3],
                "WM/PartOfSet": ["2/2"],
                "WM/IsCompilation": [True],
                "MusicBrainz/Track Id": [MBID],
                "WM/SharedUserRating": [75],
                "FMPS/Playcount": ["17"],
            },
        ),
    ],
)
def test_credits_numbers_ratings_and_plays(plain, tmp_path, suffix, tags):
    assert read_tags(retagged(plain, tmp_path / f"a.{suffix}", tags)) == Tags(
        artist="Lead",
        artists=("Lead", "Guest"),
        track=3,
        disc=2,
        recording_mbid=MBID,
        compilation=True,
        rating=4,
        plays=17,
    )


def test_id3s_own_play_counter(plain, tmp_path):
    assert read_tags(retagged(plain, tmp_path / "a.mp3", [id3.PCNT(count=300)])).plays == 300


@pytest.mark.parametrize(
    ("suffix", "tags", "spoken"),
    [
        ("mp3", [id3.PCST(value=0)], True),  # iTunes writes the frame with four zeros
        ("mp3", [id3.WFED(url="https://example.org/feed")], True),
        ("mp3", [id3.TCON(text="(183)")], True),
        ("mp3", [id3.TCON(text="Speech")], True),
        ("mp3", [id3.TXXX(desc="MusicBrainz Album Type", text="other/audiobook")], True),
        ("m4a", {"stik": [2]}, True),
        ("m4a", {"pcst": True}, True),
        ("m4a", {"stik": [1], "pcst": False}, False),
        ("ogg", {"genre": ["News", "Podcasts"]}, True),
        ("flac", {"genre": "Hörbuch"}, True),
        ("flac", {"genre": "Audio Book"}, True),
        ("flac", {"genre": "Soul; Spoken Word"}, False),
        ("flac", {"genre": "Rock", "title": "Podcast", "podcast": "0"}, False),
    ],
)
def test_podcasts_and_audiobooks(plain, tmp_path, suffix, tags, spoken):
    assert read_tags(retagged(plain, tmp_path / f"a.{suffix}", tags)).spoken == spoken


@pytest.fixture(scope="module", params=["mp3", "flac", "ogg", "m4a", "wma", "wv", "wav"])
def sample(plain, request):
    return tagged(plain, plain.with_name(f"sample.{request.param}"), title="Jóga", artist="B", genre="Pop", track="1")


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(-400, 400), st.integers(0, 255)), max_size=6))
def test_damaged_tags_never_raise(sample, changes):
    data = bytearray(sample.read_bytes())
    for place, byte in changes:
        data[place] = byte
    (damaged := sample.with_name("damaged")).write_bytes(data)
    assert 0 <= read_tags(damaged).rating <= 5


def test_of_titles_that_piled_up_the_last_counts(plain, tmp_path):
    piled = {"title": [f"Song {number}" for number in range(12)], "tracknumber": ["2", "5"]}
    assert read_tags(retagged(plain, tmp_path / "a.ogg", piled)) == Tags("Song 11", track=5)
