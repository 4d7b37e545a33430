"""Stop checks and the gate judge this session's work, and never hold a turn without end."""

import json

import pytest
from driving import PYTHON, hook, manifest, script
from sessions import WITH_HOOKS, Session, commit

from hookseal.adapters.registry import load_agent
from hookseal.installer import Hook, Tool, install
from support import put

RUFF = "ruff check --no-cache --select F {files}"
GIT = "git -c user.name=Test -c user.email=test@example.invalid"
UNUSED = "import os\n"
HOLD_STOPS = [name for name in WITH_HOOKS if "stop" in load_agent(name).deny_at]
# It finds calls to a function that no file defines, in the whole project.
CALLS = """
import glob, re
files = {name: open(name).read() for name in sorted(glob.glob('*.py'))}
defined = re.findall(r'def (\\w+)', ''.join(files.values()))
lines = [(f, n, l) for f, text in files.items() for n, l in enumerate(text.splitlines(), 1)]
wrong = [(f, n, l[:-2]) for f, n, l in lines if l.endswith('()') and l[:-2] not in defined]
for f, n, name in wrong: print(f'{f}:{n}: error: Name "{name}" is not defined  [name-defined]')
sys.exit(bool(wrong))
"""


def use(*hooks, agent="claude", name="lint", **keys):
    assert install(Tool(name, list(hooks)), [agent], **keys).ok


def at_stop(command=RUFF, **keys):
    return Hook(command, on="stop", **{"files": ["*.py"], **keys})


@pytest.fixture(autouse=True)
def repository():
    commit({"a.py": "x = 1\n", "draft.py": ""})


@pytest.fixture(params=["stop check", "gate"])
def judge(request):
    """Install one of the two things that judge a stop."""

    def install_for(agent="claude"):
        if request.param == "gate":
            use(Hook(RUFF, files=["*.py"]), agent=agent, quality_gate=True)
        else:
            use(at_stop(), agent=agent)

    return install_for


@pytest.mark.parametrize("agent", HOLD_STOPS)
@pytest.mark.slow_cases(keep=4)
def test_on_every_agent_a_question_ends_and_a_finding_holds(project, judge, agent):
    judge(agent)
    put(project / "draft.py", UNUSED)
    session = Session(agent)
    assert not session.stop() + session.shell("ls") + session.stop()
    session.write("a.py", UNUSED)
    text = session.stop().text
    assert "F401" in text and "draft" not in text


def test_of_two_sessions_only_the_one_that_made_the_finding_is_held(judge):
    judge()
    first, second = Session(session="first"), Session(session="second")
    first.write("a.py", UNUSED), second.write("b.py", "y = 2\n")
    assert not second.stop()
    assert first.stop().findings == [("a.py", "F401")]


def test_a_finding_that_was_committed_holds(judge):
    judge()
    session = Session()
    session.write("a.py", UNUSED), session.shell(f"{GIT} commit -qam x")
    assert session.stop().findings == [("a.py", "F401")]


def test_what_an_mcp_tool_wrote_holds(project, judge):
    judge()
    session = Session()
    tool = {"native_tool": "mcp__files__generate", "input": {}}
    session.call("shell", ("",), lambda: put(project / "a.py", UNUSED), **tool)
    assert session.stop().findings == [("a.py", "F401")]


def test_nothing_holds_in_plan_mode_and_the_work_is_judged_after_it(judge):
    judge()
    session = Session()
    session.write("a.py", UNUSED)
    assert not session.stop(mode="plan")
    assert session.stop().is_held


def test_after_a_stop_that_was_let_through_a_question_is_not_held_again(judge):
    judge()
    session = Session()
    session.write("a.py", UNUSED)
    assert [session.stop(repeated=n > 0).is_held for n in range(4)] == [True, True, True, False]
    assert not session.stop(repeated=False)
    session.write("a.py", f"{UNUSED}\n")
    assert session.stop(repeated=False).is_held


def test_a_subagents_stop_is_about_its_own_files():
    use(Hook(RUFF, on="subagent_stop"), at_stop())
    parent, writer, reader = Session(), Session(subagent="writer"), Session(subagent="reader")
    parent.write("a.py", UNUSED), writer.write("b.py", UNUSED)
    assert not reader.stop("subagent_stop")
    assert writer.stop("subagent_stop").findings == [("b.py", "F401")]
    assert sorted(parent.stop().findings) == [("a.py", "F401"), ("b.py", "F401")]


def test_the_gate_holds_for_what_the_session_broke_in_a_file_that_it_never_touched(project):
    commit({"a.py": "def start(): pass\n", "user.py": "start()\n"})
    use(Hook(script(CALLS)), quality_gate=True)
    put(project / "draft.py", "unwritten()\n")
    session = Session()
    session.edit("a.py", "start", "begin")
    assert session.stop().findings == [("user.py", "name-defined")]


