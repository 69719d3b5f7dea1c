"""From a player's logs to the library's history: which song each line means, and each play once.

A scrobbler log repeats the playback logs, so its rows count only where those are absent, or were deleted unread.

The ledger says which lines have been imported. It lies in `.segue/`, so that it is kept or lost with the history. It is
written before the plays are, and gives each line the position that the history will have once that line is in it. So
after a kill, the history itself tells which lines are still to come.
"""

import bisect
import calendar
import re
import struct
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from posixpath import basename

from filelock import FileLock

from segue import Library, Play, Song, layout
from segue.analysis.identity import credit
from segue.analysis.signature import same_length
from segue.analysis.tags import Tags
from segue.errors import NewerFormatError
from segue.history import is_heard_out
from segue.text import simplify_path
from segue_tools.files import replace_file
from segue_tools.players.drive import ROCKBOX, SCROBBLER_LOGS, Drive, path_on_player
from segue_tools.players.logs import (
    CUT_OFF,
    STOP_SECONDS,
    UNREADABLE,
    Credit,
    Line,
    Listen,
    key_of,
    logged_listens,
    read_rows,
    read_sessions,
    scrobbled_listens,
)
from segue_tools.players.matching import closest, song_key
from segue_tools.players.report import Imported

_COPIES = ("imported.0", "imported.1")  # a rename on FAT can tear
_LEDGER_MAGIC, _LEDGER_VERSION = b"SGIM", 1
_HEADER = struct.Struct("<4sIQ")  # magic, version, when it was written
_ENTRY = struct.Struct("<QI")  # key, position


GONE = "not in the library (deleted or ignored)"
ELSEWHERE = "outside the music folder"

_VOLUME = re.compile(r"^/<[^/>]*>")


_HAD_PLAYBACK_LOG = key_of("playback.log")


UNSURE = "perhaps imported before (the record of that was damaged)"

_DAY = 86400  # more than any time zone explains
_KINDS = {"early skip": "skips", "late skip": "skips", "heard": "stops", "played": "plays", "replayed": "plays"}


@dataclass
class Ledger:
    positions: dict[int, int] = field(default_factory=dict)  # by key
    read_at: int = 0  # when the logs were last imported to their end; 0 if unknown
    damaged: bool = False


def read_ledger(directory: Path, position: int) -> Ledger:
    """Read the lines that a history at this position holds."""
    copies = [directory / name for name in _COPIES if (directory / name).exists()]
    for copy in copies:
        data = copy.read_bytes()
        if len(data) < _HEADER.size + 4 or not data.startswith(_LEDGER_MAGIC) or not layout.is_sealed(data):
            continue
        _, version, written = _HEADER.unpack_from(data)
        if version > _LEDGER_VERSION:
            raise NewerFormatError(f"A later Segue wrote {copy}. Upgrade Segue.")
        entries = dict(_ENTRY.iter_unpack(data[_HEADER.size : -4]))
        done = {key: at for key, at in entries.items() if at <= position}
        return Ledger(done, written if len(done) == len(entries) else 0)
    return Ledger(damaged=bool(copies) and position > 0)


def write_ledger(directory: Path, positions: dict[int, int], now: int) -> None:
    entries = b"".join(_ENTRY.pack(*entry) for entry in positions.items())
    data = layout.seal(_HEADER.pack(_LEDGER_MAGIC, _LEDGER_VERSION, now) + entries)
    for name in _COPIES:
        replace_file(directory / name, data)


class Locator:
    def __init__(self, library: Library, music: str, former_ids: Mapping[str, int]) -> None:
        """Prepare to find songs in this library.

        `music` is the player's name for the music folder. `former_ids` are by the paths of the export before.
        """
        self._library = library
        self._music = simplify_path(_VOLUME.sub("", music)) + "/"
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
            if (song := self._by_folded_path.get(inside)) and (not before or same_length(song.duration, length)):
                return song
        # A player may mount the drive anywhere, and the music folder may have been renamed.
        tails = (path[slash.end() :] for slash in re.finditer("/", path))
        songs = filter(None, map(self._by_folded_path.get, tails))
        return next((song for song in songs if same_length(song.duration, length)), None)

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


