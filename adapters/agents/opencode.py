"""OpenCode."""

from hookseal.adapters.agent import Agent, Shared, existing
from hookseal.adapters.calls import KINDS
from hookseal.adapters.js_plugin import JsPluginAgent
from hookseal.formats.light_typing import Any

_RULES = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")
_USER_RULES = ("{own}/AGENTS.md", "~/.claude/CLAUDE.md")


class OpenCode(JsPluginAgent):
    name = "opencode"
    title = "OpenCode"
    verified = "1.19.5"
    caveats = {
        "stop": "it has no stop hook, so stop checks run after each text from the model",
        "redact": "a redaction does not reach a tool that failed, though it does a failed command",
    }
    programs: tuple[str, ...] = ("opencode",)
    folder = "{config}/opencode"
    signs: tuple[str, ...] = (".opencode", "opencode.json", "opencode.jsonc")

    rules = {
        "user": (*existing(*_USER_RULES), Shared(_USER_RULES[0])),
        "project": (*existing(*_RULES), Shared(_RULES[0])),
    }
    reads_first: tuple[tuple[str, ...], ...] = (_RULES, _USER_RULES)
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = {
        "user": "{own}/opencode.json {own}/opencode.jsonc",
        "project": "opencode.json opencode.jsonc",
    }
    mcp_path = ("mcp",)
    other_mcp_paths = (("mcp", "servers"),)  # as in the second version of its config
    dialect = ("comments", "commas", "bom")

    hook_files = {"user": "{own}/plugins/{name}.js", "project": ".opencode/plugins/{name}.js"}
    template = "opencode.js"

    events = {
        "session_start": "session.created",
        "session_end": "dispose",
        "prompt_submit": "chat.message",
        "pre_tool": "tool.execute.before",
        "post_tool": "tool.execute.after",
        "stop": "experimental.text.complete",
        "pre_compact": "experimental.session.compacting",
        "notification": "permission.asked",
    }
    tools = {
        "bash": "shell",
        "write": "file_write",
        "edit": "file_edit",
        "apply_patch": "file_edit file_write",
        "read": "file_read",
        "grep": "search",
        "glob": "search",
        "webfetch": "web",
        "websearch": "web",
        "task": "subagent",
        "plan_exit": "unknown",
    }
    harmless_tools: tuple[str, ...] = ("question", "skill", "todowrite")
    mcp_sign = "_"  # nothing surer tells an MCP server's tool from one of its own
    input_names = ("command", "filePath", "content")
    fields = {
        "event": "",
        "session": "input.sessionID event.properties.sessionID",
        "cwd": "directory event.properties.info.directory",
        "native_tool": "input.tool",
        "call_id": "input.callID",
        "input": "input.args output.args",
        "output": "output.output output.content output.text",
        "result": "output",
        "prompt": "output.parts",
        "repeated": "repeated",
    }
    context_at = (*Agent.context_at, "pre_compact")
    deny_at = ("prompt_submit", "pre_tool", "stop")
    rewrites = True
    redacts = KINDS

    def mcp_value(self, server: dict[str, Any]) -> dict[str, Any]:
        value = {"type": "local", "command": [server["command"], *server["args"]]}
        if "env" in server:
            value["environment"] = server["env"]
        if "cwd" in server:
            value["cwd"] = server["cwd"]
        return value


AGENT = OpenCode()
