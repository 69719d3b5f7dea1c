"""Finding a song by its path, or by a few words of its artist and title."""

import os
import re

from segue.errors import SongNotFoundError
from segue.reader import Export
from segue.song import Song
from segue.text import simplify, simplify_path

_AUDIO_SUFFIX = r"(?i)\.(?:aac|aif[fc]?|ape|flac|m4[ab]|mp[234c]|og[ag]|opus|wav|wma|wv)$"
_SHOWN = 4  # songs named when several match


def relative_to(music: str, path: str) -> str | None:
    """Return a file's path from the music folder, or None if it lies outside. Either may be reached through a link."""
    for resolve in (os.path.abspath, _resolve_folders, os.path.realpath):
        whole = resolve(path)
        for root in (os.path.join(music, ""), os.path.join(os.path.realpath(music), "")):
            if os.path.normcase(whole + os.sep).startswith(os.path.normcase(root)):
                return whole[len(root) :].replace(os.sep, "/")
    return None


def _resolve_folders(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def find(export: Export, music: str, name: str) -> int:
    if (index := export.index_of_path(name)) is not None:
        return index
    if os.path.isfile(name) or re.search(_AUDIO_SUFFIX, name):
        songs = _by_path(export, music, name)
        if not songs:
            raise SongNotFoundError(f"{name} is not in this library. If it is new, run `segue sync`.")
    else:
        ranked = _by_words(export, name)
        if not ranked:
            raise SongNotFoundError(f'No song matches "{name}". Try fewer words, or its path.')
        songs = [song for closeness, song in ranked if closeness == ranked[0][0]]
        if songs[0].artist and len({simplify(song.name) for song in songs}) == 1:
            del songs[1:]  # one song on several albums
    if len(songs) > 1:
        shown = "; ".join(map(_shown, songs[:_SHOWN])) + ("; and more" if len(songs) > _SHOWN else "")
        raise SongNotFoundError(f'{len(songs)} songs match "{name}": {shown}. Add a word, or give the path.')
    return songs[0].index


def _shown(song: Song) -> str:
    return song.path if simplify(song.title) in simplify(song.path) else f"{song.path} ({song.name})"


def search(export: Export, words: str, count: int) -> list[Song]:
    return [song for _, song in _by_words(export, words)[:count]]


def with_tag(songs: list[Song], tag: str, name: str) -> list[Song]:
    """Find the songs whose artist or album is this name, or else holds its words."""
    wanted = simplify(name) or name
    keys = {text: simplify(text) or text for text in {getattr(song, tag) for song in songs} if text}
    texts = {text for text, key in keys.items() if key == wanted} or {
        text for text, key in keys.items() if wanted and set(wanted.split()) <= set(key.split())
    }
    if not texts:
        raise SongNotFoundError(f'No {tag} matches "{name}". Try fewer words.')
    return sorted((song for song in songs if getattr(song, tag) in texts), key=lambda song: song.path)


def _by_path(export: Export, music: str, name: str) -> list[Song]:
    inside = None if "\0" in name else relative_to(music, name) or relative_to(os.path.dirname(export.directory), name)
    if inside and (index := export.index_of_path(inside)) is not None:
        return [export.song(index)]
    if os.path.isfile(name) and not inside:
        return []
    wanted = "/" + simplify_path(inside if inside and os.path.exists(name) else name).removeprefix("./")
    paths = {
        song: "/" + simplify_path(song.path) for song in export.holding(simplify(os.path.basename(wanted)).split())
    }
    whole = [song for song, path in paths.items() if path == wanted]
    return whole or [song for song, path in paths.items() if path.endswith(wanted) and not os.path.exists(name)]


def _by_words(export: Export, text: str) -> list[tuple[int, Song]]:
    words = simplify(text).split()
    if not words:  # a title such as "?" or "☃"
        return [(0, song) for song in export.holding([]) if text.strip() and text.strip() in song.name]
    ranked = [(closeness, song) for song in export.holding(words) if (closeness := _closeness(words, song))]
    return sorted(ranked, key=lambda pair: (-pair[0], pair[1].path))


def _closeness(words: list[str], song: Song) -> int:
    """Rate how well words name a song.

    4: the whole title. 3: whole words of the artist and title. 2: their beginnings. 1: anywhere. 0: no match.
    """
    title, artist = simplify(song.title).split(), simplify(song.artist).split()
    if set(words) <= {*title, *artist}:
        return 4 if title and set(title) <= set(words) else 3
    if all(any(name.startswith(word) for name in title + artist) for word in words):
        return 2
    everything = simplify(f"{song.name} {song.album} {song.path}")
    return all(word in everything for word in words)
