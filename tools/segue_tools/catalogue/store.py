"""The desktop's record of one music folder: what it remembers of each file, kept in tinydb."""

import json
import os
import secrets
import shutil
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from tinydb import Storage, TinyDB
from tinydb.middlewares import CachingMiddleware

from segue.analysis.features import WITH_NETWORK, Features
from segue.analysis.identity import NO_OTHERS, Artists, artist_key, credit, describe
from segue.analysis.musicnn import Network
from segue.analysis.tags import Tags
from segue.details import Details
from segue.errors import SegueError
from segue_tools import musicnn
from segue_tools.catalogue.cache import FeatureCache
from segue_tools.files import refuse_later, replace_file
from segue_tools.home import all_synced, choose_music, state_folder
from segue_tools.messages import QUIET, Progress

_TAG_NAMES = Tags.__slots__
_REPEATING = {"artist", "album", "album_artist", "genre", "mood"}  # each value is kept in memory once

FILE = "catalogue.json"
_FORMAT = 2  # format 1 has a document for each song, which takes four times as long to read

_Tables = dict[str, dict[str, Any]]


_SAMPLE = 20


@dataclass(frozen=True, slots=True)
class Entry:
    """A song."""

    path: str  # relative, forward slashes
    stamp: str  # the file's size and times when it was read
    audio: int  # fingerprint of its sound, and the key of its features
    duration: float
    tempo: float
    energy: float
    tags: Tags
    id: int = 0  # 0 until a scan ends
    other_ids: tuple[int, ...] = ()  # by which some export may know it
    gone_since: int = 0  # Unix time; 0 while the file is there
    recording: int = 0  # shared by all files of one performance; 0 until a scan ends
    file: str = ""  # these three place a track of a CUE sheet, as in Details; the stamp is that file's
    start: float = 0.0
    end: float = 0.0

    @property
    def size(self) -> int:
        return int(self.stamp.partition(" ")[0])

    @property
    def artist_key(self) -> str:
        return artist_key(credit(self.tags)[0])

    def details(self, artists: Artists = NO_OTHERS) -> Details:
        details = describe(self.id, self.path, self.tags, self.duration, self.tempo, self.energy, artists)
        return replace(details, file=self.file, start=self.start, end=self.end) if self.file else details

    def to_document(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "stamp": self.stamp,
            "audio": self.audio,
            "duration": self.duration,
            "tempo": self.tempo,
            "energy": self.energy,
            "tags": {name: value for name in _TAG_NAMES if (value := getattr(self.tags, name))},
            "id": self.id,
            "other_ids": self.other_ids,
            "gone_since": self.gone_since,
            "recording": self.recording,
            **({"file": self.file, "start": self.start, "end": self.end} if self.file else {}),
        }

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Self:
        tags = document["tags"]
        if "artists" in tags:
            tags = {**tags, "artists": tuple(tags["artists"])}
        return cls(**{**document, "tags": Tags(**tags), "other_ids": tuple(document["other_ids"])})


@dataclass(frozen=True, slots=True)
class LeftOut:
    """A file that is no song."""

    path: str
    stamp: str  # the verdict stands while this matches the file; empty if the next scan should try again
    reason: str  # "kind" or "kind: detail"
    file: str = ""  # for a CUE sheet or one of its tracks, the audio file whose stamp that is

    @property
    def kind(self) -> str:
        return self.reason.partition(":")[0]

    def to_document(self) -> dict[str, Any]:
        return {"path": self.path, "stamp": self.stamp, "reason": self.reason, "file": self.file}


Reading = Entry | LeftOut
_Record = TypeVar("_Record", Entry, Tags)


@dataclass(frozen=True)
class Survey:
    """What a scan noticed beside songs. Paths are relative."""

    left_out: list[LeftOut] = field(default_factory=list)
    ignored: dict[str, str] = field(default_factory=dict)  # file or folder -> the marker or rule that hides it
    unavailable: dict[str, str] = field(default_factory=dict)  # folder or link -> why; its songs are kept
    mounts: list[str] = field(default_factory=list)  # folders on another drive than their parent
    cue_albums: list[str] = field(default_factory=list)  # files that a CUE sheet divides into songs
    spoken: list[str] = field(default_factory=list)  # podcasts and audiobooks
    idle_rules: list[str] = field(default_factory=list)  # of .segueignore files, which match nothing


@dataclass(frozen=True)
class Growth:
    """New songs in a catalogue whose other songs are just as they were."""

    since: str  # the revision before
    rows: list[int]


