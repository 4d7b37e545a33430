"""The scratch folder: asking what a check makes of some files with other content.

The folder holds those files and the small files above them, and no link. In a copy of the whole
project, or in one that links to it, real tools write into the real project.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

from hookseal.adapters.calls import Call
from hookseal.adapters.folders import is_inside
from hookseal.adapters.worktrees import repository_of
from hookseal.formats.shell_text import Word
from hookseal.runtime.arguments import PROJECT, Check
from hookseal.runtime.process.child import ProcessResult
from hookseal.runtime.process.command import with_commands_edited
from hookseal.runtime.process.runner import run_processes
from hookseal.runtime.project.git import LOCATION_VARIABLES, checkout_of
from hookseal.runtime.request import Job

MAX_SETTINGS_BYTES = 256 * 1024
MAX_FILES_FROM_A_FOLDER = 500
_MAX_MENTIONED = 50
# Files in which a command such as `npm run lint` or `make lint` finds what to run.
_TASK_FILES = ("package.json", "Makefile", "justfile", "Taskfile.yml")
_PATH_IN_TEXT = r"(?<![\w.-])\w[\w.-]{0,99}(?:/[\w.-]{1,100}){1,8}"
_ENVIRONMENTS = (".venv", "venv", "node_modules")
_SETTINGS_SUFFIXES = (".cfg", ".ini", ".json", ".jsonc", ".mod", ".toml", ".yaml", ".yml")


@contextmanager
def scratch_folder(
    project: str, contents: Mapping[str, bytes | None], env: Mapping[str, str]
) -> Iterator[Scratch]:
    """Make a scratch folder in which these files of the project have this content, or none.

    It lies in the git directory, where Node finds `node_modules` by looking upward and no
    check of the real project looks. Raises OSError.
    """
    checkout = checkout_of(project, env)
    root = checkout.root if checkout else project
    parent = (repository_of(root) or None) if checkout else None
    with tempfile.TemporaryDirectory(
        prefix="hookseal-", dir=parent, ignore_cleanup_errors=True
    ) as top:
        scratch = Scratch(root, os.path.join(top, os.path.basename(root) or "project"), contents)
        os.makedirs(scratch.path_of(project))
        for file, content in contents.items():
            scratch.add(file, content)
        yield scratch


class Scratch:
    """A scratch folder that stands for the directory `root`. Its methods take real paths."""

    def __init__(self, root: str, folder: str, given: Container[str] = ()) -> None:
        self.root = root
        self._given = given  # the files that get another content than their present one
        self.folder = folder
        self._filled: set[str] = set()  # the real directories whose small files it has

    def path_of(self, path: str) -> str:
        """Return the path in the scratch folder that stands for a real one."""
        return self.folder + path[len(self.root) :] if is_inside(path, self.root) else path

    def add(self, file: str, content: bytes | None) -> None:
        """Write or remove a file, and copy the small files in each directory above it."""
        if not is_inside(file, self.root):
            return
        self._fill(os.path.dirname(file))
        if content is None:
            return
        with open(self.path_of(file), "wb") as copy:
            copy.write(content)
        with suppress(OSError):
            shutil.copymode(file, self.path_of(file))

    def run(self, job: Job) -> list[ProcessResult]:
        """Run a job here, on the files that are here. The output names the real project."""
        check, call = job.check, job.call
        start = os.path.join(call.project, check.cwd)
        for name in _TASK_FILES:
            self._bring_mentioned(os.path.join(start, name), start)
        request = job.request._replace(
            call=self._call_here(call), env=self._env_here(job), programs_from=call.project
        )
        check = with_commands_edited(check, lambda words: self._words_here(words, check, call))
        return [
            process._replace(
                stdout=_moved(process.stdout, self.folder, self.root),
                stderr=_moved(process.stderr, self.folder, self.root),
            )
            for process in run_processes(job._replace(request=request, check=check))
        ]

    def _here(self, text: str) -> str:
        return _moved(text, self.root, self.folder)

    def _fill(self, folder: str) -> None:
        if folder in self._filled:
            return
        if folder != self.root:
            self._fill(os.path.dirname(folder))
        self._filled.add(folder)
        os.makedirs(self.path_of(folder), exist_ok=True)
        for file in _small_files_in(folder):
            with suppress(OSError):
                if file not in self._given:
                    shutil.copy(file, self.path_of(file))  # which copies a link's target

    def _bring_mentioned(self, script: str, start: str, depth: int = 2) -> None:
        """Copy the project's files that a script mentions by a path from `start`, and so on."""
        if not depth or not _is_small_file(script):
            return
        with open(script, encoding="utf-8", errors="replace") as stream:
            names = dict.fromkeys(re.findall(_PATH_IN_TEXT, stream.read()))
        paths = [os.path.normpath(os.path.join(start, name)) for name in names]
        for path in list(filter(os.path.isfile, paths))[:_MAX_MENTIONED]:
            if is_inside(path, self.root) and not _is_in_environment(path, self.root):
                self._fill(os.path.dirname(path))
                self._bring_mentioned(path, start, depth - 1)

    def _env_here(self, job: Job) -> dict[str, str]:
        """Return the job's environment, with the variables that name the project pointing here."""
        call, given = job.call, job.request.env
        env = {name: value for name, value in given.items() if name not in LOCATION_VARIABLES}
        for name in ("PWD", "HOOKSEAL_PROJECT_DIR", *_named_in(env, (call.project, self.root))):
            if name in env:
                env[name] = self.path_of(env[name])
        env["UV_NO_SYNC"] = "1"  # or `uv run` would install this folder as the project
        return env

    def _call_here(self, call: Call) -> Call:
        files = [self.path_of(file) for file in call.files]
        return call._replace(
            project=self.path_of(call.project),
            cwd=self.path_of(call.cwd),
            files=tuple(filter(os.path.exists, files)),
            content=None,
            raw=json.loads(self._here(json.dumps(call.raw))),
        )

    def _words_here(self, words: list[Word], check: Check, call: Call) -> list[Word]:
        """Bring the scripts that a command names here, and leave installed programs where they are.

        A script often finds the project by its own path, so it must not run from the real one.
        """
        changed = []
        for word in words:
            named = word.text.replace(PROJECT, call.project)
            path = os.path.normpath(os.path.join(call.project, check.cwd, named))
            is_project_file = is_inside(path, self.root) and os.path.isfile(path)
            if is_project_file and _is_installed_program(path, self.root):
                word = Word(path, shlex.quote(path))
            else:
                if is_project_file:
                    self._fill(os.path.dirname(path))
                    self._bring_mentioned(path, os.path.join(call.project, check.cwd))
                word = word._replace(text=self._here(word.text), source=self._here(word.source))
            changed.append(word)
        return changed


