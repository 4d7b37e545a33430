"""`install`: from a tool to definitions, to plans, to changed files, to a report."""

import os
import re
from collections.abc import Sequence

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.adapters.registry import load_agent
from hookseal.adapters.tool import SCOPES, Scope, Tool, check_tool
from hookseal.formats.errors import HooksealError
from hookseal.installer.definition.source import Source, as_source
from hookseal.installer.definition.to_install import Request, Resolution, resolve_install
from hookseal.installer.diagnose.after_install import notes_after_install, takeover_notes
from hookseal.installer.installed.installations import Installation
from hookseal.installer.operations.apply import apply_plan, record_trust, remove, unfinished_agents
from hookseal.installer.operations.detect import agents_in_use
from hookseal.installer.operations.run_checks import baseline_for_gate
from hookseal.installer.plan.hooks.schedule import hooks_for, is_about_edits
from hookseal.installer.plan.model import Definition, InstallPlan
from hookseal.installer.plan.planner import origin_of, plan_install
from hookseal.installer.plan.rules.text import given_rules
from hookseal.installer.report import Change, Report, UsageError, render_notes
from hookseal.installer.targets import (
    Agents,
    Environment,
    Folder,
    Target,
    checked_scope,
    names_in,
    open_disk,
    scope_flag,
)
from hookseal.installer.write.records import InstallationRecords
from hookseal.installer.write.refusals import check_utf8
from hookseal.installer.write.shell_syntax import syntax_error
from hookseal.installer.write.store import Store


