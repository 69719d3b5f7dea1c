"""`segue similar`."""

from pathlib import Path

import click

from segue.text import plain
from segue.why import Reason
from segue_tools.cli._library import find_song, library_option, open_library
from segue_tools.cli._options import Number, playing_option, playing_song
from segue_tools.cli._output import json_option, print_json, song_json, song_line


@click.command("similar")
@click.argument("song", nargs=-1)
@playing_option
@click.option("-n", "--count", default=10, type=click.IntRange(0), metavar="N", help="How many songs (10).")
@click.option("--exact", is_flag=True, help="Compare with every song, not only those in the nearest cells.")
@click.option("--why", is_flag=True, help="Say what each has in common with SONG.")
@click.option(
    "--tags",
    default=0.0,
    type=Number(0, 1),
    metavar="WEIGHT",
    help="Blend in how alike the tags are, from 0 (sound alone, the default) to 1.",
)
@library_option
@json_option
def command(
    song: tuple[str, ...],
    playing: bool,
    count: int,
    exact: bool,
    why: bool,
    tags: float,
    library: Path | None,
    as_json: bool,
) -> None:
    """List the songs that sound most like SONG.

    SONG is a path, or a few words of its artist and title. A distance of 1 is usual between neighbours. Songs that
    are near to everything are ranked down, so distances need not ascend.

    \b
    Example:
      segue similar miles so what -n 5 --why
    """
    name = " ".join(song)
    if bool(name) == playing:
        raise click.UsageError("Give either a SONG or --playing.")
    with open_library(library, name) as songs:
        seed = playing_song(songs) if playing else find_song(songs, name)
        if tags:
            from segue_tools.labels.blend import similar_with_tags

            matches = similar_with_tags(songs, seed, tags, count)
        else:
            matches = songs.similar(seed, count, exact=exact)
        reasons = [songs.why(match.song, [seed]) if why else None for match in matches]
    if as_json:
        print_json(
            [
                {**song_json(match.song), "distance": match.distance, **_why_json(reason)}
                for match, reason in zip(matches, reasons, strict=True)
            ]
        )
        return
    click.echo(f"Like {song_line(seed)}")
    for match, reason in zip(matches, reasons, strict=True):
        likeness = plain(f"  ({reason.likeness})") if reason and reason.likeness else ""
        click.echo(f"  {match.distance:4.2f}  {song_line(match.song)}{likeness}")


def _why_json(reason: Reason | None) -> dict[str, tuple[str, ...]]:
    return {"why": (*reason.words, *reason.qualities)} if reason else {}
