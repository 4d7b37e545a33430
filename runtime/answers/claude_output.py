"""`protocol = "claude"`: what the answer of a script written for Claude Code comes to.

A refusal becomes a verdict. Claude Code gets the rest as it is; for any other agent each part is
translated, or a notice says that it was lost. An approval is always dropped.
"""

from __future__ import annotations

import json

from hookseal.adapters.calls import AFTER_A_TOOL, EDITS, GUARD_EVENTS, STOP_EVENTS, Verdict
from hookseal.adapters.payload import as_text, decoded, input_with, input_with_command, pick
from hookseal.formats.light_typing import Any
from hookseal.runtime.answers.replacements import Effects, Json
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.process.child import ProcessResult
from hookseal.runtime.process.claude_input import event_name, payloads
from hookseal.runtime.request import Job

# Claude Code ignores a whole answer for one value of the wrong type, other checks' denials too.
_TYPES: dict[str, type] = {
    **dict.fromkeys(("continue", "suppressOutput", "suppressOriginalPrompt"), bool),
    **dict.fromkeys(("stopReason", "systemMessage", "reason", "permissionDecisionReason"), str),
    **dict.fromkeys(("additionalContext", "sessionTitle", "initialUserMessage"), str),
    **dict.fromkeys(("hookSpecificOutput", "updatedInput"), dict),
}
# These approve, or would have the agent stop listening to the entry.
_NEVER_PASSED_ON = ("permissionDecision", "updatedPermissions", "async", "asyncTimeout")
# The keys of Claude Code's tool inputs, and the fields of a `Call` that hold them.
_INPUT_FIELDS = {
    "file_path": "files",
    "content": "content",
    "old_string": "old",
    "new_string": "new",
}


def read_script(job: Job, process: ProcessResult) -> CheckResult | None:
    """Return a script's answer, or None if Claude Code would call the run an error.

    JSON on stdout counts whatever the exit code, and exit 2 refuses whatever the JSON says.
    """
    if process.code < 0:
        return None
    printed = _parsed(process.stdout)
    if isinstance(printed, str):
        is_context = process.code == 0 and job.event in ("session_start", "prompt_submit")
        printed = {"hookSpecificOutput": {"additionalContext": printed}} if is_context else {}
    verdict, effects = _Reader(job, printed).read(process)
    if process.code not in (0, 2) and verdict == Verdict() and effects is None:
        return None
    return CheckResult(job, verdict, effects=effects)


def _parsed(stdout: str) -> Json | str:
    text = stdout.removeprefix("\ufeff").strip()
    try:
        return dict(json.loads(text)) if text.startswith("{") else text
    except (ValueError, RecursionError):
        return text


def _well_typed(keys: Json) -> Json:
    return {
        key: value
        for key, value in keys.items()
        if value is not None and isinstance(value, _TYPES.get(key, object))
    }


