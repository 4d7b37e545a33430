"""Problems and notes that come from what a tool is and where it is installed, not from one file."""

import difflib
import os
import re
from collections.abc import Iterator

from hookseal.adapters.calls import KINDS
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.folders import is_inside
from hookseal.adapters.tool import Hook
from hookseal.formats.shell_text import commands_in
from hookseal.installer.definition.resolve import Resolver
from hookseal.installer.diagnose.windows import cannot_start
from hookseal.installer.installed.installations import Installation, Inventory
from hookseal.installer.installed.survey import FileEntries
from hookseal.installer.plan.hooks.schedule import void_guard_notes
from hookseal.installer.plan.rules.text import relies_on_a_hook
from hookseal.installer.targets import at_scopes, flags_for
from hookseal.runtime.arguments import DIRS, FILES, PROJECT
from hookseal.runtime.session.pauses import pause_of

# Not `${VARIABLE}`, git's `@{u}` and `^{tree}`, or a template's `{{name}}`.
_IN_BRACES = r"(?<![$@^%{\\])\{[A-Za-z][\w-]*\}"
# For each placeholder, the words that a misspelling of it may have.
_MEANT = {
    FILES: "file|path|name|changed|staged",
    DIRS: "dir|folder|package|pkg",
    PROJECT: "proj|root|cwd|repo|workspace",
}


