"""Listing, saving, renaming, hiding and removing mixes of both kinds. Each change shows at the next sync."""

from dataclasses import dataclass
from typing import Literal

from segue import SegueError
from segue_tools.mixes.corners import all_records
from segue_tools.mixes.request import Request
from segue_tools.mixes.saved import STANDING, Choices, checked_name, editing_choices, name_key


@dataclass(frozen=True)
class Listed:
    name: str
    first_name: str  # of an automatic mix, before any renaming
    kind: Literal["saved", "automatic"]
    state: Literal["shown", "hidden", "removed"]
    about: str


def list_mixes(choices: Choices) -> list[Listed]:
    """List the saved mixes, then the automatic ones of every player."""
    corners = {name: about for record in all_records() for name, about in record.about.items()}
    automatic = STANDING | dict(sorted(corners.items(), key=lambda pair: choices.shown(pair[0]).casefold()))

    def state(name: str) -> Literal["shown", "hidden", "removed"]:
        return "removed" if name in choices.removed else "hidden" if name in choices.hidden else "shown"

    return [Listed(name, name, "saved", state(name), str(request)) for name, request in choices.saved.items()] + [
        Listed(choices.shown(name), name, "automatic", state(name), about) for name, about in automatic.items()
    ]


def save_mix(name: str, request: Request, *, replace: bool = False) -> str:
    """Keep a request under a name, and return the name as it is kept."""
    with editing_choices() as choices:
        if (same := _namesake(choices, name)) and same.kind == "saved":
            if not replace:
                raise SegueError(f'A mix is already saved as "{same.name}". Choose another name, or add --force.')
            _forget(choices, same.name)
        choices.saved[name := _free_name(choices, name)] = request
        choices.has_saved = True
    return name


def rename_mix(name: str, new_name: str) -> Listed:
    with editing_choices() as choices:
        mix = _find(choices, name)
        new_name = _free_name(choices, new_name, mix)
        if mix.kind == "saved":
            choices.saved = {new_name if old == mix.name else old: each for old, each in choices.saved.items()}
            choices.hidden = [new_name if old == mix.name else old for old in choices.hidden]
        else:
            choices.renamed[mix.first_name] = new_name
    return mix


def hide_mix(name: str) -> Listed:
    with editing_choices() as choices:
        mix = _find(choices, name)
        choices.hidden = sorted({*choices.hidden, mix.first_name})
    return mix


def restore_mix(name: str) -> Listed:
    """Bring back a hidden mix, or an automatic one that was removed."""
    with editing_choices() as choices:
        mix = _find(choices, name)
        choices.hidden = [other for other in choices.hidden if other != mix.first_name]
        choices.removed = [other for other in choices.removed if other != mix.first_name]
    return mix


def remove_mix(name: str) -> Listed:
    with editing_choices() as choices:
        mix = _find(choices, name)
        if mix.kind == "saved":
            _forget(choices, mix.name)
        else:
            choices.removed = sorted({*choices.removed, mix.first_name})
    return mix


def _forget(choices: Choices, saved: str) -> None:
    del choices.saved[saved]
    choices.hidden = [other for other in choices.hidden if other != saved]


def _namesake(choices: Choices, name: str) -> Listed | None:
    mixes, key = list_mixes(choices), name_key(name)
    found = [mix for mix in mixes if name_key(mix.name) == key] or [m for m in mixes if name_key(m.first_name) == key]
    return next(iter(found), None)


def _find(choices: Choices, name: str) -> Listed:
    if mix := _namesake(choices, name) or _namesake(choices, name.removeprefix("Segue - ").rsplit(".m3u", 1)[0]):
        return mix
    raise SegueError(f'No mix is called "{name}". `segue mixes` lists them.')


def _free_name(choices: Choices, name: str, owner: Listed | None = None) -> str:
    name = checked_name(name)
    if (other := _namesake(choices, name)) and other != owner:
        raise SegueError(f'"{name}" is the name of another mix. Choose another; `segue mixes` lists them.')
    return name
