import pytest
from driving import hook, rows

from hookseal.installer import Hook, HooksealError, Tool, load_manifest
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
