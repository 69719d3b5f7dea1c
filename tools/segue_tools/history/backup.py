"""The journal as plain text, to keep anywhere: JSON Lines, with a line for each song and then one for each event."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import segue
from segue.errors import NewerFormatError, SegueError
from segue_tools import home
from segue_tools.catalogue.recordings import Clues, clues_of, recognise
from segue_tools.catalogue.store import Catalogue
from segue_tools.files import replace_file
from segue_tools.history.catalogued import songs_of
from segue_tools.history.events import EVENT, Events, Kind, Source
from segue_tools.history.journal import Journal
from segue_tools.history.overview import whole_journal
from segue_tools.history.pasts import json_records
from segue_tools.history.standing import ABSENT, linked, new_links, numbers_of

_HEADING, _FORMAT = "segue history", 1
_KINDS = {kind: kind.name.lower().replace("_", " ") for kind in Kind}
_SOURCES = {source: source.name.lower().replace("_", " ") for source in Source}


@dataclass(frozen=True)
class Backup:
    events: Events
    songs: dict[int, Clues]  # by id

    def link(self, journal: Journal, catalogue: Catalogue) -> tuple[int, list[str]]:
        """Link the ids that a library lacks to its songs. Returns how many songs it has, and the others' names."""
        ids = np.array(list(self.songs), np.uint64)
        strange = ids[numbers_of(ids, journal.events, songs_of(catalogue)) == ABSENT].tolist()
        found = recognise(catalogue, {id: self.songs[id] for id in strange}) if strange else {}
        journal.add(new_links(journal.events, found.items()))
        numbers = numbers_of(ids, journal.events, songs_of(catalogue))
        lost = (self.songs[id] for id in ids[numbers == ABSENT].tolist())
        names = {" - ".join(filter(None, (song.artist, song.title))) or "(no tags)" for song in lost}
        return len(set(numbers.tolist()) - {ABSENT}), sorted(names)


@dataclass(frozen=True)
class BackupReport:
    events: int
    songs: int


def is_backup(text: str) -> bool:
    return text[:256].lstrip("\ufeff \t\n{").startswith(f'"{_HEADING}"')


def write_backup(path: Path, *, force: bool = False) -> BackupReport:
    """Write out the whole journal. Only an earlier backup is replaced without `force`, and only if nothing is lost."""
    events = whole_journal().events
    if path.exists() and not force:
        text = path.read_bytes().decode(errors="replace")
        if text and not is_backup(text):
            raise SegueError(f"{path} exists, and is no backup. Choose another name, or replace it with --force.")
        if text and not np.isin(read_backup(path, text).events["id"], events["id"]).all():
            raise SegueError(f"{path} has events that this desktop lacks. Import it first, or replace it with --force.")
    heard = events[(events["kind"] < Kind.UNDONE) & (events["song"] != 0)]
    songs = _describe(set(np.unique(heard["song"]).tolist()), events)
    lines = [
        json.dumps({_HEADING: _FORMAT}),
        *(json.dumps({"song": f"{id:016x}", **about}, ensure_ascii=False) for id, about in sorted(songs.items())),
        *_event_lines(events[np.lexsort((events["id"], events["order"]))]),
    ]
    replace_file(path, "\n".join([*lines, ""]).encode(errors="backslashreplace"))
    return BackupReport(int((events["kind"] < Kind.UNDONE).sum()), len(np.unique(heard["song"])))


def _describe(ids: set[int], events: Events) -> dict[int, dict[str, Any]]:
    """Describe these songs, and any linked to them, as this desktop's catalogues do, or else the exports in reach."""
    links = linked(events)
    ids = ids | {id for pair in links[["song", "value"]].tolist() if not ids.isdisjoint(pair) for id in pair}
    found: dict[int, dict[str, Any]] = {}
    for music in dict.fromkeys(synced.music for synced in home.all_synced()):
        catalogue = Catalogue(music)
        entries = [it for it in (*catalogue.songs, *catalogue.gone) if not ids.isdisjoint((it.id, *it.other_ids))]
        for entry, clues in zip(entries, clues_of(catalogue, entries), strict=True):
            about = {"path": entry.path, **clues.to_document()}
            found.update({id: about for id in (entry.id, *entry.other_ids) if id in ids and id not in found})
    for synced in home.all_synced() if ids - found.keys() else ():
        with suppress(SegueError, OSError), segue.open(synced.folder) as library:
            for song in filter(None, map(library.song_with_id, ids - found.keys())):
                clues = Clues(song.artist, song.title, song.album, song.duration)
                found[song.id] = {"path": song.path, **clues.to_document()}
    return found


def _event_lines(events: Events) -> Iterator[str]:
    dates = np.datetime_as_string(events["time"].astype("datetime64[s]")).tolist()
    for (id, song, value, order, when, kind, source, _), date in zip(events.tolist(), dates, strict=True):
        line = f'{{"event": "{_KINDS[kind]}"'
        if when:
            line += f', "time": "{date}Z"'
        if song:
            line += f', "song": "{song:016x}"'
        if value:  # an id is a text, as most readers of JSON would round so large a number
            line += f', "value": "{value:016x}"' if Kind.UNDONE <= kind <= Kind.APART else f', "value": {value}'
        yield f'{line}, "from": "{_SOURCES[source]}", "id": "{id:016x}", "order": {order}}}'


def read_backup(path: Path, text: str) -> Backup:
    kinds, sources = ({name: int(number) for number, name in names.items()} for names in (_KINDS, _SOURCES))
    rows, times, songs, number = [], [], {}, 1
    records = json_records(path, text)
    try:
        if next(records)[_HEADING] > _FORMAT:
            raise NewerFormatError(f"A later Segue wrote {path}. Upgrade Segue.")
        for record in records:
            number += 1
            song = int(record.pop("song", "0"), 16)
            if "event" not in record:
                record.pop("path", None)
                songs[song] = _checked(Clues.from_document(record))
                continue
            value = record.get("value", 0)
            value = int(value, 16) if isinstance(value, str) else int(value)
            kind, source = kinds[record["event"]], sources[record["from"]]
            row = (int(record["id"], 16), song, value, int(record["order"]), 0, kind, source, 0)
            if min(row) < 0 or max(row) >> 64 or row[3] >> 62 or (kind < Kind.UNDONE and value >> 32):
                raise ValueError(row)
            rows.append(row)
            times.append(record.get("time", "1970-01-01T00:00:00").removesuffix("Z"))
        events = np.array(rows, EVENT)
        events["time"] = np.array(times, "datetime64[s]").astype(np.int64).clip(0, 2**32 - 1)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise SegueError(f"{path}: record {number:,} is not as Segue wrote it. Nothing was imported.") from error
    return Backup(events, songs)


def _checked(clues: Clues) -> Clues:
    if not all(isinstance(text, str) for text in (clues.artist, clues.title, clues.album, clues.mbid)):
        raise TypeError(clues)
    if not 0 <= clues.duration + clues.disc + clues.track + clues.audio < 2**65:
        raise ValueError(clues)
    return clues
