"""`segue teach`."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from segue.text import plain
from segue_tools.cli._library import library_option
from segue_tools.cli._options import browser_option, open_browser, port_option
from segue_tools.cli._output import json_option, print_json, showing_progress
from segue_tools.messages import some
from segue_tools.pictures import SUFFIXES, is_own_picture
from segue_tools.teach.methods import METHODS, NO_PRESET, PRESETS

if TYPE_CHECKING:
    from segue_tools.catalogue.store import Catalogue
    from segue_tools.teach.lesson import Taught

_FILE = click.Path(dir_okay=False, path_type=Path)
_BEST = "best"


@click.command("teach")
@click.option(
    "--import",
    "source",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help='Add tests from JSON Lines of {"target": path, "near": [paths], "far": [paths]}, then learn and export.',
)
@click.option("--export", "copy", type=_FILE, help="Write the tests in that form.")
@click.option("--train", is_flag=True, help="Learn from the tests so far, and say how well each method does.")
@click.option("--report", type=_FILE, help="Plot what the tests say (.png, .svg or .pdf).")
@click.option("--force", is_flag=True, help="Replace the file of --export or --report, whatever it holds.")
@click.option("--preset", type=click.Choice([*PRESETS, NO_PRESET]), help="Change the balance without a test.")
@click.option("--method", type=click.Choice([_BEST, *METHODS]), help="Learn by this method from now on (best).")
@click.option("--reset", is_flag=True, help="Go back to the default weights. The tests are kept, but set aside.")
@click.option("--restore", is_flag=True, help="Learn from the tests that were set aside again.")
@port_option
@browser_option
@library_option
@json_option
def command(
    source: Path | None,
    copy: Path | None,
    train: bool,
    report: Path | None,
    force: bool,
    preset: str | None,
    method: str | None,
    reset: bool,
    restore: bool,
    port: int,
    no_browser: bool,
    library: Path | None,
    as_json: bool,
) -> None:
    """Teach Segue what sounds alike to you.

    With no option, this opens the sixteen song test: hear a target, then sort fifteen songs into near and far. New
    weights replace the old only if they predict answers that they were not trained on better.

    \b
    Examples:
      segue teach
      segue teach --import tests.jsonl --report taught.png
      segue teach --preset more-rhythm
    """
    if reset and restore:
        raise click.UsageError("Give --reset or --restore, not both.")
    if report and report.suffix.lower() not in SUFFIXES:
        raise click.UsageError(f"The report's name must end in {', '.join(SUFFIXES)}.")
    if missing := [path.parent for path in (copy, report) if path and not path.parent.is_dir()]:
        raise click.UsageError(plain(f"There is no folder {missing[0]}."))

    from segue_tools.catalogue.store import read_catalogue
    from segue_tools.files import ExistingFileError
    from segue_tools.sync import learn_and_export
    from segue_tools.teach import exchange
    from segue_tools.teach.lesson import choose_method, reset_lesson, restore_tests

    if report and report.exists() and not (force or is_own_picture(report)):
        raise ExistingFileError(report)
    catalogue = read_catalogue(library)
    result: dict[str, object] = {}

    def tell(line: str, **facts: object) -> None:
        result.update(facts)
        if not as_json:
            click.echo(plain(line))

    def tell_taught(taught: "Taught", *, learned: bool = True) -> None:
        result.update(_facts(taught))
        for line in _lines(taught, learned=learned):
            tell(line)

    incoming = exchange.read_tests(catalogue, source) if source else []  # a bad line stops everything
    if reset:
        count = reset_lesson(catalogue.music)
        kept = f" {some(count, 'test')} set aside; `segue teach --restore` brings them back." if count else ""
        tell(f"Back to the default weights.{kept}", set_aside=count)
    if restore:
        count = restore_tests(catalogue)
        tell(f"Restored {some(count, 'test')}.", restored=count)
    if incoming:
        new = exchange.add_tests(catalogue, incoming)
        known, aside = len(incoming) - len(new), sum(test.set_aside for test in new)
        line = f"Imported {some(len(new), 'test')}." + f" {known:,} more were here already." * bool(known)
        tell(line + f" {aside:,} stay set aside, until `segue teach --restore`." * bool(aside), imported=len(new))
    if preset or method:
        choose_method(catalogue.music, preset=preset, method="" if method == _BEST else method)
    changes = source or train or preset or method or reset or restore
    takes_tests = not (changes or copy or report)
    if changes or (takes_tests and not _take_tests(catalogue, tell_taught, port, no_browser, as_json)):
        with showing_progress() as progress:
            taught = learn_and_export(catalogue.music, progress)
        tell_taught(taught, learned=bool(source or train or method or restore or takes_tests))
    if copy:
        count = exchange.export_tests(catalogue, copy, force=force)
        tell(f"Wrote {some(count, 'test')} to {copy}.", exported=count)
    if report:
        from segue_tools.teach.report import draw_report

        draw_report(catalogue, report)
        tell(f"Drew the report in {report}.", report=str(report))
    if as_json:
        print_json(result)
    if result.get("failed"):
        raise SystemExit(1)


def _take_tests(
    catalogue: "Catalogue", tell: Callable[["Taught"], None], port: int, no_browser: bool, as_json: bool
) -> bool:
    """Serve the page, and `tell` of each learning there. Returns whether the page finished, rather than Ctrl-C."""
    from segue_tools.web.sitting import Sitting
    from segue_tools.web.teaching import teaching_server

    finished = False

    def on_learned(taught: "Taught", is_last: bool) -> None:
        nonlocal finished
        finished = is_last
        tell(taught)

    with showing_progress() as progress:
        server = teaching_server(Sitting(catalogue, progress), port=port, on_learned=on_learned)
    click.echo(f"The test is at {server.url}", err=as_json)
    click.echo("Each answer is saved as you give it. Finish on the page, or press Ctrl-C here.", err=as_json)
    if not no_browser:
        open_browser(server.url)
    server.run()
    return finished


def _facts(taught: "Taught") -> dict[str, object]:
    lesson = taught.lesson
    return {
        **asdict(lesson.assessment),
        "new_weights": taught.has_new_weights,
        "method": lesson.method or None,
        "preset": lesson.preset,
        "written": bool(taught.written),
        "exported_to": list(map(str, taught.written)),
        "away": list(map(str, taught.away)),
        "failed": {str(folder): cause for folder, cause in taught.failed.items()},
    }


def _lines(taught: "Taught", *, learned: bool) -> list[str]:
    lesson, assessment = taught.lesson, taught.lesson.assessment
    lines = []
    if learned and assessment.scores:
        lines.append(f"{some(assessment.tests, 'test')}, {some(assessment.triplets, 'triplet')}. Right when held out:")
        lines.append(f"  {assessment.default:6.1%}  the default weights")
        for name, score in assessment.scores.items():
            lines.append(f"  {score:6.1%}  {METHODS[name]}" + "  (in use)" * (name == lesson.method))
    if learned:
        lines.append(taught.about_weights())
    if lesson.preset != NO_PRESET:
        lines.append(f"Preset: {lesson.preset}.")
    return [*lines, *taught.about_exports()]
