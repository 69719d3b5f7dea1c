"""A scan: bring the catalogue up to date with the folder, opening only files that have changed."""

import json
import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from posixpath import basename, dirname, join

from segue.analysis import cue
from segue.analysis.features import FEATURES
from segue.analysis.musicnn import Network
from segue.errors import SegueError
from segue.layout import MAX_PATH_BYTES
from segue_tools import musicnn
from segue_tools.catalogue.ids import identify, with_new_ids
from segue_tools.catalogue.recordings import with_recordings
from segue_tools.catalogue.sheets import BAD_SHEET, SheetFolder, read_sheets
from segue_tools.catalogue.store import Catalogue, Entry, LeftOut, Reading, Survey
from segue_tools.catalogue.walk import Listing, walk
from segue_tools.catalogue.workers import Album, Answer, Heard, Refused, hear_all, usual_jobs
from segue_tools.messages import QUIET, Progress

KEEP_FEATURES_DAYS = 90  # of a song whose file has gone; its id is kept for good

_SYNC_SECONDS = 2.0  # what a power cut can lose


@dataclass(frozen=True)
class ScanReport:
    songs: int
    analysed: int
    new: int
    moved: int
    retagged: int
    gone: int
    newly_left_out: list[LeftOut]
    survey: Survey


class ScanLog:
    """Files read since the catalogue was last written, a line each, so that an interrupted scan loses nothing.

    The catalogue is one JSON document: rewriting it as the scan went would take time by the square of the library.
    """

    def __init__(self, state: Path) -> None:
        self._path = state / "journal.jsonl"

    def read(self) -> dict[str, Reading]:
        """Return the latest reading of each path."""
        readings: dict[str, Reading] = {}
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            try:
                documents = json.loads(line)
                of_file = [LeftOut(**each) if "reason" in each else Entry.from_document(each) for each in documents]
            except (ValueError, KeyError, TypeError):
                continue  # cut off by a kill or a full disk; that file is read again
            readings |= {reading.path: reading for reading in of_file}
        return readings

    def add(self, of_file: Iterable[Reading]) -> None:
        line = json.dumps([reading.to_document() for reading in of_file])
        with self._path.open("ab") as file:
            file.write(b"\n" + line.encode())  # the break first ends a cut-off line

    def sync(self) -> None:
        with self._path.open("ab") as file:
            os.fsync(file.fileno())

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)


def scan(
    catalogue: Catalogue,
    *,
    jobs: int | None = None,
    progress: Progress = QUIET,
    files: Mapping[str, str] | None = None,
    sheets: Mapping[str, SheetFolder] | None = None,
    retry: bool = False,
) -> ScanReport:
    """Bring the catalogue up to date with its folder. The caller holds it open with `edit_catalogue`.

    `files`, a part of `walk().files`, and `sheets` stand in for the folder; `retry` sets old verdicts aside.
    """
    if catalogue.damaged:
        progress.say("The desktop's catalogue was damaged, and is being rebuilt.")
    listing = _list(catalogue, progress) if files is None else Listing(dict(files), sheets=dict(sheets or {}))
    log = ScanLog(catalogue.state)
    if not (network := musicnn.installed()):
        catalogue.activations.clear()
    known = frozenset(catalogue.cache.rows.keys() & catalogue.activations.rows if network else catalogue.cache.rows)
    readings = _still_true(catalogue, listing, log.read(), known, retry)
    read = {reading.file or reading.path for reading in readings.values()}
    unread = {path: listing.files[path] for path in sorted(listing.files.keys() - read)}
    heard, analysed = _read(catalogue, unread, listing.sheets, known, network, log, jobs or usual_jobs(), progress)
    before, left_out_before = {song.id: song for song in catalogue.songs}, set(catalogue.survey.left_out)
    _settle(catalogue, listing, readings | heard)
    log.clear()
    changed = [(before[song.id], song) for song in catalogue.songs if before.get(song.id, song) is not song]
    return ScanReport(
        songs=len(catalogue.songs),
        analysed=analysed,
        new=sum(song.id not in before for song in catalogue.songs),
        moved=sum(old.path != new.path for old, new in changed),
        retagged=sum(old.tags != new.tags for old, new in changed),
        gone=sum(song.id in before for song in catalogue.gone),
        newly_left_out=[file for file in catalogue.survey.left_out if file not in left_out_before],
        survey=catalogue.survey,
    )


