"""Which agents a command is about, and at which scopes."""

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hookseal.adapters.agent import Agent
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk, View
from hookseal.adapters.folders import find_root, home_folder, is_inside, is_same_folder
from hookseal.adapters.keys import check_choice
from hookseal.adapters.registry import agent_names, builtin_names, load_agent
from hookseal.adapters.tool import SCOPES, Scope, Tool
from hookseal.formats.errors import HooksealError

# Among agents' names, this stands for every agent that has config to write.
ALL = "all"
Agents = Iterable[str] | None
Folder = str | os.PathLike[str] | None
Environment = Mapping[str, str] | None


class Target(NamedTuple):
    """One agent at one scope."""

    agent: Agent
    scope: Scope

    def __eq__(self, other: object) -> bool:
        # A plugin's agent may be a new object each time that it is loaded.
        if not isinstance(other, Target):
            return False
        return self.agent.name == other.agent.name and self.scope == other.scope

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self.agent.name, self.scope))

    def view(self, disk: Disk, name: str) -> View:
        return disk.view(name, self.scope, self.agent.folder, self.agent.moved_by)


def open_disk(project: Folder = None, env: Environment = None) -> Disk:
    """Return the disk of the project that holds the folder `project`, or the working folder."""
    env = os.environ if env is None else env
    try:
        start = os.path.abspath(project or env.get("HOOKSEAL_PROJECT_DIR") or os.getcwd())
    except OSError:
        raise HooksealError(
            "the working folder no longer exists", "change to one that does"
        ) from None
    if not os.path.isdir(start):
        raise HooksealError("the project is not a folder", "check the path", start)
    return Disk(find_root(start, home_folder(env)) or start, env)


def checked_scope(scope: str | None) -> Scope | None:
    """Return a caller's scope as a `Scope`. An unknown scope is refused."""
    if scope is None:
        return None
    check_choice("scope", scope, SCOPES)
    return SCOPES[SCOPES.index(scope)]


def usual_target(agent: Agent, tool: Tool | None, scope: Scope | None) -> Target:
    """Return the agent at the scope that was asked for, or else the tool's, or else its default."""
    if scope is None and tool is not None:
        scope = checked_scope(tool.scope)
    return Target(agent, scope or agent.default_scope)


def is_projects_manifest(tool: Tool, disk: Disk) -> bool:
    """Return whether a tool is defined by a file of the project. The home is no project."""
    is_in_project = bool(tool._manifest) and is_inside(tool._manifest, disk.real_project)
    return is_in_project and not is_same_folder(disk.project, disk.home)


def scope_flag(scope: str) -> str:
    return "--global" if scope == "user" else f"--{scope}"


def flags_for(targets: Iterable[Target]) -> list[str]:
    """Return, for each scope among `targets`, the flags that limit a command to its agents."""
    names: dict[Scope, set[str]] = {}
    for agent, scope in targets:
        names.setdefault(scope, set()).add(agent.name)
    return [f"--agent {','.join(sorted(names[scope]))} {scope_flag(scope)}" for scope in names]


def names_in(agents: Agents) -> list[str]:
    """Return a caller's `agents` as a list of names."""
    if agents is not None and not isinstance(agents, Iterable):
        raise HooksealError(f"`agents` cannot be {agents!r}", 'give a list, such as ["claude"]')
    return [agents] if isinstance(agents, str) else [str(name) for name in agents or ()]


def choose_agents(names: Agents) -> list[Agent]:
    """Return the named agents and the agents that they cover; with none or `ALL`, every agent.

    Every agent means all that have config to write, which a bridge does not.
    """
    named = [load_agent(name) for name in names_in(names) if name != ALL]
    if not named or ALL in names_in(names):
        return [agent for agent in _load_all()[0] if not agent.bridge]
    covered = [load_agent(name) for agent in named for name in agent.covers]
    return list({agent.name: agent for agent in [*named, *covered]}.values())


def broken_plugins() -> list[Diagnostic]:
    """Return a note for each plugin that does not load, and that `choose_agents` leaves out."""
    return _load_all()[1]


def _load_all() -> tuple[list[Agent], list[Diagnostic]]:
    agents, errors = [], []
    for name in agent_names():
        try:
            agents.append(load_agent(name))
        except HooksealError as error:  # one broken plugin does not stop the others
            errors.append(Diagnostic.from_error("broken_plugin", error))
    return agents, errors


def builtin_agents() -> list[Agent]:
    return [load_agent(name) for name in builtin_names()]


def at_scopes(agents: Iterable[Agent], scope: str | None) -> list[Target]:
    """Return each agent at `scope`, or with None at every scope."""
    only = checked_scope(scope)
    scopes = [only] if only else SCOPES
    return [Target(agent, each) for agent in agents for each in scopes]


def all_targets() -> list[Target]:
    """Return every agent that has config, at every scope."""
    return at_scopes(choose_agents(None), None)
