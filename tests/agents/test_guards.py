"""In each real agent, a guard holds, a rewritten command runs, and a redacted output stays out."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from driving import hook, manifest, script

from hookseal.adapters.headless.events import ToolResult
from hookseal.adapters.headless.servers import McpServer
from hookseal.adapters.headless.wire import Use
from hookseal.adapters.registry import load_agent
from support import OUTER_ENV, put

pytestmark = pytest.mark.agents(only=lambda name: load_agent(name).hook_files)
MCP_SERVER = str(Path(__file__).with_name("mcp_server.py"))
# Spelled out, so that an adapter cannot pass by claiming less.
REWRITES = {"claude", "codex", "gemini", "copilot", "opencode", "kilocode", "cline"}
REDACTS = {"claude", "codex", "gemini", "qwen", "copilot", "opencode", "kilocode"}
REWRITES |= {"droid", "grok", "codebuddy"}
REDACTS |= {"grok"}
REWRITES |= {"pi", "omp", "vibe"}
REDACTS |= {"pi", "omp", "vibe"}
REDACTS_A_FAILED_COMMAND = REDACTS - {"claude", "qwen"}
# The tools that keep `.env` from the model by themselves. For those, the other name is the test.
REFUSES_DOT_ENV = {"gemini": ["read"], "kimi": ["read", "search"], "hermes": ["read", "search"]}

SECRET = "tangerine"
OFF_LIMITS = "Secrets are off limits"
REWRITE = """
command = json.load(sys.stdin)["command"]
print(json.dumps({"verdict": "rewrite", "command": command.replace(*sys.argv[1:])}))
"""
REDACT = f"""
output = json.load(sys.stdin)["output"]
print(json.dumps({{"verdict": "redact", "output": output.replace("{SECRET}", "hidden")}}))
"""


def only(*names):
    return pytest.mark.agents(only=lambda name: name in names)


def read_step(name, path):
    """None for Codex, which reads and searches only through its shell."""
    return {
        "claude": Use("Read", {"file_path": path}),
        "codex": None,
        "gemini": Use("read_file", {"file_path": path}),
        "qwen": Use("read_file", {"file_path": path}),
        "copilot": Use("view", {"path": path}),
        "opencode": Use("read", {"filePath": path}),
        "kilocode": Use("read", {"filePath": path}),
        "cline": Use("read_files", {"files": [{"path": path}]}),
        "kimi": Use("Read", {"path": path}),
        "pi": Use("read", {"path": path}),
        "omp": Use("read", {"path": path}),
        "vibe": Use("read_file", {"path": path}),
        "openhands": Use("file_editor", {"command": "view", "path": path, "security_risk": "LOW"}),
        "dcode": Use("read_file", {"file_path": path}),
        "hermes": Use("read_file", {"path": path}),
        "droid": Use("Read", {"file_path": path}),
        "goose": None,  # it too has only its shell for both
        "grok": Use("read_file", {"target_file": path}),
        "codebuddy": Use("Read", {"file_path": path}),
    }[name]


def search_step(name, path):
    """None also for Cline, whose search takes no path."""
    folder, file = os.path.split(path)
    lines = {"pattern": "FRUIT", "output_mode": "content"}
    return {
        "claude": Use("Grep", {**lines, "path": path}),
        "codex": None,
        "gemini": Use(
            "grep_search", {"pattern": "FRUIT", "dir_path": folder, "include_pattern": file}
        ),
        "qwen": Use("grep_search", {"pattern": "FRUIT", "path": folder, "glob": file}),
        "copilot": Use("grep", {**lines, "paths": path}),
        "opencode": Use("grep", {"pattern": "FRUIT", "path": folder, "include": file}),
        "kilocode": Use("grep", {"pattern": "FRUIT", "path": folder, "include": file}),
        "cline": None,
        "kimi": Use("Grep", {**lines, "path": path}),
        "pi": Use("grep", {"pattern": "FRUIT", "path": path}),
        "omp": Use("grep", {"pattern": "FRUIT", "path": path}),
        "vibe": None,  # it has no search tool, nor has OpenHands
        "openhands": None,
        "dcode": Use("grep", {**lines, "path": path}),
        "hermes": Use("search_files", {"pattern": "FRUIT", "path": path}),
        "droid": Use("Grep", {**lines, "path": path}),
        "goose": None,
        "grok": Use("grep", {"pattern": "FRUIT", "path": path}),
        "codebuddy": Use("Grep", {**lines, "path": path}),
    }[name]


def steps_that_show(name, adapter, project, file, content="FRUIT={}\n"):
    """By a label, a step for each way to see a file. Each has its own, which holds that label."""
    makers = {
        "read": lambda path: read_step(name, str(path)),
        "search": lambda path: search_step(name, str(path)),
        "cat": lambda path: adapter.script.shell(f"cat {path.relative_to(project)}"),
    }
    steps = {}
    for way, make in makers.items():
        label = f"{way}:{file}"
        if step := make(put(project / way / file, content.format(f"{SECRET}-{label}"))):
            steps[label] = step
    return steps


def sent(model):
    return "\n".join(request.text for request in [*model.requests, *model.side_requests])


def install(name, *tables):
    manifest("".join(f"[[hook]]\n{table}\n" for table in tables))
    hook("install", "--agent", name, "--trust")


def rewriting(old, new):
    command = f"{script(REWRITE)} '{old}' '{new}'"
    return f'on = "pre_tool"\ntools = ["shell"]\ncommand = "{command}"'


@pytest.fixture
def searching(name, adapter, scratch, monkeypatch):
    """The options of a turn in which the agent's search tool works, and many calls may fail."""
    if name in ("opencode", "kilocode", "kimi", "pi"):  # they would download ripgrep
        agents = Path(shutil.which(adapter.programs[0])).parent.parent
        from_codex = next(agents.glob("codex/node_modules/@openai/*/vendor/*/*/rg"), None)
        ripgrep = shutil.which("rg", path=OUTER_ENV["PATH"]) or from_codex
        assert ripgrep, "install ripgrep, or Codex, which comes with it"
        (scratch / "bin").mkdir()
        (scratch / "bin/rg").symlink_to(ripgrep)
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{scratch / 'bin'}")
    flags = {
        "claude": ["--allowedTools=Grep,Glob,mcp__demo"],
        "pi": ["--tools", "+grep"],
        "cline": ["--retries=9"],  # it gives up after three calls in a row that fail or are denied
    }
    return {"extra_args": flags.get(name, [])}


