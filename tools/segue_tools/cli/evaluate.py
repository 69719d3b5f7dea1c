"""`segue evaluate`."""

from pathlib import Path

import click

from segue_tools.cli._options import jobs_option, last_music_argument, show
from segue_tools.cli._output import json_option, showing_progress


@click.command(short_help="Score the picks against a library's tags.")
@last_music_argument
@click.option("--by", default="genre", metavar="SET", help="Score by another label set than genre, such as mood.")
@click.option(
    "--songs",
    default=2000,
    type=click.IntRange(100, 8000),
    metavar="N",
    help="Sample a larger library down to N (2,000).",
)
@jobs_option
@json_option
def command(music: Path | None, by: str, songs: int, jobs: int | None, as_json: bool) -> None:
    """Score Segue's picks, and those of West and Lamere's three models, against a library's tags.

    Models are trained on half of the artists and scored on the other half, both ways round. The library's own
    model and export are left as they are.

    \b
    Example:
      segue evaluate ~/Music
    """
    from segue_tools.evaluate.report import evaluate_library
    from segue_tools.evaluate.text import report_lines

    with showing_progress() as progress:
        report = evaluate_library(music, by=by, limit=songs, jobs=jobs, progress=progress)
    show(report, report_lines(report), as_json)
