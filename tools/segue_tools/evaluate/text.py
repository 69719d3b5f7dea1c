"""An evaluation as lines of text. The tables are also Markdown."""

from collections.abc import Iterator

from segue_tools.evaluate.measures import Estimate
from segue_tools.evaluate.report import Report, Table
from segue_tools.messages import some


def report_lines(report: Report) -> Iterator[str]:
    yield f"{report.songs:,} songs by {some(report.artists, 'named artist')}, in two halves that share no artist."
    yield "Each half is scored as a library of its own. In brackets: the 95% interval from resampling artists."
    yield from report.notes
    for table in report.tables.values():
        yield from table_lines(table)


def table_lines(table: Table) -> Iterator[str]:
    rows = [["", *table.columns], *([name, *map(_cell, row, table.formats)] for name, row in table.rows.items())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    yield from ("", table.title, "")
    for row in rows:
        yield f"| {' | '.join(map(str.ljust, row, widths))} |"


def _cell(value: Estimate | float | str | None, style: str) -> str:
    if isinstance(value, Estimate):
        low, high = (format(end, style).rstrip("%") for end in (value.low, value.high))
        return f"{value.value:{style}} ({low} to {high})"
    return format(value, style) if isinstance(value, float) else value or "-"
