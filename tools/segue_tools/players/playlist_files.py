"""A player's mixes as files: where they go, how they name their songs, and which files are ours to replace.

The folder is shared with the listener. Each file of ours ends in a checksum of its name and contents. One that is
edited or renamed no longer matches, and is the listener's from then on; no record is kept anywhere else, so none can be
lost.
"""

import datetime
import itertools
import os
import re
import sys
import unicodedata
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from segue import Library, SegueError, Song
from segue.text import simplify_path
from segue_tools import m3u
from segue_tools.files import replace_file
from segue_tools.players.drive import Drive, path_on_player
from segue_tools.players.report import Mixed, Shelved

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

    def fits(self, song: Song) -> bool:
        if self.on_player is None or not m3u.can_list(song):
            return m3u.can_list(song)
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
    locate = _composed(locate) if sys.platform == "darwin" else locate
    return Place(folder, prefix, suffix, locate, path_on_player(folder, drive))


def _composed(locate: m3u.Locate) -> m3u.Locate:
    """Compose the accents of each path.

    macOS shows the names on a FAT drive decomposed, though they are stored composed.
    """
    return lambda song: unicodedata.normalize("NFC", locate(song))


def file_stem(name: str) -> str:
    tidy = _NOT_ON_FAT.sub(" ", unicodedata.normalize("NFC", name))
    stem = tidy.encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip(" .")
    is_a_device = re.match(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", stem)  # to Windows
    return f"Mix {stem}".strip() if is_a_device or not stem else stem


def shelve(folder: Path, playlists: list[tuple[str, bytes]], suffix: str, *, dry_run: bool) -> Shelved:
    """Make these, by name, the only playlists of ours in the folder."""
    present = {simplify_path(file.name): file for file in folder.iterdir()} if folder.is_dir() else {}
    contents = {key: _contents(file) for key, file in present.items()}
    ours = {key for key, data in contents.items() if data == _sealed(key, data.rpartition(_MARK)[0])}
    taken = set(present) - ours
    kept = sorted(present[key].name for key in taken if _MARK in contents[key])
    written, unchanged = [], []
    for stem, body in playlists:
        name = next(name for name in _names(file_stem(stem), suffix) if simplify_path(name) not in taken)
        key = simplify_path(name)
        taken.add(key)
        if (data := _sealed(key, body)) == contents.get(key):
            unchanged.append(name)
            continue
        written.append(name)
        if not dry_run:
            folder.mkdir(parents=True, exist_ok=True)
            replace_file(present.get(key, folder / name), data)
    stale = sorted(present[key] for key in ours - taken)
    for file in () if dry_run else stale:
        file.unlink(missing_ok=True)
    return Shelved(written, unchanged, [file.name for file in stale], kept)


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


def write_mixes(library: Library, place: Place, dry_run: bool) -> Mixed:
    """Make fresh mixes, and put them in their place."""
    from segue_tools.players.mixes import make_mixes

    # New each day and after any listening, so a dry run foretells the real one and a second sync rewrites nothing.
    mixes = make_mixes(library, place.fits, datetime.date.today().toordinal() << 32 | library.history.position)
    playlists = [(place.prefix + mix.name, m3u.render(mix.songs, place.locate)) for mix in mixes if mix.songs]
    return Mixed(
        folder=place.folder,
        files=shelve(place.folder, playlists, place.suffix, dry_run=dry_run),
        resting=[mix.name for mix in mixes if not mix.songs],
        unlistable=[song.path for song in library.songs() if not place.fits(song)],
    )
