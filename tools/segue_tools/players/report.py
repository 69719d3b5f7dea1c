"""What a sync did for a player, and the few lines that say so."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from segue_tools.messages import first_of, some

_TURN_ON = "On the player, set Settings > Playback Settings > Logging to Yes."
_RUN_SCRIPT = "While a song plays, run it from Plugins > Applications, or make it the playing screen's hotkey."

ScriptChange = Literal["installed", "refreshed", "up to date", "removed"]


@dataclass(frozen=True)
class Matched:
    by_path: int
    by_tags: int
    only_there: int
    analysed: int  # of those, in this sync
    left_out: dict[str, str]  # file -> why
    out_of_reach: dict[str, str]
    by_sound: int = 0

    def lines(self) -> list[str]:
        counts = {
            "matched by path": self.by_path,
            "matched by tags": self.by_tags,
            "matched by sound": self.by_sound,
            "only there": self.only_there,
        }
        analysed = f" ({self.analysed:,} analysed now)" if self.analysed else ""
        lines = [f"The player holds {some(sum(counts.values()), 'song')}: {_counted(counts)}{analysed}."]
        if self.left_out:
            kinds = Counter(reason.partition(":")[0] for reason in self.left_out.values())
            files = some(len(self.left_out), "file")
            lines.append(f"Left out {files} on the player ({_counted(kinds)}): {first_of(list(self.left_out))}.")
        if self.out_of_reach:
            lines.append(f"Out of reach on the player: {first_of(list(self.out_of_reach))}.")
        return lines


@dataclass(frozen=True)
class Imported:
    """What was new in the logs."""

    plays: int = 0
    skips: int = 0
    stops: int = 0  # stopped part way, which says nothing of the song
    left_out: dict[str, int] = field(default_factory=dict)  # lines, by reason


@dataclass(frozen=True)
class Shelved:
    """Names of playlists."""

    written: list[str]
    unchanged: list[str]
    removed: list[str]
    kept: list[str]  # edited or renamed by the listener


@dataclass(frozen=True)
class Mixed:
    folder: Path
    files: Shelved
    empty: dict[str, str]  # saved mixes that have no songs here, and why
    unlistable: list[str]  # songs that the player can't play, or whose paths no playlist there can hold
    cue_tracks: list[str] = field(default_factory=list)  # the file of each track of a CUE sheet that stays out


@dataclass(frozen=True)
class Finished:
    dry_run: bool
    logging: Literal["on", "off", "no log"] | None = None  # None: the music is on no player
    imported: Imported | None = None
    mixes: Mixed | None = None
    more_like_this: ScriptChange | None = None

    def lines(self) -> list[str]:
        lines = self._of_import(self.imported) if self.imported else []
        if self.logging == "off":
            lines.append(f"Rockbox is not logging plays, so Segue can't learn from your skips. {_TURN_ON}")
        elif self.logging == "no log":
            lines.append(
                "No plays to import: this drive has no .rockbox or .scrobbler.log. If it is a Rockbox player's card, "
                "name the player's own drive with --rockbox."
            )
        lines += [self._of_script(self.more_like_this)] if self.more_like_this else []
        return lines + (self._of_mixes(self.mixes) if self.mixes else [])

    def _did(self, done: str, would: str) -> str:
        return f"Would {would}" if self.dry_run else done

    def _of_import(self, new: Imported) -> list[str]:
        lines = []
        if new.plays or new.skips or new.stops:
            stops = f", and {some(new.stops, 'song')} stopped part way" if new.stops else ""
            counts = f"{some(new.plays, 'play')}{',' if stops else ' and'} {some(new.skips, 'skip')}{stops}"
            lines.append(f"{self._did('Imported', 'import')} {counts}.")
        elif self.logging == "on":
            lines.append("No new plays in the player's log.")
        if new.left_out:
            lines.append(f"Left out {some(sum(new.left_out.values()), 'line')} of the log: {_counted(new.left_out)}.")
        return lines

    def _of_script(self, change: ScriptChange) -> str:
        return {
            "installed": f'{self._did("Installed", "install")} "More like this". {_RUN_SCRIPT}',
            "refreshed": f'{self._did("Refreshed", "refresh")} "More like this".',
            "up to date": '"More like this" is up to date.',
            "removed": f'{self._did("Removed", "remove")} "More like this".',
        }[change]

    def _of_mixes(self, mixed: Mixed) -> list[str]:
        files = mixed.files
        if files.written:
            lines = [f"{self._did('Wrote', 'write')} {some(len(files.written), 'playlist')} in {mixed.folder}:"]
            lines += [f"  {name}" for name in files.written]
        elif files.unchanged:
            lines = [f"The playlists in {mixed.folder} are up to date."]
        else:
            lines = ["No playlists: every mix is hidden, or every song is banned or can't be listed."]
        lines += [f'No "{name}" here: {why}' for name, why in mixed.empty.items()]
        if files.removed:
            lines.append(f"{self._did('Removed', 'remove')}, as out of date: {', '.join(files.removed)}.")
        if files.kept:
            lines.append(f"Kept, as you edited or renamed it: {', '.join(files.kept)}.")
        if mixed.unlistable:
            songs = some(len(mixed.unlistable), "song")
            why = "a format that the player lacks, or a path too long for it or with a line break or backslash"
            lines.append(f"No playlist can hold {songs} ({why}): {first_of(mixed.unlistable)}.")
        if mixed.cue_tracks:
            tracks, albums = some(len(mixed.cue_tracks), "track"), first_of(list(dict.fromkeys(mixed.cue_tracks)))
            lines.append(f"Kept out of these mixes, which can't start inside a file: {tracks} (CUE) of {albums}.")
        return lines


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
