"""Keeping or undoing what a check rewrote, so that a small edit stays a small diff."""

from collections.abc import Mapping
from typing import NamedTuple

from hookseal.runtime.answers.read import has_crashed
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.blame.lines import Hunk, added_lines, hunks_between
from hookseal.runtime.blame.rewrite_notes import note_on_kept, note_on_put_back
from hookseal.runtime.process.folders import fitting_files
from hookseal.runtime.protect.kept_copies import KeptCopies
from hookseal.runtime.protect.put_back import restore
from hookseal.runtime.protect.scratch import scratch_folder
from hookseal.runtime.protect.snapshot import content_of
from hookseal.runtime.protect.writers import without_writing
from hookseal.runtime.request import Job
from hookseal.runtime.session.edits import add_rewrites
from hookseal.runtime.session.snapshots import Difference
from hookseal.runtime.session.tracker import Tracker


class _Rewrite(NamedTuple):
    """One file's content before and after a check ran."""

    before: bytes
    after: bytes | None
    earlier: bytes | None  # before the session's work; None if the file is new, or is not known
    is_named: bool  # by a call of the session

    def hunks(self) -> tuple[list[Hunk], set[int]]:
        """Return what the check changed, and the numbers of the agent's lines."""
        return hunks_between(self.before, self.after), added_lines(self.earlier, self.before)

    def changes_only_own_lines(self) -> bool:
        hunks, own_lines = self.hunks()
        return self.earlier is None or all(_is_own(hunk, own_lines) for hunk in hunks)

    def on_own_lines(self) -> list[Hunk]:
        hunks, own_lines = self.hunks()
        return [part for hunk in hunks for part in _by_line(hunk) if _touches(part, own_lines)]


def settle_rewrites(
    tracker: Tracker, result: CheckResult, differences: list[Difference]
) -> CheckResult:
    """Keep each rewrite or put the file back, and return the result with a note for the model.

    A rewrite stays if the session named the file, and either changes only the agent's lines, or is
    by a check that leaves the earlier content alone.
    """
    job, rewrites = result.job, _rewrites_of(tracker, differences)
    wider = {f: r for f, r in rewrites.items() if not (r.is_named and r.changes_only_own_lines())}
    as_earlier = {file: each.earlier for file, each in wider.items() if each.is_named}
    were_tidy = {f for f, made in _made_of(job, as_earlier).items() if made == as_earlier[f]}

    doubted = {f: r.before for f, r in wider.items() if not (f in were_tidy and _is_writer(job))}
    made = _made_of(job, doubted)
    by_person = {f for f in doubted if _is_by_person(job, f, rewrites[f], made)}
    put_back = {f: r for f, r in wider.items() if f not in were_tidy and f not in by_person}
    for file, each in put_back.items():
        is_explained = file in made and made[file] == each.after
        _put_back(tracker, result, file, each.before, is_explained)

    _note_generated(tracker, result, [f for f in put_back if f in made])

    tracker.look_again(put_back)
    kept = [
        each for each in differences if each.file not in put_back and each.file not in by_person
    ]
    add_rewrites(tracker, kept)
    content = tracker.contents.get
    told = {d.file: (content(d.before), content(d.after)) for d in kept if d.file in job.call.files}
    wanted = {f: (r.before, r.after, r.on_own_lines()) for f, r in put_back.items() if r.is_named}
    notes = [note_on_kept(result, told), note_on_put_back(result, wanted)]
    return result._replace(rewritten=tuple(told), rewrite_note="\n\n".join(filter(None, notes)))


def _note_generated(tracker: Tracker, result: CheckResult, put_back: list[str]) -> None:
    """Tell the person if a check has changed files of another kind than it is for."""
    job = result.job
    fitting = fitting_files(job.check, put_back, job.call.project)
    if others := [file for file in put_back if file not in fitting]:
        undone = f"what `{result.label}` made of {tracker.name_of(others[0])} was undone"
        tracker.notices.append(f'{tracker.name}: {undone}. Give a code generator `on = "stop"`.')


def _rewrites_of(tracker: Tracker, differences: list[Difference]) -> dict[str, _Rewrite]:
    """Return the rewrites that can be undone: not of a new file, nor of one too large to keep."""
    found = ((each.file, tracker.versions.find(each.file, each.before)) for each in differences)
    own = {file: version for file, version in found if version and version.author is not None}
    earlier = tracker.earlier_contents(own)
    named = {change.file for change in tracker.record.changes() if change.is_named}
    rewrites = {}
    for file, before_id, after_id, *_ in differences:
        if (before := tracker.contents.get(before_id)) is not None:
            after = tracker.contents.get(after_id)
            rewrites[file] = _Rewrite(
                before, after, earlier.get(file), file in own and file in named
            )
    return rewrites


def _is_writer(job: Job) -> bool:
    """Return whether a check is declared, or known, to be a formatter."""
    is_declared = job.check.is_formatter and (job.event == "post_tool" or job.check.names_files)
    return is_declared or without_writing(job.check) is None


def _is_by_person(job: Job, file: str, rewrite: _Rewrite, made: Mapping[str, bytes | None]) -> bool:
    """Return whether a change is a person's save, given what the check `made` of the file again."""
    if file in made and made[file] == rewrite.after:
        return False
    if not _is_writer(job):
        return True
    if file in job.call.files:
        return False
    is_left_alone = made.get(file) == rewrite.before
    return is_left_alone or not fitting_files(job.check, [file], job.call.project)


def _is_own(hunk: Hunk, own_lines: set[int]) -> bool:
    """Return whether a hunk replaces only the agent's lines, or adds lines next to one."""
    if hunk.old:
        return all(index + 1 in own_lines for index in hunk.old)
    return _touches(hunk, own_lines)


def _by_line(hunk: Hunk) -> list[Hunk]:
    """Return a hunk for each line, if a hunk replaces its lines one for one."""
    if len(hunk.old) != len(hunk.new):
        return [hunk]
    pairs = zip(hunk.old, hunk.new, strict=True)
    return [Hunk(range(old, old + 1), range(new, new + 1)) for old, new in pairs]


def _touches(hunk: Hunk, own_lines: set[int]) -> bool:
    numbers = [index + 1 for index in hunk.old] or [hunk.old.start, hunk.old.start + 1]
    return not own_lines.isdisjoint(numbers)


def _made_of(job: Job, contents: Mapping[str, bytes | None]) -> dict[str, bytes | None]:
    """Return what the check makes of these contents in a scratch folder; nothing if it crashes."""
    if not contents:
        return {}
    job = job._replace(request=job.request.about(contents))
    try:
        with scratch_folder(job.call.project, contents, job.request.env) as scratch:
            processes = scratch.run(job)
            made = {file: content_of(scratch.path_of(file)) for file in contents}
    except OSError:
        return {}
    # A formatter that fails leaves its files alone whatever they hold.
    has_given_up = _is_writer(job) and made == contents and any(each.code for each in processes)
    return {} if has_given_up or any(map(has_crashed, processes)) else made


def _put_back(
    tracker: Tracker, result: CheckResult, file: str, content: bytes, is_explained: bool
) -> None:
    """Restore a file. A rewrite that may hold more than the check's work is kept as a copy."""
    present = content_of(file)
    if not is_explained and present is not None:
        try:
            copy = KeptCopies(tracker.call.project, tracker.request.env).keep(file, present)
        except OSError:
            return
        undone = f"what `{result.label}` made of {tracker.name_of(file)} was undone"
        tracker.notices.append(f"{tracker.name}: {undone}, and is kept in {copy}")
    restore(file, present, content)
