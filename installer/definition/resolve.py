"""Deciding which definition each installation should hold.

An installation at user scope is *tied* to a project if it runs only there. The rules are:

- A definition that is read back from an installation is used for that installation alone.
- A manifest defines an installation at user scope only if it made that installation. Only
  `install` lets a manifest replace an installation that something else made.
- A project's manifest that names no scope affects no other project.
- Tools of one name that are tied to different projects live side by side.
"""

import os
from dataclasses import replace
from functools import cached_property

from hookseal.adapters.agent import Agent
from hookseal.adapters.tool import SCOPES, Scope, Tool
from hookseal.adapters.worktrees import in_main_checkout
from hookseal.formats.errors import HooksealError
from hookseal.installer.definition.compare import defines_something_else
from hookseal.installer.definition.personal import with_scripts_beside_it
from hookseal.installer.definition.source import NO_TOOL_HINT, Source
from hookseal.installer.installed.installations import Installation, Inventory
from hookseal.installer.plan.hooks.command_words import is_tied
from hookseal.installer.plan.hooks.hook_to_check import check_from
from hookseal.installer.plan.hooks.schedule import hooks_for
from hookseal.installer.plan.model import PARTS, Definition, further_name
from hookseal.installer.plan.planner import hash_of_content
from hookseal.installer.plan.rules.places import SLOT as RULES_SLOT
from hookseal.installer.plan.rules.text import tie_in
from hookseal.installer.plan.sites import sites_of
from hookseal.installer.report import UsageError
from hookseal.installer.targets import Target, choose_agents, is_projects_manifest, usual_target
from hookseal.installer.write.records import InstallationRecords


