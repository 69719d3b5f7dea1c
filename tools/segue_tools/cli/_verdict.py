"""What `segue love`, `segue ban` and `segue history forget` share: choosing songs, and saying where the word went."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from segue import Library, Selection, Song, SongNotFoundError
from segue.errors import AmbiguousNameError
from segue.lookup import relative_to
from segue.rules import selected
from segue.text import plain
from segue_tools import home
from segue_tools.cli._library import find_song, library_option, open_with_players
from segue_tools.cli._options import playing_option, playing_song
from segue_tools.cli._output import json_option, print_json, song_json, song_line
from segue_tools.messages import first_of, some

artist_option = click.option("--artist", metavar="NAME", help="Every song by an artist.")
album_option = click.option("--album", metavar="NAME", help="Every song on an album; with --artist, only theirs.")

_NAMED = 10  # songs


def verdict_command(name: str, done: str, description: str) -> click.Command:
    """Make a command that gives songs the reaction `done`."""

    @click.command(name, help=description)
    @click.argument("song", metavar="[SONG|FOLDER]", nargs=-1)
    @artist_option
    @album_option
    @playing_option
    @library_option
    @json_option
    def command(
        song: tuple[str, ...], artist: str | None, album: str | None, playing: bool, library: Path | None, as_json: bool
    ) -> None:
        from segue_tools.history.events import Kind
        from segue_tools.history.verdicts import changing, react

        words = " ".join(song)
        if bool(words) + playing + bool(artist or album) != 1:
            raise click.UsageError("Give one of these: a SONG, a FOLDER, --artist or --album, or --playing.")
        with open_with_players(library, words) as libraries:
            songs = [playing_song(libraries[0])] if playing else choose_songs(libraries, words, artist, album)
            with changing(Path(libraries[0].folder)) as change:
                react(change.journal, Kind[done.upper()], [song.id for song in songs])
        if as_json:
            print_json({done: song_json(songs[0]), "songs": list(map(song_json, songs))})
        else:
            click.echo(f"{done.capitalize()} {songs_lines(songs)}")
            tell_who_is_away(change.away, libraries[0])

    return command


def choose_songs(libraries: Sequence[Library], name: str, artist: str | None, album: str | None) -> list[Song]:
    """Choose one file of each recording that is meant.

    A single song is sought on a player only if the library lacks it; an artist, an album or a folder on them all.
    """
    is_group = bool(artist or album) or os.path.isdir(name)
    songs: list[Song] = []
    refusals = []
    for library in libraries:
        try:
            found = _group(library, name, artist, album) if is_group else _named(library, name)
        except SongNotFoundError as error:
            if isinstance(error, AmbiguousNameError) and not songs:  # a player that has only one settles nothing
                raise
            refusals.append(error)
            continue
        names = {(song.artist, song.album if album else "") for song in songs}  # "Queen" is not "Queen Latifah" there
        songs += (it for it in found if not names or name or (it.artist, it.album if album else "") in names)
        if songs and not is_group:
            break
    if not songs:
        raise refusals[0]
    firsts: dict[int, Song] = {}
    for song in songs:
        firsts.setdefault(song.recording, song)
    return list(firsts.values())


def _named(library: Library, name: str) -> list[Song]:
    with suppress(SongNotFoundError):
        return library.find_all(name)
    return [find_song(library, name)]


def _group(library: Library, folder: str, artist: str | None, album: str | None) -> list[Song]:
    if artist and album:
        theirs = {song.recording for song in library.by_artist(artist)}
        if not (songs := [song for song in library.on_album(album, artist) if song.recording in theirs]):
            raise SongNotFoundError(f'No album by "{artist}" matches "{album}".')
        return songs
    if album:
        return library.on_album(album)
    if artist:
        return _by_one_artist(library, artist)
    is_inside = relative_to(library.music, folder) is not None
    if not (songs := selected(library, Selection(folders=[os.path.abspath(folder)])) if is_inside else []):
        raise SongNotFoundError(f"{folder} holds no song of this library. If it is new, run `segue sync`.")
    return songs


def _by_one_artist(library: Library, name: str) -> list[Song]:
    """Find an artist's songs. A mix may start from every artist whose name has the words, but a ban is for one."""
    from segue.analysis.identity import artist_key  # late: it brings the decoders with it

    songs = library.by_artist(name)
    credits = [set(map(artist_key, (song.artist, *song.artists))) for song in songs]
    if not set.intersection(*credits):
        names = sorted({song.artist for song in songs})
        raise AmbiguousNameError(f'Several artists match "{name}": {first_of(names)}. Give the whole name.')
    return songs


def songs_lines(songs: Sequence[Song]) -> str:
    if len(songs) == 1:
        return song_line(songs[0])
    more = [f"and {len(songs) - _NAMED:,} more"] if len(songs) > _NAMED + 1 else []
    named = map(song_line, songs[:_NAMED] if more else songs)
    return "\n  ".join([f"{some(len(songs), 'song')}:", *named, *more])


def tell_who_is_away(away: Sequence[Path], library: Library) -> None:
    """Name this library's exports that a change could not reach."""
    folder = Path(library.folder).resolve()
    synced = home.synced_into(folder)
    theirs = (
        [folder, *(other.folder for other in home.exports_of(synced.music) if other.player)] if synced else [folder]
    )
    if waiting := [str(each) for each in dict.fromkeys(theirs) if each in away]:
        click.echo(plain(f"It reaches {' and '.join(waiting)} at the next sync."), err=True)
