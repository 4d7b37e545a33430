"""Aider."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.events import Error, Event, Message, ToolCall, ToolResult, Usage
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.streams import Ending, Parser
from hookseal.adapters.headless.wire import Request, Say, Step
from hookseal.formats.errors import HooksealError

_TOKENS = re.compile(r"Tokens: (\d+(?:\.\d+)?k?) sent,(?:.*,)? (\d+(?:\.\d+)?k?) received\.")
_MODEL_ERROR = re.compile(r"litellm\.\w+(Error|Timeout)?: ")
_KEY_VARIABLES = {
    "anthropic": "ANTHROPIC_API_KEY",
    "deepseek": "DEEPSEEK_API_KEY",
    "gemini": "GEMINI_API_KEY",
    "openai": "OPENAI_API_KEY",
    "openrouter": "OPENROUTER_API_KEY",
}


class AiderOutput(Parser):
    """Prose. A line of token counts ends each reply, and a model error still exits 0."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._replies = 0
        self._edits = 0
        self._error = ""

    def feed(self, line: str) -> Iterator[Event]:
        if tokens := _TOKENS.match(line):
            # Aider's own notes, such as lint output, end at two empty lines before the next reply.
            text = "\n".join(self._lines)
            reply = (text.rpartition("\n\n\n")[2] if self._replies else text).strip()
            self._lines, self._error, self._replies = [], "", self._replies + 1
            yield Message(reply)
            yield Usage(_count(tokens[1]), _count(tokens[2]))
        elif line.startswith("Applied edit to "):
            self._edits += 1
            call_id = f"edit_{self._edits}"
            self._lines.clear()
            yield ToolCall(call_id, "edit", {"path": line.removeprefix("Applied edit to ")})
            yield ToolResult(call_id, line)
        elif _MODEL_ERROR.match(line):
            self._error = line  # it retries some, so this is fatal only if no reply follows
        elif line.startswith(("Repo-map: ", "Added ")) and not self._replies:
            self._lines.clear()  # the start-up banner
        else:
            self._lines.append(line)

    def finish(self, ending: Ending) -> Iterator[Event]:
        if self._error:
            yield Error(self._error)
        elif not self._replies and not ending.exit_code:
            yield Error("\n".join(["the model gave no reply", *self._lines[-5:]]).strip())


def _count(rounded: str) -> int:
    if rounded.endswith("k"):
        return round(float(rounded.removesuffix("k")) * 1000)
    return round(float(rounded))


class AiderScript(Script):
    model = "openai/scripted"
    permission = "edit"

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        plan.add("--edit-format=diff", "--map-tokens=0")
        plan.env |= {
            "OPENAI_API_BASE": f"{url}/v1",
            "OPENAI_API_KEY": "dummy",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }

    def write(self, path: Path, content: str) -> Step:
        return Say(f"{path}\n```\n<<<<<<< SEARCH\n=======\n{content}>>>>>>> REPLACE\n```\n")

    def is_side_request(self, request: Request) -> bool:
        return False  # it never offers tools, and with commits off it asks for nothing else


class Aider(Adapter):
    name = "aider"
    programs = ("aider",)
    verified = Verification("ran", "0.86.2", "2026-12-25", ("https://aider.chat/docs/",))
    # Every question gets a yes, so those that would open a browser or fetch a page are turned off.
    args = (
        "--yes-always",
        "--no-pretty",
        "--no-fancy-input",
        "--no-check-update",
        "--no-analytics",
        "--no-gitignore",
        "--no-auto-commits",
        "--no-detect-urls",
        "--no-show-model-warnings",
        "--no-show-release-notes",
    )
    transports = ("file", "argv")
    prompt_flag = "--message"
    flags = {"model": "--model", "effort": "--reasoning-effort"}
    options = ("api_key",)
    efforts = ("low", "medium", "high")
    permissions = {"read-only": ("--dry-run",), "edit": ()}
    parser = AiderOutput
    script = AiderScript()

    def plan(self, context: Context) -> Plan:
        plan = super().plan(context)
        plan.add(f"--input-history-file={context.run_folder / 'input.history'}")
        plan.add(f"--chat-history-file={context.run_folder / 'chat.history.md'}")
        plan.env["COLUMNS"] = "10000"  # or it wraps its messages, errors included
        if context.effort:
            plan.add("--no-check-model-accepts-settings")  # or it drops the effort
        if context.api_key:
            variable = _KEY_VARIABLES.get((context.model or "").partition("/")[0])
            if variable is None:
                raise HooksealError(
                    "aider takes an API key only for a named provider",
                    f"give the model as PROVIDER/MODEL, with one of {', '.join(_KEY_VARIABLES)}",
                )
            plan.env[variable] = context.api_key
        return plan

    def carry_prompt(self, plan: Plan, context: Context) -> None:
        if context.transport == "file":
            plan.files["prompt.md"] = context.prompt
            plan.add(f"--message-file={context.run_folder / 'prompt.md'}")
        else:
            super().carry_prompt(plan, context)


ADAPTER = Aider
