"""The listener's several tastes: where a radio or mix with no seed starts."""

from array import array
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from segue._kernel import ffi, lib
from segue.history import History
from segue.layout import SOUND_BYTES
from segue.open_export import OpenExport
from segue.tuner import Tuner

if TYPE_CHECKING:
    from random import Random

FAVOURITE_STARS = 4

_DRAWN = 48  # favourites that stand for them all
_MOST_TASTES = 4
_SMALLEST_TASTE = 0.1  # of the favourites; a stray play or two are no taste
_LOVED_WEIGHT = 24  # beside a score, which is 6 for a fresh play
_SEARCHED_FOR_STARS = 512  # songs


class Taste(NamedTuple):
    songs: list[int]  # its most typical favourite, and another drawn at random
    share: float  # of the favourites


def find_tastes(library: OpenExport, tuner: Tuner) -> list[Taste]:
    """Group the favourites that this tuner may play by their sound. The order is drawn at random, by share."""
    weights = _favourites(library, tuner)
    return group_tastes(tuner, weights) if weights else []


def group_tastes(tuner: Tuner, weights: Mapping[int, int]) -> list[Taste]:
    """Group songs, given by index with a weight, by their sound. The order is drawn at random, by share."""
    chance = _chance(tuner)
    drawn = chance.choices(list(weights), list(weights.values()), k=_DRAWN)
    sounds = [ffi.from_buffer("int8_t[]", array("b", tuner.export.profile(index)[:SOUND_BYTES])) for index in drawn]
    apart = [[lib.segue_sound_distance(a, b) for b in sounds] for a in sounds]

    # Each typical song is the one that brings the favourites nearest to some typical song.
    typical: list[int] = []
    nearest = [max(map(max, apart))] * _DRAWN
    for _ in range(_MOST_TASTES):
        typical.append(min(range(_DRAWN), key=lambda place: sum(map(min, nearest, apart[place]))))
        nearest = list(map(min, nearest, apart[typical[-1]]))
    groups: dict[int, list[int]] = {}
    for index, distances in zip(drawn, apart, strict=True):
        groups.setdefault(drawn[min(typical, key=distances.__getitem__)], []).append(index)
    tastes = [Taste([middle, chance.choice(songs)], len(songs) / _DRAWN) for middle, songs in groups.items()]
    tastes = [taste for taste in tastes if taste.share >= _SMALLEST_TASTE]
    return sorted(tastes, key=lambda taste: chance.expovariate(taste.share))


def _chance(tuner: Tuner) -> "Random":
    import random  # late: it would slow the start of every command

    return random.Random(tuner.settings.random)


def _favourites(library: OpenExport, tuner: Tuner) -> dict[int, int]:
    """Weigh the songs that were kept or loved, by index. Until there are many, stars in the tags count too."""
    export, opinions = tuner.export, History(library).opinions()
    weights = {
        song.index: _LOVED_WEIGHT if opinion.loved else opinion.score + 1
        for song, opinion in opinions.items()
        if opinion.loved or (opinion.last_score > 0 and not opinion.banned)
    }
    if len(weights) < _DRAWN:
        some = _chance(tuner).sample(range(export.kernel.songs), min(export.kernel.songs, _SEARCHED_FOR_STARS))
        starred = (song for song in map(export.song, some) if song.rating >= FAVOURITE_STARS)
        weights |= {song.index: 2 * song.rating for song in starred if song not in opinions}
    return {index: weights[index] for index in sorted(weights) if tuner.allows(index)}
