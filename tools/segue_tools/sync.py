"""A sync's steps in order, under the library's lock: scan, train, merge the history, export, and write mixes.

Each is done only as far as something has changed.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import segue
from segue.analysis.model import Model
from segue.errors import SegueError
from segue.layout import FOLDER
from segue_tools import home
from segue_tools.catalogue.cache import DamagedCacheError
from segue_tools.catalogue.scan import ScanReport, scan
from segue_tools.catalogue.store import Catalogue, edit_catalogue, follow_move, read_catalogue, require_songs
from segue_tools.catalogue.walk import require_folder
from segue_tools.export.former import known_ids, last_generation
from segue_tools.export.update import (
    Contents,
    ExportReport,
    choose_destination,
    fallback_folder,
    update_export,
    whole_library,
)
from segue_tools.export.write import copy_of_export
from segue_tools.files import writing_in
from segue_tools.history.catalogued import imported_stars, note_catalogue, pass_on_to_tracks
from segue_tools.history.format_1 import drop_ledger
from segue_tools.history.journal import NAME as JOURNAL
from segue_tools.history.journal import Journal, desktop_journal
from segue_tools.history.merge import Merged, merge, merge_each
from segue_tools.home import Synced
from segue_tools.messages import QUIET, Progress
from segue_tools.players.drive import ROCKBOX, Drive, find_drive
from segue_tools.players.matching import songs_on
from segue_tools.players.mixes import has_saved_mixes, write_mixes
from segue_tools.players.more_like_this import check_more_like_this, update_more_like_this
from segue_tools.players.playlist_files import Mixes, check_mixes
from segue_tools.players.plays import logged_events
from segue_tools.players.report import Finished, Imported, Matched
from segue_tools.teach.lesson import Taught, load_lesson, update_lesson
from segue_tools.train.stored import TrainingReport, load_model, update_model

if TYPE_CHECKING:
    from segue_tools.history.imports import ImportReport


@dataclass(frozen=True)
class SyncReport:
    """A step that did not run is None. With no usable song, nothing follows the scan."""

    synced: Synced
    dry_run: bool = False
    scan: ScanReport | None = None
    matched: Matched | None = None
    training: TrainingReport | None = None
    export: ExportReport | None = None
    finished: Finished | None = None
    history: Merged | None = None


def sync(
    music: Path,
    *,
    to: Path | None = None,
    index: Path | None = None,
    jobs: int | None = None,
    retry: bool = False,
    mixes: Mixes | None = None,
    rockbox: Path | None = None,
    more_like_this: bool | None = None,
    dry_run: bool = False,
    progress: Progress = QUIET,
) -> SyncReport:
    """Scan, train and export what has changed, then take in the player's plays and write its mixes.

    `to` is a player's music folder; `index` is any folder for `.segue/`. A dry run changes only the desktop's state.
    """
    require_folder(music)
    synced = choose_destination(music, to=to, index=index, probe=not dry_run)
    played = synced.folder if synced.player else music
    drive = find_drive(played, rockbox)
    if more_like_this:
        check_more_like_this(synced.folder, played, drive)
    if mixes:
        check_mixes(mixes)
    last_generation(synced.folder / FOLDER)  # these refuse before the long work, not after

    def steps(catalogue: Catalogue) -> SyncReport:
        scanned = scan(catalogue, jobs=jobs, retry=retry, progress=progress)
        if not catalogue.songs:
            return SyncReport(synced, dry_run, scanned)
        whole = None if dry_run else _whole_library_beside(catalogue, synced)
        known = known_ids(synced.folder)
        contents, matched = _choose_contents(catalogue, synced, known, jobs, progress)
        model, trained = update_model(catalogue, progress=progress)
        with (
            copy_of_export(synced.folder) if dry_run else nullcontext() as stand_in,
            _merging(catalogue, synced, drive, stand_in) as (journal, merged),
        ):
            stars = imported_stars(journal, catalogue)
            exported = update_export(catalogue, contents, model, synced, progress, stars=stars, stand_in=stand_in)
            if whole:
                _export_beside(catalogue, *whole, model, journal, progress)
            if not dry_run:
                home.remember(synced)
            with writing_in((mixes and mixes.folder) or synced.folder):
                finished = exchange_with_player(
                    synced.folder,
                    played,
                    former_ids=known,
                    to_player=synced.player,
                    rockbox=rockbox,
                    mixes=mixes,
                    more_like_this=more_like_this,
                    journal=journal,
                    stand_in=stand_in,
                )
        return SyncReport(synced, dry_run, scanned, matched, trained, exported, finished, merged)

    with _working_on(music, progress) as catalogue:
        catalogue = follow_move(catalogue, progress)
        for _ in range(2):  # the desktop's cache, and that of the songs that are only on the player
            try:
                return steps(catalogue)
            except DamagedCacheError as error:
                progress.say("Part of the desktop's cache was damaged. Those songs are being analysed again.")
                error.cache.drop_damaged()
        return steps(catalogue)


def scan_only(music: Path, *, jobs: int | None = None, retry: bool = False, progress: Progress = QUIET) -> ScanReport:
    require_folder(music)
    with _working_on(music, progress) as catalogue:
        return scan(follow_move(catalogue, progress), jobs=jobs, retry=retry, progress=progress)


def train_only(music: Path | None = None, *, progress: Progress = QUIET) -> TrainingReport:
    """Train again, whether or not much has changed."""
    with _working_on(home.choose_music(music), progress) as catalogue:
        _, report = update_model(require_songs(catalogue), always=True, progress=progress)
        assert report
        return report


def export_again(
    music: Path | None = None, *, to: Path | None = None, index: Path | None = None, progress: Progress = QUIET
) -> SyncReport:
    """Export without scanning or training: to `to` or `index`, else to wherever this music last went."""
    music = home.choose_music(music)
    if not (to or index) and (last := home.last_synced(music)) and last.folder != fallback_folder(music):
        to, index = (last.folder, None) if last.player else (None, last.folder)
    if not to and (index or music).resolve() == music:
        require_folder(music)
    synced = choose_destination(music, to=to, index=index)
    with _working_on(music, progress) as catalogue:
        model = load_model(require_songs(catalogue))
        contents, matched = _choose_contents(catalogue, synced, known_ids(synced.folder), None, progress)
        with _merging(catalogue, synced, find_drive(synced.folder)) as (journal, merged):
            stars = imported_stars(journal, catalogue)
            exported = update_export(catalogue, contents, model, synced, progress, stars=stars)
            home.remember(synced)
        return SyncReport(synced, matched=matched, export=exported, history=merged)


@contextmanager
def _merging(
    catalogue: Catalogue, synced: Synced, drive: Drive | None, stand_in: Path | None = None
) -> Iterator[tuple[Journal, Merged]]:
    """Merge the desktop's journal with every export in reach, before the block exports to one of them and after.

    With a `stand_in`, nothing else is written.
    """
    known = list(home.all_synced())
    others = [it for it in dict.fromkeys([catalogue.music, *(it.folder for it in known)]) if it != synced.folder]
    is_player = synced.player or home.is_player(synced.folder)
    rockbox = drive.root / ROCKBOX if drive and drive.runs_rockbox else None
    with desktop_journal(in_memory=bool(stand_in)) as journal:

        def merge_it() -> Merged:
            with writing_in(synced.folder):
                folder = stand_in or synced.folder
                return merge(folder, journal, rockbox=rockbox, player=is_player, dry_run=bool(stand_in))

        note_catalogue(journal, catalogue)
        merge_each([] if stand_in else others, journal, give=False)
        merged = merge_it()
        pass_on_to_tracks(journal, catalogue)
        is_new = all(it.folder != synced.folder for it in known)
        yield journal, replace(merged, found="whole") if is_new and merged.found == "missing" else merged
        merge_it()
        merge_each([] if stand_in else others, journal)


def _whole_library_beside(catalogue: Catalogue, synced: Synced) -> tuple[Synced, Contents] | None:
    """Choose the export of the whole library that a player's sync keeps fresh, for commands to use when it is away.

    That is the library's own if it has one, and else one in the desktop's state.
    """
    if not synced.player:
        return None
    whole = Synced(synced.music, fallback_folder(synced.music))
    if own := home.library_export(synced.music):
        with suppress(SegueError):  # read-only now, or a later Segue's
            last_generation(own.folder / FOLDER)
            whole = choose_destination(synced.music, index=own.folder)
    return whole, whole_library(catalogue, known_ids(whole.folder), whole.folder)


def _export_beside(
    catalogue: Catalogue, whole: Synced, contents: Contents, model: Model, journal: Journal, progress: Progress
) -> None:
    update_export(catalogue, contents, model, whole, progress, stars=imported_stars(journal, catalogue))
    merge(whole.folder, journal)
    home.remember(whole, as_latest=False)


def import_history(file: Path, library: Path | None = None) -> "ImportReport":
    """Take a backup or a listener's past into the journal, and on to every export in reach."""
    from segue_tools.history.backup import Backup
    from segue_tools.history.imports import read_import, restore, take_in
    from segue_tools.history.verdicts import changing

    found = read_import(file)
    if isinstance(found, Backup):
        catalogue = Catalogue(home.choose_music(library)) if library or home.last_synced() else None
        with changing(None) as change:
            return restore(found, change.journal, catalogue)
    catalogue = read_catalogue(library)
    with changing(None) as change:
        report = take_in(found, change.journal, catalogue)
    if report.new["rating"] and (whole := home.library_export(catalogue.music)):  # stars lie in the profiles
        with _working_on(catalogue.music, QUIET) as catalogue, desktop_journal() as journal:
            contents = whole_library(catalogue, known_ids(whole.folder), whole.folder)
            _export_beside(catalogue, whole, contents, load_model(catalogue), journal, QUIET)
    return report


