"""Which files a project has, and which of them have changed."""

import os
import subprocess
from collections.abc import Mapping

_NOT_SOURCE = ("node_modules", "__pycache__", "venv")


def _git(project: str, env: Mapping[str, str], *arguments: str) -> list[str] | None:
    # Neither a file monitor nor an external diff: a repository's config could name any program.
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments, "-z"]
    try:
        done = subprocess.run(
            command, cwd=project, env=env, input=b"", capture_output=True, timeout=4, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return [os.path.join(project, os.fsdecode(name)) for name in done.stdout.split(b"\0") if name]


def changed_files(project: str, env: Mapping[str, str]) -> list[str]:
    """What differs from HEAD, and what is untracked. Outside git, nothing is known to."""
    changed = _git(project, env, "diff", "--no-ext-diff", "--name-only", "--relative", "HEAD")
    before_first_commit = ["--cached"] if changed is None else []
    new = _git(project, env, "ls-files", "--others", "--exclude-standard", *before_first_commit)
    return [*(changed or ()), *(new or ())]


def all_files(project: str, env: Mapping[str, str]) -> list[str]:
    files = _git(project, env, "ls-files", "--cached", "--others", "--exclude-standard")
    if files is None:
        files = []
        for folder, folders, names in os.walk(project):
            folders[:] = [f for f in folders if not f.startswith(".") and f not in _NOT_SOURCE]
            files += [os.path.join(folder, name) for name in names]
    return sorted(files)
