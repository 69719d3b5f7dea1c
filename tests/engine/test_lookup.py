"""Finding songs, artists, albums and copies in an export."""

import pytest

import segue
from support.exports import details, export, sounds


def opened(folder, *changes):
    return segue.open(export(folder, [details(number, **change) for number, change in enumerate(changes)]))


def ids(songs):
    return sorted(song.id for song in songs)


@pytest.mark.parametrize(
    ("words", "id"),
    [
        ("rode so", 1),
        ("RØDE SØ", 1),
        ("acdc", 2),
        ("ac/dc", 2),
        ("दिल", 3),
        ("दाल", 4),
        ("mưa", 5),
        ("mùa", 6),
        ("guest", 7),
        ("sos", 8),
        ("kesha", 8),
    ],
)
def test_search_forgives_spelling_but_keeps_words_apart(tmp_path, words, id):
    titles = [{"artist": "One", "title": title, "work_key": "same"} for title in ("दिल", "दाल", "Mưa", "Mùa")]
    others = {"artist": "Lead", "artists": ("Lead", "Guest")}, {"artist": "Ke$ha", "title": "S.O.S."}
    with opened(tmp_path, {"title": "Røde Sø"}, {"artist": "AC/DC"}, *titles, *others) as library:
        assert ids(library.find_all(words)) == [library.find(words).id] == [id]


def test_an_artist_is_found_in_every_credit(tmp_path):
    credits = {"Lead": (), "Lead feat. Bob": ("Lead", "Bob"), "The Lead": (), "Lead Belly": (), "AC/DC": ()}
    with opened(tmp_path, *({"artist": artist, "artists": names} for artist, names in credits.items())) as library:
        found = [ids(library.by_artist(name)) for name in ("lead", "Bob", "belly", "acdc")]
    assert found == [[1, 2, 3], [2], [4], [5]]


def test_albums_of_one_name_are_a_choice(tmp_path):
    def on(artist, album, key):
        return {"artist": artist, "album": album, "album_key": key, "path": f"{key}/{artist}.mp3"}

    hits = [on("Queen", "Greatest Hits", "flac"), on("Queen", "Greatest Hits", "mp3"), on("Abba", "Greatest Hits", "a")]
    discs = [on("Ann", "Now (Disc 1)", "now"), on("Bob", "Now (Disc 2)", "now")]
    with opened(tmp_path, *hits, on("Queen", "Greatest Hits II", "q"), *discs) as library:
        with pytest.raises(segue.SongNotFoundError, match=r'2 albums.*"Abba - Greatest Hits"; "Queen - Greatest Hits"'):
            library.on_album("greatest hits")
        assert (
            ids(library.on_album("Queen - Greatest Hits")) == ids(library.on_album("Greatest Hits", "queen")) == [1, 2]
        )
        assert ids(library.on_album("abba hits")) == [3]
        assert ids(library.on_album("now")) == [5, 6]
        with pytest.raises(segue.SongNotFoundError, match="No album"):
            library.on_album("queen")


def test_a_title_means_the_song_on_every_album_and_in_every_format(tmp_path):
    gale = {"artist": "Gull", "title": "Gale", "work_key": "gale"}
    copy = {"artist": "", "title": "07", "recording": 1, "is_copy": True}
    intros = [{"artist": "Gull", "title": "Intro", "work_key": ""}] * 2
    with opened(tmp_path, gale, copy, gale, {**gale, "title": "Gale (Live)"}, *intros) as library:
        assert ids(library.find_all("gale")) == [1, 2, 3]
        assert [song.id for song in library.copies(details(1).path)] == [1, 2]
        with pytest.raises(segue.SongNotFoundError, match="2 songs match"):
            library.find_all("intro")


@pytest.mark.parametrize("count", [0, 1, 10, 100])
def test_similar_lists_recordings_and_nearest_lists_files(tmp_path, count):
    copies = [details(40 + n, recording=n % 5 + 1, is_copy=True) for n in range(60)]
    sound = sounds(40)[[*range(40), *(n % 5 for n in range(60))]]
    with segue.open(export(tmp_path, [*map(details, range(40)), *copies], sound)) as library:
        for seed in (library.song_with_id(1), library.song_with_id(41)):
            found = ids(match.song for match in library.similar(seed, count))
            assert len(set(found)) == min(count, 39)
            assert set(found) <= set(range(2, 41))
            ((nearest, distance),) = library.nearest(seed.index, 1)
            assert (library.song_at(nearest).recording, distance) == (1, 0)
