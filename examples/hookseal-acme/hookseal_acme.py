"""Acme, an imaginary agent with a hook protocol of its own."""

from hookseal.adapters import Agent, Call, Own, Shared


class Acme(Agent):
    name = "acme"
    title = "Acme"
    programs = ("acme",)
    folder = "~/.acme"
    moved_by = "ACME_HOME"
    signs = (".acme",)

    rules = {"user": (Own("{own}/rules/{name}.md"),), "project": (Shared("AGENTS.md"),)}

    # {"hooks": {"afterTool": [{"command": "...", "timeout": 35000, "matcher": "^(save)$"}]}}
    hook_files = {"user": "{own}/config.json", "project": ".acme/config.json"}
    grouped = False
    timeout_unit = 1000

    # {"event": "afterTool", "cwd": "...", "call": {"name": "save", "args": {"path": "..."}}}
    events = {"pre_tool": "beforeTool", "post_tool": "afterTool", "stop": "done"}
    tools = {"run": "shell", "save": "file_write", "change": "file_edit"}
    fields = {"event": "event", "native_tool": "call.name", "input": "call.args"}
    input_names = ("command", "path", "content")

    context_at = ("post_tool",)
    deny_at = ("pre_tool", "stop")

    def context(self, call: Call, text: str) -> dict[str, str]:
        return {"tell": text}

    def refuse_tool(self, call: Call, verdict: str, reason: str) -> dict[str, str]:
        return {"refuse": reason}

    def block(self, call: Call, reason: str) -> dict[str, str]:
        return {"keepWorking": reason}
