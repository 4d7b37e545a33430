"""A command's words as its program gets them: expanded, and split into options and operands."""

from __future__ import annotations

import os
from collections.abc import Sequence

from hookseal.adapters.commands_run import Run
from hookseal.formats.shell_text import Word, split_at_quotes

_MAX_EXPANDED = 10_000  # names that one word stands for
_SPECIAL = "*?[{},"
# While a word is expanded, a private character stands for each special one that is quoted.
_HIDDEN = {ord(character): 0xE000 + n for n, character in enumerate(_SPECIAL)}
_SHOWN = {hidden: chr(code) for code, hidden in _HIDDEN.items()}
_FOR_GLOB = {hidden: f"[{character}]" for hidden, character in _SHOWN.items()}


class UnknownError(Exception):
    """A command has a word or a folder that only the running shell knows."""

    def as_loss(self) -> str:
        """Return the rest of a sentence about a command that discards."""
        return f"may lose work: that depends on {self}. Spell it out, so that it can be checked."


class Arguments:
    """A command's words after its program, read as most programs read them.

    `valued` lists the options that take a value, with spaces between them.
    """

    def __init__(self, words: Sequence[Word], valued: str = "") -> None:
        self.options: list[tuple[str, Word | None]] = []  # `-fd` gives `-f` and `-d`
        self.operands: list[Word] = []
        self.dashes: int | None = None  # how many operands come before `--`, if that is there
        self._valued = valued.split()
        rest = list(reversed(words))
        while rest:
            word = rest.pop()
            if self.dashes is not None or not word.text.startswith("-") or word.text == "-":
                self.operands.append(word)
            elif word.text == "--":
                self.dashes = len(self.operands)
            else:
                self._read_option(word, rest)

    def _read_option(self, word: Word, rest: list[Word]) -> None:
        if word.text.startswith("--"):
            name, equals, attached = word.text.partition("=")
            if equals:
                self.options.append((name, _part_of(word, attached)))
            else:
                self.options.append((name, rest.pop() if name in self._valued and rest else None))
            return
        for index, letter in enumerate(word.text[1:], 2):
            if f"-{letter}" in self._valued:
                attached = word.text[index:]
                value = _part_of(word, attached) if attached or not rest else rest.pop()
                self.options.append((f"-{letter}", value))
                return
            self.options.append((f"-{letter}", None))

    def has(self, names: str) -> bool:
        """Return whether any of these options is given."""
        wanted = names.split()
        return any(name in wanted for name, _ in self.options)

    def values(self, names: str) -> list[Word]:
        """Return the value of each of these options."""
        wanted = names.split()
        return [value for name, value in self.options if name in wanted and value]


def _part_of(word: Word, text: str) -> Word:
    """Return the end of a word as a word of its own, with a variable only if the whole has one."""
    is_literal = "'" in word.source or "$" not in word.source
    return literal(text) if is_literal else Word(text, text)


def literal(text: str) -> Word:
    """Return a word that stands for this very text."""
    return Word(text, "'" + text.replace("'", "_") + "'")


def shown(run: Run) -> str:
    """Return a command for a message."""
    text = " ".join(word.source for word in run.command.words[:30])
    return text if len(text) <= 100 else f"{text[:97]}..."


def known(run: Run, words: Sequence[Word]) -> list[str]:
    """Return what the program would get for these words. Raises UnknownError for a variable."""
    for word in words:
        if run.resolved(word) is None:
            raise UnknownError(word.text[:100])
    return [name for word in words for name in expanded(run, word)]


def expanded(run: Run, word: Word) -> list[str]:
    """Return what a word stands for after its braces and wildcards. A variable stays as it is."""
    text = run.resolved(word) or word.text
    if not ("*" in text or "?" in text or "[" in text or "{" in text):
        return [text]
    # What `resolved` has put at the word's start is a folder's name, and no pattern.
    start = len(word.text.partition("/")[0]) if text != word.text else 0
    pattern = text[: len(text) - len(word.text) + start].translate(_HIDDEN)
    pattern += _with_quoted_hidden(word)[start:]
    names: list[str] = []
    for each in with_braces_expanded(pattern):
        names += _on_disk(each, run.folder.path) or [each.translate(_SHOWN)]
    return names


def _with_quoted_hidden(word: Word) -> str:
    if word.source == word.text:
        return word.text
    if word.source[1:-1] == word.text:
        return word.text.translate(_HIDDEN)
    pieces = []
    for piece in split_at_quotes(word.source):
        if piece[0] in "'\"":
            pieces.append(piece[1:-1].translate(_HIDDEN))
            continue
        for character in f"{_SPECIAL} ()":
            piece = piece.replace(f"\\{character}", character.translate(_HIDDEN))
        pieces.append(piece)
    return "".join(pieces)


def with_braces_expanded(pattern: str) -> list[str]:
    """Return `a.js` and `a.ts` for `a.{js,ts}`, and a number for each of `{1..3}`."""
    if "{" not in pattern:
        return [pattern]
    import re

    done: list[str] = []
    pending = [pattern]
    while pending and len(done) < _MAX_EXPANDED:
        text = pending.pop()
        found = re.search(r"(?<!\$)\{(?:(\d{1,4})\.\.(\d{1,4})|([^{},]*+,[^{}]*+))\}", text)
        if found is None:
            done.append(text)
            continue
        choices = found[3].split(",") if found[3] else range(int(found[1]), int(found[2]) + 1)
        pending += [f"{text[: found.start()]}{each}{text[found.end() :]}" for each in choices][::-1]
    return list(dict.fromkeys(done))


def _on_disk(pattern: str, folder: str) -> list[str]:
    if not ("*" in pattern or "?" in pattern or "[" in pattern) or not os.path.isdir(folder):
        return []
    import glob
    from itertools import islice

    return sorted(islice(glob.iglob(pattern.translate(_FOR_GLOB), root_dir=folder), _MAX_EXPANDED))
