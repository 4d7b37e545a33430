"""`hookseal-run`: stdin in, the agent's own kind of answer out.

Whatever goes wrong here ends in "no opinion" and exit 0: to several agents, a failure means deny.
"""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Callable, Mapping, Sequence

from hookseal.adapters.callers import caller
from hookseal.adapters.calls import (
    AFTER_A_TOOL,
    BEFORE_A_TOOL,
    EDITS,
    GUARD_EVENTS,
    REFUSING_EVENTS,
    STOP_EVENTS,
    Call,
    Verdict,
)
from hookseal.adapters.registry import load_agent
from hookseal.formats.light_typing import Any
from hookseal.runtime import VERSION
from hookseal.runtime.answers.response import Response
from hookseal.runtime.answers.results import CheckResult, join_effects, join_verdicts, with_notices
from hookseal.runtime.arguments import Check, Invocation, parse, usage
from hookseal.runtime.pipeline import decide
from hookseal.runtime.project.roots import Projects
from hookseal.runtime.request import Job, Request
from hookseal.runtime.selection import is_for_call
from hookseal.runtime.session import state as run_state
from hookseal.runtime.session.pauses import Pause, pause_of

MAX_PAYLOAD = 64 * 1024 * 1024
_SECONDS_TO_ANSWER = 3  # of the agent's time limit, kept back from the checks


def run(argv: Sequence[str]) -> int:
    """Answer the payload on stdin as the command line asks, and return the exit code."""
    if not argv or argv[0] in ("-h", "--help", "--version"):
        print(VERSION if argv and argv[0] == "--version" else usage())
        return 0
    entry = parse(argv)
    try:
        if entry.event == "mcp":
            from hookseal.runtime.mcp_server import serve_installed

            return serve_installed(entry)
        if not entry.has_only_rules:
            _exit_on_signals()
        response = respond(entry, _read_payload(), os.environ)
        answer = response.answer()
        if response.verdict.notice:
            _print(2, response.verdict.notice)
        if answer is not None:
            _print(1, json.dumps(answer))
        return response.agent.exit_codes.get(response.word, 0)
    except (Exception, KeyboardInterrupt) as error:
        _print(2, f"hookseal: the hook was skipped: {error or type(error).__name__}")
        return 0


def _exit_on_signals() -> None:
    """Exit in good order on a signal, so that an agent which gives up leaves no check running."""
    import signal

    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), lambda *_: sys.exit(0))


def _print(descriptor: int, text: str) -> None:
    """Print a line as UTF-8 whatever the locale. An agent that has stopped reading is no error."""
    try:
        with open(descriptor, "wb", closefd=False) as stream:
            stream.write(f"{text}\n".encode(errors="replace"))
    except OSError:
        pass


def _read_payload() -> dict[str, Any] | str:
    """Return the payload on stdin, or a sentence on what is wrong with it."""
    raw = bytearray()
    try:
        while chunk := os.read(0, 1 << 16):
            if len(raw) <= MAX_PAYLOAD:  # the rest is read all the same, to spare the agent EPIPE
                raw += chunk
        if len(raw) > MAX_PAYLOAD:
            return f"the payload is larger than {MAX_PAYLOAD >> 20} MiB"
        while raw.startswith(b"\xef\xbb\xbf"):  # Cursor on Windows sends up to two
            del raw[:3]
        text = raw.decode(errors="surrogateescape")
        del raw
        payload = json.loads(text, strict=False)
    except (OSError, ValueError, RecursionError):
        return "the payload is not valid JSON"
    return payload if isinstance(payload, dict) else "the payload is not a JSON object"


