"""A native hook's words as a command for PowerShell or cmd.exe, and how to read them back.

The forms are stored: only ever add to them. A word may hold `{project}`.
"""

import re
from collections.abc import Sequence

from hookseal.formats.carriers import VARIABLE
from hookseal.installer.plan.hooks import quoting
from hookseal.installer.plan.hooks.windows import path_for_cmd
from hookseal.runtime.arguments import PROJECT

_RAN = "; <# --ran #> "
# PowerShell would turn the 2 of a denial into 1. No `$`, since an agent may expand variables.
_LAST_CODE = "(Get-Variable LASTEXITCODE -ValueOnly -ErrorAction Ignore)"
_GITS_ROOT = "./' + (git rev-parse --show-cdup) + '."  # between a word's single quotes
_IN_POWERSHELL = rf"<# --seal \S+ --format 2 #> (.*?){_RAN}.*"
_CMD_WORD = r'"[^"]*"|\S+'
_IN_CMD = rf"set {VARIABLE}=\S+ && set HOOKSEAL_FORMAT=2 && (?:if exist (?:{_CMD_WORD}) )*(.*)"


def for_powershell(
    words: Sequence[str], scripts: Sequence[str], seal: str, say: str, is_committed: bool = False
) -> str:
    """It runs `say` and exits 0 if the program or a script is missing.

    That is asked afterwards, since an agent may put a pipe and a call operator before the command.
    """
    program, *arguments = words
    lookup = f"Get-Command {_powershell_word(program)} -Type Application -ErrorAction Ignore"
    if is_committed:  # and so not an alias, nor the .ps1 file that npm puts beside a program
        start = f"& @({lookup})[0]"
    elif "/" in program.replace("\\", "/"):
        start = quoting.join_without_call_operator([program])
    else:
        start = program
    run = " ".join([start, *map(_powershell_word, arguments)])
    tests = [lookup, *(f"Test-Path -LiteralPath {_powershell_word(each)}" for each in scripts)]
    is_there = " -and ".join(f"({test})" for test in tests)
    check = f"if (-not ({is_there})) {{ {say}; exit 0 }}"
    if _GITS_ROOT in check:  # git's exit code would replace the program's
        ending = f"Set-Variable code {_LAST_CODE}; {check}; exit (Get-Variable code -ValueOnly)"
    else:
        ending = f"{check}; exit {_LAST_CODE}"
    return f"<# --seal {seal} --format 2 #> {run}{_RAN}{ending}"


def for_cmd(words: Sequence[str], needed: Sequence[str], seal: str, root_variable: str) -> str:
    """It does nothing if one of the `needed` files is missing."""
    steps = [f"if exist {_cmd_word(each)}" for each in needed]
    run = " ".join([*steps, *map(_cmd_word, words)]).replace(PROJECT, f"%{root_variable}%")
    return f"set {VARIABLE}={seal} && set HOOKSEAL_FORMAT=2 && {run}"


def words_in(command: str) -> list[str] | None:
    """None if it is in neither form."""
    if found := re.fullmatch(_IN_POWERSHELL, command):
        return _powershell_words(found[1])
    if found := re.fullmatch(_IN_CMD, command):
        words = re.findall(_CMD_WORD, re.sub(r"%\w+%", PROJECT, found[1]))
        return [word.strip('"') for word in words]
    return None


def _powershell_word(word: str) -> str:
    if re.match(r"[A-Za-z]:\\", word):
        word = word.replace("\\", "/")  # as the program is read back
    quoted = quoting.quote_powershell(word)
    return f"({quoted.replace(PROJECT, _GITS_ROOT)})" if PROJECT in word else quoted


def _powershell_words(run: str) -> list[str]:
    run = run.replace(_GITS_ROOT, PROJECT)
    program = re.match(r"""(?:'[^']*'|"[^"]*"|\S)*""", run)
    assert program
    arguments = re.findall(r"\(?'((?:[^']|'')*)'\)?|(\S+)", run[program.end() :])
    unquoted = [bare or quoted.replace("''", "'") for quoted, bare in arguments]
    return [*quoting.split(program[0]), *unquoted]


def _cmd_word(word: str) -> str:
    if re.match(r"[A-Za-z]:[\\/]", word):
        return path_for_cmd(word)
    return word if re.fullmatch(r"[A-Za-z0-9_+=:./-]+", word) else f'"{word}"'
