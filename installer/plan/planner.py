"""From definitions to placements: every place to look, and what is wanted there now."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from hookseal.adapters.disk import Disk
from hookseal.formats.placements import Asset, OldFile, Placement
from hookseal.installer.plan.definition import PARTS, Definition, Part
from hookseal.installer.plan.hooks.command_words import server_names_project_file
from hookseal.installer.plan.hooks.commands import HookCommandBuilder
from hookseal.installer.plan.hooks.schedule import hooks_for
from hookseal.installer.plan.model import InstallPlan
from hookseal.installer.plan.rules.places import RulesPlan
from hookseal.installer.plan.rules.readers import readers_beside
from hookseal.installer.plan.rules.text import has_rules, rules_text
from hookseal.installer.plan.sites import entries_of, sites_of
from hookseal.installer.plan.skills import SLOT as SKILL_SLOT
from hookseal.installer.plan.skills import Skill, assets_of, read_skill, skill_placement
from hookseal.installer.plan.stored_names import is_name_of
from hookseal.installer.targets import Target
from hookseal.installer.write.noted_extras import ExtraSite, NotedExtras
from hookseal.runtime.arguments import PROJECT


def plan_install(
    disk: Disk, definitions: Iterable[Definition], *, force: bool = False, relocate: bool = False
) -> list[InstallPlan]:
    """A plan for each name that the definitions are sealed with.

    `relocate` moves rules that the agent no longer reads where they are.
    """
    groups: dict[str, list[Definition]] = {}
    for definition in definitions:
        groups.setdefault(definition.sealed_as, []).append(definition)

    return [_plan_group(disk, name, group, force, relocate) for name, group in groups.items()]


def _plan_group(
    disk: Disk, sealed_as: str, group: Sequence[Definition], force: bool, relocate: bool
) -> InstallPlan:
    """The modules for extras and takeovers load late, since few tools need them."""
    planner = _Planner(disk, sealed_as, [definition.target for definition in group], force)
    plan = planner.plan
    for definition in group:
        planner.look_for(definition.target, definition.parts)
        planner.add_hooks_and_server(definition)
    if any(definition.tool.replaces for definition in group):
        from hookseal.installer.plan.extras.takeover import plan_takeover

        plan_takeover(plan, group, disk)
    planner.add_skills(group)
    planner.add_rules(group, relocate)
    planner.add_skill_assets()
    if planner.noted.names_tool(sealed_as) or any(map(_may_have_extras, group)):
        from hookseal.installer.plan.extras.extras import plan_extras

        plan_extras(plan, group, planner.noted)
    return plan


def _may_have_extras(definition: Definition) -> bool:
    """In a clone, a tool may have some that its definition has dropped."""
    is_committed = definition.is_installed and definition.target.scope == "project"
    return is_committed or bool(definition.tool.extras)


def plan_removal(
    disk: Disk,
    sealed_as: str,
    targets: Sequence[Target],
    parts: Sequence[Part] = PARTS,
    *,
    force: bool = False,
    unnoted: Mapping[Target, Sequence[ExtraSite]] | None = None,
) -> InstallPlan:
    """A plan that looks everywhere, and wants nothing.

    `unnoted` has sites of extras that the ledger may not know.
    """
    planner = _Planner(disk, sealed_as, targets, force)
    for target in targets:
        planner.look_for(target, parts)
    planner.add_skill_assets()
    if "extras" in parts and (unnoted or planner.noted.names_tool(sealed_as)):
        from hookseal.installer.plan.extras.extras import plan_removal_of_extras

        plan_removal_of_extras(planner.plan, planner.noted, unnoted or {})
    return planner.plan


class _Planner:
    """Fills in one plan, part by part."""

    def __init__(self, disk: Disk, sealed_as: str, targets: Sequence[Target], force: bool) -> None:
        self.disk = disk
        self.sealed_as = sealed_as
        self.force = force
        self.plan = InstallPlan(sealed_as, list(targets))
        self.noted = NotedExtras(disk)
        self._skills: dict[str, Skill] = {}  # by the path of each SKILL.md that is wanted

    def look_for(self, target: Target, parts: Sequence[Part]) -> None:
        view = target.view(self.disk, self.sealed_as)
        if "hooks" in parts and "mcp" in parts:
            self.plan.look(target, self._support_files_that_may_go(target))
        for part in parts:
            self.plan.look(target, sites_of(target, view, part))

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
            if target not in self.plan.served:
                self.plan.without_hooks.add(target)
        if "mcp" in definition.parts and definition.tool.mcp:
            self._add_server(definition)
        if target in self.plan.served:
            self.plan.want(target, self._support_files(target))

    def _add_hooks(self, definition: Definition) -> None:
        target = definition.target
        agent, scope = target
        if not hooks_for(definition.tool, agent):
            self.plan.note(target, "left_out", "each of the hooks is for other agents")
            return
        if scope not in agent.hook_files:
            lack = f"no hooks at {scope} scope" if agent.hook_files else "no hooks to use"
            self.plan.note(target, "left_out", f"{lack}, so nothing is enforced")
            return
        if self._would_hide_users_file(target, "hooks"):
            return
        builder = HookCommandBuilder(definition, self.disk)
        self.plan.lacking_events[target] = builder.schedule.lacking_events
        self.plan.notes += [note.about(agent.name) for note in builder.schedule.notes]
        commands = builder.hook_commands()
        if not commands:
            return
        placements = agent.hook_placements(target.view(self.disk, self.sealed_as), commands)
        hooks = hooks_for(definition.tool, agent)
        if any(agent.name in hook.entry for hook in hooks):
            from hookseal.installer.plan.hooks.entry_keys import with_entry_keys

            placements, notes = with_entry_keys(placements, commands, hooks, agent)
            self.plan.notes += [note.about(agent.name) for note in notes]
        self.plan.want(target, placements)

    def _would_hide_users_file(self, target: Target, what: str) -> bool:
        """Return whether writing the agent's config would switch the user's off, and note that."""
        hidden = target.agent.file_it_would_hide(target.view(self.disk, self.sealed_as))
        if hidden:
            self.plan.note(
                target,
                "left_out",
                f"gets no {what} at {target.scope} scope, since that would switch off yours in"
                f" {self.disk.shown(hidden)}; --global would not",
            )
        return bool(hidden)

    def _add_server(self, definition: Definition) -> None:
        target = definition.target
        agent, scope = target
        placements = self._server_placements(definition) if scope in agent.mcp_files else []
        self.plan.want(target, placements)
        if placements and scope in agent.ignores_server_cwd and _needs_its_cwd(definition):
            self.plan.note(
                target, "caveat", "it starts the MCP server where it runs itself, not in its `cwd`"
            )
        if not placements:
            self.plan.note(target, "left_out", f"no MCP server registered at {scope} scope")
        elif scope == "user" and PROJECT in repr(definition.tool.mcp):
            self.plan.note(
                target,
                "wide_reach",
                f"in every project, its MCP server has {self.disk.project} for {PROJECT}",
            )
        elif scope == "user" and server_names_project_file(definition.tool, self.disk.project):
            self.plan.note(
                target,
                "wide_reach",
                "its MCP server names a file of this project, but starts in every project",
                "give the file's absolute path, or install with --project",
            )

    def _server_placements(self, definition: Definition) -> list[Placement]:
        target, given = definition.target, definition.tool.mcp
        view = target.view(self.disk, self.sealed_as)
        if not isinstance(given, bool):
            from hookseal.installer.plan.servers import own_server_placements

            return own_server_placements(given, target, view)
        server = HookCommandBuilder(definition, self.disk).mcp_server()
        return target.agent.mcp_placements(view, server) if server else []

    def add_skills(self, definitions: Sequence[Definition]) -> None:
        read = cache(read_skill)
        for definition in definitions:
            if "skill" not in definition.parts:
                continue
            for folder in definition.tool.skill_folders:
                self._add_skill(definition, read(os.path.join(self.disk.project, folder)))

    def _add_skill(self, definition: Definition, skill: Skill) -> None:
        target, name = definition.target, definition.tool.name
        if target.scope not in target.agent.skills:
            self.plan.note(target, "left_out", f"no skills at {target.scope} scope")
            return
        self.plan.served.add(target)
        placement = skill_placement(skill, target, target.view(self.disk, self.sealed_as))
        if placement is None:
            return
        owners = {entry.seal.name for entry in self.disk.entries([placement])} - {self.sealed_as}
        if any(is_name_of(owner, name) for owner in owners):
            self.plan.note(
                target, "namesake", f"the skill stays as another project's `{name}` installed it"
            )
        else:
            self._skills[placement.file] = skill
            self.plan.look(target, [placement])
            self.plan.want(target, [placement])

    def add_skill_assets(self) -> None:
        files = [site.file for site in self.plan.sites if site.slot == SKILL_SLOT]
        for file in dict.fromkeys(files):
            self._add_assets_beside(file)

    def _add_assets_beside(self, file: str) -> None:
        """Plan the other files of the skill whose SKILL.md this is."""
        plan = self.plan
        mains = [site for site in plan.sites if (site.file, site.slot) == (file, SKILL_SLOT)]
        main = mains[0].but(agents=tuple(agent for site in mains for agent in site.agents))
        is_replaced = any(isinstance(s, OldFile) and s.file == file for s in plan.sites)
        skill = self._skills.get(file)
        assets = assets_of(main, skill, self.disk, self.sealed_as, self.force, is_replaced)

        # A file that is ours has no seal of its own, but is not to be taken over again.
        ours = {site.file for site in assets.sites if isinstance(site, Asset) and site.known}
        plan.sites = [s for s in plan.sites if not (isinstance(s, OldFile) and s.file in ours)]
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
                self.plan.note(target, "left_out", f"no place for rules at {target.scope} scope")
                continue
            readers = readers_beside(definition, definitions, rules)
            text = rules_text(definition, self.disk, rules.chosen[target], readers)
            rules_only = (target.agent.name,) if definition.rules_only else ()
            file, *links = rules.placements(target, text)
            if links and self._would_hide_users_file(target, "link to the rules"):
                links = []
            for placement in (file, *links):
                self.plan.want(target, [placement.but(rules_only=rules_only)])
            self.plan.notes += rules.notes(target)


def _needs_its_cwd(definition: Definition) -> bool:
    """Whether the tool's own server is to start somewhere else than the agent does."""
    server = definition.tool.mcp
    if isinstance(server, bool) or "cwd" not in server:
        return False
    return not (definition.target.scope == "project" and server["cwd"] in (PROJECT, "."))
