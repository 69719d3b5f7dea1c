"""Simulated listeners, and the players that they are sat in front of."""

import random
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

KEEP = 20  # a session ends when this many songs are kept
GIVE_UP = 400  # or this many are skipped
SKIP_AFTER_SECONDS = 8
ERROR_RATE = 0.1

Labels = Sequence[Collection[str]]  # each song's genres, or moods, by song number


@dataclass(frozen=True)
class Listener:
    """Keeps songs that have a wanted label, and errs one time in ten."""

    wants: frozenset[str]
    later_wants: frozenset[str]  # once half the session's songs are kept
    fussiness: float = 0.0  # the share of the right songs that are skipped anyway

    def keeps(self, labels: Collection[str], kept: int, dice: random.Random) -> bool:
        wants = self.wants if kept < KEEP // 2 else self.later_wants
        right = not wants.isdisjoint(labels) and dice.random() >= self.fussiness
        return right != (dice.random() < ERROR_RATE)


# From the seed's labels, and those of some other song that shares none of them.
LISTENERS: dict[str, Callable[[frozenset[str], frozenset[str]], Listener]] = {
    "steady": lambda own, _: Listener(own, own),
    "changes taste": lambda own, other: Listener(own, other),
    "two tastes": lambda own, other: Listener(own | other, own | other),
    "fussy": lambda own, _: Listener(own, own, fussiness=1 / 3),
}


class Player(Protocol):
    def next(self) -> int | None:
        """Return a song's number, or None when there are no more."""

    def feedback(self, song: int, kept: bool) -> None: ...


class ListPlayer:
    """Plays a list in order, and learns nothing: a fixed playlist, or a shuffle."""

    def __init__(self, songs: Iterable[int]) -> None:
        self._songs = iter(songs)

    def next(self) -> int | None:
        return next(self._songs, None)

    def feedback(self, song: int, kept: bool) -> None:
        """Do nothing, since a list can't change course."""


def listener_for(kind: str, seed: int, labels: Labels, dice: random.Random) -> Listener:
    own = frozenset(labels[seed])
    strangers = (frozenset(labels[dice.randrange(len(labels))]) for _ in range(100))
    return LISTENERS[kind](own, next((other for other in strangers if other and own.isdisjoint(other)), own))


def count_skips(player: Player, listener: Listener, labels: Labels, dice: random.Random) -> int:
    """Count the skips until the session ends. A song that comes round again is skipped, so repeats earn nothing."""
    kept = skips = 0
    heard: set[int] = set()
    while kept < KEEP and skips < GIVE_UP and (song := player.next()) is not None:
        if song in heard and len(heard) >= len(labels) - 1:
            break  # like a list, the library has run out
        keeps = song not in heard and listener.keeps(labels[song], kept, dice)
        heard.add(song)
        player.feedback(song, keeps)
        kept += keeps
        skips += not keeps
    return skips
