"""From definitions to placements: every place to look, and what is wanted there now."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from hookseal.adapters.disk import Disk
from hookseal.formats.placements import Item, Placement, Text
from hookseal.installer.plan.command_words import server_names_project_file
from hookseal.installer.plan.definition import PARTS, Definition, Part
from hookseal.installer.plan.hook_commands import HookCommandBuilder
from hookseal.installer.plan.hook_events import hooks_for
from hookseal.installer.plan.rules_files import RulesPlan
from hookseal.installer.plan.rules_readers import readers_beside
from hookseal.installer.plan.rules_text import has_rules, rules_text
from hookseal.installer.plan.sites import entries_of, sites_of
from hookseal.installer.plan.skills import SLOT as SKILL_SLOT
from hookseal.installer.plan.skills import Skill, assets_of, read_skill, skill_placement
from hookseal.installer.plan.stored_names import is_name_of
from hookseal.installer.report import Note
from hookseal.installer.targets import Target


@dataclass(eq=False, repr=False)
class InstallPlan:
    """What one command wants for the entries that are sealed with one name."""

    sealed_as: str
    targets: list[Target]
    sites: list[Placement] = field(default_factory=list)
    wanted: list[Placement] = field(default_factory=list)
    confined: set[str] = field(default_factory=set)  # the files that belong to the project
    served: set[Target] = field(default_factory=set)  # the targets that get anything
    lacking_events: dict[Target, list[str]] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)


def plan_install(
    disk: Disk, definitions: Iterable[Definition], *, force: bool = False, relocate: bool = False
) -> list[InstallPlan]:
    """A plan for each name that the definitions are sealed with.

    `relocate` moves rules that the agent no longer reads where they are.
    """
    groups: dict[str, list[Definition]] = {}
    for definition in definitions:
        groups.setdefault(definition.sealed_as, []).append(definition)

    plans = []
    for sealed_as, group in groups.items():
        planner = _Planner(disk, sealed_as, [definition.target for definition in group], force)
        for definition in group:
            planner.look_for(definition.target, definition.parts, definition.tool.replaces)
            planner.add_hooks_and_server(definition)
            planner.add_skill(definition)
        planner.add_rules(group, relocate)
        planner.add_skill_assets()
        plans.append(planner.plan)
    return plans


def plan_removal(
    disk: Disk,
    sealed_as: str,
    targets: Sequence[Target],
    parts: Sequence[Part] = PARTS,
    *,
    force: bool = False,
) -> InstallPlan:
    """A plan that looks everywhere, and wants nothing."""
    planner = _Planner(disk, sealed_as, targets, force)
    for target in targets:
        planner.look_for(target, parts, replaces=())
    planner.add_skill_assets()
    return planner.plan


class _Planner:
    """Fills in one plan, part by part."""

    def __init__(self, disk: Disk, sealed_as: str, targets: Sequence[Target], force: bool) -> None:
        self.disk = disk
        self.sealed_as = sealed_as
        self.force = force
        self.plan = InstallPlan(sealed_as, list(targets))
        self._skill: Skill | None = None
        self._looked_at: set[tuple[str, str]] = set()  # an agent's name, and a file

    def look_for(self, target: Target, parts: Sequence[Part], replaces: Sequence[str]) -> None:
        view = target.view(self.disk, self.sealed_as)
        if "hooks" in parts and "mcp" in parts:
            self._look(target, self._support_files_that_may_go(target))
        for part in parts:
            for site in sites_of(target, view, part):
                if replaces and part == "hooks" and isinstance(site, Item):
                    site = site.but(replaces=partial(_runs_any, target, replaces))
                self._look(target, [site])

    def _support_files_that_may_go(self, target: Target) -> list[Placement]:
        files = self._support_files(target)
        if files and not self.force:
            hooks = entries_of(target, self.disk, self.sealed_as, "hooks")
            if not all(entry.intact for entry in hooks):
                return []  # a hook that was edited stays, and goes on needing them
        return files

    def _support_files(self, target: Target) -> list[Placement]:
        if target.scope not in target.agent.hook_files:
            return []
        return target.agent.support_files(target.view(self.disk, self.sealed_as))

    def add_hooks_and_server(self, definition: Definition) -> None:
        target = definition.target
        if "hooks" in definition.parts and definition.tool.hooks:
            self._add_hooks(definition)
        if "mcp" in definition.parts and definition.tool.mcp:
            self._add_server(definition)
        if target in self.plan.served:
            self._want(target, self._support_files(target))

    def _add_hooks(self, definition: Definition) -> None:
        target = definition.target
        agent, scope = target
        if not hooks_for(definition.tool, agent):
            self._note(target, "each of the hooks is for other agents")
            return
        if scope not in agent.hook_files:
            lack = f"no hooks at {scope} scope" if agent.hook_files else "no hooks to use"
            self._note(target, f"{lack}, so nothing is enforced")
            return
        builder = HookCommandBuilder(definition, self.disk)
        self.plan.lacking_events[target] = builder.schedule.lacking_events
        self._note(target, *builder.schedule.notes)
        if commands := builder.hook_commands():
            view = target.view(self.disk, self.sealed_as)
            placements = agent.hook_placements(view, commands)
            self._want(target, [_labelled(placement) for placement in placements])

    def _add_server(self, definition: Definition) -> None:
        target = definition.target
        agent, scope = target
        placements = []
        if scope in agent.mcp_files:
            server = HookCommandBuilder(definition, self.disk).mcp_server()
            if server:
                placements = agent.mcp_placements(target.view(self.disk, self.sealed_as), server)
        self._want(target, placements)
        if not placements:
            self._note(target, f"no MCP server registered at {scope} scope")
        elif scope == "user" and server_names_project_file(definition.tool, self.disk.project):
            self._note(
                target,
                "its MCP server names a file of this project, but starts in every project"
                "\nhint: give the file's absolute path, or install with --project",
            )

    def add_skill(self, definition: Definition) -> None:
        target, tool = definition.target, definition.tool
        if "skill" not in definition.parts or not tool.skill:
            return
        self._skill = self._skill or read_skill(os.path.join(self.disk.project, tool.skill))
        if target.scope not in target.agent.skills:
            self._note(target, f"no skills at {target.scope} scope")
            return
        self.plan.served.add(target)
        placement = skill_placement(self._skill, target, target.view(self.disk, self.sealed_as))
        if placement is None:
            return
        owners = {entry.seal.name for entry in self.disk.entries([placement])} - {self.sealed_as}
        if any(is_name_of(owner, tool.name) for owner in owners):
            self._note(target, f"the skill stays as another project's `{tool.name}` installed it")
        else:
            self._want(target, [_labelled(placement)])

    def add_skill_assets(self) -> None:
        plan = self.plan
        for file in dict.fromkeys(site.file for site in plan.sites if site.slot == SKILL_SLOT):
            mains = [site for site in plan.sites if site.file == file]
            main = mains[0].but(agents=tuple(agent for site in mains for agent in site.agents))
            is_wanted = any(placement.file == file for placement in plan.wanted)
            skill = self._skill if is_wanted else None
            assets = assets_of(main, skill, self.disk, self.sealed_as, self.force)
            if file in plan.confined:
                plan.confined.update(site.file for site in assets.sites)
            if assets.held:
                plan.sites = [site for site in plan.sites if site.file != file]
            # They go before their SKILL.md, which is how a rerun would find them.
            plan.sites = assets.sites + plan.sites
            plan.wanted = assets.wanted + plan.wanted

    def add_rules(self, definitions: Sequence[Definition], relocate: bool) -> None:
        with_rules = [each for each in definitions if "rules" in each.parts and has_rules(each)]
        if not with_rules:
            return
        coming = {placement.file for placement in self.plan.wanted}
        targets = [definition.target for definition in with_rules]
        rules = RulesPlan(self.disk, self.sealed_as, targets, relocate)
        rules.choose_places(coming)
        for definition in with_rules:
            target = definition.target
            if target not in rules.chosen:
                self._note(target, f"no place for rules at {target.scope} scope")
                continue
            readers = readers_beside(definition, definitions, rules)
            text = rules_text(definition, self.disk, rules.chosen[target], readers)
            rules_only = [target.agent.name] if definition.rules_only else []
            for placement in rules.placements(target, text):
                self._want(target, [_labelled(placement, definition.marks_rules, rules_only)])
            self.plan.notes += map(Note, rules.notes(target))

    def _note(self, target: Target, *texts: str) -> None:
        self.plan.notes += [Note(text, target.agent.name) for text in texts]

    def _look(self, target: Target, sites: Iterable[Placement]) -> None:
        for site in sites:
            self.plan.sites.append(site.but(agents=(target.agent.name,)))
            self._looked_at.add((target.agent.name, site.file))
            if target.scope != "user":
                self.plan.confined.add(site.file)

    def _want(self, target: Target, placements: Iterable[Placement]) -> None:
        for placement in placements:
            self.plan.wanted.append(placement.but(agents=(target.agent.name,)))
            self.plan.served.add(target)
            if (target.agent.name, placement.file) not in self._looked_at:
                self._look(target, [placement])


def _labelled(
    placement: Placement, marked: bool = True, rules_only: Sequence[str] = ()
) -> Placement:
    """With what its marker is to say of the installation, if it has a marker."""
    if not isinstance(placement, Text):
        return placement
    return placement.but(marked=marked, rules_only=tuple(rules_only))


def _runs_any(target: Target, commands: Sequence[str], entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    return any(command in commands for command in target.agent.commands_in(entry))
