"""Merging a `.segue/` with a journal, both ways. Doing it again, or being killed part way, changes and loses nothing.

What the player recorded goes into the journals first. Only then is its history rewritten, and its diaries emptied.
"""

import contextlib
import errno
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from segue import commit, diary, layout
from segue.errors import SegueError
from segue.exporting import MAX_LEAP_SECONDS
from segue_tools import home
from segue_tools.history import journal as journals
from segue_tools.history.events import MICROSECONDS, Events, Kind, Source, is_among, join, now
from segue_tools.history.format_1 import drop_ledger, events_of, ledger_events
from segue_tools.history.journal import Journal
from segue_tools.history.recorded import Diary, HistoryOnDisk, histories_by_age, new_events, read_diary
from segue_tools.history.standing import Songs, new_links
from segue_tools.history.table import build_history, make_table, refresh_history

DIARY_ROOM = 16_384  # events: 45 a day for a year
_DIARY_BYTES = diary.ENTRIES_AT + DIARY_ROOM // diary.PAGE_ENTRIES * 2 * layout.SECTOR
_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)

State = Literal["whole", "damaged", "missing"]


@dataclass(frozen=True)
class Merged:
    """Counts of plays, skips and verdicts."""

    taken: int = 0  # new to the journal
    given: int = 0  # new to the export
    as_totals: int = 0  # recorded while there was no diary to take them
    found: State = "whole"  # the export's own history
    may_be_lost: bool = False  # something that only it had
    journal_damaged: bool = False
    is_current: bool = False  # and now it plays by the journal


class Recorded:
    """All that the players of one `.segue/` have written. The caller holds its lock, unless it only reads."""

    def __init__(self, directory: Path, rockbox: Path | None = None) -> None:
        """`rockbox` is the `.rockbox` folder of the player, if that may be on another drive."""
        self.directory = directory
        self.live, self.idle = histories_by_age(directory)
        around = diary.rockbox_folder(str(directory))
        self.outside = rockbox / "segue" if rockbox else Path(around) if around else None
        files = [
            file for folder in (directory, self.outside) if folder for file in sorted(folder.glob(f"{diary.NAME}*"))
        ]
        self.diaries = [read_diary(file, self._source(file.name.startswith(diary.PYTHON_PREFIX))) for file in files]

    def _source(self, is_pythons: bool) -> Source:
        """Tell who wrote something. The only firmware on a Rockbox player is the plugin."""
        return Source.PLUGIN if self.outside and not is_pythons else Source.PLAYER

    def state(self, is_player: bool) -> State:
        """Tell how the history was found. A player without its own diary has had its `.segue/` replaced."""
        has_own = self.live.is_format_1 or (self.directory / diary.OWN_NAME).exists()
        if self.live.exists and not self.live.is_whole:
            return "damaged"
        return "whole" if self.live.exists and (has_own or not is_player) else "missing"

    def take_into(self, journal: Journal) -> Events:
        """Add to a journal what it lacks of this, and return that."""
        live, since = self.live, self.live.mark.since if self.live.mark else 0
        found = [
            journal.add(new_events(each.entries, each.since or since, each.source, journal.events))
            for each in self.diaries
            if each.entries
        ]
        for history in (live, self.idle):  # a copy of the music may have made the player's own the idle one
            begun = history.mark.since if history.mark else 0
            source = self._source(any(entry.microseconds for entry in history.entries))
            found.append(journal.add(new_events(history.entries, begun, source, journal.events)))
        is_untouched = not (self.directory / journals.NAME).exists()
        older = live if live.songs or not is_untouched else self.idle  # as it stood at the export before
        if older.is_format_1:
            found.append(journal.add(events_of(older)))
        found.append(journal.add(ledger_events(self.directory, older)))
        if live.missing(self.diaries):
            found.append(journal.add(live.changes(journal.events)))
        if live.added:
            found.append(journal.add(new_links(journal.events, [(song.id, song.recording) for song in live.added])))
        return join(found)

    def empty_diaries(self, since: int, *, player: bool | None = None, outside: bool = True) -> None:
        """Make the diaries ready for what happens after `since`.

        Only a `player` has one of its own. Those `outside` the folder are left alone in a dry run.
        """
        own = self.directory / diary.OWN_NAME
        wanted = [self.directory / diary.NAME]
        wanted += [own] if player or (player is None and own.exists()) else []
        wanted += [self.outside / diary.NAME] if self.outside and outside else []
        found = {each.path: each for each in self.diaries if outside or each.path.parent == self.directory}
        drop_ledger(self.directory)
        for path in found.keys() - wanted:
            commit.retire(str(path))
        for path in wanted:
            _empty(path, found.get(path), since)


def _empty(path: Path, old: Diary | None, since: int) -> None:
    if old and old.size >= _DIARY_BYTES and old.used <= diary.ENTRIES_AT and (old.since or 0) >= since:
        return
    path.parent.mkdir(exist_ok=True)
    if not old or old.size < _DIARY_BYTES:
        commit.write_at(str(path), _DIARY_BYTES - 1, b"\0")
    first_end = diary.ENTRIES_AT + 2 * layout.SECTOR
    if old and old.used > first_end:  # the first page goes last, since a reader stops if that is blank
        commit.write_at(str(path), first_end, bytes(old.used - first_end))
    commit.write_at(str(path), 0, diary.new_header(DIARY_ROOM, since).ljust(first_end, b"\0"))


