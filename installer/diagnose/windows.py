"""Why this system cannot start a hook, which mostly concerns Windows."""

import os
import re
from collections.abc import Iterator

from hookseal.adapters.agent import Agent
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.adapters.programs import find_program
from hookseal.formats.entries import Entry
from hookseal.installer.installed.installations import Installation
from hookseal.installer.installed.survey import EntryCommand, FileEntries

_SHELL_TITLES = {"powershell": "PowerShell", "cmd": "cmd.exe"}


def platform_problems(installation: Installation, file: FileEntries) -> list[Diagnostic]:
    """Return the reasons why this system cannot start the hooks in one file."""
    if "hooks" not in file.by_part:
        return []
    text = installation.disk.text(file.path)
    if os.name == "nt":
        problems = [
            *_launcher_problems(installation, file, text),
            *_native_problems(installation, file),
        ]
        return list(dict.fromkeys(problems))
    if text.startswith("#!/bin/sh\r"):
        cause = "the script has Windows line endings, so the system cannot start it"
        hint = "give its folder a .gitattributes with `* text eol=lf`, and check the file out again"
        return [Diagnostic("cannot_start", cause, hint)]
    return []


def cannot_start(installation: Installation) -> bool:
    """Return whether this system cannot start one of the installation's hooks."""
    return any(platform_problems(installation, file) for file in installation.files)


def _launcher_problems(
    installation: Installation, file: FileEntries, text: str
) -> Iterator[Diagnostic]:
    (agent, scope), disk = file.target, installation.disk
    if not agent.takes_native:  # its plugin starts the launcher with no shell
        return
    for command in file.hook_commands:
        if not command.launch:
            continue
        if scope != "project":
            if agent.windows_shell == "sh" and _needs_sh(command, text, agent):
                yield from _without_sh(agent, disk)
        elif not agent.on_windows.command_key:
            yield from _without_sh(agent, disk)


def _needs_sh(command: EntryCommand, file_text: str, agent: Agent) -> bool:
    """Return whether a launcher's command at user or local scope can only run in sh."""
    if agent.on_windows.git_bash_variable is not None:
        return command.has_sh_fallback  # without one, it also runs in PowerShell
    return agent.on_windows.starts_sh or file_text.startswith("#!/bin/sh")


def _native_problems(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    (agent, scope), disk = file.target, installation.disk
    for command in file.hook_commands:
        if command.starts_with_env and not find_program("env", _search_path(disk)):
            cause = f"{agent.title} starts this hook with `env`, and that is not on PATH"
            hint = "install Git for Windows, and add its usr\\bin folder to PATH"
            yield Diagnostic("cannot_start", cause, hint)
        elif not command.is_native_for_sh or _has_second_command(command.entry, agent):
            continue
        elif agent.on_windows.command_key:
            cause = "this native hook needs sh or names a script, so it does not run here"
            hint = "make it a program on PATH, with plain arguments"
            yield Diagnostic("cannot_start", cause, hint)
        elif (
            scope == "project"
            or agent.on_windows.starts_sh
            or agent.on_windows.git_bash_variable is not None
        ):
            yield from _without_sh(agent, disk)


def _has_second_command(entry: Entry, agent: Agent) -> bool:
    return isinstance(entry.value, dict) and agent.on_windows.command_key in entry.value


def _has_git_bash(agent: Agent, disk: Disk) -> bool:
    named = agent.on_windows.git_bash_variable and disk.env.get(agent.on_windows.git_bash_variable)
    return bool(named or find_program("bash", _search_path(disk)))


def _without_sh(agent: Agent, disk: Disk) -> Iterator[Diagnostic]:
    """Yield a problem if the agent has no sh here, for a command that is written for sh."""
    own_install = f"install the tool for yourself too, with `--agent {agent.name} --global`"
    if "user" not in agent.hook_files:
        own_install = f"run {agent.title} in WSL"
    if agent.windows_shell != "sh":
        shell = _SHELL_TITLES.get(agent.windows_shell, "no shell")
        cause = (
            f"a committed hook is written for sh, and on Windows {agent.title} uses {shell}"
            " and takes no second command, so it does not run here"
        )
        yield Diagnostic("cannot_start", cause, own_install)
    elif agent.on_windows.git_bash_variable is not None:
        if not _has_git_bash(agent, disk):
            cause = f"this hook is written for sh, and {agent.title} has no Git Bash here"
            yield Diagnostic("cannot_start", cause, "install Git for Windows")
    elif not find_program("sh.exe", _search_path(disk)):
        cause = f"{agent.title} needs `sh` to start this hook, and that is not on PATH"
        hint = "install Git for Windows, and add its bin folder to PATH"
        yield Diagnostic("cannot_start", cause, hint)


def _search_path(disk: Disk) -> str:
    """Return PATH without Windows' own folders, whose bash.exe only starts WSL."""
    folders = disk.env.get("PATH", "").split(os.pathsep)
    return os.pathsep.join(
        each for each in folders if not re.search(r"(?i)system32|windowsapps", each)
    )
