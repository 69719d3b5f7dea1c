"""The player as a drive: where its logs are, what it can play and was playing, and how it spells a path."""

import os
import posixpath
import re
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from segue.errors import SegueError
from segue.text import simplify_path

ROCKBOX = ".rockbox"
SCROBBLER_LOGS = (".scrobbler.log", ".scrobbler-timeless.log")

_INTERNAL, _CARD = "/<microSD0>", "/<microSD1>"  # only the digit counts; these are the longest names that it gives
_VOLUME = re.compile(rb"^/<[^/>]*>")
_PLAYABLE = (  # leaving out video and chip tunes, which Segue does not analyse
    "a52 aa3 aac ac3 aif aiff ape asf at3 au flac m4a m4b mac mp1 mp2 mp3 mp4 mpa mpc oga ogg oma opus ra rm shn snd "
    "spx tta w64 wav wma wv"
)
_PLAYABLE_SUFFIXES = tuple(f".{suffix}" for suffix in _PLAYABLE.split())
_HALVES = re.compile(rb"\xed[\xa0-\xaf][\x80-\xbf]\xed[\xb0-\xbf][\x80-\xbf]")
_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")
_WHOLE_EMOJI_SINCE = "250912"  # the date in a development build's version
_BITS_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_LOGGING_ON = re.compile(rb"^\s*play log:\s*on\b", re.MULTILINE)


@dataclass(frozen=True)
class ResumePoint:
    """Where Rockbox will carry on. It loads the playlist's file again, repeats its edits, and looks for the song."""

    playlist: bytes  # the player's path for it, with no volume
    index: int
    checksum: int | None  # of the song's path
    is_edited: bool  # shuffled, added to or deleted from, all of which Rockbox records by position

    def position_in(self, entries: Sequence[bytes]) -> int | None:
        """Find the song among the entries of the playlist's file."""
        folder = posixpath.dirname(self.playlist)
        paths = [_VOLUME.sub(b"", posixpath.normpath(posixpath.join(folder, entry))) for entry in entries]
        by_checksum = (position for position, path in enumerate(paths) if _checksum(path) == self.checksum)
        return next(by_checksum, None if self.is_edited or self.index >= len(entries) else self.index)


@dataclass(frozen=True)
class Drive:
    root: Path  # holds .rockbox/ or a scrobbler log

    @property
    def runs_rockbox(self) -> bool:
        return (self.root / ROCKBOX).is_dir()

    @property
    def is_logging(self) -> bool:
        """Rockbox saves only settings that differ from the defaults, and logging is off by default."""
        if settings := self._settings("config.cfg"):
            return bool(_LOGGING_ON.search(settings))
        return (self.root / ROCKBOX / "playback.log").is_file()

    @cached_property
    def boot_card(self) -> Path | None:
        """The top of the memory card that Rockbox starts from, if it does."""
        return next((folder for folder in _up_to_mount(self.root) if _booted_from(folder) == self.root), None)

    @cached_property
    def splits_emoji(self) -> bool:
        """Whether it spells a character beyond 16 bits as two halves, as 4.0 does, and any build for 2 MB of RAM."""
        about = self._settings("rockbox-info.txt").decode(errors="replace")
        release = re.search(r"^Version: v?(\d+)\.(\d+)\b", about, re.MULTILINE)
        build = re.search(r"^Version: \w*-(\d{6})\s*$", about, re.MULTILINE)
        return bool(
            (release and (int(release[1]), int(release[2])) <= (4, 0))
            or (build and build[1] < _WHOLE_EMOJI_SINCE)
            or re.search(r"^Memory: [12]\s*$", about, re.MULTILINE)
        )

    def resume_point(self) -> ResumePoint | None:
        """Read where playback stopped. There is none once a playlist has ended."""
        status, commands = self._settings(".resume.cfg"), self._settings(".playlist_control")
        playlist = re.search(rb"^P:\d+:([^:\r\n]*):([^\r\n]+)", commands, re.MULTILINE)
        index = re.search(rb"^IDX: *(\d{1,9})\b", status, re.MULTILINE)
        checksum = re.search(rb"^CRC: *(-?\d{1,10})\b", status, re.MULTILINE)
        if not (playlist and index):
            return None
        return ResumePoint(
            playlist=_VOLUME.sub(b"", playlist[1].rstrip(b"/") + b"/" + playlist[2]),
            index=int(index[1]),
            checksum=int(checksum[1]) % 2**32 if checksum else None,
            is_edited=bool(re.search(rb"^[AQDS]:", commands, re.MULTILINE)),
        )

    def _settings(self, name: str) -> bytes:
        """Read a file of Rockbox's, or nothing. It saves settings as NAME.new, and renames that when it next starts."""
        files = (self.root / ROCKBOX / each for each in (f"{name}.new", name))
        return next((file.read_bytes() for file in files if file.is_file()), b"")

    def fingerprint(self) -> list[int]:
        """Checksum the logs, to tell when any has changed. FAT's times are too coarse to go by."""
        logs = [*self.root.glob(f"{ROCKBOX}/*.[lL][oO][gG]"), *(self.root / name for name in SCROBBLER_LOGS)]
        return [zlib.crc32(log.read_bytes()) for log in sorted(logs) if log.is_file()]

    def is_at(self, file: Path, path: bytes) -> bool:
        """Tell whether a path that Rockbox wrote, less its volume, names this file."""
        ours = _VOLUME.sub(b"", os.fsencode(path_on_player(file.parent, self)))
        return simplify_path(f"{os.fsdecode(ours)}/{file.name}") == simplify_path(from_rockbox(path))

    def holds(self, folder: Path) -> bool:
        return folder.resolve().is_relative_to(self.root)


