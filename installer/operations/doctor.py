"""`hook doctor`: repairs to what is ours, and a bundle for a bug report."""

import json
import os
import platform
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.adapters.registry import load_agent
from hookseal.formats.errors import HooksealError
from hookseal.installer.definition.resolve import Resolver
from hookseal.installer.installed.installations import Installation
from hookseal.installer.operations.apply import apply_plan
from hookseal.installer.operations.status import Examination, Row
from hookseal.installer.plan.model import Definition
from hookseal.installer.plan.planner import plan_install
from hookseal.installer.report import Change, Status
from hookseal.installer.write.store import Store
from hookseal.runtime import VERSION
from hookseal.runtime.session import state as run_state

_MAX_BUNDLE = 16 * 1024 * 1024  # bytes


def repair(examination: Examination, store: Store) -> list[Change]:
    """Install again each installation that an install would mend, from its own definition.

    A repair makes no new installation, writes no extra and takes nothing over. It leaves hand edits
    and trust to the user.
    """
    resolver = examination.resolver
    broken = [row.installation for row in examination.rows if row.installation and _is_fixable(row)]
    # A seal in a file that cannot be read does not say which agents it is for.
    definitions = [
        _definition_for_repair(each, resolver) for each in dict.fromkeys(broken) if each.files
    ]
    changes = []
    for plan in plan_install(resolver.disk, definitions, relocate=True):
        changes += apply_plan(plan, store)
    return [change for change in changes if change.action != "unchanged"]


def _is_fixable(row: Row) -> bool:
    if row.status.state in ("stale", "outdated", "missing"):
        return True
    return any(problem.kind in ("doubled", "harmful", "misplaced") for problem in row.problems)


def _definition_for_repair(installation: Installation, resolver: Resolver) -> Definition:
    definition = resolver.definition_to_repair(installation)
    definition = definition._replace(tool=replace(definition.tool, replaces=()))
    # Extras can grant permissions and reach beyond the agent's files, so they take an install.
    return definition._replace(parts=tuple(part for part in definition.parts if part != "extras"))


def bundle(rows: Sequence[Row], disk: Disk) -> dict[str, Any]:
    """Return versions, states and heartbeats for a bug report, with no command or file content."""
    agents = [load_agent(name) for name in sorted({row.target.agent.name for row in rows})]
    variables = {agent.moved_by.partition("/")[0] for agent in agents}
    return {
        "hookseal": VERSION,
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
        "verified_agent_versions": {agent.name: agent.verified or None for agent in agents},
        "variables_set": sorted(name for name in variables if name in disk.env),
        "entries": [_bundled(row.status, row.problems, disk) for row in rows],
    }


def refuse_other_file(path: str) -> None:
    """Refuse to write a bundle over a file that holds anything but an earlier bundle."""
    if os.path.isfile(path) and os.path.getsize(path) and not _is_bundle(path):
        hint = "give --bundle the name of a new file"
        raise HooksealError("this file exists, and is not a bundle", hint, path)


def _is_bundle(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            data = json.loads(file.read(_MAX_BUNDLE))
    except (OSError, ValueError, RecursionError):
        return False
    return isinstance(data, dict) and data.keys() >= {"hookseal", "python", "system", "entries"}


def _bundled(row: Status, found: Sequence[Diagnostic], disk: Disk) -> dict[str, Any]:
    problems = []
    if row.state != "unreadable":  # a parser's message may quote the file
        problems = [_without_private_text(problem.text, disk) for problem in found]
    heartbeat = None
    if row.last_fired:
        where = (row.name, row.agent or "", row.scope or "", disk.project)
        heartbeat = run_state.read(run_state.heartbeat_path(disk.env, *where))
    path = _without_private_text(row.path, disk)
    fields = {key: value for key, value in row.as_json().items() if key != "edits"}
    return {**fields, "path": path, "problems": problems, "heartbeat": heartbeat}


def _without_private_text(text: str, disk: Disk) -> str:
    text = re.sub(r"`[^`]*`|'[^']*'|\"[^\"]*\"", "<text>", text)
    return text.replace(disk.project, "<project>").replace(disk.home, "~")
