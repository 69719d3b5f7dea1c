"""What a song's tags say of its artists, its album, and the work that it is a version of.

A work is a song in all its versions: live, remastered, from a video. It matters only for spacing.
"""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from posixpath import basename, splitext
from typing import NamedTuple

from segue.analysis.tags import Tags
from segue.details import Details
from segue.text import bare_name, simplify, spelling

_FEATURING = r"(?:feat\.?|ft\.?|featuring)\s"
_GUESTS_IN_CREDIT = re.compile(rf"(?:\s+|\s*[(\[]){_FEATURING}|[;\0]", re.IGNORECASE)
_GUESTS_IN_TITLE = re.compile(
    rf"\s*[(\[]{_FEATURING}([^()\[\]]*)[)\]]|\s(?:feat\.|ft\.|featuring)\s(.*?)(?=\s[-–(\[]|$)", re.IGNORECASE
)
_CHANNEL = re.compile(r"\s+[-–]\s+Topic$|(?<=\w)VEVO$")  # how YouTube names an artist
# These part two artists, or belong to one name. Only the rest of the library can tell which.
_JOINER = re.compile(r"\s*[/,&+×、]\s*|\s+(?:and|with|x|vs\.?|meets)\s+", re.IGNORECASE)
# Bands that stay whole even beside an artist who is called as their first word.
_BANDS = re.compile(
    r"ac dc|simon and garfunkel|earth wind and fire|blood sweat and tears|peter paul and mary|sam and dave"
    r"|iron and wine|love and rockets|belle and sebastian|above and beyond|chase and status|she and him"
    r"|tyler the creator"
)
_VARIOUS = {"various", "various artists", "va", "v a", "verschiedene interpreten", "varios artistas", "artistes divers"}
_UNKNOWN = re.compile(r"(?:unknown|no|untitled)(?: artist| album)?|artist|album|none|n a|")
_CREDIT = re.compile(r"(.+?)\s+[-–/]\s+(.+)")

# Words for another performance or another sound, and words that only say how a song was published.
_OTHER_SOUND = (
    r"live|remaster\w*|remix\w*|mix|edit|mono|demo|acoustic|unplugged|instrumental|karaoke|a ?cappella|take|session"
    r"|clean"
)
_PACKAGING = (
    r"version|stereo|bonus|single|edition|deluxe|explicit|feat|ft|featuring|(?:19|20)\d\d"
    r"|official|video|videoclip|audio|lyrics?|visuali[sz]er|hd|hq|4k|mv"
)
_SOUND_WORDS = re.compile(rf"\b(?:{_OTHER_SOUND})\b", re.IGNORECASE)
_VERSION = re.compile(rf"\b(?:{_OTHER_SOUND}|{_PACKAGING})\b", re.IGNORECASE)
_ASIDES = re.compile(r"\([^()]*\)|\[[^\[\]]*\]"), re.compile(r"\s[-–|]\s(?:(?!\s[-–|]\s).)*")
_PART = re.compile(
    r"\b(?:(?:parts?|pts?|no|nr|op|bwv|act|scene|movement|mvt|chapter|teil|partie|parte)\.?\s*"
    r"(?:\d+|[ivx]+|one|two|three|four|five)\b|reprise\b|[ivx]+\.\s[^,;]*)",
    re.IGNORECASE,
)
_SHARP = re.compile(r"(?<=\b[A-Ga-g])#")
# Titles made only of these words name a movement or a place on a disc, not a work.
_GENERIC = re.compile(
    r"(?:(?:\d+|[ivx]+|allegr\w+|adagi\w+|andant\w+|larg\w+|lent\w+|prest\w+|vivace|moderato|grave|maestoso|cantabile"
    r"|sostenuto|espressivo|grazioso|agitato|assai|molto|poco|un|piu|ma|non|troppo|con|brio|moto|fuoco|spirito|e|tempo"
    r"|di|scherzo|menuet\w*|minuet\w*|trio|rondo|finale|aria|air|recitativ\w*|chorale?|chorus|prelud\w+|fug\w+|overture"
    r"|allemande|courante|sarabande|gigue|gavotte|bourree|variation|movement|part|no|intro\w*|outro|interlude|skit"
    r"|reprise|untitled|unknown|hidden|bonus|audio|audiotrack|track\d*|title|piste|titel|pista)(?: |$))*"
)

