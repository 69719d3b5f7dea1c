import shutil
import subprocess
import sys
import time

import pytest

import segue
from segue import Play, Rules
from segue.verify import verify
from segue_tools.export.former import known_ids
from support.exports import details, export

DAY = 86400
SEED = details(0).path
STRICT = Rules(variety=0)


@pytest.fixture
def library(tmp_path):
    with segue.open(export(tmp_path, 600)) as library:
        yield library


def play_others(library, count, time=0):
    library.history.record(Play(library.song_at(500 + number % 100), 200, time=time) for number in range(count))


def opinions(folder):
    with segue.open(folder) as library:
        return {song.id: opinion[:3] for song, opinion in library.history.opinions().items()}


def teach(library):
    """Some of this ends up in the table, and some stays in the log."""
    library.history.ban("song 1")
    library.history.record([Play(library.find("song 2"), 5)])
    play_others(library, 150)
    library.history.love("song 3")
    return opinions(library.folder)


def test_reactions_weigh_differently(library):
    plays = [(1, 5), (2, 60), (3, 200), (4, 200), (4, 200)]
    library.history.record(Play(library.song_at(index), seconds) for index, seconds in plays)
    early, late, full, replayed = (library.history.opinion(library.song_at(index)).score for index in (1, 2, 3, 4))
    assert early < late < 0 < full < replayed / 2


def test_a_skip_means_not_now_and_fades(library):
    def rank(song):
        return [*library.playlist(SEED, 60, rules=STRICT), song].index(song)

    favourite = library.playlist(SEED, 2, rules=STRICT)[1]
    library.radio(SEED).feedback(favourite, 5, time=time.time() - 200 * DAY)
    assert rank(favourite) == 1
    library.radio(SEED).feedback(favourite, 5)
    assert rank(favourite) == 60


def test_history_fades_by_plays_when_there_is_no_clock(library):
    library.history.record([Play(library.song_at(1), 5)])
    fresh = library.history.opinion(library.song_at(1)).score
    play_others(library, 600)
    assert library.history.opinion(library.song_at(1)).score == fresh / 2


def test_a_ban_never_fades_and_love_lifts_it(library):
    library.history.ban("song 1")
    play_others(library, 300, time.time() + 300 * DAY)
    assert library.history.opinion("song 1").banned
    library.history.love("song 1")
    assert library.history.opinion("song 1")[1:3] == (True, False)


def test_love_brings_a_song_forward(library):
    song = library.playlist(SEED, 12, rules=STRICT)[-1]
    library.history.love(song)
    assert library.playlist(SEED, 12, rules=STRICT).index(song) < 6


@pytest.mark.parametrize("later_plays", [0, 200])
def test_a_running_radio_obeys_another_process(library, later_plays):
    radio = library.radio(SEED)
    radio.next()
    with segue.open(library.folder) as other:
        other.history.ban(banned := radio.peek().if_played)
        play_others(other, later_plays)
    assert banned not in [radio.next() for _ in range(30)]


def test_two_processes_lose_none_of_each_others_records(library):
    program = """if True:
        import sys, segue
        with segue.open(sys.argv[1]) as library:
            for index in range(int(sys.argv[2]), 400, 2):
                library.history.ban(library.song_at(index))
    """
    workers = [subprocess.Popen([sys.executable, "-c", program, library.folder, first]) for first in "01"]
    assert [worker.wait() for worker in workers] == [0, 0]
    assert len(library.history.opinions()) == 400
    assert verify(library.folder) == []


def test_undo_walks_back_through_at_least_32(library):
    before = teach(library)
    for index in range(100, 132):
        library.history.ban(library.song_at(index))
    assert [library.history.undo().song.index for _ in range(32)] == list(range(131, 99, -1))
    assert opinions(library.folder) == before


def test_forgetting(library):
    before = teach(library)
    library.history.forget("song 1")
    assert set(before) - set(opinions(library.folder)) == {2}
    library.history.forget_all()
    assert opinions(library.folder) == {}
    assert library.history.undo().song is None
    assert len(opinions(library.folder)) == len(before) - 1
    library.history.forget_all()
    play_others(library, 200)
    assert min(opinions(library.folder)) > 500


def test_a_guest_reads_and_writes_nothing(library, tmp_path):
    favourite = library.playlist(SEED, 2, rules=STRICT)[1]
    library.history.ban(favourite)
    before = {path: path.read_bytes() for path in (tmp_path / ".segue").iterdir()}
    radio = library.radio(SEED, rules=STRICT, remember=False)
    assert radio.next() == favourite
    radio.feedback(favourite, 5)
    radio.love(favourite)
    assert {path: path.read_bytes() for path in before} == before


def test_history_follows_songs_that_move_leave_and_come_back(library, tmp_path):
    before = teach(library)
    export(tmp_path, [details(number, path=f"moved/{number}.ogg") for number in reversed(range(700))], reach=100)
    assert opinions(tmp_path) == before
    assert library.history.undo().reaction == "loved"
    library.history.love("moved/3.ogg")
    for _ in range(3):
        export(tmp_path, [details(number) for number in range(10, 400)])
    assert opinions(tmp_path) == {}
    assert opinions(export(tmp_path, 600)) == before


def test_forgetting_everything_includes_songs_that_are_away(library, tmp_path):
    teach(library)
    export(tmp_path, [details(number) for number in range(10, 400)])
    library.history.forget_all()
    assert opinions(export(export(tmp_path, 600), 600)) == {}


@pytest.mark.parametrize("lost", ["head", "songs.a", "songs.a head", "history's end"])
def test_history_and_ids_survive_damage(library, tmp_path, lost):
    export(tmp_path, 600)
    library.recheck()
    before = teach(library)
    library.close()
    if lost == "history's end":
        path = tmp_path / ".segue" / "history.a"
        path.write_bytes(path.read_bytes()[:-100])
    else:
        for name in lost.split():
            (tmp_path / ".segue" / name).unlink()
    assert known_ids(tmp_path) == {details(number).path: number + 1 for number in range(600)}
    assert opinions(export(tmp_path, 600)) == before


def test_a_history_beyond_reading_is_kept_aside(library, tmp_path):
    library.close()
    (tmp_path / ".segue" / "history.b").write_bytes(b"junk")
    with segue.open(tmp_path) as damaged, pytest.raises(segue.LibraryError, match="segue sync"):
        damaged.radio()
    assert opinions(export(tmp_path, 600)) == {}
    assert (tmp_path / ".segue" / "history.damaged").read_bytes() == b"junk"


def test_the_file_never_grows(library, tmp_path):
    size = (tmp_path / ".segue" / "history.b").stat().st_size
    play_others(library, 3000)
    assert (tmp_path / ".segue" / "history.b").stat().st_size == size
    assert verify(tmp_path) == []


@pytest.mark.skipif(sys.platform == "win32", reason="Windows deletes no folder that is in use")
def test_an_unplugged_player_is_a_clear_error(library, tmp_path):
    radio = library.radio(SEED)
    song = radio.next()
    shutil.rmtree(tmp_path / ".segue")
    with pytest.raises(segue.LibraryError):
        radio.feedback(song, 5)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows deletes no folder that is in use")
def test_a_radio_notices_a_folder_that_was_deleted_and_exported_again(library, tmp_path):
    radio = library.radio(SEED)
    radio.feedback(radio.next(), 5)
    shutil.rmtree(tmp_path / ".segue")
    export(tmp_path, 600)
    radio.feedback("song 1", 5)
    assert list(opinions(tmp_path)) == [2]
