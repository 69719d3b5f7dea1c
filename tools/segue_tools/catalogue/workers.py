"""The processes that open music files, so that a decoder that crashes or hangs takes only one file with it.

A worker reads pickled requests from standard input and writes pickled answers, and ends when its input does.
One that dies is replaced.
"""

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Container, Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from queue import SimpleQueue
from typing import Any

from segue.analysis import cue
from segue.analysis.decode import excerpts, open_source
from segue.analysis.features import analyse
from segue.analysis.musicnn import Network
from segue.analysis.source import Source, Span
from segue.analysis.tags import Tags, read_tags_and_sheet
from segue.errors import SegueError, UnusableAudioError

PATIENCE = 120.0  # seconds for one song

_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
    # Unless told to keep them, glibc hands each song's buffers back, and faulting them in again doubles a decode.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}
_DIED = (EOFError, OSError, pickle.UnpicklingError)
_AHEAD = 8  # files a worker, at most, asked for and not yet stored: keeps it busy while the disk syncs


@dataclass(frozen=True, slots=True)
class Heard:
    audio: int
    duration: float
    tags: Tags
    features: bytes | None  # None if this audio was analysed before


@dataclass(frozen=True, slots=True)
class Refused:
    reason: str
    lasting: bool  # as long as the file stays the same


@dataclass(frozen=True, slots=True)
class Album:
    """A file that a CUE sheet divides into songs."""

    sheet: str  # its name, as in `cue.Sheet`
    tracks: list[tuple[cue.Track, Heard | Refused]]


Answer = Heard | Refused | Album


def hear(
    path: str,
    analysed: Container[int],
    network: Network | None,
    sheet: cue.Sheet | None = None,
    renew_patience: Callable[[], None] = lambda: None,
) -> Answer:
    """Read and analyse a file, or each of its tracks if `sheet`, or else a sheet in its tags, divides it."""

    def song(source: Source, tags: Tags) -> Heard:
        features = None if source.fingerprint in analysed else analyse(excerpts(source), network).tobytes()
        return Heard(source.fingerprint, source.duration, tags, features)

    def track_of(source: Source, track: cue.Track) -> Heard | Refused:
        renew_patience()
        try:
            return song(Span(source, track.start, track.end), cue.tags_of(track, tags))
        except UnusableAudioError as error:
            return Refused(str(error), lasting=True)

    try:
        tags, embedded = read_tags_and_sheet(path)
        dividing = [each for each in (sheet, cue.embedded(embedded)) if each and len(each.tracks) > 1]
        with open_source(path, exact=bool(dividing)) as source:
            for each in dividing:
                if cue.fits(each.tracks, source.duration):
                    return Album(each.name, [(track, track_of(source, track)) for track in each.tracks])
            if sheet and len(sheet.tracks) == 1 and not tags.title and sheet.tracks[0].tags.title:
                tags = cue.tags_of(sheet.tracks[0], tags)
            return song(source, tags)
    except UnusableAudioError as error:
        return Refused(str(error), lasting=True)
    except OSError as error:
        return Refused(f"cannot be read: {error.strerror}", lasting=False)
    except Exception as error:  # one odd file must not end a night's scan
        return Refused(f"analysis failed: {error!r}", lasting=False)


def main() -> None:
    try:
        _serve()
    except (EOFError, OSError, pickle.UnpicklingError):
        os._exit(0)  # the parent has gone


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    analysed, network, patience = pickle.load(requests)
    for chatter in (1, 2):  # decoders print what they think of a file
        os.dup2(os.open(os.devnull, os.O_WRONLY), chatter)
    answer: Answer | None = None  # the first says that the worker is ready
    while True:
        pickle.dump(answer, answers)
        answers.flush()
        path, sheet = pickle.load(requests)
        # This watchdog is a C thread: it needs neither the interpreter's lock nor a living parent.
        faulthandler.dump_traceback_later(patience, exit=True)
        answer = hear(path, analysed, network, sheet, lambda: faulthandler.dump_traceback_later(patience, exit=True))
        faulthandler.cancel_dump_traceback_later()


def usual_jobs() -> int:
    """Choose how many workers to run: one a core, up to as many as fit in a gigabyte."""
    return min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def hear_all(
    paths: Sequence[str],
    analysed: frozenset[int],
    jobs: int,
    patience: float = PATIENCE,
    network: Network | None = None,
    sheets: Mapping[int, cue.Sheet] | None = None,
) -> Generator[tuple[int, Answer], None, None]:
    """Yield the answer for each file, with its place in `paths`, as they come. `sheets` go by those places.

    Closing the generator ends the workers.
    """
    workers = [_Worker(analysed, network, patience) for _ in range(min(jobs, len(paths)))]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def hear(place: int) -> tuple[int, Answer]:
        worker = idle.get()
        try:
            return place, worker.hear(paths[place], sheets.get(place) if sheets else None)
        finally:
            idle.put(worker)

    places = iter(range(len(paths)))
    asked: set[Future[tuple[int, Answer]]] = set()
    with ThreadPoolExecutor(jobs) as threads:
        try:
            while asked := asked | {threads.submit(hear, at) for at in islice(places, _AHEAD * jobs - len(asked))}:
                done, asked = wait(asked, timeout=1, return_when=FIRST_COMPLETED)  # Windows hears Ctrl-C only between
                yield from (future.result() for future in done)
        finally:
            for worker in workers:
                worker.dismiss()
            threads.shutdown(cancel_futures=True)
            for worker in workers:
                worker.reap()


class _Worker:
    """One process at a time, started when there is a file for it."""

    def __init__(self, analysed: frozenset[int], network: Network | None, patience: float) -> None:
        self._analysed, self._network, self._patience = analysed, network, patience
        self._process: subprocess.Popen[bytes] | None = None
        self._dismissed = self._hung = False
        self._starting = threading.Lock()

    def hear(self, path: str, sheet: cue.Sheet | None) -> Answer:
        hung_before, self._hung = self._hung, False
        for _ in range(2):  # something other than the file may have killed the first
            if self._process is None:
                self._start()
            began = time.monotonic()
            try:
                answer: Answer = self._ask((path, sheet))
            except _DIED:
                self.reap()
                if time.monotonic() - began >= self._patience:
                    self._hung = True  # if twice running, the drive is likelier at fault than the files
                    return Refused(f"hung the decoder: no answer in {self._patience:g} s", lasting=not hung_before)
            else:
                return answer
        return Refused("crashed the decoder", lasting=True)

    def dismiss(self) -> None:
        """End the process and start no other. Any thread may call this."""
        with self._starting:
            self._dismissed = True
            if process := self._process:
                process.kill()

    def reap(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:  # closes its pipes and waits
                process.kill()

    def _start(self) -> None:
        with self._starting:
            if self._dismissed:
                raise SegueError("The scan was stopped.")
            # Not multiprocessing: it would run the caller's main script again. -P: nothing is imported from the
            # current folder, which may be the music.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", "from segue_tools.catalogue.workers import main; main()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, **_ENVIRONMENT},
            )
        try:
            self._ask((self._analysed, self._network, self._patience))
        except _DIED as error:
            raise SegueError("A process to analyse songs could not start. Try fewer --jobs, or reinstall.") from error

    def _ask(self, request: object) -> Any:
        assert self._process and self._process.stdin and self._process.stdout
        pickle.dump(request, self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)
