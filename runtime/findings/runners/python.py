"""The failed tests of pytest and unittest."""

import re
from collections import defaultdict, deque

from hookseal.runtime.findings.runners.parts import (
    Failure,
    UnexplainedError,
    all_counted,
    before,
    has_line,
    line_in,
    sections,
)

_PART = r"=++ (?P<title>[^\n]{1,300}) =++"
_TEST = r"_++ (?!_ )(?:ERROR at \w++ of |\[doctest\] )?(?P<title>[^\n]{1,2000}) _++"
_LISTED = (
    r"(?m)^(?:FAILED|ERROR|SUBFAILED(?P<subtest>[\[(][^\n]{0,300}?[\])])) "
    r"(?P<file>[^\s:(\[][^:\n]{0,500}+)::(?P<name>[^\s\[]++(?:\[[^\n]{0,2000}?\](?= - |$))?)"
    r"(?: - (?P<why>[^\n]*+))?$"
)
_TALLY = (
    r"(?m)^(?:=++ )?((?:[0-9]{1,9} [a-z ]{1,30}, ){0,12}[0-9]{1,9} [a-z ]{1,30}) in [0-9.]++ ?s"
)
_BROKEN_RUN = (
    r"_++ ERROR collecting |INTERNALERROR>|!++ (?![^\n]{0,40}stopping after [0-9])[^\n]*!$"
)
_TRACEBACK = "Traceback (most recent call last):"


def read_pytest(text: str) -> list[Failure]:
    """Return the tests in pytest's short summary, with the assertions from above it."""
    if has_line(_BROKEN_RUN, text):
        raise UnexplainedError
    parts: defaultdict[str, list[str]] = defaultdict(list)
    for heading, body in sections(_PART, text):
        parts[heading["title"]].append(body)
    summary = "".join(parts["short test summary info"])
    # With -qq there is no count to show that the summary leaves some out.
    for title, word in (("FAILURES", "FAILED"), ("ERRORS", "ERROR")):
        if parts[title] and not has_line(f"(?:SUB)?{word}", summary):
            raise UnexplainedError
    if has_line(r"ERROR [^\s:]++(?: - |$)", summary):  # a file that was not collected
        raise UnexplainedError

    traces: defaultdict[str, deque[str]] = defaultdict(deque)
    for heading, body in sections(_TEST, "".join([*parts["FAILURES"], *parts["ERRORS"]])):
        traces[heading["title"]].append(before(r"-++ Captured ", body))
    counts = re.findall(r"([0-9]++) (?:failed|error)", " ".join(re.findall(_TALLY, text)))
    # A script may pass on only the last lines, without the summary's heading.
    listed = re.finditer(_LISTED, text if counts and not summary else summary)
    failures = [_pytest_failure(each, traces) for each in listed]
    return all_counted(failures, sum(map(int, counts)))


def _pytest_failure(listed: re.Match[str], traces: dict[str, deque[str]]) -> Failure:
    name = " ".join(filter(None, (listed["name"], listed["subtest"])))
    path, bracket, parameters = name.partition("[")
    alike = traces.get(path.replace("::", ".") + bracket + parameters)
    trace = alike.popleft() if alike else ""
    marked = "\n".join(re.findall(r"(?m)^(?:>   |E   )[^\n]*+", trace))
    why = marked or _end_of_traceback(trace) or listed["why"] or ""
    return Failure(listed["file"], name, why, line_in(listed["file"], trace))


def read_unittest(text: str) -> list[Failure]:
    """Return the tests that unittest reports, by their dotted names."""
    tallies = " ".join(re.findall(r"(?m)^FAILED \(([\w =,]++)\)$", text))
    if not tallies:
        return []
    failures = []
    heading = r"(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S++) \(([\w.]++)\)([^\n]*+)"
    for match, body in sections(rf"={{70}}\n{heading}", text):
        method, place, subtest = match.groups()
        if place.startswith("unittest.loader."):  # a module that was not imported
            raise UnexplainedError
        name = f"{place.removesuffix(f'.{method}')}.{method}{subtest}"
        why = _end_of_traceback(before(r"-{70}\nRan [0-9]|Stdout:$|Stderr:$", body))
        failures.append(Failure("", name, why))
    counts = re.findall(
        r"(?<!expected )(?:failures|errors)=([0-9]{1,9})|successes=([0-9]{1,9})", tallies
    )
    return all_counted(failures, sum(int("".join(each)) for each in counts))


def _end_of_traceback(text: str) -> str:
    """Return the last frame of a traceback, and the exception."""
    trace = text.rpartition(_TRACEBACK)[2]
    last_frame = trace[max(trace.rfind('\n  File "'), 0) :]
    return re.sub(r"(?m)^(?: ++[~^]++|-{70})\n", "", last_frame)
