import json
import os
import shlex
import shutil
import subprocess
import tomllib

import pytest
from driving import cli_runner, git, hook
from needs import symlink
from shells import in_sh
from stand_ins import python_program

from hookseal.adapters.disk import Disk
from hookseal.formats.errors import HooksealError
from hookseal.installer.cli.commands.init import init
from hookseal.installer.definition.manifest import load_manifest
from hookseal.installer.init import examine
from hookseal.installer.init.project import Project
from hookseal.installer.init.regex_patterns import patterns_for
from hookseal.runtime.findings.reading import read_output
from support import OUTER_ENV, put, tree

EVERYTHING = {
    "pyproject.toml": "[tool.ruff.format]\n[tool.mypy]\nexclude = ['^gen/']\n",
    "eslint.config.js": "",
    "biome.json": "{}",
    ".prettierrc": "",
    ".shellcheckrc": "",
    ".pre-commit-config.yaml": "repos: [{repo: x, hooks: [{id: codespell}]}]\n",
}


def fill(project, files):
    for name, content in files.items():
        put(project / name, content)


def proposed(project, files):
    fill(project, files)
    return examine(Project(Disk(str(project), os.environ))).proposals


def run(*arguments):
    return cli_runner().invoke(init, arguments, catch_exceptions=False)


def verbs(proposals):
    return [each.command.split(" -")[0].removesuffix(" {files}") for each in proposals]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"ruff.toml": ""}, ["ruff check"]),
        ({".ruff.toml": "[format]"}, ["ruff format", "ruff check"]),
        ({"pyproject.toml": "\ufeff[tool.ruff.lint]\r\n"}, ["ruff check"]),
        (
            {"pyproject.toml": "[dependency-groups]\nd = ['ruff>=1', 'mypy-extensions']"},
            ["ruff check"],
        ),
        ({"requirements-dev.txt": "# ruff\nmypy==1.0\n"}, ["mypy ."]),
        ({"Makefile": "lint:\n\truff format . # not mypy\n"}, ["ruff format", "ruff check"]),
        ({"setup.cfg": "[mypy]\nstrict = True\n"}, ["mypy ."]),
        ({"mypy.ini": "[mypy]\nfiles = src\n"}, ["mypy"]),
        (
            {"mypy.ini": "[mypy]\n"}
            | {f"p/{m}/{f}": "" for m in "ab" for f in ("pyproject.toml", f"src/{m}.py", "t/t.py")},
            ["mypy p/a/src p/b/src p/a/t"],
        ),
        ({"setup.cfg": "[flake8]\n", "Makefile": "clean:\n\trm -r .mypy_cache\n"}, ["flake8"]),
        ({"pyproject.toml": "[tool.black]\n[tool.pylint.main]\n"}, ["black", "pylint"]),
        (
            {"tox.ini": "[isort]\nprofile = black\n", "Makefile": "a:\n\tisort --profile black ."},
            [],
        ),
        ({"pyrightconfig.json": "// strict\n{}"}, ["pyright"]),
        ({"Makefile": "a:\n\tmypy --strict app gone", "app/a.py": ""}, ["mypy app"]),
        ({".oxlintrc.json": "{}", "tsconfig.json": ""}, ["oxlint", "tsc"]),
        ({"go.mod": ""}, ["gofmt", "go vet {dirs}", "go list"]),
        ({"go.mod": "", ".golangci.yml": ""}, ["gofmt", "golangci-lint run"]),
        (
            {"go.mod": "", ".golangci.yml": "linters: {default: none, enable: [unused]}"},
            ["gofmt", "go vet {dirs}", "golangci-lint run"],
        ),
        ({"Cargo.toml": "[package]"}, ["rustfmt", "cargo clippy"]),
        ({"pyproject.toml": "[tool.black]\n[tool.ruff]\n"}, ["black", "ruff check"]),
        ({"ruff.toml": "[format]", "requirements.txt": "black"}, ["ruff format", "ruff check"]),
        ({"eslint.config.mjs": ""}, ["eslint"]),
        ({"package.json": '{"eslintConfig": {}, "prettier": {}}'}, ["prettier", "eslint"]),
        (
            {"package.json": '{"devDependencies": {"@biomejs/biome": "2"}}'},
            ["biome format", "biome lint"],
        ),
        ({"biome.jsonc": '// no\n{"formatter": {"enabled": false},}'}, ["biome lint"]),
        ({"biome.json": "{}", ".prettierrc.yaml": ""}, ["prettier", "biome lint"]),
        ({".github/workflows/ci.yml": "- run: shellcheck *.sh"}, ["shellcheck"]),
    ],
)
def test_each_linter_is_found_by_its_signs(files, expected, project):
    assert verbs(proposed(project, files)) == expected


