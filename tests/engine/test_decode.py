import subprocess
import sys

import numpy as np
import pytest
import soundfile

from segue.analysis.decode import RATE, decode, open_source
from segue.errors import UnusableAudioError
from support import music
from support.programs import need

MINUTE_STARTS = [10.25, 27.5, 44.75]  # of three 7 s excerpts in 62 s, with equal gaps around them


def sweep(seconds, rate=RATE):
    """A tone that tells the time: 200 Hz, and 10 Hz more each second."""
    time = np.arange(int(seconds * rate)) / rate
    return (0.5 * np.sin(2 * np.pi * (200 * time + 5 * time**2))).astype(np.float32)


def starts(audio):
    """Where in a sweep each clip begins."""
    peaks = [np.abs(np.fft.rfft(clip[:RATE] * np.hanning(RATE))).argmax() for clip in audio.clips]
    return [(hertz - 200) / 10 - 0.5 for hertz in peaks]


def likeness(a, b):
    return abs(np.corrcoef(np.concatenate(a.clips), np.concatenate(b.clips))[0, 1])


def reason(path):
    with pytest.raises(UnusableAudioError) as caught:
        decode(path)
    return str(caught.value)


def ffmpeg(*arguments):
    subprocess.run([need("ffmpeg"), "-nostdin", "-v", "error", "-y", *arguments], check=True)


@pytest.fixture(scope="module")
def minute(tmp_path_factory):
    return music.write(tmp_path_factory.mktemp("decode") / "sweep.wav", sweep(62))


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return music.write(tmp_path_factory.mktemp("decode") / "plain.wav", music.song("Metal"))


@pytest.mark.parametrize(
    "recipe",
    [
        "cbr.mp3",
        "vbr.mp3 -q:a 5",
        "bare.mp3 -q:a 5 -write_xing 0",
        "layer2.mp2 -ar 32000",
        "ms.wav -c:a adpcm_ms -ar 44100 -ac 2",
        "ima.wav -c:a adpcm_ima_wav -ar 44100 -ac 2",
        "cd.flac -ar 44100 -ac 2",
        "master.flac -ar 96000 -sample_fmt s32",
        "surround.flac -ac 6",
        "eight.wv -ac 8",
        "vorbis.ogg",
        "opus.opus",
        "opus.webm",
        "aac.m4a",
        "adts.aac",
        "alac.m4a -c:a alac",
        "windows.wma",
        "wavpack.wv",
        "true.tta",
        "dolby.ac3 -ar 32000",
        "telephone.wav -ar 8000 -c:a pcm_u8",
        "double.wav -c:a pcm_f64le",
        "apple.aiff",
        "matroska.mka -c:a flac",
    ],
)
def test_every_format_gives_the_same_excerpts(minute, tmp_path, recipe):
    name, *options = recipe.split()
    audio = decode(music.convert(minute, tmp_path / name, *options))
    assert audio.duration == pytest.approx(62, abs=0.2)
    assert [len(clip) / RATE for clip in audio.clips] == pytest.approx([7, 7, 7], abs=0.3)
    assert starts(audio) == pytest.approx(MINUTE_STARTS, abs=1)  # a VBR MP3's table of contents is coarse
    assert all(clip.dtype == np.float32 and 0.05 < clip.std() < 0.4 for clip in audio.clips)


def test_a_short_song_is_heard_whole_in_thirds(tmp_path):
    audio = decode(music.write(tmp_path / "short.flac", sweep(12)))
    assert starts(audio) == pytest.approx([0, 4, 8], abs=0.1)


@pytest.mark.parametrize("name", ["really flac.mp3", "really flac.M4A", "http: 100%d.ogg"])
def test_the_name_does_not_choose_the_decoder(plain, tmp_path, name):
    path = music.convert(plain, tmp_path / "song.flac").rename(tmp_path / name)
    assert likeness(decode(path), decode(plain)) > 0.999


