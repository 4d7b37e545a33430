"""In each real agent, the model hears about what it changed, all of it, and nothing else."""

import subprocess

import pytest
from driving import LINT, git, hook, manifest, rows, script

from hookseal.adapters.headless.wire import Say, Use
from hookseal.adapters.registry import load_agent
from support import put

pytestmark = pytest.mark.agents(only=lambda name: load_agent(name).hook_files)
# Spelled out, so that an adapter cannot pass by claiming less.
TOLD_AT_THE_STOP = {"kimi", "goose", "openhands"}
TOLD_AT_THE_NEXT_PROMPT = {"hermes"}  # its stop hook fires only after its edit tools
TOLD_OF_A_FAILURE_LATER = {"droid"}  # no hook runs after a call that failed
CANNOT_HOLD_A_STOP = {"cline", "codebuddy"}  # the latter only in a headless run

DRAFT = "import half_finished\nx   =   1\n"
# They print no file's name, so that one in a request can only have come from a hook.
LOOKS = ("ls | wc -l", "git status --short | wc -l", "grep -c import draft.py")
CHECKS = """
[[hook]]
command = "ruff format {{files}}"
files = ["*.py"]
scan = false

[[hook]]
command = "ruff check {{files}}"
files = ["*.py"]

[[hook]]
on = "stop"
command = "{review} {{files}}"
files = ["*.py"]
"""
REVIEW = """
names = " ".join(map(os.path.basename, sys.argv[1:]))
with open({log!r}, "a") as log:
    print(names, file=log)
print("The review objects to", names)
sys.exit(1)
"""


@pytest.fixture(autouse=True)
def first_commit(adapter, project):
    put(project / "old.py", "x = 1\n")
    author = ("-c", "user.name=User", "-c", "user.email=user@example.com")
    subprocess.run(["git", "add", "."], check=True)
    subprocess.run(["git", *author, "commit", "-q", "-m", "Begin"], check=True)


@pytest.fixture
def install_checks(name, scratch):
    """Install a formatter, a linter and a stop check. Gives the log of what the last was given."""

    def install(*flags):
        log = scratch / "reviewed"
        manifest(CHECKS.format(review=script(REVIEW.format(log=str(log)))))
        hook("install", "--agent", name, "--trust", *flags)
        return put(log, "")  # the gate's baseline has run it on the whole project

    return install


def holds_stops(name):
    return load_agent(name).hook_files and name not in CANNOT_HOLD_A_STOP


def next_prompt(turn, result):
    """The first request of the session's next turn."""
    resumed, _, model = turn(prompt="Go on.", resume=result.session_id)
    assert resumed.status == "completed"
    return model.requests[0]


def first_with(text, requests):
    return next((number for number, each in enumerate(requests) if text in each.text), None)


def mentions_of_the_draft(request):
    """Not counting the model's own command, which an agent may repeat in the result."""
    return request.text.replace(LOOKS[-1], "").count("draft.py")


def assert_silent_about_the_draft(requests):
    assert first_with("half_finished", requests) is None
    # Some agents list the project's files by themselves, from the first request on.
    assert max(map(mentions_of_the_draft, requests)) == mentions_of_the_draft(requests[0])


def test_a_finding_in_a_file_written_through_the_shell_reaches_the_model(name, adapter, turn):
    hook("install", "--agent", name, "--trust", *LINT)

    result, _, model = turn(
        adapter.script.shell("echo 'import os' > passed.py"),
        adapter.script.shell("echo 'import sys' > failed.py; false"),
        adapter.script.shell("true") if name in TOLD_OF_A_FAILURE_LATER else None,
    )

    assert result.status == "completed"
    requests = model.requests
    if name in TOLD_AT_THE_NEXT_PROMPT:
        requests = [*requests, next_prompt(turn, result)]
    told_in = [first_with(f"`{module}` imported but unused", requests) for module in ("os", "sys")]
    if name in TOLD_AT_THE_STOP | TOLD_AT_THE_NEXT_PROMPT:
        assert told_in == [3, 3]
    elif name in TOLD_OF_A_FAILURE_LATER:
        assert told_in == [1, 3]
    else:
        assert told_in == [1, 2]


