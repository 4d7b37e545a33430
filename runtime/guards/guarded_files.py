"""Which guarded files a call would open: by a tool's input, a shell command, or a search."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence

from hookseal.adapters.calls import EDITS
from hookseal.adapters.commands_run import Folder, Run
from hookseal.adapters.folders import home_folder, native_path, relative
from hookseal.adapters.payload import decoded
from hookseal.formats.light_typing import TYPE_CHECKING
from hookseal.formats.shell_text import Command, Word
from hookseal.runtime.arguments import Check
from hookseal.runtime.guards import file_uses
from hookseal.runtime.guards.file_uses import BOTH, READS, WRITES, Use
from hookseal.runtime.guards.guarded_names import GuardedNames
from hookseal.runtime.guards.runs import commands_of
from hookseal.runtime.guards.words import UnknownError, expanded
from hookseal.runtime.request import Request

if TYPE_CHECKING:
    from hookseal.runtime.guards.searches import Search

_MAX_FILES = 200
_MAX_WORDS = 1000  # of a command; after those, only the words that may matter are read
# What a hook with each of these `tools` keeps a shell command from doing to its files.
_ACCESS_OF_KIND = {"file_read": READS, "search": READS, "shell": BOTH} | dict.fromkeys(
    EDITS, WRITES
)
# Beside the guard's own signs, a statement of a very long script matters if it has one of these.
_MAY_REACH_ANY_FILE = ("*", "?", "{", "[", "grep ", "rg ", "find ")


def files_of_guard(check: Check, request: Request) -> GuardedFiles:
    """Return the files that the call would open, and that the check's patterns cover."""
    project, home = request.call.project, home_folder(request.env)
    names = GuardedNames(check.files or ("*",), check.exclude, project, home)
    access = 0
    for kind in check.tools:
        access |= _ACCESS_OF_KIND.get(kind, 0)
    return GuardedFiles(request, names, access or BOTH)


def _thinned(run: Run, about: Sequence[str]) -> Run:
    """Return a very long command with only those of its later words that have one of `about`."""
    words = run.command.words
    if len(words) <= _MAX_WORDS:
        return run
    import re

    matters = re.compile("|".join(map(re.escape, about))).search
    later = [word for word in words[_MAX_WORDS:-1] if matters(word.text)]
    command = run.command._replace(words=[*words[:_MAX_WORDS], *later, words[-1]])
    return run._replace(command=command, written=command)


