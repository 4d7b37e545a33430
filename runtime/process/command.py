"""From a check's command to the argument lists that run it. A file's name is never shell text."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence

from hookseal.formats.light_typing import TYPE_CHECKING
from hookseal.runtime.arguments import DIRS, FILES, PROJECT, Check

if TYPE_CHECKING:
    from hookseal.formats.shell_text import Word

SCRIPT_SUFFIXES = r"\.(?:py|sh|bash|[cm]?[jt]s|rb|pl|php)"
ROOT_VARIABLE = "HOOKSEAL_ROOT"
# Keeps `python -m` from importing out of the working directory, which may be a stranger's.
SAFE_PATH = {"PYTHONSAFEPATH": "1"}
# The words after which a program takes its next argument as code.
TAKES_A_SCRIPT = r"-[a-z]*[ce]|eval|--eval|--command|--run|-Command|/c"
_BATCH_BYTES = 6_000 if os.name == "nt" else 100_000
_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\."""
_PLACEHOLDER = r"\{(?:files|dirs|project)\}"
_SHELLS = ("sh", "bash", "dash", "zsh")
_ACTED_ON_BY_SHELLS = "$`;|&<>\n\"'"
_SHELL_WORDS = ("cd", "exit", "exec", "export", "source", ".", "command", "!", ":", "eval")


class UnsafeNameError(Exception):
    """A name would become part of a script, in a language that we cannot quote it for."""


def needs_shell(command: str) -> bool:
    """Return whether a command has anything that only a shell reads, such as an operator."""
    command = command.strip()
    for quoted in re.findall(_QUOTED, command, re.S):
        if quoted.startswith('"') and ("$" in quoted or "`" in quoted):
            return True
    # Nothing else in quotes is special, so a plain letter can stand in for it.
    bare = re.sub(_QUOTED, "q", command, flags=re.S)
    if re.search(r"[|&;<>()$`*?\[\n]|(?:^|\s)[~#]|^\w+=", bare):
        return True
    return bare.split()[0] in _SHELL_WORDS


def has_files_placeholder(check: Check) -> bool:
    return any(FILES in word for word in (*check.words, check.shell))


def runs_python_module(script: str, words: Sequence[str] = ()) -> bool:
    """Return whether a command, as a script or as words, has a `python -m` or a `python -c`.

    A test runner does not count: it is meant to import the project's code.
    """
    text = script or " ".join(words)
    python = r"""(?<![\w.-])(?:python|pypy|py)[\d.]*(?:\.exe)?['"]?"""
    options = r"(?:\s+(?:-[XW]\s+\S+|-\S+))*?"
    module = r"\s+-[bBdEiIOPqsSuvx]*(?:c|m(?!\s*(?:pytest|unittest)\b))"
    return "py" in text and bool(re.search(python + options + module, text))


def words_of(command: str) -> tuple[str, ...]:
    """Split a command into words as a shell would. Raises ValueError for an unclosed quote."""
    import shlex

    if os.name == "nt":  # where a backslash is part of a path
        command = re.sub(r"""'[^']*'|\\(?![\\"])""", _escape_backslash, command)
    return tuple(shlex.split(command))


def _escape_backslash(match: re.Match[str]) -> str:
    """Double a lone backslash, and leave text in single quotes as it is."""
    return "\\\\" if match[0] == "\\" else match[0]


def with_parameters(script: str, project: str) -> str:
    """Return a script with `{files}` or `{dirs}` as its parameters, and `{project}` quoted."""
    if PROJECT in script and re.search(rf"\s(?:{TAKES_A_SCRIPT})\s+['\"][^'\"]*{PROJECT}", script):
        _check_is_harmless(project)  # it is in a further script within this one
    # A wrapper may not pass the variable on, so that is only for a path that could do harm.
    quoted_project = f"'{project}'" if _is_harmless(project) else f'"${ROOT_VARIABLE}"'
    open_marks: list[str] = []  # the quotes and substitutions that the text so far has left open

    def replace(match: re.Match[str]) -> str:
        token = match[0]
        inside = open_marks[-1] if open_marks else ""
        if token in (FILES, DIRS, PROJECT):
            quote = inside if inside in ("'", '"') else ""
            value = quoted_project if token == PROJECT else '"$@"'
            return f"{quote}{value}{quote}"  # which closes the quotes, and opens them again
        if inside and token == {"$(": ")", "(": ")"}.get(inside, inside):
            open_marks.pop()
        elif inside == "'":
            if token == "\\'":  # where a backslash escapes nothing
                open_marks.pop()
        elif token in ("$(", "`") or (token in ("'", '"', "(") and inside != '"'):
            open_marks.append(token)
        return token

    script = re.sub(r"""(?<!\S)(['"])(\{(?:files|dirs)\})\1(?!\S)""", r"\2", script)
    comment = r"(?m:^[ \t]*#.*)"
    return re.sub(rf"""{comment}|{_PLACEHOLDER}|\\[^{{]|\$\(|['"`()]""", replace, script)


