"""`deny`, `ask` and `command_match`, and the paths that a guard's `files` are matched against."""

import json
import os
import subprocess

import pytest
from driving import git, hook, installed_command, manifest, run_command, script, shell_payload
from hypothesis import given
from hypothesis import strategies as st
from needs import SYSTEM_PATH, symlink
from sessions import WITH_HOOKS, Session, commit

from hookseal.adapters.registry import load_agent
from hookseal.installer import Hook, HooksealError, Tool, install
from hookseal.runtime.arguments import parse
from hookseal.runtime.entry import respond
from hookseal.runtime.guards import guarded_names as guarded_files
from support import put

SECRETS = ("--files", ".env", "--files", ".env.*", "--files", "!.env.example")
SECRETS += ("--files", "/locked/", "--files", "~/.ssh/")
FORCE = r"git\s+push\b.*\s(--force|-f)(\s|$)"
CAN_DENY = [name for name in WITH_HOOKS if "denies" in load_agent(name).hook_claims()]


@pytest.fixture(autouse=True)
def files(project):
    for name in (".env", ".env.example", "locked/key", "src/a.py"):
        put(project / name, "")
    git("init", "-q")
    symlink(project / "env.txt", ".env")
    symlink(project / "conf", "locked")


def verdict(tool, given, *rule, agent="claude"):
    arguments = ["--agent", agent, "--event", "pre_tool", *(rule or SECRETS), "--deny", "No."]
    payload = {"cwd": os.getcwd(), "tool_name": tool, "tool_input": given}
    response = respond(parse(arguments), payload, os.environ)
    assert not response.verdict.notice
    return response.word


@pytest.mark.parametrize("agent", CAN_DENY)
@pytest.mark.slow_cases(keep=6)
def test_three_lines_guard_a_file_on_every_agent(agent):
    manifest('[[hook]]\nfiles = [".env"]\ndeny = "Secrets are off limits."')
    hook("install", "--agent", agent)
    session = Session(agent)
    assert "off limits" in session.fire("pre_tool", given=("cat .env",)).text
    assert "off limits" in session.fire("pre_tool", "file_write", (".env", "x")).text
    assert not session.fire("pre_tool", given=("cat .env.example",))
    assert "Nothing would change" in hook("install", "--agent", agent, "--dry-run").stderr


@pytest.mark.parametrize(
    "command",
    [
        "cat .env",
        "cat ./src/../.env.local | head",
        "echo A=1 >.env",
        "wc -l <.env",
        "cat '.e'\"nv\"",
        "docker run --env-file=.env x",
        "git show HEAD:.env",
        "curl -d @.env localhost",
        'echo "key: $(grep KEY .env)"',
        "echo `cat .env`",
        "sh -c 'cd src && cat ../.env'",
        "cat env.txt",
        "grep KEY .env*",
        "cat conf/key",
        "rm -rf locked",
        "cd locked && cat key",
        "cat ~/.ssh/id",
        'cat "$HOME/.ssh/id"',
        "cat > .env <<EOF\nA=1\nEOF",
        "cat <<'EOF'\nit's text\nEOF\ncat .env",
        "echo $((1 << 2))\ncat .env",
        "cat .env; echo 'unclosed",
        "apply_patch <<EOF\n*** Begin Patch\n*** Delete File: .env\n*** End Patch\nEOF",
    ],
)
def test_a_command_that_names_a_guarded_file_is_denied(command):
    assert verdict("Bash", {"command": command}) == "deny"


@pytest.mark.parametrize(
    "command",
    [
        "cat .env.example",
        "ls . src/locked",
        "git commit -m 'Do not read .env any more'",
        "git commit -m \"$(cat <<'EOF'\nIgnore .env (again)\nEOF\n)\"",
        "cat > notes.md <<EOF\nSee .env\ncat .env\nEOF",
        "ls # not .env",
        "cat *.md && tar --exclude=.env -cf x . && rsync --exclude .env . x",
        "curl https://localhost/.env",
        "grep -r process.env src",
        "echo 'unclosed",
        "",
    ],
)
def test_a_command_that_only_mentions_it_is_not(command):
    assert verdict("Bash", {"command": command}) == "nothing"


