"""What an export is told of a song comes back from it, in Python and in C, and the radio heeds it."""

from dataclasses import replace

import pytest

import segue
from segue import layout
from segue._kernel import ffi, lib
from support import exports
from support.cards import Card

TRACK = exports.details(
    0,
    path="Røde/live.cue/track0002",
    file="Røde/live.flac",
    start=61.5,
    end=300.25,
    artists=("Lead", "Gäst"),
    words=("acoustic", "female vocals"),
    recording=1 << 63,
    spoken=True,
    year=1973,
    tempo=119.5,
    energy=1.0,
)


def in_c(card, index):
    song = ffi.new("segue_song *")
    assert lib.segue_song_read(card.kernel, index, song) == 0
    return ffi.string(song.file).decode(), song.start_ms, song.end_ms, song.original, song.year, song.tempo, song.energy


def test_every_detail_comes_back(tmp_path):
    copy = exports.details(2, recording=1 << 63, is_copy=True)
    exports.export(tmp_path, [exports.details(1), TRACK, copy])
    with segue.open(tmp_path) as library:
        plain, track, copy = library.songs()
        assert list(library.export().holding(["gast"])) == [track]
    for field in ("path", "file", "start", "end", "artists", "words", "recording", "spoken", "is_copy"):
        assert getattr(track, field) == getattr(TRACK, field)
    assert (plain.file, plain.start, plain.end, plain.words, plain.spoken) == (plain.path, 0, 0, (), False)
    assert (plain.artists, plain.recording, plain.original) == ((plain.artist,), plain.id, 0)
    assert (copy.is_copy, copy.recording, copy.original) == (True, track.recording, track.index)
    card = Card.of(tmp_path).open()
    assert in_c(card, 0) == (plain.path, 0, 0, 0, 1961, 61, 51)
    assert in_c(card, 1) == ("Røde/live.flac", 61_500, 300_250, 1, 1973, 120, 255)
    assert in_c(card, 2)[3] == 1


def test_no_two_artists_share_an_id():
    ids = layout.short_ids(["", *map(str, range(5000))])
    assert ids.pop("") == 0 and len(set(ids.values()) - {0}) == 5000


def test_the_longest_names_keep_what_is_needed_to_play(tmp_path):
    long = "é" * 300
    song = replace(TRACK, path="p" * 550, file="f" * 550, title=long, artist=long, album=long, genre=long)
    exports.export(tmp_path, [replace(song, artists=(long, long, long))])
    with segue.open(tmp_path) as library:
        (found,) = library.songs()
    assert (found.path, found.file, found.end, found.recording) == (song.path, song.file, song.end, song.recording)
    with pytest.raises(segue.SegueError, match="too long"):
        exports.export(tmp_path, [replace(song, path="p" * 1000, file="f" * 1000)])


@pytest.fixture
def with_copies(tmp_path):
    """Thirty untagged recordings, each with a copy that sounds the same."""
    best = [exports.details(number, work_key="", artist_key="", album_key="") for number in range(30)]
    copies = [
        replace(song, id=song.id + 100, path=f"MP3/{song.id}.mp3", recording=song.id, is_copy=True) for song in best
    ]
    with segue.open(exports.export(tmp_path, best + copies, exports.sounds(30)[[*range(30)] * 2])) as library:
        yield library


def test_a_copy_is_never_picked_but_is_its_originals_nearest(with_copies):
    radio = with_copies.radio(remember=False)
    assert not any(radio.next().is_copy for _ in range(100))
    assert with_copies.nearest(3, 1) == [(33, 0)]


def test_a_copy_can_be_the_seed_and_its_original_then_stays_out(with_copies):
    seed = with_copies.song_at(33)
    mix = with_copies.playlist(seed, 60)
    assert mix[0] == seed and sorted(song.recording for song in mix) == list(range(1, 31))


def test_a_copy_whose_best_file_is_not_exported_takes_its_place(tmp_path):
    exports.export(tmp_path, [exports.details(number, recording=99, is_copy=True) for number in range(2)])
    with segue.open(tmp_path) as library:
        assert [(song.is_copy, song.original) for song in library.songs()] == [(False, 0), (True, 0)]


def test_spoken_songs_stay_out_and_cue_tracks_play_unless_told_otherwise(tmp_path):
    kinds = [{}, {"spoken": True}, {"file": "album.flac"}]
    exports.export(tmp_path, [exports.details(number, **kinds[number % 3]) for number in range(60)])
    with segue.open(tmp_path) as library:

        def played(seed, **rules):
            return {song.index % 3 for song in library.playlist(library.song_at(seed), 60, rules=segue.Rules(**rules))}

        assert played(0) == {0, 2} and played(0, cue_tracks=False) == {0}
        assert played(0, spoken=True) == played(1) == {0, 1, 2}
