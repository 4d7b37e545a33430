"""What one run of a check says: a verdict, findings, or that it crashed."""

from __future__ import annotations

import json
import os
import re
from typing import Any, NamedTuple

from hookseal.adapters.calls import GUARD_EVENTS, STOP_EVENTS, VERDICTS, Call, Verdict, VerdictWord
from hookseal.adapters.folders import relative
from hookseal.adapters.protocol import HookProtocol
from hookseal.formats.escapes import without_escapes
from hookseal.runtime.answers.output import fail_if_it_printed, is_test_report, reading_of
from hookseal.runtime.answers.replacements import READERS, BadAnswerError, Effects
from hookseal.runtime.arguments import PROJECT, Check
from hookseal.runtime.findings.reading import Reading
from hookseal.runtime.process.child import ProcessResult

_AFTER_A_TOOL = ("post_tool", "post_tool_failure")
_OUTPUT_IS_CONTEXT = ("session_start", "subagent_start", "prompt_submit")
_HOW_TO_DENY = "To deny, a check exits 1 or 2 with its reason on stdout."
_SYNONYMS: dict[str, VerdictWord] = {"block": "deny", "allow": "nothing", "none": "nothing"}
_TRACEBACK = "Traceback (most recent call last)"
_MAX_STATED = 1_000_000
# How Python, the shells, node and npm say that the script which they were given is not there.
_NO_SCRIPT = (
    r"\S+: (?:can't open file|No module named|[0-9]+: cannot open)"
    r"|npm (?:error|ERR!) Missing script"
)


class Answer(NamedTuple):
    verdict: Verdict = Verdict()
    reading: Reading = Reading()
    # The check gave no usable answer, and the verdict only says so.
    failed: bool = False
    effects: Effects | None = None

    @property
    def is_clean(self) -> bool:
        return not self.failed and not self.reading.findings and self.verdict.verdict == "nothing"


class Run(NamedTuple):
    """One finished run of one of a tool's checks."""

    name: str  # the tool's
    check: Check
    result: ProcessResult
    event: str  # the one that the check was written for, or the unified one most like it
    call: Call
    is_about_changes: bool = False  # it judges what this session changed
    is_spent: bool = False  # it has used up its holds, and has not passed since
    agent: HookProtocol = HookProtocol()

    @property
    def project(self) -> str:
        return self.call.project

    @property
    def files(self) -> list[str]:
        """Those that it was given, relative to the project."""
        return [relative(file, self.project) for file in self.call.files]


def read_answer(run: Run, limit: int) -> Answer:
    """`limit` is the most bytes of text that the agent passes on."""
    result = run.result
    if result.failure:
        return _failure(run)
    if run.check.protocol == "claude":
        return _from_claude_script(run)
    stated = _stated_in(result.stdout) if result.code >= 0 else None
    if stated is not None:
        return _from_statement(run, _with_verdict_of_exit_code(run, stated, limit))
    is_stop_check = run.is_about_changes and run.event in STOP_EVENTS and not run.check.handler
    # Any other hook gives its reason on stdout alone.
    takes_stderr = is_stop_check or run.event in _AFTER_A_TOOL
    fail_if_it_printed(run.check, result, [result.stdout, result.stderr if takes_stderr else ""])
    if is_stop_check:
        return _from_stop_check(run)
    if result.code < 0:
        return _failure(run)

    printed = without_escapes(clip(result.stdout, 4 * limit)).strip()
    handler_returned = bool(run.check.handler) and result.code == 0
    if run.event in _AFTER_A_TOOL or handler_returned:
        return _from_findings(run, printed)
    return _from_exit_code(run, printed)


def _from_claude_script(run: Run) -> Answer:
    from hookseal.runtime.answers.claude_output import lacks_its_script, read_script

    if lacks_its_script(run.result, run.check.shell or " ".join(run.check.words)):
        return _failure(run)
    said = read_script(run.name, run.result, run.agent, run.call, run.event)
    if said is None:
        return _failure(run)
    return Answer(said.verdict, effects=said.effects)


