"""`hook init` as the whole set-up: installing, running again, and what it says it left out."""

import json
import tomllib

import pytest
from driving import edit, hook, states
from needs import ON_WINDOWS
from stand_ins import python_program

from hookseal.runtime.project.globs import matches
from support import put

RUFF_IN_PRE_COMMIT = """repos:
- repo: https://github.com/astral-sh/ruff-pre-commit
  rev: v0.9.1
  hooks: [{id: ruff, args: [--fix], types_or: [python, markdown]}]
"""


def init(project, files, *flags):
    for name, content in files.items():
        put(project / name, content if isinstance(content, str) else json.dumps(content))
    return hook("init", *flags).stdout


def hooks(project):
    return tomllib.loads((project / "hook.toml").read_text("utf-8-sig")).get("hook", [])


def commands(project):
    return [each.get("command", "").split(" -")[0] or each["pack"] for each in hooks(project)]


def test_one_command_with_agents_and_packs(project):
    files = {"ruff.toml": "", "conftest.py": ""}
    init(project, files, "--install", "--agent", "codex,claude", "--pack", "git")
    assert commands(project) == ["ruff check", "git"]
    assert {"hooks.json", "settings.json"} <= states().keys()
    hook("status", "--check", "--project")

    text = (project / "hook.toml").read_text()
    offers = "\n".join(
        it[2:] if "=" in it or "[[" in it else it for it in text.split("\n") if it[:1] == "#"
    )
    assert [it.get("pack") or it["command"] for it in tomllib.loads(offers)["hook"]] == [
        "pytest -q",
        "files",
        "secrets",
    ]


@pytest.mark.parametrize("flag", ["--pack", "--agent"])
def test_an_unknown_name_writes_nothing(project, flag):
    put(project / "ruff.toml", "")
    assert "hint:" in hook("init", "--install", flag, "nope", code=2).stderr
    assert not (project / "hook.toml").exists()


@pytest.mark.parametrize(
    "mine",
    [
        '\ufeff# mine\r\nname = "x"\r\nagents = ["claude"]\r\n'
        '[[hook]]\r\ncommand = "uv run ruff check {files}"',
        'hook = [{ command = "ruff check {files}" }]\n',
    ],
)
def test_again_it_adds_what_is_new_and_keeps_every_byte(project, mine):
    file = put(project / "hook.toml", mine)
    assert "Nothing is new" in init(project, {"ruff.toml": ""})
    assert file.read_bytes() == mine.encode()

    said = init(project, {"mypy.ini": ""}, "--pack", "git", "--agent", "codex")

    rest = iter(text := file.read_bytes().decode())
    assert all(letter in rest for letter in mine)
    assert commands(project)[1:] == ["mypy .", "git"]
    assert ("codex" in text, "mypy at the stop" in said) == (True, True)
    assert "Nothing is new" in init(project, {}, "--pack", "git", "--agent", "codex")


def test_again_it_respects_a_comment_and_the_users_formatter_and_sees_a_new_package(project):
    init(project, {"a/mypy.ini": "", "a/a.py": "", ".shellcheckrc": "", "ruff.toml": "[format]"})
    edit(
        project / "hook.toml",
        'command = "shellcheck',
        '# command = "shellcheck {files}"\ncommand = "echo',
    )
    edit(project / "hook.toml", "ruff format --force-exclude", "black")
    before = hooks(project)
    init(project, {"b/mypy.ini": "", "b/b.py": ""})
    assert [(it["command"], it["cwd"]) for it in hooks(project)[len(before) :]] == [("mypy .", "b")]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"ty.toml": "", "pyrefly.toml": ""}, ["ty check", "pyrefly check"]),
        (
            {"pyproject.toml": "[tool.pyright]\n[dependency-groups]\nd = ['basedpyright']"},
            ["basedpyright"],
        ),
        ({".rubocop.yml": ""}, ["rubocop"]),
        ({".rubocop.yml": "", "Gemfile.lock": "    rubocop (1.0)\n"}, ["bundle exec rubocop"]),
        ({"package.json": {"devDependencies": {"xo": "1", "oxfmt": "1"}}}, ["oxfmt", "xo"]),
        ({"infra/main.tf": ""}, ["terraform fmt"]),
        (
            {"prek.toml": "[[repos]]\nrepo = 'builtin'\nhooks = [{ id = 'check-toml' }]"},
            ["prek run"],
        ),
        (
            {"lefthook.yml": "pre-commit: {jobs: [{run: 'shellcheck {staged_files}'}]}"},
            ["shellcheck {files}"],
        ),
        ({"noxfile.py": "session.run('ruff', 'format')"}, ["ruff format", "ruff check"]),
    ],
)
def test_further_linters(project, files, expected):
    init(project, files)
    assert commands(project) == expected
    assert all(each.get("parallel", False) == bool(each["scan"]) for each in hooks(project))


