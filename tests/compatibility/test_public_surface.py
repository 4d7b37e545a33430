"""Every released path, name, argument and flag is still there. These lists only ever grow."""

import importlib
import inspect
import re
from importlib.metadata import distribution
from importlib.resources import files

import click
import pytest

from hookseal.adapters import Agent
from hookseal.installer.cli import cli
from support import ROOT

EXPORTED = {
    "installer": "Block Call Change File Finding Hook HooksealError Item Key Report Status Tool"
    " Verdict guardrails hook_group inspect install load_manifest place retract status uninstall",
    "installer.cli": "hook_group main",
    "installer.testing": "Seen check_adapter feed_edit feed_shell",
    "adapters": "Agent Call Finding Hook Own Shared Tool Verdict",
    "adapters.headless": "Adapter Context Event McpServer Plan Result Verification"
    " interactive_command launch",
    "runtime": "main",
}
# Named in the manual, or reached through what it names.
DOCUMENTED = {
    "installer.verify": "verify Proof",
    "adapters.headless.adapter": "Script",
    "adapters.headless.events": "SessionStarted Message ToolCall ToolResult Usage Error",
    "adapters.headless.model": "ScriptedModel",
    "adapters.headless.plans": "missing_flags",
    "adapters.headless.streams": "ClaudeStream JsonLines Parser Record Ending",
    "adapters.headless.wire": "Say Use Fail Request Step",
}
# A star stands before the keyword-only arguments.
ARGUMENTS = {
    "installer:install": "tool agents scope project"
    " * rules_only quality_gate trust dry_run force env",
    "installer:uninstall": "tool agents scope project * dry_run force env",
    "installer:status": "tool agents scope project * rules_only committed env",
    "installer:place": "name placements * dry_run force",
    "installer:retract": "name placements * dry_run force",
    "installer:inspect": "name placements",
    "installer:load_manifest": "path",
    "installer:hook_group": "tool name",
    "installer:guardrails": "tool kind project",
    "installer:Tool": "name hooks * rules skill mcp agents scope replaces launcher",
    "installer:Hook": "command"
    " * handler on tools match files exclude timeout scan protocol on_error agents",
    "installer:HooksealError": "cause hint file line column",
    "installer:Item": "file path value * format carrier",
    "installer:Key": "file path value * format carrier",
    "installer:Block": "file text * format",
    "installer:File": "file text executable * format",
    "installer.testing:feed_edit": "tool agent file content project",
    "installer.testing:feed_shell": "tool agent command project",
    "installer.testing:check_adapter": "agent folder",
    "installer.verify:verify": "tool agents scope project * env timeout cancel on_start",
    "adapters:Shared": "path * only_if",
    "adapters:Own": "path front * only_if",
}
# Programs unpack these, so they gain no field either, unless the manual says to read them by name.
TUPLES = {
    "installer:Change": "path action agents diff modified error edits",
    "installer:Report": "name changes notes dry_run",
    "installer:Status": "name agent scope path state problems last_fired edits",
    "installer:Verdict": "verdict reason notice",
    "installer:Finding": "file line rule message severity fixable",
    "installer:Call": "agent event tool native_tool call_id files command content old new prompt"
    " output exit_code transcript cwd project session raw",
    "installer.testing:Seen": "text denied notice answers",
    "installer.verify:Proof": "agent scope state version claimed observed reasons",
}
ADAPTER = """
title programs folder moved_by signs default_scope verified caveats headless
rules reads_first rules_limit skills mcp_files mcp_path
hook_files hook_path grouped matcher_form timeout_unit max_timeout requires dialect switches
settings shell windows_shell root_in_shell fails_closed keeps_positions closed_events
events other_events tools mcp_sign fields input_names project_variable session_variable
speaks_claude context_at deny_at ask_at notes_at delivers_at blocks_once notice_key max_text
nothing context refuse_tool block read ignores hook_value matcher commands_in mcp_value problems
"""
TOOL = "--name --command --files --on --rules --manifest"
SCOPE = "--project -g --global --local"
FLAGS = {
    "init": "--force --dry-run",
    "install": f"{TOOL} {SCOPE} --agent --detected --rules-only --quality-gate --trust --dry-run"
    " --force --json",
    "status": f"{TOOL} {SCOPE} --agent --rules-only --check --json",
    "uninstall": f"{TOOL} {SCOPE} --agent --dry-run --force --json",
    "check": TOOL,
    "baseline": TOOL,
    "agents": "--detected --json",
    "doctor": f"{TOOL} --agent --fix --bundle",
    "verify": f"{TOOL} {SCOPE} --agent --timeout --json",
    "launch": "--agent --model --effort --resume --permission --mcp-config --api-key-env --cwd"
    " --private-home --home --transport --executable --timeout",
    "handoff": f"{TOOL} --agent --headless --print",
    "mcp": TOOL,
}


