"""Aider, which reads only the files under `read:`. A `lint-cmd` would replace the user's."""

from __future__ import annotations

import os
from collections.abc import Iterator

from hookseal.adapters.agent import Agent, Own
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.formats.light_typing import TYPE_CHECKING
from hookseal.formats.placements import Item, Placement

if TYPE_CHECKING:
    from hookseal.adapters.disk import View

_CONFIG = {"user": "~/.aider.conf.yml", "project": ".aider.conf.yml"}


class Aider(Agent):
    name = "aider"
    title = "Aider"
    verified = "0.86.2"
    programs = ("aider",)
    folder = _CONFIG["user"]
    signs = (_CONFIG["project"],)
    default_scope = "project"

    rules = {
        "user": (Own("{config}/hookseal/{name}/rules.md"),),
        "project": (Own(".hookseal/{name}/rules.md"),),
    }

    def link_sites(self, view: View) -> list[Placement]:
        file = view.path(_CONFIG[view.scope])
        return [Item(file, ("read",), None, carrier="comment").but(slot="read")]

    def link_placements(self, view: View, file: str) -> list[Placement]:
        own = file if view.scope == "user" else os.path.relpath(file, view.disk.project)
        return [self.link_sites(view)[0].but(value=own.replace(os.sep, "/"))]

    def file_it_would_hide(self, view: View) -> str:
        """Return the user's config if a project's `read:` would replace its `read:`.

        The user's paths cannot be copied to the project's file, since that is committed.
        """
        if view.scope == "project" and _listed(view, "user") and not _listed(view, "project"):
            return view.path(_CONFIG["user"])
        return ""

    def rules_problems(self, view: View) -> Iterator[Diagnostic]:
        ours = f"hookseal/{view.name}/rules.md"
        nearer = _listed(view, "project")
        if view.scope == "user" and nearer and not any(path.endswith(ours) for path in nearer):
            cause = "`read:` in this project's .aider.conf.yml hides the one in your home"
            yield Diagnostic("hidden", cause, "install with --project as well")


def _listed(view: View, scope: str) -> list[str]:
    """Return the files under `read:` in the config at a scope."""
    listed = view.data(_CONFIG[scope], "read")
    paths = listed if isinstance(listed, list) else [listed]
    return [path for path in paths if isinstance(path, str)]


AGENT = Aider()
