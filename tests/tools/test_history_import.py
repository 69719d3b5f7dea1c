"""Backups, and a listener's past from other programs."""

import json
import plistlib
import random
import shutil
import time
import zipfile
from datetime import UTC, datetime

import mutagen
import pytest

import segue
from segue import Play, SegueError
from segue_tools import home
from segue_tools.history import pasts
from segue_tools.history.imports import read_import
from segue_tools.history.listening import listening
from support import music
from support.syncing import banned, run

SONGS = [("Björk", "Jóga", "Homogenic"), ("The Gulls", "Gale, Again", "Sea"), ("Ann feat. Di", "Harbour", "Sea")]
SONGS += [("Bach", "Allegro", "Concerto 1"), ("Bach", "Allegro", "Concerto 2")]
START = 1_600_000_020  # on a minute
LISTENS = [
    ("BJÖRK", "Joga", "Homogenic", START),
    ("Björk", "Jóga - 2015 Remaster", "", START + 600),
    ("Gulls", "Gale, Again", "Best of", START + 1200),
    ("Ann", "Harbour (feat. Di)", "Sea", START + 1800),
    ("Bach", "Allegro", "Concerto 2", START + 2400),
    ("Bach", "Allegro", "Sonata", START + 3000),
    ("Björk", "Jóga (Live)", "", START + 3600),
]
PLAYS = {"0.flac": 2, "1.flac": 1, "2.flac": 1, "4.flac": 1}


def write_library(folder, suffix=".flac"):
    for number, (artist, title, album) in enumerate(SONGS):
        samples = music.song(list(music.STYLES)[number % 4], number, 6)
        music.write(folder / f"{number}{suffix}", samples, artist=artist, title=title, album=album)
    run("sync", folder, "--jobs", "1")
    return folder


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    folder = write_library(tmp_path_factory.mktemp("analysed") / "Music")
    return folder, home.state_folder(folder)


@pytest.fixture
def folder(analysed, tmp_path):
    folder = shutil.copytree(analysed[0], tmp_path / "Music")
    shutil.copytree(analysed[1], home.state_folder(folder))
    run("sync", folder)
    return folder


def plays(folder):
    with segue.open(folder) as library:
        counts = listening(library).plays
        return {song.path: counts[song.index] for song in library.songs() if counts[song.index]}


def stars(folder):
    with segue.open(folder) as library:
        return {song.path: song.rating for song in library.songs() if song.rating}


def take(file, contents=None, **options):
    if contents is not None:
        file.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return run("history", "import", file, **options)


def listenbrainz():
    return [
        {"listened_at": when, "track_metadata": {"artist_name": artist, "track_name": title, "release_name": album}}
        for artist, title, album, when in LISTENS
    ]


def last_fm(row):
    return "".join(row(*listen, time.gmtime(listen[3])) + "\r\n" for listen in LISTENS)


SCROBBLES = {
    "array.json": json.dumps(listenbrainz(), indent=1),
    "lines.jsonl": "\ufeff" + "\n".join(map(json.dumps, listenbrainz())),
    "api.json": json.dumps({"payload": {"listens": listenbrainz()}}),
    "bare.csv": last_fm(lambda a, t, b, _, at: f'{a},{b},"{t}",{time.strftime("%d %b %Y %H:%M", at)}'),
    "headed.csv": "uts,utc_time,artist,artist_mbid,album,album_mbid,track,track_mbid\n"
    + last_fm(lambda a, t, b, when, at: f'{when},"{time.strftime("%d %b %Y, %H:%M", at)}",{a},,{b},,"{t}",'),
    "excel.csv": (
        "Date;Track;Artist;Album\n"
        + last_fm(lambda a, t, b, _, at: f"{time.strftime('%Y-%m-%d %H:%M', at)};{t};{a};{b}")
    ).encode("cp1252"),
}


@pytest.mark.parametrize("name", SCROBBLES)
def test_scrobbles_are_matched_and_count_once(folder, tmp_path, name):
    said = take(tmp_path / name, SCROBBLES[name])
    assert "Matched 5 listens to 4 songs.\nAdded 5 listens.\nNot in the library: 2 songs." in said
    assert "Björk - Jóga (Live)" in said
    assert "Added nothing. The history already had 5 listens." in take(tmp_path / name)
    assert "Added nothing." in take(tmp_path / "other.json", SCROBBLES["array.json"].replace("20,", "45,"))
    assert plays(folder) == PLAYS
    with segue.open(folder) as library:
        assert listening(library).time.tolist() == [listen[3] for listen in LISTENS[:5]]


