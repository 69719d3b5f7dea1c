"""Reports as the few lines that a person reads."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from segue.layout import FOLDER
from segue_tools.catalogue.scan import ScanReport
from segue_tools.catalogue.store import LeftOut
from segue_tools.check import CheckReport
from segue_tools.export.update import ExportReport, fallback_folder
from segue_tools.history.merge import Merged
from segue_tools.home import Synced
from segue_tools.messages import first_of, some
from segue_tools.sync import SyncReport
from segue_tools.train.stored import TrainingReport

_NAMED = 5  # files in a summary; `segue check` names them all

_ADVICE = {
    "cannot be read": "Each sync tries these again.",
    "analysis failed": "Each sync tries these again.",
    "crashed the decoder": "Convert them, or try again with `segue sync --retry`.",
    "hung the decoder": "If the drive was slow or asleep, try again with `segue sync --retry`.",
    "damaged": "Rip or copy them again.",
    "path too long": "Shorten their names.",
    "audiobook": "Rename one to .m4a if it is music.",
    "unknown suffix": "They hold audio. Give them the suffix of their format, which players go by, or ignore them.",
    "unusable CUE sheet": "Mend or ignore them. Meanwhile an album in one file counts as one song.",
}


def of_sync(report: SyncReport) -> Iterator[str]:
    if report.scan:
        yield from of_scan(report.scan)
    if report.matched:
        yield from report.matched.lines()
    if report.training:
        yield of_training(report.training)
    if report.export:
        yield from _of_export(report.export, report.synced, report.dry_run)
    if report.history:
        yield from _of_history(report.history, report.synced, report.dry_run)
    if report.finished:
        yield from report.finished.lines()
    if report.export and report.scan and report.scan.new == report.scan.songs and not report.dry_run:
        yield 'Try: segue similar "a few words of an artist and title"'


def _of_export(export: ExportReport, synced: Synced, dry_run: bool) -> Iterator[str]:
    where = synced.folder / FOLDER
    if synced.folder == fallback_folder(synced.music):
        yield f"{synced.music} is read-only, so the export is kept on the desktop. --index chooses where."
    if export.mended:
        yield f"{where} {'is damaged' if dry_run else 'was damaged, and has been rebuilt'}."
    if export.written:
        yield f"{'Would export' if dry_run else 'Exported'} {some(export.songs, 'song')} to {where}."
    else:
        yield f"{where} is up to date."


def _of_history(merged: Merged, synced: Synced, dry_run: bool) -> Iterator[str]:
    if merged.found != "whole":
        state = "was damaged" if merged.found == "damaged" else "had been deleted or replaced"
        restored = f"{'would be' if dry_run else 'has been'} restored from the journal"
        lost = " Anything recorded only there since its last sync is lost." if merged.may_be_lost else ""
        yield f"The history in {synced.folder / FOLDER} {state}, and {restored}.{lost}"
    if merged.journal_damaged:
        yield "The desktop's journal was damaged. Each sync restores what that export has of it."
    if merged.taken or (merged.given and merged.found == "whole"):
        took = f"{some(merged.taken, 'event')} taken from {synced.folder}"
        yield f"{'Would merge' if dry_run else 'Merged'} the history: {took}, and {merged.given:,} given to it."
    if merged.as_totals:
        yield f"{some(merged.as_totals, 'event')} there had no room in a diary, and are kept only as totals."


def of_scan(report: ScanReport) -> Iterator[str]:
    counts = {"analysed": report.analysed, "moved": report.moved, "retagged": report.retagged, "gone": report.gone}
    if report.new != report.analysed:
        counts = {"new": report.new, **counts}
    changes = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    yield f"{some(report.songs, 'song')}: {changes or 'nothing has changed'}." if report.songs else "No songs."
    survey = report.survey
    if survey.left_out:
        kinds = Counter(file.kind for file in survey.left_out).most_common()
        yield f"Left out {some(len(survey.left_out), 'file')}: {', '.join(f'{n:,} {kind}' for kind, n in kinds)}."
        named = report.newly_left_out[:_NAMED] if report.songs else survey.left_out
        yield from (f"  {file.path}: {file.reason}" for file in named)
        if len(named) < len(survey.left_out):
            yield f"  `segue check` names {'the rest' if named else 'them'}."
    if survey.ignored:
        yield f"Ignored, as marked: {first_of(list(survey.ignored))}."
    if survey.unavailable:
        places = first_of([f"{path} ({why})" for path, why in survey.unavailable.items()])
        yield f"Out of reach: {places}. Songs known to be there are kept."
    if survey.idle_rules:
        yield f"Ignore rules that match no folder or song: {first_of(survey.idle_rules)}."
    if survey.cue_albums and report.new:
        yield f"Divided into tracks by a CUE sheet: {first_of(survey.cue_albums)}."
    if survey.spoken:
        yield f"Kept out of mixes as podcasts or audiobooks, unless you say --spoken: {first_of(survey.spoken)}."


def of_training(report: TrainingReport) -> str:
    learned = f"their {' and '.join(report.label_sets)} labels" if report.label_sets else "no labels"
    return f"Trained on {some(report.songs, 'song')} and {learned}{f', as {report.why}' if report.why else ''}."


def of_check(report: CheckReport) -> Iterator[str]:
    if report.exported:
        yield f"{report.folder / FOLDER}: {some(report.exported, 'song')}."
    if report.state:
        yield f"{report.state}: {some(report.catalogued, 'song')} of {report.music}."
    else:
        yield f"This desktop has no catalogue of {report.music}. `segue sync` makes one, and keeps the history."
    survey = report.survey
    by_kind: dict[str, list[LeftOut]] = defaultdict(list)
    for file in survey.left_out:
        by_kind[file.kind].append(file)
    for kind, files in sorted(by_kind.items()):
        lines = [file.path + file.reason.removeprefix(kind) for file in files]
        yield from _section(f"Left out, {kind}", lines, _ADVICE.get(kind, ""))
    yield from _section("Ignored, as marked", [f"{path}: {marker}" for path, marker in survey.ignored.items()])
    unavailable = [f"{path}: {why}" for path, why in survey.unavailable.items()]
    yield from _section("Out of reach", unavailable, "Mount or mend them, and sync. Their songs are kept meanwhile.")
    yield from _section("Ignore rules that match no folder or song", survey.idle_rules, "Mend or delete them.")
    yield from _section("Divided into tracks by a CUE sheet", survey.cue_albums)
    yield from _section("Podcasts and audiobooks", survey.spoken, "They stay out of mixes, unless you say --spoken.")
    copies = [f"{best} = {' = '.join(others)}" for best, *others in report.copies]
    yield from _section("Recordings with copies", copies, "Mixes play the first file, and a ban covers them all.")
    yield from _section("Damage", report.damage) if report.damage else ("", "No damage found.")


def _section(heading: str, lines: Sequence[str], advice: str = "") -> Iterator[str]:
    if lines:
        yield ""
        yield f"{heading} ({len(lines):,}). {advice}".rstrip()
        yield from (f"  {line}" for line in lines)
