"""Saving plots."""

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from segue_tools.files import replace_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".svg", ".pdf")


def save_figure(figure: "Figure", path: Path) -> None:
    """Save a figure in the format that the suffix names."""
    data = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a tag in a script that the font lacks shows as boxes
        figure.savefig(data, format=path.suffix[1:].lower(), dpi=130)
    replace_file(path, data.getbuffer())
