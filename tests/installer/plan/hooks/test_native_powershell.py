"""A native hook's command for PowerShell, in a real one. `make test-windows` supplies it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from driving import git, hook, read_json, states
from hypothesis import given
from hypothesis import strategies as st
from shells import in_pwsh

from hookseal.formats.carriers import argument_seal
from hookseal.installer import Hook, Tool, install
from hookseal.installer.plan.hooks.commands import parse_installed_command
from hookseal.installer.plan.hooks.native_forms import for_cmd, for_powershell, without_seal
from hookseal.installer.plan.hooks.quoting import join
from support import put, tree

SEAL = "own:pre_tool:0123456789abcdef"
GUARD = "import json, sys\nprint(json.dumps([*sys.argv[1:], sys.stdin.read()]))\nsys.exit(2)\n"
WORDS = ["it's", "a b", "-a.b", "1.50", "*.py", "a;b", "é"]


def commit(agent, command):
    """The command in the entry's Windows key, if it has one."""
    git("init")
    tool = Tool("own", [Hook(command, on="pre_tool", protocol="native")])
    assert install(tool, [agent], "project").ok
    if agent == "copilot":
        return read_json(Path(".github/hooks/own.json"))["hooks"]["preToolUse"][0].get("powershell")
    [entry] = read_json(Path(".codex/hooks.json"))["hooks"]["PreToolUse"][0]["hooks"]
    return entry.get("commandWindows")


def run(command, **options):
    argv, env = in_pwsh(command, "Legacy")
    done = subprocess.run(argv, input=b"payload", capture_output=True, env=env, **options)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


@pytest.mark.parametrize(("agent", "folder"), [("copilot", "."), ("codex", "."), ("codex", "sub")])
def test_a_committed_guard_gets_its_words_and_denies(project, agent, folder):
    put(project / "sub/my guard.py", GUARD)
    command = commit(agent, f"python '{{project}}/sub/my guard.py' {{agent}} {join(WORDS, 'sh')}")
    code, said, _ = run(command, cwd=project / folder)
    assert (code, json.loads(said)) == (2, [agent, *WORDS, "payload"])


@pytest.mark.parametrize("agent", ["copilot", "codex"])
@pytest.mark.parametrize("missing", ["no-such-guard a", "python {project}/gone.py"])
def test_a_missing_program_or_script_blocks_nothing(agent, missing):
    code, said, errors = run(commit(agent, missing))
    assert code == 0
    assert "The own hook was skipped" in said + errors


@pytest.mark.parametrize("agent", ["copilot", "codex"])
@pytest.mark.parametrize("command", ["a | b", "./guard.sh", "a $HOME", "a '\"'", "echo a"])
def test_a_command_that_needs_sh_gets_no_second_one(agent, command):
    assert commit(agent, command) is None


@pytest.mark.parametrize("agent", ["copilot", "codex"])
def test_the_second_command_is_written_again_from_the_first(project, agent):
    assert commit(agent, "python {project}/guard.py")
    before = tree(project)
    assert set(states().values()) == {"installed"}
    hook("install")
    assert tree(project) == before


@pytest.mark.needs("modes")
@pytest.mark.parametrize("before", ["", "& ", "'payload' | & "])
def test_a_users_runs_with_and_without_the_agents_call_operator(scratch, before):
    program = put(scratch / "Ann O'Lee/guard", f"#!{sys.executable}\n{GUARD}")
    program.chmod(0o755)
    command = before + for_powershell([str(program), *WORDS], [], SEAL, "'skipped'")
    code, said, _ = run(command)
    assert (code, json.loads(said)[:-1]) == (2, WORDS)
    assert json.loads(said)[-1].strip() == "payload"
    program.unlink()
    assert run(command)[:2] == (0, "skipped\n")


@given(
    program=st.sampled_from(["guard", "C:/py/a.exe", "C:/Jo M/a.exe", "C:/O'Lee (x86)/a.exe"]),
    words=st.lists(
        st.sampled_from(["--agent", "{project}/a b", "--in={project}"])
        | st.text("aA2_ '/`*=é-(;#", min_size=1, max_size=6),
        max_size=4,
    ),
)
def test_a_command_keeps_its_seal_and_can_be_read_back(program, words):
    argv = [program, *words]
    for command in (
        for_powershell(argv, ["a b.py"], SEAL, "'skipped'"),
        for_cmd(argv, ["a b.py"], SEAL, "OWN_PROJECT_DIR"),
    ):
        assert str(argument_seal(command)) == SEAL
        assert parse_installed_command(command) is None
        assert without_seal(command) == join(argv, "sh")
