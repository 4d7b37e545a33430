"""Claude Code."""

from __future__ import annotations

import re

from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.servers import render_servers
from hookseal.adapters.headless.streams import ClaudeStream
from hookseal.adapters.headless.wire import Request

# A heading, then a name on each line. In a request's JSON, a line break is two characters.
_DEFERRED = r"deferred tools are now available.*?:((?:\\n[\w-]+)+)"


class ClaudeScript(Script):
    model = None
    # "full" is refused to root, which is who runs in most containers.
    permission = "edit"
    write_tool = ("Write", "file_path", "content")
    shell_tool = ("Bash", "command")

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        if context.permission == self.permission:
            plan.add("--allowedTools=Bash")
        plan.env |= {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def deferred_tools(self, request: Request) -> list[str]:
        return "".join(re.findall(_DEFERRED, request.text)).split("\\n")[1:]


class Claude(Adapter):
    name = "claude"
    programs = ("claude",)
    verified = Verification(
        "ran", "2.1.358", "2026-12-25", ("https://code.claude.com/docs/en/headless",)
    )
    home_variables = ("CLAUDE_CONFIG_DIR",)
    args = ("--print", "--output-format=stream-json", "--verbose")
    transports = ("stdin", "argv")
    flags = {"model": "--model", "effort": "--effort", "resume": "--resume"}
    options = ("mcp_servers",)
    efforts = ("low", "medium", "high", "xhigh", "max")
    permissions = {
        "read-only": ("--permission-mode=plan",),
        "edit": ("--permission-mode=acceptEdits",),
        "full": ("--permission-mode=bypassPermissions",),
    }
    key_variable = "ANTHROPIC_API_KEY"
    parser = ClaudeStream
    interactive = ("--",)
    script = ClaudeScript()

    def plan(self, context: Context) -> Plan:
        plan = super().plan(context)
        if context.mcp_servers:
            plan.files["mcp.json"] = render_servers(context.mcp_servers)
            plan.add(f"--mcp-config={context.run_folder / 'mcp.json'}")
        return plan


ADAPTER = Claude
