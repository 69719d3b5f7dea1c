"""The rules in .segueignore files: those of .gitignore, in any case, and as paths are typed on Windows."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from segue.errors import SegueError
from segue_tools.files import read_text

_RULE_FILES = (".segueignore", ".segueignore.txt")  # Notepad adds the suffix
_LARGEST = 1 << 20


class RuleFile:
    """One file's rules, which hold in its folder and below."""

    def __init__(self, path: Path, prefix: str) -> None:
        from pathspec import GitIgnoreSpec  # here, as most libraries have no rules

        self._name, self._prefix = prefix + path.name, prefix
        self._idle: dict[str, GitIgnoreSpec] = {}  # by "line 3: rule"
        every: list[str] = []
        for number, line in enumerate(read_text(path, _LARGEST).split("\n"), 1):
            rules = list(_as_gitignore(line, path.parent))
            every += rules
            try:
                if GitIgnoreSpec.from_lines(rules):
                    plain = [rule.removeprefix("!") for rule in rules]
                    self._idle[f"line {number}: {line.strip()}"] = GitIgnoreSpec.from_lines(plain)
            except (ValueError, re.error) as error:
                raise SegueError(
                    f"{path}, line {number}: {error}. Mend that rule; they are written as in .gitignore."
                ) from error
        self._rules = GitIgnoreSpec.from_lines(every)

    def hides(self, path: str) -> bool | None:
        """Tell whether the rules hide a path or bring it back, or return None if they say nothing of it."""
        name = os.fsencode(path.removeprefix(self._prefix)).decode(errors="replace")  # UTF-8 in any locale
        verdict = self._rules.check_file(name := _comparable(name)).include
        if verdict is not None:
            self._idle = {line: rule for line, rule in self._idle.items() if not rule.match_file(name)}
        return verdict

    def idle_rules(self) -> list[str]:
        """List the rules that have matched nothing so far, each with its place."""
        return [f"{self._name}, {line}" for line in self._idle]


@dataclass(frozen=True, slots=True)
class IgnoreRules:
    """The rules in force in one folder."""

    files: tuple[RuleFile, ...] = ()  # innermost first

    def entering(self, folder: str, prefix: str, names: Collection[str]) -> Self:
        files = [Path(folder, name) for name in _RULE_FILES if name in names]
        return type(self)((*(RuleFile(file, prefix) for file in files if file.is_file()), *self.files))

    def hide(self, path: str) -> bool:
        """Tell whether the rules hide a path. A folder's path ends with a slash."""
        if not self.files:
            return False
        verdicts = [file.hides(path) for file in self.files]
        return next((verdict for verdict in verdicts if verdict is not None), False)


def _as_gitignore(line: str, folder: Path) -> Iterator[str]:
    """Spell a line as git would have it: as no rule, one, or two where it can be read in two ways."""
    line = _comparable(line).strip().strip("\ufeff")
    if not line or line.startswith("#"):
        return
    negation, rule = ("!", line[1:]) if line.startswith("!") else ("", line)
    rule = rule.removeprefix('"').removesuffix('"')  # as Explorer's "Copy as path" has it
    # A backslash parts folders, unless it escapes a sign that could not well begin a name.
    escapes = r"[\[\]? ]" if "\\]" in rule else r"[? ]"
    rule = re.sub(rf"(?!^\\[#!])\\(?!{escapes})", "/", rule)
    for here in ("./", _comparable(folder.as_posix()).rstrip("/") + "/"):
        if rule.startswith(here):
            rule = "/" + rule.removeprefix(here)
    yield negation + rule
    if "[" in rule and "\\" not in rule:  # "Album [Live]" is likelier a name than a choice of letters
        yield negation + re.sub(r"[\[\]]", r"\\\g<0>", rule)


def _comparable(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
