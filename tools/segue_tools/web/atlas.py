"""Everything that a map shows, whether it becomes a page or a picture."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from segue import Library, SegueError, Song, layout
from segue_tools import home
from segue_tools.catalogue.store import Catalogue
from segue_tools.labels.sets import label_set, load_choices, tagged_songs
from segue_tools.messages import QUIET, Progress
from segue_tools.web import colours
from segue_tools.web.colours import Colouring
from segue_tools.web.mds import Layout, lay_out

NEIGHBOURS = 10
COMPARED = 1000  # songs, as in West and Lamere's figure


@dataclass(frozen=True, eq=False)
class Comparison:
    songs: list[int]  # by index
    layouts: dict[str, Layout]  # by model, in two dimensions


@dataclass(frozen=True, eq=False)
class Atlas:
    """A library's songs, with their places, colours and neighbours. Lists go by `Song.index`."""

    folder: Path  # holds .segue/
    music: Path
    songs: list[Song]
    tagged_genres: list[str]  # as the files spell them, where a song's own genre is their family
    flat: Layout
    solid: Layout
    colourings: dict[str, Colouring]
    neighbours: list[list[int]]
    comparison: Comparison | None


def survey(library: Library, *, compare: bool = False, progress: Progress = QUIET) -> Atlas:
    """Lay out a library's songs. With `compare`, lay a sample out in the other models' spaces too."""
    progress.begin("Laying out the map")
    with library.lock:
        generation, songs = library.generation, library.songs()
        profiles = b"".join(library.export().profile(song.index)[: layout.SOUND_BYTES] for song in songs)
        neighbours = [[match.song.index for match in library.similar(song, NEIGHBOURS)] for song in songs]
        plays = colours.by_plays(songs, library.history.opinions())
        if library.generation != generation:
            return survey(library, compare=compare, progress=progress)
    sound = np.frombuffer(profiles, np.int8).reshape(len(songs), -1)
    synced = home.synced_into(Path(library.folder))
    catalogue = Catalogue(synced.music if synced else Path(library.music))
    colourings = {"genre": colours.by_genre(songs), "mood": _by_mood(catalogue, songs), "plays": plays}
    with threadpool_limits(1):  # the products are too thin to share out
        flat, solid = lay_out(sound, 2), lay_out(sound, 3)
    comparison = _compare(catalogue, songs, sound, progress) if compare else None
    rows = [catalogue.row_of(song.id) for song in songs]
    tagged = ["" if row is None else catalogue.songs[row].tags.genre for row in rows]
    folder, music = Path(library.folder), Path(library.music)
    return Atlas(folder, music, songs, tagged, flat, solid, colourings, neighbours, comparison)


def _by_mood(catalogue: Catalogue, songs: list[Song]) -> Colouring:
    """Colour by mood tags or imported moods if a tenth of the songs have one, and otherwise by energy."""
    moods = label_set(tagged_songs(catalogue), load_choices(catalogue.state), "mood")
    rows = [catalogue.row_of(song.id) for song in songs]
    labels = [moods[row][0] if row is not None and moods[row] else "" for row in rows]
    return (
        colours.by_label(labels, "No mood") if 10 * sum(map(bool, labels)) >= len(songs) else colours.by_energy(songs)
    )


def _compare(catalogue: Catalogue, songs: list[Song], sound: NDArray[np.int8], progress: Progress) -> Comparison:
    from segue_tools.evaluate.collection import collect
    from segue_tools.evaluate.spaces import paper_spaces

    index_of = {row: song.index for song in songs if (row := catalogue.row_of(song.id)) is not None}
    if not index_of:
        raise SegueError("--compare needs this desktop's analysis of the songs. Run `segue sync` on their folder.")
    collection = collect(catalogue, limit=COMPARED)
    rows = [catalogue.row_of(song.id) for song in collection.songs]
    shown = {place: index_of[row] for place, row in enumerate(rows) if row in index_of}
    if not shown:
        raise SegueError("This export holds too little of the library to compare. Map the library itself.")
    spaces = {name: points[list(shown)] for name, points in paper_spaces(collection, progress=progress).items()}
    layouts = {name: lay_out(points, 2) for name, points in spaces.items()}
    return Comparison(list(shown.values()), {**layouts, "Segue": lay_out(sound[list(shown.values())], 2)})
