"""Running a tool's checks over the whole project, for the baseline and the gate."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from hookseal.adapters.calls import Call
from hookseal.adapters.folders import relative
from hookseal.runtime.answers import crash_of, has_crashed, reading_of
from hookseal.runtime.arguments import Check
from hookseal.runtime.command import needs_shell, words_of
from hookseal.runtime.findings import Reading, merge
from hookseal.runtime.runner import Runner, needs_files, select
from hookseal.runtime.worktree import all_files


class Scan(NamedTuple):
    """What the scans that worked have found, and why each of the others is left out."""

    reading: Reading
    crashes: tuple[str, ...]
    finished: int


def can_scan(check: Check) -> bool:
    """Whether a check on edited files has a way to check the whole project."""
    if check.scan is None:
        return False
    return bool(check.scan) or check.protocol == Check.protocol


def scan(runner: Runner, checks: Iterable[Check], call: Call) -> Scan:
    readings, crashes = [], []
    files = list(filter(os.path.isfile, all_files(call.project, runner.environment(call.project))))
    for check in map(_as_scan, checks):
        chosen = select(check, files, call.project)
        whole = call._replace(event="post_tool", tool="file_edit", files=tuple(chosen))
        if needs_files(check) and not chosen:
            readings.append(Reading())
            continue
        result = next(runner.results(check, whole, ["."]))
        reading = reading_of(
            check, result, call.project, [relative(f, call.project) for f in chosen]
        )
        silent = result.code and reading.text and not reading.findings and reading.score is None
        empty = result.code and not (result.stdout or result.stderr)
        if has_crashed(result) or silent or empty:
            crashes.append(f"the scan `{check.label}` {crash_of(result)}")
        elif result.was_cut:
            crashes.append(f"the scan `{check.label}` printed more than can be read")
        else:
            readings.append(reading)
    return Scan(merge(readings), tuple(crashes), len(readings))


def _as_scan(check: Check) -> Check:
    if not check.scan:
        return check
    shell = check.scan if needs_shell(check.scan) else ""
    own = {"shell": shell, "words": () if shell else words_of(check.scan), "handler": ""}
    return check.but(**own, protocol=Check.protocol)
