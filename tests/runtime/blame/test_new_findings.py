"""The model is told only what is new, with a baseline and without one."""

import json
from pathlib import Path

import pytest
from driving import git, hook, manifest, script
from sessions import Session, commit

from support import put

RUFF = "ruff check --no-cache --select F,E501 {files}"
OLD = "".join(f"import old{number}\n" for number in range(40))
USES = "import os\n" + "".join(f"v{number} = os.sep\n" for number in range(6))
END = "last = 1\n"
# It reports each line that has "wrong", in the whole project.
WHOLE_PROJECT = """
import glob
lines = [(f, n, l) for f in sorted(glob.glob('*.py')) for n, l in enumerate(open(f), 1)]
found = [f'{f}:{n}: error: {l.strip()}  [misc]' for f, n, l in lines if 'wrong' in l]
print(*found, sep='\\n'); sys.exit(bool(found))
"""


def start(files, command=RUFF, more="", baseline=False):
    commit(files)
    manifest(f"[[hook]]\ncommand = '''{command}'''\nfiles = ['*.py']\n{more}")
    hook("install", "--agent", "claude")
    if baseline:
        hook("baseline")
    return Session()


def add_line(session, how, line):
    if how == "edit":
        return session.edit("a.py", END, f"{line}\n{END}")
    if how == "write":
        with open("a.py") as file:
            return session.write("a.py", f"{file.read()}{line}\n")
    return session.shell(f"echo '{line}' >> a.py")


EACH_WAY = pytest.mark.parametrize("how", ["edit", "write", "shell"])
WITH_AND_WITHOUT = pytest.mark.parametrize("baseline", [True, False])


@EACH_WAY
@WITH_AND_WITHOUT
def test_a_harmless_edit_says_nothing(how, baseline):
    session = start({"a.py": OLD + END}, baseline=baseline)
    assert not add_line(session, how, "# note") + session.stop()
    assert "F401" in hook("check", "--name", "lint", "a.py", code=int(not baseline)).stdout


@EACH_WAY
@WITH_AND_WITHOUT
def test_a_new_finding_is_never_crowded_out(how, baseline):
    session = start({"a.py": OLD + END}, baseline=baseline)
    assert add_line(session, how, "print(undefined)").findings == [("a.py", "F821")]


@EACH_WAY
@WITH_AND_WITHOUT
def test_deleting_an_import_reports_the_untouched_lines_that_use_it(how, baseline):
    session = start({"a.py": OLD + USES}, baseline=baseline)
    if how == "edit":
        heard = session.edit("a.py", "import os\n", "")
    elif how == "write":
        heard = session.write("a.py", OLD + USES.removeprefix("import os\n"))
    else:
        heard = session.shell("sed -i.bak '/^import os$/d' a.py")
    assert heard.findings == [("a.py", "F821")] * 6


def test_a_finding_is_told_once_and_again_only_after_it_has_gone():
    session = start({"a.py": f"import old\n{END}"})
    assert add_line(session, "edit", "print(undefined)").findings == [("a.py", "F821")]
    assert not add_line(session, "edit", "# note")
    assert not session.edit("a.py", "print(undefined)", "pass")
    assert add_line(session, "edit", "print(undefined)").findings == [("a.py", "F821")]


def test_of_equal_findings_the_one_on_the_agents_line_is_told():
    session = start({"a.py": f"print(nope)\n{END}print(nope, 1)\n"})
    [finding] = json.loads(add_line(session, "edit", "print(nope, 2)").told)["findings"]
    assert finding["line"] == 2


def test_code_that_moves_to_another_file_keeps_its_old_findings_old():
    session = start({"a.py": f"print(old)\n{END}", "b.py": END})
    assert not session.edit("a.py", "print(old)\n", "")
    heard = session.edit("b.py", END, f"print(old)\nprint(new)\n{END}")
    assert "`new`" in heard.told and "`old`" not in heard.told


def counting(command):
    """The command, and a function that says how often it has run since it was last asked."""
    log = put(Path.home() / "runs", "")

    def runs():
        count = len(log.read_text())
        put(log, "")
        return count

    return f'echo >> "{log.as_posix()}"; {command}', runs


