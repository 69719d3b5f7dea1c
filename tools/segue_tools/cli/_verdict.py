"""The shape that `segue love` and `segue ban` share."""

from collections.abc import Callable
from pathlib import Path

import click

from segue import History, Song
from segue_tools.cli._library import find_song, library_option, open_library
from segue_tools.cli._output import json_option, print_json, song_json, song_line


def verdict_command(give: Callable[[History, Song], None], done: str, description: str) -> click.Command:
    @click.command(give.__name__, help=description)
    @click.argument("song", nargs=-1, required=True)
    @library_option
    @json_option
    def command(song: tuple[str, ...], library: Path | None, as_json: bool) -> None:
        name = " ".join(song)
        with open_library(library, name) as songs:
            found = find_song(songs, name)
            give(songs.history, found)
        if as_json:
            print_json({done.lower(): song_json(found)})
        else:
            click.echo(f"{done} {song_line(found)}")

    return command
