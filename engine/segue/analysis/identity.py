"""Which songs share an artist or an album, and which are versions of one song. Only tags decide, never sound."""

import re
from functools import lru_cache
from posixpath import basename, splitext

from segue.analysis.tags import Tags
from segue.details import Details
from segue.text import simplify

_GUESTS = re.compile(r"(?:\s+|\s*[(\[])(?:feat\.?|ft\.?|featuring)\s.*|\s*[;\0].*", re.IGNORECASE | re.DOTALL)
_ARTICLE = re.compile(r"^the\s+|,\s*the$", re.IGNORECASE)
_VARIOUS = {"various", "various artists", "va", "v a", "verschiedene interpreten", "varios artistas", "artistes divers"}
_UNKNOWN = re.compile(r"(?:unknown|no|untitled)(?: artist| album)?|artist|album|none|n a|")
_CREDIT = re.compile(r"(.+?)\s+[-–/]\s+(.+)")

_ASIDE = re.compile(r"\s*(?:\([^()]*\)|\[[^\[\]]*\]|\s[-–]\s[^-–]*$)")
_VERSION = re.compile(
    r"\b(?:live|remaster\w*|remix\w*|mix|edit|version|mono|stereo|demo|acoustic|unplugged|instrumental|bonus|single"
    r"|take|session|edition|deluxe|explicit|clean|feat|ft|featuring|(?:19|20)\d\d)\b",
    re.IGNORECASE,
)
# Titles made only of these words name a movement or a place on a disc, not a work.
_GENERIC = re.compile(
    r"(?:(?:\d+|[ivx]+|allegr\w+|adagi\w+|andant\w+|larg\w+|lent\w+|prest\w+|vivace|moderato|grave|maestoso|cantabile"
    r"|sostenuto|espressivo|grazioso|agitato|assai|molto|poco|un|piu|ma|non|troppo|con|brio|moto|fuoco|spirito|e|tempo"
    r"|di|scherzo|menuet\w*|minuet\w*|trio|rondo|finale|aria|air|recitativ\w*|chorale?|chorus|prelud\w+|fug\w+|overture"
    r"|allemande|courante|sarabande|gigue|gavotte|bourree|variation|movement|part|no|intro\w*|outro|interlude|skit"
    r"|reprise|untitled|unknown|hidden|bonus|audio|audiotrack|track\d*|title|piste|titel|pista)(?: |$))*"
)
_DISC = re.compile(r"[\s(\[-]*\b(?:cd|dis[ck])\s*\d+[)\]]?$", re.IGNORECASE)
_CHRISTMAS = re.compile(r"\b(?:christmas|x[ -]?mas|weihnacht\w*|navidad|jingle bells?|silent night|santa claus)\b")


def describe(id: int, path: str, tags: Tags, duration: float, tempo: float, energy: float) -> Details:
    """Work out the details of one song.

    `genre` is still as typed: the desktop replaces it with the library's classes.
    """
    artist, title = credit(tags)
    by = artist_key(artist)
    return Details(
        id=id,
        path=path,
        duration=duration,
        title=title or splitext(basename(path))[0],
        artist=artist,
        album=tags.album,
        genre=tags.genre,
        year=tags.year,
        rating=tags.rating,
        christmas=tags.genre.lower() == "holiday"
        or bool(_CHRISTMAS.search(f"{title}/{tags.album}/{tags.genre}".lower())),
        tempo=tempo,
        energy=energy,
        artist_key=by,
        album_key=_album_key(path.rpartition("/")[0], tags.album, tags.album_artist),
        work_key=_work_key(by, title),
    )


def credit(tags: Tags) -> tuple[str, str]:
    """Return the track's real artist and title. Some compilations keep both in the title."""
    artist = tags.artist or tags.album_artist
    if (
        not artist_key(artist)
        and simplify(artist) in _VARIOUS
        and (both := _CREDIT.fullmatch(tags.title))
        and not _VERSION.search(both[2])
    ):
        return both[1], both[2]
    return artist, tags.title


@lru_cache(maxsize=4096)
def artist_key(artist: str) -> str:
    """Make a key that is equal for the spellings of one lead artist, and empty if the name stands for nobody."""
    lead = _GUESTS.sub("", artist).strip()
    key = simplify(_ARTICLE.sub("", lead))
    if not key:
        return lead.strip("?- ")  # a name such as "!!!"
    return "" if key in _VARIOUS or _UNKNOWN.fullmatch(key) else key


@lru_cache(maxsize=256)
def _album_key(folder: str, name: str, album_artist: str) -> str:
    album = simplify(_DISC.sub("", name))
    if _UNKNOWN.fullmatch(album):
        return ""
    # Many albums are called "Greatest Hits"; the track's artist would split a compilation.
    owner = artist_key(album_artist) or _DISC.sub("", folder).rstrip("/")
    return f"{owner}/{album}"


def _work_key(artist: str, title: str) -> str:
    work = simplify(_GUESTS.sub("", _ASIDE.sub(lambda aside: "" if _VERSION.search(aside[0]) else aside[0], title)))
    is_a_name = work.isdigit() and len(work) > 2  # "1979"
    return f"{artist}/{work}" if artist and (is_a_name or not _GENERIC.fullmatch(work)) else ""
