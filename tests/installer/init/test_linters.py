"""Where the proposed hooks run in a repository of several packages, and beside pre-commit."""

import json
import os
import shlex
from pathlib import Path

import pytest
from driving import git, hook
from sessions import commit

from hookseal.installer.definition.manifest import load_manifest
from hookseal.installer.plan.hooks.hook_to_check import check_from
from hookseal.runtime.process.folders import files_by_folder, fitting_files
from support import put


def init(files):
    commit(files)
    hook("init", "--force")
    return load_manifest("hook.toml").hooks


def runs_for(file, hooks):
    """The folder and the command of each run that an edit of the file would bring."""
    project = os.getcwd()
    return [
        (folder, each.command)
        for each in hooks
        if (chosen := fitting_files(check_from(each), [str(Path(file).absolute())], project))
        for folder in files_by_folder(check_from(each), chosen, project)
    ]


def programs_for(file, hooks):
    return [
        f"{folder}:{next(word for word in shlex.split(command) if '=' not in word)}"
        for folder, command in runs_for(file, hooks)
    ]


MYPY = "[tool.mypy]\n"
CRATE = '[package]\nedition = "2021"\n'
LAYOUTS = {
    "web beside python": (
        {
            "ruff.toml": "",
            "web/eslint.config.js": "",
            "web/.prettierrc": "",
            "web/tsconfig.json": "",
        },
        {"a.py": [":ruff"], "docs/a.ts": [], "web/a.ts": ["web:prettier", "web:eslint", "web:tsc"]},
    ),
    "some python packages": (
        {"pyproject.toml": "", "a/pyproject.toml": MYPY, "b/pyproject.toml": MYPY}
        | {"c/pyproject.toml": ""},
        {"a/x.py": ["a:mypy"], "b/y/x.py": ["b:mypy"], "c/x.py": [], "x.py": []},
    ),
    "a package that goes by the root's settings": (
        {"pyproject.toml": MYPY, "a/pyproject.toml": MYPY, "b/pyproject.toml": ""},
        {"a/x.py": ["a:mypy"], "b/x.py": [":mypy"], "x.py": [":mypy"]},
    ),
    "ruff reads nested settings itself": (
        {"ruff.toml": "", "a/ruff.toml": ""},
        {"a/x.py": [":ruff"]},
    ),
    "a dependency of one package": (
        {"api/requirements-dev.txt": "flake8\r\n"},
        {"api/x.py": ["api:flake8"], "x.py": []},
    ),
    "the nearest formatter": (
        {".prettierrc": "", "web/biome.json": '{"linter": {"enabled": false}}'},
        {"a.js": [":prettier"], "web/a.js": ["web:biome"]},
    ),
    "go modules": (
        {"go.mod": "", "tool/go.mod": "", "tool/.golangci.yml": "", "testdata/m/go.mod": ""},
        {
            "a.go": [":gofmt", ":go", ":go"],  # vet, and at the stop the compiler
            "tool/a.go": [":gofmt", "tool:golangci-lint"],
            "testdata/m/a.go": [],
            "vendor/a/a.go": [],
            "_examples/a.go": [":gofmt"],
        },
    ),
    "a go folder that is built only with a tag": (
        {"go.mod": "", "tools/tools.go": "//go:build tools\n"},
        {"tools/tools.go": [":gofmt"], "tools/gen/a.go": [":gofmt", ":go", ":go"]},
    ),
    "a cargo workspace": (
        {"Cargo.toml": '[workspace]\nexclude = ["b"]', "a/Cargo.toml": CRATE, "b/Cargo.toml": CRATE}
        | {".gitignore": "target\nCargo.lock\n", "tests/data/c/Cargo.toml": CRATE},
        {"a/x.rs": ["a:rustfmt", ":cargo"], "b/x.rs": ["b:rustfmt", "b:cargo"]},
    ),
    "specimens": (
        {"tsconfig.json": "", "test/fixtures/a/tsconfig.json": "", "node_modules/a/ruff.toml": ""},
        {"a.ts": [":tsc"], "test/fixtures/a/a.ts": [], "node_modules/a/a.py": []},
    ),
    "a linter's own excludes": (
        {"a/.flake8": "[flake8]\nexclude = gen,\n  ./old/*.py\n"},
        {"a/x.py": ["a:flake8"], "a/y/gen/x.py": [], "a/old/x.py": []},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_file_is_checked_once_and_in_its_package(layout):
    settings, expected = LAYOUTS[layout]
    hooks = init(dict.fromkeys(expected, "") | settings)
    assert {file: programs_for(file, hooks) for file in expected} == expected


def test_every_stop_check_has_a_scan_and_no_formatter_has():
    signs = ("mypy.ini", "pyrightconfig.json", "pylintrc", "tsconfig.json", ".prettierrc", "go.mod")
    hooks = init(
        dict.fromkeys((*signs, "tool/go.mod", "tool/.golangci.yml"), "") | {"Cargo.toml": CRATE}
    )
    scans = [each.scan for each in hooks if each.on == "stop"]
    assert [type(scan) for scan in scans] == [str] * 7
    formatters = [each for each in hooks if "fmt" in each.command or "--write" in each.command]
    assert [each.scan for each in formatters] == [False] * 3


def test_ignored_folders_and_nested_worktrees_give_no_sign(project):
    commit({"ruff.toml": "", ".gitignore": "build/\n"})
    git("worktree", "add", "-q", "trees/w")
    put(project / "trees/w/go.mod", ""), put(project / "build/go.mod", "")
    assert [each.command.split()[0] for each in init({"a.py": ""})] == ["ruff"]


def test_a_linter_of_two_packages_among_many_does_not_list_the_rest():
    files = {f"{name}/{file}": "" for name in "abcdef" for file in ("pyproject.toml", "x.py")}
    hooks = init(files | {"a/pyproject.toml": MYPY, "b/pyproject.toml": MYPY})
    assert [(each.cwd, tuple(each.exclude)) for each in hooks] == [("a", ()), ("b", ())]


def test_each_crate_is_formatted_in_its_edition():
    manifests = {
        "Cargo.toml": '[workspace.package]\nedition = "2024"',
        "a/Cargo.toml": "[package]\nedition.workspace = true",
        "b/Cargo.toml": CRATE,
        "c/Cargo.toml": "[package]",
    }
    files = ["a/x.rs", "b/x.rs", "c/x.rs"]
    hooks = [each for each in init(manifests | dict.fromkeys(files, "")) if each.on != "stop"]
    editions = [command.split()[2] for file in files for _, command in runs_for(file, hooks)]
    assert editions == ["2024", "2021", "2015"]


@pytest.mark.parametrize(
    ("more", "command"),
    [(["demos/b/other.py"], "mypy ."), (["demos/b/main.py"], "mypy app tests")],
)
def test_mypy_is_kept_from_two_modules_of_one_name(more, command):
    names = ["app/__init__.py", "app/main.py", "tests/test_a.py", "demos/a/main.py", *more]
    (only,) = init({"mypy.ini": "", **dict.fromkeys(names, "")})
    assert only.command == command


def test_a_tsconfig_that_only_refers_to_others_has_those_checked():
    references = '{"files": [], /* vite */ "references": [{"path": "./tsconfig.app.json"},]}'
    (only,) = init({"tsconfig.json": f"\ufeff{references}\r\n"})
    assert only.command.startswith("tsc -p tsconfig.app.json --noEmit")


@pytest.mark.parametrize(("rules", "event"), [("", "post_tool"), ("projectService: true", "stop")])
def test_eslint_gets_the_packages_flags_and_waits_for_the_stop_if_it_needs_types(rules, event):
    package = '{"scripts": {"lint": "eslint --fix --flag native_ts"}}'
    (only,) = init({"a/eslint.config.ts": "", "a/package.json": package, "eslint/base.ts": rules})
    assert (only.on, only.scan) == (event, "eslint --flag=native_ts .")


RUFF = "ruff check --no-fix --force-exclude {files}"
REST = "pre-commit run --files {files}"


@pytest.mark.parametrize(
    ("entries", "files", "commands"),
    [
        ([{"id": "ruff"}, {"id": "ruff-format"}], {}, [REST]),
        ([{"id": "ruff"}], {"ruff.toml": ""}, [f"env SKIP=ruff {REST}", RUFF]),
        ([{"id": "ruff", "args": ["--fix"]}], {}, [f"env SKIP=ruff {REST}", RUFF]),
        (
            [{"id": "ruff-check", "args": ["--select", "I"]}],
            {"ruff.toml": "fix = true"},
            [f"env SKIP=ruff-check {REST}", RUFF.replace("{", "--select I {")],
        ),
        (
            [{"id": "lint", "entry": "uv run ruff check"}],
            {"ruff.toml": ""},
            [f"env SKIP=lint {REST}", RUFF],
        ),
        (
            [{"id": "lint", "entry": "bash -c 'ruff check'"}],
            {"ruff.toml": ""},
            [f"env SKIP=lint {REST}", RUFF],
        ),
        ([{"id": "flake8"}], {".flake8": ""}, [REST]),  # which has the only copy
        ([{"id": "black"}], {"ruff.toml": "[format]"}, [REST, RUFF]),
        ([{"id": "black"}, {"id": "ruff-format"}], {}, [f"env SKIP=black {REST}"]),
        (
            [{"id": "mypy"}],
            {},
            [f"env SKIP=mypy {REST}", "pre-commit run mypy --files {files}"],
        ),
        (
            [{"id": "autoflake"}, {"id": "no-commit-to-branch"}, {"id": "uv-lock"}],
            {},
            [f"env SKIP=autoflake,no-commit-to-branch,uv-lock {REST}"],
        ),
        ([{"id": "tests", "pass_filenames": False}], {}, [f"env SKIP=tests {REST}"]),
        ([{"id": "ruff", "stages": ["manual"]}], {"ruff.toml": ""}, [REST, RUFF]),
    ],
)
def test_beside_pre_commit_nothing_runs_twice_and_nothing_deletes_code(entries, files, commands):
    config = json.dumps({"repos": [{"repo": "x", "hooks": [*entries, {"id": "codespell"}]}]})
    assert [each.command for each in init({".pre-commit-config.yaml": config, **files})] == commands


def test_pre_commit_is_left_out_when_nothing_is_left_for_it():
    config = "x: &x {exclude: ^gen/}\nrepos: [{hooks: [{id: ruff, args: [--fix], <<: *x}]}]"
    (only,) = init({".pre-commit-config.yaml": config})
    assert (only.command, tuple(only.exclude)) == (RUFF, ("/gen/",))
