"""Reading the parts of a payload that all agents spell in much the same way."""

import json
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_INPUT_KEYS = {
    "files": "file_path path filePath notebook_path TargetFile AbsolutePath target_file files",
    "command": "command commands CommandLine code",
    "content": "content file_text CodeContent file_content",
    "old": "old_string old_str oldString old_text old_str_1 before TargetContent",
    "new": "new_string new_str newString new_text new_str_1 after new_source ReplacementContent",
}
_OUTPUT_KEYS = ("llmContent", "textResultForLlm", "output", "result", "message", "text", "content")


def pick(payload: "Any", paths: str) -> "Any":
    """The first value that is there, among dotted paths with spaces between them."""
    for path in paths.split():
        value = payload
        for key in path.split("."):
            if isinstance(value, list):
                value = value[0] if key == "0" and value else None
            else:
                value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            return value
    return None


def as_text(value: "Any") -> str | None:
    """A string as it is, or the text in a tool's result or in a list of parts."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n".join(filter(None, map(as_text, value)))
    if isinstance(value, dict):
        if "stdout" in value:
            return as_text([value["stdout"], value.get("stderr")])
        for key in _OUTPUT_KEYS:
            if value.get(key) is not None:
                return as_text(value[key])
    return json.dumps(value)


def decoded(value: "Any") -> "Any":
    """Some agents send an object as a string of JSON."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            return json.loads(value)
        except ValueError:
            pass
    return value


def paths_in(value: "Any") -> list[str]:
    values = value if isinstance(value, list) else [value]
    paths = [v.get("path") if isinstance(v, dict) else v for v in values]
    return [path for path in paths if isinstance(path, str) and path and "\0" not in path]


def exit_code(result: "Any", text: str | None) -> int | None:
    code = pick(result, "exit_code exitCode metadata.exit")
    if isinstance(code, int):
        return code
    told = re.findall(r"(?im)(?:^|completed with )exit code:? (-?\d{1,9})", (text or "")[-2000:])
    return int(told[-1]) if told else None


def read_input(kinds: list[str], given: "Any") -> "tuple[list[str], dict[str, Any]]":
    """A tool's kinds, narrowed by its input, and the fields of a call that the input gives."""
    if kinds == ["shell"]:
        return kinds, {"command": as_text(pick(given, _INPUT_KEYS["command"]))}
    if not kinds[0].startswith("file_"):
        return kinds, {}
    patch = given if isinstance(given, str) else pick(given, "patchText patch command input")
    if isinstance(patch, str) and ("*** " in patch or "+++ " in patch):
        return _read_patch(patch)
    edits = pick(given, "edits ReplacementChunks")
    fields = {"files": paths_in(pick(given, _INPUT_KEYS["files"]))}
    return kinds, fields | {
        key: as_text(
            [pick(edit, _INPUT_KEYS[key]) for edit in edits]
            if isinstance(edits, list) and key != "content"
            else pick(given, _INPUT_KEYS[key])
        )
        for key in ("content", "old", "new")
    }


def _read_patch(patch: str) -> "tuple[list[str], dict[str, Any]]":
    heads = re.findall(r"(?m)^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): (.+)", patch)
    unified = not heads
    if unified:
        heads = re.findall(r"(?m)^--- (/dev/null)?.*\n\+\+\+ (?:b/)?([^\t\n]+)", patch)
    files = paths_in([path.strip() for _, path in heads if path.strip() != "/dev/null"])
    adds = {head in ("Add File", "/dev/null") for head, _ in heads}
    old, new = (
        "".join(re.findall(rf"(?m)^[{sign}]{f'(?![{sign}]{{2}} )' * unified}(.*\n?)", patch))
        for sign in "-+"
    )
    if adds == {True}:
        return ["file_write"], {"files": files, "content": new}
    return ["file_edit", *["file_write"] * (True in adds)], {"files": files, "old": old, "new": new}
