"""Unused things, suppression comments and linters' settings are recognised for each linter."""

import pytest

from hookseal.adapters.calls import Finding
from hookseal.runtime.findings.kinds import changes_linter_settings, is_unused, suppresses


@pytest.mark.parametrize(
    ("rule", "message", "expected"),
    [
        ("F401", "", True),
        ("W0611", "", True),
        ("unused-variable", "", True),
        ("@typescript-eslint/no-unused-vars", "", True),
        ("eslint(no-unused-vars)", "", True),
        ("TS6133", "", True),
        ("lint/correctness/noUnusedImports", "", True),
        ("reportUnusedImport", "", True),
        ("unused", "func helper is unused", True),
        ("dead_code", "", True),
        ("SC2034", "", True),
        ("Lint/UselessAssignment", "", True),
        ("", '"os" imported and not used', True),
        ("typecheck", "declared and not used: x", True),
        ("", "unused import: `std::fs`", True),
        ("", "methods `a` and `b` are never used", True),
        ("F821", "Undefined name `unused`", False),
        ("RUF100", "Unused `noqa` directive", False),
        ("no-unused-expressions", "", False),
        ("reportUnusedCoroutine", "", False),
        ("unused_must_use", "unused `Result` that must be used", False),
        ("", "result of fmt.Sprintf call not used", False),
    ],
)
def test_which_findings_are_about_something_unused(rule, message, expected):
    assert is_unused(Finding("a", 1, rule, message)) is expected


@pytest.mark.parametrize(
    "line",
    [
        "import os  # noqa: F401",
        "import os  #NOQA",
        "# ruff: noqa",
        "x: int = ''  # type: ignore[assignment]",
        "# pylint: disable=all",
        "// eslint-disable-next-line no-undef",
        "{/* @ts-expect-error */}",
        "/** @ts-ignore */",
        "// biome-ignore lint: later",
        "f() //nolint:errcheck",
        "#![allow(dead_code)]",
        "#[cfg_attr(test, allow(unused))]",
        "# shellcheck disable=SC2086",
        "x = 1 # rubocop:disable Lint/UselessAssignment",
    ],
)
def test_a_suppression_is_recognised(line):
    assert suppresses(line)


@pytest.mark.parametrize(
    "line", ["noqa = 1", "# Never add noqa here.", "/* eslint-enable */", "#[deny(unused)]"]
)
def test_other_lines_suppress_nothing(line):
    assert not suppresses(line)


@pytest.mark.parametrize(
    ("name", "earlier", "present", "expected"),
    [
        ("ruff.toml", "", "ignore = ['F']", True),
        ("web/eslint.config.mjs", "a", "", True),
        ("tsconfig.app.json", "a", "b", True),
        (".golangci.yml", "a\n", "a\r\n", False),
        ("a.py", "a", "b", False),
        ("pyproject.toml", "[tool.ruff]", "[tool.ruff]\nlint.ignore = ['F']", True),
        ("pyproject.toml", "", "[[tool.mypy.overrides]]\nignore_errors = true", True),
        ("pyproject.toml", "[tool.ruff]", "[project]\ndependencies = ['ruff']\n[tool.ruff]", False),
        ("pyproject.toml", "[tool.ruff]", "[tool.ruff", True),
        ("setup.cfg", "[flake8]\n", "[flake8]\nignore = F401\n", True),
        ("setup.cfg", "[flake8]\n", "[flake8]\n# why\n[metadata]\nname = a\n", False),
        ("package.json", "{}", '{"eslintConfig": {"rules": {}}}', True),
        ("package.json", "[]", '{"devDependencies": {"stylelint": "16"}}', False),
        ("Cargo.toml", "", "[workspace.lints.rust]\nunused = 'allow'", True),
        ("Cargo.toml", "", "[dependencies]\nlints = '1'", False),
    ],
)
def test_which_changes_are_to_a_linters_settings(name, earlier, present, expected):
    assert changes_linter_settings(name, earlier, present) is expected
