import pytest

from segue.errors import SegueError
from segue_tools.files import read_text


@pytest.mark.parametrize("saved", ["é\nb\n", "\ufeffé\r\nb\r\n", "é\rb\r"])
def test_marks_and_line_endings(tmp_path, saved):
    (tmp_path / "a").write_bytes(saved.encode())
    assert read_text(tmp_path / "a") == "é\nb\n"


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [("a\né", "cp1252", "line 2: not UTF-8"), ("a", "utf-16", "line 1: not UTF-8"), ("a", "utf-16-le", "not UTF-8")],
)
def test_other_encodings_are_named_not_misread(tmp_path, text, encoding, message):
    (tmp_path / "a").write_bytes(text.encode(encoding))
    with pytest.raises(SegueError, match=message):
        read_text(tmp_path / "a")
