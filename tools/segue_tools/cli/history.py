"""`segue history`."""

import time
from pathlib import Path

import click

from segue import Event, Library
from segue_tools.cli._library import find_song, library_option, open_library
from segue_tools.cli._output import json_option, print_json, song_json, song_line


@click.command("history", short_help="Show, undo or forget what the radio has learned.")
@click.argument("action", default="show", type=click.Choice(["show", "undo", "forget"]))
@click.argument("song", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="With forget: every song, loves and bans included.")
@click.option("-n", "--count", default=10, type=click.IntRange(0), metavar="N", help="Lines in each list (10).")
@library_option
@json_option
def command(
    action: str, song: tuple[str, ...], everything: bool, count: int, library: Path | None, as_json: bool
) -> None:
    """Show what the radio has learned, undo the latest of it, or forget.

    \b
    Examples:
      segue history
      segue history undo
      segue history forget miles so what
      segue history forget --all
    """
    name = " ".join(song)
    if bool(name) + everything != (action == "forget"):
        raise click.UsageError("Give `forget` either a SONG or --all; `show` and `undo` take neither.")
    with open_library(library, name) as songs:
        if action == "show":
            _show(songs, count, as_json)
            return
        if action == "undo":
            event = songs.history.undo()
        else:
            songs.history.forget_all() if everything else songs.history.forget(find_song(songs, name))
            event = songs.history.recent()[0]
    if as_json:
        print_json({action: event and _event_json(event)})
    elif action == "undo":
        click.echo(f"Undone: {_event_line(event)}" if event else "Nothing to undo.")
    elif event:
        click.echo(
            f"Forgot {song_line(event.song) if event.song else 'everything'}. `segue history undo` takes that back."
        )


def _show(library: Library, count: int, as_json: bool) -> None:
    opinions, recent = library.history.opinions(), library.history.recent()
    if as_json:
        songs = [{**song_json(song), **opinion._asdict()} for song, opinion in opinions.items()]
        print_json({"songs": songs, "recent": list(map(_event_json, recent))})
        return
    by_score = sorted(opinions, key=lambda song: (opinions[song].score, song.path))
    lists = {
        "Loved": [song_line(song) for song in by_score if opinions[song].loved],
        "Banned": [song_line(song) for song in by_score if opinions[song].banned],
        "Played most": [song_line(song) for song in reversed(by_score) if opinions[song].score > 0],
        "Skipped most": [song_line(song) for song in by_score if opinions[song].score < 0],
        "Lately": list(map(_event_line, recent)),
    }
    for title, lines in lists.items():
        if lines:
            more = [f"and {len(lines) - count:,} more"] if len(lines) > count else []
            click.echo("\n  ".join([title, *lines[:count], *more]))
    if not any(lists.values()):
        click.echo("Nothing learned yet. Play a radio, or try `segue love SONG`.")


def _event_line(event: Event) -> str:
    when = time.strftime("%Y-%m-%d %H:%M  ", time.localtime(event.time)) if event.time else ""
    return f"{when}{event.reaction:10}  {song_line(event.song) if event.song else 'everything'}"


def _event_json(event: Event) -> dict[str, object]:
    return {"song": event.song and song_json(event.song), "reaction": event.reaction, "time": event.time or None}
