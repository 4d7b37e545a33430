"""A project's folders and their settings. A file that does not parse reads as empty."""

from __future__ import annotations

import configparser
import fnmatch
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import product
from typing import Any

from hookseal.adapters.disk import Disk
from hookseal.adapters.folders import relative
from hookseal.runtime.process.folders import upward_from
from hookseal.runtime.project.git import all_files, checkout_around, ignored_among

# What is in these is not the project's code.
FOREIGN = ("node_modules", "vendor", "third_party", "testdata", ".venv", "venv")
# These may hold the project's code, but a package in them is only test data.
_TEST_DATA = re.compile(
    r"/(?:_*(?:test[-_]?)?fixtures?_*|test[-_]data|tests?/(?:data|cases|resources|samples))/|\{\{"
)
# A JavaScript package in one of these counts only if it is installed.
_SAMPLES = ("example", "examples", "template", "templates")
# Where a project spells out the commands that it runs.
_SCRIPTS = (
    *(
        "[Mm]akefile",
        "[Jj]ustfile",
        "Rakefile",
        "Taskfile.y*ml",
        "tox.ini",
        "tox.toml",
        "noxfile.py",
    ),
    *(".gitlab-ci.yml", "*lefthook.y*ml", ".lintstagedrc*", "lint-staged.config.*"),
)
_SCRIPTS_BELOW = (
    *((".github/workflows", "*.y*ml"), (".circleci", "config.yml"), (".husky", "pre-*")),
    *product(("script", "scripts"), ("lint*", "check*", "format*")),
)
# The tables of pyproject.toml's `tool` that hold commands.
_TASKS = (("poe", "tasks"), ("pdm", "scripts"), ("hatch", "envs"), ("tox",), ("taskipy", "tasks"))
REQUIREMENTS = (
    *("pyproject.toml", "setup.cfg", "Pipfile", "*requirements*.txt", "package.json", "Gemfile"),
)


def is_below(path: str, folder: str) -> bool:
    """Return whether `path` is inside `folder`. Both are relative to the root, which is ""."""
    return path != folder and (not folder or path.startswith(f"{folder}/"))


def as_table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_strings(value: object) -> list[str]:
    """Return the strings of a setting that is one string or a list."""
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, str)]


class Project:
    """The files that git does not ignore, by their paths from the root."""

    def __init__(self, disk: Disk) -> None:
        self.disk = disk
        self.checkout = checkout_around(disk.project, disk.home)
        self.unreadable: list[str] = []  # the files that were looked at and do not parse
        paths = {relative(file, disk.project) for file in all_files(disk.project, disk.env)}
        paths.update(os.listdir(disk.project))  # at the root, ignored settings count too
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            if path.isprintable() and os.path.isfile(os.path.join(disk.project, path)):
                self._by_name[os.path.basename(path)].append(path.replace(os.sep, "/"))
        self._files: dict[tuple[str, ...], list[str]] = {}
        self._folders: dict[str, Folder] = {}
        self.root = self.folder("")

    def folder(self, path: str) -> Folder:
        if path not in self._folders:
            self._folders[path] = Folder(self, path)
        return self._folders[path]

    def files(self, patterns: Sequence[str]) -> list[str]:
        """Return the files, in any folder, whose name fits one of the patterns."""
        key = tuple(patterns)
        if key not in self._files:
            names = {name for pattern in key for name in fnmatch.filter(self._by_name, pattern)}
            self._files[key] = sorted(path for name in names for path in self._by_name[name])
        return self._files[key]

    def folders_with(self, patterns: Sequence[str]) -> list[Folder]:
        """Return the folders with a file whose name fits one of the patterns, parents first."""
        paths = {posixpath.dirname(file) for file in self.files(patterns)}
        return [self.folder(path) for path in sorted(paths)]