class Catalogue:
    """`songs` are the usable songs in order of path; a row is a place in that list."""

    def __init__(self, music: Path) -> None:
        self.music = music.resolve()
        self.state = state_folder(music)
        self.songs: list[Entry] = []
        self.gone: list[Entry] = []  # kept for their ids, in case they come back
        self.survey = Survey()
        self.revision = ""  # changes whenever the songs do; empty before the first scan ends
        self.growth: Growth | None = None  # if this process's last change to the songs only added some
        self.damaged = False
        try:
            self._load()
        except (ValueError, KeyError, TypeError, AttributeError, IndexError):
            self.damaged = True
        self.cache, self.activations = FeatureCache(self.state), FeatureCache(self.state, "activations")

    def read(self, rows: Sequence[int] | NDArray[np.integer]) -> Features:
        """Read these songs' features, with the network's activations if it has heard them all."""
        keys = [self.songs[row].audio for row in rows]
        if not all(key in self.activations.rows for key in keys):
            return self.cache.read(keys)
        joined = np.empty(len(keys), WITH_NETWORK)
        for part in (self.cache.read(keys), self.activations.read(keys)):
            joined[list(part.dtype.names or ())] = part
        return joined

    def network(self) -> Network | None:
        """Return the installed network, once it has heard every song. Some may be on a drive that is unplugged."""
        return musicnn.installed() if all(song.audio in self.activations.rows for song in self.songs) else None

    def row_of(self, id: int) -> int | None:
        """Find the row of the song that has, or once had, this id."""
        return self._rows.get(id)

    def recording_of(self, id: int) -> int | None:
        """Find the recording of the song that has, or once had, this id, even if its file has gone."""
        return self._recordings.get(id)

    def save(self, songs: list[Entry], gone: list[Entry], survey: Survey) -> None:
        revision = self.revision if self.revision and _same_songs(self.songs, songs) else secrets.token_hex(8)
        with _database(self.state / FILE) as database:
            database.storage.write({})  # every table is written afresh, so the old file need not be parsed
            database.table("about").insert({"format": _FORMAT, "music": str(self.music), "revision": revision})
            database.table("survey").insert(asdict(survey))
            database.table("songs").insert(_to_columns(songs))
            database.table("gone").insert(_to_columns(gone))
        if revision != self.revision:
            self.growth = _growth(self.revision, self.songs, songs) if gone == self.gone else None
        self.songs, self.gone, self.survey, self.revision, self.damaged = songs, gone, survey, revision, False
        for index in ("_rows", "_recordings"):
            self.__dict__.pop(index, None)

    @cached_property
    def _recordings(self) -> dict[int, int]:
        every = (*self.gone, *self.songs)
        return {id: entry.recording or entry.id for entry in every for id in (entry.id, *entry.other_ids)}

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {id: row for row, entry in enumerate(self.songs) for id in (entry.id, *entry.other_ids)}

    def _load(self) -> None:
        if not (self.state / FILE).exists():
            return
        with _database(self.state / FILE) as database:
            about = database.table("about").all()[0]
            refuse_later(self.state / FILE, about, _FORMAT)
            survey = database.table("survey").all()[0]

            def entries(table: str) -> list[Entry]:
                documents = database.table(table).all()
                return _from_columns(documents[0]) if about["format"] > 1 else list(map(Entry.from_document, documents))

            self.songs, self.gone, self.survey, self.revision = (
                entries("songs"),
                entries("gone"),
                Survey(**{**survey, "left_out": [LeftOut(**document) for document in survey["left_out"]]}),
                about["revision"],
            )


def _same_songs(old: Sequence[Entry], new: Sequence[Entry]) -> bool:
    """Tell whether two lists hold the same songs. A file that was only touched is the same song."""
    return len(old) == len(new) and all(a is b or replace(a, stamp=b.stamp) == b for a, b in zip(old, new, strict=True))


def _growth(revision: str, old: Sequence[Entry], new: Sequence[Entry]) -> Growth | None:
    """Find the rows of the new songs, or return None if any old one has changed or gone."""
    unchanged = set(map(id, old))  # entries are frozen, so a scan keeps the very objects
    rows = [row for row, song in enumerate(new) if id(song) not in unchanged]
    return Growth(revision, rows) if len(new) - len(rows) == len(old) else None


