"""Reading a player's logs: Rockbox's playback.log, and Audioscrobbler logs.

A line of playback.log is `timestamp:elapsed_ms:length_ms:path`, written when a song ends for any reason. Only what
follows it tells a skip from a stop. It rotates into numbered logs, and a scrobbler export leaves a copy of it.

A row of a scrobbler log has artist, album, title, track, length, L or S, and time, with no path.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from segue import Ending
from segue.history import kernel_time
from segue_tools.history.events import key_of
from segue_tools.players.drive import from_rockbox

CUT_OFF = "cut off"
UNREADABLE = "unreadable"

# Silence this long after a song was a stop. A paused Rockbox switches itself off after as long, by default.
STOP_SECONDS = 600


_NUMBERED = re.compile(r"playback_(\d+)\.log")
_PLAY = re.compile(r"[!@]?(\d{1,20}):(\d{1,10}):(\d{1,10}):(.+)")  # an export marks short plays and resumes
_BOOT = "# Started Ver."
_PREVIOUS_SECONDS = 3.5  # Rockbox's Previous goes back a song within three seconds, and later restarts this one
_END_SECONDS = 1.5  # how far from its length a song that ended by itself may be logged


_ROW = re.compile(r"([^\t]*)\t([^\t]*)\t([^\t]+)\t[^\t]*\t(\d{1,10})\t([LS])\t(\d{1,20})(\t.*)?")
_UNTAGGED = "<UNTAGGED>"


class Credit(NamedTuple):
    artist: str
    album: str
    title: str


class Line(NamedTuple):
    key: int  # the same wherever and whenever this line is read again
    song: str | Credit = ""  # a path on the player, or tags; "" when the line can't be read
    time: int = 0  # the player's wall clock, as seconds since 1970; 0 without one
    played: float = 0  # seconds
    length: float = 0
    whole: bool = True  # it has its line ending


class Listen(NamedTuple):
    """One hearing of a song. It has several lines when it was stopped and resumed; the last says how far it got."""

    lines: tuple[Line, ...]
    ending: Ending  # "unplayable" also for a song that was only passed on the way back: neither says anything


class Keys:
    """Keys for the lines of one file. With a clock, equal lines are one play; without, each is another."""

    def __init__(self) -> None:
        self._met: Counter[str] = Counter()

    def of(self, text: str, *, timed: bool = False) -> int:
        if timed:
            return key_of(text)
        self._met[text] += 1
        return key_of(text, self._met[text])


def read_lines(path: Path) -> list[str]:
    """Read a log's lines.

    The last is whatever follows the last line ending. Paths keep their bytes, whether UTF-8 or not.
    """
    text = from_rockbox(path.read_bytes())
    # Rockbox writes a byte order mark each time it appends, and a power cut can leave zeros.
    return [line.strip("\ufeff\0 ") for line in re.split(r"\r\n?|\n", text)]


class Timed(NamedTuple):
    line: Line
    ended: float | None  # seconds, from wherever this boot's timestamps start


Session = list[Timed]  # from one boot, or the top of a file, to the next


def read_sessions(rockbox: Path) -> list[Session]:
    """Read the playback logs, oldest first and each line once."""
    files = {file.name.lower(): file for file in rockbox.iterdir() if file.is_file()}
    numbered = sorted((int(match[1]), name) for name in files if (match := _NUMBERED.fullmatch(name)))
    names = [*(name for _, name in numbered), "playback.log"]
    met: set[int] = set()
    live = [session for name in names if name in files for session in _sessions(files[name], met)]
    exported = _sessions(files["playback_old.log"], met) if "playback_old.log" in files else []
    # An export copies the newest log first.
    return sorted(exported, key=lambda session: max(timed.line.time for timed in session)) + live


def logged_listens(sessions: list[Session]) -> Iterator[Listen]:
    steps = [(timed, ending) for session in sessions for timed, ending in _endings(session)]
    lines: list[Line] = []
    way: list[str | Credit] = []  # the songs that Previous would go back through
    for number, (timed, ending) in enumerate(steps, 1):
        lines.append(timed.line)
        following = steps[number][0].line if number < len(steps) else None
        if ending != "finished" and following and following.song and following.song == timed.line.song:
            if following.played >= timed.line.played:
                continue  # resumed
            ending = "stopped"  # and begun again
        elif ending == "skipped" and following and way[-1:] == [following.song] and _is_just_begun(timed.line):
            ending = "unplayable"
            way.pop()
        else:
            way.append(timed.line.song)
        yield Listen(tuple(lines), ending)
        lines = []


def _is_just_begun(line: Line) -> bool:
    return bool(line.song) and line.played <= _PREVIOUS_SECONDS


def _endings(session: Session) -> Iterator[tuple[Timed, Ending]]:
    """Tell how each song of a session ended.

    A session's last song was stopped: by switching off, or by the USB cable.
    """
    for timed, following in zip(session, [*session[1:], None], strict=True):
        if timed.line.song and timed.line.played >= timed.line.length - _END_SECONDS:
            yield timed, "finished"
        elif following is None or _silence(timed, following) > STOP_SECONDS:
            yield timed, "stopped"
        else:
            yield timed, "skipped"


def _silence(first: Timed, second: Timed) -> float:
    return 0 if first.ended is None or second.ended is None else second.ended - second.line.played - first.ended


def _sessions(file: Path, met: set[int]) -> list[Session]:
    sessions: list[Session] = [[]]
    keys, texts = Keys(), read_lines(file)
    has_clock = False
    for number, whole_text in enumerate(texts, 1):
        text, boot, version = whole_text.partition(_BOOT)  # after a power cut, the next boot goes on in mid-line
        if text and not text.startswith("#"):
            timed = _parse(text, keys, has_clock=has_clock, whole=not boot and number < len(texts))
            if timed.line.key not in met:
                met.add(timed.line.key)
                sessions[-1].append(timed)
        if boot:
            sessions.append([])
            has_clock = " Time " in version
    return [session for session in sessions if session]


def _parse(text: str, keys: Keys, *, has_clock: bool, whole: bool) -> Timed:
    if match := _PLAY.fullmatch(text):
        stamp, played, length = (int(number) for number in match.group(1, 2, 3))
        if length and played <= length + _END_SECONDS * 1000:
            time = int(kernel_time(stamp))
            key = keys.of(f"{stamp}:{played}:{length}:{match[4]}", timed=bool(time))
            line = Line(key, match[4], time, played / 1000, length / 1000, whole)
            return Timed(line, stamp if time or has_clock else stamp / 1000)  # without a clock: ms since boot
    return Timed(Line(keys.of(text), whole=whole), None)


def read_rows(file: Path) -> list[Line]:
    """Read a scrobbler log, oldest first.

    A row says only whether half of the song was heard, so it has played for all or nothing.
    """
    keys, texts = Keys(), read_lines(file)
    rows = {}
    for number, text in enumerate(texts, 1):
        whole = number < len(texts)
        if (match := _ROW.fullmatch(text)) and (whole or match[7]):  # or its time may have lost digits
            artist, album, title, length, rating, stamp, _ = match.groups()
            credit = Credit("" if artist == _UNTAGGED else artist, album, title)
            time = int(kernel_time(int(stamp)))
            key = keys.of(text[: match.end(6)], timed=bool(time))
            rows[key] = Line(key, credit, time, int(length) if rating == "L" else 0, int(length))
        elif text.strip() and not text.startswith("#"):
            key = keys.of(text)
            rows[key] = Line(key, whole=whole)
    return sorted(rows.values(), key=lambda row: row.time)


def scrobbled_listens(rows: list[Line]) -> Iterator[Listen]:
    """Gather rows into listens. Rows of one song, back to back, are a stop and a resume."""
    runs = [list(run) for _, run in itertools.groupby(rows, key=lambda row: row.song or row.key)]
    for number, run in enumerate(runs, 1):
        last, following = run[-1], runs[number][0] if number < len(runs) else run[-1]
        # Rockbox has stamped rows with a song's start, and lately with its end.
        silence = following.time - last.time - max(last.length, following.length) if last.time else 0
        heard = any(row.played for row in run)
        ending: Ending = "finished" if heard else "stopped" if silence > STOP_SECONDS else "skipped"
        yield Listen(tuple(sorted(run, key=lambda row: row.played)), ending)
