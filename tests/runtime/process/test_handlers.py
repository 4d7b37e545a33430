"""Python handlers: in a fork of the launcher, and as well apart from it as a new process is."""

import json
import os

import pytest
from driving import after_edit, context, fire, problems, shell_payload
from needs import need

from hookseal.installer import Finding, Hook, HooksealError, Tool, Verdict, install
from support import put

IMPORTS = (
    "import atexit, os, sys, threading, time\nfrom hookseal.adapters import Finding, Verdict\n"
)


@pytest.fixture
def use(scratch, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(scratch / "site"))

    def install_handler(source, handler="mine:run", on="pre_tool", **keys):
        put(scratch / "site/mine.py", IMPORTS + source)
        return install(Tool("lint", [Hook(handler=handler, on=on, **keys)]), ["claude"])

    return install_handler


@pytest.fixture(params=["fork", "new interpreter"])
def either_way(request, use, monkeypatch):
    if request.param == "fork":
        need("posix")
    else:
        monkeypatch.setenv("PYTHONPATH", f"{os.environ['PYTHONPATH']}{os.pathsep}.")


def ask():
    return fire("claude", "pre_tool", shell_payload("claude", "ls"), timeout=60)


def reason():
    return ask()["hookSpecificOutput"]["permissionDecisionReason"]


@pytest.mark.needs("posix")
def test_no_second_interpreter_starts_and_no_opinion_imports_nothing_heavy(use):
    heavy = "{'subprocess', 'typing', 'dataclasses', 'hookseal.runtime.answers.read'}"
    use(f"def run(call): return str([sys.argv[0], sorted({heavy} & set(sys.modules))])")
    assert context(ask()).endswith("hookseal-run', []]")


@pytest.mark.usefixtures("either_way")
class TestEitherWay:
    def test_its_folder_variables_and_streams(self, use, project):
        (project / "web").mkdir()
        use(
            "def run(call):\n print('noise'); os.system('echo noise')\n"
            " return f\"{os.getcwd()} {os.environ['HOOKSEAL_ROOT']} {sys.stdin.read()!r}\"",
            cwd="web",
        )
        assert context(ask()) == f"{project / 'web'} {project} ''"

    def test_nothing_is_imported_from_the_project(self, use, project):
        put(project / "planted.py", "open('ran', 'w')")
        use("import planted\ndef run(call): pass")
        assert "No module named 'planted'" in ask()["systemMessage"]
        assert not (project / "ran").exists()

    @pytest.mark.parametrize(
        ("body", "said"),
        [
            ("raise ValueError('bad')", "exited 1: ValueError: bad"),
            ("os._exit(3)", "exited 3"),
            ("sys.exit('gave up')", "exited 1: gave up"),
            pytest.param(
                "os.kill(os.getpid(), 15); time.sleep(9)",
                "killed by signal 15",
                marks=pytest.mark.needs("posix"),
            ),
            ("return 5", "no verdict, text or finding"),
        ],
    )
    def test_its_crash_is_not_ours(self, use, body, said):
        use(f"def run(call): {body}")
        notice = ask()["systemMessage"]
        assert said in notice and "a handler returns Verdict" in notice

    def test_its_time_out(self, use):
        use("def run(call):\n while True: pass", timeout=0.5, on_error="deny")
        assert "timed out after 0.5 seconds" in reason()

    def test_it_ends_as_an_interpreter_does(self, use, scratch):
        use(
            "log = open('../log', 'a')\n"
            "def later(): time.sleep(0.1); log.write('thread ')\n"
            "def run(call):\n"
            " atexit.register(log.write, 'exit'); threading.Thread(target=later).start()"
        )
        assert ask() is None
        assert (scratch / "log").read_text() == "thread exit"


@pytest.mark.parametrize(
    "source",
    [
        "async def run(call): return Verdict('deny', 'No.')",
        "async def run(call): yield Verdict('deny', 'No.')",
        "def run(call): yield Verdict('deny', 'No.')",
        "def run(call): return [Verdict('deny', 'No.')]",
    ],
)
def test_each_way_to_give_a_verdict(use, source):
    use(source)
    assert reason() == "No."


def test_an_async_handlers_findings(use):
    use("async def run(call): yield Finding(call.files[0], 1, 'M1', 'no')", on="post_tool")
    assert json.loads(after_edit())["findings"][0]["rule"] == "M1"


@pytest.mark.parametrize(
    ("handler", "cause"),
    [
        ("nope.mod:f", "there is no module `nope.mod`"),
        ("mine:absent", "`mine` has no `absent`"),
        ("package.absent:run", "there is no module `package.absent`"),
        ("package.inner:run", None),
        ("os.path:exists", None),
    ],
)
def test_a_handler_that_is_not_there_is_noted_and_none_of_it_runs(use, scratch, handler, cause):
    put(scratch / "site/package/__init__.py", "open('ran', 'w')")
    put(scratch / "site/package/inner.py", "def run(call): pass")
    notes = "".join(use("open('ran', 'w')", handler).notes)
    assert (cause in notes and cause in problems()) if cause else not (notes or problems())
    assert not os.path.exists("ran")


def test_a_function_is_a_handler():
    assert Hook(handler=json.loads) == Hook(handler="json:loads")
    with pytest.raises(HooksealError, match="no name to import"):
        Hook(handler=lambda call: None)


def test_allow_and_shifted_fields_do_not_pass_in_silence():
    with pytest.warns(UserWarning, match="no opinion"):
        assert Verdict("allow") == ("allow", "", "")
    with pytest.raises(TypeError, match="column=5"):
        Finding("a.py", 1, 5, "R1", "message")
    assert Finding("a.py", 1, 501, "too long", "warning").rule == 501


def test_context_before_a_tool_is_noted_where_it_cannot_reach_the_model():
    notes = install(Tool("lint", [Hook("true", on="pre_tool")]), ["claude", "gemini"]).notes
    assert "gemini: passes no context to the model at pre_tool, so that becomes a notice" in notes


@pytest.mark.usefixtures("either_way")
@pytest.mark.slow
def test_a_thread_that_is_left_running_does_not_cost_the_verdict(use):
    source = """
def run(call):
    threading.Thread(target=time.sleep, args=(8,)).start()
    return Verdict("deny", "No.")
"""
    use(source, timeout=3)
    assert "No." in reason()