def test_a_song_is_not_taken_for_a_heading_nor_a_total_for_a_song(tmp_path):
    (file := tmp_path / "a.csv").write_text("Pearl Jam,Ten,Release,31 Jan 2021 12:34\n" * 2)
    assert [song.title for song, _ in read_import(file).listens] == ["Release"] * 2
    file.write_text("artist,title,rating,last played\nA,B,0.8,2021/01/31\nA,C,0.6,44227\nTotal,,1.4,\n")
    assert [(it.stars, it.last_played) for it in read_import(file).totals] == [(4, 1612051200), (3, 1612051200)]


def test_listenbrainzs_zip_is_read(folder, tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("user.json", "{}")
        for month, listens in enumerate((listenbrainz()[:3], listenbrainz()[3:])):
            archive.writestr(f"listens/2020/{month}.jsonl", "\n".join(map(json.dumps, listens)))
    take(tmp_path / "export.zip")
    assert plays(folder) == PLAYS


def test_a_play_that_was_scrobbled_too_counts_once(folder, tmp_path):
    began = int(time.time()) - 1000
    with segue.open(folder) as library:
        library.history.record([Play(library.find("0.flac"), 6, time=began + 6)])
    take(tmp_path / "a.csv", f"artist,title,uts\nBjörk,Jóga,{began}\nBjörk,Jóga,{began + 400}\nBjörk,Jóga,0\n")
    assert plays(folder) == {"0.flac": 2}


def test_itunes_gives_counts_stars_and_loves_and_a_ban_stands(folder, tmp_path):
    run("ban", "harbour")
    when = datetime.fromtimestamp(START, UTC).replace(tzinfo=None)
    tracks = [
        {"Name": "Renamed", "Location": "file://localhost/C:/Users/Me/My%20Music/Music/0.flac", "Artist": "Björk"},
        {"Name": "Jóga", "Artist": "Björk", "Play Count": 40, "Play Date UTC": when, "Rating": 80},
        {"Name": "Gale, Again", "Artist": "The Gulls", "Loved": True, "Rating": 100, "Rating Computed": True},
        {"Name": "Harbour", "Artist": "Ann", "Loved": True, "Location": (folder / "2.flac").as_uri()},
        {"Name": "Renamed", "Location": (folder / "3.flac").as_uri(), "Play Count": 3, "Disliked": True},
    ]
    xml = plistlib.dumps({"Tracks": {str(number): track for number, track in enumerate(tracks)}})
    assert "Added 2 play counts, 2 ratings, 2 loves." in take(tmp_path / "Library.xml", xml)
    assert "Added nothing." in take(tmp_path / "Library.xml")
    assert (plays(folder), stars(folder)) == ({"0.flac": 40, "3.flac": 3}, {"0.flac": 4, "3.flac": 1})
    assert banned(folder) == ["2.flac"] and "Loved\n  The Gulls" in run("history")
    take(tmp_path / "later.xml", xml.replace(b">40<", b">45<").replace(b">80<", b">40<"))
    take(tmp_path / "scrobbles.json", SCROBBLES["array.json"])
    assert "is up to date" in run("sync", folder)
    assert (plays(folder)["0.flac"], stars(folder)["0.flac"]) == (45, 2)


@pytest.mark.parametrize(
    "table",
    [
        'artist,title,play_count,rating\nBjörk,Jóga,1200,1.0\nGulls,"Gale, Again",$play_count,0.4\n',  # beets
        "%artist%\t%title%\t%play_count%\t%rating%\nBjörk\tJóga\t1,200\t5\nGulls\tGale, Again\t?\t2\n",  # foobar2000
        "Path;Plays;Stars\n0.flac;1.200;★★★★★\n1.flac;;★★☆☆☆\n",
        'Artist,Name,Play Count,Rating\nBjörk,Jóga,1200.0,100\nGulls,"Gale, Again",0,40\n',
    ],
)
def test_tables_of_counts_and_ratings(folder, tmp_path, table):
    take(tmp_path / "table.csv", table)
    assert (plays(folder), stars(folder)) == ({"0.flac": 1200}, {"0.flac": 5, "1.flac": 2})


def test_play_counts_in_tags_count_from_the_start_and_do_not_fade(folder, monkeypatch):
    tagged = mutagen.File(folder / "1.flac")
    tagged["FMPS_PLAYCOUNT"] = "9"
    tagged.save()
    for _ in range(2):
        run("sync", folder)
    assert plays(folder) == {"1.flac": 9}
    later = time.time() + 200 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    with segue.open(folder) as library:
        assert library.history.opinion("1.flac")[:4] == (54, False, False, None)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("[" * 100_000, "nested over 64 deep"),
        ('{"a":' * 70 + "1" + "}" * 70, "nested over 64 deep"),
        ("<plist>" + "<array>" * 100_000, "nested over 64 deep"),
        ('<!DOCTYPE p [<!ENTITY a "aa">]><plist><string>&a;</string></plist>', "not a whole iTunes library"),
        (SCROBBLES["array.json"][:-200], "not whole JSON"),
        (SCROBBLES["array.json"][:-1], "cut off"),
        ('[{"artist": "Ann"}]', "record 1 is no ListenBrainz listen"),
        ("artist,title,play_count\nAnn,Harbour,3\nAnn,Harbour,many\n", 'line 3: "many" is not a play count'),
        ("artist,title,date\nAnn,Harbour,01/02/2024\n", 'line 2: "01/02/2024" is not a time'),
        ("artist,title,genre\nAnn,Harbour,Folk\n", "needs columns"),
        ("", "is empty"),
        ("Dear diary\n", "no times of listening"),
        ('{"segue history": 2}\n', "Upgrade Segue"),
        ('{"segue history": 1}\n{"event": "played"}\n', "record 2 is not as Segue wrote it"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_are_refused_by_their_cause(tmp_path, contents, message):
    assert message in take(tmp_path / "file", contents, status=1)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.write(b"[")
        file.truncate(pasts.MAX_BYTES + 1)
    assert "is over 1024 MiB" in take(tmp_path / "huge.json", status=1)


def test_mangled_files_are_read_or_refused(folder, tmp_path):
    run("ban", "harbour")
    run("history", "export", tmp_path / "backup")
    itunes = plistlib.dumps({"Tracks": {"1": {"Name": "A", "Play Count": 4, "Play Date UTC": datetime(2020, 1, 1)}}})
    samples = [it if isinstance(it, bytes) else it.encode() for it in SCROBBLES.values()]
    samples += [itunes, (tmp_path / "backup").read_bytes(), b"artist,title,plays,rating\nA,B,3,0.5\n"]
    dice, refused = random.Random(0), 0
    for _ in range(1500):
        data = bytearray(dice.choice(samples))
        for _ in range(dice.randint(1, 3)):
            at = dice.randrange(len(data))
            data[at : at + dice.choice([0, 1, 9])] = dice.choice(
                [b"", b'"', b"[", b"}", b"9" * 30, b"-", b",", b"e9", b"<"]
            )
        (tmp_path / "mangled").write_bytes(data)
        try:
            read_import(tmp_path / "mangled")
        except SegueError:
            refused += 1
    assert 300 < refused < 1400


def test_a_backup_restores_everything_on_a_new_desktop_with_other_files(folder, tmp_path, monkeypatch):
    take(tmp_path / "a.json", SCROBBLES["array.json"])
    for command in (["ban", "harbour"], ["love", "joga"], ["ban", "gale"], ["history", "undo"]):
        run(*command)
    before = run("history")
    backup = tmp_path / "backup.jsonl"
    assert "8 events of 4 songs" in run("history", "export", backup)
    assert '"title": "Jóga"' in backup.read_text(encoding="utf-8")
    assert "Added nothing." in take(backup)
    monkeypatch.setenv("SEGUE_HOME", str(tmp_path / "new home"))
    new = write_library(tmp_path / "New", ".ogg")
    assert "Import it first" in run("history", "export", backup, status=1)
    assert "Added 8 events." in take(backup)
    assert run("history") == before and banned(new) == ["2.ogg"]
    run("history", "export", backup)
    assert "is no backup" in run("history", "export", tmp_path / "a.json", status=1)
