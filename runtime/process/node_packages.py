"""Whether a check failed only because its worktree has no node_modules of its own.

A program can come from the main checkout, but Node looks for an import above the importing file.
What a check then says of the code is false. Linking the folder in would not do: its workspace
packages are the main checkout's sources, and an install in the worktree would change it.
"""

import os
import re

from hookseal.formats.escapes import without_escapes

_NOT_FOUND = (
    r"(?i)(?:cannot|could not|couldn't|unable to|failed to) (?:find|resolve|load)|not found"
)
_QUOTED_PACKAGE = r"""['"`](?:npm i --save-dev )?((?:@[\w.-]+/)?\w[\w.:-]*)[/'"`]"""
_MAX_SEARCHED = 200_000


def package_only_in_main(output: str, folder: str, its_main: str) -> str | None:
    """Return a package that the output misses, and that only the main checkout has installed."""
    names: dict[str, None] = {}
    for line in without_escapes(output[:_MAX_SEARCHED]).splitlines():
        if re.search(_NOT_FOUND, line):
            names.update(dict.fromkeys(re.findall(_QUOTED_PACKAGE, line)))
    for name in names:
        name = name.partition(":")[0]  # node:fs has its types in @types/node
        for package in (name, f"@types/{name}", f"eslint-config-{name}"):
            if _is_installed(package, its_main) and not _is_installed(package, folder):
                return package
    return None


def _is_installed(package: str, folder: str) -> bool:
    while not os.path.isdir(os.path.join(folder, "node_modules", package)):
        above = os.path.dirname(folder)
        if above == folder:
            return False
        folder = above
    return True
