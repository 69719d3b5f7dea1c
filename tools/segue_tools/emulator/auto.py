"""Simulated listeners at the handheld: how often they skip, and what their presses cost."""

import contextlib
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import segue
from segue import Rules, SegueError, Song
from segue_tools.emulator.devices import Cost, Device
from segue_tools.emulator.handheld import Handheld
from segue_tools.emulator.listeners import (
    GIVE_UP,
    KEEP,
    LISTENERS,
    SKIP_AFTER_SECONDS,
    Labels,
    ListPlayer,
    Player,
    count_skips,
    listener_for,
)
from segue_tools.messages import QUIET, Progress

PLAYERS = ("radio", "fixed_list", "shuffle")

_ENERGIES = ("calm", "middling", "lively")


@dataclass(frozen=True)
class Skips:
    """In a session."""

    mean: float
    margin: float  # half the 95% interval of the mean


@dataclass(frozen=True)
class Spent:
    """Medians over the presses of one kind, but for the last."""

    count: int
    songs_compared: int
    bytes_read: int
    bytes_written: int
    estimated_cpu_ms: float
    estimated_storage_ms: float
    estimated_ms_99th_percentile: float


@dataclass(frozen=True)
class Report:
    songs: int
    simulated: bool
    listeners_follow: str
    sessions: int  # for each listener and player
    kept_per_session: int
    skips: dict[str, dict[str, Skips]]  # by listener and player
    device: str
    ram_bytes: int
    cost: dict[str, Spent]  # of the radio: a list is made beforehand, and costs a press nothing


class _HandheldPlayer:
    """The seed plays to its end, and the radio goes on from there."""

    def __init__(self, handheld: Handheld, songs: Sequence[Song], costs: list[Cost]) -> None:
        self._handheld, self._songs, self._costs = handheld, songs, costs
        self._kept = True

    def next(self) -> int:
        self._costs.append(self._handheld.work())
        duration = self._songs[self._handheld.playing].duration
        if self._kept:
            _, cost = self._handheld.advance(duration, "finished")
        else:
            _, cost = self._handheld.advance(min(SKIP_AFTER_SECONDS, duration / 3), "skipped")
        self._costs.append(cost)
        return self._handheld.playing

    def feedback(self, song: int, kept: bool) -> None:
        self._kept = kept


def run_listeners(
    storage: Path, device: Device, simulated: bool, sessions: int, random_seed: int = 0, progress: Progress = QUIET
) -> Report:
    """Play each player to each simulated listener from the same seeds, every time with an empty history."""
    with segue.open(storage) as library, contextlib.closing(Handheld(storage)) as handheld:
        songs = library.songs()
        if len(songs) <= 2 * KEEP:
            raise SegueError(f"Listeners keep {KEEP} songs each, so --auto needs over {2 * KEEP}, not {len(songs)}.")
        follow, labels = _labels(songs)
        dice = random.Random(random_seed)
        seeds = dice.choices([song for song in songs if labels[song.index]], k=sessions)
        skips: dict[str, dict[str, list[int]]] = {kind: {name: [] for name in PLAYERS} for kind in LISTENERS}
        costs: list[Cost] = []
        progress.begin("Listening", sessions)
        for seed in seeds:
            luck = dice.getrandbits(32)
            mix = library.playlist(seed, KEEP + GIVE_UP, rules=Rules(random_seed=luck), remember=False)
            shuffled = dice.sample(songs, min(len(songs), KEEP + GIVE_UP))
            for kind in LISTENERS:
                listener = listener_for(kind, seed.index, labels, dice)
                handheld.forget_all()
                costs.append(handheld.start(seed.index, luck))
                lists = (ListPlayer([song.index for song in each if song != seed]) for each in (mix, shuffled))
                players: list[Player] = [_HandheldPlayer(handheld, songs, costs), *lists]
                for name, player in zip(PLAYERS, players, strict=True):
                    skips[kind][name].append(count_skips(player, listener, labels, random.Random(f"{luck} {kind}")))
            progress.advance()
    return Report(
        songs=len(songs),
        simulated=simulated,
        listeners_follow=follow,
        sessions=sessions,
        kept_per_session=KEEP,
        skips={kind: {name: _skips(counts) for name, counts in by.items()} for kind, by in skips.items()},
        device=device.name,
        ram_bytes=device.ram_bytes,
        cost={
            name: _spent([cost for cost in costs if cost.job == job], device)
            for name, job in (("first_song", "seed"), ("next_song", "press"), ("background", "step"))
        },
    )


def _labels(songs: Sequence[Song]) -> tuple[str, Labels]:
    """Choose the labels that listeners follow: genres, where most songs are tagged with one.

    A guessed genre comes from the sound, so it would flatter.
    """
    genres = [() if song.genre_is_guess else tuple(filter(None, song.genre.split(";"))) for song in songs]
    if 2 * sum(map(bool, genres)) > len(songs) and len(set(genres) - {()}) > 1:
        return "genre", genres
    ranks = np.argsort([song.energy for song in songs], kind="stable").argsort()
    return "energy", [(_ENERGIES[third],) for third in ranks * len(_ENERGIES) // len(songs)]


def _skips(counts: Sequence[int]) -> Skips:
    return Skips(round(float(np.mean(counts)), 1), round(float(1.96 * np.std(counts, ddof=1) / len(counts) ** 0.5), 1))


def _spent(costs: Sequence[Cost], device: Device) -> Spent:
    compared, read, written = np.median([(c.compared, c.bytes_read, c.bytes_written) for c in costs], axis=0).tolist()
    cpu, storage = np.median([(device.cpu_ms(cost), device.storage_ms(cost)) for cost in costs], axis=0).tolist()
    slow = float(np.percentile([device.ms(cost) for cost in costs], 99))
    return Spent(
        len(costs), round(compared), round(read), round(written), *(round(ms, 1) for ms in (cpu, storage, slow))
    )
