"""The log of the latest runs, for `hook log`: a line of JSON for each, in the state folder."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hookseal.adapters.calls import Call
from hookseal.adapters.folders import relative, state_folder
from hookseal.runtime.session import state as run_state

if TYPE_CHECKING:
    from hookseal.runtime.answers.outcome import Outcome
    from hookseal.runtime.answers.response import Response

MAX_BYTES = 256 * 1024  # of one file; the one before it is kept too
_MAX_FILES = 20
_MAX_TEXT = 4000
_MAX_QUOTED_LINES = 20_000
_LEFT_OUT = "[...]"


def add_run(
    env: Mapping[str, str],
    name: str,
    response: Response,
    files: Iterable[str],
    outcomes: Sequence[Outcome],
    has_run_guard: bool = False,
) -> None:
    call, verdict = response.call, response.verdict
    told, notice = verdict.reason, verdict.notice
    if (effects := response.effects) is not None:
        told = "\n\n".join(filter(None, [told, effects.told]))
        if new_call := effects.new_call_as_text(call, response.agent):
            told = told.replace(new_call, _LEFT_OUT)
    if has_run_guard:
        told, notice = told and _LEFT_OUT, notice and _LEFT_OUT
    names = [relative(file, call.project) for file in dict.fromkeys(files)]
    checks = [
        {"command": each.label, "result": each.result, "seconds": round(each.seconds, 3)}
        for each in outcomes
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
        "told": _without_the_calls_text(told, call)[:_MAX_TEXT],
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
    """The oldest first. A line that is damaged is passed over."""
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
    """A check may quote the command, the prompt or the content that it was given."""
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
