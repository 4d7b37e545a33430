"""What docs/adapters.md promises a plugin about paths, data and entries."""

import json

import pytest
from driving import hook, manifest, problems, read_json, rows

from hookseal.adapters import Agent, Shared
from hookseal.adapters.disk import alternatives
from hookseal.installer.targets import Target, open_disk
from support import put, tree


class Acme(Agent):
    name = "acme"
    title = "Acme"
    default_scope = "project"
    hook_files = {"project": "acme.json"}
    grouped = False
    events = {"post_tool": "afterTool"}


@pytest.fixture
def plug_in(monkeypatch):
    def plug_in(**attributes):
        agent = type("Plugin", (Acme,), attributes)()
        monkeypatch.setattr("hookseal.adapters.registry._load_plugin", lambda name: agent)

    return plug_in


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ('{"a": {"b": 1}}', 1),
        ("[a]\nb = 1\n", 1),
        ("a:\n  b: 1\n", 1),
        ("just some words\n", None),
        ('{"a": [', None),
        (b"\xff\x00", None),
    ],
)
def test_data_reads_a_file_whose_suffix_names_no_format(home, text, found):
    put(home / ".acmerc", text)
    view = Target(Acme(), "user").view(open_disk(), "lint")
    assert view.data("~/.acmerc", "a", "b") == found
    assert (view.data("~/.acmerc") is None) == (found is None)


@pytest.mark.parametrize(
    ("templates", "each"),
    [
        ("", ()),
        ("a.json  b.yml c.TOML d.jsonc", ("a.json", "b.yml", "c.TOML", "d.jsonc")),
        ("~/App Support/a.json", ("~/App Support/a.json",)),
        ("My App/a.json My App/b c.yaml", ("My App/a.json", "My App/b c.yaml")),
        (("a.json copy/b.json", "c.json"), ("a.json copy/b.json", "c.json")),
    ],
)
def test_alternatives(templates, each):
    assert alternatives(templates) == each


@pytest.mark.parametrize(
    "files", ["My App/b.json", "My App/a.json My App/b.json", ("My App/a.json", "My App/b.json")]
)
def test_paths_with_spaces_are_installed_found_and_removed(plug_in, project, files):
    plug_in(
        hook_files={"project": files},
        mcp_files={"project": files},
        rules={"project": (Shared("My App/Our Rules.md"),)},
        switches=((("off",), True),),
    )
    config = put(project / "My App/b.json", "{}\n")
    manifest('mcp = { command = "true" }\n[[hook]]\ncommand = "true {files}"')
    start = tree(project)
    hook("install", "--agent", "acme")
    assert tree(project).keys() - start.keys() == {"My App/Our Rules.md"}
    assert read_json(config).keys() == {"hooks", "mcpServers"}
    assert [row["state"] for row in rows("--agent", "acme")] == ["installed", "installed"]
    assert problems("--agent", "acme") == ""
    hook("uninstall", "--agent", "acme")
    assert tree(project) == start


def test_replaces_goes_by_the_plugins_own_commands(plug_in, project):
    plug_in(
        hook_value=lambda self, launch: {"run": launch.command},
        commands_in=lambda self, value: [value["run"]],
    )
    entries = [{"run": "old.sh"}, {"run": "theirs"}]
    config = put(project / "acme.json", json.dumps({"hooks": {"afterTool": entries}}))
    manifest('replaces = ["old.sh"]\n[[hook]]\ncommand = "true"')
    hook("install", "--agent", "acme")
    ours, theirs = read_json(config)["hooks"]["afterTool"]
    assert "--seal lint:" in ours["run"]
    assert theirs == {"run": "theirs"}


@pytest.mark.parametrize(
    "old",
    [
        {"command": "old.sh"},
        {"bash": "old.sh"},
        {"command": "old.sh", "bash": "old.sh"},
        {"command": "old.cmd", "bash": "old.sh"},
        {"command": "old.sh", "bash": "./old.sh"},
    ],
)
def test_replaces_takes_a_copilot_entry_by_either_key(project, old):
    entries = [{"type": "command", **old}, {"type": "command", "bash": "theirs"}]
    text = json.dumps({"version": 1, "hooks": {"postToolUse": entries}})
    config = put(project / ".github/hooks/lint.json", text)
    manifest('replaces = ["old.sh"]\n[[hook]]\ncommand = "true"')
    hook("install", "--agent", "copilot")
    ours, theirs = read_json(config)["hooks"]["postToolUse"]
    assert "--seal lint:" in ours["bash"]
    assert "command" not in ours
    assert theirs == entries[1]
