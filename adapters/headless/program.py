"""Finding an agent's program, and asking it whether it still has the flags that a plan needs."""

import hashlib
import json
import os
import re
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hookseal.adapters import programs
from hookseal.adapters.headless.adapter import Adapter
from hookseal.adapters.headless.agent_process import Child
from hookseal.adapters.headless.plans import Plan, missing_flags
from hookseal.adapters.headless.streams import Record
from hookseal.formats.errors import HooksealError
from hookseal.formats.escapes import without_escapes

PROBE_TIMEOUT = 60
# A version manager's shim stays the same while the program behind it changes.
CACHE_SECONDS = 24 * 3600


class Interrupted(Exception):
    """The run was cancelled while the program was being probed."""


@dataclass(frozen=True)
class Probe:
    version: str
    help: str


def find_program(names: Sequence[str], env: Mapping[str, str]) -> str | None:
    """Return the first of these programs in the first folder on PATH that has one."""
    folders = env.get("PATH", os.defpath).split(os.pathsep)
    found = (programs.find_program(name, folder) for folder in folders for name in names)
    return next(filter(None, found), None)


def resolve(adapter: Adapter, env: Mapping[str, str], executable: str | None = None) -> list[str]:
    """Return the words that start the agent's program. Refuse if it is not installed."""
    path = env.get("PATH", os.defpath)
    program = programs.find_program(executable, path) if executable else None
    if executable and not program:
        hint = "give the path of the agent's program, or leave --executable out to search PATH"
        raise HooksealError("not an executable file", hint, executable)
    if not (program := program or find_program(adapter.programs, env)):
        raise HooksealError(
            f"{adapter.name} is not installed: `{adapter.programs[0]}` is not on PATH",
            "install it, or add its folder to PATH",
        )
    return programs.behind_shim(os.path.abspath(program), path)


def command_line(program: Sequence[str], args: Sequence[str]) -> list[str]:
    if programs.is_batch(program[0]) and programs.is_read_by_cmd(args):
        raise HooksealError(
            "this is a batch file, and cmd.exe would read parts of the arguments as commands",
            "send the prompt by stdin or in a file, or name the program behind it",
            file=program[0],
        )
    return [*program, *args]


def probe(
    adapter: Adapter,
    program: Sequence[str],
    plan: Plan,
    cwd: Path,
    env: Mapping[str, str],
    cache: Path | None = None,
    cancel: threading.Event | None = None,
) -> Probe:
    """Return the program's version and help. Refuse if the help lacks a flag of the plan's.

    A cached help text is never the ground for a refusal: the program is asked again first.
    """
    entry = cache and cache / f"{_fingerprint(program, adapter.help_args)}.json"
    known = _read_cached(entry) if entry else None
    if known and not missing_flags(plan, known.help):
        return known
    version, _ = _run_for_output([*program, "--version"], cwd, env, cancel)
    help_text, exit_code = _run_for_output([*program, *adapter.help_args], cwd, env, cancel)
    number = re.search(r"\d+(?:\.\d+)+[\w.+-]*\w|\d+\.\d+", version)
    found = Probe(number[0] if number else "", help_text)
    if missing := missing_flags(plan, help_text):
        if exit_code:
            cause = f"{' '.join(adapter.help_args)} failed: {help_text.strip()[-500:]}"
            raise HooksealError(cause, "check that the agent starts by itself", file=program[-1])
        made_for = f" ({adapter.verified.version})" if adapter.verified else ""
        raise HooksealError(
            f"{adapter.name} {found.version or '(unknown version)'} has no {', '.join(missing)}",
            f"use the version that this adapter was made for{made_for}, or update hookseal",
        )
    if entry:
        with suppress(OSError):
            entry.parent.mkdir(parents=True, exist_ok=True)
            entry.write_text(json.dumps(vars(found)), "utf-8")
    return found


def cache_folder(env: Mapping[str, str]) -> Path | None:
    home = env.get("HOME") or env.get("USERPROFILE")
    base = env.get("XDG_CACHE_HOME") or (home and os.path.join(home, ".cache"))
    return Path(base, "hookseal", "probes") if base and os.path.isabs(base) else None


def _fingerprint(program: Sequence[str], help_args: Sequence[str]) -> str:
    real = os.path.realpath(program[-1])
    stat = os.stat(real)
    facts = [real, program[-1], stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, *help_args]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:32]


def _read_cached(entry: Path) -> Probe | None:
    with suppress(OSError):
        saved = Record.parse(entry.read_text("utf-8", "replace"))
        if saved and time.time() - entry.stat().st_mtime < CACHE_SECONDS:
            return Probe(saved["version"].text, saved["help"].text)
    return None


def _run_for_output(
    command: list[str], cwd: Path, env: Mapping[str, str], cancel: threading.Event | None
) -> tuple[str, int]:
    with Child(command, cwd, env) as child:
        output = "\n".join(child.lines(PROBE_TIMEOUT, cancel))
    if child.interrupted == "cancelled":
        raise Interrupted
    if child.interrupted:
        hint = "run that by hand: the agent may be waiting for a login or an update"
        raise HooksealError(f"{command[-1]} gave no answer in {PROBE_TIMEOUT} s", hint, command[0])
    return without_escapes(f"{output}\n{child.stderr}"), child.exit_code
