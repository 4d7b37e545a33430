"""A native hook is as safe as one behind the launcher."""

import json
import os
import subprocess

import pytest
from driving import fire, git, hook, installed_command, problem_kinds, problems, rows, shell_payload
from needs import need

from hookseal.installer import Hook, HooksealError, Tool, install, load_manifest, status
from hookseal.installer.plan.hooks.native_needs import needs_of
from support import ROOT, examples, put, tree

SHELLS = pytest.mark.parametrize("shell", ["sh", "bash"])


def use(command, agents, scope, **keys):
    tool = Tool("lint", [Hook(command, on="pre_tool", protocol="native", **keys)])
    return install(tool, agents, scope)


def run(agent, shell="sh", appended="", **variables):
    need("posix paths")  # tests/windows has the commands that are written there
    env = {**os.environ, "PATH": "/usr/bin:/bin", **variables}
    command = installed_command(agent, "pre_tool") + appended
    return subprocess.run(
        [shell, "-c", command], input="{}", capture_output=True, text=True, env=env
    )


@pytest.fixture
def program(scratch, monkeypatch):
    """Makes a program in a folder that is on PATH at install, but not when an agent runs."""
    monkeypatch.setenv("PATH", f"{scratch / 'my bin'}{os.pathsep}{os.environ['PATH']}")

    def make(name, text, interpreter="/bin/sh"):
        path = put(scratch / "my bin" / name, f"#!{interpreter}\n{text}\n")
        path.chmod(0o755)
        return path

    return make


@pytest.mark.parametrize("agent", ["claude", "codex", "copilot", "gemini", "cursor", "kimi"])
def test_the_program_is_absolute_at_user_scope_and_gets_what_is_appended(program, agent):
    program("guard", 'echo "$@"; cat; exit 2')
    use("LEVEL=1 guard {agent}", [agent], "user")
    done = run(agent, appended=" more <<EOF\npayload\nEOF")
    assert (done.returncode, done.stdout) == (2, f"{agent} more\npayload\n")


@pytest.mark.needs("posix paths")
def test_a_committed_entry_has_no_path_and_the_users_is_kept_until_it_moves(program, scratch, home):
    guard = program("guard", "echo ran")
    use("guard", ["codex"], "project")
    assert str(scratch) not in str(tree(scratch / "project"))
    hook("uninstall")

    use("guard", ["claude"], "user")
    before = tree(home)
    os.environ["PATH"] = os.environ["PATH"].replace("my bin", "moved")
    assert not use("guard", ["claude"], "user").diff and tree(home) == before
    guard.parent.rename(scratch / "moved")
    assert "my bin/guard` is not found" in problems()
    hook("install")
    assert run("claude").stdout == "ran\n" and not problems()


@SHELLS
@pytest.mark.parametrize("agent", ["claude", "codex", "copilot", "gemini", "cursor"])
@pytest.mark.parametrize(
    "command", ["no-such-guard x", "sh {project}/guard.sh", "python3 -u guard.py", "./guard"]
)
def test_what_is_missing_blocks_nothing_and_is_a_problem(agent, command, shell):
    assert "is not found" in "".join(use(command, [agent], "project").notes)
    done = run(agent, shell)
    assert done.returncode == 0
    if agent == "cursor":
        assert json.loads(done.stdout) == {"permission": "allow"}
    else:
        assert "The lint hook was skipped" in done.stdout + done.stderr
    assert "is not found" in problems()
    hook("status", "--check", "--project")  # which is not about this machine


@SHELLS
@pytest.mark.parametrize("command", ["cat >/dev/null; no-such-guard", "guard"])
def test_where_any_failure_denies_a_later_program_or_an_interpreter_may_be_missing(
    program, command, shell
):
    program("guard", "", "/usr/bin/env no-such-interpreter")
    use(command, ["copilot"], "user")
    assert run("copilot", shell).returncode == 0


@pytest.mark.parametrize(
    ("command", "program", "scripts"),
    [
        ('A=1 python3 -u "$X/a b.py" x.py', "python3", ['"$X/a b.py"']),
        ("uv run --script hooks/a.py | cat", "uv", ["hooks/a.py"]),
        (
            'bash "$(git rev-parse --show-toplevel)/a"',
            "bash",
            ['"$(git rev-parse --show-toplevel)/a"'],
        ),
        ("C:/py/python.exe a.py", "C:/py/python.exe", ["a.py"]),
        ("pwsh -NoProfile -ExecutionPolicy Bypass -file a.ps1 b.ps1", "pwsh", ["a.ps1"]),
        ("powershell.exe -Command Get-Item -File a.ps1", "powershell.exe", []),
        ("python3 -m a.py", "python3", []),
        ("node hooks/guard", "node", []),
        ("sh -c 'a/b.sh'", "sh", []),
        ("docker run image a.py", "docker", []),
        ("cd hooks && python3 a.py", "python3", ["hooks/a.py"]),
        ("cd hooks && ./guard", "hooks/./guard", []),
        ("cd hooks; python3 a.py", None, []),
        ("env A=1 timeout 5 python3 -X utf8 a.py", "python3", ["a.py"]),
        ("env -C hooks python3 a.py", None, []),
        ("bash -euo pipefail a.sh", "bash", ["a.sh"]),
        ("""sh -c 'python3 "$X/a.py"'""", "sh", ['"$X/a.py"']),
        ("""sh -c 'python3 "$1/a.py"' - hooks""", "sh", []),
        ("PATH=bin guard", None, []),
        ("`which guard` x", None, []),
        ("(guard)", None, []),
    ],
)
def test_only_what_is_plain_to_see_is_tested_for(command, program, scripts):
    needs = needs_of(command)
    assert (needs.program and needs.program.source) == program
    assert [script.source for script in needs.scripts] == scripts


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_commands_own_fallback_still_runs(agent):
    use("sh guard.sh 2>/dev/null || echo fallback", [agent], "project")
    assert run(agent).stdout == "fallback\n"


