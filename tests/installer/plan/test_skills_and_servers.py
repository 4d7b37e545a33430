import pytest
from driving import edit, hook, manifest, states
from needs import has

from hookseal.formats.file_types import open_document
from support import put, tree

SKILL = "---\nname: lint\ndescription: Lint things\n---\n\nRun scripts/run.sh.\n"
AWKWARD = "a secret -->.png" if has("any name") else "a secret --.png"
ASSETS = {"scripts/run.sh": b"#!/bin/sh\n", AWKWARD: b"\x89PNG\r\n\xff\0", "empty": b""}


@pytest.fixture
def source(project):
    folder = project / "skills" / "lint"
    put(folder / "SKILL.md", SKILL)
    for name, content in ASSETS.items():
        put(folder / name, content)
    (folder / "scripts" / "run.sh").chmod(0o755)
    manifest('skill = "skills/lint"')
    return folder


@pytest.mark.parametrize("scope", ["-g", "--project"])
def test_a_skill_goes_everywhere_and_leaves_by_name_alone(scratch, project, source, scope):
    start = tree(scratch)
    hook("install", scope)
    folder = scratch / ("home" if scope == "-g" else "project") / ".claude" / "skills" / "lint"
    assert (
        (folder / "SKILL.md")
        .read_text()
        .startswith(SKILL.split("\n\n")[0] + "\n\n<!-- hookseal:file")
    )
    assert "secret" not in (folder / "SKILL.md").read_text()
    assert {name: (folder / name).read_bytes() for name in ASSETS} == ASSETS
    assert (folder / "scripts" / "run.sh").stat().st_mode & 0o100 or not has("modes")
    assert set(states().values()) == {"installed"}
    assert "Nothing would change" in hook("install", scope, "--dry-run").stderr
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(scratch / "home" / ".local" / "state" / "new"))
        hook("uninstall", "--name", "lint")
    assert tree(scratch) == start


def test_a_shared_skill_stays_for_the_other_agent(project, source):
    hook("install", "--agent", "codex", "--agent", "zed")
    hook("uninstall", "--agent", "codex")
    assert (project / ".agents/skills/lint/scripts/run.sh").exists()
    hook("uninstall", "--agent", "zed")
    assert not (project / ".agents").exists()


def test_an_update_follows_the_source_and_an_edited_asset_stays(home, source):
    hook("install", "--agent", "claude", "-g")
    folder = home / ".claude" / "skills" / "lint"
    (source / "empty").unlink()
    put(source / "scripts" / "run.sh", "new\n")
    assert states()["SKILL.md"] == "outdated"
    hook("install", "--agent", "claude", "-g")
    assert not (folder / "empty").exists()
    edit(folder / "scripts" / "run.sh", "new", "mine")
    assert states("--name", "lint")["run.sh"] == "modified"
    hook("uninstall", code=1)
    assert (folder / "scripts" / "run.sh").read_text() == "mine\n"
    hook("uninstall", "--force")
    assert tree(home) == {}


def test_a_skill_of_the_users_with_the_same_name_is_left_alone(home, source):
    put(home / ".claude" / "skills" / "lint" / "SKILL.md", "Mine.")
    start = tree(home)
    hook("install", "--agent", "claude", "-g", code=1)
    assert tree(home) == start


OWN = {"command": "lint", "args": ["serve"]}


@pytest.mark.parametrize(
    ("agent", "file", "key", "expected"),
    [
        ("claude", ".claude.json", "mcpServers", OWN),
        ("codex", ".codex/config.toml", "mcp_servers", OWN),
        ("hermes", ".hermes/config.yaml", "mcp_servers", OWN),
        ("amp", ".config/amp/settings.json", "amp.mcpServers", OWN),
        ("zed", ".config/zed/settings.json", "context_servers", OWN),
        ("goose", ".agents/plugins/lint/.mcp.json", "mcpServers", OWN),
        ("crush", ".config/crush/crush.json", "mcp", {"type": "stdio", **OWN}),
        (
            "opencode",
            ".config/opencode/opencode.json",
            "mcp",
            {"type": "local", "command": ["lint", "serve"]},
        ),
    ],
)
def test_a_tools_own_server_is_registered_in_each_agents_form(home, agent, file, key, expected):
    manifest('mcp = { command = "lint", args = ["serve"] }')
    hook("install", "--agent", agent, "-g")
    server = dict(
        open_document((home / file).read_text(), file.rpartition(".")[2]).data[key]["lint"]
    )
    (seal,) = (server.pop("env", None) or server.pop("environment")).values()
    assert (server, seal[:9]) == (expected, "lint:mcp:")
    hook("uninstall")
    assert tree(home) == {}


def test_a_server_of_the_users_with_the_same_name_is_a_conflict(project):
    put(project / ".mcp.json", '{"mcpServers": {"lint": {"command": "mine"}}}')
    manifest('mcp = { command = "lint" }')
    assert "conflict" in hook("install", "--agent", "claude", "--project", code=1).stderr
    assert "mine" in (project / ".mcp.json").read_text()