@pytest.mark.needs("sh")
def test_a_check_runs_once_unless_it_has_findings_that_are_not_yet_known():
    command, runs = counting(RUFF)
    session = start({"a.py": OLD + END, "clean.py": END}, command)
    assert (session.edit("clean.py", "1", "2"), runs()) == ([], 1)
    assert (session.write("new.py", "print(nope)\n").findings, runs()) == ([("new.py", "F821")], 1)
    assert (add_line(session, "edit", "# first"), runs()) == ([], 3)
    assert (add_line(session, "edit", "# second"), runs()) == ([], 1)
    assert (add_line(Session(session="two"), "edit", "# third"), runs()) == ([], 1)


# It needs a file that the scratch folder lacks, and there it finds nothing.
NEEDS_MORE = f"if not os.path.exists('deep/rules'): sys.exit()\n{WHOLE_PROJECT}"


def test_where_the_past_is_not_known_an_edit_tells_five_others_once_and_the_stop_all():
    old = "".join(f"wrong_{letter}\n" for letter in "abcdefgh")
    session = start({"a.py": old + END, "deep/rules": ""}, f"{script(NEEDS_MORE)} {{files}}")
    envelope = json.loads(add_line(session, "edit", "wrong_z").told)
    assert [each["line"] for each in envelope["findings"]] == [9, 1, 2, 3, 4, 5]
    assert "may be older" in json.dumps(envelope)
    assert not add_line(session, "edit", "# note")
    assert len(session.stop().findings) == 9
    assert not session.stop(repeated=True)


def test_a_finding_on_the_users_uncommitted_line_is_not_put_down_to_the_agent(project):
    session = start({"a.py": OLD + END})
    put(project / "a.py", f"{OLD}print(users_own)\n{END}")
    assert "users_own" not in add_line(session, "edit", "# note").told


def test_a_finding_that_appears_later_on_an_untouched_line_is_new():
    session = start({"a.py": f"{OLD}import os\nprint(os)\nprint(os, 1)\n{END}"})
    add_line(session, "edit", "# note")
    assert not session.edit("a.py", "print(os)\n", "")
    assert session.edit("a.py", "print(os, 1)\n", "").findings == [("a.py", "F401")]


def test_a_message_that_differs_only_in_a_number_is_the_same_finding():
    session = start({"a.py": f"x = '{'ab ' * 30}y'\n"}, more="", baseline=True)
    hook("install", "--agent", "claude", "--quality-gate")
    assert not session.edit("a.py", "ab ab ", "") + session.stop()
    assert "E501" in hook("check").stdout


@WITH_AND_WITHOUT
def test_a_finding_of_a_whole_project_check_is_told_once_and_at_the_stop(baseline):
    session = start({"a.py": END, "b.py": END}, script(WHOLE_PROJECT), baseline=baseline)
    assert add_line(session, "edit", "wrong").findings == [("a.py", "misc")]
    assert not session.write("b.py", "x = 2\n")
    assert not add_line(session, "edit", "# note")
    assert session.stop().findings == [("a.py", "misc")]


def test_outside_git_an_edits_own_lines_still_come_first(project):
    put(project / "a.py", OLD + END)
    manifest(f"[[hook]]\ncommand = '{RUFF}'"), hook("install", "--agent", "claude")
    assert add_line(Session(), "edit", "print(undefined)").findings == [("a.py", "F821")]


def test_report_all_tells_every_finding_every_time():
    session = start({"a.py": OLD + END}, more='report = "all"')
    assert [len(add_line(session, "edit", "# note").findings) for _ in range(2)] == [20, 20]


def test_handoff_puts_new_findings_first_and_marks_them(project):
    start({"a.py": OLD}, baseline=True)
    put(project / "z.py", "import new\n")
    listed = [line for line in hook("handoff", "--print").stdout.splitlines() if line[:2] == "- "]
    assert listed[0] == "- z.py:1: F401 `new` imported but unused (new)"
    assert not any("(new)" in line for line in listed[1:])


