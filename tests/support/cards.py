"""The kernel called as firmware calls it, over files in memory; and what a power cut leaves of a write."""

from segue._kernel import ffi, lib
from segue.layout import FOLDER, SECTOR
from segue.reader import Storage


class Card(Storage):
    """`journal` lists each write as (file, offset, bytes), and each sync as its `wait`."""

    def __init__(self, files):
        super().__init__("")
        self.files = [bytearray(data) for data in files]
        self.journal = []
        self.most = 1 << 30  # bytes moved in one call
        self.is_failing = False
        self.calls = 0
        self.kernel = ffi.new("segue_library *")

    @classmethod
    def of(cls, folder):
        paths = (folder / FOLDER / ffi.string(lib.segue_file_name(file)).decode() for file in range(lib.SEGUE_FILES))
        return cls([path.read_bytes() if path.exists() else b"" for path in paths])

    def open(self):
        assert lib.segue_library_open(self.kernel, lib.read_at, self.handle) == 0
        assert lib.segue_history_open(self.kernel, lib.write_at, lib.sync_file) == 0
        return self

    def _touch(self):
        self.calls += 1
        if self.is_failing:
            raise OSError("the card is failing")

    def read(self, file, offset, buffer):
        self._touch()
        data = self.files[file][offset : offset + min(len(buffer), self.most)]
        buffer[: len(data)] = data
        return len(data)

    def write(self, file, offset, data):
        self._touch()
        data = bytes(data)[: self.most]
        self.files[file][offset : offset + len(data)] = data
        self.journal.append((file, offset, data))
        return len(data)

    def sync(self, wait):
        self._touch()
        self.journal.append(wait)

    def opinions(self, songs):
        opinion = ffi.new("segue_opinion *")
        found, now = [], lib.segue_history_describe(self.kernel).tick
        for song in songs:
            assert lib.segue_history_opinion(self.kernel, song, opinion) == 0
            last_played = now - opinion.age if opinion.age >= 0 else None
            found.append((opinion.last_score, opinion.verdict, last_played))
        return found


def torn(old, offset, data, dice):
    """What a file may hold when the power fails during this write.

    Some of its sectors are written. One more may be half written, erased or noise, all through its 512 bytes.
    """
    new = bytearray(old.ljust(offset + len(data), b"\0"))
    new[offset : offset + len(data)] = data
    sectors = range(offset // SECTOR * SECTOR, offset + len(data), SECTOR)
    for at in sorted({*sectors[:1], *sectors[-1:], *dice.sample(sectors, min(2, len(sectors)))}):
        size = len(new[at : at + SECTOR])
        some = dice.randrange(1, max(2, min(size, offset + len(data) - at)))
        for sector in (new[at : at + some] + old[at + some : at + size], b"\xff" * size, dice.randbytes(size)):
            yield bytes(new[:at] + sector + old[at + size :])
        yield bytes(new[:at] + old[at : at + size].ljust(size, b"\0") + new[at + size :])  # out of order
    yield bytes(old)
    yield bytes(new)
