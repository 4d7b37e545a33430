"""A blank rules file holds nothing to hide, before our block is added to it and after."""

import pytest
from driving import LINT, hook, rows

from support import put, tree

BLANKS = ["", " \r\n\n", "\ufeff"]


def install_twice(project, *agents):
    hook("install", "--project", *agents, *LINT)
    installed = tree(project)
    assert {row["state"] for row in rows(*agents)} == {"installed"}
    hook("install", "--project", *agents, *LINT)
    assert tree(project) == installed


@pytest.mark.parametrize("blank", BLANKS, ids=ascii)
@pytest.mark.parametrize("agent", ["codex", "amp", "opencode", "zed", "agents-md", None])
@pytest.mark.slow_cases(keep=5)
def test_an_install_beside_blank_files_is_final_and_points_to_none(project, agent, blank):
    put(project / "AGENTS.md", blank)
    put(project / "CLAUDE.md", blank)
    before = tree(project)
    install_twice(project, *(("--agent", agent) if agent else ()))
    assert "More rules" not in (project / "AGENTS.md").read_text("utf-8")
    hook("uninstall", "--name", "lint")
    assert tree(project) == before


@pytest.mark.parametrize("blank", BLANKS, ids=ascii)
@pytest.mark.parametrize("theirs", [b"Be kind.\n", b"Caf\xe9\n"])
def test_a_blank_file_points_at_once_to_the_rules_that_it_hides(project, blank, theirs):
    put(project / "AGENTS.md", blank)
    put(project / "CLAUDE.md", theirs)
    install_twice(project, "--agent", "codex")
    assert "More rules are in `CLAUDE.md`" in (project / "AGENTS.md").read_text("utf-8")


def test_init_then_install_is_installed(project):
    for name in ("AGENTS.md", "CLAUDE.md", "ruff.toml"):
        put(project / name, "")
    hook("init")
    hook("install")
    assert {row["state"] for row in rows()} == {"installed"}
