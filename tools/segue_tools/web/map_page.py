"""The map as a page: a file that needs no network, or served so that songs of every format can be heard."""

import os
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from segue_tools import m3u
from segue_tools.web.atlas import Atlas
from segue_tools.web.mds import Layout
from segue_tools.web.pages import render

if TYPE_CHECKING:
    from segue_tools.web.server import Server


def map_page(atlas: Atlas, *, colour: str = "genre", view: str = "2d", served: bool = False) -> str:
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
        "titles": [song.title or song.path for song in songs],
        "artists": [song.artist for song in songs],
        "genres": [song.genre + "?" * song.genre_is_guess for song in songs],
        "root": "clip/" if served else atlas.music.as_uri().rstrip("/") + "/",
        "sources": [str(song.index) if served else quote(os.fsencode(song.path)) for song in songs],
        "starts": [0 if served else int(song.duration / 3) for song in songs],
        # As Latin-1, each byte of a playlist is one character, and the page can write paths back byte for byte.
        "playlistHeading": heading.decode("latin-1"),
        "playlistEntries": [m3u.render([song], locate)[len(heading) :].decode("latin-1") for song in songs],
        "neighbours": atlas.neighbours,
        "colourings": {name: vars(colouring) for name, colouring in atlas.colourings.items()},
        "views": views,
    }
    return render("map", name=os.fsencode(atlas.music.name).decode(errors="replace"), data=data)


def map_server(atlas: Atlas, *, colour: str = "genre", view: str = "2d", port: int = 0) -> "Server":
    from flask import Blueprint

    from segue_tools.web.server import Server

    html = map_page(atlas, colour=colour, view=view, served=True)
    page = Blueprint("map", __name__)
    page.add_url_rule("/", "index", lambda: html)

    def file_of(index: int) -> Path | None:
        return atlas.music / atlas.songs[index].path if index < len(atlas.songs) else None

    return Server(page, file_of, port=port)


def _panel(layout: Layout) -> dict[str, object]:
    return {"axes": layout.places.T.astype(float).round(4).tolist(), "stress": layout.stress}
