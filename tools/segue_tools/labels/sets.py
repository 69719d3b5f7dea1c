"""Label sets, each of which gives every song none, one or several classes, and the user's choices about them.

The choices are kept beside the catalogue, so every sync heeds them.
"""

import json
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from filelock import FileLock

from segue.errors import SegueError
from segue_tools.catalogue.store import Catalogue, Entry
from segue_tools.files import refuse_later, replace_file
from segue_tools.labels.genres import GenreClasses, assign_classes, genre_key, key, label_key, names_in, usual_spellings

BUILT_IN = ("genre", "mood", "artist", "folder")
_FILE = "labels.json"
_FORMAT = 1


Classes = Sequence[tuple[str, ...]]


@dataclass(frozen=True)
class Choices:
    sets: tuple[str, ...] = ("genre", "mood")  # those to train on
    genres: Mapping[str, str] = field(default_factory=dict)  # genre -> its class; "" ignores it
    imported: Mapping[str, Mapping[int, str]] = field(default_factory=dict)  # label set -> song id -> cell as typed

    @property
    def available(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*BUILT_IN, *self.imported]))

    def using(self, sets: Sequence[str]) -> "Choices":
        by_key = {key(name): name for name in self.available}
        for name in sets:
            if key(name) not in by_key:
                raise SegueError(f'There is no label set "{name}". Choose from: {", ".join(self.available)}.')
        return replace(self, sets=tuple(dict.fromkeys(by_key[key(name)] for name in sets)))

    def sending(self, genre: str, target: str) -> "Choices":
        """Return the choices with a genre sent to another class, to itself to keep it apart, or to "" to ignore it."""
        # The newest edit wins: an older one that sends the target elsewhere could send it straight back.
        edits = self.without(genre).without(target).genres
        return replace(self, genres={**edits, genre: target})

    def without(self, genre: str) -> "Choices":
        return replace(
            self, genres={name: to for name, to in self.genres.items() if genre_key(name) != genre_key(genre)}
        )


def load_choices(state: Path) -> Choices:
    path = state / _FILE
    try:
        saved = json.loads(path.read_bytes())
        refuse_later(path, saved, _FORMAT)
        return Choices(
            sets=tuple(map(str, saved["sets"])),
            genres={name: str(target) for name, target in saved["genres"].items()},
            imported={
                name: {int(song): str(cell) for song, cell in cells.items()}
                for name, cells in saved["imported"].items()
            },
        )
    except FileNotFoundError:
        return Choices()
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SegueError(f"{path} is damaged. Mend it, or delete it to go back to the default labels.") from error


def change_choices(state: Path, change: Callable[[Choices], Choices]) -> tuple[Choices, bool]:
    """Change the choices, and return them with whether they differ and so were saved.

    A sync under way need not end first.
    """
    with FileLock(state / f"{_FILE}.lock"):
        before = load_choices(state)
        after = change(before)
        if after != before:
            replace_file(state / _FILE, json.dumps({"format": _FORMAT, **asdict(after)}, indent=1).encode())
    return after, after != before


@dataclass(frozen=True, slots=True)
class Tagged:
    path: str  # relative, forward slashes
    artist: str = ""  # the artist's key
    genre: str = ""  # as typed; several are joined by ";"
    mood: str = ""
    id: int = 0  # imported labels follow it through moves and retagging


def label_sets(songs: Sequence[Tagged], choices: Choices) -> dict[str, Classes]:
    """Return the chosen sets that have at least two classes to tell apart, as `train` takes them."""
    sets = {name: label_set(songs, choices, name) for name in choices.sets}
    return {name: classes for name, classes in sets.items() if len(class_sizes(classes)) > 1}


def label_set(songs: Sequence[Tagged], choices: Choices, name: str) -> Classes:
    if name == "genre":
        tags, assigned = genre_classes(songs, choices)
        return [assigned.classes[tag] for tag in tags]
    if name == "artist":
        return [(song.artist,) if song.artist else () for song in songs]
    if name == "folder":
        return top_folders([song.path for song in songs])
    imported = choices.imported.get(name, {})
    tags = [imported.get(song.id, song.mood if name == "mood" else "") for song in songs]
    typed = {tag: names_in(tag) for tag in set(tags)}
    usual = usual_spellings(Counter(label for tag in tags for label in typed[tag]), label_key)
    classes = {tag: tuple(dict.fromkeys(usual[label_key(label)] for label in labels)) for tag, labels in typed.items()}
    return [classes[tag] for tag in tags]


def genre_classes(songs: Sequence[Tagged], choices: Choices) -> tuple[list[str], GenreClasses]:
    """Return each song's genre tag, or the imported one that overrides it, and what becomes of those tags."""
    imported = choices.imported.get("genre", {})
    tags = [imported.get(song.id, song.genre) for song in songs]
    return tags, assign_classes(tags, [song.artist for song in songs], choices.genres)


def class_sizes(classes: Classes) -> Counter[str]:
    return Counter(name for song in classes for name in song)


def top_folders(paths: Sequence[str]) -> Classes:
    """Find the first folder in which the songs' paths differ."""
    folders = [posixpath.dirname(path).split("/") for path in paths]
    level = 0
    while folders and all(len(each) > level + 1 and each[level] == folders[0][level] for each in folders):
        level += 1
    return [(each[level],) if each[level] else () for each in folders]


def tagged_songs(catalogue: Catalogue) -> list[Tagged]:
    return tagged_entries(catalogue.songs)


def tagged_entries(entries: Iterable[Entry]) -> list[Tagged]:
    return [Tagged(entry.path, entry.artist_key, entry.tags.genre, entry.tags.mood, entry.id) for entry in entries]
