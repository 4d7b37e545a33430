"""Entries that start the launcher, and have no seal."""

import json

import pytest
from driving import LINT, hook, rows

from support import put, tree


@pytest.mark.parametrize(
    ("command", "state"),
    [
        ("/opt/hookseal-run --agent claude --name lint -- true", "custom"),
        ('bash "$CLAUDE_PROJECT_DIR"/wrap.sh', "wrapper"),
        ("~/wrap.sh --fast", "wrapper"),
    ],
)
def test_an_unsealed_entry_that_runs_our_launcher_is_reported_and_never_touched(
    home, project, command, state
):
    for folder in (home, project):
        put(folder / "wrap.sh", "#!/bin/sh\nexec hookseal-run --name lint --agent claude -- true\n")
    entries = [{"type": "command", "command": c} for c in (command, "echo hookseal-run")]
    put(home / ".claude" / "settings.json", json.dumps({"hooks": {"Stop": [{"hooks": entries}]}}))
    start = tree(home)
    assert [(row["name"], row["state"]) for row in rows()] == [("lint", state)]
    hook("install", "--agent", "claude", *LINT), hook("uninstall", "--force")
    assert tree(home) == start
