"""Running checks when a person or a model asks, rather than when an agent's event fires."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hookseal.adapters.calls import EDITS, Call, Verdict
from hookseal.adapters.folders import is_inside
from hookseal.adapters.registry import load_agent
from hookseal.formats.errors import HooksealError
from hookseal.runtime.answers import Answer
from hookseal.runtime.arguments import Invocation
from hookseal.runtime.dispatch import Dispatch
from hookseal.runtime.feedback import Conclusion, Feedback, Said
from hookseal.runtime.findings.baseline import Comparison
from hookseal.runtime.outcome import Outcome
from hookseal.runtime.run_state import RunLock
from hookseal.runtime.runner import Runner
from hookseal.runtime.scan import Scan, can_scan, scan
from hookseal.runtime.worktree import all_files


def _edit(project: str, files: Sequence[str] = ()) -> Call:
    call = Call("generic", "post_tool", "file_edit", files=tuple(files), raw={})
    return call._replace(cwd=project, project=project, session=str(os.getpid()))


def scan_project(invocation: Invocation, project: str, env: Mapping[str, str]) -> Scan:
    """Scan the whole project. A scan that crashed is an error: its silence is no clean result."""
    found = _scan(invocation, project, env)
    if found.crashes:
        raise _crash_error(found.crashes)
    return found


def _scan(invocation: Invocation, project: str, env: Mapping[str, str]) -> Scan:
    checks = [check for check in invocation.checks if can_scan(check)]
    if not checks:
        hint = "give one of its hooks a `scan` command, or name the files to check"
        raise HooksealError(f"`{invocation.name}` has no check that can scan the project", hint)
    lock = RunLock(env, invocation.name)
    with lock:
        runner = Runner(load_agent("generic"), invocation.scope, lock.child_env)
        runner.is_awaited = False
        return scan(runner, checks, _edit(project))


def _crash_error(crashes: Sequence[str]) -> HooksealError:
    hint = "install it, or run that command by hand; it has to print its findings, or exit 0"
    return HooksealError("; ".join(crashes), hint)


class Checked(NamedTuple):
    verdict: Verdict
    comparison: Comparison | None  # if the verdict's reason is an envelope
    passes: bool  # there is nothing to tell, but for findings that the baseline has
    outcomes: Sequence[Outcome]  # one for each check
    texts: Sequence[str]  # what checks said that is no finding
    error: HooksealError | None = None  # a scan crashed, so the rest is not the whole result


def check_now(
    invocation: Invocation, files: Sequence[str], project: str, env: Mapping[str, str]
) -> Checked:
    """All that the checks say of `files`; with none, of the whole project."""
    if files:
        return _check_files(invocation, files, project, env)
    found = _scan(invocation, project, env)
    feedback = Feedback(invocation.name, project, load_agent("generic").max_text)
    feedback.said.append(Said(Answer(reading=found.reading)))
    conclusion = feedback.conclude(None)
    why = "it runs only on files that you name"
    unscanned = [check for check in invocation.checks if not can_scan(check)]
    outcomes = [*(Outcome(each.label, "skipped", why=why) for each in unscanned), *found.outcomes]
    checked = _checked(conclusion.verdict, conclusion, feedback, outcomes)
    if crashes := (*found.crashes, *found.left_out):
        return checked._replace(passes=False, error=_crash_error(crashes))
    return checked


def _check_files(
    invocation: Invocation, files: Sequence[str], project: str, env: Mapping[str, str]
) -> Checked:
    folders = list(filter(os.path.isdir, files))
    below = []
    if folders:
        every = all_files(project, env)
        below = [file for file in every if any(is_inside(file, folder) for folder in folders)]
    on_edits = [check for check in invocation.checks if not check.on] or invocation.checks
    # No tool was used, so there is no tool's name for a `match` to narrow by.
    checks = tuple(check.but(match="", on="", tools=()) for check in on_edits)
    entry, lock = invocation.but(checks=checks), RunLock(env, invocation.name)
    call = _edit(project, [*files, *below])
    with lock:
        dispatch = Dispatch(entry, load_agent("generic"), call, EDITS, lock.child_env)
        verdict = dispatch.decide()

    ran, outcomes = list(dispatch.runs.outcomes), []
    for check in invocation.checks:
        if check not in on_edits:
            outcomes.append(Outcome(check.label, "skipped", why="it checks the whole project"))
        elif ran and ran[0].label == check.label:
            outcomes.append(ran.pop(0))
        else:
            outcomes.append(Outcome(check.label, "skipped", why="no file is for it"))
    conclusion = dispatch.conclusion or Conclusion()
    return _checked(verdict, conclusion, dispatch.runs.feedback, outcomes)


def _checked(
    verdict: Verdict, conclusion: Conclusion, feedback: Feedback, outcomes: Sequence[Outcome]
) -> Checked:
    comparison = conclusion.comparison
    if comparison is not None and comparison.baseline is not None:
        has_news = comparison.regressed or feedback.has_text_from_a_check
    else:
        has_news = bool(verdict.reason)
    return Checked(
        verdict, comparison, not (has_news or verdict.notice), outcomes, conclusion.texts
    )
