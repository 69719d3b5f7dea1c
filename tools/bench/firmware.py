"""What the kernel costs a handheld, in emulated instructions, beside the paper's doubles and a plain int8 scan.

    python -m bench.firmware [--real MUSIC...] [--small] [--save]

The libraries and the listener are simulated. Needs gcc-arm-none-eabi, newlib and unicorn.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import segue
from bench.arm import build
from bench.arm.build import ARM7, ARM9, CORES, M4, Core, Footprint, footprint
from bench.arm.cpu import SCRATCH, Cpu
from bench.arm.listening import Costs, give_a_past, listen
from bench.arm.player import Cost, Player
from bench.spread import real_profiles, recall_at
from segue.layout import PROFILE_BYTES
from segue_tools.emulator.devices import COUNTS
from segue_tools.emulator.simulated import SONGS, write_simulated
from segue_tools.export.songs import POCKET_REACH

SEED = 23  # of the libraries and the listener; the kernel was tuned on others
SEEDS, SESSIONS = 300, 20  # at 20,000 songs; a tenth as many above that
RECALL_SEEDS = 1000

_KIB = 1024


@dataclass(frozen=True)
class Measured:
    costs: Costs
    doubles: int
    plain: int
    recall: float


def _each(costs: Sequence[Cost], name: str = "instructions") -> list[int]:
    return [getattr(cost, name) for cost in costs]


Row = tuple[str, float | None, Callable[[Measured], float]]  # with its budget, on ARM7 at 20,000 songs

INSTRUCTIONS: list[Row] = [
    ("the paper's ten doubles, every song", None, lambda m: m.doubles),
    ("a plain int8 scan, every song", None, lambda m: m.plain),
    ("seed to first song, mean", 1e6, lambda m: float(np.mean(_each(m.costs.seeds)))),
    ("seed to first song, worst", 1e6, lambda m: max(_each(m.costs.seeds))),
    ("skip to next song, 99th percentile", 2e5, lambda m: float(np.percentile(_each(m.costs.skips), 99))),
    ("skip to next song, worst", None, lambda m: max(_each(m.costs.skips))),
    ("background step, mean", None, lambda m: float(np.mean(_each(m.costs.steps)))),
    ("background step, worst", 1e5, lambda m: max(_each(m.costs.steps))),
    ("find a song by path, worst", None, lambda m: max(_each(m.costs.finds))),
    ("open the library and history", None, lambda m: m.costs.boot.instructions),
    ("an hour of listening", None, lambda m: sum(_each(m.costs.sessions)) / m.costs.hours),
]
STORAGE: list[Row] = [
    ("seed: KiB read, mean", 320, lambda m: float(np.mean(_each(m.costs.seeds, "bytes_read"))) / _KIB),
    ("seed: KiB read, worst", 320, lambda m: max(_each(m.costs.seeds, "bytes_read")) / _KIB),
    ("seed: reads, mean", None, lambda m: float(np.mean(_each(m.costs.seeds, "reads")))),
    ("seed: seeks, mean", 12, lambda m: float(np.mean(_each(m.costs.seeds, "seeks")))),
    ("seed: seeks, worst", None, lambda m: max(_each(m.costs.seeds, "seeks"))),
    ("seed: other changes of file, mean", None, lambda m: float(np.mean(_each(m.costs.seeds, "switches")))),
    ("skips measured", None, lambda m: len(m.costs.skips)),
    ("skips that read a profile", 0, lambda m: sum(map(bool, _each(m.costs.skips, "profile_bytes")))),
    ("find a song by path: reads, mean", None, lambda m: float(np.mean(_each(m.costs.finds, "reads")))),
    ("open: reads", None, lambda m: m.costs.boot.reads),
    ("an hour: KiB read", None, lambda m: sum(_each(m.costs.sessions, "bytes_read")) / _KIB / m.costs.hours),
    ("an hour: KiB written", None, lambda m: sum(_each(m.costs.sessions, "bytes_written")) / _KIB / m.costs.hours),
    ("true top ten missed, in 1,000", 50, lambda m: 1000 * (1 - m.recall)),
]


def baseline(cpu: Cpu, function: str, songs: bytes) -> int:
    """Instructions to find the nearest song to the first, with all of them in memory already."""
    cpu.write(SCRATCH, songs)
    before = cpu.instructions
    cpu.call(function, SCRATCH + PROFILE_BYTES, len(songs) // PROFILE_BYTES - 1, SCRATCH)
    return cpu.instructions - before


def measure(count: int, cores: Sequence[Core], scratch: Path, *, is_small: bool) -> dict[Core, Measured]:
    folder = scratch / str(count)
    sound = write_simulated(folder, count, seed=SEED).sound
    give_a_past(folder, random.Random(SEED))
    with segue.open(folder) as library:
        songs = library.songs()
        seeds = random.Random(SEED).choices(range(count), k=RECALL_SEEDS)
        recall = np.mean([len({*library.nearest(seed)} & {*library.nearest(seed, exact=True)}) / 10 for seed in seeds])
    likelihoods = np.random.default_rng(SEED).dirichlet(np.ones(10), count).astype("<f8").tobytes()
    profiles = np.pad(sound, ((0, 0), (0, PROFILE_BYTES - sound.shape[1]))).tobytes()
    fewer = 1 if count <= SONGS else 10
    measured = {}
    for core in cores:
        cpu = Cpu(core, scratch)
        player = Player(cpu, folder, is_small=is_small)
        costs = listen(player, songs, seeds=SEEDS // fewer, sessions=SESSIONS // fewer, dice=random.Random(SEED))
        doubles, plain = baseline(cpu, "scan_doubles", likelihoods), baseline(cpu, "scan_bytes", profiles)
        measured[core] = Measured(costs, doubles, plain, float(recall))
    return measured


def print_row(name: str, budget: float | None, values: Sequence[float | str], judged: float | None = None) -> None:
    cells = [
        value if isinstance(value, str) else f"{value:,.{int(value < 100 and value % 1 > 0)}f}"
        for value in ["" if budget is None else budget, *values]
    ]
    over = budget is not None and judged is not None and judged > budget
    print(f"{name:40}" + "".join(f"{cell:>15}" for cell in cells) + "  OVER" * over)


def print_table(title: str, rows: Sequence[Row], columns: dict[int, Measured], *, judged: bool) -> None:
    print()
    print_row(title, None, [f"{count:,} songs" for count in columns])
    for name, budget, figure in rows:
        values = {count: figure(measured) for count, measured in columns.items()}
        print_row(f"  {name}", budget if judged else None, list(values.values()), values.get(SONGS))


def print_footprints(footprints: dict[Core, Footprint]) -> None:
    print_row("bytes (the first column is the budget)", None, ["code", "stack", "RAM and stack", "if small", "globals"])
    print_row("  every core", None, ["", build.STACK_BUDGET, build.RAM_BUDGET, build.SMALL_RAM_BUDGET, 0])
    for core, size in footprints.items():
        values = [size.code, size.stack, size.ram + size.stack, size.small_ram + size.stack, size.globals]
        print_row(f"  {core.name}", build.CODE_BUDGETS.get(core), values, size.code)


def save_counts(measured: dict[Core, Measured], footprints: dict[Core, Footprint]) -> None:
    """For the estimates of `segue emulate`."""

    def by_song(costs: Sequence[Cost]) -> dict[str, float]:
        return {"fixed": 0, "per_song": round(sum(_each(costs)) / sum(_each(costs, "compared")), 1)}

    def by_line(costs: Sequence[Cost]) -> dict[str, float]:
        slope, fixed = np.polyfit(_each(costs, "compared"), _each(costs), 1)
        return {"fixed": round(fixed), "per_song": round(slope, 1)}

    counts = {
        core.name: {
            "ram_bytes": footprints[core].ram,
            "seed": by_song(each.costs.seeds),
            "press": by_line(each.costs.skips),
            "step": by_song(each.costs.steps),
        }
        for core, each in measured.items()
    }
    COUNTS.write_text(json.dumps(counts, indent=2) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--songs", type=int, nargs="+", default=[2000, SONGS, 200_000], metavar="N")
    parser.add_argument("--real", type=Path, nargs="+", metavar="MUSIC", help="scanned folders, for recall")
    parser.add_argument("--every-core", action="store_true", help="Cortex-M0 and M3 too")
    parser.add_argument("--small", action="store_true", help="in 12 KiB of RAM")
    parser.add_argument("--save", action="store_true", help="rewrite the emulator's table of costs")
    options = parser.parse_args()
    if options.save and SONGS not in options.songs:
        parser.error(f"--save needs --songs {SONGS}")
    cores = CORES if options.every_core else (ARM7, ARM9, M4)

    with tempfile.TemporaryDirectory() as scratch:
        footprints = {core: footprint(core, Path(scratch)) for core in CORES}
        print_footprints(footprints)
        measured = {count: measure(count, cores, Path(scratch), is_small=options.small) for count in options.songs}
    for core in cores:
        columns = {count: by_core[core] for count, by_core in measured.items()}
        print_table(f"{core.name}: emulated instructions", INSTRUCTIONS, columns, judged=core == ARM7)
    print_table("storage and recall, on every core", STORAGE, columns, judged=True)
    if options.real:
        real, share = real_profiles(options.real, {}), POCKET_REACH / SONGS
        print(f"\nRecall on {len(real.sound):,} real songs, reading {share:.1%} of them: {recall_at(real, share):.3f}")
    if options.save:
        save_counts(measured[SONGS], footprints)


if __name__ == "__main__":
    main()
