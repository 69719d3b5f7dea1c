"""Profiling a new song on the player itself, with the exported model."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from segue import commit, layout
from segue._kernel import ffi, lib
from segue.analysis import cue
from segue.analysis.decode import decode
from segue.analysis.features import Features, analyse
from segue.analysis.identity import Artists, credit, describe, name_of
from segue.analysis.model import Model, Weights
from segue.analysis.signature import is_same_recording, likeness, same_length, sign
from segue.analysis.tags import read_tags_and_sheet
from segue.details import Details
from segue.errors import SegueError, UnusableAudioError
from segue.history import History
from segue.lookup import relative_to, tracks_of
from segue.open_export import OpenExport
from segue.reader import Export
from segue.song import Song
from segue.text import simplify
from segue.words import genre_word

_THREADS = ThreadpoolController()
_TWINS = 4  # nearest songs among which a file's other self is looked for


def add(library: OpenExport, path: str) -> Song:
    """Profile a file and add it to the open export.

    A file that the library already has is left as it is: `segue sync` notices changed files. A file that was
    moved, or is a copy of another, joins that one's recording.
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
    with library.lock:
        if tracks := tracks_of(library.export(), relative):
            return tracks[0]
    tags, sheet = read_tags_and_sheet(file)
    try:
        audio = decode(file)
    except UnusableAudioError as error:
        raise UnusableAudioError(f"{relative}: {error}") from error
    if _is_album(file, sheet, audio.duration):
        raise SegueError(f"{relative} is an album with a CUE sheet. Run `segue sync`, which makes each track a song.")
    song_id = int.from_bytes(os.urandom(8)) or 1
    with library.lock:
        lead = simplify(credit(tags)[0]).split()[:1]
        artists = Artists(name for song in (library.export().holding(lead) if lead else ()) for name in song.artists)

    def change(export: Export) -> Song | None:
        if export.index_of_path(relative) is not None:
            return None
        model = Model.from_bytes(export.binary("model", export.head.model_crc))
        weights = Weights.from_bytes(export.binary("weights", export.head.weights_crc))
        features = np.stack([analyse(audio, model.network)])
        tempo, energy = float(features["tempo"][0]), float(features["energy"][0])
        details = _worded(describe(song_id, relative, tags, audio.duration, tempo, energy, artists), model, features)
        sound = weights.quantise(model.embed(features)).tobytes()
        if twin := _twin(export, library.music, details, sound, features):
            is_copy = Path(library.music, export.song(twin.original).file).is_file()
            joined = replace(details, recording=twin.recording, is_copy=is_copy)
            append(export, joined, sound, twin.original if is_copy else None)
        else:
            append(export, details, sound)
        library.recheck()
        return twin

    # As in a scan: the products are small, and on a busy machine more threads only spin while they wait for each other.
    with _THREADS.limit(limits=1, user_api="blas"):
        twin = library.write(change)
    song, history = library.find(relative), History(library)
    if twin and (opinion := history.opinion(twin)).banned:
        history.ban(song)
    elif twin and opinion.loved:
        history.love(song)
    return song


def _is_album(file: Path, embedded: str, duration: float) -> bool:
    """Tell whether a sheet in a file, or of its name, divides it. Only the times matter, so any encoding will do."""
    beside = (path for path in (file.with_suffix(".cue"), Path(f"{file}.cue")) if path.is_file())
    texts = (embedded, *(path.read_bytes().replace(b"\0", b"").decode("latin-1") for path in beside))
    return any(
        sheet and len(sheet.tracks) > 1 and cue.fits(sheet.tracks, duration) for sheet in map(cue.embedded, texts)
    )


def _worded(song: Details, model: Model, features: Features) -> Details:
    """Give a song its words, and a guess at its genre if neither it nor its library has tags to go by."""
    (words,) = model.words(features)
    has_genres = "genre" in model.classifiers and model.classifiers["genre"].trust > 0
    guess = "" if song.genre or has_genres else genre_word(words).title()
    return replace(song, words=words, genre=song.genre or guess, genre_is_guess=bool(guess))


def _twin(export: Export, music: str, song: Details, sound: bytes, features: Features) -> Song | None:
    """Find a song of the export that is the same recording as a new one.

    If its file is still there, the two are compared by signature. If it has gone, its profile or its name must do.
    """
    name = name_of(song.artist, song.title)
    for index, distance in _nearest(export, sound)[:_TWINS]:
        other = export.song(index)
        if not same_length(other.duration, song.duration):
            continue
        file, other_name = Path(music, other.file), name_of(other.artist, other.title)
        if distance == 0 or (not file.is_file() and name.work and name == other_name):
            return other
        with suppress(OSError, UnusableAudioError):
            alike = likeness(sign(features), sign(np.stack([analyse(decode(file, other.start, other.end))])))
            if is_same_recording(alike.item(), [name], [other_name]):
                return other
    return None


def _nearest(export: Export, sound: bytes) -> list[tuple[int, int]]:
    """List the songs nearest to a sound, each with its squared distance."""
    matches = ffi.new("segue_match[]", layout.NEIGHBOURS)
    target = ffi.from_buffer("int8_t[]", sound)
    found = export.check(lib.segue_sound_nearest(export.kernel, target, lib.SEGUE_NO_SONG, matches, len(matches), 0))
    return [(match.song, match.distance) for match in matches[0:found]]


def append(export: Export, song: Details, sound: bytes, original: int | None = None) -> None:
    """Write a song's record, then commit it. Call it under the write lock. A copy names its `original`."""
    if export.head.added >= layout.MAX_ADDED:
        raise SegueError(f"{layout.MAX_ADDED} songs have been added here, the most there can be. Run `segue sync`.")
    distances = [distance for _, distance in _nearest(export, sound)]
    hub = layout.hub_term(sum(distances) / len(distances), export.header.widest)
    traits = layout.pack_traits(song, export.mix_number(song.genre))
    record = sound + hub.to_bytes(2, "little") + traits + layout.pack_names(song, original)
    record = layout.seal(record.ljust(layout.ADDED_STRIDE - 4, b"\0"))
    commit.write_at(export.path("added"), export.head.added * layout.ADDED_STRIDE, record)
    commit.commit(
        export.directory, export.head._replace(sequence=export.head.sequence + 1, added=export.head.added + 1)
    )
