"""The generated plugins, loaded by Node with a stand-in for their host."""

import json
import os
import shutil
import subprocess

import pytest
from driving import git, script
from needs import ON_WINDOWS, SYSTEM_PATH
from stand_ins import link_program

from hookseal.installer import Hook, Tool, install
from support import OUTER_ENV, put

NODE = shutil.which("node", path=OUTER_ENV["PATH"])
pytestmark = pytest.mark.skipif(not NODE, reason="needs Node")
GUARD = "'rm' in json.load(sys.stdin)['command'] and (print('NO-RM'), sys.exit(2))"
OPENCODE = """
const module = await import("./plugin.mjs")
const hooks = await Object.values(module)[0]({ directory: process.cwd(), client: {} })
const before = (command) =>
  hooks["tool.execute.before"]({ tool: "bash", sessionID: "s" }, { args: { command } })
    .catch((e) => e.message)
const output = { output: "Wrote." }
const write = { tool: "write", sessionID: "s", args: { filePath: "a.py" } }
await hooks["tool.execute.after"](write, output)
console.log(JSON.stringify([await before("rm x"), await before("ls"), output.output]))
"""
AMP = """
import { fileURLToPath, pathToFileURL } from "node:url"
const on = {}
const helpers = {
  filePathFromURI: (uri) => fileURLToPath(uri),
  shellCommandFromToolCall: (e) => e.input.cmd && { command: e.input.cmd },
  filesModifiedByToolCall: (e) => e.input.uri && [e.input.uri],
}
const workspaceRoot = pathToFileURL(process.cwd()).href
const plugin = await import("./plugin.mjs")
plugin.default({ on: (e, f) => (on[e] = f), helpers, system: { workspaceRoot } })
const thread = { id: "T" }
const before = (cmd) => on["tool.call"]({ thread, tool: "a_new_shell", input: { cmd } })
await on["tool.result"]({ thread, tool: "a_new_editor", input: { uri: `${workspaceRoot}/a.py` } })
const end = await on["agent.end"]({ thread, status: "done" })
console.log(JSON.stringify([await before("rm x"), await before("ls"), end]))
"""


def put_plugin(folder, agent, tool, scope="user"):
    report = install(tool, [agent], scope)
    shutil.copy(next(c.path for c in report.changes if "plugins" in c.path), folder / "plugin.mjs")


def load(folder, host, **options):
    command = [NODE, put(folder / "host.mjs", host)]
    done = subprocess.run(command, capture_output=True, check=True, cwd=folder, **options)
    return json.loads(done.stdout)


def run(project, agent, host, launcher=(), on_error="allow"):
    guard = Hook(script(GUARD), on="pre_tool", tools=["shell"], on_error=on_error)
    hooks = [Hook("ruff check {files}", on_error=on_error), guard]
    put_plugin(project, agent, Tool("lint", hooks, launcher=launcher))
    put(project / "a.py", "import os\n")
    return load(project, host)


@pytest.mark.parametrize("agent", ["opencode", "kilocode"])
def test_the_opencode_plugin_denies_and_adds_findings(project, agent):
    denied, allowed, output = run(project, agent, OPENCODE)
    assert (denied, allowed) == ("NO-RM", None)
    assert output.startswith("Wrote.") and "F401" in output


SESSIONS = """
const module = await import("./plugin.mjs")
const hooks = await Object.values(module)[0]({ directory: process.cwd(), client: {} })
const prompt = (sessionID, text) =>
  hooks["chat.message"]({ sessionID }, { message: {}, parts: [{ text }] }).catch((e) => e.message)
await hooks.event({ event: { type: "session.created", properties: { sessionID: "new" } } })
const said = [await prompt("new", "a"), await prompt("old", "b"), await prompt("old", "secret")]
await hooks.dispose()
console.log(JSON.stringify(said))
"""


@pytest.mark.needs("sh")
def test_the_opencode_plugin_tells_a_resumed_session_and_refuses_a_prompt(project):
    starts = [
        Hook(f"echo {source} >> seen", on="session_start", match=source)
        for source in ("startup", "resume")
    ]
    guard = Hook("grep -q secret && echo NO && exit 2; true", on="prompt_submit")
    end = Hook("echo end >> seen", on="session_end")
    put_plugin(project, "opencode", Tool("lint", [*starts, guard, end]))
    assert load(project, SESSIONS) == [None, None, "NO"]
    assert (project / "seen").read_text().split() == ["startup", "resume", "end"]


def test_a_plugin_whose_launcher_is_gone_denies_nothing(project):
    assert run(project, "opencode", OPENCODE, ["/gone/run"]) == [None, None, "Wrote."]


def test_the_amp_plugin_denies_and_holds_findings_for_the_stop(project):
    denied, allowed, end = run(project, "amp", AMP)
    assert (denied, allowed) == (
        {"action": "reject-and-continue", "message": "NO-RM"},
        {"action": "allow"},
    )
    assert end["action"] == "continue" and "F401" in end["userMessage"]


