"""A small synced library to take listening tests on, and a listener for it."""

import json
import shutil
from functools import cache

import numpy as np
import pytest

from segue_tools.home import home
from segue_tools.sync import export_again, sync
from support import music

SONGS = 40
MARKUP = '<img src=x onerror="document.title=1"></script><b>&amp; ☃'


def synced_library(tmp_path_factory):
    """The music, which is shared and must not be changed, and an index of it that is this test's own."""
    folder, first_home = _scanned(tmp_path_factory.getbasetemp())
    shutil.copytree(first_home / "libraries", home() / "libraries")
    index = tmp_path_factory.mktemp("index")
    export_again(folder, index=index)
    return folder, index


def own_library(tmp_path_factory, folder, count=8):
    """A synced music folder that a test may change, with the first few songs of the shared one."""
    shared, _ = _scanned(tmp_path_factory.getbasetemp())
    folder.mkdir()
    for path in sorted(shared.rglob("Song*.flac"), key=lambda path: path.name)[:count]:
        shutil.copy(path, folder)
    sync(folder, jobs=1)
    return folder


@cache
def _scanned(base):
    folder, first_home = base / "teaching" / "Music", base / "teaching" / "home"
    music.library(folder, SONGS - 1, seconds=8)
    tags = {"title": MARKUP, "artist": MARKUP, "genre": "Folk"}
    music.write(folder / "Folk" / "#1 übrig 100%.flac", music.song("Folk", SONGS, 8), **tags)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEGUE_HOME", str(first_home))
        sync(folder, index=base / "teaching" / "index", jobs=1)
    return folder, first_home


def odd_couples(path):
    """This listener hears Ambient as like Metal, and Techno as like Folk."""
    return path.startswith(("Ambient", "Metal"))


def write_tests(file, folder, count, *, side=odd_couples, seed=0):
    """Songs on the target's side are near. With no `side`, the answers are random."""
    paths = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.flac"))
    random = np.random.default_rng(seed)
    lines = []
    for _ in range(count):
        target, *others = random.choice(paths, 16, replace=False).tolist()
        near = [path for path in others if side(path) == side(target)] if side else others[:7]
        lines.append(json.dumps({"target": target, "near": near, "far": [path for path in others if path not in near]}))
    file.write_text("\n".join(lines) + "\n")
    return file
