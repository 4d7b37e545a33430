"""OpenHands CLI."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.events import Error, Event, Message, ToolCall, ToolResult
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.servers import render_servers
from hookseal.adapters.headless.streams import JsonLines, Record
from hookseal.adapters.headless.wire import Step, Use
from hookseal.formats.escapes import without_escapes

_SESSION = "Conversation ID: "
# It refuses a call that does not rate itself.
_RISK = {"security_risk": "LOW"}


class OpenHandsStream(JsonLines):
    """Events among lines of prose, the last of which give the session's id."""

    def feed(self, line: str) -> Iterable[Event]:
        text = without_escapes(line)
        if text.startswith(_SESSION):
            return self.session(Record(text.removeprefix(_SESSION).strip()))
        return super().feed(line)

    def read(self, record: Record) -> Iterator[Event]:
        call_id, tool = record["tool_call_id"].text, record["tool_name"].text
        match record["kind"].text:
            case "MessageEvent" if record["source"].text == "agent":
                yield Message(record["llm_message"]["content"].prose)
            case "ActionEvent" if tool == "finish":  # its other way to end a turn
                yield Message(record["action"]["message"].text)
            case "ActionEvent":
                arguments = Record.parse(record["tool_call"]["arguments"].text)
                yield ToolCall(call_id, tool, arguments.value)
            case "ObservationEvent" if tool != "finish":
                seen = record["observation"]
                yield ToolResult(call_id, seen["content"].prose, bool(seen["is_error"]))
            case "UserRejectObservation":
                yield ToolResult(call_id, record["rejection_reason"].text, True)
            case "AgentErrorEvent":
                yield ToolResult(call_id, record["error"].text, True)
            case "ConversationErrorEvent":
                yield Error(record["detail"].text or record["code"].text)


class OpenHandsScript(Script):
    model = "openai/scripted"

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        plan.env |= {
            "LLM_BASE_URL": f"{url}/v1",
            "LLM_API_KEY": "dummy",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            # Otherwise each new home clones its public skills.
            "GIT_ALLOW_PROTOCOL": "file",
        }

    def write(self, path: Path, content: str) -> Step:
        create = {"command": "create", "path": str(path), "file_text": content}
        return Use("file_editor", create | _RISK)

    def shell(self, command: str) -> Step:
        return Use("terminal", {"command": command} | _RISK)


class OpenHands(Adapter):
    name = "openhands"
    programs = ("openhands",)
    verified = Verification("ran", "1.16.0", "2026-12-25", ("https://docs.openhands.dev",))
    home_variables = ("OPENHANDS_PERSISTENCE_DIR", "OPENHANDS_CONVERSATIONS_DIR")
    args = ("--headless", "--json")
    transports = ("argv", "file")
    prompt_flag = "--task"
    flags = {"resume": "--resume"}
    options = ("model", "mcp_servers")
    permissions = {"full": ()}  # a headless run approves everything
    key_variable = "LLM_API_KEY"
    parser = OpenHandsStream
    interactive = ("--task",)
    script = OpenHandsScript()

    def plan(self, context: Context) -> Plan:
        plan = super().plan(context)
        plan.env["OPENHANDS_SUPPRESS_BANNER"] = "1"
        # Its shell is in tmux. A server that was there before would have another run's variables.
        plan.env["TMUX_TMPDIR"] = str(context.run_folder)
        if context.model:
            plan.env["LLM_MODEL"] = context.model
        if context.model or context.api_key:
            plan.add("--override-with-envs")
        if context.mcp_servers:
            servers = render_servers(context.mcp_servers, http_type=None)
            plan.home_files[".openhands/mcp.json"] = servers
        return plan


ADAPTER = OpenHands