@contextmanager
def _working_on(music: Path, progress: Progress) -> Iterator[Catalogue]:
    with writing_in(home.home()), edit_catalogue(music, progress) as catalogue:
        yield catalogue


def exchange_with_player(
    folder: Path,
    music: Path,
    *,
    former_ids: Mapping[str, int] | None = None,
    to_player: bool = False,
    rockbox: Path | None = None,
    mixes: Mixes | None = None,
    more_like_this: bool | None = None,
    journal: Journal | None = None,
    stand_in: Path | None = None,
) -> Finished:
    """Take in the player's plays, and write its mixes.

    `folder` holds `.segue/`, and its songs are in `music`. `former_ids` are `known_ids` from before the export.
    `more_like_this` installs Rockbox's script or removes it; with None, one that is there is kept fresh.

    The plays go into the export's copy of the journal, and into `journal` if there is one.
    With a `stand_in` from `copy_of_export`, nothing else is written.
    """
    typed, music, dry_run = music, music.resolve(), stand_in is not None
    drive = find_drive(music, rockbox)
    gets_mixes = mixes or ((to_player or drive) and has_saved_mixes(folder))
    if not (drive or gets_mixes):
        return Finished(dry_run, logging="no log" if to_player else None)
    with segue.open(stand_in or folder) as library:
        imported = _import_plays(library, music, drive, former_ids or {}, journal) if drive else None
        mixed = script = None
        if gets_mixes:
            mixed = write_mixes(library, mixes, folder, typed, drive, to_player=to_player, dry_run=dry_run)
        if drive and drive.runs_rockbox and folder.resolve() == music:
            script = update_more_like_this(library, music, drive, wanted=more_like_this, dry_run=dry_run)
    if drive:
        is_off = drive.runs_rockbox and not drive.is_logging
        return Finished(dry_run, "off" if is_off else "on", imported, mixed, script)
    return Finished(dry_run, "no log" if to_player else None, None, mixed)


