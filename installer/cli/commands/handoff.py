"""`hook handoff`."""

import subprocess
import textwrap
from collections.abc import Sequence
from typing import Any

import click

from hookseal.adapters.calls import Finding
from hookseal.adapters.disk import Disk
from hookseal.formats.errors import HooksealError
from hookseal.installer.cli import options
from hookseal.installer.cli.errors import Misuse
from hookseal.installer.cli.output import say, say_labelled
from hookseal.installer.cli.rewording import as_command
from hookseal.installer.cli.signals import cancel_on_signals
from hookseal.installer.cli.tool_checks import given_checks
from hookseal.installer.targets import open_disk
from hookseal.runtime.arguments import Invocation
from hookseal.runtime.by_hand import scan_project
from hookseal.runtime.findings.baseline import compare, load_baseline
from hookseal.runtime.findings.reading import Reading, without

_PROMPT_CHARACTERS = 20_000


@click.command()
@options.tool_options
@options.scope_options
@options.agent_option("The agent to open.", multiple=False)
@click.option("--headless", is_flag=True, help="Run it without its interface, then scan again.")
@click.option("--print", "only_print", is_flag=True, help="Show the prompt, and open nothing.")
def handoff(agent: str | None, headless: bool, only_print: bool, **flags: Any) -> None:
    """Scan the project, and open an agent with the remaining findings as its prompt.

    \b
    Examples:
      hook handoff --agent claude
      hook handoff --agent codex --headless
    """
    if agent is None and not only_print:
        raise Misuse(HooksealError("no agent is named", "add --agent, or --print"))
    disk, ctx = open_disk(), click.get_current_context()
    invocation = given_checks(disk, flags)
    reading = _scanned(invocation, disk)
    findings = reading.findings
    if not findings:
        say("No findings: there is nothing to hand off.", err=True)
        return
    new = compare(reading, load_baseline(disk.project, invocation.name), None).new
    prompt = as_command(handoff_prompt(invocation.name, findings, new))
    if only_print or agent is None:
        say(prompt)
        return
    from hookseal.adapters.headless import interactive_command

    if not headless:
        ctx.exit(subprocess.call(interactive_command(agent, prompt), cwd=disk.project))
    say(f"Handing {len(findings)} findings to {agent}...", err=True)
    _run_headless(agent, prompt, disk.project)
    left = _scanned(invocation, disk).findings
    say(f"Findings: {len(findings)} before, {len(left)} now.")
    ctx.exit(bool(left))


def _scanned(invocation: Invocation, disk: Disk) -> Reading:
    found, _ = scan_project(invocation, disk.project, disk.env)
    for note in found.notes:
        say_labelled("note:", note, err=True)
    return found.reading


def handoff_prompt(name: str, findings: Sequence[Finding], new: Sequence[Finding]) -> str:
    """Return a prompt that lists the findings, cut to fit one argument on any system.

    The findings that are `new` since the baseline come first, and are marked; then errors.
    """
    old = without(findings, new)
    labelled = [*(("(new)", each) for each in new), *(("", each) for each in old)]
    labelled.sort(key=lambda pair: (not pair[0], pair[1].severity != "error"))
    lines, room = [], _PROMPT_CHARACTERS
    for label, finding in labelled:
        place = f"{finding.file}:{finding.line}" if finding.line else finding.file
        lines.append(" ".join(f"- {place}: {finding.rule} {finding.message} {label}".split()))
        if finding.detail:
            lines[-1] += "\n" + textwrap.indent(finding.detail, "  ")
        room -= len(lines[-1])
        if room < 0:
            break
    if more := len(findings) - len(lines):
        lines.append(f"There are {more} more; `hook check` shows what is left.")
    ask = f"Fix these findings from {name}. Correct the code rather than silence a check."
    return "\n".join([ask, "", *lines]).replace("\0", "")


def _run_headless(agent: str, prompt: str, project: str) -> None:
    from hookseal.adapters.headless import launch
    from hookseal.adapters.headless.registry import load_adapter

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
