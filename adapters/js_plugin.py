"""Agents whose hooks are a JavaScript plugin, which we generate to start the hook process."""

import json
import os
import re

from hookseal.adapters.agent import Agent
from hookseal.adapters.calls import Verdict, verdict_as_json
from hookseal.formats.placements import File, Placement

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from hookseal.adapters.calls import Call
    from hookseal.adapters.disk import View
    from hookseal.adapters.hook_command import HookCommand
    from hookseal.adapters.protocol import Json

_TABLE = "const HOOKS = "
_STATEMENT_START = r"(?m)^(?=import |const |function |async function |export )"


class JsPluginAgent(Agent):
    """An agent whose hooks are one generated file, with a table of the command for each event."""

    # The file in `shims/` that ties the agent's callbacks to `run`, which is in `run.js`.
    template: str
    closed_events = True
    seals_commands = False
    takes_native = False

    def hook_sites(self, view: "View") -> list[Placement]:
        return [File(file, "") for file in view.matching(self.hook_files[view.scope])]

    def hook_placements(self, view: "View", commands: "list[HookCommand]") -> list[Placement]:
        runner = _shim("run.js").replace(_TABLE + "{}", _TABLE + self._table(commands))
        text = f"{runner}\n{_shim(self.template)}"
        # Prettier would reformat it, which is an edit as far as the seal can tell.
        text = re.sub(_STATEMENT_START, "// prettier-ignore\n", text)
        return [File(view.path(self.hook_files[view.scope]), text).but(slot="hooks")]

    def _table(self, commands: "list[HookCommand]") -> str:
        """A JSON object with a line for each native event."""
        table = {
            self.native_event(command.event): {"argv": command.argv, "seconds": command.timeout}
            for command in commands
        }
        rows = [f"  {json.dumps(event)}: {json.dumps(row)}" for event, row in table.items()]
        return "{\n" + ",\n".join(rows) + "\n}"

    def commands_in(self, value: "Any") -> list[str]:
        import shlex

        try:
            _, _, from_table_on = value.partition(_TABLE)
            table, _ = json.JSONDecoder().raw_decode(from_table_on)
            return [shlex.join(row["argv"]) for row in table.values()]
        except (ValueError, TypeError, KeyError, AttributeError):
            return []

    def answer(self, call: "Call", verdict: Verdict) -> "Json | None":
        return None if verdict == Verdict() else verdict_as_json(verdict)


def _shim(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), "shims", name), encoding="utf-8") as file:
        return file.read()
