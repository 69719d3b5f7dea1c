"""What differs between systems: locks, files that are open, and output. CI runs these on Windows too."""

import contextlib
import errno
import os
import subprocess
import sys
import threading

import pytest

import segue
from segue import commit, layout
from support import exports

SEGUE = [sys.executable, "-c", "from segue_tools.cli import main; main()"]


def test_exports_go_on_while_a_radio_has_an_old_one_open(tmp_path):
    with segue.open(exports.export(tmp_path, 60)) as library:
        radio = library.radio()
        skipped = radio.next()
        radio.feedback(skipped, played_seconds=3)
        for songs in (61, 62, 63):
            exports.export(tmp_path, songs)
        library.recheck()
        assert radio.next() != skipped
        assert len(library) == 63
        assert library.history.opinion(skipped).score < 0
    exports.export(tmp_path, 64)
    assert not list((tmp_path / ".segue").glob("*.retired"))


def test_a_writer_waits_for_the_lock_and_then_has_it(tmp_path):
    order = []

    def write():
        with contextlib.closing(commit.WriteLock(str(tmp_path))) as lock, lock:
            order.append("second")

    second = threading.Thread(target=write)
    with contextlib.closing(commit.WriteLock(str(tmp_path))) as lock, lock:
        second.start()
        second.join(0.2)
        order.append("first")
    second.join()
    assert order == ["first", "second"]


@pytest.mark.skipif(sys.platform != "win32", reason="only there does taking the lock fail while it is held")
def test_a_writer_outwaits_any_number_of_refusals(tmp_path, monkeypatch):
    waits = []
    with contextlib.closing(commit.WriteLock(str(tmp_path))) as lock, contextlib.ExitStack() as holding:
        holding.enter_context(holding.enter_context(contextlib.closing(commit.WriteLock(str(tmp_path)))))
        monkeypatch.setattr(
            "time.sleep", lambda seconds: waits.append(seconds) or len(waits) < 10_000 or holding.close()
        )
        with lock:
            assert len(waits) == 10_000
    assert sum(waits) > 10 and max(waits) < 0.01


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no call to sync a folder")
@pytest.mark.parametrize("code", [errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EIO])
def test_a_share_that_cannot_sync_a_folder_is_no_failure(tmp_path, monkeypatch, code):
    def refuse(_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(OSError) if code == errno.EIO else contextlib.nullcontext():
        commit.sync_directory(str(tmp_path))


@pytest.mark.parametrize(
    ("encoding", "shown"), [("cp1252", "Björk ??".encode("cp1252")), (None, "Björk 東京".encode())]
)
def test_a_name_outside_the_code_page_reaches_a_pipe(tmp_path, monkeypatch, encoding, shown):
    exports.export(tmp_path, [exports.details(0), exports.details(1, title="Björk 東京")])
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setenv("PYTHONIOENCODING", encoding) if encoding else monkeypatch.delenv("PYTHONIOENCODING", False)
    command = [*SEGUE, "similar", exports.details(0).path, "--library", tmp_path]
    assert shown in subprocess.run(command, input=b"", capture_output=True, check=True).stdout


def test_a_name_that_is_not_utf_8_can_be_read_on_any_system():
    assert layout.decode_path(b"caf\xe9.ogg") == "caf\udce9.ogg"
