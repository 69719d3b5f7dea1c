"""The map as a page: a file that needs no network, or served so that songs of every format can be heard."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import segue
from segue import SegueError, Song
from segue_tools import m3u
from segue_tools.web.atlas import Atlas
from segue_tools.web.map_search import search_data
from segue_tools.web.mds import Layout
from segue_tools.web.pages import render

if TYPE_CHECKING:
    from segue_tools.web.server import Server

_OWN_TITLE = b"<title>Segue: a map of "


def is_map_page(path: Path) -> bool:
    """Tell whether a file is a page that `map_page` made."""
    with path.open("rb") as file:
        return _OWN_TITLE in file.read(2048)


def map_page(atlas: Atlas, *, colour: str = "genre", view: str = "2d", served: bool = False) -> str:
    """Make the page, which opens with this colour and view. Unless it is `served`, it plays the music files."""
    songs, locate = atlas.songs, m3u.under(atlas.music.as_posix())
    heading = m3u.render([], locate)
    views = {"2d": [_panel(atlas.flat)], "3d": [_panel(atlas.solid)]}
    if compared := atlas.comparison:
        views["models"] = [
            {**_panel(layout), "name": name, "songs": compared.songs} for name, layout in compared.layouts.items()
        ]
    data = {
        "colour": colour,
        "view": view,
        "served": served,
        "search": search_data(atlas.songs, atlas.tagged_genres),
        "titles": [song.title or song.path for song in songs],
        "artists": [song.artist for song in songs],
        "genres": [song.genre + "?" * song.genre_is_guess for song in songs],
        "root": "clip/" if served else atlas.music.as_uri().rstrip("/") + "/",
        "sources": [str(song.index) if served else _address(song) for song in songs],
        # As Latin-1, each byte of a playlist is one character, and the page can write paths back byte for byte.
        "playlistHeading": heading.decode("latin-1"),
        "playlistEntries": [m3u.render([song], locate)[len(heading) :].decode("latin-1") for song in songs],
        "neighbours": atlas.neighbours,
        "colourings": {name: vars(colouring) for name, colouring in atlas.colourings.items()},
        "views": views,
    }
    return render("map", name=os.fsencode(atlas.music.name).decode(errors="replace"), data=data)


def map_server(atlas: Atlas, *, colour: str = "genre", view: str = "2d", port: int = 0) -> "Server":
    """Make a server of the page, and of a clip of each song."""
    from flask import Blueprint

    from segue_tools.web.clips import Excerpt
    from segue_tools.web.server import Server

    html = map_page(atlas, colour=colour, view=view, served=True)
    page = Blueprint("map", __name__)
    page.add_url_rule("/", "index", lambda: html)

    def excerpt_of(index: int) -> Excerpt | None:
        """Find where a song is now, which a sync may have changed since the map was drawn."""
        if index >= len(atlas.songs):
            return None
        song = atlas.songs[index]
        if not (atlas.music / song.file).exists():
            with suppress(SegueError), segue.open(atlas.folder) as library:
                song = library.song_with_id(song.id) or song
        return Excerpt(atlas.music / song.file, song.start, song.end)

    return Server(page, excerpt_of, port=port)


def _address(song: Song) -> str:
    """Give a song's URL from the music folder. It plays from a third of the way in, to the end of the song."""
    end = f",{song.end:.2f}" if song.end else ""
    return f"{quote(os.fsencode(song.file))}#t={song.start + song.duration // 3:.2f}{end}"


def _panel(layout: Layout) -> dict[str, object]:
    return {"axes": layout.places.T.astype(float).round(4).tolist(), "stress": layout.stress}
