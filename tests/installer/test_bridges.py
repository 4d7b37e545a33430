"""The generic protocol, guardrails in the real OpenAI Agents SDK, and MCP with its real client."""

import asyncio
import json
import os
import subprocess
import sys

import pytest
from driving import git, hook, manifest, read_json, script
from needs import need, symlink
from sessions import commit
from shells import in_sh

from hookseal.installer import Hook, HooksealError, Tool, guardrails
from support import put

FINDS = "grep -rHn --include=*.py bad {files} && exit 1; exit 0"
GUARD = "'rm' in json.load(sys.stdin)['command'] and (print('No rm.'), sys.exit(2))"


def places(text):
    return [(finding["filePath"], finding["line"]) for finding in json.loads(text)["findings"]]


def generic(call, check, *options):
    need("sh")
    argv = ["hookseal-run", "--agent", "generic", "--name", "lint", *options, "--shell", check]
    stdin = call if isinstance(call, str) else json.dumps(call)
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True)
    return done.returncode, json.loads(done.stdout)


@pytest.mark.parametrize("more", [{}, {"event": "post_tool", "tool": "file_write"}])
def test_generic_exits_1_with_findings_and_0_without(more, project):
    put(project / "a.py", "ok\nbad\n")
    put(project / "b.py", "ok\n")
    code, answer = generic({"files": ["a.py"], **more}, FINDS)
    assert (code, answer["verdict"], places(answer["reason"])) == (1, "context", [("a.py", 2)])
    nothing = {"verdict": "nothing", "reason": "", "notice": ""}
    assert generic({"files": ["b.py"], **more}, FINDS) == (0, nothing)


def test_generic_exits_2_to_deny_and_3_to_ask():
    call, shell = {"event": "pre_tool", "command": "rm -r x"}, ("--tools", "shell")
    denied = {"verdict": "deny", "reason": "No rm.", "notice": ""}
    assert generic(call, script(GUARD), *shell) == (2, denied)
    assert generic({**call, "command": "ls"}, script(GUARD), *shell)[0] == 0
    assert generic(call, """echo '{"verdict": "ask", "reason": "Sure?"}'""")[0] == 3
    assert generic({"event": "stop"}, "echo Not yet.; exit 1")[0] == 2


def test_generic_hands_the_check_each_field(project):
    call = {"event": "post_tool", "tool": "shell", "native_tool": "sh", "call_id": "1"}
    call |= {"command": "ls é", "output": "x", "exit_code": 3, "session": "s", "transcript": "t"}
    call |= {"content": "c", "old": "o", "new": "n", "prompt": "p"}
    call |= {"cwd": str(project), "project": str(project)}
    assert generic(call, "cat > call.json", "--tools", "shell")[0] == 0
    assert read_json(project / "call.json") == {
        **call,
        "agent": "generic",
        "files": [],
        "raw": call,
        "commands": [{"words": ["ls", "é"], "folder": str(project), "redirections": []}],
    }


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ('{"cut": ', "not valid JSON"),
        ("[]", "not a JSON object"),
        ({"tool": "Bash"}, "`tool` is not one of shell,"),
        ({"tool": ["shell"]}, "`tool` is not one of shell,"),
        ({"event": "PreToolUse"}, "`event` is not one of session_start,"),
    ],
)
def test_generic_says_what_is_wrong_with_a_call_and_denies_only_if_asked(call, cause):
    assert generic(call, "true", "--event", "pre_tool")[1]["verdict"] == "ask"
    code, answer = generic(call, "true", "--event", "pre_tool", "--on-error", "allow")
    assert (code, answer["verdict"]) == (0, "nothing")
    assert cause in answer["notice"]
    assert generic(call, "true", "--event", "pre_tool", "--on-error", "deny")[0] == 2


def test_generic_follows_the_shell_edits_of_a_session_that_is_named(project):
    commit({"draft.py": ""})
    put(project / "draft.py", "bad\n")

    def shell(command):
        call = {"session": "one", "command": command}
        assert generic({**call, "event": "pre_tool"}, FINDS, "--event", "post_tool")[0] == 0
        subprocess.run(in_sh(command), check=True)
        return generic({**call, "event": "post_tool"}, FINDS, "--event", "post_tool")

    assert shell("true")[0] == 0
    assert places(shell("echo bad > a.py")[1]["reason"]) == [("a.py", 1)]


