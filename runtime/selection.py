"""Selecting jobs: whether a check is for a call, and which files it is given."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence

from hookseal.adapters.calls import BEFORE_A_TOOL, EDITS, STOP_EVENTS, Call, Verdict
from hookseal.adapters.folders import find_root, home_folder, relative
from hookseal.formats.light_typing import TYPE_CHECKING, NamedTuple
from hookseal.runtime.arguments import Check
from hookseal.runtime.process.folders import files_by_folder, fitting_files
from hookseal.runtime.request import Job, Request

if TYPE_CHECKING:
    from hookseal.runtime.session.record import Change

_MAX_SEARCHED = 4 * 1024 * 1024  # bytes of a file, for the markers of a merge conflict


class Changes(NamedTuple):
    """What is known of the files that were changed. The default is that nothing is known."""

    # Whether the session's record answers for this call. If not, git's uncommitted files stand in.
    is_recorded: bool = False
    uncommitted_files: Callable[[], list[str]] = list
    of_call: Sequence[Change] | None = None  # None if the call is not one that changes files
    undelivered: Sequence[Change] = ()  # awaiting deferred checks
    # At a stop:
    of_session: Sequence[Change] = ()
    since_last_stop: Sequence[Change] = ()  # the last one that was let through
    # Whether a check has had a file with its present content, and found nothing new.
    is_clean: Callable[[Check, str], bool] = lambda check, file: False


def split_checks(request: Request) -> tuple[list[Check], list[Check]]:
    """Return the checks that are due at this event, and the checks on edits that are not.

    An entry has checks of the second kind if it notes edits for them, runs them late, or gates.
    """
    event, timing = request.call.event, request.agent.timing
    due, on_edits = [], []
    for check in request.entry.checks:
        if not check.on or (check.on == event and event != timing.notes_at):
            due.append(check)
        elif check.on == "post_tool":
            on_edits.append(check)
    if event == "post_tool_failure" and not timing.is_deferred:
        # A shell call that failed may have changed files all the same.
        return due + (on_edits if request.call.tool == "shell" else []), []
    return due, on_edits


def select_job(check: Check, request: Request, changes: Changes) -> Job | None:
    """Return the job of a check that is due at this event, or None if it has nothing to do."""
    call = request.call
    if check.is_rule or check.is_redaction or request.event in BEFORE_A_TOOL:
        try:
            return _job_of_guard(check, request)
        except Exception as error:  # what then becomes of the call is for `on_error` to say
            return Job(request, check, request.event, fault=str(error) or type(error).__name__)
    if not is_for_call(check, request, changes.is_recorded):
        return None
    if changes.is_recorded and check.needs_files and request.event in STOP_EVENTS:
        return _job_at_stop(check, request, changes)
    if changes.of_call is not None and (call.tool in EDITS or takes_changes(check, call)):
        return _job_after_change(check, request, changes.of_call)
    return _job_without_record(check, request, changes)


def select_deferred_jobs(checks: Iterable[Check], request: Request, changes: Changes) -> list[Job]:
    """Return the jobs of checks on edits, for an agent that passes nothing on after an edit."""
    jobs = (_later_job(check, request, changes.undelivered) for check in checks)
    return [job for job in jobs if job]


def select_last_look(checks: Iterable[Check], request: Request, changes: Changes) -> list[Job]:
    """Return the jobs of checks on edits at a stop, on the files that are not known to be clean."""
    jobs = []
    for check in checks:
        if not check.recheck or check.is_formatter or check.protocol != "hookseal":
            continue
        doubted = [c for c in changes.since_last_stop if not changes.is_clean(check, c.file)]
        if job := _later_job(check, request, doubted):
            jobs.append(job._replace(is_last_look=True))
    return jobs


def _later_job(check: Check, request: Request, changes: Iterable[Change]) -> Job | None:
    """Return the job of a check on edits at a later event than the edits."""
    its_own = [change for change in changes if _is_for_change(check, change, request)]
    files = _changed_files(check, request, its_own)
    if not files:
        return None
    edit = request.about(files, event="post_tool", tool="file_edit", output=None)
    is_at_stop = request.event in STOP_EVENTS
    return Job(edit, check, "post_tool", is_about_changes=True, is_deferred_to_stop=is_at_stop)


# Whether a check is for a call


def is_for_call(check: Check, request: Request, knows_shell_edits: bool = False) -> bool:
    """Return whether the call fits the check's `tools`, `match`, `command_match` and `runs`.

    If the caller `knows_shell_edits`, a shell call also counts for the checks on edits.
    """
    agent, call = request.agent, request.call
    if knows_shell_edits and call.tool == "shell" and check.checks_shell_edits(call.event):
        return _fits_command(check, request)
    wanted, kinds = check.kinds(check.on or request.event), set(request.kinds)
    if call.command is not None and request.event in BEFORE_A_TOOL:
        kinds.add("shell")  # the `command` of an MCP server's tool, say
    if (wanted and kinds.isdisjoint(wanted)) or not _fits_command(check, request):
        return False
    if not check.match:
        return True
    names = [call.native_tool or agent.text(call.raw, "source") or ""]
    if call.event == "session_start" and names[0] in ("", "new"):
        names.append("startup")  # most agents' word for it
    if check.protocol == "claude":
        from hookseal.runtime.process.claude_input import matched_name

        names.append(matched_name(agent, call, check.match) or names[0])
    return any(re.search(check.match, name) for name in names)


def takes_changes(check: Check, call: Call) -> bool:
    """Return whether a check is given the files that a call changed without naming them."""
    return check.needs_files or check.checks_shell_edits(call.event)


def _fits_command(check: Check, request: Request) -> bool:
    if check.command_match:
        from hookseal.runtime.guards.command_match import has_match

        if not has_match(check.command_match, request.call.command or ""):
            return False
    if not check.runs:
        return True
    from hookseal.runtime.guards.runs import runs_any

    return runs_any(check.runs, request)


# Guards and redactions


def _job_of_guard(check: Check, request: Request) -> Job | None:
    """Return the job of a check before a tool, of one that starts no process, or of a redaction."""
    event = request.event
    if check.is_redaction:
        from hookseal.runtime.guards.redaction import with_output_to_redact

        if not (with_output := with_output_to_redact(check, request)):
            return None
        request, event = with_output, "post_tool"
    if not is_for_call(check, request):
        return None
    if check.pack:
        from hookseal.runtime.guards.packs import verdict_of_pack

        verdict = verdict_of_pack(check, request)
        return verdict and Job(request, check, event, verdict=verdict)
    if not (check.files or (check.exclude and check.is_rule)):
        if check.is_rule or check.is_redaction:
            return _job_with_reason(check, request, event)
        return _job_without_record(check, request, Changes())

    from hookseal.runtime.guards.guarded_files import files_of_guard

    found = files_of_guard(check, request)
    files = found.files
    if not check.is_rule and not any(files_by_folder(check, files, request.call.project).values()):
        return None
    return _job_with_reason(check, request.about(files), event, found.advice) if files else None


def _job_with_reason(check: Check, request: Request, event: str, advice: str = "") -> Job:
    if not (check.deny or check.ask):
        return Job(request, check, event)
    reason = f"{check.deny or check.ask} {advice}".strip()
    return Job(request, check, event, verdict=Verdict("deny" if check.deny else "ask", reason))


# Checks on changed files


def _job_after_change(check: Check, request: Request, changes: Sequence[Change]) -> Job | None:
    call = request.call
    files = _changed_files(check, request, changes)
    is_edit_of_unknown_file = call.tool in EDITS and not call.files and not changes
    if not files and (check.needs_files or not is_edit_of_unknown_file):
        return None
    changed = request.about(files, event=check.on or call.event)
    return Job(changed, check, "post_tool", is_about_changes=True)


def _job_at_stop(check: Check, request: Request, changes: Changes) -> Job | None:
    """Return a job on all of the session's files that fit, if any changed since the last stop."""
    project = request.call.project
    recent = [change.file for change in changes.since_last_stop]
    dependent = _files_of_dependents(check, request, recent)
    if not (dependent or fitting_files(check, recent, project)):
        return None
    files = _existing_files(check, changes.of_session, project, formats_at_stop(check))
    job = Job(request.about(files), check, request.event, is_about_changes=True)
    if check.names_files:
        return job if files else None
    # A file that is back as it was is no change of the session's, but its folder needs a look.
    changed = (change.file for change in (*changes.of_session, *changes.since_last_stop))
    others = set(fitting_files(check, changed, project)).difference(files)
    return job._replace(also_for=[*sorted(others), *dependent])


