"""Compare the simulated library with real music.

    python -m bench.spread MUSIC... [--genre MUSIC GENRE]

Each MUSIC must have been scanned or synced. One model is trained on them all, so that their profiles compare.
"""

import argparse
import random
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

import segue
from bench.radio_player import RadioPlayer
from segue.analysis.model import Weights
from segue.details import Details
from segue_tools.catalogue.store import read_catalogue, require_songs
from segue_tools.emulator.listeners import GIVE_UP, KEEP, ListPlayer, Player, count_skips, listener_for
from segue_tools.emulator.simulated import SONGS, simulate
from segue_tools.emulator.spread import Rows, Sounds, draw_songs
from segue_tools.evaluate.measures import TOP
from segue_tools.export.songs import POCKET_REACH
from segue_tools.export.write import write_export
from segue_tools.labels.folds import Discriminant, Truth, membership, number_keys
from segue_tools.labels.sets import label_sets, load_choices, tagged_songs
from segue_tools.train.model import train

SEEDS = 1000  # songs whose neighbours are measured
SESSIONS = 100
TWINS = 8  # simulated libraries of the real one's size; their figures are averaged
SHARES = (0.05, 0.10, POCKET_REACH / SONGS)  # of the songs that a search reads; the last is a pocket player's

Figures = dict[str, float]


@dataclass(frozen=True, eq=False)
class Profiles:
    """Songs that one model has profiled."""

    sound: Sounds
    groups: tuple[str, ...]
    truth: Truth


def lineup(truth: Truth) -> tuple[Rows, Rows]:
    """Number each song's artist and album. Here an album has one artist, and a song with no album is a single."""
    artists = number_keys(truth.artists)
    return artists, number_keys([album and f"{by}/{album}" for by, album in zip(artists, truth.albums, strict=True)])


def separability(sound: Sounds, artists: Rows, genres: NDArray[np.generic]) -> float:
    """Measure how often a linear model taught on half of the artists tells the others' genres."""
    right = 0
    for taught in (artists % 2 == 0, artists % 2 == 1):
        known = np.unique(genres[taught])
        scores = Discriminant.fit(sound[taught], genres[taught, None] == known).scores(sound[~taught])
        right += int(np.count_nonzero(known[scores.argmax(axis=1)] == genres[~taught]))
    return right / len(genres)


def real_profiles(folders: Sequence[Path], genre_of: Mapping[Path, str]) -> Profiles:
    """As one sync of all these folders would profile them untagged. `genre_of` overrides a folder's genre tags."""
    catalogues = [require_songs(read_catalogue(folder)) for folder in folders]
    songs = [entry.details() for catalogue in catalogues for entry in catalogue.songs]
    features = np.concatenate([catalogue.read(np.arange(len(catalogue.songs))) for catalogue in catalogues])
    tagged = [
        replace(song, genre=genre_of.get(folder, song.genre))
        for folder, catalogue in zip(folders, catalogues, strict=True)
        for song in tagged_songs(catalogue)
    ]
    sets = label_sets(tagged, load_choices(catalogues[0].state))
    artists = [song.artist_key for song in songs]
    model = train(features.__getitem__, artists, {})  # trained on the genres, it would part them too cleanly
    weights = Weights.default(model)
    return Profiles(
        weights.quantise(model.embed(features)),
        weights.groups(model),
        Truth(sets.get("genre", [()] * len(songs)), artists, [song.album_key for song in songs]),
    )


def twin(real: Profiles, seed: int) -> Profiles:
    """Simulated songs in the real ones' places: as many to each artist and album, and the same ones untagged."""
    generator = np.random.default_rng(seed)
    artists, albums = lineup(real.truth)
    drawn = draw_songs(artists, albums, generator)
    genres = [(drawn.genres[by],) if known else () for by, known in zip(artists, real.truth.genres, strict=True)]
    return replace(real, sound=drawn.sound, truth=replace(real.truth, genres=genres))


def grown(real: Profiles) -> Profiles:
    library = simulate()
    genres, artists, albums = zip(*(((s.genre,), s.artist_key, s.album_key) for s in library.songs), strict=True)
    return replace(real, sound=library.sound, truth=Truth(genres, artists, albums))


def measure(library: Profiles, real: Profiles) -> Figures:
    artists, (_, member) = lineup(library.truth)[0], membership(library.truth.genres)
    tagged = member.any(axis=1)
    variances = library.sound.var(axis=0)
    ratios = (variances + 1e-9) / (real.sound.var(axis=0) + 1e-9)
    return {
        "variance against the real: lowest value": ratios.min(),
        "variance against the real: highest value": ratios.max(),
        "share of variance in the first 8 values": variances[:8].sum() / variances.sum(),
        **_neighbours(library),
        "genre told by a linear model, other artists": separability(
            library.sound[tagged], artists[tagged], member[tagged].argmax(axis=1)
        ),
        **{f"recall of the top ten, reading {share:.1%}": recall_at(library, share) for share in SHARES},
        **_skips(library),
    }