def _from_stop_check(run: Run) -> Answer:
    """It holds the stop when it fails, whatever its exit code and stream: test runners vary."""
    result = run.result
    if result.code == 0:
        return Answer()
    if could_not_run(run.check, result, run.project):
        return _failure(run)
    reading = reading_of(run.check, result, run.project, run.files)
    if reading.findings:
        return Answer(Verdict("deny"), reading)
    label = _label(run)
    is_silent = not (result.stdout.strip() or result.stderr.strip())
    if not is_silent and not reading.text.strip():
        return Answer()  # all that it found is in files that are excluded
    if run.is_spent:
        notice = f"{label} still fails. It holds no more stops until it has passed."
        return Answer(Verdict(notice=notice), failed=True)
    if is_silent:
        return Answer(Verdict("deny", f"{label} {crash_of(result)}."))
    return Answer(Verdict("deny", f"{label} failed:\n{reading.text}"))


def could_not_run(check: Check, result: ProcessResult, project: str) -> bool:
    """Whether a run that failed lacked its program or its script."""
    if result.failure:
        return True
    if result.stdout.strip():
        return False
    if result.code in (126, 127) or re.match(_NO_SCRIPT, result.stderr.lstrip()):
        return True
    script = check.words[1].replace(PROJECT, project) if len(check.words) > 1 else ""
    is_script = re.fullmatch(r"[^-{][^{*]*\.(?:py|sh|[cm]?[jt]s|rb|pl|php)", script)
    return bool(is_script) and not os.path.exists(os.path.join(project, result.folder, script))


def _stated_in(stdout: str) -> dict[str, Any] | None:
    """The JSON object in which a check gave its verdict, alone or as its last line."""
    # Of all answers, only a redaction has reason to be that long.
    if len(stdout) > _MAX_STATED and '"redact"' not in stdout[:200] + stdout[-200:]:
        return None
    whole = stdout.strip()
    for text in (whole, whole.rpartition("\n")[2]):
        if not text.startswith("{"):
            continue
        try:
            stated = json.loads(text)
        except (ValueError, RecursionError):
            continue
        if "verdict" in stated or stated.keys() <= {"reason", "notice"}:
            return dict(stated)
    return None


def _with_verdict_of_exit_code(run: Run, stated: dict[str, Any], limit: int) -> dict[str, Any]:
    """A guard that exits 1 or 2 denies, unless what it printed has a verdict of its own."""
    if "verdict" in stated or not _can_deny(run) or run.result.code not in (1, 2):
        return stated
    printed = without_escapes(clip(run.result.stdout, limit)).strip()
    is_all_json = printed.startswith("{")
    return {**stated, "verdict": "deny", "reason": stated.get("reason") if is_all_json else printed}


def _can_deny(run: Run) -> bool:
    is_agents_own_event = ":" in run.event
    return run.event in GUARD_EVENTS or is_agents_own_event


def _from_statement(run: Run, stated: dict[str, Any]) -> Answer:
    word = "nothing" if stated.get("verdict") is None else str(stated["verdict"])
    word = _SYNONYMS.get(word, word)
    reason, notice = str(stated.get("reason") or ""), str(stated.get("notice") or "")
    if word in READERS:
        try:
            effects = READERS[word](stated, run.event, run.call)
        except BadAnswerError as error:
            return _failure(run._replace(result=ProcessResult(failure=str(error))))
        return Answer(Verdict("context" if reason else "nothing", reason, notice), effects=effects)
    if word not in VERDICTS:
        unknown = ProcessResult(failure=f"gave the unknown verdict {word[:40]!r}")
        return _failure(run._replace(result=unknown))
    if word in ("ask", "deny") and not reason.strip():
        reason = f"{run.name} objects to this."
    return Answer(Verdict(word, reason, notice))


