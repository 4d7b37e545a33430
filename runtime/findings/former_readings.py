"""Recognising findings that a baseline holds as the first release read them.

That release left some rules empty or inside the message, and did not fill in SARIF's messages.
A baseline does not say who recorded it, so this is tried on whatever does not match as it stands.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from hookseal.adapters.calls import Finding
from hookseal.runtime.findings.fingerprint import Fingerprint
from hookseal.runtime.findings.text.linters import in_dialect

Identity = tuple[str, str]  # a rule and a message
# Fingerprints by their file and identity, and again with None for the file.
_Index = dict[tuple[str | None, Identity], list[Fingerprint]]

# A stored message is cut, and a rule's name inside it has taken some of the room.
_COMPARED = 200
_PLACEHOLDER = r"\{[0-9#]{1,3}\}"
_MAX_TEMPLATES = 20


def restated(
    recorded: Counter[Fingerprint],
    found: Sequence[Fingerprint],
    identity: Callable[[Fingerprint], Identity],
) -> Counter[Fingerprint]:
    """The recorded fingerprints, with those that were found again put as they are read today."""
    if not recorded:
        return recorded
    identities = {each: identity(each) for each in {*recorded, *found}}
    shared = {identities[each] for each in recorded} & {identities[each] for each in found}
    unknown = [each for each in found if identities[each] not in shared]
    if not unknown:
        return recorded

    unmatched = [each for each in recorded if identities[each] not in shared]
    waiting, templates = _indexed(unmatched, identity)
    left = recorded.copy()
    again: Counter[Fingerprint] = Counter()
    for in_own_file in (True, False):
        unpaired = []
        for new in unknown:
            file = new.file if in_own_file else None
            keys = _keys(*identities[new], templates)
            if paired := _take([waiting.get((file, key), []) for key in keys], left):
                again[paired._replace(rule=new.rule, message=new.message)] += 1
            else:
                unpaired.append(new)
        unknown = unpaired
    return left + again


def _indexed(
    unmatched: list[Fingerprint], identity: Callable[[Fingerprint], Identity]
) -> tuple[_Index, dict[str, set[str]]]:
    """Those that may have been read differently, and each rule's messages that were not filled."""
    index: _Index = {}
    templates: dict[str, set[str]] = {}
    for old in unmatched:
        rule, message = identity(_read_again(old))
        key = rule, message[:_COMPARED]
        if rule and (not message or re.search(_PLACEHOLDER, message)):
            if len(templates.setdefault(rule, set())) < _MAX_TEMPLATES:
                templates[rule].add(key[1])
        elif rule and identity(old) == (rule, message):
            continue  # it is read today as it was then
        index.setdefault((old.file, key), []).append(old)
        index.setdefault((None, key), []).append(old)
    return index, templates


def _read_again(old: Fingerprint) -> Fingerprint:
    """With the rule and the message that today's readers would make of the line."""
    if re.fullmatch("[0-9]{4}", old.rule):  # shellcheck's JSON
        return old._replace(rule=f"SC{old.rule}")
    text = f"{old.rule}: {old.message}" if old.rule else old.message
    # A level was taken off the start, and anything in brackets at the end passed for a rule.
    for line in (text, f"error: {text}", f"{old.message} [{old.rule}]"):
        if finding := in_dialect(Finding(old.file), line):
            return old._replace(rule=finding.rule, message=finding.message)
    if old.file.endswith(".go"):  # the linter's name was past the cut
        return old._replace(rule="", message=text)
    if old.message.startswith("Similar lines in "):  # pylint's JSON, which goes on with the source
        return old._replace(message=old.message.partition(" ==")[0])
    return old


def _keys(rule: str, message: str, templates: dict[str, set[str]]) -> Iterator[Identity]:
    """What a finding of today may have been recorded as."""
    yield rule, message[:_COMPARED]
    yield "", message[:_COMPARED]
    for template in sorted(templates.get(rule, ()), key=len, reverse=True):
        if all(piece in message for piece in re.split(_PLACEHOLDER, template)):
            yield rule, template


def _take(groups: list[list[Fingerprint]], left: Counter[Fingerprint]) -> Fingerprint | None:
    """The first fingerprint in the groups that is not used up, which is counted off."""
    for group in groups:
        while group and left[group[-1]] <= 0:
            group.pop()
        if group:
            left[group[-1]] -= 1
            return group[-1]
    return None
