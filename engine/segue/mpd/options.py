"""The options of `segue mpd` and `python -m segue.mpd`, and of the messages that change a running radio."""

import argparse
import re
import shlex
from collections.abc import Callable
from typing import Any, NoReturn

from segue.errors import SegueError
from segue.filters import FILTERS, Filter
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


class _MessageParser(_Parser):
    def error(self, message: str) -> NoReturn:
        raise SegueError(f"{message.removesuffix('.')}.")


def parse(arguments: list[str], program: str) -> argparse.Namespace:
    parser = _Parser(
        prog=program,
        usage="%(prog)s [OPTIONS]",
        description=f"{SUMMARY}\nPlay a song in any MPD client, and the radio goes on from there.",
        epilog=f"examples:\n  {program} --library ~/Music --why\n  {program} --library ~/Music --change --mood calm",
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
    add("--change", action="store_true", help="Give this mood or these filters to the radio that is running, and exit.")
    _add_filters(parser)
    return parser.parse(arguments)


def parse_message(message: str) -> argparse.Namespace:
    """Parse a mood and filters that a client sent. A mood may stand alone, and so may "clear"."""
    parser = _MessageParser(add_help=False, allow_abbrev=False)
    _add_filters(parser)
    word = message.strip().lower()
    try:
        return parser.parse(
            ["--mood", word] if word in MOODS else ["--clear"] if word == "clear" else shlex.split(message)
        )
    except ValueError as error:
        raise SegueError(f"{error}.") from error


def typed_filters(options: argparse.Namespace) -> dict[str, Any]:
    """Collect the mood and the filters that were given."""
    values = {key: getattr(options, key) for key in ("mood", *(each.key for each in FILTERS))}
    return {key: value for key, value in values.items() if value is not None}


def _add_filters(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--clear", action="store_true", help="With --change: first drop the radio's mood and filters.")
    add("--mood", choices=MOODS, help="Keep to a mood.")
    for each in FILTERS:
        if each.metavar:
            action = "append" if each.many else "store"
            add(f"--{each.name}", action=action, type=_checker(each), metavar=each.metavar, help=each.help)
        else:
            add(f"--{each.name}", action=argparse.BooleanOptionalAction, help=each.help)


def _checker(option: Filter) -> Callable[[str], str]:
    def check(text: str) -> str:
        try:
            option.parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(error) from error
        return text

    return check
