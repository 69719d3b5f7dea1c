"""What a sync to a Rockbox player costs, on simulated songs. docs/rockbox.md gives the method.

python -m bench.players [--songs 20000] [--lines 100000]
"""

import io
import os
import random
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import click
import numpy as np
import soundfile

from bench.generated import id3_tag
from segue.analysis.tags import Tags
from segue.details import Details
from segue_tools.catalogue.store import Catalogue, Entry, Survey
from segue_tools.emulator.simulated import write_simulated
from segue_tools.players.matching import songs_on
from segue_tools.players.playlist_files import Mixes
from segue_tools.players.report import Finished, Matched
from segue_tools.sync import exchange_with_player

_LINES_A_LOG = 5000  # about where Rockbox rotates
_CLIP_SECONDS = 6


@click.command()
@click.option("--songs", default=20_000)
@click.option("--lines", default=100_000)
def main(songs: int, lines: int) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["SEGUE_HOME"] = str(Path(temporary, "home"))
        speed(Path(temporary), songs, lines)


def speed(root: Path, count: int, lines: int) -> None:
    player, rockbox = root / "player" / "Music", root / "player" / ".rockbox"
    songs = write_simulated(player, count).songs
    catalogue = _transcoded(songs, root / "desktop", player)
    rockbox.mkdir()
    (rockbox / "config.cfg").write_text("play log: on\n")
    chance, start = random.Random(0), int(time.time()) - 240 * lines - 86400

    def log(name: str, numbers: Iterable[int]) -> None:
        with (rockbox / name).open("a", encoding="utf-8") as file:
            for number in numbers:
                song = chance.choice(songs)
                length = round(song.duration * 1000)
                file.write(
                    f"{start + 240 * number}:{chance.choice([900, length, length])}:{length}:/Music/{song.path}\n"
                )

    def timed(what: str, step: Callable[[], Matched | Finished]) -> None:
        wall, cpu = time.perf_counter(), time.process_time()
        said = step().lines()[0]
        click.echo(f"{what:38} {time.perf_counter() - wall:6.2f} s {time.process_time() - cpu:6.2f} s CPU   {said}")

    click.echo(f"{count:,} simulated songs, {lines:,} lines of log")
    timed("match, first time", lambda: songs_on(player, catalogue)[1])
    timed("match, nothing changed", lambda: songs_on(player, catalogue)[1])
    for first in range(0, lines, _LINES_A_LOG):
        log(f"playback_{first // _LINES_A_LOG + 1:04}.log", range(first, min(lines, first + _LINES_A_LOG)))
    timed("import the whole log", lambda: exchange_with_player(player, player))
    timed("import, nothing new", lambda: exchange_with_player(player, player))
    log("playback.log", range(lines, lines + 200))
    timed("import 200 more lines", lambda: exchange_with_player(player, player))
    timed("import nothing new, and write mixes", lambda: exchange_with_player(player, player, mixes=Mixes()))


def _transcoded(songs: list[Details], desktop: Path, player: Path) -> Catalogue:
    """Each song is a short tagged clip on the player, of another size and in other case than on the desktop."""
    soundfile.write(clip := io.BytesIO(), np.zeros(8000 * _CLIP_SECONDS), 8000, format="MP3")
    entries = []
    for song in songs:
        (player / song.path).parent.mkdir(parents=True, exist_ok=True)
        tags = Tags(song.title, song.artist, song.album or "Singles")
        tag = id3_tag({"title": tags.title, "artist": tags.artist, "album": tags.album})
        (player / song.path).write_bytes(tag + clip.getvalue())
        entries.append(Entry(song.path.upper(), "0 0 0", song.id, _CLIP_SECONDS, 0, 0, tags, song.id))
    catalogue = Catalogue(desktop)
    catalogue.state.mkdir(parents=True)
    catalogue.save(entries, [], Survey())
    return catalogue


if __name__ == "__main__":
    main()
