"""Which syntax a file has, and its parser. A parser is imported when a file needs it."""

from __future__ import annotations

import os
from functools import lru_cache
from typing import Final

from hookseal.formats.conflicts import conflict_named
from hookseal.formats.documents.base import Document
from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import Placement

MARKDOWN: Final = "markdown"
DATA_FORMATS = {
    ".json": "json",
    ".jsonc": "json",
    ".toml": "toml",
    ".yaml": "yaml",
    ".yml": "yaml",
}
_COMMENTS = {
    MARKDOWN: ".md .markdown .mdc .clinerules .cursorrules .goosehints .roorules .rules"
    " .windsurfrules",
    "//": ".js .mjs .cjs .jsx .ts .mts .cts .tsx .json5 .jsonnet .scss .sass .less .c .h .cc .cpp"
    " .hpp .cs .go .rs .java .kt .kts .gradle .groovy .scala .swift .dart .zig .proto .php",
    "/*": ".css",
    "<!--": ".xml .xsd .xsl .svg .html .htm .xhtml .vue .svelte .plist .csproj .props .targets",
    "--": ".lua .sql .hs .elm",
    ";": ".el .emacs .lisp .clj .edn .scm",
    "%": ".tex .erl",
    '"': ".vim .vimrc .ideavimrc",
    "REM": ".bat .cmd",
    "": ".json .jsonc",
}
_COMMENT_OF = {
    suffix: start for start, suffixes in _COMMENTS.items() for suffix in suffixes.split()
}


def suffix_of(file: str) -> str:
    """Return a file's suffix in lower case. A name such as `.clinerules` is its own suffix."""
    _, dot, suffix = os.path.basename(file).rpartition(".")
    return dot and f".{suffix.lower()}"


def data_format(placement: Placement) -> str:
    """Return "json", "toml" or "yaml" for the placement's file, or raise if it is none of them."""
    format = DATA_FORMATS.get(_format_suffix(placement))
    if not format:
        cause = f"unknown format {placement.format!r}" if placement.format else "unknown suffix"
        raise HooksealError(cause, 'pass format="json", "toml" or "yaml"', placement.file)
    return format


def comment_syntax(placement: Placement) -> str:
    """Return `MARKDOWN`, the start of a comment, or "" if the file cannot hold comments."""
    given = placement.format
    if given and not (given.islower() and given.isalpha()):
        return given  # not a format's name but the comment's start itself, such as "//" or "REM"
    return _COMMENT_OF.get(_format_suffix(placement), "#")


def _format_suffix(placement: Placement) -> str:
    """Return the placement's `format` as a suffix, or else its file's own suffix."""
    if placement.format:
        return f".{placement.format}"
    return suffix_of(placement.file)


def open_document(text: str, format: str) -> Document:
    """Parse `text` as "json", "toml" or "yaml"."""
    with conflict_named(text):
        return (_parse_small if len(text) <= _SMALL_TEXT else _parse_large)(text, format)


def _parse(text: str, format: str) -> Document:
    if format == "toml":
        from hookseal.formats.documents.toml import TomlDocument

        return TomlDocument(text)
    if format == "yaml":
        from hookseal.formats.documents.yaml import YamlDocument

        return YamlDocument(text)
    from hookseal.formats.documents.jsonc import JsonDocument

    return JsonDocument(text)


# Documents never change, and one command asks about a file several times.
_SMALL_TEXT = 20_000
_parse_small = lru_cache(maxsize=128)(_parse)
_parse_large = lru_cache(maxsize=4)(_parse)
