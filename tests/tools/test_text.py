import pytest

from segue.errors import SegueError
from segue_tools.files import read_text


@pytest.mark.parametrize("saved", ["é\nb\n", "\ufeffé\r\nb\r\n", "é\rb\r"])
def test_marks_and_line_endings(tmp_path, saved):
    (tmp_path / "a").write_bytes(saved.encode())
    assert read_text(tmp_path / "a") == "é\nb\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
@pytest.mark.parametrize(
    "text", ["Café/A.mp3", "Été\n", "Røde Sø", "ÆØÅ/ÉÈ.mp3\n", "São João\\nº 1 £ – Don’t.mp3", "*.{}[]!!?\n**/", ""]
)
def test_the_encodings_that_programs_save(tmp_path, text, encoding):
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a") == text


@pytest.mark.parametrize("data", [b"PK\3\4\x14\0\0\0", b"\x81\x8d\xff"])
def test_what_is_not_text_is_named(tmp_path, data):
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(SegueError, match="not text"):
        read_text(tmp_path / "a")


def test_a_huge_file_is_refused(tmp_path):
    (tmp_path / "a").write_bytes(b"a" * (2**20 + 1))
    with pytest.raises(SegueError, match="over 1 MiB"):
        read_text(tmp_path / "a", 2**20)
