"""From a player's logs to the library's history: which song each line means, and each play once.

A scrobbler log repeats the playback logs, so its rows count only where those are absent, or were deleted unread.

A play's event takes the key of its last line for its id, and every other line that was read is noted as seen. So the
journal itself tells which lines are new, on any desktop, after a kill, and after the player has been wiped.
"""

import bisect
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from posixpath import basename

import numpy as np

from segue import Library, Play, Song
from segue.analysis.identity import credit
from segue.analysis.signature import same_length
from segue.analysis.tags import Tags
from segue.exporting import TICK_SECONDS
from segue.history import REACTIONS, is_heard_out, reactions_to
from segue.layout import FOLDER
from segue.text import simplify_path
from segue_tools.history.events import MICROSECONDS, Events, Kind, Source, join, key_of, make, now
from segue_tools.history.format_1 import has_damaged_ledger
from segue_tools.history.recorded import rising, utc_offset
from segue_tools.players.drive import ROCKBOX, SCROBBLER_LOGS, Drive, path_on_player
from segue_tools.players.logs import (
    CUT_OFF,
    STOP_SECONDS,
    UNREADABLE,
    Credit,
    Line,
    Listen,
    logged_listens,
    read_rows,
    read_sessions,
    scrobbled_listens,
)
from segue_tools.players.matching import closest, song_key
from segue_tools.players.report import Imported

GONE = "not in the library (deleted or ignored)"
ELSEWHERE = "outside the music folder"
UNSURE = "perhaps imported before (the record of that was damaged)"

_VOLUME = re.compile(r"^/<[^/>]*>")
_DAY = 86400  # more than any time zone explains
_KINDS = {"early skip": "skips", "late skip": "skips", "heard": "stops", "played": "plays", "replayed": "plays"}


class Seen:
    """The lines that the journal has, and those that this import adds to them."""

    def __init__(self, events: Events, music: str) -> None:
        """`music` is the player's name for the music folder. A line left out of one may belong to another."""
        is_read = (events["kind"] == Kind.SEEN) | np.isin(events["source"], (Source.LOG, Source.SCROBBLER_LOG))
        keys, sources, clocks, times = (events[field][is_read].tolist() for field in ("id", "source", "value", "time"))
        self._times: dict[int, int] = dict(zip(keys, times, strict=True))
        self._moments = set(zip(sources, clocks, strict=True))
        self._music = music
        self._noted: list[tuple[int, int, int]] = []

    def __contains__(self, line: Line) -> bool:
        return line.key in self._times or key_of(self._music, line.key) in self._times

    def has_copy_of(self, line: Line) -> bool:
        """Tell whether the other kind of log had a line of the same moment. Format 1 hashed such moments."""
        other, name = (Source.LOG, "logged") if _is_row(line) else (Source.SCROBBLER_LOG, "scrobbled")
        return bool(line.time) and ((other, line.time) in self._moments or key_of(name, line.time) in self._times)

    def time_of(self, line: Line) -> int:
        """Look up when a line's play was taken to have been, or 0."""
        return self._times.get(line.key, 0)

    def note(self, line: Line, *, is_copy: bool = False, left_out: bool = False) -> None:
        key = key_of(self._music, line.key) if left_out else line.key
        self._times[key] = 0
        self._noted.append((key, _source(line), 0 if is_copy else line.time))

    def events(self) -> Events:
        keys, sources, clocks = np.array(self._noted, np.uint64).reshape(-1, 3).T
        return make(Kind.SEEN, keys, source=sources, value=clocks)


def _is_row(line: Line) -> bool:
    return isinstance(line.song, Credit)


def _source(line: Line) -> Source:
    return Source.SCROBBLER_LOG if _is_row(line) else Source.LOG


