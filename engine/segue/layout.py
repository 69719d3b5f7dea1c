"""The records of `.segue/`, for what only Python does: writing them, and reading them in bulk.

docs/formats.md is the specification, and native/segue_export.h gives the sizes and offsets.
"""

import functools
import itertools
import os
import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from segue._kernel import ffi, lib
from segue.errors import NewerFormatError, SegueError
from segue.text import run_together, simplify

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
ENERGY_AT, FLAGS_AT = NAMES.size - 2, NAMES.size - 1
TEXTS = 9  # that follow: path, title, artist, album, genre, spellings, artists, words, file
NAMES_TAIL = struct.Struct("<QIII")  # recording, 1 + its best file's number, and milliseconds to its start and end
SEPARATOR = "\x1f"  # between two artists, or two words
# A profile after its sound and hub term: seconds, artist, energy, album, mix of genres, work, flags, year, tempo.
TRAITS = struct.Struct("<HHBHB3sBBB")
GENRE = struct.Struct(f"<{lib.SEGUE_GENRE_NAME_BYTES}s32s")  # its name, and a bit for each mix of genres that has it
MAX_MIX_BYTES: int = lib.SEGUE_GENRE_NAME_BYTES - 1  # a longer mix of genres gets no number
UNLISTED_MIX: int = lib.SEGUE_UNLISTED_MIX
ID_ENTRY = struct.Struct("<QI")
STARS: int = lib.SEGUE_FLAG_STARS
CHRISTMAS: int = lib.SEGUE_FLAG_CHRISTMAS
GENRE_IS_GUESS: int = lib.SEGUE_FLAG_GENRE_IS_GUESS
COPY: int = lib.SEGUE_FLAG_COPY
SPOKEN: int = lib.SEGUE_FLAG_SPOKEN
CUE_TRACK: int = lib.SEGUE_FLAG_CUE_TRACK
_MOST_SHORT_IDS = 50_000  # of 65,535; after that a free one takes too long to find

# The names of the lists of songs that an export keeps, so that a filter need not read every name.
BY_PATH = "by path"  # every song, in the order of its simplified path
COPIES, ORIGINALS = "copies", "originals"  # the second has the best file for each of the first
UNLISTED = "unlisted"  # songs whose mix of genres has no number
WITH_WORD = "word "  # and then the word
AS_TAGGED = "genre "  # and then the key of a genre that is in songs' tags, but is none of the library's classes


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
    genres: int = 0  # format 1 has neither these nor what follows them in the file
    moods: int = 0  # for the kernel: how calm, and how lively, two fifths of the songs are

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
    def genres_at(self) -> int:
        return self.ids_at + self.songs * ID_ENTRY.size

    @property
    def lists_at(self) -> int:
        return self.genres_at + self.genres * GENRE.size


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
    return tuple(named.get(group, "") for group in data[:SOUND_BYTES]), decode_path(music)


def pack_genre(name: str, mixes: int) -> bytes:
    """Pack a genre's record, given a bit for the number of each mix of genres that has it."""
    return GENRE.pack(_text(name), mixes.to_bytes(32, "little"))


@functools.lru_cache(1024)
def genre_key(genre: str) -> str:
    """Make a key that is equal for the spellings of a genre: "Hip-Hop" and "hip hop"."""
    return simplify(genre).replace(" ", "")


def pack_lists(lists: Mapping[str, bytes]) -> bytes:
    """Pack named lists of songs, each given as words: their count, each one's size, their names, and the lists."""
    names = "".join(f"{name}\0" for name in lists).encode(errors="replace")
    names += bytes(-len(names) % 4)
    sizes = struct.pack(f"<{len(lists) + 2}I", len(lists), len(names), *map(len, lists.values()))
    return b"".join([sizes, names, *lists.values()])


def unpack_lists(songs: Any, start: int) -> dict[str, slice]:
    """Find where each list lies in a songs file, which may be anything that can be sliced."""
    count, names_size = struct.unpack("<2I", songs[start : start + 8])
    at = start + 8 + 4 * count
    sizes = struct.unpack(f"<{count}I", songs[start + 8 : at])
    names = songs[at : at + names_size].decode(errors="replace").split("\0")
    starts = itertools.accumulate(sizes, initial=at + names_size)
    return {name: slice(first, first + size) for name, first, size in zip(names, starts, sizes, strict=False)}


def decode_path(data: bytes) -> str:
    """Turn a stored path into text, even on Windows if another system's name is not UTF-8."""
    try:
        return os.fsdecode(data)
    except UnicodeDecodeError:
        return data.decode(errors="surrogateescape")


def pack_names(song: "Details", original: int | None = None) -> bytes:
    """Pack a song's name record. For a copy, `original` is the number of its recording's best file."""
    path, file = os.fsencode(song.path), os.fsencode(song.file) if song.file else b""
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
    artists = b"" if song.artists in ((), (song.artist,)) else _several(song.artists)
    named = b"\0".join([path, title, artist, album, _text(song.genre)])
    spellings = _spellings(b" ".join([title, artist, album, artists]), path)
    recording = 0 if song.recording == song.id else song.recording
    tail = b""
    if recording or file or original is not None:
        start, end = _fit(song.start * 1000, 32), _fit(song.end * 1000, 32)
        tail = NAMES_TAIL.pack(recording, 0 if original is None else original + 1, start, end)
    if not (spellings or artists or song.words or tail):  # as for most songs; the limits above make it fit
        return fixed + named.rstrip(b"\0")
    for extras in ((artists, _several(song.words)), (b"", b"")):  # a huge record does without them
        rest = b"\0".join([b"", *extras, file, tail]).rstrip(b"\0")
        room = MAX_NAMES_BYTES - len(fixed) - len(named) - 1 - len(rest)
        if room >= 0:
            return fixed + (named + b"\0" + spellings[:room] + rest).rstrip(b"\0")
    raise SegueError(f"{song.path}: the path is too long to record with its names. Shorten it.")


