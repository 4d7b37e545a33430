"""Hermes Agent."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.events import Error, Event, Message, SessionStarted
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.streams import Ending, Parser
from hookseal.formats.escapes import without_escapes

_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")


class HermesOutput(Parser):
    """Prose: warnings and a diff of each edit, then the answer, or the error in its place."""

    def __init__(self) -> None:
        self._answer: list[str] = []
        self._in_diff = False
        # A context line counts once for each side of the hunk.
        self._hunk_left = 0

    def feed(self, line: str) -> Iterator[Event]:
        line = without_escapes(line)
        if line.startswith("  ⚠"):
            yield Error(line.strip(" ⚠"), fatal=False)
        elif line.startswith("  ┊"):
            self._answer.clear()
            self._in_diff, self._hunk_left = True, 0
        elif not (self._in_diff and self._continues_diff(line)):
            self._in_diff = False
            self._answer.append(line)

    def _continues_diff(self, line: str) -> bool:
        if hunk := _HUNK.match(line):
            self._hunk_left = int(hunk[1] or 1) + int(hunk[2] or 1)
        elif self._hunk_left > 0 and line.startswith((" ", "+", "-")):
            self._hunk_left -= 2 if line.startswith(" ") else 1
        elif line.startswith("… omitted"):
            self._hunk_left = 0
        else:
            return line.startswith(("a/", "/dev/null")) and " → " in line
        return True

    def finish(self, ending: Ending) -> Iterator[Event]:
        if session := re.search(r"^session_id: (\S+)", ending.stderr, re.MULTILINE):
            yield SessionStarted(session[1])
        if answer := "\n".join(self._answer).strip():
            yield Error(answer) if ending.exit_code else Message(answer)


class HermesScript(Script):
    write_tool = ("write_file", "path", "content")
    shell_tool = ("terminal", "command")
    untried = {"mcp:user": "the pinned package lacks its `mcp` extra"}

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        plan.add("--provider=custom")
        plan.env |= {
            "CUSTOM_BASE_URL": f"{url}/v1",
            "OPENAI_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": "dummy",
            # Otherwise each new home downloads this scanner.
            "TIRITH_ENABLED": "false",
        }


class Hermes(Adapter):
    name = "hermes"
    programs = ("hermes",)
    verified = Verification(
        "ran", "0.19.0", "2026-12-25", ("https://github.com/NousResearch/hermes-agent",)
    )
    help_args = ("chat", "--help")
    home_variables = ("HERMES_HOME",)
    # Not --oneshot, whose output is cleaner: it approves every command and every hook.
    args = ("chat", "--quiet")
    transports = ("argv", "file")
    prompt_flag = "--query"
    flags = {"model": "--model", "resume": "--resume"}
    permissions = {"full": ("--yolo",)}
    parser = HermesOutput
    script = HermesScript()


ADAPTER = Hermes
