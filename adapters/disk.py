"""Reading config files, and filling in an agent's path templates.

Nothing here writes to the disk. A dry run records the text that it would write in `Disk.planned`,
and later reads get that text in place of the file's.
"""

import os
import re
import stat
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeVar, cast

from hookseal.adapters.folders import home_folder, is_inside, xdg_folder
from hookseal.adapters.tool import Scope
from hookseal.formats.conflicts import sides_of
from hookseal.formats.documents.base import Document
from hookseal.formats.editors.find_values import values_at
from hookseal.formats.entries import Entry
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import DATA_FORMATS, open_document, suffix_of
from hookseal.formats.paths import dotted
from hookseal.formats.placements import File, Placement, TextFormat, Value
from hookseal.formats.reconcile import survey
from hookseal.formats.text import MAX_BYTES, check_size, decode, split_bom

# One path's template, or several of which an agent reads one: see `alternatives`.
Templates = str | tuple[str, ...]
T = TypeVar("T")

_AFTER_DATA_FILE = "|".join(f"(?<={re.escape(suffix)})" for suffix in DATA_FORMATS)


def alternatives(templates: Templates) -> tuple[str, ...]:
    """Split `Templates` into single templates.

    A string is split only at a space after a data file's suffix, since any other space is part of
    a path. Nothing in a tuple is split.
    """
    if not isinstance(templates, str):
        return tuple(templates)
    if len(templates.split()) == 1:
        return (templates.strip(),)
    parts = re.split(rf"(?i)(?:{_AFTER_DATA_FILE})\s+", templates.strip())
    return tuple(part for part in parts if part)


def _parse_any(text: str) -> Document | None:
    """Parse text in the first format that makes a table or a list of it."""
    for format in ("json", "toml", "yaml"):
        with suppress(HooksealError):
            document = open_document(text, format)
            if isinstance(document.data, dict | list):  # to YAML, any prose is one string
                return document
    return None


def read_bytes(path: str) -> bytes | None:
    """Return a regular file's bytes, or None if there is no file."""
    try:
        info = os.stat(path)
        if not stat.S_ISREG(info.st_mode):
            raise HooksealError("not a regular file", "move it out of the way")
        check_size(info.st_size)
        with open(path, "rb") as file:
            # Asking for the limit at once would set aside that much memory for every file.
            raw = file.read(info.st_size + 1)
            if len(raw) > info.st_size:  # it has grown since
                raw += file.read(MAX_BYTES + 1 - len(raw))
            return raw
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise HooksealError(
            f"cannot be read: {error.strerror}", "check its permissions and links"
        ) from None


class Disk:
    """The files in the home directory and the project that one command works on.

    It never writes a file, but what it reads is not always what is on disk: a dry run puts the
    text that it would write in `planned`, by real path, with None for a file that it would delete.
    `text`, and every method that parses a file, sees that text. Checks for existence and directory
    listings see only the real disk.
    """

    def __init__(self, project: str, env: Mapping[str, str]) -> None:
        self.project = project
        self.real_project = os.path.realpath(project)
        self.env = env
        self.home = os.path.abspath(home_folder(env))
        self.planned: dict[str, str | None] = {}
        # An install with a definition can end a merge, so it plans with one side of a conflict.
        self.takes_sides = False
        self.view = cache(partial(View, self))
        self._results: dict[object, Any] = {}

    def once(self, read: Callable[["Disk"], T]) -> T:
        """Return `read(self)`, which is called only once. This is for slow questions to git."""
        if read not in self._results:
            self._results[read] = read(self)
        return cast(T, self._results[read])

    def text(self, path: str) -> str:
        """Return a file's text, or the text planned for it; "" if it is absent or unreadable."""
        if self.planned:
            real = os.path.realpath(path)
            if real in self.planned:
                return self.planned[real] or ""
        try:
            return self.as_planned_with(decode(read_bytes(path) or b"", "surrogateescape"))
        except HooksealError:
            return ""

    def as_planned_with(self, text: str) -> str:
        sides = sides_of(text) if self.takes_sides else None
        return sides[0] if sides else text

    def document(self, path: str) -> Document | None:
        """Return a parsed config file, or None if it is absent or does not parse."""
        text = split_bom(self.text(path))[1]
        if not text:
            return None
        format = DATA_FORMATS.get(suffix_of(path))
        if not format:
            return _parse_any(text)
        try:
            return open_document(text, format)
        except HooksealError:
            return None

    def has_comment_in(self, path: str, *keys: str) -> bool:
        """Return whether a comment would keep the container at `keys` once it is emptied."""
        document = self.document(path)
        return document is not None and not document.can_prune(keys)

    def data(self, path: str, *keys: str) -> Any:
        """Return a config file's value at `keys`; None if absent or if the file does not parse."""
        document = self.document(path)
        if document is None:
            return None
        found = document.data
        for key in keys:
            if not isinstance(found, dict):
                return None
            found = found.get(key)
        return found

    def values(self, site: Placement) -> list[tuple[str, Any]]:
        """Return every value at a site, sealed or not, with its dotted path."""
        if not isinstance(site, Value):
            return []
        found = values_at(self.data(site.file), site)
        return [(dotted(located.at), located.value) for located in found]

    def entries(self, sites: Sequence[Placement]) -> list[Entry]:
        """Return every tool's entries at `sites`. A file that does not parse has none."""
        found = []
        for file in dict.fromkeys(site.file for site in sites):
            with suppress(HooksealError):
                if text := self.text(file):
                    found += survey(text, [site for site in sites if site.file == file])
        return found

    def holds_project(self, folder: object) -> bool:
        """Return whether `folder` is the absolute path of the project or of a folder above it."""
        if not isinstance(folder, str) or "\0" in folder or not os.path.isabs(folder):
            return False
        return is_inside(self.real_project, os.path.realpath(folder))

    def shown(self, path: str) -> str:
        """Return a path for a message: from the project or from `~`, if it is below either."""
        if self.project != self.home and path.startswith(self.project + os.sep):
            return path.removeprefix(self.project + os.sep)
        if path.startswith(self.home + os.sep):
            return "~" + path.removeprefix(self.home)
        return path


