"""What a native command needs before it can run: its program, and any script that it is given.

The installed entry tests for each by its `Word.source`, with its quotes and variables. Whatever is
not plain to see is left out, since a wrong guess would switch the hook off.
"""

import os
import re
from itertools import islice, takewhile
from typing import NamedTuple

from hookseal.formats.shell_text import Word, leading_words, split_at_quotes
from hookseal.runtime.process.command import SCRIPT_SUFFIXES

_SHELL_WORDS = (
    ". : [ [[ ! { case cd command echo eval exec exit export false for if printf read set source"
    " test trap true until while"
)
_INTERPRETERS = r"(?:python|pypy|ruby|perl|php)[\d.]*|node|bun|(?:ba|da|z)?sh"
# Options of an interpreter that take no value, and give it nothing else to run.
_SWITCHES = r"-[ueBEIOPSsx]+|-[XW]\S+|--no-warnings|--quiet|--no-project"
_OPTIONS_WITH_A_VALUE = r"-[XW]|-[eux]*o"
# Programs that only start the rest of their words, and the words of their own that they take.
_WRAPPERS = {"env": r"\w+=.*", "exec": "", "nice": "", "nohup": "", "timeout": r"[\d.]+[smhd]?"}

_ROOT = (
    r"\$\{\w*PROJECT_DIR(?::-\.)?\}|\$\w*PROJECT_DIR\b"
    r"|\$\(git rev-parse --show-toplevel[^()]*\)"
)


class Needs(NamedTuple):
    """The words of a command that name its program and its scripts."""

    program: Word | None = None
    scripts: tuple[Word, ...] = ()
    has_fallback: bool = False  # the command itself says what to do without them


def needs_of(command: str) -> Needs:
    """Return what the first simple command needs, after any `cd FOLDER &&`."""
    folder, start = _leading_cd(command)
    words = _without_wrappers(_plain_words(command, start))
    if not words or not _may_be_a_program(words[0]):
        return Needs()
    program, *arguments = words
    name = re.sub(r"(?i)\.exe$", "", os.path.basename(program.text))
    scripts = tuple(_below(folder, script) for script in _scripts(name, arguments))
    if "/" in program.text:
        program = _below(folder, program)
    return Needs(program, scripts, _may_have_fallback(command))


def _leading_cd(command: str) -> tuple[Word | None, int]:
    """Return the folder of a `cd FOLDER &&` at the start, and the offset of what follows it."""
    words = _plain_words(command, len(command) - len(command.lstrip()))
    if len(words) != 2 or words[0].source != "cd":
        return None, 0
    rest = command[words[1].start + len(words[1].source) :].lstrip()
    if not rest.startswith("&&"):
        return None, 0
    return words[1], len(command) - len(rest.removeprefix("&&"))


def _plain_words(command: str, start: int) -> list[Word]:
    """Return the words from `start`, up to an operator or a word that is too involved to test."""
    return list(takewhile(_is_plain, leading_words(command, start)))


def _is_plain(word: Word) -> bool:
    """Return whether a word has no backticks, and no brackets but those of a simple `$(...)`."""
    pieces = [piece for piece in split_at_quotes(word.source) if not piece.startswith("'")]
    unquoted = "".join(piece for piece in pieces if not piece.startswith('"'))
    if any("`" in piece for piece in pieces):
        return False
    # In text that does not parse, a word ends at the `$` of a substitution.
    return not re.search(r"\([^)]*\(|[<>]\(|\$$", unquoted)


def _may_be_a_program(word: Word) -> bool:
    return word.source not in _SHELL_WORDS.split() and not re.search(r"^[#-]|[*?]", word.source)


def _without_wrappers(words: list[Word]) -> list[Word]:
    """Return the words from the program that does the work.

    If the command sets its own PATH, there are none, since a test would search another PATH.
    """
    wrappers_own_word = _WRAPPERS["env"]
    for index, word in enumerate(words):
        if word.source.startswith("PATH="):
            break
        name = word.source.removeprefix("/usr/bin/")
        if name in _WRAPPERS:
            wrappers_own_word = _WRAPPERS[name]
        elif not re.fullmatch(wrappers_own_word, word.source):
            return words[index:]
    return []


def _below(folder: Word | None, path: Word) -> Word:
    """Return a path as it has to be written before the `cd` to `folder`."""
    if not folder or path.text.startswith(("/", "~", "$")):
        return path
    return Word(f"{folder.text}/{path.text}", f"{folder.source}/{path.source}", path.start)


def _may_have_fallback(command: str) -> bool:
    """Return whether there is an `||`, even in double quotes, where it may be an inner script's."""
    return "||" in re.sub(r"'[^']*'|\$\([^()]*\)", "", command)


def _scripts(program: str, arguments: list[Word]) -> list[Word]:
    """Return the scripts that an interpreter is given. Any other program has none."""
    if program in ("powershell", "pwsh"):
        return _scripts_of_powershell(arguments)
    if program == "uv" and arguments and arguments[0].source == "run":
        arguments = [word for word in arguments[1:] if word.source not in ("--script", "python")]
    elif not re.fullmatch(_INTERPRETERS, program):
        return []
    arguments = _after_options(arguments)
    if not arguments:
        return []
    first, *rest = arguments
    if program.endswith("sh") and first.source == "-c" and rest:
        return _scripts_of_inner_command(rest[0])
    if re.search(r"^-|[*?]", first.text):
        return []
    is_exact_path = "/" in first.text and program not in ("node", "bun")  # which add a suffix
    return [first] if is_exact_path or re.fullmatch(f".+{SCRIPT_SUFFIXES}", first.text) else []


def _scripts_of_powershell(arguments: list[Word]) -> list[Word]:
    """Return the script after `-File`, if only well-known options come before that."""
    words = iter(arguments)
    for word in words:
        option = word.source.lower()
        if option == "-file":
            return list(islice(words, 1))
        if option == "-executionpolicy":
            next(words, None)
        elif option not in ("-noprofile", "-nologo", "-noninteractive"):
            break
    return []


def _after_options(arguments: list[Word]) -> list[Word]:
    while arguments:
        if re.fullmatch(_OPTIONS_WITH_A_VALUE, arguments[0].source):
            arguments = arguments[2:]
        elif re.fullmatch(_SWITCHES, arguments[0].source):
            arguments = arguments[1:]
        else:
            break
    return arguments


def _scripts_of_inner_command(command: Word) -> list[Word]:
    """Return the scripts of `sh -c 'COMMAND'`, except those that depend on its arguments.

    Only in single quotes are its words written as they would be outside.
    """
    if command.source != f"'{command.text}'":
        return []
    inner = needs_of(command.text)
    if inner.has_fallback:
        return []
    return [script for script in inner.scripts if not re.search(r"\$\{?[\d@*]", script.source)]


def as_path(word: Word, project: str, home: str) -> str | None:
    """Return what a shell would expand a word to, or None if more than these folders decide it."""
    text = word.text.removeprefix("\\")  # which only switches aliases off
    if word.source.startswith("~"):
        if not word.source.startswith("~/"):
            return None
        text = "$HOME" + text[1:]
    text = re.sub(r"\$HOME\b|\$\{HOME\}", "\0h", re.sub(_ROOT, "\0p", text))
    if "$" in text:
        return None
    return text.replace("\0p", project).replace("\0h", home)
