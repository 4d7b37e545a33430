"""The exact difference between two texts."""

from collections.abc import Iterator
from typing import NamedTuple

from hookseal.formats.text import shared_end, shared_start

_CONTEXT = 3  # lines


class _Step(NamedTuple):
    """A range of old lines and the new lines that it becomes. `tag` is as in difflib's opcodes."""

    tag: str
    old_start: int
    old_end: int
    new_start: int
    new_end: int


def unified_diff(label: str, old: str | None, new: str | None) -> str:
    """Return a diff that `patch` and `git apply` accept. None means that there is no file."""
    # Only the part that differs goes to difflib, whose cost can be quadratic.
    skipped, old_lines, new_lines = _differing(old or "", new or "")
    if old_lines == new_lines:
        return ""
    out = [f"--- {_file_name('a', label, old)}\n", f"+++ {_file_name('b', label, new)}\n"]
    for hunk in _hunks(old_lines, new_lines):
        old_range = _range(skipped, hunk[0].old_start, hunk[-1].old_end)
        new_range = _range(skipped, hunk[0].new_start, hunk[-1].new_end)
        out.append(f"@@ -{old_range} +{new_range} @@\n")
        for step in hunk:
            if step.tag == "equal":
                out += _prefixed(" ", old_lines[step.old_start : step.old_end])
            else:
                out += _prefixed("-", old_lines[step.old_start : step.old_end])
                out += _prefixed("+", new_lines[step.new_start : step.new_end])
    return "".join(out)


def _file_name(side: str, label: str, text: str | None) -> str:
    if text is None:
        name = "/dev/null"
    elif label.startswith("/"):
        name = label
    else:
        name = f"{side}/{label}"
    # A tab tells `patch` where a name with spaces ends.
    return f"{name}\t" if " " in label else name


def _differing(old: str, new: str) -> tuple[int, list[str], list[str]]:
    """Return how many lines are skipped, then the old and new lines that differ, with context."""
    start = shared_start(old, new)
    end = len(old) - shared_end(old, new, min(len(old), len(new)) - start)
    for _ in range(_CONTEXT + 1):
        start = max(0, old.rfind("\n", 0, start))
        end = old.find("\n", end) + 1 or len(old)
    if start:
        start += 1  # past the line ending
    new_end = len(new) - (len(old) - end)
    return old.count("\n", 0, start), _lines(old[start:end]), _lines(new[start:new_end])


def _hunks(old: list[str], new: list[str]) -> Iterator[list[_Step]]:
    """Group the steps into hunks, each with its lines of context at both ends."""
    # The shared ends are set aside: difflib could slide a change into them, and a hunk with no
    # context on one side only applies at that end of the file.
    head = shared_start(old, new)
    tail = shared_end(old, new, min(len(old), len(new)) - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    first = max(0, head - _CONTEXT)
    hunk = [_equal(first, first, head - first)]
    for step in _steps(old[head:old_end], new[head:new_end], head):
        if step.tag == "equal" and step.old_end - step.old_start > 2 * _CONTEXT:
            yield [*hunk, _equal(step.old_start, step.new_start, _CONTEXT)]
            hunk = [_equal(step.old_end - _CONTEXT, step.new_end - _CONTEXT, _CONTEXT)]
        else:
            hunk.append(step)
    yield [*hunk, _equal(old_end, new_end, min(tail, _CONTEXT))]


def _steps(old: list[str], new: list[str], offset: int) -> list[_Step]:
    """Return the steps from `old` to `new`, with `offset` added to every line number."""
    if len(old) <= 1 or len(new) <= 1:
        return [_Step("replace", offset, offset + len(old), offset, offset + len(new))]
    from difflib import SequenceMatcher

    opcodes = SequenceMatcher(None, old, new).get_opcodes()
    return [_Step(tag, *(offset + line for line in lines)) for tag, *lines in opcodes]


def _equal(old_start: int, new_start: int, length: int) -> _Step:
    return _Step("equal", old_start, old_start + length, new_start, new_start + length)


def _lines(text: str) -> list[str]:
    """Split a text into lines with their endings. To `patch`, only LF ends a line."""
    *whole, last = text.split("\n")
    lines = [f"{line}\n" for line in whole]
    if last:
        lines.append(last)
    return lines


def _range(skipped: int, start: int, end: int) -> str:
    """Format a range for a hunk's header. An empty one names the line before it."""
    length = end - start
    if length == 0:
        return f"{skipped + start},0"
    if length == 1:
        return f"{skipped + start + 1}"
    return f"{skipped + start + 1},{length}"


def _prefixed(prefix: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield prefix + line
        if not line.endswith("\n"):
            yield "\n\\ No newline at end of file\n"
