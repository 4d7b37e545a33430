"""Running checks when a person or a model asks, rather than when an agent's event fires."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hookseal.adapters.calls import EDITS, Call, Verdict
from hookseal.adapters.registry import load_agent
from hookseal.formats.errors import HooksealError
from hookseal.runtime.answers.combine import Conclusion, Feedback, Said
from hookseal.runtime.answers.outcome import Outcome
from hookseal.runtime.answers.read import Answer
from hookseal.runtime.arguments import Invocation
from hookseal.runtime.findings.baseline import Comparison, baseline_in_use
from hookseal.runtime.process.runner import Runner
from hookseal.runtime.scan import Scan, can_scan, left_out_notes, scan
from hookseal.runtime.session.state import RunLock
from hookseal.runtime.trial import Trial, files_below


def _edit(project: str, files: Sequence[str] = ()) -> Call:
    call = Call("generic", "post_tool", "file_edit", files=tuple(files), raw={})
    return call._replace(cwd=project, project=project, session=str(os.getpid()))


def scan_project(
    invocation: Invocation, project: str, env: Mapping[str, str], to_record: bool = False
) -> Scan:
    """Scan the whole project. A scan that crashed is an error: its silence is no clean result."""
    found = _scan(invocation, project, env, to_record)
    if found.crashes:
        raise _crash_error(found.crashes)
    return found


def _scan(
    invocation: Invocation, project: str, env: Mapping[str, str], to_record: bool = False
) -> Scan:
    checks = [check for check in invocation.checks if can_scan(check)]
    if not checks:
        hint = "give one of its hooks a `scan` command, or name the files to check"
        raise HooksealError(f"`{invocation.name}` has no check that can scan the project", hint)
    lock = RunLock(env, invocation.name)
    with lock:
        runner = Runner(load_agent("generic"), invocation, lock.child_env)
        runner.is_awaited = False
        has_baseline = os.path.exists(baseline_in_use(project, invocation.name))
        return scan(runner, checks, _edit(project), to_record or has_baseline)


def _crash_error(crashes: Sequence[str]) -> HooksealError:
    hint = (
        "install it, or run that command by hand; it has to print its findings or exit 0, and"
        " change no file. Give a check that fixes a `scan` that only reports, or `scan = false`"
    )
    return HooksealError("; ".join(crashes), hint)


class Checked(NamedTuple):
    verdict: Verdict
    comparison: Comparison | None  # if the verdict's reason is an envelope
    passes: bool  # there is nothing to tell, but for findings that the baseline has
    outcomes: Sequence[Outcome]  # one for each check
    texts: Sequence[str]  # what checks said that is no finding
    error: HooksealError | None = None  # a scan crashed, so the rest is not the whole result
    notes: Sequence[str] = ()  # for the person; they fail nothing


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
    checked = checked._replace(notes=[*left_out_notes(outcomes), *found.notes])
    if crashes := (*found.crashes, *found.left_out):
        return checked._replace(passes=False, error=_crash_error(crashes))
    return checked


def _check_files(
    invocation: Invocation, files: Sequence[str], project: str, env: Mapping[str, str]
) -> Checked:
    on_edits = [check for check in invocation.checks if not check.on] or invocation.checks
    # No tool was used, so there is no tool's name for a `match` to narrow by.
    checks = tuple(check.but(match="", on="", tools=()) for check in on_edits)
    entry, lock = invocation.but(checks=checks), RunLock(env, invocation.name)
    with lock:
        trial = Trial(entry, load_agent("generic"), _edit(project, files), EDITS, lock.child_env)
        trial.unnamed = files_below(files, project, env)
        verdict = trial.decide_with_protection()

    why = "it checks the whole project"
    others = [check for check in invocation.checks if check not in on_edits]
    outcomes = [*trial.runs.outcomes, *(Outcome(each.label, "skipped", why=why) for each in others)]
    checked = _checked(verdict, trial.conclusion or Conclusion(), trial.runs.feedback, outcomes)
    return checked._replace(notes=[*left_out_notes(outcomes), *trial.notes])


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
