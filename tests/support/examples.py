"""Building and running the C examples, by their own Makefile."""

import subprocess
from pathlib import Path

from support.programs import need

FORMAT_1_VECTORS = Path(__file__).parents[1] / "fixtures" / "format-1" / "conformance"


def make(dropin, build, *arguments, presses=""):
    """Returns what it printed."""
    command = [need("make"), "-s", "-C", dropin / "examples", f"BUILD={build}", *arguments]
    done = subprocess.run(command, input=presses, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stdout[:2000] + done.stderr
    return done.stdout


def play(player, folder, presses):
    command = [player, folder]
    return subprocess.run(command, input=presses, capture_output=True, encoding="utf-8", timeout=60)
