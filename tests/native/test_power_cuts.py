"""The power fails at every write. The old or the new library opens, and at most the last record is lost."""

import contextlib
import random
import shutil
from pathlib import Path

import pytest

import segue
from segue import adding, commit
from segue._kernel import lib
from segue.history import Play
from segue.reader import Export
from segue.verify import verify
from segue_tools.history.recorded import read_diary
from support import exports
from support.cards import Card, torn

SONGS = 1100  # with room for added songs, the history's table is four pieces
JUDGED = range(0, SONGS, 50)


def test_a_cut_in_an_append_or_a_fold(tmp_path):
    dice = random.Random(0)
    card = Card.of(exports.export(tmp_path, SONGS)).open()
    cuts = folds = 0
    for _ in range(230):
        files, before = [bytes(data) for data in card.files], card.opinions(JUDGED)
        if dice.random() < 0.05:
            lib.segue_history_undo(card.kernel)
        else:
            reaction = dice.randint(lib.SEGUE_EARLY_SKIP, lib.SEGUE_FORGOTTEN)
            assert lib.segue_history_add(card.kernel, dice.choice(JUDGED), reaction) == 0
        card.journal.clear()
        while lib.segue_history_step(card.kernel):
            pass
        after = card.opinions(JUDGED)
        writes = [entry for entry in card.journal if isinstance(entry, tuple)]
        for file, offset, data in writes:
            is_record = len(data) == 52
            folds += len(data) == 48
            if file >= lib.SEGUE_FILE_DIARY:  # which the next test cuts
                files[file] = card.files[file]
                continue
            for left in torn(files[file], offset, data, dice):
                survivor = Card([*files[:file], left, *files[file + 1 :]]).open()
                assert survivor.opinions(JUDGED) in ([before, after] if is_record else [after])
                if not is_record:
                    assert_it_carries_on(survivor)
                cuts += 1
            files[file] = left  # the last is the whole write
    assert folds == 2 and cuts > 1400


def test_a_cut_in_the_diary_loses_only_its_newest_entry(tmp_path):
    dice, diary = random.Random(0), lib.SEGUE_FILE_DIARY
    card = Card.of(exports.export(tmp_path)).open()

    def songs_in(data):
        (tmp_path / "diary").write_bytes(data[:16384])
        return [entry.song for entry in read_diary(tmp_path / "diary").entries]

    for song in range(36):
        before = bytes(card.files[diary][:65536])
        lib.segue_history_add(card.kernel, song, lib.SEGUE_PLAYED)
        lib.segue_history_step(card.kernel)
        _, offset, data = card.journal[-2]
        for left in torn(before, offset, data, dice):
            assert (kept := songs_in(left)) in (list(range(1, song + 1)), list(range(1, song + 2)))
            survivor = Card([*card.files[:diary], left + bytes(1 << 20), b""]).open()
            for later in (100, 101, 102):
                lib.segue_history_add(survivor.kernel, later, lib.SEGUE_PLAYED)
                lib.segue_history_step(survivor.kernel)
            assert songs_in(survivor.files[diary]) == [*kept, 101, 102, 103]


def assert_it_carries_on(card):
    assert lib.segue_history_add(card.kernel, JUDGED[1], lib.SEGUE_BANNED) == 0
    while lib.segue_history_step(card.kernel):
        pass
    assert card.kernel.error == 0 and Card(card.files).open().opinions(JUDGED) == card.opinions(JUDGED)


def test_a_fold_waits_for_the_medium_on_both_sides_of_its_header(tmp_path):
    """Else a cache could put the header down before the table, or a new record over one that is still needed."""
    card = Card.of(exports.export(tmp_path)).open()
    for song in range(100):
        lib.segue_history_add(card.kernel, song, lib.SEGUE_PLAYED)
    while lib.segue_history_step(card.kernel):
        pass
    sizes = [len(entry[2]) if isinstance(entry, tuple) else entry for entry in card.journal]
    assert sizes == [each for n in range(100) for each in (52, False, 32 * (n % 16 + 1), False)] + [4096] * 3 + [
        True,
        48,
        True,
    ]


def cuts_during(change, folder, monkeypatch):
    """Each state of `.segue/` that a cut may leave. Between writes, files may also be made and removed."""
    directory, write_at, dice, states = folder / ".segue", commit.write_at, random.Random(0), []

    def contents():
        return {path.name: path.read_bytes() for path in directory.iterdir()}

    def watched(path, offset, data):
        files, name = contents(), Path(path).name
        states.append(files)
        states.extend(files | {name: left} for left in torn(files.get(name, b""), offset, bytes(data), dice))
        write_at(path, offset, data)

    with monkeypatch.context() as patch:
        patch.setattr(commit, "write_at", watched)
        change()
    assert states[-1] == contents()  # nothing was written behind our back
    for files in states:
        shutil.rmtree(directory)
        directory.mkdir()
        for name, data in files.items():
            (directory / name).write_bytes(data)
        yield


def what_opens(folder):
    """Through Python, and through the kernel alone."""
    with segue.open(folder) as library:
        assert Card.of(folder).open().kernel.songs == len(library)
        assert library.model_bytes() == b"model" and library.weights_bytes() == b"weights"
        sounds = {song.path: library.sound(song) for song in library.songs()}
        opinions = {song.path: (each.score, each.banned) for song, each in library.history.opinions().items()}
        return sounds, opinions


def export(folder, numbers):
    exports.export(folder, [exports.details(number) for number in numbers], exports.sounds(200)[list(numbers)])


def add(folder, number):
    with contextlib.closing(Export(str(folder / ".segue"))) as opened:
        adding.append(opened, exports.details(number), exports.sounds(200)[number].tobytes())


@pytest.fixture
def used(tmp_path):
    """Both slots hold an export, and the live one has an added song and a history."""
    export(tmp_path, range(20))
    export(tmp_path, range(40))
    add(tmp_path, 150)
    with segue.open(tmp_path) as library:
        songs = library.songs()[20:]
        library.history.record(Play(songs[number % len(songs)], 300 * (number % 3)) for number in range(110))
        library.history.ban(songs[-1])
    return tmp_path


@pytest.mark.parametrize(
    "change", [lambda f: export(f, [150, *range(60, 10, -1)]), lambda f: add(f, 151)], ids=["export", "add"]
)
def test_a_cut_in_a_change(change, used, monkeypatch):
    old = what_opens(used)
    seen = []
    for number, _ in enumerate(cuts_during(lambda: change(used), used, monkeypatch)):
        seen.append(what_opens(used))
        if number % 5 == 0:  # and the next sync mends it
            export(used, [150, *range(15, 45)])
            assert verify(used) == [] and what_opens(used)[1] == old[1]
    new = seen[-1]
    assert new[0] != old[0] and new[1] == old[1] and len(old[1]) == 21
    assert all(state in (old, new) for state in seen) and old in seen and len(seen) > 25


def test_a_cut_in_the_first_export(tmp_path, monkeypatch):
    opened = []
    for _ in cuts_during(lambda: export(tmp_path, range(20)), tmp_path, monkeypatch):
        with contextlib.suppress(segue.LibraryError):  # there is no old library
            opened.append(len(what_opens(tmp_path)[0]))
    assert set(opened) == {20}
