"""Printing: colour on a terminal only, and the same bytes in any locale."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.installer.cli.rewording import as_command
from hookseal.installer.report import Change, Report, render_notes

_COLOURS = {
    "green": "created updated deleted installed yes passed",
    "yellow": "modified outdated missing stale note: problem:",
    "red": "failed crashed unreadable error:",
    "cyan": "hint:",
}
_COLOUR_OF = {word: colour for colour, words in _COLOURS.items() for word in words.split()}


def _coloured(word: str) -> str:
    """Return the word in its colour, if it has one and colour is wanted."""
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return word
    colour = _COLOUR_OF.get(word.strip())
    if colour is None:
        return word
    return click.style(word, fg=colour)


def say(text: str = "", err: bool = False) -> None:
    """Print a line, replacing what the stream cannot encode. Only a terminal gets colour."""
    stream = sys.stderr if err else sys.stdout
    encoding = getattr(stream, "encoding", None) or "utf-8"
    printable = as_command(text).encode(encoding, "replace").decode(encoding)
    click.echo(printable, err=err)


def say_labelled(label: str, text: str, err: bool = False, indent: str = "") -> None:
    """Print a message after a label such as `note:`, and below it any hint that it has."""
    message, _, hint = text.partition("\nhint: ")
    say(f"{indent}{_coloured(label)} {message}", err)
    if hint:
        say(f"{indent}{_coloured('hint:')} {hint}", err)


def show_notes(notes: Iterable[Diagnostic], err: bool = False) -> None:
    for note in render_notes(notes):
        say_labelled("note:", note, err)


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 file" or "2 files"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def readable(feedback: str) -> str:
    """Return an envelope's findings as lines. Any other text is returned as it is."""
    try:
        envelope = json.loads(feedback)
        lines = [
            f"{each['filePath']}:{each['line'] or ''}: {each['rule']} {each['message']}"
            for each in envelope["findings"]
        ]
        return "\n".join([*lines, *envelope["nextSteps"]])
    except (ValueError, KeyError, TypeError):
        return feedback


def show_error(text: str) -> None:
    say_labelled("error:", text, err=True)


def show_json(data: Any) -> None:
    click.echo(json.dumps(data, indent=2))


def table_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return a line for each row, with the columns aligned."""
    if not rows:
        return []
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    lines = []
    for row in rows:
        cells = [_coloured(cell.ljust(width)) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join(cells).rstrip())
    return lines


def show_changes(changes: Iterable[Change], disk: Disk, err: bool = False) -> None:
    """Print a line for each file, then each error."""
    changes = list(changes)
    rows = []
    for change in changes:
        action = "modified" if change.conflict else change.action
        rows.append((action, disk.shown(change.path), ", ".join(change.agents)))
    for line in table_lines(rows):
        say(line, err)
    for change in changes:
        if change.error:
            show_error(str(change.error))
        for edit in change.edits:
            if edit.conflict:
                show_error(str(edit.as_error()))
            else:
                where = f"{disk.shown(edit.file)}, line {edit.line}"
                say_labelled("note:", f"{where}: your edit of {edit.subject} is kept", err)


def show_report(report: Report, disk: Disk, as_json: bool) -> None:
    """Print what an install or uninstall did, or in a dry run what it would do."""
    if as_json:
        show_json(report.as_json())
        return
    if report.dry_run:  # the diff alone goes to stdout, to be piped
        click.echo(report.diff.encode(), nl=False)
        unfinished = [change for change in report.changes if change.error or change.conflict]
        show_changes(unfinished, disk, err=True)
        say("Dry run: nothing was written." if report.diff else "Nothing would change.", err=True)
    else:
        show_changes(report.changes, disk)
    for note in report.notes:
        say_labelled("note:", note, err=report.dry_run)
