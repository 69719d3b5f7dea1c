"""What ten years of listening cost, and what an import costs. docs/history.md gives the method.

python -m bench.history [--songs 2000] [--events 500000] [--scrobbles 200000]
"""

import csv
import json
import os
import shutil
import tempfile
import time
from pathlib import Path

import click
import numpy as np

from bench.generated import song_tags, write_songs
from bench.processes import Cost, run_segue
from bench.scale import prefill
from segue_tools.catalogue.store import read_catalogue
from segue_tools.history.events import MICROSECONDS, Kind, make, new_ids
from segue_tools.history.journal import desktop_journal

_ANALYSED = 60  # songs; the others get features blended from theirs
_RUNS = 5
_TEN_YEARS = 3652 * 86400


@click.command()
@click.option("--songs", default=2000)
@click.option("--events", default=500_000)
@click.option("--scrobbles", default=200_000)
def main(songs: int, events: int, scrobbles: int) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        home, music, player = root / "home", root / "music", root / "player" / "Music"
        os.environ["SEGUE_HOME"] = str(home)
        write_songs(music, range(_ANALYSED))
        prefill(music, range(_ANALYSED, songs))
        shutil.copytree(music, player)
        (player.parent / ".rockbox").mkdir()
        syncs = {
            "sync": ("sync", music),
            "sync to a player": ("sync", music, "--to", player),
            "sync to a player, with mixes": ("sync", music, "--to", player, "--playlists"),
        }

        def report(what: str, cost: Cost) -> None:
            click.echo(f"| {what} | {cost.seconds:.2f} | {cost.cpu_seconds:.2f} | {cost.peak_megabytes:.0f} |")

        def idle_syncs(history: str) -> None:
            for what, arguments in syncs.items():
                run_segue(home, *arguments)
                best = min((run_segue(home, *arguments) for _ in range(_RUNS)), key=lambda cost: cost.seconds)
                report(f"{what}, nothing new, {history}", best)

        click.echo(f"| {songs:,} songs | seconds | CPU seconds | peak MB |\n|---|--:|--:|--:|")
        idle_syncs("no history")
        _listen(music, events)
        report(f"first sync of {events:,} events", run_segue(home, *syncs["sync to a player"]))
        idle_syncs(f"{events:,} events")
        report("ban", run_segue(home, "ban", "artist 0 song 7"))
        report("history", run_segue(home, "history"))
        report("history export", run_segue(home, "history", "export", root / "backup.jsonl"))
        report("history import of that", run_segue(home, "history", "import", root / "backup.jsonl"))
        for seed, file in enumerate((root / "scrobbles.csv", root / "listens.json")):
            _write_scrobbles(file, songs, scrobbles, seed)
            what = f"import of {scrobbles:,} listens, {file.suffix[1:].upper()}, {file.stat().st_size >> 20} MiB"
            report(what, run_segue(home, "history", "import", file))


def _listen(music: Path, count: int) -> None:
    """Fill the journal with a simulated listener's plays and skips, evenly over ten years."""
    chance, ids = np.random.default_rng(0), np.array([song.id for song in read_catalogue(music).songs], np.uint64)
    times = np.linspace(time.time() - _TEN_YEARS, time.time() - 60, count).astype(np.uint64)
    kinds = chance.choice([Kind.PLAYED, Kind.EARLY_SKIP, Kind.LATE_SKIP], count, p=[0.7, 0.2, 0.1])
    with desktop_journal() as journal:
        journal.add(make(kinds, new_ids(count), song=chance.choice(ids, count), time=times, order=times * MICROSECONDS))


def _write_scrobbles(file: Path, songs: int, count: int, seed: int) -> None:
    """One listen in five is of a song that the library lacks. ListenBrainz's carry ids, as its export's do."""
    numbers = np.random.default_rng(seed).integers(songs * 5 // 4, size=count).tolist()
    times = np.linspace(time.time() - _TEN_YEARS, time.time() - 60, count).astype(int).tolist()
    listens = ((song_tags(number), when) for number, when in zip(numbers, times, strict=True))
    with file.open("w", encoding="utf-8", newline="") as opened:
        if file.suffix == ".csv":
            csv.writer(opened).writerows(
                (tags["artist"], tags["album"], tags["title"], time.strftime("%d %b %Y %H:%M", time.gmtime(when)))
                for tags, when in listens
            )
            return
        mbid = "0f3c2a9e-5b7d-4c1e-8a6f-2d9b4e7c1a35"
        extras = {
            "additional_info": {"duration_ms": 215000, "submission_client": "a scrobbler", "recording_msid": mbid},
            "mbid_mapping": {"recording_mbid": mbid, "release_mbid": mbid, "artist_mbids": [mbid], "caa_id": 12345},
        }
        names = (
            ({"artist_name": t["artist"], "track_name": t["title"], "release_name": t["album"]}, w) for t, w in listens
        )
        opened.write(json.dumps([{"listened_at": when, "track_metadata": named | extras} for named, when in names]))


if __name__ == "__main__":
    main()
