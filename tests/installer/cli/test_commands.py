"""The commands as a person meets them: output, errors and exit codes."""

import json
import os
import subprocess
from contextlib import suppress

import pytest
from driving import LINT, edit, git, hook, manifest, rows, states
from needs import has
from stand_ins import python_program

from hookseal.installer import Hook, HooksealError, Tool, install, status, uninstall
from support import put, slashed, tree

CLAUDE = ("--agent", "claude", *LINT)


def test_the_main_job(home):
    assert slashed(hook("install", *CLAUDE).stdout).splitlines()[:2] == [
        "created  ~/.claude/settings.json  claude",
        "created  ~/.claude/rules/lint.md  claude",
    ]
    assert slashed(hook("status").stdout).splitlines() == [
        "TOOL  AGENT   SCOPE  STATE      FILE                     LAST FIRED",
        "lint  claude  user   installed  ~/.claude/settings.json  -",
        "lint  claude  user   installed  ~/.claude/rules/lint.md  -",
    ]
    assert rows()[0] == {
        "name": "lint",
        "agent": "claude",
        "scope": "user",
        "path": str(home / ".claude" / "settings.json"),
        "state": "installed",
        "problems": [],
        "last_fired": None,
        "edits": [],
    }
    assert "deleted  ~/.claude/settings.json" in slashed(hook("uninstall").stdout)
    assert "Nothing is installed" in hook("status").stdout
    assert "Nothing is installed" in hook("uninstall").stdout


@pytest.mark.parametrize("flags", [(), ("--project",), ("-g",), ("--local",)])
@pytest.mark.slow_cases(keep=1)
def test_every_agent_from_an_empty_home_and_back(scratch, flags):
    manifest(
        'mcp = true\n[[hook]]\ncommand = "ruff check {files}"\n'
        '[[hook]]\non = "pre_tool"\ncommand = "true"'
    )
    start = tree(scratch)
    assert "that was every agent" in hook("install", *flags).stdout
    again = json.loads(hook("install", *flags, "--agent", "all", "--json").stdout)
    assert {change["action"] for change in again["changes"]} == {"unchanged"}
    assert set(states().values()) == {"installed"}
    hook("uninstall")
    assert tree(scratch) == start


def test_a_dry_run_prints_the_exact_diff_and_writes_nothing(scratch, project):
    git("init")
    put(project / ".claude" / "settings.json", '{\r\n  "a": 1\r\n}')
    put(project / "AGENTS.md", "line\n" * 20 + "é")
    before = sorted(scratch.rglob("*"))
    diff = hook("install", *LINT, "--project", "--dry-run").stdout_bytes
    assert sorted(scratch.rglob("*")) == before
    subprocess.run(["git", "apply"], input=diff, check=True, capture_output=True)
    assert "Nothing would change" in hook("install", *LINT, "--project", "--dry-run").stderr
    undo = hook("uninstall", "--dry-run").stdout_bytes
    subprocess.run(["git", "apply"], input=undo, check=True, capture_output=True)
    assert (project / "AGENTS.md").read_text() == "line\n" * 20 + "é"


@pytest.mark.parametrize("broken", ['{\n  "a": 1\n  "b": 2\n}', '{\n\n  "a": 1,\n}'])
def test_a_file_that_does_not_parse_stops_no_other_agent(home, broken):
    settings = put(home / ".claude" / "settings.json", broken)
    said = hook("install", *CLAUDE, "--agent", "gemini", code=1).stderr
    assert f"{settings}, line 3" in said
    assert "\nhint: " in said
    assert settings.read_text() == broken
    assert states("--agent", "gemini")["settings.json"] == "installed"


