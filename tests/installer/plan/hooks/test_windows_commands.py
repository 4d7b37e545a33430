"""The commands for Windows, run by real shells. `make test-windows` supplies a PowerShell."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from driving import LINT, git, hook, read_json, shell_payload, write_payload
from hypothesis import given
from hypothesis import strategies as st
from needs import outer_program
from shells import in_pwsh
from stand_ins import link_program

from hookseal.formats.carriers import argument_seal
from hookseal.installer import Hook, Tool, install
from hookseal.installer.plan.hooks.commands import parse_installed_command
from hookseal.installer.plan.hooks.quoting import join, or_else
from hookseal.installer.plan.hooks.windows import windows_command
from hookseal.runtime.arguments import Check, Invocation, parse
from support import put

pytestmark = pytest.mark.needs("posix paths")  # tests/windows has the real thing
SEAL = "2to3:post_tool:0123456789abcdef"
AWKWARD = (
    *("*.py", "!gen/*.py", "{files}", "", "--%", "--", "-a.b", "1.50", "a,b", "/src", "--x=/y"),
    *('echo "a b" c', "it's", "\u201cq\u201d \u2019", "$HOME", "%OS%", "a&b|c^d", "a b\\"),
    *("a\\\\b", "two\nlines", "café 日", "_2A", "__41_", "@x", "#", "~", "=x"),
)
# Each with the way in which it passes arguments on. "Legacy" is that of Windows PowerShell 5.1.
POWERSHELLS = pytest.mark.parametrize("passing", ["Standard", "Legacy"])


def run(argv, payload=None, **options):
    stdin = json.dumps(payload).encode()
    done = subprocess.run(argv, input=stdin, capture_output=True, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout or "null")


def in_powershell(command, passing="Standard", payload=None, path=None, cwd=None):
    argv, env = in_pwsh(command, passing)
    return run(argv, payload, env=env | {"PATH": path or env["PATH"]}, cwd=cwd)


def launcher_words(program, words=AWKWARD):
    invocation = Invocation(name="2to3", agent="qwen", checks=(Check(words=("lint", *words)),))
    return [str(program), *invocation.arguments(SEAL)]


def echoing(path):
    """A program that prints its arguments."""
    put(path, f"#!{sys.executable}\nimport json, sys\nprint(json.dumps(sys.argv[1:]))").chmod(0o755)
    return path


def arrived(arguments):
    return parse(arguments).checks[0].words[1:]


@POWERSHELLS
@pytest.mark.parametrize(
    ("shell", "folder"),
    [("powershell", "Ann O'Lee $x"), ("sh", "Jo M (é)"), ("sh", "O'Lee M")],
)
def test_powershell_passes_on_every_word(scratch, shell, folder, passing):
    argv = launcher_words(echoing(scratch / folder / "run"))
    assert arrived(in_powershell(windows_command(argv, shell), passing)) == AWKWARD


@pytest.mark.parametrize("before", ["", "'{}' | & "])
def test_a_command_runs_with_and_without_the_agents_call_operator(scratch, before):
    argv = launcher_words(echoing(scratch / "Ann O'Lee $x" / "run"))
    command = windows_command(argv, "powershell", adds_call_operator=True)
    assert arrived(in_powershell(before + command)) == AWKWARD


@pytest.mark.parametrize("folder", ["Jo M (é)", "O'Lee M"])
def test_the_command_for_git_bash_runs_in_bash(scratch, folder):
    argv = launcher_words(echoing(scratch / folder / "run"))
    assert arrived(run(["bash", "-c", windows_command(argv, "sh")])) == AWKWARD


def test_the_command_for_cmd_has_no_quotes_and_runs_in_the_other_shells(project):
    echoing(project / "C:" / "run")
    command = windows_command(launcher_words(r"C:\run"), "cmd")
    assert not set(command) & set("\"'%^&|")
    assert arrived(run(["bash", "-c", command])) == AWKWARD
    command = command.replace("C:/run", str(echoing(project / "run")))
    assert arrived(in_powershell(command, "Legacy")) == AWKWARD


@pytest.mark.parametrize("shell", ["sh", "powershell", "cmd"])
@given(
    folder=st.sampled_from(["py", "Jo M", "O'Lee", "José (x86)"]),
    words=st.lists(st.text("aA2_ $'\"\\/`*%!=é\n-", max_size=6), max_size=4),
)
def test_a_command_keeps_its_seal_and_can_be_read_back(shell, folder, words):
    program = rf"C:\{folder}\hookseal-run.exe"
    command = windows_command(launcher_words(program, words), shell)
    for line in (command, or_else(command, '{"a": "(b)"}', shell)):
        assert str(argument_seal(line)) == SEAL
        launcher, invocation = parse_installed_command(line)
        assert launcher[0].replace("/", "\\") == program
        assert invocation.checks[0].words == ("lint", *words)


@pytest.mark.needs("fish")
def test_fish_passes_on_every_word(scratch):
    words = [*AWKWARD, "\\", "\\'", "a\\\\\\", "\\$"]
    command = join([str(echoing(scratch / "run")), *words], "sh")
    assert run([outer_program("fish"), "--no-config", "-c", command]) == words


# A committed hook, for a teammate on Windows

SYSTEM = "/usr/bin:/bin"


def committed(agent, event="PostToolUse"):
    if agent == "copilot":
        hooks = read_json(next(git_root().glob(".github/hooks/*.json")))["hooks"]
        return hooks[event[0].lower() + event[1:]][0]["powershell"]
    name = {"codex": ".codex/hooks.json", "claude": ".claude/settings.json"}[agent]
    entry = read_json(git_root() / name)["hooks"][event][0]["hooks"][0]
    return entry.get("commandWindows", entry["command"])


def git_root():
    return Path(git("rev-parse", "--show-toplevel").strip())


@pytest.fixture
def team(project, scratch, monkeypatch):
    """Commits the hooks, and gives the PATH of a teammate who is in a place with a .venv."""
    git("init")
    hook("install", "--agent", "codex,copilot,claude", "--project", *LINT)
    git("add", "."), git("commit", "-m", "Hooks")
    (scratch / "linters").mkdir()
    link_program(scratch / "linters/ruff", shutil.which("ruff"))

    def working_in(place):
        (project / ".venv/Scripts").mkdir(parents=True)
        link_program(project / ".venv/Scripts/hookseal-run", shutil.which("hookseal-run"))
        if place == "subfolder":
            (project / "sub").mkdir()
            monkeypatch.chdir(project / "sub")
        if place == "worktree":
            git("worktree", "add", "--detach", scratch / "other tree")
            monkeypatch.chdir(scratch / "other tree")
        return f"{SYSTEM}:{scratch / 'linters'}"

    return working_in


@pytest.mark.parametrize(
    ("agent", "place"),
    [("copilot", "root"), ("codex", "root"), ("codex", "subfolder"), ("codex", "worktree")],
)
def test_powershell_finds_the_launcher_in_the_venv(team, agent, place):
    path = team(place)
    answer = in_powershell(committed(agent), "Legacy", write_payload(agent, "a.py"), path)
    assert "F401" in str(answer)


@pytest.mark.parametrize("agent", ["copilot", "codex"])
def test_powershell_finds_the_launcher_on_path(team, agent):
    assert "F401" in str(in_powershell(committed(agent), payload=write_payload(agent, "a.py")))


@pytest.mark.parametrize("place", ["root", "worktree"])
def test_git_bash_finds_the_launcher_in_the_venv(team, place):
    env = os.environ | {"PATH": team(place), "OS": "Windows_NT"}
    answer = run(["bash", "-c", committed("claude")], write_payload("claude", "a.py"), env=env)
    assert "F401" in str(answer)


def test_without_the_launcher_there_is_a_notice_or_a_guards_denial(team):
    assert in_powershell(committed("codex"), path=SYSTEM) is None
    answer = in_powershell(committed("codex", "UserPromptSubmit"), path=SYSTEM)
    assert "Install hookseal" in answer["systemMessage"]

    install(Tool("lint", [Hook("true", on="pre_tool", on_error="deny")]), ["codex"], "project")
    command, payload = committed("codex", "PreToolUse"), shell_payload("codex", "ls")
    assert in_powershell(command, payload=payload) is None
    answer = in_powershell(command, payload=payload, path=SYSTEM)
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"
