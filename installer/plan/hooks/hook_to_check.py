"""Between a tool's hooks and the launcher's checks, in both directions."""

import re
import shlex
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from hookseal.adapters.keys import InvalidKey, about_key
from hookseal.adapters.tool import Hook
from hookseal.formats.errors import HooksealError
from hookseal.installer.plan.hooks.command_words import split_command
from hookseal.runtime.arguments import THEN, Check
from hookseal.runtime.process.command import DIRS, FILES, TAKES_A_SCRIPT, needs_shell, script_index
from hookseal.runtime.project import globs


def check_from(hook: Hook) -> Check:
    """The check that the launcher runs for a hook. Refuses a bad pattern or command."""
    return _check_from(hook).but()


@lru_cache(maxsize=256)  # a plan asks many times for each agent
def _check_from(hook: Hook) -> Check:
    check = Check(
        tools=tuple(hook.tools),
        match=hook.match or "",
        files=tuple(hook.files),
        exclude=tuple(hook.exclude),
        timeout=hook.timeout,
        scan=_scan_of_check(hook),
        protocol=hook.protocol,
        on_error=hook.on_error,
        report="all" if hook.report == "all" else "",
        fail_on_output=hook.fail_on_output,
        cwd=hook.cwd or "",
        nearest=tuple(hook.nearest),
        command_match=hook.command_match or "",
        deny=hook.deny or "",
        ask=hook.ask or "",
    )
    _check_patterns("files", hook.files)
    _check_patterns("exclude", hook.exclude)
    if isinstance(hook.scan, str):
        with about_key("scan"):
            split_command(hook.scan)
    if hook.command is None:
        check.handler = hook.handler or ""
        return check
    with about_key("command"):
        words, under_shell = split_command(hook.command), needs_shell(hook.command)
        _check_files_stay_words(words, under_shell)
    has_separator = THEN in words or "||" in words
    if under_shell or has_separator or not words[0]:
        check.shell = hook.command
    else:
        check.words = words
    return check


def _scan_of_check(hook: Hook) -> str | None:
    """A hook's `scan` is a command, True or False. A check has "" for True and None for False."""
    if isinstance(hook.scan, str):
        return hook.scan
    if hook.scan:
        return ""
    return None


def _scan_of_hook(check: Check) -> str | bool:
    if check.scan is None:
        return False
    if not check.scan:
        return True
    return check.scan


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
    """The hook that an installed check came from. `event` is that of its entry."""
    words = " ".join(_quoted(word) for word in check.words)
    choices: dict[str, Any] = {  # any text may be installed, and `Hook` judges it
        "on": check.on or event,
        "tools": check.tools,
        "protocol": check.protocol,
        "on_error": check.on_error,
        "report": check.report or Hook.report,
    }
    return Hook(
        check.shell or words or None,
        handler=check.handler or None,
        **choices,
        match=check.match or None,
        files=check.files,
        exclude=check.exclude,
        timeout=check.timeout,
        scan=_scan_of_hook(check),
        fail_on_output=check.fail_on_output,
        cwd=check.cwd or None,
        nearest=check.nearest,
        command_match=check.command_match or None,
        deny=check.deny or None,
        ask=check.ask or None,
    )


def _quoted(word: str) -> str:
    """Like `shlex.quote`, but a placeholder such as {files} stays bare."""
    if re.fullmatch(r"[\w{}/.=:,@+-]+", word):
        return word
    return shlex.quote(word)
