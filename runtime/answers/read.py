"""Reading what one process of a check answered: a verdict, findings, or a crash."""

from __future__ import annotations

import json
import os
import re

from hookseal.adapters.calls import (
    AFTER_A_TOOL,
    GUARD_EVENTS,
    STOP_EVENTS,
    VERDICTS,
    Verdict,
    VerdictWord,
)
from hookseal.formats.escapes import without_escapes
from hookseal.formats.light_typing import TYPE_CHECKING, Any
from hookseal.runtime.answers.failures import after_failure
from hookseal.runtime.answers.replacements import READERS, BadAnswerError
from hookseal.runtime.answers.results import CheckResult, clip
from hookseal.runtime.arguments import PROJECT
from hookseal.runtime.process.child import ProcessResult
from hookseal.runtime.process.command import SCRIPT_SUFFIXES
from hookseal.runtime.request import Job

if TYPE_CHECKING:
    from hookseal.runtime.findings.reading import Reading

_OUTPUT_IS_CONTEXT = ("session_start", "subagent_start", "prompt_submit")
_HOW_TO_DENY = "To deny, a check exits 1 or 2 with its reason on stdout."
_SYNONYMS: dict[str, VerdictWord] = {"block": "deny", "allow": "nothing", "none": "nothing"}
_TRACEBACK = "Traceback (most recent call last)"
_MAX_OWN_WORDS = 1500  # bytes
_MAX_STATED = 1_000_000
# How interpreters and runners say that the script which they were given is not there.
_NO_SCRIPT = (
    r"\S+: can't open file '(.+)': \[Errno \d+\].*",  # Python
    r"\S+: No module named (.+)",
    r"\S+: (?:0|\d+: \.): (?:cannot|Can't) open (.+?)(?:: No such file.*)?",  # dash
    r"\S+: can't open '(.+)': No such file.*",  # BusyBox
    r"Can't open perl script \"(.+)\": .*",
    r"error: Failed to spawn: `(.+)`\s+Caused by: .*",  # uv
    r"npm (?:error|ERR!) Missing script: \"?([^\"\n]+)(?s:.*)",
)


def read_answer(job: Job, process: ProcessResult) -> CheckResult:
    """Return what one of a job's processes answered. Every caller reads an answer here."""
    if process.failure:
        return _crashed(job, process)
    if job.check.protocol == "claude":
        return _from_claude_script(job, process)
    stated = _stated_in(process.stdout) if process.code >= 0 else None
    if stated is not None:
        return _from_statement(job, process, _with_verdict_of_exit_code(job, process, stated))
    if job.check.redacts and (process.code or process.stdout.strip()):
        failure = "" if process.code else "printed no verdict"
        return _crashed(job, process._replace(failure=failure))

    if job.check.fail_on_output and process.code == 0 and _has_printed(job, process):
        process = process._replace(code=1)
    if job.is_stop_check:
        return _from_stop_check(job, process)
    if process.code < 0:
        return _crashed(job, process)
    handler_returned = bool(job.check.handler) and process.code == 0
    if job.event in AFTER_A_TOOL or handler_returned:
        return _from_linter(job, process)
    return _from_exit_code(job, process)


def _has_printed(job: Job, process: ProcessResult) -> bool:
    """Return whether the check printed on a stream that counts. A guard's reason is on stdout."""
    stderr_counts = job.is_stop_check or job.event in AFTER_A_TOOL
    return bool(process.stdout.strip() or (stderr_counts and process.stderr.strip()))


def _printed(job: Job, process: ProcessResult) -> str:
    return without_escapes(clip(process.stdout, 4 * job.request.agent.max_text)).strip()


# A verdict that the check states in JSON


def _stated_in(stdout: str) -> dict[str, Any] | None:
    """Return the JSON object in which a check gave its verdict, alone or as its last line."""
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


def _with_verdict_of_exit_code(
    job: Job, process: ProcessResult, stated: dict[str, Any]
) -> dict[str, Any]:
    """Return the statement as a denial if it has no verdict, and its guard exited 1 or 2."""
    if "verdict" in stated or not _denies_by_exit_code(job, process):
        return stated
    printed = _printed(job, process)
    is_all_json = printed.startswith("{")
    return {**stated, "verdict": "deny", "reason": stated.get("reason") if is_all_json else printed}