class View:
    """The disk as one agent sees it, for one tool (or `*`, every tool) at one scope."""

    def __init__(self, disk: Disk, name: str, scope: Scope, folder: str, moved_by: str) -> None:
        self.disk = disk
        self.name = name
        self.scope = scope
        self._folder = folder
        self._moved_by = moved_by
        self._paths: dict[str, str] = {}

    def path(self, template: Templates) -> str:
        """Fill in a path, which may hold the tool's `{name}`.

        It starts at the project, `~`, `{config}`, `{appdata}` (`{config}` but on Windows), `{own}`
        (the agent's folder) or `{moved}` (that folder if a variable moved it, else `~`).
        A tuple of alternatives stands for its `first`.
        """
        if not isinstance(template, str):
            template = self.first(template)
        if template not in self._paths:
            start, _, rest = template.partition("/")
            base = self._start(start)
            if base is None:
                base, rest = self.disk.project, template
            path = os.path.join(base, rest.replace("{name}", self.name))
            self._paths[template] = os.path.normpath(path)
        return self._paths[template]

    def _start(self, word: str) -> str | None:
        """Return the folder that a template's first part stands for; None for an ordinary name."""
        env = self.disk.env
        if word == "~":
            return self.disk.home
        if word == "{own}":
            return self._moved_folder() or self.path(self._folder)
        if word == "{moved}":
            return self._moved_folder() or self.path("~")
        if word == "{config}":
            return xdg_folder(env, "XDG_CONFIG_HOME", ".config")
        if word == "{appdata}":
            if os.name == "nt" and env.get("APPDATA"):
                return env["APPDATA"]
            return self.path("~/.config")
        return None

    def _moved_folder(self) -> str | None:
        """Return the agent's folder, if its environment variable is set."""
        variable, _, below = self._moved_by.partition("/")
        moved = self.disk.env.get(variable)
        if not moved:
            return None
        if moved == "~" or moved.startswith("~/"):
            moved = self.disk.home + moved[1:]
        return os.path.abspath(os.path.join(moved, below))

    def exists(self, template: Templates) -> bool:
        return os.path.exists(self.path(template))

    def data(self, template: Templates, *keys: str) -> Any:
        """Return a config file's value at `keys`; None if absent or if the file does not parse."""
        return self.disk.data(self.path(template), *keys)

    def shown(self, template: Templates) -> str:
        """Return a template's path, shortened for a message."""
        return self.disk.shown(self.path(template))

    def first(self, templates: Templates) -> str:
        """Return the first of the alternatives that exists, or else the first."""
        choices = alternatives(templates)
        return next(filter(self.exists, choices), choices[0])

    def matching(self, templates: Templates) -> list[str]:
        """Return each alternative's path. In the view for every tool, `{name}` is any name."""
        paths = []
        for template in alternatives(templates):
            if self.name == "*" and "{name}" in template:
                paths += self.glob(template.replace("{name}", "*"))
            else:
                paths.append(self.path(template))
        return paths

    def glob(self, template: str) -> list[str]:
        """Return the existing paths that fit a template with one `*` in it."""
        # The project's own path may hold a `*`, so the wildcard is spelt another way.
        pattern = self.path(template.replace("*", "{any}"))
        before, _, after = pattern.partition("{any}")
        folder, prefix = os.path.split(before)
        suffix, _, below = after.partition(os.sep)
        try:
            names = sorted(os.listdir(folder))
        except OSError:
            return []
        paths = []
        for name in names:
            if name.startswith(prefix) and name.endswith(suffix):
                path = os.path.normpath(os.path.join(folder, name, below))
                if os.path.exists(path):
                    paths.append(path)
        return paths

    def marked(self, template: str) -> list[str]:
        """Return the files that fit a pattern and may have a whole-file marker."""
        return [path for path in self.glob(template) if "hookseal:file" in self.disk.text(path)]

    def has_seal(self, file: str, slot: str, format: TextFormat | None = None) -> bool:
        """Return whether the whole file is this tool's, for this slot."""
        entries = self.disk.entries([File(file, "", format=format)])
        return any(entry.seal[:2] == (self.name, slot) for entry in entries)
