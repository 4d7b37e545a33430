"""The scripted model's replies in the four wire formats that agents speak."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from hookseal.adapters.headless.streams import Record

INPUT_TOKENS, OUTPUT_TOKENS = 10, 5


@dataclass(frozen=True)
class Say:
    """Answer with text, which normally ends the turn."""

    text: str


@dataclass(frozen=True)
class Use:
    """Call a tool. In OpenAI Responses, a string as `input` makes it a free-form tool call, and
    an MCP server's tool is in a `namespace`. Many `input_tokens` make an agent compact."""

    name: str
    input: dict[str, Any] | str
    namespace: str = ""
    input_tokens: int = INPUT_TOKENS


@dataclass(frozen=True)
class Fail:
    """Answer with an HTTP error, this time and from then on, since agents retry."""

    message: str
    status: int = 400


Step = Say | Use | Fail


@dataclass(frozen=True)
class Request:
    """One request for a completion. `text` is its whole body, as JSON without \\u escapes."""

    path: str
    body: Record
    text: str

    @property
    def offers_tools(self) -> bool:
        listed = any(item["type"].text == "additional_tools" for item in self.body["input"])
        return listed or bool(self.body["tools"])

    @property
    def tools(self) -> dict[str, Record]:
        """The JSON Schema of each offered tool's input, by the tool's name.

        A tool that the provider runs has no name, and is listed under its type.
        """
        added = [tool for item in self.body["input"] for tool in item["tools"]]
        return dict(_declared([*self.body["tools"], *added]))


def _declared(tools: Iterable[Record]) -> Iterator[tuple[str, Record]]:
    for tool in tools:
        if group := tool["functionDeclarations"] or tool["tools"]:
            yield from _declared(group)
            continue
        declared = tool["function"] or tool
        schema = declared["input_schema"] or declared["parameters"]
        if name := declared["name"].text or declared["type"].text:
            yield name, schema or declared["parametersJsonSchema"]


def _input_tokens(step: Say | Use) -> int:
    return step.input_tokens if isinstance(step, Use) else INPUT_TOKENS


@dataclass(frozen=True)
class Reply:
    """The same answer as one JSON document and as server-sent events."""

    whole: dict[str, Any]
    frames: list[dict[str, Any]]
    last_frame: str = ""

    def events(self) -> str:
        named = (f"event: {frame['type']}\n" if "type" in frame else "" for frame in self.frames)
        data = (f"data: {json.dumps(frame)}\n\n" for frame in self.frames)
        return "".join(map(str.__add__, named, data)) + self.last_frame


def anthropic(step: Say | Use, number: int, model: str) -> Reply:
    block: dict[str, Any]
    if isinstance(step, Say):
        block, empty, reason = {"type": "text", "text": step.text}, {"text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": step.text}
        start = block | empty
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.name}
        block, start, reason = block | {"input": step.input}, block | {"input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.input)}
    usage = {"input_tokens": _input_tokens(step), "output_tokens": OUTPUT_TOKENS}
    message: dict[str, Any] = {"id": f"msg_{number}", "type": "message", "role": "assistant"}
    message |= {"model": model, "content": [], "stop_reason": None, "usage": usage}
    return Reply(
        message | {"content": [block], "stop_reason": reason},
        [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": start},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
            {"type": "message_stop"},
        ],
    )


def chat(step: Say | Use, number: int, model: str) -> Reply:
    message: dict[str, Any] = {"role": "assistant"}
    if isinstance(step, Say):
        message["content"] = step.text
    else:
        function = {"name": step.name, "arguments": json.dumps(step.input)}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        message |= {"content": None, "tool_calls": [call]}
    end = {"index": 0, "finish_reason": "stop" if isinstance(step, Say) else "tool_calls"}
    usage = {
        "prompt_tokens": _input_tokens(step),
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": _input_tokens(step) + OUTPUT_TOKENS,
    }
    head = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 0, "model": model}
    return Reply(
        {**head, "object": "chat.completion", "choices": [{**end, "message": message}]}
        | {"usage": usage},
        [
            {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            {**head, "choices": [{**end, "delta": {}}], "usage": usage},
        ],
        "data: [DONE]\n\n",
    )


def responses(step: Say | Use, number: int, model: str) -> Reply:
    item: dict[str, Any] = {"id": f"item_{number}", "status": "completed"}
    if isinstance(step, Say):
        part = {"type": "output_text", "text": step.text, "annotations": []}
        item |= {"type": "message", "role": "assistant", "content": [part]}
    else:
        item |= {"call_id": f"call_{number}", "name": step.name}
        if step.namespace:
            item["namespace"] = step.namespace
        if isinstance(step.input, str):
            item |= {"type": "custom_tool_call", "input": step.input}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step.input)}
    usage = {
        "input_tokens": _input_tokens(step),
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": _input_tokens(step) + OUTPUT_TOKENS,
    }
    head = {"id": f"resp_{number}", "object": "response", "created_at": 0, "model": model}
    whole = {**head, "status": "completed", "output": [item], "usage": usage}
    return Reply(
        whole,
        [
            {"type": "response.created", "response": head},
            {"type": "response.output_item.done", "output_index": 0, "item": item},
            {"type": "response.completed", "response": whole},
        ],
    )


def gemini(step: Say | Use, number: int, model: str) -> Reply:
    part: dict[str, Any]
    if isinstance(step, Say):
        part = {"text": step.text}
    else:
        part = {"functionCall": {"name": step.name, "args": step.input}}
    whole = {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": _input_tokens(step),
            "candidatesTokenCount": OUTPUT_TOKENS,
            "totalTokenCount": _input_tokens(step) + OUTPUT_TOKENS,
        },
    }
    return Reply(whole, [whole])


# By the end of the request's path.
FORMATS = {
    "/messages": anthropic,
    "/chat/completions": chat,
    "/responses": responses,
    ":generateContent": gemini,
    ":streamGenerateContent": gemini,
}
