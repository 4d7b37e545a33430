"""Where to look for what a tool `replaces`. The reconcile step treats that as outdated entries."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from hookseal.adapters.agent import Agent, Own
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk, View
from hookseal.adapters.folders import is_inside
from hookseal.formats.entries import Entry
from hookseal.formats.file_types import MARKDOWN
from hookseal.formats.placements import ANY, Block, Item, Key, OldFile, Placement, Value
from hookseal.formats.seals import hash_data
from hookseal.installer.plan.extras.files import (
    ExtraFile,
    NoSuchFile,
    area_of,
    extra_file,
    is_shared_git_hook,
)
from hookseal.installer.plan.extras.old_commands import fits_pattern, mentions, program_name
from hookseal.installer.plan.extras.old_files import (
    file_that_still_runs,
    is_for_other_agents,
    lacking_sign,
    reason_to_leave,
)
from hookseal.installer.plan.model import Definition, InstallPlan
from hookseal.installer.plan.rules.places import SLOT as RULES_SLOT
from hookseal.installer.plan.sites import sites_of
from hookseal.installer.targets import Target, is_projects_manifest

# No seal has this slot, so a site with it finds only what is unsealed.
SLOT = "replaced"
_WINDOWS_KEYS = ("powershell", "commandWindows", "windows")


def plan_takeover(plan: InstallPlan, definitions: Sequence[Definition]) -> None:
    """Look for what the definitions replace, and note the files that have to stay."""
    if not any(definition.tool.replaces for definition in definitions):
        return
    disk = plan.disk
    takeovers = [_Takeover(each, disk, each.target in plan.without_hooks) for each in definitions]
    sites = {takeover: takeover.sites() for takeover in takeovers}
    still_run = _scripts_that_still_run(sites, disk)
    for takeover, its_sites in sites.items():
        for site in its_sites:
            if site.file not in still_run:
                plan.look(takeover.target, [site], in_project=site.file in takeover.confined)
                plan.taking_over.add(site.file)
        plan.notes += takeover.notes
    plan.notes += _notes_on_spared_files(sites, disk)
    for script, file in still_run.items():
        reason = f"a hook in {disk.shown(file)} still runs it"
        plan.notes.append(Diagnostic("kept", f"`replaces` leaves {disk.shown(script)}: {reason}"))


def _notes_on_spared_files(
    sites: Mapping["_Takeover", Sequence[Placement]], disk: Disk
) -> Iterator[Diagnostic]:
    """A file that one agent spares goes all the same if another agent takes it."""
    taken = _old_files(sites)
    for takeover in sites:
        for file in takeover.spared:
            if file not in taken:
                text = f"gets none of the hooks, so `replaces` leaves {disk.shown(file)}"
                yield Diagnostic("kept", text, agent=takeover.target.agent.name)


def _old_files(sites: Mapping["_Takeover", Sequence[Placement]]) -> list[str]:
    return [site.file for each in sites.values() for site in each if isinstance(site, OldFile)]


def _scripts_that_still_run(
    sites: Mapping["_Takeover", Sequence[Placement]], disk: Disk
) -> dict[str, str]:
    """Each file that would be deleted under a hook that stays, and where that hook is."""

    def is_taken(target: Target, entry: Any) -> bool:
        return any(each.target == target and each.takes_hook(entry) for each in sites)

    old = _old_files(sites)
    rewritten = {file for takeover in sites for file in takeover.whole_files()}
    runners = {
        file: file_that_still_runs(file, disk, is_taken, old)
        for file in dict.fromkeys(old)
        if file not in rewritten
    }
    return {script: file for script, file in runners.items() if file}


class _Takeover:
    """The sites of one definition's `replaces`, for the parts that the definition speaks for."""

    def __init__(self, definition: Definition, disk: Disk, gets_no_hooks: bool) -> None:
        self.definition = definition
        self.target = definition.target
        self.disk = disk
        self.view = self.target.view(disk, definition.sealed_as)
        self.exact = [each for each in definition.tool.replaces if isinstance(each, str)]
        self.tables = [each for each in definition.tool.replaces if not isinstance(each, str)]
        self.patterns = [table["command"] for table in self.tables if "command" in table]
        self.notes: list[Diagnostic] = []
        self.confined: set[str] = set()  # the files that belong to the project
        # With nothing to take their place, the old ones are all that this agent has of the tool.
        self.keeps_hooks = gets_no_hooks and not self.whole_files()
        self.spared: list[str] = []  # the whole files that it keeps for that reason

    def whole_files(self) -> list[str]:
        """Those that the tool's extras write for this agent, such as a plugin."""
        files = []
        for extra in self.definition.tool.extras:
            if extra.text is not None and extra.is_for(self.target.agent.name):
                files.append(self._file(os.fspath(extra.file)))
        return [file.path for file in files if file]

    def takes_hook(self, entry: Any) -> bool:
        if "hooks" not in self.definition.parts or self.keeps_hooks or not isinstance(entry, dict):
            return False
        for command in self.target.agent.commands_in(entry):
            if command in self.exact or any(fits_pattern(command, it) for it in self.patterns):
                return not self._runs_something_else_on_windows(entry, command)
        return False

    def _runs_something_else_on_windows(self, entry: Mapping[str, Any], command: str) -> bool:
        names = (program_name(command), self.definition.tool.name)
        others = [str(entry[key]) for key in _WINDOWS_KEYS if entry.get(key)]
        return not all(any(mentions(other, name) for name in names) for other in others)

    def sites(self) -> list[Placement]:
        parts = self.definition.parts
        sites: list[Placement] = []
        if "hooks" in parts:
            sites += self._hook_sites()
        if "mcp" in parts:
            sites += self._server_sites()
        if "rules" in parts:
            sites += self._rules_sites()
        if self.target.scope != "user":
            self.confined.update(site.file for site in sites)
        if "extras" in parts:
            sites += self._named_sites()
        return [site for site in sites if os.path.isfile(site.file)]

    def _hook_sites(self) -> Iterator[Placement]:
        """In the agent's own hook files, and in those that other tools have beside ours."""
        if not (self.exact or self.patterns):
            return
        for site in sites_of(self.target, self.target.view(self.disk, "*"), "hooks"):
            if isinstance(site, Item):
                yield site.but(slot=SLOT, replaces=self.takes_hook)
                if site.group is None:  # several agents also take Claude Code's matcher groups
                    yield site.but(slot=SLOT, replaces=self.takes_hook, group={})
            elif isinstance(site, Value):  # a key that the file needs, and that goes with it
                yield site

    def _server_sites(self) -> Iterator[Placement]:
        for name in [table["mcp"] for table in self.tables if "mcp" in table]:
            for site in sites_of(self.target, self.view, "mcp"):
                if isinstance(site, Item):
                    yield site.but(slot=SLOT, replaces=partial(_has_name, name))
                elif isinstance(site, Key) and site.path[-1] == ANY:
                    for above in (site.path[:-1], *self.target.agent.other_mcp_paths):
                        yield site.but(slot=SLOT, path=(*above, name), replaces=_is_a_table)

    def _rules_sites(self) -> Iterator[Placement]:
        if not (markers := self._markers_of_any_file()):
            return
        places = self.target.agent.rules_candidates(self.view)
        ours = {self.view.path(place.path) for place in places if not isinstance(place, Own)}
        for file in sorted(ours | _other_rules_files(self.target, self.view)):
            # Where our own rules could go, they take the old block's place.
            slot = RULES_SLOT if file in ours else SLOT
            yield Block(file, "", format=MARKDOWN).but(slot=slot, old_markers=markers)

    def _markers_of_any_file(self) -> tuple[tuple[str, str], ...]:
        return tuple(table["block"] for table in self.tables if table.keys() == {"block"})

    def _named_sites(self) -> Iterator[Placement]:
        """In the files that `replaces` names, and in those where an extra is a block."""
        tables = [table for table in self.tables if "file" in table]
        for extra in self.definition.tool.extras:
            if extra.block is not None and extra.is_for(self.target.agent.name):
                markers = self._markers_of_any_file()
                tables += [{"file": extra.file, "block": each} for each in markers]
        for table in tables:
            file = self._file(table["file"])
            if file and self._is_beyond_reach(file):
                text = f"`replaces` leaves {self.disk.shown(file.path)}: it is not this project's"
                self.notes.append(Diagnostic("kept", text, "to take it, install with --global"))
            elif file and (site := self._named_site(table, file)):
                if file.area == "project":
                    self.confined.add(file.path)
                yield site

    def _is_beyond_reach(self, file: ExtraFile) -> bool:
        """Return whether a project's manifest, at that project's scope, names a personal file."""
        if self.target.scope == "user" or not is_projects_manifest(self.definition.tool, self.disk):
            return False
        if file.area == "git_hooks":
            return is_shared_git_hook(file.path, self.disk) and os.path.lexists(file.path)
        return file.area == "agent" and os.path.lexists(file.path)

    def _file(self, template: str) -> ExtraFile | None:
        if area_of(template, self.target) not in self.definition.extras_in:
            return None
        try:
            return extra_file(template, self.target, self.view)
        except NoSuchFile:
            return None

    def _named_site(self, table: Mapping[str, Any], file: ExtraFile) -> Placement | None:
        if "block" in table:
            return file.site("block").as_placement().but(slot=SLOT, old_markers=(table["block"],))
        for kind in ("item", "value"):
            if kind in table:
                site = file.site(kind, table["path"]).as_placement()
                return site.but(replaces=partial(_equals, table[kind]))
        return self._whole_file(file, table)

    def _whole_file(self, file: ExtraFile, table: Mapping[str, Any]) -> OldFile | None:
        agent = self.target.agent
        if not os.path.lexists(file.path):
            return None
        if file.area == "project" and is_for_other_agents(file.path, agent, self.disk):
            return None
        reason = reason_to_leave(file.path, self.disk)
        name = self.definition.tool.name
        why = Diagnostic("kept", reason) if reason else lacking_sign(file.path, table, name)
        if why:
            text = f"`replaces` leaves {self.disk.shown(file.path)}: {why.text}"
            self.notes.append(why._replace(text=text))
            return None
        if self.keeps_hooks and file.area != "git_hooks" and not self._is_prose(file.path):
            self.spared.append(file.path)
            return None
        return OldFile(file.path, "")

    def _is_prose(self, path: str) -> bool:
        """Whether it is rules, or part of a skill."""
        skills = self.target.agent.skills.get(self.target.scope)
        if skills and is_inside(path, self.view.path(skills)):
            return True
        return path.endswith((".md", ".mdc"))


