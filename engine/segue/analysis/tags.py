"""A file's tags, as they were meant: mutagen reads every kind of tag, and ftfy mends text in the wrong encoding.

Both are imported when a file first needs them, as most commands only want `Tags`.
"""

import errno
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, BinaryIO

from segue.analysis.decode import open_container
from segue.errors import UnusableAudioError
from segue.layout import MAX_TEXT_BYTES
from segue.text import simplify

MAX_GENRES = 8
MAX_ARTISTS = 16
MAX_COUNT = 1_000_000  # of plays, tracks or discs

# Each field's names, best first, in Vorbis comments and APEv2, ID3, MP4, WMA and FFmpeg. Case is ignored.
_SPELLINGS = {
    "title": "title|tit2|©nam",
    "artist": "artist|tpe1|©art|author",
    "artists": "artists|wm/artists",
    "album": "album|talb|©alb|wm/albumtitle",
    "album_artist": "albumartist|album artist|album_artist|tpe2|aart|wm/albumartist",
    "genre": "genre|tcon|©gen|wm/genre",
    "mood": "mood|tmoo|wm/mood",
    "original_date": "originaldate|originalyear|original year|original_year|origyear|tdor|tory|wm/originalreleaseyear"
    "|wm/originalreleasetime",
    "date": "date|year|tdrc|tyer|©day|wm/year|releasedate|tdrl|date_released|date_recorded",
    "track": "tracknumber|track|trck|trkn|wm/tracknumber|part_number",
    "disc": "discnumber|disc|tpos|disk|wm/partofset",
    "recording_mbid": "musicbrainz_trackid|ufid:http://musicbrainz.org|musicbrainz track id|musicbrainz/track id",
    "compilation": "compilation|itunescompilation|tcmp|cpil|wm/iscompilation",
    "podcast": "podcast|itunespodcast|pcst",
    "feed": "podcasturl|wfed|purl",
    "kind": "itunesmediatype|stik|releasetype|musicbrainz_albumtype|musicbrainz album type|musicbrainz/album type",
    "plays": "fmps_playcount|fmps/playcount|playcount|play_count|play count|play_counter|playcounter|pcnt",
    "rating_of_1": "fmps_rating|fmps/rating|rating:",
    "rating_of_255": "popm",
    "rating_of_99": "wm/shareduserrating",
    "rating": "rating|rate|rating wmp|rating winamp|rating mm",
    "cue_sheet": "cuesheet",
}
_FIELD_OF = {name: field for field, names in _SPELLINGS.items() for name in names.split("|")}
_ONCE = ("title", "tracknumber", "discnumber")
_RANK = {name: rank for rank, name in enumerate(_FIELD_OF)}

_SPOKEN = re.compile(
    r"pod ?casts?|audio ?(?:books?|drama|theat(?:re|er)|plays?|libros?|libri|livros?)|h(?:o|oe)r(?:buch|bucher|spiele?)"
    r"|livres? audio|luisterboek|ljudbok|lydbo[gk]|аудиокниг[аи]|подкасты?|books and spoken|radio (?:plays?|drama)"
)
_SPOKEN_IF_ALONE = re.compile(r"speech|spoken(?: ?word| and audio)?|talk|interview")  # beside "Soul" it is music
_SPOKEN_MP4_KINDS = ("2", "21")  # audiobook, podcast
_YEAR = re.compile(r"\b(?:1\d|20)\d\d")
_MBID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MPEG = re.compile(rb"\xff[\xe0-\xff]")
_AS_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}  # bytes that were not UTF-8

_Fields = dict[str, list[str]]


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
    return read_tags_and_sheet(path)[0]


def read_tags_and_sheet(path: str | os.PathLike[str]) -> tuple[Tags, str]:
    """Read a file's tags, and the text of the CUE sheet that is embedded in it, if any."""
    fields = _read_fields(path)
    return _understand(fields), mend(next(iter(fields.get("cue_sheet", ())), ""))


def read_length(path: str | os.PathLike[str]) -> float:
    """Read a file's length in seconds from its header, which is quick, or return 0 if only decoding can tell."""
    from mutagen import File

    with open(path, "rb") as file:
        found = _load(File, file)
    return 0.0 if found is None else float(getattr(found.info, "length", 0))


def mend(text: str) -> str:
    """Undo a wrong encoding, such as UTF-8 or Windows-1252 in a frame that is declared to be Latin-1."""
    if text.isascii():
        return text
    from ftfy import fix_encoding

    return fix_encoding(text.translate(_AS_LATIN_1))


