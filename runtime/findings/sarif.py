"""Findings in a SARIF 2.1 report."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from hookseal.adapters.calls import Finding
from hookseal.runtime.findings.json_fields import get, list_at, number_at, object_at, text_at

_MAX_ARGUMENTS = 50


class _Reference(NamedTuple):
    """How a result or an override names a rule. With no component, it is the driver's."""

    id: str
    position: int | None
    guid: str
    component_position: int | None
    component_name: str  # or its guid


class _Rule(NamedTuple):
    id: str
    description: Any = None  # its object in the report


class _Component:
    """The tool's driver or one of its extensions, with the rules that it describes."""

    def __init__(self, description: Any) -> None:
        self.description = description
        self.rules = [_Rule(text_at(rule, "id"), rule) for rule in list_at(description, "rules")]
        self.rules_by_name = {
            name: rule for rule in self.rules for name in _names(rule.description, "id")
        }


class _Run:
    """The tables that the results of one run refer to."""

    def __init__(self, run: Any) -> None:
        self.artifacts = list_at(run, "artifacts")
        self.bases = object_at(run, "originalUriBaseIds")
        self.driver = _Component(get(run, "tool", "driver"))
        self.extensions = [_Component(each) for each in list_at(run, "tool", "extensions")]
        self.components_by_name: dict[str, _Component] = {}
        self.components_by_rule: dict[str, _Component] = {}
        for component in reversed([self.driver, *self.extensions]):  # so that the first wins
            names = _names(component.description, "name")
            self.components_by_name.update(dict.fromkeys(names, component))
            self.components_by_rule.update(dict.fromkeys(component.rules_by_name, component))

        self.overridden_levels: dict[tuple[int, _Component, str], str] = {}
        for position, invocation in enumerate(list_at(run, "invocations")):
            for override in list_at(invocation, "ruleConfigurationOverrides"):
                reference = _reference(get(override, "descriptor"))
                component, rule = _look_up(reference, self)
                if level := text_at(override, "configuration", "level"):
                    self.overridden_levels[position, component, reference.id or rule.id] = level


def read_run(run: Any) -> Iterator[Finding]:
    """Yield the findings in one run of a report."""
    tables = _Run(run)
    for result in filter(_is_fault, list_at(run, "results")):
        if finding := _finding(result, tables):
            yield finding


def _names(description: Any, key: str) -> list[str]:
    """Return the names of a rule or a component: the one under `key`, and its guid."""
    return [name for name in (text_at(description, key), text_at(description, "guid")) if name]


def _reference(rule: Any, rule_id: str = "", position: int | None = None) -> _Reference:
    return _Reference(
        rule_id or text_at(rule, "id"),
        number_at(rule, "index") if position is None else position,
        text_at(rule, "guid"),
        number_at(rule, "toolComponent", "index"),
        text_at(rule, "toolComponent", "guid") or text_at(rule, "toolComponent", "name"),
    )


def _is_fault(result: Any) -> bool:
    """Return whether a result is a fault: not a check that passed, suppressed, or since fixed."""
    if not get(result, "message") and not get(result, "ruleId"):
        return False
    if text_at(result, "kind") not in ("", "fail", "open", "review"):
        return False
    if text_at(result, "baselineState") == "absent":
        return False
    suppressions = list_at(result, "suppressions")
    return not any(text_at(each, "status") in ("", "accepted") for each in suppressions)


