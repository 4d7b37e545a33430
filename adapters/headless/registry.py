"""Headless adapters by name."""

import importlib
import keyword
import pkgutil

from hookseal.adapters.headless import agents
from hookseal.adapters.headless.adapter import Adapter
from hookseal.adapters.registry import load_agent
from hookseal.formats.errors import HooksealError


def adapter_names() -> list[str]:
    """Return the names of the built-in adapters. A module has `_` after a Python keyword."""
    return sorted(module.name.rstrip("_") for module in pkgutil.iter_modules(agents.__path__))


def find_adapter(name: str) -> Adapter | None:
    """Return a built-in adapter, or else a plugin agent's `headless` attribute."""
    if name in adapter_names():
        module = name + "_" * keyword.iskeyword(name)
        found = importlib.import_module(f"{agents.__name__}.{module}").ADAPTER
    else:
        found = getattr(load_agent(name), "headless", None)
    adapter: Adapter | None = found() if isinstance(found, type) else found
    return adapter


def load_adapter(agent: str | Adapter) -> Adapter:
    adapter = find_adapter(agent) if isinstance(agent, str) else agent
    if adapter is None:
        raise HooksealError(
            f"{agent} cannot be launched", f"these can: {', '.join(adapter_names())}"
        )
    return adapter
