import itertools
import os
import random
import subprocess
import sys
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import segue
from segue import adding, layout
from segue.text import run_together, simplify
from segue.verify import verify
from support.exports import details, export, sounds


@pytest.fixture(scope="module")
def celled(tmp_path_factory):
    with segue.open(export(tmp_path_factory.mktemp("celled"), 1200, reach=240)) as library:
        yield library


def test_songs_come_back_as_they_were_exported(tmp_path):
    odd = details(1, path="caf\udce9/☃.wav", title="é" * 300, rating=4, genre_is_guess=True)
    with segue.open(export(tmp_path, [details(0), odd])) as library:
        song = library.find(odd.path)
    assert (song.id, song.path, song.artist, song.album) == (2, odd.path, odd.artist, odd.album)
    assert (song.duration, song.year, song.tempo, song.rating, song.genre_is_guess) == (200, 1961, 61, 4, True)
    assert song.title == "é" * 100


@settings(max_examples=25, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1199), count=st.integers(1, 1300))
def test_exact_search_ranks_by_distance_and_hub_term(celled, seed, count):
    profiles = np.frombuffer(b"".join(map(celled.export().profile, range(1200))), np.uint8).reshape(1200, 80)
    sound = profiles[:, :64].view(np.int8).astype(int)
    squared = ((sound - sound[seed]) ** 2).sum(axis=1)
    cost = squared + profiles[:, 64:66].copy().view("<u2")[:, 0]
    expected = [index for index in np.argsort(cost, kind="stable").tolist() if index != seed][:count]
    assert celled.nearest(seed, count, exact=True) == [(index, squared[index]) for index in expected]


def test_hub_terms_are_half_the_gap_to_the_loneliest_song(tmp_path):
    sound = sounds(60).astype(int)
    spread = np.sort(((sound[:, None] - sound) ** 2).sum(axis=2), axis=1)[:, 1:11].mean(axis=1)
    with segue.open(export(tmp_path, 60)) as library:
        hubs = [int.from_bytes(library.export().profile(index)[64:66], "little") for index in range(60)]
    assert np.abs(hubs - (spread.max() - spread) / 2).max() <= 1


def test_default_search_reads_a_share_and_finds_nearly_all(celled):
    before = celled.traffic.compared
    near = [{index for index, _ in celled.nearest(seed)} for seed in range(0, 1200, 12)]
    assert (celled.traffic.compared - before) / len(near) < 400
    exact = [{index for index, _ in celled.nearest(seed, exact=True)} for seed in range(0, 1200, 12)]
    assert np.mean([len(a & b) for a, b in zip(near, exact, strict=True)]) > 9.5


def test_reading_through_a_buffer_gives_the_same_songs(celled):
    with segue.open(celled.folder, mapped=False) as unmapped:
        for song in celled.songs()[::100]:
            assert unmapped.similar(song.path) == celled.similar(song.path)
        assert unmapped.traffic.bytes_read > 0


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_count_above_the_size_gives_each_other_song_once(tmp_path, size):
    with segue.open(export(tmp_path, size)) as library:
        matches = library.similar(details(0).path, count=10**9)
    assert sorted(match.song.id for match in matches) == list(range(2, size + 1))
    assert all(0 < match.distance < 10 for match in matches)


def test_thousands_of_copies_of_one_sound_still_search(tmp_path):
    with segue.open(export(tmp_path, 5000, np.zeros((5000, 64), np.int8))) as library:
        assert [match.distance for match in library.similar(details(7).path)] == [0] * 10


