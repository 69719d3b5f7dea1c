from pathlib import Path

import click

from segue_tools.cli._options import last_music_argument, show
from segue_tools.cli._output import json_option, showing_progress


@click.command()
@last_music_argument
@json_option
def command(music: Path | None, as_json: bool) -> None:
    """Train the model again: the second step of a sync.

    A sync trains only when much has changed; this always does. MUSIC is by default the folder last synced.

    \b
    Example:
      segue train ~/Music && segue export ~/Music
    """
    from segue_tools import summary
    from segue_tools.sync import train_only

    with showing_progress() as progress:
        report = train_only(music, progress=progress)
    show(report, [summary.of_training(report), "`segue export` gives the new model to the player."], as_json)
