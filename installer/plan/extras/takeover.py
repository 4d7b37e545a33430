"""Finding what a tool `replaces`: unsealed hooks, servers, blocks, values and files.

The reconcile step treats whatever is found at these sites as outdated entries.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from hookseal.adapters.agent import Agent, Own
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk, View, alternatives, read_bytes
from hookseal.adapters.folders import is_inside
from hookseal.formats.entries import Entry
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import MARKDOWN
from hookseal.formats.placements import ANY, Block, Item, Key, OldFile, Placement, Value
from hookseal.formats.seals import hash_data
from hookseal.formats.shell_text import Word, commands_in, leading_words
from hookseal.formats.writable import checked_path
from hookseal.installer.plan.extras.files import (
    ExtraFile,
    NoSuchFile,
    area_of,
    extra_file,
    is_shared_git_hook,
)
from hookseal.installer.plan.hooks.launcher import portable_name
from hookseal.installer.plan.hooks.native_needs import as_path
from hookseal.installer.plan.model import Definition, InstallPlan
from hookseal.installer.plan.rules.places import SLOT as RULES_SLOT
from hookseal.installer.plan.sites import sites_of
from hookseal.installer.targets import Target, at_scopes, builtin_agents, is_projects_manifest

# No seal has this slot, so a site with it finds only what is unsealed.
SLOT = "replaced"
_WINDOWS_KEYS = ("powershell", "commandWindows", "windows")
Sites = Mapping["_Takeover", Sequence[Placement]]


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


def _notes_on_spared_files(sites: Sites, disk: Disk) -> Iterator[Diagnostic]:
    """Yield a note for each old file that one agent keeps, and no other agent's install deletes."""
    taken = _old_files(sites)
    for takeover in sites:
        for file in takeover.spared:
            if file not in taken:
                text = f"gets none of the hooks, so `replaces` leaves {disk.shown(file)}"
                yield Diagnostic("kept", text, agent=takeover.target.agent.name)


def _old_files(sites: Sites) -> list[str]:
    return [site.file for each in sites.values() for site in each if isinstance(site, OldFile)]


def _scripts_that_still_run(sites: Sites, disk: Disk) -> dict[str, str]:
    """Return each file to be deleted that a remaining hook runs, with that hook's config file."""
    rewritten = {file for takeover in sites for file in takeover.files_of_extras()}
    runners = {
        script: _file_that_still_runs(script, sites, disk)
        for script in dict.fromkeys(_old_files(sites))
        if script not in rewritten
    }
    return {script: file for script, file in runners.items() if file}


