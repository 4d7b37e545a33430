"""Skills: a folder with a SKILL.md, whose sealed text lists the other files and their hashes."""

import os
import re
import stat
from collections.abc import Iterator
from typing import NamedTuple

from hookseal.adapters.disk import Disk, View, read_bytes
from hookseal.adapters.folders import is_inside
from hookseal.formats.editors.markers import SCREENED
from hookseal.formats.editors.whole_files import hash_asset
from hookseal.formats.entries import Entry
from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import Asset, File, Placement
from hookseal.formats.text import decode, split_bom, with_lf
from hookseal.installer.targets import Target

SLOT = "skill"
MAIN = "SKILL.md"
MAX_FILES = 500
_LISTED = re.compile(r"^<!-- hookseal:asset ([0-9a-f]{16}) (\S+) -->$", re.M)
_JUNK = ("__pycache__", ".git", ".DS_Store", "node_modules")


class Skill(NamedTuple):
    """A skill as its author wrote it. `text` is its SKILL.md, with the list of assets added."""

    folder: str
    text: str
    assets: list[Asset]  # with paths relative to the folder


def read_skill(folder: str) -> Skill:
    """Read a skill's folder. Refuses a link that leads out of it, and too many files."""
    folder = os.path.normpath(folder)
    text = _read(os.path.join(folder, MAIN), folder)
    assets = _read_assets(folder)
    try:
        body = with_lf(split_bom(decode(text))[1]).rstrip("\n")
    except HooksealError as error:
        raise error.at(os.path.join(folder, MAIN)) from None
    listed = [f"<!-- hookseal:asset {hash_asset(a.text)} {_quoted(a.file)} -->" for a in assets]
    return Skill(folder, "\n\n".join([body, *listed]) + "\n", assets)


def _read_assets(folder: str) -> list[Asset]:
    assets: list[Asset] = []
    for path in _files_below(folder):
        if len(assets) == MAX_FILES:
            raise HooksealError(f"more than {MAX_FILES} files", "keep a skill small", folder)
        name = os.path.relpath(path, folder).replace(os.sep, "/")
        if name != MAIN:
            content = _read(path, folder).decode(errors="surrogateescape")
            is_executable = bool(os.stat(path).st_mode & stat.S_IXUSR)
            assets.append(Asset(name, content, is_executable))
    return assets


def _files_below(folder: str) -> Iterator[str]:
    """In a fixed order, and without caches and the like."""
    for below, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in _JUNK)
        for name in sorted(names):
            if name not in _JUNK:
                yield os.path.join(below, name)


def _quoted(name: str) -> str:
    """Percent-encoded, so that it can neither end its comment nor spell a screened word."""
    unsafe = re.compile(rf"[^A-Za-z0-9_./]|(?:{SCREENED.pattern}).".encode(), re.I)
    raw = unsafe.sub(lambda byte: b"%%%02X" % byte[0][0], name.encode(errors="surrogateescape"))
    return raw.decode()


def _unquoted(name: str) -> str:
    raw = re.sub(rb"%([0-9A-F]{2})", lambda code: bytes([int(code[1], 16)]), name.encode())
    return raw.decode(errors="surrogateescape")


def _read(path: str, folder: str) -> bytes:
    try:
        if not is_inside(os.path.realpath(path), os.path.realpath(folder)):
            raise HooksealError("this link leads out of the skill", "put the file itself there")
        raw = read_bytes(path)
        if raw is None:
            raise HooksealError("there is no such file", f"`skill` names a folder with a {MAIN}")
    except HooksealError as error:
        raise error.at(path) from None
    return raw


def skill_sites(target: Target, view: View) -> list[Placement]:
    """Each SKILL.md with a seal where this agent looks for skills."""
    files = view.marked(f"{target.agent.skills[target.scope]}/*/{MAIN}")
    return [File(file, "").but(slot=SLOT) for file in files]


def skill_placement(skill: Skill, target: Target, view: View) -> Placement | None:
    """The SKILL.md to write, or None if the skill's own folder is where this agent looks."""
    folder = os.path.join(
        view.path(target.agent.skills[target.scope]), os.path.basename(skill.folder)
    )
    if os.path.realpath(folder) == os.path.realpath(skill.folder):
        return None
    return File(os.path.join(folder, MAIN), skill.text).but(slot=SLOT)


class Assets(NamedTuple):
    """The files beside one SKILL.md: those to look at, and those that should be there.

    `held` says that the SKILL.md has to stay, because a file that it lists was edited by hand.
    """

    sites: list[Placement]
    wanted: list[Placement]
    held: bool = False


def assets_of(
    main: Placement, wanted: Skill | None, disk: Disk, name: str, force: bool, is_replaced: bool
) -> Assets:
    """What to do with the files beside a SKILL.md, to install `wanted` or else to remove it.

    `main` is the site of the SKILL.md, with the agents that this run is about. `is_replaced`
    says that the tool takes over a SKILL.md without a seal that is there.
    """
    entry = next((entry for entry in disk.entries([main]) if entry.seal.name == name), None)
    is_taken_over = is_replaced and not disk.entries([main])
    if not (is_taken_over or _may_change(main, entry, wanted, force)):
        return Assets([], [])
    known = _listed(entry)
    new = {asset.file: asset for asset in wanted.assets} if wanted else {}
    sites: dict[str, Asset] = {}
    for path in {**known, **new}:
        asset = new.get(path, Asset(path, ""))
        file = os.path.normpath(os.path.join(os.path.dirname(main.file), path))
        sites[path] = asset.but(file=file, known=known.get(path), agents=main.agents)
    if not wanted and not force:
        edited: list[Placement] = [site for site in sites.values() if _is_edited(site)]
        if edited:
            return Assets(edited, [], held=True)
    return Assets(list(sites.values()), [sites[path] for path in new])


def _may_change(main: Placement, entry: Entry | None, wanted: Skill | None, force: bool) -> bool:
    """Whether this run may write or remove the files beside a SKILL.md."""
    if entry is None:
        return not os.path.exists(main.file)  # if it is there, the skill is someone else's
    if not entry.intact and not force:
        return False
    if wanted:
        return True
    return set(entry.agents) <= set(main.agents)  # no other agent still uses it


def _is_edited(asset: Asset) -> bool:
    try:
        raw = read_bytes(asset.file)
    except HooksealError:
        return True
    return raw is not None and hash_asset(raw.decode(errors="surrogateescape")) != asset.known


def _listed(entry: Entry | None) -> dict[str, str]:
    """The hash of each file that a SKILL.md lists, except paths that could leave its folder."""
    if not entry:
        return {}
    hashes = {}
    for hash, quoted in _LISTED.findall(entry.value):
        path = _unquoted(quoted)
        if not re.search(r"^/|[\\:\0]|(^|/)\.\.(/|$)", path):
            hashes[path] = hash
    return hashes