def _list(catalogue: Catalogue, progress: Progress) -> Listing:
    progress.begin("Looking for music")
    listing = walk(catalogue.music, catalogue.survey.mounts)
    if listing.files or listing.refused:
        return listing
    if listing.ignored:
        path, marker = next(iter(listing.ignored.items()))
        advice = f"Some may be hidden: {marker} leaves out {catalogue.music / path}."
    else:
        advice = "If it is on a drive or a share, mount that first."
    kept = f" Its {len(catalogue.songs):,} songs are not forgotten." if catalogue.songs else ""
    raise SegueError(f"There is no music in {catalogue.music}. {advice}{kept}")


def _still_true(
    catalogue: Catalogue, listing: Listing, logged: Mapping[str, Reading], known: Collection[int], retry: bool
) -> dict[str, Reading]:
    """Collect earlier readings of files that have not changed since, and whose audio is `known`."""
    earlier: list[Reading] = [*logged.values(), *catalogue.survey.left_out, *catalogue.songs]
    unchanged = [each for each in earlier if listing.files.get(each.file or each.path) == each.stamp]
    doubtful = {
        each.file or each.path for each in unchanged if (each.audio not in known if isinstance(each, Entry) else retry)
    }
    return {each.path: each for each in unchanged if (each.file or each.path) not in doubtful}


def _read(
    catalogue: Catalogue,
    stamps: Mapping[str, str],
    folders: Mapping[str, SheetFolder],
    known: frozenset[int],
    network: Network | None,
    log: ScanLog,
    jobs: int,
    progress: Progress,
) -> tuple[dict[str, Reading], int]:
    """Read these files, storing each as it comes. Returns the readings, and how many needed analysis."""
    readings: dict[str, Reading] = {}
    if not stamps:
        return readings, 0
    progress.begin("Listening", len(stamps))
    paths, cache = list(stamps), catalogue.cache
    analysed, synced = 0, time.monotonic()
    stores = (cache, catalogue.activations, log) if network else (cache, log)
    sheets, unusable = _sheets_of(catalogue.music, stamps, folders)
    files = [str(catalogue.music / path) for path in paths]
    by_place = {place: sheets[path] for place, path in enumerate(paths) if path in sheets}

    def keep(path: str, stamp: str, answer: Heard | Refused) -> Reading:
        nonlocal analysed
        if isinstance(answer, Refused):
            return LeftOut(path, stamp if answer.lasting else "", answer.reason)
        if answer.features:
            cache.add(answer.audio, answer.features[: FEATURES.itemsize])
            if network:
                catalogue.activations.add(answer.audio, answer.features[FEATURES.itemsize :])
            analysed += 1
        features = cache.read([answer.audio])
        tempo, energy = float(features["tempo"][0]), float(features["energy"][0])
        return Entry(path, stamp, answer.audio, answer.duration, tempo, energy, answer.tags)

    with closing(hear_all(files, known, jobs, network=network, sheets=by_place)) as answers:
        for place, answer in answers:
            path = paths[place]
            of_file = list(_readings_of(path, stamps[path], answer, sheets.get(path), keep))
            if of_file[0].stamp:  # or else the file is read again next time, and its folder's sheets with it
                of_file += unusable.get(path, ())
            log.add(of_file)
            readings |= {reading.path: reading for reading in of_file}
            if time.monotonic() - synced > _SYNC_SECONDS:
                for store in stores:
                    store.sync()
                synced = time.monotonic()
            progress.advance()
    for store in stores:
        store.sync()
    return readings, analysed


