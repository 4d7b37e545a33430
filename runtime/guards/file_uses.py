"""Which of a shell command's words are files that it reads or writes, and which it only names."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from hookseal.adapters.commands_run import Run
from hookseal.formats.light_typing import NamedTuple
from hookseal.formats.shell_text import STRING_IN_CODE, Word
from hookseal.runtime.guards.words import Arguments, literal

# What a command does to a file. A program that is in no table below reads its arguments.
NAMES, READS, WRITES = 0, 1, 2
BOTH = READS | WRITES
# The options of each search program that take a value.
_CONTEXT = "-e -f -m -A -B -C --regexp --file --max-count --context --after-context"
_GREP = f"{_CONTEXT} --before-context -d -D --include --exclude --exclude-dir"
SEARCH_PROGRAMS = {
    **dict.fromkeys(("grep", "egrep", "fgrep", "git grep"), _GREP),
    "rg": f"{_GREP} -g -t -T -r -j -M -E --glob --iglob --type --type-not --replace --max-depth",
    **dict.fromkeys(("ag", "ack"), "-m -A -B -C -G --ignore --ignore-dir"),
}
_ONLY_NAME = [
    "ls",
    "dir",
    "tree",
    "find",
    "fd",
    "du",
    "wc",
    "file",
    "stat",
    "test",
    "[",
    "[[",
    "echo",
    "printf",
    "true",
    ":",
    "cd",
    "pushd",
    "which",
    "type",
    "basename",
    "dirname",
    "realpath",
    "readlink",
    "ssh-add",
    "Test-Path",
    "Get-ChildItem",
    "git check-ignore",
    "git status",
    "git ls-files",
    "git commit",
    "git reset",
    "git update-index",
]
# What these print is a file's name, which the command around them may then open.
_PRINT_NAMES = ("ls", "echo", "printf", "realpath", "readlink", "git ls-files")
_ONLY_WRITE = [
    "rm",
    "rmdir",
    "unlink",
    "shred",
    "touch",
    "truncate",
    "tee",
    "chmod",
    "chown",
    "mkdir",
    "Remove-Item",
    "Set-Content",
    "Add-Content",
    "Out-File",
    "git rm",
    "git restore",
    "git checkout",
    "git clean",
]
_REWRITE = ("mv", "git mv", "patch", "ed", "vi", "vim", "nano", "black", "isort", "dos2unix")
_COPY = ("cp", "mv", "git mv", "install", "ln", "rsync", "scp")
# The first operand of these is their program, and `-i` makes them rewrite the other operands.
_TAKE_A_PROGRAM = ("sed", "awk", "gawk", "jq", "yq")
_INTERPRETERS = ("python", "pypy", "py", "node", "deno", "bun", "ruby", "perl", "php", "tsx")
_BEFORE_CODE = ("-c", "-e", "-p", "-r", "-E", "-ne", "-pe", "--eval", "--print", "eval")
_WRITES_IN_CODE = r"""(?i)write|append|unlink|remove|rename|rmtree|rmSync|["'](?:[wax]|r\+)b?["']"""
_REWRITING_WORDS = ("--write", "--fix", "--in-place", "--inplace", "format", "fmt")
_BEFORE_OUTPUT = ("-o", "--output", "-out", "--outfile")
_BEFORE_EXCLUDED = ("--exclude", "--ignore", "--ignore-pattern", "--exclude-dir")
_LONGEST_PATH = 4096


class Use(NamedTuple):
    """A word that may be a file, and what the command would do to it."""

    word: Word
    access: int
    is_certain: bool = False  # it is a file even if there is none yet, as after `>`


def name_of(run: Run) -> str:
    """Return a command's program, and for git its subcommand too."""
    words = run.command.words
    return f"git {words[1].text}" if run.program == "git" and len(words) > 1 else run.program


def arguments_of(run: Run) -> Sequence[Word]:
    """Return the words after those of `name_of`."""
    return run.command.words[2 if run.program == "git" else 1 :]


def access_of(run: Run) -> int:
    """Return what a command does to the files among its arguments."""
    name, texts = name_of(run), run.texts
    if name in _ONLY_NAME:
        return READS if name in _PRINT_NAMES and run.command.is_nested else NAMES
    if name in _ONLY_WRITE:
        is_only_in_index = name != "git checkout" and ("--cached" in texts or "--staged" in texts)
        return NAMES if is_only_in_index and "--worktree" not in texts else WRITES
    if name == "git log" and not any(
        text.startswith(("-p", "-u", "-L", "--patch")) for text in texts
    ):
        return NAMES
    if name in _REWRITE or any(text.partition("=")[0] in _REWRITING_WORDS for text in texts):
        return BOTH
    if name in (*_TAKE_A_PROGRAM, "perl", "ruby") and Arguments(arguments_of(run), "-e").has("-i"):
        return BOTH
    return BOTH if name in ("gofmt", "shfmt", "prettier") and "-w" in texts else READS


def uses_of(run: Run) -> Iterator[Use]:
    """Yield each word of a command that it may open as a file. For a search, see `searches.py`."""
    command, name = run.command, name_of(run)
    for operator, target in command.redirections:
        if not (operator.endswith("&") and target.text.isdigit()):  # as in `2>&1`
            yield Use(target, WRITES if ">" in operator else READS, is_certain=True)
    for assignment in command.assignments:
        yield from _with_parts(assignment, READS)
    # A program that is given by its path is read too, and so is the value of a wrapper's option.
    for word in run.written.words[: len(run.written.words) - len(command.words) + 1]:
        if "/" in word.text or "." in word.text:
            yield from _with_parts(word, READS)
    if run.takes_names and run.input_from and name_of(run.input_from) in _PRINT_NAMES:
        yield from _in_arguments(run.input_from, arguments_of(run.input_from), access_of(run))

    if name in SEARCH_PROGRAMS or not (access := access_of(run)):
        return
    if name in _COPY:
        yield from _in_copy(run, access)
    elif name in _TAKE_A_PROGRAM:
        yield from _beside_program(run, access)
    else:
        yield from _in_arguments(run, arguments_of(run), access)
    if name.rstrip("0123456789.") in _INTERPRETERS:
        for before, code in zip(run.texts, run.texts[1:], strict=False):
            if before in _BEFORE_CODE:
                yield from uses_in_code(code)
        yield from uses_in_code(command.here_document)


def uses_in_code(code: str) -> Iterator[Use]:
    """Yield each string in a piece of Python, JavaScript or the like."""
    if "'" not in code and '"' not in code and "`" not in code:
        return
    import re

    access = BOTH if re.search(_WRITES_IN_CODE, code) else READS
    for text in dict.fromkeys(re.findall(STRING_IN_CODE, code)):
        yield Use(Word(text, text) if text.startswith("~/") else literal(text), access)


def _in_arguments(run: Run, words: Sequence[Word], access: int) -> Iterator[Use]:
    before = ""
    for word in words:
        option = word.text.partition("=")[0] if "=" in word.text else before
        is_key_for_login = before == "-i" and run.program in ("ssh", "scp", "sftp")
        is_excluded = option in _BEFORE_EXCLUDED or word.text.startswith(("!", ":!", ":^", ":("))
        if not (is_excluded or is_key_for_login):
            is_output = option in _BEFORE_OUTPUT or option == "of"
            yield from _with_parts(word, BOTH if is_output else access)
        before = word.text


def _with_parts(word: Word, access: int) -> Iterator[Use]:
    """Yield a word, and its parts as in `--env-file=.env`, `.env:/app/x` and curl's `@.env`."""
    text = word.text
    if len(text) > _LONGEST_PATH or "\n" in text or "://" in text:
        return
    yield Use(word, access)
    if " " not in text and ("=" in text or ":" in text or "@" in text):
        parts = text.replace("=", ":").replace("@", ":").replace(",", ":").split(":")
        yield from (Use(Word(part, part), access) for part in parts if part)


def _in_copy(run: Run, access: int) -> Iterator[Use]:
    """Yield the sources of `cp` or the like, and the files that it would make of them."""
    valued = "-t --target-directory --exclude" + " -i" * (run.program == "scp")
    arguments = Arguments(arguments_of(run), valued)
    sources = list(arguments.operands)
    targets = arguments.values("-t --target-directory") if run.program != "rsync" else []
    if not targets and len(sources) + run.takes_names > 1:
        targets = [sources.pop()]
    yield from _in_arguments(run, sources, access)
    for target in targets:
        yield Use(target, WRITES, is_certain=True)
        if os.path.isdir(run.path_of(folder := run.resolved(target) or target.text)):
            names = (os.path.basename(source.text) for source in sources)
            yield from (Use(literal(f"{folder}/{name}"), WRITES, True) for name in names)


def _beside_program(run: Run, access: int) -> Iterator[Use]:
    """Yield the files of `sed` or the like. Its program, such as jq's `.env`, is none."""
    is_sed = run.program == "sed"
    arguments = Arguments(arguments_of(run), "-f -e --expression" if is_sed else "-f -F -v")
    operands = [word for word in arguments.operands if word.text not in ("", "inplace")]
    if not arguments.has("-f -e --expression" if is_sed else "-f") and operands:
        program = operands.pop(0)
        yield from uses_in_code(program.text) if "awk" in run.program else ()
    yield from (Use(word, READS) for word in arguments.values("-f"))
    yield from (Use(word, access) for word in operands)
