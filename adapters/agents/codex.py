"""Codex CLI."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator

from hookseal.adapters.agent import Agent, OnWindows, Shared, existing
from hookseal.adapters.calls import GUARD_EVENTS, Call
from hookseal.adapters.diagnostic import Diagnostic, untrusted_folder
from hookseal.adapters.folders import checkout_root, is_same_folder, is_worktree
from hookseal.adapters.managed_settings import switched_off
from hookseal.adapters.protocol import Json, claude_events, in_snake_case
from hookseal.adapters.worktrees import in_main_checkout
from hookseal.formats.light_typing import TYPE_CHECKING
from hookseal.formats.placements import ANY, Key, Placement

if TYPE_CHECKING:
    from hookseal.adapters.disk import Templates, View
    from hookseal.adapters.tool import Scope
    from hookseal.formats.entries import Entry

_CONFIG = "{own}/config.toml"
_CONFIGS: dict[Scope, Templates] = {"user": _CONFIG, "project": ".codex/config.toml"}
_REQUIREMENTS = ("/etc/codex/requirements.toml", "C:/ProgramData/OpenAI/Codex/requirements.toml")
_AFTER_A_REDACTION = (
    "[The call itself ran. That is its output, redacted by a hook. If a script made the call, the"
    " rest of that script did not run.]"
)
_HARMLESS = (
    "close_agent create_goal get_goal list_agent_models list_mcp_resource_templates"
    " list_mcp_resources request_user_input resume_agent send_input tool_search"
    " update_goal wait_agent"
    # Its default model has these too. Hooks hear of each call that a script of `exec` makes.
    " exec interrupt_agent list_agents request_user_input_async send_message"
    " send_message_to_user_async sleep wait"
)


class Codex(Agent):
    name = "codex"
    title = "Codex CLI"
    verified = "0.177.3"
    caveats = {
        "pre_tool": "no guard sees its web searches, or what it types into a running command",
        "session_end": "it gives session_end three seconds at most",
        "redact": "a redaction does not reach what a command prints while it is still running",
    }
    programs = ("codex",)
    folder = "~/.codex"
    moved_by = "CODEX_HOME"
    signs = (".codex", "AGENTS.md")
    default_scope = "project"

    rules = {
        "user": (*existing("{own}/AGENTS.override.md"), Shared("{own}/AGENTS.md")),
        "project": (*existing("AGENTS.override.md"), Shared("AGENTS.md")),
    }
    reads_first = (
        ("AGENTS.override.md", "AGENTS.md"),
        ("{own}/AGENTS.override.md", "{own}/AGENTS.md"),
    )
    rules_limit = 32 * 1024
    skills = {"user": "~/.agents/skills", "project": ".agents/skills"}
    mcp_files = _CONFIGS
    mcp_path = ("mcp_servers",)

    hook_files = {"user": "{own}/hooks.json", "project": ".codex/hooks.json"}
    keeps_positions = True
    unused_events = "Interrupt PostCompact"
    matcher_form = "{}"
    mcp_matcher = "mcp__.*"
    switches = ((("features", "hooks"), False), (("features", "codex_hooks"), False))
    settings = tuple(_CONFIGS.values())
    on_windows = OnWindows(command_key="commandWindows")  # which the session's shell runs
    root_in_shell = "$(git rev-parse --show-toplevel 2>/dev/null || pwd)"

    events = claude_events(
        "session_start session_end prompt_submit pre_tool post_tool permission_request stop"
        " subagent_start subagent_stop pre_compact"
    )
    tools = {
        "Bash": "shell",
        "apply_patch": "file_edit file_write",
        "view_image": "file_read",
        "spawn_agent": "subagent",
        # With its default model.
        "followup_task": "subagent",
        "collaborationspawn_agent": "subagent",
        "collaborationfollowup_task": "subagent",
        "read_mcp_resource": "mcp",
        # No hook hears of these two, so a kind would promise a guard that never runs.
        "write_stdin": "unknown",
        "web_search": "unknown",
    }
    harmless_tools = tuple(_HARMLESS.split())
    context_at = (*Agent.context_at, "pre_tool", "subagent_start")
    deny_at = GUARD_EVENTS
    rewrites = True
    redacts = ("shell", "mcp")
    encodes_output = False
    sends_folder_of_command = True
    shell_variable = "CODEX_THREAD_ID"
    subagent_calls = "tagged"
    notice_key = "systemMessage"

    def rewrite(self, call: Call, tool_input: Json) -> Json:
        # Without `allow` the original runs. It approves nothing here: the sandbox and rules apply.
        return self.specific(call, permissionDecision="allow", updatedInput=tool_input)

    def redact(self, call: Call, text: str) -> Json:
        # Its default model calls tools from a script, where this answer is raised as an error.
        return self.block(call, f"{text}\n{_AFTER_A_REDACTION}")

    def hook_notes(self, view: View) -> Iterator[Diagnostic]:
        config = _CONFIGS[view.scope]
        table = view.data(config, "hooks")
        if not isinstance(table, dict):
            return
        # An event is a list; `state`, which records trust, is a table.
        if any(isinstance(groups, list) and groups for groups in table.values()):
            yield Diagnostic(
                "caveat",
                f"your hooks are in {view.shown(config)}, so Codex will warn at each start about"
                " hooks.json beside it; both run, and moving yours to hooks.json ends the warning",
            )

    def trust_sites(self, view: View) -> list[Placement]:
        """Return the sites of records for this hook file, and for files that are gone."""
        sources = [self._source(view), *_vanished_sources(view)]
        return [_trust_site(view, source) for source in sources]

    def trust_placements(self, view: View, entries: list[Entry]) -> list[Placement]:
        site = _trust_site(view, self._source(view))
        placements: list[Placement] = []
        for entry in entries:
            key, digest = self._trust_of(view, entry)
            path = ("hooks", "state", key)
            record = view.data(_CONFIG, *path)
            if not isinstance(record, dict):
                record = {}
            value = {**record, "trusted_hash": digest}
            placements.append(site.but(path=path, value=value, slot=site.slot + entry.seal.slot))
        return placements

    def _source(self, view: View) -> str:
        """Return the hook file as Codex names it, following links only in its starting folder."""
        if view.scope == "project":
            return os.path.join(os.path.realpath(view.disk.project), ".codex", "hooks.json")
        own = view.path("{own}")
        if view.disk.env.get(self.moved_by):
            own = os.path.realpath(own)
        return os.path.join(own, "hooks.json")

    def _trust_of(self, view: View, entry: Entry) -> tuple[str, str]:
        """Return the key and the hash under which Codex records its trust in an entry."""
        from hashlib import sha256

        _, native, group, _, index = entry.at
        event = in_snake_case(str(native))
        identity = {"event_name": event, "hooks": [_as_hashed(entry.value, event)]}
        groups = view.data(self.hook_files[view.scope], "hooks", str(native))
        matcher = groups[group].get("matcher")
        if matcher is not None and event not in ("stop", "user_prompt_submit", "interrupt"):
            identity["matcher"] = matcher
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        digest = sha256(text.encode(errors="replace")).hexdigest()
        return f"{self._source(view)}:{event}:{group}:{index}", f"sha256:{digest}"

    def problems(self, view: View, file: str, entries: list[Entry]) -> Iterator[Diagnostic]:

        yield from switched_off(view, _REQUIREMENTS, ("allow_managed_hooks_only",), True)
        yield from switched_off(view, _REQUIREMENTS, ("features", "hooks"), False)
        for key in sorted(view.disk.data(file).keys() - {"description", "hooks"}):
            yield Diagnostic(
                "file_rejected",
                f"Codex drops a hook file that has the key `{key}`",
                "remove that key",
            )
        if view.scope == "project" and is_worktree(view.disk.project):
            yield from _in_a_worktree(view, entries)
            return
        for entry in entries:
            key, digest = self._trust_of(view, entry)
            if view.data(_CONFIG, "hooks", "state", key, "trusted_hash") != digest:
                hint = "review it with /hooks in Codex, or run the install again with --trust"
                yield Diagnostic(
                    "untrusted", "untrusted: Codex skips a hook until you trust it", hint
                )
            elif view.data(_CONFIG, "hooks", "state", key, "enabled") is False:
                yield Diagnostic(
                    "switched_off", "it is switched off in Codex", "switch it on with /hooks"
                )
        if view.scope == "project" and not _trusts_project(view):
            yield untrusted_folder(self.title)


def _as_hashed(value: Json, event: str) -> Json:
    """Return an entry as Codex hashes it: only known keys, with its defaults and limits."""
    hook: Json = {"async": False, "timeout": 600}
    for key in ("type", "command", "timeout", "async", "statusMessage", "additionalContextLimit"):
        if key in value:
            hook[key] = value[key]
    if os.name == "nt":
        hook["command"] = value.get("commandWindows", hook["command"])
    if event == "session_end" and isinstance(hook["timeout"], int):
        hook["timeout"] = min(hook["timeout"], 3)
    return hook


def _trusts_project(view: View) -> bool:
    """Return whether the project's folder or its checkout is trusted. No other folder counts."""
    projects, project = view.data(_CONFIG, "projects"), view.disk.project
    own = (project, checkout_root(project, view.disk.home) or project)
    return isinstance(projects, dict) and any(
        view.data(_CONFIG, "projects", root, "trust_level") == "trusted"
        for root in projects
        if any(is_same_folder(root, folder) for folder in own)
    )