def test_a_file_that_broke_later_is_unreadable_and_fails_only_its_own_uninstall(home):
    put(home / ".qwen" / "settings.json", "{ never ours")
    hook("install", *CLAUDE)
    hook("status", "--check")
    edit(home / ".claude" / "settings.json", '"hooks": {', '"hooks": {{')
    assert states() == {"settings.json": "unreadable", "lint.md": "installed"}
    assert "qwen" not in hook("uninstall", code=1).output
    edit(home / ".claude" / "settings.json", "{{", "{")
    hook("uninstall")


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (("install", "--agent", "claud", *LINT), 2, "did you mean `claude`?"),
        (("install", "--agent", "../x", *LINT), 2, "unknown agent"),
        (("install", "--agent", "roo", "--local", *LINT), 1, "can be installed for roo"),
        (("install", "--agent", "cursor", "--rules-only", *LINT), 1, "try --project"),
        (("install", "--agent", "mcp", *LINT), 1, "is a bridge"),
        (("install",), 2, "no tool is given"),
        (("install", "--name", "ghost"), 1, "no definition of `ghost`"),
        (("install", "--project", "-g", *LINT), 2, "one scope"),
        (("install", "--command", "python x.py"), 2, "--name"),
        (("install", "--command", "npx eslint"), 2, "--name"),
        (("install", "--command", "ruff 'open"), 2, "does not parse"),
        (("install", "--command", " "), 2, "not empty"),
        (("install", "--command", "x", "--on", "post-tool"), 2, "did you mean `post_tool`?"),
        (("install", "--command", "x", "--name", "A -->"), 2, "not a valid name"),
        (("install", "--files", "*.py"), 2, "add --command"),
        (("install", "--name", "x", "--rules", "gone.md"), 1, "gone.md: the rules file does not"),
        (("install", "--manifest", "gone.toml"), 1, "gone.toml: there is no such file"),
        (("install", "--name", "x", "--command", "python -c 'f({files})'"), 1, "would become code"),
        (("install", "--detected", *LINT), 1, "no agent was found"),
        (("check", "--command", "true", "gone.py"), 1, "no such file"),
    ],
)
def test_a_mistake_gets_a_cause_and_a_hint_and_writes_nothing(
    scratch, monkeypatch, arguments, code, said
):
    monkeypatch.setenv("PATH", "")
    error = hook(*arguments, code=code).stderr
    assert error.startswith("error: ")
    assert said in error
    assert "\nhint: " in error
    assert tree(scratch) == {"home": None, "project": None}


def test_with_several_tools_a_name_is_needed():
    hook("install", *CLAUDE), hook("install", "--agent", "claude", "--command", "true")
    assert "lint, true" in hook("uninstall", code=2).stderr
    assert {row["name"] for row in rows()} == {"lint", "true"}
    assert {row["name"] for row in rows("--name", "true")} == {"true"}


@pytest.mark.parametrize("agent", ["claude", "kimi", "cline", "opencode", "auggie"])
def test_an_installed_tool_gives_back_its_definition(project, agent):
    put(project / "rules.md", "Be *kind*.\n")
    manifest(
        'rules = "rules.md"\n[[hook]]\ncommand = "a \'b c\' {files} | d"\n'
        'exclude = ["x/"]\ntimeout = 5\n'
        'scan = false\n[[hook]]\ncommand = "e \'$f\' \\"it\'s\\""\n'
        'on = "pre_tool"\nmatch = "^B"\non_error = "deny"'
    )
    hook("install", "--agent", agent)
    (project / "hook.toml").rename(project / "other.toml")
    assert "Nothing would change" in hook("install", "--dry-run").stderr
    hook("install", "--agent", "gemini")
    assert set(states("--manifest", "other.toml").values()) == {"installed"}


