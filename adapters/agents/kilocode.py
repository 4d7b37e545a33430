"""Kilo Code, which is built on OpenCode and takes the same plugin."""

from hookseal.adapters.agent import Own
from hookseal.adapters.agents.opencode import OpenCode

# Tools of its own whose names look like an MCP server's.
_NOT_MCP = (
    "board_post board_read cancel_wakeup cron_create cron_delete cron_list kilo_local_recall"
    " link_pr schedule_wakeup"
)


class Kilocode(OpenCode):
    name = "kilocode"
    title = "Kilo Code"
    verified = "7.7.9"
    caveats = {"redact": OpenCode.caveats["redact"]}
    programs = ("kilo", "kilocode")
    folder = "{config}/kilo"
    signs = (".kilo", ".kilocode", "kilo.json", "kilo.jsonc")
    default_scope = "project"

    rules = {
        "user": (Own("~/.kilocode/rules/{name}-rules.md"),),
        "project": (Own(".kilocode/rules/{name}-rules.md"),),
    }
    reads_first = (
        ("AGENTS.md", "CLAUDE.md"),
        (".kilo/rules/{name}-rules.md", ".kilocode/rules/{name}-rules.md"),
        ("~/.kilo/rules/{name}-rules.md", "~/.kilocode/rules/{name}-rules.md"),
    )
    mcp_files = {"user": "{own}/kilo.json {own}/kilo.jsonc", "project": "kilo.json kilo.jsonc"}
    ignores_server_cwd = ("user", "project")
    hook_files = {"user": "{own}/plugins/{name}.js", "project": ".kilo/plugins/{name}.js"}

    events = {**OpenCode.events, "stop": "session.idle"}
    tools = {
        **OpenCode.tools,
        "background_process": "shell",
        "notebook_edit": "file_edit",
        "semantic_search": "search",
        **dict.fromkeys(_NOT_MCP.split(), "unknown"),
    }
    background_tools = ("background_process",)
    harmless_tools = (*OpenCode.harmless_tools, "goal")


AGENT = Kilocode()
