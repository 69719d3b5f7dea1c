from pathlib import Path

import click

from segue.errors import SegueError
from segue.text import plain


@click.group(invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Install or remove the network that gives better picks, and words such as "acoustic".

    \b
    Example:
      segue musicnn install
    """
    if not context.invoked_subcommand:
        from segue_tools.musicnn import installed, network_file

        there = f"musicnn is installed, in {plain(str(network_file()))}."
        click.echo(there if installed() else "musicnn is not installed. `segue musicnn install` gets it.")


@command.command()
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True, path_type=Path),
    metavar="PATH",
    help="The authors' wheel, or a folder that holds it or its contents. Nothing is then downloaded.",
)
def install(source: Path | None) -> None:
    """Download musicnn's weights once (29 MB), with pip and from its package index.

    \b
    Example:
      segue musicnn install --from musicnn-0.1.0-py3-none-any.whl
    """
    from segue_tools import musicnn

    try:
        is_there = musicnn.installed() is not None
    except SegueError:
        is_there = False
    if is_there and not source:
        click.echo("musicnn is already installed.")
        return
    if not source:
        click.echo(f"Downloading {musicnn.WHEEL} (29 MB).", err=True)
    musicnn.install(source)
    click.echo("Installed musicnn, by Jordi Pons and Xavier Serra (ISC licence).")
    click.echo("Your next `segue sync` listens to every song with it. The last export plays until that is done.")


@command.command()
def remove() -> None:
    """Delete musicnn's weights. Each library does without them from its next sync.

    \b
    Example:
      segue musicnn remove
    """
    from segue_tools import musicnn

    click.echo(
        "Removed musicnn. Your next `segue sync` does without it." if musicnn.remove() else "musicnn is not installed."
    )
