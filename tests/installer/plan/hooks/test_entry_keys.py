"""Further keys on a hook's entry and on a server's, and several skills."""

import json
import tomllib

import pytest
import tomlkit
from driving import after_edit, edit, hook, installed_command, read_json, states

from hookseal.adapters.calls import KINDS
from hookseal.adapters.registry import load_agent
from hookseal.installer import Hook, HooksealError, Tool, install, status, uninstall
from hookseal.installer.plan.hooks.commands import parse_installed_command
from hookseal.installer.plan.hooks.native_forms import without_seal
from support import put, sample_id, samples, tree

KEYS = {"statusMessage": 'Indexing "it" $HOME', "async": True}


def entries(home, event):
    groups = read_json(home / ".claude/settings.json")["hooks"][event]
    return [entry for group in groups for entry in group["hooks"]]


@pytest.mark.parametrize("protocol", ["hookseal", "native"])
def test_keys_are_sealed_with_the_entry_and_survive_a_bare_renewal(home, protocol):
    tool = Tool("lint", [Hook("true", protocol=protocol, entry={"claude": KEYS})])
    install(tool, ["claude", "gemini"])
    assert KEYS.items() <= entries(home, "PostToolUse")[0].items()
    assert (home / ".claude/settings.json").read_text().count("async") == 1  # not on a recorder
    assert "async" not in (home / ".gemini/settings.json").read_text()

    before = tree(home)
    hook("install")
    assert tree(home) == before
    without = Tool("lint", [Hook("true", protocol=protocol)])
    assert "outdated" in {row.state for row in status(without, ["claude"])}
    edit(home / ".claude/settings.json", "Indexing", "Mine")
    assert states("--agent", "claude")["settings.json"] == "modified"


def test_the_hook_still_runs_and_an_agents_default_can_be_changed(home):
    entry = {"claude": {"statusMessage": "x"}, "cursor": {"loop_limit": 3}}
    hooks = [Hook("ruff check {files}", entry=entry), Hook("true", on="stop", entry=entry)]
    install(Tool("lint", hooks), ["claude", "cursor"])
    hook("install")
    assert "F401" in after_edit()
    assert read_json(home / ".cursor/hooks.json")["hooks"]["stop"][0]["loop_limit"] == 3


@pytest.mark.parametrize(
    ("agent", "keys", "cause"),
    [
        ("claude", [{"command": "x"}], "hookseal writes that"),
        ("copilot", [{"bash": "x"}], "hookseal writes that"),
        ("claude", [{"timeout": 1}], "hookseal writes that"),
        ("kimi", [{"name": "x"}], "drops every hook"),
        ("claude", [{"statusMessage": "a"}, {"statusMessage": "b"}], "differ in its key"),
        ("claude", [{"async": True}, {}], "differ in its key `async`"),
        ("cluade", [{"async": True}], "cluade"),
    ],
)
def test_what_would_break_an_entry_is_refused(home, agent, keys, cause):
    hooks = [Hook("true", on="pre_tool", entry={agent: each}) for each in keys]
    with pytest.raises(HooksealError, match=cause):
        install(Tool("lint", hooks), ["claude", "copilot", "kimi"], "user")
    assert not tree(home)


def test_keys_that_do_not_do_what_they_seem_to_are_noted():
    guard = Hook("true", on="pre_tool", entry={"claude": KEYS, "opencode": KEYS})
    notes = "\n".join(install(Tool("lint", [guard]), ["claude", "opencode"]).notes)
    assert "does not wait for a hook with `async`" in notes
    assert "opencode: has no entry at pre_tool that takes keys" in notes
    assert "does not wait" in hook("status").output


SERVER = {
    "command": "graph",
    "args": ["serve"],
    "env": {"A": "1"},
    "cwd": "{project}",
    "entry": {
        "claude": {"alwaysLoad": True, "env": {"B": "2"}},
        "opencode": {"args": ["serve", "--plain"], "environment": {"B": "2"}},
    },
}


def test_a_servers_keys(project, home):
    tool = Tool("graph", mcp=SERVER)
    install(tool, ["claude", "codex", "opencode"], "project")
    claude = read_json(project / ".mcp.json")["mcpServers"]["graph"]
    assert claude["env"].pop("HOOKSEAL_SEAL").startswith("graph:mcp:")
    assert claude == {
        "command": "graph",
        "args": ["serve"],
        "env": {"A": "1", "B": "2"},
        "cwd": ".",
        "alwaysLoad": True,
    }
    opencode = read_json(project / "opencode.json")["mcp"]["graph"]
    assert opencode["command"] == ["graph", "serve", "--plain"]
    assert opencode["environment"].keys() == {"A", "B", "HOOKSEAL_SEAL"}
    assert "alwaysLoad" not in (project / ".codex/config.toml").read_text()

    assert str(project) in install(tool, ["codex"], "user").notes[0]
    server = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["graph"]
    assert server["cwd"] == str(project)
    assert {row.state for row in status(tool)} == {"installed"}
    uninstall("graph")
    assert (tree(project), tree(home)) == ({}, {})


