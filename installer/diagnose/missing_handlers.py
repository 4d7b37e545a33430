"""Whether a handler can be imported, found out without importing any of it."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder


def missing_of_handler(handler: str, env: Mapping[str, str]) -> str | None:
    """What this interpreter lacks of `pkg.mod:function`, in words; None if nothing, as it seems."""
    module, _, function = handler.partition(":")
    top, *below = module.split(".")
    spec = _find_top(top, env)
    for name in below:
        if spec is None:
            break
        folders = list(spec.submodule_search_locations or ())
        parent, spec = spec, PathFinder.find_spec(name, folders)
        if spec is None and _may_define(parent, name):  # as `os` does `os.path`
            return None
    if spec is None:
        return f"there is no module `{module}`"
    name = function.partition(".")[0]
    return None if _may_define(spec, name) else f"`{module}` has no `{name}`"


def _find_top(name: str, env: Mapping[str, str]) -> ModuleSpec | None:
    for finder in sys.meta_path:
        path = _search_path(env) if finder is PathFinder else None
        find = getattr(finder, "find_spec", None)
        if find and (spec := find(name, path)):
            return spec  # type: ignore[no-any-return]
    return None


def _search_path(env: Mapping[str, str]) -> Sequence[str]:
    """As a handler's process has it, which is without the folder that Python was started for."""
    inherited = env.get("PYTHONPATH", "").split(os.pathsep)
    own = sys.path if sys.flags.safe_path else sys.path[1:]
    return [folder for folder in (*inherited, *own) if os.path.isabs(folder)]


def _may_define(spec: ModuleSpec, name: str) -> bool:
    if spec.origin is None:  # a namespace package, which has no code
        return False
    if not (spec.has_location and spec.origin.endswith(".py")):
        return True
    try:
        with open(spec.origin, encoding="utf-8", errors="replace") as file:
            source = file.read()
    except OSError:
        return True
    return bool(re.search(rf"\b{name}\b|import \*|__getattr__|globals\(\)", source))
