"""CPU time to analyse a four-minute song, beside musly, bliss and bare decoding; and a sync on two cores against one.

    python -m bench.analysis [SONG] [--copies N] [--musicnn WHEEL]

SONG, looped or cut to four minutes, is encoded in each format; by default it is a generated one. Segue's figure is a
whole `segue scan` of N links to that file, with start-up, workers and the catalogue, divided by N. The peers get no
start-up: they are timed warm, in this process, children included. Each figure is the median of three rounds, in which
all take turns. The sync is of 1,000 different MP3s of a minute each (1.5 GB).
"""

import argparse
import json
import math
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import av
import soundfile
from threadpoolctl import threadpool_limits

from bench.musicnn import patches_in, plain_pass
from bench.peers import analyse_bliss, analyse_musly, analyse_pymusly
from bench.processes import Cost, run_segue
from segue.analysis.decode import CLIP_SECONDS, CLIPS, clip_starts
from segue.analysis.musicnn import Network
from segue_tools.musicnn import Checkpoint, network_file, pruned, read_checkpoint

_SECONDS = 240
_ROUNDS = 3
_SYNCED_SONGS = 1000
_MP3_HEADER_BYTES = 8192  # tags, the Xing frame and a few more
_FORMATS = {
    "MP3": "song.mp3 -b:a 192k",
    "FLAC": "song.flac -sample_fmt s16",
    "Vorbis": "song.ogg -q:a 5",
    "Opus": "song.opus -b:a 128k -ar 48000",
    "AAC": "song.m4a -b:a 192k -aac_coder fast",
    "WAV": "song.wav",
}
_TONES = "sin(2*PI*(220+55*mod(floor(4*t)*7,5))*t)/3*exp(-6*mod(t,.25))+random({})/8*exp(-20*mod(t,.5))"


def encode(song: Path | None, folder: Path, recipe: str) -> Path:
    name, *options = recipe.split()
    generated = f"aevalsrc='{_TONES.format(0)}|{_TONES.format(0)}':d=20,aloop=-1:882000"
    source = ["-stream_loop", "-1", "-i", str(song)] if song else ["-f", "lavfi", "-i", generated]
    shape = ["-vn", "-map_metadata", "-1", "-t", str(_SECONDS), "-ar", "44100", "-ac", "2"]
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *source, *shape, *options, folder / name], check=True)
    return folder / name


def by_ffmpeg(path: Path) -> None:
    """Segue's excerpts decoded and thrown away."""
    with av.open(str(path), container_options={"fflags": "fastseek", "max_probe_packets": "8"}) as file:
        stream = file.streams.audio[0]
        stream.codec_context.thread_count = 1
        for start in clip_starts(_SECONDS):
            file.seek(int(start * av.time_base))
            wanted = CLIP_SECONDS * stream.rate
            for frame in file.decode(stream):
                if (wanted := wanted - frame.samples) <= 0:
                    break


def by_libsndfile(path: Path) -> None:
    with soundfile.SoundFile(path) as file:
        for start in clip_starts(_SECONDS):
            file.seek(int(start * file.samplerate))
            file.read(int(CLIP_SECONDS * file.samplerate), "int16" if file.subtype == "PCM_16" else "float32")


def cpu_milliseconds(work: Callable[[Path], object], path: Path) -> float:
    """The mean over a second of work. Infinite where libsndfile can't read the format."""

    def used() -> float:
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    try:
        work(path)
    except soundfile.SoundFileError:
        return math.inf
    before, runs = used(), 0
    while used() - before < 1:
        work(path)
        runs += 1
    return 1000 * (used() - before) / runs


def link_copies(path: Path, count: int) -> Path:
    music = _emptied(path.parent / "music")
    for number in range(count):
        os.link(path, music / f"{number}{path.suffix}")
    return music


