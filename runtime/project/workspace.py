"""Which of a project's packages depend on the ones that have changed."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

_DEPENDENCY_TABLE = re.compile(r"(?i).*dependenc(?:ies|y-groups)")
_REQUIREMENT = re.compile(r"[\w.-]+")


class _Package(NamedTuple):
    name: str
    needs: set[str]  # by name, or by folder


def files_of_dependents(changed: Iterable[str], files: Sequence[str]) -> list[str]:
    """Return those of `files` whose package needs a changed one, even through others."""
    changed = list(changed)
    below: set[str] = set()
    for manifest, read in _READERS.items():
        ending = os.sep + manifest
        folders = {os.path.dirname(file) for file in files if file.endswith(ending)}
        starts = {_nearest(file, folders) for file in changed} & folders
        if starts and len(folders) > 1:
            packages = {each: _package_in(os.path.join(each, manifest), read) for each in folders}
            dependents = _dependents(starts, packages)
            below.update(file for file in files if _nearest(file, folders) in dependents)
    return sorted(below)


def _nearest(file: str, folders: set[str]) -> str:
    """Return the nearest of the folders that is above a file, or else the top of its path."""
    folder = os.path.dirname(file)
    while folder not in folders and (above := os.path.dirname(folder)) != folder:
        folder = above
    return folder


def _dependents(starts: set[str], packages: dict[str, _Package]) -> set[str]:
    found: set[str] = set()
    names = starts | {packages[folder].name for folder in starts}
    while more := {
        it for it in packages.keys() - found if not names.isdisjoint(packages[it].needs)
    }:
        found |= more
        names = more | {packages[folder].name for folder in more}
    return found


def _package_in(manifest: str, read: Callable[[str], _Package]) -> _Package:
    """Read a package's manifest. One that is broken says nothing."""
    try:
        with open(manifest, encoding="utf-8-sig") as file:
            name, needs = read(file.read())
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return _Package("", set())
    links = (os.path.join(manifest, "..", each[2:]) for each in needs if each.startswith("./"))
    return _Package(name, needs | set(map(os.path.normpath, links)))


def _of_node(text: str) -> _Package:
    data = json.loads(text)
    needs = set()
    for table in _dependency_tables(data):
        for name, source in table.items() if isinstance(table, dict) else ():
            alias = re.fullmatch(r"(?:workspace|npm):(@?[^@]+)@.*", str(source))
            link = re.fullmatch(r"(?:(?:link|file|portal):|workspace:(?=\.))(.+)", str(source))
            needs.add(f"./{link[1]}" if link else alias[1] if alias else name)
    return _Package(str(data.get("name", "")), needs)


def _of_python(text: str) -> _Package:
    data = tomllib.loads(text)
    project = data.get("project") or data["tool"]["poetry"]
    needs: list[Any] = []
    for table in _dependency_tables(data):
        groups = table.values() if isinstance(table, dict) else ()
        needs += [*table, *(each for it in groups if isinstance(it, list) for each in it)]
    names = (_REQUIREMENT.match(each) for each in needs if isinstance(each, str))
    return _Package(_normalised(project["name"]), {_normalised(name[0]) for name in names if name})


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _of_rust(text: str) -> _Package:
    data = tomllib.loads(text)
    needs = {
        source.get("package", name) if isinstance(source, dict) else name
        for table in _dependency_tables({**data, "workspace": None})
        for name, source in table.items()
    }
    return _Package(data["package"]["name"], needs)


def _of_go(text: str) -> _Package:
    name = re.findall(r"(?m)^module\s+(\S+)", text)[0]
    return _Package(name, set(re.findall(r"(?m)^(?:require)?\s+(\S+)\s+v\d", text)))


def _dependency_tables(data: dict[str, Any]) -> Iterator[Any]:
    """Yield each table or list, at any depth, whose key says that it has dependencies."""
    for key, value in data.items():
        if _DEPENDENCY_TABLE.fullmatch(key) and isinstance(value, dict | list):
            yield value
        elif isinstance(value, dict):
            yield from _dependency_tables(value)


_READERS = {
    "package.json": _of_node,
    "pyproject.toml": _of_python,
    "Cargo.toml": _of_rust,
    "go.mod": _of_go,
}
