"""Which library, and which of its songs, a command means."""

import os
from pathlib import Path

import click

import segue
from segue.layout import FOLDER
from segue.lookup import relative_to

library_option = click.option(
    "--library",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The folder that holds .segue/. By default the one that holds SONG, else the last one synced.",
)


def open_library(library: Path | None, song: str | None = None) -> segue.Library:
    return segue.open(library_folder(library, song))


def library_folder(library: Path | None, song: str | None = None) -> Path:
    """Find the folder with the export that a command means: one that holds `.segue/`, or wherever `--index` put it."""
    around = Path(os.path.abspath(song), FOLDER).parents if song and os.path.exists(song) else ()
    places = [library] if library else list(around)
    holder = next((folder for folder in places if os.path.isdir(folder / FOLDER)), None)
    if holder and (library or not song or _has(holder, song)):
        return holder

    from segue_tools import home  # late: finding the platform's data folder takes a sixth of the start-up

    for folder in places:
        if folder == holder:
            return folder
        if synced := home.synced_from(folder):
            return synced.folder
    if library:
        return library
    last = next(filter(None, map(home.last_synced, [*places, None])), None)
    if not last:
        raise segue.LibraryError("No library has been synced here. Run `segue sync MUSIC`, or name one with --library.")
    if last.player and not os.path.isdir(last.folder / FOLDER):
        raise segue.LibraryError(f"The last sync was to {last.folder}. Plug that player in, or use --library.")
    return last.folder


def find_song(library: segue.Library, name: str) -> segue.Song:
    """Find a song as `library.find` does, but let a file on the desktop name the player's copy of it."""
    try:
        return library.find(name)
    except segue.SongNotFoundError:
        from segue_tools import home

        synced = home.synced_into(Path(library.folder))
        if not (synced and synced.player and os.path.isfile(name) and (path := relative_to(str(synced.music), name))):
            raise

    from segue_tools.catalogue.store import read_catalogue

    ids = [
        id for entry in read_catalogue(synced.music).songs if entry.path == path for id in (entry.id, *entry.other_ids)
    ]
    if song := next(filter(None, map(library.song_with_id, ids)), None) or library.song_with_path(path):
        return song
    raise segue.SongNotFoundError(f"{name} is not on the player at {library.folder}. Copy it there, and sync.")


def _has(folder: Path, song: str) -> bool:
    """Tell whether a folder's export has this file.

    It may not, if the song is on a share that is mounted inside the folder and has an index of its own.
    """
    with segue.open(folder) as library:
        return library.song_with_path(relative_to(str(folder), song) or "") is not None
