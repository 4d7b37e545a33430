"""Telling the model what a check has changed in its files, or would have changed."""

import difflib
from collections.abc import Mapping

from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.blame.lines import Hunk, lines_of
from hookseal.runtime.request import Job

_MAX_DIFF = 1500  # characters, for all the files of one check


def note_on_kept(
    result: CheckResult, files: Mapping[str, tuple[bytes | None, bytes | None]]
) -> str:
    """Return a short rewrite as a diff. A longer one gets the advice to read the file."""
    if not files:
        return ""
    names = ", ".join(map(result.job.name_of, files))[:2000]
    diff = ""
    for file, contents in files.items():
        diff += _diff(result.job, file, *contents)
        if not 0 < len(diff) <= _MAX_DIFF:
            return f"{_subject(result)} changed {names}. Read again before you edit."
    return f"{_subject(result)} changed {names}:\n{diff}".rstrip("\n")


def note_on_put_back(
    result: CheckResult, files: Mapping[str, tuple[bytes, bytes | None, list[Hunk]]]
) -> str:
    """Return some hunks of a rewrite that was undone. Each file has its two contents first."""
    parts = []
    for file, (before, after, hunks) in files.items():
        old, new = _texts(before), _texts(after)
        for hunk in hunks:
            parts.append(f"@@ {result.job.name_of(file)}:{hunk.old.start + 1}")
            parts += [f"-{old[index]}" for index in hunk.old]
            parts += [f"+{new[index]}" for index in hunk.new]
    diff = "\n".join(parts)
    if not diff or len(diff) > _MAX_DIFF:
        return ""
    undone = f"{_subject(result)} was undone, as it changed more than your work."
    return f"{undone} On your lines it wants:\n{diff}"


def _subject(result: CheckResult) -> str:
    return f"{result.job.request.entry.name}: `{result.label}`"


def _diff(job: Job, file: str, before: bytes | None, after: bytes | None) -> str:
    name = job.name_of(file)
    lines = difflib.unified_diff(_texts(before), _texts(after), name, name, n=1, lineterm="")
    return "".join(f"{line}\n" for line in lines)


def _texts(content: bytes | None) -> list[str]:
    return [line.decode(errors="replace") for line in lines_of(content)]
