"""Which song a path in a playlist or a table means, when another program wrote it, perhaps on another machine."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from posixpath import basename, dirname, normpath, split
from typing import Protocol, TypeVar
from urllib.parse import unquote

from segue.lookup import relative_to
from segue.text import simplify_path

_MUSIC_FOLDER = r"(?:my )?music|musi(?:k|que|ca)|música|muziek|mp3s?"
_TOP = re.compile(r"(?:\.\./)*|/|/?[a-z]:/|/<\w+>/")  # of a drive; the last is Rockbox's name for a card
_ANCHORED = re.compile(r"/|\.\./|[a-z]:/|[a-z]+:/")
_STREAM = re.compile(r"(?:https?|mms|rt[sm]p)://", re.IGNORECASE)


class _Placed(Protocol):
    @property
    def path(self) -> str: ...
    @property
    def file(self) -> str: ...


Placed = TypeVar("Placed", bound=_Placed)


def by_path(songs: Iterable[Placed]) -> dict[str, list[Placed]]:
    """List the songs that each path stands for. That of a CUE sheet, or of its album, stands for all the tracks."""
    named: dict[str, list[Placed]] = {}
    tracks = []
    for song in songs:
        named[song.path] = [song]
        if song.file and song.file != song.path:
            tracks.append(song)
    for track in sorted(tracks, key=lambda track: track.path):
        for whole in {track.file, dirname(track.path)}:
            named.setdefault(whole, []).append(track)
    return named


def find_paths(
    entries: Sequence[str], paths: Iterable[str], music: str = "", folder: Path | None = None
) -> list[str | None]:
    """Find which of the library's `paths` each entry means, if any. `music` is the library's folder.

    Relative entries are first sought from `folder`, where the playlist or table lies.
    Entries may be relative, absolute or URLs, percent-encoded or not, from any system. What an entry has before the
    library's path must be a music folder: "/sdcard/Music/1.mp3" is the top-level "1.mp3", and "Other/1.mp3" is not.
    """
    exact = set(paths)
    keyed = {_key(path): path for path in sorted(exact)}

    @cache
    def inside(parent: str) -> str | None:
        return (
            relative_to(music, os.path.join(folder, os.fsdecode(parent.encode()), "_"))
            if music and folder and "\0" not in parent
            else None
        )

    def ending(entry: str) -> tuple[str, str] | None:
        for written in dict.fromkeys((entry, unquote(entry).replace("\\", "/"))):
            parent, name = split(written)
            path = near[:-1] + name if (near := inside(parent)) else ""
            if found := path if path in exact else keyed.get(_key(path)):
                return "", found
        return ("", entry) if entry in exact else _ending(entry, keyed)

    endings = list(map(ending, entries))
    roots = _roots(list(filter(None, endings)), _key(music).rstrip("/") + "/")
    return [found[1] if found and found[0] in roots else None for found in endings]


def partial_paths(paths: Iterable[str]) -> dict[str, list[str]]:
    """List the paths that end in each file name, folder and file name, and so on, by `spellings` of those ends."""
    ends = defaultdict(list)
    for path in paths:
        parts = _key(path).split("/")
        for start in range(1, len(parts)):
            ends["/".join(parts[start:])].append(path)
    return ends


def spellings(entry: str) -> Iterator[str]:
    """Yield the paths that an entry may stand for, simplified, the likeliest first."""
    url = re.match(r"file:(?://(?:localhost)?)?", entry, re.IGNORECASE)
    plain = entry[url.end() :] if url else entry
    decoded = unquote(plain, errors="surrogateescape")
    for text in dict.fromkeys((decoded, plain) if url else (plain, decoded)):
        yield normpath(_key(text))
    if not plain.isascii():  # a file in which some lines are UTF-8 and some are not is all read as Windows-1252
        from segue.analysis.tags import mend

        yield normpath(_key(mend(plain)))


def _key(path: str) -> str:
    """Simplify a path. A name on disk that is not UTF-8 is read as a playlist that holds it would be."""
    return simplify_path(path if path.isascii() else re.sub("[\udc80-\udcff]+", _as_text, path))


def _as_text(escaped: re.Match[str]) -> str:
    data = escaped[0].encode(errors="surrogateescape")
    try:
        return data.decode()  # in an ASCII locale, every other byte is escaped
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def _ending(entry: str, keyed: dict[str, str]) -> tuple[str, str] | None:
    """Find the longest of the library's paths that an entry ends in. Returns what stands before it, and the path."""
    for spelled in () if _STREAM.match(entry) or len(entry) > 10_000 else spellings(entry):
        for start in (0, *(slash.end() for slash in re.finditer("/", spelled))):
            if found := keyed.get(spelled[start:]):
                return spelled[:start], found
    return None


def _roots(endings: Sequence[tuple[str, str]], music: str) -> set[str]:
    """Choose which of the folders that stand before the library's paths are music folders, and not other albums."""
    own_name = re.escape(basename(music[:-1]) or "music")
    name = rf"(?:^|/)(?:{_MUSIC_FOLDER}|{own_name})/"
    uses = Counter(root for root, _ in endings)
    depth: dict[str, int] = {}
    for root, path in endings:
        depth[root] = max(depth.get(root, 0), path.count("/"))

    def is_music_folder(root: str) -> bool:
        if root == music or _TOP.fullmatch(root):
            return True
        if music != "/" and root.startswith(music):  # a song of this very library, which has gone
            return False
        if re.search(name + "$", root) or depth[root] > 1:  # an artist, an album and a name agree by no chance
            return True
        is_usual = _ANCHORED.match(root) is not None and 2 * uses[root] > len(endings)
        return is_usual and (depth[root] > 0 or (uses[root] > 1 and not re.search(name, root)))

    return set(filter(is_music_folder, uses))
