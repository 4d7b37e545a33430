"""Why something that is installed will not fire, or not be read. Nothing here runs anything."""

import os
import shutil
from collections.abc import Iterator
from importlib.util import find_spec

from hookseal.adapters.agent import Agent, problem
from hookseal.adapters.disk import Disk
from hookseal.adapters.payload import pick
from hookseal.formats.errors import HooksealError
from hookseal.formats.holder import Entry
from hookseal.formats.jsonc import JsonDocument
from hookseal.formats.placements import Block, Value
from hookseal.formats.syntax import DATA_FORMATS, MARKDOWN, open_document, suffix_of
from hookseal.formats.text import lines_of, split_bom
from hookseal.installer.hiding import Hiding, files_in
from hookseal.installer.hooks import program_of
from hookseal.installer.launcher import own_folders
from hookseal.installer.planning import invocations, launched_by
from hookseal.installer.quoting import join
from hookseal.installer.survey import Found
from hookseal.installer.targets import scope_flag
from hookseal.runtime.command import PROJECT, search_path
from hookseal.runtime.invocation import Check, Invocation


def _json(path: str, text: str) -> JsonDocument | None:
    if DATA_FORMATS.get(suffix_of(path)) != "json":
        return None
    document = open_document(split_bom(text)[1], "json")
    return document if isinstance(document, JsonDocument) else None


def refuse_trailing_comma(agent: Agent, path: str, text: str) -> None:
    """To an agent that does not take them, a trailing comma is a syntax error like any other."""
    document = _json(path, text)
    if document and document.trailing_comma_line and "commas" not in agent.dialect_of(path):
        raise HooksealError(
            f"not valid JSON: a trailing comma, which {agent.title} cannot parse",
            "remove the comma, then run the command again",
            line=document.trailing_comma_line,
        )


def launches_of(found: Found) -> list[tuple[list[str], Invocation]]:
    """The launcher's words and invocation, for each of the hook entries and MCP servers."""
    launches = invocations(found.target, found.entries.get("hooks", []))
    for entry in found.entries.get("mcp", []):
        fields = [pick(entry.value, key) or [] for key in ("command", "args")]
        words = [
            str(w) for field in fields for w in (field if isinstance(field, list) else [field])
        ]
        launches += filter(None, [launched_by(join(words, "sh"))])
    return launches


def gone_launcher(found: Found) -> str | None:
    """The absolute path of a launcher that no longer runs."""
    programs = [words[0] for words, _ in launches_of(found) if os.path.isabs(words[0])]
    return next((program for program in programs if not _can_run(program)), None)


def _can_run(program: str) -> bool:
    """It is there, and so is its interpreter: a venv outlives the Python that it was made with."""
    try:
        with open(program, "rb") as file:
            first = file.readline(1024).split()
    except OSError:
        return False
    interpreter = first[0][2:] if first and first[0].startswith(b"#!/") else None
    return os.access(program, os.X_OK) and (not interpreter or os.path.exists(interpreter))


def problems_of(found: Found, disk: Disk, others: list[Found], committed: bool) -> list[str]:
    """`others` is all else that the tool has installed. `committed` judges the project's files
    alone, and nothing about this machine."""
    problems = list(_of_dialect(found, disk))
    if "hooks" in found.entries:
        problems += _of_switches(found, disk, committed)
        problems += _of_doubles(found, [] if committed else others, disk)
        entries = [e for e in found.entries["hooks"] if isinstance(e.value, dict)]
        if entries:
            view = found.target.view(disk, found.name)
            own = found.target.agent.problems(view, found.path, entries)
            problems += [text for text in own if not (committed and text.startswith("untrusted"))]
    if not committed:
        problems += _of_programs(found, disk)
    for entry in found.entries.get("rules", ()):
        problems += _of_rules(found, entry, disk)
    return list(dict.fromkeys(problems))


def _of_dialect(found: Found, disk: Disk) -> Iterator[str]:
    agent, text = found.target.agent, disk.text(found.path)
    if document := _json(found.path, text):
        traits = {
            "bom": (bool(split_bom(text)[0]), "a byte order mark (BOM)"),
            "comments": (document.has_comments, "comments"),
            "commas": (bool(document.trailing_comma_line), "a trailing comma"),
        }
        for trait, (present, words) in traits.items():
            if present and trait not in agent.dialect_of(found.path):
                cause = f"{agent.title} cannot parse this file, because it has {words}"
                yield problem(cause, "save it as strict JSON; until then, none of it takes effect")


