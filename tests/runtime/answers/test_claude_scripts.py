"""`protocol = "claude"`: what a script is told, and what comes of its answer."""

import json
import os
import shlex

import pytest
from driving import PYTHON, event_payload, fire, hook, script
from needs import need
from sessions import Session

from hookseal.adapters.protocol import CLAUDE_EVENTS
from hookseal.adapters.registry import load_agent
from hookseal.installer import Hook, Tool, install
from hookseal.installer.testing.payloads import payload_for
from hookseal.runtime.arguments import Check, Invocation
from hookseal.runtime.entry import respond
from support import put

DENY = {"permissionDecision": "deny", "permissionDecisionReason": "No."}
END = {"continue": False, "stopReason": "Enough."}
HIDES = """
response = json.load(sys.stdin)['tool_response']
response['stdout'] = response['stdout'].replace({!r}, '***')
print(json.dumps({{'hookSpecificOutput': {{'updatedToolOutput': response}}}}))
"""


def specific(event, **keys):
    return {"hookSpecificOutput": {"hookEventName": CLAUDE_EVENTS[event], **keys}}


def before(**keys):
    return specific("pre_tool", **keys)


def prints(answer, code=0):
    return f"printf %s {shlex.quote(json.dumps(answer))}; exit {code}"


def use(*commands, on="pre_tool", agent="claude", match=".*", **keys):
    hooks = [
        each
        if isinstance(each, Hook)
        else Hook(each, on=on, protocol="claude", match=match, **keys)
        for each in commands
    ]
    assert install(Tool("lint", hooks), [agent]).ok
    return Session(agent)


@pytest.fixture
def told(scratch):
    """Fires an event at a script. Gives its payload, or None if it did not run."""

    def run(agent, event, match=".*", **payload):
        log = put(scratch / "told", "null")
        use(f"cat > {log}", on=event, agent=agent, match=match)
        fire(agent, event, event_payload(agent, event, **payload))
        return json.loads(log.read_text())

    return run


# Under Claude Code


@pytest.mark.parametrize("code", [0, 1, 2])
@pytest.mark.parametrize(
    ("event", "answer"),
    [
        ("pre_tool", before(**DENY, additionalContext="More.", novel=1) | {"novel": [2]}),
        ("prompt_submit", specific("prompt_submit", suppressOriginalPrompt=True) | END),
        ("post_tool", specific("post_tool", updatedToolOutput={"stdout": ""}) | END),
        ("pre_compact", {"systemMessage": "Saving."}),
        ("stop", specific("stop", additionalContext="More.")),
        (
            "permission_request",
            specific(
                "permission_request",
                decision={"behavior": "deny", "message": "No.", "interrupt": True},
            ),
        ),
    ],
)
def test_an_answer_reaches_claude_code_as_it_is(event, answer, code):
    if code == 2 and event not in ("pre_tool", "permission_request"):
        answer = answer | {"decision": "block", "reason": "No."}
    (heard,) = use(prints(answer, code), on=event).fire(event)
    assert heard == answer


@pytest.mark.parametrize("agent", ["claude", "qwen"])
@pytest.mark.parametrize(
    ("event", "answer"),
    [
        ("pre_tool", before(permissionDecision="allow", permissionDecisionReason="Fine.")),
        ("pre_tool", {"decision": "approve", "reason": "Fine.", "continue": True}),
        ("pre_tool", before(permissionDecision="allow", updatedInput={"command": "ls"})),
        (
            "permission_request",
            specific(
                "permission_request", decision={"behavior": "allow", "updatedPermissions": []}
            ),
        ),
    ],
)
def test_an_approval_is_no_opinion(agent, event, answer):
    assert not use(prints(answer), on=event, agent=agent).fire(event)


def test_several_scripts_add_up():
    first = before(updatedInput={"command": "ls -l"}, permissionDecision="allow") | END
    second = before(permissionDecision="ask", permissionDecisionReason="Sure?")
    contexts = [prints(before(additionalContext=text) | {"continue": True}) for text in "AB"]
    session = use(prints(first), prints(second), *contexts)
    assert session.fire("pre_tool") == [
        END
        | before(
            updatedInput={"command": "ls -l"},
            permissionDecision="ask",
            permissionDecisionReason="Sure?",
            additionalContext="A\n\nB",
        )
    ]


