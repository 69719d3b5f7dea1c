from collections import Counter
from dataclasses import replace

import numpy as np

import segue
from segue_tools.export.write import write_export
from support.exports import details, export

GROUPS = ["timbre"] * 60 + ["tempo"] * 2 + ["loudness"] * 2


def test_a_wide_quality_is_named_when_shared_and_a_narrow_one_seldom_by_luck(tmp_path):
    """Each pair of songs shares two fifths of its timbre's variance, and nothing else."""
    random = np.random.default_rng(0)
    sound = random.normal(size=(400, 64))
    sound[:, :60] = 0.6**0.5 * sound[:, :60] + 0.4**0.5 * random.normal(size=(200, 60)).repeat(2, axis=0)
    songs = [details(number) for number in range(400)]
    write_export(tmp_path, songs, np.rint(12 * sound).astype(np.int8), groups=GROUPS, model=b"", weights=b"")
    with segue.open(tmp_path) as library:
        reasons = [library.why(songs[number].path, [songs[number + 1].path]) for number in range(0, 400, 2)]
    named = Counter(quality for reason in reasons for quality in reason.qualities)
    assert named["instruments"] > 170
    assert named["tempo"] + named["dynamics"] < 80


def test_words_that_both_songs_carry_are_named_in_place_of_the_usual_qualities(tmp_path):
    words = [("sad", "acoustic", "female vocals", "rock"), ("sad", "mellow", "acoustic", "female vocals", "rock")]
    songs = [replace(details(n), words=words[n] if n < 2 else ("rock",) * (n > 2)) for n in range(50)]
    sound = np.random.default_rng(0).integers(-30, 30, (50, 64), np.int8)
    sound[:4] = sound[0]
    write_export(tmp_path, songs, sound, groups=GROUPS, model=b"", weights=b"")
    with segue.open(tmp_path) as library:
        said = [str(library.why(songs[n].path, [songs[0].path])).partition(": ")[2] for n in (1, 2, 3)]
    assert said[0] == "both sad, acoustic and sung by a woman"
    assert said[1].startswith("similar instruments, ")
    assert said[2].startswith("both rock; similar ") and "instruments" not in said[2]


def test_after_a_run_of_skips_it_says_what_the_radio_is_leaving(tmp_path):
    with segue.open(export(tmp_path, 600)) as library:
        radio = library.radio(details(1).path)
        song = radio.next()
        for _ in range(3):
            assert str(radio.why(song)).startswith("near Jazz Band 0 - Song 1")
            radio.feedback(song, 5)
            song = radio.next()
        assert str(radio.why(song)) == "moving away from Jazz"
        radio.feedback(song, 200)
        assert str(radio.why(radio.next())).startswith("near ")
