"""Putting back what a check rewrote, without undoing what a person saved meanwhile."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from hookseal.adapters.calls import Call
from hookseal.runtime.arguments import Check
from hookseal.runtime.process.runner import Runner, select
from hookseal.runtime.protect.kept_copies import KeptCopies
from hookseal.runtime.protect.scratch import scratch_folder
from hookseal.runtime.protect.snapshot import content_of
from hookseal.runtime.protect.writers import without_writing


class FinishedRun(NamedTuple):
    """A run of a check, with what it takes to repeat it."""

    check: Check
    call: Call
    is_scan: bool


class ChangedFile(NamedTuple):
    file: str
    writers: list[Check]  # the checks that rewrite it; none if someone else changed it
    is_put_back: bool
    copy: str  # where the version that lost is kept; empty if it could not be written


def put_back(
    earlier: Mapping[str, bytes], runs: Sequence[FinishedRun], runner: Runner, kept: KeptCopies
) -> list[ChangedFile]:
    """Give each changed file its earlier content again, if these runs are what changed it.

    That is so if the runs, repeated on the earlier content in a scratch folder, give exactly what
    the file holds now; or if one of them is a known formatter that chooses its own files. Any
    other file stays as it is. Either way, the version that loses is kept.
    """
    present = {file: content_of(file) for file in earlier}
    writers, rewritten = _repeat(runs, earlier, runner, kept.project)
    changed = []
    for file, content in earlier.items():
        formatters = [run.check for run in runs if _formats_unasked(run, file)]
        is_explained = file in rewritten and rewritten[file] == present[file]
        is_put_back = bool(formatters) or is_explained
        # The rewrite is kept first, in case it holds more than the check's work.
        copy = _keep(kept, file, (present[file] or b"") if is_put_back else content)
        if is_put_back and not _restore(file, present[file], content):
            is_put_back, copy = False, _keep(kept, file, content)
        changed.append(ChangedFile(file, writers.get(file) or formatters, is_put_back, copy))
    return changed


def _repeat(
    runs: Sequence[FinishedRun], earlier: Mapping[str, bytes], runner: Runner, project: str
) -> tuple[dict[str, list[Check]], dict[str, bytes | None]]:
    """Return which checks change each file in a scratch folder, and what they make of it."""
    writers: dict[str, list[Check]] = {}
    contents: dict[str, bytes | None] = dict(earlier)
    with suppress(OSError), scratch_folder(project, earlier, runner.env) as scratch:
        for check, call, is_scan in runs:
            scratch.run(runner, check, call, is_scan)
            for file, before in contents.items():
                contents[file] = content_of(scratch.path_of(file))
                if contents[file] != before:
                    writers.setdefault(file, []).append(check)
    return writers, {file: contents[file] for file in writers}


def _formats_unasked(run: FinishedRun, file: str) -> bool:
    """Return whether the run was of a formatter, such as `cargo fmt`, that is given no files."""
    check = run.check
    if check.names_files or not select(check, [file], run.call.project):
        return False
    return without_writing(check) is None


def _keep(kept: KeptCopies, file: str, content: bytes) -> str:
    try:
        return kept.keep(file, content)
    except OSError:
        return ""


def _restore(file: str, expected: bytes | None, content: bytes) -> bool:
    """Write the content, unless the file has been saved again. Return whether it was written."""
    if content_of(file) != expected or os.path.islink(file):
        return False
    try:
        os.makedirs(os.path.dirname(file), exist_ok=True)
        with open(file, "wb") as stream:  # in place, which keeps its mode and its hard links
            stream.write(content)
    except OSError:
        return False
    return True
