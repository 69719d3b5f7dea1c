"""Finding the audio files of a folder by their names, past system clutter and what the user's rules hide."""

import os
import re
import stat
import sys
import zlib
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from segue.errors import SegueError
from segue.layout import MAX_PATH_BYTES
from segue_tools.catalogue.ignoring import IgnoreRules, RuleFile
from segue_tools.catalogue.sheets import BAD_SHEET, SheetFolder
from segue_tools.catalogue.store import LeftOut

MARKERS = (".nomedia", ".notmusic")

# Named one by one, because a leading dot proves nothing: ".38 Special", "...And Justice for All".
_CLUTTER = re.compile(
    r"\._.*|\.trash(?:es|ed-.*|-\d+)?|\$recycle\.bin|recycle[rd]|[#@.]recycle|[#@.~]snapshots?|@recently-snapshot|\.zfs"
    r"|@eadir|\.@__thumb|\.appledouble|__macosx|\.spotlight-v100|\.fseventsd|\.temporaryitems|\.documentrevisions-v100"
    r"|system volume information|lost\+found|found\.\d{3}|\.git|\.stversions|\.sync|\.dropbox\.cache|\.rockbox|\.segue",
    re.IGNORECASE | re.DOTALL,
)


if sys.platform == "win32":
    import _winapi
    import ctypes

    _READ_ATTRIBUTES = 0x80

MAX_FILES = 1_000_000

# A part of every stamp. Raise it when Segue learns to read more of a file: the next sync then reads each file's
# tags again, and analyses none.
_READING = 2


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


_AUDIO_SUFFIXES = _suffixes(
    "3ga aa3 aac ac3 adt adts aif aifc aiff alac amr ape at3 au awb bwf caf dff dsf dts dtshd eac3 ec3 fla flac m2a "
    "m4a m4r mac mka mlp mp+ mp1 mp2 mp3 mp4 mpa mpc mpga mpp oga ogg oma opus ra rf64 shn snd spx tak thd tta voc vqf "
    "w64 wav wave weba webm wma wv"
)
_REFUSED_SUFFIXES = {
    **dict.fromkeys(_suffixes("m4b aa aax aaxc"), "audiobook"),
    **dict.fromkeys(_suffixes("m4p"), "copy-protected"),
    **dict.fromkeys(_suffixes("3gp asf avi flv m4v mkv mov mpeg mpg ogv rm vob wmv"), "video"),
    **dict.fromkeys(
        _suffixes("669 ay gbs it kar la mid midi mod mptm mtm nsf nsfe ofr psf rmi s3m sap sid spc vgm vgz xm"),
        "no decoder",
    ),
}
# What lies among music by the thousand. Any other file is looked into, lest it be audio under a strange name.
_OTHER_SUFFIXES = _suffixes(
    "accurip bmp db ffp gif htm html ini jpeg jpg json log lrc m3u m3u8 md5 nfo pdf pls png sfv tif tiff txt url webp "
    "wvc xml"
)
_AUDIO_SIGNATURE = re.compile(
    rb"ID3[\2-\4]|fLaC|OggS|(?:RIFF|RF64|BW64)....WAVE|riff\.\x91|FORM....AIF|....ftyp(?:M4[ABP]|mp4|iso|dash|3gp)|MAC "
    rb"|wvpk|MPCK|MP\+|TTA1|tBaK|ajkg|DSD |FRM8|caff|\.snd|#!AMR|\.ra\xfd|MThd|OFR |\x1aE\xdf\xa3|0&\xb2u\x8ef\xcf\x11"
    rb"|\x7f\xfe\x80\x01|\x0bw|\xff[\xe2\xe3\xf0-\xfd]",  # DTS, AC-3, and MPEG's frames
    re.DOTALL,
)


def is_clutter(name: str) -> bool:
    """Tell whether a name is that of a resource fork, a recycle bin, a snapshot or thumbnails."""
    return _CLUTTER.fullmatch(name) is not None