def _finding(result: Any, run: _Run) -> Finding | None:
    """Return a result as a finding, or None if its rule is switched off."""
    rule_id, position = text_at(result, "ruleId"), number_at(result, "ruleIndex")
    reference = _reference(get(result, "rule"), rule_id, position)
    component, rule = _look_up(reference, run)
    invocation = number_at(result, "provenance", "invocationIndex") or 0
    level = (
        text_at(result, "level")
        or run.overridden_levels.get((invocation, component, reference.id))
        or run.overridden_levels.get((invocation, component, rule.id))
        or text_at(rule.description, "defaultConfiguration", "level")
    )
    if level == "none":
        return None

    locations = list_at(result, "locations")
    place = get(locations[0], "physicalLocation") if locations else None
    fixes = list_at(result, "fixes")
    advice = _message_text(get(fixes[0], "description")) if fixes else ""
    return Finding(
        _path(get(place, "artifactLocation"), run),
        number_at(place, "region", "startLine"),
        reference.id or rule.id,
        _message(get(result, "message"), rule, component),
        "error" if level == "error" else "warning",
        bool(fixes),
        column=number_at(place, "region", "startColumn"),
        detail=f"help: {advice}" if advice else "",
    )


def _look_up(reference: _Reference, run: _Run) -> tuple[_Component, _Rule]:
    """Return the component and the rule that a reference means.

    A rule that the report does not describe has only its id.
    """
    # `CA5350/md5` is a case of the rule `CA5350`.
    parts = reference.id.split("/", 8)
    names = [reference.guid, *("/".join(parts[:end]) for end in range(len(parts), 0, -1))]
    component = _component_of(reference, names, run)
    if reference.position is not None and reference.position < len(component.rules):
        rule = component.rules[reference.position]
        if not reference.id or rule.id in names:
            return component, rule
    for name in names:
        if name in component.rules_by_name:
            return component, component.rules_by_name[name]
    return component, _Rule(reference.id)


def _component_of(reference: _Reference, names: list[str], run: _Run) -> _Component:
    position = reference.component_position
    if position is not None and position < len(run.extensions):
        return run.extensions[position]
    if reference.component_name in run.components_by_name:
        return run.components_by_name[reference.component_name]
    # Tools leave the component out where the id is enough.
    for name in names:
        if name in run.components_by_rule:
            return run.components_by_rule[name]
    return run.driver


def _message(message: Any, rule: _Rule, component: _Component) -> str:
    """Return a result's message with its arguments filled in. `{{` and `}}` stand for braces."""
    arguments = [text_at(each)[:1000] for each in list_at(message, "arguments")[:_MAX_ARGUMENTS]]
    template = _message_text(message)
    if template and not arguments:
        return template  # many tools do not double the braces of a plain message
    name = text_at(message, "id")
    template = (
        template
        or _message_text(get(rule.description, "messageStrings", name))
        or _message_text(get(component.description, "globalMessageStrings", name))
    )
    if not template:
        return " ".join([name, *arguments])

    def filled(mark: re.Match[str]) -> str:
        if not mark[1]:
            return mark[0][0]
        position = int(mark[1])
        return arguments[position] if position < len(arguments) else mark[0]

    return re.sub(r"\{\{|\}\}|\{([0-9]{1,3})\}", filled, template, count=_MAX_ARGUMENTS)


def _message_text(message: Any) -> str:
    return text_at(message, "text") or text_at(message, "markdown")


def _uri_and_base(location: Any) -> tuple[str, str]:
    return text_at(location, "uri"), text_at(location, "uriBaseId")


def _path(location: Any, run: _Run) -> str:
    """Return the path that an artifact's location stands for."""
    uri, base = _uri_and_base(location)
    position = number_at(location, "index")
    if not uri and position is not None and position < len(run.artifacts):
        uri, base = _uri_and_base(get(run.artifacts[position], "location"))
    for _ in range(8):  # bases may name each other in a circle
        if not (base and uri) or uri.startswith(("file:", "/")):
            break
        folder, base = _uri_and_base(run.bases.get(base))
        if folder:
            uri = f"{folder.removesuffix('/')}/{uri}"
    uri = re.sub(r"^file:(?://(?:localhost)?(?=/))?(?:/(?=[A-Za-z](?::|%3[Aa])))?", "", uri)
    return re.sub(r"(?:%[0-9A-Fa-f]{2})+", _unescaped, uri)


def _unescaped(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("%", "")).decode(errors="replace")
