"""The generated plugins, loaded by Node with a stand-in for their host."""

import json
import shutil
import subprocess

import pytest
from driving import script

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
const on = {}
const helpers = {
  filePathFromURI: (uri) => new URL(uri).pathname,
  shellCommandFromToolCall: (e) => e.input.cmd && { command: e.input.cmd },
  filesModifiedByToolCall: (e) => e.input.uri && [e.input.uri],
}
const workspaceRoot = `file://${process.cwd()}`
const plugin = await import("./plugin.mjs")
plugin.default({ on: (e, f) => (on[e] = f), helpers, system: { workspaceRoot } })
const thread = { id: "T" }
const before = (cmd) => on["tool.call"]({ thread, tool: "a_new_shell", input: { cmd } })
await on["tool.result"]({ thread, tool: "a_new_editor", input: { uri: `${workspaceRoot}/a.py` } })
const end = await on["agent.end"]({ thread, status: "done" })
console.log(JSON.stringify([await before("rm x"), await before("ls"), end]))
"""


def run(project, agent, host, launcher=()):
    hooks = [Hook("ruff check {files}"), Hook(script(GUARD), on="pre_tool", tools=["shell"])]
    report = install(Tool("lint", hooks, launcher=launcher), [agent], "user")
    shutil.copy(next(c.path for c in report.changes if "plugins" in c.path), project / "plugin.mjs")
    put(project / "a.py", "import os\n")
    done = subprocess.run([NODE, put(project / "host.mjs", host)], capture_output=True, check=True)
    return json.loads(done.stdout)


@pytest.mark.parametrize("agent", ["opencode", "kilocode"])
def test_the_opencode_plugin_denies_and_adds_findings(project, agent):
    denied, allowed, output = run(project, agent, OPENCODE)
    assert (denied, allowed) == ("NO-RM", None)
    assert output.startswith("Wrote.") and "F401" in output


def test_a_plugin_whose_launcher_is_gone_denies_nothing(project):
    assert run(project, "opencode", OPENCODE, ["/gone/run"]) == [None, None, "Wrote."]


def test_the_amp_plugin_denies_and_holds_findings_for_the_stop(project):
    denied, allowed, end = run(project, "amp", AMP)
    assert (denied, allowed) == (
        {"action": "reject-and-continue", "message": "NO-RM"},
        {"action": "allow"},
    )
    assert end["action"] == "continue" and "F401" in end["userMessage"]
