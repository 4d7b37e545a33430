"""`hook handoff`."""

import subprocess
from typing import Any

import click

from hookseal.formats.errors import HooksealError
from hookseal.installer import checking
from hookseal.installer.cli import Misuse, as_command, options
from hookseal.installer.cli.output import say, say_labelled
from hookseal.installer.targets import open_disk
from hookseal.runtime.on_demand import scan_project


@click.command()
@options.tool_options
@options.agent_option("The agent to open.", multiple=False)
@click.option("--headless", is_flag=True, help="Run it without its interface, then scan again.")
@click.option("--print", "only_print", is_flag=True, help="Show the prompt, and open nothing.")
def handoff(agent: str | None, headless: bool, only_print: bool, **definition: Any) -> None:
    """Scan the project, and open an agent with the remaining findings as its prompt.

    \b
    Examples:
      hook handoff --agent claude
      hook handoff --agent codex --headless
    """
    if agent is None and not only_print:
        raise Misuse(HooksealError("no agent is named", "add --agent, or --print"))
    disk, ctx = open_disk(), click.get_current_context()
    invocation = checking.invocation_for(options.required_tool(disk, definition), disk)
    findings = scan_project(invocation, disk.project, disk.env).reading.findings
    if not findings:
        say("No findings: there is nothing to hand off.", err=True)
        return
    prompt = as_command(checking.handoff_prompt(invocation.name, findings))
    if only_print or agent is None:
        say(prompt)
        return
    from hookseal.adapters.headless import interactive_command

    if not headless:
        ctx.exit(subprocess.call(interactive_command(agent, prompt), cwd=disk.project))
    say(f"Handing {len(findings)} findings to {agent}...", err=True)
    _run_headless(agent, prompt, disk.project)
    left = scan_project(invocation, disk.project, disk.env).reading.findings
    say(f"Findings: {len(findings)} before, {len(left)} now.")
    ctx.exit(bool(left))


def _run_headless(agent: str, prompt: str, project: str) -> None:
    from hookseal.adapters.headless import launch
    from hookseal.adapters.headless.catalog import load_adapter
    from hookseal.installer.cli.launch import cancel_on_signals

    # Edits are what was asked for. Anything more is for the agent's own settings to allow.
    permission = "edit" if "edit" in load_adapter(agent).permissions else None
    if permission is None:
        say_labelled("note:", f"{agent} cannot be held to edits: its own defaults apply", err=True)
    with cancel_on_signals() as cancel:
        result = launch(agent, prompt, cwd=project, permission=permission, cancel=cancel)
    if result.text:
        say(result.text)
    if result.status != "completed":
        hint = f"see what it does with `hook launch --agent {agent} hello`"
        raise HooksealError(f"{agent} did not finish: {result.error or result.status}", hint)
