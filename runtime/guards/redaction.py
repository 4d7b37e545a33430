"""The key `redact`, and what is done where an agent cannot replace an output.

Claude Code cannot replace that of a failed command, and keeps it in the session. So the turn is
ended before the output is sent, and the session takes no further prompt.
"""

from __future__ import annotations

import json
import os
import re

from hookseal.adapters.calls import AFTER_A_TOOL, EDITS, Verdict
from hookseal.adapters.folders import state_folder
from hookseal.formats.light_typing import TYPE_CHECKING
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.arguments import Check
from hookseal.runtime.guards.time_limit import within_time
from hookseal.runtime.request import Job, Request
from hookseal.runtime.session import state as run_state

if TYPE_CHECKING:
    from hookseal.runtime.answers.replacements import Effects

_MARK = "[redacted]"


def with_output_to_redact(check: Check, request: Request) -> Request | None:
    """Return the request with the text that a redaction is to go through; None if there is none."""
    agent, call = request.agent, request.call
    if call.event == "prompt_submit":
        # What a command prints in the background comes as a prompt that no person typed.
        if not agent.is_notification(call):
            return None
        as_output = call._replace(tool="shell", output=call.prompt)
        return request._replace(call=as_output, kinds=["shell"])
    # An edit's result may hold the whole file, of which the model gets none.
    is_unseen = call.tool in EDITS and not agent.can_redact(call) and not check.tools
    return request if request.event in AFTER_A_TOOL and call.output and not is_unseen else None


def redact_patterns(job: Job) -> CheckResult:
    """Return the result of replacing each match of the check's patterns. Raises TimeoutError."""
    call, agent = job.call, job.request.agent
    output = original = call.output or ""
    # No turn should end over a text that the model wrote itself.
    own_words = "" if agent.can_redact(call) else json.dumps(agent.field(call.raw, "input"))

    def replacement(match: re.Match[str]) -> str:
        return match[0] if match[0] in own_words else _MARK

    for pattern in job.check.redact:
        output = within_time(len(output), re.sub, pattern, replacement, output)
    if output == original:
        return CheckResult(job)
    from hookseal.runtime.answers.replacements import Effects

    return CheckResult(job, effects=Effects(output=output))


def contained(
    request: Request, verdict: Verdict, effects: Effects | None
) -> tuple[Verdict, Effects | None]:
    """Return an entry's answer, changed so that no output which should be redacted is sent."""
    agent, call, name = request.agent, request.call, request.entry.name
    if not agent.ends_turn_at:
        return verdict, effects
    is_redacted = effects is not None and effects.output is not None
    if request.event in AFTER_A_TOOL:
        is_unreplaced = is_redacted and not agent.can_redact(call)
        is_noted = is_unreplaced and run_state.write(_note_path(request), "")
        return (Verdict(notice=verdict.notice), None) if is_noted else (verdict, effects)
    if os.path.exists(_note_path(request)):
        reason = (
            f"{name}: a tool's output holds text to redact, which {agent.title} cannot replace."
            " It has not been sent, but this session would send it. Start a new one with /clear."
            f" To go on here all the same, type `hook pause --name {name}` in a terminal."
        )
        return Verdict("deny", reason), None
    if is_redacted:
        reason = f"{name}: a background command's output holds text to redact, and is left out."
        return Verdict("deny", reason), None
    return verdict, effects


def _note_path(request: Request) -> str:
    """Return the file which says that this session, or this subagent, holds such an output."""
    agent, call = request.agent, request.call
    key = run_state.short_key(f"{call.session} {agent.text(call.raw, 'subagent')}")
    name = f"{request.entry.name}.{agent.name}.{key}"
    return os.path.join(state_folder(request.env), "unredacted", name)
