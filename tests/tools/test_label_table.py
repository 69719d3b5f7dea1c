import contextlib
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.details import Details
from segue.errors import SegueError
from segue_tools.labels.table import read_table

SONGS = [
    Details(1, "Björk/Début/01.flac", 200, title="Human Behaviour", artist="Björk", album="Début"),
    Details(2, "Beatles/Help/01.flac", 200, title="Help!", artist="The Beatles", album="Help!"),
    Details(3, "Beatles/Help/Yes, it is.flac", 200, title="Yes It Is", artist="The Beatles", album="Help!"),
]
CLEAN = 'path,occasion\nBjörk/Début/01.flac,run\n"Beatles/Help/Yes, it is.flac",dinner|late\n'


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
    return read_table(tmp_path / "labels.csv", SONGS)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        unicodedata.normalize("NFD", CLEAN).replace("\n", "\r"),
        'sep=;\nMy labels;;\n;;\n"File Name";Occasion ;\nbjörk/début/01.FLAC; run ;\n\nYes, it is.flac;"dinner; late"',
        "occasion\tpath\nrun\tD:\\Music\\Björk\\Début\\01.flac\ndinner, late\t/Users/me/Beatles/Help/Yes, it is.flac\n",
        'artist,title,occasion\nbjork,Human behaviour,run\n"Beatles, The",Yes it is,dinner\nBeatles,Yes it is,late\n',
        CLEAN + "Beatles/Help/01.flac,#N/A\n",
        "My labels, by artist, album, and so on\n" + CLEAN,
        "Artist, album, and so on\n\nExported 3 May, 2024\n" + CLEAN,
        "Artist,Song,Occasion\nBjörk,Human Behaviour,run\nBeatles,Yes it is,dinner|late\n",
        "Track,Track Name,Artist Name(s),Occasion\n1,Human Behaviour,Björk,run\n2,Yes it is,Beatles,dinner|late\n",
        "URL,occasion\nfile:///Music/Bj%C3%B6rk/D%C3%A9but/01.flac,run\nBeatles/Help/Yes%2C%20it%20is.flac,dinner|late",
    ],
)
def test_however_it_was_saved_the_labels_are_the_same(tmp_path, text):
    table = read(tmp_path, text)
    assert (table.sets, table.unmatched) == ({"occasion": {1: "run", 3: "dinner;late"}}, [])


def test_a_row_can_label_a_whole_artist(tmp_path):
    assert read(tmp_path, "Artist,Era\nBeatles,1960s\n").sets == {"era": {2: "1960s", 3: "1960s"}}


def test_rows_for_other_songs_are_reported_not_misplaced(tmp_path):
    table = read(tmp_path, CLEAN + "Other/Help/01.flac,run\n")
    assert table.unmatched == [4]
    assert 2 not in table.sets["occasion"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no heading row"),
        ("Björk/Début/01.flac,run\n", "no heading row"),
        ("path,occasion\n01.flac,run\n", "line 2: 2 songs"),
        ("path,occasion\nBeatles/Help/Yes, it is.flac,run\n", "line 2: more cells"),
        ('path,occasion\n"Björk/Début/01.flac,run\nBeatles/Help/01.flac,run\n', "line 2: .* quotation"),
        ("path,mood,Mood\n", "two columns"),
        ("path,occasion\nelse.mp3,run\n", "no row names a song"),
        ("artist,title\nBeatles,Help!\n", "no labels"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, text, message):
    with pytest.raises(SegueError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_excels_encodings(tmp_path, encoding):
    assert read(tmp_path, CLEAN, encoding) == read(tmp_path, CLEAN)


def test_a_label_that_is_also_a_heading(tmp_path):
    assert read(tmp_path, "Artist,Kind\nBeatles,song\nBjörk,album\n").sets == {
        "kind": {1: "album", 2: "song", 3: "song"}
    }


def test_a_track_column_of_numbers_is_not_taken_for_titles(tmp_path):
    with pytest.raises(SegueError, match="no row names a song"):
        read(tmp_path, "Album,Track,Occasion\nHelp!,2,run\n")


PIECES = st.sampled_from(["path", "artist", "song", "mood", "Beatles", "01.flac", *',,;\t|"\n\n \\%', "é"])


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from(["", CLEAN]), st.lists(PIECES, max_size=30).map("".join))
def test_any_text_gives_labels_or_an_error(tmp_path_factory, start, text):
    with contextlib.suppress(SegueError):
        table = read(tmp_path_factory.getbasetemp(), start + text)
        assert all(labels and labels.keys() <= {1, 2, 3} for labels in table.sets.values())