class Locator:
    def __init__(self, library: Library, music: str, top: Path, former_ids: Mapping[str, int]) -> None:
        """Prepare to find songs in this library.

        `music` is the player's name for the music folder, and `top` its drive. `former_ids` are by the paths of the
        export before.
        """
        self._library = library
        self._music = simplify_path(_VOLUME.sub("", music)) + "/"
        self._top = top
        self._former_ids = former_ids

    def song_of(self, line: Line) -> Song | str:
        """Find the song, or why there is none."""
        if isinstance(line.song, Credit):
            return self._by_tags(line.song, line.length) or GONE
        if not line.song:
            return UNREADABLE if line.whole else CUT_OFF
        path = simplify_path(_VOLUME.sub("", line.song))
        if song := self._by_path(path, line.length):
            return song
        return CUT_OFF if not line.whole else GONE if path.startswith(self._music) else ELSEWHERE

    def _by_path(self, path: str, length: float) -> Song | None:
        if path.startswith(self._music):
            inside = path[len(self._music) :]
            # Files are mostly moved just before a sync, so a path means what it meant at the last one.
            before = self._former_by_path.get(inside)
            if before and (song := self._library.song_with_id(before)):
                return song
            song = self._by_folded_path.get(inside)
            return song if song and (not before or same_length(song.duration, length)) else None
        for slash in re.finditer("/", path):
            head, tail = path[: slash.end()], path[slash.end() :]
            song = self._by_folded_path.get(tail)
            if song and same_length(song.duration, length) and self._may_be_music(head, tail):
                return song
        return None

    def _may_be_music(self, folder: str, inside: str) -> bool:
        """Tell whether a logged folder may be the music folder: mounted elsewhere, or under a name that it once had.

        Neither a folder that is still on the drive nor a bare file name, such as 0001.mp3, is evidence of that.
        """
        is_mounted_elsewhere = self._music != "/" and folder.endswith(self._music)
        return folder.split("/")[1] not in self._top_folders and (is_mounted_elsewhere or "/" in inside)

    @cached_property
    def _top_folders(self) -> set[str]:
        return {simplify_path(folder.name) for folder in self._top.iterdir()}

    def _by_tags(self, logged: Credit, length: float) -> Song | None:
        artist, title = credit(Tags(title=logged.title, artist=logged.artist))
        if song := closest(self._by_song_key.get(song_key(artist, title), []), logged.album, length):
            return song
        # With no title tag, the row has the file's name.
        namesakes = [s for s in self._by_file_name.get(simplify_path(title), []) if same_length(s.duration, length)]
        return namesakes[0] if len(namesakes) == 1 else None

    @cached_property
    def _songs(self) -> list[Song]:
        return self._library.songs()

    @cached_property
    def _by_folded_path(self) -> dict[str, Song]:
        return {simplify_path(song.path): song for song in self._songs}

    @cached_property
    def _former_by_path(self) -> dict[str, int]:
        return {simplify_path(path): song_id for path, song_id in self._former_ids.items()}

    @cached_property
    def _by_song_key(self) -> dict[tuple[str, str], list[Song]]:
        songs = defaultdict(list)
        for song in self._songs:
            songs[song_key(song.artist, song.title)].append(song)
        return songs

    @cached_property
    def _by_file_name(self) -> dict[str, list[Song]]:
        songs = defaultdict(list)
        for path, song in self._by_folded_path.items():
            songs[basename(path)].append(song)
        return songs


def gather(drive: Drive, locator: Locator, seen: Seen) -> list[Listen]:
    """Gather all that the logs hold, oldest first. Copies are noted as seen, to be known when the original has gone."""
    sessions = read_sessions(drive.root / ROCKBOX) if drive.runs_rockbox else []
    logged = list(logged_listens(sessions))
    lines = [line for listen in logged for line in listen.lines if line.song]
    timed = sorted((line for line in lines if line.time), key=lambda line: line.time)
    for line in timed:
        if line not in seen and seen.has_copy_of(line):
            seen.note(line, is_copy=True)

    def is_copy(row: Line) -> bool:
        if not row.time:  # nothing ties it to its original
            return bool(lines)
        return seen.has_copy_of(row) or _is_among(row, timed, locator)

    scrobbled: list[Listen] = []
    for file in filter(Path.is_file, (drive.root / name for name in SCROBBLER_LOGS)):
        rows = read_rows(file)
        for row in rows:
            if row.song and row not in seen and is_copy(row):
                seen.note(row, is_copy=True)
        scrobbled += scrobbled_listens(rows)
    return scrobbled + logged


