"""`segue mixes`."""

from dataclasses import asdict

import click

from segue import SegueError
from segue.text import plain
from segue_tools.cli._output import json_option, print_json

_DONE = {
    "hide": 'Hid "{0}". `segue mixes restore` brings it back.',
    "restore": 'Restored "{0}".',
    "remove": 'Removed "{0}".',
    "rename": 'Renamed "{0}" to "{1}".',
}


@click.command("mixes", short_help="List, rename, hide or remove the mixes that a sync writes.")
@click.argument("action", default="list", type=click.Choice(["list", *_DONE]))
@click.argument("names", metavar="[NAME] [NEW_NAME]", nargs=-1)
@json_option
def command(action: str, names: tuple[str, ...], as_json: bool) -> None:
    """List, rename, hide or remove the mixes that a sync writes: its own, and those of `segue playlist --save`.

    A hidden mix is kept, but not written. Removing a saved mix deletes it, and removing a corner of the library
    gives its songs to the nearest other mixes.

    \b
    Examples:
      segue mixes
      segue mixes rename "Calm Classical" Sunday
      segue mixes hide Not yet heard
      segue mixes restore Not yet heard
    """
    from segue_tools import home
    from segue_tools.mixes import editing
    from segue_tools.mixes.saved import load_choices

    if action == "rename" and len(names) != 2:
        raise click.UsageError("Give `rename` the mix's name and its new name, each in quotes.")
    if bool(names) == (action == "list"):
        raise click.UsageError(f"`{action}` takes {'no' if names else 'a'} NAME.")
    if action == "rename":
        mix = editing.rename_mix(*names)
    elif action != "list":
        change = {"hide": editing.hide_mix, "restore": editing.restore_mix, "remove": editing.remove_mix}[action]
        mix = change(" ".join(names))
    mixes = editing.list_mixes(choices := load_choices())
    if action == "list" and not choices.saved and not home.last_synced():
        raise SegueError("There are no mixes yet. Run `segue sync MUSIC --playlists`.")
    if as_json:
        print_json(list(map(asdict, mixes)))
    elif action != "list":
        click.echo(plain(f"{_DONE[action].format(mix.name, names[-1])} Players get this at their next sync."))
    else:
        width = max(len(each.name) for each in mixes)
        for kind, heading in (("saved", "Saved"), ("automatic", "Made by Segue")):
            lines = [
                plain(f"  {each.name:{width}}  {'' if each.state == 'shown' else f'({each.state}) '}{each.about}")
                for each in mixes
                if each.kind == kind
            ]
            click.echo("\n".join([heading, *(lines or ["  none yet: try `segue playlist SONG --save NAME`"])]))
