"""Every path that a tool's input names, whatever the tool: for guards, which must miss none."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hookseal.adapters.payload import decoded, is_usable_text

# Parts of the names of keys, in lower case.
_PATH_KEYS = ("path", "file", "dir", "folder", "source", "src", "dest", "target", "glob", "include")
_TEXT_KEYS = (
    *("content", "text", "str", "body", "message", "query", "pattern", "prompt", "description"),
    *("new_source", "title", "regex", "exclude", "ignore"),
)
_LONGEST_PATH = 4096
_MAX_DEPTH = 8
_PATCH_HEADER = (
    r"(?m)^[ \t]*\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)"
    r"|^--- \"?(?:a/)?([^\t\n\"]+).*\n\+\+\+ \"?(?:b/)?([^\t\n\"]+)"
    r"|^(?:rename|copy) (?:from|to) \"?([^\n\"]+)"
    r"|^diff --git a/(\S+) b/(\S+)"
)


def paths_in_input(given: object, takes_any_key: bool) -> list[str]:
    """Return every path in a tool's input.

    `takes_any_key` is for a tool whose keys we do not know, such as an MCP server's.
    """
    paths = []
    for key, text in _texts(given, "", 0):
        if "\n" in text or len(text) > _LONGEST_PATH:
            if not _has_any(key, _TEXT_KEYS) or "patch" in key:
                paths += paths_in_patch(text)
        elif text.startswith("file://"):
            paths.append(_path_of_address(text))
        elif _is_path(key, text, takes_any_key):
            paths.append(text)
    return paths


def paths_in_patch(patch: str) -> list[str]:
    """Return the old and new path of each change, in `apply_patch`'s format or a unified diff."""
    names = [name.strip() for header in re.findall(_PATCH_HEADER, patch) for name in header]
    return [name for name in names if is_usable_text(name) and name != "/dev/null"]


def _texts(value: object, key: str, depth: int) -> Iterator[tuple[str, str]]:
    """Yield each string in a value, with the nearest key above it."""
    if key in ("arguments", "args"):  # a tool that passes a call on may hold it as JSON
        value = decoded(value)
    if is_usable_text(value):
        yield key, value
    elif isinstance(value, dict) and depth < _MAX_DEPTH:
        for inner_key, inner in value.items():
            yield from _texts(inner, str(inner_key).lower(), depth + 1)
    elif isinstance(value, list) and depth < _MAX_DEPTH:
        for inner in value:
            yield from _texts(inner, key, depth + 1)


def _is_path(key: str, text: str, takes_any_key: bool) -> bool:
    if key.endswith(("path", "paths", "file_pattern", "include_pattern", "includepattern")):
        return not _has_any(key, ("exclude", "ignore"))
    if _has_any(key, _TEXT_KEYS) or "://" in text:
        return False
    if _has_any(key, _PATH_KEYS):
        return True
    return takes_any_key and " " not in text and ("." in text or "/" in text)


def _has_any(key: str, parts: tuple[str, ...]) -> bool:
    return any(part in key for part in parts)


def _path_of_address(address: str) -> str:
    from urllib.parse import unquote, urlsplit

    path = unquote(urlsplit(address).path).replace("\0", "")
    return path[1:] if re.match(r"/[A-Za-z]:", path) else path
