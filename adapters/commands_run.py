"""The simple commands that an agent's shell call would run, and the folder of each.

They are found through wrappers such as `sudo`, inner scripts, substitutions, loops and `find
-exec`, and not in text that is only data. Of the variables, only the home and the current folder
are known.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache

from hookseal.adapters.folders import native_path
from hookseal.formats.light_typing import NamedTuple
from hookseal.formats.shell_text import (
    MAX_PARSED,
    Command,
    Word,
    commands_in,
    program_name,
    split_at_quotes,
    statements_in,
)

SHELLS = ("sh", "bash", "dash", "ksh", "zsh", "fish")
FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_MAX_DEPTH = 3  # of scripts within scripts
_MAX_BEFORE_SCRIPT = 100  # words
_MAX_STATEMENTS = 1000  # that matter, in a script that is too long to parse whole
_HOMES = ("~", "$HOME", "${HOME}", "$env:USERPROFILE", "%USERPROFILE%")
_HERE = ("$PWD", "${PWD}", "$(pwd)", "`pwd`")
# Programs that only start the rest of their words, and their options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("builtin", "command", "nohup", "setsid", "caffeinate", "bunx"), ""),
    **dict.fromkeys(("bundle exec", "pdm run", "pipenv run", "poetry run"), ""),
    **dict.fromkeys(("npx", "npm exec", "pnpm exec", "pnpm dlx"), "-p --package"),
    **dict.fromkeys(("uvx", "uv run"), "-p --python --with --from --extra --group --package"),
    "doas": "-u",
    "env": "-u -C",
    "exec": "-a",
    "ionice": "-c -n",
    "nice": "-n",
    "stdbuf": "-i -o -e",
    "sudo": "-u -g -C -D",
    "time": "-o -f",
    "timeout": "-s -k",
    "watch": "-n",
    "xargs": "-I -n -L -P -d -a",
}
# These programs never start a shell that stands among their arguments.
_TAKE_ONLY_DATA = ("echo", "printf", "git", "grep", "rg", "find")


class TooLongError(Exception):
    """A script has more commands that matter than can be read in time."""


class Folder(NamedTuple):
    """Where a command runs."""

    path: str
    is_known: bool = True  # if not, a `cd` had a variable, and `path` is where that started
    before: Folder | None = None  # where `cd -` and `popd` lead


class Run(NamedTuple):
    """One command as it would run."""

    command: Command  # without its wrappers, and for git without the options before the subcommand
    folder: Folder
    home: str
    written: Command
    input_from: Run | None = None  # the command before it in a pipeline, or the `find` that runs it
    takes_names: bool = False  # `xargs` or `find` gives it more words, or it is a loop's `read`

    @property
    def program(self) -> str:
        return self.command.program

    @property
    def texts(self) -> list[str]:
        return self.command.texts

    def resolved(self, word: Word) -> str | None:
        """Return a word with a leading `~`, `$HOME` or `$PWD` filled in; None if it has another."""
        start, slash, rest = word.text.partition("/")
        is_literal = word.source.startswith(("'", "\\", '"~'))
        if start in _HOMES + _HERE and not is_literal:
            folder = self.home if start in _HOMES else self.folder.path
            return None if "$" in rest or "`" in rest else folder + slash + rest
        if word.source.startswith("~"):  # another user's home
            return None
        return None if _has_expansion(word.source) else word.text

    def path_of(self, name: str) -> str:
        """Return the path that a name has in the command's folder."""
        return os.path.join(self.folder.path, native_path(name))


def _has_expansion(source: str) -> bool:
    if "$" not in source and "`" not in source:
        return False
    pieces = [each for each in split_at_quotes(source) if not each.startswith("'")]
    unescaped = [each.replace("\\$", "").replace("\\`", "") for each in pieces]
    return any("`" in each or "$" in each.rstrip('"').removesuffix("$") for each in unescaped)


def commands_run(
    script: str, folder: str = "", home: str = "~", about: Sequence[str] = ()
) -> Sequence[Run]:
    """Return the commands that a script would run, if it starts in `folder`.

    Of a very long script, only the statements that hold one of the texts in `about` are read, if
    any is given. Raises TooLongError if there are too many of those.
    """
    is_cut = bool(about) and len(script) > MAX_PARSED
    return _commands_run(script, folder, home, tuple(about) if is_cut else ())


@lru_cache(maxsize=8)
def _commands_run(script: str, folder: str, home: str, about: tuple[str, ...]) -> Sequence[Run]:
    script = script.replace("\0", "")
    written = _commands_about(script, about) if about else commands_in(script)
    return tuple(_runs_of(written, Folder(folder), home, depth=0))


def _commands_about(script: str, about: Sequence[str]) -> list[Command]:
    import re

    if not any(text in script for text in about):
        return []
    matters = re.compile("|".join(map(re.escape, [*about, "cd ", "pushd ", "popd"]))).search
    statements = list(filter(matters, statements_in(script)))
    if len(statements) > _MAX_STATEMENTS:  # the same one many times is still one
        statements = list(dict.fromkeys(statements))
    if len(statements) > _MAX_STATEMENTS:
        raise TooLongError(f"the script has more than {_MAX_STATEMENTS} commands to look into")
    # The operator at a statement's end needs a command after it.
    whole = [f"{each} :" if each.endswith(("&&", "||")) else each for each in statements]
    return [command for statement in whole for command in commands_in(statement)]


