"""A file's tags, as they were typed."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

from tinytag import TinyTag, TinyTagException

from segue.analysis.decode import open_container
from segue.errors import UnusableAudioError
from segue.layout import MAX_TEXT_BYTES

MAX_GENRES = 8

_MAX_ID3_BYTES = 4 << 20  # searched for a rating
_RATING = re.compile(r"(?:fmps_rating|rate|rating|rating:.*|shareduserrating)$")
_Fields = Mapping[str, Sequence[str]]


@dataclass(frozen=True, slots=True)
class Tags:
    title: str = ""
    artist: str = ""
    album: str = ""
    album_artist: str = ""
    genre: str = ""  # as typed; several genre tags are joined by ";"
    mood: str = ""  # likewise
    year: int = 0  # 0: unknown
    rating: int = 0  # stars, 1 to 5; 0: unrated
    artists: tuple[str, ...] = ()  # every ARTIST and ARTISTS value, if there are several; `artist` is the first
    track: int = 0  # 0: unknown
    disc: int = 0  # likewise
    recording_mbid: str = ""  # MusicBrainz's id of the recording, in lower case
    compilation: bool = False
    spoken: bool = False  # a podcast or an audiobook
    plays: int = 0  # as another player counted them


def read_tags(path: str | os.PathLike[str]) -> Tags:
    """Read a file's tags. Broken or missing tags give empty fields: they are no reason to leave a song out."""
    fields = _by_tinytag(path)
    if fields is None:
        fields = _by_ffmpeg(path)

    def first(*names: str) -> str:
        return next((text for name in names for value in fields.get(name, ()) if (text := _tidy(value))), "")

    def every(name: str) -> str:
        return _tidy(";".join(fields.get(name, ())[:MAX_GENRES]).replace("\0", ";"))

    year = re.search(r"\b(?:1\d|20)\d\d", first("originaldate", "originalyear", "year", "date"))
    return Tags(
        title=first("title"),
        artist=first("artist"),
        album=first("album"),
        album_artist=first("albumartist", "album_artist", "album artist"),
        genre=every("genre"),
        mood=every("mood") or every("tmoo"),
        year=int(year[0]) if year else 0,
        rating=next(filter(None, (_stars(name, first(name)) for name in sorted(fields) if _RATING.match(name))), 0),
    )


def _by_tinytag(path: str | os.PathLike[str]) -> _Fields | None:
    with open(path, "rb") as file:  # with no name to go by, tinytag goes by the contents
        try:
            tag = TinyTag.get(file_obj=file, duration=False)
        except TinyTagException:
            return None
        return {
            **_popularimeter(file),
            **{name: each for name, each in tag.as_dict().items() if isinstance(each, list)},
        }


def _popularimeter(file: BinaryIO) -> _Fields:
    """Read the rating in an ID3v2 POPM frame, which tinytag passes over: 1 to 255, a star for each 64 or so."""
    file.seek(0)
    header = file.read(10)
    size = sum(byte << 7 * place for place, byte in enumerate(reversed(header[6:]))) if header[:3] == b"ID3" else 0
    frame = re.search(rb"POPM\0\0\0[^\0]\0\0[^\0]*\0([^\0])", file.read(min(size, _MAX_ID3_BYTES)))
    return {"rating": [str((frame[1][0] + 32) // 64 + 1)]} if frame else {}


def _by_ffmpeg(path: str | os.PathLike[str]) -> _Fields:
    with suppress(UnusableAudioError), open_container(path) as container:
        streams = [stream.metadata for stream in container.streams.audio[:1]]  # where Ogg keeps them
        return {name.lower(): [value] for tags in (*streams, container.metadata) for name, value in tags.items()}
    return {}


def _tidy(text: str) -> str:
    return text.strip("\0\ufeff \t\r\n").encode(errors="replace")[:MAX_TEXT_BYTES].decode(errors="ignore")


def _stars(name: str, text: str) -> int:
    """Turn a rating into stars, or 0 if the text is none.

    RATING, and MP4's `rate`, are in stars or percent, by the program that wrote them.
    """
    try:
        value = float(text)
    except ValueError:
        return 0
    if name == "shareduserrating":  # WMA's: 1, 25, 50, 75 or 99
        stars = value and 1 + value / 25
    elif name in ("rating", "rate"):
        stars = value if value <= 5 else value / 20
    else:  # FMPS_RATING and RATING:EMAIL run from 0 to 1
        stars = value * 5
    return max(1, int(stars + 0.5)) if 0 < stars <= 5 else 0
