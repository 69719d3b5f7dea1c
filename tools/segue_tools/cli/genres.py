"""`segue genres`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from segue_tools.cli._library import library_option
from segue_tools.cli._options import show
from segue_tools.cli._output import NEXT_SYNC, counted, json_option

if TYPE_CHECKING:
    from segue_tools.labels.editing import Genres


@click.command(short_help="List or change the classes that genre tags are gathered into.")
@click.option(
    "--merge", nargs=2, multiple=True, metavar="GENRE CLASS", help="Put a genre in another class, old or new."
)
@click.option("--keep", multiple=True, metavar="GENRE", help="Keep a genre as a class of its own, however rare.")
@click.option("--ignore", multiple=True, metavar="GENRE", help="Treat a genre's songs as untagged.")
@click.option("--undo", multiple=True, metavar="GENRE", help="Take back the edit of one genre.")
@click.option("--reset", is_flag=True, help="Take back every edit.")
@click.option("--all", "everything", is_flag=True, help="List every spelling and every rare genre.")
@library_option
@json_option
def command(
    merge: tuple[tuple[str, str], ...],
    keep: tuple[str, ...],
    ignore: tuple[str, ...],
    undo: tuple[str, ...],
    reset: bool,
    everything: bool,
    library: Path | None,
    as_json: bool,
) -> None:
    """List the classes that genre tags are gathered into, or change them. No music file is changed.

    \b
    Examples:
      segue genres
      segue genres --merge Ska Reggae --keep "Deep House" --ignore Podcast
    """
    from segue_tools.catalogue.store import read_catalogue
    from segue_tools.labels.editing import edit_genres, list_genres
    from segue_tools.labels.sets import change_choices, tagged_songs

    catalogue = read_catalogue(library)
    songs = tagged_songs(catalogue)
    choices, changed = change_choices(
        catalogue.state,
        lambda choices: edit_genres(songs, choices, merge=merge, keep=keep, ignore=ignore, undo=undo, reset=reset),
    )
    genres = list_genres(songs, choices)
    show(genres, [*_lines(genres, everything), *([NEXT_SYNC] if changed else [])], as_json)


def _lines(genres: "Genres", everything: bool) -> Iterator[str]:
    def listed(counts: Mapping[str, int], limit: int) -> str:
        return counted(counts, len(counts) if everything else limit)

    if genres.classes:
        width = max(len("Class"), *(len(each.name) for each in genres.classes))
        yield f"{'Class':{width}}   Songs  Artists  Tagged as"
        for each in genres.classes:
            yield f"{each.name:{width}} {each.songs:7,} {each.artists:8,}  {listed(each.spellings, 4)}"
    if len(genres.classes) < 2:
        yield "Fewer than two genres have enough songs and artists, so none are trained on. Picks go by sound alone."
    if genres.unused:
        yield f"Too rare for a class, or ignored: {listed(genres.unused, 12)}"
    if genres.untagged:
        yield f"Songs with no genre: {genres.untagged:,}"
    for genre, target in genres.edits.items():
        yield f"Edit: {genre} is " + (
            "ignored" if not target else "kept" if target == genre else f"merged into {target}"
        )
