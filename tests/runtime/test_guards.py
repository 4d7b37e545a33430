"""Verdicts, and that our own failure blocks and approves nothing."""

import json
import os
import signal
import subprocess
import time
from functools import partial

import pytest
from driving import (
    after_edit,
    context,
    event_payload,
    fire,
    installed_command,
    run_command,
    script,
    shell_payload,
    write_payload,
)
from needs import need
from shells import in_its_shell

from hookseal.adapters.processes import is_running
from hookseal.installer import Hook, Tool, install
from support import put


def use(command=None, agent="claude", on="pre_tool", **keys):
    report = install(Tool("lint", [Hook(command, on=on, **keys)]), [agent], "user")
    assert report.ok
    return report


def ask(agent="claude", command="rm -rf x", **options):
    return fire(agent, "pre_tool", shell_payload(agent, command), **options)


def decision(answer):
    said = (answer or {}).get("hookSpecificOutput", {})
    return said.get("permissionDecision"), said.get("permissionDecisionReason")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("print('no'); sys.exit(1)", ("deny", "no")),
        ("print('no'); sys.exit(2)", ("deny", "no")),
        (r"print('\x1b[?25l\x1b[31mno\x1b(B\x1b[m'); sys.exit(1)", ("deny", "no")),
        ("""print('log'); print('{"verdict": "deny", "reason": "no"}')""", ("deny", "no")),
        ("""print('{"verdict": "ask", "reason": "sure?"}')""", ("ask", "sure?")),
        ("""print('{"verdict": "deny"}')""", ("deny", "lint objects to this.")),
    ],
)
def test_how_a_guard_denies(source, expected):
    use(script(source))
    assert decision(ask()) == expected


@pytest.mark.parametrize(
    "source", ["pass", "print('looks fine')", """print('{"verdict": "allow"}')"""]
)
def test_a_guard_with_nothing_to_say_approves_nothing(source):
    use(script(source))
    assert ask() is None


CRASHES = [
    "raise ValueError('boom')",
    "print('half'); raise ValueError('boom')",
    "sys.exit(2)",
    "print('no', file=sys.stderr); sys.exit(2)",
    "print('no'); sys.exit(3)",
    "os.kill(os.getpid(), 9)",
    """print('{"verdict": "dney"}')""",
]


@pytest.mark.parametrize("source", CRASHES)
def test_a_crash_asks_unless_it_is_set_otherwise(source):
    use(script(source))
    assert decision(ask())[0] == "ask"
    use(script(source), on_error="allow")
    answer = ask()
    assert list(answer) == ["systemMessage"]
    assert "exits 1 or 2 with its reason on stdout" in answer["systemMessage"]
    use(script(source), on_error="deny")
    assert decision(ask())[0] == "deny"


def test_after_an_edit_a_crash_is_told_in_one_line():
    use(script("raise ValueError('boom')"), on="post_tool")
    assert after_edit().endswith("exited 1: ValueError: boom.")
    use("no-such-program", on="post_tool")
    assert after_edit() == "lint: `no-such-program` was not found on PATH."


@pytest.mark.parametrize(
    "stdin",
    [b"", b'{"tool_name": "Ba', b"\xff\xfe\x00", b"[1]", b"[" * 100_000, "big"],
    ids=range(6),
)
def test_a_bad_payload_blocks_nothing_unless_it_is_set_to(stdin):
    stdin = b'{"a": "' + b"x" * (65 << 20) + b'"}' if stdin == "big" else stdin
    use("sh -c 'echo no; exit 2'", "cursor")
    assert fire("cursor", "pre_tool", stdin) == {"permission": "allow"}
    use("true", "cursor", on_error="deny")
    assert fire("cursor", "pre_tool", stdin)["permission"] == "deny"


def test_a_payload_with_boms_and_a_stray_byte_is_still_guarded():
    use("sh -c 'grep -q rm && echo no; exit 2'")
    raw = json.dumps(shell_payload("claude", "rm X")).encode().replace(b"X", b"\xff")
    assert decision(fire("claude", "pre_tool", b"\xef\xbb\xbf" * 2 + raw)) == ("deny", "no")


