"""Where hookseal keeps what is not config: locks, the ledger, heartbeats, session notes."""

import os
from collections.abc import Mapping


def home_folder(env: Mapping[str, str]) -> str:
    return env.get("USERPROFILE" if os.name == "nt" else "HOME") or os.path.expanduser("~")


def xdg_folder(env: Mapping[str, str], variable: str, *default: str) -> str:
    """The specification says to ignore a relative value."""
    value = env.get(variable, "")
    return value if os.path.isabs(value) else os.path.join(home_folder(env), *default)


def state_folder(env: Mapping[str, str]) -> str:
    return os.path.join(xdg_folder(env, "XDG_STATE_HOME", ".local", "state"), "hookseal")