def _sheets_of(
    music: Path, stamps: Mapping[str, str], folders: Mapping[str, SheetFolder]
) -> tuple[dict[str, cue.Sheet], dict[str, list[LeftOut]]]:
    """Find the sheet of each of these files that has one. Unusable sheets go with the first file of their folder."""
    sheets: dict[str, cue.Sheet] = {}
    unusable = {}
    for prefix, folder in folders.items():
        if any(prefix + name in stamps for name in folder.files):
            found, first = read_sheets(music / prefix, folder), prefix + folder.files[0]
            sheets |= {prefix + name: sheet for name, sheet in found.of_file.items()}
            if stamp := stamps.get(first):
                unusable[first] = [LeftOut(prefix + name, stamp, why, first) for name, why in found.unusable.items()]
    return sheets, unusable


def _readings_of(
    path: str,
    stamp: str,
    answer: Answer,
    sheet: cue.Sheet | None,
    keep: Callable[[str, str, Heard | Refused], Reading],
) -> Iterator[Reading]:
    """Turn what a worker made of a file into a reading, or into one for each of its tracks."""
    if not isinstance(answer, Album):
        yield keep(path, stamp, answer)
        if isinstance(answer, Heard) and sheet and sheet.name and len(sheet.tracks) > 1:
            why = f"{BAD_SHEET}: its tracks run past the end of {basename(path)}"
            yield LeftOut(join(dirname(path), sheet.name), stamp, why, path)
        return
    holder = join(dirname(path), answer.sheet) if answer.sheet else path
    for track, heard in answer.tracks:
        if len(os.fsencode(name := cue.track_path(holder, track.place))) > MAX_PATH_BYTES:
            heard = Refused(f"path too long: over {MAX_PATH_BYTES} bytes", lasting=True)
        reading = replace(keep(name, stamp, heard), file=path)
        yield replace(reading, start=track.start, end=track.end) if isinstance(reading, Entry) else reading


def _settle(catalogue: Catalogue, listing: Listing, readings: Mapping[str, Reading]) -> None:
    """Work out which song each file is, and write the catalogue if anything differs."""
    left_out = [*listing.refused, *(reading for reading in readings.values() if isinstance(reading, LeftOut))]
    out_of_reach = {*listing.unavailable, *(path for path, reading in readings.items() if not reading.stamp)}
    kept: list[Entry] = []
    former = list(catalogue.gone)
    for song in catalogue.songs:
        waits = _under(song.file or song.path, out_of_reach) and song.audio in catalogue.cache.rows
        (kept if readings.get(song.path) is song or waits else former).append(song)
    read = [song for song in readings.values() if isinstance(song, Entry) and not song.id]
    named, missing = identify(catalogue, read, former)
    now = int(time.time())
    gone = [song if song.gone_since else replace(song, gone_since=now) for song in missing]
    songs = sorted(kept + named, key=lambda song: song.path)
    survey = Survey(
        left_out=sorted(left_out, key=lambda file: file.path),
        ignored=listing.ignored,
        unavailable=listing.unavailable,
        mounts=listing.mounts,
        cue_albums=sorted({song.file for song in songs} - {""}),
        spoken=[song.path for song in songs if song.tags.spoken],
        idle_rules=listing.idle_rules,
    )
    is_settled = catalogue.revision and all(song.recording for song in kept)  # an earlier Segue stored none
    if named or len(kept) < len(catalogue.songs) or survey != catalogue.survey or not is_settled:
        grouped = with_recordings(catalogue, with_new_ids(songs, gone) + gone, {song.id for song in named})
        catalogue.save(grouped[: len(songs)], grouped[len(songs) :], survey)
        recent = [song for song in gone if now - song.gone_since < KEEP_FEATURES_DAYS * 86400]
        for cache in (catalogue.cache, catalogue.activations):
            cache.keep({song.audio for song in songs + recent})


def _under(path: str, places: Collection[str]) -> bool:
    while places and path:
        if path in places:
            return True
        path = dirname(path)
    return False