def test_a_script_sees_the_original_input_and_a_rule_the_new_one(project):
    rule = Hook(deny="Not that.", command_match="^rm")
    session = use(prints(before(updatedInput={"command": "rm x"})), rule, "cat > seen")
    assert session.fire("pre_tool") == [before(**DENY | {"permissionDecisionReason": "Not that."})]
    assert json.loads((project / "seen").read_text())["tool_input"] == {"command": "ls"}


@pytest.mark.parametrize("is_paused", [False, True])
def test_no_script_brings_back_what_another_check_hid(is_paused):
    own = Hook(prints({"verdict": "redact", "output": "*** two three"}), tools=["shell"])
    hiders = [script(HIDES.format(word), f"{word}.py") for word in ("two", "three")]
    context = prints(specific("post_tool", additionalContext="Note."))
    session = use(own, *hiders, context, on="post_tool")
    session.env = {**os.environ, "HOOKSEAL_SKIP": "lint" if is_paused else ""}
    (answer,) = session.fire("post_tool", output={"stdout": "one two three", "stderr": ""})
    assert answer["hookSpecificOutput"]["updatedToolOutput"]["stdout"] == "*** *** ***"
    assert ("additionalContext" in answer["hookSpecificOutput"]) != is_paused


@pytest.mark.parametrize(
    "odd",
    [{"async": True}, {"continue": "no"}, {"decision": "maybe"}, {"hookSpecificOutput": []}],
)
def test_an_odd_answer_does_not_void_a_denial(odd):
    assert use(prints(odd), prints(before(**DENY))).fire("pre_tool") == [before(**DENY)]


@pytest.mark.parametrize("on_error", ["allow", "deny"])
@pytest.mark.parametrize(
    "command",
    [
        *("sh gone.sh", "bash gone.sh", f"{PYTHON} gone.py", "node gone.js", "sh -c '. ./gone.sh'"),
        *("./x.sh", '"$CLAUDE_PROJECT_DIR"/x.sh', 'echo Hi. >&2; sh "$CLAUDE_PROJECT_DIR/a b.sh"'),
    ],
)
def test_a_missing_script_is_a_crash(command, on_error):
    heard = use(command, on_error=on_error).fire("pre_tool")
    assert heard.notice and ("permissionDecision" in heard.text) == (on_error == "deny")


@pytest.mark.parametrize("reason", ["You can't open file x.", "guard.sh: 3: cannot open .env"])
def test_a_denial_that_sounds_like_a_missing_script_denies(project, reason):
    put(project / "guard.sh", f"echo {shlex.quote(reason)} >&2; exit 2")
    (answer,) = use("sh guard.sh").fire("pre_tool")
    assert answer["hookSpecificOutput"]["permissionDecisionReason"] == reason


def test_a_script_with_no_first_line_runs(project):
    put(project / "guard.sh", "echo No. >&2; exit 2").chmod(0o755)
    assert use("./guard.sh").fire("pre_tool") == [before(**DENY)]


def test_claude_codes_tools_keep_their_own_names(told):
    assert told("claude", "pre_tool", "^Grep$", tool_name="Glob") is None


# Under other agents


def answer_in_process(agent, command, kind, given):
    need("sh")
    check = Check(shell=command, protocol="claude")
    invocation = Invocation(name="lint", agent=agent.name, event="pre_tool", checks=(check,))
    invocation = invocation.but(has_recording_entries=True)
    return respond(invocation, payload_for(agent, "pre_tool", kind, given, os.getcwd()), os.environ)


@pytest.mark.parametrize(
    ("agent", "expected"),
    [("copilot", {"path": "a", "file_text": "new"}), ("opencode", None), ("cursor", "deny")],
)
def test_a_new_input_is_put_in_the_agents_own_keys(project, agent, expected):
    adapter = load_agent(agent)
    wanted = {"file_path": str(project / "a"), "content": "new", "mode": 1}
    command = prints(before(updatedInput=wanted))
    response = answer_in_process(adapter, command, "file_write", ("a", "old"))
    if expected == "deny":
        assert response.word == "deny" and '"content": "new"' in response.verdict.reason
    else:
        expected = expected or dict(zip(adapter.input_names[1:], ("a", "new"), strict=True))
        assert (response.word, response.effects.tool_input) == ("rewrite", expected)
        assert "`mode` in `updatedInput`" in response.verdict.notice


