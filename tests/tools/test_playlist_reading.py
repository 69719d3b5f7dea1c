import contextlib
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import segue
from segue_tools import m3u
from segue_tools.paths import find_paths
from support import exports

CAFE, PERCENT, DEEP = "Café/A B.ogg", "Café/100%25.ogg", "Björk/Début/Don’t Go.flac"
TRACKS = ["Live/album.cue/track0001", "Live/album.cue/track0002"]
PATHS = [CAFE, PERCENT, DEEP, "0001.mp3", "0002.mp3", "Café/0002.mp3", *TRACKS]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    songs = [exports.details(n, path=path, file="Live/album.flac" * (path in TRACKS)) for n, path in enumerate(PATHS)]
    with segue.open(exports.export(tmp_path_factory.mktemp("playlists") / "Tunes", songs)) as library:
        yield library


def read(library, path, text, encoding="utf-8"):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode(encoding))
    playlist = m3u.read(path, library)
    return [song.path for song in playlist.songs], playlist.unknown


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        f"#EXTM3U\r\n#EXTINF:1,x\r\n{CAFE}\r\n{DEEP}\r\n",
        f"[playlist]\nNumberOfEntries=2\nFile2={DEEP}\nTitle2=0001.mp3\nfile1 = D:\\Music\\Café\\A B.ogg\nVersion=2\n",
        f"Caf%C3%A9/A%20B.ogg\n{quote(DEEP)}",
        f"file:///C:/Users/me/Music/{quote(CAFE)}\nfile://localhost/Volumes/Disk/{quote(DEEP)}",
        f"\\\\nas\\share\\{CAFE}\n\\\\nas\\share\\{DEEP}",
        f"Name\tArtist\t\t\t\t\tLocation\rA\tB\t\t\t\t\tHD/Music/{CAFE}\rC\tD\t\t\t\t\tHD/Music/{DEEP}\r",
    ],
    ids=["m3u", "pls", "VLC", "URLs", "share", "iTunes"],
)
def test_playlists_as_programs_save_them(library, tmp_path, text, encoding):
    assert read(library, tmp_path / "list", text, encoding) == ([CAFE, DEEP], [])


def test_a_percent_sign_in_a_name_is_itself(library, tmp_path):
    assert read(library, tmp_path / "a.m3u", f"{PERCENT}\nfile:///Music/{quote(PERCENT)}")[0] == [PERCENT, PERCENT]


@pytest.mark.parametrize(
    "entry",
    [
        "Some Other Album/0001.mp3",
        "../Some Other Album/0001.mp3",
        "/Music/Some Other Album/0001.mp3",
        "D:\\Podcasts\\0001.mp3",
        "Another Band/Café/A B.ogg",
        "{music}/Gone/Björk/Début/Don’t Go.flac",
        "https://example.org/music/0001.mp3",
    ],
)
def test_a_namesake_in_another_folder_is_reported(library, tmp_path, entry):
    entry = entry.format(music=library.music)
    assert read(library, tmp_path / "a.m3u", f"{DEEP}\n{entry}") == ([DEEP], [entry])
    assert find_paths([entry], PATHS, library.music) == [None]


@pytest.mark.parametrize("root", ["", "./", "/", "E:\\", "/sdcard/Music/", "../Tunes/", "/mnt/card/songs/"])
def test_top_level_songs_under_another_root(library, tmp_path, root):
    assert read(library, tmp_path / "a.m3u", f"{root}0001.mp3\n{root}0002.mp3")[0] == ["0001.mp3", "0002.mp3"]


def test_entries_start_from_the_playlists_own_folder(library):
    path = Path(library.music) / "Café/a.m3u"
    assert read(library, path, "0002.mp3\nA%20B.ogg\n..\\0002.mp3")[0] == ["Café/0002.mp3", CAFE, "0002.mp3"]


def test_an_album_or_its_sheet_stands_for_its_tracks(library, tmp_path):
    assert read(library, tmp_path / "a.m3u", f"Live/album.flac\n{TRACKS[1]}")[0] == [*TRACKS, TRACKS[1]]
    assert read(library, Path(library.music) / "Live/album.cue", "TRACK 01 AUDIO")[0] == TRACKS


def test_a_name_on_disk_that_is_not_utf_8():
    assert find_paths(["/Music/café.mp3"], ["caf\udce9.mp3"]) == ["caf\udce9.mp3"]


@pytest.mark.parametrize(
    ("root", "entry"),
    [
        ("C:\\music", "C:\\music\\Café\\A B.ogg"),
        ("\\\\nas\\music\\", "\\\\nas\\music\\Café\\A B.ogg"),
        ("C:/music", "C:/music/Café/A B.ogg"),
    ],
)
def test_a_root_keeps_its_kind_of_slash(library, root, entry):
    assert m3u.under(root)(library.find(CAFE)) == entry


PIECES = st.sampled_from(
    [*PATHS, "[playlist]\n", "File1=", "file:", "/", "\\", "..", "%", "%00", "%ff", "\n", "\t" * 6]
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(PIECES | st.text(st.characters(codec="utf-8"), max_size=3), max_size=12).map("".join))
def test_any_text_gives_songs_or_an_error(library, text):
    with contextlib.suppress(segue.SegueError):
        assert set(read(library, Path(library.music) / "fuzzed.m3u", text)[0]) <= set(PATHS)