class TestFinding:
    @pytest.fixture
    def library(self, tmp_path):
        songs = [
            details(0, path="Miles/So What.flac", artist="Miles Davis", title="So What"),
            details(1, path="Best/So What.mp3", artist="Miles Davis", title="So What"),
            details(2, path="Miles/So What Else.flac", artist="Miles Davis", title="So What Else"),
            details(3, path="Bjo\u0308rk/Jo\u0301ga.ogg", artist="Björk", title="Jóga"),
            details(4, path="a/11.mp3", artist="", title="Don't Stop"),
            details(5, path="b.mp3", artist="Simon & Garfunkel", title="America", album=""),
            details(6, path="Кино/Группа.mp3", artist="Кино", title="Группа Крови"),
        ]
        with segue.open(export(tmp_path, songs)) as library:
            yield library

    @pytest.mark.parametrize(
        ("name", "song_id"),
        [
            ("Miles/So What.flac", 1),
            ("miles\\so what.FLAC", 1),
            ("./Miles/So What.flac", 1),
            ("So What.mp3", 2),
            ("miles so what", 2),
            ("what else", 3),
            ("Björk/Jóga.ogg", 4),
            ("bjork joga", 4),
            ("BJÖR", 4),
            ("dont stop", 5),
            ("simon and garfunkel", 6),
            ("группа крови", 7),
            ("КИНО/ГРУППА.MP3", 7),
        ],
    )
    def test_by_path_or_words(self, library, name, song_id):
        assert library.find(name).id == song_id

    def test_by_whole_path(self, library, tmp_path):
        assert library.find(tmp_path / "Miles" / "So What.flac").id == 1

    @pytest.mark.parametrize("name", ["a/1.mp3", "1.mp3", "coltrane", "", "Miles/So What.flac\0.mp3"])
    def test_a_near_miss_is_not_a_match(self, library, name):
        with pytest.raises(segue.SongNotFoundError):
            library.find(name)

    def test_several_matches_are_named(self, library):
        with pytest.raises(segue.SongNotFoundError, match=r"3 songs match.*So What Else"):
            library.find("miles")


@pytest.mark.parametrize("mapped", [True, False])
def test_a_search_finds_every_song_whose_folded_names_hold_the_words(tmp_path, mapped):
    dice = random.Random(0)

    def name():
        return "".join(dice.choices("abS 1_'’&éÉe\u0301ßİﬁЖжй東Σς", k=dice.randrange(9)))

    songs = [details(n, path=f"{name()}/{n}.mp3", title=name(), artist=name(), album=name()) for n in range(103)]
    with segue.open(export(tmp_path, songs[:100]), mapped=mapped) as library:
        for song in songs[100:]:
            library.write(lambda export, song=song: adding.append(export, song, bytes(64)))
        library.recheck()
        folded = {song.id: simplify(f"{song.artist} {song.title} {song.album} {song.path}") for song in songs}
        for song in songs:
            folded[song.id] += " " + " ".join(run_together(f"{song.artist} {song.title} {song.album}"))
        for names in folded.values():
            words = [word[dice.randrange(2) :] or word for word in dice.sample(names.split(), 2)]
            expected = {id for id, other in folded.items() if all(word in other for word in words)}
            assert {song.id for song in library.search(" ".join(words), 103)} == expected


def test_the_longest_names_fit_a_record_and_are_found(tmp_path):
    words = ["".join(letters) for letters in itertools.product("ЖЩЮЯДЛ", repeat=4)]
    title, artist, album, path = (" ".join(words[at : at + 112]) for at in range(0, 448, 112))
    longest = details(0, path=path, title=title, artist=artist, album=album, genre=album)
    with segue.open(export(tmp_path, [longest, details(1)])) as library:
        assert library.find(path) == library.find(words[1].lower()) == library.song_with_id(1)
    assert not verify(tmp_path)


def test_several_matches_are_named_by_title_too_where_their_paths_tell_nothing(tmp_path):
    songs = [details(number, path=f"F0{number}/XKCD.mp3") for number in range(2)]
    with segue.open(export(tmp_path, songs)) as library, pytest.raises(segue.SongNotFoundError) as error:
        library.find("band")
    assert "F00/XKCD.mp3 (Rock Band 0 - Song 0); F01/XKCD.mp3 (Jazz Band 0 - Song 1)." in str(error.value)


def test_an_open_library_follows_new_exports(tmp_path):
    with segue.open(export(tmp_path, 30)) as library:
        song, radio = library.find(details(5).path), library.radio(details(0).path)
        heard = [radio.next() for _ in range(10)]
        for size in (31, 32, 33):
            export(tmp_path, [details(number) for number in reversed(range(size))])
        time.sleep(0.02)
        assert (len(library), library.generation) == (33, 4)
        assert library.find(song).path == song.path
        assert len({*heard, *(radio.next() for _ in range(22))}) == 32


