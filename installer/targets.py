"""Which agents a command is about, and at which scopes."""

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hookseal.adapters.agent import Agent
from hookseal.adapters.disk import Disk, View
from hookseal.adapters.project import find_root
from hookseal.adapters.registry import agent_names, builtin_names, load_agent
from hookseal.adapters.state import home_folder
from hookseal.adapters.tool import SCOPES, check_choice
from hookseal.formats.errors import HooksealError

Agents = Iterable[str] | None
Folder = str | os.PathLike[str] | None
Environment = Mapping[str, str] | None


class Target(NamedTuple):
    """One agent at one scope."""

    agent: Agent
    scope: str

    def view(self, disk: Disk, name: str) -> View:
        return disk.view(name, self.scope, self.agent.folder, self.agent.moved_by)


def open_disk(project: Folder = None, env: Environment = None) -> Disk:
    """The project is the checkout around `project`, or around the working folder."""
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


def scope_flag(scope: str) -> str:
    return "--global" if scope == "user" else f"--{scope}"


def names_in(agents: Agents) -> list[str]:
    if agents is not None and not isinstance(agents, Iterable):
        raise HooksealError(f"`agents` cannot be {agents!r}", 'give a list, such as ["claude"]')
    return [agents] if isinstance(agents, str) else [str(name) for name in agents or ()]


def choose_agents(names: Agents, notes: list[str] | None = None) -> list[Agent]:
    """The named agents and those that they cover; with no names, all that have config to write."""
    if names := names_in(names):
        named = [load_agent(name) for name in names]
        every = [*named, *(load_agent(name) for agent in named for name in agent.covers)]
        return list({agent.name: agent for agent in every}.values())
    agents = []
    for name in agent_names():
        try:
            agents.append(load_agent(name))
        except HooksealError as error:  # one broken plugin does not stop the others
            if notes is not None:
                notes.append(str(error))
    return [agent for agent in agents if not agent.bridge]


def builtin_agents() -> list[Agent]:
    return [load_agent(name) for name in builtin_names()]


def at_scopes(agents: Iterable[Agent], scope: str | None) -> list[Target]:
    """Each agent at `scope`, or with None at every scope."""
    if scope is not None:
        check_choice("scope", scope, SCOPES)
    return [Target(agent, each) for agent in agents for each in SCOPES if scope in (None, each)]
