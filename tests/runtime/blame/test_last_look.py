"""What a check on edits has left is told again at the stop, once."""

import json

import pytest
from driving import hook, manifest, script
from sessions import Session, commit

RUFF = "ruff check --no-cache --select F {files}"
START = "import os\n\nprint(os.sep)\n"


def start(command=RUFF, more=""):
    commit({"a.py": START, "ruff.toml": "", "pyproject.toml": "[project]\nname = 'a'\n"})
    manifest(f"[[hook]]\ncommand = {json.dumps(command)}\nfiles = ['*.py']\n{more}")
    hook("install", "--agent", "claude")
    return Session()


def test_a_finding_that_is_left_holds_one_stop_in_a_session():
    session = start()
    assert session.edit("a.py", "os.sep", "os.sep, nope").findings == [("a.py", "F821")]
    held = session.stop()
    assert held.is_held and held.findings == [("a.py", "F821")]
    assert not session.stop(repeated=True)
    session.prompt(), session.edit("a.py", "nope", "nope, 1")
    assert not session.stop()


def test_an_import_that_a_partial_edit_adds_waits_for_its_use():
    session = start()
    assert not session.edit("a.py", "import os\n", "import json\nimport os\nimport re\n")
    assert not session.edit("a.py", "os.sep", "os.sep, json")
    assert "`re` imported" in (told := session.stop().told) and "`json`" not in told


def test_an_unused_import_in_a_whole_file_is_told_at_once():
    assert start().write("b.py", "import re\n").findings == [("b.py", "F401")]


def test_without_a_recheck_nothing_waits_and_nothing_holds():
    session = start(more="recheck = false")
    assert session.edit("a.py", "import os", "import os, re").findings == [("a.py", "F401")]
    assert not session.stop()


def test_a_clean_file_is_not_checked_again(project):
    session = start(script("open('runs', 'a').write('x')") + " {files}")
    assert not session.edit("a.py", "sep", "pathsep") + session.stop()
    assert (project / "runs").read_text() == "x"


def test_the_same_failure_is_told_once_and_holds_one_stop():
    session = start(script("print('No network.'); sys.exit(3)") + " {files}")
    told = [bool(session.write(f"{name}.py", "").told) for name in "bcd"]
    assert told == [True, False, False]
    assert "No network." in session.stop().told
    assert not session.stop(repeated=True)


def test_advice_is_given_each_time_and_holds_no_stop():
    session = start(script("print(json.dumps({'verdict': 'context', 'reason': 'Add a test.'}))"))
    assert [session.write(f"{name}.py", "").told for name in "bc"] == ["Add a test."] * 2
    assert not session.stop()


def test_the_files_of_a_running_subagent_are_judged_once_it_has_ended():
    session = start()
    Session(subagent="helper").write("b.py", "import re\n")
    assert not session.stop(tasks=[{"id": "helper", "type": "subagent", "status": "running"}])
    assert session.stop().findings == [("b.py", "F401")]


@pytest.mark.parametrize(
    ("file", "content", "is_told"),
    [
        ("b.py", "import re  # noqa: F401\n", True),
        ("ruff.toml", "exclude = ['a.py']\n", True),
        ("pyproject.toml", "[project]\nname = 'a'\n[tool.ruff]\nexclude = ['a.py']\n", True),
        ("pyproject.toml", "[project]\nname = 'b'\n", False),
    ],
)
def test_the_person_hears_once_that_a_check_was_silenced(file, content, is_told):
    session = start()
    session.write(file, content)
    heard = session.stop()
    assert not heard.is_held and (file in heard.notice) == is_told
    session.prompt(), session.write(file, f"{content}# more\n")
    assert not session.stop()
