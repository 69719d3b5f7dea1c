"""A sync's last step: making the automatic and the saved mixes afresh, and putting them in their place."""

import datetime
import functools
import os
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

import segue
from segue import Library, SegueError, Song
from segue_tools import home, m3u
from segue_tools.mixes.automatic import make_mixes
from segue_tools.mixes.corners import has_record, load_record, save_record
from segue_tools.mixes.request import Request, make_playlist
from segue_tools.mixes.saved import load_choices
from segue_tools.players.drive import Drive
from segue_tools.players.mpd import locate_for_mpd
from segue_tools.players.playlist_files import DEFAULT_FOLDER, Mixes, place_for, shelve
from segue_tools.players.report import Mixed

_LONGEST = 1000  # songs of a saved mix, such as a shuffle


def has_saved_mixes(export: Path) -> bool:
    """Tell whether a player gets mixes unasked: the listener has saved some, or it holds some that were saved."""
    choices = load_choices()
    return bool(choices.saved) or (choices.has_saved and (export / DEFAULT_FOLDER).is_dir() and not has_record(export))


def write_mixes(
    library: Library,
    asked: Mixes | None,
    export: Path,
    music: Path,
    drive: Drive | None,
    *,
    to_player: bool,
    dry_run: bool,
) -> Mixed:
    """Write the mixes of the export in that folder, whose songs are in `music`, as it was typed.

    Where none were `asked` for, write the saved ones, and the automatic ones only if this export has had them.
    """
    place = place_for(asked or Mixes(), export, music.resolve(), drive, to_player=to_player)
    if asked and asked.folder and asked.root is None and place.on_player is None:
        typed = Path(
            os.path.abspath(music)
        ).as_posix()  # a program knows the music by its link, not by where that leads
        place = replace(place, locate=locate_for_mpd(asked.folder, library, typed) or m3u.under(typed))
    choices = load_choices()
    unfit = {song for song in library.songs() if not place.fits(song)}
    # New each day and after any listening, so a dry run foretells the real one and a second sync rewrites nothing.
    luck = datetime.date.today().toordinal() << 16 ^ library.history.position
    mixes, empty = [], {}
    if asked or has_record(export):
        made, record = make_mixes(library, unfit, luck, functools.partial(load_record, export), choices)
        mixes = [(mix.name, mix.songs) for mix in made]
        if not dry_run:
            save_record(export, record)
    saved = {name: request for name, request in choices.saved.items() if name not in choices.hidden}
    with _whole_library(export) if saved and to_player else nullcontext() as whole:
        for name, request in saved.items():
            try:
                mixes.append((name, _make_saved(request, library, whole, unfit, luck)))
            except (SegueError, OSError) as error:
                empty[name] = str(error)
    files = shelve(library, place, mixes, dry_run=dry_run)
    return Mixed(
        place.folder,
        files,
        empty,
        sorted(song.path for song in unfit if song.file == song.path),
        sorted(song.file for song in unfit if song.file != song.path),
    )


def _whole_library(export: Path) -> AbstractContextManager[Library | None]:
    """Open the library that a player's songs are part of, if it has an export."""
    if (player := home.synced_into(export)) and (whole := home.library_export(player.music)):
        with suppress(SegueError):
            return segue.open(whole.folder)
    return nullcontext()


def _make_saved(
    request: Request, library: Library, whole: Library | None, unfit: Collection[Song], luck: int
) -> list[Song]:
    if request.count or request.minutes or request.shuffle:
        request = replace(request, count=min(request.count or _LONGEST, _LONGEST))
    return make_playlist(request, library, whole=whole, unfit=unfit, random_seed=luck).songs
