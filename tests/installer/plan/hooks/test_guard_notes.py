"""A guard that cannot do its job says so, at install and in status."""

import pytest
from driving import hook, manifest, problems, rows

SECRETS = '[[hook]]\nfiles = [".env*", "!.env.example"]\ndeny = "Secrets are off limits."\n'
FORCE = "[[hook]]\ncommand_match = 'push.*--force'\nask = 'This rewrites history.'\n"


@pytest.mark.parametrize(
    ("agent", "hooks", "note"),
    [
        ("codex", f'{SECRETS}tools = "web"', "has no web tool, so the guard never runs"),
        ("claude", f'{SECRETS}tools = "shell"\nmatch = "rm -rf"', "write `runs` or"),
        ("codex", FORCE, "`ask` becomes `deny`"),
        ("antigravity", f'{SECRETS}[[hook]]\ncommand = "true"', "has no pre_tool event"),
        ("zed", SECRETS, "enforced"),
    ],
)
def test_it_is_said_at_install_and_in_status(agent, hooks, note):
    manifest(hooks)
    assert note in hook("install", "--agent", agent).stdout
    assert note in hook("status").stdout


def test_status_says_it_without_the_manifest_too(project):
    manifest(f'{SECRETS}tools = "web"')
    hook("install", "--agent", "codex", "--global")
    (project / "hook.toml").unlink()
    assert "for `lint`, has no web tool" in problems()


@pytest.mark.needs("bash")
def test_a_guard_that_works_needs_no_note_and_no_rules(project):
    manifest(SECRETS + FORCE)
    assert hook("install", "--agent", "claude", "--project").stdout.count("\n") == 2
    assert not (project / ".claude/rules").exists()
    assert "note:" not in hook("install", "--agent", "claude", "--project").stdout


def test_an_agent_with_no_hooks_gets_the_reasons_as_rules(project):
    manifest(SECRETS + FORCE)
    hook("install", "--agent", "zed,codex", "--project")
    text = (project / "AGENTS.md").read_text()
    assert "Never read, search or change `.env*` (but not `.env.example`): Secrets are" in text
    assert "Ask the user before you run a command that matches" in text
    hook("status", "--check", "--project")
    assert (
        "Nothing would change"
        in hook("install", "--agent", "codex", "--project", "--dry-run").stderr
    )


def test_each_guard_from_flags_is_a_tool_of_its_own_unless_they_get_one_name():
    hook("install", "--agent", "claude", "--files", ".env", "--deny", "Secrets.")
    assert "Denied: Secrets." in hook("check", "--on", "pre_tool", "--read", ".env", code=1).stdout
    push = ("--agent", "claude", "--command-match", r"git\s+push", "--deny", "No.")
    hook("install", *push)
    assert {row["name"] for row in rows()} == {"guard-env", "guard-git-push"}
    assert "Secrets." in hook("install", *push, "--name", "guard-env").stdout


def test_a_rule_for_every_call_gets_a_note():
    assert (
        "applies to every tool call" in hook("install", "--agent", "claude", "--deny", "No.").stdout
    )


def test_trying_a_guard_that_is_not_installed_yet_says_so():
    manifest(FORCE)
    hook("install", "--agent", "claude")
    assert hook("check", "--read", "a.py").stderr == ""
    manifest(FORCE + SECRETS)
    assert "`hook install`" in hook("check", "--read", ".env", code=1).stderr
