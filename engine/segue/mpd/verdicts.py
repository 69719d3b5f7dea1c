"""Loves and bans from any MPD client: the "like" and "rating" stickers, and stored playlists named Love or Ban.

MPD holds only how things stand. So what was last seen is kept in `.segue/`, and only a change is a verdict:
an old sticker never undoes a later `segue love`.
"""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Literal

from mpd import CommandError

from segue.layout import FOLDER
from segue.library import Library
from segue.mpd.connection import Connection
from segue.mpd.roots import Roots
from segue.radio import Radio
from segue.song import Song

Verdict = Literal["loved", "banned", "lifted"]
Seen = dict[str, dict[str, Verdict]]  # by sticker or playlist, then by URI

_RECORD = "mpd.json"
_STICKERS: dict[str, Callable[[float], Verdict]] = {
    "like": lambda value: "loved" if value == 2 else "banned" if value == 0 else "lifted",  # as myMPD writes it
    "rating": lambda value: "loved" if 8 <= value <= 10 else "banned" if 0 < value <= 2 else "lifted",  # two to a star
}
_PLAYLISTS: dict[str, Verdict] = {
    **dict.fromkeys(("love", "loved", "like", "liked"), "loved"),
    **dict.fromkeys(("ban", "banned"), "banned"),
}
_STEERING = 3  # more verdicts at once are housekeeping, and do not turn the radio


class Verdicts:
    def __init__(self, library: Library, roots: Roots, *, remember: bool) -> None:
        self._library = library
        self._roots = roots
        self._remember = remember
        self._path = os.path.join(library.folder, FOLDER, _RECORD)
        self._seen = self._load() if remember else None  # None: MPD has never been looked at
        self._strangers: dict[str, int] = {}  # URIs that are no song, with the export that lacked them

    def take_in(self, mpd: Connection, radio: Radio | None, *, live: bool) -> Iterator[tuple[Song, Verdict]]:
        """Give the verdicts that have changed in MPD, and yield each. They are `live` if MPD has just told of them."""
        now, first, seen = _read(mpd), self._seen is None, self._seen or {}
        changes = []
        for source, verdicts in now.items():
            before = seen.setdefault(source, {})
            # Stickers that went while we were away may have gone with MPD's database, not by the listener's wish.
            gone: dict[str, Verdict] = dict.fromkeys(before if live or source not in _STICKERS else (), "lifted")
            changes += [
                (before, *pair) for pair in (gone | verdicts).items() if pair[1] != before.get(pair[0], "lifted")
            ]
        self._seen, changed = seen, first
        for before, uri, verdict in changes:
            if not (song := self._song(mpd, uri)):
                continue
            old = before.get(uri)
            held = verdict == "lifted" and any(other.get(uri) == old for other in now.values())
            steered = radio if live and len(changes) <= _STEERING else None
            given = not held and self._give(song, verdict, old, steered, overrules=not first)
            before[uri], changed = verdict, True
            if given:
                yield song, verdict
        if changed and self._remember:
            self._save()

    def _give(self, song: Song, verdict: Verdict, old: Verdict | None, radio: Radio | None, *, overrules: bool) -> bool:
        """Give one verdict, unless it would change nothing. Returns whether it did."""
        history = self._library.history
        opinion = history.opinion(song) if self._remember else None
        current = opinion and ("loved" if opinion.loved else "banned" if opinion.banned else None)
        if verdict == "lifted":
            if lifts := current == old:
                history.lift(song)
            return lifts
        judge = radio or (history if self._remember else None)
        if judge is None or current == verdict or (current and not overrules):
            return False
        judge.love(song) if verdict == "loved" else judge.ban(song)
        return True

    def _song(self, mpd: Connection, uri: str) -> Song | None:
        """Find a song that both MPD and the library have."""
        generation = self._library.generation
        if self._strangers.get(uri) == generation or (duration := mpd.duration_of(uri)) is None:
            return None
        if not (song := self._roots.song(uri, duration)):
            self._strangers[uri] = generation
        return song

    def _load(self) -> Seen | None:
        if not os.path.exists(self._path):
            return None
        import json

        with contextlib.suppress(OSError, ValueError, TypeError, AttributeError), open(self._path, "rb") as file:
            return {source: dict(verdicts) for source, verdicts in json.load(file).items()}
        return None  # a torn record: as on a first look, verdicts already given stand

    def _save(self) -> None:
        import json

        # Where it can't be written neither can the history, and that is reported.
        with contextlib.suppress(OSError), open(self._path, "w", encoding="ascii") as file:
            json.dump(self._seen, file)


def _read(mpd: Connection) -> Seen:
    """Read what each sticker and playlist says. Those that MPD lacks, or does not let us see, are absent."""
    now: Seen = {}
    for name, verdict_of in _STICKERS.items() if "sticker" in mpd.allowed else ():
        with contextlib.suppress(CommandError):
            found = mpd.sticker_find("song", "", name)
            now[name] = {each["file"]: verdict_of(_number(each["sticker"].partition("=")[2])) for each in found}
    with contextlib.suppress(CommandError):
        for name in (each["playlist"] for each in mpd.listplaylists()):
            if verdict := _PLAYLISTS.get(name.casefold()):
                now[f"playlist {name}"] = dict.fromkeys(mpd.listplaylist(name), verdict)
    return now


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return -1
