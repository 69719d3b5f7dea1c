"""A player's mixes as files: where they go, how they name their songs, and which files are ours to replace.

The folder is shared with the listener. Each file of ours ends in a checksum of its name and contents. One that is
edited or renamed no longer matches, and is the listener's from then on; no record is kept anywhere else, so none can be
lost.
"""

import itertools
import os
import re
import sys
import unicodedata
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from segue import Library, SegueError, Song
from segue.text import simplify_path
from segue_tools import m3u
from segue_tools.files import replace_file
from segue_tools.players.drive import Drive, ResumePoint, in_halves, path_on_player, rockbox_plays
from segue_tools.players.report import Shelved

DEFAULT_FOLDER = "Segue Mixes"
ROCKBOX_PATH_BYTES = 259
MAX_NAME_BYTES = 100

_MARK = b"#Made by Segue. Edit or rename it to keep it: "
_NOT_ON_FAT = re.compile(r'[\s\x00-\x1f\x7f-\x9f"*/:<>?\\|\ud800-\udfff]+')
_LARGEST = 1 << 20  # no mix comes near this


@dataclass(frozen=True)
class Mixes:
    """What was asked for."""

    folder: Path | None = None  # by default, a folder of its own beside .segue/
    root: str | None = None  # the music folder, as the program that plays them knows it


@dataclass(frozen=True)
class Place:
    folder: Path
    prefix: str  # of each playlist's name
    suffix: str
    locate: m3u.Locate
    on_player: str | None  # the player's name for the folder; None when no player's limits apply
    rockbox: Drive | None = None  # its drive, if it is Rockbox that plays them

    def fits(self, song: Song) -> bool:
        """Tell whether a playlist here can name the song, and the player can play it."""
        if self.rockbox and not rockbox_plays(song.path):
            return False
        if self.on_player is None or not m3u.can_list(song, self.locate):
            return m3u.can_list(song, self.locate)
        # Rockbox joins the folder and the entry in one buffer, before it works out "..".
        entry = self.locate(song)
        joined = entry if entry.startswith("/") else f"{self.on_player}/{entry}"
        return len(os.fsencode(joined)) <= ROCKBOX_PATH_BYTES and "\\" not in song.path  # it would become a slash


def place_for(mixes: Mixes, export: Path, music: Path, drive: Drive | None, *, to_player: bool) -> Place:
    if mixes.folder is None:
        folder, prefix = export / DEFAULT_FOLDER, ""
        on_player = to_player or bool(drive)
    else:
        folder, prefix = mixes.folder.resolve(), "Segue - "
        on_player = drive.holds(folder) or not drive.holds(music) if drive else to_player and mixes.root is None
    if mixes.root is not None:
        locate = m3u.under(mixes.root)
    elif drive and drive.holds(folder) and not drive.holds(music):  # the music is on a card
        locate = m3u.under(path_on_player(music, drive))
    elif on_player or not mixes.folder:
        locate = m3u.beside(folder, str(music))
    else:  # MPD reads relative entries from its music folder, not from the playlist's
        locate = m3u.under(music.as_posix())
    # MPD lists only .m3u, and Rockbox would not read that as UTF-8.
    suffix = ".m3u" if mixes.folder and not (drive and on_player) else ".m3u8"
    if not on_player:
        return Place(folder, prefix, suffix, locate, None)
    rockbox = drive if drive and drive.runs_rockbox else None
    spell = spelling_on(rockbox)
    return Place(folder, prefix, suffix, lambda song: spell(locate(song)), path_on_player(folder, drive), rockbox)


def spelling_on(rockbox: Drive | None) -> Callable[[str], str]:
    """Return what respells a path as a player has it."""

    def spell(path: str) -> str:
        if sys.platform == "darwin":  # it shows the names on a FAT drive decomposed, though they are stored composed
            path = unicodedata.normalize("NFC", path)
        return in_halves(path) if rockbox and rockbox.splits_emoji else path

    return spell