class Resolver:
    """Matches the tool that a command was given with what is installed."""

    def __init__(self, source: Source, inventory: Inventory, scope: Scope | None = None) -> None:
        """`scope` is the scope that an install was asked for, if any."""
        self.scope = scope
        self.source = source
        self.inventory = inventory
        self.disk = inventory.disk
        self.records = InstallationRecords(self.disk)

    def name(self) -> str:
        """Return the given tool's name, or else the name of the only installed tool."""
        if self.source.name:
            return self.source.name
        names = self.inventory.names()
        if len(names) > 1:
            cause = f"several tools are installed: {', '.join(names)}"
            raise UsageError(cause, "pick one with --name")
        if not names:
            raise UsageError("no tool is given, and none is installed", NO_TOOL_HINT)
        return names[0]

    def installations(self) -> list[Installation]:
        """Return the tool's installations that run in this project.

        It is an error if there is none, and no definition was given either.
        """
        name = self.name()
        installations = self.inventory.named_here(name)
        if installations or self.source.tool:
            return installations
        if elsewhere := self.inventory.named(name):
            cause = f"`{name}` names a file of another project, and runs only there"
            raise HooksealError(cause, f"run this command in {elsewhere[0].tied_to}")
        raise HooksealError(f"there is no definition of `{name}`, and none installed", NO_TOOL_HINT)

    def definition_of(self, installation: Installation) -> Definition:
        """Return what an installation should hold: the given tool, or else what it holds now."""
        if not self.defines(installation):
            return installation.definition
        return self.given_at(installation.target, rules_only=installation.is_rules_only)

    def definition_to_repair(self, installation: Installation) -> Definition:
        """Return the definition that `doctor --fix` may install again.

        At user scope, that is the given tool only if an install once wrote exactly that. The
        manifest may have changed with the branch, and must not reach the user's settings unasked.
        """
        definition = self.definition_of(installation)
        if installation.target.scope != "user":
            return definition
        origin = self.records.origin(definition.sealed_as, definition.target)
        if origin and origin.runs == hash_of_content(definition, self.disk):
            return definition
        return installation.definition

    def defines(self, installation: Installation) -> bool:
        """Return whether the given tool is the definition of this installation."""
        if self.source.tool is None or self.updated_at(installation.target) is not installation:
            return False
        if installation.target.scope != "user" or not self.source.manifest:
            return True
        origin = self.records.origin(installation.sealed_as, installation.target)
        return origin is not None and origin.manifest == self.source.manifest

    def is_another_tool(self, installation: Installation) -> bool:
        """Return whether an installation has only its name in common with the given tool."""
        if self.source.tool is None or self.defines(installation):
            return False
        return self.differs_from(installation)

    def was_made_elsewhere(self, installation: Installation) -> bool:
        """Return whether an installation belongs to another project, manifest or command."""
        if installation.tied_to:
            return installation.is_for_another_project
        origin = self.records.origin(installation.sealed_as, installation.target)
        if origin and origin.manifest not in ("", self.source.manifest):
            return installation.target.scope == "user"
        return self.is_another_tool(installation)

    def differs_from(self, installation: Installation) -> bool:
        """Return whether the given tool differs from what this installation holds."""
        runs_everywhere = installation.target.scope == "user" and not installation.tied_to
        if runs_everywhere and self.stays_in_project:  # compare it with an `install --global`
            return Resolver(self.source, self.inventory, "user").differs_from(installation)
        if self.updated_at(installation.target) is not installation:
            return True
        given = self.given_at(installation.target, rules_only=installation.is_rules_only)
        if not given.tool.launcher:  # where hookseal itself lies is no part of the tool
            launcher = installation.definition.tool.launcher
            given = given._replace(tool=replace(given.tool, launcher=launcher))
        try:
            return defines_something_else(given, installation)
        except HooksealError:  # the given tool cannot even be installed there
            return True

    def unlisted(self) -> list[Installation]:
        """Return the project's installations of a manifest's tool for agents that it omits."""
        tool = self.source.tool
        if tool is None or not self.source.manifest or not tool.agents:
            return []
        listed = {agent.name for agent in choose_agents(tool.agents)}
        return [
            each
            for each in self.inventory.named(tool.name)
            if each.target.scope == "project"
            and each.target.agent.name not in listed
            and each.is_certain
        ]

    # Where the given tool goes

    def targets_of(self, agent: Agent, scope: Scope | None) -> list[Target]:
        """Return where an install, with this scope flag or none, puts the given tool."""
        if scope or not self.stays_in_project:
            return [usual_target(agent, self._tool, scope)]
        targets = [Target(agent, each) for each in SCOPES]
        if installed := [target for target in targets if self._is_installed_at(target)]:
            return installed
        return [Target(agent, "project" if self._has_project_scope(agent) else "user")]

    @cached_property
    def stays_in_project(self) -> bool:
        """Whether the given tool is a project's manifest, and nothing names a scope for it."""
        tool = self.source.tool
        if tool is None or tool.scope or self.scope:
            return False
        return is_projects_manifest(tool, self.disk)

    def _has_project_scope(self, agent: Agent) -> bool:
        """Return whether the agent can take the tool at project scope, and hide no user's file."""
        if hooks_for(self._tool, agent) and "user" in agent.hook_files:
            has_place = "project" in agent.hook_files
        else:
            has_place = bool(agent.claims("project")) or not agent.claims("user")
        view = Target(agent, "project").view(self.disk, self._tool.name)
        return has_place and not agent.file_it_would_hide(view)

    def _is_installed_at(self, target: Target) -> bool:
        """Return whether the given manifest has an installation at the target already."""
        installations = self.inventory.named_here(self._tool.name, target)
        return any(
            each.is_certain
            and (target.scope != "user" or each.tied_to or self._is_from_this_manifest(each))
            for each in installations
        )

    def _is_from_this_manifest(self, installation: Installation) -> bool:
        """Return whether the given manifest made an installation at user scope.

        If no origin is recorded, it counts as made here if it runs only the manifest's commands.
        """
        if self.records.origin(installation.sealed_as, installation.target):
            return self._was_installed_here(installation)
        hooks = hooks_for(self._tool, installation.target.agent)
        commands = installation.command_labels
        return commands <= {check_from(hook).label for hook in hooks}

    def given_at(self, target: Target, *, rules_only: bool = False) -> Definition:
        """Return the given tool as an install at this target would write it."""
        earlier, tied_to = self.updated_at(target), self._project_to_tie_to(target)
        tool = self._tool if target.scope == "project" else self._on_this_machine
        definition = Definition(
            _without_untieable_parts(tool) if tied_to and self.stays_in_project else tool,
            target,
            earlier.sealed_as if earlier else self.free_name(self._tool.name, target, tied_to),
            ("rules",) if rules_only else PARTS,
            tied_to=tied_to,
            gate=bool(self._tool.quality_gate),
            rules_only=rules_only,
            launcher_is_own_cli=self.source.launcher_is_own_cli,
        )
        if earlier is None:
            return definition
        if self._tool.quality_gate is None:  # or each upgrade would quietly drop the gate
            definition = definition._replace(gate=earlier.has_gate)
        if definition.tied_to and earlier.tied_to:  # the same project, as it was spelt then
            definition = definition._replace(tied_to=earlier.tied_to)
        return definition._replace(
            rules_only=rules_only and set(earlier.parts) <= {"rules"},
            program_folders=earlier.definition.program_folders,
            is_installed=True,
        )

    def updated_at(self, target: Target) -> Installation | None:
        """Return the installation that an install of the given tool at this target updates."""
        here = self.inventory.named_here(self._tool.name, target)
        tied = [each for each in here if each.tied_to]
        untied = [each for each in here if not each.tied_to]
        if not self._project_to_tie_to(target):
            return next(iter(untied + tied), None)
        # A tied tool replaces an untied tool only if the same manifest made both.
        return next(iter(tied + [each for each in untied if self._was_installed_here(each)]), None)

    def free_name(self, name: str, target: Target, tied_to: str) -> str:
        """Return a name to seal a new installation with, which no other at the target has."""
        sealed_as, seed = name, os.path.realpath(tied_to) if tied_to else ""
        while self._is_taken(sealed_as, target, tied_to):
            sealed_as = further_name(name, seed)
            seed += "+"
        return sealed_as

    def _is_taken(self, sealed_as: str, target: Target, tied_to: str) -> bool:
        if target.scope != "user":
            return False
        if self.inventory.get(sealed_as, target):
            return True
        # Another agent's installation may have its rules in a file that this agent shares.
        sites = sites_of(target, target.view(self.disk, sealed_as), "rules")
        for entry in self.disk.entries(sites):
            is_rules = (entry.seal.name, entry.seal.slot) == (sealed_as, RULES_SLOT)
            if is_rules and isinstance(entry.value, str) and tie_in(entry.value) != tied_to:
                return True
        return False

    def _was_installed_here(self, installation: Installation) -> bool:
        """Return whether the recorded origin is the given manifest, in this project."""
        origin = self.records.origin(installation.sealed_as, installation.target)
        if origin is None:
            return False
        return (origin.manifest, origin.project) == (self.source.manifest, self.disk.real_project)

    def _project_to_tie_to(self, target: Target) -> str:
        """Return the project that an install at this target is tied to; empty for none."""
        if target.scope != "user" or not (
            self._names_project_file or self._needs_tie_to_stay(target)
        ):
            return ""
        return in_main_checkout(self.disk.project)  # which outlives any worktree

    def _needs_tie_to_stay(self, target: Target) -> bool:
        """Return whether the manifest needs a tie to stay in its project.

        If the user once installed the manifest for every project, that installation stays untied.
        """
        here = self.inventory.named_here(self._tool.name, target)
        untied = [each for each in here if not each.tied_to]
        return self.stays_in_project and not any(map(self._is_from_this_manifest, untied))

    @cached_property
    def _names_project_file(self) -> bool:
        return is_tied(self._on_this_machine, self.disk.project)

    @cached_property
    def _on_this_machine(self) -> Tool:
        """The given tool for a file that is not committed, and so may have a full path."""
        return with_scripts_beside_it(self._tool, self.disk)

    @property
    def _tool(self) -> Tool:
        assert self.source.tool is not None
        return self.source.tool


def _without_untieable_parts(tool: Tool) -> Tool:
    """Return the tool without its native hooks, its own MCP server and its `replaces`.

    Those would act in every project, since only the launcher can keep to one.
    """
    hooks = [hook for hook in tool.hooks if hook.protocol != "native"]
    return replace(tool, hooks=hooks, mcp=tool.mcp is True, replaces=())
