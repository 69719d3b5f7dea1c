"""Filters as a listener types them. `segue playlist`, saved mixes and the MPD radio all read this one table."""

import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from segue._kernel import lib
from segue.errors import SegueError
from segue.lookup import relative_to
from segue.open_export import OpenExport
from segue.rules import Rules, Selection, selected
from segue.song import Song
from segue.tuner import Tuner
from segue.words import known_word

Typed = Mapping[
    str, Any
]  # by `Filter.key`: the text, a list of texts, or a switch's truth. What is not given is absent.
ReadPlaylist = Callable[[str], Sequence[Song]]

_FIRST_SHORT_DECADE = 30  # "30s" are the 1930s, and "20s" the 2020s


def span(text: str) -> tuple[int, int]:
    """Parse whole numbers as "1970-1979", "1985", "120-" or "-90"."""
    match = re.fullmatch(r"\s*(\d{0,5})\s*(?:(-|–|\.\.|to)\s*(\d{0,5})\s*)?", text)
    if not match or not (match[1] or match[3]):
        raise ValueError(f"{text!r} is not a range such as 90-120, 120- or -90.")
    low, high = int(match[1] or 0), int(match[3] or 99999) if match[2] else int(match[1])
    if low > high:
        raise ValueError(f"{text!r} ends before it starts. Write both ends in full.")
    return low, high


def years(text: str) -> tuple[int, int]:
    """Parse years as `span` does, or as decades: "1980s", "80s", "1960s-1970s" or "1990s-"."""

    def in_years(decade: re.Match[str]) -> str:
        first = int(decade[1])
        first += 0 if first > 99 else 1900 if first >= _FIRST_SHORT_DECADE else 2000
        opens, closes = not text[: decade.start()].strip(), not text[decade.end() :].strip()
        return "-".join([str(first)] * opens + [str(first + 9)] * closes)

    try:
        return span(re.sub(r"(?i)['’]?\b((?:\d\d)?\d0)['’]?s\b", in_years, text))
    except ValueError:
        raise ValueError(f"{text!r} is not a range of years such as 1970-1979, 1980s or 2010-.") from None


def _word(text: str) -> str:
    try:
        return known_word(text)
    except SegueError as error:
        raise ValueError(error) from None


def _share(text: str) -> float:
    try:
        share = float(text)
    except ValueError:
        share = math.nan
    if not 0 <= share <= 1:
        raise ValueError(f"{text!r} is not a number from 0 to 1.")
    return share


def _whole(low: float = -math.inf, high: float = math.inf) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (re.fullmatch(r"\s*-?\d{1,30}\s*", text) and low <= int(text) <= high):
            bounds = f" from {low} to {high}" if high < math.inf else f" from {low} up" if low > -math.inf else ""
            raise ValueError(f"{text!r} is not a whole number{bounds}.")
        return int(text)

    return parse


class Filter(NamedTuple):
    name: str  # after the two dashes
    metavar: str  # none for a switch, which --no-NAME turns off
    help: str
    parse: Callable[[str], Any] = str  # raises ValueError with a message for the listener
    many: bool = False

    @property
    def key(self) -> str:
        return self.name.replace("-", "_")


