"""Which of the desktop's songs a player holds, under which ids, and what else is on it.

A player's history hangs on its ids, so they outlast any desktop's. What is read of its files is remembered, since
its disk is slow to seek.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from posixpath import basename, splitext
from typing import NamedTuple, Protocol, TypeVar

import segue
from segue.analysis.identity import album_name, artist_key, credit, is_generic, name_of
from segue.analysis.signature import same_length
from segue.analysis.tags import Tags, read_length, read_tags
from segue.errors import LibraryError, SegueError
from segue.text import simplify, simplify_path
from segue_tools.catalogue.ids import derived_id, displaced
from segue_tools.catalogue.recordings import Clues, clues_of, find_files
from segue_tools.catalogue.scan import scan
from segue_tools.catalogue.store import Catalogue, Entry, edit_catalogue
from segue_tools.catalogue.walk import walk
from segue_tools.export.former import known_ids
from segue_tools.export.update import Contents
from segue_tools.files import replace_file
from segue_tools.messages import QUIET, Progress
from segue_tools.players.report import Matched

_HEADERS_FILE = "headers.json"
_GLIMPSE = 4096  # bytes
_SECOND = 10**9


class _OnAlbum(Protocol):
    @property
    def album(self) -> str: ...
    @property
    def duration(self) -> float: ...


Candidate = TypeVar("Candidate", bound=_OnAlbum)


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
    disc: int = 0
    track: int = 0
    audio: int = 0  # of the desktop's file, if this is a plain copy of it; then nothing else is read

    def clues(self) -> Clues:
        return Clues(self.artist, self.title, self.album, self.duration, self.disc, self.track, audio=self.audio)


def read_headers(
    own: Catalogue, stamps: Mapping[str, str], catalogue: Catalogue, as_large: Mapping[str, Entry], progress: Progress
) -> dict[str, Header]:
    """Read the tags and lengths of the player's files in `stamps`, unless they are copies of the songs `as_large`."""
    player, state = own.music, own.state
    headers = {path: header for path, header in _remembered(state).items() if stamps.get(path) == header.stamp}
    if unread := [path for path in stamps if path not in headers]:
        progress.begin("Reading the player's tags", len(unread))
        try:
            for path in unread:
                with suppress(OSError):  # the scan will name it, and say why
                    song = as_large.get(path)
                    if song and _is_copy(player / path, catalogue.music / song.path, song.size):
                        headers[path] = Header(stamps[path], audio=song.audio)
                    else:
                        headers[path] = _header(player / path, stamps[path])
                progress.advance()
        finally:
            replace_file(state / _HEADERS_FILE, json.dumps(headers).encode())
    return headers


