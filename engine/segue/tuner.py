"""The kernel's radio, set up on one export. Radios and playlists are both made from it."""

import os
import time
from array import array
from collections import Counter
from collections.abc import Sequence
from typing import Any

from segue import rules as rulebook
from segue._kernel import ffi, lib
from segue.history import opinion_of
from segue.layout import SOUND_BYTES, SOUND_LIMIT, keys_of
from segue.reader import Export
from segue.rules import ENERGY_MOODS, Mood, Rules

_ASIDE = 128  # a bit of the marks that the kernel leaves alone: out, but not by a filter
_MEAN_OF = 64  # songs; more add nothing to a mean


class Tuner:
    def __init__(
        self, export: Export, music: str, seeds: Sequence[int], *, mood: Mood | None, rules: Rules, remember: bool
    ) -> None:
        """Start a radio after the seeds, which count as just played unless they are many, as an artist's are."""
        self.export = export
        self._memory = ffi.new("segue_radio_memory *")
        self._out = ffi.new("uint32_t[2]")
        seed = seeds[0] if len(seeds) == 1 else lib.SEGUE_NO_SONG
        self.radio = lib.segue_radio_init(self._memory, ffi.sizeof("segue_radio_memory"), export.kernel, seed)
        if not self.radio:
            export.check(export.kernel.error)
        self.settings = lib.segue_radio_settings(self.radio)
        self.marks = rulebook.mark(export, music, rules, mood, self.radio)
        is_marked = lib.SEGUE_MARK_OUT in self.marks
        if is_marked:
            rulebook.let_copies_stand_in(export, self.marks, lambda song: remember and opinion_of(export, song).banned)
        self.settings.marks = self._marks_pointer = ffi.from_buffer("uint8_t[]", self.marks)
        self.settings.guest = not remember
        _apply(rules, self.settings)
        if mood in ENERGY_MOODS:
            export.prepare_for_filters()
            # The header says what is calm in the whole library, as it does for firmware. A part must be measured.
            is_whole = export.version > 1 and not any(rules.within) and not any(rules.outside) and not is_marked
            set_mood = lib.segue_radio_mood if is_whole else lib.segue_radio_fit_mood
            export.check(set_mood(self.radio, ENERGY_MOODS[mood]))
        self._caps = (rules.per_artist, rules.per_album)
        self._listed: Counter[tuple[int, int]] = Counter()  # by 0 and an artist's id, or 1 and an album's
        if len(seeds) > 1:
            self.aim(self.mean_sound(seeds))
            self.admit_kinds_of(seeds)
        elif seeds:
            self.marks[seed] |= lib.SEGUE_MARK_PLAYED

    def admit_kinds_of(self, seeds: Sequence[int]) -> None:
        """Let in Christmas songs, jingles, long sets or spoken ones when most of the seeds are such."""
        kinds = [lib.segue_profile_kinds(self.export.profile(index)) for index in seeds[:: len(seeds) // _MEAN_OF + 1]]
        for kind in (lib.SEGUE_JINGLES, lib.SEGUE_SETS, lib.SEGUE_CHRISTMAS, lib.SEGUE_SPOKEN):
            if 2 * sum(bool(each & kind) for each in kinds) >= len(kinds):
                self.settings.allow |= kind

    def allows(self, index: int) -> bool:
        """Tell whether the filters let a song in."""
        return bool(self.export.check(lib.segue_radio_allows(self.radio, index)))

    def mark_out(self, kinds: int = 0) -> None:
        """Mark every song that would never be picked, and those of these kinds, so that the marks tell the rest."""
        self.export.check(lib.segue_radio_mark_out(self.radio, kinds))

    def keep_energy(self, low: int, high: int) -> None:
        """Narrow the next picks to songs whose energy, from 0 to 255, is in this band. Aim again afterwards."""
        self.export.prepare_for_filters()
        self.export.check(lib.segue_radio_filter(self.radio, lib.SEGUE_ENERGY, lib.SEGUE_ONLY, max(low, 0), high))

    def mean_sound(self, songs: Sequence[int]) -> list[float]:
        some = songs[:: len(songs) // _MEAN_OF + 1]
        sounds = [array("b", self.export.profile(index)[:SOUND_BYTES]) for index in some]
        return [sum(values) / len(sounds) for values in zip(*sounds, strict=True)]

    def aim(self, sound: Sequence[float]) -> None:
        lib.segue_radio_aim(self.radio, [max(-SOUND_LIMIT, min(SOUND_LIMIT, round(value))) for value in sound])

    def next(self) -> int:
        self.export.check(lib.segue_radio_next(self.radio, self._out))
        return int(self._out[0])

    def peek(self) -> tuple[int, int]:
        self.export.check(lib.segue_radio_peek(self.radio, self._out, self._out + 1))
        return self._out[0], self._out[1]

    def play(self, index: int) -> None:
        self.export.check(lib.segue_radio_play(self.radio, index))

    def steer(self, index: int, reaction: int) -> None:
        self.export.check(lib.segue_radio_steer(self.radio, index, reaction))

    def feedback(self, index: int, played_ms: int, ending: int) -> int:
        """Say how a song ended, and return the reaction. The history notes it in memory only."""
        return self.export.check(lib.segue_radio_feedback(self.radio, index, played_ms, ending))

    def step(self) -> bool:
        """Take one of firmware's background steps, and tell whether there are more. It takes no write lock."""
        return bool(lib.segue_radio_step(self.radio))

    def drop_marks(self) -> None:
        """Go on without a byte for each song, as a small player does."""
        self.settings.marks = ffi.NULL

    def set_aside(self, index: int) -> None:
        if not self.marks[index] & lib.SEGUE_MARK_OUT:
            self.marks[index] |= lib.SEGUE_MARK_OUT | _ASIDE

    def bring_back(self, index: int) -> None:
        if self.marks[index] & _ASIDE:
            self.marks[index] &= ~(lib.SEGUE_MARK_OUT | _ASIDE)
            self.steer(index, lib.SEGUE_NOTHING)  # it may have left the pool, so look again

    def mix_one(self, *, strict: bool = False) -> int | None:
        """Pick the next song of a mix, or None when it would have to repeat or, if `strict`, to bend any rule."""
        while True:
            before = bytes(ffi.buffer(self._memory)) if strict or any(self._caps) else b""
            made = lib.segue_radio_mix(self.radio, self._out, 1)
            if made == lib.SEGUE_ERR_EMPTY or not self.export.check(made):
                return None
            index, bent = int(self._out[0]), strict and self.settings.relaxed
            if not bent and self.count(index):
                return index
            ffi.memmove(self._memory, before, len(before))  # as if it had never been picked
            self.marks[index] = self.marks[index] & ~lib.SEGUE_MARK_PLAYED if bent else lib.SEGUE_MARK_OUT
            if bent:
                return None

    def leap(self, landing: int, count: int, *, may_bend: bool) -> list[int]:
        """Pick up to `count` unplayed songs that sound like the landing, for a shuffle. Call `mark_out` first."""
        songs = ffi.new("uint32_t[]", count)
        made = self.export.check(lib.segue_radio_leap(self.radio, landing, may_bend, songs, count))
        picked: list[int] = ffi.unpack(songs, made)
        return picked

    @property
    def has_caps(self) -> bool:
        return any(self._caps)

    def count(self, index: int) -> bool:
        """Count a song towards the caps on its artist and album. Returns False, and counts nothing, if one is full."""
        if not any(self._caps):
            return True
        ids = zip(self._caps, keys_of(self.export.profile(index))[:2], strict=True)
        capped = {(kind, id): cap for kind, (cap, id) in enumerate(ids) if cap and id}
        if any(self._listed[key] >= cap for key, cap in capped.items()):
            return False
        self._listed.update(capped.keys())
        return True


def _apply(rules: Rules, settings: Any) -> None:
    settings.random = (int.from_bytes(os.urandom(4)) if rules.random_seed is None else rules.random_seed) & 0xFFFFFFFF
    if rules.variety is not None:
        if not 0 <= rules.variety <= 1:
            raise ValueError(f"variety must be from 0 to 1, not {rules.variety}")
        settings.variety = round(rules.variety * 255)
    for name, gap in (("artist_gap", rules.artist_gap), ("album_gap", rules.album_gap)):
        if gap is not None:
            if not 0 <= gap <= lib.SEGUE_MAX_GAP:
                raise ValueError(f"{name} must be from 0 to {lib.SEGUE_MAX_GAP}, not {gap}")
            setattr(settings, name, gap)
    for name, cap in (("per_artist", rules.per_artist), ("per_album", rules.per_album)):
        if cap is not None and cap < 1:
            raise ValueError(f"{name} must be 1 or more, not {cap}")
    if rules.any_length:
        settings.allow |= lib.SEGUE_JINGLES | lib.SEGUE_SETS
    if rules.spoken:
        settings.allow |= lib.SEGUE_SPOKEN
    settings.allow = settings.allow & ~lib.SEGUE_CUE_TRACKS | rules.cue_tracks * lib.SEGUE_CUE_TRACKS
    if time.localtime().tm_mon == 12 if rules.christmas is None else rules.christmas:
        settings.allow |= lib.SEGUE_CHRISTMAS
