"""Names for the corners of a library, which tell what is inside on a screen of 20 characters."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median, quantiles

from segue import Song
from segue.words import STYLE_WORDS, typical_words
from segue_tools.labels.sets import top_folders
from segue_tools.mixes.saved import name_key

SCREEN = 20  # characters

_SAMPLE = 500  # songs that name a corner
_CLEAR, _VAGUE = 0.6, 0.3  # of a corner's songs, that its one or two subjects cover
_TAGGED = 0.3  # of a corner's songs, for their genres to speak for the rest
_NOTABLE = 0.1  # of a corner's songs, for an artist or a lesser genre to tell it from its rivals
_ENERGY_APART, _TEMPO_APART = 0.05, 10  # between two corners' medians, for a listener to hear it


@dataclass(frozen=True)
class _Corner:
    songs: Sequence[Song]
    subjects: list[str]  # the one or two things that most of its songs are
    genres: list[str]  # the commonest in its tags
    words: list[str]
    energy: float
    tempo: float


def name_corners(corners: Sequence[Sequence[Song]], library: Sequence[Song], taken: Collection[str]) -> list[str]:
    """Name each corner, as in "Calm Jazz", "Rock & Metal" or "Techno - Orbital". No name is one that is `taken`."""
    others = _sample(library)
    calm, _, lively = quantiles([song.energy for song in others] * 2)  # twice, since it needs two
    every = [*others, *(song for songs in corners for song in _sample(songs))]
    folders = dict(zip(every, top_folders([song.path for song in every]), strict=True))
    found = [_describe(_sample(songs), folders) for songs in corners]
    used, names = set(map(name_key, taken)), {}
    for number in sorted(range(len(found)), key=lambda number: -len(corners[number])):
        corner = found[number]
        rivals = [other for other in found if other is not corner and other.subjects[:1] == corner.subjects[:1]]
        mood = "Calm" if corner.energy < calm else "Lively" if corner.energy > lively else ""
        choices = _choices(corner, rivals, mood)
        names[number] = next(name for name in choices if len(name) <= SCREEN and name_key(name) not in used)
        used.add(name_key(names[number]))
    return [names[number] for number in range(len(found))]


def about(songs: Sequence[Song]) -> str:
    """Say in a few words what a corner holds."""
    artists = [artist for artist, _ in _commonest(song.artist for song in _sample(songs))[:3]]
    return f"{len(songs):,} songs" + (f", by {', '.join(artists)}" if artists else "")


def _sample(songs: Sequence[Song]) -> Sequence[Song]:
    return songs[:: len(songs) // _SAMPLE + 1]


def _describe(songs: Sequence[Song], folders: dict[Song, tuple[str, ...]]) -> _Corner:
    words = [word.title() for word in typical_words(songs)]
    styles = [word for word in words if word.lower() in STYLE_WORDS]
    tagged = [song for song in songs if song.genre and not song.genre_is_guess]
    genres = [genre for song in tagged for genre in song.genre.split(";")]
    speaking = max(len(tagged), _TAGGED * len(songs))
    subjects = (
        _leaders(genres, _CLEAR * speaking)
        or _leaders((song.artist for song in songs), _CLEAR * len(songs))
        or _leaders((folder for song in songs for folder in folders[song]), _CLEAR * len(songs))
        or _leaders(genres, _VAGUE * speaking)
        or styles[:2]
        or _leaders((genre for song in songs for genre in song.genre.split(";")), _VAGUE * len(songs))
    )
    common = [genre for genre, count in _commonest(genres) if count >= _NOTABLE * speaking]
    subjects, common = ([name[:1].upper() + name[1:] for name in names] for names in (subjects, common))
    energy, tempo = median(song.energy for song in songs), median([song.tempo for song in songs if song.tempo] or [0])
    return _Corner(songs, subjects, common, [word for word in words if word not in styles], energy, tempo)


def _choices(corner: _Corner, rivals: Sequence[_Corner], mood: str) -> Iterator[str]:
    """Yield names for a corner, the most telling first. Its `rivals` have the same main subject."""
    counts = _commonest(song.artist for song in corner.songs)
    artists = [artist for artist, _ in counts] or [corner.songs[0].title]
    main = [artist for artist, count in counts if count >= _NOTABLE * len(corner.songs)]
    subject = _cut(corner.subjects[0]) if corner.subjects else ""
    if subject:
        both = " & ".join(corner.subjects)
        if all(rival.subjects != corner.subjects for rival in rivals):
            yield from (f"{mood} {both}".strip(), both)
        yield from (f"{quality} {subject}" for quality in _qualities(corner, rivals, mood))
        yield subject
        yield from (f"{subject} - {artist}" for artist in main if artist != subject)
        yield from (f"Like {artist}" for artist in main)
        yield from (f"{subject} & {genre}" for genre in corner.genres if genre != subject)
        yield f"More {subject}"
    else:
        yield from (f"{mood} {word}".strip() for word in corner.words)
    likes = [f"Like {artist}" for artist in artists[:5]]
    yield from likes
    yield from map(_cut, likes[:1])
    yield from (f"{_cut(subject or 'Mix', SCREEN - 4)} {number}" for number in itertools.count(2))


def _qualities(corner: _Corner, rivals: Sequence[_Corner], mood: str) -> Iterator[str]:
    """Yield the words that set a corner apart from its rivals."""
    yield from (word for word in corner.words if not any(word in rival.words for rival in rivals))
    if not rivals:
        yield from filter(None, [mood])
        return
    if mood != "Lively" and all(corner.energy < rival.energy - _ENERGY_APART for rival in rivals):
        yield "Calm" if mood else "Softer"
    if mood != "Calm" and all(corner.energy > rival.energy + _ENERGY_APART for rival in rivals):
        yield "Lively" if mood else "Bolder"
    decades = (f"{song.year // 10 % 10}0s" for song in corner.songs if song.year >= 1930)
    yield from (decade for decade, count in _commonest(decades)[:1] if count >= _CLEAR * len(corner.songs))
    if corner.tempo and all(corner.tempo < rival.tempo - _TEMPO_APART for rival in rivals):
        yield "Slow"
    if all(corner.tempo > rival.tempo + _TEMPO_APART for rival in rivals):
        yield "Fast"
    yield from filter(None, [mood])


def _leaders(names: Iterable[str], enough: float) -> list[str]:
    """List the commonest name, and the next if it has over half as many, provided that they make `enough` together."""
    commonest = _commonest(names)[:2]
    leaders = {name: count for name, count in commonest if 2 * count > commonest[0][1]}
    return list(leaders) if sum(leaders.values()) >= enough else []


def _commonest(names: Iterable[str]) -> list[tuple[str, int]]:
    return Counter(filter(None, (" ".join(name.split()) for name in names))).most_common()


def _cut(name: str, room: int = SCREEN) -> str:
    """Cut a name to as many whole words as there is room for."""
    fitting = re.match(rf".{{1,{room}}}(?=\s|$)", name)
    return (fitting[0] if fitting else name[:room]).strip()