def _denies_by_exit_code(job: Job, process: ProcessResult) -> bool:
    is_agents_own_event = ":" in job.event
    return process.code in (1, 2) and (job.event in GUARD_EVENTS or is_agents_own_event)


def _from_statement(job: Job, process: ProcessResult, stated: dict[str, Any]) -> CheckResult:
    word = "nothing" if stated.get("verdict") is None else str(stated["verdict"])
    word = _SYNONYMS.get(word, word)
    reason, notice = str(stated.get("reason") or ""), str(stated.get("notice") or "")
    if word in READERS:
        try:
            effects = READERS[word](stated, job.event, job.call)
        except BadAnswerError as error:
            return _crashed(job, process._replace(failure=str(error)))
        verdict = Verdict("context" if reason else "nothing", reason, notice)
        return CheckResult(job, verdict, effects=effects, is_advice=True)
    if word not in VERDICTS:
        return _crashed(job, process._replace(failure=f"gave the unknown verdict {word[:40]!r}"))
    if word in ("ask", "deny") and not reason.strip():
        reason = f"{job.request.entry.name} objects to this."
    return CheckResult(job, Verdict(word, reason, notice), is_advice=word == "context")


def _from_claude_script(job: Job, process: ProcessResult) -> CheckResult:
    from hookseal.runtime.answers.claude_output import read_script

    # Several interpreters exit 2, as a denial does, when their script is not there.
    if process.code == 2 and _misses_its_script(job, process):
        return _crashed(job, process)
    return read_script(job, process) or _crashed(job, process)


# An answer by exit code and text


def _from_exit_code(job: Job, process: ProcessResult) -> CheckResult:
    """Return the answer of a guard, or of a hook that gives context or only takes notice."""
    printed = _printed(job, process)
    if process.code == 0:
        is_context = printed and job.event in _OUTPUT_IS_CONTEXT
        return CheckResult(job, Verdict("context", printed) if is_context else Verdict())
    if printed and _denies_by_exit_code(job, process) and not has_crashed(process):
        return CheckResult(job, Verdict("deny", printed))
    return _crashed(job, process)


def _from_linter(job: Job, process: ProcessResult) -> CheckResult:
    """Return a linter's answer: its findings, or else the text of a run that failed."""
    from hookseal.runtime.answers.output import reading_of
    from hookseal.runtime.findings.failed_tests import is_test_report

    has_only_a_traceback = has_crashed(process) and not _printed(job, process)
    # unittest prints its report, tracebacks and all, on stderr.
    if has_only_a_traceback and not is_test_report(process.stdout, process.stderr):
        return _crashed(job, process)
    if job.check.handler:  # what a handler prints is not its answer
        process = process._replace(stderr="")
    reading = reading_of(job, process)

    if job.is_scan and process.was_cut:
        return _crashed(job, process._replace(failure="printed more than can be read"))
    if job.is_scan and _failed_without_a_list(process, reading):
        return _crashed(job, process)
    if reading.findings or process.code == 0:
        return CheckResult(job, readings=(reading,))
    if process.is_silent:
        return CheckResult(job, Verdict("context", f"{_subject(job, process)} {_ending(process)}."))
    if text := reading.text.strip():
        reason = f"{job.request.entry.name} reports{_where(process)}:\n{text}"
        return CheckResult(job, Verdict("context", reason))
    return CheckResult(job)  # all that it found is in files that are excluded


def _failed_without_a_list(process: ProcessResult, reading: Reading) -> bool:
    """Return whether a scan failed in a way that leaves the project's findings unknown."""
    from hookseal.runtime.findings.failed_tests import FAILED_TEST

    if any(each.rule == FAILED_TEST for each in reading.findings):
        return False  # its tracebacks are those of the tests
    has_only_text = reading.text and not reading.findings and reading.score is None
    return has_crashed(process) or bool(process.code and (has_only_text or process.is_silent))


def _from_stop_check(job: Job, process: ProcessResult) -> CheckResult:
    """Return a denial for any failure, whatever its exit code and stream: test runners vary."""
    from hookseal.runtime.answers.output import reading_of

    if process.code == 0:
        return CheckResult(job)
    if could_not_run(job, process):
        return _crashed(job, process)
    reading = reading_of(job, process)
    if reading.findings:
        return CheckResult(job, readings=(reading,))
    if not process.is_silent and not reading.text.strip():
        return CheckResult(job)  # all that it found is in files that are excluded

    subject = _subject(job, process)
    if process.is_silent:
        return CheckResult(job, Verdict("deny", f"{subject} {_ending(process)}."))
    return CheckResult(job, Verdict("deny", f"{subject} failed:\n{reading.text}"))


