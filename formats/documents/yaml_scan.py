"""Reading YAML: ruamel.yaml's events and tokens, composed into nodes that know where they stand."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events, tokens
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.scanner import Scanner

from hookseal.formats.documents.base import MAX_DEPTH, invalid, too_deep
from hookseal.formats.documents.brackets import Span
from hookseal.formats.errors import HooksealError
from hookseal.formats.text import line_number

MAX_ALIASED = 1_000_000
_CORE = "tag:yaml.org,2002:"
_TYPED = {_CORE + name for name in ("null", "bool", "int", "float", "timestamp")}
_MERGE = object()


@dataclass(slots=True)
class Node:
    """A value and its place in the text.

    `style` is a scalar's quote or block indicator, `*` for an alias, `[` or `{` for a flow
    collection, `,` for a pair in a flow sequence, and else empty. `opens` skips anchor and tag.
    """

    data: Any
    start: int
    opens: int
    end: int
    style: str = ""
    members: list[Member] | None = None
    aliased: bool = False
    size: int = 1
    height: int = 0


class Member(NamedTuple):
    """An entry of a mapping or a sequence. `mark` is the end of its `:` or `-`, if it has one."""

    key: str | int
    start: int
    mark: int | None
    node: Node
    end: int


class _Token(NamedTuple):
    kind: type
    start: int
    end: int


@dataclass
class Tree:
    """A parsed document, with the spans of its comments and block scalars."""

    root: Node | None = None
    end: int = 0  # of the document: the start of its `...`, or else the end of the text
    comments: list[Span] = field(default_factory=list)
    block_scalars: list[Span] = field(default_factory=list)
    is_patched: bool = False  # it is an earlier tree, with one part of the text parsed again

    @property
    def data(self) -> Any:
        return self.root.data if self.root else None


class _Scanner(Scanner):
    """Notes the tokens that the parser has taken, since events leave out indicators."""

    def __init__(self, loader: Any = None) -> None:
        self.taken: list[_Token] = []
        super().__init__(loader)

    def get_token(self) -> Any:
        token = super().get_token()
        if token.start_mark.index < token.end_mark.index:
            self.taken.append(_Token(type(token), token.start_mark.index, token.end_mark.index))
        return token

    def fetch_flow_collection_start(self, *args: Any, **named: Any) -> None:
        # The scanner runs ahead of the parser, at a cost that grows with each open bracket.
        if self.flow_level >= MAX_DEPTH:
            raise too_deep(self.reader.line + 1)
        super().fetch_flow_collection_start(*args, **named)


@lru_cache(maxsize=4)  # the parser is slow, and one command reads a file before and after its edit
def compose(text: str) -> Tree:
    """Parse a YAML text into a tree. The tree is cached, so it must not be changed."""
    return compose_uncached(text)


def compose_uncached(text: str) -> Tree:
    composer = _Composer(text)
    try:
        return composer.document()
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise invalid("YAML", error.problem or error.context, text, mark.index) from None
    except ReaderError as error:
        raise invalid("YAML", error.reason, text, error.position) from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        raise invalid("YAML", str(error), text, composer.position) from None
    except RecursionError:
        raise too_deep() from None


class _Composer:
    def __init__(self, text: str) -> None:
        self._text, self._tree = text, Tree(end=len(text))
        self._yaml = YAML(typ="safe", pure=True)
        self._yaml.Scanner = _Scanner
        self._events: Iterator[Any] = self._yaml.parse(text)
        self._taken: list[_Token] = []
        self._anchors: dict[str, Node | None] = {}
        self._aliased = 0

    @property
    def position(self) -> int:
        return self._taken[-1].end if self._taken else 0

    def document(self) -> Tree:
        next(self._events)
        self._taken = self._yaml.scanner.taken
        if isinstance(next(self._events), events.DocumentStartEvent):
            self._tree.root = self._node(next(self._events), 0)
            if (end := next(self._events)).explicit:
                self._tree.end = end.start_mark.index
            if isinstance(another := next(self._events), events.DocumentStartEvent):
                hint = "keep one document in the file, or edit it by hand"
                raise self._refusal("the file holds several YAML documents", hint, another)
        self._find_comments()
        return self._tree

    def _find_comments(self) -> None:
        text, at = self._text, 0
        for _, start, end in [*self._taken, (None, len(text), len(text))]:
            while (at := text.find("#", at, start)) >= 0:
                line_end = text.find("\n", at, start)
                comment = text[at : line_end if line_end >= 0 else start].removesuffix("\r")
                self._tree.comments.append((at, at + len(comment)))
                at += len(comment)
            at = end

    def _refusal(self, cause: str, hint: str, event: Any) -> HooksealError:
        return HooksealError(cause, hint, line=line_number(self._text, event.start_mark.index))

    def _node(self, event: Any, depth: int) -> Node:
        if isinstance(event, events.AliasEvent):
            return self._alias(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = None
        if isinstance(event, events.ScalarEvent):
            node = self._scalar(event)
        elif depth >= MAX_DEPTH:
            raise too_deep(event.start_mark.line + 1)
        else:
            node = self._collection(event, depth + 1)
        if event.anchor and self._anchors[event.anchor] is None:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, event: Any, depth: int) -> Node:
        start, end = event.start_mark.index, event.end_mark.index
        if event.anchor not in self._anchors:
            raise invalid("YAML", f"no anchor is named {event.anchor}", self._text, start)
        target = self._anchors[event.anchor]
        self._aliased += target.size if target else math.inf  # type: ignore[assignment]
        if not target or self._aliased > MAX_ALIASED:
            cause = f"aliases expand past the limit of {MAX_ALIASED:,} values"
            raise self._refusal(cause, "use fewer aliases, or edit it by hand", event)
        if depth + target.height > MAX_DEPTH:
            raise too_deep(event.start_mark.line + 1)
        target.aliased = True
        return Node(target.data, start, start, end, "*", size=target.size, height=target.height)

    def _scalar(self, event: Any) -> Node:
        end = self.position
        opens = self._taken[-1].start if event.value or event.style else end
        start = event.start_mark.index if event.anchor or event.tag else opens
        if event.style in ("|", ">"):
            self._tree.block_scalars.append((opens, end))
        size = 1 + len(event.value) // 64
        return Node(self._typed(event), start, opens, end, event.style or "", size=size)

    def _typed(self, event: Any) -> Any:
        """Return a scalar's value. A scalar with a tag of the application's own stays a string."""
        tag = event.tag or str(self._yaml.resolver.resolve(ScalarNode, event.value, event.implicit))
        if tag not in _TYPED:
            return event.value
        constructor = self._yaml.constructor
        try:
            if tag.endswith("float") and "e" in event.value.lower():
                return float(event.value.replace("_", ""))  # ruamel.yaml may print a warning
            value = constructor.yaml_constructors[tag](constructor, ScalarNode(tag, event.value))
        except (YAMLError, ValueError, LookupError, OverflowError):
            return event.value
        return math.nan if value != value else value

    def _collection(self, event: Any, depth: int) -> Node:
        keyed, taken = isinstance(event, events.MappingStartEvent), self._taken
        opens, style = event.end_mark.index, ""
        if event.flow_style:
            bracket = self._yaml.scanner.peek_token()
            # Only a pair in a sequence has no bracket, and the parser has yet to take its key.
            style = "," if isinstance(bracket, tokens.KeyToken) else self._text[opens - 1]
            opens = bracket.start_mark.index
        members: list[Member] = []
        node = Node(None, event.start_mark.index, opens, opens, style, members, height=1)
        merged: list[Node] = []
        first = len(taken)  # the index of the next member's first token
        if style in ("[", "{"):
            first += 1
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            key: Any = len(members)
            before_value = first
            if keyed:
                key = self._key(event, node, depth)
                before_value, event = len(taken), next(self._events)
            value = self._node(event, depth)
            node.size, node.height = node.size + value.size, max(node.height, value.height + 1)
            if key is _MERGE:
                key = "<<"
                merged.append(value)
            if taken[first].kind is tokens.FlowEntryToken:
                first += 1
            mark = self._mark(before_value, keyed)
            members.append(Member(key, taken[first].start, mark, value, self.position))
            first = len(taken)
        node.end = self.position
        node.data = _mapping(members, merged) if keyed else [it.node.data for it in members]
        return node

    def _mark(self, index: int, keyed: bool) -> int | None:
        kind = tokens.ValueToken if keyed else tokens.BlockEntryToken
        if index < len(self._taken) and self._taken[index].kind is kind:
            return self._taken[index].end
        return None

    def _key(self, event: Any, parent: Node, depth: int) -> Any:
        """Return a key as a string: any other scalar as it is spelt, a collection after a `?`."""
        key = self._node(event, depth)
        parent.size, parent.height = parent.size + key.size, max(parent.height, key.height + 1)
        if isinstance(event, events.ScalarEvent):
            return _MERGE if event.value == "<<" and event.implicit[0] else event.value
        return key.data if isinstance(key.data, str) else f"? {key.data!r}"


def _mapping(members: list[Member], merged: list[Node]) -> dict[Any, Any]:
    """Return a mapping's data. Its own keys win over merged ones, and a later key wins."""
    data: dict[Any, Any] = {}
    used = set()
    for node in merged:
        sources = node.data if isinstance(node.data, list) else [node.data]
        if all(isinstance(source, dict) for source in sources):
            used.add(id(node))
            for source in reversed(sources):
                data.update(source)
    data.update((it.key, it.node.data) for it in members if id(it.node) not in used)
    return data
