"""A linked worktree of a project's repository is the same project. Any other checkout is not.

All of this is read from git's own files, since it comes before every hook.
"""

import os

from hookseal.adapters.folders import checkout_root, is_inside, is_same_folder


def counterpart(project: str, path: str) -> str | None:
    """Return the project's folder in whichever of its repository's worktrees holds `path`."""
    own_root = checkout_root(project)
    root = checkout_root(path)
    while own_root and root:
        if is_same_folder(root, own_root):
            return project
        repository = repository_of(root)
        if repository and repository == repository_of(own_root):
            return root + project[len(own_root) :]
        above = os.path.dirname(root)  # it may be a submodule, or a clone within the project
        root = checkout_root(above) if above != root else None
    return None


def is_same_project(one: str, other: str) -> bool:
    one = counterpart(one, other) or one
    return is_same_folder(one, other)


def in_main_checkout(project: str) -> str:
    """Return a project's folder in the main checkout. Outside a linked worktree, that is itself."""
    root = checkout_root(project)
    if not root or os.path.isdir(os.path.join(root, ".git")):
        return project
    main, name = os.path.split(repository_of(root))
    if name != ".git":  # a submodule, or a bare repository
        return project
    return main + project[len(root) :]


def nested_worktrees(project: str) -> list[str]:
    """Return the worktrees inside a project's folder, as relative paths that end in a slash."""
    root = checkout_root(project)
    repository = repository_of(root) if root else ""
    try:
        records = list(os.scandir(os.path.join(repository, "worktrees"))) if repository else []
    except OSError:
        return []
    real = os.path.realpath(project)
    folders = [os.path.dirname(_link(each.path, "gitdir")) for each in records]
    inside = [folder for folder in folders if folder != real and is_inside(folder, real)]
    return [os.path.relpath(folder, real).replace(os.sep, "/") + "/" for folder in inside]


def git_folder_of(root: str) -> str:
    """Return the folder in which git keeps what belongs to this checkout alone."""
    return _link(root, ".git") or os.path.join(root, ".git")


def repository_of(root: str) -> str:
    """Return the real path of the git folder that a checkout shares with its worktrees."""
    git = os.path.realpath(os.path.join(root, ".git"))
    if os.path.isdir(git):
        return git
    own = _link(root, ".git")
    shared = _link(own, "commondir") if own else ""
    if not shared:
        return own
    # Any folder can claim to be a worktree, so the repository has to say so too.
    is_listed = os.path.dirname(own) == os.path.join(shared, "worktrees")
    return shared if is_listed and _link(own, "gitdir") == git else ""


def _link(folder: str, name: str) -> str:
    """Return the real path that one of git's one-line files names; empty if there is no file."""
    try:
        with open(os.path.join(folder, name), "rb") as file:
            line = os.fsdecode(file.readline(4096)).strip()
        return os.path.realpath(os.path.join(folder, line.removeprefix("gitdir: ")))
    except (OSError, ValueError):
        return ""
