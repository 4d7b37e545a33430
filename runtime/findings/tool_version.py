"""The version of a tool that has hookseal built in, which its installed commands do not hold."""

import re


def version_of(name: str) -> str:
    """Return the version of the tool with this name, or "" if it is not installed here.

    The tool is a package that requires hookseal, and has that name or a program of that name.
    """
    from importlib import metadata  # takes as long as the rest of a clean run

    try:
        programs = metadata.entry_points(name=name)
        packages = [*metadata.distributions(name=name), *(each.dist for each in programs)]
        for package in filter(None, packages):
            if any(map(_is_hookseal, package.requires or ())):
                return package.version or ""
    except (OSError, TypeError, ValueError):  # some package's metadata is damaged
        pass
    return ""


def _is_hookseal(requirement: str) -> bool:
    return re.match(r"(?i)hookseal(?![\w.-])", requirement) is not None
