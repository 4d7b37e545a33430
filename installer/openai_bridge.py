"""A tool's checks as guardrails for the OpenAI Agents SDK."""

import asyncio
from collections.abc import Mapping
from typing import Any

from hookseal.adapters.payload import decoded, read_input
from hookseal.adapters.registry import load_agent
from hookseal.adapters.tool import Tool, check_choice
from hookseal.adapters.words import KINDS, Verdict
from hookseal.formats.errors import HooksealError
from hookseal.installer.hooks import check_from
from hookseal.installer.targets import Folder, open_disk
from hookseal.runtime.entry import respond
from hookseal.runtime.invocation import Invocation


def guardrails(tool: Tool, kind: str, project: Folder = None) -> Mapping[str, Any]:
    """Keyword arguments for `function_tool` that run the tool's pre_tool and post_tool hooks.

    `kind` says what the function does, such as "shell" or "file_write". Its arguments are read by
    their usual names: `command`; `path` or `file_path`; `content`; `old_string` and `new_string`.
    """
    try:
        from agents import ToolGuardrailFunctionOutput, ToolInputGuardrail, ToolOutputGuardrail
    except ImportError:
        hint = "install hookseal with its `openai` extra: pip install '.[openai]' in its checkout"
        raise HooksealError("guardrails need the `openai-agents` package", hint) from None
    check_choice("kind", kind, KINDS)
    disk, agent = open_disk(project), load_agent("openai")
    hooks = [
        h for h in tool.hooks if h.protocol != "native" and agent.name in (h.agents or [agent.name])
    ]
    checks = {event: tuple(check_from(h) for h in hooks if h.on == event) for event in agent.events}

    async def decide(event: str, data: Any, output: str | None = None) -> Verdict:
        if not checks[event]:
            return Verdict()
        try:
            payload = {"event": event, "tool": kind, "project": disk.project, "output": output}
            payload |= {"native_tool": data.context.tool_name, "call_id": data.context.tool_call_id}
            payload |= read_input([kind], decoded(data.context.tool_arguments))[1]
            entry = Invocation(name=tool.name, event=event, agent=agent.name, scope="project")
            entry.checks = checks[event]
            return (await asyncio.to_thread(respond, entry, payload, disk.env))[2]
        except Exception:  # to the SDK, a guardrail that raises ends the whole run
            return Verdict()

    async def before(data: Any) -> ToolGuardrailFunctionOutput:
        verdict = await decide("pre_tool", data)
        if verdict.verdict == "deny":
            return ToolGuardrailFunctionOutput.reject_content(verdict.reason)
        return ToolGuardrailFunctionOutput.allow(verdict.notice or None)

    async def after(data: Any) -> ToolGuardrailFunctionOutput:
        verdict = await decide("post_tool", data, str(data.output))
        if verdict.verdict == "context":  # the only way to add text is to replace the output
            return ToolGuardrailFunctionOutput.reject_content(f"{data.output}\n\n{verdict.reason}")
        return ToolGuardrailFunctionOutput.allow(verdict.notice or None)

    return {
        "tool_input_guardrails": [ToolInputGuardrail(before, name=tool.name)],
        "tool_output_guardrails": [ToolOutputGuardrail(after, name=tool.name)],
    }
