"""When a whole file that `replaces` names has to stay all the same."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from hookseal.adapters.agent import Agent
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk, alternatives, read_bytes
from hookseal.adapters.folders import is_inside
from hookseal.formats.errors import HooksealError
from hookseal.installer.plan.extras.old_commands import mentions
from hookseal.installer.plan.hooks.native_needs import as_path
from hookseal.installer.plan.sites import sites_of
from hookseal.installer.targets import Target, at_scopes, builtin_agents
from hookseal.runtime.project.shell import Word, commands_in

# Says whether a hook's entry at a target goes in this install.
IsTaken = Callable[[Target, Any], bool]


def reason_to_leave(path: str, disk: Disk) -> str:
    """Why the file is not to be deleted; empty if it may be."""
    if os.path.islink(path):
        return "it is a link, so remove it yourself"
    if os.path.isdir(path):
        return "it is a folder, so name its files"
    if not os.stat(path).st_mode & 0o222:
        return "it is read-only, so remove it yourself"
    if path in _shared_files(disk):
        return "others write there too, so name the commands, servers, blocks or values in it"
    return ""


def lacking_sign(path: str, table: Mapping[str, Any], name: str) -> Diagnostic | None:
    """Say why a file does not look like one of the tool `name`; None if it does.

    `table` is the element of `replaces` that names it. A person may have a file of that name too.
    """
    try:
        content = (read_bytes(path) or b"").decode(errors="replace")
    except HooksealError as error:
        return Diagnostic("kept", error.cause)
    named = f"{table['file'].replace('{name}', name)}\n{content}"
    if "contains" in table:
        if table["contains"] in named:
            return None
        return Diagnostic("kept", f"it does not have {table['contains']!r}")
    # As a word, also in `demoPlugin` and `demo_lint`.
    if re.search(rf"(?<![A-Za-z])(?i:{name.replace('-', '[-_ ]?')})(?![a-z])", named):
        return None
    return Diagnostic(
        "kept",
        f"neither its path nor its text has `{name}`",
        "if it is this tool's, give some of its text as `contains`",
    )


def _shared_files(disk: Disk) -> set[str]:
    """Every agent's config and rules files that are not one tool's own."""
    files: set[str] = set()
    for agent in builtin_agents():
        tables = [*agent.hook_files.values(), *agent.mcp_files.values(), *agent.settings]
        templates = [path for paths in tables for path in alternatives(paths)]
        templates += [place.path for places in agent.rules.values() for place in places]
        view = Target(agent, "user").view(disk, "")
        files.update(
            view.path(each) for each in (*templates, *agent.also_reads) if "{name}" not in each
        )
    return files


def is_for_other_agents(path: str, agent: Agent, disk: Disk) -> bool:
    """Whether a project's file lies in the folder where other agents have their hooks."""
    owners = [each.name for each in builtin_agents() if _is_beside_hooks(path, each, disk)]
    return bool(owners) and agent.name not in owners


def _is_beside_hooks(path: str, agent: Agent, disk: Disk) -> bool:
    for template in alternatives(agent.hook_files.get("project", ())):
        folder = os.path.dirname(template)
        if folder and is_inside(path, os.path.join(disk.project, os.path.normpath(folder))):
            return True
    return False


def file_that_still_runs(path: str, disk: Disk, is_taken: IsTaken, going: Sequence[str]) -> str:
    """A config file with a hook that stays and names this script, if any. `going` are the files
    that are taken whole."""
    for target, file, entry in _all_hooks(disk):
        commands = target.agent.commands_in(entry)
        if file in going or not any(_may_run(command, path, disk) for command in commands):
            continue
        if not is_taken(target, entry):
            return file
    return ""


def _all_hooks(disk: Disk) -> Iterator[tuple[Target, str, Any]]:
    for target in at_scopes(builtin_agents(), None):
        for site in sites_of(target, target.view(disk, "*"), "hooks"):
            for _, entry in disk.values(site):
                if isinstance(entry, dict):
                    yield target, site.file, entry


def _may_run(command: str, script: str, disk: Disk) -> bool:
    """Return whether a command has the script's name, other than in the path of another file."""
    name = os.path.basename(script)
    if not mentions(command, name):
        return False
    rest = command
    for word in (word for each in commands_in(command) for word in each.words):
        if _is_another_file(word, script, disk):
            end = word.start + len(word.source)
            rest = rest[: word.start] + " " * len(word.source) + rest[end:]
    return mentions(rest, name)


def _is_another_file(word: Word, script: str, disk: Disk) -> bool:
    path = as_path(word, disk.project, disk.home)
    if not (path and os.path.isabs(path) and os.path.isfile(path)):
        return False
    return not os.path.samefile(path, script)
