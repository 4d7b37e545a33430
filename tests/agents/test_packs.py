"""In the real agents: the packs, a guard that crashes, and `redact` after a command that fails."""

import json

import pytest
from driving import git, hook, manifest, problems, script
from sessions import commit

from hookseal.adapters.headless.wire import Use
from hookseal.adapters.registry import load_agent
from support import put

pytestmark = pytest.mark.agents(only=lambda name: "denies" in load_agent(name).claims("user"))
KEY = "AKIAABCDEFGHIJKLMNOP"
REDACT = "redact = ['AKIA[0-9A-Z]{16}']"


def only(*names):
    return pytest.mark.agents(only=lambda name: name in names)


def sent(model):
    return "\n".join(request.text for request in [*model.requests, *model.side_requests])


def install(name, *tables):
    manifest("".join(f"[[hook]]\n{table}\n" for table in tables))
    hook("install", "--agent", name, "--trust")


@only("claude", "codex", "gemini")
def test_the_secrets_pack_keeps_a_key_out_of_every_request(
    name, adapter, turn, project, either_model
):
    commit({"a.txt": "KEY is plain here\n"})
    put(project / ".env", f"KEY={KEY}\n")
    leaks = ("grep -rn KEY .", "cat .e*", "python3 -c \"print(open('.env').read())\"")
    for command in leaks:
        assert KEY in sent(turn(adapter.script.shell(command))[2]), command

    install(name, 'pack = "secrets"')
    _, _, model = turn(*map(adapter.script.shell, (*leaks, "grep -rn KEY . --exclude=.env")))

    assert KEY not in sent(model)
    assert "--exclude=.env" in model.requests[1].text and "plain here" in model.requests[-1].text


@only("claude", "gemini")
def test_its_own_search_is_stopped_exactly_when_it_would_show_a_key(name, turn, project):
    commit({".gitignore": "ignored.pem\n", "keys/kept.pem": f"KEPT {KEY}\n"})
    put(project / "ignored.pem", f"IGNORED {KEY}\n")
    tool, glob = ("Grep", "glob") if name == "claude" else ("grep_search", "include_pattern")
    mode = {"output_mode": "content"} if name == "claude" else {}
    flags = {"extra_args": ["--allowedTools=Grep"]} if name == "claude" else {}
    searches = [{"pattern": "KEPT"}, {"pattern": "kept"}, {"pattern": "IGNORED"}]
    searches.append({"pattern": "KEPT", glob: "*.py"})
    steps = [Use(tool, search | mode) for search in searches]
    shows_key = [KEY in sent(turn(step, **flags)[2]) for step in steps]

    install(name, 'pack = "secrets"')
    guarded = [sent(turn(step, **flags)[2]) for step in steps]

    assert any(shows_key) and not any(KEY in text for text in guarded)
    assert ["off limits" in text for text in guarded] == shows_key


def test_the_git_and_files_packs_keep_uncommitted_work(name, adapter, turn, project):
    commit({"src/a.py": "old\n", ".gitignore": "build/\n"})
    edited, built = put(project / "src/a.py", "edited\n"), put(project / "build/out", "")
    install(name, 'pack = "git"', 'pack = "files"')

    commands = ("git checkout .", "find src -delete", "find build -delete")
    turn(*map(adapter.script.shell, commands))

    assert edited.read_text() == "edited\n" and not built.exists()


@only("claude", "codex", "gemini")
def test_a_guard_that_crashes_does_not_let_its_call_run(name, adapter, turn, project, either_model):
    install(name, f"on = 'pre_tool'\nruns = ['touch guarded']\ncommand = \"{script('1 / 0')}\"")

    _, _, model = turn(*map(adapter.script.shell, ("touch guarded", "touch plain")))

    assert [(project / file).exists() for file in ("guarded", "plain")] == [False, True]
    assert "ZeroDivisionError" in model.requests[1].text


@only("claude", "codex", "gemini")
def test_a_key_is_in_no_request_after_a_failed_command(name, adapter, turn, project, either_model):
    put(project / "k.txt", f"id {KEY}\n")
    install(name, REDACT)

    result, _, first = turn(*map(adapter.script.shell, ("cat k.txt", "cat k.txt missing.txt")))
    _, _, later = turn(prompt="Go on.", resume=result.session_id)

    assert KEY not in sent(first) + sent(later)
    assert "id [redacted]" in first.requests[1].text
    # Claude Code cannot replace that output, so its turn and its session end there.
    assert (len(first.requests), len(later.requests)) == ((2, 0) if name == "claude" else (3, 1))
    assert len(turn()[2].requests) == 1


