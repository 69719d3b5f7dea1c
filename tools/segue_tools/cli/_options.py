"""Options that several commands share."""

import math
import os
import sys
import threading
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from segue import Library, Song
from segue.text import plain
from segue_tools.cli._output import print_json

FOLDER = click.Path(path_type=Path)

music_argument = click.argument("music", type=FOLDER)
last_music_argument = click.argument("music", type=FOLDER, required=False)
to_option = click.option(
    "--to", type=FOLDER, metavar="PLAYER_MUSIC", help="Write .segue/ in a player's music folder, for the songs there."
)
index_option = click.option(
    "--index", type=FOLDER, metavar="DIR", help="Write .segue/ in DIR, and nothing in the music folder."
)
jobs_option = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, 256),
    metavar="N",
    help="Songs to analyse at once. Default: one a core, up to 8.",
)
playing_option = click.option("--playing", is_flag=True, help="Take the song that MPD is playing as SONG.")
retry_option = click.option("--retry", is_flag=True, help="Try again the files that were left out before.")


port_option = click.option(
    "--port", default=0, type=click.IntRange(0, 65535), metavar="N", help="Serve on this port, not on any free one."
)
browser_option = click.option("--no-browser", is_flag=True, help="Only print where the page is.")


class Number(click.FloatRange):
    """click's own range lets "nan" through."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value!r} is not a number.", param, ctx)
        return number


def playing_song(library: Library) -> Song:
    from segue.mpd import remote  # late: the MPD client takes a while to import

    return remote.playing_song(library)


def report_json(report: Any) -> dict[str, Any]:
    return asdict(report, dict_factory=lambda pairs: {k: str(v) if isinstance(v, Path) else v for k, v in pairs})


def show(report: Any, lines: Iterable[str], as_json: bool) -> None:
    """Print a report, which is a dataclass, as JSON or as these lines."""
    if as_json:
        print_json(report_json(report))
    else:
        for line in lines:
            click.echo(plain(line))


def open_browser(url: str) -> None:
    """Open a page, but only for someone at a terminal with a desktop: a text browser would take the terminal over."""
    import webbrowser

    has_desktop = sys.platform in ("win32", "darwin") or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    if sys.stdout.isatty() and has_desktop:
        threading.Thread(target=webbrowser.open, args=[url]).start()  # some browsers return only when they close
