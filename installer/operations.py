"""`install` and `uninstall`: a tool, through its adapters, to placements, changes and a report."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from hookseal.adapters.disk import Disk
from hookseal.adapters.registry import load_agent
from hookseal.adapters.tool import SCOPES, Tool, check_choice
from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import Placement, Value
from hookseal.installer.hooks import is_tied
from hookseal.installer.planning import PARTS, Plan, Recovered, hook_entries
from hookseal.installer.problems import problems_of, refuse_trailing_comma
from hookseal.installer.report import Change, Report
from hookseal.installer.standing import name_of
from hookseal.installer.store import Job, Store, jobs_for
from hookseal.installer.survey import take_survey, traces
from hookseal.installer.targets import (
    Agents,
    Environment,
    Folder,
    Target,
    at_scopes,
    choose_agents,
    names_in,
    open_disk,
    scope_flag,
)


def install(
    tool: Tool,
    agents: Agents = None,
    scope: str | None = None,
    project: Folder = None,
    *,
    rules_only: bool = False,
    quality_gate: bool = False,
    trust: bool = False,
    dry_run: bool = False,
    force: bool = False,
    env: Environment = None,
) -> Report:
    """Put the tool's hooks and rules into each agent's config, or update them in place.

    `agents` defaults to the tool's, or else all; `scope` to the tool's, or else each agent's own.
    A wrong call raises `HooksealError` before anything is written. A file that cannot be edited
    does not stop the others: its change in the report says why. `env` stands in for the process's
    environment, HOME included.
    """
    if not isinstance(tool, Tool):
        raise HooksealError(f"{tool!r} is not a Tool", 'pass Tool("name", hooks=[Hook(...)])')
    if not (tool.hooks or tool.rules or tool.skill or tool.mcp):
        raise HooksealError(f"`{tool.name}` has nothing to install", "give it a hook, or rules")
    if scope is not None:
        check_choice("scope", scope, SCOPES)
    for hook in tool.hooks:
        for name in filter(None, [*hook.agents, hook.on.rpartition(":")[0]]):
            load_agent(name)
    disk, named, notes = open_disk(project, env), names_in(agents), list[str]()
    targets = _targets(tool, named, scope, notes)
    parts = (
        ("rules",) if rules_only else ("hooks", "rules") if isinstance(tool, Recovered) else PARTS
    )
    plan = Plan(disk, tool.name, tool, targets, parts, gate=quality_gate, force=force)
    _check_served(plan, [target for target in targets if target.agent.name in named])
    store = Store(disk, dry_run, force)
    changes = []
    if quality_gate and not rules_only:
        from hookseal.installer.checking import baseline_for_gate

        changes += baseline_for_gate(tool, store, {target.scope for target in targets}, notes)
    changes += carry_out(plan, store, targets)
    if trust:
        changes += _record_trust(store, tool.name, targets, wanted=True)
    if any(target.scope == "user" for target in plan.served) and is_tied(tool, disk.project):
        notes.append(
            f"it names a file of this project, so at user scope it runs only in {disk.project}"
        )
    notes += [f"{', '.join(who)}: {note}" if who else note for note, who in plan.notes.items()]
    notes += _problem_notes(disk, tool.name, targets)
    return Report(tool.name, tuple(changes), tuple(notes), dry_run)


def _targets(tool: Tool, named: list[str], scope: str | None, notes: list[str]) -> list[Target]:
    if isinstance(tool, Recovered) and not (named or tool.agents):
        return list(dict.fromkeys(Target(t.agent, scope or t.scope) for t in tool.installed))
    chosen = choose_agents(named or tool.agents, notes)
    return [Target(agent, scope or tool.scope or agent.default_scope) for agent in chosen]


def uninstall(
    tool: Tool | str,
    agents: Agents = None,
    scope: str | None = None,
    project: Folder = None,
    *,
    dry_run: bool = False,
    force: bool = False,
    env: Environment = None,
) -> Report:
    """Take out all that carries the tool's seal. Its name is enough.

    With no `agents` or no `scope`, that is for all of them. An entry that someone has edited is
    left, and reported, unless `force` is given.
    """
    name, disk, named = name_of(tool), open_disk(project, env), names_in(agents)
    targets = at_scopes(choose_agents(named), scope)
    survey = take_survey(disk, targets)
    present = survey.targets(name)
    # A file that does not parse is our business only if the tool may be in it.
    suspect = {b.path for b in survey.unreadable if b.is_config and (named or b.target in present)}
    changes = [
        change
        for change in remove(Store(disk, dry_run, force), name, targets)
        if not change.error or change.path in suspect or name in traces(change.path)
    ]
    from hookseal.runtime.baseline import baseline_path

    baseline = baseline_path(disk.project, name)
    notes = [f"the baseline {disk.shown(baseline)} is left as it is"] * bool(disk.text(baseline))
    return Report(name, tuple(changes), tuple(notes), dry_run)


def remove(store: Store, name: str, targets: Sequence[Target]) -> list[Change]:
    plan = Plan(store.disk, name, None, targets, force=store.force)
    return [*carry_out(plan, store, targets), *_record_trust(store, name, targets, wanted=False)]


def carry_out(plan: Plan, store: Store, targets: Collection[Target]) -> list[Change]:
    """Reconcile each of the plan's files. One that has nothing of the tool's goes unreported."""
    store.confined = plan.confined
    jobs = jobs_for(plan.sites, plan.wanted)
    changes = [store.apply(plan.name, job, partial(_vet, job, targets)) for job in jobs]
    return [
        change
        for job, change in zip(jobs, changes, strict=True)
        if change.agents and not (change.error and plan.wanted and not _concerns(job, plan.name))
    ]


def _concerns(job: Job, name: str) -> bool:
    return bool(job.wanted) or name in traces(job.path)


def _vet(job: Job, targets: Collection[Target], text: str) -> None:
    for agent, _ in targets:
        if agent.name in job.agents and isinstance(job.wanted[0], Value):
            refuse_trailing_comma(agent, job.path, text)


def _check_served(plan: Plan, named: Sequence[Target]) -> None:
    for agent, scope in named:
        if agent.bridge:
            raise HooksealError(
                f"`{agent.name}` is a bridge, with no config to write", agent.bridge
            )
        if Target(agent, scope) not in plan.served:
            reasons = [note for note, who in plan.notes.items() if agent.name in who]
            others = [s for s in SCOPES if s != scope and agent.claims(s)]
            flags = " or ".join(map(scope_flag, others))
            raise HooksealError(
                f"{agent.name} can take nothing of `{plan.name}` at {scope} scope"
                + f" ({'; '.join(reasons)})" * bool(reasons),
                f"try {flags}, or " * bool(flags) + "see what it can do with `hook agents`",
            )


def _record_trust(store: Store, name: str, targets: Sequence[Target], wanted: bool) -> list[Change]:
    """Trust goes by where an entry has landed, so it is planned after the hooks are written."""
    sites: list[Placement] = []
    placements: list[Placement] = []
    for target in targets:
        agent, view = target.agent, target.view(store.disk, name)
        if target.scope in agent.hook_files and (its_sites := agent.trust_sites(view)):
            sites += [site.but(agents=(agent.name,)) for site in its_sites]
            found = hook_entries(target, store.disk, name) if wanted else []
            entries = [entry for entry in found if entry.intact]
            placements += [
                p.but(agents=(agent.name,)) for p in agent.trust_placements(view, entries)
            ]
    changes = [store.apply(name, job) for job in jobs_for(sites, placements)]
    return [change for change in changes if change.agents]


def _problem_notes(disk: Disk, name: str, targets: Sequence[Target]) -> Iterator[str]:
    """What will keep the new entries from working, said now rather than found out later."""
    survey = take_survey(disk, at_scopes([target.agent for target in targets], None))
    ours = [found for found in survey.found if found.name == name]
    who: dict[str, list[str]] = {}
    for found in ours:
        for text in problems_of(found, disk, ours, False) if found.target in targets else ():
            who.setdefault(text, []).append(f"{found.target.agent.name} ({disk.shown(found.path)})")
    for text, places in who.items():
        yield f"{places[0] if len(places) == 1 else f'{len(places)} files'}: {text}"
