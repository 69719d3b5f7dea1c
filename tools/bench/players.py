"""What a sync to a Rockbox player costs, and how far its mixes move from skips. docs/rockbox.md gives the method.

python -m bench.players [--songs 20000] [--lines 100000]     the time of each step, on simulated songs
python -m bench.players --music MUSIC                        a simulated listener, on a folder with genre tags
"""

import os
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import fmean

import click
import numpy as np
import soundfile

import segue
from segue import Play, Song
from segue.analysis.tags import Tags
from segue.details import Details
from segue_tools.catalogue.store import Catalogue, Entry, Survey, read_catalogue
from segue_tools.emulator.listeners import ERROR_RATE
from segue_tools.emulator.simulated import write_simulated
from segue_tools.evaluate.collection import collect
from segue_tools.evaluate.held_out import export_songs, train_on
from segue_tools.players.matching import songs_on
from segue_tools.players.mixes import make_mixes
from segue_tools.players.playlist_files import Mixes
from segue_tools.players.report import Finished, Matched
from segue_tools.sync import exchange_with_player, scan_only

_LINES_A_LOG = 5000  # about where Rockbox rotates
_CLIP_SECONDS = 6
_LISTENS = 100
_DISLIKED = 4  # the commonest genres, one in each run


@click.command()
@click.option("--songs", default=20_000)
@click.option("--lines", default=100_000)
@click.option("--music", type=click.Path(exists=True, path_type=Path))
def main(songs: int, lines: int, music: Path | None) -> None:
    if music:
        learning(music)
        return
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
    """Each song is a short clip on the player, of another size and in other case than on the desktop."""
    clip = player / "clip.flac"
    soundfile.write(clip, np.zeros(8000 * _CLIP_SECONDS), 8000)
    data = clip.read_bytes()
    clip.unlink()
    entries = []
    for song in songs:
        (player / song.path).parent.mkdir(parents=True, exist_ok=True)
        (player / song.path).write_bytes(data)
        tags = Tags(song.title, song.artist, song.album)
        entries.append(Entry(song.path.upper(), "0 0 0", song.id, _CLIP_SECONDS, 0, 0, tags, song.id))
    catalogue = Catalogue(desktop)
    catalogue.state.mkdir(parents=True)
    catalogue.save(entries, [], Survey())
    return catalogue


def learning(music: Path) -> None:
    scan_only(music)
    collection = collect(read_catalogue(music))
    genres = {song.id: set(each) for song, each in zip(collection.songs, collection.truth.genres, strict=True)}
    commonest = [genre for genre, _ in Counter(g for each in genres.values() for g in each).most_common(_DISLIKED)]
    runs: dict[str | None, list[tuple[float, float, float]]] = {genre: [] for genre in [*commonest, None]}
    for seed in range(3):
        for rows in collection.folds(seed):
            model = train_on(collection.hiding(rows))
            for disliked, results in runs.items():
                with tempfile.TemporaryDirectory() as folder:
                    export_songs(collection, rows, model, Path(folder))
                    with segue.open(folder) as library:
                        results.append(_listen(library, genres, disliked, seed))
    click.echo(f"After {_LISTENS} songs. Share of the skipped genre among songs of the new mixes that were not heard:")
    click.echo(f"{'listener skips':24} {'no history':>10} {'history':>8} {'corners resting':>16}")
    for disliked, results in runs.items():
        without, learned, resting = map(fmean, zip(*results, strict=True))
        shares = f"{without:10.1%} {learned:8.1%}" if disliked else " " * 19
        click.echo(f"{disliked or 'only by mistake':24} {shares} {resting:16.1%}")


def _listen(
    library: segue.Library, genres: dict[int, set[str]], disliked: str | None, seed: int
) -> tuple[float, float, float]:
    """The disliked share of the next mixes without the history and with it, and the share of corners at rest."""

    def mixed(random_seed: int) -> list[Song]:
        return [song for mix in make_mixes(library, lambda _: True, random_seed) for song in mix.songs]

    chance = random.Random(seed)
    heard, control = chance.sample(mixed(seed), _LISTENS), mixed(seed + 100)
    skips = [(disliked in genres[song.id]) != (chance.random() < ERROR_RATE) for song in heard]
    library.history.record(
        Play(song, 5 if skip else song.duration, time=time.time() - 86400)
        for song, skip in zip(heard, skips, strict=True)
    )
    after = make_mixes(library, lambda _: True, seed + 100)

    def share(songs: list[Song]) -> float:
        return fmean(disliked in genres[song.id] for song in songs if song not in heard and genres[song.id])

    return share(control), share([song for mix in after for song in mix.songs]), fmean(not mix.songs for mix in after)


if __name__ == "__main__":
    main()
