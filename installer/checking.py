"""Running a tool's checks by hand: `hook check`, `hook baseline` and `hook handoff`."""

import os
from collections.abc import Collection, Sequence
from typing import NamedTuple

from hookseal.adapters.disk import Disk
from hookseal.adapters.tool import Tool
from hookseal.adapters.words import Finding
from hookseal.formats.errors import HooksealError
from hookseal.installer.hooks import check_from, found_at
from hookseal.installer.planning import Recovered
from hookseal.installer.report import Change
from hookseal.installer.store import Store
from hookseal.runtime.baseline import baseline_path, render_baseline
from hookseal.runtime.invocation import Invocation
from hookseal.runtime.on_demand import scan_project

_PROMPT_CHARACTERS = 20_000


def invocation_for(tool: Tool, disk: Disk, scope: str = "project") -> Invocation:
    """The tool's checks on edited files."""
    checks = []
    # A tool that is known only from the user's own config runs nothing from the project.
    if isinstance(tool, Recovered) and all(target.scope == "user" for target in tool.installed):
        scope = "user"
    for hook in tool.hooks:
        if hook.protocol != "native" and (check := check_from(hook)).is_about_edits(hook.on):
            check.found = found_at(check, disk, ())
            checks.append(check)
    if not checks:
        hint = "give it a post_tool hook, for example with --command 'ruff check {files}'"
        raise HooksealError(f"`{tool.name}` has no check that runs on edited files", hint)
    return Invocation(name=tool.name, event="post_tool", scope=scope, checks=tuple(checks))


def existing_files(files: Sequence[str]) -> list[str]:
    for file in files:
        if not os.path.exists(file):
            raise HooksealError("there is no such file", "check the path", file)
    return [os.path.abspath(file) for file in files]


def handoff_prompt(name: str, findings: Sequence[Finding]) -> str:
    """Errors first, and no more than fits an argument on any system."""
    lines, room = [], _PROMPT_CHARACTERS
    for finding in sorted(findings, key=lambda finding: finding.severity != "error"):
        place = f"{finding.file}:{finding.line}" if finding.line else finding.file
        lines.append(" ".join(f"- {place}: {finding.rule} {finding.message}".split()))
        if (room := room - len(lines[-1])) < 0:
            break
    more = len(findings) - len(lines)
    rest = [f"There are {more} more; `hook check` shows what is left."] * bool(more)
    ask = f"Fix these findings from {name}. Correct the code rather than silence a check."
    return "\n".join([ask, "", *lines, *rest]).replace("\0", "")


class Recorded(NamedTuple):
    change: Change
    findings: int


def record_baseline(tool: Tool, store: Store, scope: str = "project") -> Recorded:
    disk = store.disk
    found = scan_project(invocation_for(tool, disk, scope), disk.project, disk.env)
    if not found.reading.complete:
        hint = "give the hook a `scan` command that lists them all"
        raise HooksealError("the scan did not list all of its findings", hint)
    path = baseline_path(disk.project, tool.name)
    return Recorded(
        store.overwrite(path, render_baseline(found.reading)), len(found.reading.findings)
    )


def baseline_for_gate(
    tool: Tool, store: Store, scopes: Collection[str], notes: list[str]
) -> list[Change]:
    """Record a baseline, unless there is one: recording again would forgive what is new."""
    disk = store.disk
    path = baseline_path(disk.project, tool.name)
    invocation_for(tool, disk)
    if os.path.exists(path):
        notes.append(f"the gate keeps the baseline {disk.shown(path)}; `hook baseline` renews it")
    elif store.dry_run:
        notes.append(f"a real run also scans the project, and records {disk.shown(path)}")
    else:
        recorded = record_baseline(tool, store, "user" if set(scopes) == {"user"} else "project")
        notes.append(f"the baseline holds {recorded.findings} findings; commit {disk.shown(path)}")
        return [recorded.change]
    return []
