import pytest

from segue.analysis.identity import artist_key, describe
from segue.analysis.tags import Tags


def song(path="a/b.mp3", **tags):
    return describe(1, path, Tags(**tags), 200, 120, 0.5)


@pytest.mark.parametrize(
    "spellings",
    [
        ("The Beatles", "Beatles, The", "beatles", "THE BEATLES feat. Billy Preston", "The Beatles (ft. X)"),
        ("Björk", "Bjo\u0308rk", "Bjork"),
        ("Simon & Garfunkel", "Simon and Garfunkel"),
        ("Jay-Z", "JAY Z", "Jay-Z featuring Alicia Keys", "Jay-Z; Alicia Keys"),
        ("The The", "the the"),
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


def test_christmas():
    assert song(title="White Christmas").christmas
    assert song(genre="Holiday").christmas
    assert not song(title="Holiday", artist="Madonna").christmas
