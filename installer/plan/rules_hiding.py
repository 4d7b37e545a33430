"""Which rules files hide which: several agents read only the first of a list that exists."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property

from hookseal.adapters.disk import Disk, View
from hookseal.formats.editors.markers import find_blocks
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import MARKDOWN
from hookseal.formats.text import lines_of, split_bom
from hookseal.installer.targets import Target, builtin_agents


def resolve(view: View, template: str) -> str:
    """A template's path, ending in a separator if it stands for the files in a folder."""
    return view.path(template) + os.sep * template.endswith("/")


def files_in(member: str) -> Iterator[str]:
    if not member.endswith(os.sep):
        yield from [member] * os.path.isfile(member)
        return
    for folder, _, names in os.walk(member):
        yield from (os.path.join(folder, name) for name in names)


def covers(member: str, path: str) -> bool:
    return path.startswith(member) if member.endswith(os.sep) else path == member


class Hiding:
    """The tree as it will be, for one tool: `coming` holds the files that it is about to write."""

    def __init__(self, disk: Disk, name: str, targets: Iterable[Target] = ()) -> None:
        self.disk = disk
        self.name = name
        self.agents = list(dict.fromkeys(target.agent for target in targets))
        self.coming: set[str] = set()

    def chains_of(self, target: Target) -> list[list[str]]:
        view = target.view(self.disk, self.name)
        return [[resolve(view, member) for member in chain] for chain in target.agent.reads_first]

    @cached_property
    def _own_chains(self) -> list[list[str]]:
        return [
            chain for agent in self.agents for chain in self.chains_of(Target(agent, "project"))
        ]

    @cached_property
    def _all_chains(self) -> list[list[str]]:
        others = [
            Target(agent, "project") for agent in builtin_agents() if agent not in self.agents
        ]
        return self._own_chains + [chain for other in others for chain in self.chains_of(other)]

    def will_exist(self, member: str) -> bool:
        below = member.endswith(os.sep) and any(path.startswith(member) for path in self.coming)
        return below or member in self.coming or any(files_in(member))

    def hider(self, target: Target, path: str) -> str | None:
        """The file or folder that keeps this agent from reading `path`."""
        for chain in self.chains_of(target):
            if any(covers(member, path) for member in chain):
                first = next(m for m in chain if covers(m, path) or self.will_exist(m))
                if not covers(first, path) and not _same(first, path):
                    return first
        return None

    def hidden_by(self, path: str, well_known: bool) -> list[str]:
        """The user's files that some agent will not read because we made `path`."""
        hidden = []
        # A well-known name can hide a file from any agent; a name made from the tool's cannot.
        for chain in self._all_chains if well_known else self._own_chains:
            ours = next((n for n, member in enumerate(chain) if covers(member, path)), None)
            if ours is not None:
                # A new file hides other tools' rules too; one that is there already has done so.
                is_new = not any(files_in(chain[ours]))
                live = (n for n, member in enumerate(chain) if self._is_theirs(member, is_new))
                first = next(live, ours)
                if first > ours and not _same(chain[first], path):
                    hidden.append(chain[first])
        return list(dict.fromkeys(hidden))

    def _is_theirs(self, member: str, other_tools: bool) -> bool:
        return any(self._has_foreign_text(file, other_tools) for file in files_in(member))

    def _has_foreign_text(self, file: str, other_tools: bool) -> bool:
        """Whether the file has rules besides ours. A blank file has none, so that the answer is
        the same before and after our block is added to it."""
        text = self.disk.text(file)
        if not text:
            return not _is_empty(file)  # one that we cannot read may hold anything
        text = split_bom(text)[1]
        if "hookseal:file" in text or ("--seal " in text and file.endswith(".json")):
            return False
        try:
            blocks = find_blocks(text, MARKDOWN)
        except HooksealError:
            return True
        lines = lines_of(text)
        for begin, end in reversed(blocks):
            if not other_tools or begin.seal.name == self.name:
                del lines[begin.line : end.line + 1]
        return bool("".join(lines).strip())


def _is_empty(file: str) -> bool:
    try:
        return os.path.getsize(file) == 0
    except OSError:
        return False


def _same(one: str, other: str) -> bool:
    """Through a link, or on a file system that ignores case."""
    try:
        return os.path.samefile(one, other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)
