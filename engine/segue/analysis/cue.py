"""CUE sheets, which say where the tracks of an album lie in one file, and what they are called."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from posixpath import basename, splitext

from segue.analysis.tags import Tags, is_spoken, mend, tidy, year_in
from segue.errors import SegueError
from segue.text import simplify_path

MAX_SHEET_BYTES = 1 << 20
MAX_TRACKS = 999  # a CD has up to 99

_FRAMES = 75  # a second
_LINE = re.compile(r"\s*(?:(?i:REM)\s+)?([A-Za-z_]+)\s+(.*)")
_FILE_TYPE = re.compile(r"\s(?:WAVE?|MP3|AIFF|FLAC|APE|BINARY|MOTOROLA)$", re.IGNORECASE)
_INDEX = re.compile(r"0*([0-9]{1,2})\s+([0-9]{1,4}):([0-9]{1,2})[:.]([0-9]{1,3})")
_NAMES = {"TITLE", "PERFORMER", "GENRE", "DATE", "DISCNUMBER"}


class SheetError(SegueError):
    """A CUE sheet does not say where its tracks are."""


@dataclass(frozen=True, slots=True)
class Track:
    place: int  # among the sheet's tracks, from 1, as MPD counts them
    file: str  # as the sheet names it
    start: float  # seconds
    end: float  # 0: the file's end
    tags: Tags  # what the sheet says; `album_artist` is the sheet's own PERFORMER


@dataclass(frozen=True, slots=True)
class Sheet:
    """The tracks that a sheet finds in one file."""

    name: str  # of the sheet's file; empty if the tracks go by the name of the audio file
    tracks: tuple[Track, ...]


@dataclass
class _Section:
    """The lines before the first TRACK, or from one TRACK to the next."""

    line: int = 0
    number: int = 0
    is_audio: bool = False
    names: dict[str, str] = field(default_factory=dict)
    indexes: dict[int, tuple[str, float]] = field(default_factory=dict)  # number -> its file and time


def parse(text: str) -> list[Track]:
    """List the audio tracks of a sheet. The gap before a track stays with the one before, as on a CD.

    Raises SheetError, naming the line, where a track's start is missing or out of order.
    """
    album, *sections = _sections(text)
    tracks: list[Track] = []
    for section in (section for section in sections if section.is_audio):
        if not section.indexes:
            raise SheetError(f"line {section.line}: the track has no INDEX line")
        file, start = section.indexes.get(1) or section.indexes[min(section.indexes)]
        if tracks and tracks[-1].file == file:
            if start <= tracks[-1].start:
                raise SheetError(f"line {section.line}: the track starts no later than the one before")
            tracks[-1] = replace(tracks[-1], end=start)
        tracks.append(Track(len(tracks) + 1, file, start, 0.0, _tags(album.names, section)))
    return tracks


def embedded(text: str) -> Sheet | None:
    """Read the sheet in a file's tags, if there is one that can be used."""
    try:
        tracks = parse(text[:MAX_SHEET_BYTES]) if text else []
    except SheetError:
        return None
    return Sheet("", tuple(tracks)) if len({track.file for track in tracks}) == 1 else None


def _sections(text: str) -> list[_Section]:
    sections, file = [_Section()], ""
    for number, line in enumerate(re.split(r"\r\n?|\n", text.lstrip("\ufeff")), 1):
        if not (found := _LINE.match(line)):
            continue
        command, value, section = found[1].upper(), found[2].strip(), sections[-1]
        if command == "FILE":
            file = _unquoted(value[: value.rindex('"') + 1] if value.count('"') > 1 else _FILE_TYPE.sub("", value))
        elif command == "TRACK" and (track := re.match(r"([0-9]{1,4})\b\s*(\S*)", value)):
            if len(sections) > MAX_TRACKS:
                raise SheetError(f"line {number}: over {MAX_TRACKS} tracks")
            sections.append(_Section(number, int(track[1]), track[2].upper() in ("AUDIO", "")))
        elif command == "INDEX" and not line.lstrip().upper().startswith("REM"):
            if not (index := _INDEX.fullmatch(value)):
                raise SheetError(f"line {number}: an INDEX is written as in INDEX 01 03:25:40")
            which, minutes, seconds, frames = map(int, index.groups())
            section.indexes.setdefault(which, (file, 60 * minutes + seconds + frames / _FRAMES))
        elif command in _NAMES:
            section.names[command] = tidy(mend(_unquoted(value)[:4000]))
    return sections


