"""The contract that every adapter keeps, built-in or plugin. It runs the installed commands."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from hookseal.adapters.agent import Agent
from hookseal.adapters.calls import EVENTS, KINDS
from hookseal.adapters.disk import Disk
from hookseal.adapters.programs import command_to_start
from hookseal.adapters.protocol import FIELDS
from hookseal.adapters.tool import SCOPES, Hook, Tool
from hookseal.installer.operations.install import install
from hookseal.installer.operations.status import status
from hookseal.installer.operations.uninstall import uninstall
from hookseal.installer.plan.hooks.commands import launcher_words, parse_installed_command
from hookseal.installer.plan.hooks.launcher import own_folders
from hookseal.installer.plan.sites import entries_of
from hookseal.installer.targets import Target
from hookseal.installer.testing.payloads import events_of_a_call, payload_for

# These print words in upper case, so that an echo of the command cannot pass for their answer.
_FINDS = "import sys; print(sys.argv[1] + ':1:1: C1 ' + 'contract'.upper()); sys.exit(1)"
_GUARDS = "import sys; 'danger' in sys.stdin.read() and (print('refused'.upper()), sys.exit(2))"
_REPLACES = (
    "import json, sys; word, key = sys.argv[1:]; "
    "'swap' in sys.stdin.read() and print(json.dumps({'verdict': word, key: 'swapped'.upper()}))"
)


def _expect(holds: object, promise: str) -> None:
    if not holds:
        raise AssertionError(promise)


def check_contract(agent: Agent, folder: Path) -> None:
    """Check the adapter at each of its scopes. Raises AssertionError at a broken promise."""
    _check_tables(agent)
    folder.mkdir(parents=True, exist_ok=True)
    for scope in SCOPES:
        if scope in agent.hook_files or scope == agent.default_scope:
            root = Path(tempfile.mkdtemp(prefix=f"{scope}-", dir=folder)).resolve()
            # Without a .git of its own, the project would be any checkout around `folder`.
            for name in ("home", "project/.git", "state"):
                (root / name).mkdir(parents=True)
            _check_scope(Target(agent, scope), root)


def _check_tables(agent: Agent) -> None:
    """Catch misspelt words in an adapter's tables, which would silently never match."""
    tables = (agent.hook_files, agent.rules, agent.skills, agent.mcp_files)
    deferred_events = filter(None, (agent.notes_at, agent.delivers_at))
    for what, words, known in (
        ("a scope", [agent.default_scope, *(scope for t in tables for scope in t)], SCOPES),
        ("an event", [*agent.events, *agent.context_at, *agent.deny_at, *agent.ask_at], EVENTS),
        ("one of its events", deferred_events, agent.events),
        ("a tool kind", [*" ".join(agent.tools.values()).split(), *agent.redacts], KINDS),
        ("a field", agent.fields, FIELDS),
    ):
        for word in words:
            _expect(word in known, f"{agent.name}: {word!r} is not {what}")


def _tree(root: Path) -> dict[Path, bytes | None]:
    """Return every path in the home and the project, with its content if it is a file."""
    paths = [path for name in ("home", "project") for path in (root / name).rglob("*")]
    return {path: path.read_bytes() if path.is_file() else None for path in paths}


def _environment(root: Path) -> dict[str, str]:
    home = str(root / "home")
    env = {"HOME": home, "USERPROFILE": home, "XDG_STATE_HOME": str(root / "state")}
    env["PATH"] = os.pathsep.join([*own_folders(), os.defpath])
    env |= {key: os.environ[key] for key in ("PYTHONPATH", "SYSTEMROOT") if key in os.environ}
    return env


def _contract_tool() -> Tool:
    """Return the tool that the contract installs.

    Its linter always has a finding, and its guard refuses "danger". Two more checks rewrite the
    command "swap" and redact that command's output.
    """
    python = shlex.quote(sys.executable)
    linter = Hook(f"{python} -c {shlex.quote(_FINDS)} {{files}}", files=["*.py"])
    guard = Hook(f"{python} -c {shlex.quote(_GUARDS)}", on="pre_tool", tools=["shell"])
    replaces = f"{python} -c {shlex.quote(_REPLACES)}"
    rewriter = Hook(f"{replaces} rewrite command", on="pre_tool", tools=["shell"])
    redactor = Hook(f"{replaces} redact output", tools=["shell"])
    return Tool("contract", [linter, guard, rewriter, redactor])


