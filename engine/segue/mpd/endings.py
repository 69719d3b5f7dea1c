"""How a song ended. MPD has no event for a skip, so this compares two statuses.

What an ending says of the listener's taste is for the kernel to judge.
"""

import bisect
from collections.abc import Container

from segue._kernel import lib
from segue.history import Ending
from segue.mpd.status import Status
from segue.song import Song

_SLACK_SECONDS = 1.0  # between our reckoning and MPD's position
_SETTLE_SECONDS = 2.0  # for MPD to open the next song


def started_over(before: Status, now: Status) -> bool:
    """Tell whether the same entry is back at its beginning."""
    went_back = now.elapsed < before.position_at(now.at) - _SLACK_SECONDS
    return now.entry == before.entry and went_back and now.elapsed < before.crossfade + _SLACK_SECONDS


def ending(before: Status, now: Status, song: Song | None, heard: Container[int]) -> Ending | None:
    """Tell how the song of `before` ended, or None while it goes on through any pause or seek.

    `heard` holds the entries played so far.
    """
    position = before.position_at(now.at)
    if now.entry == before.entry and not now.stopped:
        played = is_over(before, position) or (song and position >= _played_from(song))
        return "finished" if played and started_over(before, now) else None
    if not before.sounding:
        return "unplayable"
    if is_over(before, position) or (song and abs(position - song.duration) < _SLACK_SECONDS):
        # The second is for a file that is cut off: MPD believes its header, but a sync measures it.
        return "finished"
    return "skipped" if _moved_on(before, now, heard) else "stopped"


def is_over(status: Status, position: float) -> bool:
    """Tell whether a song has reached its end.

    MPD keeps a song current until a crossfade has ended, so a crossfade needs no allowance.
    """
    return 0 < status.duration <= position + _SLACK_SECONDS


def _moved_on(before: Status, now: Status, heard: Container[int]) -> bool:
    """Tell whether MPD went forwards in the same queue, and did not stop, step back or get a new one."""
    if now.entry == before.entry:
        return False
    if now.entry is None:
        return before.entry in now.queue  # off the end, rather than cleared
    if now.entry == before.next_entry:
        return True
    return now.entry not in heard and now.entry in (before.queue if before.random else before.ahead)


def turning_point(status: Status, song: Song) -> float:
    """Find the position from which the next song should suit a full play of this one, rather than a skip."""
    return min(_played_from(song), (status.duration or song.duration) - status.crossfade - _SETTLE_SECONDS)


def _played_from(song: Song) -> float:
    """Find the position from which the kernel counts even a skip as a play."""
    length = round(song.duration * 1000)

    def judge(position: int) -> int:
        return int(lib.segue_history_judge(length, position, lib.SEGUE_SKIPPED, False))

    return bisect.bisect_left(range(length), lib.SEGUE_PLAYED, key=judge) / 1000
