"""One turn recorded from each of these agents: it writes a file, edits it, and a command fails."""

import json
from pathlib import Path

import pytest
from needs import has

from hookseal.adapters.calls import TOOL_EVENTS
from hookseal.adapters.registry import load_agent
from support import put

TURNS = Path(__file__).with_name("fixtures") / "turns"
each_agent = pytest.mark.parametrize("name", ["pi", "omp", "vibe", "openhands", "dcode"])


def recorded(name):
    return list(map(json.loads, (TURNS / f"{name}.jsonl").read_text("utf-8").splitlines()))


def calls_at(name, *events):
    lines = [line for line in recorded(name) if line["event"] in events]
    return [load_agent(name).read(line["payload"], line["event"])[0] for line in lines]


@each_agent
def test_each_call_is_read_before_and_after_it_runs(name):
    for events in (["pre_tool"], ["post_tool", "post_tool_failure"]):
        write, edit, shell = calls_at(name, *events)[:3]
        assert (write.tool, write.content) == ("file_write", "hello\n")
        assert (edit.tool, edit.new.strip()) == ("file_edit", "goodbye")
        assert edit.old == (None if name == "omp" else "hello")  # its patches name lines by number
        for call in (write, edit):
            assert [Path(call.cwd, file) for file in call.files] == [Path(call.cwd, "hello.txt")]
        assert (shell.tool, shell.command) == ("shell", 'sh -c "exit 3"')
    assert shell.exit_code == 3


@each_agent
def test_every_event_has_the_session_and_its_folder(name):
    agent = load_agent(name)
    calls = calls_at(name, *agent.events)
    assert len({call.session for call in calls} - {""}) == 1
    assert {call.cwd for call in calls} == {"/home/dev/project"}
    assert not any(map(agent.ignores, calls))
    assert {call.prompt for call in calls if call.event == "prompt_submit"} <= {"Do the task."}
    assert "stop" in {call.event for call in calls}


@each_agent
def test_an_input_of_another_shape_is_read_without_an_error(name):
    agent = load_agent(name)
    keys = ("path", "command", "edits", "input", "application", "args", "text", "kind", "file_path")
    for odd in (None, 1, "", "\0", [], [None], {}, [{"oldText": 1}], "file://[", "@"):
        for tool in agent.tools:
            for given in (odd, dict.fromkeys(keys, odd)):
                line = next(line for line in recorded(name) if line["event"] in TOOL_EVENTS)
                payload = agent.with_field(line["payload"], "native_tool", tool)
                call, _ = agent.read(agent.with_field(payload, "input", given), "pre_tool")
                assert all(isinstance(file, str) and "\0" not in file for file in call.files)


@pytest.mark.parametrize(
    ("name", "failure"),
    [
        ("pi", {"isError": True}),
        ("omp", {"isError": True}),
        ("vibe", {"tool_status": "failure"}),
        ("openhands", {"tool_response": {"is_error": True}}),
    ],
)
def test_an_edit_that_failed_is_no_edit(name, failure):
    agent, (_, edit, shell) = load_agent(name), calls_at(name, "post_tool")
    assert agent.ignores(edit._replace(raw=edit.raw | failure))
    assert not agent.ignores(shell._replace(raw=shell.raw | failure))


COLON = pytest.mark.needs("any name")


@pytest.mark.parametrize(
    ("tool", "given", "kind", "files"),
    [
        ("read", {"path": ".env:1-5:raw"}, "file_read", [".env"]),
        ("read", {"path": "@types/a.ts"}, "file_read", ["@types/a.ts"]),
        pytest.param("read", {"path": "a:1"}, "file_read", ["a:1"], marks=COLON),
        ("read", {"path": "b:1"}, "file_read", ["b"]),
        ("read", {"path": "my notes.txt:3"}, "file_read", ["my notes.txt"]),
        ("grep", {"path": "src; .env"}, "search", ["src", ".env"]),
        ("read", {"path": "https://example.com/a"}, "web", []),
        ("write", {"path": "xd://lsp", "content": "{}"}, "unknown", []),
        ("write", {"path": "[a.py#1A2B]", "content": ""}, "file_write", ["a.py"]),
        ("write", {"path": "[id].ts", "content": ""}, "file_write", ["[id].ts"]),
        ("edit", {"input": "[a#1A2B]\nMV 'b c'\n[d#1A2B]\n+[e]\n"}, "file_edit", ["a", "b c", "d"]),
        ("hub", {"op": "list"}, "unknown", []),
    ],
)
def test_what_omp_means_by_a_path(project, tool, given, kind, files):
    if has("any name"):
        put(project / "a:1", "")
    payload = {"tool": tool, "input": given, "directory": str(project)}
    call, kinds = load_agent("omp").read(payload, "pre_tool")
    assert (kinds, list(call.files)) == ([kind], files)


@pytest.mark.parametrize(
    ("tool", "given", "kind"),
    [
        ("file_editor", {"command": "view", "path": "a"}, "file_read"),
        ("file_editor", {"command": "undo_edit", "path": "a"}, "file_edit"),
        ("ping", {"data": {"command": "x"}, "kind": "MCPToolAction"}, "mcp"),
        ("task_tracker", {"task_list": []}, "unknown"),
    ],
)
def test_only_the_terminals_command_is_one_in_openhands(tool, given, kind):
    call, kinds = load_agent("openhands").read({"tool_name": tool, "tool_input": given}, "pre_tool")
    assert (kinds, call.command) == ([kind], None)
