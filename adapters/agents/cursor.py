"""Cursor."""

from hookseal.adapters.agent import Agent, Own

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from hookseal.adapters.launch import Launch
    from hookseal.adapters.protocol import Json
    from hookseal.adapters.words import Call


class Cursor(Agent):
    name = "cursor"
    title = "Cursor"
    caveats = {"pre_tool": "its gate needs `allow` for no opinion, which may skip its own prompt"}
    programs = ("cursor-agent", "cursor")
    folder = "~/.cursor"
    signs = (".cursor", ".cursorrules")

    rules = {
        "project": (
            Own(".cursor/rules/{name}.mdc", "description: Rules for {name}\nalwaysApply: true"),
        )
    }
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = {"user": "{own}/mcp.json", "project": ".cursor/mcp.json"}

    hook_files = {"user": "{own}/hooks.json", "project": ".cursor/hooks.json"}
    grouped = False
    requires = {"version": 1}
    gets_here_document = True
    adds_call_operator = True
    loaded_by = ("grok",)

    # Not afterFileEdit: no answer to that reaches the model.
    events = {
        "session_start": "sessionStart",
        "session_end": "sessionEnd",
        "prompt_submit": "beforeSubmitPrompt",
        "pre_tool": "preToolUse",
        "post_tool": "postToolUse",
        "stop": "stop",
        "subagent_stop": "subagentStop",
        "pre_compact": "preCompact",
    }
    other_events = dict.fromkeys(
        ("beforeShellExecution", "beforeMCPExecution", "beforeReadFile", "subagentStart"),
        "pre_tool",
    )
    tools = {
        "Shell": "shell",
        "Write": "file_write file_edit",
        "Read": "file_read",
        "Grep": "search",
        "Task": "subagent",
    }
    mcp_sign = "MCP:"
    fields = {"session": "conversation_id", "project": "workspace_roots.0", "files": "file_path"}
    project_variable = "CURSOR_PROJECT_DIR"
    context_at = ("session_start", "post_tool")
    deny_at = ("prompt_submit", "pre_tool", "stop", "subagent_stop")

    def hook_value(self, launch: "Launch") -> "dict[str, Any]":
        # Its own cap counts a whole conversation, after which a gate would go quiet for good.
        uncapped = {"loop_limit": None} if launch.event == "stop" and launch.argv else {}
        return {**super().hook_value(launch), **uncapped}

    def ignores(self, call: "Call") -> bool:
        return call.event == "stop" and call.raw.get("status", "completed") != "completed"

    def nothing(self, call: "Call") -> "Json":
        answers: dict[str, Json] = {
            "pre_tool": {"permission": "allow"},
            "prompt_submit": {"continue": True},
        }
        return answers.get(self.acts_like(call.event), {})

    def context(self, call: "Call", text: str) -> "Json":
        return {"additional_context": text}

    def refuse_tool(self, call: "Call", verdict: str, reason: str) -> "Json":
        return {"permission": "deny", "user_message": reason, "agent_message": reason}

    def block(self, call: "Call", reason: str) -> "Json":
        if call.event == "prompt_submit":
            return {"continue": False, "user_message": reason}
        return {"followup_message": reason}


AGENT = Cursor()
