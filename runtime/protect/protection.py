"""Protecting a project's files while checks run on files that nobody named."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from hookseal.adapters.folders import relative
from hookseal.runtime.arguments import Check
from hookseal.runtime.process.runner import Runner, select
from hookseal.runtime.project.git import GitError
from hookseal.runtime.protect.kept_copies import KeptCopies
from hookseal.runtime.protect.snapshot import earlier_contents, take_snapshot

if TYPE_CHECKING:
    from hookseal.runtime.protect.put_back import ChangedFile

_MAX_NAMED = 5


class Damage(NamedTuple):
    """What happened to the project's files while the checks ran, in words for a person."""

    by_check: dict[str, str]  # for the label of each check that rewrote files, what it did
    notes: list[str]  # about the files that were named, or that someone else changed


class Protection:
    """Keeps the uncommitted content before checks run, and undoes their rewrites afterwards.

    The copies are on disk from the start, so they outlive a run that is killed.
    """

    def __init__(self, runner: Runner, checks: Sequence[Check], project: str) -> None:
        self.runner = runner
        self.project = project
        self.checks = checks
        self.first_run = len(runner.runs)
        self.snapshot = take_snapshot(project, runner.environment(project), self._meant_for)
        self.kept = KeptCopies(project, runner.env)
        with suppress(OSError):  # the snapshot still has them
            for file, content in self.snapshot.contents.items():
                self.kept.keep(file, content)

    def _meant_for(self, files: Iterable[str]) -> list[str]:
        files = list(files)
        narrow = [check for check in self.checks if check.files]
        return [file for check in narrow for file in select(check, files, self.project)]

    def finish(self, named: Sequence[str] = ()) -> Damage:
        """Put back what the checks rewrote. A rewrite of a file that a person `named` stays."""
        try:
            earlier = earlier_contents(self.snapshot)
        except GitError as error:
            return Damage({}, [f"{error}, so the uncommitted files stay in {self.kept.folder}"])
        for file in self.snapshot.contents.keys() - earlier.keys():
            self.kept.discard(file)
        notes = self._keep_named({file: earlier.pop(file) for file in named if file in earlier})
        if not earlier:
            return Damage({}, notes)
        from hookseal.runtime.protect.put_back import FinishedRun, put_back

        runs = [FinishedRun(*run) for run in self.runner.runs[self.first_run :]]
        changed = put_back(earlier, runs, self.runner, self.kept)
        if others := [each for each in changed if not each.writers]:
            notes.append(
                f"{self._names(others)} changed while the checks ran. {self._fate(others)}"
            )
        labels = dict.fromkeys(check.label for each in changed for check in each.writers)
        return Damage({label: self._what_it_did(label, changed) for label in labels}, notes)

    def _keep_named(self, earlier: dict[str, bytes]) -> list[str]:
        """Say where the earlier content of named files is, unless git has it."""
        files = [file for file in earlier if file in self.snapshot.contents]
        return [
            f"{relative(file, self.project)} as it was is kept in {self.kept.path_for(file)}"
            for file in files
        ]

    def _what_it_did(self, label: str, changed: Sequence[ChangedFile]) -> str:
        its_own = [each for each in changed if label in (check.label for check in each.writers)]
        put_back = [each for each in its_own if each.is_put_back]
        left = [each for each in its_own if not each.is_put_back]
        sentences = [
            f"rewrote {self._names(files)}. {self._fate(files)}"
            for files in (put_back, left)
            if files
        ]
        return " It also ".join(sentences)

    def _names(self, files: Sequence[ChangedFile]) -> str:
        names = sorted(relative(each.file, self.project) for each in files)
        more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
        return ", ".join(names[:_MAX_NAMED]) + more

    def _fate(self, files: Sequence[ChangedFile]) -> str:
        """Say which version these files have now, and where the other one is."""
        where = f"is kept in {files[0].copy if len(files) == 1 else self.kept.folder}"
        if not all(each.copy for each in files):
            where = f"could not be written to {self.kept.folder}"
        if files[0].is_put_back:
            return f"The earlier content is back, and the rewrite {where}"
        return f"The new content stays, since a person may have saved it, and the earlier {where}"
