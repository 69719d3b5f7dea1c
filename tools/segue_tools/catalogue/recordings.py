"""Recordings: which files hold one performance, which of those is the best, and how one is known from elsewhere.

Files are one recording if their audio is equal, if their signatures match, or if their tags and lengths agree.
"""

import base64
import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from posixpath import dirname, splitext
from typing import Any, Self, TypeVar

import numpy as np

from segue.analysis.identity import album_name, artist_key, credit, is_compilation, is_generic, name_of
from segue.analysis.signature import SIGNATURE, Signatures, is_same_recording, same_length
from segue.details import Details
from segue_tools.catalogue.signatures import matches, signatures_of
from segue_tools.catalogue.store import Catalogue, Entry

Key = TypeVar("Key", bound=Hashable)

_LOSSLESS = {".flac", ".wav", ".aif", ".aiff", ".aifc", ".ape", ".wv", ".tta", ".tak", ".dsf", ".dff"}
_LOSSLESS_RATE = 500_000  # bits a second; an .m4a or .wma above it holds no lossy codec


@dataclass(frozen=True, slots=True)
class Clues:
    """What a recording can be known by, away from its catalogue. Any of them may be missing."""

    artist: str = ""
    title: str = ""
    album: str = ""
    duration: float = 0.0
    disc: int = 0
    track: int = 0
    mbid: str = ""  # MusicBrainz's id of the recording
    audio: int = 0
    signature: bytes = b""

    @classmethod
    def of(cls, song: Entry) -> Self:
        """Collect all of a song's clues but its signature, which `clues_of` adds."""
        tags = song.tags
        return cls(*credit(tags), tags.album, song.duration, tags.disc, tags.track, tags.recording_mbid, song.audio)

    @property
    def place(self) -> tuple[int, int] | None:
        """Its disc and track, if it has a number."""
        return (self.disc or 1, self.track) if self.track else None

    def to_document(self) -> dict[str, Any]:
        fields = {**asdict(self), "signature": base64.b64encode(self.signature).decode()}
        return {name: value for name, value in fields.items() if value}

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> Self:
        return cls(**{**document, "signature": base64.b64decode(document.get("signature", ""))})


def clues_of(catalogue: Catalogue, songs: Sequence[Entry]) -> list[Clues]:
    """Collect the clues of some of a catalogue's songs, present or gone."""
    signed = zip(songs, signatures_of(catalogue, songs), strict=True)
    return [
        replace(Clues.of(song), signature=sound.tobytes() if sound["notes"].any() else b"") for song, sound in signed
    ]


def recognise(catalogue: Catalogue, wanted: Mapping[Key, Clues]) -> dict[Key, int]:
    """Find the recording that each of these is, where that is sure. Its files may have gone."""
    found = find_files(catalogue, [*catalogue.songs, *catalogue.gone], wanted)
    return {key: song.recording or song.id for key, song in found.items()}


def find_files(catalogue: Catalogue, songs: Sequence[Entry], wanted: Mapping[Key, Clues]) -> dict[Key, Entry]:
    """Find among `songs` a file of each wanted recording, where that is sure."""
    audios = {clues.audio for clues in wanted.values()} - {0}
    equal = {song.audio: song for song in reversed(songs) if song.audio in audios} if audios else {}
    found = {key: equal[clues.audio] for key, clues in wanted.items() if clues.audio in equal}
    if signed := [
        key for key, clues in wanted.items() if key not in found and len(clues.signature) == SIGNATURE.itemsize
    ]:
        ours = np.frombuffer(b"".join(wanted[key].signature for key in signed), SIGNATURE)
        theirs = signatures_of(catalogue, songs)
        for alike, a, b in matches(ours, [wanted[key].duration for key in signed], theirs, _lengths(songs)):
            if _sound_decides([wanted[signed[a]]], [Clues.of(songs[b])], alike):
                found.setdefault(signed[a], songs[b])
    for key, files in namesakes(songs, {key: clues for key, clues in wanted.items() if key not in found}).items():
        if len({song.recording for song in files}) == 1:
            found[key] = files[0]
    return found


def namesakes(songs: Sequence[Entry], wanted: Mapping[Key, Clues]) -> dict[Key, list[Entry]]:
    """Find the songs whose tags and length agree with each of these: from its own album, if any are."""
    named = defaultdict(list)
    for row in _by_artists(songs, wanted.values()):
        theirs = Clues.of(songs[row])
        named[_tag_key(theirs)].append((songs[row], theirs))
    named.pop(None, None)
    found = {}
    for key, ours in wanted.items():
        as_long = (pair for pair in named.get(_tag_key(ours), ()) if same_length(pair[0].duration, ours.duration))
        if fitting := [song for song, theirs in as_long if _may_be(ours, theirs)]:
            on_album = [song for song in fitting if album_name(song.tags.album) == album_name(ours.album)]
            found[key] = sorted(on_album or fitting, key=lambda song: abs(song.duration - ours.duration))
    return found


