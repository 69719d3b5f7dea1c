"""Profiling a new song on the player itself, with the exported model."""

import os
from pathlib import Path

import numpy as np

from segue import commit, layout
from segue._kernel import ffi, lib
from segue.analysis.decode import decode
from segue.analysis.features import analyse
from segue.analysis.identity import describe
from segue.analysis.model import Model, Weights
from segue.analysis.tags import read_tags
from segue.details import Details
from segue.errors import SegueError, UnusableAudioError
from segue.lookup import relative_to
from segue.open_export import OpenExport
from segue.reader import Export
from segue.song import Song


def add(library: OpenExport, path: str) -> Song:
    """Profile a file and add it to the open export.

    A file that the library already has is left as it is: `segue sync` notices changed files.
    """
    in_music = os.path.join(library.music, path)
    relative = relative_to(library.music, in_music if os.path.exists(in_music) or not os.path.exists(path) else path)
    if relative is None:
        raise SegueError(f"{path} is outside the music folder. Move it into {library.music} first.")
    if known := library.song_with_path(relative):
        return known
    file = Path(library.music, relative)
    if not file.is_file():
        raise SegueError(f"{file}: no such file.")
    try:
        audio = decode(file)
    except UnusableAudioError as error:
        raise UnusableAudioError(f"{relative}: {error}") from error
    features = np.stack([analyse(audio)])
    song_id = int.from_bytes(os.urandom(8)) or 1
    tempo, energy = float(features["tempo"][0]), float(features["energy"][0])
    details = describe(song_id, relative, read_tags(file), audio.duration, tempo, energy)

    def change(export: Export) -> None:
        if export.index_of_path(relative) is None:
            model = Model.from_bytes(export.binary("model", export.head.model_crc))
            weights = Weights.from_bytes(export.binary("weights", export.head.weights_crc))
            append(export, details, weights.quantise(model.embed(features)).tobytes())
            library.recheck()

    library.write(change)
    return library.find(relative)


def append(export: Export, song: Details, sound: bytes) -> None:
    """Write a song's record, then commit it. Call it under the write lock."""
    if export.head.added >= layout.MAX_ADDED:
        raise SegueError(f"{layout.MAX_ADDED} songs have been added here, the most there can be. Run `segue sync`.")
    matches = ffi.new("segue_match[]", layout.NEIGHBOURS)
    target = ffi.from_buffer("int8_t[]", sound)
    found = export.check(lib.segue_sound_nearest(export.kernel, target, lib.SEGUE_NO_SONG, matches, len(matches), 0))
    hub = layout.hub_term(sum(matches[i].distance for i in range(found)) / found, export.header.widest)
    record = sound + hub.to_bytes(2, "little") + layout.pack_traits(song) + layout.pack_names(song)
    record = layout.seal(record.ljust(layout.ADDED_STRIDE - 4, b"\0"))
    commit.write_at(export.path("added"), export.head.added * layout.ADDED_STRIDE, record)
    commit.commit(
        export.directory, export.head._replace(sequence=export.head.sequence + 1, added=export.head.added + 1)
    )