def test_what_is_written_loads_with_formatters_first_and_unscanned(project):
    fill(project, {**EVERYTHING, ".claude/settings.json": "{}"})
    assert "hook install" in run().output
    data = tomllib.loads((project / "hook.toml").read_text())
    assert (data["name"], data["agents"], data["scope"]) == ("lint", ["claude"], "project")
    assert [(hook["command"].split()[0], hook["scan"] is False) for hook in data["hook"]] == [
        *((name, True) for name in ("ruff", "prettier", "pre-commit")),
        *((name, False) for name in ("ruff", "biome", "eslint", "shellcheck", "mypy")),
    ]
    assert [hook["command"] for hook in data["hook"] if hook.get("on") == "stop"] == ["mypy ."]
    assert len(load_manifest(str(project / "hook.toml")).hooks) == 8


def test_from_a_subfolder_it_writes_at_the_root(project, monkeypatch):
    fill(project, {".git/HEAD": "", "ruff.toml": "", "src/a.py": ""})
    monkeypatch.chdir(project / "src")
    run()
    assert load_manifest(str(project / "hook.toml")).name == "lint"


@pytest.mark.parametrize(
    ("files", "agents", "said"),
    [
        (["project/.cursor/mcp.json", "home/.codex/a"], ["cursor"], "this project shows signs of"),
        (["home/.codex/a", "bin/gemini"], ["codex", "gemini"], "found on this machine"),
        ([], ["claude"], "No agent was found"),
    ],
)
def test_it_always_lists_agents_and_says_how_it_chose(scratch, monkeypatch, files, agents, said):
    monkeypatch.setenv("PATH", str(scratch / "bin"))
    for name in ("project/ruff.toml", *files):
        python_program(scratch / name, "")
    dry = run("--dry-run")
    assert said in dry.stderr
    assert tomllib.loads(dry.stdout)["agents"] == agents
    assert said in run().stdout
    assert list(load_manifest("hook.toml").agents) == agents


def test_a_dry_run_prints_the_file_and_writes_nothing(project, home):
    fill(project, EVERYTHING)
    before = tree(project)
    printed = run("--dry-run").stdout
    assert (tree(project), list(home.iterdir())) == (before, [])
    run()
    assert (project / "hook.toml").read_text() == printed


def test_an_existing_file_is_replaced_only_by_force(project):
    fill(project, {"ruff.toml": "", "hook.toml": "# mine\n["})
    with pytest.raises(HooksealError, match="not valid TOML"):
        run()
    assert (project / "hook.toml").read_text() == "# mine\n["
    run("--force")
    assert "ruff check" in (project / "hook.toml").read_text()


def test_a_link_out_of_the_project_is_not_written_through(project, home):
    put(project / "ruff.toml", "")
    symlink(project / "hook.toml", put(home / "theirs", "kept"))
    with pytest.raises(HooksealError, match="out of the project"):
        run("--force")
    assert (home / "theirs").read_text() == "kept"


