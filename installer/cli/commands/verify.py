"""`hook verify`."""

from typing import Any

import click

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.installer import verify as proving
from hookseal.installer.cli import options
from hookseal.installer.cli.output import say, say_labelled, show_json, table_lines
from hookseal.installer.cli.signals import cancel_on_signals
from hookseal.installer.targets import open_disk


@click.command()
@options.tool_options
@options.agent_option("Only this agent; repeat for more. Default: each that is found.")
@options.scope_options
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=proving.TIMEOUT,
    metavar="SECONDS",
    help=f"For each turn. Default: {proving.TIMEOUT}.",
)
@options.json_option
def verify(agents: tuple[str, ...], timeout: float, as_json: bool, **flags: Any) -> None:
    """Run the real agents against a scripted model, to show that hooks fire.

    It uses a throwaway home and project, none of your keys, and costs nothing. Exit 1 means that
    something which should work did not.

    \b
    Examples:
      hook verify
      hook verify --agent claude --project
    """
    disk = open_disk()
    source = options.given_source(disk, flags)
    with cancel_on_signals() as cancel:
        proofs = proving.verify(
            source,
            agents,
            options.chosen_scope(),
            disk.project,
            timeout=timeout,
            cancel=cancel,
            on_start=lambda agent, scope: say(f"running {agent} ({scope} scope) ...", err=True),
        )
    if as_json:
        show_json([proof.as_json() for proof in proofs])
    elif proofs:
        checks = list(proving.CHECKS)
        if not source.tool and not any("tool" in proof.claimed for proof in proofs):
            checks.remove("tool")
        _show_table(proofs, checks)
    if cancel.is_set():
        raise click.Abort
    click.get_current_context().exit(any(proof.state == "failed" for proof in proofs))


def _cell(proof: proving.Proof, check: str) -> str:
    if check in proof.observed:
        return "yes"
    if check in proof.claimed:
        return "failed"
    return "-"


def _row(proof: proving.Proof, checks: list[str]) -> list[str]:
    cells = [_cell(proof, check) for check in checks]
    return [proof.agent, proof.scope, proof.version or "-", *cells, proof.state]


def _unknown_tools_note(proof: proving.Proof) -> Diagnostic:
    names = ", ".join(f"`{name}`" for name in proof.unknown_tools)
    return Diagnostic(
        "unknown_tools",
        f"it offers the model tools that hookseal does not know. They pass any guard that has"
        f" `tools`, `files` or `command_match`: {names}",
        "upgrade hookseal; until then, a hook with `match` guards a tool by its name",
    )


def _show_table(proofs: list[proving.Proof], checks: list[str]) -> None:
    columns = ["agent", "scope", "version", *checks, "result"]
    titles = [column.upper().replace("_", " ") for column in columns]
    rows = [_row(proof, checks) for proof in proofs]
    head, *lines = table_lines([titles, *rows])
    say(head)
    for proof, line in zip(proofs, lines, strict=True):
        if proof.state == "not verified":
            say(f"{line}: {proof.reasons[0]}")
            continue
        say(line)
        label = "problem:" if proof.state == "failed" else "note:"
        for reason in proof.reasons:
            say_labelled(label, reason, indent="  ")
        if proof.unknown_tools:
            say_labelled("note:", str(_unknown_tools_note(proof)), indent="  ")
    if all(proof.state == "not verified" for proof in proofs):
        say_labelled("hint:", "nothing was run; `hook agents` shows which agents are here")
