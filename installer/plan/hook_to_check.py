"""Between a tool's hooks and the launcher's checks, in both directions."""

import re
import shlex
from collections.abc import Sequence

from hookseal.adapters.tool import Hook, InvalidKey, about_key
from hookseal.formats.errors import HooksealError
from hookseal.installer.plan.command_words import split_command
from hookseal.runtime import globs
from hookseal.runtime.arguments import THEN, Check
from hookseal.runtime.command import FILES, needs_shell, script_index


def check_from(hook: Hook) -> Check:
    check = Check(
        tools=tuple(hook.tools),
        match=hook.match or "",
        files=tuple(hook.files),
        exclude=tuple(hook.exclude),
        timeout=hook.timeout,
        scan=hook.scan if isinstance(hook.scan, str) else "" if hook.scan else None,
        protocol=hook.protocol,
        on_error=hook.on_error,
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
    if under_shell or {THEN, "||"} & set(words) or not words[0]:
        check.shell = hook.command
    else:
        check.words = words
    return check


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
    """Inside a script that is one argument, a file's name would be run as code."""
    for index, word in enumerate(words):
        is_script = index and re.fullmatch(r"-[a-z]*[ce]|eval|--eval|-Command|/c", words[index - 1])
        handled = index == script_index(words) and not under_shell
        if FILES in word and word != FILES and is_script and not handled:
            raise HooksealError(
                f"{FILES} is inside the script {word!r}, where a file's name would become code",
                f"pass {FILES} after the script, as arguments of its own",
            )


def hook_from(check: Check, event: str) -> Hook:
    words = " ".join(
        w if re.fullmatch(r"[\w{}/.=:,@+-]+", w) else shlex.quote(w) for w in check.words
    )
    return Hook(
        check.shell or words or None,
        handler=check.handler or None,
        on=check.on or event,
        tools=check.tools,
        match=check.match or None,
        files=check.files,
        exclude=check.exclude,
        timeout=check.timeout,
        scan=check.scan or check.scan is not None,
        protocol=check.protocol,
        on_error=check.on_error,
    )
