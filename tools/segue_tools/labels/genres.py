"""From genre tags as they were typed to as many classes as a library has the songs to teach."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from segue.text import simplify
from segue_tools.labels.vocabulary import FAMILIES, NO_GENRE, NUMBERED, PARENT, SAME_AS

_SEPARATOR = re.compile(r"[;|\\\0\n、，；]|(?<!\d)[,/]|[,/](?!\d)")  # but "3/4" and "1,000" are one name
_SLACK = re.compile(r"\s|(?<=[^\W\d])[-_](?=[^\W\d])|\.$")
_NUMBER = re.compile(r"\((\d{1,3})\)|^\s*(\d{1,3})\s*$")
_NOT_A_NAME = re.compile(
    r"\((?:RX|CR)\)|(?:https?://|www\.)[^\s;]*|#?\bn/a\b|^#[\w/]+[!?]$", re.IGNORECASE
)  # ID3's remix and cover marks, adverts, and a spreadsheet's errors
_SONGWRITER = re.compile(r"(?<=singer)\s*/\s*(?=songwriter)", re.IGNORECASE)


MIN_SONGS = 8
MIN_ARTISTS = 2  # one artist's songs would teach the artist, not the genre
MAX_CLASSES = 24


@lru_cache(maxsize=1 << 16)
def key(name: str) -> str:
    """Make a key that is equal for the spellings of one name: "Hip-Hop", "hip hop" and "HipHop"."""
    return simplify(name).removesuffix(" music").replace(" ", "") or name.strip("?-–. ")


def label_key(name: str) -> str:
    """Make a key as `key` does, for labels in which signs may matter: "C#" is not "C", nor "-1" "1"."""
    return _SLACK.sub("", unicodedata.normalize("NFKC", name).casefold())


def genre_key(name: str) -> str:
    """Make a key that is also equal for a genre's other names, such as "Rap"."""
    return key(SAME_AS.get(key(name), name))


def names_in(tag: str) -> list[str]:
    """List the names in a tag that may hold several."""
    parts = _SEPARATOR.split(_SONGWRITER.sub("-", _NOT_A_NAME.sub("", tag)))
    names = (" ".join(part.split()).removeprefix("& ") for part in parts)
    return [name for name in names if key(name)]


def genres_in(tag: str) -> list[str]:
    """List the genres in a tag, with ID3's numbers spelled out, and without "Unknown" and its kin."""
    spelled = ";".join(_NUMBER.sub(_numbered, part) for part in re.split("[;\0]", tag))
    return [name for name in names_in(spelled) if key(name) not in NO_GENRE]


def usual_spellings(counts: Mapping[str, int], key: Callable[[str], str]) -> dict[str, str]:
    """Find for each key the name that is typed most often."""
    return {key(name): name for name in sorted(counts, key=lambda name: (counts[name], not name.islower(), name))}


def _numbered(match: re.Match[str]) -> str:
    number = int(match[1] or match[2])
    return f";{NUMBERED[number]};" if number < len(NUMBERED) else ";"


_KNOWN = {key(name): name for name in (*NUMBERED, *FAMILIES, *SAME_AS.values())}

_FAMILIES = {key(name) for name in FAMILIES}


@dataclass(frozen=True)
class GenreClasses:
    """The fate of each genre tag in one library."""

    classes: Mapping[str, tuple[str, ...]]  # by tag as typed: what training is told
    shown: Mapping[str, tuple[str, ...]]  # the same, but a genre too rare for any class keeps its own name
    class_of: Mapping[str, str]  # by `genre_key`; "" if too rare, or ignored
    names: Mapping[str, str]  # by `genre_key`: the usual spelling


