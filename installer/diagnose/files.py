"""Problems in the files that hold a tool's entries, and in the settings around them."""

import os
from collections.abc import Iterator, Sequence

from hookseal.adapters.agent import Agent
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk, alternatives
from hookseal.formats.documents.jsonc import JsonDocument
from hookseal.formats.entries import Entry
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import DATA_FORMATS, MARKDOWN, open_document, suffix_of
from hookseal.formats.placements import Block, Value
from hookseal.formats.text import lines_of, split_bom
from hookseal.installer.installed.installations import Installation
from hookseal.installer.installed.survey import FileEntries
from hookseal.installer.plan.extras.files import is_run_by_husky
from hookseal.installer.plan.rules.hiding import Hiding, files_in
from hookseal.installer.targets import Target, flags_for
from hookseal.runtime.findings.baseline import baseline_in_use, load_baseline


def syntax_problems(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    """Yield what the agent's JSON parser does not take: a BOM, comments or a trailing comma."""
    if _has_only_extras(file):
        return
    agent, path = file.target.agent, file.path
    text = installation.disk.text(path)
    document = _as_json(path, text)
    if document is None:
        return
    traits = {
        "bom": (bool(split_bom(text)[0]), "a byte order mark (BOM)"),
        "comments": (document.has_comments, "comments"),
        "commas": (bool(document.trailing_comma_line), "a trailing comma"),
    }
    for trait, (present, words) in traits.items():
        if present and trait not in agent.dialect_of(path):
            cause = f"{agent.title} cannot parse this file, because it has {words}"
            hint = "save it as strict JSON; until then, none of it takes effect"
            yield Diagnostic("file_rejected", cause, hint)


def refuse_trailing_comma(agent: Agent, path: str, text: str) -> None:
    """Refuse a JSON file with a trailing comma, if that is a syntax error to the agent."""
    document = _as_json(path, text)
    if document and document.trailing_comma_line and "commas" not in agent.dialect_of(path):
        raise HooksealError(
            f"not valid JSON: a trailing comma, which {agent.title} cannot parse",
            "remove the comma, then run the command again",
            line=document.trailing_comma_line,
        )


def _as_json(path: str, text: str) -> JsonDocument | None:
    if DATA_FORMATS.get(suffix_of(path)) != "json":
        return None
    document = open_document(split_bom(text)[1], "json")
    return document if isinstance(document, JsonDocument) else None


def _has_only_extras(file: FileEntries) -> bool:
    """Return whether the file may be any program's, so that the agent's rules do not apply."""
    return file.by_part.keys() == {"extras"}


def git_hook_problems(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    if file.area != "git_hooks" or os.access(file.path, os.X_OK) or is_run_by_husky(file.path):
        return
    cause = "git skips this hook, since it is not executable"
    yield Diagnostic("cannot_start", cause, "run `chmod +x` on it")


def switch_problems(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    """Yield each of the agent's settings that switches all hooks off."""
    return _switched_off(installation, file, _settings_files(file.target.agent))


def committed_switch_problems(
    installation: Installation, file: FileEntries
) -> Iterator[Diagnostic]:
    """Yield each setting in a committed file that switches all hooks off."""
    settings = _settings_files(file.target.agent)
    committed = [path for path in settings if path[0] not in "{~" and ".local." not in path]
    return _switched_off(installation, file, committed)


def _settings_files(agent: Agent) -> list[str]:
    files = agent.settings or agent.hook_files.values()
    return [path for paths in files for path in alternatives(paths)]


def _switched_off(
    installation: Installation, file: FileEntries, settings: Sequence[str]
) -> Iterator[Diagnostic]:
    if "hooks" not in file.by_part:
        return
    view = installation.view
    for keys, off in file.target.agent.switches:
        # The last file that sets it wins: the user's, the project's, then the local one.
        setting = [path for path in settings if view.data(path, *keys) is not None]
        if setting and view.data(setting[-1], *keys) is off:
            cause = f"hooks are switched off by {'.'.join(keys)} in {view.shown(setting[-1])}"
            yield Diagnostic("switched_off", cause, "remove that setting")


def doubled_entries(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    slots = [entry.seal.slot for entry in file.by_part.get("hooks", ())]
    if len(slots) > len(set(slots)):
        yield Diagnostic("doubled", "installed twice in this file", "run `hook doctor --fix`")


def baseline_problems(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    """Yield a problem if the file has a gate, and the project no baseline."""
    if file.target.scope == "user":  # where a project without a baseline is simply not gated
        return
    if any(invocation.gate for _, invocation in file.launches):
        path = baseline_in_use(installation.disk.project, installation.name)
        if not os.path.exists(path):
            cause = f"the gate blocks nothing, since {installation.disk.shown(path)} is not there"
            yield Diagnostic("no_baseline", cause, "run `hook baseline`, and commit that file")


def damaged_baseline(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    """Yield a problem if the file has checks, and their baseline cannot be read."""
    has_checks = any(not invocation.has_only_rules for _, invocation in file.launches)
    if not has_checks or installation.is_for_another_project:
        return
    try:
        load_baseline(installation.disk.project, installation.name)
    except HooksealError as error:
        error.file = installation.disk.shown(error.file or "")
        yield Diagnostic.from_error("no_baseline", error)


def adapter_entry_problems(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    """Yield what the agent's adapter finds wrong with the hook entries in the file."""
    agent, hooks = file.target.agent, file.by_part.get("hooks", ())
    values = [entry for entry in hooks if isinstance(entry.value, dict)]
    # An agent whose hooks are whole files has no values, and its adapter is asked anyway.
    if values or (hooks and not agent.seals_commands):
        problems = agent.problems(installation.view, file.path, values)
        yield from map(Diagnostic.from_adapter, problems)


def adapter_load_problems(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    """Yield the adapter's reasons why the agent, as it is set up here, does not load the file."""
    if not _has_only_extras(file):
        problems = file.target.agent.load_problems(installation.view, file.by_part)
        yield from map(Diagnostic.from_adapter, problems)


def rules_problems(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    """Yield the reasons why the agent does not read the rules in the file."""
    for entry in file.by_part.get("rules", ()):
        if isinstance(entry.site, Value):  # a link to the rules, in the agent's config
            problems = file.target.agent.rules_problems(installation.view)
            yield from map(Diagnostic.from_adapter, problems)
        else:
            yield from _rules_text_problems(file, entry, installation.disk)


def _rules_text_problems(file: FileEntries, entry: Entry, disk: Disk) -> Iterator[Diagnostic]:
    agent = file.target.agent
    hider = Hiding(disk, file.sealed_as).hider(file.target, file.path)
    if hider and not _has_block(hider, file.sealed_as, disk):
        cause = f"hidden: {agent.title} reads {disk.shown(hider)} instead of this file"
        hint = "`hook doctor --fix` moves the rules to where it reads them"
        yield Diagnostic("misplaced", cause, hint)

    if not agent.rules_limit:
        return
    lines = lines_of(disk.text(file.path))
    end = int(entry.at[1]) if len(entry.at) > 1 else len(lines)
    if agent.rules_limit < len("".join(lines[:end]).encode(errors="surrogateescape")):
        cause = f"past the size cap: {agent.title} reads only the first {agent.rules_limit} bytes"
        hint = "move the block, with its markers, nearer the top, or shorten the file"
        yield Diagnostic("hidden", cause, hint)


def _has_block(file_or_folder: str, sealed_as: str, disk: Disk) -> bool:
    sites = [Block(path, "", format=MARKDOWN) for path in files_in(file_or_folder)]
    return any(entry.seal.name == sealed_as for entry in disk.entries(sites))


def hidden_user_list(installation: Installation, file: FileEntries) -> Iterator[Diagnostic]:
    """Yield a problem if the project's list of rules files hides the user's own list.

    It is no problem of ours if the project lists other files too, since it would hide the user's
    list anyway.
    """
    (agent, scope), disk = file.target, installation.disk
    has_link = any(isinstance(entry.site, Value) for entry in file.by_part.get("rules", ()))
    if scope == "user" or not has_link or _lists_unsealed_files(file.target, disk):
        return
    without_the_file = Disk(disk.project, disk.env)
    without_the_file.planned[os.path.realpath(file.path)] = None
    hidden = agent.file_it_would_hide(file.target.view(without_the_file, file.sealed_as))
    if hidden and _lists_unsealed_files(Target(agent, "user"), disk):
        cause = (
            f"the list in this file hides yours in {disk.shown(hidden)},"
            f" so {agent.title} reads none of your own files here"
        )
        uninstall = f"hook uninstall --name {installation.name} {flags_for([file.target])[0]}"
        hint = (
            f"run `{uninstall}` and install with --global, or start {agent.title} with those files"
        )
        yield Diagnostic("hides_users_config", cause, hint)


def _lists_unsealed_files(target: Target, disk: Disk) -> bool:
    """Return whether the agent's list of rules files at a scope has any that no tool installed."""
    for site in target.agent.link_sites(target.view(disk, "*")):
        listed = disk.data(site.file, *site.path) if isinstance(site, Value) else None
        count = len(listed) if isinstance(listed, list) else bool(listed)
        if count > len(disk.entries([site])):
            return True
    return False
