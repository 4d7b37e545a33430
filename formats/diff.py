"""The exact difference between two texts."""

import difflib
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from hookseal.formats.text import shared_end, shared_start

_CONTEXT = 3  # lines
_PIECE = 100  # lines that difflib compares at a time, where they can be cut apart
_Opcode = tuple[str, int, int, int, int]


def unified_diff(label: str, old: str | None, new: str | None) -> str:
    """Return a diff that `patch` and `git apply` accept. None means that there is no file."""
    # Only the part that differs goes to difflib, whose cost can be quadratic.
    skipped, old_lines, new_lines = _differing_part(old or "", new or "")
    if old_lines == new_lines:
        return ""
    groups = _Matcher(old_lines, new_lines).get_grouped_opcodes(_CONTEXT)
    header = f"--- {_file_name('a', label, old)}\n+++ {_file_name('b', label, new)}\n"
    return header + "".join(_hunk(group, old_lines, new_lines, skipped) for group in groups)


class _Matcher(difflib.SequenceMatcher[str]):
    """Compares two lists of lines piece by piece, so that many scattered changes cost little."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[difflib.Match]:
        blocks = [difflib.Match(0, 0, 0)]
        for (a, b), (a_end, b_end) in pairwise(self._cuts()):
            piece = difflib.SequenceMatcher(None, self._old[a:a_end], self._new[b:b_end])
            for i, j, size in piece.get_matching_blocks()[:-1]:
                last = blocks[-1]
                if (last.a + last.size, last.b + last.size) == (a + i, b + j):
                    blocks[-1] = last._replace(size=last.size + size)
                else:
                    blocks.append(difflib.Match(a + i, b + j, size))
        return [*blocks, difflib.Match(len(self._old), len(self._new), 0)]

    def _cuts(self) -> Iterator[tuple[int, int]]:
        """Yield where each piece starts in both lists: at a line that each has just once."""
        counts = Counter(self._old + self._new)
        in_new = {line: index for index, line in enumerate(self._new) if counts[line] == 2}
        last = 0, 0
        yield last
        for index, line in enumerate(self._old):
            if index >= last[0] + _PIECE and in_new.get(line, -1) > last[1]:
                yield (last := (index, in_new[line]))
        yield len(self._old), len(self._new)


def _file_name(side: str, label: str, text: str | None) -> str:
    if text is None:
        name = "/dev/null"
    elif label.startswith("/"):
        name = label
    else:
        name = f"{side}/{label}"
    # A tab tells `patch` where a name with spaces ends.
    return f"{name}\t" if " " in label else name


def _differing_part(old_text: str, new_text: str) -> tuple[int, list[str], list[str]]:
    """Return how many lines are skipped, then the old and new lines that differ, with context.

    Each line starts with a tag for its part. Otherwise difflib could slide a change into the
    context, and a hunk with no context on one side only applies at that end of the file.
    """
    # Most of a large file is the same in both, and is not even split into lines.
    same_start = shared_start(old_text, new_text)
    same_end = shared_end(old_text, new_text, min(len(old_text), len(new_text)) - same_start)
    head = "".join(old_text[:same_start].rsplit("\n", _CONTEXT + 1)[: -_CONTEXT - 1])
    first = len(head) + 1 if head else 0
    tail = "".join(old_text[len(old_text) - same_end :].split("\n", _CONTEXT + 1)[_CONTEXT + 1 :])
    old, new = (_lines(text[first : len(text) - len(tail)]) for text in (old_text, new_text))

    start = shared_start(old, new)
    end = shared_end(old, new, min(len(old), len(new)) - start)
    skipped = max(0, start - _CONTEXT)

    def tagged(lines: list[str]) -> list[str]:
        stop = len(lines) - end
        return [
            *(f"<{line}" for line in lines[skipped:start]),
            *(f"|{line}" for line in lines[start:stop]),
            *(f">{line}" for line in lines[stop : stop + _CONTEXT]),
        ]

    return head.count("\n") + bool(head) + skipped, tagged(old), tagged(new)


def _hunk(group: Sequence[_Opcode], old: list[str], new: list[str], skipped: int) -> str:
    def span(start: int, end: int) -> str:
        first = skipped + start + (end > start)
        return str(first) if end - start == 1 else f"{first},{end - start}"

    lines = [f"@@ -{span(group[0][1], group[-1][2])} +{span(group[0][3], group[-1][4])} @@\n"]
    for kind, a, a_end, b, b_end in group:
        lines += [_signed(" " if kind == "equal" else "-", line) for line in old[a:a_end]]
        lines += [_signed("+", line) for line in new[b:b_end] if kind != "equal"]
    return "".join(lines)


def _signed(sign: str, tagged: str) -> str:
    ending = "" if tagged.endswith("\n") else "\n\\ No newline at end of file\n"
    return f"{sign}{tagged[1:]}{ending}"


def _lines(text: str) -> list[str]:
    """Split a text into lines with their endings. To `patch`, only LF ends a line."""
    return io.StringIO(text, newline="\n").readlines()
