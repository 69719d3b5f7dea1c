"""Reading a listener's past as other programs export it: ListenBrainz, Last.fm, iTunes, beets and foobar2000."""

import json
import math
import plistlib
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers.expat import ExpatError

from segue.errors import SegueError
from segue.history import kernel_time
from segue_tools.files import MAX_TEXT_FILE_BYTES, to_text
from segue_tools.tables import SONG_COLUMNS, Row, read_csv

MAX_BYTES = 4 * MAX_TEXT_FILE_BYTES  # of JSON, which ListenBrainz writes at up to a kilobyte a listen
MAX_NESTING = 64
MAX_PLAYS = 1_000_000

_COLUMNS = {
    **SONG_COLUMNS,
    "plays": ("play count", "playcount", "lastfm play count", "times played", "played", "count"),
    "rating": ("stars", "my rating", "rating stars", "fmps rating"),
    "last played": ("last play", "play date"),
    "time": ("uts", "listened at", "timestamp", "utc time", "scrobbled at", "played at", "date time", "date"),
}
_LAST_FM_COLUMNS = ("artist", "album", "title", "time")  # of the exporter that writes no heading row
_BLANK = {"", "?", "-", "n/a", "nan", "none", "null", "never", "$play_count", "$rating", "$last_played"}
_SPREADSHEET_1970 = 25569
_MONTHS = {name: number for number, name in enumerate(re.findall("...", "janfebmaraprmayjunjulaugsepoctnovdec"), 1)}
_LAST_FM_DATE = re.compile(r"(\d\d?)[ -]([A-Za-z]{3})[a-z]*[ -](\d{4}),? (\d\d?):(\d\d)(?::(\d\d))?")
_ANY_DATE = re.compile(rf"{_LAST_FM_DATE.pattern}|\d{{4}}-\d\d-\d\d|\b1\d{{9}}\b")
_HEADING = re.compile(r"(?i)artist|performer|band|path|location|file|ur[il]")
_BETWEEN_RECORDS = re.compile(r"[\s,\ufeff]*")
_XML_NESTING = re.compile(r"<(/?)(?:dict|array)\s*>")


class Named(NamedTuple):
    """A song as another program names it."""

    artist: str
    title: str
    album: str = ""
    path: str = ""


class Total(NamedTuple):
    song: Named
    plays: int = 0
    last_played: int = 0
    stars: int = 0
    loved: bool = False


@dataclass
class Past:
    format: str
    listens: list[tuple[Named, int]] = field(default_factory=list)  # each with when it began
    totals: list[Total] = field(default_factory=list)
    undated: int = 0  # listens whose time is missing or impossible

    def add_listen(self, song: Named, time: float) -> None:
        if when := int(kernel_time(time)):
            self.listens.append((song, when))
        else:
            self.undated += 1


def read_past(path: Path, text: str) -> Past:
    """Parse a file's text, in whichever of the formats it is."""
    start = text[:4096].lstrip("\ufeff \t\n")
    if not start:
        raise SegueError(f"{path} is empty. Export it again.")
    if start.startswith("<"):
        return _itunes(path, text)
    if re.match(r'\{\s*["}]|\[\s*(?:[\[{\]]|$)', start):
        return _listenbrainz(path, [text])
    return _csv(path, start)


