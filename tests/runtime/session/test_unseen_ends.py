"""What a call changed is checked even if no hook hears of its end."""

import subprocess

import pytest
from driving import LINT, hook, manifest
from sessions import Session, commit
from shells import in_sh

from support import put


@pytest.fixture(autouse=True)
def repository():
    commit({"old.py": "x = 1\n"})


def fail(session, command):
    session.fire("pre_tool", "shell", (command,), call_id="failed")
    assert subprocess.run(in_sh(command)).returncode


def test_what_a_failed_command_wrote_is_checked_once_after_the_next_call(project):
    hook("install", "--agent", "droid", *LINT)
    session = Session("droid")
    fail(session, "echo 'import os' > made.py; false")
    assert session.shell("true").findings == [("made.py", "F401")]
    put(project / "made.py", "import json\n")
    assert not session.shell("true") + session.stop()


def test_the_gate_knows_of_it_at_the_stop():
    hook("install", "--agent", "droid", *LINT, "--quality-gate")
    session = Session("droid")
    fail(session, "echo 'import os' > made.py; false")
    assert session.stop().findings == [("made.py", "F401")]


def test_no_formatter_gets_it_since_the_user_may_have_written_it(project):
    manifest('[[hook]]\ncommand = "ruff format {files}"\nfiles = ["*.py"]\nscan = false')
    hook("install", "--agent", "droid")
    session = Session("droid")
    fail(session, "sh -c false old.py")
    put(project / "old.py", "x   =   2\n")
    session.shell("true")
    assert (project / "old.py").read_text() == "x   =   2\n"


@pytest.mark.parametrize("in_background", [True, False])
def test_what_is_written_after_a_delegation_counts_only_if_that_runs_on(project, in_background):
    hook("install", "--agent", "goose", *LINT)
    session = Session("goose")
    given = {"instructions": "Work.", "async": in_background}
    session.call("subagent", ("", ""), lambda: put(project / "a.py", "import os\n"), input=given)
    put(project / "b.py", "import sys\n")

    files = sorted(file for file, _ in session.stop().findings)
    assert files == (["a.py", "b.py"] if in_background else ["a.py"])
