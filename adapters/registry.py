"""Finding an agent by name: a file in `agents/`, or else a plugin's entry point."""

import os

from hookseal.adapters import agents
from hookseal.adapters.agent import Agent
from hookseal.formats.errors import HooksealError

ENTRY_POINTS = "hookseal.agents"


def builtin_names() -> list[str]:
    files = sorted(os.listdir(agents.__path__[0]))
    stems = [file[:-3] for file in files if file.endswith(".py") and file != "__init__.py"]
    return [stem.rstrip("_").replace("_", "-") for stem in stems]


def agent_names() -> list[str]:
    """Return the names of the built-in agents, and then those of plugins."""
    from importlib.metadata import entry_points  # too slow to import for every hook

    return list(dict.fromkeys([*builtin_names(), *sorted(entry_points(group=ENTRY_POINTS).names)]))


def load_agent(name: str) -> Agent:
    """Return the built-in agent of that name, or else a plugin's. Refuse an unknown name."""
    stem = "continue_" if name == "continue" else name.replace("-", "_")
    if "_" not in name and stem.isidentifier():
        module = f"{agents.__name__}.{stem}"
        try:
            agent: Agent = __import__(module, fromlist=["AGENT"]).AGENT
        except ModuleNotFoundError as error:
            if error.name != module:
                raise
        else:
            return agent
    return _load_plugin(name)


def _load_plugin(name: str) -> Agent:
    from importlib.metadata import entry_points

    from hookseal.adapters.keys import suggestion

    for entry in entry_points(group=ENTRY_POINTS, name=name):
        hint = f"repair or uninstall the package that provides {entry.value}"
        try:
            loaded = entry.load()
            agent = loaded() if isinstance(loaded, type) else loaded
        except Exception as error:
            raise HooksealError(f"the plugin for `{name}` does not load: {error!r}", hint) from None
        if not isinstance(agent, Agent) or getattr(agent, "name", None) != name:
            raise HooksealError(f"the plugin for `{name}` is not an Agent of that name", hint)
        return agent
    hint = f"{suggestion(name, agent_names())} (`hook agents` says what each can do)"
    raise HooksealError(f"unknown agent {name!r}", hint)