def find_drive(music: Path, named: Path | None = None) -> Drive | None:
    """Find the drive that is `named`, or else the one around the music."""
    if named is None:
        roots = (_booted_from(folder) or folder for folder in _up_to_mount(music))
        return next((Drive(root) for root in roots if _has_logs(root)), None)
    top = named.resolve().parent if named.name == ROCKBOX else named.resolve()
    root = _booted_from(top) or top
    if not _has_logs(root):
        raise SegueError(f"{named} holds no {ROCKBOX} folder. Give --rockbox the top of the drive that it starts from.")
    return Drive(root)


def path_on_player(folder: Path, drive: Drive | None) -> str:
    """Return what the player calls a folder, with no slash at the end.

    One that is not on Rockbox's own drive is on the card, or in the player's memory if Rockbox starts from the card.
    """
    folder, card = folder.resolve(), drive and drive.boot_card
    if drive and drive.holds(folder):
        volume, top = "", drive.root
    elif card and folder.is_relative_to(card):
        volume, top = _CARD, card
    else:
        volume, top = _INTERNAL if card else _CARD, _up_to_mount(folder)[-1]
        if top in _own_disks():  # no drive at all, but a folder that will be copied to the top of one
            top = folder.parent
    return volume + "".join(f"/{name}" for name in folder.relative_to(top).parts)


def is_on_player(file: Path, folder: Path, music: Path) -> bool:
    """Tell whether a file lies on the player whose songs, copied from `music`, are in `folder`."""
    drive, top = find_drive(folder), _up_to_mount(folder)[-1]
    if top in _own_disks():  # a folder that stands for a drive
        top = drive.root if drive else folder.parent
        if music.is_relative_to(top) or Path.home().is_relative_to(top):
            top = folder
    return file.resolve().is_relative_to(top)


def rockbox_plays(path: str) -> bool:
    """Tell whether Rockbox can play a file. It goes by the name."""
    return path.lower().endswith(_PLAYABLE_SUFFIXES)


def from_rockbox(text: bytes) -> str:
    """Decode what Rockbox wrote, making emoji whole. Other bytes that are not UTF-8 are kept, as in file names."""

    def whole(halves: re.Match[bytes]) -> bytes:
        return halves[0].decode(errors="surrogatepass").encode("utf-16", "surrogatepass").decode("utf-16").encode()

    return _HALVES.sub(whole, text).decode(errors="surrogateescape")


def in_halves(path: str) -> str:
    """Respell a path so that its bytes hold each emoji as two UTF-16 halves, which is how Rockbox 4.0 names files."""

    def halves(emoji: re.Match[str]) -> str:
        high, low = struct.unpack(">HH", emoji[0].encode("utf-16-be"))
        return os.fsdecode((chr(high) + chr(low)).encode(errors="surrogatepass"))

    return _BEYOND_16_BITS.sub(halves, path)


def _checksum(path: bytes) -> int:
    """Checksum a path as Rockbox does: CRC-32 with the high bit first, which is zlib's seen in a mirror."""
    mirrored = zlib.crc32(path.translate(_BITS_REVERSED)) ^ 0xFFFFFFFF
    return int.from_bytes(mirrored.to_bytes(4, "little").translate(_BITS_REVERSED), "big")


def _booted_from(card: Path) -> Path | None:
    """Find the folder with .rockbox that a card's `rockbox_main.PLAYER` file tells the boot loader to use."""
    for redirect in sorted(card.glob("rockbox_main.*")):
        named = from_rockbox(redirect.read_bytes()).partition("\n")[0].rstrip("\r\0") if redirect.is_file() else ""
        root = Path(os.path.normpath(card / named.lstrip("/"))) if named.startswith("/") else card
        if root.is_relative_to(card) and os.path.isdir(root / ROCKBOX):
            return root
    return None


def _own_disks() -> set[Path]:
    """List the tops of the disks that hold this computer's system and the user's files."""
    return {_up_to_mount(Path(folder).expanduser())[-1] for folder in ("~", os.environ.get("SYSTEMROOT", "/"))}


def _up_to_mount(folder: Path) -> list[Path]:
    folders = [folder.resolve()]
    while not os.path.ismount(folders[-1]) and folders[-1] != folders[-1].parent:
        folders.append(folders[-1].parent)
    return folders


def _has_logs(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in (ROCKBOX, *SCROBBLER_LOGS))
