import random

import pytest

from segue.analysis.identity import Artists, artist_key, describe, name_of
from segue.analysis.tags import Tags
from segue.text import simplify


def song(path="a/b.mp3", among=(), **tags):
    return describe(1, path, Tags(**tags), 200, 120, 0.5, Artists([*among, tags.get("artist", "")]))


@pytest.mark.parametrize(
    "spellings",
    [
        ("The Beatles", "Beatles, The", "beatles", "THE BEATLES feat. Billy Preston", "The Beatles (ft. X)"),
        ("Björk", "Bjo\u0308rk", "Bjork"),
        ("Simon & Garfunkel", "Simon and Garfunkel"),
        ("Jay-Z", "JAY Z", "Jay-Z featuring Alicia Keys", "Jay-Z; Alicia Keys"),
        ("The The", "the the"),
        ("Gull", "Gull - Topic", "GullVEVO"),
        ("Røde Sø", "Rode So"),
        ("!!!", "!!! feat. Someone"),
        ("坂本龍一", "坂本龍一 "),
    ],
)
def test_spellings_of_one_artist(spellings):
    (key,) = set(map(artist_key, spellings))
    assert key


def test_other_artists_stay_apart():
    names = ["Little Feat", "Little", "Daft Punk", "Da", "Earth, Wind & Fire", "Earth", "Theo", "O"]
    assert len(set(map(artist_key, names))) == len(names)


@pytest.mark.parametrize("name", ["", "Unknown", "Unknown Artist", "<unknown>", "Various Artists", "VA", "???"])
def test_nobody_is_not_one_artist(name):
    assert song(artist=name, title="Home").artist_key == song(artist=name, title="Home").work_key == ""


def test_a_song_without_tags_is_named_by_its_file():
    details = song("Mix/07 Some.Song.mp3")
    assert (details.title, details.artist_key, details.album_key, details.work_key) == ("07 Some.Song", "", "", "")


def test_a_compilation_has_real_artists_and_one_album():
    shared = {"album": "Hits", "album_artist": "Various Artists"}
    first = song("Hits/CD1/1.mp3", artist="Blur", title="Song 2", **shared)
    second = song("Hits/CD2/1.mp3", artist="Various Artists", title="Pulp - Common People", **shared)
    assert (first.artist_key, second.artist_key, second.title) == ("blur", "pulp", "Common People")
    assert first.album_key == second.album_key != ""


def test_albums_of_one_name_stay_apart():
    assert song("Queen/1.mp3", album="Greatest Hits").album_key != song("Abba/1.mp3", album="Greatest Hits").album_key


@pytest.mark.parametrize(
    "title",
    [
        "heroes",
        "Heroes (Live)",
        "Heroes - 2017 Remaster",
        "Heroes [Single Version]",
        "Heroes (Live) [Remastered]",
        "“Heroes”",
        "Heroes (Official Video)",
        "Heroes [Official Music Video] [HD]",
        "Bowie - Heroes (Lyrics)",
        "Heroes (feat. Eno)",
        "Heroes ft. Eno - Live",
        "Heroes - Live - 1978",
    ],
)
def test_versions_of_one_song(title):
    assert song(artist="Bowie", title=title, album="Best Of").work_key == song(artist="Bowie", title="Heroes").work_key


def test_other_songs_are_no_versions():
    titles = ["Wall (Part 1)", "Wall (Part 2)", "Live Forever", "Forever", "1979", "Symphony No. 5: I. Allegro"]
    keys = {song(artist="A", title=title).work_key for title in titles} | {song(artist="B", title="Forever").work_key}
    assert len(keys - {""}) == len(titles) + 1


@pytest.mark.parametrize("title", ["Allegro", "II. Adagio ma non troppo", "Intro", "Track 01", "Untitled", "03", ""])
def test_a_movement_is_no_work(title):
    assert song(artist="Mozart", title=title).work_key == ""


@pytest.mark.parametrize(
    "titles",
    [
        ("दिल", "दाल", "दल"),
        ("ไม้", "ไม่"),
        ("கடல்", "காடல்"),
        ("ハハ", "パパ"),
        ("Мой", "Мои"),
        ("Sonata in G; I. Adagio", "Sonata in G; II. Fuga"),
        ("Sonata in G - I. Adagio (Live)", "Sonata in G - II. Fuga (Live)"),
        ("Harbour (Part 1, Live)", "Harbour (Part 2, Live)", "Harbour (Live, Pt. III)", "Harbour (Live Reprise)"),
        ("Harbour (feat. Ann) (Part 1)", "Harbour (feat. Ann) (Part 2)"),
        ("Nocturne in C", "Nocturne in C#", "Nocturne in C♭"),
    ],
)
def test_titles_that_differ_a_little_are_other_works(titles):
    assert len({song(artist="A", title=title).work_key for title in titles} - {""}) == len(titles)


