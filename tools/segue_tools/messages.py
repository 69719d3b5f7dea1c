"""How long steps tell of their progress, and how summaries word counts and lists."""

from collections.abc import Sequence

_READABLE = 10  # names in a sentence


class Progress:
    """Says nothing. The command line's subclass draws a bar."""

    def begin(self, step: str, total: int | None = None) -> None:
        """Start a step, which ends the one before it."""

    def advance(self, count: int = 1) -> None:
        """Count so many more of the step's total as done."""

    def say(self, message: str) -> None:
        """Say something that cannot wait for the summary."""


QUIET = Progress()


def some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_of(names: Sequence[str]) -> str:
    """List names in full, unless there are too many to read."""
    if len(names) <= _READABLE:
        return ", ".join(names)
    return f"{', '.join(names[: _READABLE // 2])} and {len(names) - _READABLE // 2:,} more, which --json lists"