def _small_files_in(folder: str) -> list[str]:
    """Return a directory's small files. Of very many, those that look like settings come first."""
    try:
        names = sorted(os.listdir(folder), key=lambda name: (not may_be_settings(name), name))
    except OSError:
        return []
    paths = [os.path.join(folder, name) for name in names if name != ".git"]
    return list(filter(_is_small_file, paths[:MAX_FILES_FROM_A_FOLDER]))


def may_be_settings(name: str) -> bool:
    return name.startswith((".", "_")) or "config" in name or name.endswith(_SETTINGS_SUFFIXES)


def _is_small_file(path: str) -> bool:
    try:
        return os.path.isfile(path) and os.path.getsize(path) <= MAX_SETTINGS_BYTES
    except OSError:
        return False


def _is_installed_program(path: str, root: str) -> bool:
    """Return whether a file is an executable that needs its own surroundings, or is too large."""
    is_in_environment = _is_in_environment(path, root)
    return os.access(path, os.X_OK) and (is_in_environment or not _is_small_file(path))


def _is_in_environment(path: str, root: str) -> bool:
    return not set(os.path.dirname(path[len(root) :]).split(os.sep)).isdisjoint(_ENVIRONMENTS)


def _named_in(env: Mapping[str, str], folders: Iterable[str]) -> list[str]:
    """Return the variables, such as CLAUDE_PROJECT_DIR, whose value is one of these directories."""
    return [name for name, value in env.items() if value in folders and name != "HOME"]


def _moved(text: str, old: str, new: str) -> str:
    """Replace a directory's path in a text, also as JSON spells it."""
    old_in_json, new_in_json = (json.dumps(each)[1:-1] for each in (old, new))
    return new_in_json.join(part.replace(old, new) for part in text.split(old_in_json))
