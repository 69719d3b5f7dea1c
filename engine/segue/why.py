"""A pick explained in a listener's words."""

from array import array
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from segue.open_export import OpenExport
from segue.song import Song

_WORDS = {"timbre": "instruments", "tonal": "harmony", "equalisation": "tone", "loudness": "dynamics"}
_SAID = {"female vocals": "sung by a woman", "party": "party music", "dance": "dance music"}  # after "both"
# In the order of the kernel's SEGUE_RULE_* numbers.
_RELAXED = (
    "",
    "no other album was left",
    "no other artist was left",
    "everything else has played today",
    "only other versions were left",
    "everything has played, and this least recently",
    "only very short, very long or Christmas songs were left",
)
_STRANGERS = 32  # songs from all over the library that show how far apart songs usually are
_LUCK = 0.85  # one stranger in seven is nearer than usual by this share, over the root of the number of values
_NAMED = 3
_RUN = 3  # skips in a row, from which the kernel turns away


class Reason(NamedTuple):
    near: Song | None  # None before any song has been kept
    qualities: tuple[str, ...]  # those that did most to bring it near come first
    relaxed: str = ""  # why a rule gave way, if one did
    away: str = ""  # after a run of skips, what they had in common; `near` is then None
    words: tuple[str, ...] = ()  # the network's, that both songs carry

    @property
    def likeness(self) -> str:
        """What the two songs share, such as "both sad and acoustic; similar tempo"."""
        clauses = {"both": [_SAID.get(word, word) for word in self.words], "similar": self.qualities}
        return "; ".join(f"{lead} {_listed(items)}" for lead, items in clauses.items() if items)

    def __str__(self) -> str:
        text = (
            f"near {self.near.name}"
            if self.near
            else f"moving away from {self.away}"
            if self.away
            else "somewhere to start"
        )
        if self.likeness:
            text += f": {self.likeness}"
        return f"{text} ({self.relaxed})" if self.relaxed else text


def explain(
    library: OpenExport, song: Song, liked: Sequence[Song], *, skipped: Sequence[Song] = (), relaxed: int = 0
) -> Reason:
    """Explain a song by the `liked` one that it is nearest to, or by the run of `skipped` ones that came before it."""
    if len(skipped) >= _RUN:
        return Reason(None, (), _RELAXED[relaxed], _in_common(skipped[-2 * _RUN :]) or f"the last {len(skipped)} skips")
    others = [other for other in liked if other != song]
    near = min(others, key=lambda other: library.distance(song, other), default=None)
    if near is None:
        return Reason(None, (), _RELAXED[relaxed])
    strangers = [library.song_at(index) for index in range(0, len(library), len(library) // _STRANGERS + 1)]
    usual, here = _gaps(library, song, strangers), _gaps(library, song, [near])
    # Two values often match by luck, and thirty hardly ever do.
    bound = {group: (1 - _LUCK / size**0.5) ** 2 for group, size in Counter(library.groups).items()}
    alike = [group for group in usual if here[group] * len(strangers) < bound[group] * usual[group]]
    alike.sort(key=lambda group: here[group] * len(strangers) - usual[group])
    # Nearly every pick is alike in these two, and words say how. The rarer a word is here, the more it says.
    usual_words = Counter(word for stranger in strangers for word in stranger.words)
    words = sorted((word for word in song.words if word in near.words), key=usual_words.__getitem__)[:_NAMED]
    alike = [group for group in alike if not words or group not in ("style", "timbre")][: _NAMED - len(words)]
    qualities = tuple(_WORDS.get(group, group) for group in alike)
    return Reason(near, qualities, _RELAXED[relaxed], words=tuple(word for word in song.words if word in words))


def _listed(items: Sequence[str]) -> str:
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last


def _in_common(songs: Sequence[Song]) -> str:
    """Name the artist that all these songs share, else a genre that half of them have, if there is one."""
    if len({song.artist for song in songs}) == 1 and songs[0].artist:
        return songs[0].artist
    genres = Counter(genre for song in songs for genre in song.genre.split(";") if genre)
    return next((genre for genre, count in genres.most_common(1) if 2 * count >= len(songs)), "")


def _gaps(library: OpenExport, song: Song, others: Sequence[Song]) -> Counter[str]:
    """Sum the squared distances to the others, by group."""
    gaps: Counter[str] = Counter()
    sound, groups = array("b", library.sound(song)), library.groups
    for other in others:
        for group, a, b in zip(groups, sound, array("b", library.sound(other)), strict=True):
            gaps[group] += (a - b) ** 2
    return gaps
