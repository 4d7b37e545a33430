"""What is special about an extra in a git hook."""

import os
from collections.abc import Iterator
from difflib import get_close_matches

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.installer.plan.extras.files import ExtraFile, is_shared_git_hook

_GIT_HOOKS = (
    "applypatch-msg commit-msg post-applypatch post-checkout post-commit post-merge post-rewrite"
    " pre-applypatch pre-auto-gc pre-commit pre-merge-commit pre-push pre-rebase"
    " prepare-commit-msg post-index-change reference-transaction sendemail-validate"
    " pre-receive proc-receive post-receive update post-update push-to-checkout"
)
_WITH_INPUT = ("pre-push", "pre-receive", "post-receive", "post-rewrite", "reference-transaction")
# This opens a copy of git's input twice: as descriptor 9 for the block, and for the rest as stdin.
_COPY_INPUT = """\
hookseal_input=$(mktemp) && cat >"$hookseal_input" || exit 1
exec <"$hookseal_input" 9<"$hookseal_input"
rm -f "$hookseal_input"
"""


def as_step_of_hook(lines: str, hook: str) -> str:
    """Wrap lines in a subshell, so that they can fail a git hook but not disturb the rest of it."""
    lines = lines.strip("\r\n")
    if all(not line.strip() or line.lstrip().startswith("#") for line in lines.splitlines()):
        return lines
    # Not `|| exit` after the bracket, under which `set -e` would do nothing.
    if hook in _WITH_INPUT:
        return f"{_COPY_INPUT}(\n{lines}\n) <&9\ntest $? = 0 || exit 1\nexec 9<&-"
    return f"(\n{lines}\n)\ntest $? = 0 || exit 1"


def notes_on_git_hook(file: ExtraFile, disk: Disk) -> Iterator[Diagnostic]:
    if file.area != "git_hooks":
        return
    closest = get_close_matches(file.name, _GIT_HOOKS.split(), 1, 0.8)
    if closest and closest != [file.name]:
        yield Diagnostic(
            "likely_mistake", f"git has no hook called {file.name}", f"did you mean {closest[0]}?"
        )
    if is_shared_git_hook(file.path, disk):
        folder = disk.shown(os.path.dirname(file.path))
        yield Diagnostic(
            "wide_reach", f"core.hooksPath is {folder}, so other repositories may run this git hook"
        )
