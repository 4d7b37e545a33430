"""From the `matcher` of a group in Claude Code's settings to a `match` that fits the same calls."""

import re
from collections.abc import Iterator, Sequence

from hookseal.adapters.agent import Agent
from hookseal.adapters.calls import TOOL_EVENTS
from hookseal.formats.errors import HooksealError
from hookseal.runtime.process.claude_input import MATCHED_KEYS, name_of_builtin

EVERYTHING = ".*"
_LIST_OF_NAMES = r"[A-Za-z0-9_|, -]+"
_FORMER_NAMES = {"Task": "Agent"}
# To Python these are flags, groups and anchors. To JavaScript they are errors, or plain letters.
_ONLY_IN_PYTHON = r"\(\?[a-zA-Z#>]+[)<=]|\\[AZ]|[*+?]\+"


def pattern_of(matcher: object, event: str) -> str:
    """Return a matcher as a regular expression to search with. Refuse an invalid matcher."""
    if not isinstance(matcher, str | None):
        raise HooksealError("its `matcher` is not a string", "correct it")
    takes_matcher = event in TOOL_EVENTS or event in MATCHED_KEYS
    if not takes_matcher or not matcher or matcher == "*":
        return EVERYTHING
    if re.fullmatch(_LIST_OF_NAMES, matcher):
        names = [name.strip() for name in re.split("[|,]", matcher) if name.strip()]
        if event in TOOL_EVENTS:
            names += [_FORMER_NAMES[name] for name in names if name in _FORMER_NAMES]
        if not names:
            raise HooksealError(f"its matcher {matcher!r} names nothing", "correct it")
        return f"^({'|'.join(dict.fromkeys(names))})$"
    cause = f"its matcher {matcher!r} is not a regular expression in both JavaScript and Python"
    try:
        re.compile(matcher)
    except (re.error, RecursionError, OverflowError):
        raise HooksealError(cause, "correct it") from None
    if re.search(_ONLY_IN_PYTHON, re.sub(r"\\[^AZ]", "x", matcher)):
        raise HooksealError(cause, "correct it")
    return matcher


def match_of(patterns: Sequence[str], event: str, agents: Sequence[Agent]) -> str | None:
    """Return the `match` of a hook that runs for any of these patterns, under these agents."""
    if EVERYTHING in patterns:
        return EVERYTHING if event == "post_tool" else None  # where no `match` means edits only
    pattern = "|".join(dict.fromkeys(patterns))
    if event not in TOOL_EVENTS:
        return pattern
    # A `match` is also searched in each agent's own name for a tool, which may fit by accident.
    accidental = {
        re.escape(native)
        for native, claude_name in _tool_names(agents)
        if re.search(pattern, native) and not re.search(pattern, claude_name)
    }
    if not accidental:
        return pattern
    return f"^(?!(?:{'|'.join(sorted(accidental))})$).*?(?:{pattern})"


def remarks_on(pattern: str, event: str, agents: Sequence[Agent]) -> Iterator[str]:
    """Yield a remark for each way in which a pattern fits other calls than in Claude Code."""
    if pattern == EVERYTHING:
        return
    if event in ("subagent_start", "subagent_stop", "notification", "session_end"):
        yield f"it runs only where another agent has the same word for `{MATCHED_KEYS[event]}`"
    if event not in TOOL_EVENTS:
        return
    if re.search(r"\(\?<?!|\[\^", pattern):
        yield "its matcher excludes, so it may run more widely: for tools that Claude Code lacks"
    elif "mcp" not in pattern and not any(re.search(pattern, n) for _, n in _tool_names(agents)):
        yield "its matcher fits no built-in tool of the other agents, so it may never run there"


def _tool_names(agents: Sequence[Agent]) -> Iterator[tuple[str, str]]:
    """Yield each tool of the agents, as the agent's own name and Claude Code's name."""
    for agent in agents:
        for native, kinds in agent.tools.items():
            yield native, name_of_builtin(kinds.split()[0], native)
