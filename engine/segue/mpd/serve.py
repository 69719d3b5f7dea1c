"""Staying connected to MPD until we are told to stop."""

import contextlib
import select
import signal
import socket
from collections.abc import Iterator, Sequence

from mpd import MPDError

from segue.errors import SegueError
from segue.mpd.address import Address
from segue.mpd.connection import Connection, connect
from segue.mpd.follower import Follower
from segue.mpd.report import Report

_FIRST_RETRY_SECONDS = 0.1
_LAST_RETRY_SECONDS = 5.0
_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def serve(addresses: Sequence[Address], follower: Follower, report: Report) -> None:
    """Run the radio until Ctrl-C or SIGTERM. MPD may start later than we do, and restart at any time."""
    joined = complained = False
    delay = _FIRST_RETRY_SECONDS
    with _alarm() as alarm:
        while True:
            mpd = None
            try:
                mpd = connect(addresses)
                if mpd.announce() and not joined:  # later, the other may be our own lost connection
                    raise SegueError(
                        f"Another Segue already feeds MPD at {mpd.address}. Stop that one first, or use --change."
                    )
                report.note(f"Following MPD at {mpd.address}. The radio goes on from the songs that you play.")
                follower.join(mpd)
                joined, complained, delay = True, False, _FIRST_RETRY_SECONDS
                return _follow(mpd, follower, alarm)
            except MPDError as error:
                if not complained:
                    report.note(f"Can't reach MPD at {' or '.join(map(str, addresses))}: {error}. Waiting for it.")
                complained = True
            finally:
                if mpd:
                    mpd.hang_up()
            if _rings(alarm, delay):
                return None
            delay = min(2 * delay, _LAST_RETRY_SECONDS)


def _follow(mpd: Connection, follower: Follower, alarm: socket.socket) -> None:
    while True:
        changed = mpd.wait(follower.patience(), alarm)
        if _rings(alarm, 0):
            return follower.leave(mpd)
        follower.step(mpd, changed)


def _rings(alarm: socket.socket, within: float) -> bool:
    return bool(select.select([alarm], [], [], within)[0])


@contextlib.contextmanager
def _alarm() -> Iterator[socket.socket]:
    """Make a socket that a signal makes readable, so that we stop between two commands.

    A second Ctrl-C does not wait.
    """
    alarm, bell = socket.socketpair()
    bell.setblocking(False)

    def heard(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    heeded = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]  # nohup ignores one
    handlers = {number: signal.signal(number, heard) for number in heeded}
    wakeup = signal.set_wakeup_fd(bell.fileno())
    with alarm, bell:
        try:
            yield alarm
        finally:
            signal.set_wakeup_fd(wakeup)
            for number, handler in handlers.items():
                signal.signal(number, handler)
