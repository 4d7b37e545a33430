"""Whether this person has paused a tool's hooks: with `hook pause`, or with HOOKSEAL_SKIP.

An agent can run commands and a clone can set variables, so neither stops a guard. Only a pause of
one tool by name, typed at a terminal, does.
"""

from __future__ import annotations

import os
import time
from collections.abc import Mapping

from hookseal.adapters.folders import state_folder
from hookseal.runtime.session import state as run_state

SKIP_VARIABLE = "HOOKSEAL_SKIP"
EVERY_TOOL = "_all"  # which no tool can be called


class Pause:
    """A pause that is in force. `until` is None for a pause by the variable."""

    def __init__(self, until: float | None, stops_guards: bool = False) -> None:
        self.until = until
        self.stops_guards = stops_guards

    def __str__(self) -> str:
        guards = "guards too" if self.stops_guards else "though any guard still runs"
        if self.until is None:
            return f"paused by {SKIP_VARIABLE}, {guards}"
        is_today = time.localtime(self.until)[:3] == time.localtime()[:3]
        clock = time.strftime("%H:%M" if is_today else "%Y-%m-%d %H:%M", time.localtime(self.until))
        return f"paused until {clock}, {guards}"


def pause_of(name: str, env: Mapping[str, str]) -> Pause | None:
    """Return the pause that is in force for a tool, if there is one."""
    if os.path.isdir(pauses_folder(env)):
        for key in (name, EVERY_TOOL):
            stored = run_state.read(pause_path(env, key))
            until = stored.get("until")
            if isinstance(until, int | float) and time.time() < until < 2**33:
                stops_guards = key == name and stored.get("guards") is True
                return Pause(until, stops_guards and _is_private(pause_path(env, key)))
    if name in env.get(SKIP_VARIABLE, "").replace(",", " ").split():
        return Pause(None)
    return None


def _is_private(path: str) -> bool:
    """Return whether only its owner can read a file, which is how `hook pause` makes it.

    A clone could move the state folder into itself, but git checks out no private file.
    """
    return os.name == "nt" or not os.stat(path).st_mode & 0o077


def pauses_folder(env: Mapping[str, str]) -> str:
    return os.path.join(state_folder(env), "pauses")


def pause_path(env: Mapping[str, str], name: str) -> str:
    return os.path.join(pauses_folder(env), f"{name}.json")
