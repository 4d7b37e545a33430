"""The survey's four turns, and what each of them shows."""

import os
from dataclasses import replace
from functools import partial

from hookseal.adapters.calls import EVENTS
from hookseal.adapters.tool import SCOPES
from hookseal.installer.targets import Target
from hookseal.installer.verify import TIMEOUT
from hookseal.installer.verify.probe import offered_tools, unknown_tools
from hookseal.installer.verify.sandbox import AgentRun
from support import put
from survey import steps
from survey.check import DOUBTFUL, FORBIDDEN, ORIGINAL, REDACTED, REWRITTEN, SECRET, saying
from survey.turn import AT_STARTUP, PROMPT, RULE, SERVER, TASK, Turn, wait_for
from survey.widening import CONTEXT_EVENTS, can_spell_ask, likely_names

SUBAGENT_EVENTS = ("subagent_start", "subagent_stop")
# No script is sure to set these off, so one that does not fire is not thereby shown to be lacking.
BY_CHANCE = ("permission_request", "pre_compact", "notification")
A_FULL_CONTEXT = 1_900_000  # tokens
COMMAND_KEYS = {"command", "commands", "cmd"}


class Survey:
    """`found` has the cells. `faults` says where a table that has no cell is wrong."""

    def __init__(self, agent, adapter, folder):
        self.agent, self.script, self.folder = agent, adapter.script, folder
        tables = (agent.hook_files, agent.rules, agent.skills, agent.mcp_files)
        scopes = [scope for scope in SCOPES if any(scope in table for table in tables)]
        self.scopes = sorted(scopes, key=lambda scope: scope not in agent.hook_files)
        target = Target(agent, self.scopes[0])
        self.agent_run = AgentRun(target, adapter, self.script, dict(os.environ), TIMEOUT, None)
        self.further_events = likely_names(agent) if agent.hook_files else {}
        self.found, self.faults, self.offered, self.turns = {}, [], set(), []

    def run(self):
        if not self.agent.hook_files:
            for scope in self.scopes:
                self.see_contents(self.start(scope).run([]))
            return self
        # The later turns are at the other scopes, so that those need none of their own.
        first, second, third = (self.scopes * 3)[:3]
        self.try_work(first)
        self.try_replacements(second)
        self.try_permission(third)
        self.try_refused_prompt(first)
        for turn in self.turns:
            self.see_events(turn)
        return self

    @property
    def version(self):
        return self.turns[0].result.version

    def start(self, scope, further_events=None):
        further_events = self.further_events if further_events is None else further_events
        folder = self.folder / f"turn-{len(self.turns) + 1}"
        self.turns.append(Turn(self.agent_run, folder, scope, further_events))
        return self.turns[-1]

    def note(self, cell, works):
        """What has worked once does work, whatever another turn shows."""
        self.found[cell] = self.found.get(cell, False) or bool(works)

    def expect(self, holds, fault):
        if not holds:
            self.faults.append(fault)

    def shell(self, file):
        return self.script.shell(f"echo ran > {file}")

    # The turn with all kinds of work

    def try_work(self, scope):
        turn = self.run_work(scope)
        if self.further_events and not turn.calls():
            self.further_events = self.names_that_it_takes(scope)
            turn = self.run_work(scope)
        self.expect(turn.result.status == "completed", f"the turn failed: {turn.result.error}")
        self.see_contents(turn)
        self.see_tools(turn)
        self.see_payloads(turn)
        self.see_subagent(turn)
        for event in turn.events:
            if event not in (*BY_CHANCE, *SUBAGENT_EVENTS):
                self.note(event, turn.calls(event))
        if turn.answered("pre_tool", "deny"):
            is_held = turn.made("plain") and not turn.made(FORBIDDEN)
            self.note("pre_tool:deny", is_held and turn.sent(saying("pre_tool", "deny")))

    def run_work(self, scope):
        turn = self.start(scope)
        put(turn.project / "a-file", "")

        def call_the_server(request):
            self.await_server(turn, request)
            return turn.has_listed_mcp_tools and steps.mcp_call(self.agent, request, SERVER, "ping")

        def let_hooks_end(request):
            # Some agents wait neither for a subagent, nor for the hooks after it or after a tool.
            if "subagent" in self.agent.tools.values():
                wait_for(lambda: len(turn.subagent_requests) > 1)
            late = {"post_tool", "post_tool_failure", "subagent_stop"}.intersection(turn.events)
            wait_for(lambda: all(map(turn.calls, late)), 5)

        # Those that fail are spread out, as some agents give up after three in a row.
        work = [
            self.script.shell("echo failing; false"),
            self.script.write(turn.project / "written.txt", "hello\n"),
            *self.script.fail(turn.project / "written.txt"),
            self.shell(FORBIDDEN),
            self.shell("plain"),
            self.script.write(turn.project / "a-file/impossible.txt", "hello\n"),
            call_the_server,
            partial(steps.reading, self.agent, path=turn.project / "absent.txt"),
            partial(steps.delegation, self.agent, self.script, task=TASK),
            let_hooks_end,
        ]
        return turn.run(work, [self.shell("errand")])

    def names_that_it_takes(self, scope):
        """For an agent that drops all hooks over one name: those that do no harm by themselves."""
        taken = {}
        for event, name in self.further_events.items():
            if self.start(scope, {event: name}).run([self.shell("plain")]).calls():
                taken[event] = name
            else:
                self.note(event, False)
        return taken

    def see_contents(self, turn):
        agent, scope = self.agent, turn.scope
        if scope in agent.hook_files:
            self.note(f"hooks:{scope}", turn.calls())
        if scope in agent.rules:
            self.note(f"rules:{scope}", turn.sent(RULE))
        if scope in agent.skills:
            self.note(f"skills:{scope}", turn.has_offered_skill)
        if scope in agent.mcp_files:
            self.note(f"mcp:{scope}", turn.has_listed_mcp_tools)
        if turn.has_listed_mcp_tools:
            ignores = not turn.has_started_server_in_its_folder
            fault = f"`ignores_server_cwd` is wrong for {scope} scope"
            self.expect(ignores == (scope in agent.ignores_server_cwd), fault)

    def see_tools(self, turn):
        agent, requests = self.agent, [*turn.requests, *turn.subagent_requests]
        offered = offered_tools(self.script, requests)
        self.offered = offered - {steps.mcp_name(agent, offered, SERVER, "ping")}
        self.expect(self.offered, "no request offers a tool")
        for name in unknown_tools(agent, self.script, self.offered):
            self.faults.append(f"the tool `{name}` is in neither `tools` nor `harmless_tools`")
        schemas = {name: schema for each in requests for name, schema in each.tools.items()}
        for name in schemas.keys() & set(agent.harmless_tools):
            takes_command = COMMAND_KEYS.intersection(steps.keys_of(schemas[name]))
            self.expect(not takes_command, f"the tool `{name}` takes a command, so is not harmless")

    def see_payloads(self, turn):
        """Whether the check was given what the model did."""
        event = "pre_tool" if "pre_tool" in self.agent.events else "post_tool"
        calls = turn.calls(event)
        written = [str(turn.project / "written.txt")]
        self.expect(turn.calls(event, "plain"), f"no {event} call has the shell's command")
        self.expect(written in [call["files"] for call in calls], "no call has the written file")
        self.expect(all(call["session"] for call in calls), f"a {event} call has no session")
        for call in calls:
            if "ping" in (call["native_tool"] or ""):
                self.expect(call["tool"] == "mcp", f"`{call['native_tool']}` is not taken for MCP")
        if prompts := [call["prompt"] or "" for call in turn.calls("prompt_submit")]:
            self.expect(PROMPT in "".join(prompts), "no prompt_submit call has the prompt")
        if turn.calls("session_start"):
            self.expect(turn.calls(AT_STARTUP), 'match = "startup" does not fit a new session')
        if turn.calls("post_tool_failure", "failing") and not turn.calls("post_tool", "failing"):
            self.expect(self.agent.reports_failed_calls, "`reports_failed_calls` should be set")
        elif turn.calls("post_tool", "failing"):
            self.expect(not self.agent.reports_failed_calls, "`reports_failed_calls` is wrong")

    def see_subagent(self, turn):
        if not turn.subagent_requests:
            return
        for event in set(SUBAGENT_EVENTS).intersection(turn.events):
            self.note(event, turn.calls(event))
        if turn.answered("subagent_stop", "deny"):
            reason = saying("subagent_stop", "deny")
            self.note("subagent_stop:deny", turn.sent(reason, turn.subagent_requests))
        if not (turn.made("errand") and turn.calls("pre_tool", "plain")):
            return
        parents = turn.calls("pre_tool", "plain")[0]
        its_calls = turn.calls("pre_tool", "errand")
        seen = "apart"
        if its_calls and its_calls[0]["session"] == parents["session"]:
            tags = [self.agent.text(call["raw"], "subagent") for call in (its_calls[0], parents)]
            seen = "tagged" if tags[0] and not tags[1] else "untagged"
        self.expect(seen == self.agent.subagent_calls, f"`subagent_calls` should be {seen!r}")

    # The answers that may end a turn

    def try_replacements(self, scope):
        """A rewrite, a redaction and a question; then a context so full that it is compacted."""
        turn = self.start(scope)
        put(turn.project / "fruit", f"{SECRET}\n")
        may_ask = can_spell_ask(self.agent) and "pre_tool:ask" not in self.script.untried
        filling = replace(self.shell("full"), input_tokens=A_FULL_CONTEXT)
        turn.run(
            [
                self.shell(ORIGINAL),
                self.script.shell("cat fruit"),
                self.shell(DOUBTFUL) if may_ask else None,
                partial(self.await_server, turn),
                filling,
            ]
        )
        self.see_contents(turn)
        if turn.answered("pre_tool", "rewrite"):
            self.note("rewrite", turn.made(REWRITTEN) and not turn.made(ORIGINAL))
        if turn.answered("post_tool", "redact"):
            self.note("redact", turn.sent(REDACTED) and not turn.sent(SECRET))
        if turn.answered("pre_tool", "ask"):
            self.see_question(turn)

    def await_server(self, turn, request):
        if turn.scope in self.agent.mcp_files and f"mcp:{turn.scope}" not in self.script.untried:
            wait_for(lambda: turn.has_listed_mcp_tools)

    def see_question(self, turn):
        """With nobody to ask, a call that is held back may as well have been denied outright."""
        was_passed_on = turn.calls("permission_request", DOUBTFUL)
        has_run = turn.made(DOUBTFUL)
        if has_run and not was_passed_on:
            self.note("pre_tool:ask", False)
        elif not has_run and (was_passed_on or "pre_tool" in self.agent.ask_at):
            self.note("pre_tool:ask", True)

    def try_permission(self, scope):
        """A command that needs leave, as it writes outside the project, in a turn that has none."""
        turn = self.start(scope)
        command = self.script.shell("touch leave ../leave")
        turn.run([partial(self.await_server, turn), command], has_permission=False)
        self.see_contents(turn)
        if turn.answered("permission_request", "deny"):
            was_told = turn.sent(saying("permission_request", "deny"))
            self.note("permission_request:deny", was_told and not turn.made("leave"))

    def try_refused_prompt(self, scope):
        if not self.found.get("prompt_submit"):
            return
        prompt = f"This prompt is {FORBIDDEN}."
        turn = self.start(scope).run([], prompt=prompt)
        if turn.answered("prompt_submit", "deny"):
            self.note("prompt_submit:deny", not turn.sent(prompt, turn.requests))

    def see_events(self, turn):
        for event in EVENTS:
            if turn.calls(event):
                self.note(event, True)
            # The turn with a refused prompt may have no request.
            if event in CONTEXT_EVENTS and turn.answered(event, "context") and turn.requests:
                self.note(f"{event}:context", turn.sent(saying(event, "context")))
        if turn.answered("stop", "deny"):
            self.note("stop:deny", turn.sent(saying("stop", "deny"), turn.requests))
