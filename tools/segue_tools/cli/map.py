"""`segue map`."""

from pathlib import Path

import click

from segue.text import plain
from segue_tools.cli._library import library_option, open_library
from segue_tools.cli._options import browser_option, open_browser, port_option
from segue_tools.cli._output import json_option, print_json, showing_progress
from segue_tools.messages import some
from segue_tools.pictures import SUFFIXES, is_own_picture

_PAGES = (".html", ".htm")


@click.command("map")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A page (.html) or a picture (.png, .svg, .pdf). By default segue-map.html, here.",
)
@click.option("--force", is_flag=True, help="Replace that file even if Segue did not write it.")
@click.option("--colour", "--color", type=click.Choice(["genre", "mood", "plays"]), default="genre", help="(genre)")
@click.option("--3d", "solid", is_flag=True, help="Show three dimensions. A page has both, and opens with these.")
@click.option("--compare", is_flag=True, help="Show Marsyas, LDA, CART and Segue side by side, on up to 1,000 songs.")
@click.option("--serve", is_flag=True, help="Serve the page instead, so that songs of every format can be heard.")
@port_option
@browser_option
@library_option
@json_option
def command(
    output: Path | None,
    force: bool,
    colour: str,
    solid: bool,
    compare: bool,
    serve: bool,
    port: int,
    no_browser: bool,
    library: Path | None,
    as_json: bool,
) -> None:
    """Draw the library, with songs that sound alike close together.

    On the page, search for a song, click one to hear it and see its neighbours, or lasso a playlist.

    \b
    Examples:
      segue map
      segue map --compare -o models.png
    """
    if serve and output:
        raise click.UsageError("Give --serve or --output, not both.")
    output = output or Path("segue-map.html")
    is_page = output.suffix.lower() in _PAGES
    if not is_page and output.suffix.lower() not in SUFFIXES:
        raise click.UsageError(f"The output's name must end in .html, {', '.join(SUFFIXES)}.")
    if not output.parent.is_dir():
        raise click.UsageError(plain(f"There is no folder {output.parent}."))
    if solid and compare and not is_page:
        raise click.UsageError("A picture shows --3d or --compare, not both.")

    from segue_tools.files import ExistingFileError, replace_file
    from segue_tools.web.atlas import survey
    from segue_tools.web.map_page import is_map_page, map_page, map_server

    if output.exists() and not (serve or force or (is_map_page if is_page else is_own_picture)(output)):
        raise ExistingFileError(output)
    view = "3d" if solid else "models" if compare else "2d"
    with open_library(library) as songs, showing_progress() as progress:
        atlas = survey(songs, compare=compare, progress=progress)
    server = map_server(atlas, colour=colour, view=view, port=port) if serve else None
    if not is_page:
        from segue_tools.web.map_picture import draw_map

        if lacking := draw_map(atlas, output, colour=colour, view=view):
            click.echo(f"No installed font has {lacking[:20]}, so the legend shows boxes. Install Noto Sans.", err=True)
    elif not server:
        replace_file(output, map_page(atlas, colour=colour, view=view).encode())

    where = server.url if server else str(output)
    models = {name: layout.stress for name, layout in atlas.comparison.layouts.items()} if atlas.comparison else {}
    if as_json:
        stress = {"2d": atlas.flat.stress, "3d": atlas.solid.stress, **models}
        print_json({"output": where, "songs": len(atlas.songs), "stress": stress})
    else:
        click.echo(f"Mapped {some(len(atlas.songs), 'song')}: {plain(where)}" + " (Ctrl-C stops it)" * serve)
        click.echo(f"Stress {atlas.flat.stress:.3f} in two dimensions, {atlas.solid.stress:.3f} in three (0 is exact).")
        if models:
            click.echo("Side by side: " + ", ".join(f"{name} {stress:.3f}" for name, stress in models.items()) + ".")
        if models and "CART" not in models:
            click.echo("LDA and CART are left out: they need genre tags or other labels to train on.")
    if is_page and not no_browser:
        open_browser(server.url if server else output.resolve().as_uri())
    if server:
        server.run()
