"""A parsed config file whose edits are splices, each proved by parsing the result."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, wraps
from itertools import accumulate
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from hookseal.formats.documents.brackets import Span, back, starts_line, within
from hookseal.formats.documents.splices import Splice, spliced
from hookseal.formats.errors import HooksealError
from hookseal.formats.paths import (
    KeyPath,
    changed,
    dotted,
    shared_steps,
    steps_of,
    with_new_member,
    without,
)
from hookseal.formats.text import (
    indent_at,
    line_number,
    line_start,
    newline_near,
    remove_lines,
    with_lf,
)

MAX_DEPTH = 200
# What `bytes.translate` needs to turn brackets into the steps that `check_brackets` adds up.
STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
# Comments that are about the whole file, and that editors look for at its top.
_FIRST_LINES = ("#!", "#:schema", "# yaml-language-server:")

D = TypeVar("D", bound="Document")
K = TypeVar("K")
V = TypeVar("V")


class Comment(NamedTuple):
    """A comment on a line of its own. `start` and `end` span that line, with its ending."""

    text: str
    start: int
    end: int


class Duplicate(NamedTuple):
    """A key that one mapping has several times. Readers keep the last, and drop the others."""

    path: KeyPath
    dropped: list[Any]


def remembered(method: Callable[[D, K], V]) -> Callable[[D, K], V]:
    """Keep a method's result for each argument, which is safe since a document never changes."""

    @wraps(method)
    def call(document: D, argument: K) -> V:
        results: dict[K, V] = vars(document).setdefault(f"results of {method.__name__}", {})
        if argument not in results:
            results[argument] = method(document, argument)
        return results[argument]

    return call


def too_deep(line: int | None = None) -> HooksealError:
    return HooksealError(
        f"nested deeper than the limit of {MAX_DEPTH} levels",
        "flatten it, or edit it by hand",
        line=line,
    )