def read_archive(path: Path) -> Past:
    """Read the zip file of JSON Lines that ListenBrainz sends."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [it for it in archive.infolist() if re.search(r"(^|/)listens/.*\.jsonl?$", it.filename)]
            if not members:
                raise SegueError(f"{path} has no listens folder. Segue reads ListenBrainz's zip files, and no others.")
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise SegueError(f"{path} unpacks to over {MAX_BYTES >> 20} MiB. Import its years one at a time.")
            return _listenbrainz(path, (to_text(archive.read(it), f"{path}: {it.filename}") for it in members))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise SegueError(f"{path} can't be unpacked: {error}. Download it again.") from error


def json_records(path: Path, text: str) -> Iterator[Any]:
    """Yield the items of a JSON array, or the lines of JSON Lines, one at a time so that memory stays small."""
    decode, at = json.JSONDecoder().raw_decode, _skip(text, 0)
    is_array = text.startswith("[", at)
    at = _skip(text, at + is_array)
    while at < len(text) and not (is_array and text[at] == "]"):
        try:
            record, end = decode(text, at)
        except RecursionError:
            raise _too_deep(path) from None
        except ValueError as error:
            line = text.count("\n", 0, getattr(error, "pos", at)) + 1
            raise SegueError(f"{path}, line {line}: this is not whole JSON. Export the file again.") from error
        if text.count("{", at, end) + text.count("[", at, end) > MAX_NESTING and _is_deeper(record, MAX_NESTING):
            raise _too_deep(path)
        yield record
        at = _skip(text, end)
    if is_array and text[at:].strip() != "]":
        raise SegueError(f"{path} is cut off, or goes on after its end. Export it again.")


def _skip(text: str, at: int) -> int:
    between = _BETWEEN_RECORDS.match(text, at)
    return between.end() if between else at


def _is_deeper(value: Any, levels: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return inner is not None and (not levels or any(_is_deeper(each, levels - 1) for each in inner))


def _too_deep(path: Path) -> SegueError:
    return SegueError(f"{path} is nested over {MAX_NESTING} deep, as no export of a listening history is.")


def _listenbrainz(path: Path, texts: Iterator[str] | Sequence[str]) -> Past:
    past = Past("ListenBrainz")
    try:
        for record in (record for text in texts for record in json_records(path, text)):
            for listen in record["payload"]["listens"] if "payload" in record else (record,):
                about, when = listen["track_metadata"], listen.get("listened_at") or listen.get("timestamp") or 0
                names = (about["artist_name"], about["track_name"], about.get("release_name"))
                past.add_listen(Named(*(str(name or "") for name in names)), _seconds(str(when)))
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
        raise SegueError(
            f"{path}: record {len(past.listens) + past.undated + 1:,} is no ListenBrainz listen, which has "
            "listened_at, and track_metadata with artist_name and track_name."
        ) from error
    return past


def _itunes(path: Path, text: str) -> Past:
    depth = 0
    for tag in _XML_NESTING.finditer(text):
        if (depth := depth + (-1 if tag[1] else 1)) > MAX_NESTING:
            raise _too_deep(path)
    try:
        body = re.sub(r"\A[\s\ufeff]*(<\?xml[^>]*>)?", "", text)  # its encoding is no longer the one that it names
        tracks = plistlib.loads(body.encode(), fmt=plistlib.FMT_XML)["Tracks"].values()
        return Past("iTunes", totals=[total for track in tracks if any((total := _itunes_total(track))[1:])])
    except (ExpatError, ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise SegueError(
            f"{path} is not a whole iTunes library ({error}). In iTunes or Music, use File > Library > Export Library."
        ) from error


def _itunes_total(track: dict[str, Any]) -> Total:
    song = Named(*(str(track.get(key, "")) for key in ("Artist", "Name", "Album", "Location")))
    plays, played = min(max(int(track.get("Play Count", 0)), 0), MAX_PLAYS), track.get("Play Date UTC")
    stars = 0 if track.get("Rating Computed") else _stars(int(track.get("Rating", 0)), 100)  # computed: its album's
    last_played = int(kernel_time(played.replace(tzinfo=UTC))) if played and plays else 0
    is_loved = bool(track.get("Loved") or track.get("Favorited"))
    return Total(song, plays, last_played, stars or bool(track.get("Disliked")) * 1, is_loved)


def _csv(path: Path, start: str) -> Past:
    # With no heading above its first date, a song called "Time" or "Release" must not be taken for one.
    dated = _ANY_DATE.search(start)
    is_unheaded = dated and not _HEADING.search(start, 0, start.rfind("\n", 0, dated.start()) + 1)
    table = read_csv(path, {} if is_unheaded else _COLUMNS, example="artist,title,plays", unheaded=_LAST_FM_COLUMNS)
    rows = [(line, row) for line, row in table.rows if row.get("title") or row.get("path")]  # not a title or a total
    has = set(table.headings)
    if not ({"artist", "title"} <= has or "path" in has) or not has & {"plays", "rating", "time"}:
        raise SegueError(
            f"{path} needs columns for artist and title, or path, and one for the time, play_count or rating."
        )
    songs = [Named(*(row.get(column, "") for column in Named._fields)) for _, row in rows]
    if not has & {"plays", "rating"}:
        past = Past("Last.fm")
        for song, time in zip(songs, _column(path, rows, "time", _seconds), strict=True):
            past.add_listen(song, time)
        if table.rows and not past.listens:
            raise SegueError(f"{path} has no times of listening, and no heading row that names play counts or ratings.")
        return past
    plays, ratings = _column(path, rows, "plays", _count), _column(path, rows, "rating", _rating)
    times = (int(kernel_time(time)) for time in _column(path, rows, "last played", _seconds))
    # beets rates from 0 to 1, and foobar2000 from 1 to 5. A column of whole ones is one star each.
    is_share = max(ratings, default=0) <= 1 and any(re.search("[.,]", row.get("rating", "")) for _, row in rows)
    top = 1 if is_share else next((top for top in (5, 10) if max(ratings, default=0) <= top), 100)
    totals = map(Total, songs, map(int, plays), times, (_stars(rating, top) for rating in ratings))
    return Past("play counts and ratings", totals=[total for total in totals if total.plays or total.stars])


def _column(path: Path, rows: Sequence[Row], name: str, parse: Any) -> list[float]:
    """Parse a column's cells. One that is blank is 0."""
    values = []
    for line, row in rows:
        cell = row.get(name, "")
        try:
            values.append(0 if cell.lower() in _BLANK else parse(cell))
        except (ValueError, KeyError, OverflowError) as error:
            raise SegueError(f'{path}, line {line}: "{cell[:40]}" {_EXPECTED[parse]}.') from error
    return values


