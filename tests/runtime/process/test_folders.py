"""Where a check runs: `cwd`, `nearest` and `{dirs}`, after an edit, at a stop and in a scan."""

import json

import pytest
from driving import git, hook, manifest, problems, script
from sessions import Session, commit

from support import put

# As a package's linter does, it takes paths from its own folder, and prints them so.
LINTER = """#!/bin/sh
echo "$(basename "$PWD") $*" >> "$HOME/runs"
! grep -rHn --include='*.js' bad "$@" | sed 's/:\\([0-9]*\\):/:\\1:1: E1 /' | grep .
"""
NEAREST = 'command = "lint-js {files}"\nfiles = ["*.js"]\nnearest = ["package.json"]\n'


def use(keys):
    """Install a hook that reports all findings, and so runs once for each call."""
    manifest(f'scope = "project"\n[[hook]]\nreport = "all"\n{keys}')
    return hook("install", "--agent", "claude").stdout


@pytest.fixture
def runs(home):
    """Gives the folder and the arguments of each run since it was last asked."""

    def since():
        lines = (home / "runs").read_text().splitlines() if (home / "runs").exists() else []
        put(home / "runs", "")
        return sorted(lines)

    return since


@pytest.fixture(autouse=True)
def packages(project):
    files = {
        f"apps/{name}/{file}": ""
        for name in ("web", "api")
        for file in ("package.json", "src/a.js")
    }
    commit({**files, ".gitignore": "node_modules\n", "loose.js": ""})
    put(project / "apps/web/node_modules/.bin/lint-js", LINTER).chmod(0o755)
    put(project / "apps/node_modules/.bin/lint-js", LINTER).chmod(0o755)


def test_nearest_runs_once_in_each_package_and_findings_start_at_the_root(runs):
    assert "not found" not in use(NEAREST) + problems()
    heard = Session().shell("echo bad | tee apps/*/src/a.js apps/web/b.js loose.js")
    assert runs() == ["api src/a.js", "web b.js src/a.js"]
    assert sorted(file for file, _ in heard.findings) == [
        "apps/api/src/a.js",
        "apps/web/b.js",
        "apps/web/src/a.js",
    ]


def test_a_name_for_nearest_may_be_a_pattern(runs):
    use(NEAREST.replace("package.json", "package.*"))
    Session().write("apps/api/src/a.js", "")
    assert runs() == ["api src/a.js"]


@pytest.mark.parametrize("cwd", ["apps/web", "./apps/web/", "{project}/apps/web"])
def test_cwd_takes_the_files_below_it_and_patterns_start_at_the_root(runs, cwd):
    use(f'command = "lint-js {{files}}"\ncwd = "{cwd}"\nexclude = ["apps/web/gen/"]')
    session = Session()
    assert not session.write("apps/api/src/a.js", "bad") + session.write("apps/web/gen/a.js", "bad")
    assert session.write("apps/web/src/a.js", "bad").findings == [("apps/web/src/a.js", "E1")]
    assert runs() == ["web src/a.js"]


def test_a_stop_check_runs_only_in_the_packages_that_the_session_changed(runs):
    use('on = "stop"\ncommand = "lint-js ."\nnearest = ["package.json"]')
    session = Session()
    session.write("apps/api/src/a.js", "bad")
    assert session.stop().findings == [("apps/api/src/a.js", "E1")]
    assert runs() == ["api ."]


def test_a_scan_covers_every_package_even_in_a_submodule(project, scratch, runs, monkeypatch):
    monkeypatch.chdir(put(scratch / "lib/a.js", "").parent)
    commit({"package.json": "", "a.js": "bad"})
    monkeypatch.chdir(project)
    git("-c", "protocol.file.allow=always", "submodule", "add", scratch / "lib", "apps/lib")
    put(project / "apps/web/src/a.js", "bad")
    use(NEAREST)
    assert "Recorded 2 findings" in hook("baseline").stdout
    assert runs() == ["api .", "lib .", "web ."]


def test_dirs_are_the_folders_of_the_files_each_once(runs):
    use(NEAREST.replace("{files}", "{dirs}"))
    Session().shell("cd apps/web && touch top.js src/b.js src/c.js")
    assert runs() == ["web ./src ."]
    hook("check")
    assert runs() == ["api ./src", "web ./src ."]


def test_a_path_that_a_tool_prints_from_a_workspace_above_is_found():
    prints = script("print('web/src/a.js:1:1: E1 wrong'); sys.exit(1)")
    use(f"command = '''{prints}'''\nnearest = 'package.json'")
    assert Session().write("apps/web/src/a.js", "x").findings == [("apps/web/src/a.js", "E1")]


def test_text_from_a_package_says_where_it_ran():
    use('command = "echo src/a.js is odd; exit 1"\ncwd = "apps/web"')
    assert "in apps/web/:\nsrc/a.js is odd" in Session().write("apps/web/src/a.js", "x").told


def test_at_user_scope_no_program_of_a_package_runs(runs):
    manifest(f"[[hook]]\n{NEAREST}")
    hook("install", "--agent", "claude", "-g")
    assert "`lint-js` was not found on PATH" in Session().write("apps/web/a.js", "").told
    assert runs() == []


@pytest.mark.parametrize(
    "keys", ['cwd = "../up"', 'cwd = "/etc"', 'cwd = "a/../.."', 'nearest = ["a/b"]', "cwd = 1"]
)
def test_a_folder_that_is_not_the_projects_is_refused_with_its_line(keys):
    manifest(f'[[hook]]\ncommand = "true"\n{keys}')
    assert "hook.toml, line 4: " in hook("install", code=1).stderr


def test_a_cwd_that_is_not_there_is_a_problem():
    assert "its `cwd`, wbe, is not a folder" in use('command = "true"\ncwd = "wbe"')


def test_the_keys_are_read_back_from_the_entries(project):
    use(f'{NEAREST}cwd = "apps"\nfail_on_output = true')
    (project / "hook.toml").unlink()
    assert "Nothing would change" in hook("install", "--dry-run").stderr


def test_a_go_package_that_needs_a_build_tag_is_no_fault():
    said = "package example.org/m/e2e: build constraints exclude all Go files in /m/e2e"
    use(f'command = "echo {said} >&2; exit 1"')
    assert not Session().write("e2e/a.go", "")


# A check that objects by printing


@pytest.mark.parametrize("event", ["post_tool", "stop"])
def test_fail_on_output_turns_a_list_of_names_into_findings(event):
    lists = "grep -rl bad {files} || true"
    use(f'on = "{event}"\ncommand = "{lists}"\ncwd = "apps"\nfail_on_output = true')
    session = Session()
    assert not session.write("apps/a.js", "good") + session.stop()
    heard = session.write("apps/a.js", "bad") or session.stop()
    assert heard.findings == [("apps/a.js", "")]
    assert json.loads(hook("check", code=1).stdout)["findings"][0]["filePath"] == "apps/a.js"


@pytest.mark.parametrize(("key", "is_told"), [("fail_on_output = true", True), ("", False)])
def test_other_text_at_exit_0_is_told_only_if_the_hook_says_so(key, is_told):
    use(f'command = "echo Look again."\n{key}')
    assert ("Look again." in Session().write("a.js", "").told) == is_told
