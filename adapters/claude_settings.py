"""The values for which Claude Code drops a whole settings file, without a word."""

from collections.abc import Iterator, Mapping
from typing import Any

_NUMBER = (int, float)
_TYPE_NAMES = {str: "a string", bool: "true or false", list: "a list", dict: "an object"}
_MODES = ("default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions")
_Types = Mapping[str, type | tuple[type, ...]]
_SETTINGS: _Types = {
    **dict.fromkeys(("model", "apiKeyHelper", "outputStyle", "language"), str),
    **dict.fromkeys(("permissions", "env", "statusLine", "enabledPlugins", "sandbox"), dict),
    **dict.fromkeys(("enabledMcpjsonServers", "disabledMcpjsonServers"), list),
    **dict.fromkeys(("includeCoAuthoredBy", "enableAllProjectMcpServers", "disableAllHooks"), bool),
    **dict.fromkeys(("alwaysThinkingEnabled", "spinnerTipsEnabled", "respectGitignore"), bool),
    "cleanupPeriodDays": _NUMBER,
}
_PERMISSIONS: _Types = dict.fromkeys(("allow", "ask", "deny", "additionalDirectories"), list)
_GROUP: _Types = {"matcher": str, "hooks": list}
_ENTRY: _Types = {"command": str, "timeout": _NUMBER, "async": bool, "statusMessage": str}
# At any other event, Claude Code only passes over a group or an entry that is invalid.
_STRICT_EVENTS = ("PreToolUse", "PermissionRequest")


def invalid_values(settings: Any) -> Iterator[str]:
    """Yield what is wrong with each value of a settings file that makes Claude Code drop it."""
    yield from _wrong_types(settings, _SETTINGS, "")
    permissions = settings.get("permissions")
    if isinstance(permissions, dict):
        yield from _wrong_types(permissions, _PERMISSIONS, "permissions.")
        if permissions.get("defaultMode", _MODES[0]) not in _MODES:
            yield f"`permissions.defaultMode` is none of {', '.join(_MODES)}"
    for event in _STRICT_EVENTS:
        groups = settings["hooks"].get(event) if isinstance(settings.get("hooks"), dict) else None
        for index, group in enumerate(groups if isinstance(groups, list) else ()):
            yield from _invalid_in_group(group, f"hooks.{event}[{index}]")


def _invalid_in_group(group: Any, at: str) -> Iterator[str]:
    if not isinstance(group, dict) or "hooks" not in group:
        yield f"`{at}` has no list of `hooks`"
        return
    yield from _wrong_types(group, _GROUP, f"{at}.")
    for index, entry in enumerate(group["hooks"] if isinstance(group["hooks"], list) else ()):
        kind = entry.get("type") if isinstance(entry, dict) else None
        if not kind or (kind == "command" and "command" not in entry):
            yield f"`{at}.hooks[{index}]` lacks `type` or `command`"
        else:
            yield from _wrong_types(entry, _ENTRY, f"{at}.hooks[{index}].")


def _wrong_types(table: Mapping[str, Any], types: _Types, at: str) -> Iterator[str]:
    for key, wanted in types.items():
        if key in table and not isinstance(table[key], wanted):
            name = _TYPE_NAMES[wanted] if isinstance(wanted, type) else "a number"
            yield f"`{at}{key}` is not {name}"
