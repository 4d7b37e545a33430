"""The ready-made guards. Each loads its code only for a call that it may have an opinion on."""

from hookseal.adapters.calls import Verdict
from hookseal.runtime.arguments import Check
from hookseal.runtime.guards.runs import commands_of
from hookseal.runtime.request import Request

DELETERS = ("rm", "rimraf", "rd", "rmdir", "Remove-Item")
# In a very long script, only the statements with one of these words are read.
_DISCARDING = [
    "reset",
    "checkout",
    "switch",
    "restore",
    "clean",
    "stash",
    "branch",
    "push",
    "worktree",
    "rm",
    "mv",
    "-ref",
]
# These subcommands discard nothing. Any other may, or may be an alias for one that does.
_HARMLESS_IN_GIT = [
    "status",
    "diff",
    "log",
    "show",
    "add",
    "commit",
    "fetch",
    "pull",
    "merge",
    "rebase",
    "cherry-pick",
    "revert",
    "blame",
    "grep",
    "clone",
    "init",
    "remote",
    "config",
    "describe",
    "rev-parse",
    "rev-list",
    "ls-files",
    "ls-tree",
    "cat-file",
    "check-ignore",
    "apply",
    "merge-base",
    "shortlog",
    "bisect",
]


def verdict_of_pack(check: Check, request: Request) -> Verdict | None:
    """Return a pack's objection to a call, or None if it has none."""
    if check.pack == "secrets":
        from hookseal.runtime.guards import secrets

        reason = secrets.objection(check, request)
        return Verdict("deny", reason) if reason else None
    reason = {"git": _objection_to_git, "files": _objection_to_deletes}[check.pack](request)
    if not reason:
        return None
    if request.event not in request.agent.ask_at:
        reason += " If the loss is intended, ask the user to run the command."
    return Verdict("ask", reason)


def _objection_to_git(request: Request) -> str:
    if "git" not in (request.call.command or ""):
        return ""
    runs = commands_of(request, _DISCARDING)
    subcommands = [run.texts[1] for run in runs if run.program == "git" and run.texts[1:]]
    if all(each in _HARMLESS_IN_GIT for each in subcommands):
        return ""
    from hookseal.runtime.guards.git_losses import objection

    return objection(runs, request)


def _objection_to_deletes(request: Request) -> str:
    runs = commands_of(request, [*(f"{name} " for name in DELETERS), "-delete"])
    if not any(run.program in DELETERS or "-delete" in run.texts for run in runs):
        return ""
    from hookseal.runtime.guards.deletes import objection

    return objection(runs, request)
