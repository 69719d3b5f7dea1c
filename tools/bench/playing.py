"""How long the playing side takes, from Python and from the command line. docs/speed.md gives the method.

    python -m bench.playing [SONGS]...

The libraries are simulated, 2,000, 20,000 and 200,000 songs by default.
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import click

import segue
from bench.libraries import simulated_library
from segue_tools import home

_SESSION_PRESSES = 45
_LISTENING_SECONDS = 0.005  # between presses: long enough for the record to be flushed, as it would be


def timed(action: Callable[[], object], repeats: int) -> float:
    """The median, in milliseconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def skip_ms(
    library: segue.Library, seeds: Sequence[segue.Song], pause: float, steps: int | None = None, share: float = 1 / 3
) -> float:
    """From the skip to the next song, with the history on. This `share` of the presses, at random, are skips.

    Unless `steps` puts it off, the time includes looking for the candidates of the press after.
    """
    times, dice = [], random.Random(0)
    for seed in seeds:
        radio = library.radio(seed)
        song, radio.steps = radio.next(), steps
        for _ in range(_SESSION_PRESSES):
            radio.work()
            if pause:
                time.sleep(pause)
            skips = dice.random() < share
            start = time.perf_counter()
            radio.feedback(song, 5 if skips else song.duration)
            song = radio.next()
            if skips:
                times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def measure(folder: Path, plays: int) -> Iterator[tuple[str, float]]:
    dice = random.Random(0)
    with segue.open(folder) as library:
        songs = dice.sample(library.songs(), 200)

    def first_song() -> None:
        with segue.open(folder) as library:
            library.radio(dice.choice(songs).path).next()

    yield "open, and pick the first song", timed(first_song, 100)
    program, where = str(Path(sys.executable).with_name("segue")), f"--library={folder}"
    commands = {
        "python -c pass": [sys.executable, "-c", "pass"],
        "segue similar PATH": [program, "similar", songs[0].path, where],
        "segue similar WORDS": [program, "similar", songs[0].name, where],
        "the same, with no --library": [program, "similar", songs[0].name],
        "segue playlist PATH": [program, "playlist", songs[0].path, where],
    }
    run = partial(subprocess.run, check=True, capture_output=True)
    turns = [[timed(partial(run, command), 1) for command in commands.values()] for _ in range(41)]
    yield from zip(commands, map(statistics.median, zip(*turns, strict=True)), strict=True)
    with segue.open(folder) as library:
        filtered = segue.Rules(outside=segue.Selection(years=(1970, 1979)))
        genre = segue.Rules(within=segue.Selection(genres=[songs[0].genre]))
        folders = segue.Rules(within=segue.Selection(folders=[song.path.split("/")[0] for song in songs[:5]]))
        yield "a mix of 25", timed(lambda: library.playlist(dice.choice(songs)), 20)
        yield "a mix of 25, outside some years", timed(lambda: library.playlist(dice.choice(songs), rules=filtered), 20)
        yield "within five folders", timed(lambda: library.playlist(dice.choice(songs), rules=folders), 20)
        yield "calm, within a genre", timed(lambda: library.playlist(mood="calm", rules=genre), 20)
        yield "a journey of 25, lively to calm", timed(lambda: library.journey("lively", "calm"), 3)
        yield "a shuffle of everything", timed(library.shuffle, 3)
        yield "a skip, presses back to back", skip_ms(library, songs[:10], 0)
        yield "the same, with steps = 0", skip_ms(library, songs[20:30], 0, steps=0)
        yield "a skip, in a run of them", skip_ms(library, songs[30:35], 0, share=1)
        yield "a skip, after a pause", skip_ms(library, songs[10:20], _LISTENING_SECONDS)
        if plays:
            every = library.songs()
            library.history.record(segue.Play(dice.choice(every), dice.choice([5, 200])) for _ in range(plays))
            yield f"open and pick, after {plays:,} plays", timed(first_song, 100)


@click.command(help=__doc__)
@click.argument("sizes", metavar="[SONGS]...", nargs=-1, type=click.IntRange(200))
@click.option("--plays", default=0, help="Also record this many plays, and open again.")
def main(sizes: tuple[int, ...], plays: int) -> None:
    for count in sizes or (2000, 20_000, 200_000):
        with tempfile.TemporaryDirectory() as scratch:
            folder = shutil.copytree(simulated_library(count), Path(scratch, "Music"))
            os.environ.pop("SEGUE_HOME", None)  # so that commands look for the platform's data folder, as usual
            os.environ["XDG_DATA_HOME"] = scratch
            home.home().mkdir()
            home.remember(home.Synced(folder, folder))
            size = sum(map(os.path.getsize, folder.glob(".segue/history.*")))
            click.echo(f"{count:,} simulated songs")
            for name, milliseconds in measure(folder, plays):
                click.echo(f"  {name:40}{milliseconds:12,.3f} ms")
            after = sum(map(os.path.getsize, folder.glob(".segue/history.*")))
            click.echo(f"  the history's file: {size:,} bytes before, {after:,} after")


if __name__ == "__main__":
    main()
