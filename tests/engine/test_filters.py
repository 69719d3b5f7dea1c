import pytest

from segue.filters import years


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("1980s", (1980, 1989)),
        ("80s", (1980, 1989)),
        (" '80's ", (1980, 1989)),
        ("2000S", (2000, 2009)),
        ("10s", (2010, 2019)),
        ("1960s-1970s", (1960, 1979)),
        ("60s to 1975", (1960, 1975)),
        ("1990s-", (1990, 99999)),
        ("-1950s", (0, 1959)),
        ("1970–1979", (1970, 1979)),
        ("1985", (1985, 1985)),
    ],
)
def test_years_as_people_type_them(text, span):
    assert years(text) == span


@pytest.mark.parametrize("text", ["", "s", "1985s", "980s", "1990s-1970s", "eighties", "60s-70s-80s"])
def test_what_is_no_range_of_years_is_refused(text):
    with pytest.raises(ValueError, match="range of years"):
        years(text)
