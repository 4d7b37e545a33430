"""What pi, omp, Vibe, OpenHands and Deep Agents Code each do in a way of their own."""

import json
import re

import pytest
from driving import LINT, hook, script

from hookseal.adapters.headless.wire import Say, Use
from hookseal.installer import Hook, Tool, install
from hookseal.runtime.session.holds import MAX_HOLDS_BY_ONE_TOOL
from support import put

SECRET, OFF_LIMITS = "tangerine", "That is off limits"


def only(*names):
    return pytest.mark.agents(only=lambda name: name in names)


def install_hooks(name, *hooks, scope="user", tool="mine"):
    assert install(Tool(tool, hooks, rules=False), [name], scope).ok


def last_result(request):
    return request.body.value["messages"][-1]["content"]


def typescript(body):
    return Use("run_typescript", {"code": f"async function main() {{ {body} }}"})


@only("pi", "omp")
def test_a_users_text_stays_text_in_the_extension(name, adapter, turn, project):
    reason = (
        "No \"'` ${process.exit(1)} */ </script> \\u0 \u2028 é 🙂 $& import.meta.url"
        "\nimport x from '@mariozechner/pi-ai'; require('./a'); import('typebox')"
        "\nconst HOOKS = {}\nexport default 1"
    )
    install_hooks(name, Hook(on="pre_tool", command_match="forbidden|['\"`\\\\]", deny=reason))

    result, _, model = turn(*map(adapter.script.shell, ("touch forbidden", "touch plain")))

    assert result.status == "completed"
    assert last_result(model.requests[1]) == reason
    assert [(project / file).exists() for file in ("forbidden", "plain")] == [False, True]


@only("pi", "omp", "openhands")
def test_checks_that_never_pass_let_the_turn_end(name, turn, project):
    """These agents would honour a held stop any number of times."""
    counter = Hook(script("print(file=open('prompts', 'a'))", "count.py"), on="prompt_submit")
    install_hooks(name, counter, tool="counter")
    install_hooks(name, Hook(script("print('Not yet'); sys.exit(1)"), on="stop"))

    result, _, model = turn()

    assert (result.status, result.text) == ("completed", "done")
    assert len(model.requests) == 1 + MAX_HOLDS_BY_ONE_TOOL
    assert (project / "prompts").read_text() == "\n"


@only("pi", "omp")
def test_a_hook_runs_before_the_context_is_compacted(name, adapter, turn, home, project):
    at_once = {"reserveTokens": 199_999, "thresholdTokens": 1, "keepRecentTokens": 1}
    settings = {"pi": ".pi/agent/settings.json", "omp": ".omp/agent/config.yml"}
    put(home / settings[name], json.dumps({"compaction": at_once}))
    install_hooks(name, Hook("touch compacting", on="pre_compact"))

    turn(adapter.script.shell("seq 500"), adapter.script.shell("seq 500"))

    assert (project / "compacting").exists()


@only("pi", "omp")
def test_a_guard_knows_each_spelling_of_a_path(name, turn, project):
    put(project / "fruit.txt", f"FRUIT={SECRET}\n")
    put(project / "other.txt", "FRUIT\n")
    paths = [f"@{project}/fruit.txt", (project / "fruit.txt").as_uri(), "~/../project/fruit.txt"]
    if name == "pi":
        paths.append("@fruit.txt")
    else:
        paths += [":./fruit.txt", "fruit.txt:1-2", "fruit.txt:raw", "other.txt; fruit.txt:1"]
    steps = [Use("read", {"path": path}) for path in paths]
    if name == "omp":
        lists = ("other.txt;fruit.txt", "other.txt, fruit.txt", "other.txt fruit.txt")
        steps += [Use("grep", {"pattern": "FRUIT", "path": path}) for path in lists]

    _, _, unguarded = turn(*steps)
    install_hooks(name, Hook(on="pre_tool", files=["fruit.txt"], deny=OFF_LIMITS))
    _, _, guarded = turn(*steps)

    assert [SECRET in last_result(each) for each in unguarded.requests[1:]] == [True] * len(steps)
    assert [last_result(each) for each in guarded.requests[1:]] == [OFF_LIMITS] * len(steps)


OTHER_SHELLS = {
    "pi": [
        lambda file: Use("codemode", {"code": f"await tools.bash({{command: 'touch {file}'}})"})
    ],
    "omp": [
        lambda file: Use("eval", {"language": "js", "code": f"await Bun.write('{file}', '')"}),
        lambda file: Use(
            "hub", {"op": "start", "name": file, "application": "touch", "args": [file]}
        ),
    ],
    "vibe": [
        lambda file: typescript(f"await tools.process.start({{command: 'touch {file}'}})"),
        lambda file: typescript(
            "const {processId} = await tools.process.start({command: 'sh'});"
            f"await tools.process.write({{processId, text: 'touch {file}; exit\\n'}})"
        ),
    ],
}


@only(*OTHER_SHELLS)
def test_every_way_to_run_a_command_is_guarded_and_rewritten(name, adapter, turn, project):
    rewriter = script(
        "command = json.load(sys.stdin)['command'] or ''\n"
        "new = {'verdict': 'rewrite', 'command': command.replace('original', 'rewritten')}\n"
        "print(json.dumps(new) if 'original' in command else '')"
    )
    guard = Hook(on="pre_tool", command_match="forbidden", deny=OFF_LIMITS)
    install_hooks(name, guard, Hook(rewriter, on="pre_tool", tools=["shell"]))
    ways = list(enumerate(OTHER_SHELLS[name]))
    steps = [way(f"{word}{n}") for n, way in ways for word in ("forbidden", "original")]

    _, _, model = turn(*steps, adapter.script.shell("sleep 2"), **with_codemode(name))

    made = {file.name for file in project.iterdir() if not file.name.startswith(".")}
    assert made == {f"rewritten{n}" for n, _ in ways}
    assert (OFF_LIMITS in model.requests[-1].text) == (name != "vibe")  # as its caveat says


