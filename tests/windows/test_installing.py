"""hook.exe: installing, what status says, and uninstalling."""

import json
import os
import re
import sys
import threading

import pytest
from driving import hook, installed_command, read_json, shell_payload, write_payload
from windows.programs import (
    README,
    answer_of,
    as_started_by,
    fire,
    hook_exe,
    problem_list,
    problems,
)

from hookseal.installer import Hook, Tool, install, uninstall
from hookseal.installer.plan.hooks import windows as windows_commands
from hookseal.installer.plan.hooks.quoting import join, or_else
from support import put, tree

SETTINGS = b'{\r\n\t"model": "opus"\r\n}\r\n'


def said_by(*arguments):
    return hook(*arguments).output


@pytest.mark.parametrize("others", [["setup.py"], ["setup.py", "b.py", "c.py"]])
def test_the_readmes_command_then_an_edit_then_an_uninstall(home, project, others):
    put(home / ".claude/settings.json", SETTINGS)
    for name in others:
        put(project / name, "")
    before = tree(home)

    hook_exe("install", "--agent", "claude", *README)
    assert "--files '*.py'" in installed_command("claude", "post_tool", "ruff")
    hook_exe("status", "--check")
    told = fire("claude", "post_tool", write_payload("claude", "src/new.py"), "ruff")
    assert "F401" in told
    assert "src/new.py" in told

    hook_exe("uninstall")
    assert tree(home) == before


@pytest.mark.parametrize(
    "agent",
    [
        *(
            "qwen",
            "kimi",
            "droid",
            "junie",
            "antigravity",
            "auggie",
            "hermes",
            "dcode",
            "openhands",
        ),
        *("claude", "codebuddy", "vibe", "goose", "codex", "gemini", "copilot", "cursor", "grok"),
    ],
)
def test_each_agents_shell_starts_its_hook_with_every_word(home, agent):
    reason = 'Say "no" & 100% of it\'s $HOME^ (é 日)!'
    check = put(home / "my check.py", "import sys\nprint(sys.argv[1])\nsys.exit(1)\n")
    command = join([sys.executable, str(check), reason], "sh").replace("$''", "$")
    event = "stop" if agent == "antigravity" else "pre_tool"
    hooks = [Hook(command, on=event, exclude=["!a b/*.py"])]
    assert install(Tool("lint", hooks), [agent], "user").ok
    assert all(re.match("untrusted|goose needs `sh`", each) for each in problem_list())

    assert json.dumps(reason, ensure_ascii=False)[1:-1] in fire(
        agent, event, shell_payload(agent, "ls", event)
    )
    assert "Nothing would change" in said_by("install", "--dry-run")
    hook("uninstall")
    assert list(tree(home)) == ["my check.py"]


@pytest.mark.parametrize("first", ["claude", "qwen"])
def test_one_shells_spelling_of_the_launcher_does_not_pass_to_another(home, first):
    tool = Tool("lint", [Hook("ruff check {files}")], mcp=True)
    install(tool, [first, "gemini"], "user")
    expected = tree(home)
    hook("install")
    assert tree(home) == expected

    command = installed_command("gemini", "post_tool")
    hook("uninstall", "--agent", "gemini")
    hook("install", "--agent", "gemini")
    assert installed_command("gemini", "post_tool") == command


def test_cmd_prints_a_fallback_as_it_is():
    message = {"note": "a (b) & c | <d> 100%"}
    command = or_else("C:/gone/hookseal-run.exe", json.dumps(message), "cmd")
    assert json.loads(answer_of(as_started_by("kimi", command), {})) == message


def test_an_entry_asks_for_powershell_where_it_needs_quotes(home, monkeypatch):
    monkeypatch.setattr(windows_commands, "_short_path", lambda folder: folder)
    tool = Tool("lint", [Hook("ruff check {files}")], launcher=[r"C:\a b\hookseal-run.exe"])
    install(tool, ["qwen", "antigravity"], "user")
    entry = read_json(home / ".qwen/settings.json")["hooks"]["PostToolUse"][0]["hooks"][0]
    assert entry["shell"] == "powershell"
    assert entry["command"].startswith("& 'C:\\a b\\hookseal-run.exe' ")
    assert "Antigravity garbles" in problems()


