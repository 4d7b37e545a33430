"""Running checks on files that nobody named, and leaving those files as they were."""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from hookseal.adapters.folders import relative
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.arguments import Check
from hookseal.runtime.jobs import Selector, run_in_order
from hookseal.runtime.process.folders import fitting_files
from hookseal.runtime.process.programs import environment
from hookseal.runtime.project.git import GitError
from hookseal.runtime.protect.kept_copies import KeptCopies
from hookseal.runtime.protect.snapshot import Snapshot, earlier_contents, take_snapshot
from hookseal.runtime.request import Request

if TYPE_CHECKING:
    from hookseal.runtime.protect.put_back import ChangedFile

_MAX_NAMED = 5


def run_protected(
    request: Request, checks: Sequence[Check], select: Selector, named: Sequence[str] = ()
) -> tuple[list[CheckResult], list[str]]:
    """Run the checks, and put back what they rewrite, except in the files that a person `named`.

    Returns the results, in which a check that rewrote other files has `damage`, and notes for the
    person. The uncommitted content is copied to disk first, so it outlives a run that is killed.
    """
    project = request.call.project

    def meant_for_a_check(files: Iterable[str]) -> list[str]:
        files = list(files)
        return [f for check in checks if check.files for f in fitting_files(check, files, project)]

    snapshot = take_snapshot(project, environment(request), meant_for_a_check)
    kept = KeptCopies(project, request.env)
    with suppress(OSError):  # the snapshot still has the content
        for file, content in snapshot.contents.items():
            kept.keep(file, content)

    with _naming_copies_if_interrupted(snapshot, kept):
        results = run_in_order(request, checks, select)
        try:
            earlier = _changed_since(snapshot, kept)
        except GitError as error:
            return results, [f"{error}, so the uncommitted files stay in {kept.folder}"]

        # A check may change a named file, and a file that git ignores and no check is meant for.
        may_change = {*named, *snapshot.other_ignored}
        notes = [
            f"{relative(file, project)} as it was is kept in {kept.path_for(file)}"
            for file in earlier
            if file in may_change and file in snapshot.contents
        ]
        earlier = {file: content for file, content in earlier.items() if file not in may_change}
        if not earlier:
            return results, notes
        from hookseal.runtime.protect.put_back import put_back

        changed = put_back(earlier, results, kept)
    if by_others := [each for each in changed if not (each.writers or each.suspects)]:
        names = _names(by_others, project)
        notes.append(f"{names} changed while the checks ran. {_fate(by_others, kept)}")
    return [_with_damage(result, changed, kept) for result in results], notes


def _changed_since(snapshot: Snapshot, kept: KeptCopies) -> dict[str, bytes]:
    """Return the earlier content of the files that have changed, and delete the others' copies."""
    earlier = earlier_contents(snapshot)
    for file in snapshot.contents.keys() - earlier.keys():
        kept.discard(file)
    return earlier


@contextmanager
def _naming_copies_if_interrupted(snapshot: Snapshot, kept: KeptCopies) -> Iterator[None]:
    """On Ctrl-C or SIGTERM, say where the copies of the changed uncommitted files are."""
    takes_signal = signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    try:
        if takes_signal:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
    except ValueError:  # only the main thread can
        takes_signal = False
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        if changed := _changed_since(snapshot._replace(checkouts=()), kept):
            count = "1 uncommitted file has" if len(changed) == 1 else "uncommitted files have"
            where = f"The earlier content is kept in {kept.folder}"
            print(f"hookseal: stopped after {count} changed. {where}", file=sys.stderr)
        raise
    finally:
        if takes_signal:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _with_damage(
    result: CheckResult, changed: Sequence[ChangedFile], kept: KeptCopies
) -> CheckResult:
    """Return the result with a description of what its check did to files that nobody named."""
    check, project = result.job.check, result.job.call.project
    its_own = [each for each in changed if check in each.writers]
    put_back = [each for each in its_own if each.is_put_back]
    left = [each for each in its_own if not each.is_put_back]
    sentences = [
        f"rewrote {_names(files, project)}. {_fate(files, kept)}"
        for files in (put_back, left)
        if files
    ]
    if unexplained := [each for each in changed if check in each.suspects]:
        cause = "it does not run in a scratch folder, where that could be tried"
        names = _names(unexplained, project)
        sentences.append(f"may have rewritten {names}: {cause}. {_fate(unexplained, kept)}")
    restored = {each.file for each in changed if each.is_put_back}
    rewritten = tuple(file for file in result.rewritten if file not in restored)
    return result._replace(damage=" It also ".join(sentences), rewritten=rewritten)


def _names(files: Sequence[ChangedFile], project: str) -> str:
    names = sorted(relative(each.file, project) for each in files)
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(names[:_MAX_NAMED]) + more


def _fate(files: Sequence[ChangedFile], kept: KeptCopies) -> str:
    """Say which version these files have now, and where the other version is."""
    where = f"is kept in {files[0].copy if len(files) == 1 else kept.folder}"
    if not all(each.copy for each in files):
        where = f"could not be written to {kept.folder}"
    if files[0].is_put_back:
        return f"The earlier content is back, and the rewrite {where}"
    return f"The new content stays, since a person may have saved it, and the earlier {where}"
