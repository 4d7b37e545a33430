"""The bridge that serves a tool's checks to any MCP client."""

from hookseal.adapters.agents.generic import Generic


class Mcp(Generic):
    name = "mcp"
    title = "Any MCP client"
    verified = "2.4.1"
    bridge = "run `hook mcp`, or set `mcp = true` in hook.toml to register it with each agent"

    events = {"post_tool": "post_tool"}
    deny_at = ()
    ask_at = ()
    rewrites = False
    redacts = ()


AGENT = Mcp()
