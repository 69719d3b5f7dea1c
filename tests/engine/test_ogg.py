import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mutagen.ogg import OggPage

from segue.analysis.decode import decode, open_source
from segue.analysis.ogg import find_links
from segue.errors import UnusableAudioError
from support import music


def tone(path, pitch, seconds, *options):
    noise = np.random.default_rng(pitch).normal(0, 0.03, int(seconds * music.RATE))
    samples = 0.5 * np.sin(2 * np.pi * pitch * np.arange(len(noise)) / music.RATE) + noise
    return music.convert(music.write(path.with_suffix(".wav"), samples), path, *options).read_bytes()


def pitch_of(samples, rate):
    return np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)


@pytest.fixture(scope="module")
def links(tmp_path_factory):
    folder = tmp_path_factory.mktemp("links")
    same_serial = ("-fflags", "+bitexact")
    return {
        "low": tone(folder / "a.ogg", 300, 24, *same_serial),
        "high": tone(folder / "b.ogg", 900, 24),
        "high, same serial": tone(folder / "c.ogg", 900, 24, *same_serial),
        "high, stereo": tone(folder / "d.ogg", 900, 24, "-ar", "44100", "-ac", "2"),
        "high, Opus": tone(folder / "e.opus", 900, 24, "-compression_level", "0"),
    }


@pytest.mark.parametrize("second", ["high", "high, same serial", "high, stereo", "high, Opus"])
def test_a_chain_is_as_long_as_its_links_and_all_are_heard(links, tmp_path, second):
    (path := tmp_path / "chain.ogg").write_bytes(links["low"] + links[second])
    audio = decode(path)
    assert audio.duration == pytest.approx(48, abs=0.1)
    assert [round(pitch_of(audio.clips[at], 22050)) for at in (0, -1)] == [300, 900]


def test_a_link_that_broke_off(links, tmp_path):
    (path := tmp_path / "chain.ogg").write_bytes(links["low"][: len(links["low"]) // 2] + links["high"])
    assert decode(path).duration == pytest.approx(35, abs=2)


def test_an_ordinary_file_has_no_links(links, tmp_path):
    (path := tmp_path / "a.ogg").write_bytes(links["high, stereo"])
    assert find_links(path) == []


@pytest.mark.parametrize("seconds", [0.1, 0.7, 12])
def test_an_end_that_trims_more_than_the_last_packet(tmp_path, seconds):
    tone(path := tmp_path / "a.ogg", 440, seconds + 0.2)
    pages = []
    with path.open("rb") as file:
        while file.peek():
            pages.append(OggPage(file))
    pages[-1].position -= 2000
    path.write_bytes(b"".join(page.write() for page in pages))
    with open_source(path) as source:
        assert source.duration == pytest.approx(seconds + 0.11, abs=0.1)
    if seconds < 5:
        with pytest.raises(UnusableAudioError, match="too short"):
            decode(path)


def page(flags, serial, number, body):
    return b"OggS\0" + struct.pack("<B8xII4xBB", flags, serial, number, 1, len(body)) + body


PAGES = st.builds(page, st.integers(0, 7), st.integers(0, 2), st.integers(0, 3), st.binary(max_size=8))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(PAGES | PAGES.map(lambda page: page[:20]) | st.binary(max_size=40), min_size=1, max_size=12))
def test_links_of_any_bytes_follow_one_another(tmp_path_factory, pieces):
    (path := tmp_path_factory.getbasetemp() / "fuzzed.ogg").write_bytes(data := b"OggS" + b"".join(pieces)[4:])
    links = find_links(path)
    assert all(data[link.start :].startswith(b"OggS") and len(link) for link in links)
    assert [link.stop for link in links] == [*(link.start for link in links[1:]), len(data)][: len(links)]
