"""Continue CLI."""

from __future__ import annotations

import json
from collections.abc import Iterator

from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.events import Error, Event, Message
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.streams import Ending, Parser, Record


class ContinueOutput(Parser):
    """Only the answer: wrapped in an object, or as it is if the model wrote JSON."""

    def __init__(self) -> None:
        self._lines: list[str] = []

    def feed(self, line: str) -> list[Event]:
        self._lines.append(line)
        return []

    def finish(self, ending: Ending) -> Iterator[Event]:
        whole = "\n".join(self._lines).strip()
        records = map(Record.parse, self._lines)
        wrapped = [record for record in records if record["response"] and record["note"]]
        if wrapped:
            yield Message(wrapped[-1]["response"].text)
        elif Record.parse(whole).value is not None:
            yield Message(whole)
        elif not ending.exit_code:
            yield Error("it ended without an answer, as it does when a tool needs permission")
        for record in map(Record.parse, ending.stderr.splitlines()):
            if record["status"].text == "error":
                yield Error(record["message"].text)


class ContinueScript(Script):
    model = None
    write_tool = ("Write", "filepath", "content")
    shell_tool = ("Bash", "command")
    untried = {"mcp:user": "a scripted turn has a config of its own, in place of the user's"}

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        model = {"name": "scripted", "provider": "openai", "model": "scripted"}
        model |= {"apiBase": f"{url}/v1", "apiKey": "dummy"}
        config = {"name": "scripted", "version": "1.0.0", "schema": "v1", "models": [model]}
        plan.files["config.yaml"] = json.dumps(config)
        plan.add(f"--config={context.run_folder / 'config.yaml'}")


class Continue(Adapter):
    name = "continue"
    programs = ("cn",)
    verified = Verification("ran", "1.5.47", "2026-12-25", ("https://docs.continue.dev",))
    home_variables = ("CONTINUE_GLOBAL_DIR",)
    args = ("--format=json", "--print")
    transports = ("stdin", "argv")
    permissions = {
        # Its own --readonly still runs any shell command, and overrules --exclude.
        "read-only": tuple(f"--exclude={tool}" for tool in ("Bash", "Write", "Edit", "MultiEdit")),
        "full": ("--auto",),
    }
    parser = ContinueOutput
    interactive = ("--",)
    script = ContinueScript()


ADAPTER = Continue
