"""The "More like this" script for stock Rockbox, and the table of mixes that it looks songs up in.

The table is `.segue/more-like-this`. Numbers are little-endian, and songs are numbered from 1 in the order of its rows.

    header   "SGML", the version (1), the bytes in a song's number (1), the songs in a mix (1), zero (1), the count of
             songs (4), the file's size (4), and a stamp of what it was made from (8)
    rows     for each song, sorted: its key (3), where its name lies (4), and its mix, filled up with zeros
    names    where the song's folder lies (4), then the file's name and a NUL. A folder ends in a slash and a NUL.
    checksum of all the rest (4), by which a sync knows a damaged table

A key is the path, with A to Z in lower case, read as one big-endian number, modulo a prime.
"""

import hashlib
import os
import struct
import time
import zlib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from segue import Library, SegueError
from segue.every_mix import mix_after_each
from segue.layout import FOLDER
from segue_tools.files import replace_file
from segue_tools.players.drive import ROCKBOX, Drive, path_on_player
from segue_tools.players.playlist_files import Mixes, place_for, spelling_on
from segue_tools.players.report import ScriptChange

SCRIPT = f"{ROCKBOX}/rocks/apps/More like this.lua"
TABLE = f"{FOLDER}/more-like-this"

_MAGIC, _VERSION = b"SGML", 1
_HEADER = struct.Struct("<4sBBBxII8s")
_KEY_PRIME = 8388593  # under 2^23, so that the script's sums fit 32 bits
_KEY_BYTES, _OFFSET_BYTES = 3, 4
_MOST_IN_TWO_BYTES = 0xFFFF
_LONGEST_MIX, _SHORTEST_MIX = 40, 10  # a press takes 20 songs, and goes on to other mixes when it needs more
_BYTES_A_SONG = 148  # where long names would take more, the mixes are made shorter


def check_more_like_this(folder: Path, music: Path, drive: Drive | None) -> None:
    """Refuse to install the script where it could not run, before a sync's long work."""
    if not (drive and drive.runs_rockbox):
        raise SegueError(
            f"--more-like-this is for a Rockbox player, and {music} is on no drive with a {ROCKBOX} folder. "
            "Name the player's music with --to, and if that is on a card, the player's own drive with --rockbox."
        )
    if folder.resolve() != music.resolve():
        raise SegueError(f"--more-like-this needs {FOLDER}/ in the player's music folder. Leave out --index.")


def update_more_like_this(
    library: Library, music: Path, drive: Drive, *, wanted: bool | None, dry_run: bool
) -> ScriptChange | None:
    """Install the script or remove it, or with `wanted` None, keep it fresh if it is there."""
    script, table = drive.root / SCRIPT, music / TABLE
    was_installed = script.is_file()
    if not (was_installed if wanted is None else wanted):
        for file in () if dry_run else (script, table, table.with_suffix(".offered")):
            file.unlink(missing_ok=True)
        return "removed" if was_installed else None
    source = (files(__package__) / "data" / "more_like_this.lua").read_bytes()
    songs, spell = library.songs(), spelling_on(drive)
    paths = [os.fsencode(spell(song.file)) for song in songs]
    place = place_for(Mixes(root=path_on_player(music, drive) + "/"), music, music, drive, to_player=True)
    playable = [place.fits(song) for song in songs]
    stamp = _stamp(library, paths, playable)
    has_table, has_script = _is_made_from(table, stamp), was_installed and script.read_bytes() == source
    if has_table and has_script:
        return "up to date"
    if not (dry_run or has_table):
        replace_file(table, *_make_table(library, paths, playable, stamp))
    if not (dry_run or has_script):
        script.parent.mkdir(parents=True, exist_ok=True)
        replace_file(script, source)
    return "refreshed" if was_installed else "installed"


def _is_december() -> bool:
    return time.localtime().tm_mon == 12


def _stamp(library: Library, paths: Sequence[bytes], playable: Sequence[bool]) -> bytes:
    """Digest all that the mixes depend on: the songs, what the listener thinks of them, and whether it is December."""
    opinions = [(song.id, each.score, each.loved, each.banned) for song, each in library.history.opinions().items()]
    with library.lock:
        sources = (library.export().head.songs_crc, _is_december(), opinions)
    return hashlib.blake2b(b"\0".join([ascii(sources).encode(), bytes(playable), *paths]), digest_size=8).digest()


def _is_made_from(table: Path, stamp: bytes) -> bool:
    """Tell whether the table has this stamp, and is whole."""
    data = table.read_bytes() if table.is_file() else b""
    if len(data) < _HEADER.size:
        return False
    magic, version, _, _, _, size, made_from = _HEADER.unpack_from(data)
    is_whole = size == len(data) and data[-4:] == zlib.crc32(data[:-4]).to_bytes(4, "little")
    return is_whole and (magic, version, made_from) == (_MAGIC, _VERSION, stamp)


def _make_table(library: Library, paths: Sequence[bytes], playable: Sequence[bool], stamp: bytes) -> list[bytes]:
    count, width = len(paths), 2 if len(paths) <= _MOST_IN_TWO_BYTES else 3
    spare = _BYTES_A_SONG - _KEY_BYTES - _OFFSET_BYTES - len(_pack_names(paths, 0)[0]) / count
    length = max(_SHORTEST_MIX, min(_LONGEST_MIX, int(spare / 2)))
    names_at = _HEADER.size + count * (_KEY_BYTES + _OFFSET_BYTES + length * width)
    names, offsets = _pack_names(paths, names_at)
    keys = np.array([int.from_bytes(path.lower()) % _KEY_PRIME for path in paths])
    order = np.argsort(keys, kind="stable")
    numbers = np.argsort(order) + 1
    mixes = np.zeros((count, length), np.uint32)
    for row, mix in zip(mixes, mix_after_each(library, length, playable, christmas=_is_december()), strict=True):
        row[: len(mix)] = numbers[mix]
    rows = np.hstack([_packed(keys, _KEY_BYTES), _packed(offsets, _OFFSET_BYTES), _packed(mixes, width)])[order]
    data = _HEADER.pack(_MAGIC, _VERSION, width, length, count, names_at + len(names) + 4, stamp)
    data += rows.tobytes() + names
    return [data, zlib.crc32(data).to_bytes(4, "little")]


def _pack_names(paths: Sequence[bytes], start: int) -> tuple[bytearray, list[int]]:
    """Lay out the names from the offset `start`, each folder once, and say where each song's lies."""
    names, offsets = bytearray(), []
    folders: dict[bytes, int] = {}
    for path in paths:
        folder, slash, name = path.rpartition(b"/")
        if folder not in folders:
            folders[folder] = start + len(names)
            names += folder + slash + b"\0"
        offsets.append(start + len(names))
        names += folders[folder].to_bytes(_OFFSET_BYTES, "little") + name + b"\0"
    return names, offsets


def _packed(numbers: ArrayLike, size: int) -> NDArray[np.uint8]:
    """Turn each song's number, or row of numbers, into a row of `size` bytes for each."""
    words = np.asarray(numbers, "<u4")
    return words.reshape(len(words), -1, 1).view(np.uint8)[:, :, :size].reshape(len(words), -1)
