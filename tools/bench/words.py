"""How often each of the network's words is right. docs/words.md gives the method.

    python -m bench.words DATA EMOTIONS

DATA is as for bench.quality. EMOTIONS is a CSV with a row for each file of magnatune/: its name, its number of
listeners, and how many of them felt each of Emotify's nine emotions.
"""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import click

from bench.peers import required_network
from bench.quality import SETS, artist_labels, load
from segue.analysis.model import held_words, spelled
from segue.words import GENRE_WORDS, genre_word
from segue_tools.catalogue.store import read_catalogue
from segue_tools.labels.folds import number_keys


@dataclass(frozen=True)
class Labelled:
    words: tuple[str, ...]
    genre: str
    voice: str
    cluster: str  # of moods: 1 rousing, 2 cheerful, 3 poignant, 4 humorous, 5 aggressive
    felt: dict[str, int]  # listeners, by emotion


Judge = Callable[[Labelled], bool | None]  # whether a word would be right for a song; None if its labels cannot say

_RIGHT_GENRES = {"rock": "rock metal punk indie", "electronic": "electronic ambient", "dance": "electronic pop"}
_LIVELY, _CALM = "power joyful_activation", "calmness tenderness"


def by_genre(right: str, unsure: str = "") -> Judge:
    return lambda song: song.genre in right.split() if song.genre and song.genre not in unsure.split() else None


def by_voice(voice: str) -> Judge:
    return lambda song: song.voice == voice if song.voice else None


def by_cluster(clusters: str) -> Judge:
    return lambda song: song.cluster in clusters if song.cluster else None


def by_feeling(more: str, than: str) -> Judge:
    def judge(song: Labelled) -> bool | None:
        return sum(map(song.felt.__getitem__, more.split())) > sum(map(song.felt.__getitem__, than.split()))

    return lambda song: judge(song) if song.felt else None


def in_moods(judge: Judge) -> Judge:
    return lambda song: judge(song) if song.cluster else None


CHECKS: list[tuple[str, str, Judge]] = [
    ("happy", "more joy than sadness", by_feeling("joyful_activation", "sadness")),
    ("happy", "rousing, cheerful or humorous", by_cluster("124")),
    ("sad", "more sadness than joy", by_feeling("sadness", "joyful_activation")),
    ("sad", "poignant", by_cluster("3")),
    ("party", "more joy and power than calm, tenderness and sadness", by_feeling(_LIVELY, f"{_CALM} sadness")),
    ("party", "rousing, cheerful or humorous", by_cluster("124")),
    ("mellow", "more calm and tenderness than joy, power and tension", by_feeling(_CALM, f"{_LIVELY} tension")),
    ("acoustic", "an acoustic genre", by_genre("folk country classical jazz blues", "rock pop indie latin oldies")),
    ("instrumental", "an artist with no singer", by_voice("none")),
    ("female vocals", "an artist with a female singer", by_voice("female")),
    *((word, "genre", in_moods(by_genre(word))) for word in ("oldies", "indie")),
    *((word, "genre", by_genre(_RIGHT_GENRES.get(word, word))) for word in ("dance", *GENRE_WORDS)),
]


def scored_songs(data: Path, emotions: Path) -> Iterator[Labelled]:
    """Yield the songs of every other artist. The thresholds were chosen on the rest."""
    with emotions.open(encoding="utf-8", newline="") as file:
        felt = {row.pop("file"): {name: int(count) for name, count in row.items()} for row in csv.DictReader(file)}
    for name in SETS:
        collection, entries = load(data / name), read_catalogue(data / name).songs
        genres, voices = (
            artist_labels(data / name, column) if name == "moods" else {} for column in ("genre", "voice")
        )
        words = spelled(held_words(required_network(), collection.features))
        artists = number_keys([entry.tags.artist.lower() for entry in entries])
        for entry, held, artist in zip(entries, words, artists, strict=True):
            genre = genres.get(entry.path, entry.tags.genre).replace("hiphop", "hip-hop").removesuffix("-funk")
            feelings = felt[entry.path] if name == "magnatune" else {}
            if artist % 2:
                yield Labelled(held, genre, voices.get(entry.path, ""), entry.tags.mood[-1:], feelings)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("emotions", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(data: Path, emotions: Path) -> None:
    songs = list(scored_songs(data, emotions))
    click.echo("| Word | Right if | Precision | Chance | Recall |\n|---|---|--:|--:|--:|")
    for word, meaning, judge in CHECKS:
        judged = [(word in song.words, right) for song in songs if (right := judge(song)) is not None]
        said, true, hits = (sum(each) for each in zip(*((a, b, a and b) for a, b in judged), strict=True))
        click.echo(
            f"| {word} | {meaning} | {hits / max(said, 1):.0%} of {said} "
            f"| {true / len(judged):.0%} | {hits / true:.0%} |"
        )
    known = [song for song in songs if song.genre]
    guesses = [(word, song.genre) for song in known if (word := genre_word(song.words))]
    hits = sum(genre in _RIGHT_GENRES.get(word, word).split() for word, genre in guesses)
    click.echo(f"\nGenres guessed: {len(guesses) / len(known):.0%} of {len(known)}; right: {hits / len(guesses):.0%}.")
    click.echo(f"Songs with a word: {sum(bool(song.words) for song in songs) / len(songs):.0%} of {len(songs)}.")


if __name__ == "__main__":
    main()
