"""Counting the stops that hooks hold, so that no set of tools can hold a turn without end.

Most agents say whether a stop follows a held one. For the others, a turn is taken to have ended at
the first stop that none of our tools held. Each tool is asked once at each stop, so a tool that is
asked again is at the next one. That is why all the tools of a session share one count.
"""

from collections.abc import Mapping

from hookseal.formats.light_typing import Any
from hookseal.runtime.session.state import SessionFile

MAX_HOLDS_BY_ONE_TOOL = 3
MAX_HELD_STOPS = 6


def count_stop(
    env: Mapping[str, str], stop: str, tool: str, wants_to_hold: bool, repeated: object
) -> bool:
    """Note that a tool is at a stop, and say whether it is to hold it.

    `stop` names the agent, the session and whose stop it is. `repeated` is the agent's word on
    whether the stop before was held, or None if it has none.
    """
    file = SessionFile(env, f"{stop}.holds")
    with file as turn:
        if not turn or tool in turn["asked"]:
            _next_stop(turn, bool(repeated))
        turn["asked"].append(tool)
        holds_so_far = turn["holds"].get(tool, 0)
        has_room = holds_so_far < MAX_HOLDS_BY_ONE_TOOL and turn["held_stops"] < MAX_HELD_STOPS
        if wants_to_hold and has_room:
            turn["holds"][tool] = holds_so_far + 1
            turn["is_held"] = True
    if file.error:  # with no way to count, only the agent's word can keep this from being a loop
        return wants_to_hold and repeated is not None and not repeated
    return wants_to_hold and has_room


def _is_new_turn(turn: dict[str, Any], repeated: bool) -> bool:
    if not turn:
        return True
    if repeated:
        return False
    # Some agents never set their flag, so one that is not set counts only after one that was.
    return bool(turn["repeated"] or not turn["is_held"])


def _next_stop(turn: dict[str, Any], repeated: bool) -> None:
    if _is_new_turn(turn, repeated):
        turn.update(holds={}, held_stops=0)
    elif turn["is_held"]:
        turn["held_stops"] += 1
    turn.update(asked=[], is_held=False, repeated=repeated)
