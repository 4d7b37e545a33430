"""A parsed config file whose edits are splices, each proved by parsing the result."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self

from hookseal.formats.errors import HooksealError
from hookseal.formats.text import indent_at, insert_lines, line_start, remove_lines

Path = tuple[str | int, ...]
MAX_DEPTH = 200


class Comment(NamedTuple):
    """A comment on a line of its own. `start` and `end` span that line, with its ending."""

    text: str
    start: int
    end: int


def too_deep() -> HooksealError:
    return HooksealError(
        f"nested deeper than the limit of {MAX_DEPTH} levels", "flatten it, or edit it by hand"
    )


def dotted(path: Path) -> str:
    return ".".join(map(str, path)) or "the top level"


class Document(ABC):
    """One text (without its BOM) and its data. An edit returns a new document.

    `data` is plain dicts, lists and scalars, or None for a text that holds no value. Removing what
    was inserted gives back the same text, in whatever order several insertions are removed.
    """

    format: ClassVar[str]
    holds_comments: ClassVar[bool] = False
    text: str
    data: Any

    @abstractmethod
    def __init__(self, text: str) -> None:
        """Parse `text`, or raise a `HooksealError` that names the line."""

    def insert(self, path: Path, value: Any) -> Self:
        """Add a key, or append to a list (the last step is its length). The parent must exist."""
        if self.data is None or self.get(path[:-1]) is None:
            first = [value] if isinstance(path[-1], int) else {path[-1]: value}
            expected = _changed(self.data, path[:-1], lambda _: first)
        else:
            expected = _changed(self.data, path[:-1], lambda it: _with(it, path[-1], value))
        return self._proved(self._insert(path, value), path, expected)

    def replace(self, path: Path, value: Any) -> Self:
        """Give the value at `path` a new text, in the same place."""
        expected = _changed(self.data, path, lambda _: value)
        return self._proved(self._replace(path, value), path, expected)

    def remove(self, path: Path) -> Self:
        """Remove a key or a list element with all that it holds; `()` is the whole value."""
        if not path:
            return self._proved(self._remove(path), path, None, {})
        expected = _changed(self.data, path[:-1], lambda it: _without(it, path[-1]))
        return self._proved(self._remove(path), path, expected, *self._also(expected, path[:-1]))

    def wrap(self, path: Path) -> Self:
        """Make the scalar at `path` the only element of a list, keeping its text."""
        expected = _changed(self.data, path, lambda it: [it])
        return self._proved(self._wrap(path), path, expected)

    def unwrap(self, path: Path) -> Self:
        """Undo `wrap`."""
        expected = _changed(self.data, path, lambda it: it[0])
        return self._proved(self._unwrap(path), path, expected)

    def annotate(self, path: Path, comment: str) -> Self:
        """Put a `#` comment on a new line above the value at `path`."""
        anchor = self.anchor(path)
        line = f"{indent_at(self.text, anchor)}# {comment}"
        text = insert_lines(self.text, line_start(self.text, anchor), line)
        return self._proved(text, path, self.data)

    def uncomment(self, comment: Comment) -> Self:
        text = remove_lines(self.text, comment.start, comment.end)
        return self._proved(text, (), self.data)

    def get(self, path: Path) -> Any:
        """The value at a path that exists."""
        value = self.data
        for step in path:
            value = value[step]
        return value

    def comments(self) -> list[Comment]:
        """The `#` comments that have a line to themselves, without the `#` and outer space."""
        return []

    def anchor(self, path: Path) -> int:
        """Where the value at `path` starts, or else the nearest place before it whose line can
        have a comment above it."""
        raise NotImplementedError

    def can_prune(self, path: Path) -> bool:
        """Whether removing the container at `path` would lose no comment."""
        return True

    @abstractmethod
    def _insert(self, path: Path, value: Any) -> str: ...

    @abstractmethod
    def _replace(self, path: Path, value: Any) -> str: ...

    @abstractmethod
    def _remove(self, path: Path) -> str: ...

    def _wrap(self, path: Path) -> str:
        raise HooksealError(f"`{dotted(path)}` is not a list", "make it a list, then try again")

    def _unwrap(self, path: Path) -> str:
        raise NotImplementedError

    def _also(self, expected: Any, parent: Path) -> list[Any]:
        """Other right results of a removal, where the format cannot spell an emptied `parent`."""
        return []

    def _reparse(self, text: str) -> Self:
        return type(self)(text)

    def _proved(self, text: str, path: Path, *expected: Any) -> Self:
        try:
            edited = self._reparse(text)
        except HooksealError:
            pass
        else:
            if edited.data in expected:
                return edited
        raise HooksealError(
            f"`{dotted(path)}` cannot be edited without changing other data",
            "simplify that part of the file, or make this change by hand",
        )


def _changed(data: Any, path: Path, change: Callable[[Any], Any]) -> Any:
    """A copy of `data` that differs at `path` alone, even where one object is in two places."""
    if not path:
        return change(data)
    return _with(data, path[0], _changed(data[path[0]], path[1:], change))


def _with(container: Any, step: str | int, value: Any) -> Any:
    if isinstance(container, dict):
        return {**container, step: value}
    assert isinstance(step, int)
    return [*container[:step], value, *container[step + 1 :]]


def _without(container: Any, step: str | int) -> Any:
    copy = container.copy()
    del copy[step]
    return copy
