"""The ways of teaching that a listener can choose, and how their result is put to the listener.

A preset is a named change of balance, for those who want no test. It goes on top of whatever has been taught.
"""

from dataclasses import dataclass, field
from typing import Literal

METHODS = {
    "statistics": "Van Belle's statistics on the 64 values",
    "logistic": "logistic regression on the 64 values",
    "feel": "four learned directions through the 64 values",
    "paper-statistics": "Van Belle's statistics in his own space",
    "paper-logistic": "logistic regression in Van Belle's space",
}
MIN_TESTS = 5

Outcome = Literal["too few", "no pattern", "no better", "better"]


@dataclass(frozen=True)
class Preset:
    groups: tuple[str, ...]
    times: float  # their weights are multiplied by this,
    share: float  # or by more, until they make up this share of the usual distance


PRESETS = {
    "more-rhythm": Preset(("rhythm",), times=3, share=0.5),
    "more-timbre": Preset(("timbre",), times=3, share=0.8),
    "steady-tempo": Preset(("tempo",), times=3, share=0.4),
}
NO_PRESET = "none"


@dataclass(frozen=True)
class Assessment:
    """How well each method did, and whether the best should replace the weights in use.

    A score is the share of triplets that the songs' bytes order as the listener did, on tests not trained on.
    """

    outcome: Outcome
    tests: int
    triplets: int
    default: float = 0.0
    before: float = 0.0  # the weights that were in use
    scores: dict[str, float] = field(default_factory=dict)  # by method
    error: float = 0.0  # standard error of the best method's gain on `before`

    @property
    def best(self) -> str:
        return max(self.scores, key=self.scores.__getitem__)

    def __str__(self) -> str:
        if self.outcome == "too few":
            return (
                f"More tests are needed: {self.tests} of at least {MIN_TESTS} so far have near songs, far songs and "
                "a target of their own. The weights stay as they are."
            )
        after = self.scores[self.best]
        if self.outcome == "better":
            return (
                f"New weights: they agree with {after:.1%} of your held-out answers, up from {self.before:.1%} "
                f"(+{100 * (after - self.before):.1f} ± {100 * self.error:.1f} points)."
            )
        if self.outcome == "no pattern" and after > self.before:
            return (
                f"More tests are needed: new weights would agree with {after:.1%} of your held-out answers, "
                "which could be luck. The weights stay as they are."
            )
        return (
            f"More tests are needed: new weights would agree with {after:.1%} of your held-out answers, "
            f"not clearly above the present {self.before:.1%}. The weights stay as they are."
        )