def _neighbours(library: Profiles) -> Figures:
    seeds = np.random.default_rng(0).permutation(len(library.sound))[:SEEDS]
    artists, _ = lineup(library.truth)
    _, member = membership(library.truth.genres)
    distances = cdist(library.sound[seeds], library.sound)
    distances[np.arange(len(seeds)), seeds] = np.inf
    nearest = np.sort(distances, axis=1)
    own, tagged = artists == artists[seeds, None], np.asarray(member.any(axis=1))
    strangers = np.where(own | ~tagged, np.inf, distances).argpartition(TOP, axis=1)[:, :TOP]
    shared = np.asarray((member[strangers] & member[seeds, None]).any(axis=2))
    return {
        "distance to the nearest song, median": np.median(nearest[:, 0]),
        "distance to the tenth, median": np.median(nearest[:, TOP - 1]),
        "distance to any song, median": np.median(nearest),
        "own artist's share of the top ten": own[distances <= nearest[:, TOP - 1, None]].mean(),
        "same genre in the top ten, other artists": shared[tagged[seeds]].mean(),
    }


def exported(library: Profiles, folder: str, reach: int | None = None) -> segue.Library:
    truth = library.truth
    songs = [
        Details(row + 1, str(row), 200, genre=";".join(genres), artist_key=artist, album_key=album)
        for row, (genres, artist, album) in enumerate(zip(truth.genres, truth.artists, truth.albums, strict=True))
    ]
    write_export(Path(folder), songs, library.sound, groups=library.groups, model=b"", weights=b"", reach=reach)
    return segue.open(folder)


def recall_at(library: Profiles, share: float) -> float:
    with (
        tempfile.TemporaryDirectory() as folder,
        exported(library, folder, round(share * len(library.sound))) as songs,
    ):
        seeds = range(0, len(songs), len(songs) // SEEDS + 1)
        found = (set(songs.nearest(seed, TOP)) & set(songs.nearest(seed, TOP, exact=True)) for seed in seeds)
        return sum(map(len, found)) / (TOP * len(seeds))


def with_genres(library: Profiles) -> Profiles:
    """Keep only the songs that have a genre."""
    rows = np.flatnonzero([bool(genres) for genres in library.truth.genres])
    return replace(library, sound=library.sound[rows], truth=library.truth.take(rows))


def _skips(library: Profiles) -> Figures:
    """Of a simulated listener who keeps the seed's genre, among the songs that have one."""
    tagged = with_genres(library)
    skips = {"skips until 20 are kept: radio": 0.0, "skips until 20 are kept: fixed list": 0.0}
    with tempfile.TemporaryDirectory() as folder, exported(tagged, folder) as songs:
        genres = [song.genre.split(";") for song in songs.songs()]
        dice = random.Random(0)
        for number, seed in enumerate(dice.choices(songs.songs(), k=SESSIONS)):
            rules = segue.Rules(random_seed=number)
            mix = songs.playlist(seed, KEEP + GIVE_UP, rules=rules, remember=False)[1:]
            radio = songs.radio(seed, rules=rules, remember=False)
            players: list[Player] = [RadioPlayer(radio), ListPlayer(song.index for song in mix)]
            for name, player in zip(skips, players, strict=True):
                skips[name] += count_skips(player, listener_for("steady", seed.index, genres, dice), genres, dice)
    return {name: total / SESSIONS for name, total in skips.items()}


def compare(real: Profiles) -> None:
    twins = [measure(twin(real, seed), real) for seed in range(TWINS)]
    large = grown(real)
    columns = {
        f"real {len(real.sound):,}": measure(real, real),
        f"simulated {len(real.sound):,}": {name: float(np.mean([each[name] for each in twins])) for name in twins[0]},
        f"simulated {len(large.sound):,}": measure(large, real),
    }
    print(f"{'':46}" + "".join(f"{title:>18}" for title in columns))
    for name in twins[0]:
        print(f"{name:46}" + "".join(f"{figures[name]:18.3g}" for figures in columns.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("music", nargs="+", type=Path, metavar="MUSIC")
    parser.add_argument(
        "--genre", nargs=2, action="append", default=[], metavar=("MUSIC", "GENRE"), help="retag a folder"
    )
    options = parser.parse_args()
    try:
        real = real_profiles(options.music, {Path(folder): genre for folder, genre in options.genre})
    except segue.SegueError as error:
        parser.exit(1, f"{error}\n")
    compare(real)


if __name__ == "__main__":
    main()