@pytest.mark.parametrize(
    "change",
    [
        {"tool_name": "Teleport"},
        {"tool_input": [1]},
        {"tool_name": 5, "cwd": {}},
        {"hook_event_name": "Later"},
    ],
)
def test_what_a_newer_agent_sends_is_no_crash(change):
    use("true")
    assert fire("claude", "pre_tool", shell_payload("claude", "ls") | change) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (" -- ", " --from-the-future x -- "),
        (" -- ", " --timeout soon -- "),
        ("--agent gemini", "--agent gone"),
    ],
)
def test_arguments_from_another_version_block_nothing(old, new):
    use("sh -c 'echo no; exit 2'", "gemini", on_error="deny")
    command = installed_command("gemini", "pre_tool").partition(" || ")[0].replace(old, new)
    assert "decision" not in (run_command(command, shell_payload("gemini", "ls")) or {})


@pytest.mark.parametrize("agent", ["gemini", "copilot", "antigravity", "claude"])
@pytest.mark.parametrize(
    "launcher", [None, "#!/gone/python\n", "#!/bin/sh\necho usage >&2; exit 2"]
)
def test_a_tools_launcher_that_is_gone_or_broken_blocks_no_agent(home, agent, launcher):
    if launcher:
        need("posix paths")  # on Windows a launcher is no script
        put(home / "run", launcher).chmod(0o755)
    install(Tool("lint", [Hook("true", on="stop")], launcher=[str(home / "run")]), [agent], "user")
    assert set(fire(agent, "stop") or ()) <= {"systemMessage"}


@pytest.mark.parametrize(
    ("sign", "variables", "expected"),
    [
        ({"cursor_version": "3"}, {}, {"permission": "allow"}),
        ({"hookEventName": "pre_tool_use", "workspaceRoot": "/p"}, {}, None),
        ({"timestamp": "2026-01-01T00:00:00Z"}, {"COPILOT_CLI": "1"}, None),
        ({}, {"DEVIN_PROJECT_DIR": "/p"}, None),
    ],
)
def test_another_agent_that_loads_claudes_settings_gets_its_own_no_opinion(
    sign, variables, expected
):
    use("sh -c 'echo no; exit 2'")
    payload, env = shell_payload("claude", "ls"), os.environ | variables
    assert fire("claude", "pre_tool", payload | sign, env=env) == expected
    # Claude Code, when started by that agent, inherits its variables.
    assert (
        decision(fire("claude", "pre_tool", payload | {"transcript_path": "/t"}, env=env))[0]
        == "deny"
    )


def test_tools_files_and_match_narrow_a_guard():
    deny = "sh -c 'echo no; exit 2'"
    use(deny, files=[".env"])
    assert fire("claude", "pre_tool", write_payload("claude", "sub/.env", event="pre_tool"))
    assert not fire("claude", "pre_tool", write_payload("claude", "env", event="pre_tool"))
    assert not ask()
    use(deny, tools=["mcp"], match="^mcp__github")
    assert [
        bool(fire("claude", "pre_tool", {"tool_name": n}))
        for n in ("mcp__github__x", "mcp__other__x", "Bash")
    ] == [True, False, False]
    use("echo hello", on="session_start", match="resume")
    assert fire("claude", "session_start", {"source": "startup"}) is None
    assert context(fire("claude", "session_start", {"source": "resume"})) == "hello"


def test_an_event_of_one_agents_own(home):
    tool = Tool("lint", [Hook("sh -c 'echo no; exit 1'", on="gemini:BeforeModel")])
    install(tool, ["gemini"])
    assert fire("gemini", "gemini:BeforeModel") == {"decision": "block", "reason": "no"}
    assert not install(tool).diff


def test_what_an_agent_lacks_is_said_at_install():
    assert "gemini: cannot ask at pre_tool, so `ask` becomes `deny`" in use("true", "gemini").notes
    assert "cannot deny at stop" in use("true", "cline", on="stop").notes[0]


def wait_until_gone(pids):
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        alive = [pid for pid in pids if is_running(pid) and not is_zombie(pid)]
        if not alive:
            return
        time.sleep(0.05)
    raise AssertionError(f"still running: {alive}")


