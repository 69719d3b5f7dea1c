import shutil

import numpy as np
import pytest
from mutagen.flac import FLAC, CueSheet, CueSheetTrack, CueSheetTrackIndex

import segue
from segue_tools.catalogue.store import read_catalogue
from segue_tools.emulator.speaker import RATE, read_frames
from segue_tools.sync import scan_only
from support import albums, music
from support.mpd_server import Server
from support.syncing import ban, banned, run

TRACKS = [f"Tides/album.cue/track000{number}" for number in (1, 2, 3)]


@pytest.fixture
def folder(tmp_path):
    albums.write(tmp_path / "Music/Tides/album.flac")
    (tmp_path / "Music/Tides/album.cue").write_bytes(albums.sheet().encode("cp1252"))
    return tmp_path / "Music"


def scanned(folder):
    report = scan_only(folder, jobs=1)
    return report, {song.path: song for song in read_catalogue(folder).songs}


def test_each_track_is_a_song_with_its_own_names_and_sound(folder):
    for place, style in enumerate(albums.STYLES):
        music.write(folder / f"{style}.flac", music.song(style, 60 + place, 21))
    run("sync", folder, "--jobs", 1)
    with segue.open(folder) as library:
        assert len(library) == 6
        for place, song in enumerate(map(library.find, TRACKS)):
            assert (song.title, song.artist, song.album, song.year) == (albums.TITLES[place], "Björk", "Tides", 1973)
            assert (song.file, song.start, song.duration) == ("Tides/album.flac", 22 * place, 22)
            assert library.similar(song, count=1)[0].song.path == f"{albums.STYLES[place]}.flac"


def test_tracks_keep_their_ids_as_the_sheet_is_edited_moved_lost_and_embedded(folder):
    ids = [song.id for song in scanned(folder)[1].values()]
    assert scanned(folder)[0].analysed == 0
    (folder / "Tides/album.cue").write_text(albums.sheet(titles=["A", "B", "C"]), encoding="utf-16")
    (folder / "Tides").rename(folder / "Moved")
    report, songs = scanned(folder)
    assert (report.analysed, [(song.id, song.tags.title) for song in songs.values()]) == (
        0,
        [*zip(ids, "ABC", strict=True)],
    )
    (folder / "Moved/album.cue").unlink()
    assert list(scanned(folder)[1]) == ["Moved/album.flac"]
    file = FLAC(folder / "Moved/album.flac")
    file["cuesheet"] = albums.sheet()
    file.save()
    report, songs = scanned(folder)
    assert (report.analysed, [song.id for song in songs.values()]) == (0, ids)
    assert songs["Moved/album.flac/track0002"].tags.title == "Café"


def test_flacs_own_table_of_tracks(folder):
    (folder / "Tides/album.cue").unlink()
    file, table = FLAC(folder / "Tides/album.flac"), CueSheet(bytes(396))
    for place in range(3):
        table.tracks.append(CueSheetTrack(place + 1, place * albums.SECONDS * music.RATE, b""))
        table.tracks[-1].indexes.append(CueSheetTrackIndex(1, 0))
    table.tracks.append(CueSheetTrack(170, 3 * albums.SECONDS * music.RATE, b""))
    file.metadata_blocks.append(table)
    file.update(artist="Gull", album="Tides")
    file.save()
    song = scanned(folder)[1]["Tides/album.flac/track0003"]
    assert (song.start, song.duration, song.tags.title, song.tags.artist) == (44, 22, "Track 03", "Gull")


@pytest.mark.parametrize(
    ("sheet", "why"),
    [
        (albums.sheet().replace("00:22:00", "soon"), "line 11"),
        (albums.sheet(titles=list("ABCDEFGH")), "run past the end of album.flac"),
        ("\0\1", "not text"),
    ],
    ids=range(3),
)
def test_an_unusable_sheet_is_named_at_every_sync(folder, sheet, why):
    (folder / "Tides/album.cue").write_text(sheet, encoding="utf-8")
    for _ in range(2):
        report, songs = scanned(folder)
        (left_out,) = report.survey.left_out
        assert (list(songs), left_out.path) == (["Tides/album.flac"], "Tides/album.cue")
        assert why in left_out.reason


def test_a_track_that_is_too_short_takes_no_other_with_it(folder):
    (folder / "Tides/album.cue").write_text(albums.sheet().replace("00:44:00", "00:24:00"), encoding="utf-8")
    report, songs = scanned(folder)
    assert list(songs) == [TRACKS[0], TRACKS[2]]
    assert [(file.path, file.kind) for file in report.survey.left_out] == [(TRACKS[1], "too short")]