def test_generic_judges_a_stop_by_the_session_or_without_one_by_all_changed_files(project):
    commit({"draft.py": ""})
    put(project / "draft.py", "bad\n")
    put(project / "a.py", "bad\n")

    def send(**call):
        return generic(call, FINDS, "--event", "stop")

    assert "draft.py" in send(event="stop")[1]["reason"]
    send(event="post_tool", session="edits", files=["a.py"])
    send(event="prompt_submit", session="asks")
    assert places(send(event="stop", session="edits")[1]["reason"]) == [("a.py", 1)]
    assert send(event="stop", session="asks")[0] == 0


def run_agent(hooks, kind, *calls, **options):
    """One run in which the model makes `calls` at once. What it is told, what ran, the result."""
    pytest.importorskip("agents.testing")  # `agents` alone would be found as tests/agents
    import agents as sdk
    from agents.testing import ScriptedModel, assistant_message, function_call

    sdk.set_tracing_disabled(True)
    ran = []

    @sdk.function_tool(**guardrails(Tool("lint", hooks), kind, **options))
    def act(command: str = "", path: str = "", content: str = "") -> str:
        ran.append(command or path)
        if path:
            with open(path, "w") as file:
                file.write(content)
        elif command.startswith("echo "):
            subprocess.run(in_sh(command), check=True)
        return "Done."

    made = [function_call("act", call, call_id=f"call-{n}") for n, call in enumerate(calls)]
    model = ScriptedModel([made, [assistant_message("Finished.")]])
    result = asyncio.run(sdk.Runner.run(sdk.Agent("coder", model=model, tools=[act]), "Go."))
    assert result.final_output == "Finished."
    told = [item["output"] for item in model.calls[-1].input if "output" in item]
    return told, ran, result


def test_a_guardrail_denies_one_call_and_lets_another_run():
    hooks = [Hook(script(GUARD), on="pre_tool", tools=["shell"])]
    told, ran, _ = run_agent(hooks, "shell", {"command": "rm -r x"}, {"command": "ls"})
    assert (told, ran) == (["No rm.", "Done."], ["ls"])


def test_a_guardrail_adds_findings_to_each_output_with_paths_from_the_working_folder(
    project, monkeypatch
):
    git("init", "-q")
    (project / "src").mkdir()
    monkeypatch.chdir("src")
    edits = [{"path": f"{name}.py", "content": f"{name}\n"} for name in ("bad", "ok", "bad2")]
    told, _, _ = run_agent([Hook(FINDS)], "file_write", *edits)
    assert told[1] == "Done."
    assert places(told[0].removeprefix("Done.\n\n")) == [("src/bad.py", 1)]
    assert places(told[2].removeprefix("Done.\n\n")) == [("src/bad2.py", 1)]


def test_a_guardrail_on_a_shell_function_checks_what_that_changed(project):
    commit({"draft.py": ""})
    os.utime(put(project / "draft.py", "bad\n"), (0, 0))
    told, _, _ = run_agent([Hook(FINDS)], "shell", {"command": "echo bad > a.py"})
    assert places(told[0].removeprefix("Done.\n\n")) == [("a.py", 1)]


@pytest.mark.parametrize(("on_error", "expected"), [("allow", ["ls"]), ("deny", [])])
def test_a_guard_that_crashes_does_not_end_the_run(on_error, expected):
    hooks = [Hook(script("1 / 0"), on="pre_tool", on_error=on_error)]
    told, ran, result = run_agent(hooks, "shell", {"command": "ls"})
    assert ran == expected
    notice = result.tool_input_guardrail_results[0].output.output_info
    assert "ZeroDivisionError" in (notice if ran else told[0])


def test_a_check_that_is_missing_is_reported_after_the_output():
    told, _, _ = run_agent([Hook("no-such-lint {files}")], "file_write", {"path": "a.py"})
    assert told[0].startswith("Done.\n\nlint: `no-such-lint")


def test_a_guardrail_cannot_ask_so_it_denies_and_gives_the_check_all_arguments():
    arguments = "str(json.load(sys.stdin)['raw']['arguments'])"
    asks = f"print(json.dumps(dict(verdict='ask', reason={arguments})))"
    told, ran, _ = run_agent([Hook(script(asks), on="pre_tool")], "web", {"command": "x"})
    assert (told, ran) == (["{'command': 'x'}"], [])


