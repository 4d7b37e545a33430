"""Why something that is installed will not fire, or not be read."""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk, alternatives
from hookseal.adapters.folders import is_inside
from hookseal.adapters.programs import find_program
from hookseal.formats.entries import Entry
from hookseal.formats.file_types import MARKDOWN
from hookseal.formats.placements import Block, Value
from hookseal.formats.text import lines_of
from hookseal.installer.diagnose.json_syntax import dialect_problems
from hookseal.installer.diagnose.missing_programs import missing_for_native, missing_program
from hookseal.installer.diagnose.windows import cannot_start, platform_problems
from hookseal.installer.installed.installations import Installation
from hookseal.installer.installed.survey import FileEntries
from hookseal.installer.plan.hooks.launcher import can_run, own_folders
from hookseal.installer.plan.hooks.native_forms import without_seal
from hookseal.installer.plan.rules.hiding import Hiding, files_in
from hookseal.installer.plan.rules.text import relies_on_a_hook
from hookseal.installer.targets import flags_for
from hookseal.runtime.arguments import Invocation
from hookseal.runtime.process.programs import search_path
from hookseal.runtime.project.git import GitError, checkout_of

_REPAIR = "run `hook doctor --fix`"


def problems_of(
    installation: Installation, file: FileEntries, namesakes: Sequence[Installation]
) -> list[Diagnostic]:
    """All that is wrong with one of its files. `namesakes` is all else of that name here."""
    if installation.project_is_gone:
        cause = f"it runs only in {installation.tied_to}, which is gone"
        command = f"hook uninstall --name {installation.name}"
        return [
            Diagnostic(
                "project_gone", cause, f"install it where that project is now, or run `{command}`"
            )
        ]
    problems = [
        *_in_the_files(installation, file, committed=False),
        *_of_loading(file, installation.disk),
        *_also_elsewhere(installation, file, namesakes),
        *_of_lost_hooks(installation, file, namesakes),
        *platform_problems(installation, file),
        *_of_programs(installation, file),
    ]
    if gone := gone_launcher(installation, file):
        problems.insert(0, Diagnostic("launcher_missing", f"its launcher is gone: {gone}", _REPAIR))
    return list(dict.fromkeys(problems))


def committed_problems_of(installation: Installation, file: FileEntries) -> list[Diagnostic]:
    """What is wrong in the project's own files, whatever machine they are on."""
    problems = _in_the_files(installation, file, committed=True)
    return list(dict.fromkeys(each for each in problems if each.kind != "untrusted"))


def gone_launcher(installation: Installation, file: FileEntries) -> str | None:
    """The absolute path of a launcher that no longer runs."""
    for (program, *_), _ in installation.commands_in(file):
        if os.path.isabs(program) and not can_run(program):
            return program
    return None


def subfolder_notes(installations: Sequence[Installation], disk: Disk) -> Iterator[Diagnostic]:
    """For a command that is run below the project's root, where the agent may be started too."""
    try:
        folder = os.path.realpath(os.getcwd())
    except OSError:
        return
    if folder == disk.real_project or not is_inside(folder, disk.real_project):
        return
    for installation in installations:
        agent, scope = installation.target
        if agent.needs_project_root and scope != "user" and "hooks" in installation.parts:
            text = f"started in this subfolder, it runs no project hook: start it in {disk.project}"
            yield Diagnostic("subfolder", text, agent=agent.name)


def _in_the_files(
    installation: Installation, file: FileEntries, committed: bool
) -> Iterator[Diagnostic]:
    disk, agent = installation.disk, file.target.agent
    if file.by_part.keys() != {"extras"}:  # which may be in any program's file
        yield from dialect_problems(agent, file.path, disk)
    if file.area == "git_hooks":
        yield from _of_git_hook(file.path)
    if hooks := file.by_part.get("hooks"):
        yield from _of_switches(file, disk, committed)
        slots = [entry.seal.slot for entry in hooks]
        if len(slots) > len(set(slots)):
            yield Diagnostic("doubled", "installed twice in this file", _REPAIR)
        yield from _of_gate(installation, file)
        values = [entry for entry in hooks if isinstance(entry.value, dict)]
        if values or not agent.seals_commands:  # a whole file of ours has no such entries
            view = file.target.view(disk, file.sealed_as)
            yield from map(Diagnostic.from_adapter, agent.problems(view, file.path, values))
    for entry in file.by_part.get("rules", ()):
        yield from _of_rules(file, entry, disk)


