"""Seals, and the hashes in them. Both are stored formats: docs/formats.md describes them."""

import hashlib
import json
import re
from functools import lru_cache
from typing import Any, NamedTuple

from hookseal.formats.errors import HooksealError

NAME = r"[a-z0-9]+(?:-[a-z0-9]+)*"
SEAL = rf"({NAME}):([A-Za-z0-9_.:-]+):([0-9a-f]{{16,64}})"
BLANK_HASH = "0" * 16
_MARKS = re.compile(r"(.*?)(?:(?:^|:)id-([\w-]+))?((?:^|:)taken)?")
_PLAIN_ID = re.compile(r"(?!.{41})\w+(?:-\w+)*", re.ASCII)


class Slot(NamedTuple):
    """The parts of a seal's slot. Only `base` is ever part of what is hashed."""

    base: str
    id: str = ""
    is_taken: bool = False  # the value stands in for one of the user's

    def __str__(self) -> str:
        parts = (self.base, self.id and f"id-{self.id}", "taken" * self.is_taken)
        return ":".join(filter(None, parts))


@lru_cache(maxsize=4096)
def parse_slot(slot: str) -> Slot:
    match = _MARKS.fullmatch(slot)
    return Slot(match[1], match[2] or "", bool(match[3])) if match else Slot(slot)


def id_in_seal(id: str | None) -> str:
    """Return an entry's id as a slot spells it: as it is if that is safe, or else as a hash."""
    if not id:
        return ""
    return id if _PLAIN_ID.fullmatch(id) else hash_text(id)


class Seal(NamedTuple):
    """Identifies an entry: the tool's name, which of its entries, and a hash of the content."""

    name: str
    slot: str
    hash: str

    def __str__(self) -> str:
        return ":".join(self)


def parse_seal(text: object) -> Seal | None:
    """Parse `name:slot:hash`. Returns None for anything else."""
    match = re.fullmatch(SEAL, text) if isinstance(text, str) else None
    return Seal(*match.groups()) if match else None


def check_name(name: object) -> None:
    """Raise unless `name` is valid as a tool's name."""
    if not (isinstance(name, str) and len(name) <= 64 and re.fullmatch(NAME, name)):
        raise HooksealError(
            f"{name!r} is not a valid name",
            "use up to 64 lower-case letters, digits and single hyphens, such as `my-lint`",
        )


def hash_text(text: str) -> str:
    """Return the first 16 hexadecimal digits of a text's SHA-256."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]


def hash_data(data: Any) -> str:
    """Hash what `data` means: neither key order nor `30` against `30.0` changes the result."""
    canonical = _canonical(data)
    return hash_text(json.dumps(canonical, sort_keys=True, separators=(",", ":"), default=str))


def _canonical(data: Any) -> Any:
    if isinstance(data, dict):
        return {str(key): _canonical(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_canonical(value) for value in data]
    return int(data) if isinstance(data, float) and data.is_integer() else data
