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
_OVERLAP = 0.7


class Root(NamedTuple):
    """One folder under its two names, each empty or ending in a slash."""

    in_mpd: str
    in_library: str


class Roots:
    """Learns how the two folders lie from the songs that MPD plays."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._known = [Root("", "")]
        self._albums: tuple[int, dict[str, list[Song]]] | None = None  # an export's generation, and its tracks by file

    def song(self, uri: str, duration: float, start: float | None = None) -> Song | None:
        """Find the song that MPD calls `uri`, or the track that lies in that file from `start`."""

        def under(root: Root) -> Song | None:
            song = next(filter(None, map(self._library.song_with_path, _paths(root, uri))), None)
            if start is None or (song and song.file != song.path):
                return song
            tracks = (track for path in _paths(root, uri) for track in self._tracks(path))
            return next((track for track in tracks if _is_at(track, start, duration)), None)

        for root in self._known:
            if song := under(root):
                return song
        for root in self._guesses(uri):
            if (song := under(root)) and (start is not None or abs(song.duration - duration) < _SAME_SECONDS):
                self._known.append(root)
                return song
        return None

    def is_album(self, uri: str) -> bool:
        """Tell whether a URI is that of a whole file which the library has as tracks."""
        return any(self._tracks(path) for root in self._known for path in _paths(root, uri))

    def uris(self, song: Song, playing: str) -> list[str]:
        """List what MPD may call a song, the likeliest first. `playing` is any URI of MPD's."""
        if "\n" in song.path:  # it would end the command, and MPD lists no such file
            return []
        roots = self._known
        if len(roots) == 1 and "://" not in playing:  # the library may yet prove to be a folder above that song
            roots = [Root(folder, "") for folder in _folders(playing)]
        fitting = [root for root in roots if song.path.startswith(root.in_library)]
        # MPD lists a sheet's tracks only if the sheet has the name of their file right.
        rests = ((root, path.removeprefix(root.in_library)) for path in _names(song) for root in fitting)
        return [root.in_mpd + spelled for root, rest in rests for spelled in _spellings(rest)]

    def look_up(self, mpd: Connection, song: Song) -> str | None:
        """Find a song in MPD's database, with no need for one to be playing."""
        if "\n" in song.path:
            return None
        if uri := next((uri for uri in self.uris(song, "") if mpd.duration_of(uri) is not None), None):
            return uri
        if len(self._known) > 1:
            return None
        for tail in (tail for path in _names(song) for tail in _spellings("/".join(path.split("/")[-2:]))):
            for found in mpd.search("file", tail, "window", f"0:{_NAMESAKES}"):
                length = (float(found.get("duration", 0)),) if song.file == song.path else (song.duration, song.start)
                if self.song(found["file"], *length) == song:
                    return str(found["file"])
        return None

    def find_root(self, mpd: Connection) -> Root | None:
        """Work out how the two folders lie from MPD's database, if it has any of the library."""
        found = any(self.look_up(mpd, song) for song in self._sample())
        return self._known[-1] if found else None

    def _sample(self) -> Iterator[Song]:
        count = len(self._library)
        return map(self._library.song_at, range(0, count, count // _SAMPLE + 1))

    def _tracks(self, file: str) -> list[Song]:
        """List the tracks of CUE sheets that lie in a file."""
        export = self._library.export()
        if self._albums is None or self._albums[0] != export.head.generation:
            self._albums = export.head.generation, {}
            for song in export.each_song():
                if song.file != song.path:
                    self._albums[1].setdefault(song.file, []).append(song)
        return self._albums[1].get(file, [])

    def _guesses(self, uri: str) -> Iterator[Root]:
        yield from (Root(folder, "") for folder in _folders(uri))
        paths = (song.path for song in self._sample())
        yield from (Root("", folder) for folder in sorted({folder for path in paths for folder in _folders(path)}))


def _paths(root: Root, uri: str) -> list[str]:
    """List what the library may call one of MPD's files."""
    rests = _spellings(uri.removeprefix(root.in_mpd)) if uri.startswith(root.in_mpd) else ()
    return [root.in_library + rest for rest in rests]


def _names(song: Song) -> list[str]:
    return list(dict.fromkeys([song.path, song.file]))


def _is_at(track: Song, start: float, duration: float) -> bool:
    """Tell whether a part of a file is this track. Programs differ on which track the gap between two belongs to."""
    shared = min(track.start + track.duration, start + duration) - max(track.start, start)
    return shared > _OVERLAP * max(track.duration, duration)


def _folders(path: str) -> list[str]:
    """List a path's folders: for "a/b/c" they are "", "a/" and "a/b/"."""
    return ["", *(path[: at + 1] for at, letter in enumerate(path) if letter == "/")]


def _spellings(path: str) -> list[str]:
    """List a path's Unicode forms. A Mac and a Linux machine may see one share's accents composed or not."""
    return list(dict.fromkeys([path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)]))
