"""How a linter is described, and the hook that is proposed for it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from hookseal.installer.init.project import FOREIGN, REQUIREMENTS, Folder


class Proposal(NamedTuple):
    """One `[[hook]]`. A command that may rewrite files has no `scan`."""

    command: str
    files: tuple[str, ...] = ()
    scan: str | None = None
    at_stop: bool = False
    exclude: tuple[str, ...] = ()  # from the linter's folder, until the hook is placed
    cwd: str = ""
    nearest: tuple[str, ...] = ()
    fail_on_output: bool = False
    timeout: int | None = None
    remark: str = ""
    linter: str = ""
    program: str = ""  # the program to look for, if the command does not start with it

    def running(self, command: str) -> Proposal:
        """Return this hook with a command that checks its whole folder, and is also its scan."""
        return self._replace(command=command, scan=command)

    def with_options(self, options: Sequence[str]) -> Proposal:
        """Return this hook with further options, before the files of its command and its scan."""
        added = "".join(f" {shlex.quote(option)}" for option in options)

        def extended(command: str) -> str:
            files = r"(?: (?:\{files\}|\.|--|\{\} \+))?$"
            return re.sub(files, lambda end: added + end[0], command, count=1)

        return self._replace(command=extended(self.command), scan=self.scan and extended(self.scan))


def _unchanged(folder: Folder, hook: Proposal) -> list[Proposal]:
    return [hook]


class Linter(NamedTuple):
    """How to tell that a project uses a linter, and how to run it."""

    name: str
    hook: Proposal
    # Signs that a folder uses it: files of its own, and sections of others as (file, *keys).
    configs: tuple[str, ...] = ()
    sections: tuple[tuple[str, ...], ...] = ()
    # Weaker signs: a dependency, and a command in the project's scripts; both are regexes.
    package: str = ""  # empty for a linter that comes with its language
    package_is_sign: bool = True  # whether the dependency alone shows that it is used
    script: str = ""
    # Each folder with one of `configs` needs a run of its own, even one that is added later.
    runs_in_each: bool = False
    # One run also covers the folders below, and obeys their settings.
    covers_subfolders: bool = False
    # Files that it reads only where it runs, so that a folder with one needs its own run.
    read_from_cwd: tuple[str, ...] = ()
    # Beside its `files`, a change to one of these starts a check of the whole package.
    manifests: tuple[str, ...] = ()
    formats: str = ""  # a formatter's language; a folder gets one formatter for each language
    pre_commit_ids: tuple[str, ...] = ()
    pinned_as: str = ""  # the package whose version counts, if `package` is empty
    # The options that stand in for settings, with `=` after those that take a value.
    options: str = ""
    # Adapts `hook` to one folder. It may return no hook, or several.
    adapt: Callable[[Folder, Proposal], list[Proposal]] = _unchanged

    @property
    def sign_files(self) -> tuple[str, ...]:
        """The names of the files that may show that the linter is used, the surest first."""
        return (*self.configs, *(section[0] for section in self.sections), *REQUIREMENTS)

    @property
    def job(self) -> str:
        """Its name, which for a formatter that lints too has the subcommand."""
        is_one_of_two = self.formats and self.hook.command.startswith(f"{self.name} format")
        return f"{self.name} format" if is_one_of_two else self.name

    def is_run_by(self, command: str) -> bool:
        """Return whether a command line does this linter's job, by whatever path or runner."""
        name = rf"(?<![\w.-])(?:based|vue-)?{self.job}(?![\w.-])"
        return bool(re.search(name + "(?! +format)", command))

    def is_run_by_any(self, proposals: Iterable[Proposal]) -> bool:
        # At the stop, pre-commit may run it by an id that does not name it.
        own = (each for each in proposals if each.linter == self.name)
        return any(self.hook.at_stop or self.is_run_by(each.command) for each in own)

    def is_configured_in(self, folder: Folder) -> bool:
        if folder.names(*self.configs):
            return True
        return any(keys[-1] in folder.table(file, *keys[:-1]) for file, *keys in self.sections)

    def is_required_in(self, folder: Folder) -> bool:
        return bool(self.package) and folder.requires(self.package)

    def is_run_in(self, folder: Folder) -> bool:
        return bool(self.script and folder.runs(self.script))


def scanning_each_file(folder: Folder, hook: Proposal) -> list[Proposal]:
    """Return the hook with a scan that lists the files itself.

    This is for a linter that would walk into .venv, or that cannot walk a folder.
    """
    command = hook.command.removesuffix(" {files}")
    if not folder.project.checkout:
        pruned = " ".join(f"-name {name} -prune -o" for name in FOREIGN)
        names = " -o ".join(f"-name '{pattern}'" for pattern in hook.files)
        return [hook._replace(scan=f"find . {pruned} '(' {names} ')' -exec {command} {{}} +")]
    parts = {part for file in folder.files_below(hook.files) for part in file.split("/")}
    left_out = [f":(exclude,glob)**/{name}/**" for name in FOREIGN if name in parts]
    listed = f"git ls-files -z -co --exclude-standard {shlex.join([*hook.files, *left_out])}"
    return [hook._replace(scan=f"{listed} | xargs -0 -r {command} --")]
