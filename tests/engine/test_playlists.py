import itertools
import time
from collections import Counter

import numpy as np
import pytest

import segue
from segue import Play, Rules, Selection
from support.exports import details, export

RULES = Rules(random_seed=1)
SEED = details(0).path


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with segue.open(export(tmp_path_factory.mktemp("playlists"), 900, reach=200)) as library:
        yield library


def test_a_mix_opens_with_its_seed_and_stays_near(library):
    songs = library.playlist(SEED, count=25)
    assert (songs[0].path, len(set(songs)), {song.genre for song in songs}) == (SEED, 25, {"Rock"})
    assert all(len({song.artist for song in songs[at : at + 4]}) == 4 for at in range(22))
    assert library.history.opinions() == {}


def test_by_minutes(library):
    assert len(library.playlist(SEED, minutes=60)) == 18
    assert len(library.playlist(SEED, 5, minutes=60)) == 5
    assert len(library.playlist(SEED, minutes=0.1)) == 1


def test_seeds_take_turns(library):
    songs = library.playlist([SEED, details(1).path], 12)
    assert [song.genre for song in songs] == ["Rock", "Jazz"] * 6


def test_many_seeds_of_several_kinds_each_get_their_share(library):
    seeds = [song.path for song in map(details, range(60)) if song.genre in ("Rock", "Folk", "Techno")]
    assert {song.genre for song in library.playlist(seeds, 25, rules=RULES)} == {"Rock", "Folk", "Techno"}


