"""`hook check`, `hook baseline`, the gate and `hook handoff`, with the real ruff."""

import json
import os
import shutil

import pytest
from driving import LINT, after_edit, event_payload, fire, hook, manifest, script, write_payload
from sessions import Session
from stand_ins import console_script

from hookseal.installer import Hook, Tool, install
from support import put, tree

OLD = "".join(f"import old{number}\n" for number in range(100))
F401 = (
    "--name",
    "lint",
    "--command",
    "ruff check --no-cache --select F401 {files}",
    "--files",
    "*.py",
)


def stop(agent="claude", **more):
    return fire(agent, "stop", event_payload(agent, "stop", **more))


def write(file, content, agent="claude"):
    """An edit by the session that `stop` ends."""
    Session(agent, "session-1").write(file, content)


def new_findings(answer):
    assert answer["decision"] == "block"
    return [(f["filePath"], f["rule"]) for f in json.loads(answer["reason"])["findings"]]


@pytest.fixture
def gated(project):
    for number in range(20):
        put(project / f"m{number}.py", OLD)
    assert "2000 findings" in hook("install", "--agent", "claude", *F401, "--quality-gate").stdout
    return project


def test_2000_old_findings_pass_and_one_more_fails_though_another_was_fixed(gated):
    write("m0.py", OLD)
    assert stop() is None
    hook("check")
    write("m0.py", OLD.replace("import old5\n", "import new\n"))
    assert new_findings(stop()) == [("m0.py", "F401")]
    assert json.loads(hook("check", code=1).stdout)["regressed"] is True


def test_a_syntax_error_that_cuts_the_scan_short_fails(gated):
    write("m0.py", "def (\n" + OLD)
    assert new_findings(stop())[0] == ("m0.py", "invalid-syntax")


def test_moving_code_passes(gated):
    write("m0.py", "\n\n" + OLD)
    (gated / "m1.py").rename(gated / "renamed.py")
    assert stop() is None


def test_a_clone_in_another_folder_agrees(gated, scratch, monkeypatch):
    monkeypatch.chdir(shutil.copytree(gated, scratch / "clone"))
    write("m0.py", OLD)
    assert stop() is None
    hook("baseline")
    assert tree(scratch / "clone" / ".hookseal") == tree(gated / ".hookseal")


def test_after_an_edit_the_model_hears_only_what_the_baseline_lacks(gated):
    assert after_edit("m0.py", OLD) is None
    envelope = json.loads(after_edit("m0.py", OLD + "import new\n"))
    assert envelope["regressed"] is True
    assert [finding["line"] for finding in envelope["findings"]] == [101]


def test_a_reinstall_keeps_the_gate_and_the_baseline_and_uninstall_leaves_the_baseline(gated):
    write("new.py", "import new\n")
    hook("install", "--agent", "claude", *F401)
    hook("install", "--agent", "claude", *F401, "--quality-gate")
    hook("status", "--check", *F401)
    assert new_findings(stop()) == [("new.py", "F401")]
    assert "baseline.json is left" in hook("uninstall").stdout
    assert (gated / ".hookseal" / "lint" / "baseline.json").exists()


@pytest.mark.parametrize("agent", ["claude", "gemini", "codex", "copilot"])
@pytest.mark.slow_cases(keep=1)
def test_three_blocks_a_turn_at_most(project, agent):
    hook("install", "--agent", agent, *LINT, "--quality-gate")
    write("a.py", "import os\n", agent)

    def blocked(*flags):
        return ["decision" in (stop(agent, stop_hook_active=flag) or {}) for flag in flags]

    assert blocked(False, True, True, True, True) == [True, True, True, False, False]
    write("a.py", "import os  # in the next turn\n", agent)
    assert blocked(False, True) == [True, True]


@pytest.mark.parametrize("agent", ["cursor", "goose", "auggie", "antigravity"])
@pytest.mark.slow_cases(keep=1)
def test_an_agent_with_no_loop_flag_is_released_too(project, agent):
    hook("install", "--agent", agent, *LINT, "--quality-gate")
    write("a.py", "import os\n", agent)
    assert ["F401" in json.dumps(stop(agent)) for _ in range(4)] == [True, True, True, False]
    write("a.py", "import os  # in the next turn\n", agent)
    assert "F401" in json.dumps(stop(agent))


def test_a_turn_that_was_aborted_is_not_held(project):
    hook("install", "--agent", "cursor", *LINT, "--quality-gate")
    write("a.py", "import os\n", "cursor")
    assert stop("cursor", status="aborted") == {}


