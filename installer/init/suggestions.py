"""The hooks that a new manifest offers as comments: the project's tests, and the guards."""

from hookseal.installer.init.linter import Proposal
from hookseal.installer.init.project import Project

PACKS = {
    "git": "Asks before a git command would lose work.",
    "files": "Asks before a recursive delete would lose work.",
    "secrets": "Keeps .env files and private keys from the model.",
}
_SCRIPTS = ("*.js", "*.jsx", "*.mjs", "*.cjs", "*.ts", "*.tsx")
_NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock*": "bun run"}


def hooks_for_tests(project: Project) -> list[Proposal]:
    """Return a stop check for each test runner that the project's root shows signs of."""
    root, commands = project.root, dict[str, tuple[str, ...]]()
    if root.requires("pytest") or root.runs("pytest") or project.files(["conftest.py"]):
        commands["pytest -q"] = ("*.py",)
    script = root.table("package.json", "scripts").get("test")
    if isinstance(script, str) and "no test specified" not in script:
        runner = next((it for lock, it in _NODE_RUNNERS.items() if root.names(lock)), "npm")
        commands[f"{runner} test"] = _SCRIPTS
    if root.names("go.mod"):
        commands["go test ./..."] = ("*.go", "go.mod")
    if root.names("Cargo.toml"):
        commands["cargo test --no-fail-fast"] = ("*.rs", "Cargo.toml")
    if root.names("Gemfile") and root.names(".rspec", "Rakefile"):
        commands["bundle exec rspec" if root.names(".rspec") else "bundle exec rake test"] = (
            "*.rb",
        )
    remark = "Holds the turn when a test fails."
    return [
        Proposal(command, files, at_stop=True, timeout=300, remark=remark)
        for command, files in commands.items()
    ]
