"""A tool's checks as guardrails for the OpenAI Agents SDK."""

import asyncio
import os
from collections.abc import Mapping
from typing import Any

from hookseal.adapters.calls import KINDS, Call
from hookseal.adapters.keys import check_choice
from hookseal.adapters.payload import decoded, read_input
from hookseal.adapters.registry import load_agent
from hookseal.adapters.tool import Tool, check_tool
from hookseal.formats.errors import HooksealError
from hookseal.installer.plan.hooks.commands import HookCommandBuilder
from hookseal.installer.plan.model import Definition
from hookseal.installer.targets import Folder, Target, open_disk
from hookseal.runtime.answers.response import Response
from hookseal.runtime.entry import respond

# The SDK names no session, so all the guardrails of one process share one.
_SESSION = f"openai-{os.urandom(8).hex()}"


def _call(context: Any, kind: str) -> dict[str, Any]:
    """Return a function call in the generic protocol."""
    arguments = decoded(context.tool_arguments)
    call = {"tool": kind, "native_tool": context.tool_name, "call_id": context.tool_call_id}
    _, fields = read_input([kind], arguments)
    return {**call, "arguments": arguments, **fields}


def guardrails(tool: Tool, kind: str, project: Folder = None) -> Mapping[str, Any]:
    """Return keyword arguments for `function_tool` that run the hooks before and after a tool.

    `kind` says what the function does, such as "shell" or "file_write". Its arguments are read by
    their usual names: `command`; `path` or `file_path`; `content`; `old_string` and `new_string`.
    """
    try:
        from agents import ToolGuardrailFunctionOutput, ToolInputGuardrail, ToolOutputGuardrail
    except ImportError:
        hint = "install hookseal's `openai` extra, or `pip install openai-agents` beside it"
        raise HooksealError("guardrails need the `openai-agents` package", hint) from None
    check_tool(tool)
    check_choice("kind", kind, KINDS)
    disk, folder = open_disk(project), os.path.abspath(project or os.curdir)
    definition = Definition(tool, Target(load_agent("openai"), "local"), tool.name)
    entries = HookCommandBuilder(definition, disk).invocations()

    async def decide(event: str, data: Any, output: str | None = None) -> Response:
        """Run the hooks of one event. Never raises, since the SDK would end the whole run."""
        if event not in entries:
            return Response(definition.target.agent, Call("openai", event))
        payload: dict[str, Any] | str
        try:
            payload = _call(data.context, kind) | {"event": event, "output": output}
            payload |= {"cwd": folder, "project": disk.project, "session": _SESSION}
        except Exception as error:
            payload = f"the call cannot be read ({type(error).__name__})"
        return await asyncio.to_thread(respond, entries[event], payload, disk.env)

    async def before(data: Any) -> ToolGuardrailFunctionOutput:
        verdict = (await decide("pre_tool", data)).verdict
        if verdict.verdict == "deny":
            return ToolGuardrailFunctionOutput.reject_content(verdict.reason)
        return ToolGuardrailFunctionOutput.allow(verdict.notice or None)

    async def after(data: Any) -> ToolGuardrailFunctionOutput:
        response = await decide("post_tool", data, str(data.output))
        verdict, redacted = response.verdict, (response.answer() or {}).get("output")
        if verdict.reason or redacted is not None:  # to add text is to replace the output too
            texts = [str(data.output) if redacted is None else redacted, verdict.reason]
            return ToolGuardrailFunctionOutput.reject_content("\n\n".join(filter(None, texts)))
        return ToolGuardrailFunctionOutput.allow(verdict.notice or None)

    return {
        "tool_input_guardrails": [ToolInputGuardrail(before, name=tool.name)],
        "tool_output_guardrails": [ToolOutputGuardrail(after, name=tool.name)],
    }
