"""The files that hook processes keep in the state folder: heartbeats, locks and sessions' data.

No failure to read or write them may cost the agent its answer.
"""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Iterable, Mapping

from hookseal.adapters.calls import Call
from hookseal.adapters.folders import state_folder
from hookseal.formats.light_typing import Any

LOCK_VARIABLE = "HOOKSEAL_LOCK"
_SESSION_FILE_VERSION = 1
_FRESH_LOCK_SECONDS = 30  # a run's lock counts for this long even if its process cannot be seen
_WAIT_FOR_LOCK_SECONDS = 2
_KEPT_SECONDS = 7 * 24 * 3600
_MAX_FILES = 1000
_FILE_LOCKS = 1021  # files share a lock now and then, which only makes one wait


def short_key(text: str) -> str:
    """Return a file name for any text. It is no secure hash: importing hashlib takes 3 ms."""
    return f"{int.from_bytes(text.encode(errors='replace')) % (2**64 - 59):x}"


def session_key(call: Call) -> str:
    """Return the key of the call's session, or of its project if the agent names no session."""
    return short_key(call.project if call.session == str(os.getppid()) else call.session)


def create(path: str, flags: int) -> int:
    """Open a private file, making it and its folder if need be. Raises OSError."""
    try:
        return os.open(path, flags | os.O_CREAT, 0o600)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        return os.open(path, flags | os.O_CREAT, 0o600)


def write(path: str, text: str, append: bool = False) -> bool:
    """Write a private file, and return whether that worked."""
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
    """Return the JSON object in a file, or an empty one if it cannot be read."""
    try:
        with open(path, "rb") as file:
            stored = json.JSONDecoder().raw_decode(file.read().decode())[0]
    except (OSError, ValueError):
        return {}
    return stored if isinstance(stored, dict) else {}


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        return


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
    """Marks that a tool's checks are running. `with` gives the environment for those checks.

    The environment names the lock, so a hook of the same tool that a check sets off can tell.
    """

    def __init__(self, env: Mapping[str, str], name: str) -> None:
        self._name = name
        self._inherited = [lock for lock in env.get(LOCK_VARIABLE, "").split(os.pathsep) if lock]
        run = f"{name}.{os.getpid()}.{time.monotonic_ns()}"
        self._path = os.path.join(state_folder(env), "runs", run, "hook.lock")
        self._child_env = {**env, LOCK_VARIABLE: os.pathsep.join([*self._inherited, self._path])}

    def is_nested(self) -> bool:
        """Return whether this process was started by a running check of the same tool."""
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
            return time.time() - os.path.getmtime(lock) < _FRESH_LOCK_SECONDS or is_running(
                int(pid)
            )
        except (OSError, ValueError, OverflowError):
            return False

    def __enter__(self) -> Mapping[str, str]:
        write(self._path, str(os.getpid()))
        return self._child_env

    def __exit__(self, *error: object) -> None:
        try:
            os.unlink(self._path)
            os.rmdir(os.path.dirname(self._path))
        except OSError:
            pass


