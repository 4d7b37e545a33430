"""Turning a tool's hook into the launcher's check, and back."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import fields
from functools import lru_cache
from typing import Any

from hookseal.adapters.keys import InvalidKey, about_key
from hookseal.adapters.tool import Hook
from hookseal.formats.errors import HooksealError
from hookseal.formats.shell_text import Command, commands_in
from hookseal.installer.plan.hooks.command_words import split_command
from hookseal.runtime.arguments import DIRS, FILES, THEN, Check
from hookseal.runtime.process.command import TAKES_A_SCRIPT, needs_shell, script_index
from hookseal.runtime.project import globs

# The keys that a hook and a check share. A check has `on` only if it is moved to another event.
_SHARED_KEYS = [key.name for key in fields(Hook) if key.name in Check._fields and key.name != "on"]


@lru_cache(maxsize=256)  # a plan converts each hook many times for each agent
def check_from(hook: Hook) -> Check:
    """Return the check that the launcher runs for a hook. Refuses a bad pattern or command."""
    values = {key: getattr(hook, key) for key in _SHARED_KEYS}
    values |= {"redact": hook.patterns_to_redact, "redacts": hook.redact is True}
    check = Check(**{key: value for key, value in values.items() if value is not None})
    _check_patterns("files", hook.files)
    _check_patterns("exclude", hook.exclude)
    _check_runs(hook.runs)
    if isinstance(hook.scan, str):
        with about_key("scan"):
            split_command(hook.scan)
    if hook.command is None:
        return check
    with about_key("command"):
        words, under_shell = split_command(hook.command), needs_shell(hook.command)
        _check_files_stay_words(words, under_shell)
    has_separator = THEN in words or "||" in words
    if under_shell or has_separator or not words[0]:
        return check.but(shell=hook.command)
    return check.but(words=words)


def _check_patterns(key: str, patterns: Sequence[str]) -> None:
    for pattern in patterns:
        cause = f"{pattern!r} in `{key}` is not a valid pattern"
        if re.search(r"\{[^{}]*,[^{}]*\}", pattern):
            hint = "as in .gitignore, braces do not expand: give each pattern"
            raise InvalidKey(cause, hint, key=key)
        try:
            globs.matches("", [pattern])
        except re.error as error:
            hint = "write it as in .gitignore"
            raise InvalidKey(f"{cause}: {error.msg}", hint, key=key) from None


def _check_runs(commands: Sequence[str]) -> None:
    for text in commands:
        with about_key("runs"):
            split_command(text)
        first, *others = commands_in(text) or [Command([])]
        is_simple = first.words and not (others or first.redirections or first.assignments)
        if not is_simple or first.program.startswith("-") or re.search(r"\.\*|\\[sb]|^\^", text):
            hint = 'give a program and its words, as "git push --force", or use `command_match`'
            raise InvalidKey(f"{text!r} in `runs` is not one simple command", hint, key="runs")


def _check_files_stay_words(words: Sequence[str], under_shell: bool) -> None:
    """Refuse {files} inside a script that is one argument, where a name would be run as code."""
    used = [each for each in (FILES, DIRS) if any(each in word for word in words)]
    if len(used) > 1:
        raise HooksealError(f"a command has either {FILES} or {DIRS}", "write a hook for each")
    for index, word in enumerate(words):
        if index == 0 or not used or word == used[0] or used[0] not in word:
            continue
        if not under_shell and index == script_index(words):
            continue  # the launcher passes the files to this script as arguments
        if re.fullmatch(TAKES_A_SCRIPT, words[index - 1]):
            raise HooksealError(
                f"{used[0]} is inside the script {word!r}, where a file's name would become code",
                f"pass {used[0]} after the script, as arguments of its own",
            )


def hook_from(check: Check, event: str) -> Hook:
    """Return the hook that an installed check came from. `event` is that of its entry."""
    command = check.shell or " ".join(_quoted(word) for word in check.words)
    values: dict[str, Any] = {key: getattr(check, key) for key in _SHARED_KEYS}
    given = {key: value for key, value in values.items() if value != Check._field_defaults[key]}
    given["on"] = check.on or event
    if check.redacts:
        given["redact"] = True
    return Hook(command or None, **given)


def _quoted(word: str) -> str:
    """Quote a word for sh, but leave a placeholder such as {files} bare."""
    if re.fullmatch(r"[\w{}/.=:,@+-]+", word):
        return word
    return shlex.quote(word)
