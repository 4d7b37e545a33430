"""A read-only view of the disk, with planned changes laid over it."""

import os
import re
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

from hookseal.adapters.folders import home_folder, is_inside, xdg_folder
from hookseal.adapters.tool import Scope
from hookseal.formats.documents.base import Document
from hookseal.formats.editors.base import Entry
from hookseal.formats.editors.find_values import values_at
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import DATA_FORMATS, open_document, suffix_of
from hookseal.formats.paths import dotted
from hookseal.formats.placements import File, Placement, Value
from hookseal.formats.reconcile import survey
from hookseal.formats.text import MAX_BYTES, check_size, decode, split_bom

# One path's template, or several of which an agent reads one: see `alternatives`.
Templates = str | tuple[str, ...]

_AFTER_DATA_FILE = "|".join(f"(?<={re.escape(suffix)})" for suffix in DATA_FORMATS)


def alternatives(templates: Templates) -> tuple[str, ...]:
    """Each of the templates. A string is split only at a space after a data file's suffix, since
    any other space is part of a path. Nothing in a tuple is split."""
    if not isinstance(templates, str):
        return tuple(templates)
    parts = re.split(rf"(?i)(?:{_AFTER_DATA_FILE})\s+", templates.strip())
    return tuple(part for part in parts if part)


def _parse_any(text: str) -> Document | None:
    """The text in the first format that makes a table or a list of it."""
    for format in ("json", "toml", "yaml"):
        with suppress(HooksealError):
            document = open_document(text, format)
            if isinstance(document.data, dict | list):  # to YAML, any prose is one string
                return document
    return None


def read_bytes(path: str) -> bytes | None:
    """A regular file's bytes, or None if there is no file."""
    try:
        info = os.stat(path)
        if not stat.S_ISREG(info.st_mode):
            raise HooksealError("not a regular file", "move it out of the way")
        check_size(info.st_size)
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise HooksealError(
            f"cannot be read: {error.strerror}", "check its permissions and links"
        ) from None


class Disk:
    """The home and the project that one command works on."""

    def __init__(self, project: str, env: Mapping[str, str]) -> None:
        self.project = project
        self.real_project = os.path.realpath(project)
        self.env = env
        self.home = os.path.abspath(home_folder(env))
        self.planned: dict[str, str | None] = {}
        self.view = cache(partial(View, self))

    def text(self, path: str) -> str:
        """A file's text; empty if it is absent or cannot be read."""
        if self.planned and (real := os.path.realpath(path)) in self.planned:
            return self.planned[real] or ""
        try:
            return decode(read_bytes(path) or b"")
        except HooksealError:
            return ""

    def document(self, path: str) -> Document | None:
        """A config file, parsed; None if it is absent or does not parse."""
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
        """Whether a comment keeps the container at `keys` in the file once it is emptied."""
        document = self.document(path)
        return document is not None and not document.can_prune(keys)

    def data(self, path: str, *keys: str) -> Any:
        """What a config file holds at `keys`; None if that is absent or the file does not parse."""
        document = self.document(path)
        found = None if document is None else document.data
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found

    def values(self, site: Placement) -> list[tuple[str, Any]]:
        """Anyone's values at a site, each after its place in words."""
        found = values_at(self.data(site.file), site) if isinstance(site, Value) else ()
        return [(dotted(located.at), located.value) for located in found]

    def entries(self, sites: Sequence[Placement]) -> list[Entry]:
        """Every tool's entries at `sites`, but for those in a file that does not parse."""
        found = []
        for file in dict.fromkeys(site.file for site in sites):
            with suppress(HooksealError):
                if text := self.text(file):
                    found += survey(text, [site for site in sites if site.file == file])
        return found

    def holds_project(self, folder: object) -> bool:
        absolute = isinstance(folder, str) and os.path.isabs(folder) and "\0" not in folder
        return absolute and is_inside(self.real_project, os.path.realpath(str(folder)))

    def shown(self, path: str) -> str:
        """A path as a person would write it."""
        for folder, start in ((self.project, ""), (self.home, "~" + os.sep)):
            if path.startswith(folder + os.sep) and (start or folder != self.home):
                return start + path[len(folder) + 1 :]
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
        env = self.disk.env
        if word in ("{own}", "{moved}"):
            variable, _, below = self._moved_by.partition("/")
            if not env.get(variable):
                return self.path(self._folder if word == "{own}" else "~")
            moved = env[variable]
            moved = self.disk.home + moved[1:] if moved[:2] in ("~", "~/") else moved
            return os.path.abspath(os.path.join(moved, below))
        if word == "{config}":
            return xdg_folder(env, "XDG_CONFIG_HOME", ".config")
        if word == "{appdata}":
            return (os.name == "nt" and env.get("APPDATA")) or self.path("~/.config")
        return self.disk.home if word == "~" else None

    def exists(self, template: Templates) -> bool:
        return os.path.exists(self.path(template))

    def data(self, template: Templates, *keys: str) -> Any:
        return self.disk.data(self.path(template), *keys)

    def shown(self, template: Templates) -> str:
        return self.disk.shown(self.path(template))

    def first(self, templates: Templates) -> str:
        """Of alternatives, the first that exists, or else the first."""
        choices = alternatives(templates)
        return next(filter(self.exists, choices), choices[0])

    def matching(self, templates: Templates) -> list[str]:
        """The path of each alternative; for every tool, the paths that fit it."""
        return [
            path
            for template in alternatives(templates)
            for path in (
                self.glob(template.replace("{name}", "*"))
                if self.name == "*" and "{name}" in template
                else [self.path(template)]
            )
        ]

    def glob(self, template: str) -> list[str]:
        """The paths that fit a template with one `*` in it."""
        before, _, after = self.path(template.replace("*", "{any}")).partition("{any}")
        (folder, prefix), (suffix, _, below) = os.path.split(before), after.partition(os.sep)
        try:
            names = sorted(os.listdir(folder))
        except OSError:
            return []
        fitting = (name for name in names if name.startswith(prefix) and name.endswith(suffix))
        paths = (os.path.normpath(os.path.join(folder, name, below)) for name in fitting)
        return [path for path in paths if os.path.exists(path)]

    def marked(self, template: str) -> list[str]:
        """The files that fit a pattern and may have a whole-file marker."""
        return [path for path in self.glob(template) if "hookseal:file" in self.disk.text(path)]

    def has_seal(self, file: str, slot: str, format: str | None = None) -> bool:
        """Whether the whole file is this tool's, for this slot."""
        entries = self.disk.entries([File(file, "", format=format)])
        return any(entry.seal[:2] == (self.name, slot) for entry in entries)