def _unquoted(value: str) -> str:
    """Take the quotes off a value. Sheets have no escapes, so any within are kept."""
    value = value.strip()
    return value[1:-1] if len(value) > 1 and value[0] in '"“' and value[-1] in '"”' else value


def _tags(album: dict[str, str], track: _Section) -> Tags:
    names = album | {name: value for name, value in track.names.items() if value}
    disc = re.match("[0-9]{1,3}", names.get("DISCNUMBER", ""))
    return Tags(
        title=track.names.get("TITLE", ""),
        artist=names.get("PERFORMER", ""),
        album=album.get("TITLE", ""),
        album_artist=album.get("PERFORMER", ""),
        genre=names.get("GENRE", ""),
        year=year_in([names.get("DATE", "")]),
        track=track.number,
        disc=int(disc[0]) if disc else 0,
        spoken=is_spoken(names.get("GENRE", "")),
    )


def tags_of(track: Track, whole: Tags) -> Tags:
    """Name a track as its sheet does, and fill in the rest from the tags of the whole file."""
    own = track.tags
    return replace(
        own,
        title=own.title or f"Track {own.track:02}",
        artist=own.artist or whole.artist or whole.album_artist,
        album=own.album or whole.album or whole.title,
        album_artist=own.album_artist or whole.album_artist,
        genre=own.genre or whole.genre,
        mood=whole.mood,
        year=own.year or whole.year,
        rating=whole.rating,
        disc=own.disc or whole.disc,
        compilation=whole.compilation,
        spoken=own.spoken or whole.spoken,
    )


def divide(name: str, tracks: Sequence[Track], files: Collection[str]) -> dict[str, Sheet]:
    """Find which of a folder's audio `files` hold the tracks of the sheet called `name`.

    A sheet often outlives the name of its file: "a.wav" has become "a.flac", or both were renamed together.
    Raises SheetError if a file of several tracks is not there, nor seems to have been split.
    """
    by_stem, by_file = defaultdict(list), defaultdict(list)
    for file in sorted(files):
        by_stem[splitext(simplify_path(file))[0]].append(file)
    for track in tracks:
        by_file[track.file].append(track)
    if not tracks:
        raise SheetError("it lists no audio track")
    sheets: dict[str, Sheet] = {}
    for written, its_tracks in by_file.items():
        wanted = basename(simplify_path(written))
        stems = [splitext(wanted)[0], wanted]
        if len(by_file) == 1:
            stems += [stem := splitext(simplify_path(name))[0], splitext(stem)[0]]  # "a.cue", or "a.flac.cue"
        found = next(filter(None, map(by_stem.get, stems)), [*files] if len(files) == len(by_file) == 1 else [])
        if not found and len(its_tracks) > max(len(files), 1):
            raise SheetError(f'its file "{written[:200]}" is not beside it')
        # Where the album is there in two formats, only one file's tracks can go by the sheet's name.
        for place, file in enumerate(sorted(found, key=lambda file: simplify_path(file) != wanted)):
            sheets[file] = Sheet("" if place else name, tuple(its_tracks))
    return sheets


def fits(tracks: Sequence[Track], duration: float) -> bool:
    """Tell whether tracks are those of a file this long, which may be cut off. A split album's songs keep its sheet."""
    return 4 * sum(track.start < duration for track in tracks) > 3 * len(tracks)


def track_path(holder: str, place: int) -> str:
    """Spell a track's path as MPD does. `holder` is the path of the sheet, or of the file that it is embedded in."""
    return f"{holder}/track{place:04}"
