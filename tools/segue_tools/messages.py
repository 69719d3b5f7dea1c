"""How long steps tell of their progress, and how summaries word counts and lists."""

from collections.abc import Sequence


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
    return ", ".join(names[:2]) + (f" and {len(names) - 2:,} more" if len(names) > 2 else "")
