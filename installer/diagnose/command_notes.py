"""Notes on a hook's command that will run, but probably not as its author meant."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.tool import Hook
from hookseal.runtime.arguments import DIRS, FILES, PROJECT

# Not `${VARIABLE}`, git's `@{u}` and `^{tree}`, or a template's `{{name}}`.
_IN_BRACES = r"(?<![$@^%{\\])\{[A-Za-z][\w-]*\}"
_MEANT = {
    FILES: "file|path|name|changed|staged",
    DIRS: "dir|folder|package|pkg",
    PROJECT: "proj|root|cwd|repo|workspace",
}


def command_notes(hook: Hook) -> Iterator[Diagnostic]:
    commands = [each for each in (hook.command, hook.scan) if isinstance(each, str)]
    for command in commands:
        yield from _about_placeholders(command, hook.protocol == "native")
    if hook.is_rule and not (hook.kinds or hook.match or hook.files or hook.exclude):
        yield Diagnostic(
            "likely_mistake",
            "with no `files`, `command_match` or `tools`, the rule applies to every tool call",
        )
    for pattern in (*hook.files, *hook.exclude):
        if re.search(r"[\w*]\\[\w*.]", pattern):
            meant = pattern.replace("\\", "/")
            yield Diagnostic(
                "likely_mistake",
                f"in the pattern {pattern}, a backslash is an escape; did you mean {meant}?",
            )
    command = hook.command or ""
    if (entered := re.match(r"\s*cd ([^\s{$;&]+) *(?:&&|;)", command)) and FILES in command:
        yield Diagnostic(
            "likely_mistake",
            f"after `cd {entered[1]}`, the paths in {FILES} are wrong",
            f'leave that out, and write cwd = "{entered[1]}" in hook.toml',
        )


def _about_placeholders(command: str, is_native: bool) -> Iterator[Diagnostic]:
    known = [PROJECT, "{agent}", "{event}"] if is_native else [FILES, DIRS, PROJECT]
    for word in dict.fromkeys(re.findall(_IN_BRACES, command)):
        if word not in known and (meant := _nearest(word, known)):
            yield Diagnostic(
                "likely_mistake",
                f"{word} is no placeholder, and stays as it is; did you mean {meant}?",
            )


def _nearest(word: str, known: list[str]) -> str | None:
    """None for a word that is like none of them, such as awk's `{print}`."""
    import difflib

    word = word.lower()
    near = difflib.get_close_matches(word, known, n=1, cutoff=0.75)
    for placeholder in (PROJECT, DIRS, FILES):
        if placeholder in known and re.search(_MEANT[placeholder], word):
            near.append(placeholder)
    return near[0] if near else None
