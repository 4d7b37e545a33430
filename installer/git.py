"""What the installer asks of git. Without git, or outside a checkout, nothing is known."""

import os
from collections.abc import Mapping, Sequence

from hookseal.adapters.programs import command_to_start
from hookseal.runtime.project.git import LOCATION_VARIABLES

TIMEOUT_SECONDS = 4
_LINK_MODE = b"120000 "


def checkout_around(folder: str, home: str) -> str | None:
    """The real path of the git checkout that holds `folder`, if one does.

    A home folder that is a dotfiles repository is not the checkout of everything below it.
    """
    folder, home = os.path.realpath(folder), os.path.realpath(home)
    while not os.path.exists(os.path.join(folder, ".git")):
        parent = os.path.dirname(folder)
        if parent in (folder, home):
            return None
        folder = parent
    return folder


def is_tracked_as_link(path: str, env: Mapping[str, str]) -> bool:
    """Whether git's index has a symbolic link at `path`, whatever is on the disk."""
    folder, name = os.path.split(path)
    listed = _ask(folder, env, ["--literal-pathspecs", "ls-files", "--stage", "-z", "--", name])
    return any(entry.startswith(_LINK_MODE) for entry in listed or ())


def ignored_among(paths: Sequence[str], checkout: str, env: Mapping[str, str]) -> set[str] | None:
    """Those of a checkout's real, absolute paths that git ignores; a tracked file is not one.

    None if git cannot say.
    """
    stdin = b"".join(os.fsencode(path) + b"\0" for path in paths)
    ignored = _ask(checkout, env, ["check-ignore", "--stdin", "-z"], stdin)
    if ignored is None:
        return None
    return {os.fsdecode(path) for path in ignored}


def hooks_folder(project: str, env: Mapping[str, str]) -> str | None:
    """Where git looks for the project's hooks: `core.hooksPath`, or else in its repository."""
    printed = _ask(project, env, ["rev-parse", "--git-path", "hooks"])
    if not printed:
        return None
    return os.path.normpath(os.path.join(project, os.fsdecode(printed[0]).removesuffix("\n")))


def files_matching(pattern: str, project: str, env: Mapping[str, str]) -> list[str]:
    """The project's files that hold a match of a pattern, but for those that git ignores."""
    listed = _ask(project, env, ["grep", "--untracked", "-I", "-l", "-z", "-E", "-e", pattern])
    return [os.path.normpath(os.path.join(project, os.fsdecode(name))) for name in listed or ()]


def _ask(
    folder: str, env: Mapping[str, str], arguments: Sequence[str], stdin: bytes = b""
) -> list[bytes] | None:
    """The records that a git command prints with `-z`, or None if it fails."""
    # No file monitor: a repository's config could name any program as that.
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    env = {name: value for name, value in env.items() if name not in LOCATION_VARIABLES}
    import subprocess  # slow to import, and most installs never ask git

    try:
        done = subprocess.run(
            command_to_start(command, env, folder),
            cwd=folder,
            env=env,
            input=stdin,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    if done.returncode not in (0, 1):  # 1 only says that nothing matched
        return None
    return [record for record in done.stdout.split(b"\0") if record]