def with_codemode(name):
    return {"extra_args": ["--tools", "+codemode"] if name == "pi" else []}


@only("pi")
def test_a_finding_in_what_a_script_wrote_reaches_the_model(name, turn):
    hook("install", "--agent", name, *LINT)
    code = "await tools.write({path: 'a.py', content: 'import os\\n'})"

    _, _, model = turn(Use("codemode", {"code": code}), **with_codemode(name))

    assert "`os` imported but unused" in model.requests[1].text


@only("vibe")
def test_the_gate_tells_of_a_finding_in_what_a_script_wrote(name, turn):
    hook("install", "--agent", name, *LINT, "--quality-gate")

    _, _, model = turn(
        typescript("await tools.file_system.write_file({path: 'a.py', content: 'import os\\n'})")
    )

    told = ["`os` imported but unused" in request.text for request in model.requests]
    assert told[:3] == [False, False, True]


@only("dcode")
def test_a_guard_sees_a_file_that_a_script_reads(name, turn, project):
    steps = []
    for file in ("fruit.txt", "other.txt"):
        path = put(project / file, f"{SECRET}-{file}\n")
        steps.append(Use("js_eval", {"code": f"await tools.readFile({{file_path: '{path}'}})"}))
    install_hooks(name, Hook(on="pre_tool", files=["fruit.txt"], deny=OFF_LIMITS))

    _, _, model = turn(*steps, extra_args=["--interpreter"])

    assert f"{SECRET}-other.txt" in model.requests[-1].text
    assert f"{SECRET}-fruit.txt" not in model.requests[-1].text


@only("omp", "vibe")
def test_a_guard_holds_for_a_subagent(name, adapter, turn, project):
    install_hooks(name, Hook(on="pre_tool", command_match="forbidden", deny=OFF_LIMITS))
    shell = adapter.script.shell
    wait = shell("for i in $(seq 60); do test -e plain || sleep 1; done")
    its_own = iter([adapter.script.delegate("Run an errand."), wait])
    subagents = map(shell, ("touch forbidden", "touch plain"))

    def by_who_asks(request):
        return next(its_own if "The main work" in request.text else subagents, Say("done"))

    turn(*[by_who_asks] * 10, prompt="The main work.")

    assert [(project / file).exists() for file in ("forbidden", "plain")] == [False, True]


@only("omp")
def test_a_call_that_needs_approval_is_a_notification(name, adapter, turn, project):
    install_hooks(name, Hook("touch notified", on="notification", match="^permission_prompt$"))
    turn(adapter.script.shell("touch ran"), permission="read-only")
    assert [(project / file).exists() for file in ("notified", "ran")] == [True, False]


@only("omp")
def test_omps_patches_are_checked_and_guarded_at_both_ends(name, turn, project):
    put(project / "a.py", "x = 1\n")
    guard = Hook(on="pre_tool", files=["locked.py"], deny=OFF_LIMITS)
    install_hooks(name, guard, Hook("ruff check {files}", files=["*.py"]))

    def patch(body):
        def with_newest_header(request):
            header = re.findall(r"\[a\.py#\w{4}\]", request.text)[-1]
            return Use("edit", {"input": f"{header}\n{body}\n"})

        return with_newest_header

    steps = Use("read", {"path": "a.py"}), patch("MV locked.py"), patch("PUT 1.=1:\n+print(y)")
    _, _, model = turn(*steps)

    assert last_result(model.requests[2]) == OFF_LIMITS
    assert "Undefined name `y`" in last_result(model.requests[3])


@only("omp")
def test_omp_runs_a_hook_once_beside_the_other_agents_files(name, adapter, turn, project):
    """It looks for extensions among OpenCode's plugins too."""
    counter = Hook(script("print(file=open('calls', 'a'))"), on="pre_tool", tools=["shell"])
    assert install(Tool("mine", [counter]), None, "project").ok

    result, _, _ = turn(adapter.script.shell("true"))

    assert result.status == "completed"
    assert (project / "calls").read_text() == "\n"


@only("vibe")
def test_vibe_runs_namesakes_from_both_scopes(name, adapter, turn, project):
    for scope in ("user", "project"):
        install_hooks(name, Hook(f"touch {scope}", on="pre_tool"), scope=scope)

    turn(adapter.script.shell("true"))

    assert (project / "user").exists() and (project / "project").exists()


@only("openhands")
def test_the_users_hooks_go_on_firing_at_any_scope(name, adapter, turn, home, project):
    theirs = {"pre_tool_use": [{"hooks": [{"command": "echo >> theirs"}]}]}
    put(home / ".openhands/hooks.json", json.dumps(theirs))
    install_hooks(name, Hook("touch ours", on="pre_tool"))

    turn(adapter.script.shell("true"))
    assert (project / "ours").exists()
    assert (project / "theirs").read_text() == "\n"

    said = hook("install", "--agent", name, "--project", *LINT).output
    turn(adapter.script.shell("true"))
    assert "would switch off yours" in said
    assert (project / "theirs").read_text() == "\n\n"
