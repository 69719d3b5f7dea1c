"""The order of a smart shuffle: a short run of songs that sound alike, then a leap to anywhere."""

import random
from collections.abc import Iterator

from segue._kernel import lib
from segue.rules import unmarked
from segue.tuner import Tuner

_RUN = 4  # songs that flow into each other before a leap
_MOST_PATIENCE = 64  # landings in a row with no song that keeps the rules, before one may bend them
_TAKEN = lib.SEGUE_MARK_OUT | lib.SEGUE_MARK_PLAYED


def shuffled(tuner: Tuner) -> Iterator[int]:
    """Yield each song that may play, once. Spacing gives way before any is left out."""
    dice = random.Random(tuner.settings.random)
    waiting, marks = _playable(tuner, dice), tuner.marks
    patience, failures = _MOST_PATIENCE, 0
    while waiting:
        place = int(dice.random() * len(waiting))
        landing = waiting[place]
        if marks[landing] & _TAKEN:
            waiting[place] = waiting[-1]
            waiting.pop()
            continue
        may_bend = failures >= patience
        run = tuner.leap(landing, 1 if may_bend and patience > 1 else _RUN, may_bend=may_bend)
        if may_bend and not run:  # it was banned meanwhile, say
            marks[landing] |= lib.SEGUE_MARK_OUT
        if run:
            # Patience wears thin where nothing keeps the rules, as in a library of one artist.
            patience = max(patience // 2, 1) if may_bend else _MOST_PATIENCE
        failures = 0 if run else failures + 1
        yield from run


def _playable(tuner: Tuner, dice: random.Random) -> list[int]:
    """Mark out every song that is not to be in the shuffle, and list the rest."""
    filtered = bytes(tuner.marks)
    tuner.mark_out(~tuner.settings.allow & 0xFF)
    if not (songs := unmarked(tuner.marks)):  # a library of nothing but short songs is still shuffled
        tuner.marks[:] = filtered
        tuner.settings.allow |= 0xFF & ~lib.SEGUE_CUE_TRACKS
        tuner.mark_out(~tuner.settings.allow & 0xFF)
        songs = unmarked(tuner.marks)
    if tuner.has_caps:
        for song in dice.sample(songs, len(songs)):
            if not tuner.count(song):
                tuner.marks[song] |= lib.SEGUE_MARK_OUT
    return songs