@pytest.mark.parametrize("agent", ["claude", "codex"])
@pytest.mark.parametrize(
    "word",
    [
        *("{project}/g.sh", '"{project}/g.sh"', "'{project}/g.sh'"),
        *("-c 'sh {project}/g.sh'", "-c 'sh \"{project}/g.sh\"'", '-c "sh {project}/g.sh"'),
        *("-c \"sh '{project}/g.sh'\"", r'-c "sh \"{project}/g.sh\""'),
    ],
)
def test_the_project_is_one_word_in_any_quotes(scratch, monkeypatch, agent, word):
    folder = put(scratch / "my project/g.sh", "echo ran").parent
    monkeypatch.chdir(folder)
    git("init")
    use(f"sh {word}", [agent], "project")
    assert "command_missing" not in problem_kinds()
    assert run(agent, CLAUDE_PROJECT_DIR=str(folder)).stdout == "ran\n"


def test_one_call_runs_it_once_though_copilot_loads_claudes_file():
    use("echo ran", ["claude", "copilot"], "project")

    def runs(**variables):
        return [run(agent, **variables).stdout for agent in ("claude", "copilot")]

    assert runs(COPILOT_PROJECT_DIR=".", CLAUDE_PROJECT_DIR=".") == ["", "ran\n"]
    # Claude Code that was started by Copilot has its variables too.
    assert run("claude", COPILOT_PROJECT_DIR=".", CLAUDECODE="1").stdout == "ran\n"


@pytest.mark.parametrize("agent", ["claude", "gemini", "auggie", "hermes"])
def test_a_bare_renewal_changes_nothing(program, home, agent):
    program("guard", "")
    use("guard 'a ; b' | cat", [agent], "user", match="*")
    before = tree(home)
    hook("install")
    assert tree(home) == before


def test_the_table_does_not_say_that_it_never_fired():
    use("true", ["claude"], "user")
    assert "not known" in hook("status").output
    assert [row["last_fired"] for row in rows()] == [None]


def test_a_misspelt_event_is_noted():
    def notes(event):
        return install(Tool("lint", [Hook("true", on=event)]), ["claude"]).notes

    assert "did you mean `claude:PostCompact`" in notes("claude:PostCompakt")[0]
    assert not notes("claude:PostCompact")


@pytest.mark.needs("posix paths")
def test_the_manuals_example_passes_only_the_agent(program, project):
    # As the real program does, it takes any further argument for a usage error, which denies.
    program("atuin", 'test "$*" = "hook claude" || exit 2')
    [text] = [each for each in examples(ROOT / "docs/authors.md", "toml") if "atuin" in each]
    tool = load_manifest(put(project / "hook.toml", text))
    install(tool, ["claude"])
    assert all(row.ok for row in status(tool, ["claude"]))
    command = installed_command("claude", "pre_tool", tool.name)
    done = subprocess.run(["sh", "-c", command], input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")


@pytest.mark.needs("posix paths")
def test_the_example_in_another_language(project, monkeypatch):
    def shellbook(*arguments):
        return subprocess.run(["shellbook", *arguments], capture_output=True, check=True).stdout

    monkeypatch.setenv("PATH", f"{ROOT / 'examples/shellbook'}:{os.environ['PATH']}")
    old = {"hooks": [{"type": "command", "command": "/opt/shellbook record claude"}]}
    put(project / ".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [old]}}))
    report = json.loads(shellbook("hook", "install", "--json"))
    assert (
        report["ok"] and "took over the hook `/opt/shellbook record claude`" in report["notes"][0]
    )
    assert {row["state"] for row in json.loads(shellbook("hook", "status", "--json"))} == {
        "installed"
    }

    for agent in ("claude", "codex", "gemini"):
        assert fire(agent, "pre_tool", shell_payload(agent, "make"), "shellbook") is None
    assert [line.split()[0] for line in shellbook("show").splitlines()] == [
        b"claude",
        b"codex",
        b"gemini",
    ]
    shellbook("hook", "uninstall")
    assert set(tree(project)) == {".shellbook"}


@pytest.mark.needs("sh")
def test_a_command_that_no_shell_can_read_is_refused(scratch):
    before = tree(scratch)
    with pytest.raises(HooksealError, match="cannot run"):
        use("guard )", ["claude"], "user")
    assert tree(scratch) == before


@pytest.mark.needs("posix paths")
def test_a_script_whose_interpreter_is_in_another_folder(program, scratch, monkeypatch):
    interpreter = put(scratch / "tools/runner", "#!/bin/sh\necho ran\n")
    interpreter.chmod(0o755)
    monkeypatch.setenv("PATH", f"{interpreter.parent}:{os.environ['PATH']}")
    program("guard", "", "/usr/bin/env runner")
    use("guard", ["claude"], "user")
    assert not problems()
    assert run("claude", PATH=f"{interpreter.parent}:/usr/bin:/bin").stdout == "ran\n"


@pytest.mark.needs("bash")
def test_installing_it_again_replaces_no_other_tool():
    use("ruff check", ["claude"], "user")
    assert use("ruff check", ["claude"], "user").notes == ()


def test_an_agent_that_takes_none_is_not_sent_to_another_scope():
    with pytest.raises(HooksealError) as refusal:
        use("ruff check", ["pi"], "project")
    assert refusal.value.hint.startswith("leave out --agent pi")