def _in_a_worktree(view: View, entries: list[Entry]) -> Iterator[Diagnostic]:
    """Yield what keeps the hooks from running in a linked worktree.

    There Codex reads the main checkout's hook file, with that checkout's trust.
    """
    from hookseal.adapters.disk import Disk, View

    main = in_main_checkout(view.disk.project)
    there = View(Disk(main, view.disk.env), view.name, view.scope, AGENT.folder, AGENT.moved_by)
    commands = [entry.value.get("command") for entry in entries]
    its_entries = there.disk.entries(AGENT.hook_sites(there))
    same = [e for e in its_entries if isinstance(e.value, dict) and e.value["command"] in commands]
    if len(same) == len(entries) and main != view.disk.project:
        yield from AGENT.problems(there, there.path(AGENT.hook_files["project"]), same)
    elif main != view.disk.project:
        cause = f"in a worktree, Codex reads the hooks of the main checkout, and {main} lacks these"
        yield Diagnostic("hidden", cause, "run the same install there, or merge this one")


def _trust_site(view: View, source: str) -> Key:
    from hookseal.formats.seals import hash_text

    site = Key(view.path(_CONFIG), ("hooks", "state", ANY), None, carrier="comment")
    return site.but(slot=f"trust-{hash_text(source)[:8]}-", overwrites=True)


def _vanished_sources(view: View) -> list[str]:
    """Return the hook files that have a trust record and no longer exist."""
    records = view.data(_CONFIG, "hooks", "state")
    if not isinstance(records, dict):
        return []
    sources = {key.rsplit(":", 3)[0] for key in records}  # FILE:EVENT:GROUP:INDEX
    return sorted(source for source in sources if os.path.isabs(source) and _is_gone(source))


def _is_gone(path: str) -> bool:
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return True
    except (OSError, ValueError):
        return False  # in a folder that we may not read, it may well be there
    return False


AGENT = Codex()