# A disc's number, with the name that it may have: "CD1", "Disc 3 - Night", and "Digital Media 1" as Picard files it.
_DISC = re.compile(
    r"[\s(\[,:-]*\b(?:(?:\d+\W{0,2}\s?)?vinyl|(?:sa|hd)?cd|dis[ck]|disco|disque|dvd|lp|cassette|tape|digital media"
    r"|medium|side)(?:[\s_.#-]*\d{1,2}|\s+(?:one|two|three|four|five|six|[a-h]|[ivx]+))(?![^\W_])[^/]*$",
    re.IGNORECASE,
)
# Many artists have an album of such a name.
_COMMON_ALBUM = re.compile(
    r"(?:(?:the|very|best|of|greatest|hits|live|unplugged|anthology|collection|singles|essential|gold|demos?|ep"
    r"|vol|volume|\d+|[ivx]+)(?: |$))+"
)
_CHRISTMAS = re.compile(r"\b(?:christmas|x[ -]?mas|weihnacht\w*|navidad|jingle bells?|silent night|santa claus)\b")


class Artists:
    """The artists of a library, by which "Lead & Di" is known for two names, and "Simon & Garfunkel" for one."""

    def __init__(self, credits: Iterable[str] = ()) -> None:
        self._known = {_compact(name) for credit in set(credits) for name in _sure_names(credit)} - {""}
        self.split: Callable[[str], tuple[tuple[str, ...], str]] = lru_cache(maxsize=None)(self._split)

    def _split(self, credit: str) -> tuple[tuple[str, ...], str]:
        """List the names in a credit, and make the key of the artist that its songs are kept apart from."""
        names = [name for whole in _sure_names(credit) for name in self._parts(whole)]
        leads = [_compact(name) for name in self._parts(_sure_names(credit)[0])]
        return tuple(filter(None, names)), next((key for key in leads if key in self._known), leads[0])

    def _parts(self, name: str) -> list[str]:
        """Part a name at a joiner, if what stands before or after that is also an artist alone."""
        if _BANDS.fullmatch(bare_name(name)):
            return [name]
        for joiner in _JOINER.finditer(name):
            before, after = name[: joiner.start()], name[joiner.end() :]
            is_surname_first = joiner[0].strip() == "," and not _JOINER.search(after)  # "Brown, James"
            is_known = _compact(before) in self._known or (_compact(after) in self._known and not is_surname_first)
            if is_known and before and artist_key(after) not in ("", "the"):
                return [*self._parts(before), *self._parts(after)]
        return [name]


NO_OTHERS = Artists()


def credits_in(tags: Tags) -> tuple[str, ...]:
    """List what a song adds to the `Artists` of its library."""
    return credit(tags)[0], tags.album_artist, *tags.artists


