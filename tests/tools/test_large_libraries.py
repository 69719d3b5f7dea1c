"""What keeps a sync quick as the library grows: the catalogue's columns, and appending new songs to an export."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import segue
from segue.analysis.tags import Tags
from segue.layout import UNLISTED_MIX
from segue_tools.catalogue.store import Catalogue, Entry, Survey
from segue_tools.export import update
from segue_tools.sync import sync
from support import exports, music
from support.syncing import banned, run

NUMBERS = st.floats(0, 1e5)
TAGS = st.builds(Tags, artist=st.text(), year=st.integers(0, 2100), artists=st.tuples(st.text()), spoken=st.booleans())
IDS = st.integers(0, 2**64 - 1)
PATHS = st.text(st.characters(exclude_categories=["Cs"]) | st.just("\udce9"), min_size=1)
ENTRIES = st.builds(
    Entry, PATHS, st.text(), IDS, NUMBERS, NUMBERS, NUMBERS, TAGS | st.just(Tags()), IDS, st.tuples(IDS)
)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(songs=st.lists(ENTRIES, max_size=4), gone=st.lists(ENTRIES, max_size=2))
def test_a_catalogue_reads_back_as_it_was_saved(tmp_path_factory, songs, gone):
    catalogue = Catalogue(folder := tmp_path_factory.mktemp("music"))
    catalogue.state.mkdir(parents=True)
    catalogue.save(songs, gone, Survey())
    again = Catalogue(folder)
    assert (again.songs, again.gone, again.damaged) == (songs, gone, False)


@pytest.fixture
def large(tmp_path, monkeypatch):
    """Twelve songs that count as more than a pocket player holds."""
    monkeypatch.setattr(update, "POCKET_SONGS", 11)
    monkeypatch.setattr(update, "_MOST_APPENDED", 2)
    music.library(folder := tmp_path / "Music", 12, seconds=6)
    sync(folder, jobs=1)
    return folder


def added(folder):
    with segue.open(folder) as library:
        return library.export().head.added


def described(folder):
    with segue.open(folder) as library:
        return {s.path: (s.id, s.name, s.album, s.genre, s.tempo, library.sound(s)) for s in library.songs()}


def test_new_songs_are_appended_just_as_a_whole_export_has_them(large, tmp_path):
    music.library(large, 2, seconds=6, first=12)
    assert sync(large, jobs=1).export.written
    assert added(large) == 2
    assert not sync(large, jobs=1).export.written
    sync(large, index=tmp_path / "whole", jobs=1)
    assert added(tmp_path / "whole") == 0
    assert described(large) == described(tmp_path / "whole")
    run("ban", "Song 013", "--library", large)
    music.library(large, 1, seconds=6, first=14)
    sync(large, jobs=1)
    assert (added(large), len(described(large))) == (0, 15)
    assert banned(large) == ["Techno/Techno Band 1/Song 013.flac"]


@pytest.mark.parametrize("change", ["a copy", "a song has gone", "banned elsewhere"])
def test_anything_but_new_songs_makes_a_whole_export(large, tmp_path, change):
    old = sorted(large.rglob("*.flac"))[0]
    (new,) = music.library(large, 1, seconds=6, first=12)
    if change == "a copy":
        shutil.copy(old, large / "copy.flac")
    elif change == "a song has gone":
        old.unlink()
    else:
        (other := tmp_path / "Other").mkdir()
        shutil.copy(new, other)
        sync(other, jobs=1)
        run("ban", other / new.name)
    sync(large, jobs=1)
    assert added(large) == 0
    assert len(banned(large)) == (change == "banned elsewhere")


def test_an_added_song_gets_the_number_of_its_mix_of_genres(tmp_path):
    mixes = ["Rock", "Rock;Pop", "Jazz"]
    with segue.open(
        exports.export(tmp_path, [exports.details(n, genre=mix) for n, mix in enumerate(mixes)])
    ) as library:
        assert list(map(library.export().mix_number, [*mixes, "Pop;Rock"])) == [1, 2, 3, 2]
        assert set(map(library.export().mix_number, ["Pop", "Ska", "Rock;Ska"])) == {UNLISTED_MIX}
