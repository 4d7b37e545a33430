"""What stands around a native command: its seal, and the steps that come before it.

It has no launcher to take these as arguments. The forms are stored: only ever add to them.
"""

import re
from collections.abc import Sequence

from hookseal.adapters.agent import Agent
from hookseal.formats.carriers import VARIABLE
from hookseal.installer.plan.hooks import quoting
from hookseal.installer.plan.hooks.native_windows_forms import words_in
from hookseal.runtime.process.command import needs_shell

_RUN = ": --run"  # in sh, between our steps and the command
_SIGNS = (f"{VARIABLE}=", "--seal ", _RUN)
_IN_ENVIRONMENT = rf"(?s)env {VARIABLE}=\S+ (?:HOOKSEAL_FORMAT=2 )?(.*)"
_FORMS = (
    rf"(?s)(?:.*? ; )??{_RUN} ; (?:\{{ (.*)\n\}}|(.*))",
    r"(?s)<# --seal \S+ #> (.*)",
    rf"(?s)set {VARIABLE}=\S+ && (.*)",
    r"(?s)(.*?)\s+(?:#|& rem) --seal \S+",  # version 1
)


def with_seal(command: str, seal: str, steps: Sequence[str], agent: Agent, shell: str) -> str:
    """The command comes last, so that whatever an agent appends goes to it. `steps` are for sh."""
    if shell == "none":
        if needs_shell(command):
            command = quoting.join(["sh", "-c", command], "sh")
        return f"env {VARIABLE}={seal} HOOKSEAL_FORMAT=2 {command}"
    if shell == "powershell":
        return f"<# --seal {seal} #> {command}"
    if shell == "cmd":
        return f"set {VARIABLE}={seal} && {command}"

    # A comment at its end would swallow a here-document, and the payload would run as code.
    would_lose_it = agent.gets_here_document and re.search(r"[|&;#<\n]", command)
    if would_lose_it or command.endswith("\n}"):  # or its own braces would be read back as ours
        command = f"{{ {command}\n}}"
    sealing = [f": --seal {seal}"] if agent.seals_commands else []
    return " ; ".join([*sealing, *steps, _RUN, command])


def without_seal(command: str) -> str | None:
    """Return a native command as the tool gave it, or None if it is in none of these forms."""
    if not any(sign in command for sign in _SIGNS) or _starts_launcher(command):
        return None
    if found := re.fullmatch(_IN_ENVIRONMENT, command):
        return found[1]
    if words := words_in(command):
        return quoting.join(words, "sh")
    for form in _FORMS:
        if found := re.fullmatch(form, command):
            return found[found.lastindex or 1]
    return None


def is_for_sh(command: str) -> bool:
    """Whether a native command is in the form that has steps of sh before it."""
    return re.fullmatch(_FORMS[0], command) is not None


def _starts_launcher(command: str) -> bool:
    """A quick look, which spares compiling the patterns."""
    after_seal = command.partition(" --seal ")[2].split()
    return "--agent" in after_seal[1:4:2]
