"""Where each agent's rules go, such that no rules file of the user's stops being read."""

import os
import re
from collections.abc import Iterator, Sequence

from hookseal.adapters.agent import Own, Shared
from hookseal.adapters.disk import Disk, View
from hookseal.formats.markers import split_head
from hookseal.formats.placements import Block, File, Placement
from hookseal.formats.syntax import MARKDOWN
from hookseal.installer.hiding import Hiding, files_in, resolve
from hookseal.installer.targets import Target

SLOT = "rules"
POINTER = "More rules are in `{}`: read and follow those too."
_POINTERS = re.compile("\n*" + re.escape(POINTER).replace(r"\{\}", "[^`\n]+"))


def without_pointers(text: str) -> str:
    return _POINTERS.sub("", text)


def _site(file: str, place: Shared) -> Placement:
    kind = File if isinstance(place, Own) else Block
    return kind(file, "", format=MARKDOWN).but(slot=SLOT)


def rules_sites(target: Target, view: View) -> list[Placement]:
    places = target.agent.rules_places(view)
    sites = {file: _site(file, place) for place in places for file in view.matching(place.path)}
    return [*sites.values(), *(target.agent.link_sites(view) if places else ())]


class RulesPlan:
    """`coming` is the other files that this install writes. `relocate` gives up a place that
    holds our seal if the agent no longer reads it."""

    def __init__(
        self, disk: Disk, name: str, targets: Sequence[Target], coming: set[str], relocate: bool
    ) -> None:
        self.disk = disk
        self.name = name
        self.relocate = relocate
        self.hiding = Hiding(disk, name, targets)
        self.chosen: dict[Target, Shared] = {}
        # One agent's new file can change what another reads, so choose until nothing moves.
        files: dict[Target, str] = {}
        for round in range(len(targets) + 1):
            before = dict(files)
            for target in (t for t in targets if not round or t.agent.reads_first):
                files.pop(target, None)
                self.chosen.pop(target, None)
                self.hiding.coming = {*coming, *files.values()}
                if place := self._choose(target):
                    self.chosen[target] = place
                    files[target] = target.view(disk, name).path(place.path)
            if files == before:
                break

    def _choose(self, target: Target) -> Shared | None:
        view = target.view(self.disk, self.name)
        paths = {place: view.path(place.path) for place in target.agent.rules_places(view)}
        possible = [p for p, path in paths.items() if _has_room(path) and self._is_there(view, p)]
        read = [place for place in possible if not self.hiding.hider(target, paths[place])]
        kept = [p for p in (read if self.relocate else paths) if self._holds_ours(target, view, p)]
        harmless = (place for place in read if not self._hidden_by(paths[place], place))
        return next(iter(kept), None) or next(harmless, None) or next(iter(read or possible), None)

    def _hidden_by(self, file: str, place: Shared) -> list[str]:
        return self.hiding.hidden_by(file, well_known="{name}" not in place.path)

    def _is_there(self, view: View, place: Shared) -> bool:
        if place.only_if.endswith("/"):
            return os.path.isdir(view.path(place.only_if))
        if place.only_if.endswith("/*"):
            return any(files_in(resolve(view, place.only_if[:-1])))
        return not place.only_if or self.hiding.will_exist(view.path(place.only_if))

    def _holds_ours(self, target: Target, view: View, place: Shared) -> bool:
        entries = self.disk.entries([_site(view.path(place.path), place)])
        return any(e.seal.name == self.name and target.agent.name in e.agents for e in entries)

    def placements(self, target: Target, text: str, notes: list[str]) -> Iterator[Placement]:
        view, place = target.view(self.disk, self.name), self.chosen[target]
        file = view.path(place.path)
        front = place.front.replace("{name}", self.name) if isinstance(place, Own) else ""
        if text.startswith("---") and (front or not isinstance(place, Own)):
            text = split_head(text)[1].strip("\n")
        text = "\n\n".join([text, *self._pointers(file, place, notes)])
        if not isinstance(place, Own):
            yield _site(file, place).but(text=text)
            return
        yield _site(file, place).but(text=f"---\n{front}\n---\n\n" * bool(front) + text + "\n")
        yield from target.agent.link_placements(view, file)

    def _pointers(self, file: str, place: Shared, notes: list[str]) -> list[str]:
        """Lines that lead the model to the files that ours hides. Each stays with its file."""
        hidden = [self.disk.shown(p).replace(os.sep, "/") for p in self._hidden_by(file, place)]
        notes += [
            f"{self.disk.shown(file)} hides {path} from agents that read only one of them,"
            " so our text there points to it"
            for path in hidden
        ]
        ours = [e for e in self.disk.entries([_site(file, place)]) if e.seal.name == self.name]
        earlier = [line.split("`")[1] for e in ours for line in _POINTERS.findall(e.value)]
        hidden += [p for p in earlier if os.path.exists(os.path.join(self.disk.project, p))]
        return [POINTER.format(path) for path in sorted(set(hidden))]


def _has_room(path: str) -> bool:
    """Whether a file can be at `path`: it is no folder, and nothing above it is a file."""
    above = os.path.dirname(path)
    while not os.path.exists(above) and above != os.path.dirname(above):
        above = os.path.dirname(above)
    return os.path.isdir(above) and not os.path.isdir(path)
