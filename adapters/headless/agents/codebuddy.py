"""CodeBuddy Code."""

from __future__ import annotations

import re
from pathlib import Path

from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.servers import render_servers
from hookseal.adapters.headless.streams import ClaudeStream
from hookseal.adapters.headless.wire import Request, Step, Use


class CodeBuddyScript(Script):
    write_tool = ("Write", "file_path", "content")
    shell_tool = ("Bash", "command")
    untried = {
        "stop:deny": "with --print it exits even if the stop is held",
        "session_end": "with --print it exits without it",
    }

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        plan.env |= {
            "CODEBUDDY_BASE_URL": f"{url}/v1",
            "CODEBUDDY_API_KEY": "dummy",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def fail(self, file: Path) -> list[Step]:
        edit = {"file_path": str(file), "old_string": "absent", "new_string": "new"}
        return [Use("Read", {"file_path": str(file)}), Use("Edit", edit)]

    def deferred_tools(self, request: Request) -> list[str]:
        # Lines of the form `name: description`, as they are spelt in JSON.
        _, _, listed = request.text.partition("<available_deferred_tools>")
        return re.findall(r"\\n([\w-]+): ", listed.partition("</available_deferred_tools>")[0])


class CodeBuddy(Adapter):
    name = "codebuddy"
    programs = ("codebuddy",)
    verified = Verification(
        "ran", "2.117.0", "2026-12-25", ("https://www.codebuddy.ai/docs/cli/headless",)
    )
    home_variables = ("CODEBUDDY_CONFIG_DIR",)
    args = ("--print", "--output-format=stream-json")
    transports = ("stdin", "argv")
    flags = {"model": "--model", "effort": "--effort", "resume": "--resume"}
    options = ("mcp_servers",)
    efforts = ("minimal", "low", "medium", "high", "xhigh", "max")
    permissions = {
        "read-only": ("--permission-mode=plan",),
        "edit": ("--permission-mode=acceptEdits",),
        "full": ("--permission-mode=bypassPermissions",),
    }
    key_variable = "CODEBUDDY_API_KEY"
    parser = ClaudeStream
    interactive = ("--",)
    script = CodeBuddyScript()

    def plan(self, context: Context) -> Plan:
        plan = super().plan(context)
        if context.mcp_servers:
            plan.files["mcp.json"] = render_servers(context.mcp_servers)
            plan.add(f"--mcp-config={context.run_folder / 'mcp.json'}")
        return plan


ADAPTER = CodeBuddy
