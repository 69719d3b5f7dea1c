"""What each panel shows. Names go in as `Text`, never as markup, and through `plain`."""

from collections.abc import Callable, Iterable

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from segue import Song
from segue.text import plain
from segue_tools.emulator.devices import Cost, Device
from segue_tools.emulator.session import Ended, Session
from segue_tools.messages import some

ACCENT, FAINT, GOOD, BAD, LOVE = "#ffb454", "#8b949e", "#7ee787", "#ff7b72", "#f778ba"

_VERDICT, _GENRE, _TOOK = 12, 10, 7  # columns
_TRACK = "#30363d"
_MARKS = {
    "early skip": ("»", BAD),
    "late skip": ("»", ACCENT),
    "played": ("✓", GOOD),
    "replayed": ("✓", GOOD),
    "banned": ("×", BAD),
}


def line(text: str, style: str = "") -> Text:
    return Text(plain(text), style, no_wrap=True, overflow="ellipsis")


def heading(session: Session) -> RenderableType:
    count = len(session.library)
    if session.music is None:
        facts = f"{some(count, 'simulated song')} · no sound · nothing is saved"
    else:
        sound = "sound on" if session.speaker else "no sound"
        facts = f"{some(count, 'song')} · {sound}{'' if session.history else ' · guest'} · {session.music}"
    return Group(line("").append("Segue  ", f"bold {ACCENT}").append(line(facts, FAINT)))


def now_playing(session: Session) -> RenderableType:
    song = session.song
    title = line("♥ " * session.loved, LOVE).append(line(song.title or song.path, "bold #ffffff"))
    mood = "calm" if song.energy < 1 / 3 else "lively" if song.energy > 2 / 3 else ""
    clock = _grid(Column(), Column(ratio=1), Column())
    clock.add_row(
        line(f"{'‖' if session.paused else '▶'} {_minutes(session.position)}", ACCENT),
        ProgressBar(song.duration or 1, session.position, style=_TRACK, complete_style=ACCENT, finished_style=ACCENT),
        line(_minutes(song.duration), FAINT),
    )
    return Group(
        title,
        line(_artist(song), ACCENT),
        _facts(song.album, str(song.year or "")),
        _facts(_genre(song), f"{song.tempo:.0f} bpm" if song.tempo else "", mood),
        clock,
    )


def reason(session: Session) -> RenderableType:
    return Text(plain(session.reason[:1].upper() + session.reason[1:]))


def up_next(session: Session) -> RenderableType:
    if session.up_next is None:
        return line("Nothing: every song is banned.", FAINT)
    table = _grid(Column(width=_VERDICT), *_song_columns(), Column(width=_TOOK))
    for label, song in zip(("if played", "if skipped"), session.up_next, strict=True):
        table.add_row(line(label, FAINT), *_song_cells(song))
    return table


def played(ended: Iterable[Ended], device: Device) -> RenderableType:
    table = _grid(Column(width=_VERDICT), *_song_columns(), Column(justify="right", width=_TOOK))
    for each in ended:
        mark, colour = _MARKS.get(each.reaction, ("·", FAINT))
        took = f"{milliseconds(device.ms(each.answer))} ms"
        verdict = line(f"{mark} {each.reaction}", colour)
        table.add_row(verdict, *_song_cells(each.song), line(took, FAINT))
    return table if table.rows else line("Skip with n, or finish with f, and watch the radio change course.", FAINT)


def cost(session: Session, device: Device) -> RenderableType:
    press = session.press
    table = _grid(Column(ratio=1), Column(justify="right", width=9), Column(justify="right", width=10))

    def row(name: str, show: Callable[[Cost], str], style: str = "") -> None:
        table.add_row(line(name, FAINT), line(show(press.answer), style), line(show(press.afterwards)))

    table.add_row("", line(press.button, f"bold {ACCENT}"), line("afterwards", FAINT))
    table.add_row(line("steps", FAINT), "", line(f"{press.afterwards.calls:,}"))
    row("songs compared", lambda cost: f"{cost.compared:,}")
    row("reads", lambda cost: f"{cost.reads:,}")
    row("bytes read", lambda cost: f"{cost.bytes_read:,}")
    row("bytes written", lambda cost: f"{cost.bytes_written:,}")
    row("est. instr.", lambda cost: f"{int(float(f'{device.instructions(cost):.2g}')):,}")
    row("est. CPU ms", lambda cost: milliseconds(device.cpu_ms(cost)), f"bold {GOOD}")
    row("est. storage ms", lambda cost: milliseconds(device.storage_ms(cost)), f"bold {GOOD}")
    table.add_row(line("RAM", FAINT), line(f"{device.ram_bytes / 1024:.1f} KiB"), line("the same", FAINT))
    return table


def found(song: Song) -> RenderableType:
    table = _grid(*_song_columns())
    table.add_row(*_song_cells(song))
    return table


def milliseconds(ms: float) -> str:
    return f"{ms:.1f}" if ms < 100 else f"{ms:,.0f}"


def _grid(*columns: Column) -> Table:
    return Table.grid(*columns, padding=(0, 1), expand=True)


def _song_columns() -> tuple[Column, ...]:
    return Column(ratio=1), Column(ratio=1), Column(width=_GENRE)


def _song_cells(song: Song) -> tuple[Text, ...]:
    return line(song.title or song.path), line(_artist(song), FAINT), line(_genre(song), FAINT)


def _facts(*facts: str) -> Text:
    return line(" · ".join(filter(None, facts)), FAINT)


def _artist(song: Song) -> str:
    """Name a song's artist. With no tags, the folder says most."""
    return song.artist or song.path.rpartition("/")[0]


def _genre(song: Song) -> str:
    return song.genre.replace(";", ", ") + "?" * song.genre_is_guess


def _minutes(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"
