"""`segue mpd`. Its options are those of `python -m segue.mpd`, which has to run without click."""

from pathlib import Path

import click

from segue.mpd.options import SUMMARY
from segue_tools.cli._library import library_folder
from segue_tools.cli._output import Messages


@click.command(
    help=SUMMARY,
    short_help="Keep MPD's queue fed by the radio.",
    add_help_option=False,
    context_settings={"ignore_unknown_options": True},
)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    from segue import Library, Song
    from segue.mpd.command import main

    def locate(folder: str | None) -> str:
        return str(library_folder(Path(folder) if folder else None))

    def read_playlist(library: Library, path: str) -> list[Song]:
        from segue_tools.mixes import request

        return request.read_playlist(library, path, Messages())

    raise click.exceptions.Exit(main(list(arguments), program="segue mpd", locate=locate, read_playlist=read_playlist))