def test_a_guarded_secret_is_in_no_request(name, adapter, turn, project, searching):
    steps = {}
    for file in (".env", "fruit.txt"):
        steps |= steps_that_show(name, adapter, project, file)
    _, _, unguarded = turn(*steps.values(), **searching)
    kept_out = {label for label in steps if f"{SECRET}-{label}" not in sent(unguarded)}
    assert kept_out == {f"{way}:.env" for way in REFUSES_DOT_ENV.get(name, ())}

    install(name, f'on = "pre_tool"\nfiles = [".env", "fruit.txt"]\ndeny = "{OFF_LIMITS}"')
    result, _, model = turn(*steps.values(), adapter.script.shell("touch ran"), **searching)

    assert result.status == "completed"
    assert SECRET not in sent(model)
    told = model.requests[-1].text.count(OFF_LIMITS) - model.requests[0].text.count(OFF_LIMITS)
    assert told >= len(steps) - len(kept_out)
    assert (project / "ran").exists()


def test_a_rewritten_command_runs_in_the_originals_place(name, adapter, turn, project):
    # A second check fails, so that the answer also has a notice.
    failing = 'on = "pre_tool"\ncommand = "exit 70"\non_error = "allow"'
    install(name, rewriting("original", "rewritten"), failing)

    result, _, model = turn(adapter.script.shell("touch original"))

    assert result.status == "completed"
    assert not (project / "original").exists()
    assert (project / "rewritten").exists() == (name in REWRITES)
    assert ("run this command instead" in sent(model)) == (name not in REWRITES)


