"""A played agent session: each step fires the installed entries as the agent would."""

import json
import subprocess
from itertools import count
from pathlib import Path

from driving import git, installed_commands, run_command
from shells import in_sh

from hookseal.adapters.protocol import FIELDS
from hookseal.adapters.registry import agent_names, load_agent
from hookseal.installer.testing.payloads import payload_for
from support import put

WITH_HOOKS = [
    name for name in agent_names() if load_agent(name).hook_files and not load_agent(name).bridge
]
_CALL_IDS = count()


def commit(files):
    """Write these files, and commit them; in a new repository if need be."""
    for name, content in files.items():
        put(Path(name), content)
    git("init", "-q")
    git("add", "--", *files)
    git("commit", "-q", "--allow-empty", "-m", "start")


class Heard(list):
    """The answers of the entries that had something to say."""

    @property
    def text(self):
        return json.dumps(self, ensure_ascii=False) if self else ""

    @property
    def told(self):
        """What Claude Code gives its model."""
        contexts = [each.get("hookSpecificOutput", {}).get("additionalContext") for each in self]
        return "\n".join(filter(None, [*contexts, *(each.get("reason") for each in self)]))

    @property
    def notice(self):
        return "\n".join(each["systemMessage"] for each in self if "systemMessage" in each)

    @property
    def is_held(self):
        return any(each.get("decision") == "block" for each in self)

    @property
    def findings(self):
        envelope = json.loads(self.told)
        return [(each["filePath"], each["rule"]) for each in envelope["findings"]]


class Session:
    def __init__(self, agent="claude", session="one", tools=("lint",), **fields):
        """`fields` are facts for every payload, by their names in the adapter's table."""
        self.agent = load_agent(agent)
        self.fields = {"session": session, **fields}
        self.tools = tools
        self.env = None
        self._commands = {}

    def write(self, file, content):
        path = Path(file).absolute()
        original = {"original": path.read_bytes().decode(errors="replace")} if path.exists() else {}
        return self.call("file_write", (str(path), content), lambda: put(path, content), **original)

    def edit(self, file, old, new):
        """Claude Code's Edit."""
        path = Path(file).absolute()
        text = path.read_bytes().decode()
        assert old in text
        given = {"file_path": str(path), "old_string": old, "new_string": new}
        return self.call(
            "file_edit",
            (str(path), ""),
            lambda: put(path, text.replace(old, new, 1)),
            native_tool="Edit",
            input=given,
        )

    def shell(self, command):
        return self.call("shell", (command,), lambda: subprocess.run(in_sh(command)))

    def call(self, kind, given, action, **fields):
        fields["call_id"] = f"call-{next(_CALL_IDS)}"
        before = self.fire("pre_tool", kind, given, **fields)
        has_failed = getattr(action(), "returncode", 0) and self.agent.reports_failed_calls
        after = self.fire("post_tool_failure" if has_failed else "post_tool", kind, given, **fields)
        return Heard(before + after)

    def prompt(self, text="Go on."):
        return self.fire("prompt_submit", prompt=text)

    def stop(self, event="stop", **fields):
        return self.fire(event, **fields)

    def later_events(self):
        """Those at which an agent may get its findings, if it gets none after the call."""
        events = dict.fromkeys([self.agent.delivers_at, self.agent.delivers_late_at])
        return Heard(answer for event in events if event for answer in self.fire(event))

    def fire(self, event, kind="shell", given=("ls",), **fields):
        if event not in self.agent.events:
            return Heard()
        payload = payload_for(self.agent, event, kind, given, str(Path.cwd()))
        for name, value in (self.fields | fields).items():
            self._set(payload, name, value)
        answers = [run_command(each, payload, env=self.env) for each in self._entries(event)]
        return Heard(answer for answer in answers if answer and answer != self._nothing(event))

    def read_entries(self):
        """As an agent does at its start, so that they stay when it moves to another folder."""
        for event in self.agent.events:
            self._entries(event)

    def _entries(self, event):
        if event not in self._commands:
            found = [installed_commands(self.agent.name, event, name) for name in self.tools]
            self._commands[event] = [command for commands in found for command in commands]
        return self._commands[event]

    def _nothing(self, event):
        return self.agent.nothing(self.agent.read({}, event)[0])

    def _set(self, payload, name, value):
        paths = self.agent.fields.get(name, FIELDS[name]).split()
        if paths:
            *above, key = paths[0].split(".")
            for each in above:
                payload = payload.setdefault(each, {})
            payload[key] = value
