"""The quality gate: at a stop, keep the agent working if the project is worse than its baseline."""

import os
from collections.abc import Sequence

from hookseal.adapters.calls import Call, Finding, Verdict
from hookseal.adapters.folders import relative
from hookseal.formats.errors import HooksealError
from hookseal.runtime.answers.combine import Conclusion
from hookseal.runtime.answers.read import clip
from hookseal.runtime.arguments import Check
from hookseal.runtime.check_runs import CheckRuns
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
from hookseal.runtime.scan import can_scan, scan
from hookseal.runtime.session.changed_lines import ChangedLines
from hookseal.runtime.session.changes import Tracker, modified_at


def with_gate(
    runs: CheckRuns,
    checks: Sequence[Check],
    call: Call,
    conclusion: Conclusion | None,
    tracker: Tracker | None = None,
) -> Verdict:
    """The verdict of the entry's other checks, or "deny" if a scan is worse than the baseline.

    With a `tracker`, only what this session did counts.
    """
    name, runner = runs.name, runs.runner
    conclusion = conclusion or Conclusion()
    verdict = conclusion.verdict
    try:
        baseline = load_baseline(call.project, name)
    except HooksealError as error:
        return _noticed(verdict, [f"{name}: {error}"])
    if baseline is None:
        return verdict
    # The entry's moved checks may include one that is only for what a shell call changes.
    on_edits = [check for check in checks if check.is_about_edits("post_tool", runner.agent)]
    found = scan(runner, [check for check in on_edits if can_scan(check)], call, True)
    runs.outcomes += found.outcomes
    verdict = _noticed(verdict, [f"{name}: {crash}" for crash in (*found.crashes, *found.notes)])
    if tracker is None:
        comparison = compare(found.reading, baseline, None)
    else:
        comparison = _compare_own_work(found.reading, baseline, tracker)
    if not (found.finished and comparison.regressed):
        return verdict

    limit = runner.agent.max_text
    new = sorted(comparison.new, key=lambda finding: finding.severity != "error")
    scanned = set(found.reading.findings)
    from_other_checks = [finding for finding in conclusion.findings if finding not in scanned]
    reason = render_envelope(
        name,
        found.reading,
        comparison,
        notes=[*place_notes(call), *(clip(text, limit // 2) for text in conclusion.texts)],
        chosen=[*new, *from_other_checks],
        limit=limit,
    )
    return Verdict("deny", reason, verdict.notice)


def _compare_own_work(reading: Reading, baseline: Baseline, tracker: Tracker) -> Comparison:
    """Without the new findings in files that someone else has changed, and this session has not."""
    lines = ChangedLines(tracker.changes(), tracker.call.project, tracker.env)
    comparison = compare(reading, baseline, None, lines.suspicion)
    elsewhere = {each.file for each in comparison.new if each.file not in lines.changes} - {""}
    if not elsewhere:
        return comparison

    project = tracker.call.project
    dirty = {relative(file, project) for file in tracker.dirty_files()}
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
    """By the commits since the baseline's, or else by the files' times."""
    project, checkout = tracker.call.project, tracker.checkout
    path = baseline_in_use(project, tracker.name)
    try:
        is_own = path == baseline_path(project, tracker.name)
        if (
            checkout
            and is_own
            and not checkout.run("status", "--porcelain", "--ignored", "--", path)
        ):
            commit = checkout.run("rev-list", "-1", "HEAD", "--", path).strip()
            return {relative(file, project) for file in checkout.committed_since(commit)}
    except GitError:
        pass
    recorded = modified_at(path)
    return {file for file in files if modified_at(os.path.join(project, file)) > recorded}


def _noticed(verdict: Verdict, notices: list[str]) -> Verdict:
    return verdict._replace(notice="\n".join(filter(None, [verdict.notice, *notices])))
