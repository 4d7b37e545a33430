"""`hookseal-run`: stdin in, the agent's own kind of answer out.

Whatever goes wrong here ends in "no opinion" and exit 0: to several agents, a failure means deny.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hookseal.adapters.callers import caller
from hookseal.adapters.calls import REFUSING_EVENTS, STOP_EVENTS, Call, Verdict
from hookseal.adapters.registry import load_agent
from hookseal.runtime import VERSION
from hookseal.runtime.answers.response import Response
from hookseal.runtime.arguments import Invocation, parse, usage
from hookseal.runtime.entry_run import EntryRun, keeps_record
from hookseal.runtime.project.roots import Projects
from hookseal.runtime.session import state as run_state

if TYPE_CHECKING:
    from hookseal.adapters.agent import Agent

MAX_PAYLOAD = 64 * 1024 * 1024


def run(argv: Sequence[str]) -> int:
    if not argv or argv[0] in ("-h", "--help", "--version"):
        print(VERSION if argv and argv[0] == "--version" else usage())
        return 0
    invocation = parse(argv)
    try:
        if invocation.event == "mcp":
            from hookseal.runtime.mcp_server import serve_installed

            return serve_installed(invocation)
        if not invocation.has_only_rules:
            _exit_on_signals()
        response = respond(invocation, _read_payload(), os.environ)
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
    """An agent that gives up on us, or a closed terminal, should not leave a check running."""
    import signal

    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), lambda *_: sys.exit(0))


def _print(descriptor: int, text: str) -> None:
    """As UTF-8 whatever the locale, and quietly if the agent has stopped listening."""
    try:
        with open(descriptor, "wb", closefd=False) as stream:
            stream.write(f"{text}\n".encode(errors="replace"))
    except OSError:
        pass


def _read_payload() -> dict[str, Any] | str:
    """The payload, or what is wrong with it."""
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


def respond(
    invocation: Invocation, payload: dict[str, Any] | str, env: Mapping[str, str]
) -> Response:
    """Run the entry on a payload. A string in its place is what was wrong with it."""
    agent, raw = load_agent(invocation.agent), payload if isinstance(payload, dict) else {}
    named = agent.text(raw, "event")
    event = invocation.event or (agent.unified_event(named) if named else "post_tool")
    if (other := caller(raw, env)) and other in agent.loaded_by:
        return Response(load_agent(other), Call(other, event, raw=raw), Verdict())
    name = invocation.name or "hook"
    invocation = invocation.but(name=name)
    call, outcome = Call(agent.name, event, raw=raw), "error"
    try:
        call, kinds = agent.read(raw, event)
        projects = Projects(invocation, agent, call, env)
        call = projects.call
        calls = projects.calls(keeps_record(invocation, agent, call))
        if not calls:  # it is tied to some other project
            return Response(agent, call, Verdict())
        fault = invocation.fault or (payload if isinstance(payload, str) else "")
        if fault:
            response = Response(agent, call, _after_fault(invocation, agent, call, fault))
        elif named and named not in (agent.native_event(event), event):
            response, outcome = Response(agent, call, Verdict()), "other event"
            _record_other_event(invocation, agent, raw, named, env)
        else:
            response, outcome = EntryRun(invocation, agent, call, kinds, env).run(calls)
    except Exception as error:
        fault = f"{type(error).__name__}: {error}"[:300]
        response = Response(agent, call, _after_fault(invocation, agent, call, fault))
    heartbeat = run_state.heartbeat_path(env, name, agent.name, invocation.scope, call.project)
    run_state.beat(heartbeat, agent.name, event, outcome, raw)
    return response


def _record_other_event(
    invocation: Invocation,
    agent: Agent,
    raw: dict[str, Any],
    named: str,
    env: Mapping[str, str],
) -> None:
    """A bridge's caller may send every event to one command. Those that it runs no check for still
    tell the record what the session has done."""
    call, kinds = agent.read(raw, agent.unified_event(named))
    is_bridged = keeps_record(invocation, agent, call) and not invocation.has_recording_entries
    if is_bridged and call.event not in STOP_EVENTS:
        projects = Projects(invocation, agent, call, env)
        recorder = EntryRun(invocation.but(checks=(), gate=False), agent, projects.call, kinds, env)
        recorder.run(projects.calls(keeps_record=True))


def _after_fault(invocation: Invocation, agent: Agent, call: Call, fault: str) -> Verdict:
    message = f"{invocation.name}: hookseal could not run the hook: {fault}."
    # Never at a stop, where a fault that comes again would be a loop.
    can_deny = call.event in REFUSING_EVENTS and not invocation.fault
    if can_deny and any(check.on_error == "deny" and not check.on for check in invocation.checks):
        return agent.nearest(call.event, Verdict("deny", message))
    return Verdict(notice=f"{message} Try `hook doctor`.")