def _several(texts: Sequence[str]) -> bytes:
    """Join as many whole texts as fit twice the room of one."""
    if not texts:
        return b""
    separator = SEPARATOR.encode()
    data = separator.join([_text(text.replace(SEPARATOR, " ")) for text in texts])
    return data if len(data) <= 2 * MAX_TEXT_BYTES else data[: 2 * MAX_TEXT_BYTES + 1].rpartition(separator)[0]


def _spellings(names: bytes, path: bytes) -> bytes:
    """List the simplified words that a record lacks even in lower case, so that a search can read records as is."""
    joined, whole = run_together(names.decode(errors="replace")), names + b" " + path
    if not joined and whole.isascii() and whole.translate(None, b"'`&") == whole:
        return b""
    lower, words = whole.lower(), [*joined, *simplify(whole.decode(errors="replace")).split()]
    missing = [word for word in map(str.encode, words) if lower.find(word) < 0]
    return b" ".join(dict.fromkeys(missing))


def pack_traits(song: "Details", mix: int = UNLISTED_MIX, artist: int = 0, album: int = 0) -> bytes:
    """Pack a profile's last 14 bytes, with the numbers that an export gave its mix of genres, artist and album."""
    return TRAITS.pack(
        _fit(song.duration, 16),
        artist or _short_id(song.artist_key),
        _fit(song.energy * 255, 8),
        album or _short_id(song.album_key),
        mix if song.genre else 0,
        _key_id(song.work_key).to_bytes(3, "little"),
        _flags(song),
        trait_byte(lib.SEGUE_YEAR, _fit(song.year, 16)),
        trait_byte(lib.SEGUE_TEMPO, whole_tempo(song.tempo)),
    )


def short_ids(keys: Iterable[str]) -> dict[str, int]:
    """Give each artist's or album's key its id: its hash, or the next that is free while most still are."""
    ids: dict[str, int] = {}
    taken: set[int] = set()
    for key in dict.fromkeys(keys):
        id = _short_id(key)
        while id in taken and len(taken) < _MOST_SHORT_IDS:
            id = id % 0xFFFF + 1
        ids[key] = id
        taken.add(id)
    return ids


@functools.cache
def trait_byte(trait: int, value: int) -> int:
    """Ask the kernel for the byte that stands for a year or a tempo in a profile."""
    return int(lib.segue_trait_byte(trait, value))


def whole_tempo(tempo: float) -> int:
    """Round a tempo as the kernel does, from the tenths that a name record keeps."""
    return (_fit(tempo * 10, 16) + 5) // 10


def path_key(path: str) -> int:
    """Ask the kernel for a path's key in the path index, which is the same for all that FAT takes as one path."""
    return int(lib.segue_path_key(os.fsencode(path)))


CHRISTMAS_KIND: int = lib.SEGUE_CHRISTMAS
CUE_KIND: int = lib.SEGUE_CUE_TRACKS


def kinds_of(profile: bytes) -> int:
    """Tell which of the kinds that stay out by default a profile is, such as a jingle: 0 for a usual song."""
    return int(lib.segue_profile_kinds(profile))


def keys_of(profile: bytes) -> tuple[int, int, int]:
    """Read the ids of a profile's artist, album and work. An id of 0 matches nothing."""
    _, artist, _, album, _, work, *_ = TRAITS.unpack_from(profile, PROFILE_BYTES - TRAITS.size)
    return artist, album, int.from_bytes(work, "little")


def hub_term(spread: float, widest: int) -> int:
    """Work out the hub term of a song whose mean squared distance to its ten nearest is `spread`.

    The nearer they are, the higher it is.
    """
    return _fit((widest - spread) / 2, 16)


def _flags(song: "Details") -> int:
    kinds = song.christmas * CHRISTMAS | song.spoken * SPOKEN | bool(song.file) * CUE_TRACK
    stars = song.rating if 0 <= song.rating <= 5 else 5 * (song.rating > 0)
    return stars | kinds | song.genre_is_guess * GENRE_IS_GUESS | song.is_copy * COPY


def _fit(value: float, bits: int) -> int:
    """Round a value into so many bits. An export calls this nine times a song, so it does without `min`."""
    most = (1 << bits) - 1
    return most if value >= most else round(value) if value > 0 else 0


def _text(text: str) -> bytes:
    data = text.replace("\0", " ").encode(errors="replace")
    return data if len(data) <= MAX_TEXT_BYTES else data[:MAX_TEXT_BYTES].decode(errors="ignore").encode()


def _key_id(key: str) -> int:
    """Hash a key into an id, so that a song added on the player gets its artist's id with no table to consult."""
    return zlib.crc32(key.encode(errors="replace")) % 0xFFFFFF + 1 if key else 0


def _short_id(key: str) -> int:
    """Hash a key into 16 bits, which are enough for what only keeps songs apart."""
    return _key_id(key) & 0xFFFF or int(bool(key))