@pytest.mark.agents(only=holds_stops)
def test_a_finding_that_is_left_holds_the_stop_once(name, adapter, turn, project):
    edit = adapter.script.write(project / "app.py", "print(left_undefined)\n")
    _, _, without_hooks = turn(edit, Say("done"))
    (project / "app.py").unlink()
    hook("install", "--agent", name, "--trust", *LINT)

    result, _, model = turn(edit, Say("done"), Say("it stays"), Say("it still stays"))

    assert result.status == "completed"
    assert len(model.requests) == len(without_hooks.requests) + 1
    *_, before, after = (each.text.count("Undefined name") for each in model.requests)
    assert after > before
    assert bool(before) == (name not in TOLD_AT_THE_STOP | TOLD_AT_THE_NEXT_PROMPT)


def test_the_users_draft_is_neither_named_nor_changed(name, adapter, turn, install_checks, project):
    reviewed = install_checks()
    draft = put(project / "draft.py", "x   =   1\n")
    first_look, *other_looks = map(adapter.script.shell, LOOKS)

    def while_the_user_saves(request):
        put(draft, DRAFT)
        return first_look

    edit = adapter.script.write(project / "app.py", "import os\ny   =   2\n")
    result, _, model = turn(while_the_user_saves, edit, *other_looks)

    assert result.status == "completed"
    assert draft.read_text() == DRAFT
    assert_silent_about_the_draft(model.requests)
    # All three checks did run, on the agent's own file.
    assert (project / "app.py").read_text() == "import os\n\ny = 2\n"
    assert first_with("`os` imported but unused", model.requests)
    assert set(reviewed.read_text().splitlines()) == {"app.py"}
    if name not in CANNOT_HOLD_A_STOP:
        assert first_with("The review objects to app.py", model.requests)


def test_a_turn_with_no_edit_costs_no_further_request(name, adapter, turn, install_checks, project):
    steps = [*map(adapter.script.shell, LOOKS), Say("nothing to change")]
    draft = put(project / "draft.py", DRAFT)
    _, _, without_hooks = turn(*steps)
    draft.unlink()  # or the gate's baseline would excuse its finding
    reviewed = install_checks("--quality-gate")
    assert (project / ".hookseal/lint/baseline.json").exists()
    put(draft, DRAFT)

    result, _, model = turn(*steps)

    assert len(model.requests) == len(without_hooks.requests)
    assert (result.status, result.text) == ("completed", "nothing to change")
    assert any(row["last_fired"] for row in rows())
    assert reviewed.read_text() == ""
    requests = model.requests
    if name in TOLD_AT_THE_NEXT_PROMPT:
        requests = [*requests, next_prompt(turn, result)]
    assert_silent_about_the_draft(requests)
    assert draft.read_text() == DRAFT


@pytest.mark.agents(only=lambda name: name == "claude")
def test_after_it_enters_a_worktree_it_is_told_of_its_finding_there(name, adapter, turn, project):
    linter = put(project / ".venv/bin/own-lint", '#!/bin/sh\nexec ruff check --no-cache "$@"\n')
    linter.chmod(0o755)
    put(project / "src/app.py", "import from_before\n")
    git("add", "src"), git("commit", "-qm", "Add the app")
    manifest('scope = "project"\n[[hook]]\ncommand = "own-lint {files}"\nfiles = ["src/*.py"]')
    hook("install", "--agent", name), hook("baseline")
    tree = project / ".claude/worktrees/fix"

    result, _, model = turn(
        Use("EnterWorktree", {"name": "fix"}),
        adapter.script.write(tree / "src/new.py", "import os\n"),
        adapter.script.shell("echo 'import sys' >> src/app.py"),
    )

    assert result.status == "completed"
    assert "import sys" in (tree / "src/app.py").read_text()
    told_in = [
        first_with(f"`{each}` imported but unused", model.requests) for each in ("os", "sys")
    ]
    assert told_in == [2, 3]
    assert first_with("`from_before` imported", model.requests) is None