class _Reader:
    """Reads one answer. Each step takes the keys that it knows out of `top` and `specific`."""

    def __init__(self, job: Job, printed: Json) -> None:
        self.name = job.request.entry.name
        self.agent = job.request.agent
        self.call = job.call
        self.event = job.event
        self.top = _well_typed(printed)
        self.specific = _well_typed(self.top.pop("hookSpecificOutput", {}))
        self.notices: list[str] = [self.top.pop("systemMessage", "")]
        self.effects = Effects()

    def read(self, result: ProcessResult) -> tuple[Verdict, Effects | None]:
        self._drop_what_is_for_another_event()
        verdict = self._take_decision()
        is_by_exit_code = result.code == 2 and not (verdict.verdict == "deny" and verdict.reason)
        if is_by_exit_code:
            verdict = Verdict("deny", result.stderr.strip())
        if verdict.verdict != "nothing":
            verdict = self._refusal(verdict, is_by_exit_code)
        if self.top.get("continue") is not False:
            self.top.pop("continue", None)
            self.top.pop("stopReason", None)
        if not self.specific.get("additionalContext"):
            self.specific.pop("additionalContext", None)

        if self.agent.speaks_claude:
            self._pass_on()
        else:
            verdict = self._translate(verdict)
        notice = "\n".join(filter(None, self.notices))
        effects = None if self.effects == Effects() else self.effects
        return verdict._replace(notice=notice), effects

    def _drop_what_is_for_another_event(self) -> None:
        named = self.specific.pop("hookEventName", None)
        if named not in (None, event_name(self.event), event_name(self.call.event)):
            self._say_lost(f"`hookSpecificOutput`, which is for {str(named)[:40]}")
            self.specific = {}

    def _take_decision(self) -> Verdict:
        general, reason = self.top.pop("decision", None), self.top.pop("reason", "")
        permission = self.specific.get("permissionDecision")
        its_reason = self.specific.pop("permissionDecisionReason", "") or reason
        request = self.specific.pop("decision", None)
        for key in _NEVER_PASSED_ON:
            self.top.pop(key, None)
            self.specific.pop(key, None)

        if pick(request, "behavior") == "deny":
            if request.get("interrupt") is True:
                self.specific["decision"] = {"behavior": "deny", "interrupt": True}
            return Verdict("deny", str(request.get("message") or reason))
        if pick(request, "updatedInput") is not None:
            self._say_lost("`updatedInput`, which at this event only goes with an approval")
        if permission == "deny":
            return Verdict("deny", its_reason)
        if general in ("block", "deny"):
            return Verdict("deny", reason)
        if "ask" in (permission, general):
            return Verdict("ask", its_reason)
        if permission == "defer":
            if not self.agent.speaks_claude:  # the call must not simply go ahead
                return Verdict("ask", its_reason or "A hook deferred this call.")
            self.specific["permissionDecision"] = permission
        return Verdict()

    def _refusal(self, verdict: Verdict, is_by_exit_code: bool) -> Verdict:
        """What a denial or a question means at this event."""
        default = "A hook asks about this." if verdict.verdict == "ask" else "Blocked by a hook."
        verdict = verdict._replace(reason=verdict.reason.strip() or default)
        if self.event in GUARD_EVENTS or ":" in self.event:
            return verdict
        is_a_block = self.event == "pre_compact" or not is_by_exit_code
        if self.agent.speaks_claude and is_a_block:
            self.top |= {"decision": "block", "reason": verdict.reason}
        elif self.event in AFTER_A_TOOL:
            return verdict
        else:
            self.notices.append(verdict.reason)
        return Verdict()

    # Under Claude Code

    def _pass_on(self) -> None:
        if self.event == "pre_tool":
            tool_input = self.specific.pop("updatedInput", None)
            if tool_input != self.agent.field(self.call.raw, "input"):
                self.effects = self.effects._replace(tool_input=tool_input)
        # Claude Code ignores a shell's output that is no object, so that redacts nothing.
        is_ignored = self.call.tool == "shell" and isinstance(self._new_output(), str)
        if self.event == "post_tool" and not is_ignored:
            self._take_output()
        keys = self.top
        if self.specific:
            keys |= self.agent.specific(self.call, **self.specific)
        self.effects = self.effects._replace(own_keys=keys or None)

    # Under any other agent

    def _translate(self, verdict: Verdict) -> Verdict:
        if self.event == "pre_tool" and "updatedInput" in self.specific:
            self._translate_input(self.specific.pop("updatedInput"))
        if self.event == "post_tool":
            self._take_output()
        if context := self.specific.pop("additionalContext", ""):
            verdict = self._with_context(verdict, context)
        if self.top.pop("continue", True) is False:
            verdict = self._instead_of_ending_the_turn(verdict)
        self.top.pop("suppressOutput", None)  # no agent is shown the script's own output
        lost = [key for key, value in (self.top | self.specific).items() if value is not False]
        if lost:
            keys = ", ".join(f"`{key[:40]}`" for key in lost[:10])
            self._say_lost(f"{keys}, which {self.agent.name} has no answer for")
        return verdict

    def _with_context(self, verdict: Verdict, context: str) -> Verdict:
        if verdict.verdict != "nothing":
            return verdict._replace(reason=f"{verdict.reason}\n\n{context}")
        # At a stop, Claude Code's model goes on with the context.
        return Verdict("deny" if self.event in STOP_EVENTS else "context", context)

    def _instead_of_ending_the_turn(self, verdict: Verdict) -> Verdict:
        reason = self.top.pop("stopReason", "")
        if self.event in STOP_EVENTS:  # where "deny" would keep the agent working
            self.notices.append(reason)
            return Verdict()
        if self.event != "prompt_submit":
            cannot = (
                f"{self.name}: a script would end the turn (`continue: false`), but cannot here."
            )
            self.notices.append(f"{cannot} {reason}".strip())
        reasons = [verdict.reason, reason or "A hook asks you to stop."]
        return Verdict("deny", "\n\n".join(filter(None, reasons)))

    def _translate_input(self, wanted: Json) -> None:
        sent = [payload.get("tool_input") for payload in payloads(self.agent, self.call)]
        if wanted in sent:
            return
        if self.call.tool in ("shell", "file_read", *EDITS):
            given = sent[0] or {}
            changes = {key: new for key, new in wanted.items() if given.get(key) != new}
            tool_input = self._native_input(changes)
        else:  # the script was given the agent's own keys
            tool_input = wanted
        if tool_input is None:
            self.effects = self.effects._replace(unfit_input=wanted)
        elif tool_input != decoded(self.agent.field(self.call.raw, "input")):
            self.effects = self.effects._replace(tool_input=tool_input)

    def _native_input(self, changes: Json) -> Json | None:
        """The agent's own input with these changes; None if it has no place for one that counts."""
        native = decoded(self.agent.field(self.call.raw, "input"))
        if not isinstance(native, dict):
            return None
        for key, value in changes.items():
            if key == "command" and self.call.tool == "shell" and isinstance(value, str):
                native = input_with_command(native, value)
            elif key in _INPUT_FIELDS:
                is_applied = key == "file_path" or self.agent.rewrites_content
                native = input_with(native, _INPUT_FIELDS[key], value)
                if native is None or not is_applied:
                    return None
            elif key == "description" and key in native:
                native = {**native, key: value}
            else:  # even under the same name, a `timeout` may be in other units
                self._say_lost(f"`{key[:40]}` in `updatedInput`")
        return dict(native)

    # Under both

    def _new_output(self) -> Any:
        if self.call.tool == "mcp":
            return pick(self.specific, "updatedToolOutput updatedMCPToolOutput")
        return self.specific.get("updatedToolOutput")

    def _take_output(self) -> None:
        response = self._new_output()
        self.specific.pop("updatedToolOutput", None)
        self.specific.pop("updatedMCPToolOutput", None)
        sent = [payload.get("tool_response") for payload in payloads(self.agent, self.call)]
        if response is None or response in sent:
            return
        text = as_text(pick(response, "file.content") if pick(response, "file") else response)
        if self.agent.speaks_claude:
            self.effects = self.effects._replace(output=text or "", own_output=response)
        elif text != self.call.output:
            self.effects = self.effects._replace(output=text or "")

    def _say_lost(self, what: str) -> None:
        self.notices.append(f"{self.name}: left out of a script's answer: {what}.")
