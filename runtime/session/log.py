"""The log of the latest runs, for `hook log`: a line of JSON for each, in the state folder."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence

from hookseal.adapters.calls import BEFORE_A_TOOL, STOP_EVENTS, Call
from hookseal.adapters.folders import is_inside, relative, state_folder
from hookseal.formats.light_typing import Any
from hookseal.runtime.answers.combine import combine
from hookseal.runtime.answers.response import Response
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.session import state as run_state

MAX_BYTES = 256 * 1024  # of one file; the one before it is kept too
_MAX_FILES = 20
_MAX_TEXT = 4000
_MAX_FINDINGS = 20
_MAX_QUOTED_LINES = 20_000
_MAX_SEARCHED = 4 * 1024 * 1024  # bytes of all the files that a text may quote
_SEARCH_SECONDS = 1
_SHORTEST_LINE = 6  # a shorter one, such as `pass`, is in any text, and gives nothing away
_AROUND_A_PATH = r"""(?:[\s"'`:,()\[\]]|\\[n"])+"""  # in plain text, or in JSON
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
    if notice and not reason and response.agent.acts_like(call.event) in STOP_EVENTS:
        # A stop that is let through in spite of a failure tells nobody else what failed.
        notice = "\n".join([notice, *_objections(results)])
    # A pack's reason quotes the command.
    if has_run_guard or any(each.job.check.pack for each in results):
        reason, notice = reason and _LEFT_OUT, notice and _LEFT_OUT
    files = [file for each in results if not each.job.is_scan for file in each.job.call.files]
    if call.command is not None and response.agent.acts_like(call.event) in BEFORE_A_TOOL:
        files = []  # they are words of the command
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
        "told": _without_quotations(reason, call, results)[:_MAX_TEXT],
        "notice": _without_quotations(notice, call, results)[:_MAX_TEXT],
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


def _objections(results: Sequence[CheckResult]) -> list[str]:
    """Return what the failed checks said, without the findings that are in the baseline."""
    failed = [each for each in results if each.status == "failed"]
    if not failed:
        return []
    conclusion = combine(failed[0].job.request, failed)
    findings = [finding for each in failed for finding in each.findings]
    if conclusion.comparison and conclusion.comparison.baseline is not None:
        findings = list(conclusion.comparison.new)
    lines = [f"{each.file}:{each.line or ''}: {each.rule} {each.message}" for each in findings]
    return [*lines[:_MAX_FINDINGS], *conclusion.texts]


def _without_quotations(text: str, call: Call, results: Sequence[CheckResult]) -> str:
    """Return the checks' text without the lines that it quotes from the call, or from a file.

    If the files are too large or too slow to search, all of the text is left out.
    """
    if text in ("", _LEFT_OUT):
        return text
    text = text[: 2 * _MAX_TEXT]
    contents = _contents(_quotable_files(text, call.project, results))
    if contents is None:
        return _LEFT_OUT
    given = (call.command, call.prompt, call.content, call.old, call.new, call.output)
    lines = {line for each in given if each for line in each.split("\n")[:_MAX_QUOTED_LINES]}
    lines.update(line for content in contents for line in content.splitlines())
    quoted = _quoted_lines(lines, text)
    if quoted is None:
        return _LEFT_OUT
    for spelling in sorted(quoted, key=len, reverse=True):
        text = text.replace(spelling, _LEFT_OUT)
    return text


def _quoted_lines(lines: Iterable[str], text: str) -> set[str] | None:
    """Return the lines that are in the text, as it spells them, or None if that takes too long."""
    deadline = time.monotonic() + _SEARCH_SECONDS
    # Looking up the start of a line spares most lines a search of the text.
    starts = {text[index : index + _SHORTEST_LINE] for index in range(len(text))}
    as_json = json.JSONEncoder(ensure_ascii=False).encode
    quoted = set()
    for whole in lines:
        if time.monotonic() > deadline:
            return None
        for line in {whole.strip(), " ".join(whole.split())}:  # a finding's message has the latter
            if len(line) >= _SHORTEST_LINE:
                spellings = (line, as_json(line)[1:-1])
                quoted |= {s for s in spellings if s[:_SHORTEST_LINE] in starts and s in text}
    return quoted


def _quotable_files(text: str, project: str, results: Sequence[CheckResult]) -> set[str]:
    """Return the files that the checks were given, and the project's files that the text names."""
    jobs = [each.job for each in results if each.status not in ("skipped", "matched")]
    if not jobs:
        return set()
    folders = {os.path.join(project, job.check.cwd) for job in jobs} | {project}
    words = set(re.split(_AROUND_A_PATH, text))
    named = {os.path.normpath(os.path.join(folder, word)) for folder in folders for word in words}
    given = {file for job in jobs if not job.is_scan for file in job.call.files}
    return given | {file for file in named if is_inside(file, project)}


def _contents(files: Iterable[str]) -> list[str] | None:
    """Return the content of each text file, or None if together they are too large."""
    contents, room = [], _MAX_SEARCHED
    for path in filter(os.path.isfile, files):
        try:
            with open(path, "rb") as file:
                start = file.read(1024)
                content = b"" if b"\0" in start else start + file.read(room)
        except OSError:
            continue
        room -= len(content)
        if room < 0:
            return None
        contents.append(content.decode("utf-8-sig", errors="replace"))
    return contents
