"""The exact difference between two texts."""

import difflib
import io
import re

from hookseal.formats.text import shared_end, shared_start

_CONTEXT = 3  # lines


def unified_diff(label: str, old: str | None, new: str | None) -> str:
    """Return a diff that `patch` and `git apply` accept. None means that there is no file."""
    # Only the part that differs goes to difflib, whose cost can be quadratic.
    skipped, old_lines, new_lines = _differing_part(old or "", new or "")
    hunk_lines = list(difflib.unified_diff(old_lines, new_lines, n=_CONTEXT))[2:]
    if not hunk_lines:
        return ""
    header = f"--- {_file_name('a', label, old)}\n+++ {_file_name('b', label, new)}\n"
    return header + "".join(_finished(line, skipped) for line in hunk_lines)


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


def _finished(line: str, skipped: int) -> str:
    """Return a line of difflib's without its tag, or a hunk's header with the file's numbers."""
    if line.startswith("@@"):
        return re.sub(r"(?<=[-+])[0-9]+", lambda start: str(int(start[0]) + skipped), line)
    line = line[0] + line[2:]
    return line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _lines(text: str) -> list[str]:
    """Split a text into lines with their endings. To `patch`, only LF ends a line."""
    return io.StringIO(text, newline="\n").readlines()