class Folder:
    """One folder of a project, by its path from the root."""

    def __init__(self, project: Project, path: str) -> None:
        self.project = project
        self.path = path
        self._tables: dict[str, dict[str, Any]] = {}

    def full_path(self, name: str) -> str:
        return os.path.join(self.project.disk.project, self.path, name)

    @cached_property
    def is_own(self) -> bool:
        """Whether a package here is the project's own code, and not vendored or test data."""
        parts = self.path.split("/")
        if any(part in FOREIGN for part in parts) or _TEST_DATA.search(f"/{self.path}/"):
            return False
        if any(part in _SAMPLES for part in parts) and self.names("package.json"):
            return os.path.isdir(self.full_path("node_modules"))
        return True

    def upward(self) -> list[Folder]:
        """Return this folder and each folder above it, ending with the root."""
        return [self.project.folder(path) for path in upward_from(self.path)]

    def files_below(self, patterns: Sequence[str]) -> list[str]:
        return [file for file in self.project.files(patterns) if is_below(file, self.path)]

    def names(self, *patterns: str) -> list[str]:
        """Return the names in this folder that fit one of the patterns."""
        return [name for each in patterns for name in fnmatch.filter(self._listing(""), each)]

    def _listing(self, subfolder: str) -> list[str]:
        try:
            return sorted(os.listdir(self.full_path(subfolder)))
        except OSError:
            return []

    def _texts_in(self, subfolder: str, pattern: str) -> list[str]:
        names = fnmatch.filter(self._listing(subfolder), pattern)
        return [self.text(f"{subfolder}/{name}") for name in names]

    def text(self, name: str) -> str:
        text = self.project.disk.text(self.full_path(name))
        return text.removeprefix("\ufeff").replace("\r\n", "\n")

    def table(self, name: str, *keys: str) -> dict[str, Any]:
        """Return the table at these keys of a file, or else an empty table."""
        if name not in self._tables:
            self._tables[name] = self._parse(name)
        found = self._tables[name]
        for key in keys:
            found = as_table(found.get(key))
        return found

    def _parse(self, name: str) -> dict[str, Any]:
        path = self.full_path(name)
        if not os.path.isfile(path) or not os.path.getsize(path):
            return {}
        is_ini = name.endswith((".ini", ".cfg", ".flake8"))
        data = _ini_sections(self.text(name)) if is_ini else self.project.disk.data(path)
        if data is None:
            self.project.unreadable.append(posixpath.join(self.path, name))
        return as_table(data)

    def git_would_list(self, name: str) -> bool:
        """Return whether `git status` would list a new file of this name."""
        checkout = self.project.checkout
        if checkout is None:
            return False
        path = os.path.join(self.project.disk.real_project, self.path, name)
        return ignored_among([path], checkout, self.project.disk.env) == set()

    @cached_property
    def scripts(self) -> str:
        """The text of the folder's Makefile, CI jobs and the like, without comments."""
        texts = [self.text(name) for name in self.names(*_SCRIPTS)]
        texts += map(str, self.table("package.json", "scripts").values())
        for subfolder, pattern in _SCRIPTS_BELOW:
            texts += self._texts_in(subfolder, pattern)
        tables = [self.table("pyproject.toml", "tool", *keys) for keys in _TASKS]
        texts += [
            str(it)
            for table in (*tables, self.table("package.json", "lint-staged"))
            for it in table.values()
        ]
        # A list holds commands, or else the words of one.
        text = re.sub(r"""( [^ "'\n]+)["'], *["']""", r"\1\n", "\n".join(texts))
        text = re.sub(r"""["'], *["']""", " ", text)
        return re.sub(r"(?m)(?:^|\s)#.*", "", text)

    def runs(self, command: str) -> list[list[str]]:
        """Return the words after each use of a command in the Makefile, CI jobs or scripts."""
        uses = re.findall(rf"(?<![\w.-]){command}(?![\w.])([^\n;&|]*)", self.scripts)
        return [use.split() for use in uses]

    def requires(self, package: str) -> bool:
        """Return whether the folder depends on a package whose name fits this regex."""
        for key in ("dependencies", "devDependencies"):
            if any(re.fullmatch(package, name) for name in self.table("package.json", key)):
                return True
        if re.search(rf"""(?m)^ *gem ["']{package}["']""", self._gemfile):
            return True
        return bool(re.search(rf"(?m)(?:^[ \t]*|'){package}(?![\w.-])", self.python_requirements))

    @cached_property
    def _gemfile(self) -> str:
        return self.text("Gemfile")

    @cached_property
    def python_requirements(self) -> str:
        tools = self.table("pyproject.toml", "tool")
        lists: Iterable[object] = [
            self.table("pyproject.toml", "dependency-groups"),
            self.table("pyproject.toml", "project", "optional-dependencies"),
            *(tools.get(tool) for tool in ("poetry", "uv", "pdm")),
            *self.table("setup.cfg", "options.extras_require").values(),
            *map(self.text, self.names("*requirements*.txt", "Pipfile")),
            *self._texts_in("requirements", "*.txt"),
        ]
        return "\n".join(map(str, lists))


def _ini_sections(text: str) -> dict[str, dict[str, str]] | None:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        return None
    return {name: dict(parser[name]) for name in parser.sections()}
