"""Make the drop-in for firmware: one segue.c, segue.h, CMakeLists.txt, the examples and the conformance vectors.

    python tools/dropin.py build/segue

It needs nothing but Python. Where Segue is installed, it adds a sample library of simulated songs.
"""

import argparse
import re
import shutil
from pathlib import Path

NATIVE = Path(__file__).parents[1] / "native"


def one_file() -> str:
    def part(include: re.Match[str]) -> str:
        return (NATIVE / include[1]).read_text(encoding="utf-8").replace('#include "segue.h"\n\n', "")

    parts = re.sub(r'#include "(?!segue\.h)(.+)"\n', part, (NATIVE / "segue.c").read_text(encoding="utf-8"))
    return f"/* Segue's kernel, joined from its parts by tools/dropin.py. SPDX-License-Identifier: MIT */\n\n{parts}"


def write_dropin(folder: Path) -> None:
    for kit in ("examples", "conformance"):
        shutil.copytree(NATIVE / kit, folder / kit, ignore=shutil.ignore_patterns("build"), dirs_exist_ok=True)
    for file in (NATIVE / "segue.h", NATIVE / "CMakeLists.txt", NATIVE.parent / "LICENSE"):
        shutil.copy(file, folder)
    (folder / "segue.c").write_text(one_file(), encoding="utf-8")


def write_sample(folder: Path, songs: int) -> bool:
    """Write the sample library, and return whether Segue was there to do it."""
    try:
        from segue_tools.emulator.simulated import write_simulated
    except ImportError:
        return False
    write_simulated(folder / "sample", songs)
    return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--songs", type=int, default=20_000, help="in the sample")
    options = parser.parse_args()
    if options.folder.resolve() == NATIVE.resolve():
        parser.error("that would overwrite the kernel's source: name another folder")
    write_dropin(options.folder)
    if not write_sample(options.folder, options.songs):
        print("Segue is not installed, so there is no sample/. conformance/export has 500 songs to try.")
    print(f"Wrote {options.folder}. Try it: make -C {options.folder / 'examples'} check")
