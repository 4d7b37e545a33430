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


class JsPluginAgent(Agent):
    # The file in `shims/` that ties the agent's callbacks to `run`, which is in `run.js`.
    template: str
    closed_events = True
    seals_commands = False
    takes_native = False

    def hook_sites(self, view: "View") -> list[Placement]:
        return [File(file, "") for file in view.matching(self.hook_files[view.scope])]

    def hook_placements(self, view: "View", launches: "list[HookCommand]") -> list[Placement]:
        table = {
            self.native_event(launch.event): {"argv": launch.argv, "seconds": launch.timeout}
            for launch in launches
        }
        rows = "".join(f"  {json.dumps(key)}: {json.dumps(row)},\n" for key, row in table.items())
        text = _shim("run.js").replace(f"{_TABLE}{{}}", f"{_TABLE}{{\n{rows[:-2]}\n}}")
        # Prettier would reformat it, which is an edit as far as the seal can tell.
        statement = r"(?m)^(?=import |const |function |async function |export )"
        text = re.sub(statement, "// prettier-ignore\n", f"{text}\n{_shim(self.template)}")
        return [File(view.path(self.hook_files[view.scope]), text).but(slot="hooks")]

    def commands_in(self, value: "Any") -> list[str]:
        import shlex

        try:
            table = json.JSONDecoder().raw_decode(value.partition(_TABLE)[2])[0]
            return [shlex.join(row["argv"]) for row in table.values()]
        except (ValueError, TypeError, KeyError, AttributeError):
            return []

    def answer(self, call: "Call", verdict: Verdict) -> "Json | None":
        return None if verdict == Verdict() else verdict_as_json(verdict)


def _shim(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), "shims", name), encoding="utf-8") as file:
        return file.read()
