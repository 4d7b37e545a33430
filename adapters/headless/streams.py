"""Parsers: an agent's output lines in, events out."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hookseal.adapters.headless.events import (
    Error,
    Event,
    Message,
    SessionStarted,
    ToolCall,
    ToolResult,
    Usage,
)
from hookseal.formats.escapes import without_escapes


@dataclass(frozen=True)
class Ending:
    """What is known once the agent has exited. The run folder is still there."""

    exit_code: int
    stderr: str
    run_folder: Path


class Parser:
    """Reads one run's standard output."""

    def feed(self, line: str) -> Iterable[Event]:
        """Return the events in one line, which comes without its line ending."""
        return ()

    def finish(self, ending: Ending) -> Iterable[Event]:
        """Return the events that are known only once the agent has exited."""
        return ()


class Record:
    """A JSON value read leniently: whatever is absent or has another shape reads as empty."""

    def __init__(self, value: Any) -> None:
        self.value = value

    @classmethod
    def parse(cls, text: str) -> Record:
        try:
            return cls(json.loads(text, parse_constant=lambda name: None))
        except (ValueError, RecursionError):
            return cls(None)

    def __getitem__(self, key: str) -> Record:
        return Record(self.value.get(key) if isinstance(self.value, dict) else None)

    def __iter__(self) -> Iterator[Record]:
        return map(Record, self.value if isinstance(self.value, list) else ())

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def count(self) -> int:
        return self.value if isinstance(self.value, int) else 0

    @property
    def amount(self) -> float | None:
        finite = isinstance(self.value, float) and math.isfinite(self.value)
        return self.value if finite or isinstance(self.value, int) else None

    @property
    def prose(self) -> str:
        """A string, the text of a list of content parts, or failing those the JSON itself."""
        if self.value is None or isinstance(self.value, str):
            return self.text
        parts = "\n".join(part["text"].text for part in self if part["text"].text)
        return parts or json.dumps(self.value, ensure_ascii=False)


class JsonLines(Parser):
    """A stream of JSON objects. Other lines, such as warnings or a cut-off one, are skipped."""

    _session = ""

    def read(self, record: Record) -> Iterable[Event]:
        raise NotImplementedError

    def feed(self, line: str) -> Iterable[Event]:
        record = Record.parse(without_escapes(line).lstrip("\ufeff"))
        return self.read(record) if isinstance(record.value, dict) else ()

    def session(self, session_id: Record) -> Iterator[Event]:
        """Yield the session's start, the first time that its id is seen."""
        if session_id.text and not self._session:
            self._session = session_id.text
            yield SessionStarted(session_id.text)


class ClaudeStream(JsonLines):
    """Claude Code's stream-json, which Qwen Code and Cursor follow."""

    _has_message = False

    def read(self, record: Record) -> Iterator[Event]:
        yield from self.session(record["session_id"])
        match record["type"].text:
            case "assistant" if not record["is_api_error_message"]:
                yield from self._assistant(record)
            case "user":
                for part in record["message"]["content"]:
                    if part["type"].text == "tool_result":
                        failed = bool(part["is_error"])
                        yield ToolResult(part["tool_use_id"].text, part["content"].prose, failed)
            case "result":
                yield from self._result(record)

    def _assistant(self, record: Record) -> Iterator[Event]:
        for part in record["message"]["content"]:
            if part["type"].text == "tool_use":
                yield ToolCall(part["id"].text, part["name"].text, part["input"].value)
            # A subagent's text is addressed to the agent, not to the caller.
            elif part["text"].text and not record["parent_tool_use_id"]:
                self._has_message = True
                yield Message(part["text"].text)

    def _result(self, record: Record) -> Iterator[Event]:
        if usage := record["usage"]:
            yield Usage(
                usage["input_tokens"].count,
                usage["output_tokens"].count,
                usage["cache_read_input_tokens"].count,
                record["total_cost_usd"].amount,
                cumulative=True,
            )
        # After a model error the subtype can still be "success".
        if record["is_error"] or record["subtype"].text.startswith("error"):
            listed = "; ".join(error.prose for error in record["errors"])
            message = record["error"]["message"].text or record["result"].text or listed
            yield Error(message or record["subtype"].text)
        elif record["result"].text and not self._has_message:
            yield Message(record["result"].text)
