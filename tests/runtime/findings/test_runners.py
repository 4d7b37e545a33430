"""Each failed test is a finding, unless more is wrong with the run. The fixtures are real."""

import time
from pathlib import Path

import pytest

from hookseal.adapters.calls import Finding
from hookseal.runtime.findings.baseline import (
    baseline_path,
    compare,
    load_baseline,
    render_baseline,
)
from hookseal.runtime.findings.failed_tests import FAILED_TEST, is_test_report, read_test_run
from hookseal.runtime.findings.reading import Reading

RUNS = Path(__file__).parent / "fixtures" / "test_runs"
# Each test's file, its name, and a part of its assertion.
PYTEST = [
    ("tests/test_a.py", "test_1", "assert 41 == 42"),
    ("tests/test_a.py", "TestSum::test_2[a - b]", "{'a': 'a - b'} != {'a': ''}"),
    ("tests/test_a.py", "TestSum::test_2[1.5::x]", "{'a': '1.5::x'} != {'a': ''}"),
    ("tests/test_b.py", "test_1", "ValueError: the other one"),
    ("tests/test_a.py", "test_setup", "OSError: no database"),
]
SUBTESTS = [
    ("test_a.py", "Sum::test_1", "41 != 42"),
    ("test_a.py", "Sum::test_2 (n=1)", "[1] != [3]"),
    ("test_a.py", "Sum::test_2 (n=2)", "[2] != [3]"),
    ("test_a.py", "Sum::test_3", "no database"),
]
UNITTEST = [
    ("", "test_a.Sum.test_3", "OSError: no database"),
    ("", "test_a.Sum.test_1", "41 != 42"),
    ("", "test_a.Sum.test_2 (n=1)", "[1] != [3]"),
    ("", "test_a.Sum.test_2 (n=2)", "[2] != [3]"),
]
GO = [
    ("", "Test1 (example.com/app)", "a_test.go:3: got 41, want 42"),
    ("", "Test2/one_case (example.com/app)", "second line"),
    ("", "Test1 (example.com/app/sub)", "the other one"),
]
CARGO = [
    ("", "tests::test_1 (--lib)", "left: 41\n right: 42"),
    ("", "tests::test_2 (--lib)", "no database"),
    ("", "tests::test_3 (--lib)", "did not panic"),
    ("", "test_1 (--test more)", "the other one"),
    ("", "src/lib.rs - answer", "left: 41"),
]
VITEST = [
    ("a.test.js", "sum > case 1", "41"),
    ("a.test.js", "sum > case 2", '+   "b": 2,'),
    ("b.test.js", "case 1", "the other one"),
    ("b.test.js", "same 1", "shared"),
    ("b.test.js", "same 2", "shared"),
]
JEST = [(file, name.replace(">", "\u203a"), why) for file, name, why in VITEST]
NODE = [
    ("a.test.js", "case 1", "41 !== 42"),
    ("a.test.js", "inner", "no database"),
    ("b.test.js", "case 1", "the other one"),
]
FAILED = {
    "pytest-plain": PYTEST,
    "pytest-quiet-colour": PYTEST,
    "pytest-verbose-native": PYTEST,
    "pytest-first": PYTEST[:1],
    "pytest-subtests": SUBTESTS,
    "unittest-plain": UNITTEST,
    "unittest-verbose-colour": UNITTEST,
    "unittest-first": UNITTEST[1:2],
    "go-plain": GO,
    "go-verbose": GO,
    "go-json": GO,
    "go-panic": [("", "Test1 (example.com/app)", "nil map")],
    "cargo-plain": CARGO,
    "cargo-quiet-colour": CARGO,
    "cargo-first": CARGO[:3],
    "cargo-nocapture": [CARGO[0], *((file, name, "") for file, name, _ in CARGO[1:])],
    "jest-plain": JEST,
    "jest-verbose-colour": JEST,
    "jest-first": JEST[:2],
    "vitest-plain": VITEST,
    "vitest-verbose-colour": VITEST,
    "node-tap": NODE,
    "node-spec": NODE,
    "node-spec-20-colour": NODE,
}
# What the text has to show of each run in which more is wrong.
UNEXPLAINED = {
    "pytest-uncollected": "No module named 'missing'",
    "pytest-partly-collected": "No module named 'missing'",
    "pytest-unlisted": "assert 41 == 42",
    "unittest-unloaded": "No module named 'missing'",
    "go-unbuilt": "undefined: missing",
    "cargo-aborted": "SIGABRT",
    "jest-unloaded": "Cannot find module",
    "vitest-unloaded": "Cannot find module",
    "vitest-unhandled": "stray",
    "node-tap-unloaded": "Cannot find module",
    "node-spec-unloaded": "Cannot find module",
}