@pytest.mark.parametrize(
    ("agent", "variable", "file"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "AGENTS.md"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("qwen", "QWEN_HOME", "settings.json"),
        ("copilot", "COPILOT_HOME", "hooks/lint.json"),
        ("kimi", "KIMI_CODE_HOME", "config.toml"),
        ("hermes", "HERMES_HOME", "config.yaml"),
        ("cline", "CLINE_DIR", "hooks/PostToolUse.sh"),
        ("grok", "GROK_HOME", "hooks/lint.json"),
        ("continue", "CONTINUE_GLOBAL_DIR", "rules/lint.md"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/lint.js"),
    ],
)
def test_a_variable_that_moves_an_agents_folder_is_honoured(
    scratch, monkeypatch, agent, variable, file
):
    moved = scratch / ("moved [*]" if has("any name") else "moved [a]")
    monkeypatch.setenv(variable, str(moved))
    hook("install", "--agent", agent, "-g", *LINT)
    assert str(moved / file) in [row["path"] for row in rows()]
    assert tree(scratch / "home") == {}
    hook("uninstall")
    assert tree(scratch) == {"home": None, "project": None}


def test_from_a_subfolder_of_a_worktree_that_checkout_is_the_project(project, monkeypatch):
    git("init"), git("commit", "--allow-empty", "-m", "x"), git("worktree", "add", "inner")
    (project / "inner" / "sub").mkdir()
    monkeypatch.chdir(project / "inner" / "sub")
    hook("install", "--agent", "agents-md", *LINT)
    assert rows()[0]["path"] == str(project / "inner" / "AGENTS.md")


def test_a_home_that_is_a_repository_is_not_the_project_of_all_below_it(home, monkeypatch):
    (home / ".git").mkdir(), (home / "notes").mkdir()
    monkeypatch.chdir(home / "notes")
    hook("install", "--agent", "agents-md", *LINT)
    assert (home / "notes" / "AGENTS.md").exists()


def test_in_the_home_folder_each_file_counts_once(home, monkeypatch):
    monkeypatch.chdir(home)
    hook("install", *CLAUDE)
    assert [(row["scope"], row["problems"]) for row in rows()] == [("user", [])] * 2
    hook("uninstall")
    assert tree(home) == {}


def test_detection_ignores_the_files_that_we_made(home, project, monkeypatch):
    monkeypatch.setenv("PATH", str(python_program(home / "bin" / "kimi", "").parent))
    (home / ".qwen").mkdir()
    put(home / ".gemini" / "config" / "mine", "")
    put(project / ".roorules", "Mine.")

    def detected():
        return {row["name"] for row in json.loads(hook("agents", "--detected", "--json").stdout)}

    assert detected() == {"kimi", "qwen", "antigravity", "roo"}
    hook("install", *LINT, "--detected")
    assert {row["agent"] for row in rows()} == {"kimi", "qwen", "antigravity", "roo"}
    hook("install", *LINT, "--trust")
    assert detected() == {"kimi", "qwen", "antigravity", "roo"}


@pytest.mark.needs("posix")
@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_is_for_a_terminal_only(variables, coloured):
    assert "\x1b" not in hook("install", *CLAUDE).output
    ours, theirs = os.openpty()
    subprocess.run(["hook", "status"], stdout=theirs, env=os.environ | variables, check=True)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while chunk := terminal.read(4096):
            shown += chunk
    assert b"installed" in shown
    assert (b"\x1b[32m" in shown) == coloured


def test_the_library_prints_nothing_and_reports_each_file(capsys, project, home):
    tool = Tool("lint", hooks=[Hook(command="ruff check {files}")])
    put(project / ".gemini" / "settings.json", "{")
    report = install(tool, agents=["claude", "gemini"], scope="project", project=".")
    assert not report.ok
    assert [change.error.line for change in report.changes if change.error] == [1]
    assert {row.state for row in status(tool, agents=["claude"])} == {"installed"}
    assert uninstall(tool, agents=["claude"]).ok
    assert capsys.readouterr() == ("", "")
    for wrong in ({"agents": ["nope"]}, {"scope": "global"}, {"project": "gone"}, {"agents": 5}):
        for function in (install, status, uninstall):
            with pytest.raises(HooksealError):
                function(tool, **wrong)
