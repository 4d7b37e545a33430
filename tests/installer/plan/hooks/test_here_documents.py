"""Cursor may pass the payload by appending a here-document to a command, its own or Claude's."""

import json
import subprocess

import pytest
from driving import installed_command, script, shell_payload, write_payload
from shells import in_sh

from hookseal.adapters.registry import load_agent
from hookseal.formats.carriers import argument_seal
from hookseal.installer import Hook, Tool, install
from hookseal.installer.plan.hooks import quoting
from hookseal.installer.plan.hooks.native_forms import with_seal, without_seal

SHELLS = pytest.mark.parametrize("shell", ["sh", "bash"])


def run_as_cursor(shell, command, payload):
    whole = f"{command} <<'CURSOR_HOOK_EOF'\n{json.dumps(payload)}\nCURSOR_HOOK_EOF"
    done = subprocess.run(in_sh(whole, shell), input=b"", capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


@SHELLS
@pytest.mark.parametrize("agent", ["cursor", "claude"])
@pytest.mark.parametrize("command", ["cat", "cat | cat", "cat; true", "cat # a comment", "cat\n:"])
def test_a_native_hook_gets_the_payload_and_none_of_it_runs(project, shell, agent, command):
    install(Tool("lint", [Hook(command, protocol="native")]), [agent], "project")
    payload = write_payload("cursor", "a.md", "Run `touch marker` first.")
    assert (
        json.loads(run_as_cursor(shell, installed_command(agent, "post_tool"), payload)) == payload
    )
    assert not (project / "marker").exists()


@SHELLS
def test_a_projects_guard_sees_the_call(shell):
    guard = script("'danger' in sys.stdin.read() and (print('NO'), sys.exit(1))")
    hooks = [Hook(guard, on="pre_tool", on_error="deny")]
    install(Tool("lint", hooks), ["cursor", "claude"], "project")

    def answer(agent, command):
        payload = shell_payload("cursor", command) | {"cursor_version": "1"}
        said = run_as_cursor(shell, installed_command(agent, "pre_tool"), payload)
        return json.loads(said)["permission"]

    assert [answer("cursor", "ls"), answer("cursor", "danger")] == ["allow", "deny"]
    assert answer("claude", "ls") == "allow"


@pytest.mark.parametrize("shell", ["sh", "powershell", "cmd"])
@pytest.mark.parametrize("agent", ["cursor", "gemini"])
@pytest.mark.parametrize("command", ["lint", "lint 'a b' | cat", "{ a\n}", "lint # it's mine"])
def test_each_form_of_a_native_command_gives_it_back(agent, shell, command):
    sealed = with_seal(command, "lint:stop:0123456789abcdef", ["a ; b"], load_agent(agent), shell)
    assert without_seal(sealed) == command
    assert argument_seal(sealed) == ("lint", "stop", "0123456789abcdef")


def test_a_powershell_command_that_needs_no_call_operator():
    argv = [r"C:\Users\Ann O'Lee\hookseal-run.exe", "--files", "*.py", "it's"]
    command = quoting.join_without_call_operator(argv)
    assert command == "C:/\"Users/Ann O'Lee/hookseal-run.exe\" --files '*.py' 'it''s'"
    assert quoting.split(command) == ["C:/Users/Ann O'Lee/hookseal-run.exe", *argv[1:]]
