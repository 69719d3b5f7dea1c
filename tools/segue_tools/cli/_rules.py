"""The options that say what a playlist or radio may play."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from segue import Library, Rules, SegueError, Selection
from segue.rules import selected
from segue.text import plain
from segue_tools.cli._options import Number, span

_OPTIONS = [
    click.option("--within", multiple=True, metavar="PLACE", help="Only songs of this folder or playlist."),
    click.option("--outside", multiple=True, metavar="PLACE", help="No songs of this folder or playlist."),
    click.option("--genre", multiple=True, metavar="GENRE", help="Only this genre."),
    click.option("--not-genre", multiple=True, metavar="GENRE", help="Not this genre."),
    click.option("--years", type=span, metavar="RANGE", help="Only these years: 1970-1979."),
    click.option("--not-years", type=span, metavar="RANGE", help="Not these years."),
    click.option("--tempo", type=span, metavar="RANGE", help="Only these beats a minute: 120-140."),
    click.option("--not-tempo", type=span, metavar="RANGE", help="Not these beats a minute."),
    click.option("--variety", type=Number(0, 1), metavar="0-1", help="From strict to adventurous."),
    click.option("--artist-gap", type=click.IntRange(0, 7), metavar="0-7", help="Songs between two by an artist (3)."),
    click.option("--album-gap", type=click.IntRange(0, 7), metavar="0-7", help="Songs between two of an album (5)."),
    click.option("--random-seed", type=int, metavar="N", help="The same number gives the same songs."),
    click.option("--any-length", is_flag=True, help="Let in songs under 20 seconds or over 30 minutes."),
    click.option("--christmas/--no-christmas", default=None, help="Let in Christmas songs (only in December)."),
]


def rule_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def rules_from(library: Library, options: dict[str, Any]) -> Rules:
    within = _selection(library, *(options.pop(name) for name in ("within", "genre", "years", "tempo")))
    outside = _selection(library, *(options.pop(name) for name in ("outside", "not_genre", "not_years", "not_tempo")))
    return Rules(within, outside, **options)


def _selection(
    library: Library,
    places: Sequence[str],
    genres: Sequence[str],
    years: tuple[int, int] | None,
    tempo: tuple[int, int] | None,
) -> Selection:
    """Turn the filters into a selection. A name that matches nothing is a mistake, even where it is to be kept out."""
    from segue_tools import m3u

    songs = []
    for place in places:
        if os.path.isfile(place):
            playlist = m3u.read(Path(place), library)
            if playlist.unknown:
                note = f"{place}: {len(playlist.unknown)} not in this library, such as {playlist.unknown[0]}"
                click.echo(plain(note), err=True)
            songs += playlist.songs
        elif found := selected(library, Selection(folders=[place])):
            songs += found
        else:
            raise SegueError(f"{place} is neither a playlist nor a folder with songs of this library.")
    for genre in genres:
        if not selected(library, Selection(genres=[genre])):
            raise SegueError(f'No song has the genre "{genre}". `segue genres` lists them.')
    return Selection(songs=songs if places else None, genres=genres, years=years, tempo=tempo)
