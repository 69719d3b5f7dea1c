"""A simulated listener at the emulated player."""

import random
from dataclasses import dataclass, field
from pathlib import Path

import segue
from bench.arm.player import Cost, Player
from segue._kernel import lib
from segue.history import Play
from segue_tools.emulator.listeners import SKIP_AFTER_SECONDS, listener_for

PAST_PLAYS = 3000
PRESSES = 40  # in a session
LONG_PRESSES = 300  # in the first, which fills the radio's memory of recent songs
HASTY_SHARE = 0.3  # of the skips come so soon that no background step has run
STEPS_BEFORE_A_SKIP = 20  # for the others; a song that is kept leaves time for all

_HASTY_SECONDS = 0.3
_PAST_BANS = 30
_START = 1_700_000_000


@dataclass
class Costs:
    boot: Cost
    finds: list[Cost] = field(default_factory=list)
    seeds: list[Cost] = field(default_factory=list)
    skips: list[Cost] = field(default_factory=list)
    steps: list[Cost] = field(default_factory=list)
    sessions: list[Cost] = field(default_factory=list)
    hours: float = 0


def give_a_past(folder: Path, dice: random.Random) -> None:
    """Months of plays, a quarter of them skips, and some bans."""
    with segue.open(folder) as library:
        songs = [library.song_at(dice.randrange(len(library))) for _ in range(PAST_PLAYS)]
        library.history.record(
            Play(song, SKIP_AFTER_SECONDS if dice.random() < 0.25 else song.duration, time=_START + 3000 * number)
            for number, song in enumerate(songs)
        )
        for song in songs[:_PAST_BANS]:
            library.history.ban(song)


def listen(player: Player, songs: list[segue.Song], *, seeds: int, sessions: int, dice: random.Random) -> Costs:
    """Start from many seeds, and listen on from the first few."""
    with player.meter() as boot:
        player.open()
    costs = Costs(boot)
    genres = [(song.genre,) for song in songs]
    for number in range(seeds):
        with player.meter() as find:
            seed = player.find(dice.choice(songs).path)
        with player.meter() as start:
            player.start(seed)
            song = player.next()
        costs.finds.append(find)
        costs.seeds.append(start)
        if number < sessions:
            listener = listener_for("steady", seed, genres, dice)
            with player.meter() as session:
                for _ in range(PRESSES if number else LONG_PRESSES):
                    song = _hear(player, songs[song], listener.keeps(genres[song], 0, dice), costs, dice)
            costs.sessions.append(session)
    return costs


def _hear(player: Player, song: segue.Song, kept: bool, costs: Costs, dice: random.Random) -> int:
    """Take the steps that there is time for, end the song, and return the next."""
    hasty = not kept and dice.random() < HASTY_SHARE
    seconds = song.duration if kept else _HASTY_SECONDS if hasty else SKIP_AFTER_SECONDS
    costs.hours += seconds / 3600
    steps, more = 0, not hasty
    while more and (kept or steps < STEPS_BEFORE_A_SKIP):
        with player.meter() as step:
            more = player.step()
        costs.steps.append(step)
        steps += 1
    with player.meter() as press:
        player.feedback(song.index, round(seconds * 1000), lib.SEGUE_FINISHED if kept else lib.SEGUE_SKIPPED)
        following = player.next()
    if not kept:
        costs.skips.append(press)
    return following