FILTERS = (
    Filter("within", "PLACE", "Only songs of this folder or playlist.", many=True),
    Filter("outside", "PLACE", "No songs of this folder or playlist.", many=True),
    Filter("genre", "GENRE", "Only this genre.", many=True),
    Filter("not-genre", "GENRE", "Not this genre.", many=True),
    Filter("word", "WORD", "Only songs with this word, such as acoustic.", _word, many=True),
    Filter("not-word", "WORD", "No songs with this word.", _word, many=True),
    Filter("years", "RANGE", "Only these years: 1970-1979, or 1980s.", years),
    Filter("not-years", "RANGE", "Not these years.", years),
    Filter("tempo", "RANGE", "Only these beats a minute: 120-140.", span),
    Filter("not-tempo", "RANGE", "Not these beats a minute.", span),
    Filter("variety", "0-1", "From strict to adventurous.", _share),
    Filter("artist-gap", "0-7", "Songs between two by an artist (3).", _whole(0, 7)),
    Filter("album-gap", "0-7", "Songs between two of an album (5).", _whole(0, 7)),
    Filter("random-seed", "N", "The same number gives the same songs.", _whole()),
    Filter("any-length", "", "Let in songs under 20 seconds or over 30 minutes."),
    Filter("spoken", "", "Let in podcasts and audiobooks."),
    Filter("christmas", "", "Let in Christmas songs (only in December)."),
)
CAPS = (  # for playlists alone, since a radio has no end
    Filter("per-artist", "N", "At most this many songs by one artist.", _whole(1)),
    Filter("per-album", "N", "At most this many songs of one album.", _whole(1)),
)


def rules_from(library: OpenExport, typed: Typed, read_playlist: ReadPlaylist, *, strict: bool = True) -> Rules:
    """Turn typed filters into rules. If `strict`, a name that matches nothing is a mistake, even one to keep out."""
    values = {
        each.key: each.parse(typed[each.key]) if each.metavar and not each.many else typed[each.key]
        for each in (*FILTERS, *CAPS)
        if each.key in typed
    }

    def selection(places: Sequence[str], prefix: str) -> Selection:
        playlists = [place for place in places if os.path.isfile(place)]
        folders = [place for place in places if place not in playlists]
        genres = values.pop(prefix + "genre", ())
        for folder in folders if strict else ():
            if not has_songs(library, Selection(folders=[folder])):
                raise SegueError(f"{folder} is neither a playlist nor a folder with songs of this library.")
        for genre in genres if strict else ():
            if not has_songs(library, Selection(genres=[genre])):
                raise SegueError(f'No song has the genre "{genre}". `segue genres` lists them.')
        found = Selection(folders, None, genres, values.pop(prefix + "years", None), values.pop(prefix + "tempo", None))
        found = found._replace(words=values.pop(prefix + "word", ()))
        if not playlists:
            return found
        songs = [song for playlist in playlists for song in read_playlist(playlist)]
        return found._replace(folders=(), songs=songs + (selected(library, Selection(folders)) if folders else []))

    return Rules(selection(values.pop("within", ()), ""), selection(values.pop("outside", ()), "not_"), **values)


def has_songs(library: OpenExport, selection: Selection) -> bool:
    """Tell whether any song matches. It goes by marks, a byte a song: a list of them would not fit a small player."""
    with library.lock:
        tuner = Tuner(library.export(), library.music, [], mood=None, rules=Rules(within=selection), remember=False)
        tuner.mark_out()
        return tuner.marks.count(lib.SEGUE_MARK_OUT) < len(tuner.marks)


def pinned(library: OpenExport, typed: Typed) -> dict[str, Any]:
    """Respell the places of typed filters so that they mean the same from any working folder."""
    places = {
        key: [pinned_place(library, each) for each in typed[key]] for key in ("within", "outside") if key in typed
    }
    return {**typed, **places}


def pinned_place(library: OpenExport, place: str) -> str:
    """Spell a playlist by its whole path, and a folder from the music folder."""
    if os.path.isfile(place):
        return os.path.abspath(place)
    inside = relative_to(library.music, place) if os.path.isdir(place) else None
    return place if inside is None else inside or "."


def as_arguments(typed: Typed) -> list[str]:
    """Write options out as the arguments that would give them."""
    arguments = []
    for key, value in typed.items():
        name = key.replace("_", "-")
        if isinstance(value, bool):
            arguments.append(f"--{name}" if value else f"--no-{name}")
            continue
        for each in map(str, value if isinstance(value, list | tuple) else [value]):
            arguments += [f"--{name}={each}"] if each.startswith("-") else [f"--{name}", each]
    return arguments
