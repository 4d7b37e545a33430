"""What the readers of test runners share.

A reader gets the whole output, and returns the tests that its runner says have failed: none, if
the output is another runner's. It raises UnexplainedError if its runner failed in any other way.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Failure(NamedTuple):
    """A failed test. Its `file` and `name` are the same however it fails."""

    file: str  # empty if the runner names a file only where an assertion is
    name: str
    why: str = ""
    line: int | None = None


class UnexplainedError(Exception):
    """The failed tests that can be named are not all that is wrong with the run."""


def sections(heading: str, text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Yield each line that matches `heading`, with the text up to the next one."""
    previous = None
    for match in re.finditer(f"(?m)^(?:{heading})$", text):
        if previous:
            yield previous, text[previous.end() + 1 : match.start()]
        previous = match
    if previous:
        yield previous, text[previous.end() + 1 :]


def before(start: str, text: str) -> str:
    """Return the text above the first line that has this start."""
    return re.split(f"(?m)^(?:{start})", text, maxsplit=1)[0]


def has_line(start: str, text: str) -> bool:
    return re.search(f"(?m)^(?:{start})", text) is not None


def line_in(file: str, trace: str) -> int | None:
    """Return the first line of a file that a trace names."""
    _, found, rest = trace.partition(f"{file.removeprefix('./')}:")
    number = re.match(r"[0-9]{1,9}", rest) if found else None
    return int(number[0]) if number else None


def all_counted(failures: Sequence[Failure], count: int) -> list[Failure]:
    """Return the failures without repeats, if they are as many as the runner has counted."""
    if len(failures) < count:
        raise UnexplainedError
    distinct: dict[tuple[str, str], Failure] = {}
    for each in failures:
        distinct.setdefault((each.file, each.name), each)
    return list(distinct.values() if len(distinct) >= count else failures)
