"""Players that record as firmware does, and syncs that are killed."""

import contextlib
from pathlib import Path
from types import SimpleNamespace

import pytest

from segue import commit
from segue._kernel import ffi, lib
from segue.history import REACTIONS
from segue.layout import FOLDER
from support.cards import Card


class Firmware(Card):
    def note(self, index, reaction, time=0):
        lib.segue_library_time(self.kernel, int(time))
        assert lib.segue_history_add(self.kernel, index, REACTIONS.index(reaction)) == 0
        self.save()

    def undo(self):
        assert lib.segue_history_undo(self.kernel) == 0
        self.save()

    def score(self, index):
        opinion = ffi.new("segue_opinion *")
        assert lib.segue_history_opinion(self.kernel, index, opinion) == 0
        return opinion.score

    def save(self):
        while lib.segue_history_step(self.kernel):
            pass
        assert self.kernel.error == 0


@contextlib.contextmanager
def firmware(folder: Path, own_diary: Path | None = None):
    """The kernel alone, on the files that `segue_file_name` names. Its writes reach the folder when the block ends."""
    paths = [folder / FOLDER / ffi.string(lib.segue_file_name(file)).decode() for file in range(lib.SEGUE_FILES)]
    paths[lib.SEGUE_FILE_OWN_DIARY] = own_diary or paths[lib.SEGUE_FILE_OWN_DIARY]
    card = Firmware([path.read_bytes() if path.exists() else b"" for path in paths]).open()
    yield card
    for file in {write[0] for write in card.journal if isinstance(write, tuple)}:
        assert len(card.files[file]) == paths[file].stat().st_size
        paths[file].write_bytes(card.files[file])


def plugin(player):
    """Rockbox's plugin, whose diary lies outside the music."""
    return firmware(player.music, player.folder / "segue" / "diary")


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_at(writes: int):
    """Stop the block half way through a write to a journal or a `.segue/`, after so many whole ones."""
    kill, write_at = SimpleNamespace(left=writes, happened=False), commit.write_at

    def dying(path, offset, data):
        if kill.left == 0:
            kill.happened = True
            write_at(path, offset, data[: len(data) // 2])
            raise Killed
        kill.left -= 1
        write_at(path, offset, data)

    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(Killed):
        patch.setattr(commit, "write_at", dying)
        yield kill
