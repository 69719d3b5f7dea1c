"""What segue.h promises a firmware author, and Python's engine does not lean on."""

import random

import numpy as np
import pytest

from segue._kernel import ffi, lib
from support import exports
from support.cards import Card

SONGS = 3000
MEMORY = ffi.sizeof("segue_radio_memory")


class Listening:
    def __init__(self, card, seed=7):
        self.card = card
        self.memory = ffi.new("segue_radio_memory *")
        self.radio = lib.segue_radio_init(self.memory, MEMORY, card.kernel, seed)

    def next(self):
        song = ffi.new("uint32_t *")
        status = lib.segue_radio_next(self.radio, song)
        return status or song[0]

    def work(self):
        while lib.segue_radio_step(self.radio):
            pass

    def hear(self, count):
        songs = []
        for turn in range(count):
            songs.append(self.next())
            assert lib.segue_radio_feedback(self.radio, songs[-1], 5000, turn % 3 == 0) > 0
            self.work()
        return songs

    def saved(self):
        return bytearray(ffi.buffer(self.memory, lib.segue_radio_save(self.radio)))

    def restore(self, saved):
        ffi.memmove(self.memory, saved, len(saved))
        self.radio = lib.segue_radio_restore(self.memory, MEMORY, self.card.kernel)
        return self.radio


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return exports.export(tmp_path_factory.mktemp("promises"), SONGS, reach=600)


@pytest.fixture
def card(folder):
    return Card.of(folder).open()


def test_short_reads_and_writes_change_nothing(folder, card):
    slow = Card.of(folder)
    slow.most = 37
    assert Listening(slow.open()).hear(6) == Listening(card).hear(6)
    assert slow.files == card.files


def test_nothing_touches_storage_while_it_sleeps(card):
    listening = Listening(card)
    listening.hear(1)
    card.kernel.asleep, calls = 1, card.calls
    songs = listening.hear(32)
    assert len(set(songs)) == 32 and min(songs) >= 0 and card.kernel.error == 0
    assert lib.segue_song_read(card.kernel, 0, ffi.new("segue_song *")) == lib.SEGUE_ERR_ASLEEP
    assert lib.segue_song_nearest(card.kernel, 0, ffi.new("segue_match[3]"), 3, 0) == lib.SEGUE_ERR_ASLEEP
    assert card.calls == calls
    card.kernel.asleep = 0
    listening.work()
    after_power_off = Card(card.files).open()
    assert lib.segue_history_describe(after_power_off.kernel).count == 33


def test_a_failed_call_may_be_tried_again(folder, card):
    listening = Listening(card)
    card.is_failing = True
    assert listening.next() == lib.SEGUE_ERR_READ
    card.is_failing = False
    assert listening.hear(5) == Listening(Card.of(folder).open()).hear(5)


def test_a_failed_write_waits_until_the_error_is_cleared(card):
    lib.segue_history_add(card.kernel, 5, lib.SEGUE_BANNED)
    card.is_failing = True
    assert lib.segue_history_step(card.kernel) == 0 and card.kernel.error == lib.SEGUE_ERR_WRITE
    card.is_failing = False
    assert lib.segue_history_step(card.kernel) == 0 and not card.journal
    card.kernel.error = 0
    assert lib.segue_history_step(card.kernel) == 1
    assert Card(card.files).open().opinions([5])[0][1] == lib.SEGUE_BANNED


def test_other_calls_between_steps_do_not_disturb_them(folder, card):
    quiet, busy = Listening(Card.of(folder).open()), Listening(card)
    for turn in range(6):
        assert busy.next() == quiet.next()
        quiet.work()
        steps = 0
        while lib.segue_radio_step(busy.radio):
            lib.segue_song_read(card.kernel, turn, ffi.new("segue_song *"))
            if (steps := steps + 1) == 9:
                lib.segue_song_nearest(card.kernel, 2000, ffi.new("segue_match[3]"), 3, 0)


def test_a_guest_who_leaves_brings_back_old_bans(folder, card):
    banned = Listening(Card.of(folder).open()).hear(4)
    for song in [*banned, *range(2000, 2100)]:  # enough to fold the bans into the table
        lib.segue_history_add(card.kernel, song, lib.SEGUE_BANNED)
    while lib.segue_history_step(card.kernel):
        pass
    listening = Listening(card)
    settings = lib.segue_radio_settings(listening.radio)
    settings.guest = 1
    assert listening.hear(1) == banned[:1]
    settings.guest = 0
    assert not set(listening.hear(20)) & set(banned)


def test_a_restored_radio_carries_on(card):
    listening = Listening(card)
    listening.hear(10)
    saved, after_power_off = listening.saved(), Listening(Card(card.files).open(), seed=0)
    assert after_power_off.restore(saved)
    assert after_power_off.hear(10) == listening.hear(10)


