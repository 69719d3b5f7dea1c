"""`segue sync` alone."""

import json
import shutil

from support import music as synthetic
from support.rockbox import Rockbox
from support.syncing import run


def test_it_repeats_the_last_sync_and_that_of_each_player_that_is_plugged_in(tmp_path, monkeypatch, segue_home):
    assert "segue sync MUSIC" in run("sync", status=1)
    monkeypatch.chdir(tmp_path)
    synthetic.library(tmp_path / "Music", 6, seconds=25)
    one, two = Rockbox(tmp_path / "one"), Rockbox(tmp_path / "two")
    for player in (one, two):
        shutil.copytree("Music", player.music)
    run("sync", "Music", "-j", 1, "--index", "index", "--playlist-folder", "lists", "--playlist-root", "")
    run("sync", "--to", "one/Music", "-j", 1, "--playlists")
    run("sync", "Music", "-j", 1, "--to", "two/Music")
    run("sync", "Music", "-j", 1, "--to", "one/Music", "--dry-run")
    monkeypatch.chdir(one.root)

    shutil.rmtree(tmp_path / "lists")
    shutil.rmtree(one.music / "Segue Mixes")
    two.music.rename(tmp_path / "unplugged")
    two.music.mkdir()  # where it was mounted
    said = run("sync")
    assert f"Not plugged in: {two.music}." in said
    assert not list(two.music.iterdir())
    assert (one.music / "Segue Mixes/Daily mix.m3u8").exists()
    assert str(tmp_path) not in (tmp_path / "lists/Segue - Daily mix.m3u").read_text()
    assert not (tmp_path / "Music/.segue").exists()

    two.music.rmdir()
    (tmp_path / "unplugged").rename(two.music)
    assert "one sync alone" in run("sync", "--playlist-folder", "x", status=2)
    for _ in ("with their options", "as the release left them, with none"):
        reports = json.loads("[" + run("sync", "--json", "--dry-run").partition("\n[")[2])
        mixed = {report["synced"]["folder"]: bool(report["finished"]["mixes"]) for report in reports}
        assert mixed.keys() == {str(tmp_path / "index"), str(one.music), str(two.music)}
        assert (mixed[str(one.music)], mixed[str(two.music)]) == (True, False)
        (segue_home / "syncs.json").unlink(missing_ok=True)
