"""The linter of shell scripts."""

from hookseal.installer.init.linter import Linter, Proposal, scanning_each_file

LINTERS = (
    Linter(
        "shellcheck",
        Proposal("shellcheck {files}", ("*.sh", "*.bash"), scan="shellcheck"),
        configs=(".shellcheckrc", "shellcheckrc"),
        package="shellcheck(?:-py)?",
        script="shellcheck",
        covers_subfolders=True,
        pre_commit_ids=("shellcheck",),
        options="-x --external-sources -e= --exclude= -s= --shell= -S= --severity= --rcfile=",
        adapt=scanning_each_file,
    ),
)