@dataclass(frozen=True)
class Listing:
    """All paths are relative, with forward slashes."""

    files: dict[str, str] = field(default_factory=dict)  # audio file -> its stamp
    refused: list[LeftOut] = field(default_factory=list)  # without decoding
    ignored: dict[str, str] = field(default_factory=dict)
    unavailable: dict[str, str] = field(default_factory=dict)
    mounts: list[str] = field(default_factory=list)
    sheets: dict[str, SheetFolder] = field(default_factory=dict)  # by the prefix of a folder with CUE sheets
    idle_rules: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Folder:
    prefix: str  # "" or "Artist/Album/"
    location: str  # absolute, links resolved
    rules: IgnoreRules
    parent_device: int | None


def walk(music: Path, mounts: Collection[str] = ()) -> Listing:
    """List every audio file once. Links that lead out of `music` are followed.

    `mounts` are the folders that were on another drive last time: if one is now empty, it is unavailable.
    """
    require_folder(music)
    return _Walk(os.path.realpath(music), mounts).run()


def require_folder(music: Path) -> None:
    if not music.is_dir():
        advice = "Name the one that it is in" if music.exists() else "If it is on a drive or a share, mount that first"
        raise SegueError(f"{music} is not a folder. {advice}.")


class _Walk:
    def __init__(self, root: str, mounts: Collection[str]) -> None:
        self._root, self._mounts = root, mounts
        self._listing = Listing()
        self._waiting = deque([_Folder("", root, IgnoreRules(), None)])
        self._seen = {root}
        self._rule_files: dict[RuleFile, None] = {}

    def run(self) -> Listing:
        while self._waiting:
            folder = self._waiting.popleft()
            try:
                self._visit(folder)
            except OSError as error:
                if not folder.prefix:
                    raise
                self._listing.unavailable[folder.prefix[:-1]] = f"cannot be read: {error.strerror}"
            if len(self._listing.files) > MAX_FILES:
                raise SegueError(f"{self._root} holds over {MAX_FILES:,} audio files. Sync its folders one by one.")
        self._listing.idle_rules.extend(rule for file in self._rule_files for rule in file.idle_rules())
        return self._listing

    def _visit(self, folder: _Folder) -> None:
        listing, here = self._listing, folder.prefix[:-1]
        with os.scandir(folder.location) as found:
            entries = {entry.name: entry for entry in found}
        if marker := next((marker for marker in MARKERS if marker in entries), None):
            listing.ignored[here or "."] = marker
            return
        device = os.stat(folder.location).st_dev
        if here in self._mounts and device == folder.parent_device and not entries:
            listing.unavailable[here] = "not mounted"
        if folder.parent_device not in (None, device) or here in listing.unavailable:
            listing.mounts.append(here)
        rules = folder.rules.entering(folder.location, folder.prefix, entries)
        self._rule_files |= dict.fromkeys(rules.files)
        songs, sheets = [], {}
        for name, entry in sorted(entries.items()):
            if is_clutter(name):
                continue
            try:
                if entry.is_dir():
                    self._enter(entry, folder.prefix + name, rules, device)
                elif name[-4:].lower() == ".cue":
                    if entry.is_file() and not rules.hide(folder.prefix + name):
                        sheets[name] = _stamp(entry)
                elif self._add(entry, folder.prefix + name, rules):
                    songs.append(name)
            except OSError as error:
                why = "a link that leads nowhere" if entry.is_symlink() else f"cannot be read: {error.strerror}"
                listing.unavailable[folder.prefix + name] = why
        if sheets:
            self._add_sheets(folder.prefix, sheets, songs)

    def _add_sheets(self, prefix: str, stamps: dict[str, str], songs: list[str]) -> None:
        """Note a folder's CUE sheets, and make its songs' stamps change whenever the sheets' meaning may."""
        listing = self._listing
        listing.sheets[prefix] = SheetFolder(list(stamps), songs)
        beside = f" {zlib.crc32(ascii((stamps, songs)).encode()):x}"
        for name in songs:
            listing.files[prefix + name] += beside
        for name in () if songs else stamps:
            listing.refused.append(LeftOut(prefix + name, "", f"{BAD_SHEET}: no audio file is beside it"))

    def _enter(self, entry: os.DirEntry[str], path: str, rules: IgnoreRules, device: int) -> None:
        if rules.hide(f"{path}/"):
            self._listing.ignored[path] = ".segueignore"
            return
        may_be_link = sys.platform == "win32" or entry.is_symlink()  # junctions are not symbolic links, yet loop too
        location = os.path.realpath(entry.path) if may_be_link else entry.path
        leads_back = location != entry.path and (_within(location, self._root) or _within(self._root, location))
        if not leads_back and location not in self._seen:
            self._seen.add(location)
            self._waiting.append(_Folder(f"{path}/", location, rules, device))

    def _add(self, entry: os.DirEntry[str], path: str, rules: IgnoreRules) -> bool:
        stem, dot, suffix = entry.name.rpartition(".")  # a third of the time of `splitext`
        suffix = dot + suffix.lower() if stem else ""
        is_audio = suffix in _AUDIO_SUFFIXES or suffix in _REFUSED_SUFFIXES
        is_misnamed = not is_audio and suffix not in _OTHER_SUFFIXES and _holds_audio(entry)
        is_audio |= is_misnamed
        if not is_audio and not entry.is_symlink():  # a dead link may stand for a folder on an absent drive
            return False
        if rules.hide(path):
            self._listing.ignored[path] = ".segueignore"
            return False
        status = entry.stat()
        if not is_audio or (entry.is_symlink() and self._is_listed_elsewhere(entry)):
            return False
        if not stat.S_ISREG(status.st_mode):
            reason = "not a regular file"
        elif 4 * len(path) > MAX_PATH_BYTES and len(os.fsencode(path)) > MAX_PATH_BYTES:
            reason = f"path too long: over {MAX_PATH_BYTES} bytes"
        elif is_misnamed:  # a player goes by the suffix, and this may be a backup or half a download
            reason = "unknown suffix"
        else:
            reason = _REFUSED_SUFFIXES.get(suffix, "")
        if reason:
            self._listing.refused.append(LeftOut(path, "", reason))
        else:
            self._listing.files[path] = _stamp(entry)
        return not reason

    def _is_listed_elsewhere(self, link: os.DirEntry[str]) -> bool:
        target = os.path.realpath(link.path)
        # git-annex keeps each song under .git, and a link in its place.
        return _within(target, self._root) and not any(map(is_clutter, Path(target).relative_to(self._root).parts))


