"""The options that say what a playlist may hold, from the engine's table of them."""

from collections.abc import Callable
from typing import Any

import click

from segue.filters import CAPS, FILTERS, Filter


def rule_options(command: Callable[..., None]) -> Callable[..., None]:
    for each in reversed((*FILTERS, *CAPS)):
        if each.metavar:
            option = click.option(
                f"--{each.name}", multiple=each.many, type=_checker(each), metavar=each.metavar, help=each.help
            )
        else:
            option = click.option(f"--{each.name}/--no-{each.name}", default=None, help=each.help)
        command = option(command)
    return command


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Keep the filters that were given, as they were typed."""
    return {key: value for key, value in options.items() if value is not None and value != ()}


def _checker(option: Filter) -> Callable[[str], str]:
    def check(text: str) -> str:
        try:
            option.parse(text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from error
        return text

    return check
