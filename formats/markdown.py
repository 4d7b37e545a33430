"""What markers need to know of Markdown: which lines are code, and what a text means."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from hookseal.formats.document import MAX_DEPTH, too_deep
from hookseal.formats.seals import hash_data

_CODE = ("fence", "code_block")


@cache
def _parser(inline: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_DEPTH + 1})
    return parser.enable(["table", "strikethrough"]) if inline else parser.disable("inline")


def _parse(text: str, inline: bool, env: dict[str, Any] | None = None) -> list[Token]:
    try:
        tokens = _parser(inline).parse(text, env)
    except RecursionError:
        raise too_deep() from None
    if any(token.level >= MAX_DEPTH for token in tokens):
        raise too_deep()
    return tokens


@lru_cache(maxsize=4)
def raw_spans(text: str) -> tuple[tuple[int, int, bool], ...]:
    """The blocks whose lines are not Markdown: first line, end line, and whether it is code."""
    return tuple(
        (token.map[0], token.map[1], token.type in _CODE)
        for token in _parse(text, inline=False)
        if token.map and token.type in (*_CODE, "html_block")
    )


@lru_cache(maxsize=32)
def hash_markdown(text: str) -> str:
    """A hash that formatters leave alone: of the parsed tokens, with white space folded."""
    env: dict[str, Any] = {}
    meaning = list(_meaning(_parse(text, True, env)))
    links = sorted([label, link["href"]] for label, link in env.get("references", {}).items())
    return hash_data([meaning, links])


def _meaning(tokens: Iterable[Token]) -> Iterator[list[Any]]:
    words = ""
    for token in tokens:
        if token.type in ("text", "softbreak", "hardbreak"):
            words += token.content or ("" if token.type == "text" else " ")
        elif token.markup != "autolink":  # markdownlint puts brackets around a bare address
            if words.strip():
                yield ["text", _fold(words)]
            words = ""
            if token.children is not None:
                yield [token.type, token.attrs, list(_meaning(token.children))]
            elif token.type in _CODE:
                yield ["code", _fold(token.content)]
            else:
                yield [token.type, token.tag, token.attrs, _fold(token.content)]
    if words.strip():
        yield ["text", _fold(words)]


def _fold(text: str) -> str:
    return re.sub(r"\s+", " ", text).strip()