def gather(drive: Drive, locator: Locator, seen: dict[int, int]) -> list[Listen]:
    """Gather all that the logs hold, oldest first.

    Copies are entered in `seen`, the ledger's positions, to be known when the original has gone.
    """
    sessions = read_sessions(drive.root / ROCKBOX) if drive.runs_rockbox else []
    logged = list(logged_listens(sessions))
    lines = [line for listen in logged for line in listen.lines if line.song]
    if lines:
        seen.setdefault(_HAD_PLAYBACK_LOG, 0)
    timed = sorted((line for line in lines if line.time), key=lambda line: line.time)
    for line in timed:
        if line.key not in seen and (position := seen.get(_moment(line, scrobbled=True))) is not None:
            seen[line.key] = position

    def is_copy(row: Line) -> bool:
        if not row.time:  # nothing ties it to its original
            return _HAD_PLAYBACK_LOG in seen
        return _moment(row, scrobbled=False) in seen or _is_among(row, timed, locator)

    scrobbled: list[Listen] = []
    for file in filter(Path.is_file, (drive.root / name for name in SCROBBLER_LOGS)):
        rows = read_rows(file)
        seen |= {row.key: 0 for row in rows if row.song and row.key not in seen and is_copy(row)}
        scrobbled += scrobbled_listens(rows)
    return scrobbled + logged


def keys_of(line: Line) -> list[int]:
    """List what the ledger must hold to know this line again, and its copy in the other kind of log."""
    return [line.key, _moment(line, scrobbled=not isinstance(line.song, str))] if line.time else [line.key]


def _moment(line: Line, *, scrobbled: bool) -> int:
    return key_of("scrobbled" if scrobbled else "logged", line.time)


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


def import_plays(library: Library, music: Path, drive: Drive, former_ids: Mapping[str, int]) -> Imported:
    """Put the logs' new plays in the history.

    `former_ids` are the ids by path of the export before this one, for songs that have moved since they played.
    """
    directory = Path(library.folder, layout.FOLDER)
    locator = Locator(library, path_on_player(music, drive), former_ids)
    with FileLock(directory / "imported.lock"):
        start, now = library.history.position, int(time.time())
        ledger = read_ledger(directory, start)
        positions, these_logs = ledger.positions, key_of(*drive.fingerprint())
        if these_logs in positions:
            return Imported()
        plays: list[Play] = []
        left_out: Counter[str] = Counter()
        for listen in gather(drive, locator, positions):
            new, last = [line for line in listen.lines if line.key not in positions], listen.lines[-1]
            if not new:
                continue
            song = UNSURE if ledger.damaged else locator.song_of(last)
            if not isinstance(song, Song):
                left_out[song] += len(new)
            elif not any(_counted_in_full(line) for line in listen.lines if line.key in positions):
                # Rockbox can be far out on the length of a VBR file, and then so is the position.
                played = song.duration * last.played / last.length if last.length else 0
                plays.append(Play(song, played, listen.ending, _when(last, ledger, now)))
            for key in (key for line in new for key in keys_of(line)):
                positions.setdefault(key, start + len(plays))
        positions[these_logs] = start + len(plays)
        write_ledger(directory, positions, now)
        kinds = Counter(_KINDS[reaction] for reaction in library.history.record(plays))
    return Imported(**kinds, left_out=dict(left_out.most_common()))


def _counted_in_full(line: Line) -> bool:
    """Tell whether a line has already counted as a play.

    A song that was stopped near its end has had its play, however it goes on after the sync.
    """
    return bool(line.length and is_heard_out(line.length, line.played))


def _when(line: Line, ledger: Ledger, now: int) -> float:
    """Work out when a song ended.

    A play from before the last import, or from the future, shows a wrong clock: it counts as of now.
    """
    if not line.time:
        return 0
    when = line.time - (calendar.timegm(time.localtime(now)) - now)  # players keep local time, with no zone
    return when if ledger.read_at - _DAY <= when <= now else now
