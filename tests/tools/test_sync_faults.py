"""Damage, later formats, kills, full disks and company."""

import builtins
import errno
import io
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from segue.analysis.arrays import pack
from segue.errors import SegueError
from segue.verify import verify
from segue_tools.catalogue.store import edit_catalogue
from segue_tools.home import state_folder
from segue_tools.messages import Progress
from segue_tools.sync import sync
from support import music
from support.syncing import ban, banned, ids, run, snapshot

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture
def folder(tmp_path):
    """Four synced songs, one of them banned."""
    paths = music.library(folder := tmp_path / "Music", 4, seconds=6)
    sync(folder, jobs=1)
    ban(folder, paths[0])
    return folder


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 8] = b"\xff\0" * 4
    path.write_bytes(data)


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize("harm", [flip, cut, Path.unlink])
def test_any_damaged_file_is_found_and_mended(folder, harm):
    before, history = ids(folder), banned(folder)
    state, export = state_folder(folder), folder / ".segue"
    for place, pattern in [
        *((state, name) for name in ("catalogue.json", "*.records", "*.keys", "model", "trained.json")),
        *((export, name) for name in ("songs*", "model*", "weights*")),
    ]:
        for path in list(place.glob(pattern)):
            harm(path)
        assert "Run `segue sync`" in run("check", folder, status=1), pattern
        run("sync", folder, "--jobs", 1)
        assert "No damage found" in run("check", folder), pattern
        assert (ids(folder), banned(folder)) == (before, history), pattern


def test_what_can_be_worked_out_again_is_mended_in_silence(folder, segue_home):
    for path in (state_folder(folder) / "values", state_folder(folder) / "exported.json", segue_home / "synced.json"):
        flip(path)
    assert sync(folder).scan.analysed == 0
    assert "No damage found" in run("check")


def test_a_lost_catalogue_costs_no_analysis(folder):
    (state_folder(folder) / "catalogue.json").unlink()
    assert sync(folder).scan.analysed == 0


def test_a_lost_export_is_written_again(folder):
    before = ids(folder)
    shutil.rmtree(folder / ".segue")
    assert "has no .segue" in run("check", folder, status=1)
    assert sync(folder).scan.analysed == 0
    assert ids(folder) == before


def test_a_sync_mends_the_cache_when_it_meets_the_damage(folder):
    flip(next(state_folder(folder).glob("*.records")))
    assert "Run `segue sync`" in run("train", folder, status=1)
    music.library(folder, 2, seconds=6, first=4)
    assert "being analysed again" in run("sync", folder)
    assert "No damage found" in run("check", folder)


def test_features_of_an_earlier_version_are_made_again_and_deleted(folder):
    before = ids(folder)
    for path in list(state_folder(folder).glob("features-*")):
        path.rename(path.with_stem("features-0-0"))
    assert sync(folder).scan.analysed == 4
    assert ids(folder) == before
    assert not list(state_folder(folder).glob("features-0-*"))


def later_catalogue(folder):
    (path := state_folder(folder) / "catalogue.json").write_text(json.dumps({"about": {"1": {"format": 99}}}))
    return path


def later_features(folder):
    (path := state_folder(folder) / "features-999-0.keys").touch()
    return path


def later_model(folder):
    path = state_folder(folder) / "model"
    path.write_bytes(pack(path.read_bytes()[:8], 99, {}))
    return path


def later_export(folder):
    with pytest.MonkeyPatch.context() as patch:
        from segue import commit, layout

        head = commit.read_head(str(folder / ".segue"))
        patch.setattr(layout, "VERSION", layout.VERSION + 1)
        (path := folder / ".segue/head").write_bytes(layout.pack_header(head))
    return path


@pytest.mark.parametrize("write_later", [later_catalogue, later_features, later_model, later_export])
def test_a_later_format_is_refused_by_name_and_left_alone(folder, segue_home, write_later):
    path = write_later(folder)
    before = snapshot(folder, segue_home)
    for command in ("sync", "export", "check"):
        printed = run(command, folder, status=1)
        assert str(path) in printed
        assert "Upgrade Segue" in printed
    assert snapshot(folder, segue_home) == before


