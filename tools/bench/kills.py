"""kill -9 at random moments of a sync, on generated files. It stops at the first promise that is broken.

    python -m bench.kills [ROUNDS]

Before each of the 200 rounds, songs are added, deleted and moved, so that the sync scans, trains and exports.
The kill falls at a random moment of a random step, so that the short steps that write the most get their share.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import segue
from bench.generated import song_path, write_songs
from bench.processes import living_in_session
from segue.verify import verify
from segue_tools.check import check
from segue_tools.messages import Progress
from segue_tools.sync import sync

_SONGS, _TURNOVER = 36, 12
_GRACE_SECONDS = 20  # for workers to notice; generous, for a busy machine


@dataclass(frozen=True)
class Kill:
    step: str
    workers_lasted: float  # seconds


class _Telling(Progress):
    def begin(self, step: str, total: int | None = None) -> None:
        self._step = step
        print(step, flush=True)

    def advance(self, count: int = 1) -> None:
        print(self._step, flush=True)


def kill_syncs(music: Path, rounds: int, seed: int = 0) -> list[Kill]:
    chance = random.Random(seed)
    write_songs(music, range(_SONGS))
    banned = (music / song_path(0)).rename(music / "banned.mp3")
    sync(music)
    with segue.open(music) as library:
        library.history.ban(banned)
        banned_id = library.find(banned).id
    kills: list[Kill] = []
    lasts: dict[str, float] = {}  # by step; measured in a first round that is not killed
    oldest = 1
    while len(kills) < rounds:
        for number in range(oldest, oldest + _TURNOVER):
            (music / song_path(number)).unlink()
        write_songs(music, range(oldest + _SONGS - 1, oldest + _SONGS - 1 + _TURNOVER))
        oldest += _TURNOVER
        banned = banned.rename(music / f"banned {oldest}.mp3")

        if not lasts:
            lasts = _time_steps(music)
            continue
        step = chance.choice(list(lasts))
        with _victim(music) as victim:
            assert victim.stdout
            told = []
            while step not in told and (line := victim.stdout.readline()):
                told.append(line.strip())
            time.sleep(chance.uniform(0, lasts[step]))
            victim.kill()
            told += victim.stdout.read().splitlines()
        _require(victim.returncode <= 0, "a sync failed")
        if victim.returncode == 0:
            continue  # it had finished
        kills.append(Kill(told[-1], _wait_for_workers(victim.pid)))

        _require(not verify(music), "the export is damaged")
        _require(_is_banned(music, banned_id), "the history is lost")
        heard = max(told.count("Listening") - 2, 0)  # less the step's own line, and the song that only moved
        report = sync(music)
        _require(report.scan and report.scan.analysed <= _TURNOVER - heard, "finished analysis was lost")
        _require(report.export and report.export.songs == _SONGS and not check(music).damage, "the next sync failed")
        with segue.open(music) as library:
            _require(library.find(banned).id == banned_id and _is_banned(music, banned_id), "the history went astray")
    return kills


def _victim(music: Path) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "bench.kills", "--victim", str(music)]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True, env=environment)


def _time_steps(music: Path) -> dict[str, float]:
    began: dict[str, float] = {}
    with _victim(music) as victim:
        for line in victim.stdout or ():
            began.setdefault(line.strip(), time.monotonic())
    times = pairwise([*began.values(), time.monotonic()])
    return {step: end - start for step, (start, end) in zip(began, times, strict=True)}


def _wait_for_workers(session: int) -> float:
    began = time.monotonic()
    while living_in_session(session):
        _require(time.monotonic() - began < _GRACE_SECONDS, "a worker was left running")
        time.sleep(0.01)
    return time.monotonic() - began


def _is_banned(music: Path, song_id: int) -> bool:
    with segue.open(music) as library:
        song = library.song_with_id(song_id)
        return bool(song and library.similar(song) and library.history.opinion(song).banned)


def _require(kept: object, broken: str) -> None:
    if not kept:
        raise AssertionError(broken)


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["--victim"]:
        sync(Path(arguments[1]), progress=_Telling())
        os._exit(0)  # a kill while the interpreter shuts down would prove nothing
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SEGUE_HOME"] = str(Path(folder, "home"))
        kills = kill_syncs(Path(folder, "music"), int(arguments[0]) if arguments else 200)
    steps = Counter(kill.step for kill in kills).most_common()
    print(f"{len(kills)} kills: {', '.join(f'{count} while {step.lower()}' for step, count in steps)}.")
    print(
        "Each time the export opened undamaged with its history, no stored analysis was lost, and the next sync ended."
    )
    print(f"The slowest worker outlived its parent by {max(kill.workers_lasted for kill in kills):.2f} s.")


if __name__ == "__main__":
    main(sys.argv[1:])
