"""Which definition a command runs: `check`, `baseline`, `handoff`, `mcp` and `verify`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from hookseal.adapters.agent import Agent
from hookseal.adapters.disk import Disk
from hookseal.adapters.tool import Hook, Scope, Tool
from hookseal.installer.definition.personal import with_scripts_beside_it
from hookseal.installer.definition.resolve import Resolver
from hookseal.installer.definition.source import Source
from hookseal.installer.installed.installations import Installation, Inventory
from hookseal.installer.plan.hooks.schedule import is_about_edits, is_stop_check
from hookseal.installer.report import UsageError
from hookseal.installer.targets import (
    Target,
    all_targets,
    checked_scope,
    scope_flag,
    usual_target,
)


class Runnable(NamedTuple):
    """A tool to run, with the scope and the program folders that its installed hooks use."""

    tool: Tool
    scope: Scope
    program_folders: Mapping[str, str]
    tied_to: str = ""  # the only project in which it runs, if it is at user scope


def resolve_run(
    source: Source, scope: Scope | None, disk: Disk, with_every_hook: bool = False
) -> Runnable:
    """Return the tool to run by hand, as its hooks would run it.

    A tool that is read back from its installations has only its checks on files, unless
    `with_every_hook` is set.
    """
    resolver = Resolver(source, Inventory(disk, all_targets()))
    given = source.tool and with_scripts_beside_it(source.tool, disk)
    name = resolver.name()
    installations = _nearest(resolver, resolver.installations(), scope)

    if not installations:
        if given is None:
            raise UsageError(f"`{name}` is not installed at {scope} scope", "leave out that flag")
        # Local scope is the default, since it finds both the project's programs and the user's.
        return Runnable(given, scope or checked_scope(given.scope) or "local", {})
    first = installations[0]
    tool = source.tool if first.target.scope == "project" else given
    if tool is None or resolver.is_another_tool(first):
        tool = _merged_tool(installations, with_every_hook)
    return Runnable(tool, first.target.scope, first.definition.program_folders, first.tied_to)


def resolve_verify(
    source: Source, agent: Agent, scope: Scope | None, inventory: Inventory
) -> tuple[Tool | None, Target]:
    """Return the tool to verify on one agent, or None, and the target to verify it at."""
    resolver = Resolver(source, inventory)
    if source.name is None and not inventory.installations:
        return None, usual_target(agent, None, scope)
    own = [each for each in resolver.installations() if each.target.agent.name == agent.name]
    installations = _nearest(resolver, own, scope)

    if not installations:
        return source.tool, usual_target(agent, source.tool, scope)
    first = installations[0]
    if source.tool and not resolver.is_another_tool(first):
        return source.tool, first.target
    tool = first.definition.tool
    return (tool if tool.hooks else None), first.target


def _nearest(
    resolver: Resolver, installations: list[Installation], scope: Scope | None
) -> list[Installation]:
    """Return the installations at `scope`, or else at the first of project, local and user."""
    if scope is not None:
        return [each for each in installations if each.target.scope == scope]
    if resolver.source.tool:
        installations = [each for each in installations if not resolver.is_another_tool(each)]

    by_scope: dict[Scope, list[Installation]] = {"project": [], "local": [], "user": []}
    for installation in installations:
        by_scope[installation.target.scope].append(installation)
    groups = [group for group in by_scope.values() if any(each.launches for each in group)]
    if not resolver.source.tool and len({_commands_of(group) for group in groups}) > 1:
        flags = " or ".join(scope_flag(group[0].target.scope) for group in groups)
        cause = f"`{installations[0].name}` is the name of different tools at different scopes"
        raise UsageError(cause, f"say which one, with {flags}")
    if not groups:
        return installations
    return sorted(groups[0], key=lambda each: not each.launches)


def _commands_of(installations: list[Installation]) -> frozenset[str]:
    """Return the commands that run after edits, or all commands if there is no such command.

    Other events are a poor way to compare tools, since agents differ in which events they have.
    """
    runs = {run for installation in installations for run in installation.what_it_runs}
    on_edits = {run for run in runs if run[0] == "post_tool"}
    return frozenset(command for _, command in on_edits or runs)


def _merged_tool(installations: list[Installation], with_every_hook: bool) -> Tool:
    """Return one tool with every hook that any of the installations has, each hook once."""
    definitions = [installation.definition for installation in installations]
    hooks: dict[object, Hook] = {}
    for definition in definitions:
        for hook in [*definition.tool.hooks, *(definition.server_hooks or ())]:
            if is_about_edits(hook, definition.target.agent) or is_stop_check(hook):
                # `tools` is ignored, since install narrows it for an agent that gets findings late.
                hooks.setdefault(replace(hook, tools=()), hook)
            elif with_every_hook:
                hooks.setdefault(hook, hook)
    return replace(definitions[0].tool, hooks=list(hooks.values()))
