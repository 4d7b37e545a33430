"""Starting a command line in the shell that it is written for, on any system."""

import os
import re

from needs import ON_WINDOWS, has, need, outer_program, system_program

from hookseal.adapters.programs import find_program
from hookseal.installer.plan.hooks.commands import launcher_words, parse_installed_command


def in_sh(command, shell="sh"):
    need(shell)
    return [system_program(shell), "-c", command]


def in_powershell(command):
    need("powershell")
    return [system_program("powershell"), "-NoProfile", "-Command", command]


def in_pwsh(command, passing="Standard"):
    """The words and the environment for PowerShell 7. "Legacy" passes arguments on as 5.1 does."""
    need("pwsh")
    script = f"$PSNativeCommandArgumentPassing = '{passing}'; {command}"
    env = os.environ | {
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
    }
    return [outer_program("pwsh"), "-NoProfile", "-Command", script], env


def in_cmd(command):
    """As Node's and Python's `shell` option does."""
    return f'{os.environ["COMSPEC"]} /d /s /c "{command}"'


def in_its_shell(command, env=None):
    """What to give `subprocess.run` for an installed command.

    Wine has neither sh nor PowerShell. There, a command that starts the launcher does so with no
    shell, so that all that the launcher does is still tested.
    """
    if not has("sh") and _has_a_check_for_sh(command):
        need("sh")
    shell = _shell_of(command)
    if shell == "cmd":
        return in_cmd(command)
    if not has(shell) and (words := _without_shell(command, env or os.environ)):
        return words
    return in_powershell(command) if shell == "powershell" else in_sh(command)


def _has_a_check_for_sh(command):
    parsed = parse_installed_command(command)
    for check in parsed.invocation.checks if parsed else ():
        program = check.words[0] if check.words else ""
        if check.shell or program in ("sh", "bash") or program.endswith(".sh"):
            return True
    return False


def _shell_of(command):
    if not ON_WINDOWS:
        return "sh"
    if command.startswith(("& ", "try {", "<# ", "$run = ")):
        return "powershell"
    if command.endswith(" & exit 0)") or re.match(r'\^?"[A-Za-z]:|set \w+=', command):
        return "cmd"
    return "sh"


def _without_shell(command, env):
    """None if the shell would have more to do than to start a launcher."""
    if not parse_installed_command(command):
        return None
    name, *arguments = launcher_words(command)
    program = find_program(name, env.get("PATH", ""))
    return [program, *arguments] if program else None
