"""The helpers that a tool's author and a plugin's author test with."""

import json
import re
from ast import literal_eval

import pytest
from driving import git, script

from hookseal.adapters import Agent
from hookseal.adapters.agents.qwen import Qwen
from hookseal.adapters.protocol import FIELDS
from hookseal.installer import Hook, HooksealError, Tool
from hookseal.installer.targets import builtin_agents
from hookseal.installer.testing import check_adapter, feed_edit, feed_shell
from hookseal.installer.testing.contract import check_contract
from support import ROOT, put, tree

WITH_HOOKS = [agent for agent in builtin_agents() if agent.hook_files]
each_agent = pytest.mark.parametrize("agent", WITH_HOOKS, ids=lambda agent: agent.name)
LINT = Tool("lint", [Hook("grep -Hn bad {files} && exit 1; exit 0", files=["*.py"])])


def guard(field):
    check = f"'bad' in json.load(sys.stdin)['{field}'] and (print('Not that.'), sys.exit(2))"
    kind = "shell" if field == "command" else "file_write"
    return Tool("guard", [Hook(script(check), on="pre_tool", tools=[kind])])


@pytest.mark.needs("sh")
@each_agent
def test_an_edit_gives_what_the_model_would_see(agent, home, project):
    seen = feed_edit(LINT, agent.name, "src/a b é.py", "ok\nbad\n")
    if agent.name == "kiro":  # which has no hook after an edit
        assert seen.text == ""
        return
    [finding] = json.loads(seen.text)["findings"]
    assert (finding["filePath"], finding["line"]) == ("src/a b é.py", 2)
    assert not (seen.denied or seen.notice)
    assert "lint.hook.v1" in json.dumps(seen.answers[-1])
    assert feed_edit(LINT, agent.name, "src/a b é.py", "ok\n").text == ""
    assert feed_edit(LINT, agent.name, "notes.txt", "bad\n").text == ""
    assert set(tree(project)) == {"src", "src/a b é.py", "notes.txt"}
    assert not list(home.iterdir())


@each_agent
@pytest.mark.slow_cases(keep=6)
def test_a_shell_call_is_denied_where_the_agent_can_and_is_never_run(agent, project):
    seen = feed_shell(guard("command"), agent.name, "touch bad")
    can_deny = "denies" in agent.claims("user")
    assert (seen.denied, seen.text) == ((True, "Not that.") if can_deny else (False, ""))
    assert feed_shell(guard("command"), agent.name, "touch good")[:3] == ("", False, "")
    assert not tree(project)


@each_agent
def test_a_denied_edit_does_not_happen(agent, project):
    seen = feed_edit(guard("content"), agent.name, "a.py", "bad\n")
    assert seen.denied == ("denies" in agent.claims("user")) != (project / "a.py").exists()


def test_a_handler_is_imported_from_where_the_test_imports(scratch, monkeypatch):
    put(scratch / "src/mine.py", "def check(call):\n    return f'saw {call.content}'\n")
    monkeypatch.syspath_prepend(scratch / "src")
    tool = Tool("mine", [Hook(handler="mine:check")])
    assert feed_edit(tool, "claude", "a.py", "x").text == "saw x"


def test_a_crash_holds_the_call_up_and_is_a_notice():
    seen = feed_shell(Tool("guard", [Hook(script("1 / 0"), on="pre_tool")]), "claude", "ls")
    assert seen.denied
    assert "ZeroDivisionError" in seen.notice


def test_a_scratch_folder_inside_a_checkout_leaves_the_checkout_alone(project):
    git("init", "-q")
    (project / "tmp").mkdir()
    before = tree(project)
    assert "a.py" in feed_edit(LINT, "claude", "a.py", "bad\n", project / "tmp").text
    check_adapter("qwen", project / "tmp")
    assert all(name.startswith("tmp/") for name in tree(project).keys() - before.keys())


@pytest.mark.parametrize(("agent", "cause"), [("zed", "has no hooks"), ("claud", "unknown agent")])
def test_an_agent_that_cannot_be_fed_is_an_error(agent, cause):
    with pytest.raises(HooksealError, match=cause):
        feed_shell(LINT, agent, "ls")


@pytest.mark.parametrize(
    ("fault", "promise"),
    [
        ({"tools": {"run": "bash"}}, "'bash' is not a tool kind"),
        ({"deny_at": ("PreToolUse",)}, "'PreToolUse' is not an event"),
        ({"fields": {"tool": "name"}}, "'tool' is not a field"),
        ({"skills": {"global": "x"}}, "'global' is not a scope"),
        ({"commands_in": lambda self, value: []}, "gives back the installed commands"),
    ],
)
def test_the_contract_names_what_an_adapter_gets_wrong(fault, promise, scratch):
    with pytest.raises(AssertionError, match=promise):
        check_contract(type("Faulty", (Qwen,), fault)(), scratch / "contract")


def test_what_the_manual_promises_a_plugin_is_there():
    page = (ROOT / "docs/adapters.md").read_text(encoding="utf-8")
    text, _ = page.split("\n## Headless adapters\n")
    attributes = re.findall(r"(?m)^\| (`\w+`(?:, `\w+`)?) \| `([^`]+)` \| .+ \|$", text)
    methods = re.findall(r"(?m)^\| `(\w+)\((.*?)\)` \|", text)
    fields = re.findall(r"(?m)^\| `(\w+)` \| (?:`([a-z_ ]+)`|none)[^|]*\|$", text)
    assert len(attributes) > 30 and len(methods) > 10 and dict(fields) == FIELDS
    for names, default in attributes:
        for name in re.findall(r"\w+", names):
            assert getattr(Agent, name) == literal_eval(default), name
    for name, parameters in methods:
        code = getattr(Agent, name).__code__
        assert ", ".join(code.co_varnames[1 : code.co_argcount]) == parameters