def test_with_no_baseline_or_a_damaged_one_only_the_last_look_holds(gated):
    write("new.py", "import new\n")
    baseline = put(gated / ".hookseal" / "lint" / "baseline.json", "<<<<<<< HEAD")
    assert list(stop()) == ["decision", "reason", "systemMessage"]
    baseline.unlink()
    assert stop() is None


def test_a_scan_that_crashed_is_neither_scored_nor_recorded(gated):
    recorded = tree(gated / ".hookseal")
    write("ruff.toml", "not toml")
    assert "exited 2" in stop()["systemMessage"]
    assert "exited 2" in hook("baseline", code=1).stderr
    assert tree(gated / ".hookseal") == recorded


def test_a_tools_own_score_may_not_fall(project):
    scorer = script("print(json.dumps({'score': int(open('score').read()), 'findings': []}))")
    put(project / "score", "80")
    hook("install", "--agent", "claude", "--name", "lint", "--command", scorer, "--quality-gate")
    write("score", "80")
    assert stop() is None
    write("score", "79")
    assert json.loads(stop()["reason"])["score"] == 79
    assert json.loads(hook("check", code=1).stdout)["regressed"] is True


def test_a_formatter_is_never_run_on_the_whole_project(project):
    manifest(
        '[[hook]]\ncommand = "ruff format {files}"\nscan = false\n'
        '[[hook]]\ncommand = "ruff check {files}"\nscan = "ruff check src"'
    )
    put(project / "src" / "a.py", "x=1"), put(project / "b.py", "import os\n")
    assert "Recorded 0 findings" in hook("baseline").stdout
    assert (project / "src" / "a.py").read_text() == "x=1"


def test_check_shows_what_an_agent_would_be_told(project):
    hook("install", "--agent", "claude", *LINT)
    told = after_edit("src/a.py")
    assert hook("check", "src/a.py", code=1).stdout.strip() == told
    assert hook("check", "src", code=1).stdout.strip() == told
    put(project / "b.py", "x = 1\n")
    assert hook("check", "b.py").stderr == "No findings.\n"


def test_handoff_opens_the_agent_with_the_findings(project, scratch, monkeypatch):
    assert "nothing to hand off" in hook("handoff", "--agent", "claude", *LINT).stderr
    put(project / "a.py", "import os\n")
    prompt = hook("handoff", "--print", *LINT).stdout
    assert "- a.py:1: F401 `os` imported but unused" in prompt
    keeps_it = "import sys; print(sys.argv[-1], file=open('../prompt', 'w', encoding='utf-8'))"
    console_script(scratch / "bin" / "claude", keeps_it)
    monkeypatch.setenv("PATH", f"{scratch / 'bin'}{os.pathsep}{os.environ['PATH']}")
    hook("handoff", "--agent", "claude", *LINT)
    assert (scratch / "prompt").read_text() == prompt


def test_an_agent_that_names_no_session_is_released_too(project):
    hook("install", "--agent", "goose", "--project", *LINT, "--quality-gate")
    session = Session("goose", session=None)
    session.write("a.py", "import os\n")
    blocked = [bool(session.stop()) for _ in range(4)]
    assert blocked == [True, True, True, False]


def stating(**answer):
    """A command that gives this verdict as JSON."""
    return script(f"print(json.dumps({answer!r}))", "stating.py")


def test_the_gate_passes_on_a_reason_that_only_looks_like_an_envelope(project):
    reason = '{"schemaVersion": 2} is required in api.json'
    at_stop = Hook(stating(verdict="deny", reason=reason), on="stop")
    tool = Tool("lint", [Hook("ruff check {files}"), at_stop])
    assert install(tool, ["claude"], "project", quality_gate=True).ok
    write("a.py", "import os\n")
    assert reason in json.loads(stop()["reason"])["nextSteps"]


def test_the_gate_does_not_repeat_the_envelope_about_the_edited_files(project):
    hook("install", "--agent", "goose", *LINT, "--quality-gate")
    fire("goose", "post_tool", write_payload("goose", "a.py"))
    assert json.loads(stop("goose")["reason"])["nextSteps"] == [
        "1 finding is new since the baseline and listed first. Fix what is new."
    ]


@pytest.mark.parametrize("reason", ['{"baseline": 90}', '{"baseline": 90, "regressed": false}'])
def test_check_does_not_take_a_checks_own_json_for_an_envelope(project, reason):
    put(project / "a.py", "")
    command = stating(verdict="context", reason=reason)
    shown = hook("check", "--name", "lint", "--command", command, "a.py", code=1)
    assert shown.stdout == f"{reason}\n"
