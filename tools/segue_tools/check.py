"""Reading everything that Segue keeps about a library, for damage."""

from dataclasses import dataclass
from pathlib import Path

import segue
from segue.errors import SegueError
from segue.layout import FOLDER
from segue.verify import verify
from segue_tools import home
from segue_tools.catalogue.recordings import copies_among
from segue_tools.catalogue.store import Catalogue, Survey, edit_catalogue
from segue_tools.history.journal import NAME as JOURNAL
from segue_tools.history.journal import Journal, desktop_journal
from segue_tools.labels.sets import load_choices
from segue_tools.messages import QUIET, Progress
from segue_tools.train.stored import load_model


@dataclass(frozen=True)
class CheckReport:
    music: Path
    folder: Path  # holds .segue/
    exported: int  # songs
    state: Path | None  # None if this desktop has never scanned the music
    catalogued: int
    survey: Survey
    damage: list[str]  # each line says how to mend it
    copies: list[list[str]]  # the paths of each recording that has several files, the best first


def check(music: Path | None = None, folder: Path | None = None, progress: Progress = QUIET) -> CheckReport:
    """Read all that is kept about a library, for damage.

    Either folder is enough, and with neither it is the last library synced.
    """
    if folder is None and music is not None and home.synced_into(music):
        folder = music
    music = home.choose_music(music or folder)
    folder = (folder or _latest_in_reach(music)).resolve()
    progress.begin("Checking")
    damage = verify(folder)
    exported = 0
    if not damage:
        with segue.open(folder) as library:
            exported = len(library)
    damage += _journal_damage(folder)
    if not home.state_folder(music).exists():
        return CheckReport(music, folder, exported, None, 0, Survey(), damage, [])
    with edit_catalogue(music, progress) as catalogue:
        damage += _desktop_damage(catalogue)
    copies = [[catalogue.songs[row].path for row in rows] for rows in copies_among(catalogue.songs)]
    songs = len(catalogue.songs)
    return CheckReport(music, folder, exported, catalogue.state, songs, catalogue.survey, damage, sorted(copies))


def _latest_in_reach(music: Path) -> Path:
    """Choose the export that was written last, or the library's own if that one is on a player that is away."""
    last = home.last_synced(music)
    if last and last.player and not last.folder.is_dir():
        last = home.library_export(music) or last
    return last.folder if last else music


def _journal_damage(folder: Path) -> list[str]:
    """List the damage to the desktop's journal and to an export's copy, which a sync reads only if it differs."""
    with desktop_journal() as ours:
        copy = Journal(folder / FOLDER / JOURNAL)
        damaged = [journal.path for journal in (ours, copy) if journal.is_damaged]
        if copy.path in damaged:
            copy.flag_for_mending()
    return [f"{path} is damaged. Run `segue sync` to restore it from the other copies." for path in damaged]


def _desktop_damage(catalogue: Catalogue) -> list[str]:
    """List the damage to the desktop's state.

    Cached features that fail their checksums are dropped, so that the next sync makes them again.
    """
    if catalogue.damaged or not catalogue.revision:
        state = "damaged" if catalogue.damaged else "missing or unfinished"
        return [f"The catalogue in {catalogue.state} is {state}. Run `segue sync`; the player's history is kept."]
    damage = []
    catalogue.cache.drop_damaged()
    catalogue.activations.drop_damaged()
    if lost := sum(song.audio not in catalogue.cache.rows for song in catalogue.songs):
        damage.append(f"The analysis of {lost:,} of the songs is lost or out of date. Run `segue sync` to do it again.")
    for read in (load_model, lambda catalogue: load_choices(catalogue.state)):
        try:
            read(catalogue)
        except SegueError as error:
            damage.append(str(error))
    return damage
