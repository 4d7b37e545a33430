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
from hookseal.runtime.run_state import RunLock
from hookseal.runtime.runner import Runner
from hookseal.runtime.scan import Scan, can_scan, scan
from hookseal.runtime.worktree import all_files


def _edit(project: str, files: Sequence[str] = ()) -> Call:
    call = Call("generic", "post_tool", "file_edit", files=tuple(files), raw={})
    return call._replace(cwd=project, project=project, session=str(os.getpid()))


def scan_project(invocation: Invocation, project: str, env: Mapping[str, str]) -> Scan:
    """Scan the whole project. A scan that crashed is an error: its silence is no clean result."""
    checks = [check for check in invocation.checks if can_scan(check)]
    if not checks:
        hint = "give one of its hooks a `scan` command, or name the files to check"
        raise HooksealError(f"`{invocation.name}` has no check that can scan the project", hint)
    lock = RunLock(env, invocation.name)
    with lock:
        runner = Runner(load_agent("generic"), invocation.scope, lock.child_env)
        runner.is_awaited = False
        found = scan(runner, checks, _edit(project))
    if found.crashes:
        hint = "run that command by hand; it has to print its findings, or exit 0"
        raise HooksealError("; ".join(found.crashes), hint)
    return found


class Checked(NamedTuple):
    verdict: Verdict
    is_envelope: bool  # the verdict's reason is one
    passes: bool  # there is nothing to tell, but for findings that the baseline has


def check_now(
    invocation: Invocation, files: Sequence[str], project: str, env: Mapping[str, str]
) -> Checked:
    """All that the checks say of `files`; with none, of the whole project."""
    agent = load_agent("generic")
    if not files:
        feedback = Feedback(invocation.name, project, agent.max_text)
        feedback.said.append(Said(Answer(reading=scan_project(invocation, project, env).reading)))
        conclusion = feedback.conclude(None)
        return _checked(conclusion.verdict, conclusion, feedback)

    folders = list(filter(os.path.isdir, files))
    below = []
    if folders:
        every = all_files(project, env)
        below = [file for file in every if any(is_inside(file, folder) for folder in folders)]
    # No tool was used, so there is no tool's name for a `match` to narrow by.
    on_edits = [check for check in invocation.checks if not check.on] or invocation.checks
    checks = tuple(check.but(match="", on="", tools=()) for check in on_edits)
    entry, lock = invocation.but(checks=checks), RunLock(env, invocation.name)
    with lock:
        dispatch = Dispatch(entry, agent, _edit(project, [*files, *below]), EDITS, lock.child_env)
        verdict = dispatch.decide()
    return _checked(verdict, dispatch.conclusion or Conclusion(), dispatch.runs.feedback)


def _checked(verdict: Verdict, conclusion: Conclusion, feedback: Feedback) -> Checked:
    comparison = conclusion.comparison
    if comparison is not None and comparison.baseline is not None:
        has_news = comparison.regressed or feedback.has_text_from_a_check
    else:
        has_news = bool(verdict.reason)
    return Checked(verdict, comparison is not None, not (has_news or verdict.notice))
