"""The drop-in, as a firmware author meets it."""

import re
import shutil
import subprocess

import pytest

from support.examples import make, play
from support.programs import need


def test_it_is_one_c_file_and_one_header(dropin):
    assert sorted(path.name for path in dropin.glob("*.[ch]")) == ["segue.c", "segue.h"]
    assert re.findall(r'#include "(.+)"', (dropin / "segue.c").read_text(encoding="utf-8")) == ["segue.h"]


def test_it_exports_the_header_and_nothing_else(dropin, tmp_path):
    subprocess.run([need("arm-none-eabi-gcc"), "-c", dropin / "segue.c"], cwd=tmp_path, check=True)
    names = subprocess.check_output(["arm-none-eabi-nm", "-gj", "--defined-only", tmp_path / "segue.o"], text=True)
    declared = re.findall(r"(?m)^\w[\w *]*[ *](segue_\w+)\(", (dropin / "segue.h").read_text(encoding="utf-8"))
    assert sorted(names.split()) == sorted(declared)


def test_cpp_can_call_it(dropin, tmp_path):
    (tmp_path / "main.cpp").write_text("#include \"segue.h\"\nint main() { return *segue_error_text(0) != 'o'; }\n")
    command = [need("clang"), "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{dropin}", "main.cpp", dropin / "segue.c"]
    subprocess.run(command, cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "a.out"], check=True)


def test_it_builds_for_windows(dropin, tmp_path):
    make(dropin, tmp_path, f"CC={need('x86_64-w64-mingw32-gcc')}")
    assert (tmp_path / "player.exe").read_bytes().startswith(b"MZ")


@pytest.fixture
def export(dropin, tmp_path):
    return shutil.copytree(dropin / "conformance" / "export", tmp_path / "export")


def test_the_player_names_its_buttons(player, export):
    assert "seed PATH" in play(player, export, "what?\n").stdout


def test_the_player_refuses_what_is_no_library(player, export, tmp_path):
    missing = play(player, tmp_path / "nowhere", "any\n")
    assert (missing.returncode, missing.stdout) == (1, "error: read failed\n")
    (export / "songs.b").write_bytes((export / "songs.b").read_bytes()[:-1])
    cut_off = play(player, export, "any\n")
    assert (cut_off.returncode, cut_off.stdout) == (1, "error: damaged\n")


def test_the_player_is_a_guest_when_the_history_is_damaged(player, export):
    (export / "history.b").write_bytes(b"nonsense")
    songs = play(player, export, "any\nskip 1000\nend\n").stdout
    assert songs.startswith("error: damaged\n") and songs.count("playing") == 3
    assert (export / "history.b").read_bytes() == b"nonsense"
