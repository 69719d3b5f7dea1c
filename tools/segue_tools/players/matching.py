"""Which of the desktop's songs a player holds, under which ids, and what else is on it.

A player's history hangs on its ids, so they outlast any desktop's. The tags and lengths of its files are remembered,
since its disk is slow to seek.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from posixpath import splitext
from typing import NamedTuple, Protocol, TypeVar

from tinytag import TinyTag, TinyTagException

import segue
from segue.analysis.identity import artist_key, credit
from segue.analysis.tags import Tags, read_tags
from segue.errors import LibraryError, SegueError
from segue.text import simplify, simplify_path
from segue_tools.catalogue.ids import derived_id
from segue_tools.catalogue.scan import scan
from segue_tools.catalogue.store import Catalogue, Entry, edit_catalogue
from segue_tools.catalogue.walk import walk
from segue_tools.export.history import known_ids
from segue_tools.export.update import Contents
from segue_tools.files import replace_file
from segue_tools.messages import QUIET, Progress
from segue_tools.players.report import Matched

_SAME_SECONDS = 2  # encoders pad, and scrobbler logs round down


_HEADERS_FILE = "headers.json"


class Recording(Protocol):
    @property
    def album(self) -> str: ...
    @property
    def duration(self) -> float: ...


Candidate = TypeVar("Candidate", bound=Recording)


def same_length(a: float, b: float) -> bool:
    return abs(a - b) <= _SAME_SECONDS


def stem_key(path: str) -> str:
    """Make a key that is equal for a file and its transcode, in any case and Unicode form."""
    return simplify_path(splitext(path)[0])


def loose_key(path: str) -> str:
    """Make a key that is also equal when accents, or characters that FAT forbids, were dropped or replaced."""
    return "/".join(map(_letters, splitext(path)[0].split("/")))


@lru_cache(maxsize=256)  # the same folders come up song after song
def _letters(name: str) -> str:
    return simplify(re.sub(r"[&＆]", "", name)).replace(" ", "") or name


def song_key(artist: str, title: str) -> tuple[str, str]:
    return artist_key(artist), simplify(title) or title


def closest(namesakes: Iterable[Candidate], album: str, duration: float) -> Candidate | None:
    """Choose among songs with one artist and title the one that is this long, from this album if there is a choice."""
    fitting = (song for song in namesakes if same_length(song.duration, duration))
    return min(
        fitting, key=lambda song: (simplify(song.album) != simplify(album), abs(song.duration - duration)), default=None
    )


class Header(NamedTuple):
    stamp: str
    duration: float = 0  # 0: only decoding can tell
    artist: str = ""
    title: str = ""
    album: str = ""


def read_headers(player: Path, stamps: Mapping[str, str], state: Path, progress: Progress) -> dict[str, Header]:
    """Read the tags and lengths of the files in `stamps`, by their paths from `player`."""
    headers = {path: header for path, header in _remembered(state).items() if stamps.get(path) == header.stamp}
    if unread := [path for path in stamps if path not in headers]:
        progress.begin("Reading the player's tags", len(unread))
        try:
            for path in unread:
                with suppress(OSError):  # the scan will name it, and say why
                    headers[path] = _header(player / path, stamps[path])
                progress.advance()
        finally:
            replace_file(state / _HEADERS_FILE, json.dumps(headers).encode())
    return headers


def _header(file: Path, stamp: str) -> Header:
    with file.open("rb") as opened:
        try:
            duration = TinyTag.get(file_obj=opened, tags=False).duration
        except TinyTagException:
            duration = None
    tags = read_tags(file) if duration else Tags()
    return Header(stamp, duration or 0, *credit(tags), tags.album)


def _remembered(state: Path) -> dict[str, Header]:
    try:
        return {path: Header(*fields) for path, fields in json.loads((state / _HEADERS_FILE).read_bytes()).items()}
    except (FileNotFoundError, ValueError, TypeError, AttributeError):
        return {}


def choose_ids(player: Path, held: Mapping[str, Entry], catalogue: Catalogue) -> dict[str, int]:
    """Choose an id for each path, given the song that lies there."""
    known = known_ids(player)
    unclaimed = set(known.values())
    ids: dict[str, int] = {}

    def claim(path: str, *wanted: int) -> None:
        if id := next((id for id in wanted if id in unclaimed), 0):
            ids[path] = id
            unclaimed.remove(id)

    def waiting() -> list[tuple[str, Entry]]:
        return [(path, song) for path, song in held.items() if path not in ids]

    for path, song in waiting():  # where it was
        if known.get(path) in (song.id, *song.other_ids):
            claim(path, known[path])
    for path, song in waiting():  # moved
        claim(path, song.id, *song.other_ids)
    for path, _ in waiting():  # named by another desktop, unless another song has taken its path
        if path in known and catalogue.row_of(known[path]) is None:
            claim(path, known[path])
    if unclaimed and (moved := waiting()):  # both
        by_names = _by_names(player, unclaimed)
        for path, song in moved:
            new = song.details()
            namesakes = by_names.get((new.artist, new.title, new.album), ())
            claim(path, *(old.id for old in namesakes if same_length(old.duration, new.duration)))
    taken = set(known.values())
    for path, song in waiting():
        ids[path] = derived_id(song.id, path) if song.id in taken else song.id
        taken.add(ids[path])
    return ids


def _by_names(player: Path, ids: set[int]) -> dict[tuple[str, str, str], list[segue.Song]]:
    songs: dict[tuple[str, str, str], list[segue.Song]] = {}
    with suppress(LibraryError), segue.open(player) as library:
        for song in filter(None, map(library.song_with_id, ids)):
            songs.setdefault((song.artist, song.title, song.album), []).append(song)
    return songs


def songs_on(
    player: Path, catalogue: Catalogue, *, jobs: int | None = None, progress: Progress = QUIET
) -> tuple[Contents, Matched]:
    """Match the player's files by path, then by tags and length, and analyse the rest where they are."""
    progress.begin("Looking at the player")
    listing = walk(player)
    named = _by_path(listing.files, catalogue.songs)
    files = _not_ignored(listing.files, named, catalogue.survey.ignored)
    with edit_catalogue(player, progress) as own:
        rows = _copies(files, named, catalogue.songs)
        unsure = {path: stamp for path, stamp in files.items() if path not in rows}
        headers = read_headers(player, unsure, own.state, progress)
        rows |= _transcodes(headers, named, catalogue.songs)
        tagged = _by_tags({path: header for path, header in headers.items() if path not in rows}, catalogue)
        rows |= tagged
        scanned = scan(own, files={p: files[p] for p in unsure if p not in rows}, jobs=jobs, progress=progress)
    if not rows and not own.songs:
        raise SegueError(f"{player} holds no song that can be used. Copy music onto the player first: Segue does not.")

    paths = sorted(rows)
    held = {path: catalogue.songs[rows[path]] for path in paths} | {song.path: song for song in own.songs}
    ids = choose_ids(player, held, catalogue)
    told = {file.path for file in catalogue.survey.left_out}
    report = Matched(
        by_path=len(rows) - len(tagged),
        by_tags=len(tagged),
        only_there=len(own.songs),
        analysed=scanned.analysed,
        left_out={
            file.path: file.reason for file in (*listing.refused, *scanned.survey.left_out) if file.path not in told
        },
        out_of_reach=listing.unavailable,
    )
    own_ids = [ids[song.path] for song in own.songs]
    return Contents([rows[path] for path in paths], paths, [ids[path] for path in paths], own, own_ids), report


