"""The smart shuffle holds every song once, keeps the spacing for as long as it can, and flows."""

import itertools

import numpy as np
import pytest

import segue
from segue import Rules
from support.exports import details, export

RULES = Rules(random_seed=3)


@pytest.mark.parametrize("reach", [None, 300], ids=["without cells", "with cells"])
def test_it_keeps_the_gaps_and_goes_in_runs(tmp_path, reach):
    with segue.open(export(tmp_path, 2400, reach=reach)) as library:
        songs = library.shuffle(rules=RULES)
        assert len(songs) == len(set(songs)) == 2400
        most = songs[:-20]  # the last few may be all by one artist
        for field, gap in (("artist", 3), ("album", 5)):
            assert all(len({getattr(song, field) for song in most[at : at + gap + 1]}) > gap for at in range(2370))
        same_genre = np.mean([a.genre == b.genre for a, b in itertools.pairwise(songs)])
        assert 0.7 < same_genre < 0.85  # three in four, and a sixth of the leaps
        assert library.shuffle(30, rules=RULES) == songs[:30] != library.shuffle(30, rules=Rules(random_seed=4))


def test_spacing_gives_way_before_a_song_is_dropped(tmp_path):
    """One artist, one album, and three versions of each song."""
    songs = [details(n, artist_key="a", album_key="b", work_key=str(n % 100)) for n in range(300)]
    with segue.open(export(tmp_path, songs)) as library:
        shuffled = library.shuffle(rules=RULES)
    assert sorted(song.index for song in shuffled) == list(range(300))
    assert len({song.index % 100 for song in shuffled[:80]}) == 80


def test_bans_and_unusual_kinds_stay_out(tmp_path):
    songs = [details(n, duration=5 if n % 10 == 1 else 200, spoken=n % 10 == 2) for n in range(200)]
    with segue.open(export(tmp_path, songs)) as library:
        for index in range(0, 200, 10):
            library.history.ban(library.song_at(index))
        assert {song.index for song in library.shuffle()} == {n for n in range(200) if n % 10 > 2}


def test_a_library_of_nothing_but_jingles_is_shuffled(tmp_path):
    with segue.open(export(tmp_path, [details(n, duration=5) for n in range(30)])) as library:
        assert len(library.shuffle()) == 30
