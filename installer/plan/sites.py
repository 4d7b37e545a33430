"""Sites: the places where a part of a tool could be, and so where to look for its seals."""

from hookseal.adapters.disk import Disk, View
from hookseal.formats.entries import Entry
from hookseal.formats.placements import Placement
from hookseal.installer.plan.model import Part
from hookseal.installer.plan.rules.places import rules_sites
from hookseal.installer.plan.skills import skill_sites
from hookseal.installer.targets import Target


def sites_of(target: Target, view: View, part: Part) -> list[Placement]:
    """Return the places where a target can have one part of a tool."""
    agent, scope = target
    sites: list[Placement] = []
    if part == "hooks" and scope in agent.hook_files:
        sites = agent.hook_sites(view)
    elif part == "rules":
        sites = rules_sites(target, view)
    elif part == "mcp" and scope in agent.mcp_files:
        sites = agent.mcp_sites(view)
    elif part == "skill" and scope in agent.skills:
        sites = skill_sites(target, view)
    return [site.but(agents=(agent.name,)) for site in sites]


def entries_of(target: Target, disk: Disk, sealed_as: str, part: Part) -> list[Entry]:
    """Return the entries that a target has for one part of a tool."""
    entries = disk.entries(sites_of(target, target.view(disk, sealed_as), part))
    return [entry for entry in entries if entry.seal.name == sealed_as]
