"""Ending a child process together with everything that it started."""

import contextlib
import os
import signal
import subprocess
import sys

from hookseal.adapters.programs import system_program


def end_tree(pid: int) -> None:
    """Kill a running child that leads its own session, and descendants that left its group too."""
    if sys.platform == "win32":
        _end_windows_tree(pid)
        return
    parents = _parents()
    tree = [pid]
    for member in tree:
        tree += [child for child, parent in parents.items() if parent == member]
    for member in tree:
        end_group(member)
        with contextlib.suppress(OSError):
            os.kill(member, signal.SIGKILL)


def _end_windows_tree(pid: int) -> None:

    command = [system_program("taskkill", os.environ), "/F", "/T", "/PID", str(pid)]
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=5)
    # Whatever became of the rest, nobody is left waiting for the child itself.
    with contextlib.suppress(OSError):
        os.kill(pid, signal.SIGTERM)


def end_group(pid: int) -> None:
    """Kill what is left of the process group that `pid` led."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def is_running(pid: int) -> bool:
    if sys.platform == "win32":
        return False  # there, signal 0 would interrupt the process instead of probing it
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def _parents() -> dict[int, int]:
    """Return the id of each running process's parent, by the process's id."""
    if not os.path.exists("/proc/self/stat"):
        listing = subprocess.run(
            ["/bin/ps", "-A", "-o", "pid=,ppid="], capture_output=True, check=False
        )
        return {
            int(pid): int(parent) for pid, parent in map(bytes.split, listing.stdout.splitlines())
        }
    parents = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/stat", "rb") as stat:
                parents[int(pid)] = int(stat.read().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            continue
    return parents
