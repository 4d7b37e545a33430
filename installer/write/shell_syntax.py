"""Asking a shell whether it can read a script. With `-n`, it runs none of it."""

import os
import re
import subprocess
from collections.abc import Mapping

from hookseal.adapters.programs import find_program
from hookseal.formats.errors import HooksealError

TIMEOUT_SECONDS = 4


def syntax_error(script: str, shell: str, env: Mapping[str, str]) -> str:
    """Return a shell's complaint about a script, or "" if it has none or is not installed."""
    program = find_program(shell, env.get("PATH", os.defpath))
    if not program:
        return ""
    try:
        done = subprocess.run(
            [program, "-n"],
            input=script.encode(errors="replace"),
            capture_output=True,
            env={"SYSTEMROOT": env.get("SYSTEMROOT", ""), "BASHOPTS": "extglob"},
            timeout=TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    if not done.returncode:
        return ""
    return done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix(program)


def check_script_still_parses(before: str | None, after: str, env: Mapping[str, str]) -> None:
    """Refuse a change to a block that breaks a shell script, unless it was broken before."""
    named = re.match(r"#!.*?\b((?:ba|da|z|k)?sh)\b", after)
    shell = named[1] if named else "sh"
    error = syntax_error(after, shell, env)
    if error and not syntax_error(before or "", shell, env):
        raise HooksealError(
            f"the script would not run after this change to a block ({shell}{error})",
            "correct the new block, or take the old one out of the lines around it by hand",
        )
