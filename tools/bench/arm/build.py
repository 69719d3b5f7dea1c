"""Cross-compiling the kernel, and its footprint from the compiler's own figures."""

import functools
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

NATIVE = Path(__file__).parents[3] / "native"
ORIGIN = 0x1000  # where code is linked
STRICT = (
    *("-std=c99", "-pedantic", "-Werror", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wcast-qual", "-Wvla"),
    *("-Wstrict-prototypes", "-Wundef"),
)


@dataclass(frozen=True)
class Core:
    name: str
    flags: tuple[str, ...]
    model: str  # unicorn's name for it

    @property
    def compiler(self) -> tuple[str, ...]:
        return ("arm-none-eabi-gcc", *self.flags, "-mfloat-abi=soft", "-mno-unaligned-access", "-Os")


ARM7 = Core("arm7tdmi", ("-mcpu=arm7tdmi", "-marm"), "TI925T")
ARM9 = Core("arm926", ("-mcpu=arm926ej-s", "-marm"), "926")
M0 = Core("cortex-m0", ("-mcpu=cortex-m0", "-mthumb"), "CORTEX_M0")
M3 = Core("cortex-m3", ("-mcpu=cortex-m3", "-mthumb"), "CORTEX_M3")
M4 = Core("cortex-m4", ("-mcpu=cortex-m4", "-mthumb"), "CORTEX_M4")
CORES = (ARM7, ARM9, M0, M3, M4)

CODE_BUDGETS = {ARM7: 16 << 10, M4: 11 << 10}
RAM_BUDGET = 32 << 10  # the stack included
SMALL_RAM_BUDGET = 12 << 10  # likewise, with the smallest buffer and so many candidates:
SMALL_CANDIDATES = 24
STACK_BUDGET = 512


@dataclass(frozen=True)
class Footprint:
    code: int  # bytes, with constants and what it takes from libgcc
    globals: int  # bytes
    ram: int  # a library and a radio
    small_ram: int  # the same, as small as SMALL_RAM_BUDGET asks
    stack: int  # the deepest chain of calls, short of the caller's callbacks and C library
    deepest: tuple[str, ...]
    helpers: frozenset[str]  # taken from libgcc
    imports: frozenset[str]  # wanted from the C library


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def symbols(binary: Path) -> dict[str, tuple[int, int]]:
    """Each name's address and size."""
    rows = (line.split() for line in run("arm-none-eabi-nm", "-S", "--defined-only", binary).splitlines())
    return {row[-1]: (int(row[0], 16), int(row[1], 16) if len(row) == 4 else 0) for row in rows}


def link_rig(core: Core, folder: Path, source: Path = NATIVE / "segue.c") -> Path:
    """The kernel with the benchmark's memory, callbacks and baselines."""
    rig, kernel, binary = folder / "rig.o", folder / "kernel.o", folder / f"{core.name}.elf"
    run(*core.compiler, *STRICT, "-c", source, "-o", kernel)
    options = "-O2", f"-I{NATIVE}", f"-DSMALL_CANDIDATES={SMALL_CANDIDATES}"
    run(*core.compiler, *STRICT, *options, "-c", Path(__file__).with_name("rig.c"), "-o", rig)
    run(*core.compiler, "-nostartfiles", f"-Wl,-Ttext={ORIGIN:#x},-e,halt", rig, kernel, "-lm", "-o", binary)
    return binary


def footprint(core: Core, folder: Path, source: Path = NATIVE / "segue.c") -> Footprint:
    alone, linked = folder / "alone.o", folder / "linked.o"
    run(*core.compiler, *STRICT, "-fcallgraph-info=su", "-c", source, "-o", alone)
    run(*core.compiler, "-r", "-nostdlib", alone, "-lgcc", "-o", linked)
    code, data, bss = map(int, run("arm-none-eabi-size", linked).splitlines()[1].split()[:3])
    wanted, imports = (frozenset(run("arm-none-eabi-nm", "-uj", file).split()) for file in (alone, linked))
    rig = symbols(link_rig(core, folder))
    stack, deepest = _deepest(alone.with_suffix(".ci").read_text(encoding="utf-8"))
    ram, small_ram = (rig[f"{size}library"][1] + rig[f"{size}memory"][1] for size in ("", "small_"))
    return Footprint(code, data + bss, ram, small_ram, stack, deepest, wanted - imports, imports)


def _deepest(graph: str) -> tuple[int, tuple[str, ...]]:
    """From GCC's call graph. Recursion raises RecursionError, and a frame of no fixed size ValueError."""
    frames = re.findall(r'title: "([^"]+)" label: "[^"]*\\n(\d+) bytes \(([^)]+)\)', graph)
    if unbounded := [name for name, _, kind in frames if kind != "static"]:
        raise ValueError(f"no fixed frame: {unbounded}")
    sizes = {name: int(size) for name, size, _ in frames}
    calls = re.findall(r'sourcename: "([^"]+)" targetname: "([^"]+)"', graph)

    @functools.cache
    def below(name: str) -> tuple[int, tuple[str, ...]]:
        size, chain = max((below(callee) for caller, callee in calls if caller == name), default=(0, ()))
        return size + sizes.get(name, 0), (name.rpartition(":")[2], *chain)

    return max(map(below, sizes))