@pytest.mark.parametrize("name", ["labels.json", "lesson.json", "tests.jsonl"])
def test_choices_of_a_later_format_are_refused_by_name_and_left_alone(folder, name):
    (path := state_folder(folder) / name).write_text('{"format": 2}')
    assert f"A later Segue wrote {path}" in run("sync", folder, status=1)
    assert path.read_text() == '{"format": 2}'


class FullDisk:
    """Room for so many writes. The next one is cut off halfway, and all later ones fail."""

    def __init__(self, patch, room):
        self.room, self.filled = room, False
        for module in (io, builtins):
            patch.setattr(module, "open", self.opener(io.open if module is io else builtins.open))

    def opener(self, real_open):
        disk = self

        class File(io.FileIO):
            def write(self, data):
                disk.room -= 1
                if disk.room < 0:
                    super().write(b"" if disk.filled else bytes(data)[: len(bytes(data)) // 2])
                    disk.filled = True
                    raise OSError(errno.ENOSPC, "No space left on device")
                return super().write(data)

        def open_file(file, mode="r", *arguments, opener=None, **options):
            if isinstance(file, int) or "b" not in mode or mode == "rb":
                return real_open(file, mode, *arguments, opener=opener, **options)
            return io.BufferedWriter(File(os.fspath(file), mode, opener=opener))

        return open_file


def test_a_full_disk_at_every_write(folder, tmp_path, segue_home):
    before, history = ids(folder), banned(folder)
    sync(folder, index=tmp_path / "index")  # so that the list of synced folders has to be written too
    music.library(folder, 1, seconds=6, first=4)
    for place in (folder / ".segue", segue_home):
        shutil.copytree(place, tmp_path / place.name)
    for room in itertools.count():
        with pytest.MonkeyPatch.context() as patch:
            disk = FullDisk(patch, room)
            try:
                sync(folder, jobs=1)
            except SegueError as error:
                assert "disk is full" in str(error)
        if not disk.filled:
            break
        assert before.items() <= ids(folder).items()
        assert banned(folder) == history
        assert not list(segue_home.rglob("*.partial"))
        report = sync(folder, jobs=1)
        assert (report.export.songs, verify(folder), banned(folder)) == (5, [], history)
        assert report.scan.analysed == (room < 2)  # the features and their key are the first two writes
        for place in (folder / ".segue", segue_home):
            shutil.rmtree(place)
            shutil.copytree(tmp_path / place.name, place)
    assert room >= 15


@linux
def test_kills_at_random_moments():
    tools = Path(__file__).parents[2] / "tools"
    printed = subprocess.check_output([sys.executable, "-m", "bench.kills", "4"], cwd=tools, text=True)
    assert printed.startswith("4 kills")


def test_work_done_before_ctrl_c_is_kept(tmp_path, request):
    class Impatient(Progress):
        done = 0

        def advance(self, count=1):
            self.done += count
            if self.done == 3:
                signal.raise_signal(signal.SIGINT)

    music.library(tmp_path, 8, seconds=6)
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores Ctrl-C
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    with pytest.raises(KeyboardInterrupt):
        sync(tmp_path, jobs=2, progress=Impatient())
    if sys.platform == "linux":
        assert not "".join(file.read_text() for file in Path("/proc/self/task").glob("*/children"))
    assert sync(tmp_path).scan.analysed == 5


def test_a_second_sync_says_that_it_waits(folder):
    waiting, reports = threading.Event(), []

    class Listening(Progress):
        def say(self, message):
            assert "Waiting" in message
            waiting.set()

    with edit_catalogue(folder):
        second = threading.Thread(target=lambda: reports.append(sync(folder, progress=Listening())))
        second.start()
        assert waiting.wait(60)
        assert not reports
    second.join()
    assert reports[0].export.songs == 4


def test_two_syncs_at_once_share_the_work(folder):
    music.library(folder, 4, seconds=6, first=4)
    command = [sys.executable, "-c", "from segue_tools.cli import main; main()", "sync", folder, "--json", "--jobs=1"]
    both = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    assert sorted(json.loads(process.communicate()[0])["scan"]["analysed"] for process in both) == [0, 4]
    assert (verify(folder), len(ids(folder))) == ([], 8)
