"""Parsing only the changed lines of a YAML text gives what parsing all of it gives."""

import contextlib

import layouts
from hypothesis import given
from readers import containers

from hookseal.formats.documents.yaml import YamlDocument
from hookseal.formats.documents.yaml_patch import compose_changed_part
from hookseal.formats.documents.yaml_scan import compose
from hookseal.formats.errors import HooksealError

LARGE = "servers:\n" + "".join(f"  - name: s{n}\n" for n in range(400)) + "model: x\n"


def positions(node):
    members = [(*member[:3], member.end, positions(member.node)) for member in node.members or ()]
    return repr(node.data), node.start, node.end, node.style, members


def facts(tree):
    return positions(tree.root), tree.end, tree.comments, tree.block_scalars


def edits(document, random):
    parent, held = random.choice(list(containers(document.data)) or [((), {})])
    value = layouts.value(random)
    path = (*parent, "new" if isinstance(held, dict) else len(held))
    yield lambda: document.insert(path, value)
    if held:
        member = (*parent, random.choice(list(held)) if isinstance(held, dict) else 0)
        yield lambda: document.annotate([(member, "seal")])
        yield lambda: document.replace(member, value)
        yield lambda: document.remove(member)


@given(random=layouts.randoms)
def test_a_patched_tree_is_the_parsed_one(random):
    old = layouts.document(random, "yaml")
    for edit in edits(YamlDocument(old), random):
        with contextlib.suppress(HooksealError):
            new = edit().text
            if patched := compose_changed_part(old, compose(old), new):
                assert facts(patched) == facts(compose(new)), (old, new)


def test_the_usual_edits_of_a_large_text_are_patched():
    document = YamlDocument(LARGE)
    for edited in (
        document.insert(("hooks",), {"stop": [{"command": "x"}]}),
        document.insert(("servers", 400), {"name": "new"}),
        document.annotate([(("servers", 7), "seal")]),
        document.remove(("servers", 7)),
    ):
        patched = compose_changed_part(LARGE, compose(LARGE), edited.text)
        assert patched.is_patched
        assert facts(patched) == facts(compose(edited.text))
