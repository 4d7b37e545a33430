"""For a tool's own tests: feed it an edit, a shell call or any other event in an agent's form.

Nothing is installed and no agent runs. The hooks run as they would once installed.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from subprocess import CompletedProcess

from hookseal.adapters.calls import EVENTS
from hookseal.adapters.keys import cannot_be, check_choice
from hookseal.adapters.registry import load_agent
from hookseal.adapters.tool import Tool
from hookseal.formats.errors import HooksealError
from hookseal.installer.targets import Folder
from hookseal.installer.testing.contract import check_contract
from hookseal.installer.testing.session import Seen, session_of

__all__ = ["Seen", "check_adapter", "feed_edit", "feed_event", "feed_native", "feed_shell"]


def feed_edit(
    tool: Tool, agent: str, file: str | os.PathLike[str], content: str, project: Folder = None
) -> Seen:
    """Play the agent's writing `content` to `file`, and return what the agent would see.

    The file is really written, unless a guard denies that.
    """
    with session_of(tool, agent, project) as session:
        written = session.write(file, content)
        if written and session.agent.delivers_at:
            session.send(session.agent.delivers_at, "file_write", written)
        return session.seen("pre_tool")


def feed_shell(
    tool: Tool, agent: str, command: str, project: Folder = None, *, output: str = ""
) -> Seen:
    """Play a shell call that prints `output`, and return what the agent would see.

    The command itself is never run.
    """
    with session_of(tool, agent, project) as session:
        if session.send("pre_tool", "shell", (command,)):
            session.send("post_tool", "shell", (command,), output=output)
            if session.agent.delivers_at:
                session.send(session.agent.delivers_at, "shell", (command,))
        return session.seen("pre_tool")


def feed_event(
    tool: Tool,
    agent: str,
    event: str,
    project: Folder = None,
    *,
    prompt: str = "",
    command: str = "true",
    output: str = "",
    source: str = "",
    edits: Mapping[str, str] | None = None,
) -> Seen:
    """Play one event, written as a hook's `on`, and return what the agent would see.

    At a tool's event, `command` is the shell command. `output` is the tool's result, or the model's
    last message. `source` is what `match` is searched in, such as "resume". `edits` gives the text
    of each file that the agent wrote earlier in the session.
    """
    event = _checked_event(agent, event)
    with session_of(tool, agent, project) as session:
        written = [session.write(file, content) for file, content in _checked_edits(edits or {})]
        session.responses.clear()
        facts = {"prompt": prompt, "output": output, "source": source}
        if written and written[-1] and event == session.agent.delivers_at:
            session.send(event, "file_write", written[-1], **facts)  # such a stop names its files
        else:
            session.send(event, "shell", (command,), **facts)
        return session.seen(event)


def feed_native(
    tool: Tool,
    agent: str,
    event: str,
    project: Folder = None,
    *,
    prompt: str = "",
    command: str = "true",
    output: str = "",
    source: str = "",
    edits: Mapping[str, str] | None = None,
) -> list[CompletedProcess[str]]:
    """Play one event for the tool's native hooks, and return each finished process. Needs `sh`.

    The output is not interpreted, since only the agent knows what it means. The arguments are those
    of `feed_event`, except that with `edits` a tool's event is about writing each of those files.
    Nothing is written.
    """
    event = _checked_event(agent, event)
    facts = {"prompt": prompt, "output": output, "source": source}
    with session_of(tool, agent, project) as session:
        if not edits:
            return session.run_native(event, "shell", (command,), **facts)
        runs = []
        for file, content in _checked_edits(edits):
            given = session.path_of(file), content
            runs += session.run_native(event, "file_write", given, **facts)
        return runs


def check_adapter(agent: str, folder: str | os.PathLike[str]) -> None:
    """Run the contract suite on an adapter, in a new home and project below `folder`.

    Raises AssertionError with the promise that it broke.
    """
    check_contract(load_agent(agent), Path(folder))


def _checked_edits(edits: Mapping[str, str]) -> list[tuple[str, str]]:
    if not (isinstance(edits, Mapping) and all(isinstance(it, str) for it in edits.values())):
        raise cannot_be("edits", edits, 'give each file its text, as in {"a.py": "import os"}')
    return list(edits.items())


def _checked_event(agent: str, event: str) -> str:
    """Return an event's unified name. Refuse an event that the agent would never raise."""
    adapter = load_agent(agent)
    owner, _, own_event = event.rpartition(":")
    if owner == agent:
        return adapter.unified_event(own_event)
    check_choice("event", event, EVENTS)
    if event not in adapter.events:
        raise HooksealError(f"{agent} has no {event} event", "see `hook agents --json`")
    return event