def tidy(text: str) -> str:
    """Strip a name of padding, and cut it to the length that an export holds."""
    return text.strip("\0\ufeff \t\r\n").encode(errors="replace")[:MAX_TEXT_BYTES].decode(errors="ignore")


def year_in(dates: Iterable[str]) -> int:
    """Find the first real year in some dates, however they are written, or return 0."""
    return next((int(year[0]) for date in dates if (year := _YEAR.search(date))), 0)


def is_spoken(genre: str) -> bool:
    """Tell whether a genre tag, which may hold several, is that of a podcast or an audiobook."""
    names = [name for name in map(simplify, re.split("[;,/]", genre)) if name]
    return any(map(_SPOKEN.fullmatch, names)) or (bool(names) and all(map(_SPOKEN_IF_ALONE.fullmatch, names)))


def _understand(fields: Mapping[str, Sequence[str]]) -> Tags:
    def every(name: str, most: int = MAX_GENRES) -> list[str]:
        texts = (tidy(mend(value[: 4 * MAX_TEXT_BYTES])) for value in fields.get(name, ())[:most])
        return list(dict.fromkeys(filter(None, texts)))

    def first(name: str) -> str:
        return next(iter(every(name)), "")

    artists = tuple(dict.fromkeys(every("artist", MAX_ARTISTS) + every("artists", MAX_ARTISTS)))[:MAX_ARTISTS]
    genre, kinds = tidy(";".join(every("genre"))), every("kind")
    return Tags(
        title=first("title"),
        artist=artists[0] if artists else "",
        album=first("album"),
        album_artist=first("album_artist"),
        genre=genre,
        mood=tidy(";".join(every("mood"))),
        year=year_in(every("original_date") + every("date")),
        rating=next((stars for scale in _STARS for text in every(scale) if (stars := _stars(scale, text))), 0),
        artists=artists if len(artists) > 1 else (),
        track=_count(first("track")),
        disc=_count(first("disc")),
        recording_mbid=mbid[0] if (mbid := _MBID.match(first("recording_mbid").lower())) else "",
        compilation=_is_set(first("compilation")),
        spoken=_is_set(first("podcast"))
        or bool(first("feed"))
        or any(kind in _SPOKEN_MP4_KINDS or any(map(is_spoken, re.split("[;/]", kind))) for kind in kinds)
        or is_spoken(genre),
        plays=max(map(_count, every("plays")), default=0),
    )


def _count(text: str) -> int:
    """Read the number that a text starts with: "3/12" is 3, and so is "3.000"."""
    number = re.match(r"0*([0-9]{1,7})(?![0-9])", text)
    return int(number[1]) if number and int(number[1]) <= MAX_COUNT else 0


def _is_set(flag: str) -> bool:
    return flag.lower() in ("1", "true", "yes")


_STARS = {
    "rating_of_1": lambda value: value * 5,
    "rating": lambda value: value if value <= 5 else value / 20,  # stars or percent, by the program that wrote it
    "rating_of_255": lambda value: value and (value + 32) // 64 + 1,  # ID3's: 1, 64, 128, 196 or 255
    "rating_of_99": lambda value: value and 1 + value / 25,  # WMA's: 1, 25, 50, 75 or 99
}


def _stars(scale: str, text: str) -> int:
    """Turn a rating into stars, or 0 if the text is none."""
    try:
        stars = _STARS[scale](float(text.replace(",", ".")))
    except ValueError:
        return 0
    return max(1, int(stars + 0.5)) if 0 < stars <= 5 else 0


