"""Reading hook.toml, and refusing a wrong one at its line."""

import os

import pytest
from driving import hook, rows
from needs import symlink

from hookseal.installer import Hook, HooksealError, Tool, load_manifest
from hookseal.installer.definition.manifest import check_named_files, parse_manifest
from support import put

WHOLE = """\
name = "lint"  # é
agents = ["claude", "cursor"]
scope = "project"
mcp = { command = "server", args = ["-x"] }
replaces = ["old.sh"]

[[hook]]
command = '''
ruff check
  {files}'''
files = "*.py"

[[hook]]
on = "pre_tool"
tools = ["shell"]
handler = "pkg.mod:check"
agents = ["claude"]
on_error = "deny"
timeout = 2.5
"""
EXPECTED = Tool(
    "lint",
    [
        Hook("ruff check\n  {files}", files=["*.py"]),
        Hook(
            handler="pkg.mod:check",
            on="pre_tool",
            tools=["shell"],
            agents=["claude"],
            on_error="deny",
            timeout=2.5,
        ),
    ],
    agents=["claude", "cursor"],
    scope="project",
    mcp={"command": "server", "args": ["-x"]},
    replaces=["old.sh"],
)


@pytest.mark.parametrize(
    "text", [WHOLE, "\ufeff" + WHOLE.replace("\n", "\r\n"), WHOLE.replace(" = ", "\t=\t").rstrip()]
)
def test_a_manifest_reads_the_same_however_it_was_saved(project, text):
    assert load_manifest(put(project / "hook.toml", text)) == EXPECTED


def test_its_agents_and_scope_are_the_defaults_and_it_can_come_from_stdin(project):
    hook("install", "--manifest", "-", stdin=WHOLE)
    assert {(row["agent"], row["scope"]) for row in rows()} == {
        ("claude", "project"),
        ("cursor", "project"),
    }
    assert "preToolUse" not in (project / ".cursor" / "hooks.json").read_text()


def test_its_paths_start_at_its_own_folder(project):
    put(project / "tools" / "rules", "Be kind.")
    put(project / "tools" / "lint.toml", 'name = "lint"\nrules = "rules"')
    hook("install", "--manifest", "tools/lint.toml", "--agent", "agents-md")
    assert "Be kind." in (project / "AGENTS.md").read_text()


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("agnets = []", 2, "did you mean `agents`?"),
        ("[[hooks]]", 2, "did you mean `hook`?"),
        ("[hook]\ncommand = 'x'", 2, "two brackets"),
        ("command = 'x'", 2, "belongs in a [[hook]] table"),
        ("scope = 'global'", 2, "use one of: user, project, local"),
        ("agents = ['claud']", 2, "did you mean `claude`?"),
        ("rules = 5", 2, "`rules` cannot be 5"),
        ("mcp = { comand = 'x' }", 2, "did you mean `command`?"),
        ("mcp = 'yes'", 2, "`mcp` cannot be"),
        ("quality_gate = 1", 2, "write true or false"),
        ("rules = true", 2, "false for no rules"),
        ("_manifest = 'x'", 2, "unknown key"),
        ("agents = ['claude']\nscope = '`agents`'\nmcp = true", 3, "`scope` cannot be"),
        ("scope = 'user'\nagents = ['scope']", 3, "unknown agent"),
        ("[[hook]]\nagents = ['claude']\ncommand = 'agent \"'", 4, "does not parse"),
        ("[[hook]]\ncommand = 'x'\nscan = 'x \"'", 4, "does not parse"),
        ("[[hook]]\ncommand = 'x'\nagents = ['command']", 4, "unknown agent"),
        ("[[hook]]\nfiles = 'a'\ncommand = 'python -c \"f({files})\"'", 4, "inside the script"),
        ("[[hook]]\ncommand = 'x'\nfiles = 'a'\nexclude = '`files`{a,b}'", 5, "braces"),
        ("x = ", 2, "not valid TOML"),
        ("[[hook]]\nfiles = []", 2, "either `command` or `handler`"),
        ("[[hook]]\ncommand = 'x'\n[[hook]]\ncomand = 'y'", 5, "did you mean `command`?"),
        ("[[hook]]\ncommand = 'x'\nscope = 'user'", 4, "belongs at the top"),
        ("[[hook]]\ncommand = ['x']", 3, "`command` cannot be"),
        ("[[hook]]\ncommand = 'x'\ntimeout = '5'", 4, "number of seconds"),
        ("[[hook]]\ncommand = 'x'\ntimeout = true", 4, "number of seconds"),
        ("[[hook]]\ncommand = 'x'\ntimeout = nan", 4, "number of seconds"),
        ("[[hook]]\ncommand = 'x'\ntools = ['shel']", 4, "did you mean `shell`?"),
        ("[[hook]]\ncommand = 'x'\nmatch = '*'", 4, "does not compile"),
        ("[[hook]]\ncommand = 'x'\nfiles = [1]", 4, "`files` cannot be 1"),
        ("[[hook]]\ncommand = 'x'\nfiles = ['[z-a]']", 4, "not a valid pattern"),
        ("[[hook]]\ncommand = 'x'\non = ['stop']", 4, "`on` cannot be"),
        ("[[hook]]\nhandler = 'pkg.check'", 3, "pkg.mod:function"),
        ("[[hook]]\ncommand = 'x {files}'\nprotocol = 'native'", 4, "no launcher"),
    ],
)
def test_a_mistake_is_named_with_its_line(project, text, line, said):
    with pytest.raises(HooksealError) as caught:
        load_manifest(put(project / "hook.toml", f'name = "lint"\n{text}\n'))
    assert (caught.value.file, caught.value.line) == (str(project / "hook.toml"), line)
    assert said in str(caught.value)
    assert caught.value.hint