def public(path):
    module, _, name = path.partition(":")
    return getattr(importlib.import_module(f"hookseal.{module}"), name)


@pytest.mark.parametrize("module", EXPORTED)
def test_the_exported_names(module):
    names = EXPORTED[module].split()
    added = ["Extra", "Redact", "Rewrite"] if "Verdict" in names else []  # since then
    added += ["Edit", "Placement"] if "place" in names else []
    added += ["feed_event", "feed_native"] if "Seen" in names else []
    assert sorted(public(f"{module}:__all__")) == sorted([*names, *added])
    assert all(callable(public(f"{module}:{name}")) for name in names)


@pytest.mark.parametrize("module", DOCUMENTED)
def test_the_documented_names(module):
    assert all(public(f"{module}:{name}") for name in DOCUMENTED[module].split())


@pytest.mark.parametrize("path", ARGUMENTS)
def test_the_arguments(path):
    positional, _, keywords = (part.split() for part in ARGUMENTS[path].partition("*"))
    parameters = inspect.signature(public(path)).parameters
    assert list(parameters)[: len(positional)] == positional
    inspect.signature(public(path)).bind(*positional, **dict.fromkeys(keywords))


@pytest.mark.parametrize("path", TUPLES)
def test_the_fields_of_tuples(path):
    assert public(path)._fields == tuple(TUPLES[path].split())


def test_what_a_plugin_sets_or_overrides():
    assert [name for name in ADAPTER.split() if not hasattr(Agent, name)] == []


@pytest.mark.parametrize("name", FLAGS)
def test_the_commands_and_their_flags(name):
    command = cli.get_command(click.Context(cli), name)
    assert {flag for option in command.params for flag in option.opts} >= set(FLAGS[name].split())


def test_the_programs_extras_and_files():
    package = distribution("hookseal")
    assert {script.name: script.value for script in package.entry_points} == {
        "hook": "hookseal.installer.cli:main",
        "hookseal": "hookseal.installer.cli:main",
        "hookseal-run": "hookseal.runtime:main",
    }
    assert set(package.metadata.get_all("Provides-Extra")) >= {"mcp", "openai"}
    assert files("hookseal.installer").joinpath("hook.schema.json").is_file()
    assert "id: hookseal-status" in (ROOT / ".pre-commit-hooks.yaml").read_text()


def test_the_manual_lists_exactly_the_public_names():
    page = (ROOT / "docs" / "library.md").read_text("utf-8")
    listed = set()
    for module, names in re.findall(r"(?m)^\| `hookseal\.([\w.]+)` \| (.*?) \|", page):
        listed |= {(module, name) for name in re.findall(r"`(\w+)`", names)}
    exported = {(module, name) for module in EXPORTED for name in public(f"{module}:__all__")}
    documented = {(module, name) for module, names in DOCUMENTED.items() for name in names.split()}
    assert listed == exported | documented
