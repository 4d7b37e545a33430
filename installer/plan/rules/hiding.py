"""Which rules files hide which: several agents read only the first of a list that exists.

Such a list is a chain. Each member of it is a file, or a folder if it ends in a separator.
"""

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
    """Return a template's path. It ends in a separator if it stands for a folder's files."""
    if template.endswith("/"):
        return view.path(template) + os.sep
    return view.path(template)


def files_in(member: str) -> Iterator[str]:
    """Yield the existing files of a member of a chain: the file itself, or all in the folder."""
    if not member.endswith(os.sep):
        if os.path.isfile(member):
            yield member
        return
    for folder, _, names in os.walk(member):
        yield from (os.path.join(folder, name) for name in names)


def covers(member: str, path: str) -> bool:
    """Return whether `path` is this member of a chain, or lies below it."""
    if member.endswith(os.sep):
        return path.startswith(member)
    return path == member


class Hiding:
    """Works out which rules files an agent will not read, once one tool is installed.

    The caller adds to `coming` each file that the install is about to write.
    """

    def __init__(self, disk: Disk, name: str, targets: Iterable[Target] = ()) -> None:
        self.disk = disk
        self.name = name
        self.agents = list(dict.fromkeys(target.agent for target in targets))
        self.coming: set[str] = set()
        self._hidden: dict[tuple[str, bool], list[str]] = {}

    def chains_of(self, target: Target) -> list[list[str]]:
        """Return the agent's chains, as paths."""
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
        """Return whether a member of a chain has a file now, or will have after the install."""
        if any(covers(member, path) for path in self.coming):
            return True
        return any(files_in(member))

    def hider(self, target: Target, path: str) -> str | None:
        """Return the file or folder that keeps this agent from reading `path`, if there is one."""
        for chain in self.chains_of(target):
            if any(covers(member, path) for member in chain):
                first = next(m for m in chain if covers(m, path) or self.will_exist(m))
                if not covers(first, path) and not _is_same_file(first, path):
                    return first
        return None

    def hidden_by(self, path: str, well_known: bool) -> list[str]:
        """Return the user's files that some agent will not read because we made `path`."""
        if (path, well_known) not in self._hidden:
            self._hidden[path, well_known] = self._find_hidden(path, well_known)
        return self._hidden[path, well_known]

    def _find_hidden(self, path: str, well_known: bool) -> list[str]:
        hidden = []
        # A well-known name can hide a file from any agent; a name made from the tool's cannot.
        chains = self._all_chains if well_known else self._own_chains
        for chain in chains:
            member = self._hidden_in(chain, path)
            if member is not None:
                hidden.append(member)
        return list(dict.fromkeys(hidden))

    def _hidden_in(self, chain: list[str], path: str) -> str | None:
        """Return the first member with the user's rules, if `path` comes before it in the chain."""
        ours = next((index for index, member in enumerate(chain) if covers(member, path)), None)
        if ours is None:
            return None
        # Other tools' rules count only against a new file: an existing file hides them already.
        is_new = not any(files_in(chain[ours]))
        for index, member in enumerate(chain):
            if self._has_others_rules(member, count_other_tools=is_new):
                if index > ours and not _is_same_file(member, path):
                    return member
                return None
        return None

    def _has_others_rules(self, member: str, count_other_tools: bool) -> bool:
        return any(
            self._file_has_others_rules(file, count_other_tools) for file in files_in(member)
        )

    def _file_has_others_rules(self, file: str, count_other_tools: bool) -> bool:
        """Return whether a file has rules besides this tool's.

        A blank file has none, so that the answer is the same before and after our block is added.
        """
        text = self.disk.text(file)
        if not text:
            return not _is_empty(file)  # an unreadable file may hold anything
        text = split_bom(text)[1]
        if "hookseal:file" in text or ("--seal " in text and file.endswith(".json")):
            return False
        try:
            blocks = find_blocks(text, MARKDOWN)
        except HooksealError:
            return True
        lines = lines_of(text)
        for begin, end in reversed(blocks):
            if not count_other_tools or begin.seal.name == self.name:
                del lines[begin.line : end.line + 1]
        return bool("".join(lines).strip())


def _is_empty(file: str) -> bool:
    try:
        return os.path.getsize(file) == 0
    except OSError:
        return False


def _is_same_file(one: str, other: str) -> bool:
    """Return whether two paths name one file, even through a link or by ignoring case."""
    try:
        return os.path.samefile(one, other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)
