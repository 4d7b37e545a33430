"""The log of the latest runs, for `hook log`: a line of JSON for each, in the state folder."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping, Sequence

from hookseal.adapters.calls import Call
from hookseal.adapters.folders import relative, state_folder
from hookseal.formats.light_typing import Any
from hookseal.runtime.answers.response import Response
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.session import state as run_state

MAX_BYTES = 256 * 1024  # of one file; the one before it is kept too
_MAX_FILES = 20
_MAX_TEXT = 4000
_MAX_QUOTED_LINES = 20_000
_LEFT_OUT = "[...]"


def add_run(
    env: Mapping[str, str],
    name: str,
    response: Response,
    results: Sequence[CheckResult],
    has_run_guard: bool = False,
) -> None:
    """Add one run of an entry to the log. A guard's text may quote a secret, and is left out."""
    call, verdict = response.call, response.verdict
    reason, notice = verdict.reason, verdict.notice
    if (effects := response.effects) is not None:
        reason = "\n\n".join(filter(None, [reason, effects.context]))
        if new_call := effects.new_call_as_text(call, response.agent):
            reason = reason.replace(new_call, _LEFT_OUT)
    if has_run_guard:
        reason, notice = reason and _LEFT_OUT, notice and _LEFT_OUT
    files = [file for each in results if not each.job.is_scan for file in each.job.call.files]
    names = [relative(file, call.project) for file in dict.fromkeys(files)]
    checks = [
        {"command": each.label, "result": each.status, "seconds": round(each.seconds, 3)}
        for each in results
    ]
    run = {
        "time": run_state.time_as_text(time.time()),
        "name": name,
        "agent": call.agent,
        "event": call.event,
        "project": call.project,
        "files": names[:_MAX_FILES],
        "more_files": len(names[_MAX_FILES:]),
        "checks": checks,
        "verdict": response.word,
        "told": _without_the_calls_text(reason, call)[:_MAX_TEXT],
        "notice": _without_the_calls_text(notice, call)[:_MAX_TEXT],
    }
    earlier, path = _paths(env)
    try:
        if os.path.getsize(path) > MAX_BYTES:
            os.replace(path, earlier)
    except OSError:
        pass
    run_state.write(path, json.dumps(run) + "\n", append=True)


def logged_runs(env: Mapping[str, str]) -> list[dict[str, Any]]:
    """Return the logged runs, the oldest first. A damaged line is passed over."""
    runs = []
    for path in _paths(env):
        try:
            with open(path, "rb") as file:
                lines = file.read(4 * MAX_BYTES).splitlines()
        except OSError:
            continue
        for line in lines:
            try:
                run = json.loads(line)
            except ValueError:
                continue
            if isinstance(run, dict) and isinstance(run.get("checks"), list) and "notice" in run:
                runs.append(run)
    return runs


def _paths(env: Mapping[str, str]) -> tuple[str, str]:
    folder = os.path.join(state_folder(env), "log")
    return os.path.join(folder, "earlier.jsonl"), os.path.join(folder, "latest.jsonl")


def _without_the_calls_text(text: str, call: Call) -> str:
    """Return a check's text without the lines that it quotes from the call's command or content."""
    if not text:
        return text
    text = text[: 2 * _MAX_TEXT]
    given = (call.command, call.prompt, call.content, call.old, call.new, call.output)
    lines = {
        line.strip() for each in given if each for line in each.split("\n")[:_MAX_QUOTED_LINES]
    }
    # A short line, such as `pass`, is in any text, and gives nothing away.
    for line in sorted((each for each in lines if len(each) >= 6), key=len, reverse=True):
        for spelling in (line, json.dumps(line, ensure_ascii=False)[1:-1]):
            text = text.replace(spelling, _LEFT_OUT)
    return text