def test_what_is_not_music_has_a_reason(plain, tmp_path):
    (tmp_path / "empty.mp3").touch()
    (tmp_path / "page.mp3").write_text("<html>404 Not Found</html>" * 100)
    (tmp_path / "zeros.flac").write_bytes(bytes(100_000))
    ffmpeg("-f", "lavfi", "-i", "testsrc", "-frames:v", "1", "-f", "image2", "-c:v", "mjpeg", tmp_path / "picture.mp3")
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=64x48:r=2:d=12", "-i", plain, "-c:v", "mpeg4", tmp_path / "clip.mp4")
    music.write(tmp_path / "silence.flac", np.zeros(60 * RATE))
    music.write(tmp_path / "dither.flac", np.random.default_rng(0).integers(-1, 2, 60 * RATE, np.int16))
    music.write(tmp_path / "offset.flac", np.full(60 * RATE, 0.3))
    music.write(tmp_path / "jingle.flac", music.song(seconds=2))
    music.write(tmp_path / "header.wav", np.zeros(0))
    music.write(tmp_path / "many.wav", np.zeros((RATE, 17)))
    music.write(tmp_path / "radio.wav", np.zeros(100), 2_000_000)
    music.write(tmp_path / "endless.wav", np.zeros(49 * 3600), 1)
    assert {path.name: reason(path).partition(":")[0] for path in tmp_path.iterdir()} == {
        "empty.mp3": "empty",
        "header.wav": "empty",
        "page.mp3": "not audio",
        "zeros.flac": "not audio",
        "picture.mp3": "not audio",
        "clip.mp4": "video",
        "silence.flac": "silent",
        "dither.flac": "silent",
        "offset.flac": "silent",
        "jingle.flac": "too short",
        "many.wav": "too many channels",
        "radio.wav": "sample rate too high",
        "endless.wav": "too long",
    }


def test_a_file_that_cannot_be_read_is_not_blamed(tmp_path):
    with pytest.raises(FileNotFoundError):
        decode(tmp_path / "unplugged.mp3")


@pytest.mark.parametrize("suffix", ["mp3", "flac", "ogg", "opus", "wav", "wv"])
def test_a_cut_off_file_is_kept_with_its_true_length(minute, tmp_path, suffix):
    path = music.convert(minute, tmp_path / f"cut.{suffix}")
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) * 2 // 3])
    decoded = len(soundfile.read(music.convert(path, tmp_path / "all.wav", "-ar", "8000", "-v", "quiet"))[0]) / 8000
    audio = decode(path)
    assert 30 < decoded < 50
    assert audio.duration == pytest.approx(decoded, abs=1.1)
    assert sum(map(len, audio.clips)) > 20 * RATE


