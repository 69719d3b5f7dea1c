"""`segue history`."""

import time
from collections.abc import Sequence
from pathlib import Path

import click

from segue import Event, Library
from segue.history import REACTIONS
from segue_tools.cli._library import library_option, open_with_players
from segue_tools.cli._options import show
from segue_tools.cli._output import json_option, print_json, song_json, song_line
from segue_tools.cli._verdict import album_option, artist_option, choose_songs, songs_lines, tell_who_is_away
from segue_tools.messages import some

_UNDOABLE = 32  # events that --json lists at least


@click.command("history", short_help="Show, undo, forget, back up or import what has been learned.")
@click.argument("action", default="show", type=click.Choice(["show", "undo", "forget", "export", "import"]))
@click.argument("words", metavar="[SONG|FOLDER|FILE]", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="With forget: every song, loves and bans included.")
@artist_option
@album_option
@click.option("--force", is_flag=True, help="With export: replace FILE even if it is no backup.")
@click.option("-n", "--count", default=10, type=click.IntRange(0), metavar="N", help="Lines in each list (10).")
@library_option
@json_option
def command(
    action: str,
    words: tuple[str, ...],
    everything: bool,
    artist: str | None,
    album: str | None,
    force: bool,
    count: int,
    library: Path | None,
    as_json: bool,
) -> None:
    """Show what the radio has learned, undo the latest of it, forget, back it up, or take in your past.

    `import` reads a backup, a ListenBrainz export, Last.fm scrobbles as CSV, iTunes' library XML, or a CSV of play
    counts or ratings.

    \b
    Examples:
      segue history
      segue history undo
      segue history forget miles so what
      segue history forget --all
      segue history export backup.jsonl
      segue history import scrobbles.csv
    """
    name = " ".join(words)
    if action in ("export", "import"):
        if len(words) != 1 or everything or artist or album:
            raise click.UsageError(f"Give `{action}` one FILE.")
        _export(Path(name), force, as_json) if action == "export" else _import(Path(name), library, count, as_json)
        return
    if bool(name) + everything + bool(artist or album) != (action == "forget"):
        raise click.UsageError(
            "Give `forget` either a SONG or FOLDER, --artist or --album, or --all; `show` and `undo` take none."
        )
    with open_with_players(library, name) as libraries:
        if action == "show":
            _show(libraries, count, as_json)
        elif action == "undo":
            _undo(libraries, as_json)
        else:
            _forget(libraries, None if everything else (name, artist, album), as_json)


def _export(file: Path, force: bool, as_json: bool) -> None:
    from segue_tools.history.backup import write_backup

    report = write_backup(file, force=force)
    show(report, [f"Wrote {file}: {some(report.events, 'event')} of {some(report.songs, 'song')}."], as_json)


def _import(file: Path, library: Path | None, count: int, as_json: bool) -> None:
    from segue_tools.sync import import_history

    report = import_history(file, library)
    show(report, report.lines(count), as_json)


def _forget(libraries: Sequence[Library], choice: tuple[str, str | None, str | None] | None, as_json: bool) -> None:
    from segue_tools.history.events import Kind
    from segue_tools.history.verdicts import changing, react

    songs = choose_songs(libraries, *choice) if choice else []
    with changing(Path(libraries[0].folder)) as change:
        when = int(react(change.journal, Kind.FORGOTTEN, [song.id for song in songs] or [0])["time"][0])
    if as_json:
        event = Event(songs[0] if songs else None, "forgotten", when)
        print_json({"forget": _event_json(event), "songs": list(map(song_json, songs))})
    else:
        what, stop = songs_lines(songs) if songs else "everything", "\n" if len(songs) > 1 else ". "
        click.echo(f"Forgot {what}{stop}`segue history undo` takes that back.")
        tell_who_is_away(change.away, libraries[0])


def _undo(libraries: Sequence[Library], as_json: bool) -> None:
    from segue_tools.history.overview import describe
    from segue_tools.history.verdicts import changing, undo

    with changing(Path(libraries[0].folder)) as change:
        undone = undo(change.journal)
    if not len(undone):
        print_json({"undo": None}) if as_json else click.echo("Nothing to undo.")
        return
    songs = describe(undone, change.journal, libraries)
    event = Event(songs[0] if songs else None, REACTIONS[undone["kind"][0]], int(undone["time"][0]))
    if as_json:
        print_json({"undo": _event_json(event), "songs": list(map(song_json, songs))})
    else:
        what = songs_lines(songs) if songs else "a song that is not here now" if undone["song"][0] else "everything"
        click.echo(f"Undone: {_event_line(event, what)}")
        tell_who_is_away(change.away, libraries[0])


def _show(libraries: Sequence[Library], count: int, as_json: bool) -> None:
    from segue_tools.history.overview import overview

    learned = overview(libraries, max(count, _UNDOABLE))
    if as_json:
        songs = [
            {**song_json(it.song), **it.opinion._asdict(), "plays": it.plays, "skips": it.skips} for it in learned.songs
        ]
        print_json({"songs": songs, "recent": list(map(_event_json, learned.recent))})
        return
    known = sorted((it for it in learned.songs if not it.song.is_copy), key=lambda it: it.song.path)
    played = sorted(
        (it for it in known if it.plays or it.opinion.score > 0), key=lambda it: (-it.plays, -it.opinion.score)
    )
    skipped = sorted(
        (it for it in known if it.skips or it.opinion.score < 0), key=lambda it: (-it.skips, it.opinion.score)
    )
    lists = {
        "Loved": [("", it.song) for it in known if it.opinion.loved],
        "Banned": [("", it.song) for it in known if it.opinion.banned],
        "Played most": [(_times(it.plays, played[0].plays), it.song) for it in played],
        "Skipped most": [(_times(it.skips, skipped[0].skips), it.song) for it in skipped],
    }
    for title, lines in lists.items():
        if lines:
            more = [f"and {len(lines) - count:,} more"] if len(lines) > count else []
            click.echo("\n  ".join([title, *(times + song_line(song) for times, song in lines[:count]), *more]))
    if learned.recent:
        click.echo("\n  ".join(["Lately", *map(_event_line, learned.recent[:count])]))
    elif not any(lists.values()):
        click.echo("Nothing learned yet. Play a radio, or try `segue love SONG`.")


def _times(count: int, most: int) -> str:
    """Show a count in a column wide enough for the most. Format 1 kept scores, and no counts."""
    return f"{f'{count:,}' if count else '?':>{len(f'{most:,}')}}  "


def _event_line(event: Event, what: str = "") -> str:
    when = time.strftime("%Y-%m-%d %H:%M  ", time.localtime(event.time)) if event.time else ""
    return f"{when}{event.reaction:10}  {what or (song_line(event.song) if event.song else 'everything')}"


def _event_json(event: Event) -> dict[str, object]:
    return {"song": event.song and song_json(event.song), "reaction": event.reaction, "time": event.time or None}
