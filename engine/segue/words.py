"""The words that the musicnn network can give a song. docs/words.md says how often each is right."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Protocol

from segue.errors import SegueError
from segue.text import simplify

MOOD_WORDS = ("happy", "sad", "party")
SOUND_WORDS = ("acoustic", "instrumental", "female vocals", "mellow")
STYLE_WORDS = (
    "rock",
    "metal",
    "punk",
    "electronic",
    "dance",
    "ambient",
    "hip-hop",
    "soul",
    "jazz",
    "blues",
    "country",
    "folk",
)
WORDS = (*MOOD_WORDS, *SOUND_WORDS, *STYLE_WORDS)  # an export may store them by position, so new ones go last

NO_WORDS = "This library has no words yet. Run `segue musicnn install`, then `segue sync`."

_TYPICAL = 0.5  # of the songs


class _Worded(Protocol):
    @property
    def words(self) -> Sequence[str]: ...


def known_word(text: str) -> str:
    """Return the word that was typed, whatever its case, spaces and hyphens."""
    for word in WORDS:
        if simplify(word).replace(" ", "") == simplify(text).replace(" ", ""):
            return word
    raise SegueError(f"Segue does not know the word {text!r}. It knows {', '.join(WORDS)}.")


def typical_words(songs: Collection[_Worded]) -> list[str]:
    """List the words that at least half of these songs carry, the commonest first."""
    counts = Counter(word for song in songs for word in song.words)
    return [word for word, count in counts.most_common() if count >= _TYPICAL * len(songs)]
