import struct

import pytest

from segue.analysis.tags import Tags, read_tags
from segue.layout import MAX_TEXT_BYTES
from support import music


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return music.write(tmp_path_factory.mktemp("tags") / "plain.wav", music.song(seconds=1))


def tagged(plain, path, **tags):
    return music.convert(plain, path, *(word for item in tags.items() for word in ("-metadata", "=".join(item))))


def with_id3(plain, path, **frames):
    body = b"".join(name.encode() + struct.pack(">IH", len(data), 0) + data for name, data in frames.items())
    audio = music.convert(plain, path, "-id3v2_version", "0").read_bytes()
    path.write_bytes(b"ID3\4\0\0" + struct.pack(">I", len(body)) + body + audio)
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
