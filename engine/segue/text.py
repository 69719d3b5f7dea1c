"""Showing and comparing tags and paths, which may hold anything."""

import io
import os
import re
import sys
import unicodedata

_UNPRINTABLE = {
    **dict.fromkeys([*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029], " "),
    **dict.fromkeys(range(0xDC80, 0xDD00), "\N{REPLACEMENT CHARACTER}"),  # file name bytes that are not UTF-8
}


def plain(text: str) -> str:
    """Show a tag or path as one line that cannot steer the terminal."""
    return text.translate(_UNPRINTABLE)


def simplify(text: str) -> str:
    """Return text without case, Latin accents or punctuation, for comparing."""
    if not text.isascii():
        bare = re.sub("[\u0300-\u036f’]", "", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", bare)
    return " ".join(re.findall(r"[^\W_]+", text.casefold().replace("'", "").replace("&", " and ")))


def simplify_path(path: str) -> str:
    """Make a key that is equal for paths that differ only in case, Unicode form or the kind of slash."""
    return unicodedata.normalize("NFC", path).casefold().replace("\\", "/")


def print_any_name() -> None:
    """Let standard output take any name: what its encoding lacks becomes "?", and does not end the program.

    A pipe or file on Windows gets UTF-8, which the next program expects, unless an encoding has been asked for.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        is_code_page = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
        sys.stdout.reconfigure(encoding="utf-8" if is_code_page else None, errors="replace")
