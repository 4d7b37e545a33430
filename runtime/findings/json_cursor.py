"""JSON read a piece at a time, because `json.loads` can need thirty times the size of its text."""

import json
import re
from collections.abc import Iterator
from typing import Any

_WINDOW = 4096  # a list or object that fits is decoded in one go
_ROOM = 1 << 20  # how many characters of one value are kept
_SPACE = re.compile(r"[ \t\r\n]*")
_decode = json.JSONDecoder(strict=False).raw_decode


class Cursor:
    """A position in a text. Bad JSON raises ValueError, or RecursionError if nested too deep."""

    def __init__(self, text: str, steps: int) -> None:
        self.text = text
        self.at = 0
        self.steps = steps
        self._room = 0

    def peek(self) -> str:
        """The next character that is not white space."""
        if space := _SPACE.match(self.text, self.at):
            self.at = space.end()
        return self.text[self.at : self.at + 1]

    def members(self) -> Iterator[Any]:
        """Stop at each member of an object (giving its key) or list (giving None).

        A member that the caller does not read is skipped, and so is a value with no members.
        """
        close = {"{": "}", "[": "]"}.get(self.peek())
        if close is None:
            return
        self.at += 1
        while self.peek() != close:
            self.steps -= 1
            if self.steps < 0:
                raise ValueError("too many values")
            key = self._key() if close == "}" else None
            start = self.at
            yield key
            if self.at == start:
                self.value()
            if self.peek() != close:
                self._pass(",")
        self.at += 1

    def values(self) -> Iterator[Any]:
        """The value of each member of the next object or list."""
        return (self.value() for _ in self.members())

    def value(self) -> Any:
        """The next value. A very large list or object comes back without its later members."""
        self._room = _ROOM
        return self._value()

    def _value(self) -> Any:
        start = self.peek()
        self._room -= 32
        if start not in ("[", "{"):
            value, self.at = _decode(self.text, self.at)
            return value[:_WINDOW] if isinstance(value, str) else value
        try:
            value, length = _decode(self.text[self.at : self.at + _WINDOW])
        except ValueError:
            self.steps -= 4  # an attempt that fails has cost as much as several that succeed
            return self._large(start)
        self.at += length
        self._room -= length
        return value

    def _large(self, start: str) -> Any:
        """Read a list or an object member by member, keeping as many as there is room for."""
        kept = []
        for key in self.members():
            wanted = self._room > 0
            value = self._value()
            if wanted:
                kept.append((key, value))
        if start == "{":
            return dict(kept)
        return [value for _, value in kept]

    def _key(self) -> Any:
        if self.peek() != '"':
            raise ValueError("expected a key")
        key, self.at = _decode(self.text, self.at)
        self._pass(":")
        return key

    def _pass(self, mark: str) -> None:
        if self.peek() != mark:
            raise ValueError(f"expected {mark}")
        self.at += 1
        self.peek()
