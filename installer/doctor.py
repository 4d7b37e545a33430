"""`hook doctor`: what will not fire, repairs to what is ours, and a bundle for a bug report."""

import platform
import re
from collections.abc import Sequence
from typing import Any

from hookseal.adapters.agent import problem
from hookseal.adapters.disk import Disk
from hookseal.adapters.registry import load_agent
from hookseal.adapters.tool import Tool
from hookseal.installer.operations import carry_out
from hookseal.installer.planning import PARTS, Plan
from hookseal.installer.recovery import installed_parts, tied_to, tool_in
from hookseal.installer.report import Change, Status
from hookseal.installer.store import Store
from hookseal.installer.survey import take_survey
from hookseal.installer.targets import Target
from hookseal.runtime import VERSION, state

_OF_STATE = {
    "outdated": problem("outdated: the tool's definition has changed", "run `hook doctor --fix`"),
    "missing": problem("missing: nothing is installed here", "run `hook install`"),
    "modified": problem(
        "modified: it was edited by hand, so hookseal no longer maintains it",
        "keep it, or replace it with `hook install --force`",
    ),
}
_FIXABLE = ("hidden:", "installed twice in this file")


def diagnose(row: Status) -> list[str]:
    return [*filter(None, [_OF_STATE.get(row.state)]), *row.problems]


def repair(rows: Sequence[Status], definition: Tool | None, disk: Disk) -> list[Change]:
    """Install again wherever that helps. Hand edits and trust are the user's, and stay."""
    broken: dict[tuple[str, Target], None] = {}
    present = {(row.name, row.agent, row.scope) for row in rows if row.state != "missing"}
    for row in rows:
        fixable = any(
            text.startswith(_FIXABLE) or "hides this file" in text for text in row.problems
        )
        partial = row.state == "missing" and (row.name, row.agent, row.scope) in present
        if fixable or partial or row.state in ("stale", "outdated"):
            broken[row.name, Target(load_agent(row.agent or ""), row.scope or "")] = None
    changes = []
    for name, target in broken:
        found = [one for one in take_survey(disk, [target]).found if one.name == name]
        defined = definition is not None and definition.name == name
        where = Disk(tied_to(found) or disk.project, disk.env) if not defined else disk
        tool = definition if defined else tool_in(name, found, where)
        if tool:
            parts = PARTS if defined else installed_parts(found)
            plan = Plan(where, name, tool, [target], parts, relocate=True)
            changes += carry_out(plan, Store(where), [target])
    return [change for change in changes if change.action != "unchanged"]


def bundle(rows: Sequence[Status], disk: Disk) -> dict[str, Any]:
    """Versions, states and heartbeats. No command, prompt, file content or value of any kind."""

    def private(text: str) -> str:
        text = re.sub(r"`[^`]*`|'[^']*'|\"[^\"]*\"", "<text>", text.partition("\nhint:")[0])
        return text.replace(disk.project, "<project>").replace(disk.home, "~")

    def entry(row: Status) -> dict[str, Any]:
        path = state.heartbeat_path(
            disk.env, row.name, row.agent or "", row.scope or "", disk.project
        )
        return {
            **row.as_json(),
            "path": private(row.path),
            # A parser's message may quote the file.
            "problems": [] if row.state == "unreadable" else list(map(private, row.problems)),
            "heartbeat": state.read(path) if row.last_fired else None,
        }

    agents = [load_agent(name) for name in sorted({row.agent or "" for row in rows})]
    variables = {agent.moved_by.partition("/")[0] for agent in agents}
    return {
        "hookseal": VERSION,
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
        "verified_agent_versions": {agent.name: agent.verified or None for agent in agents},
        "variables_set": sorted(name for name in variables if name in disk.env),
        "entries": list(map(entry, rows)),
    }