def is_zombie(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip().startswith("Z")


SPAWNS = (
    "import subprocess, time\n"
    "kids = [subprocess.Popen(['sleep', '100'], start_new_session=new) for new in {}]\n"
    "open('../pids', 'w').write(' '.join(str(p) for p in [os.getpid(), *(k.pid for k in kids)]))\n"
)


def pids(scratch):
    return list(map(int, (scratch / "pids").read_text().split()))


@pytest.mark.needs("posix")
def test_a_check_that_hangs_is_ended_with_its_tree_and_the_model_is_told(scratch, home):
    use(
        script(SPAWNS.format((False, True)) + "time.sleep(100)"),
        "gemini",
        on="post_tool",
        timeout=2,
    )
    assert '"timeout": 7000' in (home / ".gemini" / "settings.json").read_text()
    assert "timed out after 2 seconds" in context(
        fire("gemini", "post_tool", write_payload("gemini", "a.py"), timeout=60)
    )
    wait_until_gone(pids(scratch))


@pytest.mark.parametrize("name", ["TERM", "HUP"])
@pytest.mark.needs("posix")
def test_a_check_does_not_outlive_a_hook_that_is_ended(scratch, name):
    ends_the_hook = f"import signal; os.kill(os.getppid(), signal.SIG{name}); time.sleep(100)"
    use(script(SPAWNS.format((False,)) + ends_the_hook), on="post_tool")
    # Under nohup the signal is ignored, and the hook rightly keeps it so.
    heeds_it = partial(signal.signal, signal.Signals[f"SIG{name}"], signal.SIG_DFL)
    assert after_edit(timeout=60, preexec_fn=heeds_it) is None
    wait_until_gone(pids(scratch))


def test_the_model_is_told_of_a_guard_that_ran_out_of_time():
    use(script("import time; time.sleep(100)"), timeout=1, on_error="allow")
    assert "timed out after 1 seconds" in context(ask())


def test_a_guard_that_crashes_saying_timed_out_is_a_crash_like_any_other():
    use(script("raise OSError('the connection timed out')"), on_error="allow")
    answer = ask()
    assert list(answer) == ["systemMessage"]
    assert "exited 1: OSError: the connection timed out" in answer["systemMessage"]


@pytest.mark.needs("posix")  # Windows has no process group to end, and they stay
def test_children_that_a_failed_check_leaves_behind_are_ended(scratch):
    use(script(SPAWNS.format((False,)) + "print('no'); sys.exit(1)"), on="post_tool")
    assert "no" in after_edit(timeout=60)
    wait_until_gone(pids(scratch))


@pytest.mark.needs("posix")
def test_background_work_outlives_a_check_that_passes_and_may_go_on_printing(scratch):
    go, done = scratch / "go", scratch / "done"
    os.mkfifo(go)
    use(f"(cat {go}; echo more; echo more >&2; touch {done}) & echo started", on="post_tool")
    assert after_edit(timeout=60) is None  # which did not wait for it
    go.write_text("go\n")
    deadline = time.monotonic() + 20
    while not done.exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_100_mb_of_output_gives_a_small_answer():
    use("yes 'a line' | head -c 100000000; exit 1", on="post_tool")
    assert 100 < len(after_edit()) <= 9000


def test_a_hook_inside_its_own_check_is_cut_short_but_a_guard_is_not(scratch, home):
    inner = (
        "import subprocess\n"
        "event = json.load(sys.stdin)['event']\n"
        "open('../log', 'a').write(event + ' ')\n"
        "for command, payload in json.load(open('../inner')) if event == 'post_tool' else ():\n"
        "    subprocess.run(command, input=json.dumps(payload).encode())\n"
    )
    install(
        Tool("lint", [Hook(script(inner), on=on) for on in ("post_tool", "pre_tool")]), ["claude"]
    )
    nested = [
        (in_its_shell(installed_command("claude", on)), write_payload("claude", "a.py", event=on))
        for on in ("post_tool", "pre_tool")
    ]
    put(scratch / "inner", json.dumps(nested))
    after_edit()
    assert (scratch / "log").read_text() == "post_tool pre_tool "
    assert not list(home.rglob("hook.lock"))


def test_a_lock_that_is_old_and_whose_holder_is_gone_cuts_nothing_short(home):
    use("sh -c 'echo found; exit 1'", on="post_tool")
    lock = put(home / "lint.999999999.1" / "hook.lock", "")
    env = os.environ | {"HOOKSEAL_LOCK": str(lock)}
    assert after_edit(env=env) is None
    os.utime(lock, (0, 0))
    assert "found" in after_edit(env=env)


def test_parallel_edits_are_all_checked():
    use("sleep 0.3; echo {files}; exit 1", on="post_tool")
    command, names = installed_command("claude", "post_tool"), [f"{n}.py" for n in range(6)]
    runs = [subprocess.Popen(in_its_shell(command), stdin=-1, stdout=-1) for _ in names]
    for run, name in zip(runs, names, strict=True):
        run.stdin.write(json.dumps(write_payload("claude", name)).encode()), run.stdin.close()
    assert [context(json.load(run.stdout)).split()[-1] for run in runs] == names
    assert [run.wait() for run in runs] == [0] * 6


def test_a_state_folder_that_cannot_be_written_costs_no_answer_and_makes_no_loop(home):
    install(
        Tool("lint", [Hook("sh -c 'echo no; exit 2'", on=on) for on in ("pre_tool", "stop")]),
        ["claude"],
    )
    env = os.environ | {"XDG_STATE_HOME": str(put(home / "file", ""))}
    assert decision(ask(env=env))[0] == "deny"
    answers = [
        fire("claude", "stop", event_payload("claude", "stop", stop_hook_active=again), env=env)
        for again in (False, True)
    ]
    assert ["decision" in answer for answer in answers] == [True, False]


HANDLERS = """
import os, time
from hookseal.adapters import Finding, Verdict
def deny(call): print("noise"); return Verdict("deny", f"no {call.command}", notice="heads up")
def quiet(call): print("a.py:1:1: E1 noise")
def find(call): return [Finding(call.files[0], 3, "X1", "bad")]
def crash(call): raise ValueError("boom")
def leave(call): print("no"); os._exit(2)
"""


def test_a_handler_gets_an_object_and_returns_a_verdict_or_findings(scratch, monkeypatch):
    outer = os.environ.get("PYTHONPATH", "")
    folder = put(scratch / "lib" / "mine.py", HANDLERS).parent
    monkeypatch.setenv("PYTHONPATH", f"{folder}{os.pathsep}{outer}")
    use(handler="mine:deny")
    assert (decision(ask()), ask()["systemMessage"]) == (("deny", "no rm -rf x"), "heads up")
    for name in ("mine:crash", "mine:leave", "mine:absent", "absent:x"):
        use(handler=name)
        assert decision(ask())[0] == "ask"
    use(handler="mine:quiet", on="post_tool")
    assert after_edit() is None
    use(handler="mine:find", on="post_tool")
    (finding,) = json.loads(after_edit())["findings"]
    assert (finding["filePath"], finding["line"], finding["rule"]) == ("a.py", 3, "X1")


FOR_CLAUDE = """
payload = json.load(sys.stdin)
given = payload["tool_input"]
assert payload["hook_event_name"] == "PreToolUse"
assert os.environ["CLAUDE_PROJECT_DIR"] == os.getcwd()
if payload["tool_name"] == "Bash" and "rm" in given["command"]:
    print("NO-RM", file=sys.stderr); sys.exit(2)
leaks = given.get("file_path", "").endswith(".env") and "KEY" in given["content"]
said = {"permissionDecision": "deny" if leaks else "allow", "permissionDecisionReason": "NO-ENV"}
print(json.dumps({"hookSpecificOutput": said}))
"""


@pytest.mark.parametrize(
    "agent", ["claude", "gemini", "codex", "copilot", "cline", "hermes", "opencode"]
)
def test_a_script_for_claude_code_runs_unchanged_under_another_agent(agent):
    use(script(FOR_CLAUDE), agent, protocol="claude", match="Bash|Write")
    assert "NO-RM" in json.dumps(ask(agent))
    assert "NO-ENV" in json.dumps(
        fire(agent, "pre_tool", write_payload(agent, ".env", "KEY", "pre_tool"))
    )
    assert ask(agent, "ls") is None


@pytest.mark.parametrize("agent", ["claude", "hermes", "cline"])
def test_a_native_command_is_installed_as_it_is(agent):
    use("""echo '"{agent} {event}"'""", agent, protocol="native")
    assert "hookseal-run" not in installed_command(agent, "pre_tool")
    assert ask(agent) == f"{agent} pre_tool"
