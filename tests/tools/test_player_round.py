"""A whole round with a Rockbox player whose drive is a real FAT image, read and written through mtools."""

import os
import shutil
import subprocess
import sys

import segue
from support import music as synthetic
from support.mpd_server import Server
from support.programs import need
from support.rockbox import Rockbox, entries, resolve, snapshot


class Image:
    """mtools stands in for a mount, which needs privileges: `mount` copies the drive out, and `eject` back."""

    def __init__(self, file, mount_point):
        self.file, self.mount_point = file, mount_point

    def run(self, tool, *arguments):
        environment = {**os.environ, "LC_ALL": "C.UTF-8", "MTOOLS_SKIP_CHECK": "1"}
        done = subprocess.run([need(tool), "-i", self.file, *arguments], capture_output=True, env=environment)
        assert not done.returncode, done.stderr
        return done.stdout.decode()

    def eject(self):
        self.file.unlink(missing_ok=True)
        subprocess.run([need("mkfs.fat"), "-C", "-F", "32", self.file, "65536"], check=True, capture_output=True)
        self.run("mcopy", "-s", "-m", *self.mount_point.iterdir(), "::")
        shutil.rmtree(self.mount_point)
        subprocess.run([need("fsck.fat"), "-n", self.file], check=True, capture_output=True)

    def mount(self):
        self.mount_point.mkdir()
        self.run("mcopy", "-s", "-m", "::*", self.mount_point)

    def files(self):
        return {line.removeprefix("::") for line in self.run("mdir", "-/", "-a", "-b", "::").splitlines()}


def segue_sync(*arguments):
    program = "from segue_tools.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "sync", *arguments], capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return done.stdout


def test_sync_skip_and_sync_again(tmp_path):
    desktop, player = tmp_path / "desktop", Rockbox(tmp_path / "drive")
    image, mixes = Image(tmp_path / "player.img", player.root), player.music / "Segue Mixes"
    synthetic.library(desktop, 64, seconds=6)
    awkward = {"Why? A:B.flac": "Folk", "Jóga 語.flac": "Ambient"}
    for name, style in awkward.items():
        synthetic.write(desktop / style / name, synthetic.song(style, 100, 6), genre=style)
    shutil.copytree(desktop, player.music)
    for file in sorted(player.music.glob("Techno/*/*.flac"))[:4]:
        synthetic.convert(file, file.with_suffix(".mp3"))
        file.unlink()
    synthetic.write(player.music / "Gift.ogg", synthetic.song("Folk", 101, 6), genre="Folk")
    (player.music / "Folk/Why? A:B.flac").rename(player.music / "Folk/Why_ A_B.flac")  # as copiers to FAT do
    image.eject()

    def mixed():
        """Each playlist's songs, as Rockbox would find them on the image."""
        image.eject()
        files = image.files()
        image.mount()
        lists = {file.stem: [resolve("/Music/Segue Mixes/x", e) for e in entries(file)] for file in mixes.iterdir()}
        assert {path for paths in lists.values() for path in paths} <= files
        return lists

    def metal_share(lists):
        paths = [path for paths in lists.values() for path in paths]
        return sum("/Metal/" in path for path in paths) / len(paths)

    image.mount()
    music_before = snapshot(player.music)
    said = segue_sync(desktop, "--to", player.music, "--playlists")
    assert "The player holds 67 songs: 66 matched by path, 1 only there (1 analysed now)." in said
    assert music_before.items() <= snapshot(player.music).items()
    first = mixed()
    assert metal_share(first) > 0.15

    with segue.open(player.music) as library:
        by_genre = {style: [song for song in library.songs() if song.genre == style] for style in synthetic.STYLES}
    player.boot()
    for metal, folk in zip(by_genre["Metal"][:7], by_genre["Folk"], strict=False):
        player.play(metal, 1.5)
        player.play(folk)
    image.eject()
    image.mount()

    before = snapshot(player.root)
    assert "Would import 7 plays and 7 skips." in segue_sync(desktop, "--to", player.music, "--playlists", "--dry-run")
    assert snapshot(player.root) == before
    assert "Imported 7 plays and 7 skips." in segue_sync(desktop, "--to", player.music, "--playlists")
    assert snapshot(player.folder)[player.log] == before[player.log]
    second = mixed()
    assert second.keys() == first.keys()
    assert not {f"/Music/{song.path}" for song in by_genre["Metal"][:7]} & {
        path for mix in second.values() for path in mix
    }
    before, after = (metal_share({"": mixes["Daily mix"][:20]}) for mixes in (first, second))
    assert after < before / 4  # leaving out only the 7 skipped would leave over half
    assert not {f"/Music/{song.path}" for song in by_genre["Folk"][:7]} & set(second["Not yet heard"])

    shutil.rmtree(os.environ["SEGUE_HOME"])
    player.export()
    assert "No new plays" in segue_sync(desktop, "--to", player.music)

    with Server(player.music) as mpd:
        for name, paths in second.items():
            mpd.mpc("clear")
            mpd.mpc("load", f"Segue Mixes/{name}.m3u8")
            queued = [f"/Music/{file}" for file in mpd.mpc("playlist", "-f", "%file%")]
            assert queued == paths
