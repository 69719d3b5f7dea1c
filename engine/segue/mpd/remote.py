"""Short visits to MPD by other commands: which song is playing, and putting a playlist in the queue."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mpd import CommandError, FailureResponseCode, MPDError

from segue.errors import SegueError, SongNotFoundError
from segue.library import Library
from segue.mpd.address import Address, addresses
from segue.mpd.connection import Connection, connect
from segue.mpd.roots import Roots
from segue.song import Song


class Queued(NamedTuple):
    songs: list[Song]
    lacking: list[Song]  # not in MPD's database
    first: int  # the first one's place in the queue, from 1 as mpc counts
    playing: bool


@contextlib.contextmanager
def visiting(places: Sequence[Address] = (), *, only_reads: bool = False) -> Iterator[Connection]:
    """Connect for the length of a block, by default to the MPD that mpc would. Its failures become SegueError."""
    places = places or addresses(None, None)
    try:
        mpd = connect(places, only_reads=only_reads)
        try:
            yield mpd
        finally:
            mpd.hang_up()
    except CommandError as error:
        raise SegueError(f"MPD refused: {error.msg}.") from error
    except MPDError as error:
        where = " or ".join(map(str, places))
        raise SegueError(f"Can't reach MPD at {where}: {error}. Start it, or set MPD_HOST.") from error


def playing_song(library: Library) -> Song:
    """Find the song that MPD is playing, or has paused."""
    with visiting(only_reads=True) as mpd:
        now = mpd.look()
    if now.stopped:
        raise SongNotFoundError("MPD is not playing anything.")
    if song := not now.is_stream and Roots(library).song(now.uri, now.duration, now.start):
        return song
    if now.is_stream:  # its address may hold a password
        raise SongNotFoundError("MPD is playing a stream, which is not in this library.")
    raise SongNotFoundError(f"MPD is playing {now.uri}, which is not in this library. If it is new, run `segue sync`.")


def enqueue(library: Library, songs: Sequence[Song]) -> Queued:
    """Add songs at the end of MPD's queue: all that it has or, if they don't fit, none. It does not start the music."""
    with visiting() as mpd:
        roots = Roots(library)
        if not roots.find_root(mpd) and not any(roots.look_up(mpd, song) for song in songs[:1]):
            raise SegueError(
                "MPD has none of this library's songs. Try `mpc update`, or name its music with --library."
            )
        uris = {song: uri for song in songs if (uri := roots.look_up(mpd, song))}
        if not uris:
            raise SegueError("MPD has none of these songs. Try `mpc update`.")
        entries: list[int] = []
        try:
            entries.extend(map(mpd.add_song, uris, uris.values()))
        except CommandError as error:
            if error.errno != FailureResponseCode.PLAYLIST_MAX:
                raise
            for entry in reversed(entries):
                mpd.deleteid(entry)
            room = f"room for only {len(entries):,} of these {len(uris):,} songs"
            raise SegueError(f"MPD's queue has {room}, so none were added. Clear it, or ask for fewer.") from error
        first = int(mpd.playlistid(entries[0])[0]["pos"]) + 1
        playing = mpd.status()["state"] != "stop"
    return Queued(list(uris), [song for song in songs if song not in uris], first, playing)
