"""The entry for a native hook, which the agent runs with no launcher.

A few steps of sh do what the launcher does for other hooks: they exit when another agent has loaded
this agent's file, and they block nothing when the program or its script is missing.
"""

import json
import math
import os
import re

from hookseal.adapters.agent import Agent
from hookseal.adapters.calls import EVENTS, Call, Verdict
from hookseal.adapters.disk import Disk
from hookseal.adapters.hook_command import HookCommand
from hookseal.adapters.programs import find_program
from hookseal.adapters.registry import load_agent
from hookseal.adapters.tool import Hook
from hookseal.formats.errors import HooksealError
from hookseal.formats.seals import BLANK_HASH, Seal
from hookseal.formats.shell_text import split_at_quotes
from hookseal.installer.plan.hooks import quoting
from hookseal.installer.plan.hooks.command_words import found_at, names_project_file
from hookseal.installer.plan.hooks.native_forms import with_seal
from hookseal.installer.plan.hooks.native_needs import as_path, needs_of
from hookseal.installer.plan.model import Definition
from hookseal.runtime.arguments import PROJECT, Check
from hookseal.runtime.process.command import SAFE_PATH, runs_python_module

_WITH_SAFE_PATH = "env PYTHONSAFEPATH=1 "  # for an agent that starts no shell
_BEFORE_INNER_COMMAND = r"\b(?:ba|da|z)?sh(?: +-\w+)* +-\w*c +$"


def native_command(
    definition: Definition, disk: Disk, hook: Hook, slot: str, shell: str
) -> HookCommand:
    """Return the entry for a native hook, with its command as the tool wrote it for sh."""
    agent, scope = definition.target
    command = (hook.command or "").strip()
    if scope == "user" and not definition.is_read_back:
        _refuse_project_file(command, disk)
    event = hook.on if hook.on in EVENTS else hook.on.partition(":")[2]
    command = command.replace("{agent}", agent.name).replace("{event}", event)
    timeout = min(math.ceil(hook.timeout), agent.max_timeout)
    entry = HookCommand(hook.on, slot, command, timeout, hook.kinds, hook.match or "")

    command = _with_root(command, agent.root_in_shell)
    if scope != "project":  # committed files hold no path of this machine
        command = _with_absolute_program(command, definition, disk, shell)
    steps = [*_exit_under_other_agents(agent), *_skip_if_missing(command, hook, definition)]
    if scope == "user" and runs_python_module(command):
        steps += [f"export {name}={value}" for name, value in SAFE_PATH.items()]
        if shell == "none" and not command.startswith(_WITH_SAFE_PATH):
            command = f"{_WITH_SAFE_PATH}{command}"
    seal = str(Seal(definition.sealed_as, slot, BLANK_HASH))
    return entry._replace(command=with_seal(command, seal, steps, agent, shell))


def _refuse_project_file(command: str, disk: Disk) -> None:
    if names_project_file(command, disk.project):
        raise HooksealError(
            f"the native command {command!r} names a project's file, and at user scope would"
            " run in every project",
            "install with --project, or use an absolute path",
        )


def _with_root(command: str, root: str) -> str:
    """Fill in `{project}` as one word, inside whatever quotes it stands."""
    if "$" not in root:
        return command.replace(PROJECT, root)
    root_in_quotes = {'"': root, "'": f"'\"{root}\"'"}
    before, filled = "", ""
    for piece in split_at_quotes(command):
        quote = piece[0]
        if PROJECT not in piece:
            filled += piece
        elif quote in root_in_quotes and re.search(_BEFORE_INNER_COMMAND, before):
            filled += _with_root_in_inner_command(piece, root)
        else:
            filled += piece.replace(PROJECT, root_in_quotes.get(quote, f'"{root}"'))
        before += piece
    return filled


def _with_root_in_inner_command(quoted: str, root: str) -> str:
    """Fill in `{project}` in the quoted script of `sh -c`.

    The inner shell has to expand the root, or it would read the folder's name as code.
    """
    quote, inner = quoted[0], quoted[1:-1]
    if quote == "'":
        return f"'{_with_root(inner, root)}'"
    inner = _with_root(inner.replace('\\"', '"'), "$\0").replace('"', '\\"')
    return '"' + inner.replace("$\0", f"\\{root}") + '"'


def _with_absolute_program(command: str, definition: Definition, disk: Disk, shell: str) -> str:
    """Return the command with its program's absolute path in place of a bare name.

    An agent may start with a short PATH, or with a PATH that has a project's folder in it.
    """
    word = needs_of(command).program
    if word is None:
        return command
    program = as_path(word, disk.project, disk.home)
    if not program:
        return command
    if definition.is_read_back and os.path.isabs(program) and not os.path.exists(program):
        program = os.path.basename(program)  # it may have been installed elsewhere since
    if os.path.dirname(program):
        return command
    folders = found_at(Check(words=(program,)), disk, definition.program_folders)
    path = find_program(program, folders)
    if not path:
        return command
    absolute = quoting.join([path], shell)
    return command[: word.start] + absolute + command[word.start + len(word.source) :]


def _exit_under_other_agents(agent: Agent) -> list[str]:
    """Return the step that exits when an agent that also loads this agent's file runs the hook.

    Variables are inherited when one agent starts another, so this agent's own variables win.
    """
    own = _variables_of(agent)
    others = "".join(_variables_of(load_agent(name)) for name in agent.loaded_by)
    if not (own and others):
        return []
    return [f'test -z "{own}" && test -n "{others}" && exit 0']


def _variables_of(agent: Agent) -> str:
    """Return shell text that expands to something only in a hook that this agent has started."""
    names = agent.hook_variables or (agent.project_variable,)
    return "".join(f"${{{name}:-}}" for name in names if name)


def _skip_if_missing(command: str, hook: Hook, definition: Definition) -> list[str]:
    """Return the steps that skip the hook, with a notice, if its program or script is missing.

    Without its script, an interpreter exits 1 or 2, which an agent takes for a denial.
    """
    agent, scope = definition.target
    needs = needs_of(command)
    tests = [] if needs.has_fallback else [f"test -e {script.source}" for script in needs.scripts]
    print_skipped = skipped_notice_command(hook, definition, "sh")
    if scope in agent.fails_closed or (scope == "project" and agent.fails_closed):
        # Any failure blocks here, also that of a later program, or of a script's interpreter.
        catch = [
            f"skipped() {{ {print_skipped}; exit 0; }}",
            "trap 'case $? in 12[67]) skipped;; esac' EXIT",
        ]
        return [*catch, *(f"{test} || exit 127" for test in tests)]
    if needs.program and not needs.has_fallback:
        tests.insert(0, f"command -v {needs.program.source} >/dev/null")
    # These words also suit an agent that uses the person's own shell, be it fish.
    return [f"{' && '.join(tests)} || exec {print_skipped}"] if tests else []


def skipped_notice_command(hook: Hook, definition: Definition, shell: str) -> str:
    """Return a command for "sh" or "powershell" that gives a notice, or else a line on stderr."""
    agent = definition.target.agent
    text = f"The {definition.tool.name} hook was skipped, since its program or script is missing."
    answer = agent.answer(Call(agent.name, hook.on), Verdict(notice=text))
    if shell == "powershell":
        if answer is None:
            return f"[Console]::Error.WriteLine({quoting.quote_powershell(text)})"
        return f"[Console]::Out.WriteLine({quoting.quote_powershell(json.dumps(answer))})"
    if answer is None:
        return f"echo {quoting.quote_sh(text)} >&2"
    return f"echo {quoting.quote_sh(json.dumps(answer))}"
