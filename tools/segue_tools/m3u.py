"""Playlists: writing .m3u8 files, and reading those, .m3u, .pls and what iTunes exports as text."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from segue import Library, SegueError, Song
from segue.lookup import relative_to
from segue.text import plain
from segue_tools.files import read_text
from segue_tools.paths import by_path, find_paths

Locate = Callable[[Song], str]  # gives "" for a song that the playlist's reader has no name for

_LARGEST = 64 << 20
_PLS_ENTRY = re.compile(r"File([0-9]{1,9})\s*=\s*(.+)", re.IGNORECASE)


@dataclass(frozen=True)
class Playlist:
    songs: list[Song]
    unknown: list[str]  # entries that are no song of the library


def beside(folder: str | os.PathLike[str], music: str) -> Locate:
    """Spell paths for a playlist kept in `folder`: relative, so that both can move together."""
    try:
        return under(os.path.relpath(os.path.realpath(music), os.path.realpath(folder)).replace(os.sep, "/"))
    except ValueError:  # Windows has no relative path to another drive
        return under(music)


def under(root: str) -> Locate:
    """Spell paths as a player sees them, whose music is at `root`. With "", they start from the music folder.

    A root with backslashes gives paths with backslashes. A playlist has no way to name a track of a CUE sheet.
    """
    slash = "\\" if "\\" in root and not root.startswith("/") else "/"
    prefix = "" if root in ("", ".") else root.rstrip("/\\") + "/"
    return lambda song: "" if song.file != song.path else (prefix + song.path).replace("/", slash)


def can_list(song: Song, locate: Locate) -> bool:
    """Tell whether a playlist can name a song. The format has no way to write a line break in a path."""
    return "\n" not in song.path and "\r" not in song.path and bool(locate(song))


def render(songs: Iterable[Song], locate: Locate) -> bytes:
    """Write songs as the bytes of a playlist. Paths go in byte for byte. Songs that fail `can_list` are left out."""
    lines = [b"#EXTM3U"]
    for song in songs:
        if can_list(song, locate):
            path = locate(song)
            lines.append(f"#EXTINF:{round(song.duration)},{plain(song.name)}".encode(errors="replace"))
            lines.append(os.fsencode(f"./{path}" if path.startswith(("#", " ")) else path))
    return b"\n".join([*lines, b""])


def read(path: Path, library: Library) -> Playlist:
    """Find the songs of a playlist, or of one of the library's CUE sheets."""
    named = by_path(library.songs())
    if tracks := named.get(relative_to(library.music, str(path)) or ""):
        return Playlist(tracks, [])
    entries = _entries(read_text(path, _LARGEST))
    songs, unknown = [], []
    for entry, meant in zip(entries, find_paths(entries, named, library.music, path.parent), strict=True):
        if found := named.get(meant or ""):
            songs += found
        else:
            unknown.append(entry)
    if not songs:
        example = f', such as "{unknown[0][:200]}"' if unknown else ""
        raise SegueError(f"{path} lists no song of this library{example}. A playlist has one path a line.")
    return Playlist(songs, unknown)


def _entries(text: str) -> list[str]:
    lines = [line for line in (line.strip(" \t\u00a0\ufeff") for line in text.split("\n")) if line]
    if any(line.lower() == "[playlist]" for line in lines[:10]):
        numbered = [(int(entry[1]), entry[2]) for line in lines if (entry := _PLS_ENTRY.fullmatch(line))]
        lines = [entry for _, entry in sorted(numbered, key=lambda pair: pair[0])]
    elif lines and lines[0].count("\t") > 5:  # iTunes' table: its last column is the location, in any language
        lines = [line.rpartition("\t")[2] for line in lines[1:]]
    else:
        lines = [line for line in lines if not line.startswith("#")]
    return [line.strip('"') for line in lines]
