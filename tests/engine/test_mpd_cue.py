import pytest

import segue
from segue.mpd.remote import enqueue, playing_song
from support import exports
from support.mpd_radio import history, listening
from support.mpd_server import Server, eventually, write_silence

TRACKS = 6
SECONDS = 60


@pytest.fixture(params=["album.flac", "album.wav"], ids=["a sheet that MPD lists", "a sheet with a stale name"])
def music(request, tmp_path):
    """A library of one album in one file, in a folder below MPD's."""
    folder = tmp_path / "Mine"
    write_silence(folder, ["Tides/album.flac"], TRACKS * SECONDS)
    tracks = "".join(f"TRACK 0{n + 1} AUDIO\nINDEX 01 0{n}:00:00\n" for n in range(TRACKS))
    (folder / "Tides/album.cue").write_text(f'FILE "{request.param}" WAVE\n{tracks}')
    spans = [{"start": n * SECONDS, "end": (n + 1) % TRACKS * SECONDS, "duration": SECONDS} for n in range(TRACKS)]
    songs = [exports.details(n, path=track(n), file="Tides/album.flac", **span) for n, span in enumerate(spans)]
    return exports.export(folder, songs)


def track(place):
    return f"Tides/album.cue/track{place + 1:04}"


def queued(server):
    """Each entry's track, by the range that MPD will play."""
    entries = server.ask("playlistinfo")
    assert all(float(entry["duration"]) == SECONDS for entry in entries)
    return [track(round(float(entry["range"].partition("-")[0]) / SECONDS)) for entry in entries]


def test_tracks_are_queued_and_known_again(music, monkeypatch):
    with Server(music.parent) as server, segue.open(music) as library:
        monkeypatch.setenv("MPD_HOST", server.host)
        wanted = [track(2), track(TRACKS - 1), track(0)]
        assert not enqueue(library, list(map(library.find, wanted))).lacking
        assert queued(server) == wanted
        server.mpc("play", 2)
        assert playing_song(library).path == wanted[1]


def test_the_radio_starts_from_a_track_picks_tracks_and_learns_from_them(music):
    with listening(music) as listener:
        listener.server.at_once(("clear",), ("addid", "Tides/album.flac"), ("rangeid", 1, "120:180"))
        assert listener.press("play") == track(2)
        listener.picks()
        pick = listener.press("next")
        assert pick == queued(listener.server)[1] != track(2)
        assert eventually(lambda: history(music)) == [(track(2), "early skip")]