def install(
    tool: Tool | Source,
    agents: Agents = None,
    scope: Scope | None = None,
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

    `agents` defaults to the tool's, or else to those in use here; ["all"] is every agent. `scope`
    defaults to the tool's; for a project's manifest, to that project; or else to each agent's own.
    A wrong call raises `HooksealError` before anything is written. A file that cannot be edited
    does not stop the others: its change in the report says why. `env` stands in for the process's
    environment, HOME included. (The command line passes a `Source` in place of the tool.)
    """
    source = _checked_source(tool, quality_gate)
    request = Request(names_in(agents), checked_scope(scope), rules_only, quality_gate)
    disk = open_disk(project, env)
    disk.takes_sides = source.tool is not None
    source.check_named_files(disk)
    _refuse_broken_native_commands(source, disk)

    # Resolve: which installations, and what each should hold.
    resolution = resolve_install(source, request, disk, agents_in_use)

    # Plan: what is wanted in which file.
    plans = plan_install(disk, resolution.definitions, force=force)
    _refuse_agents_that_get_nothing(request, resolution, plans)
    check_utf8([placement for plan in plans for placement in plan.wanted])

    # Write.
    store = Store(disk, dry_run, force)
    changes, notes = _record_baseline(source, request, resolution, store)
    for installation in resolution.superseded:
        changes += remove(store, installation.sealed_as, [installation.target])
    for plan in plans:
        changes += apply_plan(plan, store)
        if trust:
            changes += record_trust(plan, store)
    changes += _unreadable_files(resolution, changes)
    if not dry_run:
        _record_origins(resolution, plans, unfinished_agents(changes))

    # Report.
    if agents is not None and not request.agents:
        text = "`agents` is empty, which means the tool's agents, or else those in use"
        notes.append(Diagnostic("agents_chosen", text))
    notes += [*takeover_notes(store), *store.notes]
    notes += notes_after_install(source, request, resolution, plans)
    return Report(resolution.name, tuple(changes), tuple(render_notes(notes)), dry_run)


def _checked_source(given: Tool | Source, quality_gate: bool) -> Source:
    """Return the tool as a `Source`. A tool that cannot be installed is refused."""
    if not isinstance(given, Source):
        check_tool(given)
    source = as_source(given)
    tool = source.tool
    if tool is None:
        return source
    if not (tool.hooks or given_rules(tool) or tool.skill or tool.mcp or tool.extras):
        raise HooksealError(f"`{tool.name}` has nothing to install", "give it a hook, or rules")
    if quality_gate and tool.quality_gate is False:
        cause = f"--quality-gate asks for the gate, but `{tool.name}` has `quality_gate = false`"
        raise UsageError(cause, "leave out one of the two")
    for name in tool.named_agents:
        load_agent(name)
    return source


def _refuse_broken_native_commands(source: Source, disk: Disk) -> None:
    """Refuse a native command with a syntax error.

    The shell would exit 2, which most agents take for a denial.
    """
    if source.tool is None or os.name == "nt":  # where the command may be for another shell
        return
    for command in [hook.command or "" for hook in source.tool.hooks if hook.protocol == "native"]:
        is_plain = re.fullmatch(r"[\w {}./=-]*", command)
        if not is_plain and (error := syntax_error(command, "bash", disk.env)):
            cause = f"the native command {command!r} cannot run (bash{error})"
            raise HooksealError(cause, "correct it", source.manifest or None)


def _refuse_agents_that_get_nothing(
    request: Request, resolution: Resolution, plans: Sequence[InstallPlan]
) -> None:
    """Refuse an agent that was asked for by name, and can take no part of the tool."""
    named = [each for each in resolution.definitions if each.target.agent.name in request.agents]
    for plan in plans:
        for each in named:
            if each.sealed_as == plan.sealed_as and each.target not in plan.installed_for:
                _refuse_agent(each, plan, resolution)


def _refuse_agent(definition: Definition, plan: InstallPlan, resolution: Resolution) -> None:
    """Refuse an agent that gets nothing, unless it is being renewed or the hooks are for others."""
    tool, target = definition.tool, definition.target
    agent = target.agent
    if agent.bridge:
        raise HooksealError(f"`{agent.name}` is a bridge, with no config to write", agent.bridge)
    if any(installation.target == target for installation in resolution.renewed):
        return
    is_meant_for_others = len(hooks_for(tool, agent)) < len(tool.hooks)
    if is_meant_for_others and not plan.lacking_events.get(target):
        return
    cause = f"nothing in `{tool.name}` can be installed for {agent.name} at {target.scope} scope"
    reasons = dict.fromkeys(note.text for note in plan.notes if note.agent == agent.name)
    if reasons:
        cause += f" ({'; '.join(reasons)})"
    raise HooksealError(cause, _hint_for_refused_agent(tool, target, plan))


def _hint_for_refused_agent(tool: Tool, target: Target, plan: InstallPlan) -> str:
    agent, scope = target
    hooks = hooks_for(tool, agent)
    if hooks and not agent.takes_native and all(hook.protocol == "native" for hook in hooks):
        return f'leave out --agent {agent.name}, or give it a hook without `protocol = "native"`'
    if events := plan.lacking_events.get(target):
        return (
            f"{agent.name} has no {' or '.join(dict.fromkeys(events))} event at any scope:"
            f" leave out --agent {agent.name}, or use one that `hook agents --json` lists for it"
        )
    flags = [scope_flag(other) for other in SCOPES if other != scope and agent.claims(other)]
    if flags:
        return f"try {' or '.join(flags)}, or see what it can do with `hook agents`"
    return "see what it can do with `hook agents`"


def _record_baseline(
    source: Source, request: Request, resolution: Resolution, store: Store
) -> tuple[list[Change], list[Diagnostic]]:
    """Record a baseline if the install has a gate, and return its change and notes."""
    is_asked_for = request.quality_gate or (source.tool is not None and source.tool.quality_gate)
    # A gate that stays from an earlier install needs a baseline too. A renewal runs no check.
    is_kept = any(
        _has_projects_gate(each) and not each.is_read_back for each in resolution.definitions
    )
    if request.rules_only or not (is_asked_for or is_kept):
        return [], []
    return baseline_for_gate(resolution.definitions, store, say_if_kept=request.quality_gate)


def _has_projects_gate(definition: Definition) -> bool:
    agent, scope = definition.target
    checks_edits = any(is_about_edits(hook, agent) for hook in definition.tool.hooks)
    return definition.gate and scope != "user" and checks_edits


def _unreadable_files(resolution: Resolution, changes: Sequence[Change]) -> list[Change]:
    """Return a failure for each file that a renewal could not read, and so did not plan."""
    failed = {}
    for installation in resolution.renewed:
        for file in installation.unreadable:
            agents = (file.target.agent.name,)
            failed[file.path] = Change(file.path, "failed", agents, error=file.error.at(file.path))
    reported = {change.path for change in changes}
    return [change for path, change in failed.items() if path not in reported]


def _record_origins(
    resolution: Resolution, plans: Sequence[InstallPlan], unfinished: set[str]
) -> None:
    """Record which manifest and project made each installation that this install wrote."""
    records = InstallationRecords(resolution.inventory.disk)
    for installation in resolution.superseded:
        records.forget_origin(installation.sealed_as, installation.target)

    installed_for = {target for plan in plans for target in plan.installed_for}
    for definition in resolution.definitions:
        sealed_as, target = definition.sealed_as, definition.target
        earlier = resolution.inventory.get(sealed_as, target)
        if earlier is None and (definition.is_read_back or target not in installed_for):
            records.forget_origin(sealed_as, target)
        elif earlier is None or _has_replaced(definition, earlier, unfinished):
            records.save_origin(sealed_as, target, origin_of(definition, records.disk))


def _has_replaced(definition: Definition, earlier: Installation, unfinished: set[str]) -> bool:
    """Return whether the new definition has replaced every hook of the earlier installation."""
    if definition.is_read_back or definition.target.agent.name in unfinished:
        return False
    return "hooks" in definition.parts or "hooks" not in earlier.parts
