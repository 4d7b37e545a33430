"""What each agent is, and the words that all of them share.

A handler imports `Call`, `Verdict`, `Finding`, `Rewrite` and `Redact` from here, and a plugin
`Agent`, `Own` and `Shared`.
"""

from hookseal.adapters.agent import Agent, Own, Shared
from hookseal.adapters.calls import Call, Finding, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hookseal.adapters.replacements import Redact, Rewrite
    from hookseal.adapters.tool import Hook, Tool

__all__ = [
    "Agent",
    "Call",
    "Finding",
    "Hook",
    "Own",
    "Redact",
    "Rewrite",
    "Shared",
    "Tool",
    "Verdict",
]


def __getattr__(name: str) -> object:
    if name in ("Hook", "Tool"):  # too heavy for the hook process, which has no use for them
        from hookseal.adapters import tool

        return getattr(tool, name)
    if name in ("Redact", "Rewrite"):
        from hookseal.adapters import replacements

        return getattr(replacements, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