def _by_artists(songs: Sequence[Entry], wanted: Iterable[Clues]) -> list[int]:
    """List the rows of the songs by these artists. It is a quick sieve, which spares reading every title."""
    artists = {artist_key(clues.artist).replace(" ", "") for clues in wanted if clues.title}
    if not artists:
        return []
    # Where a tag names nobody, the artist may be in another.
    keys = {name: artist_key(name).replace(" ", "") for name in {song.tags.artist for song in songs}}
    typed = {name for name, key in keys.items() if key in artists or not key}
    rows = (row for row, song in enumerate(songs) if song.tags.artist in typed)
    return [row for row in rows if songs[row].artist_key.replace(" ", "") in artists]


def _tag_key(clues: Clues) -> Hashable | None:
    """Make a key that is equal where tags name one recording, or None if they name none."""
    name, album = name_of(clues.artist, clues.title), album_name(clues.album)
    if name.work:
        return name, "live" in album.split() or "live" in name.version
    # "Allegro" names a song only together with its artist and album.
    return (name, album) if album and name.title and (name.artist or not is_generic(clues.title)) else None


def _may_be(a: Clues, b: Clues) -> bool:
    """Tell whether namesakes may be one recording. Two tracks of an album are not."""
    if a.mbid and b.mbid:
        return a.mbid == b.mbid
    return not (a.place and b.place and a.place != b.place and album_name(a.album) == album_name(b.album) != "")


def _sound_decides(ours: Iterable[Clues], theirs: Iterable[Clues], alike: float) -> bool:
    a, b = ([name_of(clues.artist, clues.title) for clues in side] for side in (ours, theirs))
    return is_same_recording(alike, a, b)


def _folder_and_format(song: Entry) -> tuple[str, str]:
    return dirname(song.path), splitext(song.file or song.path)[1].lower()


def _lengths(songs: Iterable[Entry]) -> list[float]:
    return [song.duration for song in songs]


def with_recordings(catalogue: Catalogue, songs: Sequence[Entry], changed: Collection[int]) -> list[Entry]:
    """Give each song, present or gone, its recording. Only those that the `changed` ids bear on are looked at.

    A recording has the id of the first of its files that was known, and keeps it as files come and go.
    """
    settled = list(songs)
    fresh = [row for row, song in enumerate(songs) if not song.recording or song.id in changed]
    if not fresh:
        return settled
    signatures = signatures_of(catalogue, songs)
    rows = list(range(len(songs))) if 2 * len(fresh) > len(songs) else _affected(songs, signatures, fresh)
    taken = {song.recording for song in songs} - {songs[row].recording for row in rows}
    for group in _Grouping([songs[row] for row in rows], signatures[rows]).groups():
        files = sorted((songs[rows[place]] for place in group), key=lambda song: song.id in changed)
        elders = [song.recording for song in files if song.recording in (song.id, *song.other_ids)]
        recording = next((id for id in (*elders, *(song.id for song in files)) if id not in taken), files[0].id)
        while recording in taken:  # two songs have traded ids with a player
            recording = recording % (2**64 - 1) + 1
        taken.add(recording)
        for row in (rows[place] for place in group):
            if songs[row].recording != recording:
                settled[row] = replace(songs[row], recording=recording)
    return settled


def _affected(songs: Sequence[Entry], signatures: Signatures, fresh: list[int]) -> list[int]:
    """List the rows of the fresh songs, of those that may be their copies, and of all those songs' other files."""
    clues = [Clues.of(songs[row]) for row in fresh]
    keys, audios = set(map(_tag_key, clues)) - {None}, {each.audio for each in clues}
    mbids = {each.mbid for each in clues} - {""}
    rows = {*fresh, *(row for row in _by_artists(songs, clues) if _tag_key(Clues.of(songs[row])) in keys)}
    rows.update(row for row, song in enumerate(songs) if song.audio in audios or song.tags.recording_mbid in mbids)
    rows.update(b for _, _, b in matches(signatures[fresh], [c.duration for c in clues], signatures, _lengths(songs)))
    recordings = {songs[row].recording for row in rows}
    return [row for row, song in enumerate(songs) if song.recording in recordings]


