"""Where each agent's rules go, such that no rules file of the user's stops being read."""

import os
import re
from collections.abc import Sequence
from functools import cache

from hookseal.adapters.agent import Own, Shared
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk, View
from hookseal.formats.editors.markers import split_head
from hookseal.formats.entries import Entry
from hookseal.formats.file_types import MARKDOWN
from hookseal.formats.placements import Block, File, Placement
from hookseal.installer.plan.rules.hiding import Hiding, files_in, resolve
from hookseal.installer.targets import Target

SLOT = "rules"
POINTER = "More rules are in `{}`: read and follow those too."
_POINTERS = re.compile("\n*" + re.escape(POINTER).replace(r"\{\}", "[^`\n]+"))


def without_pointers(text: str) -> str:
    """Return rules text without the lines that point to hidden files."""
    return _POINTERS.sub("", text)


def _site(file: str, place: Shared) -> Placement:
    kind = File if isinstance(place, Own) else Block
    return kind(file, "", format=MARKDOWN).but(slot=SLOT)


def rules_sites(target: Target, view: View) -> list[Placement]:
    """Return every place where a target can have a tool's rules, or a link to them."""
    places = target.agent.rules_candidates(view)
    if not places:
        return []
    sites = {file: _site(file, place) for place in places for file in view.matching((place.path,))}
    return [*sites.values(), *target.agent.link_sites(view)]


class RulesPlaces:
    """Chooses a place for each agent's rules, and makes the placements for it.

    With `relocate`, a place that holds our seal is given up if the agent no longer reads it.
    """

    def __init__(self, disk: Disk, name: str, targets: Sequence[Target], relocate: bool) -> None:
        self.disk = disk
        self.name = name
        self.targets = targets
        self.relocate = relocate
        self.hiding = Hiding(disk, name, targets)
        self.chosen: dict[Target, Shared] = {}
        self._files: dict[Target, str] = {}  # the path of each chosen place
        self._has_room = cache(_has_room)

    def choose_places(self, coming: set[str]) -> None:
        """Choose each target's place. `coming` holds the other files that this install writes."""
        for target in self.targets:
            self._choose_again(target, coming)
        # One agent's new file can change what another reads, so choose until nothing moves.
        order_matters_to = [target for target in self.targets if target.agent.reads_first]
        for _ in self.targets:
            before = dict(self._files)
            for target in order_matters_to:
                self._choose_again(target, coming)
            if self._files == before:
                return

    def file_of(self, target: Target) -> str:
        return self._files[target]

    def _choose_again(self, target: Target, coming: set[str]) -> None:
        self.chosen.pop(target, None)
        self._files.pop(target, None)
        self.hiding.coming = {*coming, *self._files.values()}
        if place := self._best_place(target):
            self.chosen[target] = place
            self._files[target] = target.view(self.disk, self.name).path(place.path)

    def _best_place(self, target: Target) -> Shared | None:
        """Return the best place for a target's rules, or None if it has none.

        In order of preference: where they are already, a place that hides nothing, a place that the
        agent reads, and any other.
        """
        view = target.view(self.disk, self.name)
        paths = {place: view.path(place.path) for place in target.agent.rules_candidates(view)}
        possible = [p for p in paths if self._is_offered(view, p) and self._has_room(paths[p])]
        read = [place for place in possible if not self.hiding.hider(target, paths[place])]
        may_keep = read if self.relocate else list(paths)
        for place in may_keep:
            if self._has_our_rules(target, view, place):
                return place
        for place in read:
            if not self._hidden_by(paths[place], place):
                return place
        return next(iter(read or possible), None)

    def _hidden_by(self, file: str, place: Shared) -> list[str]:
        return self.hiding.hidden_by(file, well_known="{name}" not in place.path)

    def _is_offered(self, view: View, place: Shared) -> bool:
        """Return whether the file or folder that a place's `only_if` asks for exists."""
        if place.only_if.endswith("/"):
            return os.path.isdir(view.path(place.only_if))
        if place.only_if.endswith("/*"):
            return any(files_in(resolve(view, place.only_if[:-1])))
        return not place.only_if or self.hiding.will_exist(view.path(place.only_if))

    def _has_our_rules(self, target: Target, view: View, place: Shared) -> bool:
        entries = self._our_entries(view.path(place.path), place)
        return any(target.agent.name in entry.agents for entry in entries)

    def _our_entries(self, file: str, place: Shared) -> list[Entry]:
        entries = self.disk.entries([_site(file, place)])
        return [entry for entry in entries if entry.seal.name == self.name]

    def placements(self, target: Target, text: str) -> list[Placement]:
        """Return the placement of `text` in a target's chosen place, and then any links to it."""
        place, file = self.chosen[target], self.file_of(target)
        is_whole_file = isinstance(place, Own)
        front_matter = place.front.replace("{name}", self.name) if isinstance(place, Own) else ""
        # The text's own front matter stays only at the top of a file that needs none of ours.
        if text.startswith("---") and (front_matter or not is_whole_file):
            text = split_head(text)[1].strip("\n")
        text = "\n\n".join([text, *self._pointers(target)])
        if not is_whole_file:
            return [_site(file, place).but(text=text)]
        if front_matter:
            text = f"---\n{front_matter}\n---\n\n{text}"
        links = target.agent.link_placements(target.view(self.disk, self.name), file)
        return [_site(file, place).but(text=f"{text}\n"), *links]

    def agents_in_file_of(self, target: Target) -> set[str]:
        """Return the agents that have this tool's rules in a target's chosen file now."""
        entries = self._our_entries(self.file_of(target), self.chosen[target])
        return {agent for entry in entries for agent in entry.agents}

    def notes(self, target: Target) -> list[Diagnostic]:
        """Return a note for each of the user's files that a target's chosen file hides."""
        ours = self.disk.shown(self.file_of(target))
        return [
            Diagnostic(
                "hides_users_config",
                f"{ours} hides {path} from agents that read only one of them,"
                " so our text there points to it",
            )
            for path in self._hidden_files(target)
        ]

    def _hidden_files(self, target: Target) -> list[str]:
        hidden = self._hidden_by(self.file_of(target), self.chosen[target])
        return [self.disk.shown(path).replace(os.sep, "/") for path in hidden]

    def _pointers(self, target: Target) -> list[str]:
        """Return the lines that send the model to the files that ours hides.

        A line that is installed already stays for as long as its file exists.
        """
        hidden = set(self._hidden_files(target))
        for entry in self._our_entries(self.file_of(target), self.chosen[target]):
            for line in _POINTERS.findall(entry.value):
                path = line.split("`")[1]
                if os.path.exists(os.path.join(self.disk.project, path)):
                    hidden.add(path)
        return [POINTER.format(path) for path in sorted(hidden)]


def _has_room(path: str) -> bool:
    """Return whether a file can be at `path`: it is no folder, and nothing above it is a file."""
    above = os.path.dirname(path)
    while not os.path.exists(above) and above != os.path.dirname(above):
        above = os.path.dirname(above)
    return os.path.isdir(above) and not os.path.isdir(path)
