"""Where the journal and a library's catalogue meet: which ids are one recording, play counts in tags, and stars."""

import numpy as np

from segue_tools.catalogue.store import Catalogue
from segue_tools.history.events import Kind, Source, make, mixed, of_kind
from segue_tools.history.journal import Journal
from segue_tools.history.standing import Songs, new_links, standing


def note_catalogue(journal: Journal, catalogue: Catalogue) -> None:
    """Add to the journal the catalogue's ids of each recording, and the play counts in its tags."""
    pairs = [
        (id, song.recording)
        for song in (*catalogue.songs, *catalogue.gone)
        for id in (song.id, *song.other_ids)
        if song.recording and id != song.recording
    ]
    journal.add(new_links(journal.events, pairs, catalogue.recording_of))
    if counted := [song for song in catalogue.songs if song.tags.plays]:
        ids, counts = [song.id for song in counted], [song.tags.plays for song in counted]
        events = make(Kind.PLAY_COUNT, mixed(Kind.PLAY_COUNT, ids, counts), song=ids, value=counts, source=Source.TAGS)
        events["order"] = journal.past_order()
        journal.add(events)


def pass_on_to_tracks(journal: Journal, catalogue: Catalogue) -> None:
    """Give the tracks of a CUE sheet the love or ban that their album got while it was one song.

    Each keeps that verdict's place in time, so whatever is said of a track later wins.
    """
    divided = set(catalogue.survey.cue_albums)
    if not (albums := [song for song in catalogue.gone if song.path in divided]):
        return
    songs = Songs(np.array([album.id for album in albums], np.uint64), np.arange(len(albums)))
    verdicts = standing(journal.events, songs).remembered(len(albums)).of_kind(Kind.LOVED, Kind.LIFTED).in_order()
    latest = {albums[album].path: row for album, row in zip(verdicts.songs, verdicts.rows, strict=True)}
    tracks = [song for song in catalogue.songs if song.file in latest]
    events = journal.events[np.array([latest[track.file] for track in tracks], np.intp)]
    events["song"] = np.array([track.id for track in tracks], np.uint64)
    events["id"] = mixed(events["id"], events["song"])
    journal.add(of_kind(events, Kind.LOVED, Kind.BANNED))


def songs_of(catalogue: Catalogue) -> Songs:
    """Number a catalogue's songs by row, with the first file of each recording as its best."""
    firsts: dict[int, int] = {}
    originals = [firsts.setdefault(song.recording or song.id, row) for row, song in enumerate(catalogue.songs)]
    return Songs(np.array([song.id for song in catalogue.songs], np.uint64), np.array(originals, np.int64))


def imported_stars(journal: Journal, catalogue: Catalogue) -> dict[int, int]:
    """Find the latest imported rating of each row that has one."""
    if not (journal.events["kind"] == Kind.STARS).any():
        return {}
    songs = songs_of(catalogue)
    events = of_kind(journal.events, Kind.STARS, Kind.FORGOTTEN, Kind.UNDONE, Kind.SAME, Kind.APART)
    rated = standing(events, songs).remembered(len(songs.ids)).by_time()
    stars = dict(zip(rated.songs.tolist(), rated["value"].tolist(), strict=True))
    return {row: stars[first] for row, first in enumerate(songs.originals.tolist()) if first in stars}
