"""A pipe that nobody writes to hangs a real decoder, and holds it still so that it can be made to crash."""

import os
import signal
import sys
import threading
import time
from pathlib import Path

import pytest

from segue.errors import SegueError
from segue_tools.catalogue.workers import Heard, Refused, hear_all
from support import music

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture
def files(tmp_path):
    os.mkfifo(tmp_path / "stuck.mp3")
    return [str(tmp_path / "stuck.mp3"), str(music.write(tmp_path / "good.flac", music.song(seconds=6)))]


def workers():
    return [int(pid) for file in Path("/proc/self/task").glob("*/children") for pid in file.read_text().split()]


def holds(pid, path):
    return any(os.path.realpath(link) == path for link in Path(f"/proc/{pid}/fd").iterdir())


def crash_its_reader(pipe):
    with open(pipe, "wb"):  # returns once a worker has opened it
        (worker,) = workers()
        while not holds(worker, pipe):
            time.sleep(0.01)
        os.kill(worker, signal.SIGSEGV)
        while Path(f"/proc/{worker}").exists():
            time.sleep(0.01)


def test_a_hang_costs_one_file(files):
    answers = dict(hear_all([files[0], files[0], files[1]], frozenset(), jobs=1, patience=3))
    assert answers[0] == Refused("hung the decoder: no answer in 3 s", lasting=True)
    assert not answers[1].lasting, "hang after hang is a drive that has stopped answering"
    assert answers[2].features
    assert not workers()


def test_a_file_that_crashes_twice_is_named_and_stepped_over(files):
    threading.Thread(target=lambda: [crash_its_reader(files[0]) for _ in range(2)], daemon=True).start()
    answers = dict(hear_all(files, frozenset(), jobs=1))
    assert answers[0] == Refused("crashed the decoder", lasting=True)
    assert answers[1].features
    assert not workers()


def test_a_worker_killed_once_is_not_held_against_the_file(files):
    def crash_and_mend():
        with open(files[0], "wb"):
            os.replace(files[1], files[0])
            os.kill(workers()[0], signal.SIGKILL)

    threading.Thread(target=crash_and_mend, daemon=True).start()
    assert isinstance(dict(hear_all(files[:1], frozenset(), jobs=1))[0], Heard)


def test_a_file_that_has_vanished_is_tried_again_next_time(tmp_path):
    ((_, answer),) = hear_all([str(tmp_path / "gone.mp3")], frozenset(), jobs=1)
    assert answer == Refused("cannot be read: No such file or directory", lasting=False)


def test_a_worker_that_cannot_start_is_not_held_against_the_files(files, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/bin/false")
    with pytest.raises(SegueError, match="could not start"):
        list(hear_all(files, frozenset(), jobs=2))
