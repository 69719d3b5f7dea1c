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
# Apostrophes, soft hyphens, joiners and variation selectors, none of which parts two words
_UNSEEN = re.compile("['`´ʻʼ‘’\xad\u200c\u200d\u2060\ufe00-\ufe0f]")
# Those of Latin, Greek and Cyrillic, and the vowel points that Hebrew and Arabic mostly go without
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]")
_UNACCENTED = str.maketrans(dict(zip("øłđðħŧıŋæœþ", [*"olddhtin", "ae", "oe", "th"], strict=True)))
_SIGNS = {"&": " and ", "♯": " sharp ", "♭": " flat "}
_INNER_SIGN = re.compile(r"\w[-‐–/.:_*+!$&·]\w")
_ARTICLE = re.compile(r"^the\s+|,\s*the$", re.IGNORECASE)


def plain(text: str) -> str:
    """Show a tag or path as one line that cannot steer the terminal."""
    return text.translate(_UNPRINTABLE)


class _Letters(dict[int, str]):
    """A table for `str.translate` that works out each letter's form when it first comes up."""

    def __init__(self, *, accents: bool) -> None:
        super().__init__()
        self._accents = accents

    def __missing__(self, code: int) -> str:
        parts = _UNSEEN.sub("", chr(code))
        parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", parts).casefold())
        if not self._accents and parts != "и\u0306":  # й is a letter of its own
            parts = _ACCENTS.sub("", parts).translate(_UNACCENTED)
        # A vowel of Hindi or Thai is a mark to Unicode, and no part of a word to `re`.
        self[code] = "".join(
            part if unicodedata.category(part)[0] in "LMN" else _SIGNS.get(part, " ") for part in parts
        )
        return self[code]


_SIMPLE, _SPELLED = _Letters(accents=False), _Letters(accents=True)


def simplify(text: str) -> str:
    """Return text without case, accents or punctuation, as someone might type it into a search."""
    return _words(text, _SIMPLE)


def spelling(text: str) -> str:
    """Return text without case or punctuation, but with its accents, which alone tell "Mưa" from "Mùa"."""
    return _words(text, _SPELLED)


def _words(text: str, letters: _Letters) -> str:
    return " ".join(unicodedata.normalize("NFC", unicodedata.normalize("NFC", text).translate(letters)).split())


def run_together(text: str) -> list[str]:
    """List the names in a text that are also typed without their punctuation: "acdc" for AC/DC, "rem" for R.E.M."""
    if not _INNER_SIGN.search(text):
        return []
    words = (simplify(word.replace("$", "s").replace("&", "")) for word in text.split() if _INNER_SIGN.search(word))
    return [word.replace(" ", "") for word in words]


def bare_name(name: str) -> str:
    """Simplify an artist's name, and drop its article."""
    return simplify(_ARTICLE.sub("", name.strip()))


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
