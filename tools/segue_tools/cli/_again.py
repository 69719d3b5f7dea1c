"""The options of past syncs, so that `segue sync` alone can do them again."""

import json
import os
from pathlib import Path
from typing import Any

from segue import SegueError
from segue_tools import home
from segue_tools.export.update import fallback_folder
from segue_tools.files import replace_file
from segue_tools.players.drive import find_drive
from segue_tools.players.playlist_files import DEFAULT_FOLDER

Options = dict[str, Any]  # of `segue sync`, MUSIC among them

_FILE = "syncs.json"
_PATHS = ("music", "to", "index", "playlist_folder", "rockbox")
_LASTING = (*_PATHS, "playlists", "playlist_root", "jobs")


def remember_options(synced: home.Synced, options: Options) -> None:
    from filelock import FileLock

    given = {key: options[key] for key in _LASTING if options.get(key) not in (None, False)}
    lasting = {key: os.path.abspath(value) if key in _PATHS else value for key, value in given.items()}
    with FileLock(home.home() / f"{_FILE}.lock"):
        if (known := _load()).get(str(synced.folder)) != lasting:
            replace_file(home.home() / _FILE, json.dumps(known | {str(synced.folder): lasting}, indent=1).encode())


def syncs_to_repeat() -> tuple[list[Options], list[Path]]:
    """List the syncs to do again, and the folders that are out of reach.

    They are the last one of the latest library on this desktop, and the last to each player that is plugged in.
    """
    latest: dict[Path, home.Synced] = {}
    for synced in home.all_synced():
        latest.setdefault(synced.folder, synced)
    if not latest:
        raise SegueError("No library has been synced yet. Run `segue sync MUSIC`.")
    known, last = _load(), next(iter(latest.values()))
    desktop, players, away = [], [], []
    for folder, synced in latest.items():
        options = _options(synced, known.get(str(folder)))
        was_asked_for = str(folder) in known or folder != fallback_folder(synced.music) or synced is last
        if not all(map(_has_files, filter(None, [synced.music, options.get("to"), options.get("rockbox")]))):
            away += [folder if synced.player else synced.music] if synced.player or synced is last else []
        elif synced.player or find_drive(synced.music):
            players.append(options)
        elif was_asked_for and synced.music == last.music:
            desktop.append(options)
    return desktop[:1] + players[::-1], away


def _options(synced: home.Synced, lasting: Options | None) -> Options:
    """Turn a record into options. Where there is none, go by what the sync left."""
    if lasting and "music" in lasting and Path(lasting["music"]).resolve() == synced.music:
        return {key: Path(value) if key in _PATHS else value for key, value in lasting.items() if key in _LASTING}
    options: Options = {"music": synced.music, "playlists": (synced.folder / DEFAULT_FOLDER).is_dir()}
    if synced.folder not in (synced.music, fallback_folder(synced.music)):
        options["to" if synced.player else "index"] = synced.folder
    return options


def _has_files(folder: Path) -> bool:
    """Tell whether a folder is there, and is not the empty one that a drive is mounted on."""
    try:
        return any(folder.iterdir())
    except OSError:
        return False


def _load() -> dict[str, Options]:
    try:
        return {folder: dict(options) for folder, options in json.loads((home.home() / _FILE).read_bytes()).items()}
    except (FileNotFoundError, ValueError, TypeError, AttributeError):
        return {}  # only defaults are lost