def _import_plays(
    library: segue.Library, music: Path, drive: Drive, former_ids: Mapping[str, int], journal: Journal | None
) -> Imported:
    folder = Path(library.folder)
    if not journal:
        merge(folder)
    known = (journal or Journal(folder / FOLDER / JOURNAL)).events
    events, imported = logged_events(library, music, drive, former_ids, known)
    if len(events):
        merge(folder, journal, news=events)
        drop_ledger(folder / FOLDER, even_if_damaged=True)
    return imported


def learn_and_export(music: Path, progress: Progress = QUIET) -> Taught:
    """Learn from the listening tests, and carry the weights to every export of the library that is within reach."""
    with edit_catalogue(music, progress) as catalogue:
        model, before = load_model(catalogue), load_lesson(catalogue)
        lesson = update_lesson(catalogue, model, progress)
    known = home.exports_of(music)
    taught = Taught(lesson, is_repeat=bool(lesson.considered) and lesson.considered == before.considered)
    for synced in reversed(known or [choose_destination(music)]):  # oldest first, so that the latest stays the latest
        if known and not synced.is_reachable:
            taught.away.append(synced.folder)
            home.remember(synced)
            continue
        to, index = (synced.folder, None) if synced.player else (None, synced.folder)
        try:
            report = export_again(music, to=to, index=index, progress=progress).export
            (taught.written if report and report.written else taught.up_to_date).append(synced.folder)
        except (SegueError, OSError) as error:
            taught.failed[synced.folder] = str(error)
    return taught


def _choose_contents(
    catalogue: Catalogue, synced: Synced, known: Mapping[str, int], jobs: int | None, progress: Progress
) -> tuple[Contents, Matched | None]:
    """Choose the songs of an export: those that a player holds, or else the whole library."""
    if not synced.player:
        return whole_library(catalogue, known, synced.folder), None
    return songs_on(synced.folder, catalogue, jobs=jobs, progress=progress)