def excerpt_copies(mp3: Path, count: int) -> Path:
    """A quarter of the file each, from different places, so that training has different songs to work on."""
    music, data = _emptied(mp3.parent / "music"), mp3.read_bytes()
    header, frames = data[:_MP3_HEADER_BYTES], data[_MP3_HEADER_BYTES:]
    for number in range(count):
        cut = len(frames) * number // count
        (music / f"{number}.mp3").write_bytes(header + (frames[cut:] + frames[:cut])[: len(frames) // 4])
    return music


def first_run(command: str, music: Path, cores: int, network: Network | None = None) -> Cost:
    shutil.rmtree(music / ".segue", ignore_errors=True)
    files = len(os.listdir(music))
    home = _emptied(music.parent / "home")
    if network:
        (home / network_file().name).write_bytes(network.to_bytes())
    cost = run_segue(home, command, music, "--json", cores=cores)
    report = json.loads(cost.printed)
    assert report.get("scan", report)["analysed"] == files, "a copy was recognised, not analysed"
    return cost


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


_PEERS: dict[str, Callable[[Path], object]] = {
    "pymusly as shipped": analyse_pymusly,
    "musly, decoding in process": analyse_musly,
    "bliss": analyse_bliss,
}


def side_by_side(path: Path, copies: int) -> list[float]:
    """Segue's milliseconds, the peers', and the two decoders'."""
    rounds = []
    for _ in range(_ROUNDS):
        ours = 1000 * first_run("scan", link_copies(path, copies), 1).cpu_seconds / copies
        rounds.append([ours, *(cpu_milliseconds(work, path) for work in (*_PEERS.values(), by_ffmpeg, by_libsndfile))])
    return [statistics.median(costs) for costs in zip(*rounds, strict=True)]


def print_with_network(files: dict[str, Path], checkpoint: Checkpoint, copies: int) -> None:
    def plain_musicnn(path: Path) -> None:
        for patch in patches_in(path):
            plain_pass(checkpoint, patch)

    print("\n| format | Segue with musicnn | plain musicnn | pymusly as shipped | MB, with one worker |")
    print("|---|--:|--:|--:|--:|")
    for name, path in files.items():
        rounds = []
        for _ in range(_ROUNDS):
            cost = first_run("scan", link_copies(path, copies), 1, pruned(checkpoint))
            peers = (cpu_milliseconds(work, path) for work in (plain_musicnn, analyse_pymusly))
            rounds.append([1000 * cost.cpu_seconds / copies, *peers, cost.peak_megabytes])
        ours, *theirs, memory = map(statistics.median, zip(*rounds, strict=True))
        cells = " | ".join(f"{cost:.0f} ({cost / ours:.1f}x)" for cost in theirs)
        print(f"| {name} | {ours:.0f} | {cells} | {memory:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("song", nargs="?", type=Path)
    parser.add_argument("--copies", type=int, default=400, metavar="N")
    parser.add_argument("--musicnn", type=Path, metavar="WHEEL", help="time only the scan with the network")
    options = parser.parse_args()
    print(f"CPU ms a song, and how many times Segue's that is. Segue decodes {CLIPS * CLIP_SECONDS:g} s.\n")
    headings = ["Segue", *_PEERS, "only FFmpeg", "only libsndfile", "Segue / the faster of those"]
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        files = {name: encode(options.song, Path(folder), recipe) for name, recipe in _FORMATS.items()}
        first_run("sync", link_copies(files["MP3"], 2), 1)  # compiles the modules, as installing does
        if options.musicnn:
            print_with_network(files, read_checkpoint(options.musicnn), options.copies)
            return
        print(f"| format | {' | '.join(headings)} |\n|---|{'--:|' * len(headings)}")
        for name, path in files.items():
            ours, *theirs, ffmpeg, sndfile = side_by_side(path, options.copies)
            cells = [f"{cost:.0f} ({cost / ours:.1f}x)" for cost in theirs]
            cells += [f"{cost:.0f}" if cost < math.inf else "cannot" for cost in (ffmpeg, sndfile)]
            print(f"| {name} | {ours:.0f} | {' | '.join(cells)} | {ours / min(ffmpeg, sndfile):.2f}x |", flush=True)
        music = excerpt_copies(files["MP3"], _SYNCED_SONGS)
        rounds = [[first_run("sync", music, cores).seconds for cores in (1, 2)] for _ in range(_ROUNDS)]
        one, two = map(statistics.median, zip(*rounds, strict=True))
        again = run_segue(music.parent / "home", "sync", music).seconds
    print(f"\nA first sync of {_SYNCED_SONGS:,} MP3s: {one:.1f} s on one core, {two:.1f} s on two ({one / two:.2f}x).")
    print(f"A second, with nothing changed: {again:.2f} s.")


if __name__ == "__main__":
    main()