def _is_copy(file: Path, original: Path, size: int) -> bool:
    """Tell whether two files of one size begin alike, and are alike halfway."""
    with suppress(OSError), file.open("rb") as ours, original.open("rb") as theirs:
        places = (0, size // 2)
        return all(ours.seek(at) == theirs.seek(at) and ours.read(_GLIMPSE) == theirs.read(_GLIMPSE) for at in places)
    return False


def _header(file: Path, stamp: str) -> Header:
    duration = read_length(file)
    tags = read_tags(file) if duration else Tags()
    return Header(stamp, duration, *credit(tags), tags.album, tags.disc, tags.track)


def _remembered(state: Path) -> dict[str, Header]:
    try:
        return {path: Header(*fields) for path, fields in json.loads((state / _HEADERS_FILE).read_bytes()).items()}
    except (FileNotFoundError, ValueError, TypeError, AttributeError):
        return {}


def choose_ids(player: Path, held: Mapping[str, Entry], catalogue: Catalogue, own: Catalogue) -> dict[str, int]:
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
    analysed = {song.path: song.id for song in own.songs}
    for path, _ in waiting():  # only on the player until now
        claim(path, analysed.get(path, 0))
    foreign = {
        path: song
        for path, song in waiting()
        if (id := known.get(path))
        if not (catalogue.recording_of(id) or (path in analysed and own.recording_of(id)))
    }
    others = displaced(player, {known[path]: song for path, song in foreign.items()})
    for path in foreign:  # named by another desktop, unless another song has taken its path
        if known[path] not in others:
            claim(path, known[path])
    if unclaimed and (moved := waiting()):  # both
        by_names = _by_names(player, unclaimed)
        for path, song in moved:
            new = song.details()
            namesakes = by_names.get((new.artist, new.title, new.album), ())
            if new.work_key or new.album_key:  # "01" names no song
                fitting = (old.id for old in namesakes if same_length(old.duration, new.duration))
                claim(path, *(id for id in fitting if catalogue.recording_of(id) in (None, song.recording)))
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
    """Match the player's files by path, then by tags, and analyse the rest where they are to match them by sound."""
    progress.begin("Looking at the player")
    listing = walk(player)
    named = _by_path(listing.files, catalogue.songs)
    files = _not_ignored(listing.files, named, catalogue.survey.ignored)
    with edit_catalogue(player, progress) as own:
        as_large = _as_large(files, named, catalogue.songs)
        found = {path: song for path, song in as_large.items() if _is_as_old(files[path], song.stamp)}
        unsure = {path: stamp for path, stamp in files.items() if path not in found}
        headers = read_headers(own, unsure, catalogue, as_large, progress)
        found |= _in_place(headers, named, catalogue.songs)
        tagged = find_files(catalogue, catalogue.songs, {p: h.clues() for p, h in headers.items() if p not in found})
        found |= tagged
        tracks = {}
        for path, album in _albums(headers, catalogue.songs).items():
            found.pop(path, None)
            del unsure[path]
            for song in album:
                name = song.path if path == song.file else f"{path}/{basename(song.path)}"
                found[name], tracks[name] = song, (path, song.start, song.end)
        unknown = {path: files[path] for path in unsure if path not in found}
        scanned = scan(own, files=unknown, sheets=listing.sheets, jobs=jobs, progress=progress)
        tracks |= {song.path: (song.file, song.start, song.end) for song in own.songs if song.file}
        heard, only_there = _by_sound(own, catalogue)
    found |= heard
    if not found and not only_there:
        raise SegueError(f"{player} holds no song that can be used. Copy music onto the player first: Segue does not.")

    paths = sorted(found)
    held = {path: found[path] for path in paths} | {song.path: song for song in only_there}
    ids = choose_ids(player, held, catalogue, own)
    told = {file.path for file in catalogue.survey.left_out}
    report = Matched(
        by_path=len(found) - len(tagged) - len(heard),
        by_tags=len(tagged),
        by_sound=len(heard),
        only_there=len(only_there),
        analysed=scanned.analysed,
        left_out={
            file.path: file.reason for file in (*listing.refused, *scanned.survey.left_out) if file.path not in told
        },
        out_of_reach=listing.unavailable,
    )
    row_at = {song.path: row for row, song in enumerate(catalogue.songs)}
    rows, own_songs = [row_at[found[path].path] for path in paths], [replace(s, id=ids[s.path]) for s in only_there]
    return Contents(rows, paths, [ids[path] for path in paths], own, own_songs, tracks), report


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


def _as_large(files: Mapping[str, str], named: Mapping[str, list[int]], songs: Sequence[Entry]) -> dict[str, Entry]:
    """Find for each file the one song that has its path and its size."""
    sized = {
        path: [songs[row] for row in rows if str(songs[row].size) == files[path].partition(" ")[0]]
        for path, rows in named.items()
    }
    return {path: fitting[0] for path, fitting in sized.items() if len(fitting) == 1}


def _is_as_old(stamp: str, original: str) -> bool:
    """Tell whether a file has kept the date of its original. FAT rounds that to two seconds."""
    ours, theirs = (int(each.split()[1]) for each in (stamp, original))
    return ours == theirs or (ours % (2 * _SECOND) == 0 and abs(ours - theirs) <= 2 * _SECOND)


def _in_place(
    headers: Mapping[str, Header], named: Mapping[str, list[int]], songs: Sequence[Entry]
) -> dict[str, Entry]:
    """Match files with the one song at their path that they are a copy or a transcode of."""
    found = {}
    for path, header in headers.items():
        fitting = [songs[row] for row in named.get(path, ()) if _is_same(header, songs[row])]
        if len({song.recording for song in fitting}) == 1:  # the desktop may have it in two formats
            found[path] = fitting[0]
    return found


def _is_same(header: Header, song: Entry) -> bool:
    """Tell whether a file at a song's path is that song. "Unknown Album/01" may well be another."""
    if header.audio or not same_length(song.duration, header.duration):
        return header.audio == song.audio
    ours, theirs = (header.artist, header.title), credit(song.tags)
    if ours != theirs and name_of(*ours) != name_of(*theirs):
        return False
    is_on_album = header.title and artist_key(header.artist) and album_name(header.album)
    if is_on_album and album_name(header.album) == album_name(song.tags.album):
        return True
    return not is_generic(header.title or splitext(basename(song.path))[0])


def _albums(headers: Mapping[str, Header], songs: Sequence[Entry]) -> dict[str, list[Entry]]:
    """Find the player's files that the desktop has divided into tracks, whether or not the sheet came along."""
    tracks = defaultdict(list)
    for song in songs:
        if song.file:
            tracks[song.file].append(song)
    wholes = [replace(album[-1], path=file) for file, album in tracks.items()]
    return {
        path: tracks[last.file]
        for path, rows in (_by_path(headers, wholes) if wholes else {}).items()
        for last in map(wholes.__getitem__, rows)
        if str(last.size) == headers[path].stamp.partition(" ")[0]
        or same_length(last.start + last.duration, headers[path].duration)
    }


def _by_sound(own: Catalogue, catalogue: Catalogue) -> tuple[dict[str, Entry], list[Entry]]:
    """Part the files analysed on the player into those that are the desktop's songs, and those that are only there.

    One that the desktop had and has deleted goes on as that song.
    """
    if not own.songs:
        return {}, []
    clues = dict(zip((song.path for song in own.songs), clues_of(own, own.songs), strict=True))
    heard = find_files(catalogue, catalogue.songs, clues)
    gone = find_files(catalogue, catalogue.gone, {path: each for path, each in clues.items() if path not in heard})
    only_there = [
        replace(song, other_ids=(*song.other_ids, was.id, *was.other_ids), recording=was.recording)
        if (was := gone.get(song.path))
        else song
        for song in own.songs
        if song.path not in heard
    ]
    return heard, only_there
