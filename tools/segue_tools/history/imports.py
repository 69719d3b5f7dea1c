"""Taking a listener's past into the journal: which song each name means, and each listen once."""

import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from segue.analysis.identity import Name, album_name, credit, name_of
from segue_tools.catalogue.store import Catalogue
from segue_tools.files import read_text
from segue_tools.history.backup import Backup, is_backup, read_backup
from segue_tools.history.catalogued import imported_stars, songs_of
from segue_tools.history.events import MICROSECONDS, Events, Kind, Numbers, Source, join, key_of, make, mixed, now
from segue_tools.history.journal import Journal
from segue_tools.history.pasts import MAX_BYTES, Named, Past, read_archive, read_past
from segue_tools.history.standing import Songs, pair_off, standing
from segue_tools.messages import some
from segue_tools.paths import find_paths

_SAME_LISTEN_SECONDS = 60  # Last.fm's exporters drop the seconds
_ABSENT = -1


@dataclass(frozen=True)
class ImportReport:
    format: str
    read: dict[str, int]  # by what they are: listens, play counts and so on
    matched: dict[str, int]  # of those, to a song of the library
    new: dict[str, int]  # and of those, not yet in the history
    songs: int  # that were matched
    unmatched: list[tuple[str, int]] = field(default_factory=list)  # names, the most played first
    undated: int = 0

    def lines(self, named: int) -> Iterator[str]:
        yield f"Read {_counted(self.read)} ({self.format})."
        if self.songs:
            yield f"Matched {_counted(self.matched)} to {some(self.songs, 'song')}."
        if self.matched or self.new:
            before = {what: count - self.new.get(what, 0) for what, count in self.matched.items()}
            already = f" The history already had {_counted(before)}." if any(n > 0 for n in before.values()) else ""
            yield f"Added {_counted(self.new)}.{already}"
        if self.undated:
            yield f"Left out {some(self.undated, 'listen')} with no time, or an impossible one."
        if self.unmatched:
            yield f"Not in the library: {some(len(self.unmatched), 'song')}. Import again after adding any."
            yield from (f"  {name}{f' ({count:,})' if count > 1 else ''}" for name, count in self.unmatched[:named])
            if len(self.unmatched) > named:
                yield f"  and {len(self.unmatched) - named:,} more, which --json lists"


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(some(count, what) for what, count in counts.items() if count > 0) or "nothing"


def read_import(path: Path) -> Past | Backup:
    """Read a file of any kind that can be imported."""
    if path.suffix.lower() == ".zip" or (path.is_file() and zipfile.is_zipfile(path)):
        return read_archive(path)
    with path.open("rb") as file:
        is_json = file.read(64).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] in (b"{", b"[")
    text = read_text(path, MAX_BYTES) if is_json else read_text(path)
    return read_backup(path, text) if is_backup(text) else read_past(path, text)


def restore(backup: Backup, journal: Journal, catalogue: Catalogue | None) -> ImportReport:
    """Add a backup's events, and link the songs that it describes to the library's, which may have other ids."""
    new = journal.add(backup.events)
    matched, unmatched = backup.link(journal, catalogue) if catalogue else (0, [])
    read = {"event": int((backup.events["kind"] < Kind.UNDONE).sum())}
    added = {"event": int((new["kind"] < Kind.UNDONE).sum())}
    return ImportReport("Segue's backup", read, read, added, matched, [(name, 1) for name in unmatched])


