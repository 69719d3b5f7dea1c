"""Playlists for MPD, in its queue and in its playlist folder, and --playing: against a real MPD."""

import json
import re
import subprocess
import sysconfig

import pytest

from segue_tools.players.playlist_files import Mixes
from segue_tools.sync import exchange_with_player
from support.mpd_radio import Listener, listening, music_folder, path
from support.mpd_server import Server, eventually
from support.syncing import banned, run

over_both = pytest.mark.parametrize("tcp", [False, True], ids=["socket", "tcp"])
SEGUE = sysconfig.get_path("scripts") + "/segue"


@pytest.fixture
def music(tmp_path):
    return music_folder(tmp_path / "disk" / "music", 60)


@pytest.fixture
def reach(monkeypatch):
    def reach(server):
        monkeypatch.setenv("MPD_HOST", server.host)
        monkeypatch.setenv("MPD_PORT", server.port)

    return reach


def queue(server):
    return server.mpc("playlist", "--format", "%file%")


def entries(playlist):
    return [line for line in playlist.read_text().splitlines() if line[0] != "#"]


@over_both
@pytest.mark.parametrize("prefix", ["", "music/"])
def test_a_journey_from_the_playing_song_goes_in_the_queue(music, reach, tcp, prefix):
    (music / path(5)).unlink()
    with Server(music.parent if prefix else music, tcp=tcp) as server:
        reach(server)
        assert "not playing" in run("similar", "--playing", "--library", music, status=1)
        said = run("playlist", "song 1", "song 5", "-n", 2, "--mpd", "--library", music)
        assert "`mpc play 1`" in said
        assert f"MPD lacks 1 song, such as {path(5)}" in said
        assert (queue(server), server.ask("status")["state"]) == ([prefix + path(1)], "stop")

        server.mpc("play")
        assert run("similar", "--playing", "--library", music).startswith("Like Jazz Band 0 - Song 1")
        run("playlist", "--playing", "--to", "song 2", "-n", 6, "--not-genre", "Hip-Hop", "--mpd", "--library", music)
        songs = queue(server)
        assert (len(songs), len(set(songs)), songs[0], songs[-1]) == (6, 6, prefix + path(1), prefix + path(2))


@over_both
def test_love_and_ban_the_playing_song(music, reach, tcp):
    with Server(music, tcp=tcp) as server:
        reach(server)
        server.at_once(("add", path(3)), ("play",))
        run("ban", "--playing", "--library", music)
        assert banned(music) == [path(3)]
        run("love", "--playing", "--library", music)
        assert banned(music) == []


def test_a_mix_that_does_not_fit_leaves_the_queue_alone_and_a_stopped_mpd_is_named(music, reach):
    with Server(music, settings='max_playlist_length "5"\n') as server:
        reach(server)
        server.mpc("add", path(0))
        assert "room for only 4 of these 25" in run("playlist", "--mpd", "--library", music, status=1)
        assert queue(server) == [path(0)]
    assert "Can't reach MPD" in run("playlist", "--mpd", "--library", music, status=1)


def test_a_running_radio_makes_way_for_a_mix(music, reach):
    with listening(music) as listener:
        reach(listener.server)
        listener.play(path(0))
        listener.picks()
        run("playlist", "song 1", "-n", 5, "--mpd", "--library", music)
        eventually(lambda: len(listener.ahead()) == 5 and listener.ahead()[0] == path(1))


@over_both
@pytest.mark.parametrize("told_by", ["MPD_HOST", "mpd.conf"])
@pytest.mark.parametrize("layout", ["link to it", "link inside", "folder inside", "part of it"])
def test_playlists_in_mpds_folder_load(music, tmp_path, reach, tcp, told_by, layout):
    top = {"folder inside": music.parent, "part of it": music / "Jazz"}.get(layout, tmp_path / "top")
    if layout == "link to it":
        top.symlink_to(music)
    elif layout == "link inside":
        top.mkdir()
        (top / "shared").symlink_to(music)
    with Server(top, tmp_path / "lists" if told_by == "MPD_HOST" else None, tcp=tcp) as server:
        if told_by == "MPD_HOST":
            reach(server)
        exchange_with_player(music, music, mixes=Mixes(server.playlists))
        run("playlist", "song 1", "--genre", "Jazz", "-o", server.playlists / "x.m3u", "--library", music)
        for name in ("Segue - Jazz", "x"):
            server.mpc("clear")
            server.mpc("load", name)
            assert queue(server) == entries(server.playlists / f"{name}.m3u")
            assert len(queue(server)) == 10
        assert not [name for name in server.mpc("lsplaylists") if name.startswith("segue-")]
        assert "Name it y.m3u" in run("playlist", "-o", server.playlists / "y.m3u8", "--library", music, status=1)
        run("playlist", "song 1", "-o", tmp_path / "other.m3u", "--library", music)
        assert entries(tmp_path / "other.m3u")[0] == f"disk/music/{path(1)}"


def test_an_unknown_mpd_gets_the_music_as_it_was_typed(music, tmp_path):
    (tmp_path / "link").symlink_to(music)
    exchange_with_player(music, tmp_path / "link", mixes=Mixes(tmp_path / "lists"))
    with Server(tmp_path / "link", tmp_path / "lists", tcp=True) as server:
        server.mpc("load", "Segue - Jazz")
        assert len(queue(server)) == 10


def test_the_radio_takes_every_filter_that_a_playlist_does(music, tmp_path):
    def options(command):
        return set(re.findall(r"--[a-z-]+", subprocess.check_output([SEGUE, command, "--help"], text=True)))

    shape = "playing artist album to shuffle count minutes output mpd save force root per-artist per-album"
    assert options("playlist") - options("mpd") == {f"--{name}" for name in shape.split()}

    (tmp_path / "few.m3u").write_text("".join(f"{music / path(number)}\n" for number in range(20, 40)))
    filters = ["--within", tmp_path / "few.m3u", "--years", "1980s", "--not-tempo", "-87", "--library", music, "--json"]
    with Server(music) as server, Listener(server, *filters, program=[SEGUE, "mpd"]) as listener:
        listener.play(path(0))
        assert set(listener.picks()) == {path(28), path(29)}
    assert {song["path"] for song in json.loads(run("playlist", *filters))} == {path(28), path(29)}
