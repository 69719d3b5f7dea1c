"""Time and peak memory of each desktop command as the library grows, on generated twelve-second MP3s.

    python -m bench.scale [SIZE...] [--analyse N]

The sizes are by default 2,000 and 20,000. A first sync analyses at most N files. In a larger library the others are
pre-filled: empty files, entered with copies of real features as an interrupted sync leaves them. Every other step
runs in full. A library of 200,000 needs 5 GB of disk, or 12 GB with nothing pre-filled.
"""

import argparse
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench.generated import SONGS_AN_ALBUM, song_path, song_tags, write_songs
from bench.processes import Cost, run_segue
from segue.analysis.decode import decode
from segue.analysis.features import analyse
from segue.analysis.tags import Tags
from segue_tools.catalogue.ids import derived_id
from segue_tools.catalogue.scan import ScanLog
from segue_tools.catalogue.store import Entry, edit_catalogue
from segue_tools.catalogue.walk import walk
from segue_tools.home import state_folder

_DONORS = 2000  # songs whose features the pre-filled ones are made from
_NOTES = 96  # the first statistics, which hold a signature's notes


def measure(folder: Path, size: int, analysed: int) -> Iterator[tuple[str, Cost]]:
    music, home = folder / "music", folder / "home"
    write_songs(music, range(analysed))
    if analysed < size:
        prefill(music, range(analysed, size))
    yield (
        "first sync" + (f" ({analysed:,} analysed, the rest pre-filled)" if analysed < size else ""),
        run_segue(home, "sync", music),
    )
    yield "sync, nothing changed", run_segue(home, "sync", music)
    write_songs(music, range(size, size + SONGS_AN_ALBUM))
    yield "sync of a new album, its analysis included", run_segue(home, "sync", music)
    yield "train", run_segue(home, "train", music)
    (state_folder(music) / "values").unlink()  # in case training gave the very same model
    shutil.rmtree(music / ".segue")
    yield "export, every song profiled again", run_segue(home, "export", music)
    yield "check", run_segue(home, "check", music)


def prefill(music: Path, numbers: range) -> None:
    """Each song's features lie between those of two analysed ones, so that no two songs sound the same."""
    donors = np.stack([analyse(decode(music / song_path(number))) for number in range(min(_DONORS, numbers.start))])
    blended = [name for name in donors.dtype.names or () if donors[name].dtype.kind == "f"]
    for number in numbers:
        (path := music / song_path(number)).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    stamps, chance = walk(music).files, np.random.default_rng(0)
    with edit_catalogue(music) as catalogue:
        journal = ScanLog(catalogue.state)
        for number in numbers:
            features, other = donors[[number % len(donors)]], donors[chance.integers(len(donors))]
            share = chance.uniform(0.1, 0.5)
            for name in blended:
                features[name] = (1 - share) * features[name].astype(np.float32) + share * other[name].astype(
                    np.float32
                )
            # Other excerpts and other notes, or its signature would make it a copy of its donor.
            features["statistics"] = chance.permuted(features["statistics"], axis=1)
            features["statistics"][..., :_NOTES] += chance.normal(0, 0.5, _NOTES)
            name, named = song_path(number), song_tags(number)
            audio, tags = (
                derived_id(number, name),
                Tags(named["title"], named["artist"], named["album"], genre=named["genre"]),
            )
            catalogue.cache.add(audio, features.tobytes())
            tempo, energy = features["tempo"].item(), features["energy"].item()
            journal.add([Entry(name, stamps[name], audio, 12, tempo, energy, tags)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", type=int, default=[2_000, 20_000])
    parser.add_argument("--analyse", type=int, default=20_000, metavar="N")
    options = parser.parse_args()
    print("| songs | step | seconds | CPU seconds | peak MB |\n|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        os.environ["SEGUE_HOME"] = str(folder / "home")
        write_songs(folder / "music", range(SONGS_AN_ALBUM))
        run_segue(folder / "home", "sync", folder / "music")  # compiles the modules, as installing does
        for size in options.sizes:
            for name in ("home", "music"):
                shutil.rmtree(folder / name)
            for step, cost in measure(folder, size, min(size, options.analyse)):
                figures = f"{cost.seconds:.2f} | {cost.cpu_seconds:.2f} | {cost.peak_megabytes:.0f}"
                print(f"| {size:,} | {step} | {figures} |", flush=True)
            stored = sum(file.stat().st_size for file in (folder / "home").rglob("*") if file.is_file())
            print(f"| {size:,} | desktop state: {stored / size / 1000:.1f} KB a song | | | |", flush=True)


if __name__ == "__main__":
    main()