def test_the_gate_goes_by_the_hooks_files(project):
    use(Hook("ruff check --no-cache --select F .", files=["src/**"]), quality_gate=True)
    session = Session()
    session.write("scratch/try.py", UNUSED), session.write("src/ok.py", "")
    assert not session.stop()
    session.write("src/a:b.py", UNUSED)
    assert session.stop().findings == [("src/a:b.py", "F401")]


def test_a_stop_checks_findings_join_the_baseline(project):
    commit({"old.py": "missing()\n"})
    manifest(f"[[hook]]\non = 'stop'\nfiles = ['*.py']\ncommand = '''{script(CALLS)}'''")
    hook("install", "--agent", "claude")
    assert "Recorded 1 finding" in hook("baseline").stdout
    session = Session()
    session.write("a.py", "x = 2\n")
    assert not session.stop()
    session.write("a.py", "absent()\n")
    assert session.stop().findings == [("a.py", "name-defined")]


# Test runners

FAILING = "import unittest\nclass T(unittest.TestCase):\n  def test(s): s.assertEqual(41, 42)\n"


@pytest.mark.parametrize(
    ("runner", "assertion"),
    [("unittest test_a", "41 != 42"), ("pytest -q -p no:cacheprovider test_a.py", "41 != 42")],
)
def test_a_failing_test_holds_the_stop_with_its_assertion(runner, assertion):
    use(at_stop(f"{PYTHON} -B -m {runner}"))
    session = Session()
    session.write("test_a.py", FAILING)
    heard = session.stop()
    assert heard.is_held and assertion in heard.told
    session.edit("test_a.py", "41", "42")
    assert not session.stop(repeated=True)


@pytest.mark.parametrize("runner", ["unittest", "pytest -q -p no:cacheprovider"])
def test_a_baseline_accepts_a_failed_test_and_no_other_fault(runner):
    commit({"test_a.py": FAILING})
    command = json.dumps(f"{PYTHON} -B -m {runner}")
    manifest(f"[[hook]]\non = 'stop'\ncommand = {command}\nfiles = ['*.py']")
    hook("install", "--agent", "claude")
    hook("baseline")
    session = Session()
    session.edit("test_a.py", "41", "40")
    assert not session.stop().is_held
    session.write("test_b.py", FAILING)
    heard = session.stop()
    assert heard.is_held and "41 != 42" in heard.told and "40 != 42" not in heard.told
    session.write("test_b.py", "import missing\n")
    heard = session.stop(repeated=True)
    assert heard.is_held and "No module named 'missing'" in heard.told


def test_any_exit_code_holds():
    use(at_stop(script("print('left: 41, right: 42', file=sys.stderr); sys.exit(101)")))
    session = Session()
    session.write("a.py", "")
    assert "left: 41" in session.stop().told


def test_a_check_that_has_used_its_holds_gives_notices_until_it_passes():
    use(at_stop(script("sys.exit(open('a.py').read() or 0)")))
    session = Session()
    session.write("a.py", "broken")
    assert [session.stop(repeated=n > 0).is_held for n in range(4)] == [True, True, True, False]
    session.write("a.py", "still broken")
    heard = session.stop(repeated=False)
    assert not heard.is_held and "still fails" in heard.notice
    session.write("a.py", "")
    assert not session.stop(repeated=False)
    session.write("a.py", "broken again")
    assert session.stop(repeated=False).is_held


@pytest.mark.parametrize(
    "command", ["no-such-runner", f"{PYTHON} gone.py", f"{PYTHON} -m gone", "sh gone.sh"]
)
def test_a_check_that_cannot_run_is_a_crash_and_holds_nothing(command):
    use(at_stop(command, timeout=1))
    session = Session()
    session.write("a.py", "")
    heard = session.stop()
    assert not heard.is_held and "It blocked nothing" in heard.notice


def test_a_stop_hook_without_files_always_runs_and_its_failure_says_to_add_them():
    use(Hook(script("sys.exit(101)"), on="stop"))
    heard = Session().stop()
    assert not heard.is_held and "add `files`" in heard.notice


# Bounds


@pytest.mark.parametrize("agent", HOLD_STOPS)
@pytest.mark.slow_cases(keep=1)
def test_tools_that_take_turns_to_object_cannot_hold_a_turn_without_end(agent):
    names = ("one", "two", "three")
    for delay, name in enumerate(names):
        source = (
            f"open('../{name}', 'a').write('x')\n"
            f"if os.path.getsize('../{name}') > {2 * delay}: print('OBJECTION'); sys.exit(1)"
        )
        use(Hook(script(source, f"{name}.py"), on="stop"), agent=agent, name=name)
    session = Session(agent, tools=names)
    held = 0
    while held < 12 and "OBJECTION" in session.stop().text:
        held += 1
    assert 1 <= held <= 6


@pytest.mark.parametrize("agent", ["kimi", "hermes", "goose"])
def test_a_reason_with_a_notice_reaches_an_agent_that_checks_later(agent):
    answer = {"verdict": "context", "reason": "Fix it.", "notice": "Slow."}
    use(Hook(script(f"print({json.dumps(answer)!r})")), agent=agent)
    session = Session(agent)
    session.write("a.py", "")
    assert "Fix it." in session.stop().text