@pytest.mark.parametrize("body", [None, "exit 1", "echo Usage", "echo null", "kill -9 $$"])
def test_a_guard_that_must_not_fail_denies_without_its_launcher(project, scratch, body):
    launcher = scratch / "run"
    if body:
        put(launcher, f"#!/bin/sh\n{body}\n").chmod(0o755)

    _, harmless, output = run(project, "opencode", OPENCODE, [str(launcher)], on_error="deny")
    assert "install hookseal" in harmless
    assert output == "Wrote."

    _, harmless, end = run(project, "amp", AMP, [str(launcher)], on_error="deny")
    assert harmless["action"] == "reject-and-continue"
    assert end is None


def test_with_its_launcher_such_a_guard_denies_only_what_it_should(project):
    assert run(project, "opencode", OPENCODE, on_error="deny")[:2] == ["NO-RM", None]


def test_without_its_launcher_a_shell_guard_spares_other_tools(project):
    host = OPENCODE.replace('tool: "bash"', 'tool: "read"')
    assert run(project, "opencode", host, ["/gone/run"], on_error="deny")[:2] == [None, None]


def test_the_words_of_a_checks_own_command_are_not_its_options(project):
    guard = Hook("true --on-error deny", on="pre_tool")
    put_plugin(project, "opencode", Tool("lint", [guard], launcher=["/gone/run"]))
    assert load(project, OPENCODE)[:2] == [None, None]


@pytest.mark.parametrize("start", ["linked", "linked/src", "project/src"])
def test_the_launcher_is_found_in_the_main_checkouts_venv(project, scratch, start):
    git("init"), git("commit", "--allow-empty", "-m", "start")
    git("worktree", "add", scratch / "linked")
    scripts = project / ".venv" / ("Scripts" if ON_WINDOWS else "bin")
    scripts.mkdir(parents=True)
    link_program(scripts / "hookseal-run", shutil.which("hookseal-run"))
    (scratch / start).mkdir(exist_ok=True)
    guard = Hook(deny="NO-RM", on="pre_tool", command_match="rm")
    put_plugin(scratch / start, "opencode", Tool("lint", [guard]), "project")

    said = load(scratch / start, OPENCODE, env={**os.environ, "PATH": SYSTEM_PATH})
    assert said[:2] == ["NO-RM", None]


REPLACING = """
call = json.load(sys.stdin)
if call["event"] == "pre_tool":
    print(json.dumps({"verdict": "rewrite", "command": "p" + call["command"]}))
else:
    print(json.dumps({"verdict": "redact", "output": call["output"].replace("KEY", "***")}))
"""
OPENCODE_REPLACES = """
const module = await import("./plugin.mjs")
const hooks = await module.Hookseal({ directory: process.cwd(), client: {} })
const args = { command: "npm test", timeout: 5 }
await hooks["tool.execute.before"]({ tool: "bash", sessionID: "s" }, { args })
const own = { output: "a KEY" }
const served = { content: [{ type: "text", text: "a KEY" }], structuredContent: { a: "KEY" } }
await hooks["tool.execute.after"]({ tool: "bash", sessionID: "s", args }, own)
await hooks["tool.execute.after"]({ tool: "demo_ping", sessionID: "s", args: {} }, served)
console.log(JSON.stringify([args, own, served]))
"""
AMP_REPLACES = """
const on = {}
const plugin = await import("./plugin.mjs")
plugin.default({ on: (e, f) => (on[e] = f) })
const call = { thread: { id: "T" }, tool: "Bash", input: { command: "npm test" } }
const result = (output) => on["tool.result"]({ ...call, status: "done", output })
const said = [await on["tool.call"](call), await result({ output: "a KEY" }), await result("a")]
console.log(JSON.stringify(said))
"""


def replacing():
    command = script(REPLACING)
    before = Hook(command, on="pre_tool", tools=["shell"])
    return Tool("lint", [before, Hook(command, tools=["shell", "mcp"])])


def test_the_opencode_plugin_rewrites_and_redacts(project):
    put_plugin(project, "opencode", replacing())
    assert load(project, OPENCODE_REPLACES) == [
        {"command": "pnpm test", "timeout": 5},
        {"output": "a ***"},
        {"content": [{"type": "text", "text": "a ***"}]},
    ]


def test_the_amp_plugin_redacts_and_names_the_command_that_it_cannot_rewrite(project):
    put_plugin(project, "amp", replacing())
    before, redacted, unchanged = load(project, AMP_REPLACES)
    assert before["action"] == "reject-and-continue" and "pnpm test" in before["message"]
    assert (redacted, unchanged) == ({"status": "done", "output": "a ***"}, None)


def test_the_amp_plugin_does_not_take_its_own_folder_for_the_project(project, scratch):
    (scratch / "plugins").mkdir()
    guard = Hook(deny="NO-READ", on="pre_tool", files=["/a.py"])
    put_plugin(scratch / "plugins", "amp", Tool("lint", [guard]))
    call = {"thread": {"id": "T"}, "tool": "Read", "input": {"path": str(project / "a.py")}}
    host = f"""
    const on = {{}}
    const plugin = await import("./plugin.mjs")
    plugin.default({{ on: (e, f) => (on[e] = f), system: {{ workspaceRoot: null }} }})
    console.log(JSON.stringify(await on["tool.call"]({json.dumps(call)})))
    """
    said = load(scratch / "plugins", host, env={**os.environ, "PWD": str(project)})
    assert said["message"] == "NO-READ"
