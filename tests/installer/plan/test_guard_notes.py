"""A guard that cannot do its job says so, at install and in status."""

import pytest
from driving import hook, manifest

SECRETS = '[[hook]]\nfiles = [".env*", "!.env.example"]\ndeny = "Secrets are off limits."\n'
FORCE = "[[hook]]\ncommand_match = 'push.*--force'\nask = 'This rewrites history.'\n"


@pytest.mark.parametrize(
    ("agent", "hooks", "note"),
    [
        ("codex", f'{SECRETS}tools = "search"', "has no search tool, so the guard never runs"),
        ("claude", f'{SECRETS}tools = "shell"\nmatch = "rm -rf"', "write `command_match`"),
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
    manifest(f'{SECRETS}tools = "search"')
    hook("install", "--agent", "codex", "--global")
    (project / "hook.toml").unlink()
    assert "codex: for `lint`, has no search tool" in hook("status").stdout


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


def test_flags_define_a_guard_and_a_second_one_says_what_it_replaced():
    hook("install", "--agent", "claude", "--files", ".env", "--deny", "Secrets.")
    assert "Denied: Secrets." in hook("check", "--on", "pre_tool", "--read", ".env", code=1).stdout
    second = hook("install", "--agent", "claude", "--command-match", "rm", "--deny", "No rm.")
    assert "Secrets." in second.stdout