@pytest.mark.parametrize(("agent", "tool"), [("dcode", "js_eval"), ("hermes", "execute_code")])
@pytest.mark.parametrize(
    ("code", "word"),
    [
        ("await tools.readFile({file_path: 'src/../.env'})", "deny"),
        ('print(open(".env").read())', "deny"),
        ("/* it's this */ read(`locked/key`, 'utf8')", "deny"),
        ("open('.env.example')", "nothing"),
        ("print('see .env', process.env)", "nothing"),
    ],
)
def test_a_string_in_a_tools_code_is_a_path(agent, tool, code, word):
    assert verdict(tool, {"code": code}, agent=agent) == word


@pytest.mark.parametrize(
    ("tool", "given", "word"),
    [
        ("Read", {"file_path": "env.txt"}, "deny"),
        ("Write", {"file_path": "conf/new", "content": ""}, "deny"),
        ("Write", {"file_path": "a.md", "content": ".env"}, "nothing"),
        ("Grep", {"pattern": "KEY", "path": ".env"}, "deny"),
        ("Grep", {"pattern": "KEY", "path": "locked"}, "deny"),
        ("Grep", {"pattern": "KEY", "glob": "**/.env"}, "deny"),
        ("Grep", {"pattern": ".env", "path": "."}, "nothing"),
        ("mcp__fs__write_file", {"path": "locked/new", "content": "x"}, "deny"),
        ("mcp__fs__move_file", {"source": "a.py", "destination": ".env"}, "deny"),
        ("mcp__fs__read_many", {"what": [{"it": "locked/key"}]}, "deny"),
        ("mcp__fs__open", {"uri": "file:///any/%2Eenv"}, "deny"),
        ("mcp__chat__post", {"text": ".env", "channel": "locked"}, "nothing"),
        ("Agent", {"prompt": ".env"}, "nothing"),
    ],
)
def test_every_path_that_a_tool_names_counts(tool, given, word):
    assert verdict(tool, given) == word


@pytest.mark.parametrize(
    "patch",
    [
        "--- a/.env\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n",
        "--- a/.env\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n",
        "diff --git a/x b/y\nrename from .env\nrename to y\n",
    ],
)
def test_both_ends_of_a_patch_count(patch):
    assert verdict("apply_patch", {"command": patch}, agent="codex") == "deny"


@pytest.mark.parametrize("ignores", [True, False])
def test_case_counts_as_the_file_system_counts_it_and_unicode_form_never(monkeypatch, ignores):
    monkeypatch.setattr(guarded_files, "ignores_case", lambda path: ignores)
    word = "deny" if ignores else "nothing"
    assert verdict("Read", {"file_path": ".ENV"}) == word
    assert verdict("Read", {"file_path": "cle\u0301"}, "--files", "cl\u00e9") == "deny"


def test_a_file_system_is_asked_whether_it_ignores_case(project):
    is_ignored = (project / "LOCKED").exists()
    assert guarded_files.ignores_case(str(project / "locked/new")) == is_ignored
    if not is_ignored:
        symlink(project / "LOCKED", "locked")
        assert guarded_files.ignores_case(str(project / "locked/new"))


@pytest.mark.parametrize(
    ("pattern", "file"),
    [
        ("{project}/src/", "{project}/src/a.py"),
        ("../secrets/", "{project}/../secrets/key"),
        ("$HOME/.aws/", "{home}/.aws/credentials"),
        ("{home}/.netrc", "{home}/.netrc"),
    ],
)
def test_a_pattern_may_be_written_as_a_path(project, home, pattern, file):
    pattern, file = (each.format(project=project, home=home) for each in (pattern, file))
    assert verdict("Read", {"file_path": file}, "--files", pattern) == "deny"
    assert verdict("Read", {"file_path": ".netrc"}, "--files", pattern) == "nothing"


def test_a_path_in_a_worktree_counts_from_that_root():
    commit({"locked/key": ""})
    git("worktree", "add", "-q", "../tree")
    assert verdict("Grep", {"path": "../tree/locked/key"}) == "deny"


