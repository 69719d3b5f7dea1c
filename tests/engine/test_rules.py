"""Filters let in just the songs that a reading of every name would, whichever way they reach the kernel."""

import contextlib
import random
import shutil
from dataclasses import replace

import pytest

import segue
from segue import Rules, Selection, adding
from segue.reader import Export
from segue.rules import selected
from segue.tuner import Tuner
from support import exports
from support.examples import FORMAT_1_VECTORS

GENRES = [*exports.GENRES, "Drum & Bass", "Zydeco", "Ska", "Fado", "x" * 120]
WORDS = ["acoustic", "sad", "female vocals"]
FOLDERS = ["Jazz", "jazz/Jazz Band 1", "Jazz Band", "Rock", "Techno/", "nowhere", "", "Ünï"]
YEARS = [0, 1, 1700, 1844, 1845, 1846, 1969, 1970, 1999, 2098, 2099, 2500, 9999]
TEMPOS = [0, 0.4, 59.5, 60, 119.94, 120.5, 254, 255, 256, 300]


def messy(number, dice):
    song = exports.details(
        number,
        genre=";".join(dice.sample(GENRES, dice.randrange(4))),
        year=dice.choice(YEARS),
        tempo=dice.choice(TEMPOS),
        energy=dice.random(),
        words=tuple(dice.sample(WORDS, dice.randrange(3))),
    )
    return replace(song, path=f"üNÏ/{number}.mp3") if number % 17 == 0 else song


@pytest.fixture(scope="module", params=["mapped", "unmapped", "format 1"])
def library(request, tmp_path_factory):
    folder, dice = tmp_path_factory.mktemp("rules"), random.Random(0)
    if request.param == "format 1":
        shutil.copytree(FORMAT_1_VECTORS / "export", folder / ".segue")
    else:
        exports.export(folder, [messy(number, dice) for number in range(700)], reach=150)
    for number in range(9000, 9006):
        with contextlib.closing(Export(str(folder / ".segue"))) as export:
            adding.append(export, messy(number, dice), exports.sounds(1, number).tobytes())
    with segue.open(folder, mapped=request.param != "unmapped") as opened:
        yield opened


def allowed(library, rules=Rules(), mood=None):  # noqa: B008
    tuner = Tuner(library.export(), library.music, [], mood=mood, rules=rules, remember=False)
    return {song for song in library.songs() if tuner.allows(song.index)}


def some_fields(library, dice):
    genres = [*GENRES, "drum and bass", library.song_at(0).genre.split(";")[0] or "Ska"]
    fields = {
        "folders": dice.sample([*FOLDERS, library.song_at(0).path.split("/")[0]], 2),
        "songs": dice.sample(library.songs(), 300),
        "genres": dice.sample(genres, 2),
        "years": tuple(sorted(dice.choices(YEARS, k=2))),
        "tempo": tuple(sorted(dice.choices([*TEMPOS, float("inf")], k=2))),
        "words": dice.sample(WORDS, dice.randint(1, 2)),
    }
    return {name: fields[name] for name in dice.sample(sorted(fields), dice.randrange(3))}


def test_filters_agree_with_the_names(library):
    dice, sizes = random.Random(1), set()
    for _ in range(40):
        within, outside = some_fields(library, dice), some_fields(library, dice)
        expected = set(selected(library, Selection(**within)))
        for name, value in outside.items():
            for each in [[word] for word in value] if name == "words" else [value]:
                expected -= set(selected(library, Selection(**{name: each})))
        assert allowed(library, Rules(Selection(**within), Selection(**outside))) == expected, (within, outside)
        sizes.add(len(expected))
    assert len(sizes) > 15


@pytest.mark.parametrize("within", [Selection(), Selection(years=(1970, 1999))])
def test_a_mood_is_two_fifths_of_what_may_play(library, within):
    songs = selected(library, within)
    for mood, sign in (("calm", 1), ("lively", -1)):
        kept = allowed(library, Rules(within), mood)
        assert 0.37 < len(kept) / len(songs) < 0.45
        assert max(sign * song.energy for song in kept) < min(sign * song.energy for song in {*songs} - kept)
        assert {*library.playlist(mood=mood, rules=Rules(within, random_seed=1))} <= kept


def test_a_mood_may_be_a_word(library):
    assert allowed(library, mood="sad") == {song for song in library.songs() if "sad" in song.words}


def test_words_need_the_network(tmp_path):
    with segue.open(exports.export(tmp_path)) as library, pytest.raises(segue.SegueError, match="no words yet"):
        library.playlist(mood="sad")


def test_a_filter_reads_few_names(tmp_path):
    exports.export(tmp_path, [exports.details(number, words=("sad",) * (number % 2)) for number in range(3000)])
    within = Selection(folders=["Jazz"], genres=["Jazz"], years=(1960, 1990), tempo=(60, 150), words=["sad"])
    with segue.open(tmp_path, mapped=False) as library:
        assert len(library.playlist(rules=Rules(within), remember=False)) == 25
        assert library.traffic.reads < 1500


def test_a_copy_stands_in_where_its_best_file_is_filtered_out(tmp_path):
    best = [exports.details(number) for number in range(20)]
    copies = [
        replace(song, id=song.id + more, path=f"Best Of/{song.id + more}.mp3", recording=song.id, is_copy=True)
        for song in best[:10]
        for more in (100, 200)
    ]
    with segue.open(exports.export(tmp_path, best + copies)) as library:
        rules = Rules(Selection(folders=["Best Of"]))
        for songs in (library.shuffle(rules=rules), library.playlist(count=50, rules=rules)):
            assert sorted(song.recording for song in songs) == list(range(1, 11))
            assert all(song.is_copy for song in songs)
        assert sorted(song.id for song in library.shuffle()) == list(range(1, 21))
