"""Reading the whole of `.segue/` for damage. Opening a library checks only headers and bounds."""

import contextlib
import os
import zlib
from collections.abc import Callable

from segue import layout
from segue._kernel import lib
from segue.diary import read_mark, settled_at
from segue.errors import LibraryError, NewerFormatError
from segue.layout import Head, HistoryHeader
from segue.reader import Export


def verify(folder: str | os.PathLike[str]) -> list[str]:
    """Return a line for each fault, all of which `segue sync` mends.

    Raises NewerFormatError for a later Segue's files.
    """
    try:
        export = Export(os.path.join(os.path.abspath(folder), layout.FOLDER))
    except NewerFormatError:
        raise
    except LibraryError as error:
        return [str(error)]
    with contextlib.closing(export):
        head = export.head
        checks: dict[str, Callable[[], object]] = {
            "songs": lambda: export.binary("songs", head.songs_crc),
            "model": lambda: export.binary("model", head.model_crc),
            "weights": lambda: export.binary("weights", head.weights_crc),
            "added": lambda: [export.record(export.header.songs + number) for number in range(head.added)],
            "history": lambda: _check_history(export),
        }
        damaged = (
            []
            if all(layout.header_copies(Head, export.head_bytes, "head"))
            else [os.path.join(export.directory, "head")]
        )
        for kind, check in checks.items():
            try:
                check()
            except NewerFormatError:
                raise
            except LibraryError:
                damaged.append(export.path(kind))
        return [f"{path} is damaged. Run `segue sync` to rebuild it." for path in damaged]


def _check_history(export: Export) -> None:
    export.load_history(0)
    with open(export.path("history"), "rb") as file:
        data = file.read()
    header = layout.live_header(HistoryHeader, data, export.path("history"))
    if header is None or len(data) < header.size:
        raise export.damaged()
    table_at = lib.segue_history_describe(export.kernel).table_at
    if zlib.crc32(data[table_at : table_at + header.table_bytes]) != header.table_crc:
        raise export.damaged()
    if not layout.is_sealed(data[header.ids_at : header.size - 4 * header.orphans]):
        raise export.damaged()
    if mark := read_mark(data):  # format 1 has none, nor has a history whose sync was cut off
        settled = data[settled_at(header) :][: 4 * (header.songs + layout.MAX_ADDED)]
        if not layout.is_sealed(data[header.size :][: 4 * header.songs + 4]) or zlib.crc32(settled) != mark.settled_crc:
            raise export.damaged()
