"""Reading a failed test run: as a finding for each test, or as text that keeps the assertions."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from hookseal.adapters.calls import Finding
from hookseal.formats.escapes import without_escapes
from hookseal.runtime.findings.reading import (
    MAX_DETAIL,
    MAX_FINDINGS,
    MAX_TEXT,
    Reading,
    plain_text,
    shorten,
    tidied,
)

FAILED_TEST = "failed-test"  # the rule of such a finding

# Text this short is passed on whole, even beside the findings of other checks.
_SHORT = 2000
_ROOM = 4000
_MAX_LINE = 250
_MAX_PASSAGES = 50_000
_EXCEPTION = r"[\w.]{0,80}(?:Error|Exception)\b[^\n]*+"
_DIFFERENCE = r"(?:\n\n?[-+? ] [^\n]*+){0,500}+"
_GO_EVENT = r'(?m)^\{"(?:Time|ImportPath)":"[^"\n]*+","Action":[^\n]*+\n?'
# How pytest, unittest, cargo, go, jest, vitest, mocha, rspec and TAP say that a test has failed.
_FAILED_TEST = (
    r"(?m)^(?:=*+ ?[0-9]++ failed\b|=++ (?:FAILURES|ERRORS) =|FAILED \([\w ]++=[0-9]|FAILED \S+::"
    r"|!++ Interrupted: [0-9]|test result: FAILED|error: test failed, to rerun"
    r"|[ \t]*+--- FAIL: |FAIL\t\S++\t[0-9]|\{[^\n]{0,60}\"Action\":\"fail\",[^\n]{1,300}\"Test\":"
    r"| *+(?:Tests|Test Suites|Test Files):? ++[0-9]++ failed|⎯++ Unhandled Errors"
    r"| ++[0-9]++ failing\r?$|[0-9]++ examples?, [1-9][0-9]*+ failures?|not ok [0-9]"
    r"|\u2139 fail [1-9])"
)
# How a run says that more is wrong than the tests that we can name.
_OTHER_FAILURE = (
    # Too little coverage, in pytest, jest, vitest and node
    r"(?m)^(?:FAIL Required test coverage|Jest: [^\n]{0,300}threshold|ERROR: Coverage "
    r"|[#\u2139] Error: (?:[0-9.]++% \w++ coverage"
    # An error outside any test, in node
    r"|[^\n]{0,1000}asynchronous activity after the test ended)"
    # The tests of mocha and rspec
    r"| ++[0-9]++ failing$|[0-9]++ examples?, [1-9][0-9]*+ failures?"
    # ruff, mypy, pyright, tsc and eslint in the same command
    r"|Found [1-9][0-9]*+ errors?\b|[1-9][0-9]*+ errors?, [0-9]++ warnings?"
    r"|\S++ (?:- )?error TS[0-9]|✖ [0-9]++ problems? \([1-9])"
)
# Passages that name a failed test or say what was wrong. Each starts a line.
_PASSAGES = (
    # pytest
    r"_{3,}+ \S[^\n]*+|>   [^\n]*+|E   [^\n]*+(?:\nE [^\n]*+){0,500}+",
    r"(?:FAILED|ERROR) \S{1,300}\.py\b[^\n]*+",
    # unittest, and the end of a traceback
    rf"(?:FAIL|ERROR): \w++ \([^\n]*+|AssertionError\b[^\n]*+{_DIFFERENCE}",
    rf"    [^\n]*+\n{_EXCEPTION}{_DIFFERENCE}",
    # cargo
    r"thread '[^\n]{1,300} panicked at [^\n]*+(?:\n(?!note: |stack backtrace)[^\n]++){0,8}+",
    # go, with what the test logged. With -v that comes first, for tests that pass too
    r" *+--- FAIL: [^\n]*+(?:\n    (?! *+--- )[^\n]*+)*+|panic: [^\n]*+",
    r"=== (?:RUN|CONT|NAME) ++(?P<go_test>\S++)(?:\n(?! *+--- |=== |panic: )[^\n]*+)++",
    # jest and vitest
    r"  ● (?!Console)[^\n]*+(?:\n\n?    (?! *+(?:[0-9]*+ \||at ))[^\n]*+){0,500}+",
    r" FAIL  [^\n]*+(?:\n\n?(?!⎯| FAIL  | ++[0-9]*+\|)[^\n]++){0,500}+",
    # mocha, rspec and TAP
    r" ++(?:AssertionError|Failure/Error:|expected:|actual:|got:)[^\n]*+|not ok [0-9][^\n]*+",
)


def is_test_report(stdout: str, stderr: str) -> bool:
    """Return whether a test runner says in either stream that a test has failed."""
    return any(re.search(_FAILED_TEST, without_escapes(text)) for text in (stdout, stderr))


def read_test_run(stdout: str, stderr: str, project: str) -> Reading:
    """Return a finding for each failed test, with its name as message and its assertion as detail.

    If anything else went wrong too, such as a build, the reading has only text. Text is never
    compared with an earlier run, so such a run cannot pass for one with only known failures.
    """
    whole = _as_one_text(stdout, stderr)
    return Reading(tidied(_failed_tests(whole), project), _with_excerpt(whole))


def _failed_tests(text: str) -> list[Finding]:
    from hookseal.runtime.findings.runners import go, javascript, python, rust
    from hookseal.runtime.findings.runners.parts import UnexplainedError

    readers = (
        python.read_pytest,
        python.read_unittest,
        go.read_go_test,
        rust.read_cargo_test,
        javascript.read_jest,
        javascript.read_vitest,
        javascript.read_node_tap,
        javascript.read_node_spec,
    )
    try:
        failures = [failure for read in readers for failure in read(text)]
    except UnexplainedError:
        return []
    if len(failures) > MAX_FINDINGS or re.search(_OTHER_FAILURE, text):
        return []
    return [
        Finding(each.file, each.line, FAILED_TEST, each.name, detail=_as_detail(each.why))
        for each in failures
    ]


def _as_detail(why: str) -> str:
    """Return an assertion without its indentation and blank lines, and short enough to show."""
    lines = [line for line in shorten(why, 100_000).split("\n") if line.strip()]
    margin = min((len(line) - len(line.lstrip()) for line in lines), default=0)
    return shorten(_abridged("\n".join(line[margin:] for line in lines)), MAX_DETAIL)


def _as_one_text(stdout: str, stderr: str) -> str:
    """Return both streams, with the events of `go test -json` as the output of each package."""
    whole = "\n".join(filter(None, (plain_text(each).strip("\n") for each in (stdout, stderr))))
    by_package: dict[str, list[str]] = {}

    def take_out(line: re.Match[str]) -> str:
        try:
            event = json.loads(line[0])
        except (ValueError, RecursionError):
            return line[0]
        by_package.setdefault(str(event.get("Package")), []).append(str(event.get("Output", "")))
        return ""

    rest = re.sub(_GO_EVENT, take_out, whole)
    return "".join([*map("".join, by_package.values()), rest]).rstrip()


def _with_excerpt(whole: str) -> str:
    """Return a report. A long one loses its middle, so the lines about its failures go in front."""
    if len(whole) <= _SHORT:
        return whole
    excerpt = _excerpt(whole)
    if not excerpt:
        return shorten(whole, MAX_TEXT)
    lead = f"{excerpt}\n\nThe lines above are from this output:\n"
    return lead + shorten(whole, MAX_TEXT - len(lead))


def _excerpt(text: str) -> str:
    """Return the passages about the first failures, as many as there is room for."""
    kept: list[str] = []
    room = _ROOM
    for passage in map(_abridged, _passages(text)):
        if passage in kept:
            continue
        kept.append(passage[:room])
        room -= len(passage) + 1
        if room <= 0:
            break
    return "\n".join(kept)


def _passages(text: str) -> Iterator[str]:
    """Yield each passage that names a failed test or says what was wrong."""
    verdicts = islice(re.finditer(r"--- FAIL: (\S++)", text), _MAX_PASSAGES)
    failed_in_go = {verdict[1] for verdict in verdicts}
    for match in islice(re.finditer(f"(?m)^(?:{'|'.join(_PASSAGES)})", text), _MAX_PASSAGES):
        if not match["go_test"] or match["go_test"] in failed_in_go:
            yield shorten(match[0], 100_000)


def _abridged(passage: str) -> str:
    """Return a long passage's first and last lines, and the lines that its diff marks."""
    lines = [line.rstrip() for line in passage.split("\n") if line]
    if len(lines) > 14:
        marked = [line for line in lines[5:-5] if re.match(r"E? *+[-+] ", line)]
        lines = [*lines[:5], "...", *marked[:8], *lines[-5:]]
    return "\n".join(shorten(line, _MAX_LINE) for line in lines)
