"""The kernel, called as firmware calls it, with a meter on it.

`segue.Radio` reloads the history at each call in case another process has written it, and keeps a byte for each
song. A handheld does neither, so their cost must not be counted: this goes to the kernel itself.
"""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from segue import Ending, Reaction, Rules, layout
from segue.history import REACTIONS, kernel_play, kernel_time
from segue.reader import Export
from segue.tuner import Tuner
from segue_tools.emulator.devices import Cost, Job
from segue_tools.export.write import copy_of_export


@contextlib.contextmanager
def storage_for(library: Path | None, songs: int | None = None) -> Iterator[Path]:
    """Yield a temporary folder that holds a copy of the library's export, or else one of simulated songs."""
    if library:
        with copy_of_export(library) as copy:
            yield copy
        return
    from segue_tools.emulator.simulated import SONGS, write_simulated

    with tempfile.TemporaryDirectory(prefix="segue-emulator-", ignore_cleanup_errors=True) as name:
        write_simulated(Path(name), songs or SONGS)
        yield Path(name)


class Handheld:
    """Owns the export in `folder`, as a player owns its disk. Songs are numbers, as in C."""

    def __init__(self, folder: Path) -> None:
        self._export = Export(str(folder / layout.FOLDER), mapped=False)
        self._tuner: Tuner
        self.playing = 0
        self.relaxed = 0  # the gravest rule that the latest pick broke
        self._export.load_history(kernel_time())

    def close(self) -> None:
        self._export.close()

    def start(self, seed: int, random_seed: int | None = None) -> Cost:
        """Play this song, and find the first to follow it."""
        before = self._meter()
        self._tuner = Tuner(self._export, "", [seed], mood=None, rules=Rules(random_seed=random_seed), remember=True)
        self._tuner.drop_marks()
        self._begin(seed)
        self.up_next()
        return self._since(before, "seed")

    def advance(self, played_seconds: float, ending: Ending) -> tuple[Reaction, Cost]:
        """End this song, and play the next."""
        before = self._meter()
        self._export.tell_time(kernel_time())
        reaction = self._tuner.feedback(self.playing, *kernel_play(played_seconds, ending))
        self._begin(self._tuner.next())
        self.relaxed = self._tuner.settings.relaxed
        return REACTIONS[reaction], self._since(before, "press")

    def love(self) -> Cost:
        before = self._meter()
        self._judge("loved")
        return self._since(before, "press")

    def ban(self) -> Cost:
        """Ban this song, and play the next."""
        before = self._meter()
        self._judge("banned")
        self._begin(self._tuner.next())
        self.relaxed = self._tuner.settings.relaxed
        return self._since(before, "press")

    def work(self) -> Cost:
        """Run the background steps: they save the history, and find candidates for the next press."""
        before, steps = self._meter(), 0

        def step(tuner: Tuner) -> bool:
            nonlocal steps
            steps += 1
            return tuner.step()

        self._export.run(step, self._tuner)
        return self._since(before, "step", steps)

    def up_next(self) -> tuple[int, int]:
        """Return the next song if this one is played to its end, and if it is skipped early."""
        return self._tuner.peek()

    def forget_all(self) -> None:
        self._export.note(layout.NO_SONG, REACTIONS.index("forgotten"))
        self._export.save_history()

    def _judge(self, reaction: Reaction) -> None:
        self._tuner.steer(self.playing, REACTIONS.index(reaction))
        self._export.note(self.playing, REACTIONS.index(reaction))

    def _begin(self, song: int) -> None:
        self._export.song(song)  # a player must read its path
        self.playing, self.relaxed = song, 0

    def _meter(self) -> tuple[int, int, int, int]:
        storage = self._export.storage
        return self._export.kernel.compared, storage.reads, storage.bytes_read, storage.bytes_written

    def _since(self, before: tuple[int, int, int, int], job: Job, calls: int = 1) -> Cost:
        return Cost(job, calls, *((now - then) % (1 << 32) for now, then in zip(self._meter(), before, strict=True)))
