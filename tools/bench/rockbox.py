"""What Rockbox's script and plugin cost. docs/rockbox.md gives the method.

python -m bench.rockbox [--songs 20000]     "More like this": the sync's time, the table's size, and what a press reads
python -m bench.rockbox --library MUSIC     the skips that queueing ahead costs, on a synced folder with genre tags
"""

import os
import random
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import fmean, stdev

import click

import segue
from segue_tools.emulator.listeners import KEEP, LISTENERS, SKIP_AFTER_SECONDS, count_skips, listener_for
from segue_tools.emulator.simulated import write_simulated
from segue_tools.players.drive import Drive
from segue_tools.players.more_like_this import SCRIPT, TABLE, update_more_like_this

_STAND_IN = Path(__file__).parents[2] / "tests" / "rockbox" / "stand_in.lua"
_SESSIONS = 400


def measure_script(root: Path, count: int) -> None:
    music, drive = root / "Music", Drive(root)
    (root / ".rockbox").mkdir()
    songs = write_simulated(music, count).songs
    with segue.open(music) as library:
        for what in ("make the table", "find that nothing has changed"):
            wall, cpu = time.perf_counter(), time.process_time()
            update_more_like_this(library, music, drive, wanted=True, dry_run=False)
            click.echo(f"{what:30} {time.perf_counter() - wall:6.2f} s {time.process_time() - cpu:6.2f} s CPU")
    click.echo(f"{'on the player':30} {sum(file.stat().st_size for file in (music / TABLE, root / SCRIPT)):,} bytes")
    presses = [song for song in random.Random(0).sample(songs, 25) for _ in range(4)]
    commands = (
        ["lua5.1", f"{_STAND_IN}", f"{root / SCRIPT}", f"{root}", f"/Music/{song.path}", "99"] for song in presses
    )
    read = [int(subprocess.check_output(command).split()[-1]) for command in commands]
    click.echo(f"{'a press reads, in sectors':30} {fmean(read) / 1024:.0f} KiB, and {max(read) / 1024:.0f} at most")


class QueueingPlayer:
    """A radio whose next song is fixed when the one before begins, as `peek` has it, or else once that has ended."""

    def __init__(self, library: segue.Library, seed: int, queues: str | None) -> None:
        self._library, self._queues = library, queues
        self._radio = library.radio(library.song_at(seed), rules=segue.Rules(random_seed=seed), remember=False)
        self._queued = self._peek()

    def _peek(self) -> segue.Song | None:
        return getattr(self._radio.peek(), self._queues) if self._queues else None

    def next(self) -> int:
        if not (song := self._queued):
            return self._radio.next().index
        self._radio.play(song)
        self._queued = self._peek()
        return song.index

    def feedback(self, song: int, kept: bool) -> None:
        heard = self._library.song_at(song)
        self._radio.feedback(heard, heard.duration if kept else SKIP_AFTER_SECONDS)


def measure_queueing(music: Path) -> None:
    with segue.open(music) as library:
        labels = [set() if song.genre_is_guess else {song.genre} for song in library.songs()]
        seeds = random.Random(0).choices([index for index, each in enumerate(labels) if each], k=_SESSIONS)
        click.echo(f"Skips until {KEEP} are kept\n{'':12}" + "".join(f"{kind:>16}" for kind in LISTENERS))
        for queues in (None, "if_skipped", "if_played"):
            cells = []
            for kind in LISTENERS:
                skips = []
                for session, seed in enumerate(seeds):
                    listener = listener_for(kind, seed, labels, random.Random(session))
                    player = QueueingPlayer(library, seed, queues)
                    skips.append(count_skips(player, listener, labels, random.Random(f"{session} {kind}")))
                cells.append(f"{fmean(skips):.1f} ± {1.96 * stdev(skips) / len(skips) ** 0.5:.1f}")
            click.echo(f"{queues or 'not queued':12}" + "".join(f"{cell:>16}" for cell in cells))


@click.command(help=__doc__)
@click.option("--songs", default=20_000)
@click.option("--library", type=click.Path(exists=True, path_type=Path))
def main(songs: int, library: Path | None) -> None:
    if library:
        measure_queueing(library)
        return
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["SEGUE_HOME"] = str(Path(temporary, "home"))
        measure_script(Path(temporary), songs)


if __name__ == "__main__":
    main()
