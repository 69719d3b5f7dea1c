"""Finding songs by path or by a few words, the songs of an artist or an album, and the files of a recording."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from segue import layout
from segue.errors import AmbiguousNameError, SongNotFoundError
from segue.reader import Export
from segue.song import Song
from segue.text import bare_name, run_together, simplify, simplify_path, spelling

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
    """Find the one song that answers to a path or to some words. Of several files that do, it is the best."""
    if (index := export.index_of_path(name)) is not None:
        return index
    return _meant(export, music, name)[0].index


def find_all(export: Export, music: str, name: str) -> list[Song]:
    """Find every file of the song that answers to a path or to some words, on any album and in any format."""
    index = export.index_of_path(name)
    if index is not None:
        songs = [export.song(index)]
    else:  # an album in one file stands for all its tracks
        inside = relative_to(music, name) if os.path.isfile(name) else None
        songs = (tracks_of(export, inside) if inside else []) or _meant(export, music, name)
    return list(dict.fromkeys(copy for song in songs for copy in copies(export, song)))


def _meant(export: Export, music: str, name: str) -> list[Song]:
    """List the files that answer to a name best. They must all be one song."""
    if os.path.isfile(name) or re.search(_AUDIO_SUFFIX, name):
        songs = _by_path(export, music, name)
        if not songs:
            raise SongNotFoundError(f"{name} is not in this library. If it is new, run `segue sync`.")
        songs = distinct = sorted(songs, key=lambda song: song.is_copy)
    else:
        ranked = _by_words(export, name)
        if not ranked:
            raise SongNotFoundError(f'No song matches "{name}". Try fewer words, or its path.')
        songs = distinct = _as_spelled(name, [song for rank, song in ranked if rank == ranked[0][0]])
        if _are_one_song(export, songs):
            distinct = songs[:1]
    distinct = _once_each(distinct)
    if len(distinct) > 1:
        choice = _choice(list(map(_shown, distinct[: _SHOWN + 1])))
        raise AmbiguousNameError(f'{len(distinct)} songs match "{name}": {choice}. Add a word, or give the path.')
    return songs


def _are_one_song(export: Export, songs: list[Song]) -> bool:
    """Tell whether these are one artist's song on several albums. Two "Intro"s are not, nor two tracks of an album."""
    if len({(_compact("".join(song.artists[:1])), spelling(song.title)) for song in songs}) > 1:
        return False
    works = {_keys(export, song)[1:] for song in songs}  # with their albums
    return all(work for _, work in works) and len(works) == len(dict(works))


def _as_spelled(text: str, songs: list[Song]) -> list[Song]:
    """Keep to the titles with just the accents that were typed, if only accents tell them from others."""
    typed = set(spelling(text).split())
    return [song for song in songs if typed.issuperset(spelling(song.title).split())] or songs


def _once_each(songs: Iterable[Song]) -> list[Song]:
    """Keep the first file of each recording."""
    first: dict[int, Song] = {}
    for song in songs:
        first.setdefault(song.recording, song)
    return list(first.values())


def _keys(export: Export, song: Song) -> tuple[int, int, int]:
    return layout.keys_of(export.profile(song.index))


def _shown(song: Song) -> str:
    return song.path if simplify(song.title) in simplify(song.path) else f"{song.path} ({song.name})"


def _choice(names: Sequence[str]) -> str:
    return "; ".join(names[:_SHOWN]) + ("; and more" if len(names) > _SHOWN else "")


def search(export: Export, words: str, count: int) -> list[Song]:
    return [song for _, song in _by_words(export, words)[:count]]


def copies(export: Export, song: Song) -> list[Song]:
    """List all the files of a song's recording, the best first."""
    exported, recording = export.header.songs, song.recording
    if song.index >= exported and recording != song.id:  # added since the export listed its copies
        indexes: Iterable[int] = range(export.kernel.songs)
    else:
        best = song.original
        pairs = zip(export.listed(layout.COPIES), export.listed(layout.ORIGINALS), strict=False)
        listed = [copy for copy, original in pairs if original == best]
        indexes = dict.fromkeys([best, *listed, *range(exported, export.kernel.songs)])
    files = [file for file in map(export.song, indexes) if file.recording == recording]
    return sorted(files, key=lambda file: (file.is_copy, file.path))


def by_artist(songs: Iterable[Song], name: str) -> list[Song]:
    """Find the recordings that credit this artist, or else an artist whose name holds these words."""
    credited = defaultdict(list)
    for song in songs:
        for artist in {song.artist, *song.artists} - {""}:
            credited[artist].append(song)
    wanted = _compact(name)
    artists = [artist for artist in credited if _compact(artist) == wanted]
    artists = artists or [artist for artist in credited if _holds(artist, name)]
    if not artists:
        raise SongNotFoundError(f'No artist matches "{name}". Try fewer words.')
    return _in_order(song for artist in artists for song in credited[artist])