def describe(
    id: int, path: str, tags: Tags, duration: float, tempo: float, energy: float, artists: Artists = NO_OTHERS
) -> Details:
    """Work out the details of one song, in a library with these artists.

    `genre` is still as typed: the desktop replaces it with the library's classes.
    """
    artist, title = credit(tags)
    names, by = artists.split(artist)
    for other in (*tags.artists, *_guests(title)):
        names += tuple(name for name in artists.split(other)[0] if name not in names)
    return Details(
        id=id,
        path=path,
        duration=duration,
        title=title or splitext(basename(path))[0],
        artist=artist,
        artists=names,
        album=tags.album,
        genre=tags.genre,
        year=tags.year,
        rating=tags.rating,
        spoken=tags.spoken,
        christmas=tags.genre.lower() == "holiday"
        or bool(_CHRISTMAS.search(f"{title}/{tags.album}/{tags.genre}".lower())),
        tempo=tempo,
        energy=energy,
        artist_key=by,
        album_key=_album_key(path.rpartition("/")[0], tags.album, tags.album_artist, by, is_compilation(tags)),
        work_key=f"{by}/{work}" if by and (work := _work(title, by)) else "",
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


@lru_cache(maxsize=1 << 16)
def artist_key(artist: str) -> str:
    """Make a key that is equal for the spellings of one lead artist, and empty if the name stands for nobody."""
    lead = _sure_names(artist)[0]
    key = bare_name(lead)
    if not key:
        return lead.strip("?- ")  # a name such as "!!!"
    return "" if key in _VARIOUS or _UNKNOWN.fullmatch(key) else key


def _compact(name: str) -> str:
    return artist_key(name).replace(" ", "")  # "AC/DC" and "ACDC"


def _sure_names(credit: str) -> list[str]:
    """Part a credit where it surely names several artists. The lead comes first."""
    lead, *guests = _GUESTS_IN_CREDIT.split(_CHANNEL.sub("", credit))
    return [lead.strip(), *(guest.strip(" )]") for guest in guests)]


def _guests(title: str) -> list[str]:
    return [bracketed or bare for bracketed, bare in _GUESTS_IN_TITLE.findall(title)] if _has_asides(title) else []


def is_compilation(tags: Tags) -> bool:
    return tags.compilation or _is_various(tags.album_artist)


@lru_cache(maxsize=256)
def _is_various(artist: str) -> bool:
    return simplify(artist) in _VARIOUS


@lru_cache(maxsize=256)
def album_name(album: str) -> str:
    """Simplify an album's name and drop its disc's. It is empty if the name stands for no album."""
    name = simplify(_DISC.sub("", album) or album)
    return "" if _UNKNOWN.fullmatch(name) else name


@lru_cache(maxsize=256)
def _album_key(folder: str, album: str, album_artist: str, by: str, compilation: bool) -> str:
    if not (name := album_name(album)):
        return ""
    # Albums share names, so each needs an owner. The track's artist would split a compilation.
    if owner := _compact(album_artist) or (not compilation and _COMMON_ALBUM.fullmatch(name) and by):
        return f"{owner}/{name}"
    *above, last = _DISC.sub("", folder).rstrip("/").split("/")
    if compilation and above and _compact(above[-1]) == by:  # filed under each track's artist
        above.pop()
    return "/".join([*above, last, name])


class Name(NamedTuple):
    """What tags call one recording."""

    artist: str
    title: str  # with its version, and without its guests
    version: frozenset[str]  # such as "live" or "instrumental"
    work: str  # its title in any version; empty for "Allegro" or "Track 1", and for any title without an artist


def name_of(artist: str, title: str) -> Name:
    by = _compact(artist)
    title = _without_artist(_GUESTS_IN_TITLE.sub("", title) if _has_asides(title) else title, by)
    version = frozenset(word.lower()[:8] for word in _SOUND_WORDS.findall(title))  # "remaster" as "remastered"
    return Name(by, spelling(_SHARP.sub("♯", title)) or title.strip(), version, by and _work(title, by))


def is_generic(title: str) -> bool:
    """Tell whether a title, or a file's name, is one that many songs have."""
    return not _work(title, "")


def _work(title: str, by: str) -> str:
    """Reduce a title to the work that it names. It is empty if it names none."""
    if _has_asides(title):
        title = _without_artist(_GUESTS_IN_TITLE.sub("", title), by)
        for aside in _ASIDES:
            title = aside.sub(_without_version, title)
    work = simplify(_SHARP.sub("♯", title) if "#" in title else title)
    is_a_name = work.isdigit() and len(work) > 2  # "1979"
    return work if is_a_name or not _GENERIC.fullmatch(work) else ""


def _has_asides(title: str) -> bool:
    """Tell at a glance whether a title can hold more than a name. Most do not."""
    return not title.replace(" ", "").isalnum() or "eaturing" in title


def _without_artist(title: str, by: str) -> str:
    """Drop the artist from a title such as a video has: "Gull - Gale"."""
    return both[2] if by and (both := _CREDIT.fullmatch(title)) and _compact(both[1]) == by else title


def _without_version(aside: re.Match[str]) -> str:
    """Drop an aside that names a version, but for what in it names a part: "(Part 1, Live)"."""
    return f" {' '.join(_PART.findall(aside[0]))} " if _VERSION.search(aside[0]) else aside[0]
