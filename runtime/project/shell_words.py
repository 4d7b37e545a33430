"""The words of an agent's shell command that may name a file, for a guard to look at.

This stops accidents, and is no shell: it expands no wildcard, and no variable but HOME and PWD.
Any text can be read, in linear time; a quote that is never closed runs to the end.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

_TOKEN = (
    r"""(?s)((?:[^\s'"\\;&|<>()`#]|\\.?|'[^']*+'?|"(?:[^"\\]|\\.)*+"?|(?<=[^\s;&|(])#)++)"""
    r"|#[^\n]*|<<<|<<-?|\S|\n"
)
_QUOTED = r"""(?s)\$?'([^']*+)'?|"((?:[^"\\]|\\.)*+)"?|\\\n|\\([^\w.])"""
_MAX_DEPTH = 3
_MAX_HERE_DOCUMENTS = 100
_LONGEST_PATH = 4096


def shell_words(command: str, depth: int = 0) -> Iterator[tuple[str, bool]]:
    """Each word without its quotes, and whether it is certainly a path, as after `>`.

    Programs' bare names, comments and the bodies of here-documents are left out.
    """
    token = re.compile(_TOKEN)
    previous = "\n"
    end_marks: list[str] = []
    at = here_documents = 0
    while match := token.search(command, at):
        at = match.end()
        if not match[1]:
            if match[0] == "\n" and end_marks:
                at = _after_here_documents(command, at, end_marks)
            previous = match[0]
            continue
        word = _unquoted(match[1])
        if previous in ("<<", "<<-") and here_documents < _MAX_HERE_DOCUMENTS:
            here_documents += 1
            end_marks.append(word)
        elif previous != "<<<":
            yield from _read_word(match[1], word, previous, depth)
        previous = word if len(word) > 1 else "word"


def _read_word(typed: str, word: str, previous: str, depth: int) -> Iterator[tuple[str, bool]]:
    if depth < _MAX_DEPTH and (script := _script_in(typed, word, previous)):
        yield from shell_words(script, depth + 1)
    is_program = previous in ("\n", ";", "&", "|", "(", "`") and "/" not in word and "=" not in word
    is_left_out = previous == "--exclude" or word.startswith("--exclude=")
    if is_program or is_left_out or len(word) > _LONGEST_PATH or "\n" in word or "://" in word:
        return
    yield word, previous in ("<", ">")
    # As in `--env-file=.env`, `HEAD:.env` and curl's `@.env`.
    for separator in "=:@":
        before, found, after = word.rpartition(separator)
        if found and after and " " not in before:
            yield after, False


def _script_in(typed: str, word: str, previous: str) -> str:
    """The part of a word that a shell will run: after `sh -c`, or in a quoted substitution."""
    if " " in word and previous.lower() in ("-c", "-lc", "-ec", "-ic", "-command", "/c", "eval"):
        return word
    if '"' not in typed or typed.startswith("'"):
        return ""
    if "$(" in word:
        # Its end is the last `)`, unless there is a here-document, whose body may have any.
        script = word.partition("$(")[2]
        return script if "<<" in script else script.rpartition(")")[0] or script
    return ";".join(word.split("`")[1::2]) if "\\`" not in typed else ""


def _unquoted(word: str) -> str:
    """A backslash before a letter stays, since on Windows it is part of a path."""
    if not ("'" in word or '"' in word or "\\" in word):
        return word
    return re.sub(_QUOTED, lambda part: part[1] or part[2] or part[3] or "", word)


def _after_here_documents(command: str, at: int, end_marks: list[str]) -> int:
    """Where the command goes on. This empties `end_marks`."""
    while end_marks:
        end = re.compile(rf"(?m)^\t*{re.escape(end_marks.pop(0)[:200])}\r?$").search(command, at)
        # With no end in sight it was probably `1 << 2`, and what follows is still the command.
        at = end.end() if end else at
    return at
