"""What a library has been taught, kept so that an export costs nothing extra until the tests or the model change."""

import hashlib
import json
import zlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np

from segue.analysis.model import FEEL_VARIANCE, Model, Weights
from segue.errors import LibraryError, NewerFormatError
from segue_tools.catalogue.store import Catalogue, edit_catalogue
from segue_tools.catalogue.values import song_values
from segue_tools.files import refuse_later, replace_file
from segue_tools.messages import QUIET, Progress
from segue_tools.teach.methods import METHODS, NO_PRESET, PRESETS, Assessment, Preset
from segue_tools.teach.store import editing_tests, in_rows, load_tests
from segue_tools.teach.triplets import Sorting

_FILE = "lesson.json"
_FORMAT = 1
_ASSESSMENT_KEY = "verdict"  # its name in the file


@dataclass(frozen=True)
class Lesson:
    preset: str = NO_PRESET
    only_method: str = ""  # the listener's choice; otherwise the best is taken
    considered: str = ""  # the tests, model and choice that `assessment` is about
    assessment: Assessment = field(default_factory=lambda: Assessment("too few", 0, 0))
    method: str = ""  # of the weights in use; empty for the default ones
    trained_on: tuple[str, ...] = ()  # the tests that they were learned from, by digest
    model_crc: int = 0
    weights: str = ""  # in hexadecimal


@dataclass(frozen=True)
class Taught:
    """What came of learning and exporting. Each export is named by the folder that holds its `.segue/`."""

    lesson: Lesson
    is_repeat: bool  # the same tests had been learned from before
    written: list[Path] = field(default_factory=list)
    up_to_date: list[Path] = field(default_factory=list)
    away: list[Path] = field(default_factory=list)  # such as a player that is not plugged in
    failed: dict[Path, str] = field(default_factory=dict)  # with the cause

    @property
    def has_new_weights(self) -> bool:
        return self.lesson.assessment.outcome == "better" and not self.is_repeat

    def about_weights(self) -> str:
        """Say what was learned this time."""
        assessment = self.lesson.assessment
        if not self.is_repeat:
            return str(assessment)
        if assessment.outcome != "better":
            return f"Nothing changed: there are no new answers to learn from. {assessment}"
        return (
            "Nothing changed: there are no new answers to learn from. "
            f"The weights in use agree with {assessment.scores[assessment.best]:.1%} of your held-out answers."
        )

    def about_exports(self) -> list[str]:
        """Say what became of each export, in a line of its own."""
        later = "What you taught is saved, and its next sync exports it."
        return [
            *(f"Exported to {folder}." for folder in self.written),
            *(f"The export in {folder} is up to date." for folder in self.up_to_date),
            *(f"The export in {folder} is away, and follows at its next sync." for folder in self.away),
            *(f"Could not export to {folder}: {cause} {later}" for folder, cause in self.failed.items()),
        ]


def weights_for(catalogue: Catalogue, model: Model, progress: Progress = QUIET) -> Weights:
    """Return an export's weights: what has been taught, with the preset on top. Hold the catalogue's lock."""
    lesson = update_lesson(catalogue, model, progress)
    weights = taught_weights(lesson, model)
    return _tilted(weights, PRESETS[lesson.preset], model) if lesson.preset in PRESETS else weights


def taught_weights(lesson: Lesson, model: Model) -> Weights:
    """Return the lesson's weights, or the default ones if it has none for this model."""
    is_current = lesson.weights and lesson.model_crc == zlib.crc32(model.to_bytes())
    return Weights.from_bytes(bytes.fromhex(lesson.weights)) if is_current else Weights.default(model)


