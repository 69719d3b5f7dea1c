"""The library's model on the desktop, and whether its songs or labels have changed enough to train it again."""

import hashlib
import heapq
import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from segue.analysis.model import Model
from segue.errors import LibraryError, NewerFormatError, SegueError
from segue_tools.catalogue.cache import NAME
from segue_tools.catalogue.store import Catalogue
from segue_tools.files import replace_file
from segue_tools.labels.sets import Classes, Tagged, label_sets, load_choices, tagged_songs
from segue_tools.messages import QUIET, Progress

LabelSummary = dict[str, dict[str, list[int]]]  # by label set: hashes of its "classes", and of a sample of its "songs"

_LABEL_SAMPLE = 256  # tells the share of changed songs within a few percent
_MUCH = 0.25  # as for the library's growth


GROWTH = 0.25

_MODEL, _RECORD = "model", "trained.json"
_SAMPLE = 256


def summarise_labels(songs: Sequence[Tagged], sets: Mapping[str, Classes]) -> LabelSummary:
    """Sum the labels up in a few kilobytes to store with a model.

    Moving a song changes nothing in it, unless its folder is its label.
    """
    return {
        name: {
            "classes": sorted(map(_hash, {label for labels in classes for label in labels}) if name == "genre" else ()),
            # The smallest hashes are the same sample each time, so two of them can be compared (MinHash).
            "songs": heapq.nsmallest(
                _LABEL_SAMPLE,
                (
                    _hash((song.id or song.path, sorted(labels)))
                    for song, labels in zip(songs, classes, strict=True)
                    if labels
                ),
            ),
        }
        for name, classes in sets.items()
    }


def much_changed(old: LabelSummary, new: LabelSummary) -> bool:
    """Tell whether a label set or a genre class has come or gone, or a quarter of a set's labels are different."""
    return old.keys() != new.keys() or any(
        old[name]["classes"] != new[name]["classes"] or _share_changed(old[name]["songs"], new[name]["songs"]) > _MUCH
        for name in new
    )


def _share_changed(old: Sequence[int], new: Sequence[int]) -> float:
    sample = set(heapq.nsmallest(_LABEL_SAMPLE, {*old, *new}))
    before, after = sample.intersection(old), sample.intersection(new)
    return max(len(before - after), len(after - before)) / max(len(before), 1)


def _hash(value: object) -> int:
    return int.from_bytes(hashlib.blake2b(ascii(value).encode(), digest_size=6).digest())


@dataclass(frozen=True)
class TrainingReport:
    songs: int
    label_sets: tuple[str, ...]  # that the library's own labels offered
    why: str  # if it replaces a model unasked


@dataclass(frozen=True)
class _Training:
    """What the stored model was trained on."""

    model_crc: int
    features: str
    songs: int
    sample: list[int]  # of the songs' ids; tells how many have gone since, and so how many are new
    labels: LabelSummary
    still_fits: str  # the `inputs` for which it was last found good enough


def load_model(catalogue: Catalogue) -> Model:
    if stored := _stored(catalogue):
        return stored[0]
    raise SegueError(f"{catalogue.music} has no trained model. Run `segue sync`.")


def update_model(
    catalogue: Catalogue, *, always: bool = False, progress: Progress = QUIET
) -> tuple[Model, TrainingReport | None]:
    """Return the model, trained again only if much has changed, so that a small sync is quick and moves no song."""
    stored, now = _stored(catalogue), inputs(catalogue)
    network = catalogue.network()
    swapped = stored and (stored[0].network is None) != (network is None)
    if stored and stored[1].still_fits == now and not (always or swapped):
        return stored[0], None
    songs = tagged_songs(catalogue)
    sets = label_sets(songs, load_choices(catalogue.state))
    summary = summarise_labels(songs, sets)
    why = _why_again(catalogue, stored[1], summary) if stored and not always else ""
    if swapped:
        why = "musicnn was installed" if network else "musicnn was removed"
    if stored and not always and not why:
        _save(catalogue, replace(stored[1], still_fits=now))
        return stored[0], None

    from segue_tools.train.model import train  # late: most syncs have no need of scipy

    progress.begin("Training")
    data = train(catalogue.read, [song.artist for song in songs], sets, network=network).to_bytes()
    replace_file(catalogue.state / _MODEL, data)
    sample = heapq.nsmallest(_SAMPLE, (song.id for song in songs))
    _save(catalogue, _Training(zlib.crc32(data), NAME, len(songs), sample, summary, now))
    return Model.from_bytes(data), TrainingReport(len(songs), tuple(sets), why)  # as a player will read it


def inputs(catalogue: Catalogue) -> str:
    """Sum the inputs up in a text that changes whenever the songs or the user's choice of labels do."""
    return f"{catalogue.revision} {zlib.crc32(ascii(load_choices(catalogue.state)).encode())}"


def _why_again(catalogue: Catalogue, training: _Training, summary: LabelSummary) -> str:
    remaining = training.songs * sum(catalogue.row_of(id) is not None for id in training.sample) / len(training.sample)
    if len(catalogue.songs) - remaining >= GROWTH * training.songs:
        return "the library has grown"
    return "the labels have changed" if much_changed(training.labels, summary) else ""


def _stored(catalogue: Catalogue) -> tuple[Model, _Training] | None:
    """Load the model and its record, or None if they are missing or damaged, which training mends."""
    try:
        data = (catalogue.state / _MODEL).read_bytes()
        model = Model.from_bytes(data)
        training = _Training(**json.loads((catalogue.state / _RECORD).read_bytes()))
    except NewerFormatError as error:
        raise NewerFormatError(f"A later Segue wrote {catalogue.state / _MODEL}. Upgrade Segue.") from error
    except (FileNotFoundError, LibraryError, ValueError, TypeError):
        return None
    return (model, training) if (training.model_crc, training.features) == (zlib.crc32(data), NAME) else None


def _save(catalogue: Catalogue, training: _Training) -> None:
    replace_file(catalogue.state / _RECORD, json.dumps(asdict(training)).encode())
