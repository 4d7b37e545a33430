"""MCP servers for one run, and their rendering in the form that most agents share."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hookseal.formats.errors import HooksealError

_HINT = (
    'a server is {"command": ..., "args": [...], "env": {...}} or {"url": ..., "headers": {...}}'
)


@dataclass(frozen=True)
class McpServer:
    """A command that speaks MCP on stdio, or the URL of a streamable HTTP server."""

    command: str = ""
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)


def read_servers(entries: Mapping[str, Any]) -> dict[str, McpServer]:
    """Check servers that are given as `McpServer`s or as the entries of an `mcpServers` object."""
    return {name: _read_server(name, entry) for name, entry in entries.items()}


def _read_server(name: str, entry: Any) -> McpServer:
    def refuse(cause: str) -> HooksealError:
        return HooksealError(f"MCP server {name!r} {cause}", _HINT)

    if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise refuse("needs a name of letters, digits, - and _")
    if isinstance(entry, McpServer):
        entry = {key: value for key, value in vars(entry).items() if value}
    if not isinstance(entry, Mapping) or bool(entry.get("command")) == bool(entry.get("url")):
        raise refuse("needs either a command or a url")
    remote = bool(entry.get("url"))
    known = {"url", "headers"} if remote else {"command", "args", "env"}
    if unknown := sorted(set(entry) - known - {"type"}):
        raise refuse(f"has a key that cannot be passed on: {unknown[0]}")
    if entry.get("type") not in (None, "http" if remote else "stdio"):
        raise refuse(f"has a type that cannot be passed on: {entry['type']}")
    target = entry["url" if remote else "command"]
    args, pairs = entry.get("args", ()), entry.get("headers" if remote else "env", {})
    if not isinstance(args, list | tuple) or not isinstance(pairs, Mapping):
        raise refuse("has a value of the wrong type")
    if not all(isinstance(text, str) for text in (target, *args, *pairs, *pairs.values())):
        raise refuse("has a value that is not a string")
    if remote:
        return McpServer(url=target, headers=dict(pairs))
    return McpServer(target, tuple(args), dict(pairs))


def render_servers(
    servers: Mapping[str, McpServer], url_key: str = "url", http_type: str | None = "http"
) -> str:
    """Return an `mcpServers` document. Agents differ only in how they mark an HTTP server."""

    def entry(server: McpServer) -> dict[str, Any]:
        if server.command:
            return {"command": server.command, "args": list(server.args), "env": dict(server.env)}
        kind = {"type": http_type} if http_type else {}
        return {**kind, url_key: server.url, "headers": dict(server.headers)}

    return json.dumps({"mcpServers": {name: entry(server) for name, server in servers.items()}})