def update_lesson(catalogue: Catalogue, model: Model, progress: Progress = QUIET) -> Lesson:
    """Learn again if the tests, the model or the method have changed, and keep the new weights if they do better."""
    lesson = load_lesson(catalogue)
    answers = _answers(catalogue)
    if not answers:
        return Lesson(lesson.preset, lesson.only_method)
    model_crc = zlib.crc32(model.to_bytes())
    considered = _digest((model_crc, lesson.only_method, *answers))
    if considered == lesson.considered:
        return lesson

    # These come late, since scipy takes longer to import than a small sync takes.
    from threadpoolctl import threadpool_limits

    from segue_tools.teach.learners import InUse, gather, judge, learn

    with editing_tests(catalogue):
        pass  # tests found under a moved folder's old name now have a copy here
    usable = usable_tests(catalogue)
    material, sortings = gather(model, song_values(catalogue, model, progress), catalogue.read, [*usable.values()])
    trained_on = list(map(set(lesson.trained_on).__contains__, usable))
    in_use = InUse(lesson.method, trained_on) if lesson.only_method in ("", lesson.method) and any(trained_on) else None
    with threadpool_limits(1):  # the products are small, and sums in a fixed order give the same weights each time
        assessment = judge(
            material, sortings, in_use, [lesson.only_method] if lesson.only_method else [*METHODS], progress
        )
        if assessment.outcome == "better":
            weights = learn(assessment.best, material, sortings).to_bytes().hex()
            lesson = replace(lesson, method=assessment.best, trained_on=tuple(usable), weights=weights)
        elif in_use and lesson.model_crc != model_crc and assessment.before > assessment.default:
            earlier = [sorting for sorting, used in zip(sortings, trained_on, strict=True) if used]
            lesson = replace(lesson, weights=learn(in_use.method, material, earlier).to_bytes().hex())
        elif lesson.model_crc != model_crc or lesson.only_method not in ("", lesson.method):
            lesson = Lesson(lesson.preset, lesson.only_method)
    lesson = replace(lesson, considered=considered, assessment=assessment, model_crc=model_crc)
    save_lesson(catalogue, lesson)
    return lesson


def usable_tests(catalogue: Catalogue) -> dict[str, Sorting]:
    """Return the tests that give triplets among the songs still here, by digest and in the catalogue's rows."""
    found = {digest: in_rows(catalogue, answers) for digest, answers in _answers(catalogue).items()}
    return {digest: rows for digest, rows in found.items() if rows and rows.triplets}


def load_lesson(catalogue: Catalogue) -> Lesson:
    """Read the stored lesson. A damaged one counts as none, since the tests teach it again."""
    try:
        record = json.loads((catalogue.state / _FILE).read_bytes())
        refuse_later(catalogue.state / _FILE, record, _FORMAT)
        del record["format"]
        assessment, trained_on = Assessment(**record.pop(_ASSESSMENT_KEY)), tuple(record.pop("trained_on"))
        lesson = Lesson(**record, assessment=assessment, trained_on=trained_on)
        if lesson.weights:
            Weights.from_bytes(bytes.fromhex(lesson.weights))
    except NewerFormatError:
        raise
    except (FileNotFoundError, ValueError, KeyError, TypeError, LibraryError):
        return Lesson()
    return lesson


def save_lesson(catalogue: Catalogue, lesson: Lesson) -> None:
    record = {_ASSESSMENT_KEY if name == "assessment" else name: value for name, value in asdict(lesson).items()}
    replace_file(catalogue.state / _FILE, json.dumps({"format": _FORMAT, **record}).encode())


def _answers(catalogue: Catalogue) -> dict[str, Sorting]:
    tests = [test.answers for test in load_tests(catalogue) if test.answers.triplets and not test.set_aside]
    return {_digest((test.target, sorted(test.near), sorted(test.far))): test for test in tests}


def _digest(value: object) -> str:
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=8).hexdigest()


def _tilted(weights: Weights, preset: Preset, model: Model) -> Weights:
    """Raise the weights of a preset's groups.

    Shares come from the model's spreads, not the songs', so that adding a song moves no other.
    """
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
    """Bring back the tests that were set aside, and return how many."""
    return _set_aside(catalogue, False)


def _set_aside(catalogue: Catalogue, aside: bool) -> int:
    with editing_tests(catalogue) as tests:
        count = sum(test.set_aside != aside and bool(test.answers.near or test.answers.far) for test in tests)
        tests[:] = [replace(test.closed() if aside else test, set_aside=aside) for test in tests]
    return count
