"""The only code that writes config, and the library's public names."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from hookseal.adapters.calls import Call, Finding, Verdict
from hookseal.adapters.tool import Hook, Tool
from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import Block, File, Item, Key, Placement
from hookseal.installer.report import Change, Edit, Report, Status

if TYPE_CHECKING:
    from hookseal.adapters import Extra, Redact, Rewrite
    from hookseal.installer.cli import hook_group
    from hookseal.installer.definition.manifest import load_manifest
    from hookseal.installer.openai_bridge import guardrails
    from hookseal.installer.operations.install import install
    from hookseal.installer.operations.place import inspect, place, retract
    from hookseal.installer.operations.status import status
    from hookseal.installer.operations.uninstall import uninstall

# A tool's CLI imports this package each time that it starts, so the rest loads on first use.
_MODULES = {
    "Extra": "adapters",
    "Redact": "adapters",
    "Rewrite": "adapters",
    "guardrails": "installer.openai_bridge",
    "hook_group": "installer.cli",
    "inspect": "installer.operations.place",
    "install": "installer.operations.install",
    "load_manifest": "installer.definition.manifest",
    "place": "installer.operations.place",
    "retract": "installer.operations.place",
    "status": "installer.operations.status",
    "uninstall": "installer.operations.uninstall",
}

__all__ = [
    "Block",
    "Call",
    "Change",
    "Edit",
    "Extra",
    "File",
    "Finding",
    "Hook",
    "HooksealError",
    "Item",
    "Key",
    "Placement",
    "Redact",
    "Report",
    "Rewrite",
    "Status",
    "Tool",
    "Verdict",
    "guardrails",
    "hook_group",
    "inspect",
    "install",
    "load_manifest",
    "place",
    "retract",
    "status",
    "uninstall",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"hookseal.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
