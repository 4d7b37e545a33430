"""What a native command needs before it can run: its program, and any script that it is given.

Words are kept as they are written, quotes and variables included, so that a shell can test them.
What is not plain to see is left out, since a wrong guess would switch the hook off.
"""

import os
import re
import shlex
from itertools import islice
from typing import NamedTuple

_SUBSTITUTION = r"\$\([^()]*\)"
_IN_DOUBLE_QUOTES = rf'"(?:{_SUBSTITUTION}|\\.|[^"\\`])*"'
_WORD = rf"""(?:'[^']*'|{_IN_DOUBLE_QUOTES}|{_SUBSTITUTION}|\\.|[^\s;|&<>()'"\\`])+"""
_OF_THE_SHELL = (
    ". : [ [[ ! { case cd command echo eval exec exit export false for if printf read set source"
    " test trap true until while"
)
_INTERPRETERS = r"(?:python|pypy|ruby|perl|php)[\d.]*|node|bun|(?:ba|da|z)?sh"
# Options of an interpreter that take no value, and give it nothing else to run.
_SWITCHES = r"-[ueBEIOPSsx]+|-[XW]\S+|--no-warnings|--quiet|--no-project"
_OPTIONS_WITH_A_VALUE = r"-[XW]|-[eux]*o"
# Programs that only start the rest of their words, and the words of their own that they take.
_WRAPPERS = {"env": r"\w+=.*", "exec": "", "nice": "", "nohup": "", "timeout": r"[\d.]+[smhd]?"}
_SCRIPT = r".+\.(?:py|sh|bash|[cm]?[jt]s|rb|pl|php)"
_ROOT = (
    r"\$\{\w*PROJECT_DIR(?::-\.)?\}|\$\w*PROJECT_DIR\b"
    r"|\$\(git rev-parse --show-toplevel[^()]*\)"
)


class Word(NamedTuple):
    text: str
    start: int

    @property
    def bare(self) -> str:
        return re.sub("[\"']", "", self.text)


class Needs(NamedTuple):
    program: Word | None = None
    scripts: tuple[Word, ...] = ()
    has_fallback: bool = False  # the command itself says what to do without them


def needs_of(command: str) -> Needs:
    change = re.match(rf"\s*cd +({_WORD})\s*&&", command)
    folder, start = (change[1], change.end()) if change else ("", 0)
    words = _words_from(start, command)
    words = _without_wrappers(words)
    if not words or words[0].text in _OF_THE_SHELL.split() or re.match("[#-]", words[0].text):
        return Needs()
    program, *arguments = words
    if re.search(r"[*?]", program.text):
        return Needs()
    name = re.sub(r"(?i)\.exe$", "", os.path.basename(program.bare))
    scripts = _scripts(name, arguments)
    if "/" in program.bare:
        program = _below(folder, program)
    in_folder = tuple(_below(folder, script) for script in scripts)
    return Needs(program, in_folder, _may_have_fallback(command))


def _words_from(position: int, command: str) -> list[Word]:
    """Up to the next operator."""
    words: list[Word] = []
    while found := re.compile(rf"[ \t]*({_WORD})(?=[\s;|&<>]|$)").match(command, position):
        words.append(Word(found[1], found.start(1)))
        position = found.end()
    return words


def _without_wrappers(words: list[Word]) -> list[Word]:
    """From the program that does the work; none if it is looked for on a PATH of its own."""
    passed_over = _WRAPPERS["env"]
    for index, word in enumerate(words):
        if word.text.startswith("PATH="):
            break
        name = word.text.removeprefix("/usr/bin/")
        if name in _WRAPPERS:
            passed_over = _WRAPPERS[name]
        elif not re.fullmatch(passed_over, word.text):
            return words[index:]
    return []


def _below(folder: str, path: Word) -> Word:
    if not folder or path.bare.startswith(("/", "~", "$")):
        return path
    return path._replace(text=f"{folder}/{path.text}")


def _may_have_fallback(command: str) -> bool:
    return "||" in re.sub(rf"""'[^']*'|{_SUBSTITUTION}""", "", command)


def _scripts(program: str, arguments: list[Word]) -> list[Word]:
    if program in ("powershell", "pwsh"):
        return _scripts_of_powershell(arguments)
    if program == "uv" and arguments and arguments[0].text == "run":
        arguments = [word for word in arguments[1:] if word.text not in ("--script", "python")]
    elif not re.fullmatch(_INTERPRETERS, program):
        return []
    arguments = _after_options(arguments)
    if program.endswith("sh") and len(arguments) > 1 and arguments[0].text == "-c":
        return _scripts_of_inner_command(arguments[1])
    if not arguments or arguments[0].bare.startswith("-") or re.search(r"[*?]", arguments[0].text):
        return []
    first = arguments[0]
    is_exact_path = "/" in first.bare and program not in ("node", "bun")  # which add a suffix
    return [first] if is_exact_path or re.fullmatch(_SCRIPT, first.bare) else []


def _scripts_of_powershell(arguments: list[Word]) -> list[Word]:
    """The one after `-File`, if only well-known options come before that."""
    words = iter(arguments)
    for word in words:
        option = word.text.lower()
        if option == "-file":
            return list(islice(words, 1))
        if option == "-executionpolicy":
            next(words, None)
        elif option not in ("-noprofile", "-nologo", "-noninteractive"):
            break
    return []


def _after_options(arguments: list[Word]) -> list[Word]:
    while arguments:
        if re.fullmatch(_OPTIONS_WITH_A_VALUE, arguments[0].text):
            arguments = arguments[2:]
        elif re.fullmatch(_SWITCHES, arguments[0].text):
            arguments = arguments[1:]
        else:
            break
    return arguments


def _scripts_of_inner_command(command: Word) -> list[Word]:
    """In single quotes, its words are written as they would be outside."""
    if not re.fullmatch("'[^']*'", command.text):
        return []
    inner = needs_of(command.text[1:-1])
    if inner.has_fallback:
        return []
    return [script for script in inner.scripts if not re.search(r"\$\{?[\d@*]", script.text)]


def as_path(word: Word, project: str, home: str) -> str | None:
    """What the shell would make of a word; None if that depends on more than these two folders."""
    text = re.sub(r"^~(?=/)|\$HOME\b|\$\{HOME\}", "\0h", re.sub(_ROOT, "\0p", word.text))
    if "$" in text or text.startswith("~"):
        return None
    return "".join(shlex.split(text)).replace("\0p", project).replace("\0h", home)
