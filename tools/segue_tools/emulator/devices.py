"""The handhelds that the emulator stands in for, and what the kernel's work would take on each."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Job = Literal["seed", "press", "step"]  # a seed to its first song, an ending to the next song, background steps

COUNTS = Path(__file__).parent / "data" / "costs.json"  # instructions counted under emulation, by the benchmark


@dataclass(frozen=True)
class Cost:
    """What the kernel did, as counted while it ran."""

    job: Job
    calls: int  # 1, or the number of steps
    compared: int
    reads: int
    bytes_read: int
    bytes_written: int


@dataclass(frozen=True)
class Device:
    name: str
    core: str  # in costs.json
    megahertz: int
    # These three are assumed, not measured on the device.
    cycles_per_instruction: float
    access_ms: float  # to begin a read or a write, with the medium awake
    bytes_per_ms: int

    @property
    def ram_bytes(self) -> int:
        return int(_counts()[self.core]["ram_bytes"])

    def instructions(self, cost: Cost) -> int:
        line = _counts()[self.core][cost.job]
        return max(0, round(line["fixed"] * cost.calls + line["per_song"] * cost.compared))

    def cpu_ms(self, cost: Cost) -> float:
        return self.instructions(cost) * self.cycles_per_instruction / (1000 * self.megahertz)

    def storage_ms(self, cost: Cost) -> float:
        accesses = cost.reads + (cost.bytes_written > 0)
        return accesses * self.access_ms + (cost.bytes_read + cost.bytes_written) / self.bytes_per_ms

    def ms(self, cost: Cost) -> float:
        return self.cpu_ms(cost) + self.storage_ms(cost)


DEVICES = {
    "ipod-video": Device("iPod Video", "arm7tdmi", 80, cycles_per_instruction=1.9, access_ms=5, bytes_per_ms=5000),
    "clip-plus": Device("Sansa Clip+", "arm926", 192, cycles_per_instruction=1.5, access_ms=0.5, bytes_per_ms=5000),
    "cortex-m4": Device("Cortex-M4", "cortex-m4", 80, cycles_per_instruction=1.4, access_ms=1, bytes_per_ms=1500),
}


@functools.cache
def _counts() -> Any:
    return json.loads(COUNTS.read_bytes())
