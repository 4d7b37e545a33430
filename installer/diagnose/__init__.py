"""Why an installation does not work, and what else the user should know about it.

`install`, `status` and `doctor` all call `diagnose`, which runs the functions in the lists below.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Literal, NamedTuple

from hookseal.adapters.diagnostic import Diagnostic
from hookseal.installer.definition.resolve import Resolver
from hookseal.installer.diagnose import definition, files, programs, windows
from hookseal.installer.installed.installations import Installation
from hookseal.installer.installed.survey import FileEntries

# "ci" is `status --check --project`, which judges the committed files and nothing on this machine.
Occasion = Literal["install", "status", "ci"]
_ALWAYS = ("install", "status", "ci")
_ON_THIS_MACHINE = ("install", "status")

_ProblemFinder = Callable[[Installation, FileEntries], Iterable[Diagnostic]]
_NoteFinder = Callable[[Installation, Resolver], Iterable[Diagnostic]]

# Each function is asked about every file of an installation, on the occasions beside it.
_PROBLEM_FINDERS: Sequence[tuple[_ProblemFinder, Sequence[str]]] = (
    (programs.launcher_problems, _ON_THIS_MACHINE),
    (files.syntax_problems, _ALWAYS),
    (files.git_hook_problems, _ALWAYS),
    (files.switch_problems, _ON_THIS_MACHINE),
    (files.committed_switch_problems, ["ci"]),
    (files.doubled_entries, _ALWAYS),
    (files.baseline_problems, _ALWAYS),
    (files.damaged_baseline, _ALWAYS),
    (files.adapter_entry_problems, _ALWAYS),
    (files.rules_problems, _ALWAYS),
    (files.hidden_user_list, _ON_THIS_MACHINE),
    (files.adapter_load_problems, _ON_THIS_MACHINE),
    (definition.runs_twice, _ON_THIS_MACHINE),
    (definition.lost_hooks, _ON_THIS_MACHINE),
    (windows.platform_problems, _ON_THIS_MACHINE),
    (programs.program_problems, _ON_THIS_MACHINE),
    (programs.git_problems, ["status"]),
)
# Each function is asked about the installation as a whole. A note fails no check, but for
# a guard that is not enforced, which `status` takes as a problem.
_NOTE_FINDERS: Sequence[tuple[_NoteFinder, Sequence[str]]] = (
    (definition.adapter_notes, ["install"]),
    (definition.home_path_notes, ["install"]),
    (definition.tie_notes, ["status", "ci"]),
    (definition.pause_notes, ["status"]),
    (definition.guard_notes, ["status", "ci"]),  # an install has these from its plan
    (definition.rival_redactions, _ON_THIS_MACHINE),
    (definition.subfolder_notes, _ALWAYS),
)


class Diagnosis(NamedTuple):
    """Each installation's problems, with their agent and file, and the notes on all of them."""

    problems: dict[Installation, list[Diagnostic]]
    notes: list[Diagnostic]


def diagnose(
    installations: Sequence[Installation], resolver: Resolver, occasion: Occasion
) -> Diagnosis:
    """Return the problems of these installations, and notes on them. Runs none of their hooks."""
    problems: dict[Installation, list[Diagnostic]] = {each: [] for each in installations}
    for installation in problems:
        for file in installation.files:
            in_file = _problems_in(installation, file, occasion)
            problems[installation] += [
                each.about(file.target.agent.name, file.path) for each in in_file
            ]
    finders = [find for find, occasions in _NOTE_FINDERS if occasion in occasions]
    notes = []
    for find, installation in product(finders, installations):
        for note in find(installation, resolver):
            if note.kind == "not_enforced" and occasion == "status":
                file = installation.files[0]
                problems[installation].append(note.about(note.agent, file.path))
            else:
                notes.append(note)
    return Diagnosis(problems, notes)


def _problems_in(
    installation: Installation, file: FileEntries, occasion: Occasion
) -> list[Diagnostic]:
    if installation.project_is_gone:  # so nothing else about it matters
        cause = f"it runs only in {installation.tied_to}, which is gone"
        command = f"hook uninstall --name {installation.name}"
        hint = f"install it where that project is now, or run `{command}`"
        return [Diagnostic("project_gone", cause, hint)]
    finders = [find for find, occasions in _PROBLEM_FINDERS if occasion in occasions]
    problems = dict.fromkeys(each for find in finders for each in find(installation, file))
    return [each for each in problems if occasion != "ci" or each.kind != "untrusted"]
