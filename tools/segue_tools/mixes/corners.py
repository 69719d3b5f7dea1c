"""The corners of a library: groups of songs that sound alike, each with a mix.

A song stays in the corner that it first came to, and a corner keeps its name, whatever is added, skipped or retrained.
The desktop keeps a record of that for each export, and a copy in `.segue/` passes it to another desktop.
"""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segue.layout import FOLDER
from segue_tools.clusters import Floats, Rows, cluster_means, k_means, nearest_centre
from segue_tools.files import replace_file
from segue_tools.home import home

Flags = NDArray[np.bool_]

_PLANNED, _MOST = 12, 16  # corners: of a large library, and once new kinds of music have come to it
_SMALLEST = 5  # songs
_FOUNDERS = (12, 100)  # songs that it takes to found a later corner: a usual corner's size, within these bounds
_STRANGE = 1.5  # times the usual squared distance from a corner's centre
_TIGHTER = 0.6  # strangers found a corner if that cuts their squared distance to this share
_SAMPLE = 4000  # songs that place the corners
_NO_CORNER = -1
_COPY = "mixes"

_SONG = np.dtype(
    [
        ("id", "<u8"),
        ("arrived", "<i4"),  # a day's ordinal; 0 for the songs of the first sync
        ("corner", "<i2"),  # a place in `Record.names`
        ("founder", "?"),  # others may yet leave to found a new corner
        ("there", "?"),  # at the last sync
    ]
)


@dataclass
class Record:
    songs: NDArray[Any] = field(default_factory=lambda: np.zeros(0, _SONG))  # all that were ever there, by id
    names: list[str] = field(default_factory=list)  # of every corner that there ever was
    about: dict[str, str] = field(default_factory=dict)  # a few words on each corner of the last sync

    def take_in(self, ids: NDArray[np.uint64], today: int) -> Rows:
        """Note that these songs, in order of id, are the ones there now. Returns their places in `songs`."""
        new = np.zeros(np.count_nonzero(unseen := ~np.isin(ids, self.songs["id"])), _SONG)
        new["id"], new["corner"] = ids[unseen], _NO_CORNER
        new["arrived"] = today if len(self.songs) else 0
        every = np.concatenate([self.songs, new])
        self.songs = every[np.argsort(every["id"], kind="stable")]
        self.songs["there"] = np.isin(self.songs["id"], ids)
        return np.searchsorted(self.songs["id"], ids)


def all_records() -> Iterator[Record]:
    return filter(None, map(_read, sorted((home() / "mixes").glob("*.npz"))))


def has_record(folder: Path) -> bool:
    return _path(folder).exists()


def load_record(folder: Path, ids: NDArray[np.uint64]) -> Record:
    """Find the record of the export in `folder`.

    Failing that, take one of much the same songs: a player may be plugged in at another path, or another desktop.
    """
    if own := _read(_path(folder)):
        return own

    def overlap(record: Record) -> float:
        theirs = record.songs["id"][record.songs["there"]]
        return np.count_nonzero(np.isin(theirs, ids)) / max(len(theirs), len(ids))

    best = max([*filter(None, [_read(folder / FOLDER / _COPY)]), *all_records()], key=overlap, default=None)
    return best if best and overlap(best) >= 0.5 else Record()


def save_record(folder: Path, record: Record) -> None:
    text = json.dumps({"names": record.names, "about": record.about})
    for path in (_path(folder), folder / FOLDER / _COPY):
        old = _read(path)
        if not (
            old and (old.names, old.about) == (record.names, record.about) and np.array_equal(old.songs, record.songs)
        ):
            np.savez(data := io.BytesIO(), songs=record.songs, text=text)
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, data.getvalue())


def _path(folder: Path) -> Path:
    return home() / "mixes" / f"{zlib.crc32(os.fsencode(folder.resolve())):08x}.npz"


