"""Whether a finding is on a line that the agent changed, or quotes a name that it removed.

git says which lines differ from the commit that the session started on. Where the agent's edits are
known line by line, they tell its own lines from the user's uncommitted ones.
"""

import os
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hookseal.adapters.calls import Finding
from hookseal.adapters.folders import relative
from hookseal.runtime.project.git import GitError, checkout_of
from hookseal.runtime.session.edit_lines import (
    NAME,
    checksum,
    line_checksum,
    names_in,
    names_taken_away,
    read_text,
)
from hookseal.runtime.session.record import Change

# How likely it is that the agent caused a finding.
UNRELATED, QUOTES_REMOVED_NAME, ON_CHANGED_LINE = range(3)
_MAX_DIFFS = 50
_QUOTED = r"[`'\"\u2018\u201c]([^\s`'\"\u2019\u201d]{1,200})[`'\"\u2019\u201d]|undefined: (\S+)"


class _Difference(NamedTuple):
    """How a file differs from a commit."""

    numbers: set[int]  # of the lines that are new
    added: list[str]
    removed: list[str]


class ChangedLines:
    """Knows a session's changes. It asks git about a file only when a finding needs that."""

    def __init__(self, changes: Iterable[Change], project: str, env: Mapping[str, str]) -> None:
        self.project = project
        self.env = env
        self.changes: dict[str, list[Change]] = {}
        for change in changes:  # a file that was changed later comes later
            file = relative(change.file, project)
            self.changes[file] = [*self.changes.pop(file, []), change]
        self._differences: dict[str, _Difference | None] = {}
        self._numbers: dict[str, set[int] | None] = {}
        self._removed_names: set[int] | None = None

    def likelihood(self, finding: Finding) -> int:
        """Return how likely it is that the agent caused a finding."""
        if not finding.file:  # it is about the project as a whole
            return ON_CHANGED_LINE
        if finding.file in self.changes:
            numbers = self._agents_lines(finding.file)
            if numbers is None or finding.line is None or finding.line in numbers:
                return ON_CHANGED_LINE
        if not self._all_removed_names().isdisjoint(map(checksum, _quoted_names(finding))):
            return QUOTES_REMOVED_NAME
        return UNRELATED

    def is_on_someone_elses_line(self, finding: Finding) -> bool:
        """Return whether a finding's line is uncommitted, and not the agent's."""
        if finding.file not in self.changes or self.likelihood(finding) == ON_CHANGED_LINE:
            return False
        difference = self._difference(finding.file)
        return difference is not None and finding.line in difference.numbers

    def quotes_touched_name(self, finding: Finding) -> bool:
        """Return whether a finding quotes a name from a changed line in the session's files."""
        quoted = _quoted_names(finding)
        for file in list(self.changes)[-_MAX_DIFFS:]:
            difference = self._difference(file)
            if difference and quoted & names_in([*difference.added, *difference.removed]):
                return True
        return False

    def _agents_lines(self, file: str) -> set[int] | None:
        """Return the numbers of the lines that the agent wrote in a file; None means all."""
        if file not in self._numbers:
            self._numbers[file] = self._find_agents_lines(file)
        return self._numbers[file]

    def _find_agents_lines(self, file: str) -> set[int] | None:
        difference = self._difference(file)
        uncommitted = difference.numbers if difference else None
        text = read_text(os.path.join(self.project, file))
        known = [change.lines for change in self.changes[file] if change.lines is not None]
        if text is None or len(known) < len(self.changes[file]):
            return uncommitted

        written = {line for lines in known for line in lines}
        checksums = [line_checksum(line) for line in text.split("\n")]
        numbers = {number for number, each in enumerate(checksums, 1) if each in written}
        if not set(checksums) >= written:
            return uncommitted  # a formatter, or a later edit, has rewritten some of them
        return numbers if uncommitted is None else numbers & uncommitted

    def _all_removed_names(self) -> set[int]:
        if self._removed_names is None:
            self._removed_names = set()
            for file, changes in list(self.changes.items())[-_MAX_DIFFS:]:
                for change in changes:
                    self._removed_names.update(self._names_removed_by(change, file))
                if not changes[-1].written:  # other files import it by its name
                    self._removed_names.add(checksum(os.path.basename(file).partition(".")[0]))
        return self._removed_names

    def _names_removed_by(self, change: Change, file: str) -> Iterable[int]:
        if change.removed_names is not None:
            return change.removed_names
        difference = self._difference(file)
        if difference is None:
            return ()
        return map(checksum, names_taken_away(difference.removed, difference.added))

    def _difference(self, file: str) -> _Difference | None:
        """Return how a file has changed, or None if git has no earlier version or fails."""
        if file not in self._differences:
            try:
                self._differences[file] = self._ask_git(file)
            except GitError:
                self._differences[file] = None
        return self._differences[file]

    def _ask_git(self, file: str) -> _Difference | None:
        path = os.path.join(self.project, file)
        folder = os.path.dirname(path)
        checkout = checkout_of(folder if os.path.isdir(folder) else self.project, self.env)
        own = checkout_of(self.project, self.env)
        if checkout is None:
            return None
        is_in_submodule = own is None or own.root != checkout.root
        base = "HEAD" if is_in_submodule else self.changes[file][0].head
        if not base:
            return None
        name = os.path.relpath(path, checkout.folder)
        options = ("--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--text", "-U0")
        patch = checkout.run("diff", *options, "--inter-hunk-context=0", base, "--", name)
        if not patch and not checkout.run("ls-files", "--", name):
            return None
        return _read_patch(patch)


def _read_patch(patch: str) -> _Difference:
    difference = _Difference(set(), [], [])
    is_in_hunk = False
    for line in patch.split("\n"):
        if hunk := re.match(r"@@ \S+ \+(\d+)(?:,(\d+))? @@", line):
            first, count = int(hunk[1]), int(hunk[2] or 1)
            difference.numbers.update(range(first, first + count))
            is_in_hunk = True
        elif is_in_hunk and line.startswith("+"):
            difference.added.append(line[1:])
        elif is_in_hunk and line.startswith("-"):
            difference.removed.append(line[1:])
    return difference


def _quoted_names(finding: Finding) -> set[str]:
    quoted = " ".join(one or other for one, other in re.findall(_QUOTED, finding.message))
    return set(re.findall(NAME, quoted))
