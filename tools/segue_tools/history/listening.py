"""An open library's listening over time, from its own copy of the journal and what it has recorded since."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from segue import Library
from segue.layout import FOLDER
from segue_tools.history.events import Kind, Numbers
from segue_tools.history.journal import NAME, Journal, desktop_path
from segue_tools.history.merge import Recorded
from segue_tools.history.standing import Songs, play_totals, standing


@dataclass(frozen=True)
class Listening:
    # For each listen, oldest first
    song: Numbers  # the `Song.index` of its recording's best file
    reaction: Numbers  # its place in `segue.history.REACTIONS`
    time: Numbers
    # By `Song.index`, and the same for all the files of a recording
    plays: Numbers  # with play counts from tags and imports
    skips: Numbers
    last_played: Numbers  # 0 if never, or if no date is known


def listening(library: Library) -> Listening:
    directory = Path(library.folder, FOLDER)
    journal, desktops = Journal(directory / NAME, in_memory=True), Journal(desktop_path(), in_memory=True)
    if journal.claimed_digest() and journal.claimed_digest() == desktops.claimed_digest() == desktops.digest:
        journal = desktops  # the same, on a quicker disk
    recorded = Recorded(directory)
    recorded.take_into(journal)
    if not (songs := recorded.live.songs):
        raise library.export().damaged()
    return listening_in(journal, songs, len(library))


def listening_in(journal: Journal, songs: Songs, count: int) -> Listening:
    """Work out the listening to the first `count` of these songs."""
    room, originals = len(songs.ids), songs.originals[:count]
    remembered = standing(journal.events, songs).remembered(room)
    listens = remembered.of_kind(Kind.EARLY_SKIP, Kind.REPLAYED).by_time()
    skips = np.bincount(listens.of_kind(Kind.EARLY_SKIP, Kind.LATE_SKIP).songs, minlength=room)
    last_played = np.maximum(
        listens.most("time", room), remembered.of_kind(Kind.SCORE, Kind.PLAY_COUNT).most("time", room)
    )
    totals = (column[originals] for column in (play_totals(remembered, room)[0], skips, last_played))
    return Listening(listens.songs, listens["kind"], listens["time"], *totals)
