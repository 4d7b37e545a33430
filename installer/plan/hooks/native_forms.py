"""The forms in which a native command is installed, and how to read the command back from each.

A native hook has no launcher to take its seal as an argument, so the seal and some first steps
stand around the command. The forms are stored in users' files: only ever add to them.
"""

import re
from collections.abc import Sequence

from hookseal.adapters.agent import Agent
from hookseal.formats.carriers import VARIABLE
from hookseal.installer.plan.hooks import quoting
from hookseal.installer.plan.hooks.windows import path_for_cmd
from hookseal.runtime.arguments import PROJECT
from hookseal.runtime.process.command import needs_shell

_RUN = ": --run"  # in sh, between our steps and the command
_SEAL_SIGNS = (f"{VARIABLE}=", "--seal ", _RUN)
_IN_ENVIRONMENT = rf"(?s)env {VARIABLE}=\S+ (?:HOOKSEAL_FORMAT=2 )?(.*)"
_FORMS_AROUND_TEXT = (
    rf"(?s)(?:.*? ; )??{_RUN} ; (?:\{{ (.*)\n\}}|(.*))",
    r"(?s)<# --seal \S+ #> (.*)",
    rf"(?s)set {VARIABLE}=\S+ && (.*)",
    r"(?s)(.*?)\s+(?:#|& rem) --seal \S+",  # version 1
)
_RAN = "; <# --ran #> "
# PowerShell would turn the 2 of a denial into 1. No `$`, since an agent may expand variables.
_LAST_CODE = "(Get-Variable LASTEXITCODE -ValueOnly -ErrorAction Ignore)"
_GITS_ROOT = "./' + (git rev-parse --show-cdup) + '."  # between a word's single quotes
_IN_POWERSHELL = rf"<# --seal \S+ --format 2 #> (.*?){_RAN}.*"
_CMD_WORD = r'"[^"]*"|\S+'
_IN_CMD = rf"set {VARIABLE}=\S+ && set HOOKSEAL_FORMAT=2 && (?:if exist (?:{_CMD_WORD}) )*(.*)"


def with_seal(command: str, seal: str, steps: Sequence[str], agent: Agent, shell: str) -> str:
    """Return a native command with its seal, and for sh with the `steps` that run before it.

    The command comes last, so that whatever an agent appends goes to the command.
    """
    if shell == "none":
        if needs_shell(command):
            command = quoting.join(["sh", "-c", command], "sh")
        return f"env {VARIABLE}={seal} HOOKSEAL_FORMAT=2 {command}"
    if shell == "powershell":
        return f"<# --seal {seal} #> {command}"
    if shell == "cmd":
        return f"set {VARIABLE}={seal} && {command}"

    # A comment at its end would swallow a here-document, and the payload would run as code.
    would_lose_payload = agent.gets_here_document and re.search(r"[|&;#<\n]", command)
    would_be_read_back_without_braces = command.endswith("\n}")
    if would_lose_payload or would_be_read_back_without_braces:
        command = f"{{ {command}\n}}"
    sealing = [f": --seal {seal}"] if agent.seals_commands else []
    return " ; ".join([*sealing, *steps, _RUN, command])


def without_seal(command: str) -> str | None:
    """Return a native command as the tool gave it, or None if it is in none of these forms."""
    if not any(sign in command for sign in _SEAL_SIGNS) or _starts_launcher(command):
        return None
    if found := re.fullmatch(_IN_ENVIRONMENT, command):
        return found[1]
    if words := _words_in_windows_form(command):
        return quoting.join(words, "sh")
    for form in _FORMS_AROUND_TEXT:
        if found := re.fullmatch(form, command):
            return found[found.lastindex or 1]
    return None


def is_for_sh(command: str) -> bool:
    """Return whether a native command is in the form that has steps of sh before it."""
    return re.fullmatch(_FORMS_AROUND_TEXT[0], command) is not None


def _starts_launcher(command: str) -> bool:
    """Return whether the seal in a command is an argument of the launcher."""
    after_seal = command.partition(" --seal ")[2].split()
    return "--agent" in after_seal[1:4:2]


# The forms for PowerShell and cmd.exe


def for_powershell(
    words: Sequence[str],
    scripts: Sequence[str],
    seal: str,
    print_skipped: str,
    is_committed: bool = False,
) -> str:
    """Return the PowerShell form of a command's words, which may hold `{project}`.

    It runs `print_skipped` and exits 0 if the program or a script is missing. That test comes after
    the command, since an agent may put a pipe and a call operator before the text.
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
    check = f"if (-not ({is_there})) {{ {print_skipped}; exit 0 }}"
    if _GITS_ROOT in check:  # git's exit code would replace the program's
        ending = f"Set-Variable code {_LAST_CODE}; {check}; exit (Get-Variable code -ValueOnly)"
    else:
        ending = f"{check}; exit {_LAST_CODE}"
    return f"<# --seal {seal} --format 2 #> {run}{_RAN}{ending}"


def for_cmd(words: Sequence[str], needed: Sequence[str], seal: str, root_variable: str) -> str:
    """Return the cmd.exe form of a command's words, which runs only if the `needed` files exist."""
    steps = [f"if exist {_cmd_word(each)}" for each in needed]
    run = " ".join([*steps, *map(_cmd_word, words)]).replace(PROJECT, f"%{root_variable}%")
    return f"set {VARIABLE}={seal} && set HOOKSEAL_FORMAT=2 && {run}"


def _words_in_windows_form(command: str) -> list[str] | None:
    """Return the words of a command that is in the form for PowerShell or cmd.exe, or None."""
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
