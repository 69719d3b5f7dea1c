"""What the map's page needs in order to search as the engine does, with no Python behind it."""

import unicodedata
from collections.abc import Sequence
from itertools import chain

from segue import Song
from segue.lookup import search_words
from segue.text import simplify

# Code points that `simplify` may change. The gaps are ideographs, Hangul syllables, and scripts that tags don't use.
_SCRIPTS = (range(0x3400), range(0xA640, 0xAC00), range(0xFB00, 0x10000), range(0x1D000, 0x1FB00))


def search_data(songs: Sequence[Song], tagged_genres: Sequence[str]) -> dict[str, object]:
    """Give each song's simplified words, the order of equally good matches, and how to simplify what is typed."""
    genres = [f"{song.genre} {tagged}" for song, tagged in zip(songs, tagged_genres, strict=True)]
    simplified = {genre: simplify(genre) for genre in set(genres)}
    return {
        "words": [(*search_words(song), simplified[genre]) for song, genre in zip(songs, genres, strict=True)],
        "order": [song.index for song in sorted(songs, key=lambda song: (song.is_copy, song.path))],
        "letters": _changed_letters(),
    }


def _changed_letters() -> dict[str, str]:
    """Ask the engine what it makes of each letter inside a word, and keep those that it changes."""
    letters = (letter for letter in map(chr, chain(*_SCRIPTS)) if unicodedata.is_normalized("NFC", letter))
    return {letter: plain for letter in letters if (plain := simplify(f"0{letter}0")[1:-1]) != letter}
