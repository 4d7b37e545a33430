"""Counting the stops that hooks hold, so that no set of tools can hold a turn without end.

A turn starts at a person's prompt. Not every agent reports that, but most say whether a stop
follows a held one. For the others, a turn is taken to have ended at the first stop that none of our
tools held. Each tool is asked once at each stop, so a tool that is asked again is at the next one.
That is why all the tools of a session share one count.
"""

from hookseal.formats.light_typing import Any
from hookseal.runtime.request import Request
from hookseal.runtime.session.state import SessionFile, session_key, short_key

MAX_HOLDS_BY_ONE_TOOL = 3
MAX_HELD_STOPS = 6
_CUE_LENGTH = 40  # characters of a reason, by which a prompt is known to repeat it


def count_stop(request: Request, objection: str | None) -> bool:
    """Note that a tool is at a stop, and return whether its objection is to hold the turn."""
    agent, call, entry = request.agent, request.call, request.entry
    tool, repeated = f"{entry.name} {entry.scope}", agent.field(call.raw, "repeated")
    file = _file_of(request, request.event, agent.text(call.raw, "subagent") or "")
    with file as turn:
        if "asked" not in turn or tool in turn["asked"]:
            _next_stop(turn, bool(repeated))
        turn["asked"].append(tool)
        holds_so_far = turn["holds"].get(tool, 0)
        has_room = holds_so_far < MAX_HOLDS_BY_ONE_TOOL and turn["held_stops"] < MAX_HELD_STOPS
        if objection is not None and has_room:
            turn["holds"][tool] = holds_so_far + 1
            turn.setdefault("cues", []).append(objection.strip().partition("\n")[0][:_CUE_LENGTH])
    if file.error:  # with no way to count, only the agent's word can keep this from being a loop
        has_room = repeated is not None and not repeated
    return objection is not None and has_room


def start_turn(request: Request) -> bool:
    """Count afresh at a prompt, and return True; unless the prompt only passes on our own hold."""
    prompt = request.call.prompt
    with _file_of(request, "stop", "") as turn:
        if any(prompt is None or cue in prompt for cue in turn.get("cues", ())):
            return False
        turn.clear()
    return True


def _file_of(request: Request, event: str, subagent: str) -> SessionFile:
    whose = short_key(f"{event} {subagent}")
    name = f"{request.agent.name}.{session_key(request.call)}.{whose}.holds"
    return SessionFile(request.env, name)


def _is_new_turn(turn: dict[str, Any], repeated: bool) -> bool:
    if "asked" not in turn:
        return True
    if repeated:
        return False
    # Some agents never set their flag, so one that is not set counts only after one that was.
    return bool(turn["repeated"] or not turn.get("cues"))


def _next_stop(turn: dict[str, Any], repeated: bool) -> None:
    if _is_new_turn(turn, repeated):
        turn.update(holds={}, held_stops=0)
    elif turn.get("cues"):
        turn["held_stops"] += 1
    turn.update(asked=[], cues=[], repeated=repeated)
