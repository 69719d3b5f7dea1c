"""Saving plots, and finding fonts for the tags in them."""

import io
import warnings
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from segue_tools.files import replace_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".svg", ".pdf")
_CREATOR = "Drawn by Segue"  # in each picture's metadata, which all three formats keep as plain text
_REGULAR = (400, "normal")  # a font's weight and style
_PLACEHOLDERS = ("Last Resort", "LastResort", "Adobe Blank")  # fonts that claim every letter, and draw none


def save_figure(figure: "Figure", path: Path) -> None:
    """Save a figure in the format that the file's suffix names."""
    data = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `fonts_for` tells the caller of these
        figure.savefig(data, format=path.suffix[1:].lower(), dpi=130, metadata={"Creator": _CREATOR})
    replace_file(path, data.getbuffer())


def is_own_picture(path: Path) -> bool:
    """Tell whether a file is a picture that `save_figure` wrote."""
    return _CREATOR.encode() in path.read_bytes()


def fonts_for(text: str) -> tuple[list[str], str]:
    """Choose installed font families that between them can draw this text. Also returns the letters that none has."""
    from matplotlib import font_manager

    families, lacking = [], set(text)
    fonts = font_manager.fontManager.ttflist
    if not text.isascii():  # Matplotlib lists the fonts only once, and one may have been installed since
        for file in set(font_manager.findSystemFonts()) - {font.fname for font in fonts}:
            with suppress(OSError, RuntimeError):
                font_manager.fontManager.addfont(file)
    regular = {
        font.name for font in fonts if (font.weight, font.style) == _REGULAR and not font.name.startswith(_PLACEHOLDERS)
    }
    for family in sorted(regular, key=lambda name: (name != "DejaVu Sans", "Sans" not in name, name)):
        font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
        if drawn := {letter for letter in lacking if font.get_char_index(ord(letter))}:
            families.append(family)
            lacking -= drawn
        if not lacking:
            break
    return families, "".join(sorted(lacking))
