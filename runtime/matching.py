"""Whether a check is for a call, and what a hook that is only a rule then answers."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from hookseal.adapters.calls import Call, Verdict

if TYPE_CHECKING:
    from hookseal.adapters.protocol import HookProtocol
    from hookseal.runtime.arguments import Check

_LONG_COMMAND = 10_000
_SEARCH_SECONDS = 1
_END_OF_LONG_LINE = 2000


def is_for_call(check: Check, agent: HookProtocol, call: Call, kinds: Sequence[str]) -> bool:
    """By its `tools`, `match` and `command_match`. `kinds` are those that the call may be."""
    wanted = check.kinds(check.on or call.event)
    if wanted and set(wanted).isdisjoint(kinds):
        return False
    if not fits_command(check, call):
        return False
    if not check.match:
        return True
    names = [call.native_tool or agent.text(call.raw, "source") or ""]
    if call.event == "session_start" and names[0] in ("", "new"):
        names.append("startup")  # most agents' word for it
    if check.protocol == "claude":
        from hookseal.runtime.answers.claude_input import matched_name

        names.append(matched_name(agent, call, check.match) or names[0])
    return any(re.search(check.match, name) for name in names)


def fits_command(check: Check, call: Call) -> bool:
    if not check.command_match:
        return True
    command = call.command or ""
    spellings = dict.fromkeys([command, command.replace("\\\n", " ")])  # its lines joined, too
    search = re.search if len(command) < _LONG_COMMAND else _search_in_time
    return any(search(check.command_match, each) for each in spellings)


def _search_in_time(pattern: str, command: str) -> bool:
    """An ordinary pattern such as `rm.*-rf` takes quadratic time in a very long line. If the search
    is slow, or cannot be timed, the middle of each such line is left out."""
    import signal

    def give_up(*_: object) -> None:
        raise TimeoutError

    try:
        earlier = signal.signal(signal.SIGALRM, give_up)
        try:
            signal.setitimer(signal.ITIMER_REAL, _SEARCH_SECONDS)
            return bool(re.search(pattern, command))
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, earlier)
    except (TimeoutError, AttributeError, ValueError):  # Windows has no alarm, nor has a thread
        end = _END_OF_LONG_LINE
        lines = command.split("\n")
        short = [each if len(each) < 2 * end else f"{each[:end]} {each[-end:]}" for each in lines]
        return any(re.search(pattern, line) for line in dict.fromkeys(short))


def verdict_of_rule(
    check: Check, agent: HookProtocol, call: Call, env: Mapping[str, str]
) -> tuple[Verdict, list[str]]:
    """For a rule that `is_for_call`: its verdict, and the files that it is about."""
    files = []
    if check.files or check.exclude:
        from hookseal.runtime.project.guarded_paths import guarded_files

        files = guarded_files(check.but(files=check.files or ("*",)), agent, call, env)
        if not files:
            return Verdict(), []
    if call.tool == "shell":
        files = []  # they are words of its command, which the log must not hold
    return (Verdict("deny", check.deny) if check.deny else Verdict("ask", check.ask)), files
