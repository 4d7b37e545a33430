"""How an installed command names the launcher."""

import ntpath
import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from functools import cache

from hookseal.adapters.tool import Tool
from hookseal.formats.errors import HooksealError

LAUNCHER = "hookseal-run"
# uvx and `pipx run` make environments here, and delete them later.
_CACHE = re.compile(
    r"[\\/](?:archive-v\d+|environments-v\d+|\.cache[\\/]pipx|pipx[\\/]\.cache)[\\/]"
)


def portable_name(program: str) -> str:
    """The program as a committed file names it: the same on every machine and system."""
    return re.sub(r"(?i)\.(exe|cmd|bat)$", "", ntpath.basename(program))


def own_folders() -> list[str]:
    """Where this installation's scripts are. The first is as the user started us, since a link
    there outlives an upgrade of what it points to."""
    started = os.path.abspath(sys.argv[0]) if sys.argv and os.path.isfile(sys.argv[0]) else ""
    folders = (
        [os.path.dirname(started), os.path.dirname(os.path.realpath(started))] if started else []
    )
    return [*folders, *_script_folders()]


@cache
def _script_folders() -> list[str]:
    if sys.prefix != sys.base_prefix:  # a virtual environment
        return [os.path.dirname(sys.executable)]
    import sysconfig

    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    return [sysconfig.get_path("scripts", scheme) for scheme in schemes]


class _WithCommand(Tool):
    """A tool whose own CLI can be the launcher. That starts more slowly than `hookseal-run`, so
    it is only for project scope, where nothing else is sure to be on a teammate's PATH."""


def own_command(tool: Tool, words: Sequence[str]) -> Tool:
    """The tool, with the running program and `words` as its launcher, if that is a script that
    was installed beside us."""
    script = os.path.realpath(sys.argv[0])
    if not shutil.which(LAUNCHER, path=os.path.dirname(script)):
        return tool
    return _WithCommand(**{**vars(tool), "launcher": (portable_name(script), *words)})


def launcher_for(tool: Tool, scope: str, env: Mapping[str, str]) -> list[str]:
    """The words that start the launcher: the tool's own, or else `hookseal-run`."""
    program, *rest = tool.launcher or [LAUNCHER]
    if scope == "project":
        return [portable_name(program) if os.path.isabs(program) else program, *rest]
    if isinstance(tool, _WithCommand):
        return [_find(LAUNCHER, env)]
    return [program if os.path.isabs(program) else _find(program, env), *rest]


def _find(program: str, env: Mapping[str, str]) -> str:
    ours = shutil.which(program, path=os.pathsep.join(own_folders()))
    on_path = [
        found
        for folder in env.get("PATH", "").split(os.pathsep)
        if os.path.isabs(folder) and (found := shutil.which(program, path=folder))
    ]
    links = [f for f in on_path if ours and os.path.islink(f) and os.path.samefile(f, ours)]
    for found in (ours if ours and os.path.islink(ours) else None, *links, ours, *on_path):
        if found and not _CACHE.search(found):
            return os.path.abspath(found)
    where = "is only in a cache that will be deleted" if ours else "was not found"
    raise HooksealError(
        f"the launcher `{program}` {where}",
        "install its package for good (with pipx or `uv tool install`), or use --project",
    )


def is_launcher(word: str) -> bool:
    return portable_name(word) == LAUNCHER
