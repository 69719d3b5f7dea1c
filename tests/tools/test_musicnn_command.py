"""Installing and removing the network, and syncing with it."""

import hashlib
import shutil
import zipfile

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import segue
from segue import adding
from segue_tools import musicnn
from segue_tools.catalogue.store import read_catalogue
from segue_tools.messages import Progress
from segue_tools.sync import sync
from support import music
from support.network import install_random, random_checkpoint, random_network, real_wheel
from support.syncing import ids, run


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    """A release of random weights, whose hash is taken for the pinned one."""
    data = b"".join(tensor.tobytes() for tensor in random_checkpoint().values())
    monkeypatch.setattr(musicnn, "_CHECKPOINT_SHA256", hashlib.sha256(data).hexdigest())
    (tmp_path / "index").mkdir()
    with zipfile.ZipFile(path := tmp_path / "index" / musicnn.WHEEL, "w") as file:
        file.writestr("musicnn/MSD_musicnn/.data-00000-of-00001", data)
        file.writestr("musicnn-0.1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: musicnn\nVersion: 0.1.0\n")
        file.writestr("musicnn-0.1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    return path


@pytest.fixture
def index(tmp_path, monkeypatch):
    """pip is set up to look in this folder, and nowhere else."""
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", (tmp_path / "index").as_uri())


def sounds(folder):
    with segue.open(folder) as library:
        return {song.path: (library.sound(song), song.words, song.genre) for song in library.songs()}


def test_it_is_installed_once_from_the_users_own_index_and_removed(wheel, index):
    assert "not installed" in run("musicnn")
    assert "Installed" in run("musicnn", "install")
    assert musicnn.installed().to_bytes() == random_network().to_bytes()
    wheel.unlink()
    assert "already installed" in run("musicnn", "install")
    assert "Removed" in run("musicnn", "remove")
    assert "not installed" in run("musicnn", "remove")
    assert "--from" in run("musicnn", "install", status=1)


def test_a_wheel_its_folder_or_its_contents_will_do(wheel, tmp_path):
    shutil.unpack_archive(wheel, tmp_path / "unpacked", "zip")
    model = tmp_path / "unpacked" / "musicnn" / "MSD_musicnn"
    for source in (wheel, wheel.parent, model.parent.parent, model.parent, model, *model.iterdir()):
        run("musicnn", "install", "--from", source)
        assert musicnn.remove()


def test_anything_else_is_refused_and_leaves_the_network(wheel, tmp_path):
    install_random()
    whole = wheel.read_bytes()
    for data in (b"", b"text", whole[:5_000_000], whole[:5000] + b"other" + whole[5005:]):
        wheel.write_bytes(data)
        assert "does not hold the weights" in run("musicnn", "install", "--from", wheel, status=1)
    assert "holds neither" in run("musicnn", "install", "--from", tmp_path, status=1)
    assert musicnn.installed()


def test_weights_without_the_pinned_hash_are_refused(wheel, monkeypatch):
    monkeypatch.setattr(musicnn, "_CHECKPOINT_SHA256", hashlib.sha256(b"others").hexdigest())
    assert "does not hold the weights" in run("musicnn", "install", "--from", wheel, status=1)
    assert not musicnn.installed()


def test_a_damaged_network_is_named_and_installing_mends_it(wheel, index, tmp_path):
    music.library(tmp_path / "Music", 1, seconds=6)
    musicnn.network_file().write_bytes(random_network().to_bytes()[:-1])
    assert "segue musicnn install" in run("sync", tmp_path / "Music", status=1)
    assert "Installed" in run("musicnn", "install")


def test_installing_listens_again_resumably_and_removing_undoes_it(tmp_path):
    music.library(folder := tmp_path / "Music", 6, seconds=6)
    assert "segue musicnn install" in run("sync", folder, "--jobs", 1)
    assert "musicnn" not in run("sync", folder)
    before, known = sounds(folder), ids(folder)
    install_random()

    class Stopping(Progress):
        heard = 0

        def advance(self, count=1):
            self.heard += count
            if self.heard == 4:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sync(folder, jobs=1, progress=Stopping())
    assert sounds(folder) == before
    assert "is up to date" in run("export", folder)

    printed = run("sync", folder, "--jobs", 1)
    assert "2 analysed" in printed and "as musicnn was installed" in printed
    assert ids(folder) == known
    assert all(sound != before[path][0] and words for path, (sound, words, _) in sounds(folder).items())
    assert "nothing has changed" in run("sync", folder)

    run("musicnn", "remove")
    printed = run("sync", folder)
    assert "analysed" not in printed and "as musicnn was removed" in printed
    assert sounds(folder) == before
    assert not list(read_catalogue(folder).state.glob("activations-*"))


def test_a_player_with_no_network_installed_adds_a_song_as_a_sync_would(tmp_path):
    music.library(folder := tmp_path / "Music", 6, seconds=6, tagged=False)
    install_random()
    run("sync", folder, "--jobs", 1)
    (new,) = music.library(folder, 1, seconds=6, tagged=False, first=6)
    musicnn.remove()
    with segue.open(folder) as library:
        song = library.add(new)
        assert song.words and song.genre and song.genre_is_guess
    added = sounds(folder)
    install_random()
    assert "Trained" not in run("sync", folder, "--jobs", 1)
    assert sounds(folder) == added


def test_adding_a_song_uses_one_blas_thread_and_gives_the_rest_back(tmp_path, monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}

    music.library(folder := tmp_path / "Music", 1, seconds=6)
    run("sync", folder, "--jobs", 1)
    (new,) = music.library(folder, 1, seconds=6, first=1)
    during, analyse = [], adding.analyse
    monkeypatch.setattr(adding, "analyse", lambda *given: during.append(threads()) or analyse(*given))
    with threadpool_limits(2, "blas"), segue.open(folder) as library:
        before = threads()
        library.add(new)
        assert threads() == before
    assert during[0] == {1 for _ in before}


def test_damaged_activations_are_made_again(tmp_path):
    music.library(folder := tmp_path / "Music", 3, seconds=6)
    install_random()
    run("sync", folder, "--jobs", 1)
    before, state = sounds(folder), read_catalogue(folder).state
    (records,) = state.glob("activations-*.records")
    records.write_bytes(b"spoilt" + records.read_bytes()[6:])
    for made_from_them in ("values", "exported.json"):
        (state / made_from_them).unlink()
    assert "analysed again" in run("sync", folder, "--jobs", 1)
    assert sounds(folder) == before


def test_the_real_network_hears_no_voice_in_synthesised_songs(tmp_path):
    run("musicnn", "install", "--from", real_wheel())
    music.library(folder := tmp_path / "Music", 4, tagged=False)
    run("sync", folder, "--jobs", 1)
    words = {path.partition("/")[0]: words for path, (_, words, _) in sounds(folder).items()}
    assert "electronic" in words["Techno"]
    assert not any("female vocals" in each for each in words.values())