def take_in(past: Past, journal: Journal, catalogue: Catalogue) -> ImportReport:
    """Add to the journal what it lacks of a past. Imports come before all else, so a ban or a later love stands."""
    songs, present = songs_of(catalogue), now() // MICROSECONDS
    listens = [(song, time) for song, time in past.listens if time <= present]
    rows = match(dict.fromkeys([*(song for song, _ in listens), *(total.song for total in past.totals)]), catalogue)
    recordings = {song: int(songs.originals[row]) for song, row in rows.items()}
    heard = [(recordings[song], time) for song, time in listens if song in recordings]
    totals = [total for total in past.totals if total.song in recordings]

    def events_for(kind: Kind, values: dict[int, int], times: Sequence[int] | int = 0) -> Events:
        ids, numbers = songs.ids[list(values)], list(values.values())
        return make(kind, mixed(kind, ids, numbers), song=ids, value=numbers, time=times)

    plays: Counter[int] = Counter()
    last_played: dict[int, int] = {}
    for total in dict.fromkeys(total for total in totals if total.plays):  # the files of one recording add up
        recording = recordings[total.song]
        plays[recording] += total.plays
        last_played[recording] = max(last_played.get(recording, 0), min(total.last_played, present))
    stars, had = (
        {recordings[total.song]: total.stars for total in totals if total.stars},
        imported_stars(journal, catalogue),
    )
    ratings = events_for(Kind.STARS, {row: count for row, count in stars.items() if had.get(row) != count}, present)
    ratings["id"] = mixed(ratings["id"], present)  # a rating may change, and change back
    events = join(
        [
            _new_listens(heard, journal, catalogue, songs),
            events_for(Kind.PLAY_COUNT, plays, list(last_played.values())),
            ratings,
            events_for(Kind.LOVED, {recordings[total.song]: 0 for total in totals if total.loved}),
        ]
    )
    events["source"], events["order"] = Source.IMPORT, journal.past_order()
    events["id"] = mixed(events["id"], events["order"])  # after everything is forgotten, a past can be imported afresh
    kinds = Counter(journal.add(events)["kind"].tolist())

    def tally(listened: int, totals: Sequence[object]) -> dict[str, int]:
        fields = {"play count": "plays", "rating": "stars", "love": "loved"}
        return {"listen": listened} | {
            what: sum(bool(getattr(it, name)) for it in totals) for what, name in fields.items()
        }

    missing = Counter(song for song, _ in listens if song not in rows)
    missing.update({total.song: total.plays for total in past.totals if total.song not in rows})
    names: Counter[str] = Counter()
    for song, count in missing.items():
        names[" - ".join(filter(None, song[:2])) or song.path] += count
    new = dict(zip(tally(0, []), map(kinds.__getitem__, _IMPORTED), strict=True))
    undated = past.undated + len(past.listens) - len(listens)
    read, matched = tally(len(past.listens) + past.undated, past.totals), tally(len(heard), totals)
    return ImportReport(past.format, read, matched, new, len(set(recordings.values())), names.most_common(), undated)


_IMPORTED = (Kind.PLAYED, Kind.PLAY_COUNT, Kind.STARS, Kind.LOVED)


def _new_listens(heard: Sequence[tuple[int, int]], journal: Journal, catalogue: Catalogue, songs: Songs) -> Events:
    """Make events of the listens that the history lacks.

    It may have one from another service's export, or from the player that scrobbled it. A scrobble is stamped when the
    song begins, and Segue's own event when it ends.
    """
    rows, times = np.array(heard, np.int64).reshape(-1, 2).T
    moments: Numbers = np.unique(rows << 33 | times)
    known = standing(journal.events, songs).of_kind(Kind.LATE_SKIP, Kind.REPLAYED)
    known = known.only(known["order"] >= journal.past_order())
    theirs, is_imported = known.songs << 33 | known["time"], known["source"] == Source.IMPORT
    moments = moments[~pair_off(moments, theirs[is_imported], _SAME_LISTEN_SECONDS)]
    halves = np.array([round(song.duration / 2) for song in catalogue.songs])[moments >> 33]
    moments = moments[~pair_off(moments + halves, theirs[~is_imported], halves + _SAME_LISTEN_SECONDS)]
    ids, times = songs.ids[moments >> 33], moments & 0xFFFFFFFF
    return make(Kind.PLAYED, mixed(key_of("listen"), ids, times), song=ids, time=times)


def match(wanted: Iterable[Named], catalogue: Catalogue) -> dict[Named, int]:
    """Find the row of each song: by its path, or else by its artist and title."""
    wanted, entries = list(wanted), catalogue.songs
    by_path = {song.path: row for row, song in enumerate(entries)}
    located = [song for song in wanted if song.path]
    paths = find_paths([song.path for song in located], list(by_path), str(catalogue.music)) if located else []
    rows = {song: by_path[path] for song, path in zip(located, paths, strict=True) if path}
    find = _finder(catalogue)
    return rows | {song: row for song in wanted if song not in rows and (row := find(song)) != _ABSENT}


def _finder(catalogue: Catalogue) -> Callable[[Named], int]:
    entries, name = catalogue.songs, cache(name_of)
    by_title: dict[tuple[str, str], list[int]] = defaultdict(list)
    by_work: dict[tuple[str, str, frozenset[str]], list[int]] = defaultdict(list)

    def work(named: Name) -> tuple[str, str, frozenset[str]]:
        return named.artist, named.work, named.version - {"remaster"}  # services add that to titles at will

    for row, entry in enumerate(entries):
        artist, title = credit(entry.tags)
        for named in {name(each, title) for each in (artist, *entry.tags.artists) if each and title}:
            by_title[named.artist, named.title].append(row)
            by_work[work(named)].append(row)

    def find(song: Named) -> int:
        named = name(song.artist, song.title)
        rows = by_title.get((named.artist, named.title)) or (by_work.get(work(named)) if named.work else None) or []
        if len({entries[row].recording for row in rows}) > 1 or not named.work:
            album = album_name(song.album)
            on_album = [row for row in rows if album and album_name(entries[row].tags.album) == album]
            rows = on_album or (
                rows if named.work or (len(rows) == 1 and not album) else []
            )  # "Allegro" needs its album
        return rows[0] if rows else _ABSENT

    return find
