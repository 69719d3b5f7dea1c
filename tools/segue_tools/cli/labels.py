"""`segue labels`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from segue.text import plain
from segue_tools.cli._library import find_song, library_option, open_library
from segue_tools.cli._output import NEXT_SYNC, counted, json_option, print_json, song_json, song_line

if TYPE_CHECKING:
    from segue_tools.labels.schemes import Classification

_BAR = 40  # characters for full support


@click.command()
@click.argument("song", nargs=-1)
@click.option("--use", metavar="SETS", help="Train on these label sets, such as genre,mood,artist,folder; or none.")
@click.option(
    "--import",
    "table",
    type=click.Path(path_type=Path),
    metavar="CSV",
    help="Take label sets from a file with a path column (or artist, album, title), and a column for each set.",
)
@click.option("--remove", multiple=True, metavar="SET", help="Forget an imported label set.")
@library_option
@json_option
def command(
    song: tuple[str, ...],
    use: str | None,
    table: Path | None,
    remove: tuple[str, ...],
    library: Path | None,
    as_json: bool,
) -> None:
    """Show what the model would call a song. With no SONG, list or choose the label sets that it is trained on.

    \b
    Examples:
      segue labels miles so what
      segue labels --use genre,folder
      segue labels --import occasions.csv
    """
    if not song:
        _sets(library, use, table, remove, as_json)
    elif use is None and not table and not remove:
        _song(library, " ".join(song), as_json)
    else:
        raise click.UsageError("Give either a SONG, or --use, --import and --remove. Join SETS with commas.")


def _song(folder: Path | None, name: str, as_json: bool) -> None:
    from segue_tools.labels.schemes import classify

    with open_library(folder, name) as library:
        song = find_song(library, name)
        found = classify(library, song)
    if as_json:
        print_json({"song": song_json(song), "labels": list(map(asdict, found))})
        return
    click.echo(song_line(song))
    if song.words:
        click.echo(plain(f"Words: {', '.join(song.words)}"))
    for line in (line for opinion in found for line in _opinion_lines(opinion)):
        click.echo(plain(line))
    if not (found or song.words):
        click.echo("This library's model has no labels to give. `segue labels` shows what there is to train on.")


def _opinion_lines(opinion: "Classification") -> Iterator[str]:
    verdict, width = opinion.verdict, max(map(len, opinion.support))
    yield ""
    yield f"{opinion.label_set}: " + (f"tagged {', '.join(opinion.tagged)}" if opinion.tagged else "not tagged")
    yield f"  {'':{width}}  support  threshold"
    for name, support in opinion.support.items():
        bar = "#" * round(_BAR * support)
        yield f"  {name:{width}}  {support:7.0%}  {opinion.thresholds[name]:9.0%}  {bar}".rstrip()
    no_template = "none: it takes tagged songs to make templates"
    yield f"  Highest peak:                   {verdict.highest_peak}"
    yield f"  Above their thresholds:         {', '.join(verdict.above_thresholds) or 'none'}"
    yield f"  Nearest template, Euclidean:    {verdict.template_euclidean or no_template}"
    yield f"  Nearest template, Mahalanobis:  {verdict.template_mahalanobis or no_template}"


def _sets(folder: Path | None, use: str | None, path: Path | None, remove: tuple[str, ...], as_json: bool) -> None:
    from segue_tools.catalogue.store import read_catalogue
    from segue_tools.labels.editing import edit_sets, list_sets
    from segue_tools.labels.sets import change_choices, tagged_songs
    from segue_tools.labels.table import read_table

    catalogue = read_catalogue(folder)
    table = read_table(path, [entry.details() for entry in catalogue.songs], str(catalogue.music)) if path else None
    names = None if use is None else [name for name in map(str.strip, use.split(",")) if name not in ("", "none")]
    choices, changed = change_choices(
        catalogue.state, lambda old: edit_sets(old, table=table, remove=remove, use=names)
    )
    sets, unmatched = list_sets(tagged_songs(catalogue), choices), table.unmatched if table else []
    if as_json:
        print_json({"sets": list(map(asdict, sets)), "unmatched_lines": unmatched})
        return
    width = max(len(each.name) for each in sets)
    click.echo(f"{'Set':{width}}  Used    Songs  Classes")
    for each in sets:
        used = "yes" if each.in_use else "no"
        click.echo(plain(f"{each.name:{width}}  {used:4} {each.songs:8,}  {counted(each.classes, 4) or 'none'}"))
    if unmatched:
        lines = ", ".join(map(str, unmatched[:10])) + (f" and {len(unmatched) - 10:,} more" if unmatched[10:] else "")
        click.echo(f"Passed over, as they name no song of this library: line{'s' * (len(unmatched) > 1)} {lines}.")
    if changed:
        click.echo(NEXT_SYNC)
