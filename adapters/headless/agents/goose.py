"""goose."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.events import Error, Event, Message, ToolCall, ToolResult, Usage
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.streams import Ending, JsonLines, Record

# The session's id is only in the banner, beside the drawing of a goose.
_BANNER = r"\s*\\____\)\s+(\S+) · "


class GooseStream(JsonLines):
    """A message comes in pieces that share its id.

    goose exits with 0 after a model error, which it tells in a message of its own making.
    """

    def __init__(self) -> None:
        self._id = ""
        self._text = ""
        self._is_from_the_model = False

    def feed(self, line: str) -> Iterable[Event]:
        if banner := re.match(_BANNER, line):
            return self.session(Record(banner[1]))
        return super().feed(line)

    def read(self, record: Record) -> Iterator[Event]:
        match record["type"].text:
            case "message":
                yield from self._message(record["message"])
            case "error":
                yield Error(record["error"].prose)
            case "complete":
                yield from self._end_text(is_last=True)
                yield Usage(
                    record["input_tokens"].count,
                    record["output_tokens"].count,
                    record["cache_read_input_tokens"].count,
                    cumulative=True,
                )

    def finish(self, ending: Ending) -> Iterator[Event]:
        return self._end_text()

    def _message(self, message: Record) -> Iterator[Event]:
        if message["id"].text != self._id:
            yield from self._end_text()
            self._id, self._is_from_the_model = message["id"].text, False
        self._is_from_the_model |= bool(message["metadata"]["inference"])
        for part in message["content"]:
            match part["type"].text:
                case "text" if message["role"].text == "assistant":
                    self._text += part["text"].text
                case "toolRequest":
                    yield from self._end_text()
                    call = part["toolCall"]["value"]
                    yield ToolCall(part["id"].text, call["name"].text, call["arguments"].value)
                case "toolResponse":
                    yield _tool_result(part["id"].text, part["toolResult"])

    def _end_text(self, is_last: bool = False) -> Iterator[Event]:
        text, self._text = self._text, ""
        if text and is_last and not self._is_from_the_model:
            yield Error(text.partition("\n")[0])
        elif text:
            yield Message(text)


def _tool_result(call_id: str, result: Record) -> ToolResult:
    if result["status"].text == "error":
        return ToolResult(call_id, result["error"].prose, is_error=True)
    return ToolResult(call_id, result["value"]["content"].prose, bool(result["value"]["isError"]))


class GooseScript(Script):
    write_tool = ("write", "path", "content")
    shell_tool = ("shell", "command")

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        plan.env |= {
            "GOOSE_PROVIDER": "openai",
            "OPENAI_HOST": url,
            "OPENAI_API_KEY": "dummy",
            "GOOSE_DISABLE_KEYRING": "1",
            "GOOSE_TELEMETRY_ENABLED": "false",
        }


class Goose(Adapter):
    name = "goose"
    programs = ("goose",)
    verified = Verification("ran", "1.52.0", "2026-12-25", ("https://github.com/aaif-goose/goose",))
    help_args = ("run", "--help")
    home_variables = ("GOOSE_PATH_ROOT",)
    args = ("run", "--output-format=stream-json")
    transports = ("stdin", "argv")
    prompt_flag = "--text"
    flags = {"model": "--model", "resume": "--session-id"}
    # Its other modes need a terminal to ask in, or have no tools at all.
    permissions = {"full": ()}
    parser = GooseStream
    interactive = ("run", "--interactive", "--text")
    script = GooseScript()

    def plan(self, context: Context) -> Plan:
        plan = super().plan(context)
        if context.transport == "stdin":
            plan.add("--instructions=-")
        if context.resume:
            plan.add("--resume")
        if context.permission:
            plan.env["GOOSE_MODE"] = "auto"
        return plan


ADAPTER = Goose
