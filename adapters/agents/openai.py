"""The bridge to the OpenAI Agents SDK, which runs checks as guardrails in its own process."""

from hookseal.adapters.agents.generic import Generic


class OpenAI(Generic):
    name = "openai"
    title = "OpenAI Agents SDK"
    verified = "0.28.0"
    bridge = "attach `hookseal.installer.guardrails(tool, ...)` in your code; see docs/library.md"

    events = {"pre_tool": "pre_tool", "post_tool": "post_tool"}
    context_at = ("post_tool",)
    deny_at = ("pre_tool",)
    ask_at = ()
    rewrites = False
    reports_failed_calls = False


AGENT = OpenAI()
