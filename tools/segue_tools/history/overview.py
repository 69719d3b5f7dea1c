"""All that has been learned of a library, from the desktop's journal and whatever is plugged in. Nothing is written."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from segue import Event, Library, Opinion, SegueError, Song
from segue.exporting import HistoryFile
from segue.history import REACTIONS
from segue.layout import FOLDER
from segue_tools import home
from segue_tools.history.events import Events, Kind, Source
from segue_tools.history.journal import Journal, desktop_journal
from segue_tools.history.listening import listening_in
from segue_tools.history.merge import peek_into
from segue_tools.history.recorded import histories_by_age
from segue_tools.history.standing import ABSENT, EVERY_SONG, Songs, numbers_of, standing
from segue_tools.history.table import build_history, make_table


@dataclass(frozen=True)
class Known:
    song: Song
    opinion: Opinion
    plays: int
    skips: int


@dataclass(frozen=True)
class Overview:
    songs: list[Known]  # every file of each recording that anything is known of
    recent: list[Event]  # latest first


def whole_journal(folders: Sequence[Path] = ()) -> Journal:
    """Read the desktop's journal, and add in memory all that these exports and the others in reach know."""
    with desktop_journal(in_memory=True) as journal:
        for folder in dict.fromkeys([*folders, *(synced.folder for synced in home.all_synced())]):
            with suppress(OSError):
                peek_into(journal, folder)
        return journal


def overview(libraries: Sequence[Library], recent: int) -> Overview:
    """Sum up the history of the first library's songs, and of those that only the later ones have."""
    journal = whole_journal([Path(library.folder) for library in libraries])
    known: list[Known] = []
    events: dict[int, tuple[int, Event]] = {}
    shown: list[Songs] = []
    for library in libraries:
        songs = _songs_of(library)
        is_new = songs.ids != 0
        for earlier in shown:
            is_new &= numbers_of(songs.ids, journal.events, earlier) == ABSENT
        shown.append(songs)
        if is_new.any():
            known += (each for each in _known(library, songs, journal) if is_new[each.song.index])
            events = dict(_latest(library, songs, journal, recent)) | events
    lately = [event for _, event in sorted(events.values(), key=lambda pair: -pair[0])][:recent]
    forgotten = next((number for number, event in enumerate(lately, 1) if event.song is None), None)
    return Overview(known, lately[:forgotten])


def describe(events: Events, journal: Journal, libraries: Sequence[Library]) -> list[Song]:
    """Find the songs that these events are about, as far as the libraries have them."""
    found: dict[int, Song] = {}
    for library in libraries:
        with suppress(SegueError):
            numbers = enumerate(numbers_of(events["song"], journal.events, _songs_of(library)).tolist())
            found = {row: library.song_at(number) for row, number in numbers if number >= 0} | found
    return list(dict.fromkeys(found.values()))


def _songs_of(library: Library) -> Songs:
    if not (songs := histories_by_age(Path(library.folder, FOLDER))[0].songs):
        listed = library.songs()  # its history is lost
        ids = np.array([song.id for song in listed], np.uint64)
        return Songs.with_room(ids, {song.index: song.original for song in listed})
    return songs


def _known(library: Library, songs: Songs, journal: Journal) -> Iterator[Known]:
    table, heard = make_table(journal, songs), listening_in(journal, songs, len(library))
    history = HistoryFile(build_history(table, songs, 0, 0))
    for index in np.flatnonzero(table.settled[: len(library)]).tolist():
        song = library.song_at(index)
        yield Known(song, history.opinion(song.original), int(heard.plays[index]), int(heard.skips[index]))


def _latest(library: Library, songs: Songs, journal: Journal, count: int) -> Iterator[tuple[int, tuple[int, Event]]]:
    """Yield the id, the order and the description of each of the latest events."""
    found = standing(journal.events, songs).of_kind(Kind.EARLY_SKIP, Kind.LIFTED)
    found = found.only((found["source"] < Source.IMPORT) & (found.songs < len(library))).latest(count)
    for event, number in zip(journal.events[found.rows], found.songs.tolist(), strict=True):
        song = None if number == EVERY_SONG else library.song_at(number)
        yield int(event["id"]), (int(event["order"]), Event(song, REACTIONS[event["kind"]], int(event["time"])))
