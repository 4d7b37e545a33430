"""Agents whose hooks are a JavaScript plugin, which we generate to start the hook process."""

from __future__ import annotations

import json
import os
import re
from itertools import pairwise

from hookseal.adapters.agent import Agent
from hookseal.adapters.calls import STOP_EVENTS, VERDICTS, Call, Verdict, verdict_as_json
from hookseal.adapters.hook_command import HookCommand
from hookseal.adapters.protocol import Json
from hookseal.formats.light_typing import TYPE_CHECKING, Any
from hookseal.formats.placements import File, Placement

if TYPE_CHECKING:
    from hookseal.adapters.disk import View

_TABLE = "const HOOKS = "
_STATEMENT_START = r"(?m)^(?=import |const |function |async function |export )"
_REFUSAL = (
    "The {name} guard could not run, so this is denied: {launcher} is missing or failed. Ask the"
    " user to install hookseal, so that hookseal-run is on PATH, or to run `hook doctor`."
)


class JsPluginAgent(Agent):
    """An agent whose hooks are one generated file, with a table of the command for each event."""

    # The file in `shims/` that connects the agent's callbacks to `run`, which is in `run.js`.
    template: str
    closed_events = True
    seals_commands = False
    takes_native = False
    chains_hooks = True
    encodes_output = False

    def hook_sites(self, view: View) -> list[Placement]:
        return [File(file, "") for file in view.matching(self.hook_files[view.scope])]

    def hook_placements(self, view: View, commands: list[HookCommand]) -> list[Placement]:
        runner = _shim("run.js").replace(_TABLE + "{}", _TABLE + self._table(view.name, commands))
        text = f"{runner}\n{_shim(self.template)}"
        # Prettier would reformat it, which is an edit as far as the seal can tell.
        text = re.sub(_STATEMENT_START, "// prettier-ignore\n", text)
        return [File(view.path(self.hook_files[view.scope]), text).but(slot="hooks")]

    def _table(self, name: str, commands: list[HookCommand]) -> str:
        """Return a JSON object with a line for each native event."""
        table = {self.native_event(each.event): self._row(name, each) for each in commands}
        rows = [f"  {json.dumps(event)}: {json.dumps(row)}" for event, row in table.items()]
        return "{\n" + ",\n".join(rows) + "\n}"

    def _row(self, name: str, command: HookCommand) -> Json:
        row: Json = {"argv": command.argv, "seconds": command.timeout}
        event = command.event
        # Never at a stop, where a launcher that stays missing would be a loop.
        if event in self.deny_at and event not in STOP_EVENTS and _denies_on_error(command.argv):
            row["refusal"] = _REFUSAL.format(name=name, launcher=os.path.basename(command.argv[0]))
            row["spares"] = self._tools_outside(command.kinds)
        return row

    def _tools_outside(self, kinds: tuple[str, ...]) -> list[str]:
        """Return the native tools that an entry for these kinds is surely not for."""
        if not kinds:
            return []
        return [tool for tool, its in self.tools.items() if set(kinds).isdisjoint(its.split())]

    def commands_in(self, value: Any) -> list[str]:
        import shlex

        try:
            _, _, from_table_on = value.partition(_TABLE)
            table, _ = json.JSONDecoder().raw_decode(from_table_on)
            return [shlex.join(row["argv"]) for row in table.values()]
        except (ValueError, TypeError, KeyError, AttributeError):
            return []

    def answer(self, call: Call, verdict: Verdict) -> Json | None:
        assert verdict.verdict in VERDICTS, verdict  # the plugin would pass over any other word
        return None if verdict == Verdict() else verdict_as_json(verdict)

    def rewrite(self, call: Call, tool_input: Json) -> Json:
        return {"verdict": "rewrite", "input": tool_input}

    def redact(self, call: Call, text: str) -> Json:
        return {"verdict": "redact", "output": text}


def _denies_on_error(argv: tuple[str, ...]) -> bool:
    """Return whether a check has `--on-error deny` among its options, which end at its `--`."""
    is_option = True
    for word, following in pairwise(argv):
        if word in ("--", "--then"):
            is_option = word == "--then"
        elif is_option and (word, following) == ("--on-error", "deny"):
            return True
    return False


def _shim(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), "shims", name), encoding="utf-8") as file:
        return file.read()