class GuardedFiles:
    """The guarded files that one call would open. `access` is what counts in a shell command."""

    def __init__(self, request: Request, names: GuardedNames, access: int) -> None:
        self._request, self._names, self._access = request, names, access
        self._seen: set[str] = set()
        self.files: list[str] = []
        self.advice = ""  # for a search: why it is stopped, and how to leave the files out

        call = request.call
        given = decoded(request.agent.field(call.raw, "input"))
        for file in call.files:
            self._add(file)
        if call.command is not None:
            self._add_script(call.command, is_code=isinstance(given, dict) and "code" in given)
        if call.tool not in ("shell", "subagent"):
            self._add_input(given)

    def _add(self, path: str) -> None:
        if path not in self._seen and len(self.files) < _MAX_FILES:
            self._seen.add(path)
            if self._names.fit(path):
                self.files.append(path)

    def _add_name(self, name: str, folder: str, is_certain: bool = True) -> None:
        path = os.path.join(folder, native_path(name))
        # A bare word, as in `kubectl get secrets`, is a path only if there is such a file.
        if not (is_certain or "." in name or "/" in name or os.path.lexists(path)):
            return
        self._add(os.path.normpath(path))
        if "*" in name and (plain := os.path.basename(name).replace("*", "")):
            self._add(os.path.normpath(os.path.join(os.path.dirname(path), plain)))  # `.env*`
        if ".." in name:  # which after a link leads somewhere else
            self._add(os.path.realpath(path))

    def _as_run(self) -> Run:
        """Return a command without words, in which to expand the names that a tool is given."""
        return Run(Command([]), Folder(self._request.call.folder), self._names.home, Command([]))

    # The agent's own tools

    def _add_input(self, given: object) -> None:
        from hookseal.adapters.named_paths import paths_in_input

        kind, run = self._request.call.tool, self._as_run()
        for name in paths_in_input(given, takes_any_key=kind in ("mcp", "unknown")):
            if not name.startswith("!"):
                self._add_name(run.resolved(Word(name, name)) or name, run.folder.path)
            if kind == "file_read" and "*" in name:  # a tool that reads all the files of a glob
                self._add_glob(name)
        if kind == "search" and isinstance(given, Mapping) and not self.files:
            from hookseal.runtime.guards.searches import search_of_tool

            self._add_search(search_of_tool(self._request, given))

    def _add_glob(self, glob: str) -> None:
        from hookseal.runtime.guards.searches import Search

        search = Search([self._request.call.cwd], None, "fixed", False, globs=[glob])
        skips_ignored = self._request.agent.search_skips_ignored
        self._add_search(search._replace(skips_ignored=skips_ignored, how_to_exclude="name files"))

    # The shell

    def _add_script(self, script: str, is_code: bool) -> None:
        about = (*self._names.signs, *_MAY_REACH_ANY_FILE)
        for run in (_thinned(each, about) for each in commands_of(self._request, about)):
            self._add_uses(run, file_uses.uses_of(run))
            if file_uses.name_of(run) in file_uses.SEARCH_PROGRAMS:
                self._add_search_command(run)
            elif run.takes_names or run.program == "find":
                self._add_found(run)
            if file_uses.name_of(run) in ("apply_patch", "git apply", "patch"):
                self._add_patch(run)
        if is_code:  # a tool that runs Python or JavaScript
            self._add_uses(self._as_run(), file_uses.uses_in_code(script))

    def _add_uses(self, run: Run, uses: Iterable[Use]) -> None:
        for word, access, is_certain in uses:
            if access & self._access:
                for name in expanded(run, word):
                    self._add_name(name, run.folder.path, is_certain)

    def _add_patch(self, run: Run) -> None:
        from hookseal.adapters.named_paths import paths_in_patch

        patch = "\n".join([run.command.here_document, *run.texts])
        for name in paths_in_patch(patch) if self._access & WRITES else ():
            self._add_name(name, run.folder.path)

    def _add_found(self, run: Run) -> None:
        """Add the files that `find` deletes, or gives to a command or to a substitution."""
        access = file_uses.access_of(run)
        if run.program == "find":
            access = WRITES * ("-delete" in run.texts) | READS * run.command.is_nested
        if access & self._access:
            for path in filter(self._names.has_sign, self._found_for(run)):
                self._add(path)

    def _found_for(self, run: Run) -> list[str]:
        """Return the files of a `find`, or of the one behind a command. Failing that, its words."""
        from hookseal.runtime.guards.find import find_behind, found_files

        find = run if run.program == "find" else find_behind(run)
        try:
            return found_files(find, self._request.env) if find else []
        except UnknownError:
            assert find
            return [os.path.normpath(find.path_of(text.replace("*", ""))) for text in find.texts]

    def _add_search_command(self, run: Run) -> None:
        if not self._access & READS:
            return
        from hookseal.runtime.guards.searches import search_of_command

        search, named = search_of_command(run)
        for word in named:  # a wildcard's files count only if the search would print from them
            self._add_name(run.resolved(word) or word.text, run.folder.path, is_certain=False)
        if search and run.takes_names:
            search = search._replace(paths=[*search.paths, *self._found_for(run)])
        if not self.files:
            self._add_search(search)

    def _add_search(self, search: Search | None) -> None:
        names, project = self._names, self._request.call.project
        if search is None or not any(os.path.isdir(p) or names.has_sign(p) for p in search.paths):
            return
        from hookseal.runtime.guards.search_results import files_shown

        try:
            shown = files_shown(
                search, lambda p: names.has_sign(p) and names.fit(p), self._request.env
            )
        except UnknownError:
            self.files += search.paths[:1]
            self.advice = "This search covers too many files to tell what it shows: narrow it."
            return
        if shown:
            self.files += shown
            listed = ", ".join(relative(file, project) for file in shown)
            ways = dict.fromkeys(search.how_to_exclude.format(os.path.basename(f)) for f in shown)
            self.advice = f"This would print from {listed}. To avoid that, {' and '.join(ways)}."
