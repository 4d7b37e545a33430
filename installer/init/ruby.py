"""The linter of Ruby."""

import re

from hookseal.installer.init.linter import Linter, Proposal
from hookseal.installer.init.project import Folder

_FILES = ("*.rb", "*.rake", "*.gemspec", "*.ru", "Gemfile", "Rakefile")
_RUBOCOP = "rubocop --force-exclusion --format emacs"


def _rubocop(folder: Folder, hook: Proposal) -> list[Proposal]:
    """Run it through Bundler if a lock file says which version that is."""
    if not any(re.search(r"(?m)^ +rubocop \(", it.text("Gemfile.lock")) for it in folder.upward()):
        return [hook]
    return [hook._replace(command=f"bundle exec {hook.command}", scan=f"bundle exec {hook.scan}")]


LINTERS = (
    Linter(
        "rubocop",
        Proposal(f"{_RUBOCOP} {{files}}", _FILES, scan=f"{_RUBOCOP} .", timeout=120),
        configs=(".rubocop.yml",),
        package="rubocop",
        script="rubocop",
        covers_subfolders=True,
        pre_commit_ids=("rubocop",),
        options="-c= --config=",
        adapt=_rubocop,
    ),
)