def _runs_of(commands: Sequence[Command], start: Folder, home: str, depth: int) -> Iterator[Run]:
    # Both are by subshell, since a `cd` in one does not outlast it.
    folders: dict[tuple[int, ...], Folder] = {(): start}
    last: dict[tuple[int, ...], Run] = {}
    for index, written in enumerate(commands):
        shell = written.subshells
        around = next(shell[:n] for n in range(len(shell), -1, -1) if shell[:n] in folders)
        run = Run(written, folders[around], home, written)
        if shell in last and last[shell].written.operator in ("|", "|&"):
            run = run._replace(input_from=last[shell], takes_names=written.program == "read")
        last[shell] = run = _unwrapped(run)
        if run.program in ("cd", "pushd", "popd"):
            folders[shell] = _after_cd(run, commands[max(0, index - 20) : index])
        yield from _with_inner_commands(run, depth)


def _with_inner_commands(run: Run, depth: int) -> Iterator[Run]:
    yield run
    if depth == _MAX_DEPTH:
        return
    if run.program == "find":
        for command in _commands_of_find(run.command.words):
            inner = Run(command, run.folder, run.home, command, run, takes_names=True)
            yield from _with_inner_commands(_unwrapped(inner), depth + 1)
    elif script := _inner_script(run):
        for inner in _runs_of(commands_in(script), run.folder, run.home, depth + 1):
            if run.takes_names:
                inner = inner._replace(input_from=run.input_from, takes_names=True)
            yield inner


def _after_cd(run: Run, earlier: Sequence[Command]) -> Folder:
    """Return the folder after a `cd`. If that is bound to fail, the script goes on where it is."""
    words = [word for word in run.command.words[1:] if word.text not in ("-P", "-L", "--")]
    if run.program == "popd" or (words and words[0].text == "-"):
        return run.folder.before or run.folder._replace(is_known=False)
    folder = _moved(run, words[0] if words else Word("~", "~"))
    is_checked = run.written.operator in ("&&", "||")
    if is_checked or not os.path.isabs(folder.path) or os.path.isdir(folder.path):
        return folder
    name = os.path.basename(folder.path)
    may_be_made = any(name in text for command in earlier for text in command.texts)
    return folder if may_be_made else run.folder


def _moved(run: Run, word: Word) -> Folder:
    name = run.resolved(word)
    if name is None:
        return Folder(run.folder.path, False, run.folder)
    is_known = run.folder.is_known or os.path.isabs(name)
    return Folder(os.path.normpath(run.path_of(name)), is_known, run.folder)


def _unwrapped(run: Run) -> Run:
    """Return the command that a wrapper such as `sudo` or `timeout 5` starts."""
    words, assignments, index = run.command.words, list(run.command.assignments), 0
    while wrapper := _wrapper_at(words, index):
        index += len(wrapper.split())
        run = run._replace(takes_names=run.takes_names or wrapper == "xargs")
        while index < len(words):
            text = words[index].text
            is_assignment = "=" in text and text.partition("=")[0].isidentifier()
            is_duration = wrapper == "timeout" and text[:1].isdigit()
            if not (text.startswith("-") or is_assignment or is_duration):
                break
            if is_assignment:
                assignments.append(words[index])
            if (wrapper, text) == ("env", "-C") and words[index + 1 :]:
                run = run._replace(folder=_moved(run, words[index + 1]))
            index += 2 if text in _WRAPPERS[wrapper].split() else 1
    if 0 < index < len(words):
        command = run.command._replace(words=words[index:], assignments=assignments)
        run = run._replace(command=command)
    return _in_its_git_folder(run) if run.program == "git" else run


def _wrapper_at(words: Sequence[Word], index: int) -> str:
    if index + 1 >= len(words):
        return ""
    program, following = program_name(words[index].text), words[index + 1].text
    if (program, following.lower()) == ("command", "-v"):  # which only looks a program up
        return ""
    return next((name for name in (program, f"{program} {following}") if name in _WRAPPERS), "")


def _in_its_git_folder(run: Run) -> Run:
    """Return a git command without the options before its subcommand. `-C` moves its folder."""
    words, index = run.command.words, 1
    while index + 1 < len(words) and (option := words[index].text).startswith("-"):
        if option in ("-C", "--work-tree"):
            run = run._replace(folder=_moved(run, words[index + 1]))
        index += 2 if option in ("-C", "-c", "--git-dir", "--work-tree") else 1
    if index == 1:
        return run
    return run._replace(command=run.command._replace(words=[words[0], *words[index:]]))


def _commands_of_find(words: Sequence[Word]) -> Iterator[Command]:
    start = 0
    for index, word in enumerate(words):
        if not start and word.text in FIND_RUNS:
            start = index + 1
        elif start and word.text in (";", "+"):
            yield Command(list(words[start:index]))
            start = 0


def _inner_script(run: Run) -> str:
    """Return the script that a command gives to a shell, if it does."""
    program, texts = run.program, run.texts
    if program == "eval":
        return " ".join(texts[1:])
    if program in _TAKE_ONLY_DATA:
        return ""
    # The shell may be behind a program that we do not know, as in `docker exec box sh -c ...`.
    is_after_shell = False
    for index, text in enumerate(each.lower() for each in texts[:-1][:_MAX_BEFORE_SCRIPT]):
        is_cluster = text.startswith("-") and text[1:].isalpha() and "c" in text[-2:]
        if is_after_shell and (is_cluster or text in ("-command", "/c")):
            return texts[index + 1]
        is_after_shell |= program_name(text) in (*SHELLS, "cmd", "powershell", "pwsh")
    reads_script = program in SHELLS and ("-s" in texts or all("-" in t[:1] for t in texts[1:]))
    return _input_of(run) if reads_script else ""


def _input_of(run: Run) -> str:
    """Return the text on a command's standard input, where the script spells that out."""
    source = run.input_from
    if run.command.here_document or source is None:
        return run.command.here_document
    if source.program in ("echo", "printf"):
        return " ".join(text for text in source.texts[1:] if text not in ("-n", "-e"))
    return source.command.here_document if source.texts == ["cat"] else ""
