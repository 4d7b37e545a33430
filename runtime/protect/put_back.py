"""Putting back what a check rewrote, without undoing what a person saved meanwhile."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from hookseal.adapters.folders import is_inside
from hookseal.runtime.answers.read import could_not_run, has_crashed
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.arguments import Check
from hookseal.runtime.process.folders import fitting_files
from hookseal.runtime.protect.kept_copies import KeptCopies
from hookseal.runtime.protect.scratch import scratch_folder
from hookseal.runtime.protect.snapshot import content_of
from hookseal.runtime.protect.writers import without_writing
from hookseal.runtime.request import Job


class ChangedFile(NamedTuple):
    """A file that changed while checks ran. With no writer and no suspect, a person changed it."""

    file: str
    writers: list[Check]  # the checks that rewrite it
    suspects: list[Check]  # if there are no writers: the checks of which that is not known
    is_put_back: bool
    copy: str  # where the version that lost is kept; empty if it could not be written


class _Repetition(NamedTuple):
    """What the checks did when they ran again, on the earlier content in a scratch folder."""

    writers: dict[str, list[Check]]  # for each file that changed there
    contents: dict[str, bytes | None]
    unrepeatable: list[Check]


def put_back(
    earlier: Mapping[str, bytes], results: Sequence[CheckResult], kept: KeptCopies
) -> list[ChangedFile]:
    """Give each changed file its earlier content again, if the checks are what changed it.

    That is so if the checks, repeated on the earlier content in a scratch folder, give exactly what
    the file holds now; or if one of them is a known formatter that chooses its own files. Any
    other file stays as it is. Either way, the version that loses is kept.
    """
    ran = [each for each in results if each.status not in ("skipped", "matched")]
    present = {file: content_of(file) for file in earlier}
    again = _repeat(ran, earlier)
    changed = []
    for file, content in earlier.items():
        formatters = [each.job.check for each in ran if _formats_unasked(each.job, file)]
        is_explained = file in again.writers and again.contents[file] == present[file]
        is_put_back = bool(formatters) or is_explained
        # The rewrite is kept first, in case it holds more than the check's work.
        copy = _keep(kept, file, (present[file] or b"") if is_put_back else content)
        if is_put_back and not restore(file, present[file], content):
            is_put_back, copy = False, _keep(kept, file, content)
        writers = again.writers.get(file) or formatters
        suspects = [
            each for each in again.unrepeatable if fitting_files(each, [file], kept.project)
        ]
        changed.append(ChangedFile(file, writers, [] if writers else suspects, is_put_back, copy))
    return changed


def _repeat(results: Sequence[CheckResult], earlier: Mapping[str, bytes]) -> _Repetition:
    again = _Repetition({}, {}, [])
    if not results:
        return again
    request = results[0].job.request
    with suppress(OSError), scratch_folder(request.call.project, earlier, request.env) as scratch:
        again.contents.update({f: earlier[f] for f in earlier if is_inside(f, scratch.root)})
        for result in results:
            job = result.job
            fails_here = [could_not_run(job, p) or has_crashed(p) for p in scratch.run(job)]
            if any(fails_here) and not result.crash:
                again.unrepeatable.append(job.check)
            for file, before in again.contents.items():
                again.contents[file] = content_of(scratch.path_of(file))
                if again.contents[file] != before:
                    again.writers.setdefault(file, []).append(job.check)
    return again


def _formats_unasked(job: Job, file: str) -> bool:
    """Return whether the job ran a formatter, such as `cargo fmt`, that is given no files."""
    check = job.check
    if check.names_files or not fitting_files(check, [file], job.call.project):
        return False
    return without_writing(check) is None


def _keep(kept: KeptCopies, file: str, content: bytes) -> str:
    try:
        return kept.keep(file, content)
    except OSError:
        return ""


def restore(file: str, expected: bytes | None, content: bytes) -> bool:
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
