"""How an entry with no mark chooses its files: as the first release did, with no record.

After a tool that names no file, and at a stop, they are all the files that git calls changed. A
command line that someone wrote for the generic bridge has no mark either.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from hookseal.adapters.calls import EDITS, STOP_EVENTS, Call
from hookseal.adapters.folders import state_folder
from hookseal.runtime.process.runner import select
from hookseal.runtime.session import state as run_state

if TYPE_CHECKING:
    from hookseal.runtime.arguments import Check, Invocation

_AFTER = ("post_tool", "post_tool_failure", *STOP_EVENTS)


class UnrecordedFiles:
    """Chooses files for the checks of one entry. `notices` says what went wrong."""

    def __init__(self, invocation: Invocation, call: Call, env: Mapping[str, str]) -> None:
        self.invocation = invocation
        self.call = call
        self.env = env
        self.notices: list[str] = []

    def files_for(self, check: Check, call: Call, event: str) -> list[str] | None:
        """The files to run a check on, which may be none; None if it is not to run."""
        files = list(call.files) if call.tool else []
        is_about_files = check.needs_files or (event in _AFTER and call.tool in EDITS)
        if event in _AFTER and is_about_files:
            files = [file for file in files or self._dirty_files() if os.path.isfile(file)]
        chosen = select(check, files, call.project)
        had_files = bool(files) or (is_about_files and bool(call.files))
        if not chosen and (check.needs_files or had_files):
            return None
        return chosen

    def note_edited_files(self) -> None:
        """For an agent that gets its findings at a later event."""
        files: Sequence[str] = self.call.files
        if not files and self.call.event in _AFTER:
            files = self._dirty_files()
        lines = "".join(json.dumps(file) + "\n" for file in files)
        if not run_state.write(self._noted_path(), lines, append=True):
            folder = state_folder(self.env)
            self._notice(f"{folder} cannot be written, so this edit will not be checked.")

    def take_noted_files(self) -> list[str]:
        from hookseal.runtime.session.file import forget_old_sessions

        taken = f"{self._noted_path()}.{os.getpid()}"
        try:
            os.rename(self._noted_path(), taken)
            with open(taken, encoding="utf-8") as file:
                files = [json.loads(line) for line in file]
        except (OSError, ValueError):
            files = []
        run_state.remove(taken)
        forget_old_sessions(os.path.dirname(taken))
        if not self.call.tool:  # a stop's payload may list the files itself
            files += self.call.files
        return files

    def _noted_path(self) -> str:
        entry, key = self.invocation, run_state.session_key(self.call)
        name = f"{entry.name}.{entry.agent}.{entry.scope}.{key}.files"
        return os.path.join(state_folder(self.env), "sessions", name)

    def _dirty_files(self) -> list[str]:
        from hookseal.runtime.project.git import GitError, checkout_of

        checkout = checkout_of(self.call.project, self.env)
        try:
            return checkout.status().dirty if checkout else []
        except GitError as error:
            self._notice(f"{error}, so no file is known to have changed.")
            return []

    def _notice(self, text: str) -> None:
        self.notices.append(f"{self.invocation.name}: {text}")
