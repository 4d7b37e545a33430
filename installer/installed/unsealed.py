"""Entries that run our launcher but carry no seal. We report them, and never touch them."""

import os
import re
from collections.abc import Iterator

from hookseal.adapters.disk import Disk
from hookseal.formats.carriers import argument_seal
from hookseal.formats.placements import Value
from hookseal.formats.seals import NAME
from hookseal.installer.plan import quoting
from hookseal.installer.plan.launcher_path import LAUNCHER, is_launcher
from hookseal.installer.plan.sites import sites_of
from hookseal.installer.report import State, Status
from hookseal.installer.targets import Target

_RUNS = re.compile(rf"(?m)^[^#\n]*\b{LAUNCHER}\b.*")
_MAX_SCRIPT = 256 * 1024


def unsealed_rows(target: Target, disk: Disk) -> Iterator[Status]:
    """Their `name` is the one that they give the launcher, or else empty."""
    for site in sites_of(target, target.view(disk, "*"), "hooks"):
        for _, value in disk.values(site) if isinstance(site, Value) else ():
            for command in () if argument_seal(value) else target.agent.commands_in(value):
                if found := _launcher_line(command, disk):
                    name = re.search(rf"--(?:seal|name)[ =]['\"]?({NAME})", found[1])
                    agent = target.agent.name
                    yield Status(name[1] if name else "", agent, target.scope, site.file, found[0])


def _launcher_line(command: str, disk: Disk) -> tuple[State, str] | None:
    """The state, and the line that starts the launcher."""
    words = quoting.split(command)
    if any(map(is_launcher, words)) and words[0] not in ("echo", "printf"):
        return "custom", command
    for word in words[:3]:
        word = re.sub(r"^(\$\{?\w*PROJECT_DIR\}?)", lambda _: disk.project, word)
        word = re.sub(r"^(~|\$\{?HOME\}?)(?=/)", lambda _: disk.home, word)
        script = os.path.join(disk.project, word)
        small = os.path.isfile(script) and os.path.getsize(script) < _MAX_SCRIPT
        if small and (line := _RUNS.search(disk.text(script))):
            return "wrapper", line[0]
    return None
