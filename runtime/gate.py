"""The quality gate: at a stop, keep the agent working if the project is worse than its baseline."""

from collections.abc import Sequence

from hookseal.adapters.calls import Call, Verdict
from hookseal.formats.errors import HooksealError
from hookseal.runtime.answers import clip
from hookseal.runtime.arguments import Check
from hookseal.runtime.findings.baseline import compare, load_baseline
from hookseal.runtime.findings.envelope import render_envelope
from hookseal.runtime.runner import Runner
from hookseal.runtime.scan import can_scan, scan


def with_gate(
    verdict: Verdict,
    name: str,
    runner: Runner,
    checks: Sequence[Check],
    call: Call,
    *,
    is_envelope: bool,
) -> Verdict:
    """The verdict of the entry's other checks, or "deny" if a scan is worse than the baseline.

    `is_envelope` says whether the reason of `verdict` is an envelope.
    """
    try:
        baseline = load_baseline(call.project, name)
    except HooksealError as error:
        return _noticed(verdict, [f"{name}: {error}"])
    if baseline is None:
        return verdict
    found = scan(runner, [check for check in checks if can_scan(check)], call)
    verdict = _noticed(verdict, [f"{name}: {crash}" for crash in found.crashes])
    comparison = compare(found.reading, baseline, None)
    if not (found.finished and comparison.regressed):
        return verdict
    limit = runner.agent.max_text
    # An envelope about the edited files would only repeat the new findings among old ones.
    says_more = verdict.reason and not is_envelope
    notes = [clip(verdict.reason, limit // 4)] if says_more else []
    reason = render_envelope(
        name, found.reading, comparison, notes=notes, only_new=True, limit=limit
    )
    return Verdict("deny", reason, verdict.notice)


def _noticed(verdict: Verdict, notices: list[str]) -> Verdict:
    return verdict._replace(notice="\n".join(filter(None, [verdict.notice, *notices])))
