"""West and Lamere's weighted combination of the distance in sound with one between tags (their section 3)."""

import heapq
from functools import cache

from segue.analysis.identity import artist_key
from segue.errors import SegueError
from segue.library import Library
from segue.song import Match, Song, SongName
from segue.text import simplify

_GENRE, _ARTIST, _ALBUM, _YEAR = 0.5, 0.2, 0.1, 0.2  # shares of the tag distance
_FAR_YEARS = 20
_UNKNOWN = 0.5  # a missing genre or year is neither like nor unlike any other


def similar_with_tags(library: Library, song: SongName, weight: float, count: int = 10) -> list[Match]:
    """Find similar songs with tags counting for `weight`: 0 is sound alone, and 1 leaves sound only to break ties.

    Songs whose tags have nothing in common count as far apart as the seed and the library's median song.
    """
    if not 0 <= weight <= 1:
        raise SegueError(f"The weight of tags must be from 0 to 1, not {weight}.")
    seed = library.find(song)
    matches = library.similar(seed, len(library) if weight else count, exact=bool(weight))
    if not weight or not matches:
        return matches
    # The kernel ranks down songs that are near to everything. Dealing the distances out in its order keeps that.
    by_sound = sorted(match.distance for match in matches)
    far = by_sound[len(by_sound) // 2] or 1.0
    blended = (
        Match(match.song, (1 - weight) * sound + weight * far * tag_distance(seed, match.song))
        for match, sound in zip(matches, by_sound, strict=True)
    )
    return heapq.nsmallest(count, blended, key=lambda match: match.distance)


def tag_distance(a: Song, b: Song) -> float:
    """Measure from 0, for the same genres, artist, album and year, to 1. A guessed genre is sound, not a tag."""
    ours, theirs = _genres(a), _genres(b)
    genre = 1 - len(ours & theirs) / len(ours | theirs) if ours and theirs else _UNKNOWN
    year = min(abs(a.year - b.year) / _FAR_YEARS, 1) if a.year and b.year else _UNKNOWN
    same_artist = _artist(a.artist) and _artist(a.artist) == _artist(b.artist)
    same_album = same_artist and a.album and simplify(a.album) == simplify(b.album)
    return _GENRE * genre + _ARTIST * (not same_artist) + _ALBUM * (not same_album) + _YEAR * year


_artist = cache(artist_key)


def _genres(song: Song) -> set[str]:
    return set() if song.genre_is_guess else set(song.genre.split(";")) - {""}
