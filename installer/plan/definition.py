"""What one installation should hold."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

from hookseal.adapters.tool import Hook, Tool
from hookseal.installer.targets import Target
from hookseal.installer.write.noted_extras import AREAS, Area

Part = Literal["hooks", "rules", "mcp", "skill", "extras"]
PARTS: tuple[Part, ...] = ("hooks", "rules", "mcp", "skill", "extras")


class Definition(NamedTuple):
    """A tool as it should be for one agent at one scope. A plan takes nothing else."""

    tool: Tool
    target: Target
    # The name in its seals: the tool's, unless another project's tool of that name has taken it.
    sealed_as: str
    # The parts that it speaks for. Any other is left as it is.
    parts: tuple[Part, ...] = PARTS
    # Where it speaks for its extras, and for the files that its `replaces` names.
    extras_in: tuple[Area, ...] = AREAS
    # The only project in which it may run, for one at user scope that names a project's file.
    tied_to: str = ""
    gate: bool = False
    rules_only: bool = False
    is_installed: bool = False  # it takes the place of an installation
    launcher_is_own_cli: bool = False
    # Only to judge generated rules that ask the model to run each command itself.
    leaves_steps_to_model: bool = False
    # For each program, the folder that is noted for it now.
    program_folders: Mapping[str, str] = MappingProxyType({})

    # A definition that is read back from an installation has these as they stand there.
    is_read_back: bool = False
    rules_text: str | None = None
    server_hooks: Sequence[Hook] | None = None
