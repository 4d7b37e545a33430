"""The commands that are known to rewrite files, and how to keep them from doing so."""

from __future__ import annotations

import os
import re

from hookseal.formats.shell_text import Word
from hookseal.runtime.arguments import Check
from hookseal.runtime.process.command import with_commands_edited

# Without these options, a linter only reports.
_FIXING_OPTIONS = re.compile(
    r"--(fix(-only|-suggestions|-dangerously|-type=.*|=true)?|auto-?(fix|correct)(-all)?"
    r"|apply(-unsafe)?|allow-(dirty|staged))"
)
# Further such options, which mean something else to other programs.
_FIXING_OPTIONS_OF = {
    ("biome", "lint"): ("--write", "--unsafe"),
    ("biome", "check"): ("--write", "--unsafe"),
    ("rubocop",): ("-a", "-A", "-x"),
    ("ruff", "check"): ("--no-fix", "--no-fix-only"),  # ruff refuses an option that it has twice
}
# These override a `fix = true` in the project's settings.
_REPORTING_OPTIONS_OF = {("ruff", "check"): ("--no-fix", "--no-fix-only")}

_WRITING_OPTIONS = ("--write", "--in-place", "--add-noqa")
_WRITING_SUBCOMMANDS = ("format", "fmt", "fix")
_FORMATTERS = ("black", "isort", "oxfmt", "pyupgrade", "rustfmt")
# The option with which each of these programs writes.
_WRITES_WITH = {
    "-w": ("codespell", "gofmt", "gofumpt", "goimports", "prettier", "shfmt", "typos"),
    "-i": ("autoflake", "autopep8", "clang-format", "sed", "yapf"),
}
# With one of these options, a formatter only says what it would change.
_DRY_RUN_OPTIONS = re.compile(
    r"--?(check(-only)?|diff|dry-run|verify-no-changes|output=none)(=true)?"
)
_DO_NOTHING = [Word("true", "true")]


def without_writing(check: Check) -> Check | None:
    """Return the check with its fixers set to report, and its formatters taken out.

    Returns None if it runs nothing but formatters.
    """
    are_formatters = []

    def edit(words: list[Word]) -> list[Word]:
        words = _reporting_only(words)
        are_formatters.append(_is_formatter([word.text for word in words]))
        return _DO_NOTHING if are_formatters[-1] else words

    harmless = with_commands_edited(check, edit)
    return None if are_formatters and all(are_formatters) else harmless


def _reporting_only(words: list[Word]) -> list[Word]:
    """Return a linter's command without the options that fix, and with those that prevent it."""
    words = [word for word in words if not _FIXING_OPTIONS.fullmatch(word.text)]
    for program, options in _FIXING_OPTIONS_OF.items():
        if end := _end_of(program, words):
            words = [*words[:end], *(word for word in words[end:] if word.text not in options)]
    for program, options in _REPORTING_OPTIONS_OF.items():
        if end := _end_of(program, words):
            words = [*words[:end], *(Word(option, option) for option in options), *words[end:]]
    return words


def _end_of(program: tuple[str, ...], words: list[Word]) -> int:
    """Return the index after a program and its subcommand, or 0 if the words do not run it.

    A runner such as `uv run` may come before the program, and options before the subcommand.
    """
    names = [_program_name(word.text) for word in words]
    end = 0
    for name in program:
        if name not in names[end:]:
            return 0
        end = names.index(name, end) + 1
    return end


def _program_name(word: str) -> str:
    """Return `ruff` for `.venv/bin/ruff`, `ruff.exe` and `ruff@0.5`."""
    return os.path.basename(word).partition("@")[0].removesuffix(".exe")


def _is_formatter(words: list[str]) -> bool:
    """Return whether a command writes files. An option to write outranks one for a dry run."""
    # A word after an option may be that option's value, as in `--profile black`.
    commands = [
        _program_name(word) if index == 0 else word
        for index, word in enumerate(words)
        if index == 0 or words[index - 1] == "-m" or not words[index - 1].startswith("-")
    ]
    has_own_writing_option = any(
        option in words and not set(programs).isdisjoint(commands)
        for option, programs in _WRITES_WITH.items()
    )
    if has_own_writing_option or any(word in _WRITING_OPTIONS for word in words):
        return True
    if any(map(_DRY_RUN_OPTIONS.fullmatch, words)):
        return False
    return any(word in _WRITING_SUBCOMMANDS or word in _FORMATTERS for word in commands)
