"""The only code that writes config."""

from hookseal.formats.errors import HooksealError
from hookseal.formats.placements import Block, File, Item, Key
from hookseal.installer.placing import inspect, place, retract

__all__ = ["Block", "File", "HooksealError", "Item", "Key", "inspect", "place", "retract"]
