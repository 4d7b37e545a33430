"""Hints with the command that mends each state, limited to the agents and scopes in that state."""

import shlex
from collections.abc import Sequence
from typing import Any

from hookseal.installer.definition.resolve import Resolver
from hookseal.installer.definition.source import ToolFlags
from hookseal.installer.operations.status import Examination, Row
from hookseal.installer.report import State
from hookseal.installer.targets import flags_for

STATES_WITH_A_STEP: tuple[State, ...] = ("outdated", "missing", "modified")


def next_steps(
    state: State, rows: Sequence[Row], examination: Examination, flags: dict[str, Any]
) -> list[str]:
    """Return hints for the rows that are in this state. `flags` are what defined the tool."""
    rows = [row for row in rows if row.status.state == state]
    if state == "modified":
        commands = _install_commands(rows, examination, flags, "--force")
        steps = [
            f"`{each}` discards the edits of a modified entry; `--diff` here shows them"
            for each in commands
        ]
        return steps + _steps_in_other_projects(rows)
    if state == "missing":
        commands = _install_commands(rows, examination, flags)
        return [f"`{each}` adds what is missing" for each in commands]
    return _steps_for_outdated(rows, examination, flags)


def _steps_for_outdated(
    rows: Sequence[Row], examination: Examination, flags: dict[str, Any]
) -> list[str]:
    unlisted = [row for row in rows if row.installation in examination.unlisted]
    listed = [row for row in rows if row not in unlisted]
    if any(_needs_install(row, examination.resolver) for row in listed):
        commands = _install_commands(listed, examination, flags)
    else:
        defining = _typed_flags(ToolFlags(**flags))
        places = flags_for(row.target for row in listed)
        commands = [_command("doctor --fix", defining, where) for where in places]
    steps = [f"`{each}` updates what is outdated" for each in commands]
    for where in flags_for(row.target for row in unlisted):
        command = _command("uninstall", f"--name {unlisted[0].status.name}", where)
        steps.append(f"`agents` does not name them all: add them, or run `{command}`")
    return steps


def _needs_install(row: Row, resolver: Resolver) -> bool:
    """Return whether only an install can update the row, and `doctor --fix` cannot.

    The doctor leaves extras alone, takes nothing over, and puts nothing new at user scope.
    """
    tool, installation = resolver.source.tool, row.installation
    if tool and (tool.extras or tool.replaces):
        return True
    if installation is None:
        return False
    if "extras" in installation.parts:
        return True
    is_given = not resolver.definition_of(installation).is_read_back
    return is_given and resolver.definition_to_repair(installation).is_read_back


def _steps_in_other_projects(rows: Sequence[Row]) -> list[str]:
    installations = [row.installation for row in rows if row.installation]
    projects = {each.tied_to for each in installations if each.is_for_another_project}
    return [f"a modified entry is for {each}: run `hook status` there" for each in sorted(projects)]


def _install_commands(
    rows: Sequence[Row], examination: Examination, flags: dict[str, Any], flag: str = ""
) -> list[str]:
    """Return the `hook install` commands that cover these rows, with `flag` added to each."""
    resolver = examination.resolver
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        installation = row.installation
        if installation and installation.is_for_another_project:
            continue
        if row.status.name != resolver.source.name:
            tool = f"--name {row.status.name}"
        elif installation and resolver.is_another_tool(installation):
            continue  # from here, an install would put the given tool in its place
        else:
            tool = _typed_flags(ToolFlags(**flags))
        rules_only = "--rules-only" if installation and installation.is_rules_only else ""
        groups.setdefault((tool, rules_only), []).append(row)
    return [
        _command("install", tool, where, rules_only, flag)
        for (tool, rules_only), group in groups.items()
        for where in _target_flags(group, resolver)
    ]


def _target_flags(rows: Sequence[Row], resolver: Resolver) -> list[str]:
    """Return the flags for these rows' agents and scopes.

    For a manifest that stays in its project, `--global` would make its hooks run in every project.
    """
    places = flags_for(row.target for row in rows)
    if resolver.stays_in_project and rows[0].status.name == resolver.source.name:
        return [place.removesuffix(" --global") for place in places]
    return places


def _typed_flags(flags: ToolFlags) -> str:
    """Return the flags that define the tool, as they would be typed."""
    words = []
    for key, value in flags._asdict().items():
        flag = f"--{key.replace('_', '-')}"
        if isinstance(value, str):
            words += [flag, value]
        elif value:
            for each in value:
                words += [flag, each]
    return shlex.join(words)


def _command(*pieces: str) -> str:
    return " ".join(["hook", *(piece for piece in pieces if piece)])
