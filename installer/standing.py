"""`status`: how each tool stands in each file, for each agent."""

import os
from collections.abc import Iterator, Sequence

from hookseal.adapters.agent import problem
from hookseal.adapters.disk import Disk
from hookseal.adapters.tool import SCOPES, Tool
from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import Asset
from hookseal.formats.seals import check_name
from hookseal.installer.planning import PARTS, Plan
from hookseal.installer.problems import gone_launcher, problems_of
from hookseal.installer.report import Status, worst
from hookseal.installer.store import Store, jobs_for
from hookseal.installer.survey import Survey, take_survey
from hookseal.installer.targets import (
    Agents,
    Environment,
    Folder,
    Target,
    at_scopes,
    choose_agents,
    names_in,
    open_disk,
)
from hookseal.installer.unsealed import unsealed_rows
from hookseal.runtime import state

Key = tuple[str, str, str]  # a tool, an agent and a real path


def name_of(tool: Tool | str) -> str:
    name = tool.name if isinstance(tool, Tool) else tool
    check_name(name)
    return name


def status(
    tool: Tool | str | None = None,
    agents: Agents = None,
    scope: str | None = None,
    project: Folder = None,
    *,
    rules_only: bool = False,
    committed: bool = False,
    env: Environment = None,
) -> list[Status]:
    """A row for each tool, agent and file. Executes nothing and writes nothing.

    `tool` is a definition, which can also show what is outdated; a name; or None for every tool.
    `committed` judges the project's own bytes alone, and nothing about this machine.
    """
    disk, name = open_disk(project, env), None if tool is None else name_of(tool)
    named = names_in(agents)
    targets = at_scopes(choose_agents(named), scope)
    # An entry at another scope can be the reason for a problem at this one.
    survey = take_survey(
        disk, targets if committed else at_scopes({t.agent for t in targets}, None)
    )
    rows = {_key(row): row for row in _surveyed(survey, disk, targets, name, committed)}
    if isinstance(tool, Tool):
        expected = _expected(tool, survey, targets, named, scope)
        parts = ("rules",) if rules_only else PARTS
        for row in _against(tool, disk, expected, parts):
            seen = rows.get(_key(row), row)
            rows[_key(row)] = seen._replace(state=max(seen.state, row.state, key=_weight))
    for row in _unreadable(survey, targets, name, bool(named)):
        rows[_key(row)] = row
    unsealed = {_key(row): row for target in targets for row in unsealed_rows(target, disk)}
    result = [
        *rows.values(),
        *(row for row in unsealed.values() if name in (None, row.name or name)),
    ]
    if isinstance(tool, str):
        result += _absent(tool, disk, targets, named, result, scope)
    return sorted(result, key=lambda row: (row.name, row.agent, SCOPES.index(row.scope or "user")))


def _key(row: Status) -> Key:
    return row.name, row.agent or "", os.path.realpath(row.path)


def _weight(state: str) -> int:
    return ("installed", "missing", "outdated", "stale", "modified", "unreadable").index(state)


def _surveyed(
    survey: Survey, disk: Disk, targets: list[Target], name: str | None, committed: bool
) -> Iterator[Status]:
    for found in survey.found:
        if found.target not in targets or name not in (None, found.name):
            continue
        agent, scope = found.target
        others = [other for other in survey.found if other.name == found.name]
        problems = problems_of(found, disk, others, committed)
        intact = all(entry.intact for part in found.entries.values() for entry in part)
        gone = not committed and gone_launcher(found)
        if gone:
            problems.insert(0, problem(f"its launcher is gone: {gone}", "run `hook doctor --fix`"))
        beat = state.read(
            state.heartbeat_path(disk.env, found.name, agent.name, scope, disk.project)
        )
        fired = beat.get("time") if "hooks" in found.entries else None
        word = "modified" if not intact else "stale" if gone else "installed"
        yield Status(found.name, agent.name, scope, found.path, word, tuple(problems), fired)
    for found in survey.found:
        if "skill" in found.entries and found.target in targets and name in (None, found.name):
            rows = _against(found.name, disk, [found.target], ("skill",))
            yield from (row for row in rows if row.state == "modified" and row.path != found.path)


def _expected(
    tool: Tool, survey: Survey, targets: list[Target], named: list[str], scope: str | None
) -> list[Target]:
    """Where the tool has something, and where it was asked to be but has nothing."""
    present = [target for target in survey.targets(tool.name) if target in targets]
    asked = {agent.name for agent in choose_agents(named or tool.agents)}
    if not (named or tool.agents) and present:
        return present
    return present + [
        target
        for target in targets
        if target.agent.name in asked - {other.agent.name for other in present}
        and target.scope == (scope or tool.scope or target.agent.default_scope)
    ]


def _against(
    tool: Tool | str, disk: Disk, targets: list[Target], parts: Sequence[str]
) -> Iterator[Status]:
    """Rows from the reconcile step, which stops before its first edit."""
    name, store = name_of(tool), Store(disk)
    for scope in SCOPES:
        here = [target for target in targets if target.scope == scope]
        plan = Plan(disk, name, tool if isinstance(tool, Tool) else None, here, parts)
        store.confined = plan.confined
        for job in jobs_for(plan.sites, plan.wanted):
            states: dict[str, list[str]] = {}
            try:
                standings = store.standings(name, job)
            except HooksealError as error:
                for agent in job.agents if job.wanted else ():
                    yield Status(name, agent, scope, job.path, "unreadable", (str(error),))
                continue
            for standing in standings:
                for agent in standing.agents:
                    states.setdefault(agent, []).append(standing.state)
            for agent, words in states.items():
                if not (isinstance(job.sites[0], Asset) and worst(words) == "installed"):
                    yield Status(name, agent, scope, job.path, worst(words))


def _unreadable(
    survey: Survey, targets: list[Target], name: str | None, named: bool
) -> Iterator[Status]:
    """A broken file matters to the tools that it mentions, and to those that the agent has."""
    for bad in survey.unreadable:
        owners = set(bad.names)
        if bad.is_config:
            owners |= {found.name for found in survey.found if found.target == bad.target}
            owners |= {name or ""} if named and not owners else set()
        for owner in owners if bad.target in targets else ():
            if name in (None, owner):
                agent, scope = bad.target
                yield Status(owner, agent.name, scope, bad.path, "unreadable", (str(bad.error),))


def _absent(
    name: str,
    disk: Disk,
    targets: list[Target],
    named: list[str],
    rows: list[Status],
    scope: str | None,
) -> Iterator[Status]:
    """For a tool known only by name: a row for each agent asked about that has nothing of it."""
    for target in targets if named or not rows else ():
        agent, view = target.agent, target.view(disk, name)
        usual = target.scope == (scope or agent.default_scope)
        if (
            usual
            and agent.name in (named or [agent.name])
            and agent.name not in {r.agent for r in rows}
        ):
            files = [
                agent.hook_files.get(target.scope, ""),
                *(p.path for p in agent.rules_places(view)),
            ]
            for file in list(filter(None, files))[:1]:
                yield Status(name, agent.name, target.scope, view.path(view.first(file)), "missing")
