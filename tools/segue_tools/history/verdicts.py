"""The listener's word from the desktop: love, ban, forget and undo. It reaches every export that is plugged in."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from segue_tools import home
from segue_tools.files import writing_in
from segue_tools.history.events import MICROSECONDS, Events, Kind, Source, join, make, new_ids, now, undoing
from segue_tools.history.journal import Journal, desktop_journal
from segue_tools.history.merge import merge_each
from segue_tools.history.standing import Songs, standing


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
    ids = np.unique(journal.events["song"])
    found = standing(journal.events, Songs(ids, np.arange(len(ids)))).of_kind(Kind.EARLY_SKIP, Kind.LIFTED)
    found = found.only(found["source"] < Source.IMPORT)
    if not len(found.rows):
        return join([])
    latest: Events = journal.events[found.only(found["order"] == found["order"].max()).in_order().rows]
    if not (latest["source"] == Source.COMMAND).all():
        latest = latest[-1:]
    journal.add(undoing(latest["id"]))
    return latest
