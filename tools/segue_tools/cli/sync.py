import shlex
from typing import TYPE_CHECKING, Any

import click

from segue.errors import SegueError
from segue.text import plain
from segue_tools.cli._options import (
    FOLDER,
    index_option,
    jobs_option,
    last_music_argument,
    report_json,
    retry_option,
    show,
    to_option,
)
from segue_tools.cli._output import json_option, print_json, showing_progress

if TYPE_CHECKING:
    from segue_tools.sync import SyncReport

_NOTHING_EXPORTED = "No file could be analysed, so nothing was exported."


@click.command()
@last_music_argument
@to_option
@index_option
@jobs_option
@retry_option
@click.option("--playlists", is_flag=True, help="Write a folder of fresh mixes, shaped by the history.")
@click.option("--playlist-folder", type=FOLDER, metavar="DIR", help="Write the mixes in DIR. Implies --playlists.")
@click.option(
    "--playlist-root",
    metavar="PATH",
    help="Name each song in the mixes as PATH/song, for a player that sees the music elsewhere. Implies --playlists.",
)
@click.option("--rockbox", type=FOLDER, metavar="DRIVE", help="The drive with .rockbox, if the music is on a card.")
@click.option("--more-like-this", is_flag=True, help='Install "More like this" on Rockbox. Later syncs keep it fresh.')
@click.option("--no-more-like-this", is_flag=True, help="Remove it again.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and write only the desktop's own state.")
@json_option
def command(as_json: bool, **options: Any) -> None:
    """Analyse a music folder and write .segue/ for the player.

    It scans, trains and exports, each only as far as something has changed. No music file is ever altered, and it
    can be stopped at any moment without losing work.

    With no MUSIC, it does the last sync again with its options, and that of each player that is plugged in.

    \b
    Examples:
      segue sync ~/Music
      segue sync ~/Music --to /media/player/Music --playlists
      segue sync /mnt/share/music --index ~/music-index
      segue sync
    """
    from segue_tools import home

    if not (options["music"] or options["to"] or options["index"]):
        _again({key: value for key, value in options.items() if value not in (None, False)}, as_json)
        return
    report = _sync(options | {"music": options["music"] or home.choose_music(None)})
    _show(report, as_json)
    if not report.export:
        raise SegueError(_NOTHING_EXPORTED)


def _show(report: "SyncReport", as_json: bool) -> None:
    from segue_tools import musicnn, summary

    show(report, summary.of_sync(report), as_json)
    if report.export and report.export.written and not (as_json or report.dry_run) and musicnn.is_worth_mentioning():
        click.echo("For better picks, and words such as acoustic or sad, run `segue musicnn install`.")


def _again(changes: dict[str, Any], as_json: bool) -> None:
    """Repeat the last syncs, with these changes to their options. One that fails does not stop the others."""
    from segue_tools.cli._again import syncs_to_repeat

    syncs, away = syncs_to_repeat()
    if not syncs:
        raise SegueError(f"Nothing to sync, since this is out of reach: {', '.join(map(str, away))}. Plug it in.")
    for_one = {"playlist_folder", "playlist_root", "rockbox", "more_like_this"}
    if len(syncs) > 1 and (ambiguous := sorted(changes.keys() & for_one)):
        raise click.UsageError(f"Name MUSIC, so that --{ambiguous[0].replace('_', '-')} is for one sync alone.")
    reports, failed = [], False
    for options in (each | changes for each in syncs):
        click.echo(plain(f"segue sync {_command_line(options)}"), err=True)
        try:
            reports.append(report := _sync(options))
            if not as_json:
                _show(report, as_json)
            if not report.export:
                raise SegueError(_NOTHING_EXPORTED)
        except (SegueError, OSError) as error:
            click.echo(plain(f"Error: {error}"), err=True)
            failed = True
    if away:
        click.echo(plain(f"Not plugged in: {', '.join(map(str, away))}."), err=True)
    if as_json:
        print_json(list(map(report_json, reports)))
    if failed:
        raise click.exceptions.Exit(1)


def _command_line(options: dict[str, Any]) -> str:
    from segue.filters import as_arguments

    given = {key: value for key, value in options.items() if key != "music" and value is not False}
    return shlex.join([str(options["music"]), *as_arguments(given)])


def _sync(options: dict[str, Any]) -> "SyncReport":
    from segue_tools.cli._again import remember_options
    from segue_tools.players.playlist_files import Mixes
    from segue_tools.sync import sync

    rest = dict(options)
    wanted, folder, root = (rest.pop(key, None) for key in ("playlists", "playlist_folder", "playlist_root"))
    rest["more_like_this"] = False if rest.pop("no_more_like_this", False) else rest.get("more_like_this") or None
    with showing_progress() as progress:
        report = sync(
            mixes=Mixes(folder, root) if wanted or folder or root is not None else None, progress=progress, **rest
        )
    if report.export and not report.dry_run:
        remember_options(report.synced, options)
    return report