def merge(
    folder: Path,
    journal: Journal | None = None,
    *,
    news: Events | None = None,
    give: bool = True,
    rockbox: Path | None = None,
    player: bool | None = None,
    dry_run: bool = False,
) -> Merged:
    """Merge the export in `folder` with a journal, or only with its own copy, and add any `news` to both.

    Unless it is to `give`, its history is left as it is, for a later merge. One that is read-only is only read. In a
    `dry_run` the folder is a stand-in, and nothing outside it is written.
    """
    directory = folder / layout.FOLDER
    with _locked(directory) as is_writable:
        copy = Journal(directory / journals.NAME, in_memory=not is_writable)
        journal, recorded = journal or copy, Recorded(directory, rockbox)
        live = recorded.live
        taken, given = journal.exchange(copy)
        taken = join([taken, recorded.take_into(journal)])
        if news is not None:
            journal.add(news)
        journal.exchange(copy)
        found = recorded.state(bool(player))
        kept = [each for each in recorded.diaries if each.path.parent != directory or each.path.name == diary.OWN_NAME]
        may_be_lost = live.is_format_1 or (found == "missing" and not kept)
        counts = (_count(taken), _count(given), live.missing(recorded.diaries))
        merged = Merged(*counts, found, found != "whole" and may_be_lost, journal.was_damaged)
        # Totals are taken from a table only once, so such a history can't wait to be rewritten.
        is_due = give or live.is_format_1 or merged.as_totals
        if not (is_writable and is_due) or (since := _refresh(live, journal)) is None:
            return merged
        if player is None and live.is_format_1:
            player = home.is_player(folder)
        recorded.idle.empty_log()
        recorded.empty_diaries(since, player=player, outside=not dry_run)
        return replace(merged, is_current=True)


def _refresh(live: HistoryOnDisk, journal: Journal) -> int | None:
    """Bring a history up to the journal, and return its `Mark.since`. A damaged one is left for the next export."""
    if not (live.header and live.songs and live.is_whole):
        return None
    mark = live.mark
    is_old = mark and abs(now() // MICROSECONDS - mark.time) > MAX_LEAP_SECONDS // 2  # its clock would soon doubt ours
    if mark and not is_old and (mark.digest, mark.last) == (journal.digest, live.position):
        return mark.since
    table = make_table(journal, live.songs)
    refresh_history(live.path, table, live.songs, live.header, live.live_table, lists=not live.originals)
    return table.since


@contextlib.contextmanager
def next_history(
    directory: Path, songs: Songs, recordings: Iterable[tuple[int, int]], generation: int
) -> Iterator[tuple[int, bytes]]:
    """Yield the slot and the history file for a new export, which the caller commits, holding the lock.

    `recordings` pair each song's id with its recording's.
    """
    recorded, copy = Recorded(directory), Journal(directory / journals.NAME)
    recorded.take_into(copy)
    copy.add(new_links(copy.events, recordings))
    if recorded.live.exists and not recorded.live.songs and not len(copy.events):
        (directory / "history.damaged").write_bytes(recorded.live.path.read_bytes())
    table = make_table(copy, songs)
    yield recorded.idle.slot, build_history(table, songs, generation, recorded.live.position)
    recorded.live.empty_log()
    recorded.empty_diaries(table.since)


def merge_each(folders: Iterable[Path], journal: Journal, *, give: bool = True) -> list[Path]:
    """Merge the journal with the export in each of these folders, and return those that are away or can't be written.

    Unless it is to `give`, the journal only takes what they have. Their own next syncs say what is wrong with any.
    """
    away = []
    for folder in folders:
        is_reached = False
        with contextlib.suppress(OSError, SegueError):
            if (folder / layout.FOLDER / "head").is_file():
                is_reached = merge(folder, journal, give=give).is_current
        away += [] if is_reached else [folder]
    return away


def peek_into(journal: Journal, folder: Path) -> None:
    """Add to a journal in memory all that an export knows, and write nothing."""
    directory = folder / layout.FOLDER
    journal.exchange(Journal(directory / journals.NAME, in_memory=True))
    Recorded(directory).take_into(journal)


@contextlib.contextmanager
def _locked(directory: Path) -> Iterator[bool]:
    """Hold the lock of a `.segue/`, made if need be, and yield whether it can be written."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        lock = commit.WriteLock(str(directory))
    except OSError as error:
        if error.errno not in _READ_ONLY:
            raise
        yield False
        return
    with contextlib.closing(lock), lock:
        yield True


def _count(events: Events) -> int:
    is_undo = (events["kind"] == Kind.UNDONE) & ~is_among(events["value"], events["id"])
    return int(((events["kind"] < Kind.UNDONE) & (events["source"] != Source.TAGS) | is_undo).sum())