def test_a_patch_cannot_take_a_new_input():
    session = use(prints(before(updatedInput={"file_path": "b", "content": ""})), agent="codex")
    assert "with this input instead" in session.fire("pre_tool", "file_write", ("a", "x")).text


def test_an_agent_that_cannot_rewrite_is_told_the_command_and_the_log_is_not():
    session = use(prints(before(updatedInput={"command": "pnpm test"})), agent="kimi")
    assert "run this command instead:\\npnpm test" in session.fire("pre_tool").text
    (run,) = json.loads(hook("log", "--json").stdout)
    assert "pnpm" not in run["told"]


def test_a_new_output_is_a_redaction():
    session = use(script(HIDES.format("one")), on="post_tool", agent="droid")
    assert "would redact this output" in session.fire("post_tool", output="one").notice
    assert not session.fire("post_tool", output="two")


@pytest.mark.parametrize(
    ("event", "answer", "expected", "notice"),
    [
        ("pre_tool", before(**DENY, additionalContext="More."), '"No.\\n\\nMore."', ""),
        ("pre_tool", END, '"decision": "deny"', "`continue: false`"),
        ("pre_tool", before(permissionDecision="defer"), '"decision": "deny"', ""),
        ("post_tool", END, '"additionalContext": "Enough."', "`continue: false`"),
        ("stop", specific("stop", additionalContext="More."), '"decision": "block"', ""),
        ("stop", END | {"decision": "block"}, '[{"systemMessage": "Enough."}]', "Enough."),
        ("stop", before(additionalContext="More."), '[{"systemMessage"', "for PreToolUse"),
        (
            "prompt_submit",
            specific("prompt_submit", suppressOriginalPrompt=True) | {"decision": "block"},
            '"decision": "block"',
            "`suppressOriginalPrompt`",
        ),
    ],
)
def test_each_part_is_translated_or_said_to_be_lost(event, answer, expected, notice):
    heard = use(prints(answer), on=event, agent="gemini").fire(event)
    assert expected in heard.text
    assert notice in heard.notice if notice else not heard.notice


@pytest.mark.parametrize(
    ("agent", "native"),
    [
        ("copilot", "my-t-ping_it"),
        ("cursor", "MCP:ping_it"),
        ("gemini", "mcp_my-t_ping_it"),
        ("opencode", "my-t_ping_it"),
        ("auggie", "ping_it_my-t"),
        ("goose", "my-t__ping_it"),
        ("codex", "mcp__my-t__ping_it"),
    ],
)
def test_an_mcp_tool_has_claudes_name(scratch, agent, native):
    log = scratch / "told"
    session = use(f"cat > {log}", agent=agent, match="mcp__my-t__ping_it")
    session.fire("pre_tool", native_tool=native.replace("ping", "pong"))
    assert not log.exists()
    session.fire("pre_tool", native_tool=native)
    assert json.loads(log.read_text())["tool_name"] == "mcp__my-t__ping_it"


def test_a_match_on_a_whole_server_does_not_fit_a_name_with_no_server(told):
    assert told("cursor", "pre_tool", "mcp__t__.*", tool_name="MCP:ping") is None


@pytest.mark.parametrize(
    ("agent", "event", "match", "sent", "expected"),
    [
        ("codex", "session_start", "compact", {"source": "compact"}, None),
        ("copilot", "session_start", "startup", {"source": "new"}, {"source": "startup"}),
        ("copilot", "notification", "idle", {"notification_type": "idle", "title": "Hi"}, None),
        (
            "copilot",
            "pre_compact",
            "auto",
            {"trigger": "auto", "customInstructions": "Less."},
            {"trigger": "auto", "custom_instructions": "Less."},
        ),
        ("copilot", "subagent_stop", "dev", {"agentType": "dev"}, {"agent_type": "dev"}),
        ("gemini", "pre_tool", "^Glob$", {"tool_name": "glob"}, {"tool_name": "Glob"}),
    ],
)
def test_the_payload_is_claudes(told, agent, event, match, sent, expected):
    assert told(agent, event, match, **sent).items() >= (expected or sent).items()


def test_a_read_has_its_content(told):
    read = {"tool_name": "read_file", "tool_input": {"file_path": "a"}}
    payload = told("gemini", "post_tool", "Read", **read, tool_response={"llmContent": "text"})
    assert payload["tool_response"]["file"]["content"] == "text"
