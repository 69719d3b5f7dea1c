"""Twenty years of someone's files, in one folder."""

import math
import os
import sys

import numpy as np
import pytest

import segue
from segue_tools.catalogue.store import read_catalogue
from segue_tools.sync import sync
from support import music
from support.syncing import ids, run

COPIES = {
    "mp3.mp3": "-ar 44100 -b:a 96k -af volume=0.4",
    "cd.flac": "-ar 44100 -ac 2",
    "master.flac": "-ar 96000 -sample_fmt s32",
    "surround.flac": "-ac 6",
    "vorbis.ogg": "-ar 32000",
    "opus.opus": "",
    "aac.m4a": "-ar 44100",
    "alac.m4a": "-c:a alac",
    "wavpack.wv": "",
    "wma.wma": "-ar 44100",  # not of an Ambient song, which is mostly a faint hiss that this encoder throws away
    "wav.WAV": "-af volume=0.02",
    "aiff.aiff": "-af adelay=8000",
}
NAMES = ["übrig.flac", "☃.wav", "東京/歌.flac", "Cafe\u0301.flac", "-v [1] 100%.flac"]
if sys.platform == "linux":
    NAMES += ["Café.flac", os.fsdecode(b"\xe9t\xe9/caf\xe9.flac"), "line\nbreak\\:.flac"]
HOSTILE = "<img onerror=x> =SUM(1) [bold]\x1b[2J\nnext"


@pytest.fixture(scope="module")
def messy(tmp_path_factory):
    """The folder, its desktop state and what its first sync printed."""
    folder, home = tmp_path_factory.mktemp("messy"), tmp_path_factory.mktemp("home")
    for number, (name, options) in enumerate(COPIES.items()):
        song = music.song(list(music.STYLES)[number % 4], number)
        original = music.write(folder / f"Originals/{number}.flac", song)
        music.convert(original, folder / "Copies" / name, *options.split())
    for number, name in enumerate(NAMES):
        music.write(folder / name, music.song("Folk", 100 + number, seconds=6))
    versions = {
        "Studio": ("The Beatles", "Help!"),
        "Live": ("Beatles, The", "Help! (Live)"),
        "Best": ("Beatles feat. X", "Help! - Remastered"),
    }
    for number, (album, (artist, title)) in enumerate(versions.items()):
        music.write(
            folder / f"{album}/help.flac",
            music.song("Metal", 200 + number, seconds=21),
            artist=artist,
            title=title,
            album=album,
        )
    for number in range(2):
        music.write(
            folder / f"Mozart/{number}.flac",
            music.song("Ambient", 300 + number, seconds=21),
            artist="Mozart",
            title="Allegro",
        )
    music.write(folder / "hostile.flac", music.song("Techno", 400, seconds=21), title=HOSTILE, artist="A", genre="(7)")
    music.write(folder / "Album/whole.wav", np.tile(music.song("Techno", 401, 60, 4000), 35), 4000)
    music.write(folder / "Books/1.flac", music.song(seconds=6))
    (folder / "Books/.nomedia").touch()
    (folder / "._übrig.flac").write_bytes(b"\0\5\x16\7")
    music.write(folder / "Bad/silence.flac", np.zeros(60 * music.RATE))
    music.write(folder / "Bad/jingle.flac", music.song(seconds=2))
    (folder / "Bad/empty.mp3").touch()
    (folder / "Bad/picture.mp3").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(5000))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEGUE_HOME", str(home))
        return folder, home, run("sync", folder)


@pytest.fixture
def folder(messy, monkeypatch):
    monkeypatch.setenv("SEGUE_HOME", str(messy[1]))
    return messy[0]


@pytest.fixture
def library(folder):
    with segue.open(folder) as library:
        yield library


def test_the_summary_is_a_few_lines(messy):
    lines = messy[2].splitlines()
    assert lines[0].startswith(f"{2 * len(COPIES) + len(NAMES) + 7} songs")
    assert lines[1:7] == [
        "Left out 4 files: 1 empty, 1 too short, 1 not audio, 1 silent.",
        "  Bad/empty.mp3: empty",
        "  Bad/jingle.flac: too short: 2.0 s",
        "  Bad/picture.mp3: not audio",
        "  Bad/silence.flac: silent: under 5 s of sound",
        "Ignored, as marked: Books.",
    ]
    assert len(lines) <= 11


