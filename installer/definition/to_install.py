"""Which installations an install makes or renews, and with which definition each."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hookseal.adapters.agent import Agent
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.adapters.tool import Scope, Tool
from hookseal.formats.editors.markers import split_head
from hookseal.formats.errors import HooksealError
from hookseal.formats.shell_text import commands_in
from hookseal.installer.definition.resolve import Resolver
from hookseal.installer.definition.source import Source
from hookseal.installer.installed.installations import Installation, Inventory
from hookseal.installer.masking import masked_command
from hookseal.installer.plan.hooks.hook_to_check import check_from
from hookseal.installer.plan.hooks.launcher import portable_name
from hookseal.installer.plan.model import Definition
from hookseal.installer.plan.rules.text import is_generated, without_tie
from hookseal.installer.targets import Target, all_targets, at_scopes, choose_agents, usual_target

_GIVE_DEFINITION = "give its definition: with --manifest, with --command, or in a hook.toml"


class Request(NamedTuple):
    """What an install was asked for, beside the tool."""

    agents: list[str]  # empty for the tool's `agents`, or else the agents in use
    scope: Scope | None
    rules_only: bool
    quality_gate: bool


@dataclass(eq=False, repr=False)
class Resolution:
    """What an install is to do."""

    name: str
    inventory: Inventory  # from before the install
    definitions: list[Definition] = field(default_factory=list)
    # Installations to remove, since one of the definitions now does their work.
    superseded: list[Installation] = field(default_factory=list)
    # Installations whose definition was read back from their own entries.
    renewed: list[Installation] = field(default_factory=list)
    notes: list[Diagnostic] = field(default_factory=list)


# Finds the agents that an install is for, if none is named.
AgentFinder = Callable[[Resolver], list[Agent]]


def resolve_install(
    source: Source, request: Request, disk: Disk, agents_in_use: AgentFinder
) -> Resolution:
    """Return what an install is to do, from the given tool or else from what is installed."""
    if source.tool:
        resolution = _resolve_given_tool(source, source.tool, request, disk, agents_in_use)
    else:
        resolution = _resolve_installed_tool(source, request, disk)
    if request.quality_gate and request.rules_only:
        resolution.notes.append(
            Diagnostic("left_out", "the gate is a hook, so --rules-only leaves it out")
        )
    elif request.quality_gate:
        resolution.definitions = [each._replace(gate=True) for each in resolution.definitions]
    return resolution


# A tool that is given with its definition


def _resolve_given_tool(
    source: Source, tool: Tool, request: Request, disk: Disk, agents_in_use: AgentFinder
) -> Resolution:
    named = request.agents or source.detected_agents or tool.agents
    agents = choose_agents(named)
    # A manifest that names no scope stays at the scope where it is, so every scope is surveyed.
    scope = request.scope or tool.scope
    surveyed = [usual_target(agent, tool, request.scope) for agent in agents]
    if scope is None and source.manifest:
        surveyed = at_scopes(agents, None)
    resolver = Resolver(source, Inventory(disk, surveyed), request.scope)
    resolution = Resolution(tool.name, resolver.inventory)
    if not named and (in_use := agents_in_use(resolver)):
        agents = in_use
    elif not named:
        text = "no agent was found on this machine or in this project, so that was every agent"
        resolution.notes.append(
            Diagnostic("agents_chosen", text, "--agent names those that you use")
        )
    for agent in agents:
        for target in resolver.targets_of(agent, request.scope):
            definition = resolver.given_at(target, rules_only=request.rules_only)
            _add_definition(definition, request, resolver, resolution)
    return resolution


def _add_definition(
    new: Definition, request: Request, resolver: Resolver, resolution: Resolution
) -> None:
    """Add a definition to the resolution, with the installations that it supersedes."""
    name, agent = new.tool.name, new.target.agent.name
    resolution.definitions.append(new)
    if resolver.stays_in_project and new.tool != resolver.source.tool:
        text = (
            "is tied to this project, which native hooks, a server and `replaces` cannot be,"
            " so it gets none of those"
        )
        resolution.notes.append(Diagnostic("left_out", text, agent=agent))
    for old in resolver.inventory.named_here(name, new.target):
        if old.sealed_as == new.sealed_as:
            if not request.rules_only:
                resolution.notes += _replacement_notes(old, new, resolver)
        elif old.tied_to and not request.rules_only:
            resolution.superseded.append(old)
            resolution.notes += _replacement_notes(old, new, resolver)
        else:
            text = f"another `{name}` at user scope stays, and runs here as well"
            resolution.notes.append(Diagnostic("namesake", text, agent=agent))
    if new.tied_to and not request.rules_only:
        resolution.superseded += _left_behind_by_a_move(new, resolver)


def _left_behind_by_a_move(new: Definition, resolver: Resolver) -> list[Installation]:
    """Return the installations of the same tool that are tied to a folder which is gone."""
    commands = {check_from(hook).label for hook in new.tool.hooks}
    return [
        old
        for old in resolver.inventory.named(new.tool.name, new.target)
        if old.project_is_gone and old.command_labels <= commands
    ]


def _replacement_notes(old: Installation, new: Definition, resolver: Resolver) -> list[Diagnostic]:
    """Return a note if the new definition replaces a different tool of the same name.

    It is the same tool if the same manifest made it, or if it runs one of the same programs.
    """
    old_commands = sorted(map(masked_command, old.command_labels))
    origin = resolver.records.origin(old.sealed_as, old.target)
    old_manifest = origin.manifest if origin else ""
    if old.target.scope == "user" and old_manifest != resolver.source.manifest:
        is_different = resolver.differs_from(old)
    else:
        is_different = not old_manifest and _shares_no_program(old, new.tool)
    if not (is_different and all(entry.intact for entry in old.entries("hooks"))):
        return []

    text = f"replaced a different `{new.tool.name}` at {old.target.scope} scope"
    if old_manifest:
        text += f", from {old_manifest}"
    if old_commands:
        text += f", which ran {' and '.join(f'`{command}`' for command in old_commands)}"
    return [Diagnostic("replaced", text, agent=old.target.agent.name)]


def _shares_no_program(old: Installation, tool: Tool) -> bool:
    """Return whether the installation has hooks, and none runs a program that the tool runs."""
    commands = old.command_labels
    for hook in tool.hooks:
        label = check_from(hook).label if hook.is_rule else hook.command or hook.handler or ""
        # A rule has no program. Two rules from flags are the same tool only if they are equal.
        if hook.is_rule and not tool._manifest:
            if label in commands:
                return False
        elif _program_name(label) in map(_program_name, commands):
            return False
    return bool(commands)


def _program_name(command: str) -> str:
    """Return a command's first program, without the folder that an install may have added."""
    programs = [each.texts[0] for each in commands_in(command) if each.words]
    return portable_name(programs[0] if programs else command)


