"""Finding the audio files of a folder without opening any, past system clutter and what the user's rules hide."""

import os
import re
import stat
import unicodedata
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pathspec import GitIgnoreSpec

from segue.errors import SegueError
from segue.layout import MAX_PATH_BYTES
from segue_tools.catalogue.store import LeftOut
from segue_tools.files import read_text

MARKERS = (".nomedia", ".notmusic")
_RULE_FILES = (".segueignore", ".segueignore.txt")  # Notepad adds the suffix

# Named one by one, because a leading dot proves nothing: ".38 Special", "...And Justice for All".
_CLUTTER = re.compile(
    r"\._.*|\.trash(?:es|ed-.*|-\d+)?|\$recycle\.bin|recycle[rd]|[#@.]recycle|[#@.~]snapshots?|@recently-snapshot|\.zfs"
    r"|@eadir|\.@__thumb|\.appledouble|__macosx|\.spotlight-v100|\.fseventsd|\.temporaryitems|\.documentrevisions-v100"
    r"|system volume information|lost\+found|found\.\d{3}|\.git|\.stversions|\.sync|\.dropbox\.cache|\.rockbox|\.segue",
    re.IGNORECASE | re.DOTALL,
)


MAX_FILES = 1_000_000

_AUDIO = (
    "aac ac3 aif aifc aiff alac ape au caf dff dsf dts flac m4a mka mp+ mp1 mp2 mp3 mp4 mpc mpga oga ogg oma opus rf64 "
    "shn spx tak tta w64 wav wave webm wma wv"
)
_AUDIO_SUFFIXES = frozenset(f".{suffix}" for suffix in _AUDIO.split())
_REFUSED_SUFFIXES = {".m4b": "audiobook", ".aa": "audiobook", ".aax": "audiobook", ".m4p": "copy-protected"}


def is_clutter(name: str) -> bool:
    """Tell whether a name is that of a resource fork, a recycle bin, a snapshot or thumbnails."""
    return _CLUTTER.fullmatch(name) is not None


@dataclass(frozen=True, slots=True)
class IgnoreRules:
    """The gitignore rules in force in one folder."""

    files: tuple[tuple[str, GitIgnoreSpec], ...] = ()  # each with its folder's prefix, innermost first

    def entering(self, folder: str, prefix: str, names: Collection[str]) -> Self:
        files = [Path(folder, name) for name in _RULE_FILES if name in names]
        found = tuple((prefix, _read_rules(file)) for file in files if file.is_file())
        return type(self)(found + self.files)

    def hide(self, path: str) -> bool:
        """Tell whether the rules hide a path. A folder's path ends with a slash."""
        for prefix, rules in self.files:
            name = os.fsencode(path.removeprefix(prefix)).decode(errors="replace")  # UTF-8 in any locale, as rules are
            verdict = rules.check_file(unicodedata.normalize("NFC", name)).include
            if verdict is not None:
                return verdict
        return False


def _read_rules(path: Path) -> GitIgnoreSpec:
    # A backslash that escapes nothing special is a Windows folder separator.
    lines = re.sub(r"\\(?=\w|$)", "/", unicodedata.normalize("NFC", read_text(path)), flags=re.MULTILINE).split("\n")
    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error) as error:
        raise SegueError(f"{path}: {error}. Mend that rule; they are written as in .gitignore.") from error


@dataclass(frozen=True)
class Listing:
    """All paths are relative, with forward slashes."""

    files: dict[str, str] = field(default_factory=dict)  # audio file -> its stamp
    refused: list[LeftOut] = field(default_factory=list)  # by name alone
    ignored: dict[str, str] = field(default_factory=dict)
    unavailable: dict[str, str] = field(default_factory=dict)
    mounts: list[str] = field(default_factory=list)
    with_cue_sheet: set[str] = field(default_factory=set)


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
        songs = []
        for name, entry in sorted(entries.items()):
            if is_clutter(name):
                continue
            try:
                if entry.is_dir():
                    self._enter(entry, folder.prefix + name, rules, device)
                elif self._add(entry, folder.prefix + name, rules):
                    songs.append(name)
            except OSError as error:
                why = "a link that leads nowhere" if entry.is_symlink() else f"cannot be read: {error.strerror}"
                listing.unavailable[folder.prefix + name] = why
        if sheets := {name[:-4].lower() for name in entries if name.lower().endswith(".cue")}:
            for name in songs:
                if len(songs) == 1 or sheets & {name.lower(), os.path.splitext(name)[0].lower()}:
                    listing.with_cue_sheet.add(folder.prefix + name)

    def _enter(self, entry: os.DirEntry[str], path: str, rules: IgnoreRules, device: int) -> None:
        if rules.hide(f"{path}/"):
            self._listing.ignored[path] = ".segueignore"
            return
        location = os.path.realpath(entry.path)  # Windows junctions are not symbolic links, yet loop as well
        leads_back = location != entry.path and (_within(location, self._root) or _within(self._root, location))
        if not leads_back and location not in self._seen:
            self._seen.add(location)
            self._waiting.append(_Folder(f"{path}/", location, rules, device))

    def _add(self, entry: os.DirEntry[str], path: str, rules: IgnoreRules) -> bool:
        suffix = os.path.splitext(entry.name)[1].lower()
        is_audio = suffix in _AUDIO_SUFFIXES or suffix in _REFUSED_SUFFIXES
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
        elif len(os.fsencode(path)) > MAX_PATH_BYTES:
            reason = f"path too long: over {MAX_PATH_BYTES} bytes"
        else:
            reason = _REFUSED_SUFFIXES.get(suffix, "")
        if reason:
            self._listing.refused.append(LeftOut(path, "", reason))
        else:
            # Some taggers keep the size and put the modification time back; the change time gives them away.
            self._listing.files[path] = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        return not reason

    def _is_listed_elsewhere(self, link: os.DirEntry[str]) -> bool:
        target = os.path.realpath(link.path)
        # git-annex keeps each song under .git, and a link in its place.
        return _within(target, self._root) and not any(map(is_clutter, Path(target).relative_to(self._root).parts))


def _within(location: str, folder: str) -> bool:
    return Path(location).is_relative_to(folder)