def runs_twice(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    """Yield a problem if the agent has the same hooks at another scope too."""
    if "hooks" not in file.by_part or installation.is_for_another_project:
        return
    for other in installation.namesakes:
        same_agent = other.target.agent.name == file.target.agent.name
        if not same_agent or other.target == file.target:
            continue
        if installation.what_it_runs.isdisjoint(other.what_it_runs):
            continue  # it is a different tool of that name
        if cannot_start(installation) or cannot_start(other):
            continue
        for its_file in other.files:
            if "hooks" in its_file.by_part:
                shown = installation.disk.shown(its_file.path)
                command = f"hook uninstall --name {other.name} {flags_for([other.target])[0]}"
                cause = f"installed twice: also in {shown}, so it runs twice"
                yield Diagnostic("runs_twice", cause, f"keep one, for example with `{command}`")


def lost_hooks(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    """Yield a problem if generated rules rely on a hook that the agent does not have.

    The rules show that there were hooks, even when no definition is at hand.
    """
    agent = file.target.agent.name
    for each in (installation, *installation.namesakes):
        if each.target.agent.name == agent and ("hooks" in each.parts or each.unreadable):
            return
    texts = [entry.value for entry in file.by_part.get("rules", ()) if isinstance(entry.value, str)]
    if any(relies_on_a_hook(text) for text in texts):
        cause = "these rules tell the model that a hook checks its work, but that hook is missing"
        hint = "install the tool again, with its flags or its hook.toml"
        yield Diagnostic("hook_missing", cause, hint)


def adapter_notes(installation: Installation, resolver: Resolver) -> Iterator[Diagnostic]:
    """Yield what the agent's adapter has to say about newly installed hooks."""
    agent = installation.target.agent
    if "hooks" in installation.parts:
        for note in agent.hook_notes(installation.view):
            yield Diagnostic.from_adapter(note).about(agent.name)


def tie_notes(installation: Installation, resolver: Resolver) -> Iterator[Diagnostic]:
    """Yield a note if the installation runs only in another project."""
    if installation.is_for_another_project:
        text = f"a `{installation.name}` at user scope runs only in {installation.tied_to}"
        yield Diagnostic("tied", text, agent=installation.target.agent.name)


def pause_notes(installation: Installation, resolver: Resolver) -> Iterator[Diagnostic]:
    pause = pause_of(installation.name, installation.disk.env)
    if pause and "hooks" in installation.parts:
        yield Diagnostic("paused", f"`{installation.name}` is {pause}")


def guard_notes(installation: Installation, resolver: Resolver) -> Iterator[Diagnostic]:
    """Yield what each guard or redaction cannot do in the installation's agent."""
    if installation.is_for_another_project or not installation.files:
        return
    (agent, scope), tool = installation.target, resolver.definition_of(installation).tool
    has_hooks = scope in agent.hook_files and not installation.is_rules_only
    for note in void_guard_notes(tool, agent, has_hooks):
        if note.kind == "not_enforced" and installation.is_rules_only:
            note = note._replace(kind="left_out")  # as the user has asked
        elif note.kind == "not_enforced" and not note.hint:
            note = note._replace(hint="to do without it there, leave that agent out of `agents`")
        yield note._replace(text=f"for `{tool.name}`, {note.text}", agent=agent.name)


def rival_redactions(installation: Installation, resolver: Resolver) -> Iterator[Diagnostic]:
    """Yield a problem if another tool's redaction, in the same agent, would undo this one's."""
    agent = installation.target.agent
    if agent.chains_hooks or not (own := _redacted_kinds(installation)):
        return
    for other in Inventory(installation.disk, at_scopes([agent], None)).installations:
        if other.name != installation.name and own & _redacted_kinds(other):
            text = (
                f"`{installation.name}` and `{other.name}` both redact, and {agent.title} keeps"
                " the answer of only one, so the other's secrets get through"
            )
            hint = "put both hooks in one hook.toml, where they run one after the other"
            yield Diagnostic("not_enforced", text, hint, agent.name)


def _redacted_kinds(installation: Installation) -> set[str]:
    if installation.is_for_another_project:
        return set()
    checks = [check for _, invocation in installation.launches for check in invocation.checks]
    return {kind for c in checks if c.is_redaction for kind in c.kinds("post_tool") or KINDS}


def subfolder_notes(installation: Installation, resolver: Resolver) -> Iterator[Diagnostic]:
    """Yield a note if the command is run in a subfolder, where the agent would find no hooks."""
    (agent, scope), disk = installation.target, installation.disk
    if not agent.needs_project_root or scope == "user" or "hooks" not in installation.parts:
        return
    try:
        folder = os.path.realpath(os.getcwd())
    except OSError:
        return
    if folder != disk.real_project and is_inside(folder, disk.real_project):
        text = f"started in this subfolder, it runs no project hook: start it in {disk.project}"
        yield Diagnostic("subfolder", text, agent=agent.name)


def home_path_notes(installation: Installation, resolver: Resolver) -> Iterator[Diagnostic]:
    """Yield a note if a command that gets committed has a path in the user's home folder."""
    if installation.target.scope != "project":
        return
    home = installation.disk.home
    hooks = resolver.definition_of(installation).tool.hooks
    commands = [command for hook in hooks for command in _commands_of(hook)]
    if any(re.search(rf"(?<![\w./\\-]){re.escape(home)}[/\\]", each) for each in commands):
        yield Diagnostic(
            "likely_mistake",
            f"a command has a path in your home folder, {home}, and gets committed as it is",
            f"name a program on PATH, start the path with {PROJECT}, or install with --local",
        )


def command_notes(hook: Hook) -> Iterator[Diagnostic]:
    """Yield a note for each part of a hook that works, but probably not as its author meant."""
    for command in _commands_of(hook):
        yield from _misspelt_placeholders(command, hook.protocol == "native")
    if (hook.deny or hook.ask) and not (hook.kinds or hook.match or hook.files or hook.exclude):
        yield Diagnostic(
            "likely_mistake",
            "with no `files`, `runs` or `tools`, the rule applies to every tool call",
        )
    for pattern in (*hook.files, *hook.exclude):
        if re.search(r"[\w*]\\[\w*.]", pattern):
            meant = pattern.replace("\\", "/")
            yield Diagnostic(
                "likely_mistake",
                f"in the pattern {pattern}, a backslash is an escape; did you mean {meant}?",
            )
    if FILES in (hook.command or "") and (folder := _leading_cd(hook.command or "")):
        text = f"after `cd {folder}`, the paths in {FILES} are wrong"
        hint = f'leave that out, and write cwd = "{folder}" in hook.toml'
        yield Diagnostic("likely_mistake", text, hint)


def _commands_of(hook: Hook) -> list[str]:
    return [each for each in (hook.command, hook.scan) if isinstance(each, str)]


def _leading_cd(command: str) -> str:
    """Return the folder of a `cd` that starts a command, unless that folder is computed."""
    commands = commands_in(command)
    if len(commands) < 2 or commands[0].program != "cd" or len(commands[0].words) != 2:
        return ""
    folder = commands[0].texts[1]
    return "" if re.search("[{$`]", folder) else folder


def _misspelt_placeholders(command: str, is_native: bool) -> Iterator[Diagnostic]:
    known = [PROJECT, "{agent}", "{event}"] if is_native else [FILES, DIRS, PROJECT]
    for word in dict.fromkeys(re.findall(_IN_BRACES, command)):
        if word not in known and (meant := _placeholder_like(word, known)):
            yield Diagnostic(
                "likely_mistake",
                f"{word} is no placeholder, and stays as it is; did you mean {meant}?",
            )


def _placeholder_like(word: str, known: list[str]) -> str | None:
    """Return the known placeholder that a word resembles; None for, say, awk's `{print}`."""
    word = word.lower()
    near = difflib.get_close_matches(word, known, n=1, cutoff=0.75)
    for placeholder in (PROJECT, DIRS, FILES):
        if placeholder in known and re.search(_MEANT[placeholder], word):
            near.append(placeholder)
    return near[0] if near else None
