"""What a check on files found before: it runs on their earlier content, in a scratch folder."""

from collections import Counter
from collections.abc import Mapping, Sequence

from hookseal.adapters.calls import Finding
from hookseal.runtime.answers.read import read_answer
from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.blame.lines import lines_of
from hookseal.runtime.blame.tally import Tally, by_kind, in_files, key_of, renamed, tally_of
from hookseal.runtime.blame.work import Earlier, Work
from hookseal.runtime.findings.kinds import hides_others
from hookseal.runtime.findings.reading import merge
from hookseal.runtime.process.folders import fitting_files
from hookseal.runtime.project.git import GitError
from hookseal.runtime.protect.scratch import scratch_folder
from hookseal.runtime.request import Job

# How many of the session's other files are looked at for findings that have only moved.
_MAX_OTHER_FILES = 100
_MAX_REMEMBERED = 200  # files of one run


def earlier_findings(
    work: Work, result: CheckResult, findings: Sequence[Finding], reported: Tally
) -> Earlier | None:
    """Return what the check finds in the earlier content, or None if that cannot be learnt.

    `findings` are the present ones. No check is run if they are all known: from a run on the
    earlier content, by any session, or as new ones that have been `reported`.
    """
    job = result.job
    given = job.file_names
    if any(name not in work.earlier for name in given):
        return None
    present = tally_of(findings)
    _remember(work, job, {name: work.versions[name].id for name in given}, present)
    known = _recall(work, job, given)
    # A finding that was reported may since have turned out to have moved.
    sources = _may_have_moved_from(work, job, findings) if present - known else []
    if not (present - known - reported or sources):
        return Earlier(known, Counter())

    names = [*given, *sources]
    is_all_new = all(work.earlier[name] is None for name in names)
    if is_all_new and present == in_files(present, given):
        return Earlier(Counter(), Counter())
    return _compare_in_scratch(work, result, findings, names)


def _may_have_moved_from(work: Work, job: Job, findings: Sequence[Finding]) -> list[str]:
    """Return the session's other files that have lost a line like one that has a finding."""
    fitting = map(work.name_of, fitting_files(job.check, work.paths.values(), work.project))
    others = set(fitting).intersection(work.earlier).difference(job.file_names)
    if not others:
        return []
    lines = {name: _bare_lines(work.present(name)) for name in job.file_names}
    flawed = {
        lines[each.file][each.line - 1]
        for each in findings
        if each.line and 0 < each.line <= len(lines.get(each.file, ()))
    }

    def has_lost_one(name: str) -> bool:
        lost = Counter(_bare_lines(work.earlier[name])) - Counter(_bare_lines(work.present(name)))
        return not flawed.isdisjoint(lost)

    latest = [name for name in work.paths if name in others][-_MAX_OTHER_FILES:]
    return list(filter(has_lost_one, latest))


def _bare_lines(content: bytes | None) -> list[bytes]:
    return [line.strip() for line in lines_of(content)]


def _compare_in_scratch(
    work: Work, result: CheckResult, findings: Sequence[Finding], names: list[str]
) -> Earlier | None:
    job, given = result.job, result.job.file_names
    old_paths = {
        name: work.versions[name].earlier_name or work.paths[name] for name in work.earlier
    }
    # All of the session's files go back, since a check may follow an import into one of them.
    as_before: dict[str, bytes | None] = dict.fromkeys(work.paths[name] for name in work.earlier)
    as_before |= {
        old_paths[name]: work.earlier[name] for name in work.earlier if name not in work.new_names
    }
    as_now = {work.paths[name]: work.present(name) for name in work.earlier}

    were_checked = fitting_files(job.check, (old_paths[name] for name in names), work.project)
    before = _findings_in_scratch(result, were_checked, as_before)
    if before is None:
        return None
    now = _findings_in_scratch(result, [work.paths[name] for name in names], as_now)
    if now is None:
        return None

    # A rule that needs more of the project than the scratch folder has gives other findings there.
    further = set(names).difference(given, (finding.file for finding in findings))
    real = Counter((each.rule, key_of(each)) for each in findings)
    tried = Counter((each.rule, key_of(each)) for each in now if each.file not in further)
    unjudged = {rule for rule, _ in (real - tried) + (tried - real)}

    earlier = renamed(
        tally_of(each for each in before if each.rule not in unjudged), work.new_names
    )
    if not unjudged:
        _remember(work, job, {name: work.versions[name].origin for name in given}, earlier)
    lost = by_kind(in_files(earlier, further)) - by_kind(in_files(tally_of(now), further))
    hiding = renamed(tally_of(filter(hides_others, before)), work.new_names)
    if hiding - tally_of(findings):  # as after a merge conflict
        earlier |= _committed_findings(work, result, were_checked)
    return Earlier(earlier, lost, unjudged, hiding=hiding)


def _committed_findings(work: Work, result: CheckResult, files: Sequence[str]) -> Tally:
    """Return what the check finds in HEAD's content of the files, unless the session made that."""
    tracker, checkout = work.tracker, work.tracker.checkout
    try:
        contents = checkout.committed_contents(checkout.head(), files) if checkout else {}
    except GitError:
        return Counter()
    is_own = tracker.versions.is_by_session
    older = {f: c for f, c in contents.items() if not is_own(f, tracker.contents.put(c))}
    return renamed(tally_of(_findings_in_scratch(result, files, older) or ()), work.new_names)


def _findings_in_scratch(
    result: CheckResult, files: Sequence[str], contents: Mapping[str, bytes | None]
) -> Sequence[Finding] | None:
    """Return what a check finds in files with this content, or None if it gives no list."""
    job = result.job
    files = [file for file in files if contents.get(file) is not None]
    if not files:
        return []
    job = job._replace(request=job.request.about(files))
    try:
        with scratch_folder(job.call.project, contents, job.request.env) as scratch:
            answers = [read_answer(job, process) for process in scratch.run(job)]
    except OSError:
        return None
    if any(each.crash or each.verdict.verdict != "nothing" for each in answers):
        return None
    reading = merge([reading for each in answers for reading in each.readings])
    return reading.findings if reading.complete else None


# Each file's findings are remembered by its content, for later edits and sessions.


def _key(work: Work, job: Job, name: str, content: str) -> list[object]:
    return ["findings", work.project, job.check.identity, name, content]


def _remember(work: Work, job: Job, contents: Mapping[str, str], tally: Tally) -> None:
    by_file: dict[str, dict[str, int]] = {}
    for key, count in tally.items():
        by_file.setdefault(key.partition(" ")[2], {})[key] = count
    for name in list(by_file.keys() & contents.keys())[:_MAX_REMEMBERED]:
        work.tracker.contents.remember(_key(work, job, name, contents[name]), by_file[name])


def _recall(work: Work, job: Job, names: Sequence[str]) -> Tally:
    known: Tally = Counter()
    for name in names:
        key = _key(work, job, name, work.versions[name].origin)
        known.update(work.tracker.contents.recall(key) or {})
    return known