@pytest.mark.parametrize("suffix", ["mp3", "flac", "m4a"])
def test_a_stump_is_called_damaged(minute, tmp_path, suffix):
    path = music.convert(minute, tmp_path / f"stump.{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 25])
    assert reason(path).startswith("damaged")


@pytest.mark.parametrize("suffix", ["mp3", "flac", "ogg", "m4a"])
@pytest.mark.parametrize("filler", [bytes, lambda size: np.random.default_rng(29).bytes(size)], ids=["zeros", "noise"])
def test_a_damaged_stretch_is_stepped_over(minute, tmp_path, suffix, filler):
    path = music.convert(minute, tmp_path / f"scratched.{suffix}")
    data = bytearray(path.read_bytes())
    fifth = len(data) // 5
    data[2 * fifth : 3 * fifth] = filler(fifth)
    path.write_bytes(data)
    samples = np.concatenate(decode(path).clips)
    assert len(samples) >= 14 * RATE
    assert samples.std() == pytest.approx(0.35, abs=0.05)


def test_a_vbr_mp3_without_a_header_has_its_true_length(tmp_path):
    """Its quiet start has a low bit rate, from which a guess comes out several times too long."""
    samples = np.concatenate([np.zeros(10 * RATE), music.song("Metal", seconds=50)])
    path = music.convert(music.write(tmp_path / "a.wav", samples), tmp_path / "a.mp3", "-q:a", "0", "-write_xing", "0")
    audio = decode(path)
    assert audio.duration == pytest.approx(60, abs=0.2)
    assert sum(map(len, audio.clips)) > 17 * RATE


@pytest.mark.parametrize("suffix", ["mp3", "ogg"])
@pytest.mark.parametrize("second", [(), ("-ar", "44100", "-ac", "2")])
def test_files_joined_end_to_end(minute, tmp_path, suffix, second):
    parts = [music.convert(minute, tmp_path / f"{n}.{suffix}", *options) for n, options in enumerate([(), second])]
    (joined := tmp_path / f"joined.{suffix}").write_bytes(b"".join(part.read_bytes() for part in parts))
    audio = decode(joined)
    assert sum(map(len, audio.clips)) > 10 * RATE
    if suffix == "mp3" and not second:
        assert audio.duration == pytest.approx(124, abs=0.5)


def test_libvorbis_reads_an_ogg_file_that_ffmpeg_will_not_open(minute, tmp_path, monkeypatch):
    path = music.convert(minute, tmp_path / "a.ogg")
    monkeypatch.setattr("segue.analysis.ffmpeg.try_opening", lambda *_: None)
    assert starts(decode(path)) == pytest.approx(MINUTE_STARTS, abs=0.2)


def test_a_stream_saved_without_its_length(minute, tmp_path):
    piped = subprocess.run([need("ffmpeg"), "-i", minute, "-f", "flac", "-"], capture_output=True, check=True)
    (path := tmp_path / "piped.flac").write_bytes(piped.stdout)
    assert starts(decode(path)) == pytest.approx(MINUTE_STARTS, abs=0.2)


@pytest.mark.parametrize(
    "layout", [(200, 40), (0, 40, 300), (0, 20, 400, 20), (100, 8, 100)], ids=["late", "early", "hidden", "brief"]
)
def test_excerpts_are_taken_where_the_music_is(tmp_path, layout):
    """Lengths of silence and of music, in turn."""
    hiss = np.random.default_rng(0).normal(0, 3e-4, 400 * 4000)
    parts = [sweep(seconds, 4000) if n % 2 else hiss[: seconds * 4000] for n, seconds in enumerate(layout)]
    audio = decode(music.write(tmp_path / "gaps.wav", np.concatenate(parts), 4000))
    samples = np.concatenate(audio.clips)
    assert audio.duration == sum(layout)
    assert len(samples) / RATE > 0.7 * min(21, sum(layout[1::2]))
    assert samples.std() == pytest.approx(0.35, abs=0.02)


def test_rests_in_the_music_are_kept(tmp_path):
    clicks = np.zeros(12 * RATE)
    clicks[:: 3 * RATE // 2] = 0.9
    assert (
        np.diff(np.flatnonzero(np.concatenate(decode(music.write(tmp_path / "a.wav", clicks)).clips) > 0.5)).tolist()
        == [3 * RATE // 2] * 7
    )


def with_holes(samples):
    holed = samples.copy()
    holed[1000::5000], holed[2000::50000], holed[3000::50000] = np.nan, np.inf, -1e30
    return holed


MASTERS = {
    "out of phase": lambda x: np.stack([x, -x], axis=1),
    "left only": lambda x: np.stack([x, 0 * x], axis=1),
    "right only": lambda x: np.stack([0 * x, x], axis=1),
    "centre of 5.1": lambda x: np.stack([0 * x, 0 * x, x, np.sin(np.arange(len(x)) / 99), 0 * x, 0 * x], axis=1),
    "very quiet": lambda x: x / 500,
    "above full scale": lambda x: x * 30,
    "scaled as integers": lambda x: x * 32768,
    "DC offset": lambda x: x / 10 + 0.5,
    "NaN and infinity": with_holes,
}


@pytest.mark.parametrize("master", MASTERS)
def test_mastering_does_not_change_what_is_heard(plain, tmp_path, master):
    soundfile.write(path := tmp_path / "a.wav", MASTERS[master](music.song("Metal")), RATE, "FLOAT", format="WAVEX")
    audio = decode(path)
    assert likeness(audio, decode(plain)) > 0.999
    assert abs(np.concatenate(audio.clips).mean()) < 0.01 * audio.clips[0].std()


def test_a_clipped_master_does_not_wrap_round(tmp_path):
    clipped = np.clip(music.song("Metal") * 20, -1, 1)
    audio = decode(music.write(tmp_path / "a.flac", np.stack([clipped, clipped], axis=1)))
    assert np.concatenate(audio.clips) == pytest.approx(clipped - clipped.mean(), abs=1e-3)


def fingerprint(path):
    with open_source(path) as source:
        return source.fingerprint


@pytest.mark.parametrize("suffix", ["mp3", "flac", "ogg", "opus", "m4a", "wav", "wv", "wma", "aiff"])
def test_retagging_keeps_the_fingerprint(plain, tmp_path, suffix):
    path = music.convert(plain, tmp_path / f"a.{suffix}")
    retagged = music.convert(path, tmp_path / f"b.{suffix}", "-c", "copy", "-metadata", "title=" + "long " * 400)
    other = music.convert(plain, tmp_path / f"c.{suffix}", "-af", "volume=0.5")
    assert fingerprint(path) == fingerprint(retagged) != fingerprint(other)


@pytest.mark.parametrize("suffix", ["mp3", "flac", "wav"])
def test_songs_that_are_silent_in_the_middle_have_their_own_fingerprints(tmp_path, suffix):
    songs = [np.concatenate([music.song(seed=seed, seconds=6), np.zeros(30 * RATE)]) for seed in (1, 2)]
    assert len({fingerprint(music.write(tmp_path / f"{n}.{suffix}", song)) for n, song in enumerate(songs)}) == 2


@pytest.mark.parametrize("suffix", ["mp3", "flac", "m4a"])
def test_a_huge_cover_is_no_video(plain, tmp_path, suffix):
    cover = tmp_path / "cover.png"
    ffmpeg("-f", "lavfi", "-i", "color=s=1500x1500", "-frames:v", "1", "-compression_level", "0", cover)
    options = ["-i", str(cover), "-map", "0", "-map", "1", "-c:v", "copy", "-disposition:v", "attached_pic"]
    covered = music.convert(plain, tmp_path / f"covered.{suffix}", *options)
    assert covered.stat().st_size > 4_000_000
    assert likeness(decode(covered), decode(music.convert(plain, tmp_path / f"bare.{suffix}"))) > 0.999


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("recipe", ["a.mp3", "a.mp3 -write_xing 0", "a.ogg", "a.opus", "a.m4a"])
def test_two_hours_take_no_more_memory_than_four_minutes(tmp_path, recipe):
    name, *options = recipe.split()
    part = music.convert(music.write(tmp_path / "a.wav", music.song(seconds=10)), tmp_path / name, "-b:a", "32k")

    def peak_megabytes(seconds):
        path = tmp_path / f"{seconds}{part.suffix}"
        ffmpeg("-stream_loop", "-1", "-i", part, "-t", str(seconds), "-c", "copy", *options, path)
        script = (
            "import sys; from segue.analysis.decode import decode;"
            "print(decode(sys.argv[1]).duration, open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
        )
        duration, kilobytes = subprocess.check_output([sys.executable, "-c", script, path]).split()
        assert float(duration) == pytest.approx(seconds, rel=0.01)
        return int(kilobytes) / 1024

    assert peak_megabytes(7200) < peak_megabytes(240) + (8 if name == "a.m4a" else 3)  # MP4 lists every frame


@pytest.mark.parametrize("channels", [1, 2])
def test_a_stretch_of_a_flac_is_the_very_samples_that_were_written(tmp_path, channels):
    samples = np.random.default_rng(0).integers(-3000, 3000, (30 * RATE, channels), np.int16)
    with open_source(music.write(tmp_path / "noise.flac", samples)) as source:
        for start in (0, 11.3, 2.01, 23, 27):
            first = round(start * RATE)
            assert np.array_equal(np.transpose(source.read(start, 7).channels), samples[first : first + 7 * RATE])
