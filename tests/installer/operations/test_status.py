"""The states that `status` gives, and what the doctor repairs."""

import json
import shutil

from driving import LINT, after_edit, edit, hook, manifest, rows, states

from hookseal.installer import Hook, Tool, install
from support import put, slashed

CLAUDE = ("--agent", "claude", *LINT)


def test_missing_is_for_what_was_asked_for(home):
    assert states(*CLAUDE) == {"settings.json": "missing", "lint.md": "missing"}
    hook("status", "--check", "--name", "lint", code=1)
    hook("install", *CLAUDE)
    hook("status", "--check", *LINT)
    hook("status", "--check", *CLAUDE, "--agent", "gemini", code=1)
    (home / ".claude" / "settings.json").unlink()
    assert states(*LINT) == {"settings.json": "missing", "lint.md": "installed"}


def test_a_launcher_that_is_gone_is_stale_until_the_doctor_fixes_it(home):
    launcher = shutil.copy(shutil.which("hookseal-run"), home / "hookseal-run")
    install(Tool("lint", [Hook("ruff check {files}")], launcher=[str(launcher)]), ["claude"])
    hook("doctor")
    (home / "hookseal-run").unlink()
    assert states()["settings.json"] == "stale"
    assert "launcher is gone" in hook("doctor", code=1).stdout
    hook("doctor", "--fix")
    assert "F401" in after_edit()


def test_status_runs_nothing_and_writes_nothing(scratch, project):
    manifest('agents = ["claude"]\n[[hook]]\ncommand = "touch ran"')
    hook("install")
    before = sorted(scratch.rglob("*"))
    hook("status"), hook("doctor"), hook("agents")
    assert sorted(scratch.rglob("*")) == before


def test_the_doctor_updates_what_is_outdated_but_not_what_was_edited(project):
    manifest('agents = ["claude", "gemini"]\n[[hook]]\ncommand = "true"')
    hook("install")
    edit(project / ".gemini" / "settings.json", "35000", "1")
    edit(project / "hook.toml", "true", "false")
    said = hook("doctor", "--fix", code=1).stdout
    assert "edited by hand" in said
    assert [row["state"] for row in rows() if row["state"] != "installed"] == ["modified"]


def test_a_bundle_has_states_and_shapes_but_nothing_private(home, project):
    put(home / ".claude" / "settings.json", '{"env": {"KEY": "sk-SECRET"}}')
    put(home / ".gemini" / "settings.json", "{}")
    hook(
        "install",
        "--agent",
        "claude",
        "--agent",
        "gemini",
        "--name",
        "lint",
        "--command",
        "SECRET-tool --token SECRET {files}",
    )
    edit(home / ".gemini" / "settings.json", '"hooks": {', '"hooks": SECRET {')
    after_edit("SECRET.py", "password = 'SECRET'\n")
    hook("doctor", "--bundle", "report.json", code=1)
    text = (project / "report.json").read_text()
    assert "SECRET" not in text
    assert str(home) not in text
    entry = json.loads(text)["entries"][0]
    assert (slashed(entry["path"]), entry["state"]) == ("~/.claude/settings.json", "installed")
    assert entry["heartbeat"]["shape"]["tool_input"] == "dict"
    assert entry["heartbeat"]["outcome"] == "error"
