import io
import json
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
import soundfile

from segue import SegueError
from segue.analysis.decode import open_source
from segue_tools.catalogue.store import read_catalogue
from segue_tools.web.clips import SECONDS, Excerpt, clip, typical_start
from segue_tools.web.sitting import Sitting
from segue_tools.web.teaching import teaching_server
from support import music
from support.browser import running
from support.teaching import synced_library


@pytest.fixture
def server(tmp_path_factory):
    synced_library(tmp_path_factory)
    server = teaching_server(Sitting(read_catalogue()))
    with running(server):
        yield server


def ask(server, path, body=None, **headers):
    """A path is relative to the page unless it starts with a slash."""
    connection = HTTPConnection(*server.address)
    headers = {"Content-Type": "application/json"} | {name.replace("_", "-"): text for name, text in headers.items()}
    path = path if path.startswith("/") else urlsplit(server.url).path + path
    connection.request("GET" if body is None else "POST", path, None if body is None else json.dumps(body), headers)
    with connection.getresponse() as response:
        return response.status, response.read()


def test_it_listens_on_loopback_and_needs_its_secret_path(server):
    assert server.address[0] == "127.0.0.1"
    assert [ask(server, path)[0] for path in ("", "/", "/clip/1")] == [200, 404, 404]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "music.example"},
        {"Origin": "https://music.example"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ],
)
def test_other_sites_are_refused(server, headers):
    song = read_catalogue().songs[0]
    for path, body in (("", None), (f"clip/{song.id}", None), ("test", {})):
        assert ask(server, path, body)[0] == 200
        assert ask(server, path, body, **headers)[0] in (400, 403)


def test_only_the_librarys_songs_are_served(server):
    song = read_catalogue().songs[0]
    assert ask(server, f"clip/{song.id}")[1].startswith(b"RIFF")
    for name in (song.id + 1, -1, song.path.replace(" ", "%20"), "../catalogue.json"):
        assert ask(server, f"clip/{name}")[0] == 404


def test_a_range_of_a_clip_is_served(server):
    path = f"clip/{read_catalogue().songs[0].id}"
    assert ask(server, path, Range="bytes=100-199") == (206, ask(server, path)[1][100:200])


def test_bad_answers_are_refused_and_not_stored(server):
    test = json.loads(ask(server, "test", {})[1])
    good = {"target": test["target"]["id"], "song": test["songs"][0]["id"], "answer": "near"}
    for bad in ([], {}, good | {"answer": "maybe"}, good | {"song": 5}, good | {"song": good["target"]}):
        assert ask(server, "answer", bad)[0] in (400, 409)
    assert ask(server, "answer", good, Content_Type="text/plain")[0] == 415
    assert json.loads(ask(server, "test", {})[1]) == test


def test_a_port_in_use_is_explained(tmp_path_factory):
    synced_library(tmp_path_factory)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SegueError, match="not free"):
        teaching_server(Sitting(read_catalogue()), port=taken.getsockname()[1])


def test_clips_match_in_volume_whatever_the_level_and_format(tmp_path):
    song = music.song("Metal", seconds=20)
    loud = music.write(tmp_path / "loud.flac", song)
    quiet = music.convert(music.write(tmp_path / "quiet.wav", song / 30), tmp_path / "quiet.wv", "-ac", "2")
    one, other = (soundfile.read(io.BytesIO(clip(Excerpt(path)))) for path in (loud, quiet))
    assert len(one[0]) / one[1] == pytest.approx(SECONDS, abs=0.1)
    assert other[0].std() == pytest.approx(one[0].std(), rel=0.05)
    assert 0.03 < one[0].std() < 0.1


def test_the_clip_of_a_track_keeps_within_it(tmp_path):
    tones = [np.sin(2 * np.pi * hertz * np.arange(20 * music.RATE) / music.RATE) / 2 for hertz in (200, 900, 3000)]
    album = music.write(tmp_path / "album.flac", np.concatenate(tones))
    for start, end, hertz, seconds in ((20, 40, 900, SECONDS), (14, 20, 200, 6), (40, 0, 3000, SECONDS)):
        samples, rate = soundfile.read(io.BytesIO(clip(Excerpt(album, start, end))))
        power = np.abs(np.fft.rfft(samples[:, 0])) ** 2
        assert len(samples) / rate == pytest.approx(seconds, abs=0.1)
        assert power[np.abs(np.fft.rfftfreq(len(samples), 1 / rate) - hertz) < 20].sum() > 0.999 * power.sum()


def test_a_clip_starts_in_what_most_of_the_song_sounds_like(tmp_path):
    parts = [music.song("Ambient", seconds=20), np.zeros(40 * music.RATE, np.float32), music.song("Metal", seconds=60)]
    with open_source(music.write(tmp_path / "song.flac", np.concatenate(parts))) as source:
        assert typical_start(source) >= 60
