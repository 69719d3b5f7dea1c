"""How long steps tell of their progress, and how summaries word counts and lists."""

from collections.abc import Sequence


class Progress:
    """Says nothing. The command line's subclass draws a bar."""

    def begin(self, step: str, total: int | None = None) -> None:
        """A step starts, and the one before it is over."""

    def advance(self, count: int = 1) -> None:
        """So many more of the step's total are done."""

    def say(self, message: str) -> None:
        """Something that cannot wait for the summary."""


QUIET = Progress()


def some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_of(names: Sequence[str]) -> str:
    return ", ".join(names[:2]) + (f" and {len(names) - 2:,} more" if len(names) > 2 else "")
