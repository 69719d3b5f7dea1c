import json
import shutil
from dataclasses import replace

import pytest

import segue
from segue.analysis.tags import Tags
from segue_tools.catalogue.store import read_catalogue
from segue_tools.sync import scan_only
from support import music
from support.syncing import run

GENRES = {"discogs": "Folk, World, & Country", "rap": "Rap", "rare": "Doom Metal", "talk": "Podcast"}


@pytest.fixture(scope="module")
def synced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("Music")
    for number in range(8):
        song = music.song("Metal", number, 21)
        music.write(
            folder / f"{number}.flac", song, artist=f"Band {number}", genre="Metal" if number else "Folk; Metal"
        )
    for number, (name, genre) in enumerate(GENRES.items()):
        music.write(folder / f"{name}.flac", music.song("Folk", number, 21), artist=name, title=name, genre=genre)
    (folder / ".segueignore").write_text("Podcats/")
    return folder, run("sync", folder, "--jobs", 1)


def shuffled(folder, *options):
    return {song["path"] for song in json.loads(run("playlist", "--library", folder, "--shuffle", "--json", *options))}


@pytest.mark.parametrize("name", ["discogs", "rap", "rare"])
def test_a_genre_as_it_is_tagged_finds_its_songs(synced, name):
    folder, genre = synced[0], GENRES[name]
    assert shuffled(folder, "--genre", genre) == {f"{name}.flac"}
    assert shuffled(folder, "--not-genre", genre.upper()) == shuffled(folder) - {f"{name}.flac"}
    assert shuffled(folder, "--genre", genre, "--genre", "folk") == {f"{name}.flac", "0.flac", "discogs.flac"}


def test_a_podcast_stays_out_of_mixes_and_the_sync_says_so(synced):
    folder, said = synced
    assert "podcasts or audiobooks, unless you say --spoken: talk.flac." in said
    assert shuffled(folder, "--spoken") - shuffled(folder) == {"talk.flac"}
    with segue.open(folder) as library:
        assert "talk.flac" not in [song.path for song in library.playlist("rap.flac", count=50)]


def test_the_sync_names_an_idle_rule(synced):
    assert "match no folder or song: .segueignore, line 1: Podcats/." in synced[1]


def test_songs_stored_by_an_earlier_reader_get_their_tags_without_analysis(synced, tmp_path):
    folder = shutil.copytree(synced[0], tmp_path / "Music", ignore=shutil.ignore_patterns(".segue"))
    scan_only(folder, jobs=1)
    catalogue = read_catalogue(folder)
    songs = catalogue.songs
    earlier = [replace(song, stamp=" ".join(song.stamp.split()[:3]), tags=Tags(title="Stale")) for song in songs]
    catalogue.save(earlier, [], catalogue.survey)
    assert scan_only(folder, jobs=1).analysed == 0
    assert read_catalogue(folder).songs == songs
