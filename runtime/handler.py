"""Runs a Python handler as a command: the call on stdin, its verdict or findings on stdout.

A process of its own gives a handler a command's time-out, and keeps its crash from being ours.
"""

import json
import os
import sys
from pkgutil import resolve_name
from typing import Any

from hookseal.adapters.calls import Call, Finding, Verdict, verdict_as_json


def as_json(answer: Any) -> Any:
    if answer is None:
        return verdict_as_json(Verdict())
    if isinstance(answer, str):
        return verdict_as_json(Verdict("context", answer))
    if isinstance(answer, Verdict):
        return verdict_as_json(answer)
    if isinstance(answer, dict):
        return answer
    findings = [answer] if isinstance(answer, Finding) else answer
    return {"findings": [_finding(finding) for finding in findings]}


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
