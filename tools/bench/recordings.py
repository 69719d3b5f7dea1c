"""How often different songs are taken for one recording, and how often a copy is missed.

    python -m bench.recordings MUSIC... [--copy FOLDER...] [--sample N] [--keep DIR]

Wrong merges: all the songs in MUSIC are grouped with their tags, without them, and as if they were all of one length.
Real sets hold true copies, so each merge is checked by correlating the waveforms, which Segue never does.

Missed merges: N songs of each FOLDER are copied by ffmpeg in each of several ways, with no tags.
"""

import argparse
import hashlib
import itertools
import os
import random
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from segue.analysis.decode import excerpts, open_source
from segue.analysis.features import analyse
from segue.analysis.signature import likeness
from segue.analysis.tags import Tags, read_tags
from segue.errors import UnusableAudioError
from segue_tools.catalogue.recordings import copies_among, with_recordings
from segue_tools.catalogue.signatures import signatures_of
from segue_tools.catalogue.store import Catalogue, Entry
from segue_tools.catalogue.walk import walk

_COPIES = {
    "MP3, 128 kbit/s, no gapless header": ("mp3", "-b:a 128k -write_xing 0 -compression_level 9"),
    "Opus, 64 kbit/s": ("opus", "-b:a 64k -compression_level 0"),
    "AAC, 96 kbit/s": ("m4a", "-b:a 96k -aac_coder fast"),
    "Vorbis, quality 1": ("ogg", "-q:a 1"),
    "MP3, 48 kbit/s, mono, 22 kHz": ("mp3", "-b:a 48k -ac 1 -ar 22050 -compression_level 9"),
    "6 dB quieter, 48 kHz": ("wav", "-af volume=-6dB -ar 48000"),
    "0.3 s of silence before it": ("wav", "-af adelay=300:all=1"),
    "1.5 s of silence after it": ("wav", "-af apad=pad_dur=1.5"),
}
_RATE = 4000
_SAME_WAVEFORM = 0.6


def hear(catalogue: Catalogue, file: Path) -> Entry:
    with open_source(file) as source:
        if source.fingerprint not in catalogue.cache.rows:
            catalogue.cache.add(source.fingerprint, analyse(excerpts(source)).tobytes())
        id = int.from_bytes(hashlib.sha256(os.fsencode(file)).digest()[:8])
        return Entry(
            str(file), str(file.stat().st_size), source.fingerprint, source.duration, 0, 0, read_tags(file), id
        )


def hear_all(catalogue: Catalogue, folders: Sequence[Path]) -> Iterator[Entry]:
    for folder in folders:
        for path in sorted(walk(folder).files):
            try:
                yield hear(catalogue, folder / path)
            except UnusableAudioError:
                continue


def merged(catalogue: Catalogue, songs: Sequence[Entry]) -> list[tuple[Entry, Entry]]:
    groups = copies_among(with_recordings(catalogue, songs, ()))
    return [(songs[a], songs[b]) for group in groups for a, b in itertools.combinations(sorted(group), 2)]


@cache
def waveforms_agree(ours: str, theirs: str) -> float:
    """Find the highest correlation of four seconds from the middle of one file with any four of another."""
    whole, other = _waveform(ours), _waveform(theirs)
    piece = other[len(other) // 2 :][: 4 * _RATE]
    size = 1 << len(whole).bit_length()
    products = np.fft.irfft(np.fft.rfft(whole, size) * np.fft.rfft(piece, size).conj())[: len(whole) - len(piece)]
    energy = np.cumsum(whole**2)
    energies = (energy[len(piece) :] - energy[: -len(piece)]).clip(1e-6)
    return float((np.abs(products) / np.sqrt(energies * (piece @ piece))).max())


def _waveform(file: str) -> NDArray[np.float64]:
    command = ["ffmpeg", "-nostdin", "-v", "quiet", "-i", file, "-ac", "1", "-ar", str(_RATE), "-f", "f64le", "-"]
    return np.frombuffer(subprocess.run(command, check=True, capture_output=True).stdout, "<f8")


def report_wrong(catalogue: Catalogue, songs: list[Entry]) -> None:
    untagged = [replace(song, tags=Tags()) for song in songs]
    cases = {
        "With tags": songs,
        "No tags": untagged,
        "No tags, one length": [replace(s, duration=30) for s in untagged],
    }
    print(f"{len(songs):,} songs, {len(songs) * (len(songs) - 1) // 2:,} pairs\n")
    print("| | Pairs merged | Of those, with other waveforms |\n|---|--:|--:|")
    wrong: set[tuple[str, str]] = set()
    for name, case in cases.items():
        pairs = merged(catalogue, case)
        others = {(a.path, b.path) for a, b in pairs if waveforms_agree(a.path, b.path) < _SAME_WAVEFORM}
        wrong |= others
        print(f"| {name} | {len(pairs)} | {len(others)} |")
    for a, b in sorted(wrong):
        print(f"{a} and {b}: the waveforms correlate by {waveforms_agree(a, b):.2f}")


def report_missed(catalogue: Catalogue, songs: list[Entry], sample: list[Entry]) -> None:
    copies: dict[str, list[Entry]] = {name: [] for name in _COPIES}
    with tempfile.TemporaryDirectory() as folder:
        for number, song in enumerate(sample):
            files = [Path(folder, f"{number}-{kind}.{suffix}") for kind, (suffix, _) in enumerate(_COPIES.values())]
            command = ["ffmpeg", "-nostdin", "-v", "quiet", "-i", song.path]
            for file, (_, options) in zip(files, _COPIES.values(), strict=True):
                command += ["-vn", "-map_metadata", "-1", *options.split(), str(file)]
            subprocess.run(command, check=True)
            for name, file in zip(_COPIES, files, strict=True):
                copies[name].append(hear(catalogue, file))
                file.unlink()
    print(f"\n| Untagged copy | Missed, of {len(sample)} | Likeness: least, median |\n|---|--:|--:|")
    for name, made in copies.items():
        pairs = {(a.path, b.path) for a, b in merged(catalogue, songs + made)}
        missed = sum((song.path, copy.path) not in pairs for song, copy in zip(sample, made, strict=True))
        alike = likeness(signatures_of(catalogue, sample), signatures_of(catalogue, made))
        print(f"| {name} | {missed} | {alike.min():.2f}, {np.median(alike):.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("music", nargs="+", type=Path)
    parser.add_argument("--copy", nargs="+", type=Path, default=[], metavar="FOLDER")
    parser.add_argument("--sample", type=int, default=30, metavar="N")
    parser.add_argument("--keep", metavar="DIR", help="where to keep the songs' features for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["SEGUE_HOME"] = options.keep or temporary
        catalogue = Catalogue(options.music[0])
        catalogue.state.mkdir(parents=True, exist_ok=True)
        songs = list(hear_all(catalogue, options.music))
        report_wrong(catalogue, songs)
        in_folders = ([song for song in songs if Path(song.path).is_relative_to(folder)] for folder in options.copy)
        if sample := [song for some in in_folders for song in random.Random(0).sample(some, options.sample)]:
            report_missed(catalogue, songs, sample)


if __name__ == "__main__":
    main()
