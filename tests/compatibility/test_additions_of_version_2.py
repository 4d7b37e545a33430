"""What only version 2 stores still opens whole: guards, extras, further keys and Windows commands.

The fixture is never edited. In it, `<project>` stands for the project's path.
"""

import hashlib
import json
from pathlib import Path

import pytest
from driving import after_edit, fire, git, hook, rows, shell_payload

from hookseal.installer.plan.hooks.commands import parse_installed_command
from hookseal.installer.plan.hooks.native_forms import without_seal
from support import put, tree

FROZEN = json.loads(Path(__file__).with_name("fixtures").joinpath("additions-2.json").read_bytes())


def short_hash(text):
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@pytest.fixture
def installed(project, home):
    git("init", "--template=")
    for name, text in FROZEN["installed"].items():
        put(project / name, text)
    (project / ".git/hooks/pre-commit").chmod(0o755)

    state = home / ".local/state/hookseal"
    stored = json.loads(json.dumps(FROZEN).replace("<project>", str(project)))
    for record in stored["ledger"]:
        put(state / "ledger" / f"{short_hash(record['path'])}.json", json.dumps(record))
    for note in stored["extras"]:
        name = f"lint.{note['agent']}.project.{short_hash(str(project))}.json"
        put(state / "extras" / name, json.dumps(note))


@pytest.mark.needs("git", "posix paths")
@pytest.mark.parametrize("is_renewed", [False, True], ids=["as it was", "renewed"])
def test_it_is_intact_and_fires(installed, is_renewed):
    assert {row["state"] for row in rows()} == {"installed", "outdated"}
    if is_renewed:
        hook("install", "--project", "--agent", ",".join({row["agent"] for row in rows()}))
        hook("status", "--check", "--project")
    assert "F401" in after_edit("pkg/a.py")
    assert "NO-SECRETS" in str(fire("codex", "pre_tool", shell_payload("codex", "cat .env")))
    pushing = shell_payload("claude", "git push --force")
    assert fire("claude", "pre_tool", pushing)["hookSpecificOutput"]["permissionDecision"] == "ask"


@pytest.mark.needs("git", "posix paths")
def test_it_is_removed_by_its_name_alone(installed, project):
    (project / "hook.toml").unlink()
    hook("uninstall", "--name", "lint")
    assert not (project / ".git/hooks/pre-commit").exists()
    left = {
        name: raw.decode()
        for name, raw in tree(project).items()
        if raw is not None and not name.startswith(".git/")
    }
    assert left == {name: text for name, text in FROZEN["before"].items() if name != "hook.toml"}


@pytest.mark.parametrize("command", FROZEN["windows"]["native"])
def test_a_native_command_for_windows_is_read_back(command):
    assert without_seal(command) == "guard 'a b' --all"


@pytest.mark.parametrize("command", FROZEN["windows"]["launcher"])
def test_a_launchers_command_for_windows_is_read_back(command):
    [check] = parse_installed_command(command).invocation.checks
    assert check.words == ("guard", 'say "no"', "100%")
