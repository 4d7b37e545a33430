"""Which files mypy checks, as a hook's patterns: it ignores `exclude` for a file named to it."""

import configparser
import os
import re
from collections.abc import Mapping
from typing import Any

from hookseal.adapters.disk import Disk

_GROUP = re.compile(r"(?<!\\)\((?:\?:)?((?:\\.|[^()\\])*)\)")
_BRANCH = re.compile(r"(?:\\.|[^|\\])+")
_PIECE = re.compile(r"\[\^/\][*+]|\\[-./_]|[\w./-]")
_WILDCARDS = {"[^/]*": "*", "[^/]+": "?*", ".": "?"}
_MAX_BRANCHES = 200


def mypy_settings(disk: Disk) -> Mapping[str, Any] | None:
    """The settings in the first file that mypy would read, or None if there is none."""
    for name in ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"):
        path = os.path.join(disk.project, name)
        if name == "pyproject.toml":
            settings = disk.data(path, "tool", "mypy")
        else:
            settings = _ini_section(disk.text(path))
        if isinstance(settings, Mapping):
            return settings
        if name.endswith(".ini") and os.path.isfile(path):
            return {}
    return None


def names_targets(settings: Mapping[str, Any]) -> bool:
    """Whether `mypy` with no argument knows what to check."""
    return any(settings.get(key) for key in ("files", "packages", "modules"))


def exclusions(settings: Mapping[str, Any]) -> list[str] | None:
    """Patterns for what `mypy .` leaves out, or None if patterns cannot say which files it gets."""
    ignores = str(settings.get("exclude_gitignore")).lower() in ("true", "yes", "on", "1")
    if ignores or names_targets(settings):
        return None
    exclude = settings.get("exclude") or []
    if not isinstance(exclude, list):
        exclude = [exclude]
    patterns = []
    for regex in exclude:
        for branch in _branches(str(regex).strip()):
            if (pattern := _pattern(branch)) is None:
                return None
            patterns.append(pattern)
    return list(dict.fromkeys(patterns))


def _ini_section(text: str) -> dict[str, str] | None:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(text.removeprefix("\ufeff"))
    except configparser.Error:
        return None
    return dict(parser["mypy"]) if parser.has_section("mypy") else None


def _branches(regex: str) -> list[str]:
    """The alternatives of a regex, multiplied out. A group that cannot be keeps its brackets."""
    if regex.startswith("(?x)"):
        regex = re.sub(r"#.*|\s", "", regex[4:])
    if re.search(r"\)[*+?{]|\(\?(?!:)", regex):
        return [regex]
    done: list[str] = []
    waiting = [regex]
    while waiting:
        if len(done) + len(waiting) > _MAX_BRANCHES:
            return [regex]
        text = waiting.pop(0)
        if group := _GROUP.search(text):
            before, after = text[: group.start()], text[group.end() :]
            waiting += [before + choice + after for choice in group[1].split("|")]
        else:
            done += _BRANCH.findall(text)
    return done


def _pattern(regex: str) -> str | None:
    """The .gitignore pattern for a regex with no alternatives, or None if there is none.

    mypy searches anywhere in a path from the root, where a folder's path ends in a slash.
    """
    body = regex.removeprefix("^").removesuffix("$")
    rooted = regex.startswith("^") and not body.startswith(".*")
    closed = regex.endswith("$") and not body.endswith(".*")
    body = body.removeprefix(".*").removesuffix(".*")
    pieces = _PIECE.findall(body)
    if not body or "".join(pieces) != body:
        return None
    glob = "".join(_WILDCARDS.get(piece, piece[-1]) for piece in pieces)
    if not closed and not glob.endswith(("/", "*")):
        glob += "*"
    if closed and not glob.endswith(("/", ".py", ".pyi", "?py")):
        return None  # as a pattern it would match a folder too, which the regex does not
    if rooted:
        return f"/{glob}"
    if glob.startswith("/"):
        return f"*/**{glob}"
    return f"**/*{glob.lstrip('*')}"