def test_check_fails_for_a_check_that_fails_with_text_alone():
    start({"a.py": ""}, script("print('Not formatted.'); sys.exit(1)"))
    assert "Not formatted." in hook("check", "a.py", code=1).stdout


@pytest.mark.parametrize("is_first_edit", [True, False])
def test_old_findings_that_a_syntax_error_hid_are_still_old_once_it_is_mended(is_first_edit):
    session = start({"a.py": OLD + END})
    if not is_first_edit:
        add_line(session, "edit", "# harmless")
    assert session.edit("a.py", "last = 1", "last = (2").findings
    assert not session.edit("a.py", "last = (2", "last = 3")


MYPY = "mypy --cache-dir=/dev/null --no-site-packages ."
TYPE_ERRORS = "".join(f"v{number}: int = 's'\n" for number in range(7))


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("sed -i 's/f()/f(n: bytes)/' lib.py", "call-arg"),
        ("rm lib.py; echo >b.py", "import-not-found"),
    ],
)
def test_a_caller_that_the_agent_broke_is_told_and_old_type_errors_are_not(command, rule):
    files = {"lib.py": "def f() -> int: return 1\n", "use.py": "from lib import f\nf()\n"}
    session = start({**files, "many.py": TYPE_ERRORS}, MYPY, f"scan = '{MYPY}'")
    assert session.shell(command).findings == [("use.py", rule)]


@pytest.mark.parametrize("command", ["git mv a.py b.py", "mv a.py b.py", "sed -i 's/$/\\r/' a.py"])
def test_a_new_name_or_new_line_ends_make_no_finding_the_agents(command):
    session = start({"a.py": OLD + END})
    assert not session.shell(command) + session.stop()


@pytest.mark.parametrize("is_tracked", [True, False])
def test_a_shell_edit_to_the_users_draft_owns_only_its_own_lines(project, is_tracked):
    session = start({"a.py" if is_tracked else "b.py": ""})
    put(project / "a.py", OLD)
    assert session.shell("echo 'x = missing' >> a.py").findings == [("a.py", "F821")]


def test_a_line_that_the_user_adds_between_two_edits_of_another_is_not_the_agents(project):
    session = start({"a.py": END})
    session.edit("a.py", "last = 1", "last = 2")
    put(project / "a.py", f"{OLD}last = 2\n")
    assert session.edit("a.py", "last = 2", "last = missing").findings == [("a.py", "F821")]


def test_code_that_is_pasted_before_it_is_cut_holds_no_stop():
    session = start({"a.py": f"print(undefined)\n{END}"})
    assert session.write("b.py", "print(undefined)\n").findings == [("b.py", "F821")]
    assert not session.edit("a.py", "print(undefined)\n", "") + session.stop()


def test_resolving_a_merge_conflict_brings_no_old_finding_back(project):
    session = start({"a.py": OLD + END})
    conflict = f"<<<<<<< HEAD\n{END}=======\nlast = 2\n>>>>>>> other\n"
    put(project / "a.py", OLD + conflict)
    assert session.edit("a.py", conflict, "last = undefined\n").findings == [("a.py", "F821")]
    assert session.stop().findings == [("a.py", "F821")]


def test_a_squashed_merge_is_not_the_agents_work():
    session = start({"a.py": END})
    git("checkout", "-qb", "other"), commit({"a.py": OLD}), git("checkout", "-q", "-")
    assert not session.shell("git merge -q --squash other") + session.stop()
    assert Path("a.py").read_text() == OLD


def test_a_finding_that_two_checks_put_in_different_columns_is_told_once():
    checks = [script(f"print('a.py:1:{column}: E1 wrong'); sys.exit(1)") for column in (1, 2)]
    manifest("".join(f"[[hook]]\ncommand = {json.dumps(each + ' {files}')}\n" for each in checks))
    hook("install", "--agent", "claude")
    session = Session()
    commit({"b.py": ""}), session.prompt()
    assert session.write("a.py", END).findings == [("a.py", "E1")]
