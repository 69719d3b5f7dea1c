"""Where desktop state lives, and which libraries have been synced. Commands that must start fast import this."""

import json
import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from segue.errors import SegueError
from segue.layout import FOLDER
from segue_tools.files import replace_file

_SYNCED = "synced.json"


@dataclass(frozen=True, slots=True)
class Synced:
    music: Path
    folder: Path  # holds .segue/
    player: bool = False  # `folder` has music files of its own

    @property
    def is_reachable(self) -> bool:
        """Its export is there now: the player is plugged in, or the share mounted."""
        return os.path.isfile(self.folder / FOLDER / "head")


def home() -> Path:
    if chosen := os.environ.get("SEGUE_HOME"):
        return Path(chosen).expanduser().resolve()
    import platformdirs

    return platformdirs.user_data_path("segue", appauthor=False)


def state_folder(music: Path) -> Path:
    """Return the desktop's folder for one library. It exists once the library has been scanned."""
    music = music.resolve()
    name = "".join(letter for letter in music.name if letter.isascii() and letter.isalnum())[:32] or "music"
    return home() / "libraries" / f"{name}-{zlib.crc32(os.fsencode(music)):08x}"


def last_synced(music: Path | None = None) -> Synced | None:
    """Find the latest export, of this music folder if one is given."""
    return next((synced for synced in all_synced() if music is None or synced.music == music.resolve()), None)


def exports_of(music: Path) -> list[Synced]:
    """List the folders that were last written from this music, latest first."""
    latest: dict[Path, Synced] = {}
    for synced in all_synced():
        latest.setdefault(synced.folder, synced)
    return [synced for synced in latest.values() if synced.music == music.resolve()]


def library_export(music: Path) -> Synced | None:
    """Find the latest export of the whole library that is there now."""
    return next((synced for synced in exports_of(music) if not synced.player and synced.is_reachable), None)


def synced_from(music: Path) -> Synced | None:
    """Find the latest export whose paths start at this music folder."""
    return next((synced for synced in all_synced() if not synced.player and synced.music == music.resolve()), None)


def synced_into(folder: Path) -> Synced | None:
    """Find the latest export into `folder`, which tells whose music it was."""
    return next((synced for synced in all_synced() if synced.folder == folder.resolve()), None)


def is_player(folder: Path) -> bool:
    """Tell whether a folder was ever synced as a player's."""
    return any(synced.player and synced.folder == folder.resolve() for synced in all_synced())


def choose_music(music: Path | None) -> Path:
    """Choose the music folder that a command means: the one given, the one exported into it, or the last synced."""
    if music is not None:
        synced = last_synced(music) or synced_into(music)
        return synced.music if synced else music.resolve()
    if synced := last_synced():
        return synced.music
    raise SegueError("No library has been synced yet. Run `segue sync MUSIC`, or name the music folder.")


def all_synced() -> Iterator[Synced]:
    """List every export that this desktop has written, latest first."""
    try:
        for record in json.loads((home() / _SYNCED).read_bytes()):
            yield Synced(Path(record["music"]), Path(record["folder"]), record["player"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return  # only defaults are lost, and the next sync writes the file again


def remember(synced: Synced, *, as_latest: bool = True) -> None:
    """Note an export. Unless `as_latest`, it is noted only if it is new, and then after all the others."""
    from filelock import FileLock

    with FileLock(home() / f"{_SYNCED}.lock"):  # syncs of two libraries may end together
        if last_synced() != synced and (as_latest or synced not in all_synced()):
            others = [other for other in all_synced() if other != synced]
            latest_first = [synced, *others] if as_latest else [*others, synced]
            records = [{"music": str(s.music), "folder": str(s.folder), "player": s.player} for s in latest_first]
            replace_file(home() / _SYNCED, json.dumps(records, indent=1).encode())