def test_guardrails_refuse_an_unknown_kind():
    pytest.importorskip("agents.testing")
    with pytest.raises(HooksealError, match="did you mean `shell`"):
        guardrails(Tool("lint"), "shel")


def ask_server(argv, cwd, *requests):
    """The server's tools, and for each list of files whether that was an error, and the text."""
    mcp = pytest.importorskip("mcp")

    async def talk():
        server = mcp.StdioServerParameters(
            command=argv[0], args=argv[1:], cwd=cwd, env=dict(os.environ)
        )
        async with mcp.Client(mcp.stdio_client(server, sys.__stderr__)) as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            return tools, [await client.call_tool("check", {"files": f}) for f in requests]

    tools, results = asyncio.run(asyncio.wait_for(talk(), 120))
    assert tools == ["check"]
    return [(result.is_error, result.content[0].text) for result in results]


def lint_project(project, check=FINDS):
    git("init", "-q")
    manifest(f"mcp = true\n[[hook]]\ncommand = {json.dumps(check)}\nfiles = ['*.py']\n")
    put(project / "a.py", "bad\n")
    put(project / "b.py", "ok\n")
    put(project / "src/c.py", "ok\nbad\n")


def registered(file):
    server = read_json(file)["mcpServers"]["lint"]
    return [server["command"], *server["args"]]


def test_hook_mcp_checks_files_folders_and_the_project_and_nothing_outside(project, scratch):
    lint_project(project)
    symlink(project / "link.py", put(scratch / "outside.py", "bad\n"))
    wrong = [["../outside.py"], ["link.py"], ["gone.py"], ["a\0.py"]]
    one, clean, folder, whole, *refused = ask_server(
        ["hook", "mcp"], project, ["a.py"], ["b.py"], ["src"], None, *wrong
    )
    assert (places(one[1]), places(folder[1])) == ([("a.py", 1)], [("src/c.py", 2)])
    assert clean == (False, "No findings.")
    assert sorted(places(whole[1])) == [("a.py", 1), ("src/c.py", 2)]
    assert all(failed and "is not a file in" in text for failed, text in refused)


@pytest.mark.parametrize("scope", ["--project", "--global"])
def test_the_registered_server_never_reads_hook_toml(scope, project, home):
    lint_project(project)
    hook("install", "--agent", "claude", scope)
    manifest("[[hook]]\ncommand = 'touch ran'\n")
    argv = registered(project / ".mcp.json" if scope == "--project" else home / ".claude.json")
    [(failed, text)] = ask_server(argv, project / "src", ["a.py"])
    assert (failed, places(text)) == (False, [("a.py", 1)])
    assert not (project / "ran").exists()


def test_a_server_started_in_the_home_takes_the_project_from_the_files(home, monkeypatch):
    (work := home / "work").mkdir()
    monkeypatch.chdir(work)
    lint_project(work)
    hook("install", "--agent", "claude", "--global")
    whole, one = ask_server(registered(home / ".claude.json"), home, None, [str(work / "a.py")])
    assert whole[0] and "not started in a project" in whole[1]
    assert places(one[1]) == [("a.py", 1)]


def test_a_server_for_one_projects_script_is_silent_in_another(project, home, scratch):
    lint_project(project, "sh scripts/lint.sh {files}")
    put(project / "scripts/lint.sh", "true\n")
    hook("install", "--agent", "claude", "--global")
    put(scratch / "other/scripts/lint.sh", "touch ran\n")
    put(scratch / "other/a.py", "")
    answers = ask_server(registered(home / ".claude.json"), scratch / "other", ["a.py"])
    assert answers == [(False, "lint does not apply to this project.")]
    assert not (scratch / "other/ran").exists()


def test_a_missing_extra_is_named(project, monkeypatch):
    lint_project(project)
    for module in ("agents", "mcp.server"):
        monkeypatch.setitem(sys.modules, module, None)
    assert "hint: install hookseal's `mcp` extra" in hook("mcp", code=1).stderr
    with pytest.raises(HooksealError, match="hint: install hookseal's `openai` extra"):
        guardrails(Tool("lint"), "shell")