def on_album(export: Export, name: str, artist: str = "") -> list[Song]:
    """Find the recordings on the one album that answers to a name, in which words of its artist may be.

    `artist` chooses, if several albums do.
    """
    named = defaultdict(list)
    for song in export.each_song():
        named[song.album].append(song)
    words = {*simplify(name).split(), name}
    likely = [album for album in named if album and not words.isdisjoint([album, *_searchable(album).split()])]
    albums = _albums(export, [song for album in likely for song in named[album]])
    found = (
        [label for label, songs in albums.items() if any(_compact(song.album) == _compact(name) for song in songs)]
        or [label for label in albums if set(simplify(label).split()) == words - {name}]
        or [label for label, songs in albums.items() if _holds(" ".join({label, *(s.album for s in songs)}), name)]
    )
    if not found:
        raise SongNotFoundError(f'No album matches "{name}". Try fewer words.')
    found = [label for label in found if _holds(label, artist)] or found
    if len(found) > 1:
        choice = _choice([f'"{label}"' for label in sorted(found)])
        raise AmbiguousNameError(f'{len(found)} albums match "{name}": {choice}. Name one of those.')
    return _in_order(albums[found[0]])


def _albums(export: Export, songs: Iterable[Song]) -> dict[str, list[Song]]:
    """Sort songs into albums, each under its artist and name; or its folder and name, if it is a compilation."""
    by_id = defaultdict(list)
    for song in songs:
        by_id[_keys(export, song)[1] or (song.artist, song.album)].append(song)
    albums: dict[str, list[Song]] = {}
    labels: dict[str, str] = {}
    for tracks in by_id.values():
        ((owner, count),) = Counter("".join(song.artists[:1]) for song in tracks).most_common(1)
        if not owner or 2 * count <= len(tracks):
            owner = posixpath.commonpath([posixpath.dirname(song.path) for song in tracks])
        label = " - ".join(filter(None, [owner, min(song.album for song in tracks)]))
        albums.setdefault(labels.setdefault(_compact(label), label), []).extend(tracks)  # it may be in two formats
    return albums


def _in_order(songs: Iterable[Song]) -> list[Song]:
    return sorted(_once_each(sorted(songs, key=lambda song: song.is_copy)), key=lambda song: song.path)


def _compact(name: str) -> str:
    return bare_name(name).replace(" ", "") or name


def _holds(text: str, words: str) -> bool:
    wanted = simplify(words).split()
    return bool(wanted) and set(wanted) <= set(_searchable(text).split())


def tracks_of(export: Export, path: str) -> list[Song]:
    """List in order the tracks that a CUE sheet gives a file, by the path of either."""
    near = export.holding([*simplify(path.rpartition("/")[0]).split(), "track0"])
    tracks = (song for song in near if song.file != song.path and path in (song.file, song.path.rpartition("/")[0]))
    return sorted(tracks, key=lambda song: song.path)


def _by_path(export: Export, music: str, name: str) -> list[Song]:
    inside = None if "\0" in name else relative_to(music, name) or relative_to(os.path.dirname(export.directory), name)
    if inside and (index := export.index_of_path(inside)) is not None:
        return [export.song(index)]
    if inside and os.path.isfile(name) and (tracks := tracks_of(export, inside)):
        return tracks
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
    # Format 1 spelled names out by simpler rules, which can sieve out only those in plain ASCII.
    songs = export.holding(words) if export.version > 1 else _holding_or_foreign(export, words)
    ranked = [(rank, song) for song in songs if (rank := closeness(words, *search_words(song)))]
    return sorted(ranked, key=lambda pair: (-pair[0], pair[1].is_copy, pair[1].path))


def _holding_or_foreign(export: Export, words: list[str]) -> set[Song]:
    foreign = (song for song in export.each_song() if not f"{song.name}{song.album}{song.path}".isascii())
    return {*export.holding(words), *foreign}


def search_words(song: Song) -> tuple[str, str, str]:
    """Simplify what a song is searched by: its title, its artists, and everything."""
    title = simplify(song.title)
    artists = _searchable(" ".join(dict.fromkeys([song.artist, *song.artists])))
    others = run_together(song.title)
    artists = " ".join([artists, *others])  # "sos" for S.O.S. is a whole word, but no part of the whole title
    return title, artists, " ".join([artists, title, _searchable(song.album), simplify(song.path)])


def _searchable(text: str) -> str:
    return " ".join([simplify(text), *run_together(text)])


def closeness(words: Sequence[str], title: str, artists: str, everything: str) -> int:
    """Rate how well simplified words name a song with these `search_words`.

    4: the whole title. 3: whole words of the artists and title. 2: their beginnings. 1: anywhere. 0: no match.
    """
    names = f"{title} {artists}".split()
    if set(words) <= set(names):
        return 4 if title and set(title.split()) <= set(words) else 3
    if all(any(name.startswith(word) for name in names) for word in words):
        return 2
    return all(word in everything for word in words)
