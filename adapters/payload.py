"""Reading the parts of a payload that all agents spell in much the same way."""

from __future__ import annotations

import json
import re

from hookseal.formats.light_typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing import TypeGuard

_INPUT_KEYS = {
    "files": (
        "file_path path filePath notebook_path TargetFile AbsolutePath target_file files file_paths"
    ),
    # The last two hold what is typed into a shell that is already running.
    "command": "command commands CommandLine code cmd input_text input",
    "content": "content file_text CodeContent file_content",
    "old": "old_string old_str oldString old_text old_str_1 before TargetContent",
    "new": (
        "new_string new_str newString new_text new_str_1 after new_source ReplacementContent"
        " newCode code replacement"
    ),
}
# The keys of a shell tool's input that say where to run the command.
_FOLDER_KEYS = "workdir cwd Cwd dir_path directory working_directory working_dir"
_EDIT_LISTS = "edits ReplacementChunks replacements"
# An edit with one of these keys set may change several places.
_SEVERAL_PLACES = "replace_all replaceAll allow_multiple AllowMultiple change_all old_str_2"
_OUTPUT_KEYS = ("llmContent", "textResultForLlm", "output", "result", "message", "text", "content")
# Each captures what is done to a file, then the file's name.
_APPLY_PATCH_HEADER = r"(?m)^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): (.+)"
_UNIFIED_HEADER = r"(?m)^--- (/dev/null)?.*\n\+\+\+ (?:b/)?([^\t\n]+)"


def pick(payload: Any, paths: str) -> Any:
    """Return the first value that is not None, among dotted paths separated by spaces.

    In a path, the key `0` means the first item of a list.
    """
    for path in paths.split():
        value = payload
        for key in path.split("."):
            value = _member(value, key)
        if value is not None:
            return value
    return None


def with_value(container: Any, keys: list[str], value: object) -> Any:
    """Return a copy of nested objects, with another value below these keys."""
    if not keys:
        return value
    if not isinstance(container, dict):
        return container
    return {**container, keys[0]: with_value(container.get(keys[0]), keys[1:], value)}


def _member(container: Any, key: str) -> Any:
    if isinstance(container, dict):
        return container.get(key)
    if isinstance(container, list) and container and key == "0":
        return container[0]
    return None


def as_text(value: Any) -> str | None:
    """Return a string as it is, or the text in a tool's result or in a list of parts."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n".join(filter(None, map(as_text, value)))
    if isinstance(value, dict):
        if "stdout" in value:
            return as_text([value["stdout"], value.get("stderr")])
        if value.get("structuredContent") is not None:  # the model may get either part
            parts = [as_text(value.get("content")), json.dumps(value["structuredContent"])]
            return as_text(list(dict.fromkeys(parts)))
        for key in _OUTPUT_KEYS:
            if value.get(key) is not None:
                return as_text(value[key])
    return json.dumps(value)


def decoded(value: Any) -> Any:
    """Parse a JSON object that an agent sent as a string; return any other value as it is."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            return json.loads(value)
        except ValueError:
            pass
    return value


def paths_in(value: Any) -> list[str]:
    """Return the usable paths in a string, an object with a `path`, or a list of either."""
    items = value if isinstance(value, list) else [value]
    paths = []
    for item in items:
        path = item.get("path") if isinstance(item, dict) else item
        if is_usable_text(path):
            paths.append(path)
    return paths


def is_usable_text(value: object) -> TypeGuard[str]:
    """Return whether a value is a string that is not empty and has no NUL."""
    return isinstance(value, str) and value != "" and "\0" not in value


def exit_code(result: Any, text: str | None) -> int | None:
    """Return a shell command's exit code, from the tool's result or the end of its output."""
    code = pick(result, "exit_code exitCode metadata.exit")
    if isinstance(code, int):
        return code
    ending = (text or "")[-2000:]
    printed = re.findall(r"(?im)(?:^|completed with )exit code:? (-?\d{1,9})", ending)
    return int(printed[-1]) if printed else None


