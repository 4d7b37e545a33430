"""Sharing the work with pre-commit: each linter runs once, and nothing that deletes code does."""

import re
import shlex
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from hookseal.adapters.commands_run import commands_run
from hookseal.installer.init.linter import Linter, Proposal
from hookseal.installer.init.project import Folder, as_strings, as_table
from hookseal.installer.init.python import ruff_settings
from hookseal.installer.init.regex_patterns import patterns_for

RUNS_ON_FILES = r"\b(?:pre-commit|prek) run --files"
_CONFIG = ".pre-commit-config.yaml"
_PREKS_CONFIG = "prek.toml"
# The files of each of pre-commit's types that a linter's own hook may lack.
_PATTERNS_OF_TYPE = {
    "jupyter": "*.ipynb",
    "pyi": "*.pyi",
    "pyproject": "pyproject.toml",
    "markdown": "*.md",
    "cython": "*.pyx",
    "json": "*.json",
    "yaml": "*.y*ml",
    "toml": "*.toml",
    "css": "*.css",
    "html": "*.html",
    "zsh": "*.zsh",
}
_TYPES_BY_DEFAULT = {"ruff-format": ["jupyter"], "black-jupyter": ["jupyter"]}
_FIXING_OPTION = r"--(?:fix(?:-only)?|unsafe-fixes|apply(?:-unsafe)?|autocorrect(?:-all)?)(?![\w-])"
# These tools remove what is not used yet, such as an import that the next edit needs.
_DELETE_CODE = (
    r"autoflake|pycln|unimport|eradicate|pyupgrade|remove-print|remove-unused|go-?imports"
    r"|go-?returns|biome[- ](?:check|lint)|golangci-lint|standard(?:rb|js)|rubocop|lint-staged"
)
# These tools work on the whole project, or write files that they were not given.
_NOT_FOR_ONE_FILE = (
    r"no-commit-to-branch|cargo|(?:uv|poetry|pdm)-(?:lock|export|sync|install)|pip-compile"
    r"|go-(?:mod|build|test|unit-tests|generate)|pytest|terraform.(?:docs|validate|wrapper|providers)|^ty$|pyrefly|basedpyright"
)


class Entry(NamedTuple):
    """One of pre-commit's hooks."""

    id: str
    command: str  # of a local hook
    arguments: list[str]
    exclude: list[str]  # the files that it does not get, as far as patterns can say
    is_for_some_files: bool  # it has `files`, or an `exclude` that patterns cannot say
    has_plugins: bool
    is_whole_project: bool
    types: list[str]
    repository: str
    revision: str

    def runs(self, linter: Linter) -> bool:
        # A local hook may have any id, so its command counts first: `ruff format` is ruff-format.
        commands = commands_run(self.command)
        words = [word.rpartition("/")[2] for command in commands for word in command.texts]
        names = [*map("-".join, pairwise(words)), *words]
        if "ruff-format" in names:
            return "ruff-format" in linter.pre_commit_ids
        return any(name in linter.pre_commit_ids for name in (self.id, *names))


