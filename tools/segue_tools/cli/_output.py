"""How commands print: results, songs, and the progress bar, which is drawn only on a terminal's standard error."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import click

import segue
from segue.text import plain
from segue_tools.messages import Progress

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


NEXT_SYNC = "Saved. The next `segue sync` will use this."


def print_json(value: object) -> None:
    import json

    click.echo(json.dumps(value, indent=2))


def song_json(song: segue.Song) -> dict[str, object]:
    fields = ("path", "title", "artist", "album", "genre", "genre_is_guess", "year", "duration", "tempo", "words")
    return {field: getattr(song, field) for field in fields}


def song_line(song: segue.Song) -> str:
    """Show a song's name and genre; with no artist, the path tells more than the title. A guessed genre ends in "?"."""
    genre = f"  [{song.genre}{'?' * song.genre_is_guess}]" if song.genre else ""
    return plain((song.name if song.artist else song.path) + genre)


class Messages(Progress):
    def say(self, message: str) -> None:
        click.echo(plain(message), err=True)


class _Bar(Progress):
    def __init__(self) -> None:
        from rich import console, progress

        self.display = progress.Progress(
            progress.TextColumn("{task.description}"),
            progress.BarColumn(),
            progress.TaskProgressColumn("{task.completed:,.0f} of {task.total:,.0f}"),
            progress.TimeRemainingColumn(),
            console=console.Console(stderr=True),
            transient=True,
            refresh_per_second=4,
        )
        self._task = self.display.add_task("", visible=False)

    def begin(self, step: str, total: int | None = None) -> None:
        self.display.remove_task(self._task)
        self._task = self.display.add_task(step, total=total)

    def advance(self, count: int = 1) -> None:
        self.display.advance(self._task, count)

    def say(self, message: str) -> None:
        self.display.console.print(plain(message), markup=False, highlight=False, emoji=False)


@contextmanager
def showing_progress() -> Iterator[Progress]:
    try:
        if sys.stderr.isatty():
            bar = _Bar()
            with bar.display:
                yield bar
        else:
            yield Messages()
    except KeyboardInterrupt:
        click.echo("Stopped. The work done so far is kept: run the same command to go on.", err=True)
        sys.exit(130)


def counted(counts: Mapping[str, int], limit: int) -> str:
    """List the first few names, each with its number of songs."""
    shown = [f"{name} {count:,}" for name, count in list(counts.items())[:limit]]
    return ", ".join(shown) + (f" and {len(counts) - limit:,} more" if len(counts) > limit else "")
