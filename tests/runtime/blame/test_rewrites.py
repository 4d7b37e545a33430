"""What a check rewrites stays only if it is about the agent's own work."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from driving import hook, manifest, script
from sessions import Session, commit

from support import put

FORMAT = "ruff format -q --no-cache {files}"
UNTIDY = "".join(f"v{number}  =  {number}\n" for number in range(30))


def start(files, command=FORMAT, more="scan = false", name="lint"):
    commit(files)
    manifest(f"[[hook]]\ncommand = {json.dumps(command)}\nfiles = ['*.py']\n{more}", name)
    hook("install", "--agent", "claude")
    return Session()


@pytest.mark.parametrize("more", ["scan = false", "", "on = 'stop'\nscan = false"])
def test_a_one_line_edit_of_an_untidy_file_stays_one_line(project, more):
    session = start({"a.py": f"{UNTIDY}last = 1\n"}, more=more)
    assert not session.edit("a.py", "last = 1", "last = 2") + session.stop()
    assert (project / "a.py").read_text() == f"{UNTIDY}last = 2\n"


def test_of_a_rewrite_that_is_undone_the_model_gets_the_part_on_its_own_lines(project):
    session = start({"a.py": f"{UNTIDY}last = 1\n"})
    told = session.edit("a.py", "last = 1", "last=2").told
    assert told.endswith("-last=2\n+last = 2") and "v2" not in told
    assert (project / "a.py").read_text() == f"{UNTIDY}last=2\n"


def test_a_short_rewrite_of_the_agents_lines_stays_and_is_told_as_a_diff(project):
    assert "-a=2\n+a = 2" in start({"a.py": "a = 1\n"}).edit("a.py", "a = 1", "a=2").told
    assert (project / "a.py").read_text() == "a = 2\n"


def test_in_a_tidy_file_a_rewrite_may_reach_other_lines(project):
    session = start({"a.py": "x = f(\n    1,\n    2,\n)\n"})
    session.edit("a.py", "    2,", "    2")
    assert (project / "a.py").read_text() == "x = f(1, 2)\n"


def test_an_undeclared_fixer_leaves_the_users_unused_import(project):
    session = start({"a.py": "x = 1\n"}, "ruff check --no-cache --select F --fix {files}", "")
    put(project / "a.py", "import soon\nx = 1\n")
    session.edit("a.py", "x = 1", "x = 2")
    assert (project / "a.py").read_text() == "import soon\nx = 2\n"


def test_a_save_while_a_check_runs_is_not_taken_for_its_rewrite(project):
    save = f"if 'hookseal-' not in os.getcwd(): open({str(project / 'a.py')!r}, 'w').write('saved')"
    session = start({"a.py": f"{UNTIDY}last = 1\n"}, f"{script(save)} {{files}}", "")
    session.edit("a.py", "last = 1", "last = 2")
    assert (project / "a.py").read_text() == "saved"


@pytest.mark.parametrize("on", ["post_tool", "stop"])
def test_a_formatter_of_the_whole_project_changes_only_the_agents_file(project, on):
    files = {"a.py": "a = 1\n", "untidy.py": UNTIDY}
    session = start(files, "ruff format -q --no-cache .", f"on = '{on}'")
    draft = put(project / "draft.py", "d  =  1\n")
    session.edit("a.py", "a = 1", "a=2"), session.stop()
    assert (project / "a.py").read_text() == "a = 2\n"
    assert ((project / "untidy.py").read_text(), draft.read_text()) == (UNTIDY, "d  =  1\n")


def test_the_fixers_of_two_tools_take_turns(project):
    for name in ("one", "two"):
        fix = f"text = open(sys.argv[1]).read().replace({name!r}, {name.upper()!r})"
        slow = f"import time\n{fix}\ntime.sleep(0.5)\nopen(sys.argv[1], 'w').write(text)"
        start({"b.py": ""}, f"{script(slow, name + '.py')} {{files}}", name=name)
    given = (str(put(project / "a.py", "one two\n")), "one two\n")
    sessions = [Session(tools=[name]) for name in ("one", "two")]
    for session in sessions:
        session.read_entries()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda each: each.fire("post_tool", "file_write", given), sessions))
    assert (project / "a.py").read_text() == "ONE TWO\n"


def test_the_person_hears_that_a_generators_work_was_undone(project):
    session = start({"a.py": "a = 1\n", "out.gen": "a = 1\n"}, "cp a.py out.gen", "")
    assert "made of out.gen was undone" in session.edit("a.py", "1", "2").text
    assert (project / "out.gen").read_text() == "a = 1\n"


def test_a_program_that_env_does_not_find_is_named():
    session = start({"a.py": "a = 1\n"}, "env SKIP=x absent {files}")
    assert "`absent` was not found" in session.edit("a.py", "1", "2").text
