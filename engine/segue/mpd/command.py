"""From a command line to a running radio."""

import functools
from collections.abc import Callable, Sequence

from segue.errors import SegueError
from segue.filters import pinned
from segue.library import Library
from segue.mpd.address import addresses
from segue.mpd.dial import Dial, send_change
from segue.mpd.follower import Follower
from segue.mpd.options import parse, typed_filters
from segue.mpd.remote import visiting
from segue.mpd.report import Report
from segue.mpd.serve import serve
from segue.song import Song
from segue.text import print_any_name


def _as_given(folder: str | None) -> str:
    if not folder:
        raise SegueError("Name the folder that holds .segue/ with --library.")
    return folder


def _unreadable(_library: Library, playlist: str) -> Sequence[Song]:
    raise SegueError(f"Reading {playlist} needs the desktop's `segue mpd`. Here, name a folder.")


def main(
    arguments: list[str],
    *,
    program: str,
    locate: Callable[[str | None], str] = _as_given,
    read_playlist: Callable[[Library, str], Sequence[Song]] = _unreadable,
) -> int:
    """Run the radio, or change the one that is running, and return the exit status.

    `locate` turns --library, or its absence, into the folder that holds `.segue/`.
    """
    options = parse(arguments, program)
    print_any_name()
    report = Report(as_json=options.json)
    try:
        places = addresses(options.host, options.port)
        # Mapped pages would count towards our memory, and a share that goes away would kill the process.
        with Library(locate(options.library), mapped=False) as library:
            typed = pinned(library, typed_filters(options))
            # With --change this finds mistakes here, where they can be told in full.
            dial = Dial(library, typed, functools.partial(read_playlist, library), remember=not options.guest)
            if options.change:
                with visiting(places) as mpd:
                    report.note(send_change(mpd, typed, clear=options.clear))
            else:
                serve(places, Follower(dial, report, why=options.why), report)
    except (SegueError, OSError) as error:
        report.note(f"Error: {error}")
        return 1
    return 0
