"""Which folder is the home, which the project, and where hookseal keeps what is not config."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

MANIFEST = "hook.toml"


def home_folder(env: "Mapping[str, str]") -> str:
    return env.get("USERPROFILE" if os.name == "nt" else "HOME") or os.path.expanduser("~")


def xdg_folder(env: "Mapping[str, str]", variable: str, *default: str) -> str:
    """The directory in an XDG environment variable, or else `default` below the home directory.

    The specification says to ignore a relative value.
    """
    value = env.get(variable, "")
    return value if os.path.isabs(value) else os.path.join(home_folder(env), *default)


def state_folder(env: "Mapping[str, str]") -> str:
    return os.path.join(xdg_folder(env, "XDG_STATE_HOME", ".local", "state"), "hookseal")


def find_root(folder: str, home: str | None = None) -> str | None:
    """The nearest folder, from `folder` up, that is a checkout or has a manifest.

    A home folder that is a dotfiles repository does not make everything below it one project.
    """
    folder = start = os.path.abspath(folder)
    home = home or os.path.expanduser("~")
    while folder == start or folder != home:
        if any(os.path.exists(os.path.join(folder, sign)) for sign in (".git", MANIFEST)):
            return folder
        if folder == os.path.dirname(folder):
            break
        folder = os.path.dirname(folder)
    return None


def is_worktree(root: str) -> bool:
    """Whether `root` is a linked git worktree, whose `.git` is a file."""
    try:
        with open(os.path.join(root, ".git"), "rb") as link:
            steps = link.read(4096).strip().replace(b"\\", b"/").split(b"/")
            return steps[-2:-1] == [b"worktrees"]  # which a submodule of a worktree has further up
    except OSError:
        return False


def is_inside(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it. Links are not followed."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def relative(path: str, project: str) -> str:
    """`path` from the project's root with forward slashes, or as it is if it lies outside."""
    if not is_inside(path, project):
        real, project = os.path.realpath(path), os.path.realpath(project)
        if not is_inside(real, project):
            return path
        path = real
    below = path[len(project) :].lstrip(os.sep)
    return below.replace(os.sep, "/") or "."
