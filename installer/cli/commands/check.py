"""`hook check`."""

import sys
from collections import Counter
from typing import Any

import click

from hookseal.adapters.calls import Finding
from hookseal.installer.cli import options
from hookseal.installer.cli.commands.check_on import MadeUpCall, check_on
from hookseal.installer.cli.output import counted, say, say_labelled, table_lines
from hookseal.installer.cli.progress import progress_shown
from hookseal.installer.cli.tool_checks import given_checks
from hookseal.installer.operations import run_checks
from hookseal.installer.targets import open_disk
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.by_hand import Checked, check_now
from hookseal.runtime.findings.baseline import compare
from hookseal.runtime.findings.envelope import render_envelope
from hookseal.runtime.findings.reading import Reading, merge, without

_WIDEST_COMMAND = 48


@click.command()
@options.tool_options
@options.scope_options
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json"]),
    help="Default: text on a terminal, and else what a model would get.",
)
@click.option("--shell", metavar="CMD", help="Try a call of this shell command.")
@click.option("--read", metavar="FILE", help="Try a read of this file.")
@click.option("--write", metavar="FILE", help="Try a write to this file.")
@click.option("--prompt", metavar="TEXT", help="Try this prompt.")
@click.argument("paths", metavar="[FILE]...", nargs=-1, type=click.Path())
def check(form: str | None, paths: tuple[str, ...], **flags: Any) -> None:
    """Run the tool's checks now, and show all that they find.

    With no FILE, scans the whole project. Exits 1 if a check fails, unless the baseline has all
    of its findings.

    With --on, tries the hooks of that event on a made-up call, and exits 1 for a denial.

    \b
    Examples:
      hook check src/app.py
      hook check --on pre_tool --shell "git push --force"
    """
    disk = open_disk()
    files = run_checks.existing_files(paths)
    made_up = MadeUpCall(*(flags.pop(name) for name in MadeUpCall._fields))
    if made_up.given or flags.get("on") not in (None, "post_tool"):
        click.get_current_context().exit(check_on(disk, made_up, files, form == "json", flags))

    if flags.get("command") is None:
        flags["on"] = None
    invocation = given_checks(disk, flags)
    with progress_shown():
        checked = check_now(invocation, files, disk.project, disk.env)
    verdict = checked.conclusion.verdict

    for note in checked.notes:
        say_labelled("note:", note, err=True)
    if form == "text" or (form is None and sys.stdout.isatty()):
        _show_text(checked, lists_old_findings=bool(files))
    else:
        _show_for_a_program(checked, invocation.name, always_json=form == "json")
    if verdict.notice and verdict.notice not in verdict.reason:
        say_labelled("note:", verdict.notice, err=True)
    click.get_current_context().exit(0 if checked.passes else 1)


def _show_for_a_program(checked: Checked, name: str, always_json: bool) -> None:
    if checked.error:
        raise checked.error
    if always_json and checked.conclusion.comparison is None:
        nothing = compare(Reading(), None, None)
        click.echo(render_envelope(name, Reading(), nothing, notes=checked.conclusion.texts))
    elif checked.conclusion.verdict.reason:
        click.echo(checked.conclusion.verdict.reason.encode(errors="replace"))
    elif not checked.conclusion.verdict.notice:
        say("No findings.", err=True)


def _show_text(checked: Checked, lists_old_findings: bool) -> None:
    findings = merge([reading for each in checked.results for reading in each.readings]).findings
    comparison = checked.conclusion.comparison
    new = list(findings)
    if comparison is not None and comparison.baseline is not None:
        new = list(comparison.new)
    old = without(findings, new) if lists_old_findings else []

    for line in table_lines([_row(result, Counter(new)) for result in checked.results]):
        say(line)
    if new or old or checked.conclusion.texts:
        say()
    _show_findings(new, "")
    _show_findings(old, " (in the baseline)")
    for text in checked.conclusion.texts:
        say(text)
    if comparison and comparison.regressed and not new:
        say(f"The score, {comparison.score}, is below the baseline's {comparison.baseline}.")
    if checked.error:
        say_labelled("hint:", checked.error.hint)


def _row(result: CheckResult, new: Counter[Finding]) -> tuple[str, str, str]:
    """Return a check's row in the table. It has passed if the baseline has all its findings."""
    label = " ".join(result.label.split())
    if len(label) > _WIDEST_COMMAND:
        label = f"{label[: _WIDEST_COMMAND - 3]}..."
    if result.status == "skipped":
        return "skipped", label, result.why
    word = "passed" if result.status == "passed" else "failed"
    facts = [f"{result.seconds:.1f}s", result.why]
    if findings := merge(result.readings).findings:
        new_count = (Counter(findings) & new).total()
        old_count = len(findings) - new_count
        if new_count:
            facts.append(counted(new_count, "finding"))
        elif result.status == "failed" and not result.damage:
            word = "passed"
        if old_count:
            facts.append(f"{old_count} in the baseline")
    return word, label, ", ".join(fact for fact in facts if fact)


def _place(finding: Finding) -> tuple[str, int, int]:
    return finding.file, finding.line or 0, finding.column or 0


def _show_findings(findings: list[Finding], remark: str) -> None:
    for finding in sorted(findings, key=_place):
        _show_finding(finding, remark)


def _show_finding(finding: Finding, remark: str) -> None:
    place = ":".join(str(part) for part in _place(finding) if part)
    level = "" if finding.severity == "error" else "warning:"
    words = [place and f"{place}:", level, finding.rule, finding.message]
    say(" ".join(word for word in words if word) + remark)
    for line in (finding.detail or "").splitlines():
        say(f"    {line}")
