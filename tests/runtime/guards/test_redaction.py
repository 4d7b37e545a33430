"""`redact`: patterns, a declared script, and an output that the agent cannot replace."""

import json

import pytest
from driving import hook, installed_command, manifest, problems, run_command, script
from sessions import WITH_HOOKS, Session

from hookseal.adapters.registry import load_agent
from hookseal.installer import Hook, HooksealError, Tool, install
from support import put

KEY = "AKIAABCDEFGHIJKLMNOP"
PATTERN = "AKIA[0-9A-Z]{16}"
CAN_REDACT = [name for name in WITH_HOOKS if "shell" in load_agent(name).redacts]


def after(session, output, event="post_tool", command="cat k"):
    return session.fire(event, given=(command,), output=output)


def end_of_batch(session="one", **more):
    payload = {"hook_event_name": "PostToolBatch", "session_id": session, **more}
    return run_command(installed_command("claude", "claude:PostToolBatch"), payload)


def test_a_second_pattern_from_flags_does_not_replace_the_first(home):
    for pattern in (PATTERN, r"ghp_\w+"):
        hook("install", "--agent", "claude", "--redact", pattern)
    settings = (home / ".claude/settings.json").read_text()
    assert "AKIA" in settings
    assert "ghp_" in settings


@pytest.mark.parametrize("agent", CAN_REDACT)
@pytest.mark.slow_cases(keep=4)
def test_a_pattern_is_replaced_in_every_agent_that_can(agent, home):
    hook("install", "--agent", agent, "--name", "lint", "--redact", PATTERN, "--redact", r"ghp_\w+")
    said = after(Session(agent), f"id {KEY} and ghp_x1 end").text
    assert "id [redacted] and [redacted] end" in said and KEY not in said
    assert not after(Session(agent), "nothing here")
    assert not [file for file in home.rglob("*") if file.is_file() and KEY in file.read_text()]
    assert "Nothing would change" in hook("install", "--dry-run").stderr


@pytest.mark.parametrize(
    "source", ["1 / 0", "print(sys.stdin.read())", "print(sys.stdin.read()); sys.exit(1)"]
)
def test_a_declared_redaction_that_fails_withholds_the_output(source):
    install(Tool("lint", [Hook(script(source), redact=True)]), ["claude"])
    [answer] = after(Session(), KEY)
    assert "withheld" in answer["hookSpecificOutput"]["updatedToolOutput"]["stdout"]
    assert KEY not in json.dumps(answer["hookSpecificOutput"]) and answer["systemMessage"]

    install(Tool("lint", [Hook(script(source), redact=True, on_error="allow")]), ["claude"])
    assert list(after(Session(), KEY)[0]) == ["systemMessage"]


@pytest.mark.needs("posix")
def test_a_pattern_that_takes_too_long_withholds_it_too():
    install(Tool("lint", [Hook(redact="(a+)+b")]), ["claude"])
    assert "withheld" in after(Session(), "a" * 20_000).text


def test_a_failed_commands_output_ends_claudes_turn_and_that_session():
    install(Tool("lint", [Hook(redact=[PATTERN])]), ["claude"])
    session = Session()
    assert not after(session, "Exit code 1", "post_tool_failure")
    assert not after(session, f"no match for {KEY}", "post_tool_failure", f"grep {KEY} x")
    assert end_of_batch() is None and not session.prompt(f"Is {KEY} mine?")

    assert not after(session, f"Exit code 1\n{KEY}", "post_tool_failure")
    assert end_of_batch()["continue"] is False and "/clear" in end_of_batch()["stopReason"]
    assert session.prompt().is_held
    assert end_of_batch("other") is None and not Session(session="other").prompt()
    hook("pause")
    assert session.prompt().is_held


def test_in_a_subagent_it_ends_only_that_subagent():
    install(Tool("lint", [Hook(redact=[PATTERN])]), ["claude"])
    after(Session(subagent="a1"), KEY, "post_tool_failure")
    assert end_of_batch(agent_id="a1")["continue"] is False
    assert end_of_batch() is None and not Session().prompt()


def test_a_background_commands_news_is_left_out_if_it_has_a_match():
    install(Tool("lint", [Hook(redact=[PATTERN])]), ["claude"])
    news = "<task-notification><event>{}</event></task-notification>".format
    assert Session().prompt(news(KEY)).is_held
    assert not Session().prompt(news("done")) and not Session().prompt()


def test_a_redacted_output_that_was_cut_says_so():
    install(Tool("lint", [Hook(redact=[PATTERN])]), ["claude"])
    result = {"stdout": KEY, "persistedOutputPath": "/whole.txt", "persistedOutputSize": 90_000}
    said = after(Session(), result).text
    assert "90000 characters" in said and "whole.txt" not in said


def test_a_redaction_goes_on_beside_a_linter_and_leaves_edits_to_it(project):
    linter = script("print('a.py:1:1: X1 bad'); sys.exit(1)")
    install(Tool("lint", [Hook(f"{linter} {{files}}"), Hook(redact=PATTERN)]), ["claude"])
    session = Session()
    assert "X1" in session.write("a.py", KEY).told and end_of_batch() is None
    assert "[redacted]" in after(session, KEY).text


def test_a_redaction_that_cannot_work_is_a_problem(project):
    manifest(f"[[hook]]\nredact = '{PATTERN}'")
    assert "cannot redact" in hook("install", "--agent", "cursor").stdout
    assert "cannot redact" in problems()
    hook("doctor", code=1)
    hook("uninstall")

    hook("install", "--agent", "claude")
    assert not problems()
    other = put(project / "other.toml", "name = 'other'\n[[hook]]\nredact = 'ghp_'")
    assert (
        "`other` and `lint` both"
        in hook("install", "--agent", "claude", "--manifest", other).stdout
    )
    assert "both redact" in problems()


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"redact": True}, "needs either"),
        ({"redact": ["x"], "command": "true"}, "needs either"),
        ({"redact": ["("]}, "does not compile"),
        ({"redact": ["x*"]}, "cannot be"),
        ({"redact": ["x"], "on": "pre_tool"}, "at post_tool"),
        ({"redact": True, "deny": "No."}, "at post_tool"),
    ],
)
def test_a_redaction_that_makes_no_sense_is_refused(keys, cause):
    with pytest.raises(HooksealError, match=cause):
        Hook(**keys)
