"""What the export that is about to be replaced says of its songs' ids and its generation, even if it is damaged."""

import zlib
from pathlib import Path

from segue import commit, layout
from segue.layout import HistoryHeader, SongsHeader
from segue_tools.history.recorded import added_songs, exported_songs, histories_by_age, read_slot


def known_ids(folder: Path) -> dict[str, int]:
    """Read each path's id. Where the newest export can't be read whole, the one before it fills in."""
    directory = folder / layout.FOLDER
    head = commit.read_head(str(directory))
    ids: dict[str, int] = {}
    for slot in (history.slot for history in histories_by_age(directory)):
        data = read_slot(directory, "songs", slot)
        for song in exported_songs(data, directory) + added_songs(directory, slot):
            ids.setdefault(song.path, song.id)
        if head and zlib.crc32(data) == head.songs_crc:
            break
    if len(set(ids.values()) - {0}) == len(ids):
        return ids
    # A song that has moved keeps its id only at its newer path.
    paths = {song_id: path for path, song_id in reversed(ids.items())}
    return {path: song_id for song_id, path in paths.items() if song_id}


def last_generation(directory: Path) -> int:
    """Find the highest generation in any file. Raises NewerFormatError if one is a later Segue's."""
    headers: list[layout.Head | SongsHeader | HistoryHeader | None] = [commit.read_head(str(directory))]
    for slot in (0, 1):
        songs, history = (directory / layout.slot_name(kind, slot) for kind in ("songs", "history"))
        headers.append(
            layout.unpack_header(SongsHeader, read_slot(directory, "songs", slot, layout.SECTOR), str(songs))
        )
        headers.append(
            layout.live_header(HistoryHeader, read_slot(directory, "history", slot, layout.LOG_AT), str(history))
        )
    return max((header.generation for header in headers if header), default=0)
