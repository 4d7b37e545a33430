"""The failed tests of `cargo test`."""

import re

from hookseal.runtime.findings.runners.parts import (
    Failure,
    UnexplainedError,
    all_counted,
    before,
    has_line,
    sections,
)

_STARTED = r"running [0-9]++ tests?"
_RESULT = r"(?m)^test result: \w++\. [0-9]++ passed; ([0-9]{1,9}) failed"
_FAILED_TARGET = r"(?m)^error: test failed, to rerun pass [`']([^`'\n]++)"
_LINE_OF_DOCTEST = r" \(line [0-9]++\)"
_PANIC = r"(?m)^thread '([^'\n]++)' (?:\([0-9]++\) )?(panicked at [^\n]*+(?:\n[^\n]++){0,200}+)"
_AFTER_THE_MESSAGE = r"note: run with |stack backtrace:|failures:$|error: test failed"


def read_cargo_test(text: str) -> list[Failure]:
    """Return the failed tests, each named with the options that choose its target."""
    runs = [output for _, output in sections(_STARTED, text)]
    targets = re.findall(_FAILED_TARGET, text)
    if (runs or targets) and has_line("error: could not compile", text):
        raise UnexplainedError
    # With --nocapture, a panic is on stderr.
    panics = dict(re.findall(_PANIC, text)) if runs else {}
    doctests: list[Failure] = []
    by_target: list[list[Failure]] = []
    for output in runs:
        failures = _failures_in(output, panics)
        if any(re.search(_LINE_OF_DOCTEST, each.name) for each in failures):
            doctests += [
                _renamed(each, re.sub(_LINE_OF_DOCTEST, "", each.name)) for each in failures
            ]
        elif failures:
            by_target.append(failures)
    if len(targets) != len(by_target):
        raise UnexplainedError
    return [
        _renamed(each, f"{each.name} ({target})")
        for target, failures in zip(targets, by_target, strict=True)
        for each in failures
    ] + doctests


def _renamed(failure: Failure, name: str) -> Failure:
    return failure._replace(name=name)


def _failures_in(output: str, panics: dict[str, str]) -> list[Failure]:
    """Return the failed tests of one test program."""
    result = re.search(_RESULT, output)
    if result is None:  # the program crashed
        raise UnexplainedError
    above, found, listed = output[: result.start()].rpartition("\nfailures:\n")
    printed = {head[1]: body for head, body in sections(r"---- ([^\n]+) stdout ----", above)}
    failures = []
    for name in re.findall(r"(?m)^    ([^\n]++)", listed if found else ""):
        panic = re.search(_PANIC, printed.get(name, ""))
        why = panic[2] if panic else printed.get(name) or panics.get(name, "")
        failures.append(Failure("", name, before(_AFTER_THE_MESSAGE, why)))
    return all_counted(failures, int(result[1]))
