"""Where a check's program is looked for."""

import os

from hookseal.adapters.folders import home_folder, relative
from hookseal.runtime.check_folders import upward_from
from hookseal.runtime.command import PROJECT
from hookseal.runtime.linked_worktrees import in_main_checkout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

_PROJECT_BINS = (".venv/Scripts" if os.name == "nt" else ".venv/bin", "node_modules/.bin")


def search_path(
    env: "Mapping[str, str]", scope: str, project: str, found: str = "", folder: str = ""
) -> str:
    """The PATH for a check that runs in `folder`, with the directory `found` last."""
    folders = _projects_own(scope, project, folder)
    inherited = env.get("PATH", os.defpath).split(os.pathsep)
    folders += [each for each in inherited if os.path.isabs(each)]
    if found.startswith("~/"):
        found = home_folder(env) + found[1:]
    if found:
        folders.append(found)
    return os.pathsep.join(folders)


def _projects_own(scope: str, project: str, folder: str) -> list[str]:
    """None at user scope, since the project may be a stranger's."""
    if scope == "user":
        return []
    return [
        os.path.join(root, above, programs)
        for root in dict.fromkeys([project, in_main_checkout(project)])
        for above in upward_from(folder)
        for programs in _PROJECT_BINS
    ]


def where_sought(program: str, scope: str, project: str, folder: str, found: str) -> str:
    """In words that follow "was not found"."""
    if os.path.dirname(program):
        return "" if os.path.isabs(program) else f" in {os.path.join(project, folder)}"
    places = [relative(each, project) for each in _projects_own(scope, project, folder)]
    if found:
        places.append(found)
    return f" in {', '.join(places)} or on PATH" if places else " on PATH"


def with_main_checkouts_scripts(words: "Sequence[str]", project: str, folder: str) -> list[str]:
    """The words of a command, in which a script that a worktree lacks is the main checkout's."""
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
