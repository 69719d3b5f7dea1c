"""What the radio prints: a line for each song and each ending, and notes on standard error."""

import math
import os
import signal
import sys
import time
from typing import TextIO

from segue.history import Ending, Reaction
from segue.song import Song
from segue.text import plain

_QUIET_SECONDS = 3600


class Report:
    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self._said: dict[str, float] = {}

    def began(self, song: Song, *, picked: bool, why: str | None) -> None:
        line = f"{'Radio' if picked else 'Yours'}: {song.name}" + (f" ({why})" if why else "")
        self._print(line, event="began", path=song.path, picked=picked, why=why)

    def ended(self, song: Song, position: float, ending: Ending, reaction: Reaction | None) -> None:
        """Report how a song ended. With no `reaction`, it could not be saved."""
        minutes, seconds = divmod(int(position), 60)
        line = f"  {ending} at {minutes}:{seconds:02}"
        if reaction and ending != "unplayable":
            line += f", counted as: {reaction}"
        self._print(line, event="ended", path=song.path, seconds=round(position, 1), ending=ending, reaction=reaction)

    def judged(self, song: Song, verdict: str) -> None:
        """Report a love or a ban from a client, or that one was "lifted"."""
        self._print(f"{verdict.capitalize()}: {song.name}", event="judged", path=song.path, verdict=verdict)

    def note(self, text: str) -> None:
        _write(text, sys.stderr)

    def note_once(self, text: str) -> None:
        """Report trouble that lasts, once an hour at most."""
        if time.monotonic() - self._said.get(text, -math.inf) > _QUIET_SECONDS:
            self._said[text] = time.monotonic()
            self.note(text)

    def _print(self, line: str, **event: object) -> None:
        if self._as_json:
            import json

            line = json.dumps(event)
        _write(line, sys.stdout)


def _write(line: str, stream: TextIO) -> None:
    try:
        print(plain(line), file=stream, flush=True)
    except OSError:  # nobody is reading any more, so leave as tidily as on Ctrl-C
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        signal.raise_signal(signal.SIGTERM)
