"""The quality gate: at a stop, keep the agent working if the project is worse than its baseline."""

import os

from hookseal.adapters.calls import Finding, Verdict
from hookseal.adapters.folders import relative
from hookseal.formats.errors import HooksealError
from hookseal.runtime.answers.combine import Conclusion
from hookseal.runtime.answers.results import (
    CheckResult,
    clip,
    join_verdicts,
    reasons_of,
    with_notices,
)
from hookseal.runtime.findings.baseline import (
    Baseline,
    Comparison,
    baseline_in_use,
    baseline_path,
    compare,
    load_baseline,
)
from hookseal.runtime.findings.envelope import render_envelope
from hookseal.runtime.findings.reading import Reading
from hookseal.runtime.project.git import GitError
from hookseal.runtime.project.roots import place_notes
from hookseal.runtime.request import Request
from hookseal.runtime.scan import can_scan, fault_of, scan
from hookseal.runtime.selection import split_checks
from hookseal.runtime.session.changed_lines import ChangedLines
from hookseal.runtime.session.changes import Tracker, modified_at


def run_gate(
    request: Request, conclusion: Conclusion, tracker: Tracker | None
) -> tuple[Verdict, list[CheckResult]]:
    """Scan the project, and return the stop's verdict and the result of each scan.

    The verdict is that of the other checks, in `conclusion`, unless a scan denies or is worse than
    the baseline. With a `tracker`, only the findings that this session caused count.
    """
    name, agent = request.entry.name, request.agent
    try:
        baseline = load_baseline(request.call.project, name)
    except HooksealError as error:
        return with_notices(conclusion.verdict, [f"{name}: {error}"]), []
    if baseline is None:
        return conclusion.verdict, []
    # The entry may also have a check that is only for what a shell call changes.
    on_edits = [
        each for each in split_checks(request)[1] if each.is_about_edits("post_tool", agent)
    ]
    found = scan(request, filter(can_scan, on_edits), is_for_baseline=True)
    denials = [result.verdict for result in found.usable if result.denies]
    notices = [f"{name}: {text}" for text in (*map(fault_of, found.faults), *found.notes)]
    verdict = with_notices(join_verdicts([conclusion.verdict, *denials]), notices)

    reading, limit = found.reading, agent.max_text
    if tracker is None:
        comparison = compare(reading, baseline, None)
    else:
        comparison = _compare_own_work(reading, baseline, tracker)
    if not (found.usable and comparison.regressed):
        return verdict._replace(reason=clip(verdict.reason, limit)), list(found.results)

    new = sorted(comparison.new, key=lambda finding: finding.severity != "error")
    scanned = set(reading.findings)
    from_other_checks = [finding for finding in conclusion.findings if finding not in scanned]
    texts = [*conclusion.texts, *reasons_of(denials)]
    envelope = render_envelope(
        name,
        reading,
        comparison,
        notes=[*place_notes(request.call), *(clip(text, limit // 2) for text in texts)],
        chosen=[*new, *from_other_checks],
        limit=limit,
    )
    return Verdict("deny", envelope, verdict.notice), list(found.results)


def _compare_own_work(reading: Reading, baseline: Baseline, tracker: Tracker) -> Comparison:
    """Compare with the baseline, leaving out the files that only someone else has changed."""
    lines = ChangedLines(tracker.changes(), tracker.call.project, tracker.env)
    comparison = compare(reading, baseline, None, lines.likelihood)
    elsewhere = {each.file for each in comparison.new if each.file not in lines.changes} - {""}
    if not elsewhere:
        return comparison

    project = tracker.call.project
    dirty = {relative(file, project) for file in tracker.uncommitted_files()}
    changed_earlier = _changed_since_baseline(elsewhere, tracker)

    def is_own(finding: Finding) -> bool:
        if finding.file not in elsewhere:
            return True
        if finding.file in dirty:
            return False
        # A baseline may be months old, and by then most files have changed.
        return finding.file not in changed_earlier or lines.quotes_touched_name(finding)

    new = tuple(filter(is_own, comparison.new))
    return comparison._replace(new=new, regressed=bool(new))


def _changed_since_baseline(files: set[str], tracker: Tracker) -> set[str]:
    """Return the files that changed after the baseline: by its commit, or else by their times."""
    project, checkout = tracker.call.project, tracker.checkout
    path = baseline_in_use(project, tracker.name)
    try:
        if checkout and path == baseline_path(project, tracker.name):
            is_committed = not checkout.run("status", "--porcelain", "--ignored", "--", path)
            if is_committed:
                commit = checkout.run("rev-list", "-1", "HEAD", "--", path).strip()
                return {relative(file, project) for file in checkout.committed_since(commit)}
    except GitError:
        pass
    recorded = modified_at(path)
    return {file for file in files if modified_at(os.path.join(project, file)) > recorded}
