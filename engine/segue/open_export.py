"""The export that is open now. Histories, radios and playlists stand on it, and it follows each new one."""

import math
import os
import time
from _thread import RLock
from collections.abc import Callable
from typing import Self, TypeVar

from segue import layout
from segue._kernel import ffi, lib
from segue.errors import SegueError, SongNotFoundError
from segue.lookup import copies, find, find_all
from segue.reader import Export
from segue.song import Song, SongName

Result = TypeVar("Result")

_RECHECK_SECONDS = 0.01  # less than any export takes


class OpenExport:
    """The songs of the newest export in a folder. It may be shared between threads."""

    def __init__(self, folder: str | os.PathLike[str], *, mapped: bool = True) -> None:
        folder = os.path.abspath(folder)
        self.folder = os.path.dirname(folder) if os.path.basename(folder) == layout.FOLDER else folder
        self.lock = RLock()  # the kernel serves one call at a time
        self._export: Export | None = Export(os.path.join(self.folder, layout.FOLDER), mapped=mapped)
        self._checked = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self.lock:
            export, self._export = self._export, None
            if export:
                export.close()

    def __len__(self) -> int:
        with self.lock:
            return int(self.export().kernel.songs)

    @property
    def generation(self) -> int:
        """Rises with each export."""
        with self.lock:
            return self.export().head.generation

    @property
    def music(self) -> str:
        """The folder that songs' paths start from."""
        with self.lock:
            return self.export().music or self.folder

    @property
    def groups(self) -> tuple[str, ...]:
        """What each byte of sound describes: timbre, rhythm and so on."""
        with self.lock:
            return self.export().groups

    def songs(self) -> list[Song]:
        """List every song, in the order of `Song.index`."""
        with self.lock:
            return list(self.export().each_song())

    def song_at(self, index: int) -> Song:
        with self.lock:
            return self.export().song(index)

    def song_with_path(self, path: str) -> Song | None:
        """Find the song with exactly this relative path."""
        with self.lock:
            export = self.export()
            return None if (index := export.index_of_path(path)) is None else export.song(index)

    def song_with_id(self, song_id: int) -> Song | None:
        with self.lock:
            export = self.export()
            return None if (index := export.index_of_id(song_id)) is None else export.song(index)

    def find(self, song: SongName) -> Song:
        """Find the one song that answers to this name."""
        with self.lock:
            export = self.export()
            return export.song(self.index_in(export, song))

    def find_all(self, song: SongName) -> list[Song]:
        """Find every file of the one song that answers to this name, in any format.

        Words stand for that artist's song on any album. A path stands for its recording.
        """
        with self.lock:
            if isinstance(song, Song):
                return self.copies(song)
            export = self.export()
            return find_all(export, export.music or self.folder, os.fspath(song))

    def copies(self, song: SongName) -> list[Song]:
        """List all the files of a song's recording, the best first."""
        with self.lock:
            export = self.export()
            return copies(export, export.song(self.index_in(export, song)))

    def sound(self, song: SongName) -> bytes:
        """Return the song's 64 signed bytes."""
        with self.lock:
            export = self.export()
            return export.profile(self.index_in(export, song))[: layout.SOUND_BYTES]

    def distance(self, a: SongName, b: SongName) -> float:
        """Measure how far apart two songs sound, as in `Match.distance`."""
        with self.lock:
            squared = lib.segue_sound_distance(*(ffi.from_buffer("int8_t[]", self.sound(song)) for song in (a, b)))
            return math.sqrt(squared / self.export().header.scale)

    # What follows is for the engine's other modules, which hold `lock` while they use it.

    def export(self) -> Export:
        """Return the newest export."""
        export = self._export
        if export is None:
            raise SegueError("The library is closed. Open it again.")
        now = time.monotonic()
        if now - self._checked > _RECHECK_SECONDS:
            if not export.is_current():
                stale, export = export, Export(export.directory, mapped=export.mapped)
                self._export = export
                stale.close()
            self._checked = now
        return export

    def write(self, change: Callable[[Export], Result]) -> Result:
        """Make a change to the newest export, while no other process does."""
        with self.lock:
            export = self._export or self.export()
            while True:
                with export.write_lock():
                    if export.is_current():
                        self._checked = time.monotonic()
                        return change(export)
                self.recheck()
                export = self.export()

    def recheck(self) -> None:
        self._checked = -math.inf

    def index_in(self, export: Export, song: SongName) -> int:
        if not isinstance(song, Song):
            return find(export, export.music or self.folder, os.fspath(song))
        if (index := export.index_of_song(song)) is None:
            if export.is_overwritten():
                raise export.damaged()
            raise SongNotFoundError(f"{song.path} is no longer in this library.")
        return index