def _is_among(row: Line, timed: Sequence[Line], locator: Locator) -> bool:
    """Tell whether a scrobbled row repeats a logged line.

    An export copies the time that a play ended. Older scrobblers note when it began, as the one before ended.
    """
    at = bisect.bisect_left(timed, row.time, key=lambda line: line.time)
    following = [line for line in timed[at : at + 2] if line.time - row.time <= line.played + STOP_SECONDS]
    if following and following[0].time == row.time:
        return True
    if not following or not isinstance(song := locator.song_of(row), Song):
        return False
    return any(isinstance(other, Song) and other.name == song.name for other in map(locator.song_of, following))


def logged_events(
    library: Library, music: Path, drive: Drive, former_ids: Mapping[str, int], known: Events
) -> tuple[Events, Imported]:
    """Make events of the logs' lines that are not among the `known` ones, and count them.

    `former_ids` are the ids by path of the export before this one, for songs that have moved since they played.
    """
    on_player = path_on_player(music, drive)
    these_logs = key_of(on_player, *drive.fingerprint())
    if (known["id"] == these_logs).any():
        return join([]), Imported()
    locator, seen = Locator(library, on_player, drive.root, former_ids), Seen(known, on_player)
    is_unsure = has_damaged_ledger(Path(library.folder, FOLDER))
    plays: list[Play] = []
    lasts: list[Line] = []
    left_out: Counter[str] = Counter()
    imported_until = 0
    for listen in gather(drive, locator, seen):
        new, last = [line for line in listen.lines if line not in seen], listen.lines[-1]
        imported_until = max(imported_until, seen.time_of(last))
        if not new:
            continue
        song = UNSURE if is_unsure else locator.song_of(last)
        if not isinstance(song, Song):
            left_out[song] += len(new)
        elif listen.ending != "unplayable" and not any(_counted_in_full(it) for it in listen.lines if it not in new):
            # Rockbox can be far out on the length of a VBR file, and then so is the position.
            plays.append(Play(song, song.duration * last.played / last.length if last.length else 0, listen.ending))
            lasts.append(last)
        for line in new:
            seen.note(line, left_out=not isinstance(song, Song))
    reactions, (times, orders) = list(reactions_to(plays)), _dated(lasts, imported_until)
    events = make(
        [REACTIONS.index(reaction) for reaction in reactions],
        [line.key for line in lasts],
        song=[play.song.id for play in plays],
        value=[line.time for line in lasts],
        source=list(map(_source, lasts)),
        time=times,
        order=orders,
    )
    counts = Imported(**Counter(map(_KINDS.__getitem__, reactions)), left_out=dict(left_out.most_common()))
    return join([events, seen.events(), make(Kind.SEEN, [these_logs])]), counts  # of two with one id, the first counts


def _counted_in_full(line: Line) -> bool:
    """Tell whether a line has already counted as a play.

    A song that was stopped near its end has had its play, however it goes on after the sync.
    """
    return bool(line.length and is_heard_out(line.length, line.played))


def _dated(lines: Sequence[Line], imported_until: int) -> tuple[list[int], list[int]]:
    """Work out when each song ended, and its place in the journal's order.

    A play from before those last imported, or from the future, shows a wrong clock: it counts as of now. With no
    clock, each play is taken to be about an hour before the next, as the kernel takes it.
    """
    moment, offset = now(), utc_offset()
    present, earliest = moment // MICROSECONDS, max(imported_until - _DAY, 1)
    times, stamps = [], []
    for later, line in enumerate(reversed(lines)):
        is_right = earliest <= (when := line.time - offset) <= present
        guess = present if line.time else min(max(present - later * TICK_SECONDS, imported_until, 1), present)
        times.append(when if is_right else guess)
        stamps.append(when * MICROSECONDS if is_right else moment)
    rows = np.argsort(stamps[::-1], kind="stable")
    orders = np.zeros(len(lines), np.uint64)
    orders[rows] = rising(sorted(stamps), 0)
    return times[::-1], orders.tolist()