@pytest.mark.parametrize(("number", "name"), list(enumerate(COPIES)))
def test_a_song_in_any_format_is_its_own_nearest_neighbour(library, number, name):
    ((nearest, _),) = library.nearest(library.find(f"Copies/{name}").index, count=1, exact=True)
    assert library.song_at(nearest).path == f"Originals/{number}.flac"


# One is eight seconds longer, and in the other the codec's noise drowns what little the loop varies.
@pytest.mark.parametrize("name", sorted(set(COPIES) - {"aiff.aiff", "wma.wma"}))
def test_an_untagged_copy_in_any_format_is_its_originals_recording(library, name):
    files = {song.path for song in library.copies(f"Copies/{name}")}
    assert files == {f"Copies/{name}", f"Originals/{list(COPIES).index(name)}.flac"}


def test_paths_reach_the_player_byte_for_byte(folder):
    assert set(NAMES) <= set(ids(folder))
    assert not any("._" in path for path in ids(folder))


def test_ignored_songs_are_not_even_analysed(folder):
    assert not any(song.path.startswith("Books") for song in read_catalogue(folder).songs)


def test_a_mix_has_one_version_both_allegros_and_no_album_length_track(library):
    mix = [song.path for song in library.playlist("hostile.flac", count=50)]
    assert sum(path.endswith("help.flac") for path in mix) == 1
    assert {"Mozart/0.flac", "Mozart/1.flac"} <= set(mix)
    assert library.find("Album/whole.wav").duration == 35 * 60
    assert "Album/whole.wav" not in mix


def test_tags_stay_text(library, folder):
    song = library.find("hostile.flac")
    assert (song.title, song.genre) == (HOSTILE, "Hip-Hop")
    assert library.find("übrig.flac").title == "übrig"
    listed = run("similar", folder / "übrig.flac", "-n", 99)
    assert "<img onerror=x> =SUM(1) [bold] [2J next" in listed


def test_verdicts_are_remembered_and_listed(folder, monkeypatch):
    monkeypatch.setattr(sys, "executable", "no worker can start")
    assert "`segue check` names them" in run("sync", folder)
    listed = run("check", folder)
    assert "Left out, too short (1).\n  Bad/jingle.flac: 2.0 s\n" in listed
    assert "  Books: .nomedia\n" in listed
    assert listed.endswith("No damage found.\n")


def test_nothing_could_be_analysed_and_then_something_can(tmp_path):
    for number in range(7):
        (tmp_path / f"{number}.flac").write_text("text")
    printed = run("sync", tmp_path, status=1)
    assert all(f"  {number}.flac: not audio\n" in printed for number in range(7))
    assert "No file could be analysed" in printed
    assert not (tmp_path / ".segue").exists()
    music.write(tmp_path / "0.flac", music.song())
    assert sync(tmp_path).export.songs == 1


def test_an_export_outlives_files_that_all_turn_unusable(tmp_path):
    (path,) = music.library(tmp_path, 1)
    sync(tmp_path)
    before = ids(tmp_path)
    path.write_bytes(b"")
    run("sync", tmp_path, status=1)
    assert ids(tmp_path) == before


@pytest.mark.parametrize("count", [1, 2, 20])
def test_a_tiny_library_and_then_one_more(tmp_path, count):
    seed = music.library(tmp_path, count, seconds=6)[0]
    sync(tmp_path)
    music.library(tmp_path, 1, seconds=6, first=count)
    sync(tmp_path)
    with segue.open(tmp_path) as library:
        matches = library.similar(seed, count=5)
    assert len({match.song for match in matches}) == len(matches) == min(count, 5)
    assert all(0 < match.distance < math.inf for match in matches)
    assert count < 20 or matches[0].song.genre == "Ambient"
