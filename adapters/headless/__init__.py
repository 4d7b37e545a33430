"""Run a coding agent without its interface, and read what it does as unified events."""

from hookseal.adapters.headless.adapter import Adapter, Verification
from hookseal.adapters.headless.events import Event, Result
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.runner import interactive_command, launch
from hookseal.adapters.headless.servers import McpServer

__all__ = [
    "Adapter",
    "Context",
    "Event",
    "McpServer",
    "Plan",
    "Result",
    "Verification",
    "interactive_command",
    "launch",
]
