from pathlib import Path
from typing import Any

import click

from segue.errors import SegueError
from segue_tools.cli._options import FOLDER, index_option, jobs_option, music_argument, retry_option, show, to_option
from segue_tools.cli._output import json_option, showing_progress


@click.command()
@music_argument
@to_option
@index_option
@jobs_option
@retry_option
@click.option("--playlists", is_flag=True, help="Write a folder of fresh mixes, shaped by the history.")
@click.option("--playlist-folder", type=FOLDER, metavar="DIR", help="Write the mixes in DIR. Implies --playlists.")
@click.option(
    "--playlist-root",
    metavar="PATH",
    help="Name each song in the mixes as PATH/song, for a player that sees the music elsewhere. Implies --playlists.",
)
@click.option("--rockbox", type=FOLDER, metavar="DRIVE", help="The drive with .rockbox, if the music is on a card.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and write only the desktop's own state.")
@json_option
def command(
    music: Path, playlists: bool, playlist_folder: Path | None, playlist_root: str | None, as_json: bool, **options: Any
) -> None:
    """Analyse a music folder and write .segue/ for the player.

    It scans, trains and exports, each only as far as something has changed. No music file is ever altered, and it
    can be stopped at any moment without losing work.

    \b
    Examples:
      segue sync ~/Music
      segue sync ~/Music --to /media/player/Music --playlists
      segue sync /mnt/share/music --index ~/music-index
    """
    from segue_tools import summary
    from segue_tools.players.playlist_files import Mixes
    from segue_tools.sync import sync

    wants_mixes = playlists or playlist_folder or playlist_root is not None
    mixes = Mixes(playlist_folder, playlist_root) if wants_mixes else None
    with showing_progress() as progress:
        report = sync(music, mixes=mixes, progress=progress, **options)
    show(report, summary.of_sync(report), as_json)
    if not report.export:
        raise SegueError("No file could be analysed, so nothing was exported.")