# A tool that is known only from what is installed


def _resolve_installed_tool(source: Source, request: Request, disk: Disk) -> Resolution:
    resolver = Resolver(source, Inventory(disk, all_targets()))
    name = resolver.name()
    installations = resolver.installations()
    resolution = Resolution(name, resolver.inventory)

    at_scope = [each for each in installations if request.scope in (None, each.target.scope)]
    if request.agents or source.detected_agents:
        agents = choose_agents(request.agents or source.detected_agents)
    else:
        agents = list(dict.fromkeys(each.target.agent for each in at_scope or installations))

    for agent in agents:
        own = [each for each in at_scope if each.target.agent.name == agent.name]
        for installation in own:
            _renew(installation, resolution)
        if not own:
            resolution.definitions.append(_copy_for(agent, request.scope, installations, resolver))
            text = f"no definition of `{name}` was given, so it gets what is installed already"
            resolution.notes.append(Diagnostic("agents_chosen", text, agent=agent.name))

    if request.rules_only:
        resolution.definitions = [_rules_only(each, resolver) for each in resolution.definitions]
    return resolution


def _renew(installation: Installation, resolution: Resolution) -> None:
    """Add an installation to the resolution, with the definition that is read back from it."""
    definition = installation.definition
    resolution.definitions.append(definition)
    resolution.renewed.append(installation)
    if "hooks" in installation.parts and "hooks" not in definition.parts:
        text = f"its hooks cannot be read back, so they stay as they are; {_GIVE_DEFINITION}"
        resolution.notes.append(Diagnostic("kept", text, agent=installation.target.agent.name))


