"""The options of `segue mpd` and `python -m segue.mpd`."""

import argparse
import math
import re
from typing import NoReturn

from segue.rules import MOODS

SUMMARY = "Keep MPD's queue fed by a radio that learns from the skip button."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Report a wrong command line, with any password hidden.

        Its messages quote what was typed, which may be a PASSWORD@HOST in the wrong place.
        """
        super().error(re.sub(r"(?s): .*@", ": ...@", message))

    def parse(self, arguments: list[str]) -> argparse.Namespace:
        options, unknown = self.parse_known_args(arguments)
        if unknown:  # it may be mpc's --password, so the value is not shown
            name = re.match(r"--[\w-]+|-\w", unknown[0])
            self.error(f"there is no option {name[0]}" if name else "it takes options only")
        return options


def parse(arguments: list[str], program: str) -> argparse.Namespace:
    parser = _Parser(
        prog=program,
        usage="%(prog)s [OPTIONS]",
        description=f"{SUMMARY}\nPlay a song in any MPD client, and the radio goes on from there.",
        epilog=f"example:\n  {program} --library ~/Music --why",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--library", metavar="DIR", help="The folder that holds .segue/. `segue mpd` defaults to the last one synced.")
    add("--host", help="A name or a socket, with or without PASSWORD@ in front. By default MPD_HOST.")
    add("--port", help="By default MPD_PORT, else 6600.")
    add("--guest", action="store_true", help="Read and write no history. Skips still steer this run.")
    add("--why", action="store_true", help="Explain each pick.")
    add("--json", action="store_true", help="Print each song and each ending as a line of JSON.")
    add("--mood", choices=MOODS, help="Only the calmer or the livelier songs.")
    add("--within", action="append", default=[], metavar="FOLDER", help="Only songs of this folder.")
    add("--outside", action="append", default=[], metavar="FOLDER", help="No songs of this folder.")
    add("--genre", action="append", default=[], help="Only this genre.")
    add("--not-genre", action="append", default=[], metavar="GENRE", help="Not this genre.")
    add("--variety", type=_share, metavar="0-1", help="From strict to adventurous.")
    add("--random-seed", type=int, metavar="N", help="The same number gives the same songs.")
    add("--any-length", action="store_true", help="Let in songs under 20 seconds or over 30 minutes.")
    return parser.parse(arguments)


def _share(text: str) -> float:
    try:
        share = float(text)
    except ValueError:
        share = math.nan
    if not 0 <= share <= 1:
        raise argparse.ArgumentTypeError("give a number from 0 to 1")
    return share