class PreCommit:
    """A project's pre-commit settings. Without any, it has no entries."""

    def __init__(self, root: Folder) -> None:
        self.config = _PREKS_CONFIG if root.names(_PREKS_CONFIG) else _CONFIG
        prefers_prek = (root.requires("prek") or root.runs("prek run")) and not root.requires(
            "pre-commit"
        )
        self._program = "prek" if self.config == _PREKS_CONFIG or prefers_prek else "pre-commit"
        self._is_used = bool(root.table(self.config))
        self.entries = _read_entries(root.table(self.config))
        self._ruff_fixes = any(
            settings.get("fix") or settings.get("fix-only")
            for folder in root.project.folders_with(("pyproject.toml", "ruff.toml", ".ruff.toml"))
            if folder.is_own
            for settings in ruff_settings(folder)
        )

    def entries_for(self, linter: Linter) -> list[Entry]:
        return [entry for entry in self.entries if entry.runs(linter)]

    def deletes_code(self, entry: Entry) -> bool:
        line = " ".join([entry.id, entry.command, *entry.arguments])
        if re.search(rf"{_FIXING_OPTION}|{_DELETE_CODE}", line):
            return True
        is_ruff_check = re.search(r"\bruff\b(?![- ]format)", line) and "--no-fix" not in line
        return bool(is_ruff_check and self._ruff_fixes)

    def why_not(self, entry: Entry) -> str:
        """Return why an entry cannot run after each edit; empty if it can."""
        if self.deletes_code(entry):
            return "it may delete code that the agent is about to use"
        is_for_more = any(re.search(_NOT_FOR_ONE_FILE, text) for text in (entry.id, entry.command))
        return "it is not for one file" if entry.is_whole_project or is_for_more else ""

    def can_run_after_edits(self, entry: Entry) -> bool:
        return not self.why_not(entry)

    def covers_every_folder(self, linter: Linter) -> bool:
        return any(not entry.is_for_some_files for entry in self.entries_for(linter))

    def with_its_files(self, linter: Linter, hook: Proposal) -> Proposal:
        """Return the hook, with each further kind of file that pre-commit gives the linter."""
        types = [each for entry in self.entries_for(linter) for each in entry.types]
        further = [_PATTERNS_OF_TYPE[each] for each in types if each in _PATTERNS_OF_TYPE]
        return hook._replace(files=tuple(dict.fromkeys([*hook.files, *further])))

    def can_run(self, linter: Linter) -> bool:
        """Return whether the linter can be left to pre-commit."""
        entries = self.entries_for(linter)
        if not entries or not linter.package:
            return False
        if linter.hook.at_stop:
            return not any(map(self.deletes_code, entries))
        return all(map(self.can_run_after_edits, entries))

    def has_special_setup(self, linter: Linter) -> bool:
        """Return whether pre-commit runs the linter in a way that our own hook could not copy."""
        entries = self.entries_for(linter)
        if linter.hook.at_stop:
            return False
        return len(entries) > 1 or any(e.has_plugins or e.is_for_some_files for e in entries)

    def with_its_options(self, linter: Linter, hook: Proposal) -> Proposal:
        """Return the hook, with the options and the excludes that pre-commit gives the linter."""
        entries = self.entries_for(linter)
        if len(entries) != 1:
            return hook
        hook = hook._replace(exclude=(*hook.exclude, *entries[0].exclude))
        options = [each for each in entries[0].arguments if not re.match(r"--\S*(fix|write)", each)]
        is_plain = options and options[0].startswith("-") and not entries[0].command
        if not is_plain or not hook.command.endswith(" {files}") or not linter.package:
            return hook
        return hook.with_options([each for each in options if each not in hook.command.split()])

    def stop_hook(self, linter: Linter) -> Proposal:
        """Return a stop check for a whole-project linter of which pre-commit has the only copy."""
        run = f"{self._program} run {shlex.quote(self.entries_for(linter)[0].id)}"
        return linter.hook._replace(
            command=f"{run} --files {{files}}", scan=f"{run} --all-files", linter=linter.name
        )

    def to_skip(self, run_elsewhere: Collection[Linter]) -> list[str]:
        """Return the ids of the entries that are not to run after an edit."""
        ids = (
            entry.id
            for entry in self.entries
            if not self.can_run_after_edits(entry) or any(map(entry.runs, run_elsewhere))
        )
        return list(dict.fromkeys(ids))

    def edit_hooks(self, skipped: Sequence[str]) -> list[Proposal]:
        """Return the hook that runs pre-commit's remaining entries, if any are left."""
        if not self._is_used or (skipped and all(each.id in skipped for each in self.entries)):
            return []
        command = f"{self._program} run --files {{files}}"
        remark = "Not scanned: with --all-files its fixers would rewrite the whole project."
        if skipped:
            command = skipping(command, skipped)
            remark += (
                "\nSKIP has what runs in another hook, may delete code, or is not for one file."
            )
        name = self._program
        return [Proposal(command, timeout=120, remark=remark, linter=name, program=name)]


def skipping(command: str, ids: Sequence[str]) -> str:
    """Return a command that runs pre-commit on files, with these ids in its SKIP too."""
    if not ids or not re.search(RUNS_ON_FILES, command):
        return command
    given = re.search(r"""\bSKIP=('[^']*'|"[^"]*"|\S*)""", command)
    if given is None:
        return f"env SKIP={shlex.quote(','.join(ids))} {command}"
    old = given[1].strip("'\"").split(",")
    if set(ids) <= set(old) or "$" in given[1]:
        return command
    both = ",".join(filter(None, dict.fromkeys([*old, *ids])))
    return command[: given.start(1)] + shlex.quote(both) + command[given.end(1) :]


def _read_entries(config: dict[str, object]) -> list[Entry]:
    entries = []
    for repository in _tables(config.get("repos")):
        for hook in _tables(repository.get("hooks")):
            stages = as_strings(hook.get("stages", config.get("default_stages")))
            if stages and not {"commit", "pre-commit"}.intersection(stages):
                continue
            excludes = [_patterns(each.get("exclude")) for each in (config, hook)]
            only = hook.get("files", config.get("files"))
            chosen = _patterns(only)
            others = ["*", *(f"!{each}" for each in chosen)] if chosen else []
            arguments = hook.get("args")
            entry = Entry(
                id=str(hook.get("id")),
                command=str(hook.get("entry", "")),
                arguments=list(map(str, arguments)) if isinstance(arguments, list) else [],
                exclude=[*others, *(each for it in excludes for each in it or ())],
                is_for_some_files=only is not None or None in excludes,
                has_plugins=bool(hook.get("additional_dependencies")),
                is_whole_project=hook.get("pass_filenames") is False,
                types=as_strings(hook.get("types_or", hook.get("types")))
                or _TYPES_BY_DEFAULT.get(str(hook.get("id")), []),
                repository=str(repository.get("repo")),
                revision=str(repository.get("rev")),
            )
            entries.append(entry)
    return entries


def _patterns(setting: object) -> list[str] | None:
    """Return the patterns for a regex, or for prek's `{glob = ...}`; None if there are none."""
    if isinstance(setting, dict):
        globs = as_strings(setting.get("glob"))
        return None if any("{" in each for each in globs) else [f"/{each}" for each in globs]
    return patterns_for(as_strings(setting))


def _tables(value: object) -> Sequence[dict[str, object]]:
    return [as_table(each) for each in value] if isinstance(value, list) else []
