"""The exact difference between two texts."""

from collections.abc import Iterator, Sequence

from hookseal.formats.text import shared_end, shared_start

Step = tuple[str, int, int, int, int]
_CONTEXT = 3


def unified_diff(label: str, old: str | None, new: str | None) -> str:
    """A diff that `patch` and `git apply` take. None is no file."""
    # Only the part that differs goes to difflib, whose cost can be quadratic.
    skipped, a, b = _differing(old or "", new or "")
    if a == b:
        return ""
    names = [
        "/dev/null" if text is None else label if label.startswith("/") else f"{side}/{label}"
        for side, text in (("a", old), ("b", new))
    ]
    tab = "\t" if " " in label else ""
    out = [f"--- {names[0]}{tab}\n+++ {names[1]}{tab}\n"]
    for hunk in _hunks(a, b):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        spans = _span(skipped, old_start, old_end), _span(skipped, new_start, new_end)
        out.append(f"@@ -{spans[0]} +{spans[1]} @@\n")
        for tag, i, j, k, m in hunk:
            marked = [(" ", a[i:j])] if tag == "equal" else [("-", a[i:j]), ("+", b[k:m])]
            out += [mark + _ended(line) for mark, lines in marked for line in lines]
    return "".join(out)


def _differing(old: str, new: str) -> tuple[int, list[str], list[str]]:
    """How many lines the texts share at the start, and each one's lines around the rest."""
    start = shared_start(old, new)
    end = len(old) - shared_end(old, new, min(len(old), len(new)) - start)
    for _ in range(_CONTEXT + 1):
        start = max(0, old.rfind("\n", 0, start))
        end = old.find("\n", end) + 1 or len(old)
    start += bool(start)
    new_end = len(new) - (len(old) - end)
    return old.count("\n", 0, start), _lines(old[start:end]), _lines(new[start:new_end])


def _hunks(a: list[str], b: list[str]) -> Iterator[list[Step]]:
    # The shared ends are set aside: difflib could slide a change into them, and a hunk with no
    # context on one side only applies at that end of the file.
    head = shared_start(a, b)
    tail = shared_end(a, b, min(len(a), len(b)) - head)
    inner = a[head : len(a) - tail], b[head : len(b) - tail]
    steps: Sequence[Step] = [("replace", 0, len(inner[0]), 0, len(inner[1]))]
    if min(map(len, inner)) > 1:
        from difflib import SequenceMatcher

        steps = SequenceMatcher(None, *inner).get_opcodes()
    lead, trail = max(0, head - _CONTEXT), min(tail, _CONTEXT)
    hunk: list[Step] = [("equal", lead, head, lead, head)]
    for tag, *at in steps:
        i, j, k, m = (head + number for number in at)
        if tag == "equal" and j - i > 2 * _CONTEXT:
            yield [*hunk, (tag, i, i + _CONTEXT, k, k + _CONTEXT)]
            hunk, i, k = [], j - _CONTEXT, m - _CONTEXT
        hunk.append((tag, i, j, k, m))
    yield [*hunk, ("equal", j, j + trail, m, m + trail)]


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + [last] * bool(last)


def _span(skipped: int, start: int, end: int) -> str:
    first = skipped + start + (end > start)
    return f"{first}" if end - start == 1 else f"{first},{end - start}"


def _ended(line: str) -> str:
    return line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