def _rules_only(definition: Definition, resolver: Resolver) -> Definition:
    earlier = resolver.inventory.get(definition.sealed_as, definition.target)
    has_more = earlier is not None and earlier.parts != ("rules",)
    return definition._replace(parts=("rules",), rules_only=not has_more)


def _copy_for(
    agent: Agent, scope: Scope | None, installations: list[Installation], resolver: Resolver
) -> Definition:
    """Return a definition for a further agent or scope, copied from the tool's installations.

    That is refused unless the installations hold the whole tool, and agree on it.
    """
    name = installations[0].name
    models = [each for each in installations if each.target.scope == "user"]
    if scope == "user" and not models:
        cause = f"`{name}` is installed only in this project, whose files never make a global hook"
        raise HooksealError(cause, _GIVE_DEFINITION)
    if scope != "user":
        models = installations
    if scope is None:
        scopes = [each.target.scope for each in models]
        scope = agent.default_scope if "user" in scopes else scopes[0]
        if scope == "user":
            models = [each for each in models if each.target.scope == "user"]

    model = _agreed_definition(models, resolver)
    if model is None:
        cause = f"`{name}` is not installed for {agent.name} at {scope} scope, and cannot be copied"
        raise HooksealError(f"{cause}: it is not the same for every agent", _GIVE_DEFINITION)

    target = Target(agent, scope)
    tied_to = model.tied_to if scope == "user" else ""
    is_same_scope = scope == model.target.scope
    return model._replace(
        tool=model.tool if is_same_scope else _with_portable_launcher(model.tool),
        target=target,
        sealed_as=resolver.free_name(name, target, tied_to),
        parts=("rules",) if model.rules_only else ("hooks", "rules"),
        tied_to=tied_to,
        rules_text=_rules_to_copy(model, tied_to),
    )


def _agreed_definition(models: list[Installation], resolver: Resolver) -> Definition | None:
    """Return the definition that all the installations share; None if they differ or lack parts."""
    for installation in models:
        origin = resolver.records.origin(installation.sealed_as, installation.target)
        if origin and origin.is_partial:
            return None
    with_hooks = [each for each in models if "hooks" in each.parts]
    if len({frozenset(each.what_it_runs) for each in with_hooks}) > 1:
        return None
    # An agent that splits its checks over several events has more hooks than the tool.
    definitions = [each.definition for each in with_hooks or models]
    model = min(definitions, key=lambda each: len(each.tool.hooks))
    if any(hook.protocol == "native" or ":" in hook.on for hook in model.tool.hooks):
        return None
    if not model.parts or (with_hooks and not model.tool.hooks):
        return None
    texts = [each.definition.rules_text for each in models if each.definition.rules_text]
    return model._replace(rules_text=next(iter(texts), None))


def _with_portable_launcher(tool: Tool) -> Tool:
    if not tool.launcher:
        return tool
    return replace(tool, launcher=(portable_name(tool.launcher[0]), *tool.launcher[1:]))


def _rules_to_copy(model: Definition, tied_to: str) -> str | None:
    """Return the rules without the other agent's front matter, or None to generate new rules."""
    if model.rules_text is None:
        return None
    text = split_head(model.rules_text)[1].strip("\n")
    if model.tool.hooks and is_generated(text, model.tool.name):
        return None  # generated rules depend on the agent's hooks
    return text if tied_to else without_tie(text)