# No usable answer


def has_crashed(process: ProcessResult) -> bool:
    """Return whether a process did not start, was stopped, or ended in a Python traceback."""
    if process.failure or process.code < 0:
        return True
    return process.code != 0 and _TRACEBACK in process.stderr


def could_not_run(job: Job, process: ProcessResult) -> bool:
    """Return whether a process failed for lack of its program or its script."""
    if process.failure:
        return True
    if process.code == 0 or process.stdout.strip():
        return False
    if process.code in (126, 127) or _misses_its_script(job, process):
        return True
    words, project = job.check.words, job.call.project
    script = words[1].replace(PROJECT, project) if len(words) > 1 else ""
    is_script = re.fullmatch(rf"[^-{{][^{{*]*{SCRIPT_SUFFIXES}", script)
    return bool(is_script) and not os.path.exists(os.path.join(project, process.folder, script))


def _misses_its_script(job: Job, process: ProcessResult) -> bool:
    """Return whether stderr ends in an interpreter's complaint, and not in a quotation of one."""
    stderr, command = process.stderr[-2000:].strip(), job.check.shell or " ".join(job.check.words)
    for form in _NO_SCRIPT:
        complaint = re.search(rf"(?:\A|\n){form}\Z", stderr)
        if complaint and (complaint[0] == stderr or os.path.basename(complaint[1]) in command):
            return True
    return False


def _crashed(job: Job, process: ProcessResult) -> CheckResult:
    """Return the result of a check that crashed, ran out of time or did not start."""
    message = f"{_subject(job, process)} {_ending(process)}."
    if process.missing:
        message = f"{job.request.entry.name}: {process.missing}."
    crash = f"{_where(process)} {_ending(process)}".strip()
    if result := after_failure(job, _with_own_words(message, job, process), crash):
        advice = "" if job.check.is_redaction else _advice(job, process)
        verdict = result.verdict._replace(notice=message + advice)
        return result._replace(verdict=verdict, timed_out=process.timed_out)
    if job.event in AFTER_A_TOOL and not job.check.redacts:
        verdict = Verdict("context", message, message)
    elif job.event not in GUARD_EVENTS:
        verdict = Verdict(notice=message)
    else:
        verdict = Verdict(notice=f"{message} It blocked nothing.{_advice(job, process)}")
        if process.timed_out and job.event not in STOP_EVENTS:
            verdict = Verdict("context", message, verdict.notice)
    if job.check.protocol == "claude" and verdict.verdict == "context":
        verdict = Verdict(notice=verdict.notice)  # Claude Code tells only the person
    return CheckResult(job, verdict, crash=crash, timed_out=process.timed_out)


def _with_own_words(message: str, job: Job, process: ProcessResult) -> str:
    """Return the message with all that a guard said on stderr, which may well be its objection."""
    said = without_escapes(clip(process.stderr, _MAX_OWN_WORDS)).strip()
    if process.code <= 0 or has_crashed(process) or said in message:
        return message
    return f"{_subject(job, process)} exited {process.code}:\n{said}\n"


def _advice(job: Job, process: ProcessResult) -> str:
    """Return how a guard that failed could have denied, in case that was meant."""
    if job.is_stop_check or process.missing or job.check.protocol == "claude":
        return ""
    if job.check.handler:
        return ' To deny, a handler returns Verdict("deny", reason).'
    if job.event in STOP_EVENTS and not process.failure:
        return f" To hold the stop whenever it fails, add `files` to the hook. {_HOW_TO_DENY}"
    return f" {_HOW_TO_DENY}"


def _subject(job: Job, process: ProcessResult) -> str:
    return f"{job.request.entry.name}: `{job.check.label}`{_where(process)}"


def _where(process: ProcessResult) -> str:
    return f" in {process.folder}/" if process.folder else ""


def _ending(process: ProcessResult) -> str:
    """Return how a process ended, in words that follow its command."""
    if process.failure:
        return process.failure
    code = process.code
    ended = f"exited {code}" if code >= 0 else f"was killed by signal {-code}"
    lines = process.stderr[-2000:].strip().splitlines()
    return f"{ended}: {lines[-1].strip()[:300]}" if lines else ended
