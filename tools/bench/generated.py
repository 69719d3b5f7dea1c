"""Generated music files by the hundred thousand: twelve-second tagged MP3s, spliced from a few synthetic tunes."""

import io
import random
import struct
from functools import cache
from pathlib import Path

import av
import numpy as np

SONGS_AN_ALBUM = 12

_GENRES = ("Rock", "Jazz", "Techno", "Folk", "Classical", "Hip-Hop", "Metal", "Reggae", "Blues", "Pop")
_RATE = 22050
_TUNES = 40
_PIECES, _FRAMES_A_PIECE = 6, 77  # a frame is 26 ms


def song_path(number: int) -> str:
    album = number // SONGS_AN_ALBUM
    return f"Artist {album // 3}/Album {album}/{number % SONGS_AN_ALBUM + 1:02} Song {number}.mp3"


def song_tags(number: int) -> dict[str, str]:
    artist, album, name = song_path(number).split("/")
    genre = _GENRES[number // SONGS_AN_ALBUM // 3 % len(_GENRES)]
    return {"title": name[3:-4], "artist": artist, "album": album, "genre": genre}


def write_songs(music: Path, numbers: range) -> None:
    """An artist's songs draw on three tunes, two of them shared with others of the genre."""
    for number in numbers:
        artist = number // SONGS_AN_ALBUM // 3
        tunes = [_tune(tune % _TUNES) for tune in (artist, artist + len(_GENRES), artist // 7)]
        chance = random.Random(number)
        frames = []
        for tune in chance.choices(tunes, k=_PIECES):
            start = chance.randrange(len(tune) - _FRAMES_A_PIECE)
            frames += tune[start : start + _FRAMES_A_PIECE]
        path = music / song_path(number)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(id3_tag(song_tags(number)) + b"".join(frames))


def id3_tag(tags: dict[str, str]) -> bytes:
    names = {"title": b"TIT2", "artist": b"TPE1", "album": b"TALB", "genre": b"TCON"}
    body = b"".join(
        names[name] + struct.pack(">IHB", len(text) + 1, 0, 3) + text.encode() for name, text in tags.items()
    )
    return b"ID3\4\0\0\0\0" + bytes(divmod(len(body), 128)) + body


@cache
def _tune(seed: int) -> list[bytes]:
    """Half a minute of notes, quick enough to fill a song's record of events, as frames that can be cut anywhere."""
    chance = np.random.default_rng(seed)
    time = np.arange(chance.integers(2400, 3200)) / _RATE
    partials = np.arange(1, chance.integers(3, 12)) * chance.uniform(80, 400)
    notes = [np.sin(2 * np.pi * np.outer(time, partials * 2 ** (step / 12))).mean(axis=1) for step in range(13)]
    played = np.array(notes)[chance.integers(13, size=30 * _RATE // len(time))]
    played += chance.normal(0, chance.uniform(0, 0.3), played.shape)
    samples = (0.5 * played * np.exp(-chance.uniform(15, 40) * time)).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "fltp", "mono")
    frame.sample_rate = _RATE
    with av.open(io.BytesIO(), "w", "mp3") as file:
        stream = file.add_stream("libmp3lame", _RATE, {"reservoir": "0"}, layout="mono", bit_rate=24_000)
        assert isinstance(stream, av.AudioStream)
        return [bytes(packet) for packet in stream.encode(frame)]
