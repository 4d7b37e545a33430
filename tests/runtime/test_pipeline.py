"""Every caller of the pipeline reads one output alike."""

import json
import os

import pytest
from driving import hook, manifest, script
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from sessions import Session, commit

from hookseal.runtime.arguments import Check, Invocation
from hookseal.runtime.by_hand import check_now
from hookseal.runtime.entry import respond
from support import put

DENIAL = json.dumps({"verdict": "deny", "reason": "NO-BAD"})
OUTPUTS = [
    "",
    "All checks passed!",
    "Checked a.py: 1 file",
    "a.py:1:1: E1 NO-BAD",
    "a.py:1:1: warning: NO-BAD",
    json.dumps([{"filename": "a.py", "line": 1, "code": "E1", "message": "NO-BAD"}]),
    "[]",
    DENIAL,
    f"working\n{DENIAL}",
    json.dumps({"verdict": "context", "reason": "NO-BAD"}),
    json.dumps({"verdict": "nothing"}),
    json.dumps({"verdict": "perhaps"}),
    "Traceback (most recent call last):\nKeyError",
]


@pytest.mark.needs("sh")
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(OUTPUTS), st.sampled_from("12"), st.sampled_from("012"), st.booleans())
@example(DENIAL, "1", "0", False)
def test_a_hook_a_named_file_a_folder_and_a_scan_agree(project, output, stream, code, strict):
    file = str(put(project / "a.py", "a = 1\n"))
    words = ("sh", "-c", f'printf %s "$1" >&{stream}; exit {code}', "sh", output, "{files}")
    check = Check(files=("*.py",), words=words, fail_on_output=strict)
    entry = Invocation("lint", "post_tool", checks=(check,))

    payload = {"tool": "file_edit", "files": [file], "cwd": str(project)}
    is_silent = not respond(entry, payload, os.environ).verdict.reason
    for paths in ([file], [str(project)], []):
        assert check_now(entry, paths, str(project), os.environ).passes == is_silent


def test_a_stated_denial_fails_the_scan_holds_the_gate_and_is_no_baseline(project):
    source = f"print({DENIAL!r} if os.path.exists('bad.py') else '')"
    manifest(f"[[hook]]\ncommand = {json.dumps(script(source))}\nfiles = ['*.py']")
    commit({"a.py": ""})
    hook("install", "--agent", "claude", "--quality-gate"), hook("check")

    session = Session()
    assert "NO-BAD" in session.write("bad.py", "").text
    assert session.stop()[0]["decision"] == "block"
    assert "NO-BAD" in hook("check", code=1).stdout
    assert "NO-BAD" in hook("baseline", code=1).stderr


def test_a_hook_that_gives_context_has_passed():
    manifest(f"[[hook]]\non = 'prompt_submit'\ncommand = {json.dumps(script('print(1)'))}")
    assert hook("check", "--prompt", "hello").stdout.startswith("passed")