def streams_of(name):
    paths = (RUNS / f"{name}.{stream}" for stream in ("stdout", "stderr"))
    return [path.read_text("utf-8") if path.exists() else "" for path in paths]


def read(stdout, stderr=""):
    assert is_test_report(stdout, stderr)
    return read_test_run(stdout, stderr, "/home/dev/project")


@pytest.mark.parametrize("name", FAILED)
def test_each_failed_test_is_a_finding(name):
    findings = read(*streams_of(name)).findings
    assert [(each.file, each.message) for each in findings] == [each[:2] for each in FAILED[name]]
    for finding, (_, _, assertion) in zip(findings, FAILED[name], strict=True):
        assert finding.rule == FAILED_TEST and assertion in finding.detail


@pytest.mark.parametrize("name", UNEXPLAINED)
def test_a_run_with_another_fault_stays_text(name):
    reading = read(*streams_of(name))
    assert reading.findings == ()
    assert UNEXPLAINED[name] in reading.text


@pytest.mark.parametrize(
    "other",
    [
        "FAIL Required test coverage of 90% not reached. Total coverage: 50.00%",
        "a.py:1: error: Name 'x' is not defined\nFound 1 error in 1 file (checked 2 source files)",
        "a.ts(1,1): error TS2304: Cannot find name 'x'.",
        "  1 failing",
        "--- FAIL: Test1 (0.00s)\npanic: test timed out after 1s\nFAIL\texample.com/app\t1.0s",
    ],
)
def test_another_fault_in_the_same_command_keeps_the_text(other):
    assert read(streams_of("pytest-plain")[0], other).findings == ()


def test_two_runners_in_one_command_are_both_read():
    both = read(streams_of("pytest-plain")[0], streams_of("jest-plain")[1])
    assert len(both.findings) == len(PYTEST) + len(JEST)


def test_a_logged_error_is_no_test():
    stdout, stderr = streams_of("cargo-plain")
    assert len(read(stdout, f"ERROR app::db - refused\n{stderr}").findings) == len(CARGO)


def test_interleaved_go_events_keep_their_packages():
    events = streams_of("go-json")[0].splitlines()
    of_sub = [each for each in events if "app/sub" in each]
    others = [each for each in events if each not in of_sub]
    findings = read("\n".join([*others[:5], *of_sub, *others[5:]])).findings
    assert [each.message for each in findings] == [name for _, name, _ in GO]


@pytest.mark.parametrize(
    ("file", "name", "is_new"),
    [
        ("a.js", "case 1 at 1:30", False),
        ("a.js", "case 2 at 1:30", True),
        ("a.js", "case 1 at 2:30", True),
        ("b.js", "case 1 at 1:30", True),
    ],
)
def test_a_baseline_knows_a_test_by_its_file_and_name(tmp_path, file, name, is_new):
    recorded = Finding("a.js", 1, FAILED_TEST, "case 1 at 1:30", detail="41 != 42")
    path = Path(baseline_path(str(tmp_path), "tests"))
    path.parent.mkdir(parents=True)
    path.write_text(render_baseline(Reading((recorded,))), "utf-8")
    now = Reading((Finding(file, 9, FAILED_TEST, name, detail="40 != 42"),))
    assert bool(compare(now, load_baseline(str(tmp_path), "tests"), None).new) is is_new


@pytest.mark.parametrize(
    "piece", ["_ ", "= ", " ", "1 a, ", "FAILED a::b[", "✖ (1", "--- FAIL: a/\n"]
)
def test_odd_output_is_read_quickly(piece):
    began = time.process_time()
    assert read(f"{piece * 100_000}\n= 1 failed in 1s =\n✖ failing tests:\n").findings == ()
    assert time.process_time() - began < 5
