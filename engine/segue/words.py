"""The words that the musicnn network can give a song. docs/words.md says how often each is right."""

from collections import Counter
from collections.abc import Collection

from segue.errors import SegueError
from segue.song import Song
from segue.text import simplify

MOOD_WORDS = ("happy", "sad", "party")
SOUND_WORDS = ("mellow", "acoustic", "instrumental", "female vocals")
GENRE_WORDS = ("metal", "punk", "hip-hop", "blues", "country", "soul", "jazz", "electronic", "rock")  # narrowest first
STYLE_WORDS = ("oldies", "indie", "dance", *GENRE_WORDS)
WORDS = (*MOOD_WORDS, *SOUND_WORDS, *STYLE_WORDS)

NO_WORDS = "This library has no words yet. Run `segue musicnn install`, then `segue sync`."

_TYPICAL = 0.5  # of the songs


def known_word(text: str) -> str:
    """Return the word that was typed, whatever its case, spaces and hyphens."""
    for word in WORDS:
        if simplify(word).replace(" ", "") == simplify(text).replace(" ", ""):
            return word
    raise SegueError(f"Segue does not know the word {text!r}. It knows {', '.join(WORDS)}.")


def genre_word(words: Collection[str]) -> str:
    """Choose the word that best stands for the genre of an untagged song, or "" if none does."""
    return next((word for word in GENRE_WORDS if word in words), "")


def typical_words(songs: Collection[Song]) -> list[str]:
    """List the words that at least half of these songs carry, the commonest first."""
    counts = Counter(word for song in songs for word in song.words)
    return [word for word, count in counts.most_common() if count >= _TYPICAL * len(songs)]