def _read_fields(path: str | os.PathLike[str]) -> _Fields:
    """Read the fields of all the tags in a file. Where two tags have a field, the one that players show wins."""
    from mutagen import File
    from mutagen.apev2 import APEv2
    from mutagen.flac import FLAC

    with open(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb") as file:  # no name for mutagen to trust
        has_id3, signature = _signature(file)
        if signature == b"fLaC":
            flac = _load(FLAC, file)
            fields = _fields(flac.tags) if flac is not None else _by_ffmpeg(path)
            if has_id3 and not fields.keys() & {"title", "artist"}:  # else it is stale, whatever it holds
                fields = _fields(_load(_id3, file)) | fields
            if flac is not None and flac.cuesheet and "cue_sheet" not in fields:
                fields["cue_sheet"] = [_sheet_of(flac)]
            return fields
        if _MPEG.match(signature) or (has_id3 and signature != b"OggS"):
            id3, ape = _load(_id3, file), _fields(_load(APEv2, file))
            if id3 is None and has_id3:
                return ape | _by_ffmpeg(path)
            # ID3v1 cuts names at 30 bytes.
            return ape | _fields(id3) if has_id3 else _fields(id3) | ape
        other = None if has_id3 else _load(File, file)
        tag = None if other is None else other.tags
    # mutagen knows neither Matroska nor the INFO chunks and their kin in WAV and AIFF.
    return _by_ffmpeg(path) | _fields(tag) if tag is None or signature in (b"RIFF", b"FORM") else _fields(tag)


def _signature(file: BinaryIO) -> tuple[bool, bytes]:
    """Tell whether a file starts with an ID3v2 tag, and return the first four bytes after any such tag."""
    header = file.read(10)
    if not header.startswith(b"ID3"):
        return False, header[:4]
    file.seek(10 + sum((byte & 0x7F) << 7 * place for place, byte in enumerate(reversed(header[6:]))))
    return True, file.read(4)


def _id3(file: BinaryIO) -> Any:
    """Read an ID3 tag as it is: translated to version 2.4, it would lose a year that is written "22/09/1997"."""
    from mutagen.id3 import ID3

    return ID3(file, translate=False)  # type: ignore[no-untyped-call]


def _load(reader: Any, file: BinaryIO) -> Any:
    """Read a file with one of mutagen's readers, or return None if it finds no such tag or a broken one."""
    file.seek(0)
    try:
        return reader(file)
    except Exception as error:  # on damaged tags mutagen raises more than its own errors
        if isinstance(cause := error.__context__ or error, OSError) and cause.errno == errno.EIO:
            raise cause from None  # the drive's fault, which must not be stored as a song without tags
        return None


def _by_ffmpeg(path: str | os.PathLike[str]) -> _Fields:
    with suppress(UnusableAudioError), open_container(path) as container:
        streams = [stream.metadata for stream in container.streams.audio[:1]]  # where Ogg keeps them
        return _fields({name: text for tags in (*streams, container.metadata) for name, text in tags.items()})
    return {}


def _fields(tag: Any) -> _Fields:
    """Gather what one tag holds under Segue's names for it."""
    found: dict[str, list[str]] = defaultdict(list)
    for key, value in tag.items() if tag else ():
        name = re.sub(r"^(?:txxx|----:[^:]*):", "", key.lower())  # what the user's own fields start with
        if name.startswith("popm"):
            found["popm"].append(str(value.rating) if hasattr(value, "rating") else "")
            found["pcnt"].append(str(getattr(value, "count", "")))
        elif name.startswith(("rating:", "playcount:")):  # Quod Libet adds the listener's address
            found["rating:" if name.startswith("rating") else "playcount"] += _texts(value)
        elif name in _ONCE and isinstance(value, list):  # some taggers add a comment where they should replace it
            found[name] += _texts(value[::-1])
        elif name in _FIELD_OF:
            found[name] += ["1"] if key == "PCST" and not isinstance(value, str | list) else _texts(value)
    fields: _Fields = {}
    for name in sorted(found, key=_RANK.__getitem__):
        if texts := [text for text in found[name] if text.strip()]:
            fields.setdefault(_FIELD_OF[name], []).extend(texts)
    return fields


def _texts(value: Any) -> Iterator[str]:
    """Yield the texts in a value, which each kind of tag wraps in classes of its own."""
    if isinstance(value, str):
        yield from value.split("\0")
    elif isinstance(value, bytes):
        yield from value.decode(errors="surrogateescape").split("\0")
    elif isinstance(value, list | tuple):
        for each in value[:1] if isinstance(value, tuple) else value:  # MP4's pairs are a number and a total
            yield from _texts(each)
    elif inner := next(
        (name for name in ("genres", "text", "url", "data", "value", "count") if hasattr(value, name)), ""
    ):
        yield from _texts(getattr(value, inner))
    else:
        yield str(value)


def _sheet_of(flac: Any) -> str:
    """Write FLAC's own table of tracks, which has no names, as a CUE sheet."""
    lines = ['FILE "" WAVE']
    for track in flac.cuesheet.tracks:
        for index in track.indexes:
            if index.index_number == 1:
                frames = (track.start_offset + index.index_offset) * 75 // (flac.info.sample_rate or 1)
                lines.append(f"TRACK {track.track_number} {'MODE1' if track.type else 'AUDIO'}")
                lines.append(f"INDEX 01 {frames // 4500}:{frames // 75 % 60}:{frames % 75}")
    return "\n".join(lines)
