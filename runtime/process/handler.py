"""Calling a Python handler, in the process that was made for it, and giving its answer as JSON.

A process of its own gives a handler a command's time-out, and keeps its crash from being ours.
Where that cannot be a fork, it is `python -m` of this module, with the call on stdin.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Generator, Iterable, Iterator
from types import AsyncGeneratorType, GeneratorType

from hookseal.adapters.calls import Call, Finding, Verdict, verdict_as_json
from hookseal.formats.light_typing import Any


def answer_on_stdout(handler: str, call: Call) -> None:
    """Call `pkg.mod:function`. With no opinion, nothing is printed."""
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as answers:
        os.dup2(2, 1)  # what the handler prints is not its answer
        answer = as_json(_imported(handler)(call))
        if answer not in (as_json(None), as_json([])):
            answers.write(json.dumps(answer))


def _imported(handler: str) -> Any:
    module, _, names = handler.partition(":")
    __import__(module)
    found = sys.modules[module]
    for name in names.split("."):
        found = getattr(found, name)
    return found


def as_json(answer: Any) -> Any:
    """Return whatever a handler returned as the JSON that a command would have printed."""
    if answer is None:
        return verdict_as_json(Verdict())
    if isinstance(answer, str):
        return verdict_as_json(Verdict("context", answer))
    if isinstance(answer, Verdict):
        return verdict_as_json(answer)
    if isinstance(answer, dict):
        return _checked(answer)
    if isinstance(answer, GeneratorType):
        return _from_generator(answer)
    if isinstance(answer, AsyncGeneratorType) or hasattr(answer, "__await__"):
        import asyncio

        return as_json(asyncio.run(_awaited(answer)))
    if replacement := _replacement(answer):
        return replacement
    if isinstance(answer, Finding):
        answer = [answer]
    if not hasattr(answer, "__iter__"):
        raise TypeError(f"the handler returned {answer!r}, which is no verdict, text or finding")
    return _from_items(answer)


def _replacement(answer: object) -> dict[str, str] | None:
    if not isinstance(answer, tuple) or isinstance(answer, Finding):
        return None
    from hookseal.adapters.replacements import Redact, Rewrite

    if isinstance(answer, Rewrite):
        return {"verdict": "rewrite", "command": answer.command}
    if isinstance(answer, Redact):
        return {"verdict": "redact", "output": answer.output}
    return None


async def _awaited(answer: Any) -> Any:
    if hasattr(answer, "__await__"):
        return await answer
    return [item async for item in answer]


def _checked(answer: dict[str, Any]) -> dict[str, Any]:
    """Return a handler's dict. One in Claude Code's words must not pass for having no opinion."""
    if "verdict" in answer:
        return answer
    if answer.get("decision") in ("block", "deny"):
        return verdict_as_json(Verdict("deny", str(answer.get("reason") or "")))
    if foreign := sorted(answer.keys() & {"decision", "hookSpecificOutput", "permission", "deny"}):
        raise TypeError(f"the handler's answer has `{foreign[0]}`, but no `verdict`")
    return answer


def _from_items(items: Iterable[Any]) -> Any:
    """Return the items as findings, or else the first verdict among them."""
    findings = []
    for item in items:
        if isinstance(item, Verdict) or _replacement(item):
            return as_json(item)
        findings.append(_finding(item))
    return {"findings": findings}


def _from_generator(generator: Generator[Any, None, Any]) -> Any:
    """Return what a generator yields, unless it ends by returning a verdict."""
    returned = []

    def items() -> Iterator[Any]:
        returned.append((yield from generator))

    answer = _from_items(items())
    if returned in ([], [None], [Verdict()]):
        return answer
    return as_json(returned[0])


def _finding(finding: Finding | dict[str, Any]) -> dict[str, Any]:
    if isinstance(finding, dict):
        return finding
    if not hasattr(finding, "_asdict"):
        raise TypeError(f"the handler gave {finding!r}, which is no Finding")
    fields = finding._asdict()
    return {"filePath": os.fspath(fields.pop("file")), **fields}


def main() -> None:
    fields = json.loads(sys.stdin.buffer.read())
    answer_on_stdout(sys.argv[1], Call(**{**fields, "files": tuple(fields["files"])}))


if __name__ == "__main__":
    main()
