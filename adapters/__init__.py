"""What each agent is, and the words that all of them share.

A handler imports `Call`, `Verdict`, `Finding`, `Rewrite` and `Redact` from here, and a plugin
`Agent`, `Own` and `Shared`.
"""

from __future__ import annotations

from hookseal.adapters.agent import Agent, Own, Shared
from hookseal.adapters.calls import Call, Finding, Verdict
from hookseal.formats.light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hookseal.adapters.extras import Extra
    from hookseal.adapters.replacements import Redact, Rewrite
    from hookseal.adapters.tool import Hook, Tool

__all__ = [
    "Agent",
    "Call",
    "Extra",
    "Finding",
    "Hook",
    "Own",
    "Redact",
    "Rewrite",
    "Shared",
    "Tool",
    "Verdict",
]


# Most hooks need none of these, so they load on first use.
_MODULES = {
    "Extra": "extras",
    "Hook": "tool",
    "Tool": "tool",
    "Redact": "replacements",
    "Rewrite": "replacements",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

        from importlib import import_module

        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
