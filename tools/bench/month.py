"""A simulated listener's month with a Rockbox player, synced each day. docs/mixes.md gives the method.

python -m bench.month MUSIC [--beside OTHER_VENV/bin/python] [--listeners 6] [--hide-genres]
"""

import calendar
import datetime
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import click
import platformdirs
import soundfile

from segue.analysis.tags import read_tags
from segue_tools.emulator.listeners import ERROR_RATE, SKIP_AFTER_SECONDS

_DAY = 86400
_WEEKS = 4
_SONGS_A_DAY = 25  # played or skipped
_TASTES, _SMALLEST_TASTE = 3, 30  # genres, and the songs of one
_ALBUM = 12  # songs of one genre
_KEPT_IN_A_MOOD = 0.2  # of what would have been kept
_PATIENCE = 5  # skips in a row before another mix is tried
_MEMORY = 0.9  # of how a mix went, from one day to the next

Run = Callable[[float, Path, Sequence[object]], None]
Mixes = dict[str, list[str]]  # paths, by the mix's name


@dataclass(frozen=True)
class Track:
    genre: str
    seconds: float


@dataclass
class Month:
    kept: list[int] = field(default_factory=lambda: [0] * _WEEKS)
    skipped: list[int] = field(default_factory=lambda: [0] * _WEEKS)
    names: int = 0  # that were ever there
    lasted: int = 0  # of those, there on every day from their first
    heard: float = 0  # the share of the player's songs


