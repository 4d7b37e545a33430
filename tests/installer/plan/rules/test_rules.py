"""Where rules go, and that no file of the user's stops being read."""

import pytest
from driving import LINT, edit, hook, problems, states
from needs import symlink
from ruamel.yaml import YAML

from support import put, tree


def install(*agents, code=0):
    flags = [
        word for agent in agents for word in (("--agent", agent) if agent[0] != "-" else (agent,))
    ]
    return hook("install", *LINT, "--rules-only", *flags, code=code)


def with_rules(folder):
    return (
        {name for name, content in tree(folder).items() if b"ruff check" in (content or b"")}
        if folder.exists()
        else set()
    )


@pytest.mark.parametrize(
    ("agent", "theirs", "ours"),
    [
        ("codex", [], {"AGENTS.md"}),
        ("codex", ["AGENTS.md", "AGENTS.override.md"], {"AGENTS.override.md"}),
        ("windsurf", [], {".windsurfrules"}),
        ("windsurf", [".windsurfrules", "AGENTS.md"], {".windsurfrules"}),
        ("windsurf", ["AGENTS.md"], {".devin/rules/lint.md"}),
        ("windsurf", [".rules", "AGENTS.md"], {".windsurfrules"}),
        ("cline", [], {".clinerules", ".roo/rules/lint.md"}),
        ("cline", [".clinerules"], {".clinerules"}),
        ("cline", [".clinerules/a.md"], {".clinerules/lint.md", ".roo/rules/lint.md"}),
        ("cline", ["CLAUDE.md"], {".cline/rules/lint.md", ".roo/rules/lint.md"}),
        ("roo", [".roorules", ".clinerules"], {".roorules"}),
        ("roo", [".roorules", ".roo/rules/a.md"], {".roo/rules/lint.md"}),
        ("roo", [".roorules", "../home/.roo/rules/a.md"], {".roo/rules/lint.md"}),
        ("kilocode", [], {".kilocode/rules/lint-rules.md"}),
        ("antigravity", [], {".agents/rules/antigravity-lint-rules.md"}),
        ("antigravity", [".agent/rules/a.md"], {".agent/rules/antigravity-lint-rules.md"}),
        ("copilot", [], {".github/copilot-instructions.md"}),
        ("copilot", ["AGENTS.md"], {".github/instructions/lint.instructions.md"}),
        ("cursor", [], {".cursor/rules/lint.mdc"}),
        ("claude", ["AGENTS.md"], {".claude/rules/lint.md"}),
        ("hermes", [".cursorrules"], {".cursorrules"}),
        ("opencode", ["CLAUDE.md"], {"CLAUDE.md"}),
        ("junie", [".junie/guidelines.md"], {".junie/guidelines.md"}),
        ("kimi", ["CLAUDE.md"], {".kimi-code/AGENTS.md"}),
        ("zed", ["CLAUDE.md", ".cursorrules"], {".cursorrules"}),
        ("zed", [], {"AGENTS.md"}),
    ],
)
def test_rules_go_where_they_are_read_and_hide_nothing(project, agent, theirs, ours):
    for name in theirs:
        put(project / name, "Mine.\n")
    start = tree(project)
    install(agent, "--project")
    assert with_rules(project) == ours
    assert "unchanged" in install(agent, "--project").stdout
    assert problems() == ""
    hook("uninstall")
    assert tree(project) == start


def test_where_a_file_must_be_hidden_ours_points_to_it(project):
    put(project / "CLAUDE.md", "Mine.\n")
    assert "AGENTS.md hides CLAUDE.md" in install("codex", "hermes", "zed", "--project").stdout
    text = (project / "AGENTS.md").read_text()
    assert "`CLAUDE.md`" in text
    assert "agents=codex,hermes,zed " in text
    assert (project / "CLAUDE.md").read_text() == "Mine.\n"
    put(project / "AGENTS.md", f"Now mine too.\n\n{text}")
    hook("status", "--check", "--rules-only", *LINT)


def test_a_second_tool_points_to_the_hidden_file_as_well(project):
    put(project / "CLAUDE.md", "Mine.\n")
    hook("install", "--agent", "agents-md", "--command", "true")
    install("codex")
    hook("uninstall", "--name", "true")
    assert "`CLAUDE.md`" in (project / "AGENTS.md").read_text()