def _by_path(paths: Collection[str], songs: Sequence[Entry]) -> dict[str, list[int]]:
    """Find for each of the player's paths the rows whose paths come nearest to it."""
    named: dict[str, list[int]] = {}
    rows: dict[str, list[int]] = {}
    for key in (str, stem_key, loose_key):
        if waiting := [path for path in paths if path not in named]:
            rows = defaultdict(list)
            for row, song in enumerate(songs):
                rows[key(song.path)].append(row)
            named |= {path: found for path in waiting if (found := rows.get(key(path)))}
    for path in [path for path in paths if path not in named]:  # the music may lie deeper on the player
        parts = loose_key(path).split("/")
        tails = ("/".join(parts[start:]) for start in range(1, len(parts) - 1))
        if found := next(filter(None, map(rows.get, tails)), None):
            named[path] = found
    return named


def _not_ignored(files: Mapping[str, str], named: Collection[str], ignored: Collection[str]) -> Mapping[str, str]:
    """Drop the files that the desktop ignores.

    Tools that copy music often leave the markers behind, and an audiobook must not come back in that way.
    """
    hidden = {key for path in ignored for key in (loose_key(path), loose_key(f"{path}/_").removesuffix("/_"))}

    def is_hidden(path: str) -> bool:
        return not hidden.isdisjoint(accumulate(loose_key(path).split("/"), "{}/{}".format))

    return {path: stamp for path, stamp in files.items() if path in named or not (hidden and is_hidden(path))}


def _copies(files: Mapping[str, str], named: Mapping[str, list[int]], songs: Sequence[Entry]) -> dict[str, int]:
    """Match files with the path and the size of one song. They need not be opened."""

    def size(stamp: str) -> str:
        return stamp.partition(" ")[0]

    sized = {path: [row for row in rows if size(songs[row].stamp) == size(files[path])] for path, rows in named.items()}
    return {path: rows[0] for path, rows in sized.items() if len(rows) == 1}


def _transcodes(
    headers: Mapping[str, Header], named: Mapping[str, list[int]], songs: Sequence[Entry]
) -> dict[str, int]:
    """Match files with the path and the length of one song.

    "Unknown Album/01" may well be another song on the player.
    """
    found = {}
    for path, header in headers.items():
        rows = [row for row in named.get(path, ()) if same_length(songs[row].duration, header.duration)]
        if len({stem_key(songs[row].path) for row in rows}) == 1:  # the desktop may have it in two formats
            found[path] = rows[0]
    return found


def _by_tags(headers: Mapping[str, Header], catalogue: Catalogue) -> dict[str, int]:
    keys = {path: song_key(header.artist, header.title) for path, header in headers.items() if header.title}
    namesakes = defaultdict(list)
    for song in catalogue.songs if keys else ():
        namesakes[song_key(*credit(song.tags))].append(song)
    found = {}
    for path, key in keys.items():
        album = simplify(headers[path].album)
        # "Allegro" or "Track 1" names a song only together with its album.
        songs = (song.details() for song in namesakes.get(key, ()))
        sure = (song for song in songs if song.work_key or (song.album_key and simplify(song.album) == album))
        if (best := closest(sure, album, headers[path].duration)) and (row := catalogue.row_of(best.id)) is not None:
            found[path] = row
    return found
