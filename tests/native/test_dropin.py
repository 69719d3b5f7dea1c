"""The drop-in, as a firmware author meets it."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bench.arm.build import NATIVE, STRICT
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


def test_it_is_made_without_installing_segue(dropin, tmp_path):
    bare_python = [sys.executable, "-I", "-S", NATIVE.parent / "tools" / "dropin.py", tmp_path]
    assert "not installed" in subprocess.check_output(bare_python, text=True)
    assert {path.name for path in dropin.iterdir()} - {path.name for path in tmp_path.iterdir()} == {"sample"}
    assert (tmp_path / "segue.c").read_bytes() == (dropin / "segue.c").read_bytes()


def cmake(folder, project, *options):
    (folder / "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.13)\nproject(player C)\n{project}")
    (folder / "main.c").write_text("#include \"segue.h\"\nint main(void) { return *segue_error_text(0) != 'o'; }\n")
    for command in (["-B", "build", *options], ["--build", "build"]):
        subprocess.run([need("cmake"), *command], cwd=folder, check=True, stdout=subprocess.DEVNULL)


PLAYER = "add_executable(player main.c)\ntarget_link_libraries(player PRIVATE segue)\n"


def test_cmake_builds_it_straight_from_the_source_tree(tmp_path):
    cmake(tmp_path, f"add_subdirectory({NATIVE} segue)\n{PLAYER}")
    subprocess.run([tmp_path / "build" / "player"], check=True)


def test_cmake_builds_it_with_a_toolchain_like_the_picos(dropin, tmp_path):
    toolchain = "-DCMAKE_SYSTEM_NAME=Generic", f"-DCMAKE_C_COMPILER={need('arm-none-eabi-gcc')}"
    flags = "-DCMAKE_C_FLAGS=-mcpu=cortex-m0plus -mthumb --specs=nosys.specs"
    cmake(tmp_path, f"add_subdirectory({dropin} segue)\n{PLAYER}", *toolchain, flags)
    assert "v6S-M" in subprocess.check_output(["arm-none-eabi-readelf", "-A", tmp_path / "build" / "player"], text=True)


def test_it_registers_as_an_esp_idf_component(dropin, tmp_path):
    """With a stand-in for ESP-IDF's function. ESP-IDF first reads each component in script mode, to learn its needs."""
    stand_in = """
        set(ESP_PLATFORM 1)
        function(idf_component_register)
            cmake_parse_arguments(THE "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
            if(NOT CMAKE_SCRIPT_MODE_FILE)
                add_library(component STATIC ${THE_SRCS})
                target_include_directories(component PUBLIC ${THE_INCLUDE_DIRS})
            endif()
        endfunction()
    """
    (tmp_path / "early.cmake").write_text(f"{stand_in}\ninclude({dropin}/CMakeLists.txt)\n")
    subprocess.run([need("cmake"), "-P", tmp_path / "early.cmake"], check=True)
    cmake(tmp_path, f"{stand_in}\nadd_subdirectory({dropin} segue)\n{PLAYER.replace('segue', 'component')}")
    subprocess.run([tmp_path / "build" / "player"], check=True)


def test_the_fatfs_example_plays_the_vectors(dropin, tmp_path):
    stand_in, examples, vectors = Path(__file__).with_name("fatfs"), dropin / "examples", dropin / "conformance"
    sources = stand_in / "stand_in.c", examples / "fatfs.c", examples / "buttons.c", dropin / "segue.c"
    headers = (f"-I{folder}" for folder in (stand_in, examples, dropin))
    subprocess.run([need("cc"), *STRICT, *headers, *sources, "-o", "player"], cwd=tmp_path, check=True)
    export = shutil.copytree(vectors / "export", tmp_path / "Music" / ".segue")

    def play_vectors():
        return subprocess.check_output("./player", cwd=tmp_path, input=(vectors / "presses.txt").read_bytes())

    assert play_vectors() == (vectors / "expected.txt").read_bytes()
    cut_off = (export / "songs.b").read_bytes()[:-100]
    (export / "songs.b").write_bytes(cut_off)
    assert play_vectors() == b"error: damaged\n" and (export / "songs.b").read_bytes() == cut_off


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
