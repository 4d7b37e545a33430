"""What a run leaves in the state folder. No failure here may cost the agent its answer."""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Mapping
from typing import Any

from hookseal.adapters.calls import Call
from hookseal.adapters.folders import state_folder

LOCK_VARIABLE = "HOOKSEAL_LOCK"
_LOCK_SECONDS = 30


def short_key(text: str) -> str:
    """A name for a file, from any text. Importing hashlib would take longer than the whole hook."""
    return f"{int.from_bytes(text.encode(errors='replace')) % (2**64 - 59):x}"


def session_key(call: Call) -> str:
    # With no session from the agent we have our parent's pid, which may be a new shell's.
    return short_key(call.project if call.session == str(os.getppid()) else call.session)


def check_key(label: str, file: str) -> str:
    """Stands for one check on one file."""
    return short_key(f"{label}\0{file}")


def create(path: str, flags: int) -> int:
    try:
        return os.open(path, flags | os.O_CREAT, 0o600)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        return os.open(path, flags | os.O_CREAT, 0o600)


def write(path: str, text: str, append: bool = False) -> bool:
    try:
        file = create(path, os.O_WRONLY | (os.O_APPEND if append else os.O_TRUNC))
        try:
            os.write(file, text.encode())
        finally:
            os.close(file)
    except OSError:
        return False
    return True


def read(path: str) -> dict[str, Any]:
    try:
        with open(path, "rb") as file:
            stored = json.JSONDecoder().raw_decode(file.read().decode())[0]
    except (OSError, ValueError):
        return {}
    return stored if isinstance(stored, dict) else {}


def remove(path: str) -> None:
    with contextlib.suppress(OSError):
        os.unlink(path)


def heartbeat_path(env: Mapping[str, str], name: str, agent: str, scope: str, project: str) -> str:
    where = scope if scope == "user" else f"{scope}-{short_key(os.path.realpath(project))}"
    return os.path.join(state_folder(env), "heartbeats", f"{name}.{agent}.{where}.json")


def time_as_text(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def beat(path: str, agent: str, event: str, outcome: str, payload: Mapping[str, Any]) -> None:
    """Note that a hook fired. Of the payload, only its keys and their types are kept."""
    shape = {key[:40]: type(payload[key]).__name__ for key in list(payload)[:50]}
    now = time_as_text(time.time())
    fields = {"time": now, "agent": agent, "event": event, "outcome": outcome, "shape": shape}
    write(path, json.dumps(fields))


class RunLock:
    """A run's own lock, which it names to its children, so that a hook inside them knows."""

    def __init__(self, env: Mapping[str, str], name: str) -> None:
        self._name = name
        self._inherited = [lock for lock in env.get(LOCK_VARIABLE, "").split(os.pathsep) if lock]
        run = f"{name}.{os.getpid()}.{time.monotonic_ns()}"
        self._path = os.path.join(state_folder(env), "runs", run, "hook.lock")
        self.child_env = {**env, LOCK_VARIABLE: os.pathsep.join([*self._inherited, self._path])}

    def is_nested(self) -> bool:
        return any(map(self._is_live, self._inherited))

    def _is_live(self, lock: str) -> bool:
        from hookseal.adapters.processes import is_running

        try:
            name, pid, _ = os.path.basename(os.path.dirname(lock)).rsplit(".", 2)
            if name != self._name:
                return False
            if not os.path.exists(lock):
                # It is missing while its holder runs if the state folder cannot be written.
                runs = os.path.dirname(os.path.dirname(lock))
                return not os.path.isdir(runs) and is_running(int(pid))
            return time.time() - os.path.getmtime(lock) < _LOCK_SECONDS or is_running(int(pid))
        except (OSError, ValueError, OverflowError):
            return False

    def __enter__(self) -> None:
        write(self._path, str(os.getpid()))

    def __exit__(self, *error: object) -> None:
        try:
            os.unlink(self._path)
            os.rmdir(os.path.dirname(self._path))
        except OSError:
            pass
