"""Reading shell text, with tree-sitter's grammar for Bash."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node, Parser


class Word(NamedTuple):
    """One word of a command. `text` is without its quotes, and `source` is as it was written."""

    text: str
    source: str


class Command(NamedTuple):
    """A program and its arguments. `start` and `end` are their offsets in the script."""

    words: list[Word]
    start: int
    end: int


def commands_in(script: str) -> list[Command]:
    """Return the simple commands of a script, in the order in which they are written."""
    commands = []
    for node in _nodes_below(_parse(script)):
        if node.type != "command":
            continue
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        if parts:
            words = [Word(_unquoted(part, script), _source(part, script)) for part in parts]
            commands.append(Command(words, parts[0].start_byte, parts[-1].end_byte))
    return commands


def with_commands_edited(script: str, edit: Callable[[list[Word]], list[Word]]) -> str:
    """Return the script with the words of each simple command passed through `edit`."""
    pieces, done = [], 0
    for command in commands_in(script):
        words = edit(command.words)
        if words != command.words and command.start >= done:
            pieces += [script[done : command.start], " ".join(word.source for word in words)]
            done = command.end
    return "".join([*pieces, script[done:]])


@cache
def _parser() -> Parser:
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def _parse(script: str) -> Node:
    """Parse a copy with one byte for each character, so that its offsets are the script's."""
    # The grammar would take the brace of `{project}/check.sh` for the start of a group.
    plain = re.sub(r"(?<!\$)\{(files|dirs|project)\}", r"_\1_", script)
    return _parser().parse(re.sub(r"[^\x01-\x7f]", "_", plain).encode()).root_node


def _nodes_below(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.named_children)


def _source(node: Node, script: str) -> str:
    return script[node.start_byte : node.end_byte]


def _unquoted(node: Node, script: str) -> str:
    """Return a word without its quotes and escapes. Expansions stay as they are written."""
    source = _source(node, script)
    if node.type in ("command_name", "concatenation"):
        return "".join(_unquoted(part, script) for part in node.children)
    if node.type == "raw_string":
        return source[1:-1]
    if node.type == "string":
        return re.sub(r'\\\n|\\([$`"\\])', r"\1", source[1:-1])
    if node.type == "word":
        return re.sub(r"\\\n|\\(.)", r"\1", source)
    return source
