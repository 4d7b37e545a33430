"""A personal manifest: one that lies outside the project, with its scripts beside it."""

import os
import re
import shlex
from dataclasses import replace

from hookseal.adapters.commands_run import SHELLS
from hookseal.adapters.disk import Disk
from hookseal.adapters.tool import Hook, Tool
from hookseal.formats.shell_text import commands_in
from hookseal.installer.plan.hooks.command_words import is_project_file
from hookseal.installer.targets import is_projects_manifest


def with_scripts_beside_it(tool: Tool, disk: Disk) -> Tool:
    """Return a personal manifest's tool with a full path for each file that its commands name.

    A file that only the project has is left as it is. Any other tool is returned unchanged.
    """
    if not tool._manifest or is_projects_manifest(tool, disk):
        return tool
    folder = os.path.dirname(tool._manifest)
    return replace(tool, hooks=[_with_full_paths(hook, folder, disk) for hook in tool.hooks])


def _with_full_paths(hook: Hook, folder: str, disk: Disk) -> Hook:
    project = os.path.join(disk.project, hook.cwd or "")
    command = hook.command and _command_with_full_paths(hook.command, folder, project)
    if isinstance(hook.scan, str):
        hook = replace(hook, scan=_command_with_full_paths(hook.scan, folder, project))
    return replace(hook, command=command)


def _command_with_full_paths(command: str, folder: str, project: str) -> str:
    changes = {}
    for simple in commands_in(command):
        for before, word in zip(["", *simple.texts], simple.words, strict=False):
            option, _, name = (
                word.text.rpartition("=") if word.text[:1] == "-" else ("", "", word.text)
            )
            if simple.program in SHELLS and re.fullmatch(r"-\w*c", before):
                inner = _command_with_full_paths(word.text, folder, project)
                if inner != word.text and word.source.startswith("'"):
                    changes[word.start, len(word.source)] = shlex.quote(inner)
            elif before != "-m" and _is_beside(name, before, folder, project):
                path = os.path.normpath(os.path.join(folder, name)).replace(os.sep, "/")
                changes[word.start, len(word.source)] = shlex.quote(
                    f"{option}={path}" if option else path
                )
    for (start, length), new in sorted(changes.items(), reverse=True):
        command = command[:start] + new + command[start + length :]
    return command


def _is_beside(name: str, before: str, folder: str, project: str) -> bool:
    if not is_project_file(name, before, folder):
        return False
    is_only_projects = os.path.exists(os.path.join(project, name))
    return os.path.isfile(os.path.join(folder, name)) or not is_only_projects
