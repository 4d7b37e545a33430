"""Runs a Python handler as a command: the call on stdin, its verdict or findings on stdout.

A process of its own gives a handler a command's time-out, and keeps its crash from being ours.
"""

import json
import os
import sys
from collections.abc import Generator
from pkgutil import resolve_name
from typing import Any

from hookseal.adapters.calls import Call, Finding, Verdict, verdict_as_json
from hookseal.adapters.replacements import Redact, Rewrite


def as_json(answer: Any) -> Any:
    if answer is None:
        return verdict_as_json(Verdict())
    if isinstance(answer, str):
        return verdict_as_json(Verdict("context", answer))
    if isinstance(answer, Verdict):
        return verdict_as_json(answer)
    if isinstance(answer, Rewrite):
        return {"verdict": "rewrite", "command": answer.command}
    if isinstance(answer, Redact):
        return {"verdict": "redact", "output": answer.output}
    if isinstance(answer, dict):
        return _checked(answer)
    if isinstance(answer, Generator):
        return _from_generator(answer)
    findings = [answer] if isinstance(answer, Finding) else answer
    return {"findings": [_finding(finding) for finding in findings]}


def _checked(answer: dict[str, Any]) -> dict[str, Any]:
    """An answer in Claude Code's words must not pass for one with nothing to say."""
    if "verdict" in answer:
        return answer
    if answer.get("decision") in ("block", "deny"):
        return verdict_as_json(Verdict("deny", str(answer.get("reason") or "")))
    if foreign := sorted(answer.keys() & {"decision", "hookSpecificOutput", "permission", "deny"}):
        raise TypeError(f"the handler's answer has `{foreign[0]}`, but no `verdict`")
    return answer


def _from_generator(generator: Generator[Any, None, Any]) -> Any:
    """A verdict that it yields or returns counts, beside or in place of its findings."""
    findings: list[Finding] = []
    while True:
        try:
            item = next(generator)
        except StopIteration as end:
            if end.value is None or (findings and end.value == Verdict()):
                return as_json(findings)
            return as_json(end.value)
        if isinstance(item, Verdict | Rewrite | Redact):
            return as_json(item)
        findings.append(item)


def _finding(finding: Finding | dict[str, Any]) -> dict[str, Any]:
    if isinstance(finding, dict):
        return finding
    fields = finding._asdict()
    return {"filePath": os.fspath(fields.pop("file")), **fields}


def main() -> None:
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)  # what the handler prints is not its answer
    fields = json.loads(sys.stdin.buffer.read())
    call = Call(**{**fields, "files": tuple(fields["files"])})
    with answers:
        answers.write(json.dumps(as_json(resolve_name(sys.argv[1])(call))))


if __name__ == "__main__":
    main()
