import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.analysis import cue
from segue.analysis.tags import Tags
from support import albums

CLEAN = albums.sheet()


def places(text):
    return [(track.file, round(track.start, 2), round(track.end, 2)) for track in cue.parse(text)]


def test_a_sheets_times_and_names():
    assert places(CLEAN) == [("album.wav", 0, 22), ("album.wav", 22, 44), ("album.wav", 44, 0)]
    assert cue.parse(CLEAN)[1].tags == Tags("Café", "Björk", "Tides", "Björk", "Rock", year=1973, track=2)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\r\n", "\r"),
        CLEAN.replace('"', ""),
        CLEAN.replace("  ", "\t").replace("\r\n", " \n\n"),
        CLEAN.replace("TRACK", "Track").replace("INDEX 01", "index 1").replace("AUDIO", "audio"),
        CLEAN.replace("    INDEX 01 00:22", "FLAGS DCP\nREM INDEX 01 soon\nINDEX 00 00:20:00\nINDEX 01 00:22"),
        CLEAN + "INDEX 02 00:50:00\nTRACK 04 MODE1/2352\nTITLE Data\nINDEX 01 05:00:00\n\x1a",
        CLEAN.encode().decode("latin-1"),
    ],
)
def test_however_it_was_saved(text):
    assert cue.parse(text) == cue.parse(CLEAN)


def test_frames_and_long_discs():
    assert places("TRACK 1 AUDIO\nINDEX 01 102:03:37") == [("", 6123.49, 0)]


def test_a_track_belongs_to_the_file_of_its_first_index():
    text = "FILE a.wav WAVE\nTRACK 01 AUDIO\nINDEX 01 0:0:0\nTRACK 02 AUDIO\nINDEX 00 3:0:0\n"
    text += "FILE b.wav WAVE\nINDEX 01 0:0:0"
    assert places(text) == [("a.wav", 0, 0), ("b.wav", 0, 0)]


def test_a_guest_and_quotes_within_a_title():
    tags = cue.parse(CLEAN.replace('"Café"', '"12" Mix"\nPERFORMER "Guest"'))[1].tags
    assert (tags.title, tags.artist, tags.album_artist) == ('12" Mix', "Guest", "Björk")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("00:44:00", "00:10:00"), "line 12: the track starts no later"),
        (CLEAN.replace("00:22:00", "22 s"), "line 11: an INDEX is written"),
        (CLEAN.replace("INDEX 01 00:22:00", ""), "line 9: the track has no INDEX"),
        ("TRACK 01 AUDIO\n" * 5000, "over 999 tracks"),
    ],
    ids=range(4),
)
def test_what_is_wrong_is_named(text, message):
    with pytest.raises(cue.SheetError, match=message):
        cue.parse(text)


@pytest.mark.parametrize(
    ("written", "files", "sheets"),
    [
        ("album.wav", ["album.flac", "bonus.flac"], {"album.flac": "x.cue"}),
        ("D:\\Rips\\ALBUM.WAV", ["Album.ape", "bonus.flac"], {"Album.ape": "x.cue"}),
        ("CDImage.wav", ["x.flac", "bonus.flac"], {"x.flac": "x.cue"}),
        ("CDImage.wav", ["Tides.wv"], {"Tides.wv": "x.cue"}),
        ("album.mp3", ["album.flac", "album.mp3"], {"album.mp3": "x.cue", "album.flac": ""}),
        ("album.wav", ["1.flac", "2.flac", "3.flac"], {}),
    ],
)
def test_which_file_a_sheet_means(written, files, sheets):
    found = cue.divide("x.cue", cue.parse(albums.sheet(written)), files)
    assert {file: sheet.name for file, sheet in found.items()} == sheets


WORDS = st.sampled_from(["FILE", "TRACK", "INDEX", "TITLE", "REM", "DATE", "AUDIO", "01", '"', "1:2:3", "9" * 5000])
LINES = st.sampled_from(CLEAN.splitlines()) | st.lists(WORDS | st.text(max_size=6), max_size=4).map(" ".join)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(LINES, max_size=25), st.integers(0, 14), st.integers(0, 14))
def test_any_text_gives_tracks_in_order_or_an_error(lines, cut, resume):
    clean = CLEAN.splitlines()
    with contextlib.suppress(cue.SheetError):
        tracks = cue.parse("\n".join(clean[:cut] + lines + clean[resume:]))
        assert [track.place for track in tracks] == list(range(1, len(tracks) + 1))
        assert all(track.start >= 0 and (not track.end or track.end > track.start) for track in tracks)
        assert set(cue.divide("a.cue", tracks, ["album.flac"])) <= {"album.flac"}
