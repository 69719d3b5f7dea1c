"""Playlists in MPD's playlist folder.

MPD reads their entries from its music directory, not from the playlist's own folder, and passes over in silence
any that it can't find. So we work out whether a folder is MPD's, and what MPD calls the music.
"""

import contextlib
import functools
import itertools
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from posixpath import basename, dirname

from segue import Library, SegueError, Song
from segue.lookup import relative_to
from segue_tools import m3u
from segue_tools.files import read_text

_CONFIGURATIONS = ("~/.mpdconf", "~/.mpd/mpd.conf", "/etc/mpd.conf", "/usr/local/etc/mpd.conf")
_SETTING = re.compile(r'^[ \t]*(music_directory|playlist_directory)[ \t]+"((?:[^"\\\n]|\\.)*)"', re.MULTILINE)
_LARGEST = 1 << 20  # bytes of a configuration


def locate_for_mpd(folder: Path, library: Library, music: str) -> m3u.Locate | None:
    """Spell the paths of songs in `music` as MPD does, if `folder` is its playlist folder.

    That is told by the MPD that MPD_HOST or MPD_PORT names, or else by mpd.conf.
    """
    root = _from_server(folder, library, music) or _from_configuration(folder, music)
    if root is None:
        return None
    in_mpd, in_library = root

    @functools.cache
    def is_listed(sheet: str, file: str) -> bool:
        """Tell whether MPD lists a sheet's tracks, as it does if the sheet has the name of their file byte for byte."""
        with contextlib.suppress(OSError):
            return sheet != file and os.fsencode(f'"{basename(file)}"') in Path(music, sheet).read_bytes()
        return False

    def locate(song: Song) -> str:
        if song.file != song.path and not is_listed(dirname(song.path), song.file):
            return ""
        if song.path.startswith(in_library):
            return in_mpd + song.path.removeprefix(in_library)
        return os.path.join(music, song.path)  # outside its music directory, so only for clients on its socket

    return locate


def _from_server(folder: Path, library: Library, music: str) -> tuple[str, str] | None:
    """Ask MPD whether it sees a file that we put in the folder, and then where it has the library's songs."""
    if not (os.environ.get("MPD_HOST") or os.environ.get("MPD_PORT")):
        return None
    from segue.mpd.remote import visiting
    from segue.mpd.roots import Roots

    with (
        contextlib.suppress(SegueError, OSError),
        visiting(only_reads=True) as mpd,
        tempfile.NamedTemporaryFile(dir=folder, prefix="segue-", suffix=".m3u") as probe,
    ):
        if Path(probe.name).stem in (each["playlist"] for each in mpd.listplaylists()):
            return Roots(library).find_root(mpd) or _from_configuration(folder, music) or ("", "")
    return None


def _from_configuration(folder: Path, music: str) -> tuple[str, str] | None:
    for settings in _configurations(folder):
        playlists, top = settings.get("playlist_directory"), settings.get("music_directory", "")
        if playlists and os.path.realpath(playlists) == os.path.realpath(folder):
            return _relation(top, music) if os.path.isdir(top) else ("", "")
    return None


def _configurations(folder: Path) -> Iterator[dict[str, str]]:
    """Read the two directories from each mpd.conf: those beside the folder, then those where MPD looks."""
    settings_home = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    folder = Path(os.path.abspath(folder))
    beside = [str(file) for place in (folder, folder.parent) for file in sorted(place.glob("*mpd*.conf"))]
    for file in (*beside, f"{settings_home}/mpd/mpd.conf", *_CONFIGURATIONS):
        with contextlib.suppress(SegueError, OSError):
            found = _SETTING.findall(read_text(Path(os.path.expanduser(file)), _LARGEST))
            yield {
                name: os.path.expanduser(os.path.expandvars(re.sub(r"\\(.)", r"\1", value))) for name, value in found
            }


def _relation(top: str, music: str) -> tuple[str, str]:
    """Find one folder that MPD's music directory and the library share, and return what each calls it."""
    links = (str(path) for pattern in ("*", "*/*") for path in Path(top).glob(pattern) if path.is_symlink())
    for place in itertools.chain([top], links):
        name = "" if place == top else Path(place).relative_to(top).as_posix()
        if (below := relative_to(place, music)) is not None:
            return _as_prefix(name) + _as_prefix(below), ""
        if place == top and (above := relative_to(music, top)) is not None:
            return "", _as_prefix(above)
    return "", ""  # the same music at another mount


def _as_prefix(folder: str) -> str:
    return folder and folder + "/"
