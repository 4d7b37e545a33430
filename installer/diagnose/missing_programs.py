"""Whether a hook's program is where it will be looked for. Nothing is run to find out."""

import os

from hookseal.adapters.disk import Disk
from hookseal.adapters.programs import find_program
from hookseal.installer.plan.hooks.command_words import program_of
from hookseal.runtime.arguments import PROJECT, Check
from hookseal.runtime.process.folders import files_by_folder
from hookseal.runtime.process.programs import search_path, with_main_checkouts_scripts
from hookseal.runtime.project.git import all_files


def missing_program(check: Check, scope: str, project: str, disk: Disk) -> str | None:
    """The check's program, or else the project's script that it names, if that is not there.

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
    if scripts and os.path.splitext(scripts[0])[1] and not os.path.exists(scripts[0]):
        return scripts[0]
    return None


def missing_for_native(command: str, disk: Disk) -> str | None:
    """The program or the script that a native command names first, if that is not there."""
    from hookseal.installer.plan.hooks.native_needs import as_path, needs_of  # few tools need it

    needs = needs_of(command)
    for word in filter(None, (needs.program, *needs.scripts)):
        path = as_path(word, disk.project, disk.home)
        if path is None or path.startswith(".."):  # then it starts in a folder of the agent's
            continue
        if word != needs.program:
            is_there = os.path.exists(os.path.join(disk.project, path))
        else:
            is_there = bool(find_program(path, disk.env.get("PATH", os.defpath), disk.project))
        if not is_there:
            return path
    return None
