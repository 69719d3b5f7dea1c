from pathlib import Path

import click

from segue.errors import SegueError
from segue_tools.cli._options import jobs_option, music_argument, retry_option, show
from segue_tools.cli._output import json_option, showing_progress


@click.command()
@music_argument
@jobs_option
@retry_option
@json_option
def command(music: Path, jobs: int | None, retry: bool, as_json: bool) -> None:
    """Analyse new and changed songs: the first step of a sync.

    \b
    Example:
      segue scan ~/Music --jobs 2
    """
    from segue_tools import summary
    from segue_tools.sync import scan_only

    with showing_progress() as progress:
        report = scan_only(music, jobs=jobs, retry=retry, progress=progress)
    show(report, summary.of_scan(report), as_json)
    if not report.songs:
        raise SegueError("No file could be analysed.")
