import sys
from pathlib import Path

import click

from segue_tools.cli._library import library_option
from segue_tools.cli._options import last_music_argument, show
from segue_tools.cli._output import json_option, showing_progress


@click.command()
@last_music_argument
@library_option
@json_option
def command(music: Path | None, library: Path | None, as_json: bool) -> None:
    """List what was left out and why, list copies, and look for damage.

    It reads all of .segue/ and of the desktop's state, and says how to mend what it finds. The exit status is 1 if
    anything is damaged. MUSIC is by default the folder last synced.

    \b
    Example:
      segue check ~/Music
    """
    from segue_tools import summary
    from segue_tools.check import check

    with showing_progress() as progress:
        report = check(music, library, progress)
    show(report, summary.of_check(report), as_json)
    sys.exit(1 if report.damage else 0)
