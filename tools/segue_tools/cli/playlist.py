"""`segue playlist`."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from segue import Library, Mood, SegueError, Selection, Song
from segue.rules import MOODS, selected
from segue.text import plain
from segue_tools.cli._library import find_song, library_option, open_library
from segue_tools.cli._options import Number
from segue_tools.cli._output import json_option, print_json, song_json, song_line
from segue_tools.cli._rules import rule_options, rules_from
from segue_tools.messages import some


@click.command("playlist")
@click.argument("seeds", metavar="[SONG]...", nargs=-1)
@click.option("--artist", metavar="NAME", help="Start from an artist's songs.")
@click.option("--album", metavar="NAME", help="Start from an album's songs.")
@click.option("--mood", type=click.Choice(MOODS), help="Keep to a mood; with --to, start from it.")
@click.option("--to", "end", metavar="SONG|MOOD", help="Make a journey to this song, or to calm or lively.")
@click.option("--shuffle", is_flag=True, help="Make a smart shuffle of everything that the filters leave.")
@click.option("-n", "--count", type=click.IntRange(1), metavar="N", help="How many songs (25; a shuffle takes all).")
@click.option("--minutes", type=Number(0, min_open=True), metavar="N", help="How long.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="The .m3u8 file to write.")
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@click.option("--root", metavar="DIR", help="Where the music is on the player. By default paths are relative.")
@click.option("--why", is_flag=True, help="Explain each pick.")
@click.option("--guest", is_flag=True, help="Ignore the history: skips, loves and bans.")
@rule_options
@library_option
@json_option
def command(
    seeds: tuple[str, ...],
    artist: str | None,
    album: str | None,
    mood: Mood | None,
    end: str | None,
    shuffle: bool,
    count: int | None,
    minutes: float | None,
    output: Path | None,
    force: bool,
    root: str | None,
    why: bool,
    guest: bool,
    library: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Make a mix, a journey or a smart shuffle, as .m3u8.

    Each SONG is a file, a folder, or a few words of artist and title in quotes. With no -o, the playlist is printed.

    \b
    Examples:
      segue playlist "miles so what" --minutes 60 -o evening.m3u8
      segue playlist --mood lively --to calm -n 15 -o wind-down.m3u8
      segue playlist --shuffle --within Jazz --root /Music -o jazz.m3u8
    """
    from segue_tools import m3u
    from segue_tools.files import replace_file

    if shuffle and (seeds or artist or album or end):
        raise click.UsageError("A shuffle has no start or end. Narrow it with --within, --genre or --mood.")
    if end and (len(seeds) + bool(mood) != 1 or artist or album):
        raise click.UsageError("A journey starts from one SONG, or from a --mood.")
    if output and output.suffix.lower() not in (".m3u8", ".m3u"):
        raise click.UsageError(f"Name the playlist {plain(output.stem)}.m3u8, so that players know it.")
    if output and output.exists() and not force:
        raise SegueError(f"{output} exists. Choose another name, or replace it with --force.")
    with open_library(library, seeds[0] if seeds else next(iter(options["within"]), None)) as songs:
        starts = [song for seed in seeds for song in (not end and _in_folder(songs, seed)) or [find_song(songs, seed)]]
        starts += (songs.by_artist(artist) if artist else []) + (songs.on_album(album) if album else [])
        shape: dict[str, Any] = {"minutes": minutes, "rules": rules_from(songs, options), "remember": not guest}
        goal = None if not end or end in MOODS else find_song(songs, end)
        if shuffle:
            picks = songs.shuffle(count, mood=mood, **shape)
        elif end:
            picks = songs.journey(mood or starts[0], goal or end, count, **shape)
        else:
            picks = songs.playlist(starts, count, mood=mood, **shape)
        reasons = _reasons(songs, picks, [*starts, goal], [] if end else starts) if why else [""] * len(picks)
        locate = m3u.beside(output.parent if output else os.curdir, songs.music) if root is None else m3u.under(root)

    if output:
        replace_file(output, m3u.render(picks, locate))
    if as_json:
        print_json(
            [{**song_json(song), **({"why": text} if why else {})} for song, text in zip(picks, reasons, strict=True)]
        )
    elif why:
        for song, text in zip(picks, reasons, strict=True):
            click.echo(f"{song_line(song)}\n    {plain(text)}")
    elif not output:
        data = m3u.render(picks, locate)
        on_screen = sys.stdout.isatty()
        click.echo("\n".join(map(plain, os.fsdecode(data).split("\n"))) if on_screen else data, nl=False)
    _summarise(picks, count, output, unlisted=sum(not m3u.can_list(song) for song in picks))


def _in_folder(library: Library, name: str) -> list[Song]:
    return selected(library, Selection(folders=[name])) if os.path.isdir(name) else []


def _reasons(library: Library, picks: list[Song], chosen: list[Song | None], seeds: list[Song]) -> list[str]:
    """Explain each pick beside the seeds; where there are none, beside the song before."""
    return [
        "your choice" if song in chosen else str(library.why(song, seeds[:20] or picks[max(number - 1, 0) : number]))
        for number, song in enumerate(picks)
    ]


def _summarise(picks: list[Song], count: int | None, output: Path | None, *, unlisted: int) -> None:
    if unlisted:
        click.echo(f"Left out {unlisted} with a line break in the path, which no playlist can hold.", err=True)
    if count and len(picks) < count:
        click.echo(f"Only {len(picks)} songs fit without a repeat.", err=True)
    if output:
        length = some(round(sum(song.duration for song in picks) / 60), "minute")
        click.echo(plain(f"Wrote {output}: {some(len(picks) - unlisted, 'song')}, {length}."), err=True)
