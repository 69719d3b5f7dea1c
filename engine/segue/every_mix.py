"""A mix to follow every song, for a player that can look mixes up but not search. The kernel's radio picks them."""

from collections.abc import Iterator, Sequence

from segue._kernel import ffi, lib
from segue.history import kernel_time
from segue.open_export import OpenExport


def mix_after_each(
    library: OpenExport, count: int, playable: Sequence[bool], *, christmas: bool
) -> Iterator[list[int]]:
    """Make a mix to follow each song in turn, as indexes, of the songs that are `playable`.

    It looks for candidates once, where other mixes look again after every third song. Its target stands still, so
    that would find little more, and take three times as long.
    """
    with library.lock:
        export = library.export()
        export.load_history(kernel_time())
        unmarked = bytes(0 if each else lib.SEGUE_MARK_OUT for each in playable)
        marks, memory, pick = ffi.new("uint8_t[]", unmarked), ffi.new("segue_radio_memory *"), ffi.new("uint32_t *")
        repeats = lib.SEGUE_RULE_VERSION  # a mix ends before it breaks this rule, or a graver one
        for seed in range(len(playable)):
            radio = lib.segue_radio_init(memory, ffi.sizeof("segue_radio_memory"), export.kernel, seed)
            if not radio:
                raise export.damaged()
            settings, songs = lib.segue_radio_settings(radio), list[int]()
            settings.marks, settings.random = marks, seed
            settings.allow |= lib.SEGUE_CHRISTMAS * christmas
            for turn in range(count):
                if status := lib.segue_radio_next(radio, pick):
                    if status != lib.SEGUE_ERR_EMPTY:
                        export.check(status)
                    break
                song = pick[0]
                marks[song] = 0  # for the next mix; this radio knows its songs without the mark
                if settings.relaxed >= repeats:
                    break
                songs.append(song)
                if not turn:  # the first pick made do with a few candidates
                    export.run(lib.segue_radio_fill, radio)
            yield songs
