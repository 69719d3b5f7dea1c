"""How soon after a skip MPD's queue holds the radio's new picks, and the memory that the radio takes. Linux only.

    python -m bench.mpd_latency [--songs 300000] [OPTIONS OF THE RADIO]

A real MPD, with its default limits, plays a simulated library of silent files. Each time runs from sending `next`
until another client hears of the last change that the radio makes to the queue.
"""

import argparse
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from segue.mpd.address import Address
from segue.mpd.connection import Connection
from segue.mpd.picks import AHEAD
from segue_tools.emulator.simulated import simulate
from segue_tools.export.write import write_export

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from support.mpd_server import Server, eventually, write_silence

TARGET_MS = 100
TARGET_MB = 30
QUIET_SECONDS = 0.2  # with no change for so long, the radio has finished
QUEUE_LIMIT = 16384  # MPD's default


def database(paths: Iterable[str]) -> Iterator[str]:
    """The lines of MPD's database. Its own scan runs at idle priority, and takes minutes for 300,000 files."""

    def folder(above: str, paths: Iterable[list[str]]) -> Iterator[str]:
        for name, group in groupby(paths, key=lambda parts: parts[0]):
            below = [parts[1:] for parts in group]
            if below[0]:
                path = above + name
                yield from (f"directory: {name}", f"begin: {path}", *folder(f"{path}/", below), f"end: {path}")
            else:
                yield from (f"song_begin: {name}", "Time: 200", "song_end")

    yield from ("info_begin", "format: 2", "mpd_version: 0.23", "fs_charset: UTF-8", "info_end")
    yield from folder("", sorted(path.split("/") for path in paths))


def answer_ms(mpd: Connection, command: str, *arguments: object) -> float:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as silent:
        while mpd.wait(0, silent):
            pass
        start = time.perf_counter()
        getattr(mpd, command)(*arguments)
        answered = None
        while (changed := mpd.wait(QUIET_SECONDS, silent)) or not answered or len(mpd.look().ahead) != AHEAD:
            if "playlist" in changed:
                answered = time.perf_counter()
            if time.perf_counter() - start > 60:
                raise SystemExit("The radio did not answer.")
    return (answered - start) * 1000


def peak_mb(process: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) * 1024 / 1e6


def cpu_ms(process: int) -> float:
    user, system = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) * 1000 / os.sysconf("SC_CLK_TCK")


def measure(server: Server, radio: int, seed: str, skips: int) -> None:
    mpd = Connection(Address(server.socket, 0))
    eventually(mpd.channels, 60)
    mpd.add(seed)
    print(f"first song to first picks: {answer_ms(mpd, 'play'):.0f} ms")
    cpu = cpu_ms(radio)
    times = sorted(answer_ms(mpd, "next") for _ in range(skips))
    print(
        f"skip to picks queued, {skips} skips: median {statistics.median(times):.1f} ms, "
        f"95th percentile {times[len(times) * 95 // 100]:.1f} ms, worst {times[-1]:.1f} ms (target {TARGET_MS})"
    )
    print(f"the radio's CPU time for each skip: {(cpu_ms(radio) - cpu) / skips:.1f} ms")
    print(f"peak resident memory: {peak_mb(radio):.1f} MB (target {TARGET_MB})")

    length = QUEUE_LIMIT - 2 * AHEAD - 1
    server.at_once(("clear",), *[("add", seed)] * length)
    answer_ms(mpd, "play", length - 1)
    print(f"with a full queue: a skip {answer_ms(mpd, 'next'):.1f} ms, peak resident memory {peak_mb(radio):.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--songs", type=int, default=20_000)
    parser.add_argument("--skips", type=int, default=100, help="100 take in one folding of the history")
    options, radio_options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        music = Path(folder)
        library = simulate(options.songs)
        songs = [replace(song, path=song.path.removesuffix(".mp3") + ".flac") for song in library.songs]
        write_export(music, songs, library.sound, groups=library.groups, model=b"", weights=b"")
        write_silence(music, (song.path for song in songs))
        server = Server(music, settings='metadata_to_use "none"\n')
        (server.folder / "database").write_text("\n".join([*database(song.path for song in songs), ""]), "utf-8")
        with server:
            print(f"{int(server.ask('stats')['songs']):,} simulated songs in MPD")
            command = [sys.executable, "-m", "segue.mpd", "--library", folder, "--host", server.socket, *radio_options]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as radio:
                try:
                    # MPD looks through its folders in order, so the first song is the quickest to fill a queue with.
                    seed = min((song.path for song in songs), key=lambda path: path.split("/"))
                    measure(server, radio.pid, seed, options.skips)
                finally:
                    radio.terminate()


if __name__ == "__main__":
    main()
