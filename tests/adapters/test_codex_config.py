"""What Codex keeps in config.toml: the user's own hooks, and trust in ours."""

import shutil
import tomllib

import pytest
from driving import hook

from hookseal.adapters.registry import load_agent
from hookseal.installer.targets import Target, open_disk
from support import put

THEIR_HOOK = '[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "theirs"\n'
THEIR_TRUST = '[hooks.state."/gone/.codex/hooks.json:stop:0:0"]\ntrusted_hash = "sha256:0"\n'


def notes(scope):
    target = Target(load_agent("codex"), scope)
    return [note.text for note in target.agent.hook_notes(target.view(open_disk(), "lint"))]


@pytest.mark.parametrize(
    ("folder", "scope", "other"), [("home", "user", "project"), ("project", "project", "user")]
)
def test_hooks_in_the_config_get_a_note_at_that_scope(scratch, folder, scope, other):
    put(scratch / folder / ".codex/config.toml", THEIR_HOOK + THEIR_TRUST)
    (note,) = notes(scope)
    assert "config.toml" in note
    assert notes(other) == []


@pytest.mark.parametrize("text", [THEIR_TRUST, "[hooks]\nStop = []\n", "hooks = true\n", "["])
def test_a_config_without_hooks_gets_no_note(home, text):
    put(home / ".codex/config.toml", text)
    assert notes("user") == []


@pytest.mark.parametrize("fate", ["moved", "deleted"])
def test_uninstall_takes_only_its_own_trust_in_a_project_that_is_gone(
    scratch, home, project, monkeypatch, fate
):
    config = put(home / ".codex/config.toml", THEIR_TRUST)
    for folder, name in (("old", "lint"), ("old", "other"), ("kept", "lint")):
        (scratch / folder).mkdir(exist_ok=True)
        monkeypatch.chdir(scratch / folder)
        hook("install", "--agent", "codex", "--name", name, "--command", "true", "--trust")
    if fate == "moved":
        monkeypatch.chdir((scratch / "old").rename(scratch / "new"))
    else:
        shutil.rmtree(scratch / "old")
        monkeypatch.chdir(project)

    hook("uninstall", "--name", "lint")
    old, kept = (scratch / name / ".codex/hooks.json" for name in ("old", "kept"))
    events = "user_prompt_submit", "pre_tool_use", "post_tool_use", "stop"
    assert set(tomllib.loads(config.read_text())["hooks"]["state"]) == {
        "/gone/.codex/hooks.json:stop:0:0",
        *(f"{old}:{event}:1:0" for event in events),
        *(f"{kept}:{event}:0:0" for event in events),
    }
