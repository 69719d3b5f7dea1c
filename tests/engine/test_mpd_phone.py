"""What any client can tell a running radio: loves and bans by sticker or playlist, and a new mood or filters."""

import pytest

import segue
from support import exports
from support.mpd_radio import Listener, listening, music_folder, path
from support.mpd_server import Server, eventually

over_both = pytest.mark.parametrize("tcp", [False, True], ids=["socket", "tcp"])


@pytest.fixture
def music(tmp_path):
    return music_folder(tmp_path / "music")


def verdicts(music):
    with segue.open(music) as library:
        opinions = library.history.opinions().items()
        return {song.path: "loved" if it.loved else "banned" for song, it in opinions if it.loved or it.banned}


def judged(listener, count):
    eventually(lambda: len(listener.events("judged")) >= count)
    return [(event["path"], event["verdict"]) for event in listener.events("judged")]


def genres(paths):
    return {each.partition("/")[0] for each in paths}


@over_both
def test_stickers_and_playlists_love_ban_and_lift(music, tcp):
    with listening(music, tcp=tcp) as listener:
        listener.play(path(0))
        pick = listener.picks()[0]
        listener.mpc("sticker", pick, "set", "like", 0)
        eventually(lambda: pick not in listener.picks())
        for number, name, value in [
            (1, "like", 2),
            (2, "rating", 10),
            (3, "rating", 2),
            (4, "rating", 6),
            (5, "rating", "x"),
        ]:
            listener.mpc("sticker", path(number), "set", name, value)
        listener.server.ask("playlistadd", "Love", path(7))
        listener.server.ask("playlistadd", "banned", path(8))
        listener.server.ask("playlistadd", "Bandstand", path(9))
        judged(listener, 6)
        loved, banned = dict.fromkeys(map(path, (1, 2, 7)), "loved"), dict.fromkeys([pick, path(3), path(8)], "banned")
        assert verdicts(music) == loved | banned

        listener.mpc("sticker", path(1), "set", "like", 1)
        listener.mpc("sticker", path(3), "delete", "rating")
        listener.server.ask("rm", "Love")  # deleting a playlist is no opinion of its songs
        listener.server.ask("playlistdelete", "banned", 0)
        assert sorted(judged(listener, 9)[6:]) == sorted((path(number), "lifted") for number in (1, 3, 8))
        assert verdicts(music) == {path(2): "loved", path(7): "loved", pick: "banned"}


def test_what_was_set_while_no_radio_ran_counts_once_and_never_undoes_a_later_verdict(music):
    with Server(music) as server, segue.open(music) as library:

        def run_radio(*options):
            with Listener(server, "--library", music, "--json", *options) as listener:
                server.mpc("clear")
                listener.play(path(0))

        library.history.love(path(3))
        for number in (1, 2, 3):
            server.mpc("sticker", path(number), "set", "like", 0)
        run_radio("--guest")
        assert verdicts(music) == {path(3): "loved"}
        run_radio()
        assert verdicts(music) == {path(1): "banned", path(2): "banned", path(3): "loved"}

        library.history.love(path(1))
        library.history.love(path(4))
        server.mpc("sticker", path(4), "set", "rating", 1)
        server.mpc("sticker", path(2), "delete", "like")  # as if MPD had lost its stickers
        run_radio()
        assert verdicts(music) == {path(1): "loved", path(2): "banned", path(3): "loved", path(4): "banned"}


def test_a_verdict_finds_its_song_where_the_library_is_a_folder_of_mpds(music):
    with listening(music.parent, library=music) as listener:
        listener.mpc("sticker", f"music/{path(1)}", "set", "like", 0)
        assert judged(listener, 1) == [(path(1), "banned")]


@over_both
def test_a_running_radio_takes_a_new_mood_and_filters(music, tcp):
    with listening(music, "--not-genre", "Hip-Hop", tcp=tcp) as listener:

        def change(*options, status=0):
            with Listener(listener.server, "--library", music, "--change", *options) as command:
                assert command.process.wait(30) == status
                return command.notes

        listener.play(path(0))
        assert genres(listener.picks()) == {"Rock"}
        listener.mpc("sendmessage", "segue", "lively")
        eventually(lambda: genres(listener.picks()) <= {"Techno", "Classical"})
        assert "--not-genre Hip-Hop --random-seed 1 --mood lively --years 1980s" in change("--years", "1980s")
        years = {path(number): exports.details(number).year for number in range(120)}
        eventually(lambda: {years[pick] // 10 for pick in listener.picks()} == {198})

        assert "stays as it was" in change("--years", "1850", status=1)
        assert 'No song has the genre "Polka"' in change("--genre", "Polka", status=1)
        listener.mpc("sendmessage", "segue", "--help 'unclosed")
        listener.mpc("sendmessage", "segue", f"--within {music}/.segue/head")
        listener.hear("stays as it was", 3)
        assert change("--clear", "--within", music / "Jazz").endswith("keeps to: --within Jazz\n")
        eventually(lambda: genres(listener.picks()) == {"Jazz"})
        assert listener.current() == path(0)


def test_a_change_with_no_radio_says_so(music):
    with Server(music) as server, Listener(server, "--library", music, "--change", "--mood", "calm") as command:
        assert command.process.wait(30) == 1
        assert "No radio" in command.notes
