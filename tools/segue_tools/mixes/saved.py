"""The listener's say over the mixes: those that were saved, and which are renamed, hidden or removed.

It is kept on the desktop, and holds for every player.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from segue import SegueError
from segue.text import simplify
from segue_tools.files import read_text, refuse_later, replace_file
from segue_tools.home import home
from segue_tools.mixes.request import Request

DAILY, NEW, FORGOTTEN, UNHEARD = "Daily mix", "New arrivals", "Forgotten favourites", "Not yet heard"
STANDING = {
    DAILY: "favourites, and unheard songs near them",
    NEW: "songs added in the last 30 days",
    FORGOTTEN: "favourites not heard for 30 days",
    UNHEARD: "songs with no play or skip",
}

_FILE = "mixes.json"
_FORMAT = 1
_LONGEST_NAME = 60


@dataclass
class Choices:
    """An automatic mix goes by the name that Segue gave it, whatever it is now called."""

    saved: dict[str, Request] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)  # automatic mixes
    hidden: list[str] = field(default_factory=list)  # of either kind
    removed: list[str] = field(default_factory=list)  # automatic mixes; a corner's songs go to its neighbours
    has_saved: bool = False  # at any time

    def shown(self, name: str) -> str:
        return self.renamed.get(name, name)


def name_key(name: str) -> str:
    """Make a key that is equal for names that would be taken for each other."""
    return simplify(name) or name.strip()


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if (
        not name
        or len(name) > _LONGEST_NAME
        or any(ord(letter) < 32 or "\ud800" <= letter <= "\udfff" for letter in name)
    ):
        raise SegueError(f"Name the mix with 1 to {_LONGEST_NAME} characters of text. A small screen shows 20.")
    return name


def load_choices() -> Choices:
    path = home() / _FILE
    if not path.exists():
        return Choices()
    try:
        record = json.loads(read_text(path))
        refuse_later(path, record, _FORMAT)
        saved = {name: Request.from_json(request) for name, request in record["saved"].items()}
        return Choices(
            saved, dict(record["renamed"]), list(record["hidden"]), list(record["removed"]), record["has_saved"]
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise SegueError(f"{path} is damaged. Mend it, or delete it and save your mixes again.") from error


@contextmanager
def editing_choices() -> Iterator[Choices]:
    from filelock import FileLock

    home().mkdir(parents=True, exist_ok=True)
    with FileLock(home() / f"{_FILE}.lock"):
        choices = load_choices()
        yield choices
        saved = {name: vars(request) for name, request in choices.saved.items()}
        replace_file(
            home() / _FILE, json.dumps({"format": _FORMAT, **vars(choices), "saved": saved}, indent=1).encode()
        )
