"""Which library, and which of its songs, a command means."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

import click

import segue
from segue.layout import FOLDER
from segue.lookup import relative_to

library_option = click.option(
    "--library",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The folder that holds .segue/. By default the one that holds SONG, else the library last synced.",
)


def open_library(library: Path | None, song: str | None = None) -> segue.Library:
    return segue.open(library_folder(library, song))


def open_player_at(file: Path | None, library: segue.Library) -> AbstractContextManager[segue.Library]:
    """Open the export of the player that a file is to be written on, or else stay with this library."""
    if file:
        from segue_tools.players.drive import is_on_player

        for player, music in _players(Path(library.folder)):
            if is_on_player(file, player, music):
                return segue.open(player)
    return nullcontext(library)


@contextmanager
def open_with_players(library: Path | None, song: str | None = None) -> Iterator[list[segue.Library]]:
    """Open the export that a command means, and then those of its plugged-in players, which may have other songs."""
    with ExitStack() as stack:
        libraries = [stack.enter_context(open_library(library, song))]
        for player, _ in _players(Path(libraries[0].folder)):
            with suppress(segue.LibraryError):
                libraries.append(stack.enter_context(segue.open(player)))
        yield libraries


def _players(folder: Path) -> list[tuple[Path, Path]]:
    """List the other plugged-in players of the library that was exported to `folder`, each with the library's music."""
    from segue_tools import home

    exports = home.exports_of(synced.music) if (synced := home.synced_into(folder)) else []
    return [(it.folder, it.music) for it in exports if it.player and it != synced and it.is_reachable]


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
        if synced := home.library_export(folder) or home.synced_from(folder):
            return synced.folder
    if library:
        return library
    last = next(filter(None, map(home.last_synced, [*places, None])), None)
    if not last:
        raise segue.LibraryError("No library has been synced here. Run `segue sync MUSIC`, or name one with --library.")
    if whole := home.library_export(last.music):
        return whole.folder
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
