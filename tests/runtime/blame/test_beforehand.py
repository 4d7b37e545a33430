"""A check of the whole project runs ahead of the session's first change."""

import json
from pathlib import Path

import pytest
from driving import git, hook, manifest, script
from sessions import Session, commit

from support import put

# It reports each line that has "wrong", and each call of a function that no file defines.
CHECKER = """
import glob, re
open(os.path.expanduser('~/runs'), 'a').write('x')
lines = [(f, n, l.strip()) for f in sorted(glob.glob('*.py')) for n, l in enumerate(open(f), 1)]
defined = re.findall(r'def (\\w+)', str(lines))
found = [
    f'{f}:{n}: error: {l}  [misc]'
    for f, n, l in lines
    if 'wrong' in l or (re.fullmatch(r'\\w+\\(\\)', l) and l[:-2] not in defined)
]
found += [f'built.py:1: error: {l.strip()}  [misc]' for f in glob.glob('dist/*') for l in open(f)]
broken = [f'{f}:{n}: error: Invalid syntax  [syntax]' for f, n, l in lines if l.startswith('<<<')]
found = broken[:1] or found
print(*found, sep='\\n'); sys.exit(bool(found))
"""
FILES = {"lib.py": "def run(): pass\n", "use.py": "wrong_before\n" + "run()\n" * 8, "c.py": ""}
FILES[".gitignore"] = "dist\n"
MAY_BE_OLDER = "may be older"


def start(has_scan=True, flags=()):
    commit(FILES)
    command = json.dumps(script(CHECKER))
    scan = f"scan = {command}" if has_scan else ""
    manifest(f"[[hook]]\non = 'stop'\nfiles = ['*.py']\ncommand = {command}\n{scan}")
    hook("install", "--agent", "claude", *flags)
    put(Path.home() / "runs", "")
    session = Session()
    session.prompt()
    return session


def runs():
    return len((Path.home() / "runs").read_text())


def messages(heard):
    return [each["message"] for each in json.loads(heard.told)["findings"]]


def test_callers_that_the_agent_broke_hold_the_stop_and_old_findings_do_not():
    session = start()
    session.edit("lib.py", "def run", "def go")
    assert messages(session.stop()) == ["run()"] * 8
    session.edit("lib.py", "def go", "def run ")
    assert not session.stop(repeated=True)


def test_it_runs_once_before_a_call_that_may_write_and_another_session_recalls_that():
    session = start()
    session.shell("cat lib.py")
    assert runs() == 0
    session.shell("sh -c :"), Session(session="two").shell("sh -c :")
    session.edit("lib.py", "pass", "return"), session.write("d.py", "")
    assert runs() == 1


@pytest.mark.parametrize("is_committed", [True, False])
def test_what_someone_else_breaks_between_turns_is_theirs(project, is_committed):
    session = start()
    assert not session.write("d.py", "x = 1\n") + session.stop()
    put(project / "lib.py", "def renamed(): pass\n")
    if is_committed:
        git("commit", "-qam", "Rename")
    session.prompt(), session.write("d.py", "wrong_now\n")
    assert messages(session.stop()) == ["wrong_now"]


def test_the_agents_finding_stays_new_when_someone_else_changes_a_file(project):
    session = start()
    session.write("d.py", "wrong_now\n")
    put(project / "c.py", "wrong_of_the_user\n")
    session.write("e.py", "")
    assert messages(session.stop()) == ["wrong_now"]


def test_a_save_after_the_agents_last_change_holds_no_stop(project):
    session = start()
    session.write("d.py", "")
    put(project / "c.py", "wrong_of_the_user\n")
    assert not session.stop()


def test_with_no_scan_it_runs_beforehand_once_it_has_given_findings():
    session = start(has_scan=False)
    session.write("d.py", "")
    assert runs() == 0
    assert "may be older" in session.stop().told
    assert not session.stop(repeated=True)

    later = Session(session="two")
    later.edit("lib.py", "def run", "def go")
    assert messages(later.stop()) == ["run()"] * 8


@pytest.mark.parametrize(("word", "expected"), [("check", 1), ("pytest", 0)])
def test_tests_do_not_run_beforehand_however_long_their_command_is(word, expected):
    commit(FILES)
    command = json.dumps(f"{script(CHECKER)} {'a' * 60} {word} {'b' * 60}")
    manifest(f"[[hook]]\non = 'stop'\nfiles = ['*.py']\ncommand = {command}")
    hook("install", "--agent", "claude")
    first = Session()
    first.write("d.py", "")
    assert first.stop().told
    put(Path.home() / "runs", "")

    Session(session="two").edit("lib.py", "def run", "def go")
    assert runs() == expected


# Tests

RUNNER = """
import glob
failed = [f'FAILED {f}::test_it - assert {open(f).read()}' for f in glob.glob('test_*.py')]
print(*failed, f'= {len(failed)} failed in 0.01s =', sep='\\n'); sys.exit(bool(failed))
"""


