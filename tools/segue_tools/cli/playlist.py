"""`segue playlist`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from segue import Library, Mood, SegueError, Selection, Song, SongNotFoundError
from segue.filters import has_songs, pinned, pinned_place
from segue.rules import MOODS
from segue.text import plain
from segue_tools import m3u
from segue_tools.cli._library import find_song, library_option, open_library, open_player_at
from segue_tools.cli._options import Number, playing_option, playing_song
from segue_tools.cli._output import Messages, json_option, print_json, song_json, song_line
from segue_tools.cli._rules import given, rule_options
from segue_tools.files import ExistingFileError, replace_file
from segue_tools.messages import some
from segue_tools.mixes.request import Made, Named, Request, make_playlist

_PLAYLISTS = (".m3u", ".m3u8", ".pls")


@click.command("playlist")
@click.argument("seeds", metavar="[SONG]...", nargs=-1)
@playing_option
@click.option("--artist", metavar="NAME", help="Start from an artist's songs.")
@click.option("--album", metavar="NAME", help="Start from an album's songs.")
@click.option("--mood", type=click.Choice(MOODS), help="Keep to a mood; with --to, start from it.")
@click.option("--to", "end", metavar="SONG|MOOD", help="Make a journey to this song or mood.")
@click.option("--shuffle", is_flag=True, help="Make a smart shuffle of everything that the filters leave.")
@click.option("-n", "--count", type=click.IntRange(1), metavar="N", help="How many songs (25; a shuffle takes all).")
@click.option("--minutes", type=Number(0, min_open=True), metavar="N", help="How long.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="The .m3u8 file to write.")
@click.option("--mpd", is_flag=True, help="Add it to the end of MPD's queue.")
@click.option("--save", metavar="NAME", help="Keep this request, so that every sync makes it afresh.")
@click.option("--force", is_flag=True, help="Replace that file, or that saved mix, if it exists.")
@click.option("--root", metavar="DIR", help="Where the music is on the player. By default paths are relative.")
@click.option("--why", is_flag=True, help="Explain each pick.")
@click.option("--guest", is_flag=True, help="Ignore the history: skips, loves and bans.")
@rule_options
@library_option
@json_option
def command(
    seeds: tuple[str, ...],
    playing: bool,
    artist: str | None,
    album: str | None,
    mood: Mood | None,
    end: str | None,
    shuffle: bool,
    count: int | None,
    minutes: float | None,
    output: Path | None,
    mpd: bool,
    save: str | None,
    force: bool,
    root: str | None,
    why: bool,
    guest: bool,
    library: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Make a mix, a journey or a smart shuffle: as .m3u8, in MPD's queue, or at every sync.

    Each SONG is a file, a folder, a playlist, or a few words of artist and title. With none, the mix starts from what
    you keep. With no -o, --mpd or --save, the playlist is printed.

    \b
    Examples:
      segue playlist miles so what --minutes 60 -o evening.m3u8
      segue playlist --playing --to calm -n 15 --mpd
      segue playlist --tempo 165-180 --per-artist 2 --save Running
      segue playlist --shuffle --within Jazz --root /Music -o jazz.m3u8
    """
    if shuffle and (seeds or playing or artist or album or end):
        raise click.UsageError("A shuffle has no start or end. Narrow it with --within, --genre or --mood.")
    if output and output.suffix.lower() not in (".m3u8", ".m3u"):
        raise click.UsageError(f"Name the playlist {plain(output.stem)}.m3u8, so that players know it.")
    if output and output.exists() and not force:
        raise ExistingFileError(output)
    with (
        open_library(library, seeds[0] if seeds else next(iter(options["within"]), None)) as songs,
        open_player_at(output, songs) as there,
    ):
        current = [playing_song(songs)] if playing else []
        starts, places = _read_seeds(songs, seeds)
        if end and (len({*current, *starts}) + bool(mood) != 1 or places or artist or album):
            raise click.UsageError("A journey starts from one SONG, or from a --mood.")
        goal = (songs.song_or_mood(end) if end in MOODS else find_song(songs, end)) if end else None
        named, filters = list(map(Named.of, current + starts)), pinned(songs, given(options))
        request = Request(
            named,
            places,
            artist,
            album,
            mood,
            Named.of(goal) if isinstance(goal, Song) else goal,
            shuffle,
            count,
            minutes,
            guest,
            filters,
        )
        for_mpd = _locate_for_mpd(there, output) if output and root is None else None
        locate = for_mpd or _locate(there, output, root)
        is_listed = bool(output) or not (as_json or why or mpd or save)
        whole = None if there is songs else songs
        made = make_playlist(
            request, there, whole=whole, cue_tracks=bool(for_mpd) or not is_listed, progress=Messages()
        )
        picks, reasons = made.songs, _reasons(there, made, is_journey=bool(end)) if why else None
        listed = [song for song in picks if m3u.can_list(song, locate)]
        notes = (_unlisted(picks, listed) if is_listed else []) + _notes(request, picks)
        if save is not None:
            notes.append(_save(save, request, picks, replace=force))
        if mpd:
            notes += _enqueue(songs, [song for song in picks if song not in current])

    if output:
        replace_file(output, m3u.render(picks, locate))
        notes.append(f"Wrote {output}: {_size(listed)}.")
    if as_json or reasons or not (output or mpd or save):
        _print(picks, reasons, locate, as_json)
    for note in notes:
        click.echo(plain(note), err=True)