def respond(entry: Invocation, payload: dict[str, Any] | str, env: Mapping[str, str]) -> Response:
    """Run the entry on a payload. A string in the payload's place says what was wrong with it."""
    agent, raw = load_agent(entry.agent), payload if isinstance(payload, dict) else {}
    named = agent.text(raw, "event")
    event = entry.event or (agent.unified_event(named) if named else "post_tool")
    if (other := caller(raw, env)) and other in agent.loaded_by:
        return Response(load_agent(other), Call(other, event, raw=raw))

    checks = [c.but(on="") if c.answers_at(event, agent) else c for c in entry.checks]
    entry = entry.but(name=entry.name or "hook", checks=tuple(checks))
    deadline = time.monotonic() + agent.max_timeout - _SECONDS_TO_ANSWER
    request = Request(entry, agent, Call(agent.name, event, raw=raw), (), env, deadline)
    outcome = "error"
    try:
        request, calls = _read_call(request, event)
        if not calls:  # the entry is for some other project only
            return Response(agent, request.call)
        if fault := entry.fault or (payload if isinstance(payload, str) else ""):
            response = _after_fault(request, fault, knows_call=False)
        elif named and named not in (agent.native_event(event), event):
            response, outcome = Response(agent, request.call), "other event"
            _record_other_event(request, agent.unified_event(named))
        else:
            response, outcome = _run_entry(request, calls)
    except Exception as error:
        response = _after_fault(request, f"{type(error).__name__}: {error}"[:300])
    project = request.call.project
    heartbeat = run_state.heartbeat_path(env, entry.name, agent.name, entry.scope, project)
    run_state.beat(heartbeat, agent.name, event, outcome, raw)
    return response


def _read_call(request: Request, event: str) -> tuple[Request, list[Call]]:
    """Return the request in the session's own project, and its call in each project it touches."""
    call, kinds = request.agent.read(request.call.raw, event)
    projects = Projects(request._replace(call=call))
    request = request._replace(call=projects.call, kinds=kinds)
    if not request.keeps_record:
        return request, projects.calls()
    from hookseal.runtime.recording import projects_worked_in

    return request, projects.calls(projects_worked_in(request))


def _record_other_event(request: Request, event: str) -> None:
    """Record an event that has no check. A bridge's caller may send all events to one command."""
    if request.gets_every_event and request.keeps_record and event not in STOP_EVENTS:
        recorder = request._replace(entry=request.entry.but(checks=(), gate=False))
        _run_entry(*_read_call(recorder, event))


def _after_fault(request: Request, fault: str, knows_call: bool = True) -> Response:
    """Return the response when hookseal itself has failed: a notice, or what `on_error` says."""
    from hookseal.runtime.answers.failures import after_failure

    entry, agent, call = request.entry, request.agent, request.call
    message = f"{entry.name}: hookseal could not run the hook: {fault}."
    # Never at a stop, where a fault that comes again would be a loop.
    may_answer = request.event in (*REFUSING_EVENTS, *AFTER_A_TOOL) and not entry.fault
    jobs = [Job(request, check, request.event) for check in entry.checks if not check.on]
    answers = (after_failure(job, message, fault, knows_call) for job in jobs if may_answer)
    if not (results := list(filter(None, answers))):
        return Response(agent, call, Verdict(notice=f"{message} Try `hook doctor`."))
    verdict = agent.nearest(call.event, join_verdicts(result.verdict for result in results))
    return Response(agent, call, verdict).with_effects(entry.name, join_effects(results))