def test_with_no_linter_the_hint_holds_a_manifest_that_loads(project):
    with pytest.raises(HooksealError, match="found no settings") as raised:
        run()
    assert tree(project) == {}
    path = put(project / "hook.toml", raised.value.hint.partition("\n")[2])
    assert len(load_manifest(str(path)).hooks) == 1


@pytest.mark.parametrize("content", ["[{", b"\xff\xfe\0", "[" * 5000], ids=range(3))
def test_broken_settings_are_named_and_passed_over(content, project):
    fill(project, dict.fromkeys(["pyproject.toml", "package.json", "setup.cfg"], content))
    put(project / ".shellcheckrc", "")
    result = run()
    assert "pyproject.toml does not parse" in result.stderr
    assert "package.json does not parse" in result.stderr
    assert "hook.toml: shellcheck," in result.stdout


def test_settings_of_the_wrong_type_are_passed_over(project):
    files = {"pyproject.toml": "tool = 3", "package.json": '{"scripts": [], "dependencies": 1}'}
    assert proposed(project, files) == []


@pytest.mark.parametrize(
    "content",
    [
        "",
        "\ufeff\r\n",
        "[{",
        b"\xff\xfe\0",
        "[1]",
        '{"references": [1, {}], "repos": [{"hooks": [1]}]}',
    ],
    ids=range(6),
)
def test_whatever_the_settings_hold_what_is_written_installs(content, project):
    names = ["tsconfig.json", "Cargo.toml", "go.mod", ".golangci.yml", ".flake8", ".oxlintrc.json"]
    names += ["pyrightconfig.json", "package.json", "biome.json", ".pre-commit-config.yaml", "a.ts"]
    fill(project, {f"{folder}{name}": content for name in names for folder in ("", "a [b]/")})
    assert len(run().output.splitlines()) < 10
    assert "settings.json" in hook("install").stdout


def test_a_program_is_looked_for_in_each_package(project):
    for name in ("web", "api"):
        fill(project, {f"{name}/.oxlintrc.json": "{}", f"{name}/a.ts": ""})
    python_program(project / "web/node_modules/.bin/oxlint", "")
    assert "or PATH: oxlint (in api)\nNext: install what is missing" in run().output


