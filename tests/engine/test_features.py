"""Known answers for the front end."""

import numpy as np
import pytest

from segue.analysis import rhythm as segments
from segue.analysis.decode import RATE, Audio
from segue.analysis.features import FEATURES, analyse
from segue.analysis.spectrum import FRAME, HOP, PAPER_BANDS, Spectra, mel_filters, spectrogram
from support import music

TIME = np.arange(30 * RATE) / RATE


def heard(samples):
    return analyse(Audio(tuple(np.array_split(samples.astype(np.float32), 3)), len(samples) / RATE))


def spectra(samples):
    return Spectra.of((samples / samples.std()).astype(np.float32)[None])


def noise(seed=0):
    return np.random.default_rng(seed).normal(size=len(TIME))


def tone(hertz):
    return np.sin(2 * np.pi * hertz * TIME)


def clicks(tempo, accents=(1,)):
    beats = TIME * tempo / 60 + 0.5
    accent = np.array(accents)[beats.astype(int) % len(accents)]
    return noise() * accent * np.exp(-(beats % 1) * 60 / tempo / 0.01) + 0.003 * tone(200)


def test_a_record_is_small_enough_to_cache():
    assert FEATURES.itemsize <= 18_000


def test_noise_is_regular_and_a_tone_is_not():
    band = mel_filters(FRAME, PAPER_BANDS)[round(3000 * FRAME / RATE)].argmax()
    of_noise, of_tone = (spectra(each).paper[0, PAPER_BANDS:].mean(axis=1) for each in (noise(), tone(3000)))
    # Rayleigh magnitudes lie 0.42 of their mean from it, on average.
    assert of_noise[6:] == pytest.approx(np.log(0.42), abs=0.12)
    assert of_tone[band] > 0.3


def test_the_coefficients_follow_the_papers_figure():
    samples = music.song("Folk")
    spectrum = spectrogram((samples / samples.std())[None], FRAME, HOP)[0].astype(float)
    filters = mel_filters(FRAME, PAPER_BANDS)
    envelope = spectrum @ filters
    difference = (np.abs(spectrum[:, :, None] - envelope[:, None, :]) * filters).sum(axis=1)
    expected = np.hstack([np.log(envelope + 1e-3), np.log((difference + 1e-3) / (envelope + 1e-3))])
    np.testing.assert_allclose(spectra(samples).paper[0].T, expected, atol=2e-3)


def test_each_click_is_one_onset():
    found = np.flatnonzero(segments.onsets(segments.novelty(spectra(clicks(100)).levels))[0])
    np.testing.assert_allclose((found * HOP + FRAME) / RATE, 0.3 + 0.6 * np.arange(50), atol=0.025)


def test_steady_sounds_have_no_onsets():
    assert heard(tone(440))["segment_count"] == 3  # one for each excerpt
    assert heard(noise())["segment_count"] < 15


def test_a_segment_holds_the_mean_and_variance_of_its_frames():
    coefficients = np.tile(np.array([1, 1, 1, 1, -3, -1, -3, -1], np.float32), (1, 2 * PAPER_BANDS, 1))
    found = segments.segments(coefficients, np.arange(8)[None] == 4)
    assert found.tolist() == [[16] * 32 + [0] * 32, [-32] * 32 + [64] * 32]


@pytest.mark.parametrize("tempo", [60, 72, 90, 107.3, 120, 128, 140, 160, 174])
def test_click_tracks_have_their_tempo(tempo):
    record = heard(clicks(tempo))
    assert record["tempo"] == pytest.approx(tempo, rel=0.01)
    assert 2 ** record["log_tempo"] == pytest.approx(tempo, rel=0.01)


def test_noise_and_drones_have_no_tempo():
    assert [heard(each)["tempo"] for each in (noise(), tone(440) + tone(660))] == [0, 0]


def test_the_bar_starts_at_its_accent_in_every_excerpt():
    pattern = heard(clicks(110, accents=(0.1, 0.1, 1, 0.1)))["rhythm"].astype(float)
    assert pattern.mean(axis=1) == pytest.approx(0, abs=0.05)
    beats = np.roll(pattern.mean(axis=0), 1).reshape(4, 12)
    assert np.all(beats.argmax(axis=1) <= 2)
    assert np.all(beats[0].max() > beats[1:].max(axis=1) + 8)


def test_white_noise_is_flat_and_steady():
    record = heard(noise())
    assert np.abs(record["equalisation"]).max() < 1
    assert np.all(np.diff(record["loudness"]) >= 0)
    assert np.all(record["loudness"][10:, 9] - record["loudness"][10:, 1] < 8)


def test_the_deciles_show_a_quiet_half():
    deciles = heard(noise() * np.where(TIME % 2 < 1, 1, 0.1))["loudness"][20]
    assert deciles[8] - deciles[3] == pytest.approx(20, abs=1.5)


def test_drums_are_livelier_than_a_drone():
    calm, *lively = (heard(music.song(style, seconds=30))["energy"] for style in ("Ambient", "Techno", "Metal"))
    assert 0 <= calm < 0.35 < min(lively) <= 1


def test_volume_makes_no_difference():
    samples = music.song("Metal")
    loud, quiet = heard(samples), heard(samples / 300)
    for field in FEATURES.names:
        np.testing.assert_allclose(loud[field], quiet[field], atol=1 if loud[field].dtype == np.int8 else 0.05)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(6 * RATE),
        np.ones(6 * RATE),
        np.eye(1, 30 * RATE, 5)[0],
        np.sign(tone(50)) * 1e4,
        tone(RATE / 2 - 1),
        noise()[: 5 * RATE + 1],
        np.tile(noise(), 2)[: 32 * RATE],
    ],
    ids=["silence", "constant", "one impulse", "loud square", "treble only", "shortest", "longest"],
)
def test_odd_sounds_give_finite_features(samples):
    record = heard(samples)
    assert all(np.isfinite(record[field]).all() for field in FEATURES.names)
    assert record["segment_count"] >= 3
