"""From a tool and its agents to placements: every place to look, and what is wanted now."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from hookseal.adapters.disk import Disk, View
from hookseal.adapters.tool import Tool
from hookseal.formats.carriers import VARIABLE
from hookseal.formats.holder import Entry
from hookseal.formats.placements import Item, Placement
from hookseal.installer import quoting
from hookseal.installer.launcher import launcher_for
from hookseal.installer.launches import Launches
from hookseal.installer.rules import rules_text
from hookseal.installer.rules_plan import RulesPlan, rules_sites
from hookseal.installer.skills import SLOT as SKILL_SLOT
from hookseal.installer.skills import (
    Skill,
    assets_of,
    read_skill,
    skill_placement,
    skill_sites,
)
from hookseal.installer.targets import Target
from hookseal.runtime.invocation import Invocation, parse

PARTS = ("hooks", "rules", "mcp", "skill")


class Recovered(Tool):
    """A tool as its installed entries give it back, which is without a skill or an MCP server."""

    installed: tuple[Target, ...] = ()


def sites_of(target: Target, view: View, part: str) -> list[Placement]:
    """Every place where one part of a tool could be, for one agent."""
    agent, scope = target
    sites: list[Placement] = []
    if part == "hooks" and scope in agent.hook_files:
        sites = agent.hook_sites(view)
    elif part == "rules":
        sites = rules_sites(target, view)
    elif part == "mcp" and scope in agent.mcp_files:
        sites = agent.mcp_sites(view)
    elif part == "skill" and scope in agent.skills:
        sites = skill_sites(target, view)
    return [site.but(agents=(agent.name,)) for site in sites]


def hook_entries(target: Target, disk: Disk, name: str) -> list[Entry]:
    entries = disk.entries(sites_of(target, target.view(disk, name), "hooks"))
    return [entry for entry in entries if entry.seal.name == name]


def launched_by(command: str) -> tuple[list[str], Invocation] | None:
    """The launcher's words and its invocation, from an installed command; None for a native one."""
    words = quoting.split(command)
    words = words[3:] if words[:2] == ["sh", "-c"] else words
    for index, word in enumerate(words):
        if index and word in ("--seal", "--name") and "--agent" in words[index + 2 : index + 5]:
            return words[:index], parse(words[index:])
    return None


def invocations(target: Target, entries: Iterable[Entry]) -> list[tuple[list[str], Invocation]]:
    commands = (command for entry in entries for command in target.agent.commands_in(entry.value))
    return list(filter(None, map(launched_by, commands)))


def _runs_any(target: Target, commands: Sequence[str], entry: Any) -> bool:
    return isinstance(entry, dict) and any(c in commands for c in target.agent.commands_in(entry))


