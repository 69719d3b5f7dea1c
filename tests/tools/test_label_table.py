import unicodedata

import pytest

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