def start_with_tests(source=RUNNER, more=""):
    commit({"test_old.py": "0"})
    command = json.dumps(script(source))
    manifest(f"[[hook]]\non = 'stop'\nfiles = ['*.py']\ncommand = {command}\n{more}")
    hook("install", "--agent", "claude")
    return Session()


def holds_in_a_turn(session):
    return sum(session.stop(repeated=bool(number)).is_held for number in range(4))


def test_a_test_that_an_earlier_turn_left_failing_holds_no_more_and_a_new_one_does():
    session = start_with_tests()
    session.write("a.py", "")
    assert holds_in_a_turn(session) == 3
    session.prompt(), session.write("test_old.py", "1 == 2")
    assert not session.stop()
    session.prompt(), session.write("test_new.py", "0")
    assert session.stop().findings == [("test_new.py", "failed-test")]


def test_a_failing_test_that_the_baseline_has_holds_no_stop():
    session = start_with_tests()
    hook("baseline")
    assert not session.write("a.py", "") + session.stop()


def test_a_timeout_holds_one_stop_in_a_session():
    session = start_with_tests("import time; time.sleep(5)", "timeout = 0.3")
    session.write("a.py", "")
    assert holds_in_a_turn(session) == 1


def test_holds_do_not_add_up_over_interrupted_turns_nor_start_afresh_at_our_own_prompt():
    session = start_with_tests()
    for number in range(4):
        session.prompt(), session.write("a.py", str(number))
        heard = session.stop()
        assert heard.is_held
    held = [(session.prompt(heard.told), session.stop().is_held)[1] for _ in range(3)]
    assert held == [True, True, False]


def test_a_package_that_cannot_be_checked_spoils_no_other_package():
    commit({"a/use.py": "wrong_before\n", "a/sign": "", "b/sign": "", "b/broken.py": ""})
    command = json.dumps(script(f"assert not os.path.exists('broken.py')\n{CHECKER}"))
    keys = f"on = 'stop'\nfiles = ['*.py']\nnearest = ['sign']\nscan = {command}"
    manifest(f"[[hook]]\ncommand = {command}\n{keys}"), hook("install", "--agent", "claude")
    session = Session()
    session.write("a/new.py", "wrong_now\n")
    assert messages(session.stop()) == ["wrong_now"]


@pytest.mark.parametrize("session_goes_on", [True, False])
def test_what_a_build_between_turns_brings_is_not_the_agents(project, session_goes_on):
    session = start()
    assert not session.write("d.py", "x = 1\n") + session.stop()
    (project / "d.py").unlink()
    put(project / "dist/types", "stale\n")
    session = session if session_goes_on else Session(session="two")
    assert not session.prompt() + session.stop()  # a question
    session.prompt(), session.write("d.py", "wrong_now\n")
    assert messages(session.stop()) == ["wrong_now"]


def test_what_the_agents_own_build_brings_is_the_agents():
    session = start()
    session.write("d.py", "x = 1\n"), session.shell("mkdir dist; echo built > dist/types")
    session.write("e.py", "")
    assert messages(session.stop()) == ["built"]


def test_findings_that_a_merge_conflict_hid_stay_old():
    session = start()
    session.shell("sh -c :")
    put(Path("c.py"), "<<<<<<< HEAD\n")
    session.write("c.py", "wrong_now\n")
    assert messages(session.stop()) == ["wrong_now"]


def test_findings_behind_a_syntax_error_of_unknown_age_may_be_older(project):
    session = start()
    put(project / "c.py", "<<<\n")
    session.write("c.py", "")
    heard = session.stop()
    assert messages(heard) == ["wrong_before"] and MAY_BE_OLDER in heard.told
    assert not session.stop(repeated=True)


@pytest.mark.parametrize("edits_again", [True, False])
@pytest.mark.parametrize(("saved", "is_doubtful"), [("README.md", False), ("c.py", True)])
def test_a_break_is_doubtful_only_if_what_another_saved_may_have_caused_it(
    project, saved, is_doubtful, edits_again
):
    session = start()
    session.edit("lib.py", "def run", "def go")
    put(project / saved, "saved\n")
    if edits_again:
        session.write("d.py", "")
    heard = session.stop()
    assert messages(heard) == ["run()"] * 8 and (MAY_BE_OLDER in heard.told) == is_doubtful


def test_a_stop_check_runs_in_the_package_of_a_deleted_file():
    commit({f"{package}/{name}": "" for package in "ab" for name in ("package.json", "x.py")})
    check = json.dumps(script("print(os.path.basename(os.getcwd())); sys.exit(1)"))
    manifest(f"[[hook]]\non = 'stop'\nnearest = ['package.json']\ncommand = {check}")
    hook("install", "--agent", "claude")
    session = Session()
    session.prompt(), session.shell("rm b/x.py")
    assert session.stop().told.split()[-1] == "b"
