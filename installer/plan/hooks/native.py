"""The entry for a native hook, which the agent runs with no launcher.

What the launcher does for other hooks, a few steps of sh do here: to stand down when another agent
has loaded this one's file, and to block nothing when the program or its script is missing.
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
from hookseal.installer.plan.definition import Definition
from hookseal.installer.plan.hooks import quoting
from hookseal.installer.plan.hooks.command_words import found_at, names_project_file
from hookseal.installer.plan.hooks.native_commands import with_seal
from hookseal.installer.plan.hooks.native_needs import as_path, needs_of
from hookseal.runtime.arguments import PROJECT, Check
from hookseal.runtime.process.command import SAFE_PATH, runs_python_module

_SAFELY = "env PYTHONSAFEPATH=1 "  # for an agent that starts no shell
_SHELL_TO_RUN = r"\b(?:ba|da|z)?sh(?: +-\w+)* +-\w*c +$"


def native_command(
    definition: Definition, disk: Disk, hook: Hook, slot: str, shell: str
) -> HookCommand:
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
    steps = [*_standing_down(agent), *_skipping_if_missing(command, hook, definition)]
    if scope == "user" and runs_python_module(command):
        steps += [f"export {name}={value}" for name, value in SAFE_PATH.items()]
        if shell == "none" and not command.startswith(_SAFELY):
            command = f"{_SAFELY}{command}"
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

    def fill(part: re.Match[str]) -> str:
        quote = part[0][0]
        is_inner_command = quote in "'\"" and re.search(_SHELL_TO_RUN, command[: part.start()])
        if is_inner_command and PROJECT in part[0]:
            return _with_root_in_inner_command(part[0], root)
        quoted = {'"': root, "'": f"'\"{root}\"'"}.get(quote, f'"{root}"')
        return part[0].replace(PROJECT, quoted)

    return re.sub(rf"""(?s)\\[^{{]|'[^']*'|"(?:\\.|[^"\\])*"|{re.escape(PROJECT)}""", fill, command)


def _with_root_in_inner_command(quoted: str, root: str) -> str:
    """The inner shell has to expand it, or it would read the folder's name as code."""
    quote, inner = quoted[0], quoted[1:-1]
    if quote == "'":
        return f"'{_with_root(inner, root)}'"
    inner = _with_root(inner.replace('\\"', '"'), "$\0").replace('"', '\\"')
    return '"' + inner.replace("$\0", f"\\{root}") + '"'


def _with_absolute_program(command: str, definition: Definition, disk: Disk, shell: str) -> str:
    """An agent may start with a short PATH, or with one that has a project's folder in it."""
    word = needs_of(command).program
    program = word and as_path(word, disk.project, disk.home)
    if not (word and program):
        return command
    if definition.is_read_back and os.path.isabs(program) and not os.path.exists(program):
        program = os.path.basename(program)  # it has moved
    folders = found_at(Check(words=(program,)), disk, definition.program_folders)
    found = not os.path.dirname(program) and find_program(program, folders)
    if not found:
        return command
    absolute = quoting.join([found], shell)
    return command[: word.start] + absolute + command[word.start + len(word.text) :]


def _standing_down(agent: Agent) -> list[str]:
    """Variables are inherited when one agent starts another, so the agent's own ones win."""
    own = _variables_of(agent)
    others = "".join(_variables_of(load_agent(name)) for name in agent.loaded_by)
    if not (own and others):
        return []
    return [f'test -z "{own}" && test -n "{others}" && exit 0']


def _variables_of(agent: Agent) -> str:
    names = agent.hook_variables or (agent.project_variable,)
    return "".join(f"${{{name}:-}}" for name in names if name)


def _skipping_if_missing(command: str, hook: Hook, definition: Definition) -> list[str]:
    """Without its script, an interpreter exits 1 or 2, which an agent takes for a denial."""
    agent, scope = definition.target
    needs = needs_of(command)
    tests = [] if needs.has_fallback else [f"test -e {script.text}" for script in needs.scripts]
    say = say_it_was_skipped(hook, definition, "sh")
    if scope in agent.fails_closed or (scope == "project" and agent.fails_closed):
        # Any failure blocks here, also that of a later program, or of a script's interpreter.
        catch = [f"skipped() {{ {say}; exit 0; }}", "trap 'case $? in 12[67]) skipped;; esac' EXIT"]
        return [*catch, *(f"{test} || exit 127" for test in tests)]
    if needs.program and not needs.has_fallback:
        tests.insert(0, f"command -v {needs.program.text} >/dev/null")
    # These words also suit an agent that uses the person's own shell, be it fish.
    return [f"{' && '.join(tests)} || exec {say}"] if tests else []


def say_it_was_skipped(hook: Hook, definition: Definition, shell: str) -> str:
    """A command for "sh" or "powershell": the agent's notice, or else a line on stderr."""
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