def _from_findings(run: Run, printed: str) -> Answer:
    """A linter's answer: findings, or else the text of a run that failed."""
    result = run.result
    # unittest prints its report, tracebacks and all, on stderr.
    if has_crashed(result) and not printed and not is_test_report(result):
        return _failure(run)
    if run.check.handler:  # what a handler prints is not its answer
        result.stderr = ""
    reading = reading_of(run.check, result, run.project, run.files)

    if reading.findings and run.event in GUARD_EVENTS:
        return Answer(Verdict("deny"), reading)
    if reading.findings or result.code == 0:
        return Answer(Verdict(), reading)
    if not (result.stdout.strip() or result.stderr.strip()):
        return Answer(Verdict("context", f"{_label(run)} {crash_of(result)}."))
    if text := reading.text.strip():
        return Answer(Verdict("context", f"{run.name} reports{_where(run)}:\n{text}"))
    return Answer()  # all that it found is in files that are excluded


def _from_exit_code(run: Run, printed: str) -> Answer:
    """A guard's answer, or that of a hook which only gives context or is only told."""
    result = run.result
    if result.code == 0:
        if printed and run.event in _OUTPUT_IS_CONTEXT:
            return Answer(Verdict("context", printed))
        return Answer()
    if _can_deny(run) and result.code in (1, 2) and printed and not has_crashed(result):
        return Answer(Verdict("deny", printed))
    return _failure(run)


def _failure(run: Run) -> Answer:
    """For a check that crashed, ran out of time or did not start."""
    message = f"{_label(run)} {crash_of(run.result)}."
    if run.result.is_missing:
        message = f"{run.name}: {run.result.sought}."
    if run.event in _AFTER_A_TOOL:
        verdict = Verdict("context", message, message)
    elif run.event not in GUARD_EVENTS:
        verdict = Verdict(notice=message)
    elif run.check.on_error == "deny":
        verdict = Verdict("deny", f"{message} It is set to deny when it fails.", message)
    else:
        verdict = Verdict(notice=f"{message} Nothing was blocked.{_advice(run)}")
        if run.result.timed_out and run.event not in STOP_EVENTS:
            verdict = Verdict("context", message, verdict.notice)
    if run.check.protocol == "claude" and verdict.verdict == "context":
        verdict = Verdict(notice=verdict.notice)  # Claude Code tells only the person
    return Answer(verdict, failed=True)


def _label(run: Run) -> str:
    return f"{run.name}: `{run.check.label}`{_where(run)}"


def _where(run: Run) -> str:
    return f" in {run.result.folder}/" if run.result.folder else ""


def _advice(run: Run) -> str:
    if run.is_about_changes or run.result.is_missing or run.check.protocol == "claude":
        return ""
    if run.check.handler:
        return ' To deny, a handler returns Verdict("deny", reason).'
    if run.event in STOP_EVENTS and not run.check.needs_files and not run.result.failure:
        return f" To hold the stop whenever it fails, add `files` to the hook. {_HOW_TO_DENY}"
    return f" {_HOW_TO_DENY}"


def crash_of(result: ProcessResult) -> str:
    """Why a check gave no usable answer, in a line."""
    if result.failure:
        return result.failure
    ended = f"exited {result.code}" if result.code >= 0 else f"was killed by signal {-result.code}"
    lines = result.stderr[-2000:].strip().splitlines()
    return f"{ended}: {lines[-1].strip()[:300]}" if lines else ended


def has_crashed(result: ProcessResult) -> bool:
    if result.failure or result.code < 0:
        return True
    return result.code != 0 and _TRACEBACK in result.stderr


def clip(text: str, limit: int) -> str:
    """`text` within `limit` bytes, losing its middle: a tool's summary tends to come last."""
    start = text[:limit].encode(errors="replace")
    if len(start) <= limit and len(text) <= limit:
        return start.decode()
    head = start[: limit * 2 // 3]
    tail = text[-limit:].encode(errors="replace")[-(limit // 4) :]
    return f"{head.decode(errors='ignore')}\n[...]\n{tail.decode(errors='ignore')}"