def _run_entry(request: Request, calls: Sequence[Call]) -> tuple[Response, str]:
    """Run the checks that may run now, and log that. Return the response and a word for it."""
    name, agent, call = request.entry.name, request.agent, request.call
    lock = run_state.RunLock(request.env, name)
    if lock.is_nested():
        # A check that starts an agent must not set itself off again; but a guard still guards.
        is_before_a_tool = request.event in BEFORE_A_TOOL
        request = _with_only(
            request, lambda c: c.is_redaction or (is_before_a_tool and not c.on), records=None
        )
        if not request.entry.checks:
            return Response(agent, call), "nested"
    pause, skipped = pause_of(name, request.env), list[CheckResult]()
    if pause:
        request, skipped = _while_paused(request, pause)

    verdict, results = Verdict(), list[CheckResult]()
    if request.entry.has_only_rules:
        verdict, results = _decide_in_each(request, calls)
    elif request.entry.checks or not pause:
        with lock as env:
            verdict, results = _decide_in_each(request._replace(env=env), calls)
    effects = join_effects(results)
    if pause:
        if request.event == "post_tool":  # where only a redaction goes on
            verdict, effects = Verdict(notice=verdict.notice), effects and effects.only_redaction()
        verdict = with_notices(verdict, _notice_of(pause, request))
    if any(check.is_redaction for check in request.entry.checks):
        from hookseal.runtime.guards.redaction import contained

        verdict, effects = contained(request, verdict, effects)

    response = Response(agent, call, verdict).with_effects(name, effects)
    # A pattern goes through every output, and is worth a line only where it matches.
    results = [each for each in results if not each.job.check.redact or each.status != "passed"]
    if results or skipped or response.verdict != Verdict():
        from hookseal.runtime.session.log import add_run

        has_run_guard = any(
            not r.job.check.is_rule and _guards(r.job.check, request) for r in results
        )
        add_run(request.env, name, response, [*skipped, *results], has_run_guard)
    if any(result.crash for result in results):
        return response, "error"
    return response, "paused" if pause and not request.entry.checks else response.word


def _decide_in_each(request: Request, calls: Sequence[Call]) -> tuple[Verdict, list[CheckResult]]:
    """Put the call through the pipeline in each project, until one refuses it."""
    verdicts: list[Verdict] = []
    results: list[CheckResult] = []
    for call in calls:
        in_project = request._replace(call=call)
        if call.project != request.call.project and not (call.tool and call.files):
            in_project = _with_only(in_project, lambda check: _is_on_changes(check, request))
        decision = decide(in_project, is_last_project=call is calls[-1])
        verdicts.append(decision.verdict)
        results += decision.results
        if decision.is_final:
            break
    return join_verdicts(verdicts), results


def _is_on_changes(check: Check, request: Request) -> bool:
    """Return whether a check runs on changed files. A guard or a notifier runs once for a call."""
    if check.on or check.checks_shell_edits(request.event):
        return True
    return request.looks_back and check.needs_files


def _with_only(request: Request, is_kept: Callable[[Check], bool], **fields: Any) -> Request:
    """Return the request with fewer checks in its entry, and any other fields of that changed."""
    checks = tuple(filter(is_kept, request.entry.checks))
    return request._replace(entry=request.entry.but(checks=checks, **fields))


# A pause


def _while_paused(request: Request, pause: Pause) -> tuple[Request, list[CheckResult]]:
    """Return the request with the checks that the pause lets run, and a result for each other."""

    def goes_on(check: Check) -> bool:
        return not pause.stops_guards and _guards(check, request)

    skipped = [
        CheckResult(Job(request, check, request.event, skip_reason=str(pause)))
        for check in request.entry.checks
        if not (check.on or goes_on(check)) and is_for_call(check, request)
    ]
    return _with_only(request, goes_on, records=None, gate=False), skipped


def _guards(check: Check, request: Request) -> bool:
    """Return whether a check is a guard, or may redact: that is known only once it has answered."""
    event = request.event
    if check.on or event in STOP_EVENTS:
        return False
    if check.is_redaction:
        return True
    if event in AFTER_A_TOOL:
        is_on_edits = request.call.tool in EDITS or check.checks_shell_edits(event)
        return not is_on_edits
    return event in GUARD_EVENTS or ":" in event


def _notice_of(pause: Pause, request: Request) -> list[str]:
    """Return the notice that the hooks are paused, unless this session has had it."""
    notice = f"{request.entry.name}: its hooks are {pause}."
    if pause.until is not None:
        notice += " `hook resume` ends that."
    return [notice] if run_state.is_first_time(request.env, request.call, notice) else []