def test_a_shared_block_goes_with_the_last_agent(project):
    install("codex"), install("agents-md", "zed")
    assert (project / "AGENTS.md").read_text().count("hookseal:begin") == 1
    hook("uninstall", "--agent", "codex", "--agent", "zed")
    assert "agents=agents-md " in (project / "AGENTS.md").read_text()
    assert states("--agent", "codex", *LINT)["AGENTS.md"] == "missing"
    hook("uninstall", "--agent", "agents-md")
    assert tree(project) == {}


@pytest.mark.parametrize("link", ["CLAUDE.md", "GEMINI.md"])
def test_files_that_are_one_through_a_link_get_one_block(project, link):
    put(project / "AGENTS.md", "Mine.\n")
    symlink(project / link, "AGENTS.md")
    start = tree(project)
    install("--project")
    text = (project / "AGENTS.md").read_text()
    assert text.count("hookseal:begin") == 1
    assert "More rules" not in text
    hook("uninstall")
    assert tree(project) == start


@pytest.mark.parametrize(
    ("flag", "folder", "line"),
    [
        ("-g", "home/.gemini", "@./rules/lint.md"),
        ("--project", "project", "@./.gemini/rules/lint.md"),
    ],
)
def test_gemini_imports_a_file_of_the_tools_own(scratch, flag, folder, line):
    install("gemini", flag)
    assert f"\n{line}\n" in (scratch / folder / "GEMINI.md").read_text()
    assert "ruff check" in (scratch / folder / line[1:]).read_text()


def test_roo_will_not_start_the_user_folder_that_hides_every_projects_rules(home):
    assert "can be installed for roo" in install("roo", "-g", code=1).stderr
    put(home / ".roo" / "rules" / "mine.md", "Mine.")
    install("roo", "-g")
    assert with_rules(home) == {".roo/rules/lint.md"}


def test_aiders_project_list_is_not_started_over_the_users(home, project):
    put(home / ".aider.conf.yml", f"read: [CONVENTIONS.md, {home}/notes.md]\n")
    said = hook("install", "--agent", "aider", "--command", "true").stdout
    assert "would switch off yours" in said
    assert not (project / ".aider.conf.yml").exists()

    put(project / ".aider.conf.yml", "read: [TEAM.md]\n")
    hook("install", "--agent", "aider", "--command", "true")
    read = YAML().load(project / ".aider.conf.yml")["read"]
    assert read == ["TEAM.md", ".hookseal/true/rules.md"]


def test_reformatted_prose_is_installed_and_edited_prose_is_modified(project):
    put(project / "rules.md", "Rules\n=====\n* be *kind*\n* lint\n")
    hook("install", "--agent", "agents-md", "--name", "lint", "--rules", "rules.md")
    path = project / "AGENTS.md"
    edit(path, "Rules\n=====\n* be *kind*\n* lint", "# Rules\n\n- be _kind_\n- lint")
    edit(path, "\n", "\r\n")
    assert states() == {"AGENTS.md": "installed"}
    edit(path, "kind", "quick")
    assert states() == {"AGENTS.md": "modified"}
    hook("uninstall", code=1)
    assert "quick" in path.read_text()


def test_rules_that_a_later_file_hides_are_a_problem_that_the_doctor_fixes(project):
    install("codex")
    put(project / "AGENTS.override.md", "Mine.\n")
    assert "reads AGENTS.override.md instead" in problems()
    hook("doctor", "--fix")
    assert with_rules(project) == {"AGENTS.override.md"}


def test_rules_past_the_size_cap_are_a_problem_until_moved_up(project):
    prose = "Mine.\n" * 6000
    path = put(project / "AGENTS.md", prose)
    assert "size cap" in install("codex").stdout
    put(path, path.read_text().removeprefix(prose + "\n") + "\n" + prose)
    assert problems() == ""
    hook("uninstall")
    assert path.read_text() == prose


def test_a_rules_only_install_leaves_the_hooks_alone(home):
    hook("install", "--agent", "claude", *LINT)
    before = tree(home)
    install("claude")
    assert tree(home) == before
