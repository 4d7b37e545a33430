"""Skills: a folder with a SKILL.md, whose sealed text lists the other files and their hashes."""

import os
import re
from typing import NamedTuple

from hookseal.adapters.disk import Disk, View, read_bytes
from hookseal.adapters.project import is_inside
from hookseal.formats.errors import HooksealError
from hookseal.formats.holder import Entry
from hookseal.formats.markers import SCREENED, hash_asset
from hookseal.formats.placements import Asset, File, Placement
from hookseal.formats.text import decode, split_bom, with_lf
from hookseal.installer.targets import Target

SLOT = "skill"
MAIN = "SKILL.md"
MAX_FILES = 500
_LISTED = re.compile(r"^<!-- hookseal:asset ([0-9a-f]{16}) (\S+) -->$", re.M)
_JUNK = ("__pycache__", ".git", ".DS_Store", "node_modules")


class Skill(NamedTuple):
    folder: str
    text: str
    assets: list[Asset]  # with paths relative to the folder


def read_skill(folder: str) -> Skill:
    folder = os.path.normpath(folder)
    text, assets = _read(os.path.join(folder, MAIN), folder), list[Asset]()
    for below, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in _JUNK)
        for path in (os.path.join(below, name) for name in sorted(names) if name not in _JUNK):
            if len(assets) == MAX_FILES:
                raise HooksealError(f"more than {MAX_FILES} files", "keep a skill small", folder)
            name = os.path.relpath(path, folder).replace(os.sep, "/")
            if name != MAIN:
                content = _read(path, folder).decode(errors="surrogateescape")
                assets.append(Asset(name, content, bool(os.stat(path).st_mode & 0o100)))
    try:
        body = with_lf(split_bom(decode(text))[1]).rstrip("\n")
    except HooksealError as error:
        raise error.at(os.path.join(folder, MAIN)) from None
    listed = [f"<!-- hookseal:asset {hash_asset(a.text)} {_quoted(a.file)} -->" for a in assets]
    return Skill(folder, "\n\n".join([body, *listed]) + "\n", assets)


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
    files = view.marked(f"{target.agent.skills[target.scope]}/*/{MAIN}")
    return [File(file, "").but(slot=SLOT) for file in files]


def skill_placement(skill: Skill, target: Target, view: View) -> Placement | None:
    """None if the skill's own folder is where this agent looks."""
    folder = os.path.join(
        view.path(target.agent.skills[target.scope]), os.path.basename(skill.folder)
    )
    if os.path.realpath(folder) == os.path.realpath(skill.folder):
        return None
    return File(os.path.join(folder, MAIN), skill.text).but(slot=SLOT)


def asset_placements(
    disk: Disk,
    name: str,
    skill: Skill | None,
    sites: list[Placement],
    wanted: list[Placement],
    force: bool,
) -> tuple[list[Placement], list[Placement]]:
    """Sites and placements for the files beside each SKILL.md. They share its fate."""
    asset_sites: list[Placement] = []
    asset_wanted: list[Placement] = []
    for file in dict.fromkeys(site.file for site in sites if site.slot == SLOT):
        acting = tuple(agent for site in sites if site.file == file for agent in site.agents)
        wanting = tuple(agent for p in wanted if p.file == file for agent in p.agents)
        entries = disk.entries([File(file, "").but(slot=SLOT)])
        entry = next((entry for entry in entries if entry.seal.name == name), None)
        if not _may_change(entry, os.path.exists(file), acting, wanting, force):
            continue
        known = _listed(entry)
        new = {asset.file: asset for asset in skill.assets} if skill and wanting else {}
        for path in {**known, **new}:
            full = os.path.normpath(os.path.join(os.path.dirname(file), path))
            asset = new.get(path, Asset(full, "")).but(file=full, known=known.get(path))
            asset_sites.append(asset.but(agents=acting))
            asset_wanted += [asset.but(agents=wanting)] * (path in new)
    return asset_sites, asset_wanted


def _may_change(
    entry: Entry | None,
    exists: bool,
    acting: tuple[str, ...],
    wanting: tuple[str, ...],
    force: bool,
) -> bool:
    if entry is None:
        return not exists
    return (entry.intact or force) and bool(wanting or set(entry.agents) <= set(acting))


def _listed(entry: Entry | None) -> dict[str, str]:
    listed = _LISTED.findall(entry.value) if entry else []
    paths = {_unquoted(path): hash for hash, path in listed}
    return {p: hash for p, hash in paths.items() if not re.search(r"^/|[\\:\0]|(^|/)\.\.(/|$)", p)}
