"""What a library has been taught, kept so that an export costs nothing extra until the tests or the model change."""

import hashlib
import json
import zlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np

from segue.analysis.linear import Doubles
from segue.analysis.model import FEEL_VARIANCE, Model, Weights
from segue.errors import LibraryError, NewerFormatError
from segue_tools.catalogue.store import Catalogue, edit_catalogue
from segue_tools.files import refuse_later, replace_file
from segue_tools.messages import QUIET, Progress
from segue_tools.teach.methods import METHODS, NO_PRESET, PRESETS, Assessment, Preset
from segue_tools.teach.store import editing_tests, in_rows, load_tests
from segue_tools.teach.triplets import Sorting

_FILE = "lesson.json"
_FORMAT = 1


@dataclass(frozen=True)
class Lesson:
    preset: str = NO_PRESET
    only_method: str = ""  # the listener's choice; otherwise the best is taken
    considered: str = ""  # the tests, model and choice that `verdict` is about
    verdict: Assessment = field(default_factory=lambda: Assessment("too few", 0, 0))
    method: str = ""  # of the weights in use; empty for the default ones
    trained_on: tuple[str, ...] = ()  # the tests that they were learned from, by digest
    model_crc: int = 0
    weights: str = ""  # in hexadecimal


def weights_for(catalogue: Catalogue, model: Model, values: Doubles, progress: Progress = QUIET) -> Weights:
    """The weights of an export, learned again if the tests or the model have changed. Hold the catalogue's lock."""
    lesson = update_lesson(catalogue, model, values, progress)
    weights = taught_weights(lesson, model)
    return _tilted(weights, PRESETS[lesson.preset], model) if lesson.preset in PRESETS else weights


def taught_weights(lesson: Lesson, model: Model) -> Weights:
    is_current = lesson.weights and lesson.model_crc == zlib.crc32(model.to_bytes())
    return Weights.from_bytes(bytes.fromhex(lesson.weights)) if is_current else Weights.default(model)


def update_lesson(catalogue: Catalogue, model: Model, values: Doubles, progress: Progress = QUIET) -> Lesson:
    lesson = load_lesson(catalogue)
    answers = _answers(catalogue)
    if not answers:
        return Lesson(lesson.preset, lesson.only_method)
    model_crc = zlib.crc32(model.to_bytes())
    considered = _digest((model_crc, lesson.only_method, *answers))
    if considered == lesson.considered:
        return lesson

    from threadpoolctl import threadpool_limits

    from segue_tools.teach.learners import (
        InUse,
        gather,
        judge,  # scipy takes longer to import than a small sync takes
        learn,
    )

    with editing_tests(catalogue):
        pass  # tests found under a moved folder's old name now have a copy here
    usable = usable_tests(catalogue)
    material, sortings = gather(model, values, catalogue.read, list(usable.values()))
    trained_on = list(map(set(lesson.trained_on).__contains__, usable))
    in_use = InUse(lesson.method, trained_on) if lesson.only_method in ("", lesson.method) and any(trained_on) else None
    with threadpool_limits(1):  # the products are small, and sums in a fixed order give the same weights each time
        verdict = judge(
            material, sortings, in_use, [lesson.only_method] if lesson.only_method else [*METHODS], progress
        )
        if verdict.outcome == "better":
            weights = learn(verdict.best, material, sortings).to_bytes().hex()
            lesson = replace(lesson, method=verdict.best, trained_on=tuple(usable), weights=weights)
        elif in_use and lesson.model_crc != model_crc and verdict.before > verdict.default:
            earlier = [sorting for sorting, used in zip(sortings, trained_on, strict=True) if used]
            lesson = replace(lesson, weights=learn(in_use.method, material, earlier).to_bytes().hex())
        elif lesson.model_crc != model_crc or lesson.only_method not in ("", lesson.method):
            lesson = Lesson(lesson.preset, lesson.only_method)
    lesson = replace(lesson, considered=considered, verdict=verdict, model_crc=model_crc)
    save_lesson(catalogue, lesson)
    return lesson


def usable_tests(catalogue: Catalogue) -> dict[str, Sorting]:
    """By digest, the tests that give triplets among the songs still here, in the catalogue's rows."""
    found = {digest: in_rows(catalogue, answers) for digest, answers in _answers(catalogue).items()}
    return {digest: rows for digest, rows in found.items() if rows and rows.triplets}


def load_lesson(catalogue: Catalogue) -> Lesson:
    """A damaged one counts as none: the tests teach it again."""
    try:
        record = json.loads((catalogue.state / _FILE).read_bytes())
        refuse_later(catalogue.state / _FILE, record, _FORMAT)
        del record["format"]
        lesson = Lesson(
            **{**record, "verdict": Assessment(**record["verdict"]), "trained_on": (*record["trained_on"],)}
        )
        if lesson.weights:
            Weights.from_bytes(bytes.fromhex(lesson.weights))
    except NewerFormatError:
        raise
    except (FileNotFoundError, ValueError, KeyError, TypeError, LibraryError):
        return Lesson()
    return lesson


def save_lesson(catalogue: Catalogue, lesson: Lesson) -> None:
    replace_file(catalogue.state / _FILE, json.dumps({"format": _FORMAT, **asdict(lesson)}).encode())


def _answers(catalogue: Catalogue) -> dict[str, Sorting]:
    tests = [test.answers for test in load_tests(catalogue) if test.answers.triplets and not test.set_aside]
    return {_digest((test.target, sorted(test.near), sorted(test.far))): test for test in tests}


def _digest(value: object) -> str:
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=8).hexdigest()


def _tilted(weights: Weights, preset: Preset, model: Model) -> Weights:
    """Shares come from the model's spreads, not the songs', so that adding a song moves no other."""
    chosen = np.isin(model.groups, preset.groups)
    parts = weights.values * np.square(model.spread)
    rest = parts[~chosen].sum() + weights.feel.weight * FEEL_VARIANCE
    times = max(preset.times, preset.share / (1 - preset.share) * rest / (parts[chosen].sum() + 1e-12))
    return Weights.of(model, np.where(chosen, times, 1) * weights.values, weights.feel)


def choose_method(music: Path, *, preset: str | None = None, method: str | None = None) -> None:
    """Store a preset and a method. None leaves a choice as it is, and the method "" takes whichever does best."""
    with edit_catalogue(music) as catalogue:
        lesson = load_lesson(catalogue)
        only_method = lesson.only_method if method is None else method
        save_lesson(catalogue, replace(lesson, preset=preset or lesson.preset, only_method=only_method))


def reset_lesson(music: Path) -> int:
    """Go back to the default weights. Returns how many tests are set aside; `restore_tests` brings them back."""
    with edit_catalogue(music) as catalogue:
        count = _set_aside(catalogue, True)
        save_lesson(catalogue, Lesson())
    return count


def restore_tests(catalogue: Catalogue) -> int:
    return _set_aside(catalogue, False)


def _set_aside(catalogue: Catalogue, aside: bool) -> int:
    with editing_tests(catalogue) as tests:
        count = sum(test.set_aside != aside and bool(test.answers.near or test.answers.far) for test in tests)
        tests[:] = [replace(test, set_aside=aside, asked=() if aside else test.asked) for test in tests]
    return count
