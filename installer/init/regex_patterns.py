"""From the regexes with which mypy and pre-commit leave files out, to a hook's patterns."""

import re
from collections.abc import Iterable

_GROUP = re.compile(r"(?<!\\)\((?:\?:)?((?:\\.|[^()\\])*)\)")
_BRANCH = re.compile(r"(?:\\.|[^|\\])+")
_PIECE = re.compile(r"\[\^/\][*+]|\\[-./_]|[\w./-]")
_WILDCARDS = {"[^/]*": "*", "[^/]+": "?*", ".": "?"}
_MAX_BRANCHES = 200


def patterns_for(regexes: Iterable[str]) -> list[str] | None:
    """Return patterns for the paths that these regexes match, or None if patterns cannot say."""
    patterns = []
    for regex in regexes:
        for branch in _branches(regex.strip()):
            if (pattern := _pattern(branch)) is None:
                return None
            patterns.append(pattern)
    return list(dict.fromkeys(patterns))


def _branches(regex: str) -> list[str]:
    """Return a regex's alternatives, multiplied out. A regex that is too complex stays whole."""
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
    """Return the .gitignore pattern for a regex without alternatives, or None if there is none.

    The regex is searched anywhere in a path from the root. A folder's path ends in a slash.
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