def test_a_part_is_one_work_with_its_live_version():
    assert len({song(artist="A", title=t).work_key for t in ("Harbour (Part 1)", "Harbour (Part 1, Live)")}) == 1


@pytest.mark.parametrize(
    ("credit", "names"),
    [
        ("Lead/Ann", ("Lead", "Ann")),
        ("Lead & Di", ("Lead", "Di")),
        ("Di and Lead", ("Di", "Lead")),
        ("Lead, Ann", ("Lead", "Ann")),
        ("Lead x Simon & Garfunkel", ("Lead", "Simon & Garfunkel")),
        ("Lead (feat. Bob)", ("Lead", "Bob")),
        ("Lead; Guest", ("Lead", "Guest")),
    ],
)
def test_a_shared_credit_is_spaced_with_its_artist(credit, names):
    shared = song(artist=credit, among=["Lead"])
    assert (shared.artists, shared.artist_key) == (names, "lead")


@pytest.mark.parametrize("name", ["AC/DC", "Simon & Garfunkel", "Earth, Wind & Fire", "Brown, James", "Ann & Di"])
def test_a_band_stays_whole(name):
    assert song(artist=name, among=["AC", "Simon", "Earth", "James", "Lead"]).artists == (name,)


def test_guests_come_from_every_tag():
    assert song(artist="Lead", artists=("Lead", "Ann"), title="Gale (feat. Bob)").artists == ("Lead", "Ann", "Bob")


@pytest.mark.parametrize("tags", [{}, {"album_artist": "Various Artists"}, {"compilation": True}])
def test_the_discs_of_a_compilation_are_one_album(tags):
    discs = ["Digital Media 1", "Disc 3 - Night", "CD2", "disk_04 (Bonus)", '12" Vinyl 01', "Side B", "Disc Two"]
    assert len({song(f"Now/{disc}/1.mp3", artist=disc, album="Now", **tags).album_key for disc in discs}) == 1
    names = ["Now", "Now (Disc 1)", "Now [CD 2: Night]"]
    assert len({song("Now/1.mp3", artist=name, album=name, **tags).album_key for name in names}) == 1


def test_a_compilation_filed_under_its_artists_is_one_album():
    assert len({song(f"{by}/Now/1.mp3", artist=by, album="Now", compilation=True).album_key for by in "AB"}) == 1


def test_two_best_ofs_in_one_folder_stay_apart():
    assert song(artist="Queen", album="Greatest Hits").album_key != song(artist="Abba", album="Greatest Hits").album_key


@pytest.mark.parametrize(
    ("text", "typed"),
    [("Røde Sø", "rode so"), ("Łódź", "lodz"), ("Ágætis", "agaetis"), ("Don´t", "dont"), ("ｶﾞ", "ガ"), ("שָׁלוֹם", "שלום")],
)
def test_names_as_they_are_typed(text, typed):
    assert simplify(text) == typed


def test_christmas():
    assert song(title="White Christmas").christmas
    assert song(genre="Holiday").christmas
    assert not song(title="Holiday", artist="Madonna").christmas


def test_any_tags_are_described_and_their_case_does_not_matter():
    dice = random.Random(0)
    pieces = [
        *" ()[]/&,;-#\0é́दि",
        " - ",
        " feat. ",
        "Live",
        "Part 1",
        "CD 2",
        "The ",
        "Lead",
        " and ",
        "Various",
        "\udce9",
    ]
    for _ in range(1000):
        path, artist, title, album = ("".join(dice.choices(pieces, k=dice.randrange(12))) for _ in range(4))
        ours, theirs = (
            song(f"{path}/a.mp3", ["Lead"], artist=case(artist), title=case(title), album=case(album))
            for case in (str, str.upper)
        )
        assert "" not in ours.artists
        assert simplify(ours.work_key) == simplify(theirs.work_key)
        assert name_of(artist, title).version == name_of(artist.upper(), title.upper()).version
