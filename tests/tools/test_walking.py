import errno
import os
import sys

import pytest

from segue.errors import SegueError
from segue_tools.catalogue import walk as walking
from segue_tools.catalogue.walk import walk

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX file names and links")


def touch(folder, *paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(b"")


def found(folder):
    return sorted(walk(folder).files)


def test_audio_is_found_whatever_the_case_of_its_suffix(tmp_path):
    songs = [".38 Special/...And.Mp3", "A.FLAC", "b.mp3/c.ogg"]
    touch(tmp_path, *songs, "cover.jpg", "film.mkv", "notes.txt", "list.m3u", "half.mp3.part")
    assert found(tmp_path) == songs


@pytest.mark.parametrize(
    "folder", ["$RECYCLE.BIN", "#recycle", ".Trash-1000", ".Trashes", "@eaDir", "__MACOSX", ".stversions", ".rockbox"]
)
def test_clutter_is_passed_over_in_silence(tmp_path, folder):
    touch(tmp_path, f"{folder}/old.mp3", "._song.mp3", ".trashed-1-gone.mp3", "song.mp3")
    listing = walk(tmp_path)
    assert (list(listing.files), listing.refused, listing.ignored) == (["song.mp3"], [], {})


def test_markers_and_nested_rules(tmp_path):
    touch(tmp_path, "Books/.nomedia", "Books/a/1.mp3", "Talks/.notmusic", "Talks/1.mp3", "Podcasts/1.mp3")
    touch(tmp_path, "Rock/demo.wav", "Rock/1.mp3", "Jazz/keep.wav", "Jazz/demo.wav", "Jazz/Podcasts/1.mp3")
    (tmp_path / ".segueignore").write_text("# spoken\n/Podcasts/\n*.wav\n")
    (tmp_path / "Jazz/.segueignore").write_text("!keep.wav")
    assert found(tmp_path) == ["Jazz/Podcasts/1.mp3", "Jazz/keep.wav", "Rock/1.mp3"]
    assert walk(tmp_path).ignored["Books"] == ".nomedia"


@pytest.mark.parametrize("name", [".segueignore", ".segueignore.txt"])
@pytest.mark.parametrize("text", ["\ufeffHörbücher\r\nA\\Talks\\\r\n", "Ho\u0308rbu\u0308cher\rA/Talks  \r"])
def test_rules_as_windows_and_a_mac_save_them(tmp_path, name, text):
    touch(tmp_path, "Hörbücher/1.mp3", "A/Ho\u0308rbu\u0308cher/1.mp3", "A/Talks/1.mp3", "A/1.mp3")
    (tmp_path / name).write_bytes(text.encode())
    assert found(tmp_path) == ["A/1.mp3"]


@pytest.mark.parametrize("data", [b"PK\3\4\0\0", b"!"])
def test_rules_that_cannot_be_read_stop_the_scan(tmp_path, data):
    (tmp_path / ".segueignore").write_bytes(data)
    with pytest.raises(SegueError, match=r"\.segueignore"):
        walk(tmp_path)


@posix
def test_links_are_followed_once_and_never_round(tmp_path):
    music = tmp_path / "music"
    touch(tmp_path, "music/Z/1.mp3", "other/2.mp3", "single.mp3", "music/.git/annex/3.mp3")
    links = {
        "Alias": "Z",
        "Z/up": "..",
        "Z/far up": "../..",
        "best.mp3": "Z/1.mp3",
        "Other": "../other",
        "Other again": "../other",
        "../other/self": ".",
        "single.mp3": "../single.mp3",
        "annexed.mp3": ".git/annex/3.mp3",
        "knot": "knot",
        "dead.mp3": "nowhere.mp3",
    }
    for link, target in links.items():
        (music / link).symlink_to(target)
    assert found(music) == ["Other/2.mp3", "Z/1.mp3", "annexed.mp3", "single.mp3"]
    assert sorted(walk(music).unavailable) == ["dead.mp3", "knot"]


@posix
def test_files_refused_without_being_opened(tmp_path):
    long = "/".join(["x" * 250] * 4 + ["y" * 20 + ".mp3"])
    touch(tmp_path, long, "book.m4b", "bought.m4p")
    os.mkfifo(tmp_path / "pipe.mp3")
    os.mkfifo(tmp_path / ".segueignore")
    listing = walk(tmp_path)
    assert not listing.files
    assert {file.path: file.kind for file in listing.refused} == {
        long: "path too long",
        "book.m4b": "audiobook",
        "bought.m4p": "copy-protected",
        "pipe.mp3": "not a regular file",
    }


def test_an_unreadable_folder_is_reported(tmp_path, monkeypatch):
    touch(tmp_path, "Locked/1.mp3", "2.mp3")
    scandir = os.scandir

    def refuse(path):  # permissions do not hold for root, who may run the tests
        if path.endswith("Locked"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)
        listing = walk(tmp_path)
    assert (list(listing.files), listing.unavailable) == (["2.mp3"], {"Locked": "cannot be read: Permission denied"})


def test_an_empty_folder_is_unavailable_only_if_a_drive_was_there(tmp_path):
    for name in ("Share", "Emptied"):
        (tmp_path / name).mkdir()
    listing = walk(tmp_path, mounts=["Share"])
    assert (listing.unavailable, listing.mounts) == ({"Share": "not mounted"}, ["Share"])


def test_too_many_files(tmp_path, monkeypatch):
    monkeypatch.setattr(walking, "MAX_FILES", 2)
    touch(tmp_path, "1.mp3", "2.mp3", "3.mp3")
    with pytest.raises(SegueError, match="over 2 audio files"):
        walk(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    "rule",
    [
        "podcasts/",
        "./Podcasts",
        ".\\Podcasts\\",
        "Podcasts\\*.mp3",
        "Podcasts\\**\\*.MP3",
        '  "{here}/Podcasts"',
        "Café [live].mp3",
        "Café \\[live\\].mp3",
    ],
)
def test_rules_as_people_type_them(tmp_path, rule, encoding):
    touch(tmp_path, "Podcasts/Café [Live].mp3", "Rock/1.mp3")
    (tmp_path / ".segueignore").write_text(rule.format(here=tmp_path), encoding=encoding)
    listing = walk(tmp_path)
    assert (list(listing.files), listing.idle_rules) == (["Rock/1.mp3"], [])


def test_a_rule_that_matches_nothing_is_named(tmp_path):
    touch(tmp_path, "Rock/Demos/1.mp3", "Rock/2.mp3")
    (tmp_path / "Rock/.segueignore").write_text("# mine\nDemos/\nDem*\n\nPodcats\n")
    assert walk(tmp_path).idle_rules == ["Rock/.segueignore, line 5: Podcats"]


def test_audio_is_never_passed_over_in_silence(tmp_path):
    touch(tmp_path, "a.amr", "tune.xm", "concert.mkv", "Image/disc.cue", "notes.docx")
    starts = {"a.mp3.part": b"ID3\3\0", "no suffix": b"fLaC", "b.song": b"\xff\xfb\x90\0", "README": b"\xff\xfeH\0"}
    for name, start in starts.items():
        (tmp_path / name).write_bytes(start + bytes(20))
    listing = walk(tmp_path)
    assert list(listing.files) == ["a.amr"]
    assert {file.path: file.kind for file in listing.refused} == {
        **dict.fromkeys(["a.mp3.part", "no suffix", "b.song"], "unknown suffix"),
        "tune.xm": "no decoder",
        "concert.mkv": "video",
        "Image/disc.cue": "unusable CUE sheet",
    }
