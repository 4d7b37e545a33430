"""From `hook init` to what the model hears, in small projects and with their real linters.

`make test-linters` installs those. Without one, its tests are skipped.
"""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from driving import git, hook
from sessions import Heard, Session, commit

from support import OUTER_ENV, put


class Shape(NamedTuple):
    programs: str
    files: dict[str, str]
    edited: str
    remark: str
    error: str
    told: tuple[str, ...]  # each once


PYTHON = {"api/app/__init__.py": "", "api/app/a.py": "LIMIT = 1\n"}
GO = {
    "svc/go.mod": "module example.com/svc\n\ngo 1.20\n",
    "svc/calc/a.go": "package calc\n\n// Limit is a limit.\nconst Limit = base\n",
    "svc/calc/b.go": "package calc\n\nconst base = 1\n",
}
GO_ERROR = "\n// Same is odd.\nfunc Same(a int) int {\n\ta = a\n\treturn a\n}\n"
RUST = {
    "Cargo.toml": '[workspace]\nmembers = ["core"]\nresolver = "2"\npackage.edition = "2021"\n',
    "core/Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition.workspace = true\n',
    "core/src/lib.rs": "pub mod untidy;\n\npub async fn run() {}\n",
    "core/src/untidy.rs": "pub fn  one()->u8{1}\n",
}
RUST_ERROR = "\npub fn none(all: &[u8]) -> bool {\n    all.len() == 0\n}\n"
WORKSPACE = {
    "package.json": '{"private": true}',
    "pnpm-workspace.yaml": "packages: [packages/*]\n",
    ".oxlintrc.json": '{"ignorePatterns": ["gen/"]}',
    "packages/ui/package.json": '{"name": "ui"}',
    "packages/ui/tsconfig.json": '{"compilerOptions": {"composite": true, /* a */ "lib": ["es5"]}}',
    "packages/ui/src/a.ts": "export const limit = 1;\n",
}
TYPESCRIPT = ("packages/ui/src/a.ts", "// A remark.\n", 'export const n: number = "";\ndebugger;\n')
SHAPES = {
    "ruff and mypy": Shape(
        "ruff mypy",
        {**PYTHON, "api/pyproject.toml": "[tool.ruff.format]\n[tool.mypy]\n"},
        "api/app/a.py",
        "# A remark.\n",
        'NAME: int = ""\nprint(f"")\n',
        ("F541", "Incompatible types"),
    ),
    "black, flake8, pylint and pyright": Shape(
        "black flake8 pylint pyright",
        PYTHON
        | {"api/pyproject.toml": "[tool.black]\n[tool.pylint.main]\n[tool.pyright]\n"}
        | {"api/.flake8": "[flake8]\n"},
        "api/app/a.py",
        "# A remark.\n",
        "print(missing)\n",
        ("F821", "Undefined variable", "is not defined"),
    ),
    "pnpm workspace": Shape(
        "oxlint tsc",
        {**WORKSPACE, ".gitignore": "node_modules/\n"},
        *TYPESCRIPT,
        ("no-debugger", "TS2322"),
    ),
    "typescript with nothing ignored": Shape("oxlint tsc", WORKSPACE, *TYPESCRIPT, ("TS2322",)),
    "go module": Shape(
        "go gofmt", GO, "svc/calc/a.go", "\n// A remark.\n", GO_ERROR, ("self-assignment",)
    ),
    "golangci-lint": Shape(
        "go gofmt golangci-lint",
        {**GO, ".golangci.yml": 'version: "2"\nlinters: {default: none, enable: [govet]}\n'},
        "svc/calc/a.go",
        "\n// A remark.\n",
        GO_ERROR,
        ("self-assignment",),
    ),
    "cargo workspace": Shape(
        "cargo-clippy rustfmt",
        {**RUST, ".gitignore": "target/\nCargo.lock\n"},
        "core/src/lib.rs",
        "// A remark.\n",
        RUST_ERROR,
        ("is_empty` is clearer",),
    ),
    "rust with nothing ignored": Shape(
        "cargo-clippy rustfmt",
        RUST,
        "core/src/lib.rs",
        "// A remark.\n",
        RUST_ERROR,
        ("is clearer",),
    ),
}


