"""The map as a picture."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from mpl_toolkits.mplot3d import Axes3D

from segue_tools.pictures import fonts_for, save_figure
from segue_tools.web.atlas import Atlas

_BACKGROUND, _INK = "#12151c", "#e8ebf2"
_LONGEST_NAME = 28
_ANGLES = (-60, 30)  # two views of three dimensions, as in West and Lamere's figure 4


def draw_map(atlas: Atlas, path: Path, *, colour: str = "genre", view: str = "2d") -> str:
    """Draw the map in the format that the file's suffix names. Returns the letters that no installed font has."""
    if view == "models" and atlas.comparison:
        songs, panels = atlas.comparison.songs, list(atlas.comparison.layouts.items())
    else:
        songs = list(range(len(atlas.songs)))
        panels = [(f"{len(songs):,} songs", layout) for layout in ([atlas.solid] * 2 if view == "3d" else [atlas.flat])]
    colouring = atlas.colourings[colour]
    kinds = np.array(colouring.kinds)[songs]
    counts = np.bincount(kinds, minlength=len(colouring.names))
    # Shuffled, so that no colour lies on top; but a colour that most songs have goes underneath.
    order = np.lexsort((np.random.default_rng(0).random(len(songs)), counts[kinds] < len(songs) / 2))
    dots = {"c": np.array(colouring.colours)[kinds[order]], "s": np.clip(25_000 / len(songs), 3, 36), "linewidths": 0}

    columns, rows = min(len(panels), 2), (len(panels) + 1) // 2
    shown = np.flatnonzero(counts)
    names = [f"{_printable(colouring.names[kind])} ({counts[kind]:,})" for kind in shown]
    fonts, lacking = fonts_for("".join(names))
    with matplotlib.rc_context({"text.color": _INK, "text.parse_math": False, "font.size": 12, "font.family": fonts}):
        size = (11, 8.5) if columns == 1 else (14.5, 6 * rows)
        figure = Figure(size, facecolor=_BACKGROUND, layout="constrained")
        for number, (title, layout) in enumerate(panels):
            axes = figure.add_subplot(rows, columns, number + 1, projection="3d" if view == "3d" else None)
            axes.scatter(*layout.places[order].T, **dots)
            axes.set(title=f"{title}, stress {layout.stress:.2f}", facecolor=_BACKGROUND)
            axes.set_aspect("equal", adjustable="box" if view == "3d" else "datalim")
            axes.set_axis_off()
            if isinstance(axes, Axes3D):
                axes.view_init(azim=_ANGLES[number])
                axes.set_box_aspect(None, zoom=1.4)
        figure.legend(
            [Line2D([], [], marker="o", linestyle="", color=colouring.colours[kind]) for kind in shown],
            names,
            loc="outside right center",
            frameon=False,
        )
        save_figure(figure, path)
    return lacking


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in name[:_LONGEST_NAME])
