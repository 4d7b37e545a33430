"""The quality gate: scanning the project at a stop, to hold the turn if it has become worse."""

from hookseal.adapters.calls import Verdict
from hookseal.formats.errors import HooksealError
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.blame.beforehand import state_before
from hookseal.runtime.findings.baseline import load_baseline
from hookseal.runtime.scan import fault_of, scan
from hookseal.runtime.selection import Changes, split_checks
from hookseal.runtime.session.tracker import Tracker


def run_gate(tracker: Tracker, changes: Changes) -> list[CheckResult]:
    """Scan the project, and return results whose findings can hold the stop.

    If the session is recorded, only the findings that it caused count. With no baseline, the gate
    does nothing.
    """
    request = tracker.request
    try:
        if load_baseline(request.call.project, tracker.name) is None:
            return []
    except HooksealError as error:
        tracker.notices.append(f"{tracker.name}: {error}")
        return []
    # The entry may also have a check that is only for what a shell call changes.
    checks = [each for each in split_checks(request)[1] if each.can_scan]
    on_edits = [each for each in checks if each.is_about_edits("post_tool", request.agent)]
    found = scan(request, on_edits, is_for_baseline=True)
    tracker.notices += [f"{tracker.name}: {note}" for note in found.notes]
    return [_at_the_gate(tracker, result, changes.is_recorded) for result in found.results]


def _at_the_gate(tracker: Tracker, result: CheckResult, is_recorded: bool) -> CheckResult:
    job = result.job._replace(is_about_changes=is_recorded, is_deferred_to_stop=True)
    if not (result.crash or result.damage):
        return result._replace(job=job, verdict=result.verdict if result.denies else Verdict())
    fault = f"{tracker.name}: {fault_of(result)}"
    verdict = Verdict(notice=fault)
    before = state_before(tracker, job.declared)
    if not result.damage and "findings" in before and "folders" not in before:
        verdict = Verdict("deny", f"{fault}. It worked before your changes.")
    return result._replace(job=job, verdict=verdict, readings=())
