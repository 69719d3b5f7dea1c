"""The listener's word from the desktop: love, ban, forget and undo. It reaches every export that is plugged in."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from segue_tools import home
from segue_tools.files import writing_in
from segue_tools.history.events import MICROSECONDS, Events, Kind, Source, join, make, new_ids, now, of_kind, undoing
from segue_tools.history.journal import Journal, desktop_journal
from segue_tools.history.merge import merge_each
from segue_tools.history.standing import is_undone


@dataclass
class Change:
    journal: Journal
    away: list[Path] = field(default_factory=list)  # once it is made: the exports that will hear of it at their sync


@contextmanager
def changing(folder: Path | None) -> Iterator[Change]:
    """Yield the desktop's journal with all that is in reach merged in, and then hand what was added to them all.

    `folder` holds an export that this desktop need not have made.
    """
    folders = list(dict.fromkeys([*([folder.resolve()] if folder else []), *(it.folder for it in home.all_synced())]))
    with writing_in(home.home()), desktop_journal() as journal:
        merge_each(folders, journal, give=False)
        change = Change(journal)
        yield change
        change.away = merge_each(folders, journal)


def react(journal: Journal, kind: Kind, song_ids: Sequence[int]) -> Events:
    """Love, ban or forget these songs, as one act. Forgetting the id 0 forgets every song."""
    ids, order, time = new_ids(len(song_ids)), journal.next_order(), now() // MICROSECONDS
    return journal.add(make(kind, ids, song=song_ids, order=order, time=time, source=Source.COMMAND))


def undo(journal: Journal) -> Events:
    """Take back the latest play, skip or act, wherever it happened, and return its events. Imports are passed over."""
    events = of_kind(journal.events, *(kind for kind in Kind if kind <= Kind.LIFTED))
    events = events[(events["source"] < Source.IMPORT) & ~is_undone(events["id"], journal.events)]
    if not len(events):
        return join([])
    latest: Events = events[events["order"] == events["order"].max()]
    if not (latest["source"] == Source.COMMAND).all():
        latest = latest[np.argsort(latest["id"].astype(np.int64))[-1:]]
    journal.add(undoing(latest["id"]))
    return latest