class Plan:
    """What one command wants for one tool. With no `tool`, it wants nothing."""

    def __init__(
        self,
        disk: Disk,
        name: str,
        tool: Tool | None,
        targets: Sequence[Target],
        parts: Collection[str] = PARTS,
        *,
        gate: bool = False,
        force: bool = False,
        relocate: bool = False,
    ) -> None:
        self.disk, self.name, self.parts = disk, name, parts
        self.sites: list[Placement] = []
        self.wanted: list[Placement] = []
        self.confined: set[str] = set()  # the files that belong to the project
        self.served: set[Target] = set()
        self.notes: dict[str, list[str]] = {}  # a note, and the agents that it is about
        self.force = force
        skill = None
        if tool and tool.skill and "skill" in parts:
            skill = read_skill(os.path.join(disk.project, tool.skill))
        for target in targets:
            self._add_sites(target, tool.replaces if tool else ())
            if tool:
                self._add_wanted(tool, target, gate, skill)
        if tool and "rules" in parts:
            self._add_rules(tool, targets, relocate)
        for file in dict.fromkeys(site.file for site in self.sites if site.slot == SKILL_SLOT):
            self._add_assets(file, skill)

    def _add_assets(self, file: str, skill: Skill | None) -> None:
        mains = [site for site in self.sites if site.file == file]
        main = mains[0].but(agents=tuple(agent for site in mains for agent in site.agents))
        is_wanted = any(placement.file == file for placement in self.wanted)
        assets = assets_of(main, skill if is_wanted else None, self.disk, self.name, self.force)
        if file in self.confined:
            self.confined |= {site.file for site in assets.sites}
        # They go before their SKILL.md, which is how a rerun would find them.
        self.sites = assets.sites + [s for s in self.sites if not (assets.held and s in mains)]
        self.wanted = assets.wanted + self.wanted

    def _note(self, target: Target | None, notes: Iterable[str]) -> None:
        for note in notes:
            agents = self.notes.setdefault(note, [])
            agents += [target.agent.name] if target and target.agent.name not in agents else []

    def _look(self, target: Target, sites: Iterable[Placement]) -> None:
        for site in sites:
            self.sites.append(site.but(agents=(target.agent.name,)))
            if target.scope != "user":
                self.confined.add(site.file)

    def _want(self, target: Target, placements: Iterable[Placement]) -> None:
        for placement in placements:
            self.wanted.append(placement.but(agents=(target.agent.name,)))
            self.served.add(target)
            if not any(
                site.file == placement.file and site.agents == (target.agent.name,)
                for site in self.sites
            ):
                self._look(target, [placement])

    def _add_sites(self, target: Target, replaces: Sequence[str]) -> None:
        view = target.view(self.disk, self.name)
        if {"hooks", "mcp"} <= set(self.parts) and target.scope in target.agent.hook_files:
            companions = target.agent.companions(view)
            # A hook that was edited stays, and goes on needing them.
            entries = hook_entries(target, self.disk, self.name) if companions else []
            self._look(target, companions if self.force or all(e.intact for e in entries) else ())
        for part in self.parts:
            for site in sites_of(target, view, part):
                takes_over = part == "hooks" and isinstance(site, Item)
                if takes_over and replaces:
                    site = site.but(replaces=partial(_runs_any, target, replaces))
                self._look(target, [site])

    def _add_wanted(self, tool: Tool, target: Target, gate: bool, skill: Skill | None) -> None:
        agent, scope = target
        view = target.view(self.disk, self.name)
        earlier = invocations(target, hook_entries(target, self.disk, self.name))
        launches = Launches(tool, target, self.disk, [entry for _, entry in earlier], gate)
        if "hooks" in self.parts and launches.hooks():
            if scope in agent.hook_files:
                built = launches.build()
                self._want(target, agent.hook_placements(view, built) if built else ())
                self._note(target, launches.notes)
            else:
                lack = f"no hooks at {scope} scope" if agent.hook_files else "no hooks to use"
                self._note(target, [f"{lack}, so nothing is enforced"])
        if "mcp" in self.parts and tool.mcp:
            server = _server(tool, launches)
            placed = (
                agent.mcp_placements(view, server) if server and scope in agent.mcp_files else []
            )
            self._want(target, placed)
            self._note(target, [] if placed else [f"no MCP server registered at {scope} scope"])
        if target in self.served and scope in agent.hook_files:
            self._want(target, agent.companions(view))
        if skill and scope not in agent.skills:
            self._note(target, [f"no skills at {scope} scope"])
        elif skill:
            self._want(target, filter(None, [skill_placement(skill, target, view)]))
            self.served.add(target)

    def _add_rules(self, tool: Tool, targets: Sequence[Target], relocate: bool) -> None:
        texts = {scope: rules_text(tool, self.disk, scope) for scope in {t.scope for t in targets}}
        if not any(texts.values()):
            return
        coming = {placement.file for placement in self.wanted}
        rules, notes = RulesPlan(self.disk, self.name, targets, coming, relocate), list[str]()
        for target in targets:
            if target in rules.chosen:
                self._want(target, rules.placements(target, texts[target.scope], notes))
            else:
                self._note(target, [f"no place for rules at {target.scope} scope"])
        self._note(None, notes)


def _server(tool: Tool, launches: Launches) -> dict[str, Any] | None:
    """The MCP server to register: the tool's own, or the launcher with the tool's checks."""
    seal = launches.seal("mcp")
    if isinstance(tool.mcp, Mapping):
        args = list(tool.mcp.get("args", ()))
        return {"command": tool.mcp["command"], "args": args, "env": {VARIABLE: seal}}
    hooks = [hook for hook in launches.hooks() if hook.protocol != "native"]
    checks = [check for hook in hooks if (check := launches.check(hook)).is_about_edits(hook.on)]
    if not checks:
        return None
    invocation = launches.invocation("mcp", checks)
    invocation.agent = "mcp"
    command, *args = launcher_for(tool, launches.scope, launches.disk.env)
    return {"command": command, "args": [*args, *invocation.arguments(seal)]}