def test_a_sheet_names_the_untagged_files_of_a_split_album(tmp_path):
    for place in range(2):
        music.write(tmp_path / f"{place}.wav", albums.track(place))
    tracks = (f'FILE "{n}.wav" WAVE\nTRACK 0{n + 1} AUDIO\nTITLE "Song {n}"\nINDEX 01 00:00:00\n' for n in range(2))
    (tmp_path / "a.cue").write_text("".join(tracks))
    assert {path: song.tags.title for path, song in scanned(tmp_path)[1].items()} == {
        "0.wav": "Song 0",
        "1.wav": "Song 1",
    }


def test_a_player_gets_the_tracks_of_an_album_that_was_transcoded_without_its_sheet(folder, tmp_path):
    music.library(folder, 4, seconds=21)
    player = tmp_path / "Player"
    shutil.copytree(folder, player, ignore=shutil.ignore_patterns("album.*"))
    music.convert(folder / "Tides/album.flac", player / "Tides/album.mp3")
    run("sync", folder, "--to", player, "--jobs", 1)
    with segue.open(player) as library:
        song = library.find("Tides/album.mp3/track0002")
        assert (len(library), song.title, song.file, song.start, song.end) == (7, "Café", "Tides/album.mp3", 22, 44)
    ban(player, song.path)
    run("sync", folder, "--to", player, "--jobs", 1)
    assert banned(player) == [song.path]


def test_playlist_files_hold_only_the_tracks_that_their_reader_can_play(folder, tmp_path, monkeypatch):
    music.library(folder, 8, seconds=21)
    albums.write(folder / "Exact/album.flac", seed=51)
    (folder / "Exact/album.cue").write_text(albums.sheet("album.flac", ["Ebb", "Flow", "Gale"]), encoding="utf-8")
    said = run("sync", folder, "--playlist-folder", tmp_path / "lists", "--jobs", 1)
    assert "6 tracks (CUE) of Exact/album.flac" in said
    listed = "".join(file.read_text(encoding="utf-8") for file in (tmp_path / "lists").glob("*.m3u"))
    assert "Song 000" in listed and "album." not in listed
    said = run("playlist", "rode so", "-n", 5)
    assert (said.count("Song 00"), "Left out 1 track of CUE sheets" in said) == (8, True)
    assert "can't name tracks of CUE" in run("playlist", "--shuffle", "--within", folder / "Exact", status=1)
    with Server(folder) as mpd:
        monkeypatch.setenv("MPD_HOST", mpd.host)
        assert "3 tracks (CUE) of Tides/album.flac" in run("sync", folder, "--playlist-folder", mpd.playlists)
        run("playlist", "--shuffle", "--within", folder / "Exact", "-o", mpd.playlists / "exact.m3u")
        mpd.mpc("load", "exact")
        assert sorted(song["title"] for song in mpd.ask("playlistinfo")) == ["Ebb", "Flow", "Gale"]


@pytest.mark.parametrize("suffix", ["flac", "mp3"])
def test_the_emulator_plays_a_track_and_no_more(tmp_path, suffix):
    tones = [0.5 * np.sin(2 * np.pi * pitch * np.arange(2 * music.RATE) / music.RATE) for pitch in (300, 440, 900)]
    feed = read_frames(str(music.write(tmp_path / f"album.{suffix}", np.concatenate(tones))), 2, 4)
    next(feed)
    seconds = np.frombuffer(feed.send(3 * RATE), np.int16)[::2].reshape(3, RATE)
    assert [np.abs(np.fft.rfft(second)).argmax() for second in seconds[:2]] == [440, 440]
    assert not seconds[2, RATE // 100 :].any()


def test_an_albums_file_stands_for_its_tracks(folder):
    music.library(folder, 4, seconds=21)
    assert "Divided into tracks by a CUE sheet: Tides/album.flac." in run("sync", folder, "--jobs", 1)
    assert "3 songs match" in run("similar", folder / "Tides/album.flac", status=1)
    run("ban", folder / "Tides/album.flac")
    assert banned(folder) == TRACKS
    albums.write(folder / "New/album.flac", seed=52)
    (folder / "New/album.cue").write_text(albums.sheet(), encoding="utf-16")
    with segue.open(folder) as library:
        assert library.add("Tides/album.flac").path == TRACKS[0]
        with pytest.raises(segue.SegueError, match="an album with a CUE sheet"):
            library.add("New/album.flac")


def test_a_ban_of_an_album_passes_to_its_tracks_once(folder):
    music.library(folder, 4, seconds=21)
    (sheet := folder / "Tides/album.cue").rename(folder / "away.txt")
    run("sync", folder, "--jobs", 1)
    ban(folder, "Tides/album.flac")
    (folder / "away.txt").rename(sheet)
    run("sync", folder, "--jobs", 1)
    assert banned(folder) == TRACKS
    run("love", TRACKS[1])
    run("sync", folder, "--jobs", 1)
    assert banned(folder) == [TRACKS[0], TRACKS[2]]
