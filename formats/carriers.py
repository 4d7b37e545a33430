"""How a seal travels inside a value: as an argument of its command, or as a key of its own."""

import re
import shlex
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from hookseal.formats.errors import HooksealError
from hookseal.formats.seals import BLANK_HASH, SEAL, Seal, parse_seal

VARIABLE = "HOOKSEAL_SEAL"
_IN_COMMAND = re.compile(rf"(?<!\S)(?:--seal |{VARIABLE}=){SEAL}(?!\S)")


def has_argument_seal(text: str) -> bool:
    """Return whether a file's text could hold a seal in an argument or an environment variable."""
    return "--seal" in text or VARIABLE in text


def holds_a_seal(text: str) -> bool:
    """Return whether a text seems to have any tool's seal in it, with whatever carrier."""
    if not any(sign in text for sign in ("seal", "SEAL", '"__')):  # which is far quicker
        return False
    as_argument = rf"(?:--seal|SEAL|hookseal:)\W*{SEAL}"
    as_key = r'"__[a-z0-9-]+"\s*:\s*\{[^{}]*"hash"'
    return bool(re.search(rf"hookseal:(?:begin|file) |{as_argument}|{as_key}", text))


def argument_seal(value: Any) -> Seal | None:
    """Return the first seal in a command line, argument list or environment inside `value`."""
    if isinstance(value, str):
        return _command_seal(value)
    if isinstance(value, dict):
        return parse_seal(value.get(VARIABLE)) or _first_argument_seal(value.values())
    if isinstance(value, list):
        return _seal_after_flag(value) or _first_argument_seal(value)
    return None


def _first_argument_seal(values: Iterable[Any]) -> Seal | None:
    for value in values:
        if seal := argument_seal(value):
            return seal
    return None


def _seal_after_flag(arguments: list[Any]) -> Seal | None:
    if "--seal" not in arguments[:-1]:
        return None
    return parse_seal(arguments[arguments.index("--seal") + 1])


@lru_cache(maxsize=256)
def _command_seal(command: str) -> Seal | None:
    match = _IN_COMMAND.search(command)
    if not match:
        return None
    before = command[: match.start()]
    if not re.search(r"""['"\\]""", before):
        return Seal(*match.groups())
    try:
        shlex.split(before)
    except ValueError:  # inside quotes, it is only text that another command mentions
        if not before.endswith((" # ", " <# ")):
            return None
    return Seal(*match.groups())


def swap_seal(value: Any, old: Seal, new: Seal) -> Any:
    """Return a copy of `value` with `old` replaced by `new` in every string."""
    if isinstance(value, dict):
        return {key: swap_seal(inner, old, new) for key, inner in value.items()}
    if isinstance(value, list):
        return [swap_seal(inner, old, new) for inner in value]
    return value.replace(str(old), str(new)) if isinstance(value, str) else value


def with_blank_argument(value: Any, name: str, slot: str) -> Any:
    """Return `value` with a blank-hash seal at the end of its command, unless it has that seal."""
    blank = Seal(name, slot, BLANK_HASH)
    if argument_seal(value) == blank:
        return value
    if isinstance(value, str):
        return f"{value} --seal {blank}"
    if isinstance(value, list):
        return [*value, "--seal", str(blank)]
    for key in ("args", "command"):
        if isinstance(value, dict) and isinstance(value.get(key), str | list):
            return {**value, key: with_blank_argument(value[key], name, slot)}
    raise HooksealError(
        "the value holds no command to carry the seal",
        "give it a `command`, or use another carrier",
    )


def key_seals(value: Any) -> list[Seal]:
    """Return the seal in each `"__name": {"slot": ..., "hash": ...}` key of an object."""
    seals = []
    for key, inner in value.items() if isinstance(value, dict) else ():
        if isinstance(key, str) and key.startswith("__") and isinstance(inner, dict):
            # The slot is optional here, but `parse_seal` needs one.
            seal = parse_seal(f"{key[2:]}:{inner.get('slot', 'none')}:{inner.get('hash')}")
            if seal:
                seals.append(seal._replace(slot=str(inner.get("slot", ""))))
    return seals


def with_key(value: dict[str, Any], seal: Seal) -> dict[str, Any]:
    """Return a copy of the object with the seal in a key of its own."""
    slot = {"slot": seal.slot} if seal.slot else {}
    return {**value, f"__{seal.name}": {**slot, "hash": seal.hash}}


def without_keys(value: Any, seals: Iterable[Seal]) -> Any:
    """Return a value without the keys that hold these seals."""
    keys = {f"__{seal.name}" for seal in seals}
    return {key: inner for key, inner in value.items() if key not in keys} if keys else value