def test_a_missing_program_is_named_and_one_that_is_there_is_not_run(project):
    fill(project, {"biome.json": "{}", ".prettierrc": ""})
    put(project / "node_modules/.bin/biome", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    output = run().output
    assert "or PATH: prettier\n" in output
    assert not (project / "ran").exists()


@pytest.mark.parametrize(
    "regex",
    [
        "^gen/",
        "gen",
        "/gen/",
        "(^|/)gen/",
        "^(gen|src/gen)/.*",
        r"_pb2\.py$",
        r"^setup.py$|^src/[^/]*\.py$",
        "(?x)(\n  ^setup\\.py$  # why\n  | ^regen/\n)",
    ],
)
def test_mypys_excludes_carry_over_exactly(regex, project):
    modules = pytest.importorskip("mypy.modulefinder")
    cache = pytest.importorskip("mypy.fscache").FileSystemCache()
    names = ["setup.py", "gen/a.py", "regen/a.py", "src/gen/a.py", "src/general.py", "a/b_pb2.py"]
    fill(project, dict.fromkeys([*names, "a/setup.py"], ""))
    put(project / ".gitignore", "\n".join(patterns_for([regex])))
    git("init")
    listing = ["git", "ls-files", "--others", "--ignored", "--exclude-standard"]
    assert set(subprocess.check_output(listing, text=True).split()) == {
        name
        for name in [*names, "a/setup.py"]
        if modules.matches_exclude(name, [regex], cache, False)
    }


@pytest.mark.parametrize(
    ("settings", "command"),
    [
        ("exclude = 3", "mypy ."),
        (r"exclude = 'test_.*\.py'", "mypy ."),
        ("exclude = '^(?!src)'", "mypy ."),
        ("exclude = '^gen$'", "mypy ."),
        ("exclude = '(gen/)?a'", "mypy ."),
        ("exclude = '('", "mypy ."),
        ("exclude_gitignore = true", "mypy ."),
        ("packages = ['app']", "mypy"),
    ],
)
def test_mypy_picks_its_own_files(settings, command, project):
    (proposal,) = proposed(project, {"pyproject.toml": f"[tool.mypy]\n{settings}"})
    assert (proposal.command, proposal.scan) == (command, command)


JAVASCRIPT = "debugger\n"
RULES = 'export default [{ignores: ["gen/"]}, {rules: {"no-debugger": "error"}}];\n'
REAL = {
    "ruff": ("py", "import  os\n", {"ruff.toml": 'exclude = ["gen"]\n[format]\n'}),
    "black": (
        "py",
        "import  os\n",
        {"pyproject.toml": "[tool.black]\nexclude = '''\n/gen/ # why\n'''"},
    ),
    "eslint": ("js", JAVASCRIPT, {"eslint.config.mjs": RULES}),
    "prettier": ("js", JAVASCRIPT, {".prettierrc": "{}", ".prettierignore": "gen/\n"}),
    "biome": (
        "js",
        JAVASCRIPT,
        {"biome.json": json.dumps({"files": {"includes": ["**", "!gen"]}})},
    ),
    "pre-commit": (
        "txt",
        "TODO\n",
        {
            ".pre-commit-config.yaml": "exclude: ^gen/\nrepos:\n- repo: local\n  hooks:\n"
            "  - {id: todo, name: todo, entry: TODO, language: pygrep}\n"
        },
    ),
}


@pytest.fixture
def shell(monkeypatch):
    """Runs a command, where a linter that is not installed skips the test."""
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], OUTER_ENV["PATH"]]))

    def shell(linter, command, file=""):
        if not shutil.which(linter):
            pytest.skip(f"{linter} is not installed")
        command = command.replace("{files}", shlex.quote(file))
        done = subprocess.run(in_sh(command), capture_output=True, encoding="utf-8")
        reading = read_output(done.stdout, done.stderr, os.getcwd())
        return done.returncode, {finding.file for finding in reading.findings}

    return shell


@pytest.mark.parametrize("linter", REAL)
def test_the_real_program_respects_its_excludes_when_handed_a_file(linter, project, shell):
    suffix, faulty, settings = REAL[linter]
    ours, excluded = f"my src/a.{suffix}", f"gen/a.{suffix}"
    git("init")
    proposals = proposed(project, {**settings, ours: faulty, excluded: faulty})
    assert {proposal.linter for proposal in proposals} == {linter}
    for proposal in proposals:
        assert shell(linter, proposal.command, excluded) == (0, set())
        assert (project / excluded).read_text() == faulty
        answer = shell(linter, proposal.command, ours)
        if proposal.scan:
            assert answer == shell(linter, proposal.scan) == (1, {ours})
        else:
            assert (project / ours).read_text() != faulty or answer == (1, {ours})


def test_ruff_keeps_an_import_that_is_not_used_yet_though_its_settings_say_fix(project, shell):
    (proposal,) = proposed(project, {"ruff.toml": "fix = true\n", "a.py": "import os\n"})
    assert shell("ruff", proposal.command, "a.py") == shell("ruff", proposal.scan) == (1, {"a.py"})
    assert (project / "a.py").read_text() == "import os\n"


@pytest.mark.parametrize("in_git", [True, False])
def test_the_shellcheck_scan_covers_the_projects_own_scripts(in_git, project, shell):
    if in_git:
        git("init")
    (proposal,) = proposed(project, {".shellcheckrc": "", ".gitignore": "node_modules/\n"})
    assert shell("shellcheck", proposal.scan) == (0, set())
    fill(project, dict.fromkeys(["my bin/é.sh", "node_modules/a.sh"], "#!/bin/sh\nrm $1\n"))
    assert shell("shellcheck", proposal.scan)[1] == {"my bin/é.sh"}