def read_input(kinds: list[str], given: Any) -> tuple[list[str], dict[str, Any]]:
    """Read the input that an agent gave a tool of one of these kinds.

    Returns the kinds, which a patch can narrow, and the fields of a `Call` that the input holds.
    """
    if kinds == ["shell"]:
        # Empty for a tool that only reads a running command's output. A guard still gets a string.
        return kinds, {"command": as_text(_input_field(given, "command")) or ""}
    if kinds[0] in ("mcp", "unknown") and (command := _command_argument(given)):
        return kinds, {"command": command}
    if not kinds[0].startswith("file_"):
        return kinds, {}
    patch = _patch_in(given)
    if patch is not None:
        return _read_patch(patch)
    return kinds, {
        "files": paths_in(_input_field(given, "files")),
        "content": as_text(_input_field(given, "content")),
        "old": _edited_text(given, "old"),
        "new": _edited_text(given, "new"),
    }


def folder_in(given: Any) -> str:
    """Return the folder that a shell tool's input names for its command, if it names one."""
    folder = pick(decoded(given), _FOLDER_KEYS)
    return folder if is_usable_text(folder) else ""


def _command_argument(given: Any) -> str:
    """Return the `command` of a tool that we do not know, with any `args`, as a shell's."""
    command, arguments = pick(given, "command"), pick(given, "args")
    words = [each for part in (command, arguments) if isinstance(part, list) for each in part]
    start = command if isinstance(command, str) else ""
    if not (command and words):
        return start
    import shlex

    return f"{start} {shlex.join(map(str, words))}".strip()


def input_with_command(given: Any, command: str) -> dict[str, Any]:
    """Return the whole input of a shell tool, with another command in it."""
    given = given if isinstance(given, dict) else {}
    keys = [key for key in _INPUT_KEYS["command"].split() if given.get(key) is not None]
    key = keys[0] if keys else "command"
    return {**given, key: [command] if isinstance(given.get(key), list) else command}


def input_with(given: dict[str, Any], field: str, value: object) -> dict[str, Any] | None:
    """Return a file tool's input with another value for a field; None if no key holds it."""
    for key in _INPUT_KEYS[field].split():
        if isinstance(given.get(key), str):
            return {**given, key: value}
    return None


def is_one_replacement(given: Any) -> bool:
    """Return whether an edit tool's input asks to replace one text in one place."""
    if _patch_in(given) is not None:
        return False
    edits = pick(given, _EDIT_LISTS)
    if not isinstance(edits, list):
        edits = [given]
    if len(edits) != 1 or pick(given, "expected_replacements") not in (None, 1):
        return False
    return not any(pick(part, key) for part in (given, *edits) for key in _SEVERAL_PLACES.split())


def _input_field(given: Any, field: str) -> Any:
    return pick(given, _INPUT_KEYS[field])


def _edited_text(given: Any, side: str) -> str | None:
    """Return the "old" or the "new" text of an edit. The texts of several edits are joined."""
    edits = pick(given, _EDIT_LISTS)
    if isinstance(edits, list):
        return as_text([_input_field(edit, side) for edit in edits])
    return as_text(_input_field(given, side))


def _patch_in(given: Any) -> str | None:
    text = given if isinstance(given, str) else pick(given, "patchText patch command input")
    if isinstance(text, str) and ("*** " in text or "+++ " in text):
        return text
    return None


def _read_patch(patch: str) -> tuple[list[str], dict[str, Any]]:
    """Read a patch in `apply_patch`'s format, or else as a unified diff."""
    headers = re.findall(_APPLY_PATCH_HEADER, patch)
    is_unified = not headers
    if is_unified:
        headers = re.findall(_UNIFIED_HEADER, patch)
    names = [name.strip() for _, name in headers]
    files = paths_in([name for name in names if name != "/dev/null"])
    is_new_file = [action in ("Add File", "/dev/null") for action, _ in headers]

    new = _changed_lines(patch, "+", is_unified)
    if headers and all(is_new_file):
        return ["file_write"], {"files": files, "content": new}
    kinds = ["file_edit"]
    if any(is_new_file):
        kinds.append("file_write")
    old = _changed_lines(patch, "-", is_unified)
    return kinds, {"files": files, "old": old, "new": new}


def _changed_lines(patch: str, sign: str, is_unified: bool) -> str:
    """Return the lines of a patch that start with `sign`, without the sign."""
    start = f"^[{sign}]"
    if is_unified:
        start += f"(?![{sign}]{{2}} )"  # not a `--- ` or `+++ ` header
    return "".join(re.findall(rf"(?m){start}(.*\n?)", patch))