def test_several_skills_come_and_go_one_by_one(project, scratch):
    for name in ("review", "explore"):
        put(scratch / name / "SKILL.md", f"How to {name}.\n")
        put(scratch / name / "notes.txt", name)
    install(Tool("graph", skill=[scratch / "review", scratch / "explore"]), ["claude"], "project")
    assert (project / ".claude/skills/explore/notes.txt").read_text() == "explore"
    assert (project / ".claude/skills/review/notes.txt").read_text() == "review"

    one = Tool("graph", skill=[scratch / "review"])
    assert "outdated" in {row.state for row in status(one)}
    install(one, ["claude"], "project")
    assert [path.name for path in (project / ".claude/skills").iterdir()] == ["review"]
    uninstall("graph")
    assert not tree(project)
    with pytest.raises(HooksealError, match="two skills are called `review`"):
        Tool("graph", skill=["a/review", "b/review/"])


# Real set-ups, written as a hook.toml

SETUPS = samples("corpus/*-hooks/*", "corpus/*-settings/*")


def loaded(path):
    text = path.read_bytes().decode("utf-8-sig", "replace")
    try:
        return tomllib.loads(text) if path.suffix == ".toml" else json.loads(text)
    except ValueError:
        return {}


def flat_entries(data):
    """Each entry, with its event and its group's keys."""
    hooks = data.get("hooks", {})
    lists = {event: groups for event, groups in hooks.items() if isinstance(groups, list)}
    return [
        {"event": event, **{key: it for key, it in group.items() if key != "hooks"}, **entry}
        for event, groups in lists.items()
        for group in groups
        for entry in group.get("hooks", [{}])
    ]


def as_table(entry, agent):
    keys = dict(entry)
    table = {"on": f"{agent.name}:{keys.pop('event')}", "command": keys.pop("command")}
    table["protocol"] = "native"
    keys.pop("type", None)
    if matcher := keys.pop("matcher", ""):
        table["match"] = matcher
    elif agent.unified_event(entry["event"]) == "post_tool":
        table["tools"] = list(KINDS)
    if "timeout" in keys:
        table["timeout"] = keys.pop("timeout") / agent.timeout_unit
    return table | {"entry": {agent.name: keys}}


@pytest.mark.parametrize("path", [p for p in SETUPS if flat_entries(loaded(p))], ids=sample_id)
def test_a_real_setup_loses_no_key(path, project, home):
    agent, data = load_agent(path.parent.name.partition("-")[0]), loaded(path)
    originals = flat_entries(data)
    for entry in originals:  # a name that Cursor does not have, and for which it drops the file
        entry["event"] = entry["event"].replace("userPromptSubmit", "beforeSubmitPrompt")
    extras = [
        {"file": "{settings}", "path": ["hooks", key], "value": value}
        for key, value in data["hooks"].items()
        if not isinstance(value, list)
    ]
    tables = [as_table(entry, agent) for entry in originals]
    manifest = {"name": "setup", "scope": "project", "hook": tables, "extra": extras}
    put(project / "hook.toml", tomlkit.dumps(manifest))
    hook("install", "--agent", agent.name)

    [file] = [row.path for row in status("setup") if not row.path.endswith(".md")]
    written = loaded(project / file)
    installed = [e | {"command": without_seal(e["command"])} for e in flat_entries(written)]
    assert len(installed) == len(originals)
    for entry in originals:
        wanted = {key: value for key, value in entry.items() if value != ""}
        assert any(wanted.items() <= each.items() for each in installed), entry
    assert all(written["hooks"][each["path"][1]] == each["value"] for each in extras)


@pytest.mark.parametrize("path", samples("corpus/kimi-config/*"), ids=sample_id)
def test_a_real_setup_of_kimis_goes_behind_the_launcher(path, project):
    """Kimi has hooks only at user scope, where the launcher keeps a project's scripts to it."""
    agent, originals = load_agent("kimi"), loaded(path)["hooks"]
    tables = [as_table(entry, agent) | {"protocol": "claude"} for entry in originals]
    put(project / "hook.toml", tomlkit.dumps({"name": "setup", "hook": tables}))
    hook("install", "--agent", "kimi")
    for entry in originals:
        assert entry.keys() <= {"event", "command", "matcher", "timeout"}
        command = installed_command("kimi", agent.unified_event(entry["event"]), "setup")
        checks = parse_installed_command(command).invocation.checks
        wanted = (entry["command"], entry.get("matcher", ""), entry.get("timeout", 30))
        assert wanted in [(check.label, check.match, check.timeout) for check in checks]
