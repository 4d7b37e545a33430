"""What an agent's JSON parser does not take: a byte order mark, comments or trailing commas."""

from collections.abc import Iterator

from hookseal.adapters.agent import Agent
from hookseal.adapters.diagnostic import Diagnostic
from hookseal.adapters.disk import Disk
from hookseal.formats.documents.jsonc import JsonDocument
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import DATA_FORMATS, open_document, suffix_of
from hookseal.formats.text import split_bom


def dialect_problems(agent: Agent, path: str, disk: Disk) -> Iterator[Diagnostic]:
    if not _is_json(path):
        return
    text = disk.text(path)
    document = _as_json(path, text)
    if document is None:
        return
    traits = {
        "bom": (bool(split_bom(text)[0]), "a byte order mark (BOM)"),
        "comments": (document.has_comments, "comments"),
        "commas": (bool(document.trailing_comma_line), "a trailing comma"),
    }
    for trait, (present, words) in traits.items():
        if present and trait not in agent.dialect_of(path):
            cause = f"{agent.title} cannot parse this file, because it has {words}"
            yield Diagnostic(
                "file_rejected",
                cause,
                "save it as strict JSON; until then, none of it takes effect",
            )


def refuse_trailing_comma(agent: Agent, path: str, text: str) -> None:
    """To an agent that does not take them, a trailing comma is a syntax error like any other."""
    document = _as_json(path, text)
    if document and document.trailing_comma_line and "commas" not in agent.dialect_of(path):
        raise HooksealError(
            f"not valid JSON: a trailing comma, which {agent.title} cannot parse",
            "remove the comma, then run the command again",
            line=document.trailing_comma_line,
        )


def _is_json(path: str) -> bool:
    return DATA_FORMATS.get(suffix_of(path)) == "json"


def _as_json(path: str, text: str) -> JsonDocument | None:
    if not _is_json(path):
        return None
    document = open_document(split_bom(text)[1], "json")
    return document if isinstance(document, JsonDocument) else None