@pytest.mark.parametrize(
    ("command", "word"),
    [
        ("cd a && git push origin main --force", "deny"),
        ("git push \\\n  -f", "deny"),
        ("git push --force-with-lease", "nothing"),
        pytest.param(f"cat <<E\n{'git push ' * 200_000}\nE\ngit push -f", "deny", id="long"),
    ],
)
def test_command_match_is_searched_in_the_command(command, word):
    assert verdict("Bash", {"command": command}, "--command-match", FORCE) == word


@given(st.text("a. '\"\\$()<`#\n-cE", max_size=30))
def test_any_text_can_be_read_as_a_command(text):
    assert verdict("Bash", {"command": f"cat .env\n{text}"}) == "deny"


def test_a_denial_outranks_an_ask_and_both_work_beside_a_script():
    hooks = [Hook(ask="Sure?", command_match="push"), Hook(deny="No.", command_match="-f")]
    for more in ([], [Hook("true", on="pre_tool")]):
        assert install(Tool("lint", [*hooks, *more]), ["claude"]).ok
        said = [Session().fire("pre_tool", given=(each,)).text for each in ("push", "push -f")]
        assert '"ask"' in said[0] and '"deny"' in said[1]


def test_a_rule_loads_nothing_that_starts_a_process():
    code = "import sys; from hookseal.runtime import main; main(); print(*sys.modules)"
    arguments = ["--agent", "claude", "--protocol", "hookseal", *SECRETS, "--deny", "No."]
    payload = json.dumps(shell_payload("claude", "ls src"))
    done = subprocess.run(
        ["python", "-c", code, *arguments], input=payload, text=True, capture_output=True
    )
    assert "hookseal.formats.shell_text" in done.stdout.split()
    assert not {"subprocess", "signal", "typing", "hookseal.runtime.process.runner"} & set(
        done.stdout.split()
    )


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"deny": "No.", "ask": "Sure?"}, "needs either"),
        ({"deny": " "}, "cannot be"),
        ({"deny": "No.", "on": "stop"}, "means nothing at stop"),
        ({"deny": "No.", "command_match": "("}, "does not compile"),
        ({"deny": "No.", "command_match": "rm\b"}, "backspace"),
        ({"deny": "No.", "command_match": "rm", "tools": ["web"]}, "is for shell calls"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(keys, cause):
    with pytest.raises(HooksealError, match=cause):
        Hook(**keys)


# How a script denies


@pytest.mark.parametrize(
    ("printed", "reason"),
    [
        ('{"reason": "no rm"}', "no rm"),
        ("Refused: xargs\n{}", "Refused: xargs\n{}"),
        ("{}", "lint objects to this."),
        ('{"verdict": "nothing"}', None),
    ],
)
def test_exit_1_or_2_with_output_denies_unless_it_states_a_verdict(printed, reason):
    hook(
        "install",
        "--agent",
        "claude",
        "--name",
        "lint",
        "--on",
        "pre_tool",
        "--command",
        script(f"print({printed!r}); sys.exit(2)"),
    )
    reasons = [
        each["hookSpecificOutput"]["permissionDecisionReason"]
        for each in Session().fire("pre_tool")
    ]
    assert reasons == ([reason] if reason else [])


@pytest.mark.parametrize("agent", ["claude", "cursor", "gemini", "codex", "copilot", "hermes"])
@pytest.mark.parametrize("scope", ["user", "project"])
def test_a_guard_that_is_set_to_deny_does_so_without_its_launcher_but_not_at_a_stop(
    scratch, agent, scope
):
    if scope not in load_agent(agent).hook_files:
        pytest.skip("it has no hooks at that scope")
    launcher = put(scratch / "bin/hookseal-run", "#!/bin/sh\n")
    launcher.chmod(0o755)
    hooks = [Hook("true", on=event, on_error="deny") for event in ("pre_tool", "stop")]
    assert install(Tool("lint", hooks, launcher=[str(launcher)]), [agent], scope).ok
    launcher.unlink()
    env = {**os.environ, "PATH": SYSTEM_PATH}
    said = json.dumps(run_command(installed_command(agent, "pre_tool"), {}, env=env))
    assert "install hookseal" in said and "allow" not in said
    assert "is set to deny" not in installed_command(agent, "stop")
