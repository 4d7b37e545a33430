"""One entry's work for one call: which checks apply, to which files, and what comes of it."""

import os
import re

from hookseal.adapters.calls import EDITS, GUARD_EVENTS, STOP_EVENTS, Call, Verdict
from hookseal.adapters.folders import relative
from hookseal.runtime.runner import Runner, needs_files, select, snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from hookseal.adapters.protocol import HookProtocol
    from hookseal.runtime.arguments import Check, Invocation
    from hookseal.runtime.feedback import Feedback
    from hookseal.runtime.findings.baseline import Comparison
    from hookseal.runtime.session import Session

_AFTER = ("post_tool", "post_tool_failure", *STOP_EVENTS)


class Dispatch:
    """`kinds` are the tool kinds that the call may be."""

    def __init__(
        self,
        invocation: "Invocation",
        agent: "HookProtocol",
        call: Call,
        kinds: "Sequence[str]",
        env: "Mapping[str, str]",
    ) -> None:
        self.invocation = invocation
        self.agent = agent
        self.call = call
        self.kinds = kinds
        self.runner = Runner(agent, invocation.scope, env)
        self.event = agent.acts_like(call.event)
        self.checked: list[str] = []
        self.said: Feedback | None = None
        # Set by `decide` if the checks' findings were reported in an envelope.
        self.comparison: Comparison | None = None

    @property
    def feedback(self) -> "Feedback":
        """Made when a check first has something to say: a clean run never imports it."""
        if self.said is None:
            from hookseal.runtime.feedback import Feedback

            self.said = Feedback(self.invocation.name, self.call.project, self.agent.max_text)
        return self.said

    @property
    def session(self) -> "Session":
        from hookseal.runtime.session import Session

        entry, call = self.invocation, self.call
        # With no session from the agent we have our parent's pid, which may be a new shell's.
        key = call.project if call.session == str(os.getppid()) else call.session
        return Session(self.runner.env, entry.name, entry.agent, entry.scope, key)

    def decide(self) -> Verdict:
        """The entry's verdict, in the words that the agent has at this event."""
        event, ignored = self.call.event, self.agent.ignores(self.call)
        if ignored and (event != self.agent.delivers_at or event in STOP_EVENTS):
            return Verdict()
        checks, notes_now = self.invocation.checks, event == self.agent.notes_at
        own = [check for check in checks if not check.on or (check.on == event and not notes_now)]
        for check in () if ignored else own:
            denied = self.said and self.said.denies and self.event in GUARD_EVENTS
            if not denied and self._applies(check):
                self._run(check, self.call, self.event)
        carried = [check for check in checks if check not in own and check.on == "post_tool"]
        owed = self._carry(carried) if carried and self.agent.delivers_at else False
        verdict = Verdict()
        if self.said:
            verdict, self.comparison = self.said.conclude(self.checked)
        if self.event in STOP_EVENTS:
            verdict = self._at_stop(verdict, owed, carried)
        return self.agent.nearest(event, verdict)

    def _applies(self, check: "Check") -> bool:
        wanted = check.kinds(check.on or self.call.event)
        if wanted and not set(wanted) & set(self.kinds):
            return False
        if not check.match:
            return True
        names = [self.call.native_tool or self.agent.text(self.call.raw, "source") or ""]
        if check.protocol == "claude" and self.call.tool:
            from hookseal.runtime.claude_scripts import tool_name

            names.append(tool_name(self.call))
        return any(re.search(check.match, name) for name in names)

    def _changed(self) -> list[str]:
        from hookseal.runtime.worktree import changed_files

        return changed_files(self.call.project, self.runner.environment(self.call.project))

    def _run(self, check: "Check", call: Call, event: str) -> None:
        after = event in _AFTER
        about_files = needs_files(check) or (after and call.tool in EDITS)
        files = list(call.files if call.tool else ())
        if after and about_files:
            files = list(filter(os.path.isfile, files or self._changed()))
        chosen = select(check, files, call.project)
        if not chosen and (needs_files(check) or files or (about_files and call.files)):
            return
        names = [relative(file, call.project) for file in chosen]
        before = snapshot(chosen) if event == "post_tool" and call.tool != "file_read" else {}
        for result in self.runner.results(check, call._replace(files=tuple(chosen))):
            if result.code or result.failure or result.stdout or result.stderr:
                self.feedback.add(check, result, event, names)
        self.checked += names
        now = snapshot(before)
        if changed := [relative(f, call.project) for f in before if now.get(f) != before[f]]:
            self.feedback.rewrote(check, changed)

    def _carry(self, checks: "list[Check]") -> bool:
        """Check earlier edits now, and note this one, as the agent needs. True if there is news."""
        agent, call, count = self.agent, self.call, self._said_count()
        if call.event == agent.delivers_at:
            files = (*self.session.take_noted(), *(() if call.tool else call.files))
            edit = call._replace(event="post_tool", tool="file_edit", files=files, output=None)
            for check in checks if files else ():
                self._run(check, edit, "post_tool")
        if call.event == agent.notes_at and not agent.ignores(call):
            applies = call.tool and any(map(self._applies, checks))
            if applies and not (self.said and self.said.denies):
                self.session.note(call.files or (self._changed() if call.event in _AFTER else ()))
        return self._said_count() > count

    def _said_count(self) -> int:
        return self.said.news if self.said else 0

    def _at_stop(self, verdict: Verdict, owed: bool, carried: "list[Check]") -> Verdict:
        """Hold a stop for feedback that could not be given earlier, or for the gate; but never
        without end."""
        if owed and verdict.reason:
            verdict = verdict._replace(verdict="deny")
        if self.invocation.gate:
            verdict = self._gated(verdict, carried)
        repeated = self.agent.field(self.call.raw, "repeated")
        if verdict.verdict not in ("ask", "deny"):
            self.session.passed(self.event, repeated)
        elif not (
            (owed and self.agent.blocks_once) or self.session.may_block(self.event, repeated)
        ):
            name = self.invocation.name
            return Verdict(notice=f"{name} still objects, but has held this turn often enough.")
        return verdict

    def _gated(self, verdict: Verdict, checks: "list[Check]") -> Verdict:
        from hookseal.runtime.gate import with_gate

        name, is_envelope = self.invocation.name, self.comparison is not None
        return with_gate(verdict, name, self.runner, checks, self.call, is_envelope=is_envelope)