def _of_git_hook(path: str) -> Iterator[Diagnostic]:
    from hookseal.installer.plan.extras.files import is_run_by_husky  # few tools need it

    if not (os.access(path, os.X_OK) or is_run_by_husky(path)):
        yield Diagnostic(
            "cannot_start",
            "git skips this hook, since it is not executable",
            "run `chmod +x` on it",
        )


def _of_lost_hooks(
    installation: Installation, file: FileEntries, namesakes: Sequence[Installation]
) -> Iterator[Diagnostic]:
    """Generated rules show that there were hooks, even when no definition is at hand."""
    agent = file.target.agent.name
    for each in (installation, *namesakes):
        if each.target.agent.name == agent and ("hooks" in each.parts or each.unreadable):
            return
    texts = [entry.value for entry in file.by_part.get("rules", ()) if isinstance(entry.value, str)]
    if any(relies_on_a_hook(text) for text in texts):
        cause = "these rules tell the model that a hook checks its work, but that hook is missing"
        yield Diagnostic(
            "hook_missing", cause, "install the tool again, with its flags or its hook.toml"
        )


def _of_loading(file: FileEntries, disk: Disk) -> Iterator[Diagnostic]:
    if file.by_part.keys() == {"extras"}:  # which may be in any program's file
        return
    view = file.target.view(disk, file.sealed_as)
    yield from map(Diagnostic.from_adapter, file.target.agent.load_problems(view, file.by_part))


def _of_switches(file: FileEntries, disk: Disk, committed: bool) -> Iterator[Diagnostic]:
    agent, view = file.target.agent, file.target.view(disk, file.sealed_as)
    hook_files = [path for paths in agent.hook_files.values() for path in alternatives(paths)]
    settings = list(agent.settings) or hook_files
    if committed:
        settings = [path for path in settings if path[0] not in "{~" and ".local." not in path]
    for keys, off in agent.switches:
        # The last file that sets it wins: the user's, the project's, then the local one.
        setting = [path for path in settings if view.data(path, *keys) is not None]
        if setting and view.data(setting[-1], *keys) is off:
            cause = f"hooks are switched off by {'.'.join(keys)} in {view.shown(setting[-1])}"
            yield Diagnostic("switched_off", cause, "remove that setting")


