"""What a tool owns beside its hooks, rules, skills and server, and what it takes over."""

import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from hookseal.adapters.keys import (
    InvalidKey,
    about_key,
    as_data,
    as_strings,
    cannot_be,
    check_choice,
    check_text,
    keep_as_tuples,
)
from hookseal.formats.file_types import DATA_FORMATS, suffix_of
from hookseal.formats.placements import Block, Carrier, Item, Placement
from hookseal.formats.writable import check_options, checked_path

SETTINGS = "{settings}"
OWN = "{own}/"
GIT_HOOKS = "{git_hooks}/"
_CONTENTS = ("item", "value", "block", "text")
# The contents that each further key is for.
_OPTIONS = {
    "id": _CONTENTS,
    "before": ("item", "block"),
    "after": ("item", "block"),
    "mode": _CONTENTS,
    "carrier": ("item", "value"),
    "take_over": ("value",),
}
# The keys that each kind of table in `replaces` may have.
_REPLACED = (
    {"command"},
    {"mcp"},
    {"file"},
    {"file", "contains"},
    {"block"},
    {"block", "file"},
    {"file", "path", "item"},
    {"file", "path", "value"},
)
_REPLACED_KEYS = ("command", "mcp", "block", "file", "contains", "path", "item", "value")


@dataclass(frozen=True)
class Extra:
    """Anything else that a tool owns in a file. The fields are the keys of an `[[extra]]` table.

    `file` is "{settings}" (the agent's hook file), "{own}/..." (below its folder in the home),
    "{git_hooks}/..." or a path in the project. Give it an `item` for the list at `path`, a `value`
    for the key at `path`, a `block` of lines, or the `text` of the whole file. The keys from `id`
    on are those of a placement.
    """

    file: str | os.PathLike[str]
    _: KW_ONLY
    agents: Sequence[str] = ()
    path: Sequence[str | Mapping[str, Any]] | None = field(default=None, hash=False)
    item: Any = field(default=None, hash=False)
    value: Any = field(default=None, hash=False)
    block: str | None = None
    text: str | None = None
    id: str | None = None
    before: Any = field(default=None, hash=False)
    after: Any = field(default=None, hash=False)
    mode: int | None = None
    carrier: Carrier | None = None
    take_over: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "file", _checked_file(self.file))
        keep_as_tuples(self, "agents")
        given = [key for key in _CONTENTS if getattr(self, key) is not None]
        if len(given) != 1:
            cause = "an extra needs one of `item`, `value`, `block` and `text`"
            hint = "write one extra for each" if given else "add the one that it is to write"
            raise InvalidKey(cause, hint, key=given[-1] if given else "file")
        (content,) = given
        if content in ("item", "value"):
            self._check_data(content)
        else:
            self._check_text(content)
        self._check_options(content)

    @property
    def keys(self) -> tuple[str, ...]:
        """The path as a placement has it."""
        return checked_path(self.path, self.item is not None) if self.path else ()

    @property
    def options(self) -> dict[str, Any]:
        """The keys that go to the placement, if they are given."""
        given = {key: getattr(self, key) for key in _OPTIONS}
        return {key: it for key, it in given.items() if it is not getattr(Extra, key)}

    def _check_options(self, content: str) -> None:
        placement: Placement = Block("", "") if content == "block" else Item("", (), None)
        for key, value in self.options.items():
            if content not in _OPTIONS[key]:
                raise InvalidKey(f"`{key}` means nothing with `{content}`", "leave it out", key=key)
            if key == "take_over" and value is not True:
                raise cannot_be(key, value, "give it true or false")
            placement = placement.but(**{key: value})
            with about_key(key):
                check_options(placement)

    def _check_data(self, key: str) -> None:
        file, path = os.fspath(self.file), [self.path] if isinstance(self.path, str) else self.path
        if path is None or not (path or key == "item"):
            hint = 'list the keys that lead to it, as in path = ["permissions", "allow"]'
            raise InvalidKey(f"`{key}` needs a `path`", hint, key=key)
        with about_key("path"):
            checked_path(path, key == "item")
        as_strings("path", [step for step in path if isinstance(step, str)])
        object.__setattr__(self, "path", tuple(path))
        if file != SETTINGS and suffix_of(file) not in DATA_FORMATS:
            cause = f"`{key}` is for a JSON, TOML or YAML file, which {file} is not"
            raise InvalidKey(cause, "for a text file, write a `block`", key=key)
        object.__setattr__(self, key, as_data(key, getattr(self, key)))

    def _check_text(self, key: str) -> None:
        file = os.fspath(self.file)
        check_text(key, getattr(self, key))
        if self.path:
            raise InvalidKey(f"`path` means nothing with `{key}`", "leave it out", key="path")
        object.__setattr__(self, "path", ())
        is_json = DATA_FORMATS.get(suffix_of(file)) == "json"
        if file == SETTINGS or (key == "block" and is_json):
            hint = "write a `path`, with an `item` or a `value`"
            raise InvalidKey(f"{file} cannot take a `{key}`", hint, key=key)

    def is_for(self, agent: str) -> bool:
        return not self.agents or agent in self.agents


