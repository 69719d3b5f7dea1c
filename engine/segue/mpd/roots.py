"""MPD's names for the library's songs. Either one's music folder may lie inside the other's."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from segue.library import Library
from segue.mpd.connection import Connection
from segue.song import Song

_SAMPLE = 64  # songs whose folders are tried as MPD's music directory
_NAMESAKES = 200  # files of one name that are tried as a song
_SAME_SECONDS = 2.0  # decoders differ a little on a song's length


class Root(NamedTuple):
    """One folder under its two names, each empty or ending in a slash."""

    in_mpd: str
    in_library: str


class Roots:
    """Learns how the two folders lie from the songs that MPD plays."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._known = [Root("", "")]

    def song(self, uri: str, duration: float) -> Song | None:
        for root in self._known:
            if song := self._under(root, uri):
                return song
        for root in self._guesses(uri):
            if (song := self._under(root, uri)) and abs(song.duration - duration) < _SAME_SECONDS:
                self._known.append(root)
                return song
        return None

    def uris(self, song: Song, playing: str) -> list[str]:
        """List what MPD may call a song, the likeliest first. `playing` is any URI of MPD's."""
        if "\n" in song.path:  # it would end the command, and MPD lists no such file
            return []
        roots = self._known
        if len(roots) == 1 and "://" not in playing:  # the library may yet prove to be a folder above that song
            roots = [Root(folder, "") for folder in _folders(playing)]
        fitting = [root for root in roots if song.path.startswith(root.in_library)]
        return [root.in_mpd + rest for root in fitting for rest in _spellings(song.path.removeprefix(root.in_library))]

    def look_up(self, mpd: Connection, song: Song) -> str | None:
        """Find a song in MPD's database, with no need for one to be playing."""
        if "\n" in song.path:
            return None
        if uri := next((uri for uri in self.uris(song, "") if mpd.duration_of(uri) is not None), None):
            return uri
        if len(self._known) > 1:
            return None
        for tail in _spellings("/".join(song.path.split("/")[-2:])):
            for found in mpd.search("file", tail, "window", f"0:{_NAMESAKES}"):
                if self.song(found["file"], float(found.get("duration", 0))) == song:
                    return str(found["file"])
        return None

    def find_root(self, mpd: Connection) -> Root | None:
        """Work out how the two folders lie from MPD's database, if it has any of the library."""
        found = any(self.look_up(mpd, song) for song in self._sample())
        return self._known[-1] if found else None

    def _sample(self) -> Iterator[Song]:
        count = len(self._library)
        return map(self._library.song_at, range(0, count, count // _SAMPLE + 1))

    def _under(self, root: Root, uri: str) -> Song | None:
        if not uri.startswith(root.in_mpd):
            return None
        paths = (root.in_library + rest for rest in _spellings(uri.removeprefix(root.in_mpd)))
        return next(filter(None, map(self._library.song_with_path, paths)), None)

    def _guesses(self, uri: str) -> Iterator[Root]:
        yield from (Root(folder, "") for folder in _folders(uri))
        paths = (song.path for song in self._sample())
        yield from (Root("", folder) for folder in sorted({folder for path in paths for folder in _folders(path)}))


def _folders(path: str) -> list[str]:
    """List a path's folders: for "a/b/c" they are "", "a/" and "a/b/"."""
    return ["", *(path[: at + 1] for at, letter in enumerate(path) if letter == "/")]


def _spellings(path: str) -> list[str]:
    """List a path's Unicode forms. A Mac and a Linux machine may see one share's accents composed or not."""
    return list(dict.fromkeys([path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)]))
