"""The linters that a project shows signs of, and that get no hook."""

import re
from collections.abc import Iterator, Sequence

from hookseal.adapters.commands_run import commands_run
from hookseal.installer.init.linter import Linter, Proposal
from hookseal.installer.init.pre_commit import PreCommit
from hookseal.installer.init.project import Folder, Project

# Linters that `hook init` only knows by name, with the files that hold their settings.
_OTHERS = {
    **dict.fromkeys(("actionlint", "bandit", "codespell", "deptry", "hadolint", "interrogate"), ""),
    **dict.fromkeys(("isort", "publint", "pydocstyle", "semgrep", "shfmt", "sqlfluff", "tsd"), ""),
    **dict.fromkeys(("staticcheck", "svelte-check", "vulture", "yapf", "zizmor", "ktlint"), ""),
    **dict.fromkeys(("cargo deny", "deno lint", "deno fmt", "buf lint", "attw", "taplo"), ""),
    **dict.fromkeys(("brakeman", "secretlint", "gofumpt", "goimports", "lint-imports"), ""),
    "clang-format": ".clang-format",
    "clang-tidy": ".clang-tidy",
    "cspell": "cspell.* .cspell.*",
    "dprint": "dprint.json* .dprint.json*",
    "knip": "knip.* .knip.*",
    "luacheck": ".luacheckrc",
    "markdownlint": ".markdownlint*",
    "phpstan": "phpstan.neon*",
    "standardrb": ".standard.yml",
    "stylelint": ".stylelintrc* stylelint.config.*",
    "stylua": "stylua.toml .stylua.toml",
    "swiftlint": ".swiftlint.yml",
    "tflint": ".tflint.hcl",
    "typos": "typos.toml _typos.toml .typos.toml",
    "vale": ".vale.ini",
    "yamllint": ".yamllint*",
}
_UNKNOWN = "not known to `hook init`, so add a hook by hand"
# What a script such as "lint" may start that is no linter of its own.
_NO_LINTER = (
    r"(?:p?npm|yarn|bun|node|tsx|turbo|nx|lerna|run-[sp]|npm-run-all2?|concurrently|echo|cd)"
)


def left_out(
    project: Project,
    linters: Sequence[Linter],
    proposals: Sequence[Proposal],
    pre_commit: PreCommit,
) -> dict[str, str]:
    """Return the name of each linter that no proposed hook runs, with the reason."""
    reasons = {}
    for entry in pre_commit.entries:
        is_hooked = any(entry.runs(it) and it.is_run_by_any(proposals) for it in linters)
        if not (is_hooked or entry.id.startswith("hookseal")) and (
            why := pre_commit.why_not(entry)
        ):
            reasons[f"pre-commit's {entry.id}"] = why
    in_pre_commit = " ".join(f"{entry.id} {entry.command}" for entry in pre_commit.entries)
    hooked = " ".join([*(each.command for each in proposals), in_pre_commit.replace("_", " ")])
    for name in (*_other_linters(project.root), *_programs_of_lint_scripts(project.root)):
        if not re.search(rf"(?<![\w-]){re.escape(name)}\b", hooked):
            reasons.setdefault(name, _UNKNOWN)
    return reasons


def _other_linters(root: Folder) -> Iterator[str]:
    for name, configs in _OTHERS.items():
        has_settings = root.names(*configs.split()) or name in root.table("pyproject.toml", "tool")
        if has_settings or root.requires(f"{name}(?:-cli2?)?") or root.runs(name):
            yield name


def _programs_of_lint_scripts(root: Folder) -> Iterator[str]:
    for name, script in root.table("package.json", "scripts").items():
        if isinstance(script, str) and re.match(r"lint|format|fmt|typecheck", name):
            programs = (run.program for run in commands_run(script))
            yield from (
                it
                for it in programs
                if root.requires(re.escape(it)) and not re.fullmatch(_NO_LINTER, it)
            )
