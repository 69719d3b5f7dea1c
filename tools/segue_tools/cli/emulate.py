"""`segue emulate`."""

import contextlib
import signal
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

import segue
from segue import layout
from segue.text import plain
from segue_tools.cli._library import library_folder
from segue_tools.cli._output import json_option, print_json, showing_progress
from segue_tools.emulator.devices import DEVICES

if TYPE_CHECKING:
    from segue_tools.emulator.auto import Report


@click.command("emulate")
@click.argument("music", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--device", type=click.Choice(list(DEVICES)), default="ipod-video", help="Whose costs to estimate.")
@click.option("--songs", type=click.IntRange(1, layout.MAX_SONGS), metavar="N", help="Songs to simulate (20,000).")
@click.option("--guest", is_flag=True, help="Add nothing to MUSIC's history.")
@click.option("--mute", is_flag=True, help="Play no sound.")
@click.option("--auto", is_flag=True, help="Run simulated listeners, and report their skips and the cost.")
@click.option("--sessions", type=click.IntRange(2), default=20, metavar="N", help="For each listener of --auto (20).")
@click.option("--random-seed", type=int, metavar="N", help="The same number gives the same songs.")
@json_option
def command(
    music: Path | None,
    device: str,
    songs: int | None,
    guest: bool,
    mute: bool,
    auto: bool,
    sessions: int,
    random_seed: int | None,
    as_json: bool,
) -> None:
    """Try the radio on a pocket player in the terminal.

    It plays 20,000 simulated songs, or those in MUSIC, which it syncs if they never were. It runs the kernel as
    firmware does, and shows what each press would cost a handheld.

    \b
    Examples:
      segue emulate
      segue emulate ~/Music --device clip-plus
      segue emulate --auto --json
    """
    from segue_tools.emulator.handheld import storage_for

    if music and songs:
        raise click.UsageError("--songs is the size of the simulated library. Leave it out with MUSIC.")
    if as_json and not auto:
        raise click.UsageError("--json prints the report of --auto. Give both.")
    if not auto and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise segue.SegueError("The player needs a terminal. For a report, run `segue emulate --auto`.")
    folder = _synced(music) if music else None
    with contextlib.ExitStack() as stack:
        for name in {"SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():  # leave no temporary folder behind
            number = signal.Signals[name]
            stack.callback(signal.signal, number, signal.signal(number, lambda number, _: sys.exit(128 + number)))
        real = stack.enter_context(segue.open(folder)) if folder else None
        storage = stack.enter_context(storage_for(folder, songs))
        if auto:
            report = _listen(storage, device, simulated=real is None, sessions=sessions, random_seed=random_seed or 0)
            print_json(asdict(report)) if as_json else _print(report)
        else:
            from segue_tools.emulator.screen import Emulator
            from segue_tools.emulator.session import sitting

            with sitting(storage, real, remember=not guest, sound=not mute, random_seed=random_seed) as session:
                screen = Emulator(session, DEVICES[device])
                screen.run()
            sys.exit(screen.return_code)


def _synced(music: Path) -> Path:
    """Return the folder that holds this music's export, syncing first if there is none."""
    folder = library_folder(music.parent if music.name == layout.FOLDER else music)
    if (folder / layout.FOLDER / "head").exists():
        return folder
    from segue_tools import summary
    from segue_tools.sync import sync

    with showing_progress() as progress:
        report = sync(music, progress=progress)
    click.echo("\n".join(map(plain, summary.of_sync(report))), err=True)
    if not report.export:
        raise segue.SegueError("No file could be analysed, so there is nothing to play.")
    return report.synced.folder


def _listen(storage: Path, device: str, *, simulated: bool, sessions: int, random_seed: int) -> "Report":
    from segue_tools.emulator.auto import run_listeners

    with showing_progress() as progress:
        try:
            return run_listeners(storage, DEVICES[device], simulated, sessions, random_seed, progress)
        except KeyboardInterrupt:
            raise click.Abort from None  # unlike a sync, it can't be taken up again


def _print(report: "Report") -> None:
    kind = "simulated " * report.simulated
    click.echo(f"{report.songs:,} {kind}songs. Simulated listeners keep songs by {report.listeners_follow}.")
    click.echo(f"\nSkips until {report.kept_per_session} are kept (mean of {report.sessions} sessions ± 95%)")
    _row("", "radio", "fixed list", "shuffle")
    for listener, by_player in report.skips.items():
        _row(listener, *(f"{skips.mean:.1f} ± {skips.margin:4.1f}" for skips in by_player.values()))

    costs = report.cost.values()
    click.echo(f"\nWhat the radio costs on the {report.device}, in {report.ram_bytes / 1024:.1f} KiB of RAM (medians)")
    _row("", "first song", "next song", "background")
    _row("songs compared", *(f"{cost.songs_compared:,}" for cost in costs))
    _row("bytes read", *(f"{cost.bytes_read:,}" for cost in costs))
    _row("bytes written", *(f"{cost.bytes_written:,}" for cost in costs))
    _row("estimated CPU ms", *(f"{cost.estimated_cpu_ms:,.1f}" for cost in costs))
    _row("estimated storage ms", *(f"{cost.estimated_storage_ms:,.1f}" for cost in costs))
    _row("both, 99th percentile", *(f"{cost.estimated_ms_99th_percentile:,.1f}" for cost in costs))
    click.echo("\nA fixed list or a shuffle is made beforehand, so its presses compare no songs.")


def _row(name: str, *cells: str) -> None:
    click.echo(f"  {name:22}" + "".join(f"{cell:>15}" for cell in cells))
