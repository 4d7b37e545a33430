"""Running a tool's checks by hand, and recording their baseline."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.adapters.tool import Hook, Scope
from hookseal.formats.errors import HooksealError
from hookseal.installer.definition.to_run import Runnable
from hookseal.installer.plan.hooks.command_words import found_at
from hookseal.installer.plan.hooks.guard_notes import is_guard
from hookseal.installer.plan.hooks.hook_to_check import check_from
from hookseal.installer.plan.hooks.schedule import is_about_edits, is_stop_check
from hookseal.installer.plan.model import Definition
from hookseal.installer.report import Change
from hookseal.installer.targets import choose_agents
from hookseal.installer.write.store import Store
from hookseal.runtime.arguments import Check, Invocation
from hookseal.runtime.by_hand import scan_project
from hookseal.runtime.findings.baseline import baseline_path, is_as_rendered, render_baseline
from hookseal.runtime.scan import left_out_notes


def invocation_for(runnable: Runnable, disk: Disk) -> Invocation:
    """Return the tool's checks on edits and at a stop, which find programs as its hooks do."""
    tool = runnable.tool
    checks = [check_from(hook) for hook in tool.hooks if _checks_any_agents_edits(hook)]
    checks += [check_from(hook).but(on=hook.on) for hook in tool.hooks if is_stop_check(hook)]
    if not checks:
        hint = 'give it a post_tool hook, for example with --command "ruff check {files}"'
        if any(map(is_guard, tool.hooks)):
            hint = "to try its guards, run `hook check --on pre_tool --shell CMD`"
        raise HooksealError(f"`{tool.name}` has no check that runs on edited files", hint)
    return _invocation("post_tool", checks, runnable, disk)


def invocation_at(event: str, runnable: Runnable, disk: Disk) -> Invocation:
    """Return the tool's hooks for one event, except native hooks: those need a real payload."""
    tool = runnable.tool
    hooks = [hook for hook in tool.hooks if hook.protocol != "native"]
    checks = [check_from(hook) for hook in hooks if hook.on == event]
    if not checks:
        events = ", ".join(dict.fromkeys(hook.on for hook in hooks))
        hint = f"it has some at {events}" if events else "a native hook cannot be tried"
        raise HooksealError(f"`{tool.name}` has no hook to try at {event}", hint)
    return _invocation(event, checks, runnable, disk)


def _invocation(event: str, checks: list[Check], runnable: Runnable, disk: Disk) -> Invocation:
    if runnable.scope != "project":
        checks = [each.but(found=found_at(each, disk, runnable.program_folders)) for each in checks]
    name, scope, only_in = runnable.tool.name, runnable.scope, runnable.tied_to
    return Invocation(name=name, event=event, scope=scope, only_in=only_in, checks=tuple(checks))


def _checks_any_agents_edits(hook: Hook) -> bool:
    return any(is_about_edits(hook, agent) for agent in choose_agents(hook.agents))


def existing_files(files: Sequence[str]) -> list[str]:
    for file in files:
        if not os.path.exists(file):
            raise HooksealError("there is no such file", "check the path", file)
    return [os.path.abspath(file) for file in files]


class Recorded(NamedTuple):
    change: Change
    findings: int
    notes: list[str]  # on the checks that are not in it, and on files that changed meanwhile


def record_baseline(invocation: Invocation, store: Store) -> Recorded:
    disk = store.disk
    found, left_out = scan_project(invocation, disk.project, disk.env, to_record=True)
    reading = found.reading
    if not reading.complete:
        hint = "give the hook a `scan` command that lists them all"
        raise HooksealError("the scan did not list all of its findings", hint)
    path = baseline_path(disk.project, invocation.name)
    change = store.overwrite(path, render_baseline(reading), is_as_rendered)
    notes = [f"{each}; it lists no findings, so it is not in the baseline" for each in left_out]
    notes += [*left_out_notes(found.results), *found.notes]
    return Recorded(change, len(reading.findings), notes)


def baseline_for_gate(
    definitions: Sequence[Definition], store: Store, say_if_kept: bool
) -> tuple[list[Change], list[Diagnostic]]:
    """Record a baseline, unless there is one: recording again would forgive what is new."""
    disk = store.disk
    # A tool that is installed only at user scope runs no program of the project's.
    definition = min(
        definitions, key=lambda each: (not each.tool.hooks, each.target.scope == "user")
    )
    scope: Scope = "user" if definition.target.scope == "user" else "local"
    runnable = Runnable(definition.tool, scope, definition.program_folders, definition.tied_to)
    invocation = invocation_for(runnable, disk)
    if all(check.on for check in invocation.checks):
        hint = "give it a post_tool hook; for a stop check, `hook baseline` is enough"
        raise HooksealError(f"`{invocation.name}` has no check on edited files for a gate", hint)

    path = baseline_path(disk.project, invocation.name)
    shown = disk.shown(path)
    if os.path.exists(path):
        kept = Diagnostic(
            "baseline", f"the gate keeps the baseline {shown}; `hook baseline` renews it"
        )
        return [], [kept] if say_if_kept else []
    if store.dry_run:
        return [], [
            Diagnostic("baseline", f"a real run also scans the project, and records {shown}")
        ]
    change, count, notes = record_baseline(invocation, store)
    return [change], [
        *(Diagnostic("baseline", text) for text in notes),
        Diagnostic("baseline", f"the baseline holds {count} findings; commit {shown}"),
    ]
