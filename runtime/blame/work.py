"""The session's work in one project: its files, and their content before and now."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from hookseal.adapters.calls import Finding
from hookseal.adapters.folders import relative
from hookseal.runtime.blame.lines import added_lines
from hookseal.runtime.blame.tally import Tally
from hookseal.runtime.session.tracker import Tracker


class Earlier(NamedTuple):
    """What a check found before the session's work, with each file under its present name."""

    findings: Tally
    lost: Counter[str]  # by kind: what changed files no longer have, and so may only have moved
    unjudged_rules: Collection[str] = ()  # the rules of which nothing is known
    doubtful: Tally = Counter()  # later findings that the agent or someone else may have caused
    hiding: Tally = Counter()  # the findings, such as syntax errors, that may have hidden others


class Work:
    """The files that differ by the session's work. It names them from the project's root."""

    def __init__(self, tracker: Tracker) -> None:
        self.tracker = tracker
        self.project = tracker.call.project
        recorded = list(dict.fromkeys(change.file for change in tracker.record.changes()))
        own = tracker.own_versions(recorded)
        # The path and the present version of each file, the one that was changed last at the end.
        self.paths = {self.name_of(file): file for file in recorded if file in own}
        self.versions = {name: own[path] for name, path in self.paths.items()}
        self.new_names = {
            self.name_of(version.earlier_name): name
            for name, version in self.versions.items()
            if version.earlier_name
        }
        self._added: dict[str, set[int] | None] = {}

    def name_of(self, path: str) -> str:
        return relative(path, self.project)

    @cached_property
    def earlier(self) -> dict[str, bytes | None]:
        """Each file's earlier content, if that is known. None means that the file is new."""
        own = {path: self.versions[name] for name, path in self.paths.items()}
        return {self.name_of(p): each for p, each in self.tracker.earlier_contents(own).items()}

    def present(self, name: str) -> bytes | None:
        return self.tracker.contents.get(self.versions[name].id)

    def lines_written(self, name: str) -> set[int] | None:
        """Return the numbers of the lines that the session wrote in a file; None if not known."""
        if name not in self.paths:
            return set()
        if name not in self._added:
            is_known = name in self.earlier
            self._added[name] = (
                added_lines(self.earlier[name], self.present(name)) if is_known else None
            )
        return self._added[name]

    def is_on_own_line(self, finding: Finding) -> bool:
        """Return whether a finding is on a line, or about a whole file, that the session wrote."""
        if finding.file not in self.paths:
            return False
        lines = self.lines_written(finding.file)
        return lines is None or finding.line is None or finding.line in lines
