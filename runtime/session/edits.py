"""Recording the changes to files that are named: by an edit, or as the files of a check."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from hookseal.runtime.project.git import GitError
from hookseal.runtime.session import snapshots
from hookseal.runtime.session.contents import IN_COMMIT, UNKNOWN
from hookseal.runtime.session.record import Change
from hookseal.runtime.session.snapshots import Difference, Snapshot
from hookseal.runtime.session.tracker import Tracker


def add_edit(tracker: Tracker, files: Iterable[str]) -> list[Change]:
    """Record an edit that has just been made."""
    differences = []
    for file in dict.fromkeys(files):
        after = tracker.present(file)
        tracker.before_call[file] = _content_before_edit(tracker, file, after)
        differences.append(Difference(file, tracker.before_call[file], after))
    if len(differences) > 1:  # a patch can move a file
        differences = snapshots.with_renames(_looked_up(tracker, differences), tracker.contents)
    tracker.versions.add(differences, tracker.subagent, may_restore=False)
    return tracker.record.add([Change(each.file, "edit", tracker.subagent) for each in differences])


def add_listed_files(tracker: Tracker) -> None:
    """Record the files that a stop's payload lists, unless their edits have been seen."""
    files = tracker.call.files
    recorded = {change.file for change in tracker.record.changes()} if files else ()
    own = tracker.own_versions(files)
    if unseen := [file for file in files if file not in own or file not in recorded]:
        add_edit(tracker, unseen)


def _content_before_edit(tracker: Tracker, file: str, after: str) -> str:
    """Return the payload's original, or the edit undone, or the content that was last seen."""
    agent, call = tracker.request.agent, tracker.call
    original = agent.field(call.raw, "original") if len(call.files) == 1 else None
    present = tracker.contents.get(after) or b""
    if isinstance(original, str):
        return tracker.contents.put(_spelt_like(present, original))
    if call.old and call.new and agent.is_single_replacement(call):
        old, new = (_spelt_like(present, text, with_mark=False) for text in (call.old, call.new))
        if present.count(new) == 1:
            return tracker.contents.put(present.replace(new, old))

    last, seen = tracker.last_snapshot(), tracker.versions.of(file)
    if seen and (last is None or seen[-1].time >= last.time):
        return seen[-1].id
    if snapshot := last and snapshots.stored_snapshot(last.snapshot, tracker.contents):
        before = snapshot.id_of(file)
    else:
        checkout = tracker.checkout
        before = Snapshot(checkout.head(), {}).id_of(file) if checkout else UNKNOWN
    # The commit may hold the session's own earlier work.
    return _looked_up(tracker, [Difference(file, before, after)])[0].before if seen else before


def _looked_up(tracker: Tracker, differences: list[Difference]) -> list[Difference]:
    wanted = {each.file: each.before for each in differences if IN_COMMIT in each.before}
    try:
        ids = snapshots.ids_in_commits(wanted, tracker.checkout, tracker.contents)
    except GitError:
        return differences
    return [each._replace(before=ids.get(each.file, each.before)) for each in differences]


def add_rewrites(tracker: Tracker, differences: Sequence[Difference]) -> None:
    """Record that a check has rewritten files of the session's, which stay the agent's."""
    for each in differences:
        version = tracker.versions.find(each.file, each.before)
        if version and version.author is not None:
            tracker.versions.add([each], version.author, may_restore=False)
    tracker.forget_snapshot()


def _spelt_like(present: bytes, text: str, with_mark: bool = True) -> bytes:
    """Encode a payload's text with the file's line ends and byte order mark, which agents drop."""
    content = text.encode(errors="replace")
    if b"\r\n" in present and b"\r" not in content:
        content = content.replace(b"\n", b"\r\n")
    mark = b"\xef\xbb\xbf"
    lacks_mark = with_mark and present.startswith(mark) and not content.startswith(mark)
    return mark + content if lacks_mark else content