def _of_gate(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    if file.target.scope == "user":  # where a project without a baseline is simply not gated
        return
    if any(invocation.gate for _, invocation in installation.commands_in(file)):
        from hookseal.runtime.findings.baseline import baseline_in_use  # slow to import

        path = baseline_in_use(installation.disk.project, installation.name)
        if not os.path.exists(path):
            cause = f"the gate blocks nothing, since {installation.disk.shown(path)} is not there"
            yield Diagnostic("no_baseline", cause, "run `hook baseline`, and commit that file")


def _also_elsewhere(
    installation: Installation, file: FileEntries, namesakes: Sequence[Installation]
) -> Iterator[Diagnostic]:
    if "hooks" not in file.by_part or installation.is_for_another_project:
        return
    for other in namesakes:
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


def _of_programs(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    disk = installation.disk
    for line in installation.hook_command_lines(file.by_part.get("hooks", ())):
        native = without_seal(line)
        if native and (missing := missing_for_native(native, disk)):
            yield _not_found(missing)
    for (launcher, *_), invocation in installation.commands_in(file):
        yield from _of_launcher_and_checks(launcher, invocation, disk)


def _of_launcher_and_checks(
    launcher: str, invocation: Invocation, disk: Disk
) -> Iterator[Diagnostic]:
    project = invocation.only_in or disk.project
    path = search_path(disk.env, invocation.scope, project)
    if not os.path.isabs(launcher) and not find_program(launcher, path, project):
        cause = f"the launcher {launcher} is not found on PATH or in the project's .venv"
        yield Diagnostic("launcher_missing", cause, "install its package in either place")
    if invocation.event == "mcp" and os.path.dirname(launcher) in own_folders():
        yield from _of_mcp_package()
    if invocation.fault:
        yield Diagnostic(
            "cannot_start", f"the launcher will skip it: {invocation.fault}", "upgrade hookseal"
        )

    for check in invocation.checks:
        if invocation.scope != "user" and not os.path.isdir(os.path.join(project, check.cwd)):
            cause = f"its `cwd`, {check.cwd}, is not a folder of the project"
            yield Diagnostic("command_missing", cause, "correct it, then run the install again")
        elif missing := missing_program(check, invocation.scope, project, disk):
            yield _not_found(missing)
        elif check.handler:
            yield from _of_handler(check.handler, find_program(launcher, path, project), disk)


def _of_mcp_package() -> Iterator[Diagnostic]:
    from importlib.util import find_spec

    if not find_spec("mcp"):
        yield Diagnostic(
            "cannot_start", "the `mcp` package is not installed", "install hookseal's `mcp` extra"
        )


def _not_found(program: str) -> Diagnostic:
    cause = f"the command `{program}` is not found"
    return Diagnostic("command_missing", cause, "install it, then run the install again")


def _of_handler(handler: str, launcher: str | None, disk: Disk) -> Iterator[Diagnostic]:
    """Of a launcher in another environment, we cannot tell what it can import."""
    from hookseal.installer.diagnose.missing_handlers import missing_of_handler

    ours = map(os.path.realpath, own_folders())
    if not launcher or os.path.dirname(os.path.realpath(launcher)) not in ours:
        return
    if missing := missing_of_handler(handler, disk.env):
        hint = "correct the name, or install its package in hookseal's environment"
        yield Diagnostic(
            "command_missing", f"the handler `{handler}` is not found: {missing}", hint
        )


def git_problems_of(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    """Apart from the others, since to learn of them starts git."""
    if "hooks" not in file.by_part or installation.is_for_another_project:
        return
    if installation.asks_git and (refusal := _git_refusal(installation.disk)):
        yield Diagnostic(
            "no_git",
            f"{refusal}, so what a shell call changes here is not checked",
            "make `git status` work here; if the folder is another user's, set safe.directory",
        )


@lru_cache(maxsize=1)  # one command has one `Disk`
def _git_refusal(disk: Disk) -> str:
    checkout = checkout_of(disk.project, disk.env)
    try:
        if checkout:
            checkout.run("rev-parse", "--git-dir")
    except GitError as error:
        return str(error)
    return ""


def _of_rules(file: FileEntries, entry: Entry, disk: Disk) -> Iterator[Diagnostic]:
    agent, view = file.target.agent, file.target.view(disk, file.sealed_as)
    if isinstance(entry.site, Value):
        yield from map(Diagnostic.from_adapter, agent.rules_problems(view))
        return

    hider = Hiding(disk, file.sealed_as).hider(file.target, file.path)
    if hider and not _has_block(hider, file.sealed_as, disk):
        cause = f"hidden: {agent.title} reads {disk.shown(hider)} instead of this file"
        hint = "`hook doctor --fix` moves the rules to where it reads them"
        yield Diagnostic("misplaced", cause, hint)

    if not agent.rules_limit:
        return
    lines = lines_of(disk.text(file.path))
    end = int(entry.at[1]) if len(entry.at) > 1 else len(lines)
    if agent.rules_limit < len("".join(lines[:end]).encode()):
        cause = f"past the size cap: {agent.title} reads only the first {agent.rules_limit} bytes"
        hint = "move the block, with its markers, nearer the top, or shorten the file"
        yield Diagnostic("hidden", cause, hint)


def _has_block(file_or_folder: str, sealed_as: str, disk: Disk) -> bool:
    sites = [Block(path, "", format=MARKDOWN) for path in files_in(file_or_folder)]
    return any(entry.seal.name == sealed_as for entry in disk.entries(sites))
