"""Entries that run the launcher but carry no seal. They are reported, and never changed."""

import os
import re
from collections.abc import Iterator

from hookseal.adapters.commands_run import Run, commands_run
from hookseal.adapters.disk import Disk
from hookseal.formats.carriers import argument_seal
from hookseal.formats.placements import Value
from hookseal.formats.seals import NAME
from hookseal.installer.plan.hooks.commands import parse_installed_command
from hookseal.installer.plan.hooks.launcher import LAUNCHER, is_launcher
from hookseal.installer.plan.sites import sites_of
from hookseal.installer.report import State, Status
from hookseal.installer.targets import Target

_RUNS = re.compile(rf"(?m)^[^#\n]*\b{LAUNCHER}\b.*")
_MAX_SCRIPT = 256 * 1024


def unsealed_rows(target: Target, disk: Disk) -> Iterator[Status]:
    """Yield a row for each unsealed entry, named as the tool that it passes to the launcher.

    The state is "custom" if the entry starts the launcher itself, and "wrapper" if its script does.
    """
    for site in sites_of(target, target.view(disk, "*"), "hooks"):
        if not isinstance(site, Value):
            continue
        for command in _unsealed_commands(target, site, disk):
            state: State = "custom" if _starts_launcher(command) else "wrapper"
            line = command if state == "custom" else _launcher_line_in_script(command, disk)
            if line:
                yield Status(_tool_name(line), target.agent.name, target.scope, site.file, state)


def _unsealed_commands(target: Target, site: Value, disk: Disk) -> Iterator[str]:
    for _, value in disk.values(site):
        if not argument_seal(value):
            yield from target.agent.commands_in(value)


def _tool_name(line: str) -> str:
    match = re.search(rf"--(?:seal|name)[ =]['\"]?({NAME})", line)
    return match[1] if match else ""


def _starts_launcher(line: str) -> bool:
    copy_of_ours = parse_installed_command(line)  # which may be quoted for cmd or PowerShell
    if copy_of_ours and is_launcher(copy_of_ours.launcher[0]):
        return True
    commands = [each for each in commands_run(line) if each.program not in ("echo", "printf")]
    return any(is_launcher(word) for command in commands for word in command.texts)


def _launcher_line_in_script(line: str, disk: Disk) -> str:
    """Return the line that starts the launcher in a script that `line` runs; empty if none does."""
    for command in commands_run(line):
        for script in _scripts_of(command, disk):
            if found := _RUNS.search(disk.text(script)):
                return found[0]
    return ""


def _scripts_of(command: Run, disk: Disk) -> Iterator[str]:
    """Yield the small files among a command's first words."""
    for word in command.texts[:3]:
        word = re.sub(r"^(\$\{?\w*PROJECT_DIR\}?)", lambda _: disk.project, word)
        word = re.sub(r"^(~|\$\{?HOME\}?)(?=/)", lambda _: disk.home, word)
        path = os.path.join(disk.project, word)
        if os.path.isfile(path) and os.path.getsize(path) < _MAX_SCRIPT:
            yield path