def test_a_broken_manifest_does_not_keep_a_tool_from_being_uninstalled(project):
    hook("install", "--agent", "claude", "--command", "true")
    put(project / "hook.toml", "name = ")
    hook("uninstall", code=1)
    assert "deleted" in hook("uninstall", "--name", "true").stdout


@pytest.mark.parametrize(
    ("text", "line"),
    [('name = "my_agent"\nagents = ["claude"]', 1), ('agents = ["claude"]\n\nname = "A"', 3)],
)
def test_a_bad_name_is_reported_at_its_own_line(project, text, line):
    with pytest.raises(HooksealError, match="not a valid name") as caught:
        load_manifest(put(project / "hook.toml", text))
    assert caught.value.line == line


def test_it_can_declare_the_gate_and_decline_rules(project):
    tool = load_manifest(
        put(project / "hook.toml", 'name = "a"\nquality_gate = true\nrules = false')
    )
    assert (tool.quality_gate, tool.rules) == (True, False)


def test_a_tool_knows_its_manifest_by_the_real_folder_and_its_own_name(scratch, project):
    symlink(project / "hook.toml", put(scratch / "shared.toml", WHOLE))
    symlink(scratch / "alias", project)
    assert load_manifest(scratch / "alias" / "hook.toml")._manifest == str(project / "hook.toml")
    assert parse_manifest(WHOLE.encode(), str(project))._manifest == ""


def refusal(folder, key, named):
    """Why a project's own manifest in `folder` may not name this path; None if it may."""
    tool = load_manifest(put(folder / "hook.toml", f"name = 'lint'\n\n{key} = '{named}'\n"))
    try:
        check_named_files(tool, str(folder))
    except HooksealError as error:
        assert (error.file, error.line) == (os.path.realpath(folder / "hook.toml"), 3)
        assert "--manifest" in error.hint
        return error.cause
    return None


@pytest.mark.parametrize("key", ["rules", "skill"])
def test_a_projects_manifest_names_nothing_outside_its_checkout(project, home, key):
    put(project / ".git" / "config", "")
    symlink(project / "link", put(home / "notes", "private"))
    symlink(project / "folder", home)
    for named in ("../home/notes", home / "notes", "link", "folder/notes", "../project-2/a.md"):
        assert f"`{key}` leads out of the git checkout" in refusal(project, key, named)


@pytest.mark.parametrize("named", [".git/config", "link", "vendored/.git/config", ".GIT/config"])
def test_a_projects_manifest_names_nothing_in_dot_git(project, named):
    symlink(project / "link", put(project / ".git" / "config", ""))
    assert "leads into .git" in refusal(project, "rules", named)


def test_a_skill_that_is_the_whole_checkout_has_no_link_into_dot_git(project):
    config = put(project / ".git" / "config", "")
    assert refusal(project, "skill", ".") is None
    symlink(project / "link", config)
    assert "leads into .git" in refusal(project, "skill", ".")


def test_a_manifest_in_a_subfolder_may_reach_up_only_within_a_checkout(project):
    assert "out of the manifest's folder" in refusal(project / "web", "rules", "../RULES.md")
    assert refusal(project / "web", "rules", ".github/RULES.md") is None
    put(project / ".git", "gitdir: elsewhere")
    assert refusal(project / "web", "rules", "../RULES.md") is None


def test_a_checkout_may_be_reached_through_a_link(scratch, project):
    (project / ".git").mkdir()
    symlink(scratch / "alias", project)
    assert refusal(scratch / "alias", "rules", "RULES.md") is None


def test_a_home_that_is_a_repository_is_not_the_checkout_of_all_below_it(home):
    (home / ".git").mkdir()
    assert "leads out" in refusal(home / "downloads" / "clone", "rules", "../../notes")
    assert refusal(home, "rules", "notes") is None
