"""Every CPU picks the same songs, and writes the same history."""

import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

import segue
from bench.arm.build import STRICT
from segue.verify import verify
from support.examples import FORMAT_1_VECTORS, make, play
from support.programs import need

HOSTED = {
    "native": ("cc", ""),
    "native-plain": ("cc -DSEGUE_PLAIN", ""),
    "native-clang": ("clang", ""),
    "armv4t": ("arm-none-eabi-gcc -mcpu=arm7tdmi -marm --specs=rdimon.specs", "qemu-arm -cpu ti925t"),
    "armv4t-thumb": ("arm-none-eabi-gcc -mcpu=arm7tdmi -mthumb --specs=rdimon.specs", "qemu-arm -cpu ti925t"),
    "aarch64-neon": ("aarch64-linux-gnu-gcc -static", "qemu-aarch64"),
    "powerpc-big-endian": ("powerpc-linux-gnu-gcc -static", "qemu-ppc"),
    "riscv64": ("riscv64-linux-gnu-gcc -static", "qemu-riscv64"),
}
BOARDS = {"cortex-m0": "mps2-an385", "cortex-m3": "mps2-an385", "cortex-m4": "mps2-an386"}


@pytest.fixture(scope="module")
def played(dropin, player, tmp_path_factory):
    """The vectors' export, after their presses on this machine."""
    music = tmp_path_factory.mktemp("played")
    shutil.copytree(dropin / "conformance" / "export", music / ".segue")
    play(player, music / ".segue", (dropin / "conformance" / "presses.txt").read_text(encoding="utf-8"))
    return music


@pytest.fixture(scope="module")
def large(dropin, player, tmp_path_factory):
    """Presses on the 20,000 songs, and what this machine makes of them."""
    with segue.open(dropin / "sample") as library:
        seeds = [library.song_at(index).path for index in (0, 9000, 19_999)]
    buttons = ["near", "exact", *["end", "skip 3000", "skip 3000", "peek"] * 4, "ban", "restart", "end", "mix"]
    presses = "".join(f"{line}\n" for seed in seeds for line in [f"seed {seed}", *buttons]) + "quit\n"
    copy = shutil.copytree(dropin / "sample" / ".segue", tmp_path_factory.mktemp("large") / ".segue")
    songs = play(player, copy, presses).stdout
    assert songs.startswith("20000 songs\n") and songs.count("playing") == 42 and "error" not in songs
    return presses, songs


@pytest.mark.parametrize("cpu", HOSTED)
def test_the_desktop_player(cpu, dropin, played, tmp_path):
    compiler, emulator = HOSTED[cpu]
    for command in filter(None, (compiler, emulator)):
        need(command.split()[0])
    make(dropin, tmp_path, "check", f"CC={compiler}", f"RUN={emulator}")
    for name in ("history.b", "diary"):
        assert (tmp_path / "card" / name).read_bytes() == (played / ".segue" / name).read_bytes()


@pytest.mark.parametrize("cpu", BOARDS)
def test_the_firmware(cpu, dropin, played, large, tmp_path):
    """It traps unaligned loads, and has 1 KiB of stack."""
    need("arm-none-eabi-gcc"), need("qemu-system-arm")
    board = f"CPU={cpu}", f"BOARD={BOARDS[cpu]}"
    make(dropin, tmp_path, "check-firmware", *board)
    with tarfile.open(tmp_path / "card.tar") as card:
        assert card.extractfile("history.b").read() == (played / ".segue" / "history.b").read_bytes()
    presses, songs = large
    assert make(dropin, tmp_path, "run-firmware", *board, presses=presses) == songs


def test_the_firmware_on_32_bit_risc_v(dropin, tmp_path):
    """As in an ESP32-C3 or an RP2350. It links with no C library and no libgcc; newlib only lends its headers."""
    examples, vectors = dropin / "examples", dropin / "conformance"
    target = "-march=rv32imc", "-mabi=ilp32", "-Os", "-ffreestanding", "-nostdlib", "-static", "-Wl,--no-relax"
    headers = "-isystem", "/usr/include/newlib", f"-I{dropin}", f"-I{examples}"
    sources = Path(__file__).with_name("board_rv32.c"), examples / "firmware.c", examples / "buttons.c"
    build = [need("riscv64-linux-gnu-gcc"), *STRICT, *target, *headers, *sources, dropin / "segue.c", "-o", "firmware"]
    subprocess.run(build, cwd=tmp_path, check=True)
    make(dropin, tmp_path, "card")
    with (vectors / "presses.txt").open("rb") as presses:
        songs = subprocess.check_output([need("qemu-riscv32"), "./firmware"], cwd=tmp_path, stdin=presses, timeout=60)
    assert songs == (vectors / "expected.txt").read_bytes()


def test_format_1_still_gives_the_songs_that_it_gave(dropin, tmp_path):
    make(dropin, tmp_path, "check", f"VECTORS={FORMAT_1_VECTORS}", "CFLAGS=-O0")


def test_python_reads_the_history_that_c_wrote(dropin, played, tmp_path):
    shutil.copytree(dropin / "conformance" / "export", tmp_path / ".segue")
    assert verify(played) == []
    with segue.open(tmp_path) as before, segue.open(played) as after:
        assert after.history.position > before.history.position + 256  # several folds
        assert any(opinion.banned for opinion in after.history.opinions().values())


def test_a_change_to_the_picks_fails_the_check(dropin, tmp_path):
    changed = shutil.copytree(dropin, tmp_path / "changed", ignore=shutil.ignore_patterns("sample"))
    source = (changed / "segue.c").read_text(encoding="utf-8")
    (changed / "segue.c").write_text(source.replace("DEFAULT_VARIETY = ", "DEFAULT_VARIETY = 9 + "), encoding="utf-8")
    with pytest.raises(AssertionError, match="playing"):
        make(changed, tmp_path / "build", "check", "CFLAGS=-O0")
