"""A running radio's mood and filters. Any client changes them with a message on MPD's channel "segue"."""

import os
import shlex
import time
from typing import Any

from mpd import CommandError

from segue.errors import SegueError
from segue.filters import ReadPlaylist, Typed, as_arguments, rules_from
from segue.library import Library
from segue.mpd.connection import CHANNEL, Connection
from segue.mpd.options import parse_message, typed_filters
from segue.radio import Radio
from segue.song import Song

_ANSWERS = "segue-answers"  # a channel
_REFUSED = "The radio stays as it was, and its own output says why. Perhaps that would leave no song."
_ANSWER_SECONDS = 30
_PLAYLIST_SUFFIXES = (".m3u", ".m3u8", ".pls")


class Dial:
    def __init__(self, library: Library, typed: Typed, read_playlist: ReadPlaylist, *, remember: bool) -> None:
        self.library = library
        self.remember = remember
        self._read_playlist = read_playlist
        self._typed = typed
        self._rules = rules_from(library, typed, read_playlist)

    def __str__(self) -> str:
        return f"The radio now keeps to: {shlex.join(as_arguments(self._typed)) or 'no mood or filter'}"

    def tune(self, seed: Song | None) -> Radio:
        return self.library.radio(seed, mood=self._typed.get("mood"), rules=self._rules, remember=self.remember)

    def change(self, message: str, radio: Radio | None) -> None:
        """Put the mood and filters of a message in place of their namesakes, for this radio and later ones."""
        options = parse_message(message)
        given = typed_filters(options)
        for place in (*given.get("within", ()), *given.get("outside", ())):
            if os.path.isfile(place) and not place.lower().endswith(_PLAYLIST_SUFFIXES):  # any client may have sent it
                raise SegueError(f"{place} is not named as a playlist.")
        typed: dict[str, Any] = given if options.clear else {**self._typed, **given}
        rules = rules_from(self.library, typed, self._read_playlist)
        (radio or self.tune(None)).change(mood=typed.get("mood"), rules=rules)
        self._typed, self._rules = typed, rules


def answer(mpd: Connection, dial: Dial | None) -> None:
    """Tell whoever is waiting how the dial now stands, or with None, that it was not changed.

    The reason stays here, since it may quote one of this machine's files.
    """
    try:
        mpd.sendmessage(_ANSWERS, str(dial)[:1000].replace("\n", " ") if dial else _REFUSED)
    except CommandError:
        return  # nobody is waiting


def send_change(mpd: Connection, typed: Typed, *, clear: bool) -> str:
    """Give the running radio a mood or filters, and return its answer."""
    message = shlex.join(["--clear"] * clear + as_arguments(typed))
    if "\n" in message:
        raise SegueError("MPD can't pass on a filter with a line break in it.")
    if CHANNEL not in mpd.channels():
        raise SegueError(f"No radio is feeding MPD at {mpd.address}. Start one with the same command, less --change.")
    mpd.subscribe(_ANSWERS)
    mpd.sendmessage(CHANNEL, message)
    deadline = time.monotonic() + _ANSWER_SECONDS
    while not (answers := mpd.readmessages()):
        if time.monotonic() > deadline:
            raise SegueError("The radio did not answer. If it was started before an upgrade, start it again.")
        mpd.wait(1)
    if (text := str(answers[0]["message"])) == _REFUSED:
        raise SegueError(text)
    return text
