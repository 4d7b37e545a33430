"""Driving hookseal as a user does, and its installed commands as an agent does."""

import inspect
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from click.testing import CliRunner
from needs import ON_WINDOWS, need
from shells import in_its_shell

from hookseal.adapters.registry import load_agent
from hookseal.installer.cli import cli
from hookseal.installer.definition.source import Source
from hookseal.installer.operations.status import Query, examine
from hookseal.installer.plan.hooks.commands import parse_installed_command
from hookseal.installer.plan.sites import entries_of
from hookseal.installer.targets import Target, open_disk
from hookseal.installer.testing.payloads import payload_for
from support import put

LINT = ("--name", "lint", "--command", "ruff check {files}", "--files", "*.py")
PYTHON = shlex.quote(sys.executable)


class RunnerForOldClick(CliRunner):
    """It keeps stderr apart, and has both streams in `output`, as click does from 8.2."""

    def invoke(self, *arguments, **options):
        result = super().invoke(*arguments, **options)
        streams = {"stdout": result.stdout, "stderr": result.stderr}
        return SimpleNamespace(**vars(result), **streams, output=result.stdout + result.stderr)


def cli_runner():
    if "mix_stderr" in inspect.signature(CliRunner).parameters:
        return RunnerForOldClick(mix_stderr=False)
    return CliRunner()


def hook(*arguments, code=0, stdin=None):
    """Run the `hook` command, and check its exit code."""
    result = cli_runner().invoke(cli, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def rows(*arguments):
    found = json.loads(hook("status", "--json", *arguments).stdout)
    for row in found:
        row["problems"] = [text for text in row["problems"] if not is_for_want_of_sh(text)]
    return found


def is_for_want_of_sh(text):
    """Windows adds such a problem to most committed hooks. It is tested in tests/windows."""
    return ON_WINDOWS and bool(re.search("is written for sh|needs `sh`|guard fails to start", text))


def states(*arguments):
    """The state of each file, by its name."""
    return {Path(row["path"]).name: row["state"] for row in rows(*arguments)}


def problems(*arguments):
    return "\n".join(text for row in rows(*arguments) for text in row["problems"])


def problem_kinds():
    """The kind of each problem that `hook status` finds."""
    found = examine(Source(), Query(), open_disk()).rows
    problems = [problem for row in found for problem in row.problems]
    return [problem.kind for problem in problems if not is_for_want_of_sh(problem.text)]


def read_json(path):
    return json.loads(path.read_bytes().decode("utf-8-sig"))


def edit(path, old, new):
    text = path.read_bytes().decode()
    assert old in text
    put(path, text.replace(old, new))


def move_home(monkeypatch, folder):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(folder))


def manifest(text, name="lint"):
    put(Path("hook.toml"), f'name = "{name}"\n{text}')


def script(source, name="check.py"):
    """A Python script outside the project, as the command that runs it."""
    path = put(Path.home().parent / "scripts" / name, f"import json, os, sys\n{source}\n")
    return f"{PYTHON} {shlex.quote(str(path))}"


def installed_commands(agent, event, name="lint"):
    adapter, found = load_agent(agent), []
    for scope in adapter.hook_files:
        for entry in entries_of(Target(adapter, scope), open_disk(), name, "hooks"):
            for command in adapter.commands_in(entry.value):
                parsed = parse_installed_command(command)
                if (parsed.invocation.event if parsed else entry.seal.slot) == event:
                    found.append(command)
    if not adapter.seals_commands:  # each entry names a script, whose own line was found as well
        return [command for command in found if not parse_installed_command(command)] or found
    return found


def installed_command(agent, event, name="lint"):
    commands = installed_commands(agent, event, name)
    assert commands, f"{agent} has no {event} entry"
    return commands[0]


def run_command(command, payload, **options):
    stdin = (
        payload if isinstance(payload, bytes) else json.dumps(payload, ensure_ascii=False).encode()
    )
    started = in_its_shell(command, options.get("env"))
    done = subprocess.run(started, input=stdin, capture_output=True, **options)
    assert done.returncode == 0, done.stderr
    # A test runner's own traceback is quoted on purpose.
    assert not re.search(rb'File \\?"[^"]*hookseal[/\\]', done.stdout + done.stderr)
    return json.loads(done.stdout) if done.stdout.strip() else None


def fire(agent, event, payload=None, name="lint", **options):
    """What the installed command answers. The default payload has no tool in it."""
    payload = event_payload(agent, event) if payload is None else payload
    return run_command(installed_command(agent, event, name), payload, **options)


def event_payload(agent, event, **more):
    return payload_for(load_agent(agent), event, "shell", ("ls",), str(Path.cwd())) | more


def shell_payload(agent, command, event="pre_tool"):
    return payload_for(load_agent(agent), event, "shell", (command,), str(Path.cwd()))


def write_payload(agent, file, content="import os\n", event="post_tool"):
    """Write a file, and return what the agent would say of that."""
    path = put(Path(file).absolute(), content)
    return payload_for(
        load_agent(agent), event, "file_write", (str(path), content), str(Path.cwd())
    )


def context(answer):
    return answer["hookSpecificOutput"]["additionalContext"]


def after_edit(file="a.py", content="import os\n", **options):
    """What Claude Code's model is told after writing a file; None if nothing."""
    answer = fire("claude", "post_tool", write_payload("claude", file, content), **options)
    return answer and context(answer)


def git(*arguments, cwd=None):
    need("git")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout
