"""What a map's colours can stand for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from segue import Opinion, Song

_DISTINCT = (
    *("#4e9bf5", "#ff8c42", "#3ec98b", "#f25c7a", "#b48cf2", "#f2d049", "#40d0e0", "#f59ad2"),
    *("#a8d84f", "#c9956a", "#6a6ff0", "#d94fc4", "#1f9a8a", "#c23b3b", "#d9e4ff", "#9a9a2e"),
)
_GREY, _DARK_GREY = "#7d8594", "#4a5160"
_ENERGIES = {
    "Very calm": "#4a78e0",
    "Calm": "#55b8d9",
    "Middling": "#b5cf9a",
    "Lively": "#f5a742",
    "Very lively": "#f0503c",
}
_PLAYS = {
    "Loved": "#f25ca2",
    "Often played": "#f2d049",
    "Played": "#3ec98b",
    "Skipped": "#4e9bf5",
    "Banned": "#c23b3b",
    "Never played": _DARK_GREY,
}
_OFTEN = 40  # an opinion's score, of 100


@dataclass(frozen=True)
class Colouring:
    names: list[str]
    colours: list[str]
    kinds: list[int]  # by song: its place in `names`


def by_label(labels: Sequence[str], unknown: str) -> Colouring:
    """Give each of the commonest labels a colour. `unknown` names the songs that have none."""
    common = [label for label, _ in Counter(filter(None, labels)).most_common(len(_DISTINCT))]
    kind_of = {label: kind for kind, label in enumerate(common)} | {"": len(common) + 1}
    kinds = [kind_of.get(label, len(common)) for label in labels]
    return Colouring([*common, "Other", unknown], [*_DISTINCT[: len(common)], _GREY, _DARK_GREY], kinds)


def by_genre(songs: Sequence[Song]) -> Colouring:
    return by_label([song.genre.partition(";")[0] for song in songs], "No genre")


def by_energy(songs: Sequence[Song]) -> Colouring:
    """Colour fifths of the library from calm to lively, which stands for mood where there are no mood tags."""
    energy = np.array([song.energy for song in songs])
    kinds = np.searchsorted(np.quantile(energy, np.linspace(0, 1, len(_ENERGIES) + 1)[1:-1]), energy)
    return Colouring(list(_ENERGIES), list(_ENERGIES.values()), kinds.tolist())


def by_plays(songs: Sequence[Song], opinions: dict[Song, Opinion]) -> Colouring:
    names = list(_PLAYS)
    return Colouring(names, list(_PLAYS.values()), [names.index(_standing(opinions.get(song))) for song in songs])


def _standing(opinion: Opinion | None) -> str:
    """Say how a song has fared. This goes by its score before any fading, since an old skip is still a skip."""
    if opinion is None:
        return "Never played"
    if opinion.loved or opinion.banned:
        return "Loved" if opinion.loved else "Banned"
    return "Often played" if opinion.last_score >= _OFTEN else "Skipped" if opinion.last_score < 0 else "Played"