def test_a_manifest_starts_the_checks_of_its_package(project):
    init(project, {"go.mod": ""})
    assert ["go.mod" in each["files"] for each in hooks(project)] == [False, False, True]


def test_each_linter_that_is_left_out_is_named_with_the_reason(project):
    tools = dict.fromkeys(["prettier", "oxfmt", "eslint", "stylelint", "house-style"], "1")
    files = {
        "package.json": {"devDependencies": tools, "scripts": {"lint:own": "house-style ."}},
        ".github/workflows/ci.yml": "- run: actionlint",
        ".pre-commit-config.yaml": "repos: [{repo: x, hooks: [{id: autoflake}, {id: codespell}]}]",
    }
    notes = [line for line in init(project, files).splitlines() if "left out" in line]
    assert notes == [
        "note: left out pre-commit's autoflake: it may delete code that the agent is about to use",
        "note: left out actionlint, stylelint, house-style: not known to `hook init`, so add a"
        " hook by hand",
        "note: left out oxfmt: prettier formats the same files",
        "note: left out eslint: it is a dependency, but no settings switch it on",
    ]


@pytest.mark.parametrize(("installed", "is_named"), [("0.9.1", False), ("0.10.0", True)])
def test_a_pinned_version_that_differs_is_named(project, installed, is_named):
    scripts = "Scripts" if ON_WINDOWS else "bin"
    python_program(project / f"venv/{scripts}/ruff", "raise SystemExit('it is not to be run')")
    files = {f"venv/lib/python3/site-packages/ruff-{installed}.dist-info/METADATA": ""}
    said = init(project, files | {".pre-commit-config.yaml": RUFF_IN_PRE_COMMIT, "ruff.toml": ""})
    assert ("pins ruff 0.9.1" in said and installed in said) == is_named


def test_a_linter_taken_over_from_pre_commit_keeps_all_its_files(project):
    files = {"pkg/ruff.toml": "", "pkg/a.py": "", "tools/b.py": ""}
    init(project, files | {".pre-commit-config.yaml": RUFF_IN_PRE_COMMIT})
    at_root = [each for each in hooks(project) if not each.get("cwd")]
    assert ["*.md" in each["files"] for each in at_root] == [True]


def test_a_hand_written_hook_with_the_same_job_is_named(project):
    entry = {"hooks": [{"type": "command", "command": "jq -r .file | xargs ruff format"}]}
    files = {".claude/settings.json": {"hooks": {"PostToolUse": [entry]}}, "ruff.toml": "[format]"}
    said = init(project, files, "--install")
    assert [it.count("runs ruff format too") for it in (said, init(project, {}))] == [1, 1]
    assert said.count("hand-written") == 1


def lint_staged(*lines):
    return {"package.json": {"lint-staged": {"*": list(lines)}}}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            lint_staged("ruff check --fix --select T20", "ruff format --line-length=120"),
            [
                "ruff format --force-exclude --line-length 120 {files}",
                "ruff check --no-fix --force-exclude --extend-select T20 {files}",
            ],
        ),
        (
            {"Makefile": "a:\n\tpip install black mypy\n\tblack --check -l 120 -S .\n"},
            ["black -q -l 120 -S {files}", "mypy ."],
        ),
        (
            {"noxfile.py": 'def a(s):\n    s.run("mypy", "--strict", "a.py")\n'},
            ["mypy --strict ."],
        ),
        (
            {"lefthook.yml": "x:\n  run: shellcheck -x -e SC2086 -s $SHELL {staged_files}\n"},
            ["shellcheck -x -e SC2086 {files}"],
        ),
        (
            {"Makefile": "a:\n\tflake8 . --select=E9\n\tflake8 . --max-line-length=127\n"},
            ["flake8 {files}"],
        ),
        (
            {"cfg/ruff.toml": "", "Makefile": "a:\n\truff check --config cfg/ruff.toml .\n"},
            ["ruff check --no-fix --force-exclude --config cfg/ruff.toml {files}"],
        ),
    ],
)
def test_options_that_every_script_gives_a_linter_are_carried_over(project, files, expected):
    init(project, {"a.py": "", **files})
    assert [each["command"] for each in hooks(project)] == expected
    assert not any("cwd" in each for each in hooks(project))