def _checked_file(given: object) -> str:
    """Return an extra's `file` with forward slashes. Refuse a path that leaves its folder."""
    file = os.fspath(given) if isinstance(given, os.PathLike) else given
    check_text("file", file)
    template = str(file).replace("\\", "/").removeprefix("{project}/")
    if template == SETTINGS:
        return template
    start = next((each for each in (OWN, GIT_HOOKS) if template.startswith(each)), "")
    below = posixpath.normpath(template.removeprefix(start))
    # Windows drops the dots and spaces at a name's end.
    parts = [part.rstrip(". ").lower() for part in below.split("/")]
    if ".git" in parts:
        raise cannot_be("file", file, f'for a git hook, write "{GIT_HOOKS}pre-commit"')
    if "" in parts or ":" in below or re.match(r"~|\{(?!name\})", below) or template.endswith("/"):
        hint = f"name a file: {SETTINGS}, {OWN}NAME, {GIT_HOOKS}NAME, or a path in the project"
        raise cannot_be("file", file, hint)
    return start + below


def checked_replaces(given: object) -> tuple[str | dict[str, Any], ...]:
    """Check and return a tool's `replaces`: exact commands, and tables that name one thing."""
    if not isinstance(given, list | tuple):
        given = [given] if isinstance(given, Mapping) else as_strings("replaces", given)
    checked: list[str | dict[str, Any]] = []
    for each in given:
        if isinstance(each, Mapping):
            with about_key("replaces"):
                checked.append(_checked_table(dict(each)))
        else:
            checked += as_strings("replaces", [each])
    return tuple(checked)


def _checked_table(table: dict[str, Any]) -> dict[str, Any]:
    for key in table:
        check_choice("replaces", key, _REPLACED_KEYS)
    if set(table) not in _REPLACED:
        hint = "write a table for each command, server, block, file or value"
        raise cannot_be("replaces", table, hint)
    if "path" in table:
        extra = Extra(**table)
        return {key: getattr(extra, key) for key in table}
    if "file" in table:
        table["file"] = _checked_file(table["file"])
        if table["file"] == SETTINGS:
            raise cannot_be("file", SETTINGS, "name the commands or the values in it")
    if "block" in table:
        table["block"] = _checked_markers(table["block"])
    for key in ("mcp", "contains", "command"):
        if key in table:
            check_text(key, table[key])
    if "command" in table and not re.search(r"\w", table["command"]):
        raise cannot_be("command", table["command"], "name the program in the pattern")
    return table


def _checked_markers(given: object) -> tuple[str, ...]:
    markers = tuple(marker.strip() for marker in as_strings("block", given))
    if len(markers) != 2 or any("\n" in marker for marker in markers):
        raise cannot_be("block", given, "give it the block's first line and its last")
    return markers