class SessionFile:
    """A small JSON file about one session, which parallel hook processes change in turn.

    `with` gives its data under a lock, and stores any change to the data.
    It never raises. If the file cannot be used, the data lives in this process alone, and `error`
    says why. Run no check inside the `with`: all sessions share the lock.
    """

    def __init__(self, env: Mapping[str, str], name: str) -> None:
        self._folder = os.path.join(state_folder(env), "sessions")
        self._path = os.path.join(self._folder, f"{name}.json")
        self._lock: int | None = None
        self._stored = ""
        self.data: dict[str, Any] = {}
        self.error = ""
        self.was_damaged = False

    def __enter__(self) -> dict[str, Any]:
        if not self.error:
            try:
                self._lock = create(os.path.join(self._folder, "lock"), os.O_RDWR)
                _take_lock(self._lock, time.monotonic() + _WAIT_FOR_LOCK_SECONDS)
                self._read()
            except OSError as error:
                self.error = error.strerror or "another hook holds its lock"
        return self.data

    def __exit__(self, kind: object, *rest: object) -> None:
        try:
            if kind is None and not self.error:
                self._write()
        except OSError as error:
            self.error = error.strerror or str(error)
        finally:
            if self._lock is not None:
                os.close(self._lock)
                self._lock = None

    def peek(self) -> dict[str, Any]:
        """Return the data as it is now, to read only. No lock is needed, as a write is a rename."""
        try:
            if not self.error:
                self._read()
        except OSError:
            return {}
        return self.data

    def _read(self) -> None:
        self._stored, self.data = "", {}
        try:
            with open(self._path, "rb") as file:
                self._stored = file.read().decode(errors="replace")
        except FileNotFoundError:
            return
        try:
            stored = json.loads(self._stored)
            if stored["version"] == _SESSION_FILE_VERSION and isinstance(stored["data"], dict):
                self.data = stored["data"]
                return
        except (ValueError, TypeError, KeyError):
            pass
        self.was_damaged = True

    def _write(self) -> None:
        text = json.dumps(
            {"version": _SESSION_FILE_VERSION, "data": self.data}, separators=(",", ":")
        )
        if text == self._stored or not (self.data or self._stored):
            return
        temporary = os.path.join(self._folder, "writing")  # one name will do under the lock
        with open(create(temporary, os.O_WRONLY | os.O_TRUNC), "wb") as file:
            file.write(text.encode())
        os.replace(temporary, self._path)
        if not self._stored:
            _forget_old_sessions(self._folder)


class TurnOnFiles:
    """`with` waits until no other hook has a check running on these files, for `seconds` at most.

    Agents start all tools' hooks at once, and of two fixers that race, one loses its work.
    """

    def __init__(self, env: Mapping[str, str], files: Iterable[str], seconds: float) -> None:
        # Each file has a byte of one lock file. Taking them in order leaves no two hooks stuck.
        self._places = sorted({int(short_key(file), 16) % _FILE_LOCKS for file in files})
        self._path = os.path.join(state_folder(env), "sessions", "turns")
        self._deadline = time.monotonic() + seconds
        self._descriptor: int | None = None

    def __enter__(self) -> None:
        try:
            if self._places:
                self._descriptor = create(self._path, os.O_RDWR)
                for place in self._places:
                    _take_lock(self._descriptor, self._deadline, place)
        except OSError:
            return

    def __exit__(self, *error: object) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)


def _take_lock(descriptor: int, deadline: float, byte: int | None = None) -> None:
    """Lock a file, or one byte of it, until it is closed. Raises TimeoutError."""
    while True:
        try:
            if sys.platform == "win32":
                import msvcrt

                os.lseek(descriptor, byte or 0, os.SEEK_SET)
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                if byte is None:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                else:
                    fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
            return
        except (BlockingIOError, PermissionError):
            if time.monotonic() > deadline:
                raise TimeoutError from None
            time.sleep(0.002)


def is_first_time(env: Mapping[str, str], call: Call, message: str) -> bool:
    """Return whether a message is new to the session. It always is, if that cannot be stored."""
    key = short_key(message)
    with SessionFile(env, f"{call.agent}.{session_key(call)}.said") as data:
        known = data.get("keys", [])
        if key not in known:
            data["keys"] = [*known[-100:], key]
    return key not in known


def session_files(env: Mapping[str, str], written_since: int = 0) -> list[str]:
    """Return the names of all sessions' files, or of those changed since a time in nanoseconds."""
    try:
        files = list(os.scandir(os.path.join(state_folder(env), "sessions")))
        if written_since:
            files = [each for each in files if each.stat().st_mtime_ns >= written_since]
    except OSError:
        return []
    return [each.name.removesuffix(".json") for each in files if each.name.endswith(".json")]


def _forget_old_sessions(folder: str) -> None:
    """Delete the files that are older than a week, and the oldest of too many."""
    try:
        entries = [each for each in os.scandir(folder) if each.name.endswith(".json")]
        files = [(each.stat().st_mtime, each.path) for each in entries]
    except OSError:
        return
    for rank, (written, path) in enumerate(sorted(files, reverse=True)):
        if rank >= _MAX_FILES or time.time() - written > _KEPT_SECONDS:
            remove(path)
