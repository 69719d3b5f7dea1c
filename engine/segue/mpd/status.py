"""MPD at one moment."""

from collections.abc import Sequence
from typing import NamedTuple


class Status(NamedTuple):
    """An entry is the id that MPD gives a song in its queue. Ids hold only until MPD restarts."""

    at: float = 0  # monotonic seconds
    wall_time: float = 0  # unlike `at`, it runs on while this machine sleeps
    state: str = "stop"  # or "play", "pause"
    queue: Sequence[int] = ()
    entry: int | None = None  # a stop keeps it; running off the end of the queue does not
    next_entry: int | None = None
    uri: str = ""
    start: float | None = None  # of the entry within its file, if it is only a part, such as a track of a CUE sheet
    elapsed: float = 0
    duration: float = 0  # 0 when unknown
    sounding: bool = False  # the song has been opened, and the output works
    error: str = ""  # it names the file, and lasts until the next song is started
    crossfade: float = 0
    random: bool = False
    loops: bool = False  # the whole queue repeats

    @property
    def stopped(self) -> bool:
        return self.state == "stop"

    @property
    def is_stream(self) -> bool:
        return "://" in self.uri

    @property
    def ahead(self) -> Sequence[int]:
        """The entries listed after the current one."""
        return () if self.entry is None else self.queue[self.queue.index(self.entry) + 1 :]

    def position_at(self, time: float) -> float:
        """Work out how far the song has got by then, if it was left alone."""
        return self.elapsed + (time - self.at if self.state == "play" and self.sounding else 0)
