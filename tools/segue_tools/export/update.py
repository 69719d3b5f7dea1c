"""Bringing a library's export up to date: which folder gets it, which songs go in, and whether it need be written."""

import errno
import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import segue
from segue import layout
from segue.analysis.identity import Artists, credits_in
from segue.analysis.model import Model
from segue.details import Details
from segue.errors import SegueError
from segue.layout import FOLDER
from segue.verify import verify
from segue_tools.catalogue.ids import adopt, displaced
from segue_tools.catalogue.recordings import mark_copies
from segue_tools.catalogue.store import Catalogue, Entry
from segue_tools.catalogue.values import song_values, song_words
from segue_tools.export.songs import POCKET_SONGS
from segue_tools.export.write import append_to_export, write_export
from segue_tools.files import replace_file, writing_in
from segue_tools.history.journal import NAME as JOURNAL
from segue_tools.history.journal import Journal
from segue_tools.home import Synced, state_folder
from segue_tools.labels.genres import genres_in
from segue_tools.labels.guesses import name_genres
from segue_tools.labels.sets import load_choices, tagged_entries
from segue_tools.messages import Progress
from segue_tools.teach.lesson import weights_for

_RECORD = "exported.json"  # by folder: what went into its last export, and what came out
_MOST_APPENDED = 256  # songs; then the next sync writes a whole export


def choose_destination(music: Path, *, to: Path | None = None, index: Path | None = None, probe: bool = True) -> Synced:
    """Choose the player's music folder, the index folder, or the music folder; if that is read-only, the desktop's own.

    Unless `probe`, a folder's permissions are taken at their word, and nothing is touched.
    """
    music = music.resolve()
    if to and index:
        raise SegueError("Give --to or --index, not both: each names the folder that gets .segue/.")
    if to and not to.is_dir():
        raise SegueError(f"{to} is not a folder. Plug the player in, and name its music folder.")
    folder = (to or index or music).resolve()
    if _is_writable(folder, probe):
        return Synced(music, folder, player=to is not None and folder != music)
    if to or index:
        raise SegueError(f"Cannot write in {folder}. Name another folder, or mount this one for writing.")
    return Synced(music, fallback_folder(music))


def fallback_folder(music: Path) -> Path:
    return state_folder(music) / "index"


def _is_writable(folder: Path, probe: bool) -> bool:
    nearest = next(place for place in (folder / FOLDER, folder, *folder.parents) if place.exists())
    if not nearest.is_dir():
        raise SegueError(f"{nearest} is a file, where Segue needs a folder. Move it, or use --index.")
    if not probe:
        return os.access(nearest, os.W_OK)
    # Windows and network shares promise more than they allow, so only trying tells.
    lock, trial = folder / FOLDER / "lock", nearest / ".segue-probe"
    try:
        if lock.is_file():
            lock.open("ab").close()
        else:
            trial.touch()
            trial.unlink(missing_ok=True)
        return True
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC):
            return error.errno == errno.ENOSPC  # a full disk gets its own message
        raise


@dataclass(frozen=True)
class Contents:
    """Rows of the desktop's catalogue, then the songs that are only on the player, which `own` has analysed."""

    rows: Sequence[int]  # one comes twice if a player holds two copies
    paths: Sequence[str]
    ids: Sequence[int]
    own: Catalogue | None = None
    own_songs: Sequence[Entry] = ()  # with the ids and recordings that they are exported under
    tracks: Mapping[str, tuple[str, float, float]] | None = None  # a player's own file, start and end, by path


def whole_library(catalogue: Catalogue, known: Mapping[str, int], folder: Path) -> Contents:
    """Choose every song, by the id that the export has for it. The catalogue learns the ids that it lacked.

    `known` holds the ids, by path, of the export in `folder` that is about to be replaced.
    """
    exported = {row: id for row, song in enumerate(catalogue.songs) if (id := known.get(song.path))}
    changed = {id: song for row, id in exported.items() if (song := catalogue.songs[row]).id != id}
    others = displaced(folder, {id: s for id, s in changed.items() if not catalogue.recording_of(id)})
    rows = {row: id for row, id in exported.items() if id not in others} if others else exported
    songs = adopt(catalogue.songs, catalogue.gone, rows) if changed else catalogue.songs
    if changed and any(new is not old for new, old in zip(songs, catalogue.songs, strict=True)):
        catalogue.save(songs, catalogue.gone, catalogue.survey)
    theirs = set(known.values())
    ids = [
        song.id if song.id in theirs else next((id for id in song.other_ids if id in theirs), song.id) for song in songs
    ]
    return Contents(range(len(songs)), [song.path for song in songs], ids)