def test_songs_outlive_their_library_which_says_it_is_closed(tmp_path):
    with segue.open(export(tmp_path, 5)) as library:
        radio, song = library.radio(), library.song_at(0)
    assert song.title == "Song 0"
    with pytest.raises(segue.SegueError, match="closed"):
        radio.next()


@pytest.mark.parametrize("name", ["head", "songs.b"])
@pytest.mark.parametrize("harm", ["missing", "empty", "cut off", "foreign"])
def test_a_broken_export_is_one_line_that_says_what_to_do(tmp_path, name, harm):
    path = export(tmp_path) / ".segue" / name
    data = path.read_bytes()
    path.unlink()
    if harm != "missing":
        path.write_bytes(
            {"empty": b"", "cut off": data[: 20 if name == "head" else -1], "foreign": b"ID3" * 9000}[harm]
        )
    with pytest.raises(segue.LibraryError, match=r"^[^\n]*segue sync[^\n]*$"):
        segue.open(tmp_path)
    assert verify(tmp_path)
    assert verify(export(tmp_path)) == []


def test_a_folder_with_no_export_says_so(tmp_path):
    with pytest.raises(segue.LibraryError, match=r"has no \.segue folder"):
        segue.open(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cuts off no file that is mapped")
def test_a_file_cut_off_while_open_is_an_error_not_a_crash(tmp_path):
    with segue.open(export(tmp_path, 600)) as library:
        os.truncate(tmp_path / ".segue" / "songs.b", 100)
        time.sleep(0.02)
        with pytest.raises(segue.LibraryError):
            library.nearest(599)


@pytest.mark.parametrize("name", ["songs.b", "model.b", "weights.b", "history.b"])
def test_verify_finds_one_wrong_bit(tmp_path, name):
    path = export(tmp_path) / ".segue" / name
    data = bytearray(path.read_bytes())
    data[-5] ^= 1
    path.write_bytes(data)
    assert [name in fault for fault in verify(tmp_path)] == [True]


def test_damaged_bytes_give_songs_or_a_segue_error(tmp_path):
    path = export(tmp_path, 300, reach=60) / ".segue" / "songs.b"
    clean, random, failures = np.frombuffer(path.read_bytes(), np.uint8), np.random.default_rng(0), 0
    for _ in range(150):
        data = clean.copy()
        data[random.integers(48, len(data), 200)] = random.integers(0, 256, 200)
        path.write_bytes(data.tobytes())
        try:
            with segue.open(tmp_path) as library:
                names = [match.song.name for match in library.similar(library.song_at(1), 3)]
                assert len(names) == 3
                library.playlist(library.song_at(2), 3)
                library.search("song")
        except segue.SegueError:
            failures += 1
    assert 0 < failures < 150


@pytest.mark.parametrize("name", ["head", "songs.b", "history.b"])
def test_a_newer_format_is_refused_and_never_overwritten(tmp_path, name):
    path = export(tmp_path) / ".segue" / name
    data = path.read_bytes()
    path.write_bytes(layout.seal(data[:4] + (layout.VERSION + 1).to_bytes(4, "little") + data[8:44]) + data[48:])
    before = {file.name: file.read_bytes() for file in path.parent.iterdir()}
    with pytest.raises(segue.NewerFormatError, match="Upgrade"), segue.open(tmp_path) as library:
        library.radio()
    with pytest.raises(segue.NewerFormatError, match=name):
        export(tmp_path)
    assert {file.name: file.read_bytes() for file in path.parent.iterdir()} == before


def test_playing_imports_no_numpy(tmp_path):
    program = """if True:
        import sys, segue
        with segue.open(sys.argv[1]) as library:
            radio = library.radio("song 3")
            song = radio.next()
            radio.feedback(song, played_seconds=8)
            radio.peek(), radio.why(song), library.similar(song), library.playlist(song), library.history.opinions()
        print(sorted({"numpy", "soundfile", "click", "segue_tools"} & set(sys.modules)))
    """
    result = subprocess.run([sys.executable, "-c", program, export(tmp_path)], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("[]\n", "")