def check_brackets(steps: bytes) -> None:
    """Refuse brackets that nest too deep. This is much quicker than a walk over the data."""
    depth = 0
    for start in range(0, len(steps), MAX_DEPTH // 2):
        piece = steps[start : start + MAX_DEPTH // 2]
        opened = piece.count(1)
        if depth + opened > MAX_DEPTH:
            signed_steps = memoryview(piece).cast("b")
            if depth + max(accumulate(signed_steps)) > MAX_DEPTH:
                raise too_deep()
        depth += 2 * opened - len(piece)


def invalid(format: str, cause: str, text: str, offset: int) -> HooksealError:
    """Return the error for a syntax fault at `offset`."""
    return HooksealError(
        f"not valid {format}: {cause[:1].lower()}{cause[1:]}",
        "correct the syntax there, then run the command again",
        line=line_number(text, offset),
        column=offset - line_start(text, offset) + 1,
    )


def cannot_hold(format: str, value: Any) -> HooksealError:
    what = ascii(value) if isinstance(value, str | float | None) else f"this {type(value).__name__}"
    return HooksealError(f"{format} cannot hold {what[:80]}", "give another value")


def plain(value: Any, depth: int = 0) -> Any:
    """Copy `value` as built-in dicts, lists and scalars. `depth` is how deep it will be nested."""
    if isinstance(value, Mapping | list | tuple):
        if depth >= MAX_DEPTH:
            raise too_deep()
        if not isinstance(value, Mapping):
            return [plain(item, depth + 1) for item in value]
        if not all(isinstance(key, str) for key in value):
            raise HooksealError("a key in the value is not a string", "use strings as keys")
        return {plain(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, float):
        # Containers compare by identity first, so one shared NaN equals itself.
        return math.nan if math.isnan(value) else float(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int) and not isinstance(value, bool):
        return int(value)
    return value


class Document(ABC):
    """One text (without its BOM) and its data. An edit returns a new document.

    `data` is plain dicts, lists and scalars, or None for a text that holds no value. Removing what
    was inserted gives back the same text, in whatever order several insertions are removed.
    """

    format: ClassVar[str]
    holds_comments: ClassVar[bool] = False
    text: str
    data: Any
    _comments: Sequence[Span]

    @abstractmethod
    def __init__(self, text: str) -> None:
        """Parse `text`, or raise a `HooksealError` that names the line."""

    def insert(self, path: KeyPath, value: Any) -> Self:
        """Add a key, or an element before the one at that index. The parent must exist."""
        value = plain(value, len(path))
        text = self.draft_insert(path, value)
        expected = changed(self.data, path[:-1], lambda it: with_new_member(it, path[-1], value))
        return self._proved(text, path, expected)

    def draft_insert(self, path: KeyPath, value: Any) -> str:
        """Return the text with a value inserted. Like every draft, it is not proved yet."""
        step, parent = path[-1], self.get(path[:-1])
        kind = list if isinstance(step, int) else dict
        if parent is None:
            parent = kind()
        if not isinstance(parent, kind):
            cause = "is not a list" if kind is list else "is not a mapping"
            raise self._refusal(path[:-1], cause, "correct or remove it, then try again")
        is_free = step <= len(parent) if isinstance(step, int) else step not in parent
        if not is_free:
            raise self._refusal(path, "is not a free place", "add a new key, or add to a list")
        if isinstance(step, int) and step < len(parent):
            return self._insert_before(path, value)
        return self._insert(path, value)

    def is_one_more(self, path: KeyPath, value: Any) -> bool:
        """Return whether an insertion is spelt as the next ones will be, and not as a first one."""
        return bool(self.get(path[:-1]))

    def replace(self, path: KeyPath, value: Any) -> Self:
        """Give the value at `path` a new text, in the same place. Its comments stay."""
        value = plain(value, len(path))
        edited = self._replaced(path, value)
        lost = self._comments_lost_in(edited)
        if not lost:
            return edited
        steps = shared_steps(self.get(path), value)
        if not steps:
            return self._with_comments_above(path, lost)._replaced(path, value)
        # Changing only the parts that differ leaves each comment beside what it is about.
        edited = self
        for step in steps:
            if repr(self.get((*path, step))) != repr(value[step]):  # to `!=`, true is 1
                edited = edited.replace((*path, step), value[step])
        return edited

    def _replaced(self, path: KeyPath, value: Any) -> Self:
        expected = changed(self.data, path, lambda _: value)
        return self._proved(self.draft_replace(path, value), path, expected)

    def remove(self, path: KeyPath) -> Self:
        """Remove a key or a list element, and keep its comments. `()` is the whole value."""
        edited = self._removed(path)
        lost = self._comments_lost_in(edited)
        if lost:
            return self._with_comments_above(path, lost)._removed(path)
        return edited

    def _removed(self, path: KeyPath) -> Self:
        if not path:
            return self._proved(self.draft_remove(path), path, None, {})
        expected = without(self.data, path)
        return self._proved(
            self.draft_remove(path), path, expected, *self._also_acceptable(expected, path[:-1])
        )

    def edited_to(self, text: str, expected: Any) -> Self | None:
        """Parse an edited text. Return None if its data is not `expected`, or a comment is lost."""
        edited = self._parsed_if(text, (expected,))
        return edited if edited and not self._comments_lost_in(edited) else None

    def _comment_texts(self) -> Counter[str]:
        return Counter(self.text[start:end].rstrip() for start, end in self._comments)

    def _comments_lost_in(self, edited: Self) -> list[str]:
        if not self._comments:
            return []
        return list((self._comment_texts() - edited._comment_texts()).elements())

    def _with_comments_above(self, path: KeyPath, comments: list[str]) -> Self:
        splices = [self._line_above(path, comment) for comment in comments]
        return self._proved(spliced(self.text, splices), path, self.data)

    def _line_above(self, path: KeyPath, comment: str) -> Splice:
        """Return the splice that puts a comment on a new line above the value at `path`."""
        anchor = self.anchor(path)
        start, line = line_start(self.text, anchor), indent_at(self.text, anchor) + with_lf(comment)
        return Splice(start, start, f"{line}\n".replace("\n", newline_near(self.text, start)))

    def wrap(self, path: KeyPath) -> Self:
        """Make the scalar at `path` the only element of a list, keeping its text."""
        expected = changed(self.data, path, lambda it: [it])
        return self._proved(self._wrap(path), path, expected)

    def unwrap(self, path: KeyPath) -> Self:
        """Undo `wrap`."""
        expected = changed(self.data, path, lambda it: it[0])
        return self._proved(self._unwrap(path), path, expected)

    def annotate(self, comments: Sequence[tuple[KeyPath, str]]) -> Self:
        """Put each text in a `#` comment, on a new line above the value at its path."""
        if not comments:
            return self
        splices = [self._line_above(path, f"# {text}") for path, text in comments]
        return self._proved(spliced(self.text, splices), comments[0][0], self.data)

    def uncomment(self, comments: Iterable[Comment]) -> Self:
        text = self.text
        for comment in sorted(set(comments), key=lambda each: -each.start):
            text = remove_lines(text, comment.start, min(comment.end, len(text)))
        return self if text == self.text else self._proved(text, (), self.data)

    def get(self, path: KeyPath) -> Any:
        """Return the value at a path that exists."""
        value = self.data
        for step in path:
            value = value[step]
        return value

    def comments(self) -> list[Comment]:
        """Return the `#` comments that have a line to themselves, without `#` and outer space."""
        if not self.holds_comments:
            return []
        text = self.text
        return [
            Comment(text[start + 1 : end].strip(), back(text, start, " \t"), next_line(text, end))
            for start, end in self._comments
            if starts_line(text, start)
        ]

    @abstractmethod
    def anchor(self, path: KeyPath) -> int:
        """Return where the value at `path` starts.

        If its line cannot have a comment above it, return the nearest earlier place whose line can.
        """

    @cached_property
    def duplicates(self) -> list[Duplicate]:
        """Every key that is there twice, in a format whose parser lets that pass."""
        return []

    def may_have_duplicate_on(self, path: KeyPath) -> bool:
        """Return False if a quick look shows that no key on the way to `path` is there twice."""
        return True

    def escape_slashes(self, path: KeyPath) -> Self:
        """Spell the strings at `path` so that nothing in them looks like a comment of JSON's."""
        return self

    def prove_whole(self) -> None:
        """Parse all of the text, if the edits that made it were proved on parts of it."""
        return

    def can_prune(self, path: KeyPath) -> bool:
        """Return whether the container at `path` has no comment outside its members."""
        if not self._comments:
            return True
        whole, members = self._extent(path)
        inner = sum(len(within(self._comments, *member)) for member in members)
        return len(within(self._comments, *whole)) == inner

    @abstractmethod
    def _extent(self, path: KeyPath) -> tuple[Span, list[Span]]:
        """Return the span of a container with its key, and the spans of its members."""

    @abstractmethod
    def _insert(self, path: KeyPath, value: Any) -> str: ...

    @abstractmethod
    def _insert_before(self, path: KeyPath, value: Any) -> str: ...

    @abstractmethod
    def draft_replace(self, path: KeyPath, value: Any) -> str: ...

    @abstractmethod
    def draft_remove(self, path: KeyPath) -> str: ...

    def _wrap(self, path: KeyPath) -> str:
        raise self._refusal(path, "is not a list", "make it a list, then try again")

    def _unwrap(self, path: KeyPath) -> str:
        raise self._refusal(path, "cannot stop being a list", "change it by hand")

    def _also_acceptable(self, expected: Any, parent: KeyPath) -> list[Any]:
        """Return other right results of a removal, if the format cannot spell an empty `parent`."""
        return []

    def _reparse(self, text: str) -> Self:
        return type(self)(text)

    def _parsed_if(self, text: str, expected: Sequence[Any]) -> Self | None:
        try:
            edited = self._reparse(text)
        except HooksealError:
            return None
        return edited if edited.data in expected else None

    def _proved(self, text: str, path: KeyPath, *expected: Any) -> Self:
        """Parse the edited text, and refuse it unless its data is one of `expected`."""
        if edited := self._parsed_if(text, expected):
            return edited
        raise self._refusal(
            path,
            "cannot be edited without changing other data",
            "simplify that part of the file, or make this change by hand",
        )

    def _refusal(self, path: KeyPath, cause: str, hint: str) -> HooksealError:
        line = line_number(self.text, self.anchor(path))
        return HooksealError(f"`{dotted(path)}` {cause}", hint, line=line)

    def _known(self, path: KeyPath) -> KeyPath:
        """Return the longest prefix of `path` that exists."""
        value = self.data
        for depth, step in enumerate(path):
            if step not in steps_of(value):
                return path[:depth]
            value = value[step]
        return path

    def _comment_lines(self, start: int, end: int) -> list[Span]:
        """Return the whole lines in a range that hold only a comment."""
        text = self.text
        return [
            (line_start(text, at), next_line(text, at))
            for at, _ in within(self._comments, start, end)
            if starts_line(text, at)
        ]

    @cached_property
    def _comments_by_next_line(self) -> dict[int, int]:
        """The start of each comment that has its lines to itself, by where the next line starts."""
        text = self.text
        return {
            next_line(text, end): start
            for start, end in self._comments
            if starts_line(text, start) and not text[end : next_line(text, end)].strip()
        }

    def _above_comments(self, offset: int) -> int:
        """Return the start of the line at `offset`, or of the comment lines directly above it.

        A comment that stands further in than that line is about what comes before it.
        """
        text, line = self.text, line_start(self.text, offset)
        while (comment := self._comments_by_next_line.get(line)) is not None:
            is_further_in = len(indent_at(text, comment)) > len(indent_at(text, offset))
            if is_further_in or text.startswith(_FIRST_LINES, comment):
                break
            line = line_start(text, comment)
        return line


def next_line(text: str, offset: int) -> int:
    """Return the start of the line after the one that holds `offset`, or the end of the text."""
    return text.find("\n", offset) + 1 or len(text)
