"""The failed tests of `go test`."""

import re
from collections import defaultdict

from hookseal.runtime.findings.runners.parts import (
    Failure,
    UnexplainedError,
    before,
    has_line,
    sections,
)

_END_OF_PACKAGE = r"(?m)^(ok  |FAIL|\?   )\t(\S++)([^\n]*+)"
_TEST = r"(?:=== [A-Z]++ ++| *+--- (?P<verdict>[A-Z]++): )(?P<name>\S++)[^\n]*+"
# A package's tests ran to their end, or a panic ended them in the test that is named.
_FINISHED = r"FAIL$|panic: [^\n]*\[recovered"


def read_go_test(text: str) -> list[Failure]:
    """Return the failed tests, each named with its package."""
    failures, start = [], 0
    for end in re.finditer(_END_OF_PACKAGE, text):
        output, start = text[start : end.start()], end.end()
        if end[1] == "FAIL":
            in_package = _failures_in(end[2], output)
            if not (in_package and end[3].startswith("\t") and has_line(_FINISHED, output)):
                raise UnexplainedError
            failures += in_package
    if has_line(r" *+--- FAIL: ", text[start:]):
        raise UnexplainedError
    return failures


def _failures_in(package: str, output: str) -> list[Failure]:
    """Return a package's failed tests, without those that only failed in a subtest."""
    logged: defaultdict[str, list[str]] = defaultdict(list)
    failed: dict[str, None] = {}
    for heading, body in sections(_TEST, output):
        name = heading["name"]
        if heading["verdict"] == "FAIL":
            failed[name] = None
        if name.startswith("Example"):
            logged[name] += before("FAIL$", body).splitlines()
        else:
            logged[name] += re.findall(r"(?m)^(?:    |panic: |\t(?=\S+_test\.go:))[^\n]*+", body)
    parents = {name[: slash.start()] for name in failed for slash in re.finditer("/", name[:500])}
    return [
        Failure("", f"{name} ({package})", "\n".join(logged[name]))
        for name in failed
        if logged[name] or name not in parents
    ]
