from pathlib import Path

import click

from segue_tools.cli._options import index_option, last_music_argument, show, to_option
from segue_tools.cli._output import json_option, showing_progress


@click.command()
@last_music_argument
@to_option
@index_option
@json_option
def command(music: Path | None, to: Path | None, index: Path | None, as_json: bool) -> None:
    """Write .segue/ for the player: the third step of a sync.

    MUSIC is by default the folder last synced, and the export goes where it went last time.

    \b
    Example:
      segue export ~/Music --to /media/player/Music
    """
    from segue_tools import summary
    from segue_tools.sync import export_again

    with showing_progress() as progress:
        report = export_again(music, to=to, index=index, progress=progress)
    show(report, summary.of_sync(report), as_json)
