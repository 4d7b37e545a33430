"""Whether the linter that a hook will run is the version that the project pins.

Nothing is run to find out: a version is read from the package that holds the program.
"""

import glob
import json
import os
import re
from collections.abc import Iterator

from hookseal.installer.init.linter import Linter
from hookseal.installer.init.pre_commit import PreCommit
from hookseal.installer.init.project import Folder

_VERSION = r"\d+\.\d+(?:\.\d+)?"


def version_note(linter: Linter, program: str, folder: Folder, pre_commit: PreCommit) -> str:
    """Return a note if the project pins a version of the linter that `program` may not be."""
    installed = _version_of(program, linter.package or linter.pinned_as)
    for where, pinned in _pins(linter, folder, pre_commit):
        if not f"{installed}.".startswith(f"{pinned}."):
            what = f"which is {installed}" if installed else "whose version is not known"
            shown = folder.project.disk.shown(program)
            return f"{where} pins {linter.name} {pinned}, but the hook will run {shown}, {what}"
    return ""


def _pins(linter: Linter, folder: Folder, pre_commit: PreCommit) -> Iterator[tuple[str, str]]:
    """Yield each place that pins the linter, with the version."""
    for entry in pre_commit.entries_for(linter):
        # The tag of a collection of hooks is not the linter's version.
        is_its_own = re.search(rf"(?:/|mirrors-){linter.name}\b", entry.repository)
        if is_its_own and (version := re.fullmatch(rf"v?({_VERSION})", entry.revision)):
            yield pre_commit.config, version[1]
    package = linter.package or linter.pinned_as
    exact = rf"(?<![\w-]){package}(?: *== *|@)({_VERSION})(?![\w.*])"
    locked = rf'(?m)^name = "{package}"\nversion = "({_VERSION})"'
    in_package_json = rf'"{package}": *"({_VERSION})"'
    for above in folder.upward() if package else ():
        for name, pattern in (
            ("uv.lock", locked),
            ("poetry.lock", locked),
            ("package.json", in_package_json),
        ):
            if found := re.findall(pattern, above.text(name)):
                yield name, found[-1]
        if found := re.findall(exact, f"{above.python_requirements}\n{above.scripts}"):
            yield "the project", found[0]


def _version_of(program: str, name: str) -> str:
    """Return the version of the Python or npm package that a program is from; empty if unknown."""
    real, folder = os.path.realpath(program), os.path.dirname(program)
    environment = glob.escape(os.path.dirname(os.path.dirname(real)))
    for pattern in ("lib/*/site-packages", "Lib/site-packages"):
        for path in glob.glob(f"{environment}/{pattern}/*.dist-info"):
            if found := re.fullmatch(rf"{name}-(.*)\.dist-info", os.path.basename(path)):
                return found[1]
    for path in (os.path.join(folder, "..", name), os.path.join(real, "..", "..")):
        try:
            with open(os.path.normpath(os.path.join(path, "package.json")), "rb") as file:
                package = json.load(file)
            if re.fullmatch(name, package["name"]):
                return str(package["version"])
        except (OSError, ValueError, LookupError, TypeError):
            continue
    return ""
