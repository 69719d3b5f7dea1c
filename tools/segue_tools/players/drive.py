"""The player as a drive: where its logs are, and what it calls the music folder."""

import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from segue.errors import SegueError

ROCKBOX = ".rockbox"
SCROBBLER_LOGS = (".scrobbler.log", ".scrobbler-timeless.log")

_CARD = "/<microSD1>"  # the longest name that Rockbox gives a second volume
_LOGGING_ON = re.compile(rb"^\s*play log:\s*on\b", re.MULTILINE)


@dataclass(frozen=True)
class Drive:
    root: Path  # holds .rockbox/ or a scrobbler log

    @property
    def runs_rockbox(self) -> bool:
        return (self.root / ROCKBOX).is_dir()

    @property
    def is_logging(self) -> bool:
        """Rockbox saves only settings that differ from the defaults, and logging is off by default."""
        settings = self.root / ROCKBOX / "config.cfg"
        if settings.is_file():
            return bool(_LOGGING_ON.search(settings.read_bytes()))
        return (self.root / ROCKBOX / "playback.log").is_file()

    def fingerprint(self) -> list[int]:
        """Checksum the logs, to tell when any has changed. FAT's times are too coarse to go by."""
        logs = [*self.root.glob(f"{ROCKBOX}/*.[lL][oO][gG]"), *(self.root / name for name in SCROBBLER_LOGS)]
        return [zlib.crc32(log.read_bytes()) for log in sorted(logs) if log.is_file()]

    def holds(self, folder: Path) -> bool:
        return folder.resolve().is_relative_to(self.root)


def find_drive(music: Path, named: Path | None = None) -> Drive | None:
    """Find the drive that is `named`, or else the one around the music."""
    if named is None:
        return next((Drive(folder) for folder in _up_to_mount(music) if _has_logs(folder)), None)
    root = named.resolve().parent if named.name == ROCKBOX else named.resolve()
    if not _has_logs(root):
        raise SegueError(f"{named} holds no {ROCKBOX} folder. Give --rockbox the top of the player's own drive.")
    return Drive(root)


def path_on_player(folder: Path, drive: Drive | None) -> str:
    """Return what the player calls a folder, with no slash at the end.

    One that is not on its own drive is on a card.
    """
    folder = folder.resolve()
    if drive and drive.holds(folder):
        volume, top = "", drive.root
    else:
        volume, top = _CARD, _up_to_mount(folder)[-1]
        if top == Path("/"):  # no drive at all, but a folder that will be copied to one
            top = folder.parent
    return volume + "".join(f"/{name}" for name in folder.relative_to(top).parts)


def _up_to_mount(folder: Path) -> list[Path]:
    folders = [folder.resolve()]
    while not os.path.ismount(folders[-1]) and folders[-1] != folders[-1].parent:
        folders.append(folders[-1].parent)
    return folders


def _has_logs(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in (ROCKBOX, *SCROBBLER_LOGS))
