"""The CUE sheets that lie beside a folder's audio files: which sheet speaks for which file."""

from dataclasses import dataclass, field
from pathlib import Path

from segue.analysis import cue
from segue.errors import SegueError
from segue.text import simplify_path
from segue_tools.files import read_text

BAD_SHEET = "unusable CUE sheet"


@dataclass(frozen=True, slots=True)
class SheetFolder:
    """The names of the sheets and of the audio files in one folder."""

    sheets: list[str]
    files: list[str]


@dataclass(frozen=True, slots=True)
class FolderSheets:
    of_file: dict[str, cue.Sheet] = field(default_factory=dict)
    unusable: dict[str, str] = field(default_factory=dict)  # a sheet's name -> why


def read_sheets(location: Path, folder: SheetFolder) -> FolderSheets:
    """Read a folder's sheets. Where several speak for one file, one that has its name right is preferred."""
    found = FolderSheets()
    for name in folder.sheets:
        try:
            divided = cue.divide(name, cue.parse(read_text(location / name, cue.MAX_SHEET_BYTES)), folder.files)
        except (SegueError, OSError) as error:
            found.unusable[name] = f"{BAD_SHEET}: {str(error).removeprefix(f'{location / name} ')}"
            continue
        for file, sheet in divided.items():
            if file not in found.of_file or _merit(sheet, file) > _merit(found.of_file[file], file):
                found.of_file[file] = sheet
    return found


def _merit(sheet: cue.Sheet, file: str) -> tuple[bool, bool, bool]:
    return len(sheet.tracks) > 1, simplify_path(sheet.tracks[0].file) == simplify_path(file), bool(sheet.name)
