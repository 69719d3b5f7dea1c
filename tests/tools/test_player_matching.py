"""A player that holds transcodes, renamed files and songs of its own."""

import shutil
import unicodedata

import pytest

import segue
from segue_tools.sync import sync
from support import music as synthetic


def song(folder, path, number, seconds=8, **tags):
    return synthetic.write(folder / path, synthetic.song(list(synthetic.STYLES)[number % 4], number, seconds), **tags)


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(source, target)


def exported(folder):
    with segue.open(folder) as library:
        return {song.path: (song.id, library.sound(song)) for song in library.songs()}


@pytest.fixture
def desktop(tmp_path):
    return tmp_path / "desktop"


@pytest.fixture
def player(tmp_path):
    (tmp_path / "player").mkdir()
    return tmp_path / "player"


def test_transcodes_and_changed_names_get_the_desktops_profiles_without_analysis(desktop, player):
    same = {
        "Plain/Copy.flac": "Plain/Copy.flac",
        "Plain/Transcode.flac": "Plain/Transcode.mp3",
        "Case/Loud Song.flac": "CASE/loud song.OGG",
        "Björk/Jóga.flac": unicodedata.normalize("NFD", "Björk/Jóga.opus"),
        "Motörhead/Ace.flac": "Motorhead/Ace.m4a",
        'R.E.M./Why? "Live": 1*2.flac': "R.E.M/Why_ _Live__ 1_2.mp3",
        "Signs/Who?: <me>.flac": "Signs/Who？： ＜me＞.mp3",
        "Mac/A|B.flac": "Mac/A\uf027B.mp3",
        "Plain/Deeper.flac": "Synced/Music/Plain/Deeper.mp3",
        "Plain/Tagged.flac": "F07/XKQP.mp3",
    }
    for number, (path, there) in enumerate(same.items()):
        source = song(desktop, path, number, **({"artist": "The Band", "title": "Found"} if "Tagged" in path else {}))
        copy(source, player / there) if path == there else synthetic.convert(source, player / there)
    song(desktop, "Plain/Left at home.flac", 20)
    report = sync(desktop, to=player).matched
    assert (report.by_path, report.by_tags, report.only_there, report.analysed) == (9, 1, 0, 0)
    sync(desktop)
    at_home = exported(desktop)
    assert exported(player) == {there: at_home[path] for path, there in same.items()}


def test_a_name_alone_does_not_make_two_songs_one(desktop, player):
    song(desktop, "Unknown/01.flac", 0)
    song(player, "Unknown/01.mp3", 1, seconds=14)
    song(desktop, "Bach/Suite.flac", 2, artist="Bach", title="Allegro", album="Suites")
    song(player, "Bach/Concerto.mp3", 3, artist="Bach", title="Allegro", album="Concertos")
    song(desktop, "Band/Studio.flac", 4, artist="Band", title="Hit")
    song(player, "Band/Long.mp3", 5, seconds=14, artist="Band", title="Hit")
    song(desktop, "Signs/A?.flac", 6)
    song(desktop, "Signs/A!.flac", 7)
    song(player, "Signs/A_.mp3", 7)
    (player / "Band/Studio.mp3").touch()  # a copy that was cut short
    report = sync(desktop, to=player).matched
    assert (report.by_path, report.by_tags, report.by_sound, report.only_there, report.analysed) == (0, 0, 1, 3, 4)
    assert list(report.left_out) == ["Band/Studio.mp3"]
    assert set(exported(player)) == {"Unknown/01.mp3", "Bach/Concerto.mp3", "Band/Long.mp3", "Signs/A_.mp3"}
    again = sync(desktop, to=player)
    assert (again.matched.analysed, again.export.written) == (0, False)


def test_a_song_only_on_the_player_finds_its_like(desktop, player):
    for file in synthetic.library(desktop, 12, seconds=8):
        copy(file, player / file.relative_to(desktop))
    synthetic.write(player / "Gift.mp3", synthetic.song("Metal", 99, 8))
    sync(desktop, to=player)
    with segue.open(player) as library:
        assert [match.song.genre for match in library.similar("Gift.mp3", 2)] == ["Metal", "Metal"]


def test_what_the_desktop_ignores_stays_out_of_the_player(desktop, player):
    for number, path in enumerate(["Song.flac", "Books: Vol. 1/Chapter.flac", "Talk.flac"]):
        copy(song(desktop, path, number), player / path.replace(":", "_"))
    (desktop / "Books: Vol. 1" / ".nomedia").touch()
    (desktop / ".segueignore").write_text("Talk.flac\n")
    sync(desktop, to=player)
    assert list(exported(player)) == ["Song.flac"]


def test_the_history_follows_songs_through_moves_new_formats_and_a_lost_desktop(desktop, player, segue_home):
    files = [song(desktop, f"{name}.flac", number, artist="Band", title=name) for number, name in enumerate("ABC")]
    for file in files:
        copy(file, player / file.name)
    copy(files[0], player / "Twice/A.flac")
    sync(desktop, to=player)
    with segue.open(player) as library:
        library.history.ban("B.flac")

    def banned():
        sync(desktop, to=player)
        with segue.open(player) as library:
            assert len(library) == 4
            return [song.path for song, opinion in library.history.opinions().items() if opinion.banned]

    (player / "B.flac").unlink()
    synthetic.convert(files[1], player / "Small/B.mp3")
    assert banned() == ["Small/B.mp3"]

    (player / "Small/B.mp3").rename(player / "Small/2.mp3")
    copy(files[2], player / "Small/B.mp3")  # another song takes its path
    (player / "C.flac").unlink()
    assert banned() == ["Small/2.mp3"]

    shutil.rmtree(segue_home)
    synthetic.convert(files[1], desktop / "B.ogg")  # so that the new catalogue gives it another id
    files[1].unlink()
    assert banned() == ["Small/2.mp3"]
    (player / "Small/2.mp3").rename(player / "Small/3.mp3")
    assert banned() == ["Small/3.mp3"]


def test_an_empty_player_is_refused_and_left_empty(desktop, player):
    song(desktop, "A.flac", 0)
    with pytest.raises(segue.SegueError, match="Copy music onto the player"):
        sync(desktop, to=player)
    assert list(player.iterdir()) == []
