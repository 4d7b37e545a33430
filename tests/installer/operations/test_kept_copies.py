"""What is removed or overwritten without an intact seal is kept, and what is needed stays."""

import json
import re
import stat
import tomllib
from pathlib import Path

import pytest
from driving import LINT, edit, git, hook, manifest, states
from sessions import Session, commit

from hookseal.installer import Block, Hook, Item, Tool, install, place, retract
from support import put, tree

FENCE = "Use:\n\n```python\nif a:\n    b()\nc()\n```\n"
TOKEN = "sk-0123456789abcdef"
FIXTURES = Path(__file__).parents[2] / "compatibility/fixtures"
FROZEN = json.loads((FIXTURES / "installs-2.json").read_bytes())["special"]


def copies_named_in(report):
    return [Path(path) for path in re.findall(r"is kept in (.*)", report)]


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_force_keeps_the_edited_file_privately(home, command):
    hook("install", "--agent", "claude", *LINT)
    edit(home / ".claude/rules/lint.md", "Leave that", "My words. Leave that")
    edited = (home / ".claude/rules/lint.md").read_bytes()
    assert not copies_named_in(hook(command, *LINT, "--force", "--dry-run").output)

    [copy] = copies_named_in(hook(command, *LINT, "--force").stdout)

    assert copy.read_bytes() == edited and copy.is_relative_to(home / ".local/state")
    if copy.drive == "":
        assert stat.S_IMODE(copy.stat().st_mode) == 0o600


def test_without_a_copy_nothing_is_overwritten(home, project):
    ours = [Block("notes.txt", "ours")]
    place("tool", ours), edit(project / "notes.txt", "ours", "mine")
    put(home / ".local/state/hookseal/kept", "in the way")
    assert "a copy cannot be kept" in retract("tool", ours, force=True).changes[0].error.cause
    assert "mine" in (project / "notes.txt").read_text()


def test_init_and_baseline_keep_what_a_person_wrote(project):
    put(project / "ruff.toml", ""), put(project / "a.py", "import a\n"), manifest("# mine\n")
    [copy] = copies_named_in(hook("init", "--force").stdout)
    assert "# mine" in copy.read_text()

    hook("baseline"), put(project / "a.py", "import b\n")
    assert not copies_named_in(hook("baseline").stdout)
    edit(project / ".hookseal/lint/baseline.json", '"version"', '"why": "mine", "version"')
    [copy] = copies_named_in(hook("baseline").stdout)
    assert "mine" in copy.read_text()


@pytest.mark.parametrize(
    ("name", "text", "more", "is_taken"),
    [
        ("old.js", "// the demoPlugin", {}, True),
        ("demo-old.js", "", {}, True),
        ("old.js", "// a demonstration", {}, False),
        ("old.js", "// made by v1", {"contains": "by v1"}, True),
        ("old.js", "// my demo", {"contains": "by v1"}, False),
    ],
)
def test_replaces_takes_a_file_only_if_it_looks_like_the_tools(home, name, text, more, is_taken):
    old = put(home / ".claude/hooks" / name, f"{text}\n")
    replaces = [{"file": f"{{own}}/hooks/{name}", **more}]
    report = install(Tool("demo", [Hook("true")], replaces=replaces), ["claude"])
    assert old.exists() != is_taken
    copies = copies_named_in("\n".join(report.notes))
    assert [copy.read_text() for copy in copies] == [f"{text}\n"] * is_taken


@pytest.mark.parametrize("flags", [["--project"], ["--local"], []])
def test_a_projects_manifest_takes_nothing_from_the_home(home, flags):
    put(home / ".claude/agents/mine.md", "my demo subagent\n")
    put(home / ".claude/CLAUDE.md", "<!-- S -->\nmine\n<!-- E -->\n")
    block = '{file = "{own}/CLAUDE.md", block = ["<!-- S -->", "<!-- E -->"]}'
    replaces = f'replaces = [{{file = "{{own}}/agents/mine.md"}}, {block}]'
    manifest(f"{replaces}\n[[hook]]\ncommand = 'true'", "demo")
    before = tree(home)
    assert "not this project's" in hook("install", "--agent", "claude", *flags).stdout
    assert tree(home) == before


def test_the_doctor_takes_nothing_over(project):
    manifest('replaces = [{mcp = "graph"}]\n[[hook]]\ncommand = "true"', "graph")
    hook("install", "--agent", "claude")
    (project / ".claude/rules/graph.md").unlink()
    server = json.dumps({"mcpServers": {"graph": {"command": "mine", "env": {"TOKEN": TOKEN}}}})
    put(project / ".mcp.json", server)

    said = hook("doctor", "--fix", code=1).stdout

    assert (project / ".claude/rules/graph.md").exists()
    assert (project / ".mcp.json").read_text() == server
    assert "`hook install --agent claude --project` updates" in said


@pytest.mark.parametrize(
    ("below", "is_ours"),
    [("ruff", False), ("demo-plugins", False), ("demo>=2", True), ("demo[all]", True)],
)
def test_a_comment_owns_the_dependency_below_it_only_if_that_is_ours(project, below, is_ours):
    file = put(project / "pyproject.toml", 'dev = [\n    "pytest",\n]\n')
    ours = [Item(file, ("dev",), "demo")]
    place("demo", ours), edit(file, '"demo"', f'"{below}"')

    assert place("demo", ours).changes[0].modified == is_ours
    assert place("demo", ours, force=True).ok

    left = ["pytest", "demo"] if is_ours else ["pytest", below, "demo"]
    assert tomllib.loads(file.read_text())["dev"] == left
    assert file.read_text().count("hookseal:") == 1