class _Takeover:
    """Finds the sites of one definition's `replaces`, in the parts that the definition covers."""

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
        # If the agent gets no new hooks, the old hooks are all that it has of the tool.
        self.keeps_hooks = gets_no_hooks and not self.files_of_extras()
        self.spared: list[str] = []  # the old files that stay for that reason

    def files_of_extras(self) -> list[str]:
        """Return the whole files that the tool's extras write for this agent, such as a plugin."""
        files = []
        for extra in self.definition.tool.extras:
            if extra.text is not None and extra.is_for(self.target.agent.name):
                files.append(self._file(os.fspath(extra.file)))
        return [file.path for file in files if file]

    def takes_hook(self, entry: Any) -> bool:
        """Return whether this install removes an unsealed hook's entry."""
        if "hooks" not in self.definition.parts or self.keeps_hooks or not isinstance(entry, dict):
            return False
        for command in self.target.agent.commands_in(entry):
            if command in self.exact or any(fits_pattern(command, it) for it in self.patterns):
                return not self._runs_something_else_on_windows(entry, command)
        return False

    def _runs_something_else_on_windows(self, entry: Mapping[str, Any], command: str) -> bool:
        names = (_program_name(command), self.definition.tool.name)
        others = [str(entry[key]) for key in _WINDOWS_KEYS if entry.get(key)]
        return not all(any(_mentions(other, name) for name in names) for other in others)

    def sites(self) -> list[Placement]:
        """Return the sites to look at, in files that exist."""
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
        """Yield the sites in the agent's hook files, including those of other tools."""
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
        """Yield the sites in the files that `replaces` names, and where an extra is a block."""
        tables = [table for table in self.tables if "file" in table]
        for extra in self.definition.tool.extras:
            if extra.block is not None and extra.is_for(self.target.agent.name):
                markers = self._markers_of_any_file()
                tables += [{"file": extra.file, "block": each} for each in markers]
        for table in tables:
            file = self._file(table["file"])
            if file and self._is_outside_project(file):
                text = f"`replaces` leaves {self.disk.shown(file.path)}: it is not this project's"
                self.notes.append(Diagnostic("kept", text, "to take it, install with --global"))
            elif file and (site := self._named_site(table, file)):
                if file.area == "project":
                    self.confined.add(file.path)
                yield site

    def _is_outside_project(self, file: ExtraFile) -> bool:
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
                site = file.site(kind, checked_path(table["path"], kind == "item")).as_placement()
                return site.but(replaces=partial(_equals, table[kind]))
        return self._whole_file(file, table)

    def _whole_file(self, file: ExtraFile, table: Mapping[str, Any]) -> OldFile | None:
        """Return the site that deletes a file. Return None, with a note, if it has to stay."""
        agent = self.target.agent
        if not os.path.lexists(file.path):
            return None
        if file.area == "project" and _is_for_other_agents(file.path, agent, self.disk):
            return None
        reason = _reason_to_leave(file.path, self.disk)
        name = self.definition.tool.name
        why = (
            Diagnostic("kept", reason) if reason else _reason_to_doubt_owner(file.path, table, name)
        )
        if why:
            text = f"`replaces` leaves {self.disk.shown(file.path)}: {why.text}"
            self.notes.append(why._replace(text=text))
            return None
        if self.keeps_hooks and file.area != "git_hooks" and not self._is_rules_or_skill(file.path):
            self.spared.append(file.path)
            return None
        return OldFile(file.path, "")

    def _is_rules_or_skill(self, path: str) -> bool:
        """Return whether a file holds rules, or is part of a skill."""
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
    """Return the rules files that the agent reads at this scope, but that we never write."""
    agent, scope = target
    templates = [*agent.also_reads, *(path for group in agent.reads_first for path in group)]
    in_the_home = {path for path in templates if path.startswith(("~", "{"))}
    at_scope = in_the_home if scope == "user" else set(templates) - in_the_home
    return {view.path(template) for template in at_scope}


# Naming what was taken over


def described(entry: Entry, agent: Agent) -> str:
    """Return words for what was taken over, to be followed by the name of its file."""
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


# Whether `replaces` names a command


def fits_pattern(command: str, pattern: str) -> bool:
    """Return whether a command fits a pattern, in which `*` is any text.

    The program may be in any folder. A line with other operators than the pattern's does not fit,
    since someone has added to it. Only a pattern that starts with `*` is for any line.
    """
    pattern = pattern.strip()
    if not pattern.startswith("*") and _operators(command) != _operators(pattern):
        return False
    glob = re.sub(r"[?[]", r"[\g<0>]", pattern)
    return any(fnmatchcase(each, glob) for each in (command.strip(), _with_bare_program(command)))


def _mentions(command: str, name: str) -> bool:
    """Return whether a command has a program or a file of this name, in any folder."""
    return bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", command))


def _program_name(command: str) -> str:
    return _with_bare_program(command).partition(" ")[0]


def _operators(line: str) -> list[tuple[str, bool]]:
    """Return, for each of a line's commands, its operator and whether it has a here-document."""
    commands = commands_in(_without_call_operator(line))
    return [(each.operator, bool(each.here_document)) for each in commands if not each.is_nested]


def _with_bare_program(command: str) -> str:
    """Return the command from its program's name on, without a folder or variables before it."""
    line = _without_call_operator(command)
    for word in leading_words(line):
        if not re.match(r"\w+=", word.source):
            return portable_name(word.text) + line[word.start + len(word.source) :]
    return command


def _without_call_operator(command: str) -> str:
    """Return a command without the `&` that PowerShell needs before a quoted program."""
    return command.strip().removeprefix("& ")


# Why a whole file that `replaces` names has to stay