def script_index(words: Sequence[str]) -> int:
    """Return the index of the script in `bash -c SCRIPT`, also behind a wrapper; else 0."""
    if len(words) < 3 or words[-2][:1] != "-" or not re.fullmatch(r"-[a-z]*c", words[-2]):
        return 0
    is_shell = any(os.path.basename(word) in _SHELLS for word in (words[0], words[-3]))
    # ssh joins its arguments into one more script.
    return len(words) - 1 if is_shell and "ssh" not in words else 0


def with_commands_edited(check: Check, edit: Callable[[list[Word]], list[Word]]) -> Check:
    """Return a check in which the words of each simple command have been through `edit`."""
    from hookseal.formats import shell_text as shell

    if check.shell:
        return check.but(shell=shell.with_commands_edited(check.shell, edit))
    if script := script_index(check.words):
        edited = shell.with_commands_edited(check.words[script], edit)
        return check.but(words=(*check.words[:script], edited))
    if not check.words:
        return check
    words = edit([shell.Word(word, word) for word in check.words])
    return check.but(words=tuple(word.text for word in words))


def command_lines(
    words: Sequence[str], shell: str, files: Sequence[str], dirs: Sequence[str], project: str
) -> Iterator[list[str]]:
    """Yield one argument list for each batch of files, or folders, that fits a command line.

    The command is the script `shell` if there is one, or else `words`. Raises UnsafeNameError.
    """
    if shell:
        program = "sh" if os.name == "nt" else "/bin/sh"
        words = (program, "-c", shell)
    names: Sequence[str] = ()
    if any(FILES in word for word in words):
        names = [_as_argument(file) for file in files]
    elif any(DIRS in word for word in words):
        names = dirs
    script = script_index(words)
    for batch in _batches(names):
        if script:
            before = _filled_in(words[:script], batch, project)
            # The first word after the script is its `$0`.
            yield [*before, with_parameters(words[script], project), words[0], *batch]
        else:
            yield _filled_in(words, batch, project)


def folders_of(files: Sequence[str]) -> list[str]:
    """Return each file's folder once, as `./pkg`: to Go, a bare `pkg` is some other package."""
    folders = dict.fromkeys(os.path.dirname(file) for file in files)
    return [os.path.join(".", each).replace(os.sep, "/") if each else "." for each in folders]


def _as_argument(file: str) -> str:
    """Spell a file's name so that no program takes it for an option or a file of arguments."""
    return f"./{file}" if file[0] in "-@" else file


def _filled_in(words: Sequence[str], names: list[str], project: str) -> list[str]:
    """Replace the placeholders. A word that has `{files}` or `{dirs}` is repeated for each name."""
    arguments = []
    for word in words:
        # Split first, so that a placeholder in a file's or the project's name stays as it is.
        parts = [part.replace(PROJECT, project) for part in word.replace(DIRS, FILES).split(FILES)]
        takes_names = len(parts) > 1
        may_be_a_script = len(word.split()) > 1
        if may_be_a_script and PROJECT in word:
            _check_is_harmless(project)
        if may_be_a_script and takes_names:
            for name in names:
                _check_is_harmless(name)
        if takes_names:
            arguments += [name.join(parts) for name in names]
        else:
            arguments += parts
    return arguments


def _is_harmless(name: str) -> bool:
    return not any(character in name for character in _ACTED_ON_BY_SHELLS)


def _check_is_harmless(name: str) -> None:
    if not _is_harmless(name):
        raise UnsafeNameError(f"was not run, since the name {name!r} would become part of a script")


def _batches(files: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for file in files:
        cost = len(os.fsencode(file)) + 16
        if batch and size + cost > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(file)
        size += cost
    yield batch