def _to_columns(entries: Sequence[Entry]) -> dict[str, Any]:
    """Make a list of each field's values. A field that is empty in every entry is left out."""

    def columns(records: Sequence[object], names: Iterable[str]) -> dict[str, list[Any]]:
        return {name: column for name in names if any(column := list(map(attrgetter(name), records)))}

    tags = columns([entry.tags for entry in entries], _TAG_NAMES)
    return {**columns(entries, [name for name in Entry.__slots__ if name != "tags"]), "tags": tags}


def _from_columns(columns: dict[str, Any]) -> list[Entry]:
    count = len(columns.get("path", ()))
    tags = _fill(Tags(), columns["tags"], count)
    return _fill(Entry("", "", 0, 0.0, 0.0, 0.0, Tags()), {**columns, "tags": tags}, count)


def _fill(empty: _Record, columns: dict[str, list[Any]], count: int) -> list[_Record]:
    """Make records from columns, a field at a time: a frozen class's own constructor takes five times as long."""
    kind = type(empty)
    records = list(map(object.__new__, [kind] * count))
    for name in kind.__slots__:
        usual = getattr(empty, name)
        column = columns.get(name) or [usual] * count
        if len(column) != count:
            raise ValueError(f"{len(column)} values of {name} for {count} songs")
        if isinstance(usual, tuple):
            column = list(map(tuple, column))
        elif name in _REPEATING:
            column = list(map(sys.intern, column))
        deque(map(getattr(kind, name).__set__, records, column), maxlen=0)
    return records


def _database(path: Path) -> TinyDB:
    """Open a database that is read once, and written once as it closes."""
    return TinyDB(path, storage=CachingMiddleware(_ReplacingStorage))  # type: ignore[no-untyped-call]


class _ReplacingStorage(Storage):
    """tinydb's own storage writes in place, and a kill halfway leaves no catalogue at all."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> _Tables:
        tables: _Tables = json.loads(self._path.read_bytes())
        return tables

    def write(self, data: _Tables) -> None:
        replace_file(self._path, json.dumps(data, separators=(",", ":")).encode())


def read_catalogue(music: Path | None = None) -> Catalogue:
    """Read the catalogue as the last scan left it. None means the library that was synced last."""
    return require_songs(Catalogue(choose_music(music)))


def require_songs(catalogue: Catalogue) -> Catalogue:
    if catalogue.damaged:
        raise SegueError(f"The catalogue of {catalogue.music} is damaged. Run `segue sync` to rebuild it.")
    if not catalogue.songs:
        raise SegueError(f"No songs of {catalogue.music} have been analysed. Run `segue sync` on that folder.")
    return catalogue


@contextmanager
def edit_catalogue(music: Path, progress: Progress = QUIET) -> Iterator[Catalogue]:
    """Yield the catalogue, empty if there is none, with the library's desktop state locked. A second caller waits."""
    state = state_folder(music)
    state.mkdir(parents=True, exist_ok=True)
    lock = FileLock(state / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        progress.say(f"Another Segue is working on {music}. Waiting for it to finish.")
        lock.acquire()
    try:
        yield Catalogue(music)
    finally:
        lock.release()


def follow_move(catalogue: Catalogue, progress: Progress) -> Catalogue:
    """Give a folder never scanned before the state of the latest one that has the same songs: it is a move or a copy.

    The state is copied, not moved: the other folder may stay in use, or only be unplugged.
    """
    if catalogue.revision or catalogue.damaged:
        return catalogue
    for music in dict.fromkeys(synced.music for synced in all_synced()):
        if music != catalogue.music and _holds(catalogue.music, former := Catalogue(music)):
            what = "the library that was" if _has_vanished(music) else "a copy of the library"
            progress.say(f"This is {what} at {music}. Its analysis and settings are carried over.")
            others = shutil.ignore_patterns(FILE, "lock", "index")
            shutil.copytree(former.state, catalogue.state, ignore=others, dirs_exist_ok=True)
            moved = Catalogue(catalogue.music)
            moved.save(former.songs, former.gone, former.survey)  # last, so that a stopped copy starts again
            return moved
    return catalogue


def _has_vanished(music: Path) -> bool:
    try:
        return not os.listdir(music)
    except OSError:
        return True


def _holds(music: Path, former: Catalogue) -> bool:
    sample = former.songs[:: len(former.songs) // _SAMPLE + 1]
    same = sum(
        (file := music / (song.file or song.path)).is_file() and file.stat().st_size == song.size for song in sample
    )
    return 2 * same > len(sample)
