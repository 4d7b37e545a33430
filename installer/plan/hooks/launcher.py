"""How an installed command names the launcher."""

import ntpath
import os
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path

from hookseal.adapters.disk import Disk
from hookseal.adapters.programs import find_program
from hookseal.formats.errors import HooksealError
from hookseal.installer.plan.model import Definition
from hookseal.runtime.process.programs import search_path

LAUNCHER = "hookseal-run"


def portable_name(program: str) -> str:
    """Return the program as a committed file names it: the same on every machine and system."""
    name = ntpath.basename(program)
    if name.lower().endswith((".exe", ".cmd", ".bat")):
        return name.rpartition(".")[0]
    return name


def _running_script() -> list[str]:
    """Return the running script as the user named it, and then with its links resolved."""
    if not (sys.argv and os.path.isfile(sys.argv[0])):
        return []
    return [os.path.abspath(sys.argv[0]), os.path.realpath(sys.argv[0])]


def own_folders() -> list[str]:
    """Return the folders that hold the scripts of this copy of hookseal.

    The first is the folder that the user started us from, since a link there outlives an upgrade of
    what it points to.
    """
    return [*map(os.path.dirname, _running_script()), *_script_folders()]


def _script_folders() -> list[str]:
    if sys.prefix != sys.base_prefix:  # a virtual environment
        return [os.path.dirname(sys.executable)]

    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    return [sysconfig.get_path("scripts", scheme) for scheme in schemes]


def own_command(words: Sequence[str]) -> tuple[str, ...]:
    """Return `words` (such as `mytool hook`) and `run`, if a tool's own CLI can be its launcher.

    The words must name the running program, which they do not under a test runner. That program
    must be an installed script, which it is not under `python -m`.
    """
    if not words or not sys.argv:
        return ()
    if portable_name(words[0]) != portable_name(sys.argv[0]):
        return ()
    script = os.path.realpath(sys.argv[0])
    name = portable_name(script)
    # On Windows, pipx and uv put a copy on PATH rather than a link.
    if not (_which(LAUNCHER, [os.path.dirname(script)]) or _which(name, _script_folders())):
        return ()
    return (name, *words[1:], "run")


def launcher_for(definition: Definition, disk: Disk) -> list[str]:
    """Return the words that start the launcher: the tool's own, or else `hookseal-run`."""
    program, *rest = definition.tool.launcher or [LAUNCHER]
    if definition.target.scope == "project":
        if os.path.isabs(program):
            program = portable_name(program)
        return [program, *rest]
    if definition.launcher_is_own_cli:
        # A tool's CLI starts more slowly, so it is only for projects, where nothing else is sure to
        # be on a teammate's PATH. No other copy of hookseal-run can import the tool's handlers.
        return [_find(LAUNCHER, disk, only_ours=True)]
    if not os.path.isabs(program):
        program = _find(program, disk)
    return [program, *rest]


def can_run(program: str) -> bool:
    """Return whether the program is executable, and the interpreter in its first line exists.

    A virtual environment can outlive the Python that it was made with.
    """
    try:
        with open(program, "rb") as file:
            first_line = file.readline(1024)
    except OSError:
        return False
    if first_line.startswith(b"#!/") and not os.path.exists(first_line[2:].split()[0]):
        return False
    return os.access(program, os.X_OK)


def _which(program: str, folders: Sequence[str]) -> str | None:
    return find_program(program, os.pathsep.join(folders))


def _find(program: str, disk: Disk, only_ours: bool = False) -> str:
    """Return the path of this environment's copy of a program, or else of any other copy.

    A link to the copy is preferred. The folder that we were started from can hold links into other
    Python environments too.
    """
    ours = _own_copy(program)
    others = _reachable_copies(program, disk.env)
    if ours:
        links = [each for each in others if os.path.islink(each) and os.path.samefile(each, ours)]
        candidates = [*links, ours]
        if not only_ours:
            candidates += others
    else:
        candidates = others
    for found in candidates:
        if not _is_throwaway(found):
            return os.path.abspath(found)
    where = "is only in a cache that will be deleted" if ours else "was not found"
    raise HooksealError(
        f"the launcher `{program}` {where}",
        "install its package for good (with pipx or `uv tool install`), or use --project",
    )


def _is_throwaway(program: str) -> bool:
    """Return whether a program's environment is in a cache, as those of uvx and `pipx run` are.

    uv tags a lasting environment too, so only the directories above it count.
    """
    above = Path(os.path.realpath(program)).parents[2:]
    return any((folder / "CACHEDIR.TAG").exists() for folder in above)


def leaves_no_launcher(program: str, disk: Disk) -> bool:
    """Return whether this copy of a launcher is in a cache, and the project has no lasting one."""
    ours = _own_copy(program)
    if not (ours and _is_throwaway(ours)):
        return False
    folders = launcher_path(disk.env, "project", disk.project).split(os.pathsep)
    return all(_is_throwaway(found) for each in folders if (found := _which(program, [each])))


def launcher_path(env: Mapping[str, str], scope: str, project: str) -> str:
    """Return where an entry looks for its launcher: on the agent's PATH, and in .venv."""
    folders = search_path(env, scope, project).split(os.pathsep)
    on_path = search_path(env, "user", project).split(os.pathsep)
    return os.pathsep.join(it for it in folders if it in on_path or ".venv" in Path(it).parts[-2:])


def _own_copy(program: str) -> str | None:
    """Return the program's path among the scripts of this Python environment."""
    folders = [*map(os.path.dirname, _running_script()[1:]), *_script_folders()]
    if sys.prefix != sys.base_prefix:  # a virtual environment's own directory comes first
        folders.reverse()
    return _which(program, folders)


def _reachable_copies(program: str, env: Mapping[str, str]) -> list[str]:
    """Return each copy of the program that is beside the running script or on PATH."""
    folders = [os.path.dirname(script) for script in _running_script()]
    folders += filter(os.path.isabs, env.get("PATH", "").split(os.pathsep))
    return [found for folder in folders if (found := _which(program, [folder]))]


def is_launcher(word: str) -> bool:
    """Return whether a word of a command names `hookseal-run`, by any path."""
    return portable_name(word) == LAUNCHER
