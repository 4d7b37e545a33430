"""Running several jobs at the same time, each from a thread of its own."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from hookseal.runtime.answers.results import CheckResult
from hookseal.runtime.process import child
from hookseal.runtime.request import Job


def run_together(run: Callable[[Job], CheckResult], jobs: Sequence[Job]) -> list[CheckResult]:
    """Return the jobs' results in their order. An interruption ends all of their processes."""
    try:
        with ThreadPoolExecutor(len(jobs)) as threads:
            try:
                return list(threads.map(run, jobs))
            except BaseException:
                child.is_interrupted = True
                raise
    finally:
        child.is_interrupted = False
