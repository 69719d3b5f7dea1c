"""Which files are one recording, and that ids and bans follow songs and never paths."""

import itertools
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import segue
from segue.analysis.signature import SIGNATURE
from segue.analysis.tags import Tags
from segue_tools.catalogue import signatures
from segue_tools.catalogue.recordings import Clues, clues_of, recognise, with_recordings
from segue_tools.catalogue.store import Catalogue, Entry, read_catalogue
from segue_tools.sync import sync
from support import music
from support.syncing import ban, banned, ids, run


def tune(number, seconds=9):
    """Unlike a synthetic song, it does not go round in a loop."""
    return np.concatenate([music.song("Folk", 3 * number + part, seconds / 3) for part in range(3)])


def put(folder, path, number, seconds=9, **tags):
    return music.write(folder / path, tune(number, seconds), **tags)


def shared(folder):
    """The paths of each recording that has several files, the best first."""
    with segue.open(folder) as library:
        groups = {tuple(copy.path for copy in library.copies(song)) for song in library.songs()}
    return sorted(list(group) for group in groups if len(group) > 1)


@pytest.fixture
def folder(tmp_path):
    for number in range(20, 24):
        put(tmp_path / "Music", f"Others/{number}.flac", number)
    return tmp_path / "Music"


def test_copies_are_listed_once_by_their_best_file(folder):
    tags = {"artist": "Gull", "title": "Gale"}
    put(folder, "Album/Gale.mp3", 0, album="Sea", **tags)
    original = put(folder, "Album/Gale.flac", 0, album="Sea", **tags)
    put(folder, "Best of/Gale.ogg", 1, seconds=10, album="Best of", **tags)  # only tags and length agree
    music.convert(original, folder / "x.opus", "-map_metadata", "-1", "-af", "volume=-9dB")
    put(folder, "Album/Live.flac", 2, album="Sea", artist="Gull", title="Gale (Live)")
    sync(folder, jobs=1)
    assert shared(folder) == [["Album/Gale.flac", "Album/Gale.mp3", "Best of/Gale.ogg", "x.opus"]]
    with segue.open(folder) as library:
        assert [m.song.path for m in library.similar("Others/20.flac") if "Gale" in m.song.path] == ["Album/Gale.flac"]
        assert len(library.similar("x.opus")) == 5
        assert len(library.shuffle(rules=segue.Rules(any_length=True))) == 6
        mix = library.playlist("x.opus", rules=segue.Rules(any_length=True))
        assert [song.path[:6] for song in mix] == ["x.opus"] + ["Others"] * 4
    assert "  Album/Gale.flac = Album/Gale.mp3 = " in run("check", folder)


def test_songs_that_only_sound_alike_stay_apart(tmp_path):
    for number in range(12):
        music.write(tmp_path / f"{number}.flac", music.song("Techno", number, 9))
    for number, order in enumerate(itertools.permutations(np.split(tune(0), 3))):
        music.write(tmp_path / f"same notes {number}.flac", np.concatenate(order))
    sync(tmp_path, jobs=1)
    assert shared(tmp_path) == []


def test_two_tracks_of_one_name_are_two_songs_in_each_format(folder):
    for track, suffix in itertools.product((1, 2), ("flac", "mp3")):
        put(folder, f"{track}.{suffix}", track, artist="Gull", album="Bach", title="Capriccio in B-flat, BWV 992")
    sync(folder, jobs=1)
    assert shared(folder) == [["1.flac", "1.mp3"], ["2.flac", "2.mp3"]]
    with segue.open(folder) as library:
        assert len(library.playlist("1.flac", rules=segue.Rules(any_length=True))) == 6
    assert "2 songs match" in run("ban", "capriccio", status=1)


def test_versions_stay_apart_even_where_they_sound_the_same(folder):
    put(folder, "a.flac", 0, artist="Gull", title="Gale")
    put(folder, "b.mp3", 0, artist="Gull", title="Gale (Instrumental)")
    put(folder, "c.ogg", 0, artist="Gull - Topic", title="Gale (Official Video)")
    put(folder, "d.flac", 1, artist="Gull", title="Calm (Night Remix)")
    put(folder, "e.mp3", 1, artist="Gull", title="Calm (Day Remix)")
    sync(folder, jobs=1)
    assert shared(folder) == [["a.flac", "c.ogg"]]


def entry(id, path="", seconds=200, **tags):
    tags = {"artist": "Gull", "title": "Gale", "album": "Sea", **tags}
    return Entry(path or f"{id}/a.mp3", "1 1 1", id, seconds, 0, 0, Tags(**tags), id=id)


