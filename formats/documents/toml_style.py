"""Writing new TOML the way that its neighbours are written."""

import json
import re
from datetime import date, time
from typing import Any, NamedTuple

from hookseal.formats.documents.base import cannot_hold
from hookseal.formats.paths import KeyPath

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_LITERAL = re.compile(r"[^'\x00-\x1f\x7f]*")
_SURROGATE = re.compile("[\ud800-\udfff]")


def is_tables(value: Any) -> bool:
    """Return whether `value` can be written with headers: a table, or an array of tables."""
    if isinstance(value, list):
        return bool(value) and all(isinstance(item, dict) for item in value)
    return isinstance(value, dict)


class Style(NamedTuple):
    """How a file spaces its `=`, quotes its strings, and indents its keys and headers."""

    equals: str = " = "
    quote: str = '"'
    indent: str = ""
    header_indent: str = ""

    def pair(self, keys: KeyPath, value: Any) -> str:
        return self._key(keys) + self.equals + self.inline(value)

    def inline(self, value: Any) -> str:
        if isinstance(value, dict):
            pairs = ", ".join(self.pair((key,), item) for key, item in value.items())
            return f"{{ {pairs} }}" if pairs else "{}"
        if isinstance(value, list):
            return f"[{', '.join(map(self.inline, value))}]"
        if isinstance(value, str):
            return self._string(value)
        if isinstance(value, date | time):
            return value.isoformat()
        if isinstance(value, float) or (isinstance(value, int) and -(2**63) <= value < 2**63):
            return repr(value).lower()
        raise cannot_hold("TOML", value)

    def tables(self, path: KeyPath, value: Any) -> str:
        """Return headers and keys for a value that `is_tables`, with blank lines between."""
        if isinstance(value, list):
            return "\n\n".join(self.tables((*path, 0), item) for item in value)
        inner = {key: item for key, item in value.items() if item and is_tables(item)}
        lines = [self.indent + self.pair((key,), value[key]) for key in value if key not in inner]
        parts = [self.tables((*path, key), item) for key, item in inner.items()]
        element = isinstance(path[-1], int)
        if lines or element or not parts:
            header = f"[[{self._key(path)}]]" if element else f"[{self._key(path)}]"
            parts.insert(0, "\n".join([self.header_indent + header, *lines]))
        return "\n\n".join(parts)

    def _key(self, path: KeyPath) -> str:
        keys = (step for step in path if isinstance(step, str))
        return ".".join(key if _BARE_KEY.fullmatch(key) else self._string(key) for key in keys)

    def _string(self, value: str) -> str:
        if _SURROGATE.search(value):
            raise cannot_hold("TOML", value)
        if self.quote == "'" and _LITERAL.fullmatch(value):
            return f"'{value}'"
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