def _read(path: Path) -> Record | None:
    """Read a record. A damaged one counts as none, since its copy or a fresh start can take its place."""
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            text = json.loads(str(arrays["text"]))
            return Record(arrays["songs"].astype(_SONG), list(text["names"]), dict(text["about"]))
    except (OSError, EOFError, ValueError, KeyError, TypeError, NotImplementedError, zipfile.BadZipFile):
        return None


def place_songs(
    record: Record,
    places: Rows,
    sound: Floats,
    usual: Flags,
    name: Callable[[Sequence[Rows], Collection[str]], list[str]],
    removed: Collection[str] = (),
) -> Rows:
    """Give each new song a corner, founding corners where there is need, and return the corner of each row of `sound`.

    `places` are the rows' places in the record, and only the `usual` rows shape a corner. `name` names new corners,
    given their rows and the names that are taken. The songs of a `removed` corner are lent to the nearest others.
    """
    corner, founder = record.songs["corner"][places].astype(np.intp), record.songs["founder"][places]
    while True:
        live = _live(corner, usual)
        if len(live):
            members = usual & np.isin(corner, live)
            centres = cluster_means(sound[members], corner[members])
            if (new := corner == _NO_CORNER).any():
                corner[new] = live[nearest_centre(sound[new], centres)]
            groups = _later_corners(sound, usual, founder, centres)
        else:
            groups = _gather(sound, np.flatnonzero(usual), _planned(usual), _SMALLEST) or [np.flatnonzero(usual)]
        if not groups:
            break
        for rows, title in zip(groups, name(groups, [record.names[each] for each in live]), strict=True):
            if title not in record.names:  # else music of that kind has come back
                record.names.append(title)
            corner[rows], founder[rows] = record.names.index(title), True
    record.songs["corner"][places], record.songs["founder"][places] = corner, founder

    kept = np.array([record.names[each] not in removed for each in live])
    if kept.any() and (lent := ~np.isin(corner, live[kept])).any():
        corner[lent] = live[kept][nearest_centre(sound[lent], centres[kept])]
    return corner


def _planned(usual: Flags) -> int:
    return min(_PLANNED, max(1, round(int(usual.sum()) ** 0.5 / 2)))


def _live(corner: Rows, usual: Flags) -> Rows:
    """List the corners whose music is there."""
    sizes = np.bincount(corner[usual & (corner != _NO_CORNER)])
    return np.flatnonzero(sizes >= min(_SMALLEST, int(usual.sum())))


def _gather(sound: Floats, rows: Rows, count: int, smallest: int) -> list[Rows]:
    """Gather rows into up to `count` groups, and drop the small ones."""
    if count < 1 or len(rows) < smallest:
        return []
    sample = sound[rows[:_SAMPLE]]  # in order of id, which is as good as shuffled
    group = nearest_centre(sound[rows], k_means(sample, count, rounds=30))
    return [rows[group == each] for each in np.flatnonzero(np.bincount(group) >= smallest)]


def _later_corners(sound: Floats, usual: Flags, founder: Flags, centres: Floats) -> list[Rows]:
    """Find groups of later songs that deserve a corner: they are unlike every corner, or the library has grown."""
    later, planned = np.flatnonzero(usual & ~founder), _planned(usual)
    needed = int(np.clip(usual.sum() // planned, *_FOUNDERS))
    if len(later) < needed:
        return []

    def distances(rows: Rows) -> Floats:
        return np.asarray(((sound[rows] - centres[nearest_centre(sound[rows], centres)]) ** 2).sum(axis=1))

    strangers = later[distances(later) > _STRANGE * np.median(distances(np.flatnonzero(usual)[:_SAMPLE]))]
    groups = _gather(sound, strangers, min(len(strangers) // needed, _MOST - len(centres), planned), needed)
    apart = [rows for rows in groups if sound[rows].var(axis=0).sum() < _TIGHTER * distances(rows).mean()]
    return apart or _gather(sound, later, min(len(later) // needed, planned - len(centres)), needed)
