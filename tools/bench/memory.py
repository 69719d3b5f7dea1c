"""What a smaller radio costs in skips. docs/porting.md gives the method.

    python -m bench.memory [MUSIC]...

Each MUSIC must have been scanned or synced. The listeners, and the library of 20,000, are simulated.
"""

import random
import tempfile
from pathlib import Path

import click
import numpy as np

import segue
from bench.arm.build import SMALL_CANDIDATES
from bench.spread import exported, real_profiles, with_genres
from segue._kernel import ffi, lib
from segue_tools.emulator.listeners import KEEP, LISTENERS, SKIP_AFTER_SECONDS, count_skips, listener_for
from segue_tools.emulator.simulated import write_simulated

CANDIDATES = (160, 64, SMALL_CANDIDATES, 10)
_SEED = 23  # of the simulated library, which nothing was tuned on


class SizedRadio:
    """The kernel's radio as firmware has it: in memory for so many candidates, with no marks and no history."""

    def __init__(self, library: segue.Library, seed: int, candidates: int, *, is_hasty: bool) -> None:
        self._export, self._is_hasty = library.export(), is_hasty
        self._memory, self._song = ffi.new("segue_radio_memory *"), ffi.new("uint32_t *")
        size = lib.SEGUE_RADIO_BASE_BYTES + candidates * lib.SEGUE_CANDIDATE_BYTES
        self._radio = lib.segue_radio_init(self._memory, size, self._export.kernel, seed)
        lib.segue_radio_settings(self._radio).random = seed

    def next(self) -> int:
        self._export.check(lib.segue_radio_next(self._radio, self._song))
        return int(self._song[0])

    def feedback(self, song: int, kept: bool) -> None:
        if kept or not self._is_hasty:  # the steps run while the song plays
            self._export.run(lib.segue_radio_fill, self._radio)
        ending = lib.SEGUE_FINISHED if kept else lib.SEGUE_SKIPPED
        self._export.check(lib.segue_radio_feedback(self._radio, song, SKIP_AFTER_SECONDS * 1000, ending))


def report(title: str, library: segue.Library, sessions: int) -> None:
    labels = [song.genre.split(";") if song.genre else [] for song in library.songs()]
    seeds = random.Random(0).choices([song for song, each in enumerate(labels) if each], k=sessions)
    columns = [*((kind, False) for kind in LISTENERS), ("changes taste", True)]
    click.echo(f"{title}: skips until {KEEP} are kept, in {sessions} sessions")
    click.echo(f"{'candidates':>12}" + "".join(f"{kind + ', hasty' * is_hasty:>22}" for kind, is_hasty in columns))
    for candidates in CANDIDATES:
        cells = []
        for kind, is_hasty in columns:
            skips = []
            for number, seed in enumerate(seeds):
                dice = random.Random(number)
                radio = SizedRadio(library, seed, candidates, is_hasty=is_hasty)
                skips.append(count_skips(radio, listener_for(kind, seed, labels, dice), labels, dice))
            cells.append(f"{np.mean(skips):.1f} ± {1.96 * np.std(skips) / len(skips) ** 0.5:.1f}")
        click.echo(f"{candidates:12}" + "".join(f"{cell:>22}" for cell in cells))


@click.command(help=__doc__)
@click.argument("music", nargs=-1, type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--sessions", default=400, help="For each listener and size (400).")
def main(music: tuple[Path, ...], sessions: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        if music:
            with exported(with_genres(real_profiles(music, {})), scratch) as library:
                report(f"{len(library):,} real songs that have a genre", library, sessions)
        write_simulated(Path(scratch, "simulated"), seed=_SEED)
        with segue.open(Path(scratch, "simulated")) as library:
            report(f"{len(library):,} simulated songs", library, sessions)


if __name__ == "__main__":
    main()