def _files_of_dependents(check: Check, request: Request, changed: Sequence[str]) -> list[str]:
    """Return a file for each of a check's packages that depends on a changed one."""
    project = request.call.project
    if check.names_files or not (check.cwd or check.nearest):
        return []
    anywhere = Check(files=check.files)
    if not (changed := fitting_files(anywhere, changed, project)):
        return []
    from hookseal.runtime.process.programs import environment
    from hookseal.runtime.project.git import all_files
    from hookseal.runtime.project.workspace import files_of_dependents

    files = files_of_dependents(changed, all_files(project, environment(request)))
    by_folder = files_by_folder(check, fitting_files(check, files, project), project)
    return [its_files[0] for its_files in by_folder.values()]


def formats_at_stop(check: Check) -> bool:
    """Return whether a stop check may rewrite files.

    Without `{files}`, `scan = false` only keeps a test runner out of the baseline.
    """
    return check.is_formatter and check.names_files


def _job_without_record(check: Check, request: Request, changes: Changes) -> Job | None:
    """Return a job on the call's files. After a call that names none, it gets the dirty files."""
    call, event = request.call, request.event
    is_about_files = check.needs_files or (request.looks_back and call.tool in EDITS)
    files = list(call.files) if call.tool else []
    if request.looks_back and is_about_files:
        files = list(filter(os.path.isfile, files or changes.uncommitted_files()))
    chosen = fitting_files(check, files, call.project)
    had_files = bool(files) or (is_about_files and bool(call.files))
    if not chosen and (check.needs_files or had_files):
        return None
    return Job(request.about(chosen), check, event)


