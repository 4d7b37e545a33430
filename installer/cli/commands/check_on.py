"""`hook check --on EVENT`: trying a guard or a stop hook."""

import json
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import click

from hookseal.adapters.calls import EVENTS, STOP_EVENTS, TOOL_EVENTS, Call
from hookseal.adapters.disk import Disk
from hookseal.adapters.keys import suggestion
from hookseal.installer.cli import options
from hookseal.installer.cli.output import readable, say, say_labelled, table_lines
from hookseal.installer.definition.source import Source
from hookseal.installer.definition.to_run import resolve_run
from hookseal.installer.operations import run_checks
from hookseal.installer.report import UsageError
from hookseal.runtime.answers.response import Response
from hookseal.runtime.by_hand import try_call


class MadeUpCall(NamedTuple):
    """The flags that say what the agent is to seem to do."""

    shell: str | None
    read: str | None
    write: str | None
    prompt: str | None

    @property
    def given(self) -> list[str]:
        return [f"--{name}" for name, value in self._asdict().items() if value is not None]


def check_on(
    disk: Disk, made_up: MadeUpCall, files: Sequence[str], as_json: bool, flags: dict[str, Any]
) -> int:
    """Try the hooks, and return the exit code: 1 for a denial or a rewrite of unnamed files."""
    event = flags.get("on") or ("prompt_submit" if made_up.prompt is not None else "pre_tool")
    call = _call(event, made_up, files, disk)
    defines_hook = any(flags.get(key) is not None for key in ("command", "deny", "ask"))
    source = options.given_source(disk, {**flags, "on": event if defines_hook else None})
    runnable = resolve_run(source, options.chosen_scope(), disk, with_every_hook=True)
    response, results = try_call(run_checks.invocation_at(event, runnable, disk), call, disk.env)

    if as_json:
        click.echo(json.dumps(response.answer()))
    else:
        for line in table_lines([(each.status, each.label) for each in results]):
            say(line)
        say(_in_words(response))
    if response.verdict.notice:
        say_labelled("note:", response.verdict.notice, err=True)
    if source.manifest and not _is_installed(source, disk):
        note = "this tried the manifest, which is not what is installed; run `hook install`"
        say_labelled("note:", note, err=True)
    return int(response.word == "deny" or any(each.damage for each in results))


def _is_installed(source: Source, disk: Disk) -> bool:
    from hookseal.installer.operations.status import Query, examine  # slow to import

    rows = examine(source, Query(), disk).rows
    return bool(rows) and not any(row.status.state in ("outdated", "missing") for row in rows)


def _call(event: str, made_up: MadeUpCall, files: Sequence[str], disk: Disk) -> Call:
    _check_flags_fit(event, made_up, files)
    call = Call("generic", event, files=tuple(files), prompt=made_up.prompt, raw={})
    call = call._replace(cwd=os.getcwd(), project=disk.project, session=str(os.getpid()))
    # The tools have Claude Code's names, in which a `match` for any agent is written.
    if made_up.shell is not None:
        return call._replace(tool="shell", native_tool="Bash", command=made_up.shell)
    if made_up.read is not None:
        return call._replace(tool="file_read", native_tool="Read", files=_absolute(made_up.read))
    if made_up.write is not None:
        write = call._replace(tool="file_write", native_tool="Write", content="")
        return write._replace(files=_absolute(made_up.write))
    return call


def _absolute(file: str) -> tuple[str]:
    return (os.path.abspath(file),)


def _check_flags_fit(event: str, made_up: MadeUpCall, files: Sequence[str]) -> None:
    if event not in EVENTS:
        raise UsageError(f"--on cannot be {event!r}", suggestion(event, EVENTS))
    fitting = {"prompt_submit": ["--prompt"]}.get(event, [])
    if event in TOOL_EVENTS:
        fitting = ["--shell", "--read", "--write"]
    given = made_up.given
    if len(given) != bool(fitting) or not set(given) <= set(fitting):
        hint = f"give one of {', '.join(fitting)}" if fitting else f"leave out {given[0]}"
        raise UsageError(f"that does not describe a call at {event}", hint)
    if files and event not in STOP_EVENTS:
        raise UsageError(f"a FILE means nothing at {event}", "give it with --read or --write")


def _in_words(response: Response) -> str:
    reason, effects = readable(response.verdict.reason), response.effects
    if response.word == "deny":
        return f"{'Held' if response.call.event in STOP_EVENTS else 'Denied'}: {reason}"
    if response.word == "ask":
        return f"The person is asked: {reason}"
    if response.word == "rewrite" and effects:
        return f"Rewritten: {effects.command or effects.tool_input}"
    if response.word == "redact" and effects:
        return f"Redacted: {effects.output}"
    return f"The model is told: {reason}" if reason else "No opinion."
