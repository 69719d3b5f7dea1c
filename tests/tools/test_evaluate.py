"""`segue evaluate`, `segue genres` and `segue labels` on a synced library of simulated songs."""

import json
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import segue
from segue_tools.catalogue.store import read_catalogue
from segue_tools.cli import main
from segue_tools.evaluate import report as evaluation
from segue_tools.evaluate.collection import collect
from segue_tools.evaluate.held_out import export_songs, kernel_ranking, train_on
from segue_tools.evaluate.measures import score
from segue_tools.evaluate.paper import cart_space, lda_space
from segue_tools.evaluate.report import evaluate
from segue_tools.labels.folds import Truth
from support import music as songs

TAGGED, UNTAGGED = 64, 8


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.output


@pytest.fixture(scope="module")
def synced(tmp_path_factory):
    music, home = tmp_path_factory.mktemp("music"), tmp_path_factory.mktemp("synced")
    songs.library(music, TAGGED, seconds=9)
    songs.library(music, UNTAGGED, seconds=9, first=TAGGED, tagged=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEGUE_HOME", str(home))
        run("sync", music)
    return music, home, shutil.copytree(music / ".segue", tmp_path_factory.mktemp("export") / ".segue")


@pytest.fixture
def music(synced):
    """The library as its first sync left it."""
    music, home, export = synced
    shutil.copytree(home, os.environ["SEGUE_HOME"], dirs_exist_ok=True)
    shutil.rmtree(music / ".segue")
    shutil.copytree(export, music / ".segue")
    return music


def test_every_model_tells_four_distinct_styles_apart(music):
    with segue.open(music) as library:
        generation = library.generation
    report = run("evaluate", music, "--json")
    assert (report["songs"], report["artists"], report["classes"]) == (72, 32, 4)
    assert list(report["tables"]) == ["distance", "same_genre", "same_artist", "same_album", "top_ten"]
    for model in ("Marsyas", "LDA", "CART", "Segue"):
        closest = report["tables"]["same_genre"]["rows"][model][0]
        assert 2.5 < closest["low"] <= closest["value"] <= closest["high"] <= 5  # by chance, 1.1
    assert report["tables"]["top_ten"]["rows"]["Chance"][0]["value"] == pytest.approx(6 / 30)
    text = run("evaluate", "--by", "Folder")
    assert "Closest songs with the same folder (table 4)" in text
    with segue.open(music) as library:
        assert library.generation == generation


def test_the_scored_halfs_tags_reach_no_model(music, monkeypatch):
    """`segue evaluate` runs twice, with other genres and artists for one half. That half's picks must not move."""
    honest = collect(read_catalogue(music))
    rows = honest.folds()[0]
    lying = replace(
        honest,
        songs=[replace(song, artist_key="liar") if row in rows else song for row, song in enumerate(honest.songs)],
        sets={"genre": [(f"Lie {row % 3}",) if row in rows else each for row, each in enumerate(honest.sets["genre"])]},
    )

    def distances(collection):
        scored = []
        monkeypatch.setattr(evaluation, "collect", lambda *_, **__: collection)
        monkeypatch.setattr(evaluation, "score", lambda ranking, truth: scored.append(ranking) or score(ranking, truth))
        run("evaluate", music)
        return [ranking.distance for ranking in scored]

    # Marsyas, LDA, CART and Segue on the half that lies, then on the other half, whose models did learn the lies.
    same = list(map(np.array_equal, distances(honest), distances(lying)))
    assert same == [True, True, True, True, True, False, False, False]


def test_the_papers_models_give_each_song_support_for_each_class(music):
    collection = collect(read_catalogue(music))
    for space in (lda_space, cart_space):
        points = space(collection.features, collection.hiding(collection.folds()[0]).sets["genre"])
        assert points.shape == (72, 4)
        assert np.allclose(points.sum(axis=1), 1)


def test_the_ranking_is_the_one_that_a_player_gives(music, tmp_path):
    collection = collect(read_catalogue(music))
    rows = collection.folds()[1]
    model = train_on(collection.hiding(rows))
    export_songs(collection, rows, model, tmp_path)
    ranking = kernel_ranking(collection, rows, model)
    paths = [collection.songs[row].path for row in rows]
    with segue.open(tmp_path) as library:
        for path, order in zip(paths, ranking.order, strict=True):
            assert [match.song.path for match in library.similar(path, 100)] == [paths[place] for place in order]


def test_a_sample_takes_labelled_songs_first(music):
    sample = collect(read_catalogue(music), limit=50)
    assert len(sample) == len(sample.features) == 50
    assert all(sample.truth.genres)


def test_too_few_songs_or_tags_are_explained(music, tmp_path):
    songs.library(tmp_path / "few", 3, seconds=6)
    assert "at least 42 songs" in run("evaluate", tmp_path / "few", status=1)
    assert "Choose from: genre, mood" in run("evaluate", music, "--by", "colour", status=1)
    assert "not two mood classes" in run("evaluate", music, "--by", "mood")
    collection = collect(read_catalogue(music))
    for artist, message in (("", "nothing to score against"), ("one band", "too few artists")):
        with pytest.raises(segue.SegueError, match=message):
            evaluate(replace(collection, truth=Truth([()] * 72, [artist] * 72, [""] * 72)))


def test_untagged_songs_get_their_style_as_a_guess(music):
    with segue.open(music) as library:
        guessed = [song for song in library.songs() if song.genre_is_guess]
    assert len(guessed) >= UNTAGGED / 2
    assert all(not song.artist and song.path.startswith(song.genre) for song in guessed)
    assert f"[{guessed[0].genre}?]" in run("labels", music / guessed[0].path)


def test_a_songs_labels_by_every_scheme(music):
    (genre,) = run("labels", "Metal Band 2 Song 018", "--json")["labels"]
    assert genre["tagged"] == genre["verdict"].pop("above_thresholds") == ["Metal"]
    assert set(genre["verdict"].values()) == {"Metal"}
    assert sum(genre["support"].values()) == pytest.approx(1)


def test_a_library_from_another_desktop_has_labels_but_no_templates(music, tmp_path, monkeypatch):
    monkeypatch.setenv("SEGUE_HOME", str(tmp_path))
    text = run("labels", music / "Metal/Metal Band 2/Song 018.flac")
    assert "Highest peak:                   Metal" in text
    assert "it takes tagged songs" in text


def test_genre_edits_reach_the_player_at_the_next_sync(music):
    assert 'Did you mean "Techno"' in run("genres", "--ignore", "Metal", "--keep", "tekno", status=1)
    assert run("genres", "--json")["edits"] == {}
    assert "next `segue sync`" in run("genres", "--merge", "folk", "Quiet", "--merge", "Ambient", "Quiet")
    run("sync", music)
    with segue.open(music) as library:
        assert {song.genre for song in library.songs()} - {""} == {"Quiet", "Metal", "Techno"}
    assert set(run("labels", "Song 018", "--json")["labels"][0]["support"]) == {"Quiet", "Metal", "Techno"}
    assert [each["songs"] for each in run("genres", "--reset", "--json")["classes"]] == [16] * 4


def test_imported_labels_outlive_their_file_and_are_trained_on(music, tmp_path):
    occasions = {"Ambient": "sleep", "Folk": "sleep", "Metal": "gym", "Techno": "gym"}
    rows = [f"{style} Band {band};{occasion}" for style, occasion in occasions.items() for band in range(8)]
    (tmp_path / "mine.csv").write_text("\n".join(["Artist;Occasion", *rows, "Nobody;gym"]))
    assert "line 34." in run("labels", "--import", tmp_path / "mine.csv")
    (tmp_path / "mine.csv").unlink()
    run("sync", music)
    found = {each["label_set"]: each for each in run("labels", "Song 066", "--json")["labels"]}
    assert found["occasion"]["verdict"]["highest_peak"] == "gym"
    sets = run("labels", "--remove", "occasion", "--use", "folder", "--json")["sets"]
    assert {each["name"]: each["in_use"] for each in sets} == {
        "genre": False,
        "mood": False,
        "artist": False,
        "folder": True,
    }
