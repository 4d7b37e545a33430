"""The contract that every adapter keeps, built-in or plugin. It runs the installed commands."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from hookseal.adapters.agent import Agent
from hookseal.adapters.disk import Disk
from hookseal.adapters.tool import SCOPES, Hook, Tool
from hookseal.installer.launcher import own_folders
from hookseal.installer.operations import install, uninstall
from hookseal.installer.planning import hook_entries, launched_by
from hookseal.installer.standing import status
from hookseal.installer.targets import Target
from hookseal.installer.testing import payload_for

# The marks are put together at run time, so that no echo of a command can pass for an answer.
_FINDS = "import sys; print(sys.argv[1] + ':1:1: C1 ' + 'contract'.upper()); sys.exit(1)"
_GUARDS = "import sys; 'danger' in sys.stdin.read() and (print('refused'.upper()), sys.exit(2))"


def _expect(holds: object, promise: str) -> None:
    if not holds:
        raise AssertionError(promise)


def check_contract(agent: Agent, folder: Path) -> None:
    scopes = [
        scope for scope in SCOPES if scope in agent.hook_files or scope == agent.default_scope
    ]
    for scope in scopes:
        root = folder.resolve() / scope
        for name in ("home", "project", "state"):
            (root / name).mkdir(parents=True)
        _check_scope(Target(agent, scope), root)


def _tree(root: Path) -> dict[Path, bytes | None]:
    paths = [path for name in ("home", "project") for path in (root / name).rglob("*")]
    return {path: path.read_bytes() if path.is_file() else None for path in paths}


def _check_scope(target: Target, root: Path) -> None:
    agent, scope = target
    home, project = str(root / "home"), str(root / "project")
    env = {"HOME": home, "USERPROFILE": home, "XDG_STATE_HOME": str(root / "state")}
    env["PATH"] = os.pathsep.join([*own_folders(), os.defpath])
    env |= {key: os.environ[key] for key in ("PYTHONPATH", "SYSTEMROOT") if key in os.environ}
    python = shlex.quote(sys.executable)
    tool = Tool(
        "contract",
        [
            Hook(f"{python} -c {shlex.quote(_FINDS)} {{files}}", files=["*.py"]),
            Hook(f"{python} -c {shlex.quote(_GUARDS)}", on="pre_tool", tools=["shell"]),
        ],
    )
    where = f"{agent.name} at {scope} scope"
    start = _tree(root)
    report = install(tool, [agent.name], scope, project, env=env)
    _expect(report.ok and report.diff, f"{where}: install writes something, and succeeds")
    _expect(
        not install(tool, [agent.name], scope, project, env=env).diff, f"{where}: is idempotent"
    )
    for known in (tool, None):
        states = {row.state for row in status(known, [agent.name], scope, project, env=env)}
        _expect(states == {"installed"}, f"{where}: status is installed, not {states}")
    if scope in agent.hook_files:
        _check_answers(target, Disk(project, env), where)
    _expect(uninstall("contract", [agent.name], None, project, env=env).ok, f"{where}: uninstalls")
    _expect(_tree(root) == start, f"{where}: uninstall leaves nothing behind")


def _check_answers(target: Target, disk: Disk, where: str) -> None:
    agent, claims = target.agent, target.agent.claims(target.scope)
    entries = hook_entries(target, disk, "contract")
    commands = {
        launched[1].event: command
        for entry in entries
        for command in agent.commands_in(entry.value)
        if (launched := launched_by(command))
    }

    def fire(event: str, kind: str, *given: str, stdin: str | None = None) -> str:
        if event not in commands:
            return ""
        stdin = stdin or json.dumps(payload_for(agent, event, kind, given, disk.project))
        argv = (
            shlex.split(commands[event]) if agent.shell == "none" else ["sh", "-c", commands[event]]
        )
        done = subprocess.run(
            argv, input=stdin, capture_output=True, text=True, cwd=disk.project, env=disk.env
        )
        _expect(done.returncode == 0, f"{where}: {event} exits 0")
        _expect(not done.stdout or json.loads(done.stdout) is not None, f"{where}: answers in JSON")
        return done.stdout

    edited = Path(disk.project, "edited.py")
    edited.write_text("x = 1\n")
    turn = ("pre_tool", "post_tool", *filter(None, [agent.delivers_at]))
    told = [fire(event, "file_write", str(edited), "x = 1\n") for event in turn][-1]
    edited.unlink()
    _expect(("CONTRACT" in told) == ("feedback" in claims), f"{where}: findings are in an answer")
    refused = "REFUSED" in fire("pre_tool", "shell", "danger")
    _expect(refused == ("denies" in claims), f"{where}: a guard's reason is in its answer")
    for event in commands:
        quiet = fire(event, "shell", "ls") + fire(event, "shell", stdin='{"cut": ')
        _expect(
            '"deny"' not in quiet and '"block"' not in quiet, f"{where}: {event} blocks nothing"
        )
