"""One entry's work for one call: which checks apply, to which files, and what comes of it.

Some agents pass nothing on to the model after an edit. For those, feedback is deferred: the checks
on edits are moved to two other entries. At the event `notes_at` the edited files are only noted in
the session, and at `delivers_at`, often the stop, the checks run on all the noted files.
"""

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
    """Runs an entry's checks for one call. `kinds` are the tool kinds that the call may be."""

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
        self._feedback: Feedback | None = None
        # Set by `decide` if the checks' findings were reported in an envelope.
        self.comparison: Comparison | None = None

    @property
    def feedback(self) -> "Feedback":
        """Made when a check first has something to say: a clean run never imports it."""
        if self._feedback is None:
            from hookseal.runtime.feedback import Feedback

            self._feedback = Feedback(self.invocation.name, self.call.project, self.agent.max_text)
        return self._feedback

    @property
    def a_check_failed(self) -> bool:
        return self._feedback is not None and self._feedback.failed

    @property
    def _a_check_denied(self) -> bool:
        return self._feedback is not None and self._feedback.denies

    @property
    def session(self) -> "Session":
        from hookseal.runtime.session import Session

        entry, call = self.invocation, self.call
        # With no session from the agent we have our parent's pid, which may be a new shell's.
        key = call.project if call.session == str(os.getppid()) else call.session
        return Session(self.runner.env, entry.name, entry.agent, entry.scope, key)

    def decide(self) -> Verdict:
        """Run the checks, and give the verdict that the agent can act on at this event."""
        agent, event = self.agent, self.call.event
        is_ignored = agent.ignores(self.call)
        # An event that is not really one still serves to deliver, but never to hold a stop.
        if is_ignored and (event != agent.delivers_at or event in STOP_EVENTS):
            return Verdict()

        own_checks, moved_checks = self._own_and_moved_checks()
        if not is_ignored:
            self._run_own(own_checks)
        has_deferred_news = False
        if moved_checks and event == agent.delivers_at:
            has_deferred_news = self._check_noted_files(moved_checks)
        if moved_checks and event == agent.notes_at and not is_ignored:
            self._note_edited_files(moved_checks)

        verdict = Verdict()
        if self._feedback is not None:
            verdict, self.comparison = self._feedback.conclude(self.checked)
        if self.event in STOP_EVENTS:
            verdict = self._at_stop(verdict, has_deferred_news, moved_checks)
        return agent.nearest(event, verdict)

    def _own_and_moved_checks(self) -> "tuple[list[Check], list[Check]]":
        """Those that run at this event, and those on edits that are deferred or gated here."""
        event = self.call.event
        own, moved = [], []
        for check in self.invocation.checks:
            if not check.on or (check.on == event and event != self.agent.notes_at):
                own.append(check)
            elif check.on == "post_tool":
                moved.append(check)
        return own, moved

    def _run_own(self, checks: "list[Check]") -> None:
        for check in checks:
            if self._a_check_denied and self.event in GUARD_EVENTS:
                return
            if self._applies(check):
                self._run(check, self.call, self.event)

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
        chosen = self._files_for(check, call, event)
        if chosen is None:
            return
        names = [relative(file, call.project) for file in chosen]
        may_rewrite = event == "post_tool" and call.tool != "file_read"
        before = snapshot(chosen if may_rewrite else ())

        for result in self.runner.results(check, call._replace(files=tuple(chosen))):
            if result.code or result.failure or result.stdout or result.stderr:
                self.feedback.add(check, result, event, names)
        self.checked += names

        after = snapshot(before)
        rewritten = [file for file in before if after.get(file) != before[file]]
        if rewritten:
            self.feedback.add_rewrite(check, [relative(file, call.project) for file in rewritten])

    def _files_for(self, check: "Check", call: Call, event: str) -> list[str] | None:
        """The files to run a check on, which may be none; None if it is not to run."""
        files = list(call.files) if call.tool else []
        is_about_files = needs_files(check) or (event in _AFTER and call.tool in EDITS)
        if event in _AFTER and is_about_files:
            files = [file for file in files or self._changed() if os.path.isfile(file)]
        chosen = select(check, files, call.project)
        had_files = bool(files) or (is_about_files and bool(call.files))
        if not chosen and (needs_files(check) or had_files):
            return None
        return chosen

    # Deferred feedback

    def _note_edited_files(self, checks: "list[Check]") -> None:
        call = self.call
        if not call.tool or self._a_check_denied or not any(map(self._applies, checks)):
            return
        if call.files:
            self.session.note(call.files)
        elif call.event in _AFTER:
            self.session.note(self._changed())

    def _check_noted_files(self, checks: "list[Check]") -> bool:
        """Whether that gave the model anything to act on."""
        files = self.session.take_noted()
        if not self.call.tool:  # a stop's payload may list the files itself
            files += self.call.files
        if not files:
            return False
        earlier_answers = len(self._feedback.answers) if self._feedback else 0
        edit = self.call._replace(
            event="post_tool", tool="file_edit", files=tuple(files), output=None
        )
        for check in checks:
            self._run(check, edit, "post_tool")
        return self._feedback is not None and self._feedback.has_news_since(earlier_answers)

    # Stops

    def _at_stop(self, verdict: Verdict, has_deferred_news: bool, moved: "list[Check]") -> Verdict:
        """Hold a stop for deferred feedback, or for the gate; but never without end."""
        name = self.invocation.name
        if has_deferred_news and verdict.reason:
            verdict = verdict._replace(verdict="deny")
        if self.invocation.gate:
            from hookseal.runtime.gate import with_gate

            is_envelope = self.comparison is not None
            verdict = with_gate(
                verdict, name, self.runner, moved, self.call, is_envelope=is_envelope
            )

        repeated = self.agent.field(self.call.raw, "repeated")
        if verdict.verdict not in ("ask", "deny"):
            self.session.passed(self.event, repeated)
            return verdict
        if has_deferred_news and self.agent.blocks_once:  # the agent itself ends the loop
            return verdict
        if self.session.may_block(self.event, repeated):
            return verdict
        return Verdict(notice=f"{name} still objects, but has held this turn often enough.")
