"""The environment that a check runs in, and where its program is looked for."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from hookseal.adapters.folders import home_folder, relative
from hookseal.adapters.worktrees import in_main_checkout
from hookseal.runtime.arguments import PROJECT
from hookseal.runtime.process.command import ROOT_VARIABLE
from hookseal.runtime.process.folders import upward_from
from hookseal.runtime.request import Request

_SCRIPTS = "Scripts" if os.name == "nt" else "bin"
_PROJECT_BINS = (f".venv/{_SCRIPTS}", f"venv/{_SCRIPTS}", "node_modules/.bin")
# All that macOS gives a program which is started from the Dock, and what a shell usually adds.
_DESKTOP_PATH = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"]
_USUAL_FOLDERS = (
    *("~/.local/bin", "/opt/homebrew/bin", "/usr/local/bin", "~/.cargo/bin", "~/go/bin"),
    *("~/.volta/bin", "~/.local/share/mise/shims", "~/.asdf/shims"),
)


def environment(request: Request, found: str = "", folder: str = "") -> dict[str, str]:
    """Return the environment of a check, or of git. `search_path` says what the arguments are."""
    scope, project = request.entry.scope, request.call.project
    path = search_path(request.env, scope, request.programs_from or project, found, folder)
    return {**request.env, "PATH": path, ROOT_VARIABLE: project, **_windows_variables(scope)}


def search_path(
    env: Mapping[str, str], scope: str, project: str, found: str = "", folder: str = ""
) -> str:
    """Return the PATH for a check that runs in `folder`.

    The project's own directories come first, then the agent's PATH, then those in `found`, which
    held the check's programs at install.
    """
    inherited = env.get("PATH", os.defpath).split(os.pathsep)
    further = found.split(os.pathsep)
    if inherited[: len(_DESKTOP_PATH)] == _DESKTOP_PATH:
        further += [*_USUAL_FOLDERS, *_of_nvm(home_folder(env))]
    further = [from_home(each, home_folder(env)) for each in further]
    folders = [each for each in (*inherited, *further) if os.path.isabs(each.strip('"'))]
    return os.pathsep.join([*_projects_own(scope, project, folder), *folders])


def from_home(folder: str, home: str) -> str:
    """Return the folder with the home in place of a leading `~`."""
    return home + folder[1:] if folder.startswith("~/") else folder


def _of_nvm(home: str) -> list[str]:
    """Return the folder of each Node that nvm has installed, the newest first."""
    versions = os.path.join(home, ".nvm", "versions", "node")
    try:
        names = os.listdir(versions)
    except OSError:
        return []
    names.sort(key=lambda name: [part.zfill(4) for part in name[1:].split(".")], reverse=True)
    return [os.path.join(versions, name, "bin") for name in names]


def _windows_variables(scope: str) -> dict[str, str]:
    """Return what else a check's environment needs on Windows."""
    if os.name != "nt":
        return {}
    # Output is read as UTF-8, and Python would write a pipe in the system's code page.
    variables = {"PYTHONIOENCODING": "utf-8"}
    if scope == "user":  # or a batch file that starts `node` would run a project's node.bat
        variables["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    return variables


def _projects_own(scope: str, project: str, folder: str) -> list[str]:
    """Return the project's program folders; none at user scope, where it may be a stranger's."""
    if scope == "user":
        return []
    folders = []
    for root in dict.fromkeys([project, in_main_checkout(project)]):
        for above in upward_from(folder):
            folders += [os.path.join(root, above, programs) for programs in _PROJECT_BINS]
    return folders


def where_sought(program: str, scope: str, project: str, folder: str, found: str) -> str:
    """Return where a program was looked for, in words that follow "was not found"."""
    if os.path.dirname(program):
        return "" if os.path.isabs(program) else f" in {os.path.join(project, folder)}"
    if os.name == "nt" and program == "sh":
        return " on PATH or in Git for Windows, and the command needs a shell"
    places = [relative(each, project) for each in _projects_own(scope, project, folder)]
    places += filter(None, found.split(os.pathsep))
    return f" in {', '.join(places)} or on PATH" if places else " on PATH"


def with_main_checkouts_scripts(words: Sequence[str], project: str, folder: str) -> list[str]:
    """Return a command's words, with the main checkout's script for one that a worktree lacks."""
    main = in_main_checkout(project)
    if main == project:
        return list(words)
    filled_in = []
    for index, word in enumerate(words):
        name = ""
        if word.startswith(f"{PROJECT}/"):
            name = word.removeprefix(f"{PROJECT}/")
        elif (index == 0 and os.path.dirname(word)) or index == 1:  # after its interpreter, say
            name = os.path.join(folder, word)
        is_lacking = name and not os.path.exists(os.path.join(project, name))
        in_main = os.path.join(main, name)
        filled_in.append(in_main if is_lacking and os.path.isfile(in_main) else word)
    return filled_in