def test_committed_files_hold_nothing_of_this_machine(home, project):
    hook_exe("install", "--agent", "aider", "--global", "--name", "mine", *README)
    command = "ruff check --config $USERPROFILE/r.toml ~/x {files}"
    hook_exe("install", "--agent", "aider,codex,qwen", "--project", "--command", command)
    committed = str(tree(project))
    assert "mine/rules.md" not in committed
    assert "USERPROFILE" in committed
    assert "C:" not in committed
    assert "\\r" not in committed


@pytest.mark.parametrize("agent", ["gemini", "cursor", "grok", "qwen", "droid", "dcode"])
def test_a_committed_hook_that_cannot_run_here_is_reported(agent):
    assert "does not run here" in said_by("install", "--agent", agent, "--project", *README)
    assert f"--agent {agent} --global" in problems()
    hook("status", "--check", "--project")
    assert "twice" not in said_by("install", "--agent", agent, "--global", *README)


@pytest.mark.parametrize("agent", ["codex", "copilot", "opencode", "pi", "omp"])
def test_a_committed_hook_that_can_is_not(agent):
    hook("install", "--agent", agent, "--project", *README)
    assert problems().count("hint:") == problems().count("untrusted")


def test_kiros_committed_guard_is_reported_to_deny_every_call():
    said = said_by("install", "--agent", "kiro", "--project", "--files", ".env", "--deny", "No.")
    for text in (said, problems()):
        assert "Kiro denies all that it matches" in " ".join(text.split())
        assert "--global" not in text


@pytest.mark.parametrize("agent", ["claude", "codebuddy", "vibe"])
def test_an_agent_finds_git_bash_by_itself(scratch, monkeypatch, agent):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable))
    assert "has no Git Bash" in said_by("install", "--agent", agent, "--project", *README)
    put(scratch / "Git/cmd/git.exe", ""), put(scratch / "Git/bin/bash.exe", "")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']};{scratch / 'Git/cmd'}")
    assert all(each.startswith("untrusted") for each in problem_list())


def test_git_for_windows_supplies_the_shell(scratch, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable))
    command = ("--command", "ruff format {files} && ruff check {files}")
    said = said_by("install", "--agent", "claude,cline", "--project", *command)
    assert "has no Git Bash" in said
    assert "the command `sh` is not found" in said

    for name in ("cmd/git.exe", "bin/sh.exe", "bin/bash.exe"):
        put(scratch / "Git" / name, "")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']};{scratch / 'Git/cmd'}")
    assert problems().count("hint:") == problems().count("Cline needs `sh`") > 0


def test_an_uninstall_waits_for_a_file_that_is_held_open(home):
    hook_exe("install", "--agent", "claude", *README)
    with open(home / ".claude/settings.json"):
        assert "another program is using this file" in hook_exe("uninstall", code=1)

    with open(home / ".claude/settings.json") as held:
        threading.Timer(0.5, held.close).start()
        assert uninstall("ruff", ["claude"]).ok
    assert tree(home) == {}


def test_a_folder_whose_name_the_code_page_lacks(project, monkeypatch):
    (project / "日本").mkdir()
    monkeypatch.chdir(project / "日本")
    hook_exe("install", "--agent", "kimi", "--command", "ruff check {files}", "--files", "日*.py")
    assert "日*.py" in hook_exe("install", "--agent", "claude", "--dry-run", *README[:3], "日*.py")
    put(project / "日本/日.py", "import os\n")
    assert "日.py" in hook_exe("check", "--name", "ruff", code=1)


def test_a_tools_own_click_group_does_not_expand_the_launchers_patterns(project, home):
    source = (
        "import click\nfrom hookseal.installer import Tool, Hook, hook_group\n"
        "cli = click.Group()\ncli.add_command(hook_group(Tool('my', [Hook('ruff')])))\ncli()\n"
    )
    put(project / "a.py", "")
    words = ["--name", "my", "--agent", "claude", "--files", "*.py", "--", "ruff", "check"]
    command = [sys.executable, put(home / "my.py", source), "hook", "run", *words, "{files}"]
    assert "F401" in answer_of(command, write_payload("claude", "src/x.py"))
