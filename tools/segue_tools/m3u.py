"""Playlists as .m3u8 files."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from segue import Library, SegueError, Song
from segue.lookup import relative_to
from segue.text import plain, simplify_path
from segue_tools.files import read_text

Locate = Callable[[Song], str]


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
    """Spell paths as a player sees them, whose music is at `root`. With "", they start from the music folder."""
    prefix = "" if root in ("", ".") else root.rstrip("/\\") + "/"
    return lambda song: prefix + song.path


def can_list(song: Song) -> bool:
    """Tell whether a playlist can name a song. The format has no way to write a line break in a path."""
    return "\n" not in song.path and "\r" not in song.path


def render(songs: Iterable[Song], locate: Locate) -> bytes:
    """Write songs as the bytes of a playlist. Paths go in byte for byte. Songs that fail `can_list` are left out."""
    lines = [b"#EXTM3U"]
    for song in filter(can_list, songs):
        path = locate(song)
        lines.append(f"#EXTINF:{round(song.duration)},{plain(song.name)}".encode(errors="replace"))
        lines.append(os.fsencode(f"./{path}" if path.startswith(("#", " ")) else path))
    return b"\n".join([*lines, b""])


def read(path: Path, library: Library) -> Playlist:
    """Find the songs of a playlist.

    Entries may be relative, absolute or file: URLs, from any system, and from a player with another root.
    """
    lines = (line.strip(" \t\u00a0\ufeff").strip('"') for line in read_text(path).split("\n"))
    entries = [os.fsdecode(line.encode()) for line in lines if line and not line.startswith("#")]
    by_name = defaultdict(list)
    for song in library.songs():
        by_name[simplify_path(song.path).rpartition("/")[2]].append(song)
    songs, unknown = [], []
    for entry in entries:
        file = unquote(entry[len("file:") :], errors="surrogateescape") if entry.lower().startswith("file:") else entry
        inside = relative_to(library.music, os.path.join(path.parent, file))
        found = library.song_with_path(inside) if inside else None
        if found := found or _by_ending(file, by_name[simplify_path(file).rpartition("/")[2]]):
            songs.append(found)
        else:
            unknown.append(entry)
    if not songs:
        example = f', such as "{unknown[0][:200]}"' if unknown else ""
        raise SegueError(f"{path} lists no song of this library{example}. A playlist has one path a line.")
    return Playlist(songs, unknown)


def _by_ending(entry: str, namesakes: list[Song]) -> Song | None:
    """Find the song with the longest path that the entry ends in."""
    ending = "/" + simplify_path(entry)
    fitting = [song for song in namesakes if ending.endswith("/" + simplify_path(song.path))]
    return max(fitting, key=lambda song: len(song.path), default=None)
