"""Skills: a folder with a SKILL.md, whose sealed text lists the other files and their hashes."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from hookseal.adapters.disk import View, read_bytes
from hookseal.adapters.folders import is_inside
from hookseal.formats.editors.markers import SCREENED
from hookseal.formats.editors.whole_files import hash_asset
from hookseal.formats.entries import Entry
from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import Asset, File, OldFile, Placement
from hookseal.formats.text import decode, split_bom, with_lf
from hookseal.installer.plan.model import Definition, InstallPlan, is_name_of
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
    """Yield a folder's files in a fixed order, without caches and the like."""
    for below, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in _JUNK)
        for name in sorted(names):
            if name not in _JUNK:
                yield os.path.join(below, name)


def _quoted(name: str) -> str:
    """Percent-encode a name, so that it can neither end its comment nor spell a screened word."""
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
    """Return each SKILL.md with a seal, where this agent looks for skills."""
    files = view.marked(f"{target.agent.skills[target.scope]}/*/{MAIN}")
    return [File(file, "").but(slot=SLOT) for file in files]


def plan_skills(plan: InstallPlan, definitions: Sequence[Definition], force: bool) -> None:
    """Add the definitions' skills, and the files beside each SKILL.md that the plan looks at."""
    read = cache(read_skill)
    wanted: dict[str, Skill] = {}  # by the path of its SKILL.md
    for definition in definitions:
        if "skill" not in definition.parts:
            continue
        for folder in definition.tool.skill_folders:
            skill = read(os.path.join(plan.disk.project, folder))
            if file := _plan_main_file(plan, definition, skill):
                wanted[file] = skill
    for file in dict.fromkeys(site.file for site in plan.sites if site.slot == SLOT):
        _plan_assets(plan, file, wanted.get(file), force)


def _plan_main_file(plan: InstallPlan, definition: Definition, skill: Skill) -> str | None:
    """Add a skill's SKILL.md, and return its path. Return None if the agent gets no copy."""
    target, name = definition.target, definition.tool.name
    if target.scope not in target.agent.skills:
        plan.note(target, "left_out", f"no skills at {target.scope} scope")
        return None
    plan.installed_for.add(target)
    skills_folder = plan.view(target).path(target.agent.skills[target.scope])
    folder = os.path.join(skills_folder, os.path.basename(skill.folder))
    if os.path.realpath(folder) == os.path.realpath(skill.folder):
        return None  # the agent reads the original
    main = File(os.path.join(folder, MAIN), skill.text).but(slot=SLOT)
    owners = {entry.seal.name for entry in plan.disk.entries([main])} - {plan.sealed_as}
    if any(is_name_of(owner, name) for owner in owners):
        plan.note(target, "namesake", f"the skill stays as another project's `{name}` installed it")
        return None
    plan.look(target, [main])
    plan.want(target, [main])
    return main.file


def _plan_assets(plan: InstallPlan, file: str, skill: Skill | None, force: bool) -> None:
    """Add the files beside the SKILL.md `file`, to install `skill` or else to remove them."""
    mains = [site for site in plan.sites if (site.file, site.slot) == (file, SLOT)]
    main = mains[0].but(agents=tuple(agent for site in mains for agent in site.agents))
    entries = plan.disk.entries([main])
    entry = next((entry for entry in entries if entry.seal.name == plan.sealed_as), None)
    is_replaced = any(isinstance(site, OldFile) and site.file == file for site in plan.sites)
    is_taken_over = is_replaced and not entries
    if not (is_taken_over or _may_change(main, entry, skill, force)):
        return

    sites, wanted = _assets_beside(main, entry, skill)
    if not skill and not force and (edited := list(filter(_is_edited, sites))):
        # The SKILL.md stays, since it lists a file that was edited by hand.
        sites = edited
        plan.sites = [site for site in plan.sites if site.file != file]

    # A file that is ours has no seal of its own, but is not to be taken over again.
    ours = {site.file for site in sites if site.known}
    plan.sites = [s for s in plan.sites if not (isinstance(s, OldFile) and s.file in ours)]
    if file in plan.confined:
        plan.confined.update(site.file for site in sites)
    # They go before their SKILL.md, which is how a rerun would find them.
    plan.sites = [*sites, *plan.sites]
    plan.wanted = [*wanted, *plan.wanted]


def _assets_beside(
    main: Placement, entry: Entry | None, skill: Skill | None
) -> tuple[list[Asset], list[Asset]]:
    """Return the files that the installed or the new SKILL.md lists, and then the new one's."""
    known = _listed(entry)
    new = {asset.file: asset for asset in skill.assets} if skill else {}
    sites: dict[str, Asset] = {}
    for path in {**known, **new}:
        asset = new.get(path, Asset(path, ""))
        file = os.path.normpath(os.path.join(os.path.dirname(main.file), path))
        sites[path] = asset.but(file=file, known=known.get(path), agents=main.agents)
    return list(sites.values()), [sites[path] for path in new]


def _may_change(main: Placement, entry: Entry | None, wanted: Skill | None, force: bool) -> bool:
    """Return whether this run may write or remove the files beside a SKILL.md."""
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
    """Return the hash of each file that a SKILL.md lists, except paths that leave its folder."""
    if not entry:
        return {}
    hashes = {}
    for hash, quoted in _LISTED.findall(entry.value):
        path = _unquoted(quoted)
        if not re.search(r"^/|[\\:\0]|(^|/)\.\.(/|$)", path):
            hashes[path] = hash
    return hashes
