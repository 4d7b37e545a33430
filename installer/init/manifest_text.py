"""Proposed hooks as the text of a hook.toml."""

from collections.abc import Sequence
from typing import Any

import tomlkit

from hookseal.installer.init.linter import Proposal

NAME = "lint"


def render_manifest(proposals: Sequence[Proposal], agents: Sequence[str]) -> str:
    """The text of a hook.toml with these hooks, for these agents."""
    document = tomlkit.document()
    document["name"] = NAME
    document["agents"] = list(agents)
    document["scope"] = "project"
    document["hook"] = tomlkit.aot()
    for proposal in proposals:
        document["hook"].append(_table(proposal))
    return tomlkit.dumps(document)


def _table(proposal: Proposal) -> Any:
    table = tomlkit.table()
    for line in proposal.remark.splitlines():
        table.add(tomlkit.comment(line))
    if proposal.at_stop:
        table["on"] = "stop"
    table["command"] = _string(proposal.command)
    if proposal.cwd:
        table["cwd"] = proposal.cwd
    lists = {"nearest": proposal.nearest, "files": proposal.files, "exclude": proposal.exclude}
    for key, names in lists.items():
        if names:
            table[key] = tomlkit.item(list(names)).multiline(len(repr(names)) > 250)
    table["scan"] = _string(proposal.scan) if proposal.scan else False
    if proposal.fail_on_output:
        table["fail_on_output"] = True
    if proposal.timeout:
        table["timeout"] = proposal.timeout
    return table


def _string(command: str) -> Any:
    """Without escapes, where that can be."""
    is_literal = '"' in command and "'" not in command and command.isprintable()
    return tomlkit.string(command, literal=is_literal)
