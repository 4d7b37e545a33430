"""A failed test run reaches the model with its assertion. The fixtures are real."""

import json
from pathlib import Path

import pytest
from driving import PYTHON, after_edit, hook, manifest

from hookseal.adapters.calls import Call
from hookseal.adapters.registry import load_agent
from hookseal.runtime.answers.read import read_answer
from hookseal.runtime.answers.results import clip
from hookseal.runtime.arguments import Check, Invocation
from hookseal.runtime.findings.failed_tests import is_test_report
from hookseal.runtime.process.child import ProcessResult
from hookseal.runtime.request import Job, Request

FIXTURES = Path(__file__).parent / "fixtures"
ASSERTIONS = {
    "cargo": "  left: 41\n right: 42",
    "go": "a_test.go:7: got 41, want 42",
    "jest": "Expected: 42\nReceived: 41",
    "vitest": "expected 41 to be 42",
    "unittest": "AssertionError: 41 != 42",
    "pytest": "assert 41 == 42",
}
NOISE = "ERROR src/a.py:3: ValueError in a step that is logged\n" * 2000


def streams_of(folder, name):
    paths = (FIXTURES / folder / f"{name}.{stream}" for stream in ("stdout", "stderr"))
    return [path.read_text("utf-8") if path.exists() else "" for path in paths]


@pytest.mark.parametrize("noise", ["", NOISE], ids=["short", "long"])
@pytest.mark.parametrize("name", sorted({path.stem for path in FIXTURES.glob("test_runners/*")}))
def test_the_assertion_is_kept(name, noise):
    streams = [text and f"{noise}{text}{noise}" for text in streams_of("test_runners", name)]
    call = Call("generic", "post_tool", project="/home/dev/project")
    request = Request(Invocation("tests"), load_agent("generic"), call, (), {})
    answer = read_answer(Job(request, Check(), "post_tool"), ProcessResult(1, *streams))
    assert answer.status == "failed"
    told = "\n".join(each.detail for each in answer.findings) or clip(answer.verdict.reason, 2250)
    assert ASSERTIONS[name.partition("-")[0]] in told


def test_no_linter_passes_for_a_test_runner():
    names = {(path.parent.name, path.stem) for path in FIXTURES.glob("*linters/*")}
    assert [name for name in names if is_test_report(*streams_of(*name))] == []


@pytest.mark.parametrize("options", ["pytest -s", "pytest --tb=native", "unittest"])
def test_a_real_run_with_much_logging_tells_the_model_why(options):
    manifest(f"[[hook]]\ncommand = {json.dumps(f'{PYTHON} -m {options}')}\nfiles = ['*.py']")
    hook("install", "--agent", "claude")
    source = (
        "import sys, unittest\n"
        "class T(unittest.TestCase):\n"
        "    def tearDown(self): print('a.py:1: logged\\n' * 3000, file=sys.stderr)\n"
        "    def test_a(self): self.assertEqual(40 + 1, 42)\n"
    )
    assert "41 != 42" in after_edit("test_a.py", source)
