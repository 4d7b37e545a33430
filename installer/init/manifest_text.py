"""Proposed hooks as the text of a hook.toml."""

import json
import re
import tomllib
from collections.abc import Sequence
from typing import Any

import tomlkit

from hookseal.formats.file_types import open_document
from hookseal.formats.text import insert_lines, split_bom
from hookseal.installer.init.linter import Proposal
from hookseal.installer.init.pre_commit import skipping
from hookseal.installer.init.suggestions import PACKS

NAME = "lint"


def render_manifest(
    proposals: Sequence[Proposal],
    agents: Sequence[str],
    packs: Sequence[str],
    tests: Sequence[Proposal],
    name: str,
) -> str:
    """Return the text of a hook.toml. The tests and the other packs are in it as comments."""
    offers = [*map(_as_text, map(_table, tests)), *(_pack(it) for it in PACKS if it not in packs)]
    comments = [re.sub(r"(?m)^(?=[^#])", "# ", offer) for offer in offers]
    head = tomlkit.dumps(new_manifest(name, agents))
    return "\n".join([head, *_tables(proposals, packs), *comments])


def extended_manifest(
    text: str, proposals: Sequence[Proposal], agents: Sequence[str], packs: Sequence[str]
) -> str:
    """Return a manifest's text with further hooks and agents, and all that it had."""
    bom, text = split_bom(text)
    for name in agents:
        document = open_document(text, "toml")
        listed = document.data.get("agents")
        if isinstance(listed, list):
            text = document.insert(("agents", len(listed)), name).text
        elif listed is None:
            text = document.insert(("agents",), [name]).text
        else:
            text = document.replace(("agents",), [listed, name]).text
    # A formatter goes first, or the linters would report what it is about to put right.
    formatters = [each for each in proposals if not (each.scan or each.at_stop)]
    for index, table in enumerate(_tables(formatters, ())):
        text = _with_hook(text, table, index)
    for table in _tables([each for each in proposals if each not in formatters], packs):
        text = _with_hook(text, table, None)
    return bom + text


def _with_hook(text: str, table: str, index: int | None) -> str:
    """Return a manifest's text with one more hook, before the one at `index` or else at the end."""
    document, [hook] = open_document(text, "toml"), tomllib.loads(table)["hook"]
    count = len(document.data.get("hook", ()))
    index = count if index is None else min(index, count)
    if index < count or re.search(r"(?m)^\s*hook\s*=", text):
        return document.insert(("hook", index), hook).text
    return insert_lines(text, len(text), "\n" + table.rstrip("\n"))


def with_skipped(text: str, ids: Sequence[str]) -> str:
    """Return a manifest's text, in which each hook that runs pre-commit skips these ids too."""
    bom, text = split_bom(text)
    document = open_document(text, "toml")
    for index, hook in enumerate(document.data.get("hook", ())):
        command = hook.get("command", "")
        if (longer := skipping(command, ids)) != command:
            document = document.replace(("hook", index, "command"), longer)
    return bom + document.text


def _tables(proposals: Sequence[Proposal], packs: Sequence[str]) -> list[str]:
    return [*(_as_text(_table(each)) for each in proposals), *map(_pack, packs)]


def _as_text(table: Any) -> str:
    return f"[[hook]]\n{tomlkit.dumps(table)}"


def _pack(name: str) -> str:
    return f'[[hook]]\npack = "{name}"  # {PACKS[name]}\n'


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
    if proposal.scan:  # so it only reads
        table["parallel"] = True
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
