"""The shape that `segue love` and `segue ban` share."""

from collections.abc import Callable
from pathlib import Path

import click

from segue import History, Song
from segue_tools.cli._library import find_song, library_option, open_library
from segue_tools.cli._options import playing_option, playing_song
from segue_tools.cli._output import json_option, print_json, song_json, song_line


def verdict_command(give: Callable[[History, Song], None], done: str, description: str) -> click.Command:
    @click.command(give.__name__, help=description)
    @click.argument("song", nargs=-1)
    @playing_option
    @library_option
    @json_option
    def command(song: tuple[str, ...], playing: bool, library: Path | None, as_json: bool) -> None:
        name = " ".join(song)
        if bool(name) == playing:
            raise click.UsageError("Give either a SONG or --playing.")
        with open_library(library, name) as songs:
            found = playing_song(songs) if playing else find_song(songs, name)
            give(songs.history, found)
        if as_json:
            print_json({done.lower(): song_json(found)})
        else:
            click.echo(f"{done} {song_line(found)}")

    return command
