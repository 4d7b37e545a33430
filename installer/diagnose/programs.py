"""Whether the programs that a hook needs are there. None of them is run or imported to find out."""

import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.adapters.programs import find_program
from hookseal.installer.installed.installations import Installation
from hookseal.installer.installed.survey import FileEntries
from hookseal.installer.plan.hooks.command_words import is_script_name, program_of
from hookseal.installer.plan.hooks.launcher import can_run, launcher_path, own_folders
from hookseal.installer.plan.hooks.native_needs import Needs, as_path
from hookseal.runtime.arguments import PROJECT, Check, Invocation
from hookseal.runtime.process.folders import files_by_folder
from hookseal.runtime.process.programs import search_path, with_main_checkouts_scripts
from hookseal.runtime.project.git import all_files


def gone_launcher(file: FileEntries) -> str | None:
    """Return the absolute path of a launcher in the file that cannot be run, if there is one."""
    for (program, *_), _ in file.launches:
        if os.path.isabs(program) and not can_run(program):
            return program
    return None


def launcher_problems(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    if gone := gone_launcher(file):
        cause = f"its launcher is gone: {gone}"
        yield Diagnostic("launcher_missing", cause, "run `hook doctor --fix`")


def program_problems(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    """Yield a problem for each program, script, folder or handler that the file's hooks lack."""
    disk = installation.disk
    for command in file.hook_commands:
        if command.needs and (missing := _missing_for_native(command.needs, disk)):
            yield _not_found(missing)
    for (launcher, *_), invocation in file.launches:
        yield from _launch_problems(launcher, invocation, disk)


def git_problems(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    """Yield a problem if the file's hooks need git, and git refuses to work in the project."""
    if "hooks" not in file.by_part or installation.is_for_another_project:
        return
    if installation.asks_git and (refusal := installation.inventory.git_refusal):
        yield Diagnostic(
            "no_git",
            f"{refusal}, so what a shell call changes here is not checked",
            "make `git status` work here; if the folder is another user's, set safe.directory",
        )


def _launch_problems(launcher: str, invocation: Invocation, disk: Disk) -> Iterator[Diagnostic]:
    project = invocation.only_in or disk.project
    path = launcher_path(disk.env, invocation.scope, project)
    if not os.path.isabs(launcher) and not find_program(launcher, path, project):
        cause = f"the launcher {launcher} is not found on PATH or in the project's .venv"
        yield Diagnostic("launcher_missing", cause, "install its package in either place")
    is_own_server = invocation.event == "mcp" and os.path.dirname(launcher) in own_folders()
    if is_own_server and not find_spec("mcp"):
        cause = "the `mcp` package is not installed"
        yield Diagnostic("cannot_start", cause, "install hookseal's `mcp` extra")
    if invocation.fault:
        cause = f"the launcher will skip it: {invocation.fault}"
        yield Diagnostic("cannot_start", cause, "upgrade hookseal")

    for check in invocation.checks:
        if invocation.scope != "user" and not os.path.isdir(os.path.join(project, check.cwd)):
            cause = f"its `cwd`, {check.cwd}, is not a folder of the project"
            yield Diagnostic("command_missing", cause, "correct it, then run the install again")
        elif missing := _missing_for_check(check, invocation.scope, project, disk):
            yield _not_found(missing)
        elif check.handler:
            yield from _handler_problems(check.handler, find_program(launcher, path, project), disk)


def _not_found(program: str) -> Diagnostic:
    cause = f"the command `{program}` is not found"
    return Diagnostic("command_missing", cause, "install it, then run the install again")


def _missing_for_check(check: Check, scope: str, project: str, disk: Disk) -> str | None:
    """Return the check's program, or else the project's script that it names, if that is missing.

    With `nearest`, it is enough that one of its folders has them.
    """
    if check.handler:
        return None
    missing = _missing_in(check.cwd, check, scope, project, disk)
    if missing and check.nearest:
        folders = files_by_folder(check, all_files(project, disk.env), project)
        if not all(_missing_in(folder, check, scope, project, disk) for folder in folders):
            return None
    return missing


def _missing_in(folder: str, check: Check, scope: str, project: str, disk: Disk) -> str | None:
    check = check.but(words=tuple(with_main_checkouts_scripts(check.words, project, folder)))
    program = program_of(check).replace(PROJECT, project)
    path = search_path(disk.env, scope, project, check.found, folder)
    if check.shell and os.name == "nt" and not find_program("sh", path):
        return "sh"
    if program and not find_program(program, path, os.path.join(project, folder)):
        return program
    scripts = [word.replace(PROJECT, project) for word in check.words if word.startswith(PROJECT)]
    scripts += [it for it in check.words[1:2] if os.path.isabs(it) and is_script_name(it)]
    if scripts and os.path.splitext(scripts[0])[1] and not os.path.exists(scripts[0]):
        return scripts[0]
    return None


def _missing_for_native(needs: Needs, disk: Disk) -> str | None:
    """Return the first of a native command's program and scripts that is missing."""
    for word in filter(None, (needs.program, *needs.scripts)):
        path = as_path(word, disk.project, disk.home)
        if path is None or path.startswith(".."):  # it depends on the agent's working folder
            continue
        if word != needs.program:
            is_there = os.path.exists(os.path.join(disk.project, path))
        else:
            is_there = bool(find_program(path, disk.env.get("PATH", os.defpath), disk.project))
        if not is_there:
            return path
    return None


# Handlers


def _handler_problems(handler: str, launcher: str | None, disk: Disk) -> Iterator[Diagnostic]:
    """Yield a problem if the handler is missing. Only our own environment can be searched."""
    ours = map(os.path.realpath, own_folders())
    if not launcher or os.path.dirname(os.path.realpath(launcher)) not in ours:
        return
    if missing := _missing_for_handler(handler, disk.env):
        hint = "correct the name, or install its package in hookseal's environment"
        cause = f"the handler `{handler}` is not found: {missing}"
        yield Diagnostic("command_missing", cause, hint)


def _missing_for_handler(handler: str, env: Mapping[str, str]) -> str | None:
    """Return, in words, what this interpreter lacks of `pkg.mod:function`, if it lacks anything."""
    module, _, function = handler.partition(":")
    top, *below = module.split(".")
    spec = _find_package(top, env)
    for name in below:
        if spec is None:
            break
        folders = list(spec.submodule_search_locations or ())
        parent, spec = spec, PathFinder.find_spec(name, folders)
        if spec is None and _may_define(parent, name):  # as `os` does `os.path`
            return None
    if spec is None:
        return f"there is no module `{module}`"
    name = function.partition(".")[0]
    return None if _may_define(spec, name) else f"`{module}` has no `{name}`"


def _find_package(name: str, env: Mapping[str, str]) -> ModuleSpec | None:
    for finder in sys.meta_path:
        path = _module_path(env) if finder is PathFinder else None
        find = getattr(finder, "find_spec", None)
        if find and (spec := find(name, path)):
            return spec  # type: ignore[no-any-return]
    return None


def _module_path(env: Mapping[str, str]) -> Sequence[str]:
    """Return a handler's `sys.path`, which lacks the folder of the script that Python started."""
    inherited = env.get("PYTHONPATH", "").split(os.pathsep)
    own = sys.path if sys.flags.safe_path else sys.path[1:]
    return [folder for folder in (*inherited, *own) if os.path.isabs(folder)]


def _may_define(spec: ModuleSpec, name: str) -> bool:
    """Return whether a module may define a name, as far as its source text shows."""
    if spec.origin is None:  # a namespace package, which has no code
        return False
    if not (spec.has_location and spec.origin.endswith(".py")):
        return True
    try:
        with open(spec.origin, encoding="utf-8", errors="replace") as file:
            source = file.read()
    except OSError:
        return True
    return bool(re.search(rf"\b{name}\b|import \*|__getattr__|globals\(\)", source))