@pytest.mark.parametrize(
    ("below", "is_ours"),
    [
        ("# - run: make demo\n  - run: make deploy", False),
        ("- run: make deploy", False),
        ("- run: make demo -j2", True),
        ("- run: make demo\n    shell: bash", True),
    ],
)
def test_and_so_for_a_step(project, below, is_ours):
    file = put(project / "ci.yml", "steps:\n  - run: make test\n")
    ours = [Item(file, ("steps",), {"run": "make demo"})]
    place("demo", ours), edit(file, "- run: make demo", below)
    assert retract("demo", ours, force=True).ok
    assert file.read_text() == "steps:\n  - run: make test\n" + f"  {below}\n" * (not is_ours)


def scripted_guard(version):
    extras = [
        (f".demo/{version}.sh", f'. "$(dirname "$0")/lib-{version}.sh"'),
        (f".demo/lib-{version}.sh", 'echo \'{"verdict": "deny", "reason": "NO"}\''),
        (f".demo/unused-{version}.sh", ":"),
    ]
    tables = "".join(
        f"[[extra]]\nfile = '{file}'\ntext = {json.dumps(text)}\n" for file, text in extras
    )
    manifest(f"{tables}[[hook]]\non = 'pre_tool'\ncommand = 'sh {{project}}/.demo/{version}.sh'")


@pytest.mark.needs("sh")
@pytest.mark.parametrize("command", [["install", "--agent", "claude"], ["uninstall"]])
def test_the_scripts_of_an_edited_hook_stay_until_it_is_replaced(project, command):
    scripted_guard("v1"), hook("install", "--agent", "claude")
    edit(project / ".claude/settings.json", "--scope project", "--scope local")
    scripted_guard("v2")

    assert "stays for as long as" in hook(*command, code=1).stdout

    assert "NO" in Session().fire("pre_tool").text
    assert sorted(path.name for path in project.glob(".demo/*v1.sh")) == ["lib-v1.sh", "v1.sh"]
    hook(*command, "--force")
    assert not list(project.glob(".demo/*v1.sh"))


@pytest.mark.parametrize(("old", "new"), [("    b()", "b()"), ("\nc()", "\n    c()")])
@pytest.mark.parametrize(
    ("agent", "file"), [("claude", ".claude/rules/lint.md"), ("codex", "AGENTS.md")]
)
def test_indentation_in_a_code_fence_is_an_edit(project, agent, file, old, new):
    put(project / "r.md", FENCE), manifest(f"rules = 'r.md'\nagents = ['{agent}']")
    hook("install"), edit(project / file, old, new)
    edited = (project / file).read_text()
    edit(project / "r.md", "Use", "Do")
    hook("install", code=1)
    assert (project / file).read_text() == edited


def test_a_seal_with_the_earlier_hash_is_intact_and_its_renewal_loses_nothing(scratch, project):
    case = FROZEN["fenced rules"]
    for name, text in (case["before"] | case["installed"]).items():
        put(scratch / name, text)
    assert set(states("--name", "lint").values()) == {"outdated"}
    edit(project / "AGENTS.md", "    c()", "c()")

    copies = copies_named_in(hook("install").stdout)

    assert set(states().values()) == {"installed"}
    assert any("\nc()" in copy.read_text() for copy in copies)


@pytest.mark.parametrize(
    ("agent", "file", "text"),
    [
        (
            "claude",
            ".claude/settings.json",
            '{\n  "env": {\n    "A": 1,\n    "B": 2,\n    "C": 3,\n    "DB": "SECRET"\n  }\n}',
        ),
        ("claude", ".claude/settings.json", '{"apiKey": "SECRET", "theme": "dark"}'),
        ("kimi", ".kimi-code/config.toml", "[provider.headers]\nX-Id = 'SECRET'\n"),
        ("hermes", ".hermes/config.yaml", "password: |\n  SECRET\n"),
        ("hermes", ".hermes/config.yaml", "args: [--token, SECRET]\n"),
        ("codex", ".codex/AGENTS.md", "Run it with\nexport GH_TOKEN=SECRET\n"),
    ],
)
def test_a_diff_shows_no_secret_of_someone_elses(home, agent, file, text):
    put(home / file, text.replace("SECRET", TOKEN))
    flags = ["--agent", agent, "-g", *LINT]
    for arguments in (["install", "--dry-run"], ["install", "--json"], ["uninstall", "--json"]):
        said = hook(*arguments, *flags).output
        assert TOKEN not in said and "***" in said


def test_the_diff_shows_what_we_write_ourselves(home):
    put(home / ".claude.json", json.dumps({"mcpServers": {"a": {"env": {"LEVEL": "mine"}}}}))
    tool = Tool("secret-lint", mcp={"command": "serve", "env": {"LEVEL": "debug"}})
    diff = install(tool, ["claude"], dry_run=True).diff
    assert "debug" in diff and "secret-lint:mcp:" in diff and "mine" not in diff


def test_a_local_install_is_ignored_by_git_until_it_is_removed(project, scratch, monkeypatch):
    commit({"README": ""}), git("worktree", "add", scratch / "other")
    exclude = (project / ".git/info/exclude").read_bytes()
    for folder in (scratch / "other", project):
        monkeypatch.chdir(folder)
        hook("install", "--agent", "claude", "--local", *LINT)
        assert git("status", "--porcelain") == ""

    hook("uninstall")
    monkeypatch.chdir(scratch / "other")
    assert git("status", "--porcelain") == ""
    hook("uninstall")
    assert (project / ".git/info/exclude").read_bytes() == exclude