@pytest.fixture
def set_up(monkeypatch):
    """Commits a project's files, and follows the steps that `hook init` prints."""
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], OUTER_ENV["PATH"]]))
    monkeypatch.setenv("GOTOOLCHAIN", "local")
    monkeypatch.setenv("CGO_ENABLED", "0")
    # rustup's programs only stand in for those that it keeps in the real home.
    rustup = OUTER_ENV.get("RUSTUP_HOME", os.path.join(OUTER_ENV.get("HOME", ""), ".rustup"))
    monkeypatch.setenv("RUSTUP_HOME", rustup)

    def set_up(programs, files):
        if missing := [name for name in programs.split() if not shutil.which(name)]:
            pytest.skip(f"not installed: {', '.join(missing)}")
        commit({**files, "CLAUDE.md": ""})
        assert "not found" not in hook("init").output
        hook("install")
        assert "note:" not in hook("baseline").output
        commit({"CLAUDE.md": Path("CLAUDE.md").read_text()})
        git("add", "hook.toml", ".claude", ".hookseal"), git("commit", "-qm", "Hooks")

    return set_up


def turn(project, name, file, addition):
    """All that is said when a session appends to a file and stops."""
    session = Session(session=name)
    session.env = {**os.environ, "CLAUDE_PROJECT_DIR": str(project)}
    heard = Heard(session.write(file, Path(file).read_text() + addition) + session.stop())
    assert git("status", "--short") == f" M {file}\n"
    return heard


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.slow_cases(keep=1)
def test_only_a_planted_error_is_told_here_and_in_a_worktree(shape, set_up, project, monkeypatch):
    set_up(shape.programs, shape.files)
    hook("check")
    for place in (".", ".claude/worktrees/w"):
        if place != ".":
            git("worktree", "add", "-q", place)
        monkeypatch.chdir(project / place)
        assert not turn(project, f"harmless in {place}", shape.edited, shape.remark)
        heard = turn(project, f"planted in {place}", shape.edited, shape.error)
        assert {file for answer in heard for file, _ in Heard([answer]).findings} == {shape.edited}
        assert all(text in heard.told for text in shape.told)
        assert all(Heard([each]).told.count(text) <= 1 for each in heard for text in shape.told)
        assert not heard.notice


def test_rustfmt_formats_the_edited_file_and_not_its_modules(set_up, project):
    set_up("cargo-clippy rustfmt", RUST)
    assert "changed core/src/lib.rs" in turn(project, "a", "core/src/lib.rs", "pub fn  a(){}").told
    assert (project / "core/src/lib.rs").read_text().endswith("pub fn a() {}\n")


def test_a_file_that_oxlint_ignores_is_no_failure(set_up, project):
    set_up("oxlint tsc", {**WORKSPACE, "gen/a.js": ""})
    assert not turn(project, "a", "gen/a.js", "debugger;\n")


def test_a_worktree_without_its_packages_gets_a_notice_and_no_false_finding(
    set_up, project, monkeypatch
):
    file = "packages/ui/src/a.ts"
    put(project / "packages/ui/node_modules/dep/index.d.ts", "export const one: number;\n")
    files = {**WORKSPACE, ".gitignore": "node_modules/\n", file: 'export { one } from "dep";\n'}
    set_up("oxlint tsc", files)
    git("worktree", "add", "-q", ".claude/worktrees/w")
    monkeypatch.chdir(project / ".claude/worktrees/w")
    heard = turn(project, "a", file, "// A remark.\n")
    assert not heard.told
    assert "until this worktree has its packages installed (dep)" in heard.notice
