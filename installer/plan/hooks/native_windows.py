"""A native hook's entry for an agent whose shell on Windows is not sh.

The command is written for sh. One that is only a program and its arguments is written again for
the agent's shell. Any other is left as it is, and so gets no second command in a committed entry.
"""

import os
import re
from typing import NamedTuple

from hookseal.adapters.agent import Agent
from hookseal.adapters.disk import Disk
from hookseal.adapters.hook_command import HookCommand
from hookseal.adapters.programs import command_to_start, find_program, is_batch
from hookseal.adapters.tool import Hook
from hookseal.formats.seals import BLANK_HASH, Seal
from hookseal.formats.shell_text import leading_words
from hookseal.installer.plan.hooks import quoting
from hookseal.installer.plan.hooks.native import native_command, skipped_notice_command
from hookseal.installer.plan.hooks.native_forms import for_cmd, for_powershell, without_seal
from hookseal.installer.plan.hooks.native_needs import needs_of
from hookseal.installer.plan.model import Definition
from hookseal.runtime.arguments import PROJECT
from hookseal.runtime.process.command import needs_shell, words_of

# What PowerShell 5.1, cmd.exe or an agent would change on its way to the program.
_AT_RISK = r'^$|["%!$\r\n\u2018-\u201e]|\\$'


class PlainCommand(NamedTuple):
    """A command that is only a program and its arguments."""

    words: list[str]
    scripts: list[str]  # the words without which an interpreter would fail


def native_entry(
    definition: Definition, disk: Disk, hook: Hook, slot: str, shell: str
) -> HookCommand:
    """Return the entry for `shell`. A committed entry also gets the agent's key for Windows."""
    agent, scope = definition.target
    needs_second_command = scope == "project" and bool(agent.on_windows.command_key)
    if shell in ("sh", "none") and not needs_second_command:
        return native_command(definition, disk, hook, slot, shell)

    entry = native_command(definition, disk, hook, slot, "sh")
    seal = str(Seal(definition.sealed_as, slot, BLANK_HASH))
    print_skipped = skipped_notice_command(hook, definition, "powershell")
    in_sh = without_seal(entry.command)
    assert in_sh
    if needs_second_command:
        return entry._replace(windows=_committed_powershell(in_sh, agent, seal, print_skipped))

    plain = _as_plain_command(_with_home(in_sh, disk.home), agent)
    if not plain:
        as_written = native_command(definition, disk, hook, slot, shell).command
        command = _without_call_operator(as_written, agent)
        return entry._replace(command=command, windows=command, shell=shell)

    words, scripts = _as_windows_starts(plain, disk)
    if shell == "cmd":
        needed = scripts
        if scope in agent.fails_closed and os.path.isabs(words[0]):
            needed = [words[0], *needed]
        command = for_cmd(words, needed, seal, agent.project_variable)
        # An agent that can ask for PowerShell may use Git Bash in place of cmd.exe.
        if agent.on_windows.shell_key and (needed or '"' in command):
            shell = "powershell"
    if shell == "powershell":
        command = for_powershell(words, scripts, seal, print_skipped)
    return entry._replace(command=command, windows=command, shell=shell)


def _committed_powershell(command: str, agent: Agent, seal: str, print_skipped: str) -> str:
    """Return the second command of a committed entry, or "" unless its program is on PATH.

    PowerShell would open a project's script, and not run it.
    """
    plain = None if "\\" in command else _as_plain_command(command, agent)
    if not plain or "/" in plain.words[0]:
        return ""
    return for_powershell(plain.words, plain.scripts, seal, print_skipped, is_committed=True)


def _as_plain_command(command: str, agent: Agent) -> PlainCommand | None:
    """Return a command's words, or None if it needs sh or a word would not arrive unchanged."""
    if "$" in agent.root_in_shell:
        command = command.replace(agent.root_in_shell, PROJECT)
    needs = needs_of(command)
    if not needs.program or needs_shell(command):
        return None
    words = list(words_of(command))
    if PROJECT in words[0] or any(re.search(_AT_RISK, word) for word in words):
        return None
    return PlainCommand(words, [words_of(script.source)[0] for script in needs.scripts])


def _with_home(command: str, home: str) -> str:
    """Expand `~/` at the start of the first command's words, as sh would."""
    for word in reversed(leading_words(command)):
        if word.source.startswith("~/"):
            command = command[: word.start] + quoting.quote_sh(home) + command[word.start + 1 :]
    return command


def _as_windows_starts(plain: PlainCommand, disk: Disk) -> PlainCommand:
    """Return the command with its program's file extension, or with its script's interpreter."""
    name, *arguments = plain.words
    program = find_program(name, "", disk.project)
    if not program:
        return plain
    try:
        start = [program] if is_batch(program) else command_to_start([program], disk.env, "")
    except OSError:  # its interpreter is not installed
        return plain
    scripts = plain.scripts if start == [program] else [program]
    return PlainCommand([*start, *arguments], scripts)


def _without_call_operator(command: str, agent: Agent) -> str:
    """Take PowerShell's call operator off a sealed command, where the agent adds its own."""
    found = re.match(r"(<# --seal \S+ #> )& '?((?<=')[^']+|\S+)'?", command)
    if not (found and agent.on_windows.adds_call_operator and os.path.isabs(found[2])):
        return command
    return found[1] + quoting.join_without_call_operator([found[2]]) + command[found.end() :]
