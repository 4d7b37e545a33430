"""Finding a program, and the command line that starts it: for checks, agents and git alike.

Windows needs most of this. Left to itself, it looks in the working folder first, starts no script,
and lets cmd.exe read the arguments of a batch file as commands.
"""

from __future__ import annotations

import errno
import os
import re
import sys
from collections.abc import Mapping, Sequence

_BATCH_ENDINGS = (".cmd", ".bat")
_WINDOWS_ENDINGS = (".com", ".exe", *_BATCH_ENDINGS)
# For a script that has no `#!` line.
_INTERPRETERS = {
    ".py": ["python"],
    ".js": ["node"],
    ".cjs": ["node"],
    ".mjs": ["node"],
    ".sh": ["sh"],
    ".ps1": ["powershell", "-NoProfile", "-File"],
}
_POSIX_SHELLS = ("sh", "bash")
_NPM_SHIM_TARGET = r'"%~?dp0%?\\([^"]+)"\s+%\*'
_READ_BY_CMD = r'[\r\n"%!^&|<>]'
_READ_BY_CMD_IN_QUOTES = r'[\r\n"%!]'


class UnsafeArgumentError(ValueError):
    """cmd.exe would take part of an argument for a command or a variable."""


def find_program(name: str, path: str, folder: str = "") -> str | None:
    """Return the program of this name on the search `path`, or at this path from `folder`.

    A relative entry of `path` is skipped, since it would let a project supply the program.
    """
    if os.path.dirname(name):
        return _program_at(os.path.join(folder, name))
    if os.name == "nt" and name in _POSIX_SHELLS and (shell := _gits_shell(name, path)):
        return shell
    for entry in path.split(os.pathsep):
        entry = entry.strip('"') if os.name == "nt" else entry
        if os.path.isabs(entry) and (found := _program_at(os.path.join(entry, name))):
            return found
    return None


def _program_at(place: str) -> str | None:
    if os.name != "nt":
        return place if os.path.isfile(place) and os.access(place, os.X_OK) else None
    # The name as it is comes last: beside each of its .cmd files, npm puts a script for sh.
    for candidate in (*(place + ending for ending in _WINDOWS_ENDINGS), place):
        if not os.path.isfile(candidate):
            continue
        if candidate.lower().endswith(_WINDOWS_ENDINGS) or interpreter_of(candidate):
            return os.path.normpath(candidate)
    return None


def _gits_shell(name: str, path: str) -> str | None:
    """Return the sh or bash of Git for Windows, which is not on PATH. WSL's `bash` may be."""
    folder = os.path.dirname(find_program("git", path) or "")
    if not folder:
        return None
    parent = os.path.dirname(folder)  # of cmd or bin, or of mingw64\bin
    for root in (parent, os.path.dirname(parent)):
        if found := _program_at(os.path.join(root, "bin", name)):
            return found
    return None


def interpreter_of(script: str) -> list[str]:
    """Return the program that runs a script, with its options; [] if the file is no script.

    The `#!` line decides, or else the name's ending.
    """
    try:
        with open(script, "rb") as file:
            first_line = file.readline(1024)
    except OSError:
        return []
    if not first_line.startswith(b"#!"):
        return list(_INTERPRETERS.get(os.path.splitext(script)[1].lower(), []))
    words = first_line[2:].decode(errors="replace").split()
    if words and os.path.basename(words[0]) == "env":
        words = words[1:]
        while words and (words[0].startswith("-") or "=" in words[0]):
            words = words[1:]
    return words


def command_to_start(argv: Sequence[str], env: Mapping[str, str], folder: str) -> list[str] | str:
    """Return what to give `subprocess.Popen`, so that the program gets these arguments.

    Raises FileNotFoundError for the program, OSError for its interpreter, or UnsafeArgumentError.
    """
    name, *arguments = argv
    path = env.get("PATH", os.defpath)
    if os.name != "nt" and os.path.dirname(name):
        return list(argv)  # the system's own error says best what is wrong with it
    program = find_program(name, path, folder)
    if not program:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    words = [program]
    if os.name != "nt":
        return [*words, *arguments]

    if not program.lower().endswith(_WINDOWS_ENDINGS):
        words = [*_found_interpreter(program, path), program]
    elif is_read_by_cmd([program, *arguments]):  # otherwise a shim stays, for what it may set up
        words = behind_shim(program, path)
    if is_batch(words[0]):
        return _batch_command([*words, *arguments], env)
    return [*words, *arguments]


def _found_interpreter(script: str, path: str) -> list[str]:
    named, *options = interpreter_of(script)
    name = os.path.basename(named)
    if re.fullmatch(r"python[\d.]*", name):
        # Windows has no python3, and its own python.exe only opens the Store.
        entries = [each for each in path.split(os.pathsep) if "WindowsApps" not in each]
        return [find_program("python", os.pathsep.join(entries)) or sys.executable, *options]
    if found := find_program(name, path):
        return [found, *options]
    raise OSError(f"{script} needs `{name}`, which was not found on PATH")


def is_batch(program: str) -> bool:
    """Return whether Windows runs this program with cmd.exe."""
    return program.lower().endswith(_BATCH_ENDINGS)


def is_read_by_cmd(arguments: Sequence[str]) -> bool:
    """Return whether any argument has a character that cmd.exe acts on."""
    return any(re.search(_READ_BY_CMD, argument) for argument in arguments)


def behind_shim(program: str, path: str) -> list[str]:
    """Return what one of npm's batch files would start, or else the program itself."""
    if not is_batch(program):
        return [program]
    with open(program, encoding="utf-8", errors="replace") as file:
        text = file.read()
    named, folder = re.search(_NPM_SHIM_TARGET, text), os.path.dirname(program)
    target = os.path.normpath(os.path.join(folder, *named[1].split("\\"))) if named else ""
    if not os.path.isfile(target):
        return [program]
    if target.lower().endswith(".exe"):
        return [target]
    node = find_program("node", f"{folder}{os.pathsep}{path}") if "node.exe" in text else None
    return [node, target] if node else [program]


def _batch_command(words: Sequence[str], env: Mapping[str, str]) -> str:
    """Return a command line for a batch file, with each unusual word in double quotes.

    In quotes cmd.exe leaves operators alone, even when the file passes them on.
    """
    quoted = []
    for word in words:
        if re.search(_READ_BY_CMD_IN_QUOTES, word):
            name = os.path.basename(words[0])
            raise UnsafeArgumentError(f"cmd.exe would read {word!r} as code on its way to {name}")
        if re.fullmatch(r"[\w./\\:@+*-]+", word):
            quoted.append(word)
        else:
            closing = "\\" * (len(word) - len(word.rstrip("\\"))) + '"'
            quoted.append(f'"{word}{closing}')
    return f'"{system_program("cmd", env)}" /d /s /c "{" ".join(quoted)}"'


def system_program(name: str, env: Mapping[str, str]) -> str:
    """Return the path of one of Windows' own programs, whatever is on PATH."""
    return os.path.join(env.get("SYSTEMROOT", "C:\\Windows"), "System32", f"{name}.exe")
