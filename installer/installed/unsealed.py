"""Entries that run our launcher but carry no seal. We report them, and never touch them."""

import os
import re
from collections.abc import Iterator

from hookseal.adapters.disk import Disk
from hookseal.formats.carriers import argument_seal
from hookseal.formats.placements import Value
from hookseal.formats.seals import NAME
from hookseal.installer.plan.hooks import quoting
from hookseal.installer.plan.hooks.launcher import LAUNCHER, is_launcher
from hookseal.installer.plan.sites import sites_of
from hookseal.installer.report import State, Status
from hookseal.installer.targets import Target

_RUNS = re.compile(rf"(?m)^[^#\n]*\b{LAUNCHER}\b.*")
_MAX_SCRIPT = 256 * 1024


def unsealed_rows(target: Target, disk: Disk) -> Iterator[Status]:
    """A row for each such entry. Its `name` is the one that it gives the launcher, or empty."""
    for site in sites_of(target, target.view(disk, "*"), "hooks"):
        if not isinstance(site, Value):
            continue
        for command in _unsealed_commands(target, site, disk):
            found = _launcher_line(command, disk)
            if found is None:
                continue
            state, line = found
            yield Status(_tool_name(line), target.agent.name, target.scope, site.file, state)


def _unsealed_commands(target: Target, site: Value, disk: Disk) -> Iterator[str]:
    for _, value in disk.values(site):
        if not argument_seal(value):
            yield from target.agent.commands_in(value)


def _tool_name(line: str) -> str:
    match = re.search(rf"--(?:seal|name)[ =]['\"]?({NAME})", line)
    return match[1] if match else ""


def _launcher_line(command: str, disk: Disk) -> tuple[State, str] | None:
    """The state, and the line that starts the launcher; None if the command does not.

    It is "custom" if the command runs the launcher itself, and "wrapper" if its script does.
    """
    words = quoting.split(command)
    if any(map(is_launcher, words)) and words[0] not in ("echo", "printf"):
        return "custom", command
    for word in words[:3]:
        word = re.sub(r"^(\$\{?\w*PROJECT_DIR\}?)", lambda _: disk.project, word)
        word = re.sub(r"^(~|\$\{?HOME\}?)(?=/)", lambda _: disk.home, word)
        script = os.path.join(disk.project, word)
        if not os.path.isfile(script) or os.path.getsize(script) >= _MAX_SCRIPT:
            continue
        if line := _RUNS.search(disk.text(script)):
            return "wrapper", line[0]
    return None