def test_a_mix_comes_out_short_rather_than_repeat_a_song_or_a_version(tmp_path):
    songs = [details(number, work_key=str(number // 2)) for number in range(20)] + [details(20, duration=3)]
    with segue.open(export(tmp_path, songs)) as library:
        assert sorted((song.id - 1) // 2 for song in library.playlist(SEED, 50)) == list(range(10))


def test_a_library_of_short_songs_still_makes_playlists(tmp_path):
    with segue.open(export(tmp_path, [details(number, duration=10) for number in range(12)])) as library:
        assert len(library.playlist()) == len(library.playlist(SEED)) == len(library.shuffle()) == 12


def test_a_mix_moves_away_from_what_was_skipped(tmp_path):
    with segue.open(export(tmp_path, 1800)) as library:
        skipped = [match.song for match in library.similar(library.similar(SEED, 60)[-1].song, 8)]

        def nearness():
            songs = library.playlist(SEED, rules=Rules(variety=0, outside=Selection(songs=skipped)))
            return np.mean([library.distance(song, other) for song in songs for other in skipped])

        before = nearness()
        library.history.record(Play(song, 5) for song in skipped)
        assert nearness() > before * 1.02


@pytest.mark.parametrize("length", [{"count": 12}, {"minutes": 40}])
def test_a_journey_goes_from_one_song_to_the_other(library, length):
    end = library.find(details(4).path)
    songs = library.journey(SEED, end, rules=RULES, **length)
    assert (songs[0].path, songs[-1], len(set(songs))) == (SEED, end, 12)
    assert np.corrcoef(range(12), [library.distance(song, end) for song in songs])[0, 1] < -0.8


def test_winding_down(library):
    energies = [song.energy for song in library.journey("lively", "calm", 10, rules=RULES)]
    assert (energies[0], energies[-1], len(energies)) == (1, 0, 10)


def test_a_shuffle_plays_everything_once_with_artists_apart(library):
    songs = library.shuffle(rules=RULES)
    assert len(songs) == len(set(songs)) == 900
    assert all(a.artist != b.artist for a, b in itertools.pairwise(songs[:880]))
    assert len({song.genre for song in songs[:60]}) >= 5
    assert songs != library.shuffle(rules=Rules(random_seed=2))


def test_a_shuffle_of_a_folder(library):
    songs = library.shuffle(rules=Rules(within=Selection(folders=["Jazz"])))
    assert (len(set(songs)), {song.genre for song in songs}) == (150, {"Jazz"})


def test_a_filter_takes_songs_by_path_or_by_words(tmp_path):
    with segue.open(export(tmp_path, 6)) as library:
        names = ["Jazz/Jazz Band 0/Song 1.flac", "song 2", library.find("song 3")]
        inside = library.shuffle(rules=segue.Rules(within=segue.Selection(songs=names)))
        outside = library.shuffle(rules=segue.Rules(outside=segue.Selection(songs=names)))
        with pytest.raises(segue.SongNotFoundError):
            library.radio(rules=segue.Rules(outside=segue.Selection(songs=["no such song"])))
    assert (sorted(song.id for song in inside), sorted(song.id for song in outside)) == ([2, 3, 4], [1, 5, 6])


@pytest.mark.parametrize("length", [{"count": 12}, {"minutes": 40}])
def test_a_mood_journey_takes_even_steps_though_energy_and_sound_hardly_agree(tmp_path, length):
    random = np.random.default_rng(0)
    songs = [details(number, energy=0.5 * (number % 6 < 3) + 0.5 * random.random()) for number in range(600)]
    with segue.open(export(tmp_path, songs)) as library:
        energies = [song.energy for song in library.journey("lively", "calm", rules=RULES, **length)]
    assert len(energies) == 12
    assert np.abs(energies - np.linspace(0.95, 0.05, 12)).max() < 0.08


def test_a_journey_crosses_a_gap_in_energy_and_keeps_its_filters(tmp_path):
    songs = [details(number, energy=number % 2, duration=5 if number < 6 else 200) for number in range(60)]
    rules = Rules(outside=Selection(genres=["Jazz"]))
    with segue.open(export(tmp_path, songs)) as library:
        way = library.journey("calm", "lively", 10, rules=rules)
    assert (len(set(way)), way[0].energy, way[-1].energy) == (10, 0, 1)
    assert all(song.genre != "Jazz" and song.duration == 200 for song in way)


@pytest.mark.parametrize(("cap", "field"), [("per_artist", "artist"), ("per_album", "album")])
def test_caps(library, cap, field):
    rules = Rules(random_seed=1, **{cap: 2})
    same = details(6).path
    for songs in (
        library.playlist(SEED, 60, rules=rules),
        library.playlist([SEED, same, details(12).path, details(1).path], 60, rules=rules),
        library.journey(SEED, same, 60, rules=rules),
        library.journey("calm", "lively", 60, rules=rules),
        library.shuffle(60, rules=rules),
    ):
        assert len(set(songs)) == 60
        assert max(Counter(getattr(song, field) for song in songs).values()) <= 2
    assert max(Counter(getattr(song, field) for song in library.playlist(SEED, 60, rules=RULES)).values()) > 2


def test_a_cap_never_gives_way_and_spares_songs_with_no_artist(tmp_path):
    songs = [details(6 * number, artist_key="" if number < 4 else "one") for number in range(12)]
    with segue.open(export(tmp_path, songs)) as library:
        assert len(library.playlist(rules=Rules(per_artist=1))) == 5
        with pytest.raises(ValueError, match="per_album"):
            library.playlist(rules=Rules(per_album=0))


def test_a_banned_seed_is_left_out(tmp_path):
    with segue.open(export(tmp_path, 30)) as library:
        library.history.ban(SEED)
        for seeds in (SEED, [SEED, details(1).path], [details(number).path for number in range(4)]):
            assert SEED not in [song.path for song in library.playlist(seeds, 30)]
        assert library.playlist(SEED, remember=False)[0].path == SEED


def test_with_no_seed_it_starts_from_what_the_listener_keeps(tmp_path):
    with segue.open(export(tmp_path, 600)) as library:
        kept = [details(number).path for number in range(90) if details(number).genre in ("Jazz", "Techno")]
        library.history.record(Play(library.find(path), 200, time=time.time() - 86400) for path in kept)
        runs = [Rules(random_seed=seed) for seed in range(12)]
        assert {library.radio(rules=rules).next().genre for rules in runs} == {"Jazz", "Techno"}
        for rules in runs[:4]:
            assert {song.genre for song in library.playlist(rules=rules)} == {"Jazz", "Techno"}
        assert len({library.radio(rules=rules, remember=False).next().genre for rules in runs}) > 2
        radio = library.radio(rules=Rules(outside=Selection(songs=kept[::2]), random_seed=1))
        assert radio.why(radio.next()).near.path in kept


def test_stars_stand_in_for_a_history(tmp_path):
    songs = [details(number, rating=5 * (number in (2, 8, 14))) for number in range(300)]
    with segue.open(export(tmp_path, songs)) as library:
        assert {song.genre for song in library.playlist()} == {"Folk"}


def test_without_words_a_journey_to_party_goes_to_the_song(tmp_path):
    with segue.open(export(tmp_path, [*map(details, range(20)), details(20, title="Party")])) as library:
        assert library.journey(SEED, "party", 4)[-1].title == "Party"
