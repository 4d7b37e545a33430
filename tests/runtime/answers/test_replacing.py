"""`rewrite` and `redact`: the answers that replace a command or an output."""

import json
import os

import pytest
from driving import hook, manifest, script
from sessions import Session

from hookseal.installer import Hook, Tool, install
from support import put

TO_PNPM = """
command = json.load(sys.stdin)['command']
print(json.dumps({'verdict': 'rewrite', 'command': command.replace('npm ', 'pnpm ')}))
"""
HIDES = """
output = json.load(sys.stdin)['output']
print(json.dumps({{'verdict': 'redact', 'output': output.replace({!r}, '***')}}))
"""


def use(*hooks, agent="claude"):
    assert install(Tool("lint", list(hooks)), [agent]).ok
    return Session(agent)


def before_shell(command, **keys):
    return Hook(command, on="pre_tool", tools=["shell"], **keys)


def hiding(word):
    return Hook(script(HIDES.format(word), f"{word}.py"), tools=["shell"])


def test_a_rewrite_keeps_the_rest_of_the_input_and_approves_nothing():
    session = use(before_shell(script(TO_PNPM)))
    (answer,) = session.fire("pre_tool", input={"command": "npm test", "timeout": 5})
    assert answer == {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "updatedInput": {"command": "pnpm test", "timeout": 5},
        }
    }
    assert not session.fire("pre_tool", given=("ls",))
    assert "npm" not in hook("log").stdout and "rewrote the call" in hook("log").stdout


@pytest.mark.parametrize("rule", ["deny", "ask"])
def test_a_later_check_sees_the_rewritten_command(rule):
    later = Hook(**{rule: "Not that."}, command_match="^pnpm publish")
    (answer,) = use(before_shell(script(TO_PNPM)), later).fire("pre_tool", given=("npm publish",))
    said = answer["hookSpecificOutput"]
    assert said["permissionDecision"] == rule
    assert ("updatedInput" in said) == (rule == "ask")


def test_an_agent_that_cannot_rewrite_is_denied_and_told_the_new_command():
    heard = use(before_shell(script(TO_PNPM)), agent="kimi").fire("pre_tool", given=("npm test",))
    assert '"deny"' in heard.text and "run this command instead:\\npnpm test" in heard.text


def test_redactions_add_up_and_what_else_is_said_goes_with_them():
    session = use(hiding("one"), hiding("two"), Hook("echo Note.; exit 1", tools=["shell"]))
    (answer,) = session.fire("post_tool", output={"stdout": "one two three", "stderr": ""})
    output = answer["hookSpecificOutput"]["updatedToolOutput"]
    assert output["stdout"].startswith("*** *** three") and output["stdout"].endswith("Note.")
    assert "three" not in hook("log", "--json").stdout


def test_an_agent_that_cannot_redact_has_the_person_told():
    heard = use(hiding("one"), agent="droid").fire("post_tool", output="one")
    assert "would redact this output, but cannot here" in heard.notice


@pytest.mark.parametrize("how", ["variable", "command"])
def test_a_pause_does_not_stop_a_redaction(how):
    session = use(hiding("one"), Hook("echo Note.; exit 1", tools=["shell"]))
    if how == "variable":
        session.env = {**os.environ, "HOOKSEAL_SKIP": "lint"}
    else:
        hook("pause")
    heard = session.fire("post_tool", output={"stdout": "one", "stderr": ""})
    assert "***" in heard.text and "Note." not in heard.text


@pytest.mark.parametrize(
    ("event", "answer"),
    [
        ("pre_tool", {"verdict": "rewrite"}),
        ("pre_tool", {"verdict": "rewrite", "command": ["ls"]}),
        ("pre_tool", {"verdict": "redact", "output": ""}),
        ("stop", {"verdict": "rewrite", "command": "ls"}),
    ],
)
def test_an_answer_that_makes_no_sense_is_a_crash(event, answer):
    heard = use(Hook(script(f"print({json.dumps(answer)!r})"), on=event)).fire(event)
    assert " answered " in heard.notice and "updated" not in heard.text


HANDLERS = """
from hookseal.installer import Finding, Redact, Rewrite, Verdict

def rewrites(call): return Rewrite("pnpm test")
def redacts(call): return Redact("hidden")
def yields_then_returns(call):
    if call.command == "never":
        yield Finding("a.py")
    return Verdict("deny", "No.")
def yields_a_verdict(call): yield Verdict("deny", "No.")
def blocks_as_claude(call): return {"decision": "block", "reason": "No."}
def answers_as_claude(call): return {"hookSpecificOutput": {"permissionDecision": "deny"}}
"""


@pytest.mark.parametrize(
    ("function", "event", "expected"),
    [
        ("rewrites", "pre_tool", '"updatedInput": {"command": "pnpm test"}'),
        ("redacts", "post_tool", '"stdout": "hidden"'),
        ("yields_then_returns", "pre_tool", '"permissionDecisionReason": "No."'),
        ("yields_a_verdict", "pre_tool", '"permissionDecisionReason": "No."'),
        ("blocks_as_claude", "pre_tool", '"permissionDecisionReason": "No."'),
        ("answers_as_claude", "pre_tool", "but no `verdict`"),
    ],
)
def test_no_answer_of_a_handler_is_lost(scratch, monkeypatch, function, event, expected):
    monkeypatch.setenv("PYTHONPATH", str(put(scratch / "lib/mine.py", HANDLERS).parent))
    manifest(f'[[hook]]\non = "{event}"\ntools = "shell"\nhandler = "mine:{function}"')
    hook("install", "--agent", "claude")
    assert expected in Session().fire(event).text