def _read_seeds(library: Library, names: Sequence[str]) -> tuple[list[Song], list[str]]:
    """Sort the arguments into songs, and folders or playlists. Words that don't each name a song name one together."""
    folders = [name for name in names if os.path.isdir(name) and has_songs(library, Selection(folders=[name]))]
    places = [name for name in names if name in folders or (name.lower().endswith(_PLAYLISTS) and os.path.isfile(name))]
    words = [name for name in names if name not in places]
    if missing := next((name for name in words if name.lower().endswith(_PLAYLISTS)), None):
        raise SegueError(f"There is no playlist {missing}.")
    try:
        songs = [find_song(library, name) for name in words]
    except SongNotFoundError as apart:
        try:
            return [find_song(library, " ".join(names))], []
        except SongNotFoundError:
            if any(" " in name or os.path.exists(name) for name in names):
                raise apart from None  # they were meant as several
            raise
    return list(dict.fromkeys(songs)), [pinned_place(library, place) for place in places]


def _locate_for_mpd(library: Library, output: Path) -> m3u.Locate | None:
    """Spell paths as MPD does, if the playlist goes into its playlist folder."""
    from segue_tools.players.mpd import locate_for_mpd

    locate = locate_for_mpd(output.parent, library, library.music)
    if locate and output.suffix != ".m3u":
        raise SegueError(f"MPD lists only .m3u files in its playlist folder. Name it {output.stem}.m3u.")
    return locate


def _locate(library: Library, output: Path | None, root: str | None) -> m3u.Locate:
    """Choose how any other playlist spells its paths."""
    return m3u.beside(output.parent if output else os.curdir, library.music) if root is None else m3u.under(root)


def _reasons(library: Library, made: Made, *, is_journey: bool) -> list[str]:
    """Explain each pick beside the seeds; where there are none, beside the song before."""
    seeds = [] if is_journey else made.seeds[:: len(made.seeds) // 20 + 1]
    return [
        "your choice"
        if song in made.seeds
        else str(library.why(song, seeds or made.songs[max(number - 1, 0) : number]))
        for number, song in enumerate(made.songs)
    ]


def _unlisted(picks: list[Song], listed: list[Song]) -> list[str]:
    """Say which picks the playlist could not name."""
    are_tracks = [song.file != song.path for song in set(picks).difference(listed)]
    notes = []
    if tracks := sum(are_tracks):
        notes.append(f"Left out {some(tracks, 'track')} of CUE sheets, which this playlist can't name. --mpd can.")
    if broken := len(are_tracks) - tracks:
        notes.append(f"Left out {broken} with a line break in the path, which no playlist can hold.")
    return notes


def _notes(request: Request, picks: list[Song]) -> list[str]:
    notes = []
    if request.count and len(picks) < request.count and not request.minutes:
        is_capped = "per_artist" in request.filters or "per_album" in request.filters
        notes.append(f"Only {len(picks)} songs fit without a repeat{', and within the caps' * is_capped}.")
    if "genre" in request.filters and (guesses := sum(song.genre_is_guess for song in picks)):
        notes.append(f"The genre is Segue's guess for {guesses} of these {len(picks)}.")
    return notes


def _save(name: str, request: Request, picks: list[Song], *, replace: bool) -> str:
    from segue_tools.mixes.editing import save_mix

    name = save_mix(name, request, replace=replace)
    return f'Saved "{name}": today {_size(picks)}. Each sync to a player, or with --playlists, makes it afresh.'


def _enqueue(library: Library, picks: list[Song]) -> list[str]:
    from segue.mpd.remote import enqueue

    queued = enqueue(library, picks)
    start = "" if queued.playing else f" `mpc play {queued.first}` starts there."
    notes = [f"Added to MPD's queue: {_size(queued.songs)}.{start}"]
    if lacking := [song.path for song in queued.lacking]:
        notes.append(f"MPD lacks {some(len(lacking), 'song')}, such as {lacking[0]}. Try `mpc update`.")
    return notes


def _size(songs: list[Song]) -> str:
    return f"{some(len(songs), 'song')}, {some(round(sum(song.duration for song in songs) / 60), 'minute')}"


def _print(picks: list[Song], reasons: list[str] | None, locate: m3u.Locate, as_json: bool) -> None:
    if as_json:
        print_json([song_json(song) | ({"why": reasons[at]} if reasons else {}) for at, song in enumerate(picks)])
    elif reasons:
        for song, text in zip(picks, reasons, strict=True):
            click.echo(f"{song_line(song)}\n    {plain(text)}")
    else:
        data = m3u.render(picks, locate)
        click.echo("\n".join(map(plain, os.fsdecode(data).split("\n"))) if sys.stdout.isatty() else data, nl=False)