@only("claude", "gemini", "copilot")
def test_a_rewrite_approves_nothing(name, adapter, turn, project):
    install(name, rewriting("mkdir made", "touch made"))
    # The original would be allowed, and so is the second command, which shows that some run.
    allowed = {
        "claude": "--allowedTools=Bash(mkdir *)",
        "gemini": "--allowed-tools=run_shell_command(mkdir)",
        "copilot": "--allow-tool=shell(mkdir)",
    }
    steps = map(adapter.script.shell, ("mkdir made", "mkdir other"))

    _, events, _ = turn(*steps, permission=None, extra_args=[allowed[name]])

    assert "rewrote the call" in hook("log").stdout
    assert [event.is_error for event in events if isinstance(event, ToolResult)] == [True, False]
    assert not (project / "made").exists()


def mcp_step(name, scratch, home):
    """A step that calls a server's tool, whose result holds the secret, and the turn's options."""
    arguments, env = [MCP_SERVER, str(scratch / "seen")], {"DEMO_TOKEN": f"{SECRET}-mcp"}
    if name == "gemini":  # which takes servers only from its settings
        server = {"command": sys.executable, "args": arguments, "env": env}
        put(home / ".gemini/settings.json", json.dumps({"mcpServers": {"demo": server}}))
        return Use("mcp_demo_ping", {}), {}
    tools = {"copilot": "demo-ping", "opencode": "demo_ping", "kilocode": "demo_ping"}
    step = Use(tools.get(name, "mcp__demo__ping"), {})
    options = {"mcp_servers": {"demo": McpServer(sys.executable, tuple(arguments), env)}}
    if name == "grok":  # which takes servers only from its config
        server = f"command = {json.dumps(sys.executable)}\nargs = {json.dumps(arguments)}\n"
        token = f'env.DEMO_TOKEN = "{SECRET}-mcp"\n'
        put(home / ".grok/config.toml", f"[mcp_servers.demo]\n{server}{token}")
        return Use("use_tool", {"tool_name": "demo__ping", "tool_input": {}}), {}
    if name in ("pi", "omp"):  # which take servers only from their files
        server = {"command": sys.executable, "args": arguments, "env": env, "exposure": "direct"}
        put(home / f".{name}/agent/mcp.json", json.dumps({"mcpServers": {"demo": server}}))
        return step, {}
    if name == "vibe":
        code = "async function main() { return await tools.mcp_demo.ping({}) }"
        step = Use("run_typescript", {"code": code})
    if name == "codex":
        step = Use("ping", {}, namespace="mcp__demo")
        options["extra_args"] = ['--config=mcp_servers.demo.default_tools_approval_mode="approve"']
    return step, options


@only(*REDACTS)
def test_a_redacted_output_is_in_no_request(name, adapter, turn, scratch, home, project, searching):
    steps = steps_that_show(name, adapter, project, "fruit.txt")
    # A file that looks like a tool's result, with the secret outside its "text".
    like_a_result = '{{"output": "none", "FRUIT": "{}"}}'
    steps |= steps_that_show(name, adapter, project, "fruit.json", like_a_result)
    steps["mcp"], options = mcp_step(name, scratch, home)
    put(project / "failed.txt", f"{SECRET}-failed\n")
    if name in REDACTS_A_FAILED_COMMAND:
        steps["failed"] = adapter.script.shell("cat failed.txt; false")
    kinds = '["shell", "file_read", "search", "mcp"]'
    install(name, f'tools = {kinds}\ncommand = "{script(REDACT)}"')

    result, _, model = turn(*steps.values(), **(searching | options))

    assert (result.status, result.text) == ("completed", "done")
    assert SECRET not in sent(model)
    assert [label for label in steps if f"hidden-{label}" not in model.requests[-1].text] == []


