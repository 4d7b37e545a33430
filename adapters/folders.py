"""Which folder is the home, which the project, and where hookseal keeps what is not config."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Mapping

MANIFEST = "hook.toml"


def home_folder(env: Mapping[str, str]) -> str:
    return env.get("USERPROFILE" if os.name == "nt" else "HOME") or os.path.expanduser("~")


def xdg_folder(env: Mapping[str, str], variable: str, *default: str) -> str:
    """Return the folder in an XDG environment variable, or else `default` below the home.

    The specification says to ignore a relative value.
    """
    value = env.get(variable, "")
    return value if os.path.isabs(value) else os.path.join(home_folder(env), *default)


def state_folder(env: Mapping[str, str]) -> str:
    return os.path.join(xdg_folder(env, "XDG_STATE_HOME", ".local", "state"), "hookseal")


def find_root(
    folder: str, home: str | None = None, signs: tuple[str, ...] = (".git", MANIFEST)
) -> str | None:
    """Return the nearest folder, from `folder` up, that is a checkout or has a manifest.

    A home folder that is a dotfiles repository does not make everything below it one project.
    """
    folder = start = os.path.abspath(folder)
    home = home or os.path.expanduser("~")
    while folder == start or not is_same_folder(folder, home):
        if any(os.path.exists(os.path.join(folder, sign)) for sign in signs):
            return folder
        if folder == os.path.dirname(folder):
            break
        folder = os.path.dirname(folder)
    return None


def checkout_root(folder: str, home: str | None = None) -> str | None:
    """Return the root of the git checkout that holds a folder, if one does."""
    return find_root(folder, home, (".git",))


def is_worktree(root: str) -> bool:
    """Return whether `root` is a linked git worktree, whose `.git` is a file."""
    try:
        with open(os.path.join(root, ".git"), "rb") as link:
            steps = link.read(4096).strip().replace(b"\\", b"/").split(b"/")
            return steps[-2:-1] == [b"worktrees"]  # which a submodule of a worktree has further up
    except OSError:
        return False


def is_same_folder(one: str, other: str) -> bool:
    """Return whether two paths name one folder, even through a link or by ignoring case."""
    try:
        return one == other or os.path.samefile(one, other)
    except (OSError, ValueError):
        return False


def is_inside(path: str, folder: str) -> bool:
    """Return whether `path` is `folder` or lies below it. Links are not followed."""
    path, folder = os.path.normcase(path), os.path.normcase(folder)  # on Windows, c:/ is C:\
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def relative(path: str, project: str) -> str:
    """Return `path` from the project's root with forward slashes; unchanged if it is outside."""
    if not is_inside(path, project):
        real = os.path.realpath(path)
        project = _as_spelt_in(real, os.path.realpath(project))
        if not is_inside(real, project):
            return path
        path = real
    return path[len(project) :].replace(os.sep, "/").lstrip("/") or "."


def lies_in(path: str, folder: str) -> bool:
    """Return whether `path` is in `folder`, even through a link or by ignoring case."""
    return not os.path.isabs(relative(path, folder))


def _as_spelt_in(path: str, folder: str) -> str:
    """Return `folder` as `path` spells it, which may be in another case or Unicode form."""
    start = os.sep.join(path.split(os.sep)[: folder.count(os.sep) + 1])
    return start if folded(start) == folded(folder) and is_same_folder(start, folder) else folder


def composed(text: str) -> str:
    """Return text in Unicode form NFC. macOS may store `é` as a letter and an accent."""
    if text.isascii():
        return text
    from unicodedata import normalize

    return normalize("NFC", text)


def folded(text: str) -> str:
    """Return a key that is the same for names that differ only in case or Unicode form."""
    return composed(text.lower())


def ignores_case(path: str) -> bool:
    """Return whether a path's file system ignores case, by trying the nearest existing name."""
    while (folder := os.path.dirname(path)) != path:
        name = os.path.basename(path)
        if name.swapcase() != name and os.path.exists(path):
            return is_same_folder(path, os.path.join(folder, name.swapcase()))
        path = folder
    return sys.platform in ("darwin", "win32")


def as_on_disk(path: str, project: str) -> str:
    """Return a project's file with the names that its folders list, as git gives them."""
    if sys.platform not in ("darwin", "win32") or not is_inside(path, project):
        return path
    found = project
    for name in filter(None, path[len(project) :].split(os.sep)):
        try:
            listed = os.listdir(found)
        except OSError:
            listed = []
        if name not in listed and os.path.lexists(os.path.join(found, name)):
            name = next((each for each in listed if folded(each) == folded(name)), name)
        found = os.path.join(found, name)
    return found


def native_path(path: str) -> str:
    """On Windows, return `C:/a` for an editor's `/c:/a`, Git Bash's `/c/a` or `//?/C:/a`."""
    if os.name != "nt":
        return path

    path = re.sub(r"(?i)^[\\/]{2}[?.][\\/]UNC(?=[\\/])", r"\\", path)
    path = re.sub(r"^(?:[\\/]{2}[?.])?[\\/](?=[A-Za-z]:)", "", path)
    return re.sub(r"^/([A-Za-z])(?:/|$)", r"\1:/", path)
