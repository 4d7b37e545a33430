"""What markers need to know of Markdown: which lines are code, and what a text means.

Importing the parser takes about a seventh of an install, so that waits until a text needs it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from hookseal.formats.documents.base import MAX_DEPTH, too_deep
from hookseal.formats.seals import hash_data

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

Span = tuple[int, int, bool]
_CODE = ("fence", "code_block")
# What could hold a marker: a fence, an HTML block that a blank line does not end, or an indent.
_MAY_ENCLOSE = (
    r"```|~~~|<[!?](?!-- hookseal:[^<>\n]*-->)|(?i:<(pre|script|style|textarea))|[ \t]<!--"
)


@cache
def _parser(inline: bool) -> MarkdownIt:
    from markdown_it import MarkdownIt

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
def raw_spans(text: str) -> tuple[Span, ...]:
    """Return the code and HTML blocks, each as its first line, end line and whether it is code.

    The parser is skipped, and the result empty, if no such block could enclose a marker.
    """
    return parsed_spans(text) if re.search(_MAY_ENCLOSE, text) else ()


def parsed_spans(text: str) -> tuple[Span, ...]:
    """Return the code and HTML blocks as `raw_spans` does, but always run the parser."""
    return tuple(
        (token.map[0], token.map[1], token.type in _CODE)
        for token in _parse(text, inline=False)
        if token.map and token.type in (*_CODE, "html_block")
    )


@lru_cache(maxsize=4096)  # each block is hashed several times in one command
def hash_markdown(text: str, folds_code: bool = False) -> str:
    """Hash the parsed tokens, so that reformatting the prose changes nothing.

    With `folds_code`, return the hash of seals from before version 0.2, to which the white space
    in a code block meant nothing either.
    """
    env: dict[str, Any] = {}
    meaning = list(_meaning(_parse(text, True, env), folds_code))
    links = sorted([label, link["href"]] for label, link in env.get("references", {}).items())
    return hash_data([meaning, links])


def _meaning(tokens: Iterable[Token], folds_code: bool = False) -> Iterator[list[Any]]:
    """Yield the tokens as plain data, with each run of text and line breaks joined into one."""
    words = ""
    for token in tokens:
        if token.type == "text":
            words += token.content
        elif token.type in ("softbreak", "hardbreak"):
            words += token.content or " "
        elif token.markup != "autolink":  # markdownlint puts brackets around a bare address
            if words.strip():
                yield ["text", _fold(words)]
            words = ""
            yield _token_meaning(token, folds_code)
    if words.strip():
        yield ["text", _fold(words)]


def _token_meaning(token: Token, folds_code: bool) -> list[Any]:
    if token.children is not None:
        return [token.type, token.attrs, list(_meaning(token.children))]
    if token.type in _CODE and folds_code:
        return ["code", _fold(token.content)]
    if token.type in _CODE:
        return ["code", [line.rstrip() for line in token.content.split("\n") if line.strip()]]
    return [token.type, token.tag, token.attrs, _fold(token.content)]


def _fold(text: str) -> str:
    return " ".join(text.split())