def test_any_changed_byte_voids_a_saved_radio(card):
    listening = Listening(card)
    saved = listening.saved()
    for at in [*range(64), *random.Random(0).sample(range(len(saved)), 100), len(saved) - 1]:
        assert not listening.restore(saved[:at] + bytes([saved[at] ^ 1]) + saved[at + 1 :])
    assert listening.restore(saved)


def test_a_radio_belongs_to_its_export(card, tmp_path):
    """Even when `.segue/` was made anew, and has the same generation."""
    listening = Listening(card)
    saved, generation = listening.saved(), card.kernel.generation
    card.files = Card.of(exports.export(tmp_path, 50)).files
    assert card.open().kernel.generation == generation
    assert listening.next() == lib.SEGUE_ERR_ARGUMENT
    assert not listening.restore(saved)


def test_a_radio_that_does_not_start_says_why(card):
    memory = ffi.cast("uint8_t *", owner := ffi.new("uint64_t[]", MEMORY))

    def why_not(place, size, seed=0):
        assert not lib.segue_radio_init(place, size, card.kernel, seed)
        return card.kernel.error

    assert why_not(memory, 1000) == why_not(memory + 1, MEMORY) == why_not(ffi.NULL, MEMORY) == lib.SEGUE_ERR_MEMORY
    assert why_not(memory, MEMORY, SONGS) == lib.SEGUE_ERR_NO_SONG
    assert lib.segue_radio_init(owner, MEMORY, card.kernel, 0)
    card.is_failing = True
    assert why_not(memory, MEMORY) == lib.SEGUE_ERR_READ
    card.kernel.asleep = 1
    assert why_not(memory, MEMORY) == lib.SEGUE_ERR_ASLEEP


@pytest.mark.parametrize("less", [1000, 4000, 5632])
def test_a_smaller_buffer_gives_the_same_songs_and_history(folder, card, less):
    small, size = Card.of(folder), ffi.sizeof("segue_library") - less
    ffi.buffer(small.kernel)[size:] = b"\xa5" * less
    assert lib.segue_library_open_sized(small.kernel, size, lib.read_at, small.handle) == 0
    assert lib.segue_history_open(small.kernel, lib.write_at, lib.sync_file) == 0
    assert Listening(small).hear(100) == Listening(card).hear(100)  # past a compaction
    assert (
        small.opinions(range(SONGS)) == Card(small.files).open().opinions(range(SONGS)) == card.opinions(range(SONGS))
    )
    assert ffi.buffer(small.kernel)[size:] == b"\xa5" * less
    assert lib.segue_library_open_sized(small.kernel, 6000, lib.read_at, small.handle) == lib.SEGUE_ERR_MEMORY


def test_a_small_radio_keeps_to_its_memory_and_is_restored_into_more_but_not_less(card):
    listening, size = Listening(card), 5000
    ffi.buffer(listening.memory)[size:] = b"\xa5" * (MEMORY - size)
    listening.radio = lib.segue_radio_init(listening.memory, size, card.kernel, 7)
    assert len(set(listening.hear(50))) == 50 and len(saved := listening.saved()) <= size
    assert ffi.buffer(listening.memory)[size:] == b"\xa5" * (MEMORY - size)
    assert listening.restore(saved) and not lib.segue_radio_restore(listening.memory, size - 500, card.kernel)


@pytest.mark.parametrize("count", [1, 10, 51, SONGS + 5])
def test_an_exact_search_ranks_as_numpy_does(card, count):
    profiles = np.zeros((SONGS, lib.SEGUE_PROFILE_BYTES), np.int8)
    for song, profile in enumerate(profiles):
        lib.segue_song_profile(card.kernel, song, ffi.from_buffer(profile))
    sound, hubs = profiles[:, :64].astype(np.int64), profiles[:, 64:66].copy().view("<u2")[:, 0]
    matches = np.zeros((count, 2), np.uint32)
    for seed in (0, 1234, SONGS - 1):
        distances = ((sound - sound[seed]) ** 2).sum(axis=1)
        ranked = [song for song in np.argsort(distances + hubs, kind="stable") if song != seed][:count]
        found = lib.segue_song_nearest(card.kernel, seed, ffi.from_buffer("segue_match[]", matches), count, 1)
        assert matches[:found].tolist() == [[song, distances[song]] for song in ranked]


@pytest.mark.parametrize(("ending", "searches"), [(lib.SEGUE_FINISHED, 10), (lib.SEGUE_SKIPPED, 30)])
def test_the_pool_is_refilled_every_third_song_or_at_each_of_a_run_of_skips(card, ending, searches):
    listening, searched = Listening(card), []
    for _ in range(33):
        lib.segue_radio_feedback(listening.radio, listening.next(), 5000, ending)
        before = card.kernel.compared
        listening.work()
        searched.append(card.kernel.compared - before > 160)
    assert sum(searched[3:]) == searches
