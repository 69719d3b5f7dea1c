"""From a command line to a running radio."""

import argparse
from collections.abc import Callable

from segue.errors import SegueError
from segue.library import Library
from segue.mpd.address import addresses
from segue.mpd.follower import Follower
from segue.mpd.options import parse
from segue.mpd.report import Report
from segue.mpd.serve import serve
from segue.radio import Radio
from segue.rules import Rules, Selection, mark
from segue.song import Song
from segue.text import print_any_name


def _as_given(folder: str | None) -> str:
    if not folder:
        raise SegueError("Name the folder that holds .segue/ with --library.")
    return folder


def main(arguments: list[str], *, program: str, locate: Callable[[str | None], str] = _as_given) -> int:
    """Run the radio, and return the exit status.

    `locate` turns --library, or its absence, into the folder that holds `.segue/`.
    """
    options = parse(arguments, program)
    print_any_name()
    report = Report(as_json=options.json)
    try:
        places = addresses(options.host, options.port)
        # Mapped pages would count towards our memory, and a share that goes away would kill the process.
        with Library(locate(options.library), mapped=False) as library:
            rules = _rules(library, options)

            def tune(seed: Song | None) -> Radio:
                return library.radio(seed, mood=options.mood, rules=rules, remember=not options.guest)

            serve(places, Follower(library, tune, report, why=options.why), report)
    except (SegueError, OSError) as error:
        report.note(f"Error: {error}")
        return 1
    return 0


def _rules(library: Library, options: argparse.Namespace) -> Rules:
    """Turn the options into rules. A name that matches nothing is a mistake, even where it is to be kept out."""
    for folder in options.within + options.outside:
        if not _has(library, Selection(folders=[folder])):
            raise SegueError(f"{folder} is not a folder with songs of this library.")
    for genre in options.genre + options.not_genre:
        if not _has(library, Selection(genres=[genre])):
            raise SegueError(f'No song has the genre "{genre}". `segue genres` lists them.')
    return Rules(
        within=Selection(folders=options.within, genres=options.genre),
        outside=Selection(folders=options.outside, genres=options.not_genre),
        variety=options.variety,
        random_seed=options.random_seed,
        any_length=options.any_length,
    )


def _has(library: Library, selection: Selection) -> bool:
    """Tell whether any song matches. It goes by marks, a byte a song: a list of the songs would not fit our memory."""
    with library.lock:
        return 0 in mark(library.export(), library.music, Rules(within=selection), None)
