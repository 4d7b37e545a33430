"""Which of the files that a session changed a check is given."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from hookseal.adapters.calls import Call
from hookseal.adapters.folders import find_root, home_folder, relative
from hookseal.runtime.process.runner import select

if TYPE_CHECKING:
    from hookseal.runtime.arguments import Check, Invocation
    from hookseal.runtime.session.record import Change

_MAX_SEARCHED = 4 * 1024 * 1024


class FileChoice:
    def __init__(self, invocation: Invocation, call: Call, env: Mapping[str, str]) -> None:
        self.is_for_any_project = invocation.is_for_any_project
        self.call = call
        self.home = home_folder(env)

    def after_edit(self, check: Check, changes: Iterable[Change]) -> list[str]:
        if check.protocol == "claude":  # it gets what Claude Code would give it
            files = [change.file for change in changes if os.path.isfile(change.file)]
            return select(check, files, self.call.project)
        changes = [change for change in changes if self._is_ours_to_check(change.file)]
        return self._existing(check, changes, may_rewrite=check.is_formatter)

    def at_stop(self, check: Check, changes: Iterable[Change]) -> list[str]:
        # Without {files}, `scan = false` only keeps a test runner out of the baseline.
        may_rewrite = check.is_formatter and check.names_files
        return self._existing(check, self.in_project(changes), may_rewrite)

    def in_project(self, changes: Iterable[Change]) -> list[Change]:
        return [change for change in changes if _is_in(change.file, self.call.project)]

    def _existing(self, check: Check, changes: list[Change], may_rewrite: bool) -> list[str]:
        # A file that the agent did not name may be a lock file, or generated code.
        files = [change.file for change in changes if change.is_named or not may_rewrite]
        chosen = select(check, filter(os.path.isfile, files), self.call.project)
        return [file for file in chosen if not (may_rewrite and _has_merge_conflict(file))]

    def _is_ours_to_check(self, file: str) -> bool:
        if _is_in(file, self.call.project):
            return True
        if not self.is_for_any_project:
            return False
        return _is_in(file, self.call.cwd) or bool(find_root(os.path.dirname(file), self.home))


def _is_in(file: str, folder: str) -> bool:
    return not os.path.isabs(relative(file, folder))


def _has_merge_conflict(file: str) -> bool:
    try:
        with open(file, "rb") as stream:
            text = b"\n" + stream.read(_MAX_SEARCHED).removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return False
    return b"\n<<<<<<< " in text and (b"\n>>>>>>> " in text or b"\n=======" in text)