def describe_all(
    catalogue: Catalogue, contents: Contents, model: Model, values: NDArray[np.float64]
) -> tuple[list[Details], NDArray[np.float64]]:
    """Collect the details and values of an export's songs. Genres are classed and guessed over the whole library."""
    entries, rows = catalogue.songs, list(contents.rows)
    paths, ids = list(contents.paths), list(contents.ids)
    words = song_words(catalogue, model)
    if (own := contents.own) and contents.own_songs:
        row_of = {song.path: row for row, song in enumerate(own.songs)}
        own_rows = [row_of[song.path] for song in contents.own_songs]
        rows += range(len(entries), len(entries) + len(contents.own_songs))
        paths += [song.path for song in contents.own_songs]
        ids += [song.id for song in contents.own_songs]
        words += map(song_words(own, model).__getitem__, own_rows)
        own_values = song_values(own, model)[own_rows]
        entries, values = [*entries, *contents.own_songs], np.concatenate([values, own_values])
    genres = name_genres(tagged_entries(entries), load_choices(catalogue.state), values, model.groups, words)
    as_tagged = {tag: (tag, *tag.split(";"), *genres_in(tag)) for tag in {entry.tags.genre for entry in entries}}
    artists = Artists(credit for entry in entries for credit in credits_in(entry.tags))
    songs = [
        replace(
            entries[row].details(artists),
            id=id,
            path=path,
            genre=genres[row][0],
            tagged_genres=as_tagged[entries[row].tags.genre],
            genre_is_guess=genres[row][1],
            recording=entries[row].recording,
            words=words[row],
        )
        for row, path, id in zip(rows, paths, ids, strict=True)
    ]
    if contents.tracks is not None:  # the player may have in one file what the desktop has in many, or the reverse
        for row, song in enumerate(songs):
            if song.file or song.path in contents.tracks:
                file, start, end = contents.tracks.get(song.path, ("", 0.0, 0.0))
                songs[row] = replace(song, file=file, start=start, end=end)
    mark_copies(songs, [entries[row] for row in rows])
    return songs, values[rows]


@dataclass(frozen=True)
class ExportReport:
    songs: int
    written: bool
    mended: bool  # the export before was damaged


def update_export(
    catalogue: Catalogue,
    contents: Contents,
    model: Model,
    synced: Synced,
    progress: Progress,
    *,
    stars: Mapping[int, int] | None = None,
    stand_in: Path | None = None,
) -> ExportReport:
    """Write the export, unless it already holds just what would be written.

    `stars` are imported ratings, by row, for songs whose tags have none. With a `stand_in`, a copy of the real
    folder, only that is written.
    """
    folder = stand_in or synced.folder
    weights = weights_for(catalogue, model, progress)
    model_bytes, weights_bytes = model.to_bytes(), weights.to_bytes()
    stars = stars or {}
    rated = {id: stars[row] for id, row in zip(contents.ids, contents.rows, strict=True) if row in stars}
    recipe = _digest(load_choices(catalogue.state), sorted(rated.items()), layout.VERSION, model_bytes, weights_bytes)
    held = f"{catalogue.revision} {_held(contents)}" if synced.player else catalogue.revision
    count = len(contents.ids) + len(contents.own_songs)
    records = _records(catalogue)
    is_whole = not verify(folder)
    unchanged = [recipe, _outcome(folder)] if is_whole else None
    held_before, *before = records.get(str(synced.folder)) or [""]
    if before == unchanged and held_before == held:
        return ExportReport(count, written=False, mended=False)

    values = song_values(catalogue, model, progress)
    progress.begin("Exporting")
    existed = (folder / FOLDER / "head").exists()
    growth = catalogue.growth
    if (
        growth
        and before == unchanged
        and held_before == growth.since
        and _can_append(folder, [catalogue.songs[row] for row in growth.rows])
    ):
        rows = growth.rows
        new = Contents(rows, [contents.paths[row] for row in rows], [contents.ids[row] for row in rows])
        songs, values = describe_all(catalogue, new, model, values)
        with writing_in(folder):
            append_to_export(folder, songs, weights.quantise(values))
    else:
        songs, values = describe_all(catalogue, contents, model, values)
        songs = [replace(song, rating=song.rating or rated[song.id]) if song.id in rated else song for song in songs]
        with writing_in(folder):
            write_export(
                folder,
                songs,
                weights.quantise(values),
                groups=weights.groups(model),
                model=model_bytes,
                weights=weights_bytes,
                music=None if synced.player or synced.folder == synced.music else synced.music,
            )
    if not stand_in:
        records[str(folder)] = [held, recipe, _outcome(folder)]
        replace_file(catalogue.state / _RECORD, json.dumps(records).encode())
    return ExportReport(count, written=True, mended=existed and not is_whole)


def _can_append(folder: Path, new: Sequence[Entry]) -> bool:
    """Tell whether a few new songs can join a large export as added ones, which spares laying all of it out again.

    Every search reads the added songs, so a pocket player's export never takes them. Nor do copies, or songs of which
    the history already knows, since only a whole export works out what follows from those.
    """
    with segue.open(folder) as library:
        export = library.export()
        if export.header.songs <= POCKET_SONGS or export.head.added + len(new) > _MOST_APPENDED:
            return False
    heard_of = Journal(folder / FOLDER / JOURNAL, in_memory=True).events["song"]
    ids = np.array([song.id for song in new], np.uint64)
    return all(song.recording == song.id for song in new) and not np.isin(ids, heard_of).any()


def _held(contents: Contents) -> str:
    """Sum up which songs a player holds, and what it calls them."""
    own = contents.own.revision if contents.own else ""
    own_ids = [(song.id, song.recording) for song in contents.own_songs]
    return _digest(own, own_ids, contents.tracks, *map(list, (contents.rows, contents.paths, contents.ids)))


def _digest(*parts: object) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part if isinstance(part, bytes) else ascii(part).encode())
    return digest.hexdigest()


def _outcome(folder: Path) -> str:
    """Sum an export up in a text that changes when a song is added on the player, or another desktop exports."""
    with segue.open(folder) as library:
        head = library.export().head
    return f"{head.generation} {head.added} {head.songs_crc} {head.model_crc} {head.weights_crc}"


def _records(catalogue: Catalogue) -> dict[str, list[str]]:
    try:
        return dict(json.loads((catalogue.state / _RECORD).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}
