"""Keeping a run's keys out of its command line and its events."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hookseal.adapters.headless.events import Event
from hookseal.adapters.headless.plans import Context
from hookseal.formats.errors import HooksealError

# Anything shorter is a placeholder such as "none", and hiding it would garble ordinary text.
SHORTEST = 8
_SENSITIVE = re.compile("key|token|secret|password|auth|credential|cookie", re.IGNORECASE)


class Secrets:
    """The API key, given or inherited, and the MCP servers' values whose names suggest a key."""

    def __init__(self, context: Context, inherited_key: str | None) -> None:
        values = [context.api_key, inherited_key]
        for server in context.mcp_servers.values():
            for name, value in (*server.env.items(), *server.headers.items()):
                if _SENSITIVE.search(name):
                    values.append(value.removeprefix("Bearer "))
        long_enough = (value for value in values if value and len(value) >= SHORTEST)
        self._values = sorted(long_enough, key=len, reverse=True)

    def refuse_in(self, command: Sequence[str]) -> None:
        if any(value in argument for value in self._values for argument in command):
            raise HooksealError(
                "a key would be on the command line, where other users can read it",
                "take it out of the prompt and the arguments",
            )

    def hide(self, event: Event) -> Event:
        return replace(event, **self._hidden(vars(event))) if self._values else event

    def _hidden(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._hidden(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._hidden(inner) for inner in value]
        if isinstance(value, str):
            for secret in self._values:
                value = value.replace(secret, "[hidden]")
        return value