def local_hooks(*entries):
    return {".pre-commit-config.yaml": {"repos": [{"repo": "local", "hooks": list(entries)}]}}


def test_a_second_run_has_pre_commit_skip_a_new_fixer(project):
    todo = {"id": "todo", "entry": "TODO"}
    init(project, local_hooks(todo))
    init(project, local_hooks(todo, {"id": "ruff", "entry": "ruff check --fix"}))
    assert hooks(project)[0]["command"] == "env SKIP=ruff pre-commit run --files {files}"
    edit(project / "hook.toml", "SKIP=ruff", "SKIP=mine,ruff")
    assert "SKIP" in init(project, local_hooks(todo, {"id": "pytest", "entry": "pytest"}))
    assert hooks(project)[0]["command"].startswith("env SKIP=mine,ruff,pytest pre-commit")


def test_a_stop_check_through_pre_commit_is_not_left_out_nor_added_twice(project):
    files = local_hooks({"id": "types", "entry": "uv run mypy src", "pass_filenames": False})
    assert "left out" not in init(project, files)
    assert "Nothing is new" in init(project, files)


def test_a_first_list_of_agents_keeps_those_that_are_served(project):
    put(project / "hook.toml", "name = 'a'\nscope = 'project'\n[[hook]]\npack = 'git'\n")
    hook("install", "--agent", "claude")
    init(project, {}, "--agent", "codex")
    assert tomllib.loads((project / "hook.toml").read_text())["agents"] == ["claude", "codex"]


def test_a_linter_taken_from_pre_commit_keeps_to_its_files(project):
    entry = {"id": "ruff", "args": ["--fix"], "files": "^src/", "exclude": {"glob": ["src/gen/**"]}}
    config = {"exclude": "^src/old/", "repos": [{"repo": "x", "hooks": [entry]}]}
    init(project, {".pre-commit-config.yaml": config, "ruff.toml": ""})
    names = ["src/a.py", "src/b/c.py", "docs/a.py", "a.py", "src/gen/a.py", "src/old/a.py"]
    assert [it for it in names if not matches(it, hooks(project)[0]["exclude"])] == names[:2]


def test_a_later_formatter_runs_before_the_linter(project):
    init(project, {"ruff.toml": ""})
    old = (project / "hook.toml").read_text()
    init(project, {"ruff.toml": "[format]\n"})
    assert commands(project) == ["ruff format", "ruff check"]
    assert (project / "hook.toml").read_text().endswith(old[old.index("[[hook]]") :])


def test_a_change_of_formatter_is_named(project):
    init(project, {"pyproject.toml": "[tool.black]\n"})
    said = init(project, {"pyproject.toml": "[tool.ruff.format]\n"})
    assert "left out ruff format: hook.toml has black" in said


def test_a_package_below_the_root_gets_its_hook_later(project):
    init(project, {"mypy.ini": "[mypy]\n", "a.py": ""})
    said = init(project, {"b/pyproject.toml": "[tool.mypy]\n", "b/a.py": ""})
    assert [each.get("cwd") for each in hooks(project)] == [None, "b"]
    assert "the earlier mypy hook" in said
    assert "Nothing is new" in init(project, {})


def test_starting_afresh_keeps_the_name(project):
    init(project, {"ruff.toml": "", "hook.toml": "name = 'style'\n"}, "--force")
    assert 'name = "style"' in (project / "hook.toml").read_text()


def test_a_hand_written_script_that_runs_the_linter_is_named(project):
    entry = {"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/lint.sh'}
    files = {".claude/settings.json": {"hooks": {"Stop": [{"hooks": [entry]}]}}, "ruff.toml": ""}
    assert "runs ruff too" in init(project, {**files, "lint.sh": "ruff check .\n"})
    assert "runs ruff too" not in init(project, {"lint.sh": "# ruff check .\n"})


def test_the_doctor_looks_for_a_program_behind_env(project):
    put(project / "hook.toml", "name = 'a'\n[[hook]]\ncommand = 'env SKIP=b absent {files}'\n")
    hook("install", "--agent", "claude", "--project")
    assert "`absent` is not found" in hook("doctor", code=1).output
