"""oh-my-pi, a fork of pi with tools of its own."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from hookseal.adapters.agent import Own
from hookseal.adapters.agents.pi import Pi, plain_path
from hookseal.adapters.calls import Call
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.payload import is_usable_text, paths_in, pick
from hookseal.adapters.protocol import Json
from hookseal.formats.light_typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hookseal.adapters.disk import View

_ALWAYS = "alwaysApply: true"
_PATH_PREFIX = r"[@:](?=[/\\~]|[A-Za-z]:)|:(?=\.\.?[/\\])"
_ADDRESS = r"(?!file:)[A-Za-z][\w+.-]+://"
# In its patches, a section starts with `[PATH#TAG]`, and `MV PATH` moves that file.
_FILE_IN_PATCH = r"""(?m)^(?:\[["']?(.+?)["']?(?:#\w{4})?\]|MV +["']?(.+?)["']?)[ \t\r]*$"""


class Omp(Pi):
    name = "omp"
    title = "oh-my-pi"
    verified = "18.2.3"
    caveats = {
        "": "it waits 30 seconds for a hook, so a slower check is cut short",
        "stop": "a headless run that ends while a subagent is still at work has no stop",
        "session_end": "it waits only 2 seconds for a hook at the end of a session",
    }
    programs = ("omp",)
    folder = "~/.omp/agent"
    moved_by = ""  # it follows pi's variable, under which the two would share their files
    signs = (".omp",)

    # Not AGENTS.md, which many other agents' files hide from it.
    rules = {
        "user": (Own("{own}/rules/{name}.md", _ALWAYS),),
        "project": (Own(".omp/rules/{name}.md", _ALWAYS),),
    }
    reads_first = ()
    mcp_files = {"user": "{own}/mcp.json", "project": ".omp/mcp.json"}

    hook_files = {"user": "{own}/extensions/{name}.js", "project": ".omp/extensions/{name}.js"}
    max_timeout = 28  # after 30 seconds it gives up on a handler, and denies the tool

    events = {
        **Pi.events,
        "prompt_submit": "before_agent_start",
        "stop": "session_stop",
        "notification": "tool_approval_requested",
    }
    tools = {
        "bash": "shell",
        "eval": "shell",
        "hub": "shell",
        "write": "file_write",
        "edit": "file_edit",
        "apply_patch": "file_edit file_write",
        "ast_edit": "unknown file_edit",  # it names patterns, and stages its changes for later
        "read": "file_read web",
        "grep": "search",
        "glob": "search",
        "ast_grep": "search",
        "web_search": "web",
        "github": "web",
        "task": "subagent",
        "debug": "unknown",
        "lsp": "unknown",
    }
    harmless_tools = ("todo", "ask", "yield", "goal", "think", "checkpoint", "rewind")
    path_prefix = _PATH_PREFIX
    mcp_form = "mcp__{server}_{tool}"

    def read(self, payload: Json, event: str) -> tuple[Call, list[str]]:
        call, kinds = super().read(payload, event)
        if call.tool in ("file_read", "search"):
            files = [file for path in call.files for file in _files_meant(path, call.cwd)]
            call = call._replace(files=tuple(files))
        return call, kinds

    def read_tool(self, native: str, given: Any) -> tuple[list[str], Json]:
        path = pick(given, "path")
        if native in ("read", "write") and isinstance(path, str) and re.match(_ADDRESS, path):
            # Other addresses are its own. One that stands for a tool raises that tool's events.
            return ["web" if path.lower().startswith(("http:", "https:")) else "unknown"], {}
        if native == "hub":
            command = _command_of_hub(given)
            return (["shell"], {"command": command}) if command else (["unknown"], {})
        kinds, fields = super().read_tool(native, given)
        if native == "read":
            return ["file_read"], fields
        patch = pick(given, "input _input")
        if native == "edit" and isinstance(patch, str) and (files := _files_in_patch(patch)):
            added = "".join(re.findall(r"(?m)^\+(.*\n?)", patch))
            return ["file_edit"], {"files": files, "new": added}
        if native == "write" and isinstance(path, str):  # it takes a patch's header for a path
            fields["files"] = _files_in_patch(path) or fields["files"]
        return kinds, fields

    def rewrite(self, call: Call, tool_input: Json) -> Json:
        if call.native_tool == "hub" and "command" in tool_input:
            tool_input = dict(tool_input)
            command = tool_input.pop("command")
            if tool_input.get("op") == "send":
                tool_input["text"] = command
            else:
                tool_input |= {"application": "sh", "args": ["-c", command]}
        return super().rewrite(call, tool_input)

    def hook_notes(self, view: View) -> Iterator[Diagnostic]:
        if view.scope == "user" and view.disk.env.get(Pi.moved_by):
            yield Diagnostic(
                "hidden",
                f"where {Pi.moved_by} is set, as here, it does not read {self.folder}",
                "start omp without that variable, or install with --project",
            )

    def trusts_project(self, view: View) -> bool:
        return True  # it never asks


def _command_of_hub(given: Any) -> str:
    """Return the command that a `hub` call starts or types, or "" for its other uses."""
    application, arguments, text = (pick(given, key) for key in ("application", "args", "text"))
    if not is_usable_text(application):
        return text if isinstance(text, str) else ""
    import shlex

    return shlex.join([application, *map(str, arguments if isinstance(arguments, list) else ())])


def _files_in_patch(patch: str) -> list[str]:
    names = [edited or moved_to for edited, moved_to in re.findall(_FILE_IN_PATCH, patch)]
    return [plain_path(name, _PATH_PREFIX) for name in paths_in(names)]


def _files_meant(path: str, cwd: str) -> list[str]:
    """Return the files in a path to read or search: a list, with selectors such as `:10-20`."""

    def exists(name: str) -> bool:
        return os.path.lexists(os.path.join(cwd, name))

    def without_selector(name: str) -> str:
        return plain_path(re.sub(r"(?<=.)(?::(?![/\\])|\?q=).*", "", name.strip()), _PATH_PREFIX)

    if exists(path):
        return [path]
    files = []
    for listed in filter(str.strip, path.split(";")):
        file = without_selector(listed)
        # It splits at commas and spaces too, if that gives files.
        parts = [without_selector(part) for part in re.findall(r"[^,\s]+", listed)]
        found = [] if exists(file) else [*filter(exists, parts)]
        files += found or [file]
    return files


AGENT = Omp()
