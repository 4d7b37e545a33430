"""Proposed hooks as the text of a hook.toml."""

import json
import re
from collections.abc import Sequence
from typing import Any

import tomlkit

from hookseal.installer.init.linter import Proposal

NAME = "lint"


def render_manifest(proposals: Sequence[Proposal], agents: Sequence[str]) -> str:
    """Return the text of a hook.toml with these hooks, for these agents."""
    document = new_manifest(NAME, agents)
    document["hook"] = tomlkit.aot()
    for proposal in proposals:
        document["hook"].append(_table(proposal))
    return tomlkit.dumps(document)


def new_manifest(name: str, agents: Sequence[str], *comments: str) -> tomlkit.TOMLDocument:
    """Return the start of a hook.toml for a project, with comment lines at its top."""
    document = tomlkit.document()
    for line in comments:
        document.add(tomlkit.comment(line))
    document["name"] = name
    document["agents"] = list(agents)
    document["scope"] = "project"
    return document


def _table(proposal: Proposal) -> Any:
    table = tomlkit.table()
    for line in proposal.remark.splitlines():
        table.add(tomlkit.comment(line))
    if proposal.at_stop:
        table["on"] = "stop"
    table["command"] = toml_string(proposal.command)
    if proposal.cwd:
        table["cwd"] = proposal.cwd
    lists = {"nearest": proposal.nearest, "files": proposal.files, "exclude": proposal.exclude}
    for key, names in lists.items():
        if names:
            table[key] = tomlkit.item(list(names)).multiline(len(repr(names)) > 250)
    table["scan"] = toml_string(proposal.scan) if proposal.scan else False
    if proposal.fail_on_output:
        table["fail_on_output"] = True
    if proposal.timeout:
        table["timeout"] = proposal.timeout
    return table


def toml_string(text: str) -> Any:
    """Return a TOML string, in single quotes if that avoids escapes."""
    if re.search(r'["\\]', text) and "'" not in text and text.isprintable():
        return tomlkit.string(text, literal=True)
    # JSON's escapes are all valid in TOML 1.0, which tomlkit's `\e` is not.
    escaped = json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
    return tomlkit.value(escaped)
