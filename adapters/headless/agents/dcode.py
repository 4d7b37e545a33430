"""Deep Agents Code."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hookseal.adapters.headless.adapter import Adapter, Script, Verification
from hookseal.adapters.headless.events import Error, Event, Message, SessionStarted
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.servers import render_servers
from hookseal.adapters.headless.streams import Ending, Parser
from hookseal.formats.escapes import without_escapes


class DcodeOutput(Parser):
    """Only what the model says. All else goes to standard error, as prose."""

    def __init__(self) -> None:
        self._lines: list[str] = []

    def feed(self, line: str) -> list[Event]:
        self._lines.append(line)
        return []

    def finish(self, ending: Ending) -> Iterator[Event]:
        said = without_escapes(ending.stderr)
        if thread := re.search(r"\bThread:\s+([\w-]+)", said):
            yield SessionStarted(thread[1])
        if answer := "\n".join(self._lines).strip():
            yield Message(answer)
        failure = re.search(r"(?ms)^Agent error: (.+)", said)
        if failure and ending.exit_code:
            yield Error(" ".join(failure[1].split()))  # it wraps long lines


class DcodeScript(Script):
    model = "openai:scripted"
    write_tool = ("write_file", "file_path", "content")
    shell_tool = ("execute", "command")
    untried = {"pre_tool:ask": "a headless run approves what it would ask about"}

    def connect(self, plan: Plan, context: Context, url: str) -> None:
        plan.add('--model-params={"use_responses_api": false}')
        plan.add("--trust-project-hooks", "--trust-project-mcp")
        # On a busy machine, its JavaScript interpreter starts too slowly, which fails the turn.
        plan.add("--no-interpreter")
        plan.env |= {
            "OPENAI_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": "dummy",
            "DEEPAGENTS_CODE_OFFLINE": "1",
            "DEEPAGENTS_CODE_NO_UPDATE_CHECK": "1",
            "DEEPAGENTS_CODE_RIPGREP_INSTALLER": "system",
        }


class Dcode(Adapter):
    name = "dcode"
    programs = ("dcode",)
    verified = Verification(
        "ran", "0.1.88", "2026-12-25", ("https://github.com/langchain-ai/deepagents",)
    )
    home_variables = ("DEEPAGENTS_HOME",)
    args = ("--quiet",)
    transports = ("stdin", "argv")
    prompt_flag = "--non-interactive"
    flags = {"model": "--model", "resume": "--resume"}
    options = ("mcp_servers",)
    # A headless run approves every edit, and has a shell only with a list of allowed commands.
    permissions = {
        "read-only": ("--allow-fs-tools=read_file,ls,glob,grep",),
        "edit": (),
        "full": ("--shell-allow-list=all",),
    }
    parser = DcodeOutput
    interactive = ("--message",)
    script = DcodeScript()

    def plan(self, context: Context) -> Plan:
        plan = super().plan(context)
        if context.transport == "stdin":
            plan.add("--stdin")
        if context.mcp_servers:
            plan.files["mcp.json"] = render_servers(context.mcp_servers)
            plan.add(f"--mcp-config={context.run_folder / 'mcp.json'}")
        return plan


ADAPTER = Dcode
