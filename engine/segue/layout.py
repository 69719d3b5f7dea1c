"""The records of `.segue/`, for what only Python does: writing them, and reading them in bulk.

docs/formats.md is the specification, and native/segue_export.h gives the sizes and offsets.
"""

import os
import struct
import zlib
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from segue._kernel import ffi, lib
from segue.errors import NewerFormatError, SegueError
from segue.text import simplify

if TYPE_CHECKING:
    from segue.details import Details

FOLDER = ".segue"
VERSION: int = lib.SEGUE_FORMAT_VERSION
SOUND_BYTES: int = lib.SEGUE_SOUND_BYTES
PROFILE_BYTES: int = lib.SEGUE_PROFILE_BYTES
MAX_SONGS: int = lib.SEGUE_MAX_SONGS
MAX_ADDED: int = lib.SEGUE_MAX_ADDED
MAX_PATH_BYTES = 1023
MAX_TEXT_BYTES = 200  # longer titles, artists, albums and genres are cut
SOUND_LIMIT: int = lib.SEGUE_SOUND_LIMIT
NO_SONG: int = lib.SEGUE_NO_SONG
NEIGHBOURS = 10  # that a hub term is measured on

SECTOR: int = lib.SEGUE_SECTOR_BYTES
HEADER = struct.Struct("<4sI9II")
HEADER_STRIDE: int = lib.SEGUE_HEADER_STRIDE
CELLS_AT: int = lib.SEGUE_CELLS_AT
CELL_FIRST_AT: int = lib.SEGUE_CELL_FIRST
CELL_COUNT_AT: int = lib.SEGUE_CELL_COUNT
MAX_CELL_SONGS: int = lib.SEGUE_MAX_CELL_SONGS
MAX_NEAR_CELLS: int = lib.SEGUE_MAX_NEAR_CELLS
ADDED_STRIDE: int = lib.SEGUE_ADDED_STRIDE
MAX_NAMES_BYTES: int = lib.SEGUE_MAX_NAMES_BYTES
LOG_AT: int = lib.SEGUE_LOG_AT
LOG_RECORDS: int = lib.SEGUE_LOG_EVENTS
TABLES_AT: int = lib.SEGUE_TABLES_AT
TABLE_PIECE: int = lib.SEGUE_TABLE_PIECE_BYTES

NAMES = struct.Struct("<QIHHBB")  # id, milliseconds, year, tenths of a beat a minute, energy, flags
ENERGY_AT = NAMES.size - 2
ID_ENTRY = struct.Struct("<QI")
STARS: int = lib.SEGUE_FLAG_STARS
CHRISTMAS: int = lib.SEGUE_FLAG_CHRISTMAS
GENRE_IS_GUESS: int = lib.SEGUE_FLAG_GENRE_IS_GUESS


class Head(NamedTuple):
    sequence: int
    generation: int
    slot: int
    added: int
    songs_crc: int
    model_crc: int
    weights_crc: int
    salt: int = 0  # random, so that a folder deleted and exported again is not taken for the old one


class SongsHeader(NamedTuple):
    generation: int
    songs: int
    cells: int
    reach: int  # how many songs a default search reads
    scale: int  # the mean squared distance between neighbours
    size: int
    widest: int  # the largest such distance that a hub term allows for

    @property
    def profiles_at(self) -> int:
        return CELLS_AT + self.cells * PROFILE_BYTES

    @property
    def offsets_at(self) -> int:
        return self.profiles_at + self.songs * PROFILE_BYTES

    @property
    def ids_at(self) -> int:
        return self.offsets_at + 4 + self.songs * 12

    @property
    def names_at(self) -> int:
        return self.ids_at + self.songs * ID_ENTRY.size


