import json
import os

import pytest
from click.testing import CliRunner

import segue
from segue_tools import m3u
from segue_tools.cli import main
from support.exports import details, export

HOSTILE = details(120, path="#1/=SUM(1).mp3", title="\x1b[31m[bold]\n/etc/passwd")


@pytest.fixture
def music(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return export(tmp_path / "Music", [*map(details, range(120)), HOSTILE])


def run(*arguments, status=0):
    result = CliRunner().invoke(main, [*map(str, arguments), "--library", "Music"], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def entries(text):
    return [line for line in text.split("\n") if line and not line.startswith("#")]


def test_similar_prints_what_the_library_gives(music):
    with segue.open(music) as library:
        matches = library.similar("song 7", 3)
    shown = json.loads(run("similar", "song", "7", "-n", 3, "--json"))
    assert [(row["path"], row["distance"]) for row in shown] == [(song.path, distance) for song, distance in matches]
    assert f"{matches[0].distance:.2f}  {matches[0].song.name}  [Jazz]  (similar" in run("similar", "song 7", "--why")


def test_the_library_is_the_one_that_holds_the_song(music):
    path = music / details(7).path
    path.parent.mkdir(parents=True)
    path.touch()
    assert CliRunner().invoke(main, ["similar", str(path)]).output.startswith("Like Jazz Band 0 - Song 7")


def test_errors_are_one_line(music):
    assert run("similar", "nobody", status=1) == 'Error: No song matches "nobody". Try fewer words, or its path.\n'
    assert "segue sync" in CliRunner().invoke(main, ["similar", "song 7"]).stderr


def test_titles_stay_text(music):
    assert run("similar", HOSTILE.path, "-n", 0) == "Like Rock Band 2 -  [31m[bold] /etc/passwd  [Rock]\n"
    assert entries(run("playlist", HOSTILE.path, "-n", 1, "--root", "")) == ["./#1/=SUM(1).mp3"]


def test_playlist_paths_are_relative_or_under_a_root(music, tmp_path):
    (tmp_path / "lists").mkdir()
    run("playlist", "song 7", "-n", 5, "-o", "lists/mix.m3u8")
    assert entries((tmp_path / "lists/mix.m3u8").read_text())[0] == "../Music/Jazz/Jazz Band 0/Song 7.flac"
    assert entries(run("playlist", "song 7", "--root", "/<microSD1>/M/"))[0].startswith("/<microSD1>/M/Jazz/")


def test_playlist_replaces_a_file_only_when_told(music, tmp_path):
    (tmp_path / "mine.m3u8").write_text("precious")
    assert "--force" in run("playlist", "-o", "mine.m3u8", status=1)
    assert (tmp_path / "mine.m3u8").read_text() == "precious"
    run("playlist", "-o", "mine.m3u8", "--force")
    assert len(entries((tmp_path / "mine.m3u8").read_text())) == 25


def test_a_path_with_a_line_break_is_left_out_and_odd_bytes_are_kept(tmp_path):
    songs = [details(0, path="a\nb.mp3"), details(1, path=os.fsdecode(b"caf\xe9.mp3"))]
    with segue.open(export(tmp_path, songs)) as library:
        assert m3u.render(library.songs(), m3u.under("")).split(b"\n")[2:] == [b"caf\xe9.mp3", b""]


@pytest.mark.parametrize(
    "line",
    [
        "Music/Jazz/Jazz Band 0/Song 7.flac",
        "\ufeff#EXTM3U\r\n#EXTINF:1,x\r\nE:\\MUSIC\\jazz\\Jazz Band 0\\Song 7.flac \r\n\r\n",
        "file:///Users/me/Music/Jazz/Jazz%20Band%200/Song%207.flac\r",
        "/<microSD1>/Music/Jazz/Jazz Band 0/Song 7.flac\nhttp://radio.example/stream\n",
    ],
)
def test_a_shuffle_of_a_playlist_as_any_system_saves_it(music, tmp_path, line):
    (tmp_path / "in.m3u").write_bytes(line.encode())
    assert [row["title"] for row in json.loads(run("playlist", "--shuffle", "--within", "in.m3u", "--json"))] == [
        "Song 7"
    ]


def test_filters_and_journeys(music):
    rows = json.loads(run("playlist", "--genre", "jazz", "--years", "1960-1979", "--not-tempo", "-70", "--json"))
    assert sorted(int(row["title"][5:]) for row in rows) == [13, 19, 61, 67, 73, 79]
    rows = json.loads(run("playlist", "song 7", "--to", "song 9", "-n", 6, "--why", "--json"))
    assert (rows[0]["title"], rows[-1]["title"], len(rows)) == ("Song 7", "Song 9", 6)
    assert rows[1]["why"].startswith("near Jazz Band 0 - Song 7")
    assert rows[0]["why"] == rows[-1]["why"] == "your choice"


@pytest.mark.parametrize("option", [("--outside", "Jaz"), ("--not-genre", "Polka"), ("--artist", "Nobody")])
def test_a_filter_that_names_nothing_is_a_mistake(music, option):
    assert option[1] in run("playlist", *option, status=1)


def test_a_folder_starts_a_mix_as_its_artist_does(music):
    (music / "Jazz/Jazz Band 1").mkdir(parents=True)
    by_folder = run("playlist", "Music/Jazz/Jazz Band 1", "-n", 10, "--random-seed", 1)
    assert by_folder == run("playlist", "--artist", "Jazz Band 1", "-n", 10, "--random-seed", 1)


@pytest.mark.parametrize("option", ["playlist --minutes", "playlist --variety", "similar song --tags"])
def test_nan_is_not_a_number(music, option):
    assert "not a number" in run(*option.split(), "nan", status=2)


def test_a_playlist_that_cannot_be_written_is_named(music):
    assert run("playlist", "-o", "gone/mix.m3u8", status=1).startswith(f"Error: {os.path.join('gone', 'mix.m3u8')}: ")


def test_love_ban_undo_and_forget(music):
    assert "Nothing learned" in run("history")
    run("love", "song 7")
    run("ban", "song", "8")
    assert "Loved\n  Jazz Band 0 - Song 7  [Jazz]\nBanned\n  Folk Band 0 - Song 8" in run("history")
    assert "banned" in run("history", "undo")
    assert [row["title"] for row in json.loads(run("history", "--json"))["songs"]] == ["Song 7"]
    assert "--all" in run("history", "forget", status=2)
    run("history", "forget", "--all")
    assert json.loads(run("history", "--json"))["songs"] == []


def test_words_name_one_song_together_unless_they_each_name_one(music):
    os.mkdir("jazz")  # a folder here that a word happens to name
    assert entries(run("playlist", "jazz", "song", "7", "-n", 1)) == ["Music/" + details(7).path]
    assert entries(run("playlist", "77", "78", "-n", 2)) == ["Music/" + details(n).path for n in (77, 78)]
    assert len(entries(run("playlist", "song", "7", "--to", "calm", "-n", 3))) == 3
    assert '"folk nobody"' in run("playlist", "folk", "nobody", status=1)
    assert '"no body"' in run("playlist", "song 7", "no body", status=1)


def test_a_playlist_is_a_seed_and_caps_and_decades_are_options(music, tmp_path):
    (tmp_path / "in.m3u8").write_text("".join(f"Music/{details(number).path}\n" for number in range(2, 120, 12)))
    assert {row["genre"] for row in json.loads(run("playlist", "in.m3u8", "-n", 3, "--json"))} == {"Folk"}
    rows = json.loads(run("playlist", "in.m3u8", "--years", "1980s", "--per-artist", 1, "--json"))
    assert {row["year"] // 10 for row in rows} == {198}
    assert len({row["artist"] for row in rows}) == len(rows) == 12
    assert "no playlist gone.m3u" in run("playlist", "gone.m3u", status=1)
    assert "from 1 up" in run("playlist", "--per-album", 0, status=2)


def test_a_banned_song_is_left_out_of_its_folders_mix(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export(tmp_path / "Music", [details(n, path=f"{'Few' if n < 3 else 'Rest'}/{n}.mp3") for n in range(20)])
    (tmp_path / "Music/Few").mkdir()
    run("ban", "Few/1.mp3")
    paths = [row["path"] for row in json.loads(run("playlist", "Music/Few", "--why", "--json"))]
    assert (len(paths), sorted(paths[:2])) == (19, ["Few/0.mp3", "Few/2.mp3"])


def test_words_filter_and_a_guessed_genre_is_owned_up_to(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = [("acoustic",), ("acoustic", "sad"), ()]
    export(tmp_path / "Music", [details(6 * n, words=words[n % 3], genre_is_guess=n < 2) for n in range(6)])
    rows = json.loads(run("playlist", "--word", "Acoustic", "--not-word", "sad", "--json"))
    assert sorted(row["title"] for row in rows) == ["Song 0", "Song 18"]
    assert "It knows" in run("playlist", "--word", "purple", status=2)
    said = CliRunner().invoke(main, ["playlist", "--genre", "rock", "--library", "Music"]).stderr
    assert said == "The genre is Segue's guess for 2 of these 6.\n"
