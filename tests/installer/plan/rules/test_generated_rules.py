"""Rules made from hooks ask the model to run only what no hook will run for it."""

import pytest
from driving import LINT, hook, manifest, rows

BY_HAND = "run `ruff check <the files>` from the project root"
BY_HOOK = "a hook checks your work with `ruff check <the files>`"


def assert_settled(*flags):
    assert {row["state"] for row in rows()} == {"installed"}
    assert "Nothing would change" in hook("install", *flags, "--dry-run").stderr


@pytest.mark.parametrize(
    ("agent", "flags", "file", "step"),
    [
        ("claude", [], "home/.claude/rules/lint.md", BY_HOOK),
        ("claude", ["--rules-only"], "home/.claude/rules/lint.md", BY_HAND),
        ("codex", [], "project/AGENTS.md", BY_HOOK),
        ("kimi", ["--project"], "project/AGENTS.md", BY_HAND),  # its hooks are the user's alone
        ("zed", [], "project/AGENTS.md", BY_HAND),
    ],
)
def test_a_step_is_left_to_the_model_only_where_no_hook_runs_it(scratch, agent, flags, file, step):
    hook("install", *LINT, "--agent", agent, *flags)
    text = (scratch / file).read_text()
    assert [each for each in (BY_HAND, BY_HOOK) if each in text] == [step]
    assert_settled(*LINT, "--agent", agent, *flags)


def test_a_formatter_is_said_to_rewrite(project):
    manifest('[[hook]]\ncommand = "ruff format {files}"\nscan = false\n')
    hook("install", "--agent", "claude")
    assert "may rewrite it with `ruff format" in (project / ".claude/rules/lint.md").read_text()
    assert_settled("--agent", "claude")


def test_a_stop_check_is_left_to_an_agent_that_cannot_hold_a_stop(project):
    (project / ".clinerules").mkdir()
    manifest(
        '[[hook]]\ncommand = "ruff check {files}"\n'
        '[[hook]]\non = "stop"\nfiles = ["*.py"]\ncommand = "pytest"\n'
    )
    hook("install", "--agent", "cline")
    text = (project / ".clinerules/lint.md").read_text()
    assert BY_HOOK in text and "Before you finish, run `pytest`" in text


@pytest.mark.parametrize("order", [("codex", "kimi"), ("kimi", "codex")])
def test_a_shared_text_asks_for_the_step_while_any_reader_lacks_the_hook(project, order):
    for agent in order:
        hook("install", *LINT, "--agent", agent, "--project")
    assert BY_HAND in (project / "AGENTS.md").read_text()
    for agent in order:
        assert_settled(*LINT, "--agent", agent, "--project")

    hook("uninstall", "--agent", "kimi")
    hook("status", "--check", "--project")
    hook("install", *LINT, "--agent", "codex", "--project")
    assert BY_HOOK in (project / "AGENTS.md").read_text()
