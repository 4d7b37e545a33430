"""The shared words, their types, and the format in which a verdict leaves the process."""

import ast
from collections import namedtuple

import pytest

from hookseal.adapters import Call, Verdict
from hookseal.adapters import calls as words
from hookseal.adapters.protocol import claude_events
from hookseal.adapters.registry import load_agent
from support import ROOT


def literal_words(name):
    """The words of a `Literal` type, which only a type checker evaluates."""
    for node in ast.walk(ast.parse((ROOT / "adapters" / "calls.py").read_text("utf-8"))):
        if isinstance(node, ast.Assign) and list(map(ast.unparse, node.targets)) == [name]:
            return ast.literal_eval(node.value.slice)
    raise AssertionError(f"{name} is not defined")


@pytest.mark.parametrize(
    ("name", "constant"),
    [("Event", words.EVENTS), ("ToolKind", words.KINDS), ("VerdictWord", words.VERDICTS)],
)
def test_each_type_has_the_words_of_its_constant(name, constant):
    assert literal_words(name) == constant


def test_a_misspelt_event_in_an_agents_table_is_an_error():
    with pytest.raises(KeyError, match="pre_tol"):
        claude_events("stop pre_tol")


@pytest.mark.parametrize("agent", ["claude", "cursor", "gemini"])
def test_an_unknown_verdict_is_not_answered_as_a_refusal(agent):
    with pytest.raises(AssertionError, match="rewrite"):
        load_agent(agent).answer(Call(agent, "pre_tool"), Verdict("rewrite", "why"))


@pytest.mark.parametrize("agent", ["generic", "opencode"])
def test_a_new_field_of_a_verdict_does_not_change_the_released_format(agent):
    wider = namedtuple("Verdict", [*Verdict._fields, "added"])("deny", "why", "note", "more")
    answer = load_agent(agent).answer(Call(agent, "pre_tool"), wider)
    assert list(answer.items()) == [("verdict", "deny"), ("reason", "why"), ("notice", "note")]
