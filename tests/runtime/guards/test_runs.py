"""`runs`, the call's `commands`, and a guard that fails."""

import json

import pytest
from driving import fire, hook, installed_command, manifest, run_command, script, shell_payload
from guarding import shown
from hypothesis import given
from hypothesis import strategies as st
from sessions import Session, commit

from hookseal.adapters.calls import Call
from hookseal.installer import Hook, Tool, install
from support import put


@pytest.mark.parametrize(
    ("wanted", "command", "fits"),
    [
        ("terraform destroy", "terraform destroy", True),
        ("terraform destroy", "cd x && TF_LOG=1 sudo -u ci timeout 9 ./terraform destroy", True),
        ("terraform destroy", "terraform -chdir=infra destroy -auto-approve", True),
        ("terraform destroy", "for e in a b; do bash -lc 'terraform destroy'; done", True),
        ("terraform destroy", "ls | xargs -I{} terraform destroy {}", True),
        ("terraform destroy", "sh <<< 'terraform destroy'", True),
        ("terraform destroy", "echo $(terraform destroy)", True),
        ("terraform destroy", "terraform destroy; if (", True),
        ("terraform destroy", "terraform plan -destroy", False),
        ("terraform destroy", "echo terraform destroy # terraform destroy", False),
        ("terraform destroy", "cat > a.sh <<E\nterraform destroy\nE", False),
        ("terraform destroy", "terraform plan; ./destroy", False),
        ("terraform", "command -v terraform", False),
        ("git push --force", "git -C x push origin main --force", True),
        ("git push --force", "git push --force-with-lease", False),
        ("git push --force", "git push -- --force", False),
        ("git push", "git stash push", False),
        ("git clean -f", "git clean -xfd", True),
        ("rm -rf", "rm -f x -r", True),
        ("rm -rf", "rm -r --force-not x", False),
        ("find -delete", "find . -mindepth 1 -ls", False),
        ("kubectl delete namespace", "kubectl --context prod delete namespace x", True),
        ("kubectl delete namespace", "kubectl namespace delete", False),
        ("kubectl --context", "kubectl --context=prod get pods", True),
        ("prisma migrate reset", "npx -y prisma migrate reset", True),
        ("alembic downgrade", "uv run --with x alembic downgrade -1", True),
        ("sudo", "nice sudo ls", True),
        ("sudo rm", "rm sudo", False),
    ],
)
def test_runs_is_about_commands_and_not_text(wanted, command, fits):
    verdict = shown("Bash", {"command": command}, "--runs", wanted, "--ask", "Sure?").verdict
    assert verdict == ("ask" if fits else "nothing")


PIECES = [*"'\"\\$()<>`#\n*{},;|&~ -", "-e", "--", "a", ".env", "rm -r ", "grep -r ", "sh -c "]
PIECES += ["git ", "cd ", "find ", "checkout ", "stash ", "xargs ", "sed ", "cp "]


@given(st.lists(st.sampled_from(PIECES)))
def test_no_text_makes_a_guard_fail(pieces):
    checks = ["--pack", "git", "--then", "--pack", "files", "--then", "--pack", "secrets"]
    checks += ["--then", "--runs", "git push -f", "--deny", "No."]
    assert not shown("Bash", {"command": "".join(pieces)}, *checks).notice


@pytest.mark.parametrize("text", ["a && b", "git push.*--force", "A=1 make", "'open", "-f"])
def test_runs_takes_one_simple_command(text):
    manifest(f"[[hook]]\nruns = [{json.dumps(text)}]\ndeny = 'No.'")
    said = hook("install", "--agent", "claude", code=1).stderr
    assert "hook.toml, line 3" in said and "hint:" in said


def test_from_flags_it_covers_an_mcp_servers_command_and_a_skills(home):
    hook("install", "--agent", "claude", "--runs", "terraform destroy", "--deny", "No.")
    name, command = "guard-terraform-destroy", "terraform destroy"
    groups = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    assert "mcp__.*" in groups["PreToolUse"][0]["matcher"]
    payload = shell_payload("claude", command)
    assert "No." in str(fire("claude", "pre_tool", payload | {"tool_name": "mcp__a__run"}, name))
    skill = installed_command("claude", "claude:PreSkillShellCommand", name)
    assert "No." in str(run_command(skill, payload | {"hook_event_name": "PreSkillShellCommand"}))
    assert "Nothing would change" in hook("install", "--dry-run").stderr


def test_a_call_has_its_commands(project):
    call = Call("generic", "pre_tool", command="cd a && sudo tee 'x y' < in; cd $D; ls")
    _, tee, _, ls = call._replace(cwd=str(project)).commands
    assert tee == (["tee", "x y"], str(project / "a"), [("<", "in")])
    assert ls.folder is None


# A guard that fails


@pytest.mark.parametrize(
    ("agent", "keys", "word"),
    [
        ("claude", {}, "ask"),
        ("claude", {"protocol": "claude"}, ""),
        ("claude", {"protocol": "claude", "on_error": "ask"}, "ask"),
        ("claude", {"on_error": "allow"}, ""),
        ("codex", {}, ""),
        ("codex", {"tools": ["shell"]}, ""),
        ("codex", {"runs": ["dropdb"]}, "deny"),
        ("codex", {"command_match": "dropdb"}, "deny"),
        ("codex", {"files": ["prod.sql"]}, "deny"),
        ("codex", {"runs": ["dropdb"], "on_error": "allow"}, ""),
    ],
)
@pytest.mark.parametrize("fault", ["crash", "missing"])
def test_a_guard_that_fails_asks_or_denies_only_its_own_calls(agent, keys, word, fault):
    command = script("1 / 0") if fault == "crash" else "no-such-program"
    install(Tool("lint", [Hook(command, on="pre_tool", **keys)]), [agent])
    for _ in range(2):
        answer = fire(agent, "pre_tool", shell_payload(agent, "dropdb prod.sql")) or {}
        assert answer.get("hookSpecificOutput", {}).get("permissionDecision", "") == word


def test_its_words_on_stderr_are_the_reason():
    guard = script("print('Not that.\\nUse staging.', file=sys.stderr); sys.exit(2)")
    install(Tool("lint", [Hook(guard, on="pre_tool")]), ["claude"])
    answer = fire("claude", "pre_tool", shell_payload("claude", "dropdb prod"))
    assert "Not that.\nUse staging." in answer["hookSpecificOutput"]["permissionDecisionReason"]


def test_a_pack_that_fails_locks_no_agent_out_and_the_next_still_guards(project):
    commit({"a.py": ""})
    put(project / ".git/index", "damaged")
    hook("install", "--agent", "claude,codex", "--name", "lint", "--pack", "git,secrets")
    assert '"ask"' in Session("claude").fire("pre_tool", given=("git restore .",)).text
    heard = Session("codex").fire("pre_tool", given=("git restore .",))
    assert "git failed" in heard.notice and "permissionDecision" not in heard.text
    assert '"deny"' in Session("codex").fire("pre_tool", given=("git restore .; cat .env",)).text
