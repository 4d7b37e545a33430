"""The linter of shell scripts."""

from hookseal.installer.init.linter import Linter, Proposal, scanning_each_file

LINTERS = (
    Linter(
        "shellcheck",
        Proposal("shellcheck {files}", ("*.sh", "*.bash"), scan="shellcheck"),
        configs=(".shellcheckrc", "shellcheckrc"),
        package="shellcheck(?:-py)?",
        script="shellcheck",
        serves_below=True,
        pre_commit_ids=("shellcheck",),
        adapt=scanning_each_file,
    ),
)
