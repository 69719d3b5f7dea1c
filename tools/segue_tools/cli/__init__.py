"""The `segue` command. Each subcommand is `command` in the module of its name, imported only when it runs."""

import atexit
import gc
import importlib
import os
from typing import Any

import click

from segue.errors import SegueError
from segue.text import plain, print_any_name


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(name[:-3] for name in os.listdir(__path__[0]) if name.endswith(".py") and name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has gone
        except (SegueError, OSError) as error:
            named = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}."
            raise click.ClickException(plain(named or str(error))) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="segue", prog_name="segue")
def main() -> None:
    """More like this, and a radio that learns from the skip button, offline.

    \b
    Example:
      segue sync ~/Music
      segue similar "miles so what"
    """
    print_any_name()
    gc.set_threshold(100_000)  # a large catalogue is a million objects, and none of them garbage
    atexit.register(gc.freeze)  # or the interpreter spends a tenth of a quick command on freeing memory as it ends
