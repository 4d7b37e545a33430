"""Starting hook.exe as a user does, and an installed hook as each agent does on Windows."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

from driving import hook, installed_command
from needs import has, need
from shells import in_cmd, in_powershell, in_sh

from hookseal.adapters.registry import load_agent
from support import put

README = ("--command", "ruff check {files}", "--files", "*.py")


def hook_exe(*arguments, code=0):
    """For tests of arguments and output: click's test runner skips what Windows does to those."""
    command = [shutil.which("hook.exe"), *map(str, arguments)]
    done = subprocess.run(command, input=b"", capture_output=True)
    said = (done.stdout + done.stderr).decode(errors="replace")
    assert done.returncode == code, f"exit {done.returncode}: {said}"
    return said


def problem_list():
    rows = json.loads(hook("status", "--json").stdout)
    return [text for row in rows for text in row["problems"]]


def problems():
    return "\n".join(problem_list())


def as_started_by(agent, command):
    if agent in ("kimi", "droid", "dcode", "openhands"):
        return in_cmd(command)
    if agent in ("qwen", "antigravity", "junie", "auggie"):  # a backslash goes before each quote
        return [os.environ["COMSPEC"], "/c", command]
    shell = load_agent(agent).windows_shell
    if shell == "none" or (shell == "sh" and not has("sh")):  # Git Bash does not run in Wine
        return shlex.split(command)
    return in_sh(command) if shell == "sh" else in_powershell(command)


def fire(agent, event, payload, name="lint", **options):
    """All that the installed command answers, as text."""
    command = as_started_by(agent, installed_command(agent, event, name))
    return answer_of(command, payload, **options)


def answer_of(command, payload, **options):
    stdin = json.dumps(payload, ensure_ascii=False).encode()
    done = subprocess.run(command, input=stdin, capture_output=True, **options)
    assert done.returncode == 0, done.stderr
    return json.dumps(json.loads(done.stdout or "null"), ensure_ascii=False)


def launcher(*arguments, payload, **options):
    return answer_of([shutil.which("hookseal-run.exe"), *arguments], payload, **options)


def npm_program(folder, name, script):
    """The two files with which npm makes a Node script a program on Windows."""
    need("node")
    target = os.path.relpath(script, folder)
    put(Path(folder, name), '#!/bin/sh\nexec node "$@"\n')
    lines = (
        "@ECHO off",
        "SET dp0=%~dp0",
        'SET "_prog=node"',
        'IF EXIST "%dp0%\\node.exe" SET "_prog=%dp0%\\node.exe"',
        f'"%_prog%"  "%dp0%\\{target}" %*',
    )
    return put(Path(folder, f"{name}.cmd"), "\r\n".join(lines) + "\r\n")