def _is_for_change(check: Check, change: Change, request: Request) -> bool:
    if change.kind == "edit":
        return check.is_about_edits("post_tool", request.agent)
    # A subagent's call is recorded only where its own edits and commands cannot be seen.
    return change.kind in ("shell", "subagent") and check.checks_shell_edits("post_tool")


def _changed_files(check: Check, request: Request, changes: Iterable[Change]) -> list[str]:
    project = request.call.project
    if check.protocol == "claude":  # the script gets what Claude Code would give it
        return _existing_files(check, changes, project, may_rewrite=False)
    in_reach = [change for change in changes if _is_in_reach(change.file, request)]
    return _existing_files(check, in_reach, project, check.is_formatter)


def _existing_files(
    check: Check, changes: Iterable[Change], project: str, may_rewrite: bool
) -> list[str]:
    """Return the changed files that exist and fit the check.

    A check that `may_rewrite` gets no file with a merge conflict, and none that the agent did not
    name, which may be a lock file or generated code.
    """
    files = [change.file for change in changes if change.is_named or not may_rewrite]
    chosen = fitting_files(check, filter(os.path.isfile, files), project)
    return [file for file in chosen if not (may_rewrite and _has_merge_conflict(file))]


def _is_in_reach(file: str, request: Request) -> bool:
    """Return whether the entry checks this file. One for any project also checks other projects."""
    call = request.call
    if is_in_folder(file, call.project):
        return True
    if not request.entry.is_for_any_project:
        return False
    home = home_folder(request.env)
    return is_in_folder(file, call.cwd) or bool(find_root(os.path.dirname(file), home))


def is_in_folder(file: str, folder: str) -> bool:
    return not os.path.isabs(relative(file, folder))


def _has_merge_conflict(file: str) -> bool:
    try:
        with open(file, "rb") as stream:
            text = b"\n" + stream.read(_MAX_SEARCHED).removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return False
    return b"\n<<<<<<< " in text and (b"\n>>>>>>> " in text or b"\n=======" in text)