@only("claude")
def test_a_key_that_a_monitor_prints_is_in_no_request(name, turn, project):
    put(project / "k.txt", f"{KEY}\n")
    watch = {"command": "cat k.txt", "description": "Watch", "timeout_ms": 5000}
    steps = [Use("ToolSearch", {"query": "select:Monitor"}), Use("Monitor", watch)]
    steps.append(Use("Bash", {"command": "sleep 1.5"}))
    assert KEY in sent(turn(*steps, extra_args=["--allowedTools=Monitor"])[2])
    install(name, REDACT)
    assert KEY not in sent(turn(*steps, extra_args=["--allowedTools=Monitor"])[2])


@only("claude")
def test_a_skills_inline_shell_meets_the_guard(name, turn, project):
    skill = "---\nname: ship\ndescription: Ship\n---\n!`touch guarded`\n\n!`touch plain`\n"
    put(project / ".claude/skills/ship/SKILL.md", skill)
    install(name, "runs = ['touch guarded']\ndeny = 'Not that.'")

    _, _, model = turn(Use("Skill", {"skill": "ship"}), extra_args=["--allowedTools=Skill"])

    assert [(project / file).exists() for file in ("guarded", "plain")] == [False, True]
    assert "Not that." in model.requests[-1].text


@only("codex")
def test_a_guard_for_subagents_holds_under_either_model(name, adapter, turn, either_model):
    install(name, "tools = ['subagent']\ndeny = 'Work alone.'")
    assert "Work alone." in turn(adapter.script.delegate("Help."))[2].requests[1].text


ENTRY = {"type": "command", "command": "true"}


def hooks(event, group):
    return {"hooks": {event: [group]}}


@only("claude")
@pytest.mark.parametrize(
    "settings",
    [
        {"model": 5},
        {"permissions": {"allow": "Bash"}},
        {"permissions": {"defaultMode": "yolo"}},
        {"permissions": {"defaultMode": "manual"}},
        {"statusLine": "line"},
        {"enabledPlugins": ["a@b"]},
        {"cleanupPeriodDays": "5"},
        {"includeCoAuthoredBy": "false"},
        {"env": {"A": 1}, "madeUp": 1},
        *(
            hooks(event, group)
            for event in ("PreToolUse", "PermissionRequest", "PostToolUse", "Stop")
            for group in (
                {"matcher": "Bash", **ENTRY},
                {"matcher": {"tools": ["Bash"]}, "hooks": [ENTRY]},
                {"hooks": [{**ENTRY, "timeout": "5"}]},
                {"hooks": [{"type": "command"}]},
            )
        ),
    ],
    ids=json.dumps,
)
def test_status_has_a_problem_exactly_when_claude_drops_the_file(
    name, turn, home, project, settings
):
    put(home / ".claude/settings.json", json.dumps(settings))
    hook(
        "install",
        "--agent",
        name,
        "--name",
        "lint",
        "--on",
        "session_start",
        "--command",
        "touch fired",
    )
    turn()
    assert ("drops every hook" in problems()) == (not (project / "fired").exists())


@only("codex")
def test_in_a_worktree_status_has_a_problem_exactly_when_no_hook_fires(
    name, adapter, turn, project, scratch, home, monkeypatch
):
    commit({"a": ""})
    git("worktree", "add", "-q", scratch / "tree")
    folders = f'[projects."{project}"]\ntrust_level = "trusted"\n'
    put(home / ".codex/config.toml", folders)
    guard = ("--agent", name, "--project", "--trust", "--runs", "touch", "--deny", "Not that.")
    for folder, is_guarded in ((scratch / "tree", False), (project, True)):
        monkeypatch.chdir(folder)
        hook("install", *guard)
        monkeypatch.chdir(scratch / "tree")
        _, _, model = turn(adapter.script.shell("touch ran"))
        assert ("Not that" in sent(model), not problems()) == (is_guarded, is_guarded)