def _has_name(name: str, server: Any) -> bool:
    return isinstance(server, dict) and server.get("name") == name


def _is_a_table(server: Any) -> bool:
    return isinstance(server, dict)


def _equals(named: Any, found: Any) -> bool:
    return hash_data(named) == hash_data(found)  # to Python, true equals 1


def _other_rules_files(target: Target, view: View) -> set[str]:
    """Those that the agent reads at this scope, though we would not write there."""
    agent, scope = target
    templates = [*agent.also_reads, *(path for group in agent.reads_first for path in group)]
    in_the_home = {path for path in templates if path.startswith(("~", "{"))}
    at_scope = in_the_home if scope == "user" else set(templates) - in_the_home
    return {view.path(template) for template in at_scope}


def described(entry: Entry, agent: Agent) -> str:
    """What was taken over, in words that the file's name can follow."""
    site = entry.site
    if isinstance(site, OldFile):
        return "the file"
    if isinstance(site, Block):
        return f"the block that starts `{entry.value}` in"
    if site.slot != SLOT:
        value = json.dumps(entry.value, ensure_ascii=False, default=str)
        return f"{value} at `{'.'.join(map(str, entry.path))}` in"
    if isinstance(site, Key):
        return f"the MCP server `{entry.path[-1]}` in"
    if entry.path == agent.mcp_path:
        return f"the MCP server `{entry.value['name']}` in"
    return f"the hook `{agent.commands_in(entry.value)[0]}` at {entry.path[-1]} in"