@click.command()
@click.argument("music", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--beside", type=click.Path(exists=True), help="The Python of another Segue, such as the last release.")
@click.option("--work", type=Path, envvar="SEGUE_BENCH_CACHE", help="Where analyses are kept between runs.")
@click.option("--listeners", default=6)
@click.option("--first-listener", default=0, help="Other numbers give other tastes, albums and luck.")
@click.option("--hide-genres", is_flag=True, help="Take the genre tags out, so that only sound can tell the tastes.")
@click.option("--tired-days", default=2, help="A song that was kept this lately is skipped.")
@click.option("--choosing", multiple=True, type=click.Choice(["habit", "browsing"]), default=["habit", "browsing"])
def main(
    music: Path,
    beside: str | None,
    work: Path | None,
    listeners: int,
    first_listener: int,
    hide_genres: bool,
    tired_days: int,
    choosing: Sequence[str],
) -> None:
    work = (work or platformdirs.user_cache_path("segue")) / f"month-{music.resolve().name}{'-no-genres' * hide_genres}"
    tracks = _copy_labelled(music, work / "Music", hide_genres)
    seeds = range(first_listener, first_listener + listeners)
    click.echo(f"{len(tracks)} songs, {listeners} simulated listeners. Skips a kept song, by week:")
    _report("shuffle", [_live(tracks, seed, "habit", tired_days, _shuffled(seed)) for seed in seeds])
    last_weeks = {}
    for label, python in {**({"other": beside} if beside else {}), "this": sys.executable}.items():
        with _program(python) as run:
            home = work / f"home-{label}"
            run(time.time(), home, ["sync", work / "Music", "--index", work / f"index-{label}", "--jobs", 1])
            for how in choosing:
                months = []
                for seed in seeds:
                    with _player(run, work / "Music", home) as sync:
                        months.append(_live(tracks, seed, how, tired_days, sync))
                last_weeks[label, how] = _report(f"{label} Segue, {how}", months)
    for how in choosing if beside else ():
        click.echo(f"Week {_WEEKS}, {how}: {last_weeks['this', how] / last_weeks['other', how]:.2f} times the other's")


def _report(label: str, months: Sequence[Month]) -> float:
    weeks = [sum(m.skipped[week] for m in months) / sum(m.kept[week] for m in months) for week in range(_WEEKS)]
    names = f"{sum(m.lasted for m in months)} of {sum(m.names for m in months)} names lasted"
    heard = f"{fmean(month.heard for month in months):.0%} of the songs heard"
    click.echo(f"{label:24} {'  '.join(f'{each:.2f}' for each in weeks)}   {names}   {heard}")
    return weeks[-1]


def _copy_labelled(music: Path, copy: Path, hide_genres: bool) -> dict[str, Track]:
    """Copy the songs that have a genre, unless an earlier run has."""
    tracks = {}
    for file in sorted(music.rglob("*.mp3")):
        if genre := read_tags(str(file)).genre:
            path = file.relative_to(music).as_posix()
            tracks[path] = Track(genre, soundfile.info(file).duration)
            if not (copy / path).exists():
                (copy / path).parent.mkdir(parents=True, exist_ok=True)
                data = file.read_bytes()
                (copy / path).write_bytes(data.replace(b"TCON", b"XCON", 1) if hide_genres else data)  # an ID3 frame
            assert bool(read_tags(str(copy / path)).genre) != hide_genres
    return tracks


@contextmanager
def _program(python: str) -> Iterator[Run]:
    """Start a Segue that runs commands on our clock."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [python, str(Path(__file__).with_name("clocked.py"))]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    ) as process:

        def run(now: float, home: Path, arguments: Sequence[object]) -> None:
            assert process.stdin and process.stdout
            print(json.dumps([now, str(home), list(map(str, arguments))]), file=process.stdin, flush=True)
            status, output = json.loads(process.stdout.readline())
            if status:
                raise click.ClickException(output)

        yield run


Sync = Callable[[float, Sequence[str], str], Mixes]  # takes the time, the player's songs and the log's new lines


@contextmanager
def _player(run: Run, music: Path, analysed: Path) -> Iterator[Sync]:
    """Set up an empty player, and a desktop that has analysed the music but knows no listener."""
    with tempfile.TemporaryDirectory(dir=music.parent) as temporary:
        root = Path(temporary)
        home, rockbox, there = root / "home", root / "player" / ".rockbox", root / "player" / "Music"
        shutil.copytree(analysed, home)
        (home / "synced.json").unlink()  # or it would go on exporting to the index that all the listeners share
        rockbox.mkdir(parents=True)
        (rockbox / "config.cfg").write_text("play log: on\n")

        def sync(now: float, songs: Sequence[str], lines: str) -> Mixes:
            for path in (path for path in songs if not (there / path).exists()):
                (there / path).parent.mkdir(parents=True, exist_ok=True)
                os.link(music / path, there / path)
            with (rockbox / "playback.log").open("a", encoding="utf-8") as log:
                log.write(lines)
            run(now, home, ["sync", music, "--to", there, "--playlists", "--jobs", 1])
            return {
                file.stem: [line[3:] for line in file.read_text("utf-8").splitlines() if line.startswith("../")]
                for file in sorted((there / "Segue Mixes").iterdir())
            }

        yield sync


def _shuffled(seed: int) -> Sync:
    dice = random.Random(seed)
    return lambda _now, songs, _lines: {"Shuffle": dice.sample(songs, len(songs))}


def _live(tracks: Mapping[str, Track], seed: int, choosing: str, tired_days: int, sync: Sync) -> Month:
    """Live through the month. The seed alone decides the tastes, the albums and the bad days."""
    plan, dice = random.Random(seed), random.Random(-seed - 1)
    genres = sorted(
        genre for genre, size in Counter(t.genre for t in tracks.values()).items() if size >= _SMALLEST_TASTE
    )
    tastes = plan.sample(genres, _TASTES)
    albums = [
        plan.sample([p for p in tracks if tracks[p].genre == genre], _ALBUM) for genre in plan.sample(genres, _WEEKS)
    ]
    bad_days = {7 * week + plan.randrange(7) for week in range(_WEEKS)}
    songs = [path for path in tracks if not any(path in album for album in albums)]

    month, lines, days = Month(), "", list[set[str]]()
    last_kept: dict[str, int] = {}
    heard: set[str] = set()
    record: dict[str, list[float]] = {}  # songs kept and skipped, by the mix's name
    start = datetime.datetime.combine(datetime.date.today(), datetime.time(7)).timestamp() + _DAY

    def appeal(name: str) -> float:
        if choosing == "browsing":
            return fmean(tracks[path].genre in tastes for path in mixes[name][:_SONGS_A_DAY]) + dice.gauss(0, 0.1)
        kept, skipped = record.get(name, (0, 0))
        return dice.betavariate(kept + 1, skipped + 1)

    for day in range(7 * _WEEKS):
        songs += albums[day // 7] if day % 7 == 3 else []
        mixes = sync(start + day * _DAY, songs, lines)
        days.append(set(mixes))
        record = {name: [_MEMORY * count for count in counts] for name, counts in record.items()}
        clock = calendar.timegm(time.localtime(start + day * _DAY + 3600))  # the player's has no time zone
        lines, left = f"# Started Ver. 4.0{time.strftime('  Time %y%m%d-%H%M%S', time.gmtime(clock))}\n", _SONGS_A_DAY
        for name in sorted(mixes, key=appeal, reverse=True):
            run = 0
            for path in mixes[name]:
                if not left or (run == _PATIENCE and len(mixes) > 1):
                    break
                keeps = (tracks[path].genre in tastes) != (dice.random() < ERROR_RATE)
                keeps &= day - last_kept.get(path, -99) > tired_days
                keeps &= day not in bad_days or dice.random() < _KEPT_IN_A_MOOD
                left, run = left - 1, 0 if keeps else run + 1
                (month.kept if keeps else month.skipped)[day // 7] += 1
                record.setdefault(name, [0, 0])[not keeps] += 1
                last_kept |= {path: day} if keeps else {}
                heard.add(path)
                length = tracks[path].seconds
                played = length if keeps else SKIP_AFTER_SECONDS
                clock += round(played)
                lines += f"{clock}:{round(1000 * played)}:{round(1000 * length)}:/Music/{path}\n"

    names = set[str]().union(*days)
    month.names, month.heard = len(names), len(heard) / len(songs)
    month.lasted = sum((there := [name in day for day in days]) == sorted(there) for name in names)
    return month


if __name__ == "__main__":
    main()
