"""Filters and moods as firmware sets them, with no marks."""

import pytest

import segue
from segue._kernel import ffi, lib
from support import exports
from support.cards import Card
from support.examples import FORMAT_1_VECTORS

SONGS = [exports.details(n, **({"genre": "Rock;Ska"} if n % 60 == 0 else {})) for n in range(1500)]
MEMORY = ffi.sizeof("segue_radio_memory")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return exports.export(tmp_path_factory.mktemp("filters"), SONGS, reach=300)


class Radio:
    def __init__(self, card, seed=7):
        self.card, self.memory = card, ffi.new("segue_radio_memory *")
        self.radio = lib.segue_radio_init(self.memory, MEMORY, card.kernel, seed)

    def filter(self, *arguments):
        return lib.segue_radio_filter(self.radio, *arguments)

    def hear(self, count=20):
        song, details, songs = ffi.new("uint32_t *"), ffi.new("segue_song *"), []
        for _ in range(count):
            assert (
                lib.segue_radio_next(self.radio, song) == 0 == lib.segue_song_read(self.card.kernel, song[0], details)
            )
            songs.append(SONGS[details.id - 1])
            while lib.segue_radio_step(self.radio):
                pass
        return songs


@pytest.fixture
def radio(folder):
    return Radio(Card.of(folder).open())


def test_a_filter_holds_from_the_next_pick_and_can_be_lifted(radio):
    radio.hear(3)
    assert radio.filter(lib.SEGUE_YEAR, lib.SEGUE_ONLY, 1970, 1979) == 0
    assert radio.filter(lib.SEGUE_YEAR, lib.SEGUE_ALSO, 2000, 2009) == 0
    assert radio.filter(lib.SEGUE_TEMPO, lib.SEGUE_EXCEPT, 0, 119) == 0
    songs = radio.hear()
    assert {song.year // 10 for song in songs} == {197, 200} and min(song.tempo for song in songs) >= 120
    radio.filter(lib.SEGUE_YEAR, lib.SEGUE_ANY, 0, 0)
    songs = radio.hear()
    assert {song.year // 10 for song in songs} - {197, 200} and min(song.tempo for song in songs) >= 120


def test_genres_make_a_menu(radio):
    genre, names = ffi.new("segue_genre *"), []
    while lib.segue_genre_read(radio.card.kernel, len(names), genre) == 0:
        names.append(ffi.string(genre.name).decode())
    assert len(names) == radio.card.kernel.genres and set(names[:6]) == set(exports.GENRES) and names[6:] == ["Ska", ""]
    radio.filter(lib.SEGUE_GENRE, lib.SEGUE_ONLY, *[names.index("Rock")] * 2)
    assert {song.genre for song in radio.hear(100)} == {"Rock", "Rock;Ska"}
    radio.filter(lib.SEGUE_GENRE, lib.SEGUE_EXCEPT, 6, 6)
    assert {song.genre for song in radio.hear(100)} == {"Rock"}


def test_a_filter_never_gives_way(radio):
    radio.hear(3)
    radio.filter(lib.SEGUE_YEAR, lib.SEGUE_ONLY, 1900, 1910)
    assert lib.segue_radio_next(radio.radio, ffi.new("uint32_t *")) == lib.SEGUE_ERR_EMPTY


@pytest.mark.parametrize(("mood", "name"), [(lib.SEGUE_CALM, "calm"), (lib.SEGUE_LIVELY, "lively")])
@pytest.mark.parametrize("seed", [7, None])
def test_a_mood_reads_nothing_and_picks_as_python_does(folder, mood, name, seed):
    radio = Radio(Card.of(folder).open(), seed or lib.SEGUE_NO_SONG)
    lib.segue_radio_settings(radio.radio).random, calls = 5, radio.card.calls
    assert lib.segue_radio_mood(radio.radio, mood) == 0 and radio.card.calls == calls
    with segue.open(folder) as library:
        python = library.radio(seed and library.song_at(seed), mood=name, rules=segue.Rules(random_seed=5))
        assert [song.id for song in radio.hear()] == [python.next().id for _ in range(20)]


def test_a_restored_radio_keeps_its_filter(radio):
    radio.filter(lib.SEGUE_YEAR, lib.SEGUE_ONLY, 1970, 1971)
    other = Radio(radio.card)
    ffi.memmove(other.memory, radio.memory, lib.segue_radio_save(radio.radio))
    assert lib.segue_radio_restore(other.memory, MEMORY, radio.card.kernel)
    assert {song.year for song in other.hear()} == {1970, 1971}


def test_bad_arguments_are_refused(radio):
    for arguments in ((4, 1, 0, 0), (-1, 1, 0, 0), (0, 4, 0, 0), (lib.SEGUE_GENRE, lib.SEGUE_ALSO, 99, 99)):
        assert radio.filter(*arguments) == lib.SEGUE_ERR_ARGUMENT
    assert lib.segue_radio_mood(radio.radio, 3) == lib.SEGUE_ERR_ARGUMENT


def test_format_1_says_that_it_has_no_filters(tmp_path):
    (tmp_path / ".segue").symlink_to(FORMAT_1_VECTORS / "export")
    radio = Radio(Card.of(tmp_path).open())
    assert lib.segue_radio_mood(radio.radio, lib.SEGUE_CALM) == lib.SEGUE_ERR_OLDER
    assert lib.segue_radio_mood(radio.radio, lib.SEGUE_ANY_MOOD) == 0 == radio.card.kernel.genres
