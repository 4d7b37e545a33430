"""Showing a call to a guard, in this process. Nothing that is shown here is run."""

import os

from hookseal.runtime.arguments import parse
from hookseal.runtime.entry import respond


def shown(tool, given, *check, agent="claude", cwd=None, env=None):
    """The verdict of a check, given as the launcher's arguments, before a call."""
    payload = {"cwd": str(cwd or os.getcwd()), "tool_name": tool, "tool_input": given}
    entry = parse(["--agent", agent, "--event", "pre_tool", *check])
    verdict = respond(entry, payload, env or os.environ).verdict
    assert " failed: " not in verdict.reason and not verdict.notice, verdict
    return verdict


def objection(command, *packs, **options):
    """Why the packs stop a shell command; empty if they do not."""
    checks = [word for pack in packs for word in ("--then", "--pack", pack)][1:]
    return shown("Bash", {"command": command}, *checks, **options).reason
