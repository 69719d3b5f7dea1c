"""The kernel fits a handheld. Instruction counts are emulated, so they are the same on every machine."""

import random
import shutil

import numpy as np
import pytest

import segue
from bench.arm import build
from bench.arm.build import ARM7, CORES, M4, NATIVE, footprint
from bench.arm.cpu import SCRATCH, Cpu
from bench.arm.listening import give_a_past, listen
from bench.arm.player import Player
from support.programs import need

each_core = pytest.mark.parametrize("core", CORES, ids=lambda core: core.name)


@pytest.fixture(autouse=True)
def compilers():
    need("arm-none-eabi-gcc"), need("cc")


def faults(core, size):
    checks = {
        "code": size.code <= build.CODE_BUDGETS.get(core, build.CODE_BUDGETS[ARM7]),
        "stack": size.stack <= build.STACK_BUDGET,
        "RAM": size.ram + size.stack <= build.RAM_BUDGET,
        "small RAM": size.small_ram + min(size.stack, build.STACK_BUDGET) <= build.SMALL_RAM_BUDGET,
        "globals": size.globals == 0,
        "heap or stdio": size.imports <= {"memcpy", "memmove", "memset"},
        "floats": size.helpers <= {"__aeabi_lmul"},  # with no FPU, any float is a call into libgcc
    }
    return [name for name, is_kept in checks.items() if not is_kept]


@each_core
def test_footprint(core, dropin, tmp_path):
    size = footprint(core, tmp_path, dropin / "segue.c")
    assert faults(core, size) == [], size


def test_each_overrun_is_noticed(tmp_path):
    (tmp_path / "worse.c").write_text(f"""
        #include <stdlib.h>
        #include "{NATIVE / "segue.c"}"
        int counter;
        void *grab(void) {{ return malloc(1); }}
        float half(float value) {{ return value * value; }}
        int deep(segue_radio *radio) {{ uint32_t songs[60]; return segue_radio_mix(radio, songs, 60); }}
        const char table[4000] = {{1}};
    """)
    size = footprint(M4, tmp_path, tmp_path / "worse.c")
    assert faults(M4, size) == ["code", "stack", "globals", "heap or stdio", "floats"]
    assert size.deepest[:2] == ("deep", "segue_radio_mix")


@each_core
def test_instructions_are_counted_as_the_listing_has_them(core, tmp_path):
    cpu = Cpu(core, tmp_path)
    cpu.call("read_at", 0)
    assert cpu.instructions == 1
    counts = []
    for songs in (100, 200, 300):
        before = cpu.instructions
        cpu.call("scan_bytes", SCRATCH, songs, SCRATCH)
        counts.append(cpu.instructions - before)
    each = (counts[1] - counts[0]) / 100
    assert counts[2] - counts[1] == 100 * each and 64 * 6 <= each <= 64 * 10  # six or more for each value


def test_an_unaligned_load_is_noticed(tmp_path):
    cpu = Cpu(ARM7, tmp_path, watch_alignment=True)
    cpu.call("scan_doubles", SCRATCH, 1, SCRATCH)
    assert cpu.unaligned == 0
    cpu.call("segue_history_undo", SCRATCH + 1)
    assert cpu.unaligned > 0


@pytest.fixture(scope="module")
def sample(dropin, tmp_path_factory):
    folder = shutil.copytree(dropin / "sample", tmp_path_factory.mktemp("budgets") / "sample")
    give_a_past(folder, random.Random(1))
    with segue.open(folder) as library:
        return folder, library.songs()


@pytest.mark.parametrize("is_small", [False, True], ids=["32 KiB", "12 KiB"])
def test_work_on_arm7(sample, tmp_path, is_small):
    folder, songs = sample
    cpu = Cpu(ARM7, tmp_path)
    costs = listen(Player(cpu, folder, is_small=is_small), songs, seeds=60, sessions=2, dice=random.Random(1))
    assert max(seed.instructions for seed in costs.seeds) <= 1_000_000
    assert max(seed.bytes_read for seed in costs.seeds) <= 320 * 1024
    assert np.mean([seed.seeks for seed in costs.seeds]) <= 12
    assert len(costs.skips) > 30 and max(skip.instructions for skip in costs.skips) <= 200_000
    assert not any(skip.profile_bytes for skip in costs.skips)
    assert max(step.instructions for step in costs.steps) <= 100_000
    piece = 2048 if is_small else 4096
    assert any(step.bytes_written == piece for step in costs.steps)  # the history was compacted meanwhile
    assert 200 < cpu.stack_used <= build.STACK_BUDGET  # with newlib's memcpy, which the compiler's figure lacks


def test_recall(sample):
    with segue.open(sample[0]) as library:
        found = [{*library.nearest(seed)} & {*library.nearest(seed, exact=True)} for seed in range(0, 20_000, 40)]
    assert np.mean([len(both) for both in found]) >= 9.5


def test_no_load_is_unaligned_on_arm7(sample, tmp_path):
    """Where a real one would go unnoticed, and give rotated bytes."""
    folder, songs = sample
    cpu = Cpu(ARM7, tmp_path, watch_alignment=True)
    player = Player(cpu, folder)
    player.open()
    for song in songs[:8]:
        player.start(player.find(song.path))
        assert len(player.nearest(song.index, 10)) == 10
    for press in range(70):
        player.feedback(player.next(), 5000, press % 2)
        for _ in range(8):
            player.step()
    assert cpu.instructions > 10_000_000 and cpu.unaligned == 0