def _stamp(file: os.DirEntry[str]) -> str:
    # Some taggers keep the size and put the modification time back; the change time gives them away.
    status = file.stat()
    changed = status.st_ctime_ns
    if sys.platform == "win32":
        changed = _change_time(file)
    return f"{status.st_size} {status.st_mtime_ns} {changed} {_READING}"


if sys.platform == "win32":

    def _change_time(file: os.DirEntry[str]) -> int:
        """Ask Windows when a file last changed, since Python's `st_ctime` there is when it was made. FAT gives 0."""
        times = (ctypes.c_int64 * 5)()  # FILE_BASIC_INFO: made, read, written, changed, and the attributes
        with suppress(OSError):  # no right to its contents is asked for, so no other program is in the way
            handle = _winapi.CreateFile(file.path, _READ_ATTRIBUTES, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
            ctypes.windll.kernel32.GetFileInformationByHandleEx(ctypes.c_void_p(handle), 0, times, ctypes.sizeof(times))
            _winapi.CloseHandle(handle)
        return int(times[3])


def _holds_audio(entry: os.DirEntry[str]) -> bool:
    with suppress(OSError):
        if entry.is_file():
            with open(entry.path, "rb") as file:
                return _AUDIO_SIGNATURE.match(file.read(16)) is not None
    return False


def _within(location: str, folder: str) -> bool:
    return Path(location).is_relative_to(folder)