def assign_classes(tags: Sequence[str], artists: Sequence[str], edits: Mapping[str, str]) -> GenreClasses:
    """Give each genre tag its classes.

    A genre with enough songs is a class. A rarer one joins its parent: "Deep House", "House", "Electronic".

    So a library of nothing but dance music keeps its fine distinctions. `edits` come first: they send a genre to
    another, to itself (it stays a class however rare), or to "" (it is ignored).
    """
    typed = {tag: genres_in(tag) for tag in set(tags)}
    spellings = Counter(name for tag in tags for name in typed[tag])
    names = usual_spellings(spellings, key) | _KNOWN
    names |= {genre_key(name): name for name in edits if genre_key(name) not in names}
    names |= {genre_key(name): name for name in edits.values() if name}
    moves = {genre_key(name): genre_key(target) for name, target in edits.items()}

    keys = {tag: [genre_key(name) for name in found] for tag, found in typed.items()}
    tags_of = defaultdict(set)
    for tag, genres in keys.items():
        for genre in genres:
            tags_of[genre].add(tag)
    songs = Counter(tags)
    artists_of: defaultdict[str, set[str | int]] = defaultdict(set)  # only as many as it takes
    for row, tag in enumerate(tags):
        if len(artists_of[tag]) < MIN_ARTISTS:
            artists_of[tag].add(artists[row] or row)

    def enough(found: set[str]) -> bool:
        return (
            sum(songs[tag] for tag in found) >= bar
            and len({artist for tag in found for artist in artists_of[tag]}) >= MIN_ARTISTS
        )

    parents = _parents(names, moves)
    bar = MIN_SONGS
    while True:
        classes = _classes(tags_of, parents, moves, enough)
        if len(classes - set(moves.values())) <= MAX_CLASSES:
            break
        bar += 1 + bar // 10

    class_of = {genre: next((names[g] for g in _line(genre, parents) if g in classes), "") for genre in tags_of}
    own_name = {genre: names.get(_edited(genre, moves), "") for genre in tags_of}
    return GenreClasses(
        classes={tag: _distinct([class_of[genre] for genre in genres]) for tag, genres in keys.items()},
        shown={
            tag: _distinct([class_of[genre] or own_name[genre] for genre in genres]) for tag, genres in keys.items()
        },
        class_of=class_of,
        names=names,
    )


def _classes(
    tags_of: Mapping[str, set[str]],
    parents: Mapping[str, str],
    moves: Mapping[str, str],
    enough: Callable[[set[str]], bool],
) -> set[str]:
    """Choose the classes from the finest genres up: each either has enough songs or hands them to its parent."""
    gathered = defaultdict(set, {genre: set(tags) for genre, tags in tags_of.items()})
    depth = {step: len(_line(step, parents)) for genre in tags_of for step in _line(genre, parents)}
    asked_for = set(moves.values())
    classes = set()
    for genre in sorted(depth, key=depth.__getitem__, reverse=True):
        tags = gathered[genre]
        if moves.get(genre, genre) == genre and (enough(tags) or (tags and genre in asked_for)):
            classes.add(genre)
        elif genre in parents:
            gathered[parents[genre]] |= tags
    return classes


def _parents(names: Mapping[str, str], moves: Mapping[str, str]) -> dict[str, str]:
    parents = {genre: moves[genre] if genre in moves else _wider(genre, names) for genre in names}
    # What the user has made a class has no parent, so their edits cannot close a loop with the built-in families.
    tops = set(moves.values()) - moves.keys()
    return {genre: parent for genre, parent in parents.items() if parent not in ("", genre) and genre not in tops}


def _wider(genre: str, names: Mapping[str, str]) -> str:
    """Find the genre's family, else the longest known name that ends it ("Surf Rock"), else one that starts it."""
    if genre in PARENT:
        return key(PARENT[genre])
    words = simplify(names[genre]).split()
    endings = [genre_key(" ".join(words[start:])) for start in range(1, len(words))]
    beginnings = [genre_key(" ".join(words[:end])) for end in range(len(words) - 1, 0, -1)]
    known = [part for part in endings if part in names] + [
        part for part in beginnings if part in PARENT or part in _FAMILIES
    ]
    return "" if genre in _FAMILIES else next((part for part in known if part != genre), "")


def _line(genre: str, parents: Mapping[str, str]) -> list[str]:
    """List a genre, its parent, and so on."""
    line = [genre]
    while (parent := parents.get(line[-1])) and parent not in line:
        line.append(parent)
    return line


def _edited(genre: str, moves: Mapping[str, str]) -> str:
    last = _line(genre, moves)[-1]
    return moves.get(last, last)


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for name in names if name))