@pytest.mark.parametrize(
    ("ours", "theirs", "are_one"),
    [
        ({}, {"album": "Best of", "track": 9, "seconds": 201.5}, True),
        ({}, {"artist": "The Gull feat. Ann", "title": "GALE! (feat. Ann)"}, True),
        ({"recording_mbid": "a"}, {"recording_mbid": "a", "title": "Sturm"}, True),
        ({"title": "Intro"}, {"title": "Intro"}, True),
        ({"title": "Intro"}, {"title": "Intro", "album": "Sky"}, False),
        ({"title": "Track 1", "artist": ""}, {"title": "Track 1", "artist": ""}, False),
        ({"title": "Mưa"}, {"title": "Mùa"}, False),
        ({"track": 1}, {"track": 2}, False),
        ({"track": 1, "disc": 1}, {"track": 1, "disc": 2}, False),
        ({"track": 2, "path": "a.ogg"}, {"track": 2, "path": "b.ogg"}, False),
        ({"track": 2, "path": "a.ogg"}, {"track": 2, "path": "b.mp3"}, True),
        ({"recording_mbid": "a"}, {"recording_mbid": "b"}, False),
        ({}, {"seconds": 205}, False),
        ({}, {"album": "Live at Sea"}, False),
        ({}, {"title": "Gale - 2011 Remaster"}, False),
    ],
)
def test_what_tags_and_length_say(tmp_path, ours, theirs, are_one):
    a, b = with_recordings(Catalogue(tmp_path), [entry(1, **ours), entry(2, **theirs)], {1, 2})
    assert (a.recording, b.recording) == (1, 1 if are_one else 2)


def test_recordings_merge_and_split_as_tags_change_and_keep_the_first_id(tmp_path):
    catalogue, others = Catalogue(tmp_path), [entry(id, title=f"Song {id}") for id in range(10, 20)]
    songs = with_recordings(catalogue, [entry(2), *others], ())
    songs = with_recordings(catalogue, [entry(1), entry(3), *songs], {1, 3})
    assert [song.recording for song in songs[:3]] == [2, 2, 2]
    songs[2] = replace(songs[2], tags=Tags(artist="Gull", title="Song 10"))
    songs = with_recordings(catalogue, songs, {2})
    assert [song.recording for song in songs[:4]] == [1, 1, 10, 10]


@pytest.mark.parametrize("crowded", [10**9, 100])
def test_matches_are_found_among_many_songs_of_one_length(monkeypatch, crowded):
    monkeypatch.setattr(signatures, "_CROWDED", crowded)
    random = np.random.default_rng(0)
    ours = np.frombuffer(random.bytes(1000 * SIGNATURE.itemsize), SIGNATURE)
    theirs = ours[::-1].copy()
    theirs["notes"] = theirs["notes"] // 2 + random.integers(-12, 13, theirs["notes"].shape)
    found = signatures.matches(ours, [30] * 1000, theirs, [31] * 999 + [33])
    assert sorted((a, b) for _, a, b in found) == [(row, 999 - row) for row in range(1, 1000)]


@pytest.mark.parametrize("path", ["01.mp3", "01.flac"])
@pytest.mark.parametrize("tags", [{}, {"artist": "Other", "title": "Else"}])
@pytest.mark.parametrize("sync_between", [True, False])
def test_a_new_song_at_an_old_path_is_new(folder, path, tags, sync_between):
    put(folder, "01.mp3", 0, **({"artist": "Gull", "title": "Gale"} if tags else {}))
    sync(folder, jobs=1)
    ban(folder, "01.mp3")
    (folder / "01.mp3").unlink()
    if sync_between:
        sync(folder, jobs=1)
    put(folder, path, 1, **tags)
    sync(folder, jobs=1)
    assert banned(folder) == []


def test_a_new_song_at_an_old_path_is_new_to_a_new_desktop_too(folder, segue_home):
    put(folder, "01.mp3", 0, artist="Gull", title="Gale")
    sync(folder, jobs=1)
    ban(folder, "01.mp3")
    shutil.rmtree(segue_home)
    put(folder, "01.mp3", 1, artist="Other", title="Else")
    sync(folder, jobs=1)
    assert banned(folder) == []


def test_songs_that_swap_names_while_transcoded_keep_their_ids(folder):
    files = put(folder, "a.flac", 0), put(folder, "b.flac", 1)
    sync(folder, jobs=1)
    before = ids(folder)
    ban(folder, "a.flac")
    for file, name in zip(files, ("b.mp3", "a.mp3"), strict=True):
        music.convert(file, folder / name)
        file.unlink()
    sync(folder, jobs=1)
    assert (ids(folder)["a.mp3"], banned(folder)) == (before["b.flac"], ["b.mp3"])


def test_a_song_is_known_when_moved_transcoded_and_retagged_after_its_features_have_gone(folder):
    put(folder, "a.flac", 0, artist="Gull", title="Gale")
    sync(folder, jobs=1)
    ban(folder, "a.flac")
    (folder / "a.flac").unlink()
    sync(folder, jobs=1)
    catalogue = read_catalogue(folder)
    catalogue.cache.keep({song.audio for song in catalogue.songs})
    put(folder, "New/b.mp3", 0, artist="Möwe", title="Sturm")
    sync(folder, jobs=1)
    assert banned(folder) == ["New/b.mp3"]


def test_a_recording_outlasts_its_first_file(folder):
    put(folder, "a.mp3", 0)
    sync(folder, jobs=1)
    first = ids(folder)["a.mp3"]
    ban(folder, "a.mp3")
    put(folder, "b.flac", 0)
    sync(folder, jobs=1)
    (folder / "a.mp3").unlink()
    sync(folder, jobs=1)
    with segue.open(folder) as library:
        assert library.find("b.flac").recording == read_catalogue(folder).recording_of(first) == first
    assert banned(folder) == ["b.flac"]


