"""Telling the person when a session has made checks quieter instead of the code better."""

from collections import Counter
from collections.abc import Iterable

from hookseal.runtime.blame.lines import lines_of
from hookseal.runtime.findings.baseline import baseline_path
from hookseal.runtime.findings.kinds import changes_linter_settings, suppresses
from hookseal.runtime.session.tracker import Tracker

_MAX_NAMED = 5


def notice_of_silencing(tracker: Tracker, files: Iterable[str]) -> list[str]:
    """Return one notice on new suppression comments, settings and baseline; once for each file."""
    own = tracker.own_versions(files)
    flags = tracker.record.table("flags")
    suppressing, settings = [], []
    for file, earlier in tracker.earlier_contents(own).items():
        name, present = tracker.name_of(file), tracker.contents.get(own[file].id)
        if f"silenced {name}" in flags:
            continue
        texts = [(each or b"").decode(errors="replace") for each in (earlier, present)]
        is_baseline = file == baseline_path(tracker.call.project, tracker.name)
        if is_baseline or changes_linter_settings(name, *texts):
            settings.append(name)
        elif _suppressions(present, earlier) > _suppressions(earlier, present):
            suppressing.append(name)
    if not (suppressing or settings):
        return []
    tracker.record.update(flags={f"silenced {name}": True for name in (*suppressing, *settings)})
    deeds = [f"added suppression comments to {_listed(suppressing)}"] if suppressing else []
    deeds += [f"changed {_listed(settings)}"] if settings else []
    return [f"{tracker.name}: the agent {', and '.join(deeds)}. That may hide findings."]


def _suppressions(content: bytes | None, other: bytes | None) -> int:
    """Count the suppression comments on the lines that one content has beyond another."""
    lines = Counter(lines_of(content)) - Counter(lines_of(other))
    return sum(count for line, count in lines.items() if suppresses(line.decode(errors="replace")))


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(sorted(names)[:_MAX_NAMED]) + more
