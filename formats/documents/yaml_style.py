"""Writing new YAML that readers of versions 1.1 and 1.2 take to mean the same."""

import re
from datetime import date
from typing import Any, NamedTuple

from hookseal.formats.documents.base import cannot_hold

_UNPRINTABLE = "\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff"
_NOT_PLAIN = re.compile(rf"""^[-?:,\[\]{{}}#&*!|>'"%@`\s]|^\.\.\.|[:\s]$|: | #|[{_UNPRINTABLE}]""")
_NOT_PLAIN_IN_FLOW = re.compile(r"[?:,\[\]{}]")
_NOT_A_STRING = re.compile(
    r"|y|n|yes|no|on|off|true|false|null|~|=|<<|\.|\+?\.(?:inf|nan)|(?:[+.]+[\d_]|\d)[-+\w.: ]*",
    re.IGNORECASE,
)
_NEEDS_ESCAPE = re.compile(f"[{_UNPRINTABLE}]")
_ESCAPED = re.compile(rf'["\\{_UNPRINTABLE}]')
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
_SURROGATE = re.compile("[\ud800-\udfff]")


class Style(NamedTuple):
    """How far a mapping and a sequence stand in from their key, and which quote strings get."""

    mapping: int = 2
    sequence: int = 2
    dash: str = "- "
    quote: str = ""
    key_quote: str = ""

    def block(self, value: Any) -> list[str]:
        """Return the lines of a value, from column 0."""
        if not is_block(value):
            return [self._scalar(value, self.quote, flow=False)]
        if isinstance(value, list):
            return [line for item in value for line in self.element(self.block(item))]
        return [line for key, item in value.items() for line in self._entry(key, item)]

    def element(self, lines: list[str]) -> list[str]:
        return [self.dash + lines[0], *indented(lines[1:], len(self.dash))]

    def below(self, value: Any) -> list[str]:
        """Return the lines of a collection, as they stand below a key in column 0."""
        width = self.sequence if isinstance(value, list) else self.mapping
        return indented(self.block(value), width)

    def flow(self, value: Any) -> str:
        if isinstance(value, dict):
            return f"{{{', '.join(self.pair(key, item) for key, item in value.items())}}}"
        if isinstance(value, list):
            return f"[{', '.join(map(self.flow, value))}]"
        return self._scalar(value, self.quote, flow=True)

    def pair(self, key: str, value: Any) -> str:
        return f"{self._scalar(key, self.key_quote, flow=True)}: {self.flow(value)}"

    def _entry(self, key: str, value: Any) -> list[str]:
        spelt = self._scalar(key, self.key_quote, flow=False)
        if is_block(value):
            return [f"{spelt}:", *self.below(value)]
        return [f"{spelt}: {self.block(value)[0]}"]

    def _scalar(self, value: Any, quote: str, flow: bool) -> str:
        if isinstance(value, str):
            return _string(value, quote, flow)
        if isinstance(value, float):
            spelt = re.sub(r"^(-?\d+)e", r"\1.0e", repr(value))
            return re.sub("inf|nan", r".\g<0>", spelt)
        if isinstance(value, date):
            return value.isoformat()
        if value is None:
            return "null"
        if value in ([], {}) or (isinstance(value, int) and value.bit_length() < 4096):
            return repr(value).lower()
        raise cannot_hold("YAML", value)


def is_block(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def indented(lines: list[str], width: int) -> list[str]:
    return [" " * width + line for line in lines]


def _string(value: str, quote: str, flow: bool) -> str:
    if _SURROGATE.search(value):
        raise cannot_hold("YAML", value)
    unsafe = _NOT_PLAIN.search(value) or _NOT_A_STRING.fullmatch(value)
    if not (quote or unsafe or (flow and _NOT_PLAIN_IN_FLOW.search(value))):
        return value
    if quote == "'" and not _NEEDS_ESCAPE.search(value):
        return "'" + value.replace("'", "''") + "'"
    escaped = _ESCAPED.sub(lambda it: _ESCAPES.get(it[0]) or f"\\u{ord(it[0]):04x}", value)
    return f'"{escaped}"'
