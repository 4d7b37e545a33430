"""Settings that an administrator lays over the user's, and that can switch our hooks off."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.formats.light_typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hookseal.adapters.disk import View


def switched_off(
    view: View, files: Sequence[str], keys: tuple[str, ...], off: bool
) -> Iterator[Diagnostic]:
    """Yield a problem if the last file that sets these keys gives them the value `off`.

    The files may be those of several systems. A file that is no absolute path here is skipped.
    """
    here = filter(os.path.isabs, files)
    setting = [file for file in here if view.disk.data(file, *keys) is not None]
    if setting and view.disk.data(setting[-1], *keys) is off:
        cause = f"your hooks are switched off by {'.'.join(keys)} in {setting[-1]}"
        yield Diagnostic("switched_off", cause, "ask your administrator")


def system_files(view: View, variable: str, usual: Sequence[str]) -> Sequence[str]:
    """Return the file that a variable names, or else the usual files."""
    moved = view.disk.env.get(variable)
    return [os.path.abspath(moved)] if moved else usual