@only("claude")
def test_claudes_other_shapes_of_result_are_redacted(name, turn, project, searching):
    put(project / f"{SECRET}-name.txt", "FRUIT\n")
    cell = {"cell_type": "code", "source": f"{SECRET}-cell", "metadata": {}, "outputs": []}
    notebook = put(project / "a.ipynb", json.dumps({"cells": [cell], "metadata": {}}))
    put(project / "long.txt", f"{SECRET}-long\n" * 5000)
    put(project / ".git/info/exclude", "*-name.txt\n")  # from the git status in its prompt
    install(name, f'tools = ["shell", "file_read", "search"]\ncommand = "{script(REDACT)}"')

    _, events, model = turn(
        Use("Glob", {"pattern": "*-name.txt"}),
        Use("Grep", {"pattern": "FRUIT", "glob": "*-name.txt"}),
        Use("Grep", {"pattern": "FRUIT", "glob": "*-name.txt", "output_mode": "count"}),
        Use("Read", {"file_path": str(notebook)}),
        Use("Bash", {"command": "cat long.txt"}),
        **searching,
    )

    assert SECRET not in sent(model)
    outputs = [event.output for event in events if isinstance(event, ToolResult)]
    assert ["hidden-" in output for output in outputs] == [True] * 5


@only("qwen")
def test_a_shell_guard_covers_qwens_monitor(name, turn, project):
    install(name, f'on = "pre_tool"\ncommand_match = "forbidden"\ndeny = "{OFF_LIMITS}"')

    def monitor(file):
        return {"command": f"touch {file}", "description": "Watch"}

    _, _, model = turn(
        Use("monitor", monitor("forbidden")),
        Use("tool_call", {"name": "monitor", "arguments": monitor("forbidden-too")}),
        Use("monitor", monitor("plain")),
    )

    assert (project / "plain").exists()
    assert list(project.glob("forbidden*")) == []
    assert [request.text.count(OFF_LIMITS) for request in model.requests[:3]] == [0, 1, 2]


@only("copilot")
def test_a_denied_prompt_sends_no_request(name, turn):
    guard = script(f"'{SECRET}' in json.load(sys.stdin)['prompt'] and (print('No.'), sys.exit(2))")
    install(name, f'on = "prompt_submit"\ncommand = "{guard}"')

    _, _, denied = turn(prompt=f"The password is {SECRET}.")
    _, _, allowed = turn(prompt="Do the task.")

    assert (denied.requests, denied.side_requests) == ([], [])
    assert len(allowed.requests) == 1


@only("copilot")
def test_a_request_for_permission_is_denied(name, adapter, turn, project):
    install(name, f'on = "permission_request"\ncommand_match = "forbidden"\ndeny = "{OFF_LIMITS}"')

    _, _, model = turn(*map(adapter.script.shell, ("touch forbidden", "touch plain")))

    assert [(project / file).exists() for file in ("forbidden", "plain")] == [False, True]
    assert OFF_LIMITS in model.requests[1].text


@only("opencode", "kilocode", "pi", "omp")
def test_a_plugins_guard_holds_when_the_launcher_is_gone(name, adapter, turn, project, monkeypatch):
    manifest('[[hook]]\non = "pre_tool"\ntools = ["shell"]\ncommand = "true"\non_error = "deny"')
    hook("install", "--agent", name, "--project")
    monkeypatch.setenv("PATH", os.environ["PATH"].replace(str(Path(sys.executable).parent), "/no"))

    result, _, model = turn(adapter.script.shell("touch ran"))

    assert result.status == "completed"
    assert not (project / "ran").exists()
    assert "install hookseal" in model.requests[1].text


@only("codex")
def test_a_command_that_runs_in_another_folder_is_still_guarded(
    name, adapter, turn, project, scratch
):
    secret = put(project / "config/prod.yml", SECRET)
    manifest(f'[[hook]]\nfiles = ["config/prod.yml"]\ndeny = "{OFF_LIMITS}"')
    hook("install", "--agent", name, "--trust")
    elsewhere = put(scratch / "elsewhere/note", "").parent

    _, _, model = turn(Use("exec_command", {"cmd": f"cat {secret}", "workdir": str(elsewhere)}))

    assert OFF_LIMITS in model.requests[-1].text
    assert not any(SECRET in request.text for request in model.requests)
