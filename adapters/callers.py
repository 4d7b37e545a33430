"""Which agent is really calling, when one agent runs the hooks in another's files.

The payload decides wherever it can, since environment variables are inherited when one agent
starts another.
"""

from __future__ import annotations

from collections.abc import Mapping

from hookseal.formats.light_typing import Any, NamedTuple


class _Sign(NamedTuple):
    """What identifies an agent: keys that its payload has or lacks, and environment variables."""

    has: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    env: tuple[str, ...] = ()

    def fits(self, payload: dict[str, Any], env: Mapping[str, str]) -> bool:
        if not all(key in payload for key in self.has):
            return False
        if any(key in payload for key in self.lacks):
            return False
        return all(variable in env for variable in self.env)


# The first that fits decides. They are not in the agents' own files, since the hook process would
# then have to import all of those.
_SIGNS = (
    ("grok", _Sign(has=("hookEventName", "workspaceRoot"))),
    ("cursor", _Sign(has=("cursor_version",))),
    ("copilot", _Sign(has=("timestamp",), env=("COPILOT_CLI",))),
    # The CLI and VS Code alike. Claude Code sends no time; if it starts to, its mode shows it.
    ("copilot", _Sign(has=("timestamp",), lacks=("permission_mode",))),
    ("windsurf", _Sign(lacks=("transcript_path",), env=("DEVIN_PROJECT_DIR",))),
)


def caller(payload: dict[str, Any], env: Mapping[str, str]) -> str | None:
    """Return the name of the agent that sent a payload, or None if it shows no known sign."""
    for agent, sign in _SIGNS:
        if sign.fits(payload, env):
            return agent
    return None
