"""Switching the user's hooks off for a time, and on again. No config is touched."""

import json
import os
import re
import time

from hookseal.adapters.disk import Disk
from hookseal.formats.errors import HooksealError
from hookseal.installer.report import UsageError
from hookseal.runtime.session import state as run_state
from hookseal.runtime.session.pauses import EVERY_TOOL, Pause, pause_path, pauses_folder

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_LONGEST = 365 * 86_400


def seconds_of(length: str) -> float:
    """Return the seconds in a length of time such as 30m or 1h30m."""
    parts = re.findall(r"([0-9]{1,9}(?:\.[0-9]+)?)([smhd])", length)
    seconds = sum(float(number) * _SECONDS_IN[unit] for number, unit in parts)
    if "".join(map("".join, parts)) != length or not 0 < seconds <= _LONGEST:
        hint = "give a number and a unit, such as 45s, 30m, 2h or 1d; a year at most"
        raise UsageError(f"{length!r} is not a length of time to pause for", hint)
    return seconds


def start_pause(disk: Disk, name: str | None, seconds: float, stops_guards: bool) -> Pause:
    """Pause the tool of this name, or with no `name` every tool."""
    until = time.time() + seconds
    path = pause_path(disk.env, name or EVERY_TOOL)
    if not run_state.write(path, json.dumps({"until": until, "guards": stops_guards})):
        hint = "set XDG_STATE_HOME to a folder that you can write to"
        raise HooksealError("the pause cannot be noted", hint, path)
    return Pause(until, stops_guards)


def end_pause(disk: Disk, name: str | None) -> bool:
    """End one tool's own pause, or with no `name` all pauses. Return whether any was in force."""
    folder = pauses_folder(disk.env)
    if not os.path.isdir(folder):
        return False
    was_paused = False
    for file in os.listdir(folder):
        if name is None or file == f"{name}.json":
            path = os.path.join(folder, file)
            until = run_state.read(path).get("until")
            was_paused |= isinstance(until, int | float) and until > time.time()
            os.unlink(path)
    if not os.listdir(folder):
        os.rmdir(folder)
    return was_paused
