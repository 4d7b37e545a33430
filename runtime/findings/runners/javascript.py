"""The failed tests of jest, vitest and `node --test`."""

import re

from hookseal.runtime.findings.runners.parts import (
    Failure,
    UnexplainedError,
    all_counted,
    before,
    has_line,
    line_in,
    sections,
)

_JEST_FILE = r" ?(?P<verdict>FAIL|PASS) ++(?P<place>[^\n]{1,1000}?)(?: \([0-9][^()\n]*+\))?"
_JEST_REPEATS = r"(?m)^Summary of all failing tests\n(?:(?!Test Suites: )[^\n]*+\n)*+"
_VITEST_TEST = r" FAIL  ++(?P<place>[^>\n]{1,1000}) > (?P<name>[^\n]++)"
_TAP_TEST = r" *+(?P<not>not )?ok [0-9]++(?: - )?(?P<name>[^\n]*+)"
_TAP_ERROR = r"(?m)^( ++)error: (?:\|-)?([^\n]*+(?:\n\1 [^\n]*+)*+)"
_SPEC_TEST = (
    r"(?:test at (?P<file>[^\n]{1,1000}):(?P<line>[0-9]{1,9}):[0-9]++\n)?"
    r"[✖⚠] (?P<name>[^\n]{1,2000}?)(?: \([0-9.]++ms\))?(?P<todo>(?<=ms\)) # [^\n]*+)?"
)


def read_jest(text: str) -> list[Failure]:
    if not has_line(r"Test Suites: ++[0-9]++ failed", text):
        return []
    if has_line("  ● Test suite failed to run", text):
        raise UnexplainedError
    failures = []
    for file, output in sections(_JEST_FILE, re.sub(_JEST_REPEATS, "", text)):
        if file["verdict"] == "FAIL":
            failures += [
                _failure(file["place"], test[1], before(r"[ >]++[0-9]++ \|| ++at |\S", body), body)
                for test, body in sections(r"  ● (\S[^\n]*+)", output)
                if test[1] != "Console"
            ]
    return all_counted(failures, _count(r"Tests: ++([0-9]{1,9}) failed", text))


def read_vitest(text: str) -> list[Failure]:
    if has_line(r"⎯++ (?:Failed Suites|Unhandled Error|Startup Error)", text):
        raise UnexplainedError
    failures, trace = [], ""
    # Tests that fail alike are listed together, above one trace.
    for test, body in reversed(list(sections(_VITEST_TEST, text))):
        trace = before("⎯", body) or trace
        failures.append(_failure(test["place"], test["name"], before(" \u276f ", trace), trace))
    return all_counted(failures[::-1], _count(r" ++Tests ++([0-9]{1,9}) failed", text))


def _failure(place: str, name: str, why: str, trace: str) -> Failure:
    """Return a failed test. `place` is its file, after the name of its project if there is one."""
    project, _, file = place.strip().rpartition(" ")
    if project := project.strip(" |"):
        name = f"{name} ({project})"
    return Failure(file, name, why, line_in(file, trace))


def _count(tally: str, text: str) -> int:
    return sum(map(int, re.findall(f"(?m)^{tally}", text)))


def read_node_tap(text: str) -> list[Failure]:
    """Return the failed tests in TAP, which `node --test` prints to a pipe before Node.js 23."""
    failures = []
    for test, body in sections(_TAP_TEST, text):
        if not test["not"] or " # TODO" in test["name"] or "Type: 'subtestsFailed'" in body:
            continue
        place = re.search(r"(?m)^ ++location: '([^\n]{1,1000}):([0-9]{1,9}):[0-9]++'$", body)
        error = re.search(_TAP_ERROR, body)
        # Only a whole file has an exit code.
        if not (place and error) or has_line(" ++exitCode: ", body):
            raise UnexplainedError
        failures.append(Failure(place[1], test["name"], error[2], int(place[2])))
    if failures and not has_line("# fail [0-9]", text):
        raise UnexplainedError
    return failures


def read_node_spec(text: str) -> list[Failure]:
    """Return the failed tests that the `spec` reporter of `node --test` lists at its end."""
    failures = []
    for _, listed in sections("✖ failing tests:", text):
        for test, body in sections(_SPEC_TEST, before(r"(?!test at |[✖⚠] )\S", listed)):
            if test["todo"]:
                continue
            if not test["file"] or body.strip() == "'test failed'":  # said of a whole file
                raise UnexplainedError
            failures.append(
                Failure(test["file"], test["name"], before(" ++at ", body), int(test["line"]))
            )
    if not failures and has_line("\u2139 fail [1-9]", text):
        raise UnexplainedError
    return failures
