"""Running one check on one call."""

import json
import os
import sys
import time

from hookseal.adapters.folders import relative
from hookseal.runtime import check_process, globs
from hookseal.runtime.command import ROOT_VARIABLE, command_lines, search_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

    from hookseal.adapters.calls import Call
    from hookseal.adapters.protocol import HookProtocol
    from hookseal.runtime.arguments import Check

_MAX_WATCHED = 4 * 1024 * 1024


def select(check: "Check", files: "Iterable[str]", project: str) -> list[str]:
    """The files that fit the check's patterns."""
    return [
        file
        for file in dict.fromkeys(files)
        if (name := relative(file, project).replace(os.sep, "/"))
        and (not check.files or globs.matches(name, check.files))
        and not globs.matches(name, check.exclude)
    ]


def snapshot(files: "Iterable[str]") -> dict[str, int]:
    """Enough of each file to tell whether a check has rewritten it."""
    marks = {}
    for file in files:
        try:
            with open(file, "rb", buffering=0) as stream:
                size = os.fstat(stream.fileno()).st_size
                marks[file] = hash((size, stream.read(min(size, _MAX_WATCHED))))
        except OSError:
            continue
    return marks


class Runner:
    """Starts checks for one entry, which share the agent's time limit."""

    def __init__(self, agent: "HookProtocol", scope: str, env: "Mapping[str, str]") -> None:
        self.agent = agent
        self.scope = scope
        self.env = env
        self.deadline = time.monotonic() + agent.max_timeout - 3

    def environment(self, project: str, found: str = "") -> dict[str, str]:
        path = search_path(self.env, self.scope, project, found)
        return {**self.env, "PATH": path, ROOT_VARIABLE: project}

    def results(
        self, check: "Check", call: "Call", names: list[str] | None = None
    ) -> "Iterator[check_process.ProcessResult]":
        """Run the check on the call's files, or on `names`: once, or once for each batch."""
        env = self.environment(call.project, check.found)
        deadline = min(self.deadline, time.monotonic() + check.timeout)
        for payload, files in self._inputs(check, call, env):
            words = check.words
            if check.handler:  # -P: never import from the working folder
                words = (sys.executable, "-PXutf8", "-m", "hookseal.runtime.handler", check.handler)
            listed = names or [relative(file, call.project) for file in files]
            for argv in command_lines(words, check.shell, listed, call.project):
                seconds = max(0.1, deadline - time.monotonic())
                result = check_process.run(argv, call.project, env, _as_json(payload), seconds)
                yield result
                if result.failure:
                    return

    def _inputs(
        self, check: "Check", call: "Call", env: dict[str, str]
    ) -> "Iterator[tuple[dict[str, object], Iterable[str]]]":
        if check.handler and "PYTHONPATH" in env:
            folders = env["PYTHONPATH"].split(os.pathsep)
            env["PYTHONPATH"] = os.pathsep.join(filter(os.path.isabs, folders))
        if check.protocol != "claude":
            yield call._asdict(), call.files
            return
        from hookseal.runtime.claude_scripts import payloads

        env["CLAUDE_PROJECT_DIR"] = call.project
        for index, payload in enumerate(payloads(self.agent, call)):
            yield payload, call.files[index : index + 1] if call.tool else call.files


def _as_json(fields: dict[str, object]) -> "Iterator[str]":
    """A large payload goes piece by piece, so that it is not in memory three times over."""
    if sum(len(value) for value in fields.values() if isinstance(value, str)) < 1_000_000:
        yield json.dumps(fields)
    else:
        yield from json.JSONEncoder().iterencode(fields)
