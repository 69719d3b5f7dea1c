"""Make conformance vectors afresh: an export of simulated songs, and a script of button presses.

    python tools/conformance.py && make -C native/examples expected

Only a new file format calls for this. After a change to how songs are picked, the second command is enough.
"""

import contextlib
import random
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import segue
from segue import adding, diary, layout
from segue.details import Details
from segue.history import Play
from segue.reader import Export
from segue_tools.emulator.simulated import simulate
from segue_tools.export.write import write_export

_ADDED = 3
_PAST_PLAYS = 220  # two compactions, and a log that is nearly due for a third
_DIARY_ROOM = 512  # events: far fewer than a sync allows, so that the presses fill it
_NOT_FIRMWARES = ("lock", "journal", "diary*")
_START = 1_700_000_000
_BUTTONS = {
    "end": 40, "skip 4000": 30, "skip 60000": 6, "love": 2, "ban": 3, "undo": 1, "peek": 3, "near": 1, "exact": 1,
    "mix": 1, "restart": 1,
}  # fmt: skip


def write_vectors(folder: Path, count: int = 500, reach: int | None = 120) -> None:
    dice = random.Random(0)
    library = simulate(count + _ADDED)
    songs = [
        replace(song, rating=dice.choice([0] * 9 + [1, 3, 5]), christmas=dice.random() < 0.01) for song in library.songs
    ]
    for number in range(5, count, 25):  # some of each kind that the radio passes over
        songs[number] = replace(songs[number], recording=songs[number - 1].id, is_copy=True)
        songs[number + 1] = replace(songs[number + 1], spoken=True)
        songs[number + 2] = replace(songs[number + 2], file=songs[number + 2].path, path=f"{number}.cue/track0001")
    songs[1] = replace(songs[1], path="Ærø/Ёлка ğ.mp3")
    with tempfile.TemporaryDirectory() as scratch:
        music = Path(scratch)
        write_export(
            music, songs[:count], library.sound[:count], groups=library.groups, model=b"", weights=b"", reach=reach
        )
        for song, sound in zip(songs[count:], library.sound[count:], strict=True):
            with contextlib.closing(Export(str(music / layout.FOLDER))) as export:
                adding.append(export, song, sound.tobytes())
        with segue.open(music) as opened:
            played = dice.choices(opened.songs(), k=_PAST_PLAYS)
            opened.history.record(
                Play(song, dice.choice([5, 9999]), time=_START + 9000 * n) for n, song in enumerate(played)
            )
        shutil.rmtree(folder / "export", ignore_errors=True)
        shutil.copytree(music / layout.FOLDER, folder / "export", ignore=shutil.ignore_patterns(*_NOT_FIRMWARES))
    pages = _DIARY_ROOM // diary.PAGE_ENTRIES
    empty = diary.new_header(_DIARY_ROOM, 0).ljust(diary.ENTRIES_AT + pages * 2 * layout.SECTOR, b"\0")
    (folder / "export" / "diary").write_bytes(empty)
    (folder / "presses.txt").write_bytes("".join(f"{line}\n" for line in _presses(songs, dice)).encode())


def _presses(songs: Sequence[Details], dice: random.Random) -> Iterator[str]:
    def some(count: int) -> list[str]:
        return dice.choices(list(_BUTTONS), list(_BUTTONS.values()), k=count)

    yield from ["seed no/such/song.mp3", f"seed {songs[0].path}", "near", "exact", *some(320)]  # past the recent ring
    yield from [f"time {_START + 10**7}", f"seed {songs[-1].path}", "near", "variety 200", *some(30)]
    yield from ["sleep", *["skip 4000", "end"] * 10, "near", "wake", "restart", "steps 2", *some(40)]
    yield from ["steps 0", "any", *some(20), "steps 9999", "seed /æRØ\\ёЛКА Ğ.MP3", f"seed {songs[5].path}", *some(5)]
    yield from ["calm", *some(10), "lively", *some(10), "anything", "years 1970 1989", *some(10), "tempo 90 130"]
    yield from [*some(10), "anything", "genres", "genre 1", *some(10), "anything", "without 0", *some(10)]
    yield from ["years 1 2", "end", "small", f"seed {songs[0].path}", *some(150), "quit"]


if __name__ == "__main__":
    write_vectors(Path(__file__).parents[1] / "native" / "conformance")