class _Grouping:
    """Files joined into recordings, on the surest evidence first."""

    def __init__(self, songs: Sequence[Entry], signatures: Signatures) -> None:
        self._songs, self._clues = songs, [Clues.of(song) for song in songs]
        self._group_of = [[row] for row in range(len(songs))]  # the files of one recording share one list
        self._join_by_sound(signatures)
        named, listed = defaultdict(list), defaultdict(list)
        for row, clues in enumerate(self._clues):
            named[_tag_key(clues)].append(row)
            listed[clues.mbid or None].append(row)
        for key, rows in named.items():
            if key and len(rows) > 1:
                for same in self._by_track(rows):
                    self._join_by_length(same)
        for mbid, rows in listed.items():
            if mbid:
                self._join_by_length(rows)

    def groups(self) -> list[list[int]]:
        return [group for row, group in enumerate(self._group_of) if group[0] == row]

    def _join_by_sound(self, signatures: Signatures) -> None:
        first_with: dict[int, int] = {}
        for row, song in enumerate(self._songs):
            self._join(first_with.setdefault(song.audio, row), row)
        rows = list(first_with.values())
        distinct, lengths = signatures[rows], _lengths(self._songs[row] for row in rows)
        for alike, a, b in matches(distinct, lengths, distinct, lengths):
            ours, theirs = self._group_of[rows[a]], self._group_of[rows[b]]
            if ours is not theirs and _sound_decides(self._clues_in(ours), self._clues_in(theirs), alike):
                self._join(rows[a], rows[b])

    def _by_track(self, rows: list[int]) -> Iterable[list[int]]:
        """Part namesakes where an album has several tracks of that name. There, only a track's number tells.

        Not even that does for files that lie side by side with one number, in one format, and sound different.
        """
        tracks = {row: (album_name(self._clues[row].album), self._clues[row].place) for row in rows}
        numbers, beside = defaultdict(set), defaultdict(set)
        for row, (album, place) in tracks.items():
            numbers[album].add(place)
            beside[tracks[row], _folder_and_format(self._songs[row])].add(self._group_of[row][0])
        untold = {track for (track, _), recordings in beside.items() if len(recordings) > 1}
        parts: defaultdict[Hashable, list[int]] = defaultdict(list)
        for row, (album, place) in tracks.items():
            is_repeated = album and len(numbers[album] - {None}) > 1
            if tracks[row] not in untold and (place or not is_repeated):
                parts[tracks[row] if is_repeated else None].append(row)
        return parts.values()

    def _join_by_length(self, rows: list[int]) -> None:
        shortest, *others = sorted(rows, key=lambda row: self._songs[row].duration)
        for row in others:
            ours, theirs = self._group_of[shortest], self._group_of[row]
            if not same_length(self._songs[shortest].duration, self._songs[row].duration):
                shortest = row
            elif ours is not theirs and _may_be(self._clues[shortest], self._clues[row]):
                self._join(shortest, row)

    def _clues_in(self, group: list[int]) -> Iterable[Clues]:
        return (self._clues[row] for row in group)

    def _join(self, a: int, b: int) -> None:
        larger, smaller = sorted((self._group_of[a], self._group_of[b]), key=len, reverse=True)
        if larger is not smaller:
            larger += smaller
            for row in smaller:
                self._group_of[row] = larger


def copies_among(songs: Sequence[Entry]) -> list[list[int]]:
    """List the rows of each recording that has several files, its best file first."""
    first: dict[int, int] = {}
    several: dict[int, list[int]] = {}
    for row, song in enumerate(songs):
        if (earlier := first.setdefault(song.recording or song.id, row)) != row:
            several.setdefault(earlier, [earlier]).append(row)
    return [sorted(rows, key=lambda row: _shortcomings(songs[row])) for rows in several.values()]


def _shortcomings(song: Entry) -> tuple[bool, bool, bool, int, bool, int, str]:
    """Rank a recording's files: a whole file with a name, then the best sound, then an album before a compilation."""
    rate = 1 if song.file else 8 * song.size / song.duration  # a track of a CUE sheet has no size of its own
    is_lossless = rate > _LOSSLESS_RATE or splitext(song.file or song.path)[1].lower() in _LOSSLESS
    sound = 0 if is_lossless else round(3 * math.log2(_LOSSLESS_RATE / max(rate, 1)))  # in steps, past cover art
    is_named = bool(song.tags.title and song.artist_key)
    return bool(song.file), not is_named, not is_lossless, sound, is_compilation(song.tags), len(song.path), song.path


def mark_copies(details: list[Details], songs: Sequence[Entry]) -> None:
    """Make the details of an export's songs say which are copies, and keep an album's namesakes from being one work."""
    first_with: dict[tuple[str, str], int] = {}
    for row, song in enumerate(details):
        first = first_with.setdefault((song.album_key, song.title), row)
        if first != row and song.album_key and song.work_key and _are_two_tracks(songs[first], songs[row]):
            details[row] = replace(song, work_key=f"{song.work_key}/{song.recording}")
    for best, *others in copies_among(songs):
        if not details[best].rating and (stars := max(details[row].rating for row in others)):
            details[best] = replace(details[best], rating=stars)
        for row in others:
            details[row] = replace(details[row], is_copy=True)


def _are_two_tracks(a: Entry, b: Entry) -> bool:
    are_beside = _folder_and_format(a) == _folder_and_format(b)
    return a.recording != b.recording and (are_beside or not _may_be(Clues.of(a), Clues.of(b)))
