import random

import pytest

from segue.errors import SegueError
from segue_tools.labels.genres import MAX_CLASSES, assign_classes, genres_in
from segue_tools.labels.sets import Choices, Tagged, change_choices, label_set, label_sets, load_choices
from segue_tools.train.stored import much_changed, summarise_labels


def classes(counts, choices=None):
    tags = [tag for tag, count in counts.items() for _ in range(count)]
    return assign_classes(tags, [f"artist {row}" for row in range(len(tags))], (choices or Choices()).genres).classes


@pytest.mark.parametrize(
    ("tag", "names"),
    [
        ("(7)", ["Hip-Hop"]),
        ("17;(13)", ["Rock", "Pop"]),
        ("(4)Eurodisco", ["Disco", "Eurodisco"]),
        ("(255)", []),
        ("Rock;Pop", ["Rock", "Pop"]),
        (" Rock / Pop\0Jazz", ["Rock", "Pop", "Jazz"]),
        ("Folk, World, & Country", ["Folk", "World", "Country"]),
        ("Singer/Songwriter", ["Singer-Songwriter"]),
        ("Drum & Bass", ["Drum & Bass"]),
        ("演歌", ["演歌"]),
        *((tag, []) for tag in ("Unknown", "<unknown>", "N/A", "(12)", "?", "http://example.org/free", "")),
    ],
)
def test_tags_are_split_into_names(tag, names):
    assert genres_in(tag) == names


def test_spellings_of_one_genre_are_one_class():
    found = classes(dict.fromkeys(["Hip-Hop", "hip hop", "HIPHOP", "(7)", "Rap", "Hip-Hop/Rap"], 2))
    assert set(found.values()) == {("Hip-Hop",)}


def test_a_dance_library_keeps_its_fine_distinctions():
    fine = ["Deep House", "Tech House", "House", "Techno", "Minimal Techno", "Trance", "Jungle", "Drum & Bass"]
    found = classes({**dict.fromkeys(fine, 20), "Tropical House": 2, "drum'n'bass": 1})
    assert all(found[genre] == (genre,) for genre in fine)
    assert found["Tropical House"] == ("House",)
    assert found["drum'n'bass"] == ("Drum & Bass",)


def test_rare_genres_together_make_their_parent():
    found = classes({"Acid Jazz": 3, "Free Jazz": 3, "Bebop": 3, "Polka": 3})
    assert found == {"Acid Jazz": ("Jazz",), "Free Jazz": ("Jazz",), "Bebop": ("Jazz",), "Polka": ()}


def test_one_artist_makes_no_class_but_keeps_the_name():
    folding = assign_classes(["Polka"] * 30, ["one band"] * 30, {})
    assert (folding.classes["Polka"], folding.shown["Polka"]) == ((), ("Polka",))


def test_hundreds_of_genres_leave_the_largest():
    found = classes({**{f"Kind{n} Metal": 8 + n // 10 for n in range(300)}, "Jazz": 200, "Deep House": 100})
    names = {name for song in found.values() for name in song}
    assert {"Jazz", "Deep House", "Metal"} <= names
    assert len(names) <= MAX_CLASSES
    assert all(found.values())


def test_edits_merge_keep_and_ignore():
    choices = Choices().sending("punk", "Loud").sending("Metal", "loud").sending("Polka", "Polka").sending("Pop", "")
    found = classes({"Punk": 20, "Metal": 20, "Black Metal": 2, "Polka": 1, "Pop": 20, "Dream Pop": 1}, choices)
    assert found["Punk"] == found["Metal"] == found["Black Metal"] == ("loud",)
    assert (found["Polka"], found["Pop"], found["Dream Pop"]) == (("Polka",), (), ())


def test_the_last_edit_always_holds():
    genres = ["Rock", "Punk", "House", "Deep House", "Electronic", "Polka"]
    chance = random.Random(0)
    for _ in range(200):
        choices = Choices()
        for _ in range(chance.randint(1, 6)):
            genre, target = chance.choices(genres, k=2)
            choices = choices.sending(genre, target)
        found = classes({name: chance.choice([1, 20]) for name in genres}, choices)
        assert found[genre] == found[target] == (target,)


def test_choices_survive_saving_and_damage_is_named(tmp_path):
    assert load_choices(tmp_path) == Choices()
    choices = Choices(imported={"occasion": {2**63 + 1: "Fête"}}).using(["Occasion", "folder"]).sending("Ska", "")
    assert change_choices(tmp_path, lambda _: choices) == (choices, True)
    assert load_choices(tmp_path) == choices
    (tmp_path / "labels.json").write_text('{"sets": 3}')
    with pytest.raises(SegueError, match="damaged"):
        load_choices(tmp_path)


def test_label_sets_hold_what_was_chosen_and_can_be_told_apart():
    songs = [Tagged("all/Day/a.mp3", "x", mood="Calm; warm", id=1), Tagged("all/Night/b/c.mp3", mood="calm", id=2)]
    assert label_sets(songs, Choices()) == {"mood": [("Calm", "warm"), ("Calm",)]}
    assert label_sets(songs, Choices().using(["folder", "artist"])) == {"folder": [("Day",), ("Night",)]}
    assert label_set(songs, Choices(imported={"mood": {2: "Dark"}}), "mood") == [("Calm", "warm"), ("Dark",)]


def test_signs_and_fractions_tell_labels_apart():
    typed = ["C", "C#", "c#.", "-1", "1", "3/4", "1,000", "Up-beat", "up beat", "#DIV/0!"]
    found = label_set([Tagged("a.mp3", mood=mood) for mood in typed], Choices(), "mood")
    assert [";".join(each) for each in found] == ["C", "C#", "C#", "-1", "1", "3/4", "1,000", "Up-beat", "Up-beat", ""]


def test_only_much_changed_labels_call_for_training():
    def summed(genres, choices=None):
        songs = [Tagged(f"{row}.mp3", f"artist {row}", genre, id=row + 1) for row, genre in enumerate(genres)]
        return summarise_labels(songs, label_sets(songs, choices or Choices()))

    genres = ["Rock", "Jazz"] * 1000 + ["Polka"] * 10
    assert not much_changed(summed(genres), summed([*genres, *["Rock"] * 100]))
    assert not much_changed(summed(genres), summed(["Jazz"] * 100 + genres[100:]))
    assert much_changed(summed(genres), summed(genres[::-1]))
    assert much_changed(summed(genres), summed(genres, Choices().sending("Polka", "Rock")))
    assert much_changed(summed([""] * 2010), summed(genres))
