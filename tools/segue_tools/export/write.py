"""One export, from songs and sounds to the commit."""

import contextlib
import functools
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import segue
from segue import commit, layout
from segue.details import Details
from segue.errors import SegueError
from segue.layout import Head
from segue_tools.export.former import last_generation
from segue_tools.export.songs import Sounds, build_songs
from segue_tools.history.merge import next_history
from segue_tools.history.standing import Songs


def write_export(
    folder: Path,
    songs: Sequence[Details],
    sound: Sounds,
    *,
    groups: Sequence[str],
    model: bytes,
    weights: bytes,
    music: Path | None = None,
    reach: int | None = None,
) -> None:
    """Write `folder/.segue/`, with a history made from its journal. Until the commit, readers get the export before.

    `music` is where the songs' paths start, if not at `folder`. `reach` overrides how many songs a search reads.
    """
    _check(songs, sound, groups)
    directory = folder / layout.FOLDER
    last_generation(directory)  # refuses a later Segue's files before the work, not after
    about = layout.pack_about(list(groups), os.path.abspath(music) if music else "")
    built = build_songs(songs, sound, about, reach)
    directory.mkdir(parents=True, exist_ok=True)
    numbered = Songs.with_room(built.ids, built.originals)
    recordings = [(song.id, song.recording) for song in songs if song.recording]
    with contextlib.closing(commit.WriteLock(str(directory))) as lock, lock:
        generation = last_generation(directory) + 1
        with next_history(directory, numbered, recordings, generation) as (idle, history):
            files = {"history": history, "songs": built.to_bytes(generation), "model": model, "weights": weights}
            _commit(directory, idle, generation, {**files, "added": b""})


def append_to_export(folder: Path, songs: Sequence[Details], sound: Sounds) -> None:
    """Add songs to the export in `folder` one by one, as `library.add()` does."""
    from segue.adding import append  # late: it brings the analysis with it

    with segue.open(folder) as library:
        for song, row in zip(songs, sound, strict=True):
            library.write(functools.partial(append, song=song, sound=row.tobytes()))


def _commit(directory: Path, slot: int, generation: int, files: dict[str, bytes]) -> None:
    """Write the idle slot's files, and then the head that makes it the live one."""
    for kind, data in files.items():
        path = directory / layout.slot_name(kind, slot)
        commit.retire(str(path))  # a reader two exports behind may still have the old file mapped
        commit.write_at(str(path), 0, data)
    (directory / "head").touch()
    commit.sync_directory(str(directory))
    head = commit.read_head(str(directory))
    checksums = (zlib.crc32(files[kind]) for kind in ("songs", "model", "weights"))
    new_head = Head(head.sequence + 1 if head else 1, generation, slot, 0, *checksums)
    commit.commit(str(directory), new_head._replace(salt=int.from_bytes(os.urandom(4))))


def _check(songs: Sequence[Details], sound: Sounds, groups: Sequence[str]) -> None:
    if not 0 < len(songs) <= layout.MAX_SONGS:
        raise SegueError(f"A library holds from 1 to {layout.MAX_SONGS:,} songs, not {len(songs):,}.")
    if sound.dtype != np.int8 or sound.shape != (len(songs), layout.SOUND_BYTES) or len(groups) != layout.SOUND_BYTES:
        raise ValueError(f"each song needs {layout.SOUND_BYTES} int8 values, and each value a group")
    if sound.min() < -layout.SOUND_LIMIT or sound.max() > layout.SOUND_LIMIT:
        raise ValueError(f"values must lie within ±{layout.SOUND_LIMIT}")
    if len({song.id for song in songs} - {0}) != len(songs):
        raise ValueError("each song needs an id of its own, other than 0")


@contextlib.contextmanager
def copy_of_export(folder: Path) -> Iterator[Path]:
    """Copy a folder's `.segue/` into a temporary one, for a dry run or the emulator to change."""
    with tempfile.TemporaryDirectory(prefix="segue-copy-", ignore_cleanup_errors=True) as temporary:
        copy = Path(temporary, layout.FOLDER)
        copy.mkdir()
        for file in filter(Path.is_file, (folder / layout.FOLDER).glob("*")):
            shutil.copyfile(file, copy / file.name)  # without its permissions: the library may be read-only
        yield copy.parent