def _of_switches(found: Found, disk: Disk, committed: bool) -> Iterator[str]:
    agent, view = found.target.agent, found.target.view(disk, found.name)
    for keys, off in agent.switches:
        # The last file that sets it wins: the user's, the project's, then the local one.
        files = agent.settings or tuple(agent.hook_files.values())
        shared = [f for f in files if not (committed and (f[0] in "{~" or ".local." in f))]
        setting = [file for file in shared if view.data(file, *keys) is not None]
        if setting and view.data(setting[-1], *keys) is off:
            cause = f"hooks are switched off by {'.'.join(keys)} in {view.shown(setting[-1])}"
            yield problem(cause, "remove that setting")


def _of_doubles(found: Found, others: list[Found], disk: Disk) -> Iterator[str]:
    slots = [entry.seal.slot for entry in found.entries["hooks"]]
    if len(slots) > len(set(slots)):
        yield problem("installed twice in this file", "run the install again")
    for other in others:
        same = other.target.agent is found.target.agent and other.target != found.target
        if same and any(entry.seal.slot in slots for entry in other.entries.get("hooks", ())):
            flag = scope_flag(other.target.scope)
            cause = f"installed twice: also in {disk.shown(other.path)}, so it runs twice"
            yield problem(cause, f"keep one, for example with `hook uninstall {flag}`")


def _of_programs(found: Found, disk: Disk) -> Iterator[str]:
    for words, invocation in launches_of(found):
        project = invocation.only_in or disk.project
        path = search_path(disk.env, invocation.scope, project)
        if not os.path.isabs(words[0]) and not shutil.which(words[0], path=path):
            cause = f"the launcher {words[0]} is not found on PATH or in the project's .venv"
            yield problem(cause, "install its package in either place")
        is_ours = os.path.dirname(words[0]) in own_folders()
        if invocation.event == "mcp" and is_ours and not find_spec("mcp"):
            yield problem("the `mcp` package is not installed", "install hookseal's `mcp` extra")
        if invocation.fault:
            yield problem(f"the launcher will skip it: {invocation.fault}", "upgrade hookseal")
        for check in invocation.checks:
            if missing := _missing_program(check, invocation.scope, project, disk):
                cause = f"the command `{missing}` is not found"
                yield problem(cause, "install it, then run the install again")


def _missing_program(check: Check, scope: str, project: str, disk: Disk) -> str | None:
    if check.handler:
        return None
    program = program_of(check).replace(PROJECT, project)
    scripts = [word.replace(PROJECT, project) for word in check.words if word.startswith(PROJECT)]
    path = search_path(disk.env, scope, project, check.found)
    full = os.path.join(project, program) if os.path.dirname(program) else program
    if program and not shutil.which(full, path=path):
        return program
    return next((s for s in scripts[:1] if os.path.splitext(s)[1] and not os.path.exists(s)), None)


def _of_rules(found: Found, entry: Entry, disk: Disk) -> Iterator[str]:
    agent, view = found.target.agent, found.target.view(disk, found.name)
    if isinstance(entry.site, Value):
        yield from agent.rules_problems(view)
        return
    hider = Hiding(disk, found.name).hider(found.target, found.path)
    # No harm is done if what it reads instead has the same tool's block.
    others = (
        disk.entries([Block(file, "", format=MARKDOWN) for file in files_in(hider)])
        if hider
        else []
    )
    if hider and found.name not in {other.seal.name for other in others}:
        cause = f"hidden: {agent.title} reads {disk.shown(hider)} instead of this file"
        yield problem(cause, "`hook doctor --fix` moves the rules to where it reads them")
    lines = lines_of(disk.text(found.path))
    end = int(entry.at[1]) if len(entry.at) > 1 else len(lines)
    if 0 < agent.rules_limit < len("".join(lines[:end]).encode()):
        cause = f"past the size cap: {agent.title} reads only the first {agent.rules_limit} bytes"
        yield problem(
            cause, "move the block, with its markers, nearer the top, or shorten the file"
        )
