"""The one answer to "what should be there?", for each installation.

Four rules hold it together:

- A definition that is read back from an installation is used for that installation alone.
- A manifest speaks for an installation at user scope only if it made that installation. Only
  `install` lets it take one over.
- A project's manifest that names no scope stays in its project.
- Tools of one name that are tied to different projects live side by side.
"""

import os
from dataclasses import replace
from functools import cached_property

from hookseal.adapters.agent import Agent
from hookseal.adapters.tool import SCOPES, Scope, Tool
from hookseal.formats.errors import HooksealError
from hookseal.installer.definition.compare import compare, to_judge_by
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
from hookseal.runtime.project.worktrees import in_main_checkout


class Resolver:
    """Sets what a command was given against what is installed."""

    def __init__(self, source: Source, inventory: Inventory, scope: Scope | None = None) -> None:
        """`scope` is the one that an install was told to use."""
        self.scope = scope
        self.source = source
        self.inventory = inventory
        self.disk = inventory.disk
        self.records = InstallationRecords(self.disk)

    def name(self) -> str:
        """The given tool's, or else that of the only one that is installed."""
        if self.source.name:
            return self.source.name
        names = self.inventory.names()
        if len(names) > 1:
            cause = f"several tools are installed: {', '.join(names)}"
            raise UsageError(cause, "pick one with --name")
        if not names:
            raise UsageError("no tool is given, and none is installed", NO_TOOL_HINT)
        return names[0]

    def definition_of(self, installation: Installation) -> Definition:
        """What an installation should hold, as the user installed it."""
        if not self.defines(installation):
            return installation.definition
        return self.given_at(installation.target, rules_only=installation.is_rules_only)

    def definition_to_repair(self, installation: Installation) -> Definition:
        """Like `definition_of`, but at user scope only with hooks that an install has put there.

        The manifest may be another branch's by now.
        """
        definition = self.definition_of(installation)
        if installation.target.scope != "user":
            return definition
        origin = self.records.origin(definition.sealed_as, definition.target)
        if origin and origin.runs == hash_of_content(definition, self.disk):
            return definition
        return installation.definition

    def defines(self, installation: Installation) -> bool:
        """Whether the given tool is the definition of this installation."""
        if self.source.tool is None or self.taken_over_at(installation.target) is not installation:
            return False
        if installation.target.scope != "user" or not self.source.manifest:
            return True
        origin = self.records.origin(installation.sealed_as, installation.target)
        return origin is not None and origin.manifest == self.source.manifest

    def is_another_tool(self, installation: Installation) -> bool:
        """Whether it only has the given tool's name: something else made it, and they differ."""
        if self.source.tool is None or self.defines(installation):
            return False
        return self.differs_from(installation)

    def is_someone_elses(self, installation: Installation) -> bool:
        """Whether the project's own manifest has no business removing it."""
        if installation.tied_to:
            return installation.is_for_another_project
        origin = self.records.origin(installation.sealed_as, installation.target)
        if origin and origin.manifest not in ("", self.source.manifest):
            return installation.target.scope == "user"
        return self.is_another_tool(installation)

    def differs_from(self, installation: Installation) -> bool:
        """Whether an install of the given tool would leave something else there than it holds."""
        if (
            self.stays_in_project
            and installation.target.scope == "user"
            and not installation.tied_to
        ):
            return Resolver(self.source, self.inventory, "user").differs_from(installation)
        if self.taken_over_at(installation.target) is not installation:
            return True
        given = self.given_at(installation.target, rules_only=installation.is_rules_only)
        if not given.tool.launcher:  # where hookseal itself lies is no part of the tool
            launcher = installation.definition.tool.launcher
            given = given._replace(tool=replace(given.tool, launcher=launcher))
        try:
            states = compare(self.disk, [to_judge_by(given, installation)])
        except HooksealError:  # the given tool cannot even be installed there
            return True
        return any(file.state in ("outdated", "missing") for file in states)

    def unlisted(self) -> list[Installation]:
        """Return the project's installations of a manifest's tool for agents that it omits."""
        tool = self.source.tool
        if tool is None or not self.source.manifest or not tool.agents:
            return []
        listed = {agent.name for agent in choose_agents(tool.agents)}
        return [
            each
            for each in self.inventory.named(tool.name)
            if each.target.scope == "project" and each.target.agent.name not in listed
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
        if hooks_for(self._tool, agent) and "user" in agent.hook_files:
            has_place = "project" in agent.hook_files
        else:
            has_place = bool(agent.claims("project")) or not agent.claims("user")
        view = Target(agent, "project").view(self.disk, self._tool.name)
        return has_place and not agent.file_it_would_hide(view)

    def _is_installed_at(self, target: Target) -> bool:
        installations = self.inventory.named_here(self._tool.name, target)
        return any(
            each.is_certain and (target.scope != "user" or each.tied_to or self._is_own(each))
            for each in installations
        )

    def _is_own(self, installation: Installation) -> bool:
        """Return whether the given manifest made a user's installation.

        If the ledger does not say who made it, it must run none but the manifest's commands.
        """
        if self.records.origin(installation.sealed_as, installation.target):
            return self._was_installed_here(installation)
        hooks = hooks_for(self._tool, installation.target.agent)
        commands = installation.command_labels
        return commands <= {check_from(hook).label for hook in hooks}

    def given_at(self, target: Target, *, rules_only: bool = False) -> Definition:
        """The given tool, as an install at this target would write it."""
        earlier, tied_to = self.taken_over_at(target), self._tie(target)
        definition = Definition(
            _tied_parts(self._tool) if tied_to and self.stays_in_project else self._tool,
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

    def taken_over_at(self, target: Target) -> Installation | None:
        """The installation that an install of the given tool at this target would update."""
        here = self.inventory.named_here(self._tool.name, target)
        tied = [each for each in here if each.tied_to]
        untied = [each for each in here if not each.tied_to]
        if not self._tie(target):
            return next(iter(untied + tied), None)
        # A tool for one project never takes the place of one for all, unless it was that one.
        return next(iter(tied + [each for each in untied if self._was_installed_here(each)]), None)

    def free_name(self, name: str, target: Target, tied_to: str) -> str:
        """A name to seal a new installation with."""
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
            is_rules_text = entry.seal[:2] == (sealed_as, RULES_SLOT) and isinstance(
                entry.value, str
            )
            if is_rules_text and tie_in(entry.value) != tied_to:
                return True
        return False

    def _was_installed_here(self, installation: Installation) -> bool:
        origin = self.records.origin(installation.sealed_as, installation.target)
        if origin is None:
            return False
        return (origin.manifest, origin.project) == (self.source.manifest, self.disk.real_project)

    def _tie(self, target: Target) -> str:
        if target.scope != "user" or not (self._names_project_file or self._is_kept_here(target)):
            return ""
        return in_main_checkout(self.disk.project)  # which outlives any worktree

    def _is_kept_here(self, target: Target) -> bool:
        """An installation that this manifest made for every project stays one."""
        here = self.inventory.named_here(self._tool.name, target)
        return self.stays_in_project and not any(self._is_own(e) for e in here if not e.tied_to)

    @cached_property
    def _names_project_file(self) -> bool:
        return is_tied(self._tool, self.disk.project)

    @property
    def _tool(self) -> Tool:
        assert self.source.tool is not None
        return self.source.tool


def _tied_parts(tool: Tool) -> Tool:
    """Return the tool without what would act on every project: its native hooks, a server of its
    own, and what it replaces. Only the launcher can keep to one project."""
    hooks = [hook for hook in tool.hooks if hook.protocol != "native"]
    return replace(tool, hooks=hooks, mcp=tool.mcp is True, replaces=())