def _check_scope(target: Target, root: Path) -> None:
    """Install, install again, add a second tool and uninstall both, checking each step."""
    agent, scope = target
    project = str(root / "project")
    env = _environment(root)
    tool = _contract_tool()
    where = f"{agent.name} at {scope} scope"
    start = _tree(root)
    report = install(tool, [agent.name], scope, project, env=env)
    _expect(report.ok and report.diff, f"{where}: install writes something, and succeeds")
    again = install(tool, [agent.name], scope, project, env=env)
    _expect(not again.diff, f"{where}: is idempotent")
    for known in (tool, None):
        states = {row.state for row in status(known, [agent.name], scope, project, env=env)}
        _expect(states == {"installed"}, f"{where}: status is installed, not {states}")
    if scope in agent.hook_files:
        _check_answers(target, Disk(project, env), where)
    second = replace(tool, name="second")
    _expect(install(second, [agent.name], scope, project, env=env).ok, f"{where}: takes two tools")
    _expect(uninstall("contract", [agent.name], None, project, env=env).ok, f"{where}: uninstalls")
    left = {(row.name, row.state) for row in status(None, [agent.name], scope, project, env=env)}
    _expect(left == {("second", "installed")}, f"{where}: uninstall leaves another tool alone")
    uninstall("second", [agent.name], None, project, env=env)
    _expect(_tree(root) == start, f"{where}: uninstall leaves nothing behind")


def _as_started(command: str, agent: Agent, disk: Disk) -> list[str] | str:
    if os.name == "nt":  # where the agent's shell may be missing, or unable to run a committed hook
        return command_to_start(launcher_words(command), disk.env, disk.project)
    return shlex.split(command) if agent.shell == "none" else ["sh", "-c", command]


def _fire(target: Target, disk: Disk, commands: dict[str, str], event: str, stdin: str) -> str:
    """Run the installed command for an event and return its output, or "" if there is none."""
    if event not in commands:
        return ""
    command, where = commands[event], f"{target.agent.name} at {target.scope} scope: {event}"
    argv = _as_started(command, target.agent, disk)
    done = subprocess.run(
        argv, input=stdin, capture_output=True, encoding="utf-8", cwd=disk.project, env=disk.env
    )
    _expect(done.returncode == 0, f"{where} exits 0, not {done.returncode}\n{done.stderr}")
    _expect("was skipped" not in done.stdout + done.stderr, f"{where} runs\n{done.stderr}")
    try:
        json.loads(done.stdout or "{}")
    except ValueError:
        raise AssertionError(f"{where} answers in JSON, not {done.stdout!r}") from None
    return done.stdout


def _installed_commands(target: Target, disk: Disk) -> dict[str, str]:
    """Return the command that the agent's config has for each event."""
    commands = {}
    for entry in entries_of(target, disk, "contract", "hooks"):
        for command in target.agent.commands_in(entry.value):
            if parsed := parse_installed_command(command):
                commands[parsed.invocation.event] = command
    return commands


def _check_answers(target: Target, disk: Disk, where: str) -> None:
    """Run the installed commands, and compare their answers with what the adapter claims."""
    agent, claims = target.agent, target.agent.claims(target.scope)
    commands = _installed_commands(target, disk)
    _expect(commands, f"{where}: `commands_in` gives back the installed commands")
    fire: Callable[[str, str], str] = partial(_fire, target, disk, commands)

    def call(event: str, kind: str, *given: str) -> str:
        return fire(event, json.dumps(payload_for(agent, event, kind, given, disk.project)))

    edited = Path(disk.project, "edited.py")
    answers = []
    for event in events_of_a_call(agent):
        answers.append(call(event, "file_write", str(edited), "x = 1\n"))
        edited.write_text("x = 1\n")  # which the tool does after the first event
    edited.unlink()
    has_findings = "CONTRACT" in answers[-1]
    _expect(has_findings == ("feedback" in claims), f"{where}: findings are in an answer")
    refused = "REFUSED" in call("pre_tool", "shell", "danger")
    _expect(refused == ("denies" in claims), f"{where}: a guard's reason is in its answer")
    if agent.rewrites:
        answer = call("pre_tool", "shell", "swap")
        is_rewritten = "SWAPPED" in answer and not re.search('"(deny|block)"', answer)
        _expect(is_rewritten, f"{where}: a rewritten command is in an answer that does not deny")
    if "shell" in agent.redacts:
        answer = call("post_tool", "shell", "swap")
        _expect("SWAPPED" in answer, f"{where}: a redacted output is in its answer")
    for event in commands:
        quiet = call(event, "shell", "ls") + fire(event, '{"cut": ')
        _expect(not re.search('"(deny|block)"', quiet), f"{where}: {event} blocks nothing")
        approves = re.search('"(allow|approve)"', quiet) and event not in agent.caveats
        _expect(not approves, f"{where}: no opinion at {event} approves nothing, or is a caveat")