def file_stem(name: str) -> str:
    tidy = _NOT_ON_FAT.sub(" ", unicodedata.normalize("NFC", name))
    stem = tidy.encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip(" .")
    is_a_device = re.match(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", stem)  # to Windows
    return f"Mix {stem}".strip() if is_a_device or not stem else stem


def shelve(library: Library, place: Place, mixes: Sequence[tuple[str, list[Song]]], *, dry_run: bool) -> Shelved:
    """Make these mixes, by name, the only playlists of ours in the place's folder.

    The one that Rockbox was playing keeps its resume point, and stays as it is where that can't be done.
    """
    folder, resume = place.folder, place.rockbox and place.rockbox.resume_point()
    present = {simplify_path(file.name): file for file in folder.iterdir()} if folder.is_dir() else {}
    contents = {key: _contents(file) for key, file in present.items()}
    ours = {key for key, data in contents.items() if data == _sealed(key, data.rpartition(_MARK)[0])}
    taken = set(present) - ours
    kept = sorted(present[key].name for key in taken if _MARK in contents[key])
    playing = {key for key in ours if resume and place.rockbox and place.rockbox.is_at(present[key], resume.playlist)}
    written, unchanged = [], []
    for title, fresh in mixes:
        names = _names(file_stem(place.prefix + title), place.suffix)
        name = next(name for name in names if simplify_path(name) not in taken)
        key = simplify_path(name)
        taken.add(key)
        songs = _resuming(library, place, fresh, contents[key], resume) if resume and key in playing else fresh
        if songs is None or (data := _sealed(key, m3u.render(songs, place.locate))) == contents.get(key):
            unchanged.append(name)
            continue
        written.append(name)
        if not dry_run:
            folder.mkdir(parents=True, exist_ok=True)
            replace_file(present.get(key, folder / name), data)
    stale = sorted(present[key] for key in ours - taken - playing)
    for file in () if dry_run else stale:
        file.unlink(missing_ok=True)
    return Shelved(written, unchanged, [file.name for file in stale], kept)


def _resuming(library: Library, place: Place, fresh: list[Song], old: bytes, resume: ResumePoint) -> list[Song] | None:
    """Put the song at the resume point into a fresh mix, where the `old` file has it.

    Edits are recorded by position, so an edited mix keeps its length. Returns None if `fresh` is too short for that.
    """
    entries = [line for line in old.splitlines() if not line.startswith(b"#")]
    if (position := resume.position_in(entries)) is not None:
        listed = (song for song in library.songs() if os.fsencode(place.locate(song)) == entries[position])
        if (song := next(listed, None)) and not library.history.opinion(song).banned:
            others = [other for other in fresh if other != song]
            fresh = [*others[:position], song, *others[position:]]
    if not resume.is_edited:
        return fresh
    return fresh[: len(entries)] if len(fresh) >= len(entries) else None


def _names(stem: str, suffix: str) -> Iterator[str]:
    yield stem + suffix
    yield from (f"{stem} {number}{suffix}" for number in itertools.count(2))


def _contents(file: Path) -> bytes:
    """Read a playlist's bytes, or nothing if the file cannot be a playlist of ours."""
    try:
        if file.suffix.lower() in (".m3u", ".m3u8") and not file.is_symlink() and 0 < file.stat().st_size < _LARGEST:
            return file.read_bytes()
    except OSError:
        pass
    return b""


def _sealed(name: str, body: bytes) -> bytes:
    return body + _MARK + b"%08x\n" % zlib.crc32(body, zlib.crc32(name.encode(errors="surrogateescape")))


def check_mixes(mixes: Mixes) -> None:
    """Refuse mixes that could not be written, before a sync's long work."""
    if mixes.root and not mixes.root.isprintable():
        raise SegueError("--playlist-root must be a path on one line.")
    if folder := mixes.folder:
        nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise SegueError(f"Cannot write playlists in {folder}. Name a folder that you can write in.")
