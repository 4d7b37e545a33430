"""From definitions to placements: every place to look, and what is wanted there now."""

import os
from collections.abc import Iterable, Mapping, Sequence

from hookseal.adapters.disk import Disk
from hookseal.formats.placements import Placement
from hookseal.formats.seals import hash_data
from hookseal.installer.plan.extras.extras import plan_extras, plan_removal_of_extras
from hookseal.installer.plan.extras.takeover import plan_takeover
from hookseal.installer.plan.hooks.commands import HookCommandBuilder
from hookseal.installer.plan.hooks.entry_keys import with_entry_keys
from hookseal.installer.plan.hooks.schedule import hooks_for, schedule_hooks
from hookseal.installer.plan.model import PARTS, Definition, InstallPlan, Part
from hookseal.installer.plan.rules.rules import plan_rules
from hookseal.installer.plan.rules.text import given_rules
from hookseal.installer.plan.servers import plan_server
from hookseal.installer.plan.sites import entries_of, sites_of
from hookseal.installer.plan.skills import plan_skills, read_skill
from hookseal.installer.targets import Target
from hookseal.installer.write.records import ExtraSite, Origin


def plan_install(
    disk: Disk, definitions: Iterable[Definition], *, force: bool = False, relocate: bool = False
) -> list[InstallPlan]:
    """Return a plan for each name that the definitions are sealed with.

    `relocate` moves rules out of a file that the agent does not read.
    """
    groups: dict[str, list[Definition]] = {}
    for definition in definitions:
        groups.setdefault(definition.sealed_as, []).append(definition)
    return [_plan_tool(disk, name, group, force, relocate) for name, group in groups.items()]


def _plan_tool(
    disk: Disk, sealed_as: str, definitions: Sequence[Definition], force: bool, relocate: bool
) -> InstallPlan:
    plan = InstallPlan(disk, sealed_as, [definition.target for definition in definitions])
    plan.read_back = {definition.target for definition in definitions if definition.is_read_back}
    for definition in definitions:
        _look_for_parts(plan, definition.target, definition.parts, force)
        _plan_hooks_and_server(plan, definition)
    plan_takeover(plan, definitions)
    plan_skills(plan, definitions, force)
    plan_rules(plan, definitions, relocate)
    plan_extras(plan, definitions)
    return plan


def plan_removal(
    disk: Disk,
    sealed_as: str,
    targets: Sequence[Target],
    parts: Sequence[Part] = PARTS,
    *,
    force: bool = False,
    unnoted: Mapping[Target, Sequence[ExtraSite]] | None = None,
) -> InstallPlan:
    """Return a plan that looks everywhere, and wants nothing.

    `unnoted` has sites of extras that the installations' records may lack.
    """
    plan = InstallPlan(disk, sealed_as, list(targets))
    for target in targets:
        _look_for_parts(plan, target, parts, force)
    plan_skills(plan, (), force)
    if "extras" in parts:
        plan_removal_of_extras(plan, unnoted or {})
    return plan


def _look_for_parts(plan: InstallPlan, target: Target, parts: Sequence[Part], force: bool) -> None:
    if "hooks" in parts and "mcp" in parts:
        files = _support_files(plan, target)
        # A hook that was edited by hand stays, and goes on needing these files.
        if files and (force or not _has_edited_hook(plan, target)):
            plan.look(target, files)
    for part in parts:
        plan.look(target, sites_of(target, plan.view(target), part))


def _support_files(plan: InstallPlan, target: Target) -> list[Placement]:
    if target.scope not in target.agent.hook_files:
        return []
    return target.agent.support_files(plan.view(target))


def _has_edited_hook(plan: InstallPlan, target: Target) -> bool:
    return not all(entry.intact for entry in entries_of(target, plan.disk, plan.sealed_as, "hooks"))


def _plan_hooks_and_server(plan: InstallPlan, definition: Definition) -> None:
    target = definition.target
    if "hooks" in definition.parts and definition.tool.hooks:
        _plan_hooks(plan, definition)
        if target not in plan.installed_for:
            plan.without_hooks.add(target)
    if "mcp" in definition.parts and definition.tool.mcp:
        plan_server(plan, definition)
    if target in plan.installed_for:
        plan.want(target, _support_files(plan, target))


def _plan_hooks(plan: InstallPlan, definition: Definition) -> None:
    target = definition.target
    agent, scope = target
    hooks = hooks_for(definition.tool, agent)
    if not hooks:
        plan.note(target, "left_out", "each of the hooks is for other agents")
        return
    if scope not in agent.hook_files:
        lack = f"no hooks at {scope} scope" if agent.hook_files else "no hooks to use"
        plan.note(target, "left_out", f"{lack}, so nothing is enforced")
        return
    if not plan.may_write_config(target, "hooks"):
        return
    builder = HookCommandBuilder(definition, plan.disk)
    plan.lacking_events[target] = builder.schedule.lacking_events
    plan.notes += [note.about(agent.name) for note in builder.schedule.notes]
    commands = builder.hook_commands()
    if not commands:
        return
    placements = agent.hook_placements(plan.view(target), commands)
    placements, notes = with_entry_keys(placements, commands, hooks, agent)
    plan.notes += [note.about(agent.name) for note in notes]
    plan.want(target, placements)


# What an installation's record says of its definition


def origin_of(definition: Definition, disk: Disk) -> Origin:
    """Return what to record about a definition once it is installed."""
    runs = hash_of_content(definition, disk) if "hooks" in definition.parts else ""
    manifest = definition.tool._manifest
    return Origin(manifest, disk.real_project, _is_partial(definition), runs=runs)


def hash_of_content(definition: Definition, disk: Disk) -> str:
    """Return a hash of the definition's hooks and server, and of a manifest's rules and skills."""
    tool = definition.tool
    content: list[object] = [[vars(hook) for hook in tool.hooks], tool.mcp, definition.tied_to]
    if tool._manifest:  # whose files change with the branch
        if rules := given_rules(tool):
            content.append(disk.text(os.fspath(rules)))
        content += [[folder, read_skill(folder).text] for folder in tool.skill_folders]
    return hash_data(content)


def _is_partial(definition: Definition) -> bool:
    """Return whether this agent's entries hold too little to be installed for other agents."""
    agent, scope = definition.target
    hooks = definition.tool.hooks
    if any(hook.agents or ":" in hook.on or hook.protocol == "native" for hook in hooks):
        return True
    if scope not in agent.hook_files:
        return False  # it has no hooks at all, which anyone can see
    return bool(schedule_hooks(definition.tool, agent, scope, gate=False).lacking_events)
