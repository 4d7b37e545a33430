"""The example linter and the example plugin, installed as their users would install them."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from driving import after_edit, edit, fire, installed_command, read_json, run_command, write_payload

from support import ROOT, put, tree

TODO = "x = 1  # TODO: later\n"
CLAUDE = ("--agent", "claude")

pytestmark = pytest.mark.slow  # they build and install packages


def install_linter(packages, folder, wheel=None):
    wheel = wheel or packages.file("todolint-*.whl")
    return packages.as_tool(folder, "--force", wheel, "--with", packages.wheel)


def told():
    shutil.rmtree(Path.home() / ".local/state/hookseal/sessions", ignore_errors=True)  # a new one
    [finding] = json.loads(after_edit(content=TODO, name="todolint"))["findings"]
    return finding["filePath"], finding["line"], finding["rule"]


def states(run):
    return {row["state"] for row in json.loads(run("todolint", "hook", "status", "--json"))}


def test_the_linters_integration_is_at_most_ten_lines():
    package = ROOT / "examples/todolint/todolint"
    [file] = [path for path in package.glob("*.py") if "hookseal" in path.read_text()]
    assert len(file.read_text().splitlines()) <= 10


def test_at_user_scope_it_fires_with_only_its_own_script_on_path(packages, on_path, scratch, home):
    scripts = install_linter(packages, scratch / "mine")
    assert [path.name for path in scripts.iterdir()] == ["todolint"]
    run = on_path(scripts)
    run("todolint", "hook", "install", *CLAUDE)
    assert states(run) == {"installed"}
    on_path()
    assert after_edit(content="# TODO(#1): later\n", name="todolint") is None
    assert told() == ("a.py", 1, "T001")
    assert json.loads(after_edit("b.py", TODO, name="todolint"))["cliVersion"] == "1.0.0"
    on_path(scripts)
    assert "T001" in run("todolint", "hook", "check", code=1)
    run("todolint", "hook", "uninstall")
    assert not tree(home)


def test_another_hookseal_beside_it_is_not_its_launcher(packages, on_path, scratch):
    """That one's environment could not import the tool's handlers."""
    install_linter(packages, scratch / "mine")
    run = on_path(packages.as_tool(scratch / "mine", packages.wheel))
    run("todolint", "hook", "install", *CLAUDE)
    launcher = scratch / "mine/tools/todolint/bin/hookseal-run"
    assert installed_command("claude", "post_tool", "todolint").startswith(f"{launcher} ")


def test_a_committed_install_works_for_each_teammate(packages, on_path, scratch, project):
    run = on_path(install_linter(packages, scratch / "mine"))
    run("todolint", "hook", "install", *CLAUDE, "--project")
    assert str(scratch) not in str(tree(project))
    assert told() == ("a.py", 1, "T001")
    shutil.rmtree(scratch / "mine")

    assert fire("claude", "post_tool", write_payload("claude", "a.py", TODO), "todolint") is None
    answer = fire("claude", "prompt_submit", {"prompt": "Go on."}, "todolint")
    assert "Install todolint" in answer["systemMessage"]

    on_path(install_linter(packages, scratch / "a teammate's"))
    assert told() == ("a.py", 1, "T001")
    run("todolint", "hook", "status", "--check", "--project")

    on_path()
    packages.with_uv(project / ".venv", packages.wheel, packages.file("todolint-*.whl"))
    assert told() == ("a.py", 1, "T001")
    run(project / ".venv/bin/todolint", "hook", "status", "--check", "--project")


def test_it_takes_over_its_old_entry_and_an_upgrade_updates_that_in_place(
    packages, on_path, scratch, home
):
    def commands():
        groups = read_json(settings)["hooks"]["PostToolUse"]
        return [entry["command"] for group in groups for entry in group["hooks"]]

    def group(command):
        return {"matcher": "Edit|Write", "hooks": [{"type": "command", "command": command}]}

    old = {"hooks": {"PostToolUse": [group("todolint check ."), group("todolint check src")]}}
    settings = put(home / ".claude/settings.json", json.dumps(old, indent=2))
    run = on_path(install_linter(packages, scratch / "mine"))
    run("todolint", "hook", "install", *CLAUDE)
    first = commands()
    [ours] = [index for index, command in enumerate(first) if "--seal todolint:" in command]
    assert first[1 - ours] == "todolint check src" and len(first) == 2

    source = shutil.copytree(packages.source / "examples/todolint", scratch / "next")
    edit(source / "pyproject.toml", '"1.0.0"', '"2.0.0"')
    edit(source / "todolint/hooks.py", '["*.py"]', '["*.py", "*.pyi"]')
    packages.build(source, scratch / "dist", "--wheel")
    install_linter(packages, scratch / "mine", *(scratch / "dist").glob("*.whl"))
    assert states(run) == {"outdated"}
    assert "`todolint hook install --agent claude --global` updates" in run(
        "todolint", "hook", "status", "--check", code=1
    )
    assert told() == ("a.py", 1, "T001")
    run("todolint", "hook", "install", *CLAUDE)
    assert states(run) == {"installed"}
    assert "'*.pyi'" in commands()[ours]
    assert commands()[1 - ours] == "todolint check src" and len(commands()) == 2


@pytest.fixture
def scripts(packages, scratch):
    """An environment with hookseal and the plugin."""
    return packages.with_uv(scratch / "env", packages.wheel, packages.file("hookseal_acme-*.whl"))


def test_the_plugins_agent_gets_install_status_and_the_hook_process(
    scripts, on_path, home, project
):
    run = on_path(scripts)
    agents = {row["name"]: row for row in json.loads(run("hook", "agents", "--json"))}
    assert agents["acme"]["hooks"] == ["user", "project"]
    run("hook", "install", "--agent", "acme", "--command", "grep -Hn TODO {files}")
    rows = json.loads(run("hook", "status", "--json"))
    assert {(row["agent"], row["state"]) for row in rows} == {("acme", "installed")}
    [entry] = read_json(home / ".acme/config.json")["hooks"]["afterTool"]
    assert (entry["matcher"], entry["timeout"]) == ("^(run|save|change)$", 35_000)
    put(project / "a.py", TODO)
    payload = {"event": "afterTool", "call": {"name": "save", "args": {"path": "a.py"}}}
    assert "grep.hook.v1" in run_command(entry["command"], payload)["tell"]
    run("hook", "uninstall")
    assert not tree(home)


def test_the_examples_pass_their_own_tests(packages, on_path, scratch):
    wheels = packages.dist.glob("*.whl")
    run = on_path(packages.with_uv(scratch / "env", *wheels, "pytest"))
    for example in ("todolint", "hookseal-acme"):
        tests = shutil.copytree(packages.source / "examples" / example / "tests", scratch / example)
        assert " passed" in run("pytest", "-q", "--basetemp", scratch / "tmp", tests)


def test_a_broken_plugin_does_not_stop_the_built_in_agents(scripts, on_path, home):
    run = on_path(scripts)
    [module] = scripts.parent.rglob("hookseal_acme.py")
    module.unlink()  # it may be a hard link into uv's cache
    put(module, "import no_such_module\n")
    said = run("hook", "install", "--command", "grep -Hn import {files}")
    assert "note: the plugin for `acme` does not load" in said
    assert "grep.hook.v1" in after_edit(name="grep")
    assert "hint: repair or uninstall" in run("hook", "status", "--agent", "acme", code=2)
    assert "claude" in run("hook", "agents")
    run("hook", "uninstall")
    assert not tree(home)


def test_a_built_in_agents_hook_does_not_pay_for_the_look_up(scripts, on_path, monkeypatch):
    def looks_up(*argv):
        done = subprocess.run(argv, input="{}", capture_output=True, text=True, check=True)
        return "importlib.metadata" in done.stderr

    on_path(scripts)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    for agent, expected in (("claude", False), ("acme", True)):
        assert looks_up("hookseal-run", "--agent", agent, "--", "true") == expected