def _count(cell: str) -> float:
    digits = re.sub(r"[,.\s'](?=\d{3}(?!\d))", "", cell)  # thousands, as a spreadsheet may part them
    return _within(int(re.sub(r"[.,]0+$", "", digits)), MAX_PLAYS)


def _rating(cell: str) -> float:
    if re.fullmatch(r"[★*☆ ]+", cell):
        return cell.count("★") + cell.count("*")
    return _within(float(cell.replace(",", ".")), 100)


def _within(value: float, most: int) -> float:
    if not 0 <= value <= most:
        raise ValueError(value)
    return value


def _stars(rating: float, top: int) -> int:
    return min(max(math.floor(5 * rating / top + 0.5), 1), 5) if rating > 0 else 0


def _seconds(cell: str) -> float:
    """Parse a time: seconds or milliseconds since 1970, Last.fm's "31 Jan 2021 12:34", or ISO. With no zone, UTC."""
    if match := _LAST_FM_DATE.fullmatch(cell):
        day, month, year, hour, minute, second = match.groups("0")
        return datetime(
            int(year), _MONTHS[month.lower()], int(day), int(hour), int(minute), int(second), 0, UTC
        ).timestamp()
    if cell.replace(".", "", 1).isdecimal():
        if 30_000 < (number := float(cell)) < 80_000:  # a spreadsheet's days
            return round((number - _SPREADSHEET_1970) * 86400)
        return number / (1000 if number > 1e11 else 1)
    moment = datetime.fromisoformat(cell.replace("/", "-").removesuffix(" UTC"))
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


_EXPECTED = {
    _count: "is not a play count",
    _rating: "is not a rating from 0 to 100, or stars",
    _seconds: "is not a time such as 31 Jan 2021 12:34, 2021-01-31 12:34 or 1612096440",
}