def test_a_ban_by_title_covers_every_album_and_format_and_no_other_song(folder):
    put(folder, "Sea/1.flac", 0, artist="Gull", title="दाल", album="Sea")
    put(folder, "Sea/1.mp3", 0)
    put(folder, "Sky/1.flac", 1, seconds=15, artist="Gull", title="दाल", album="Sky")
    put(folder, "Sky/2.flac", 2, artist="Gull", title="दिल", album="Sky")
    sync(folder, jobs=1)
    run("ban", "दाल")
    assert banned(folder) == ["Sea/1.flac", "Sea/1.mp3", "Sky/1.flac"]


def test_a_ban_follows_a_file_that_is_moved_or_copied_and_added_on_the_player(folder):
    put(folder, "a.flac", 0)
    sync(folder, jobs=1)
    ban(folder, "a.flac")
    (folder / "a.flac").rename(folder / "moved.flac")
    put(folder, "copy.mp3", 0)
    put(folder, "new.mp3", 1)
    with segue.open(folder) as library:
        moved, copy, new = map(library.add, ("moved.flac", "copy.mp3", "new.mp3"))
        assert (moved.is_copy, copy.is_copy, new.is_copy) == (False, True, False)
        assert [song.path for song in library.copies(copy)] == ["a.flac", "moved.flac", "copy.mp3"]
    assert banned(folder) == ["a.flac", "copy.mp3", "moved.flac"]
    sync(folder, jobs=1)
    assert banned(folder) == ["copy.mp3", "moved.flac"]


@pytest.mark.parametrize("suffix", ["wav", "mp3"])
@pytest.mark.parametrize("is_tagged", [True, False])
def test_a_players_file_with_a_songs_path_and_length_is_itself(folder, tmp_path, suffix, is_tagged):
    put(folder, "01.wav", 0, **({"artist": "Gull", "title": "Gale"} if is_tagged else {}))
    put(player := tmp_path / "player", f"01.{suffix}", 0, **({"artist": "Gull", "title": "Gale"} if is_tagged else {}))
    sync(folder, to=player, jobs=1)
    ban(player, f"01.{suffix}")
    put(player, f"01.{suffix}", 1, **({"artist": "Tern", "title": "Calm"} if is_tagged else {}))
    assert sync(folder, to=player, jobs=1).matched.only_there == 1
    with segue.open(player) as library:
        assert library.song_at(0).title == ("Calm" if is_tagged else "01")
    assert banned(player) == []


def test_a_recording_is_recognised_from_another_desktop(folder, tmp_path):
    put(folder, "a.flac", 0)
    put(folder, "b.flac", 1, artist="Gull", title="Gale")
    for number in (0, 2):
        put(tmp_path / "Elsewhere", f"{number}.mp3", number)
    sync(folder, jobs=1)
    sync(tmp_path / "Elsewhere", jobs=1)
    other = read_catalogue(tmp_path / "Elsewhere")
    sent = [Clues.from_document(json.loads(json.dumps(each.to_document()))) for each in clues_of(other, other.songs)]
    wanted = dict(enumerate([*sent, Clues("gull", "gale", duration=10), Clues("Gull", "Gale", duration=60)]))
    assert recognise(read_catalogue(folder), wanted) == {0: ids(folder)["a.flac"], 2: ids(folder)["b.flac"]}


def test_a_catalogue_without_recordings_gets_them_with_no_analysis(folder):
    put(folder, "a.flac", 0)
    put(folder, "b.mp3", 0)
    sync(folder, jobs=1)
    before, catalogue = ids(folder), read_catalogue(folder)
    catalogue.save([replace(song, recording=0) for song in catalogue.songs], [], catalogue.survey)
    (catalogue.state / "signatures").write_bytes(b"damaged")
    assert sync(folder, jobs=1).scan.analysed == 0
    assert (ids(folder), shared(folder)) == (before, [["a.flac", "b.mp3"]])


def test_shared_credits_and_discs_are_spaced_as_one_artist_and_one_album(tmp_path):
    for number, (artist, disc) in enumerate(
        {"Lead": "CD1", "Lead/Ann": "Digital Media 2", "Lead & Di": "Disc 3 - Night"}.items()
    ):
        put(tmp_path, f"{number}.flac", number, artist=artist, title=f"Song {number}")
        put(tmp_path, f"Now/{disc}/1.flac", 10 + number, artist=f"Band {number}", title="Hit", album="Now")
    sync(tmp_path, jobs=1)
    with segue.open(tmp_path) as library:
        assert [len(library.by_artist(name)) for name in ("Lead", "Di")] == [3, 1]
        assert len(library.on_album("Now")) == 3
        for seed in range(5):
            rules = segue.Rules(any_length=True, artist_gap=1, album_gap=1, random_seed=seed)
            assert [song.album for song in library.playlist("0.flac", rules=rules)] == ["", "Now"] * 3