class HistoryHeader(NamedTuple):
    sequence: int  # of the last record that the table includes
    generation: int
    songs: int
    orphans: int
    tick: int
    time: int
    table_crc: int

    @property
    def table_bytes(self) -> int:
        return -(-(self.songs + MAX_ADDED) * 4 // TABLE_PIECE) * TABLE_PIECE

    @property
    def ids_at(self) -> int:
        return TABLES_AT + 2 * self.table_bytes

    @property
    def size(self) -> int:
        return self.ids_at + (self.songs + self.orphans) * 8 + 4 + self.orphans * 4


Header = TypeVar("Header", Head, SongsHeader, HistoryHeader)
_MAGIC = {Head: b"SGHD", SongsHeader: b"SGSO", HistoryHeader: b"SGHI"}


def slot_name(kind: str, slot: int) -> str:
    return f"{kind}.{'ab'[slot & 1]}"


def seal(data: bytes) -> bytes:
    return data + zlib.crc32(data).to_bytes(4, "little")


def is_sealed(data: bytes) -> bool:
    return seal(data[:-4]) == data


def pack_header(header: Header) -> bytes:
    return seal(HEADER.pack(_MAGIC[type(header)], VERSION, *header, *[0] * (10 - len(header)))[:-4])


def unpack_header(kind: type[Header], data: bytes, name: str) -> Header | None:
    """Parse a header, or return None if it is damaged or foreign."""
    data = data[: HEADER.size]
    if len(data) < HEADER.size or not is_sealed(data) or not data.startswith(_MAGIC[kind]):
        return None
    _, version, *words = HEADER.unpack(data)
    if version > VERSION:
        raise NewerFormatError(f"{name} has format {version}, and this Segue knows up to {VERSION}. Upgrade Segue.")
    return kind(*words[: len(kind._fields)])


def header_copies(kind: type[Header], data: bytes, name: str) -> list[Header | None]:
    return [unpack_header(kind, data[at : at + HEADER.size], name) for at in (0, HEADER_STRIDE)]


def live_copy(kind: type[Header], data: bytes) -> int | None:
    """Ask the kernel which of a header's two copies counts, 0 or 1. Returns None if neither does."""
    file = lib.SEGUE_FILE_HEAD if kind is Head else lib.SEGUE_FILE_HISTORY
    copy: int = lib.segue_header_live(file, ffi.from_buffer(data), len(data))
    return copy if copy >= 0 else None


def live_header(kind: type[Header], data: bytes, name: str) -> Header | None:
    """Read the header that counts from the start of `head` or of a history, or return None if both are damaged."""
    return header_copies(kind, data, name)[live_copy(kind, data) or 0]


def pack_about(groups: list[str], music: str) -> bytes:
    """Pack what follows the songs' header: each byte's group, the music folder, and the groups' names."""
    names = list(dict.fromkeys(groups))
    about = bytes(map(names.index, groups)) + b"\0".join([os.fsencode(music), *(_text(name) for name in names)])
    if len(about) > CELLS_AT - HEADER.size:
        raise SegueError(f"The path {music} is too long to record. Move the music to a shorter one.")
    return about.ljust(CELLS_AT - HEADER.size, b"\0")


def unpack_about(data: bytes) -> tuple[tuple[str, ...], str]:
    music, *names = data[SOUND_BYTES:].split(b"\0")
    named = dict(enumerate(name.decode(errors="replace") for name in names))
    return tuple(named.get(group, "") for group in data[:SOUND_BYTES]), os.fsdecode(music)


def pack_names(song: "Details") -> bytes:
    path = os.fsencode(song.path)
    if len(path) > MAX_PATH_BYTES:
        raise SegueError(f"{song.path}: the path is over {MAX_PATH_BYTES} bytes. Shorten it.")
    fixed = NAMES.pack(
        song.id,
        _fit(song.duration * 1000, 32),
        _fit(song.year, 16),
        _fit(song.tempo * 10, 16),
        _fit(song.energy * 255, 8),
        _flags(song),
    )
    title, artist, album = _text(song.title), _text(song.artist), _text(song.album)
    record = fixed + b"\0".join([path, title, artist, album, _text(song.genre)])
    return (record + _spellings(b" ".join([title, artist, album, path])))[:MAX_NAMES_BYTES]


def _spellings(names: bytes) -> bytes:
    """List the simplified words that the names lack even in lower case, so that a search can read records as is."""
    if names.isascii() and names.translate(None, b"'&") == names:
        return b""
    lower = names.lower()
    missing = [word for word in simplify(names.decode(errors="replace")).encode().split() if lower.find(word) < 0]
    return b"\0" + b" ".join(dict.fromkeys(missing)) if missing else b""


def pack_traits(song: "Details") -> bytes:
    """Pack a profile's last 14 bytes, which follow the sound and the hub term."""
    keys = _key_id(song.artist_key) + _key_id(song.album_key) + _key_id(song.work_key)
    return struct.pack("<H9sB2x", _fit(song.duration, 16), keys, _flags(song))


def kinds_of(profile: bytes) -> int:
    """Tell which of the kinds that stay out by default a profile is, such as a jingle: 0 for a usual song."""
    return int(lib.segue_profile_kinds(profile))


def keys_of(profile: bytes) -> tuple[int, int, int]:
    """Read the ids of a profile's artist, album and work. An id of 0 matches nothing."""
    start = SOUND_BYTES + 4  # after the hub term and the seconds
    artist, album, work = (int.from_bytes(profile[at : at + 3], "little") for at in range(start, start + 9, 3))
    return artist, album, work


def hub_term(spread: float, widest: int) -> int:
    """Work out the hub term of a song whose mean squared distance to its ten nearest is `spread`.

    The nearer they are, the higher it is.
    """
    return _fit((widest - spread) / 2, 16)


def _flags(song: "Details") -> int:
    return min(max(song.rating, 0), 5) | song.christmas * CHRISTMAS | song.genre_is_guess * GENRE_IS_GUESS


def _fit(value: float, bits: int) -> int:
    return min(round(value), (1 << bits) - 1) if value > 0 else 0


def _text(text: str) -> bytes:
    data = text.replace("\0", " ").encode(errors="replace")
    return data if len(data) <= MAX_TEXT_BYTES else data[:MAX_TEXT_BYTES].decode(errors="ignore").encode()


def _key_id(key: str) -> bytes:
    """Hash a key into an id, so that a song added on the player gets its artist's id with no table to consult."""
    return (zlib.crc32(key.encode(errors="replace")) % 0xFFFFFF + 1 if key else 0).to_bytes(3, "little")
