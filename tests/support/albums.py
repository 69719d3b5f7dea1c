"""An album in one file, with its CUE sheet."""

from pathlib import Path

import numpy as np

from support import music

SECONDS = 22  # of each track, which is long enough for a radio
TITLES = ["Don’t Go", "Café", "Røde Sø"]
STYLES = ["Ambient", "Metal", "Folk"]


def sheet(file: str = "album.wav", titles: list[str] = TITLES) -> str:
    lines = ["REM GENRE Rock", "REM DATE 1973", 'PERFORMER "Björk"', 'TITLE "Tides"', f'FILE "{file}" WAVE']
    for place, title in enumerate(titles):
        minutes, seconds = divmod(place * SECONDS, 60)
        lines += [f"  TRACK {place + 1:02} AUDIO", f'    TITLE "{title}"', f"    INDEX 01 {minutes:02}:{seconds:02}:00"]
    return "\r\n".join([*lines, ""])


def track(place: int, seed: int = 50) -> np.ndarray:
    return music.song(STYLES[place], seed, SECONDS)


def write(path: Path, seed: int = 50) -> Path:
    return music.write(path, np.concatenate([track(place, seed) for place in range(len(STYLES))]))