def _reason_to_leave(path: str, disk: Disk) -> str:
    """Return why a file must not be deleted, or "" if it may be."""
    if os.path.islink(path):
        return "it is a link, so remove it yourself"
    if os.path.isdir(path):
        return "it is a folder, so name its files"
    if not os.stat(path).st_mode & 0o222:
        return "it is read-only, so remove it yourself"
    if path in _shared_files(disk):
        return "others write there too, so name the commands, servers, blocks or values in it"
    return ""


def _reason_to_doubt_owner(path: str, table: Mapping[str, Any], name: str) -> Diagnostic | None:
    """Return why a file does not look like one of the tool `name`, or None if it does.

    `table` is the element of `replaces` that names the file. The user may have another file of the
    same name.
    """
    try:
        content = (read_bytes(path) or b"").decode(errors="replace")
    except HooksealError as error:
        return Diagnostic("kept", error.cause)
    named = f"{table['file'].replace('{name}', name)}\n{content}"
    if "contains" in table:
        if table["contains"] in named:
            return None
        return Diagnostic("kept", f"it does not have {table['contains']!r}")
    # As a word, also in `demoPlugin` and `demo_lint`.
    if re.search(rf"(?<![A-Za-z])(?i:{name.replace('-', '[-_ ]?')})(?![a-z])", named):
        return None
    return Diagnostic(
        "kept",
        f"neither its path nor its text has `{name}`",
        "if it is this tool's, give some of its text as `contains`",
    )


def _shared_files(disk: Disk) -> set[str]:
    """Return every agent's config and rules files that do not belong to one tool."""
    files: set[str] = set()
    for agent in builtin_agents():
        tables = [*agent.hook_files.values(), *agent.mcp_files.values(), *agent.settings]
        templates = [path for paths in tables for path in alternatives(paths)]
        templates += [place.path for places in agent.rules.values() for place in places]
        view = Target(agent, "user").view(disk, "")
        files.update(
            view.path(each) for each in (*templates, *agent.also_reads) if "{name}" not in each
        )
    return files


def _is_for_other_agents(path: str, agent: Agent, disk: Disk) -> bool:
    """Return whether a project's file is in a folder where only other agents have hooks."""
    owners = [each.name for each in builtin_agents() if _is_beside_hooks(path, each, disk)]
    return bool(owners) and agent.name not in owners


def _is_beside_hooks(path: str, agent: Agent, disk: Disk) -> bool:
    for template in alternatives(agent.hook_files.get("project", ())):
        folder = os.path.dirname(template)
        if folder and is_inside(path, os.path.join(disk.project, os.path.normpath(folder))):
            return True
    return False


def _file_that_still_runs(script: str, sites: Sites, disk: Disk) -> str:
    """Return a config file with a hook that stays and runs the script, or "" if there is none."""
    deleted = _old_files(sites)
    for target, file, entry in _all_hooks(disk):
        commands = target.agent.commands_in(entry)
        if file in deleted or not any(_may_run(command, script, disk) for command in commands):
            continue
        if not any(each.target == target and each.takes_hook(entry) for each in sites):
            return file
    return ""


def _all_hooks(disk: Disk) -> Iterator[tuple[Target, str, Any]]:
    for target in at_scopes(builtin_agents(), None):
        for site in sites_of(target, target.view(disk, "*"), "hooks"):
            for _, entry in disk.values(site):
                if isinstance(entry, dict):
                    yield target, site.file, entry


def _may_run(command: str, script: str, disk: Disk) -> bool:
    """Return whether a command has the script's name, other than in the path of another file."""
    name = os.path.basename(script)
    if not _mentions(command, name):
        return False
    rest = command
    for word in (word for each in commands_in(command) for word in each.words):
        if _is_another_file(word, script, disk):
            end = word.start + len(word.source)
            rest = rest[: word.start] + " " * len(word.source) + rest[end:]
    return _mentions(rest, name)


def _is_another_file(word: Word, script: str, disk: Disk) -> bool:
    path = as_path(word, disk.project, disk.home)
    if not (path and os.path.isabs(path) and os.path.isfile(path)):
        return False
    return not os.path.samefile(path, script)
