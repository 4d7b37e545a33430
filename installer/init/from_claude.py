"""From the hand-written hooks in Claude Code's settings to the text of a `hook.toml`."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import tomlkit

from hookseal.adapters.agent import Agent
from hookseal.adapters.calls import EVENTS
from hookseal.adapters.tool import MAX_TIMEOUT, Hook
from hookseal.formats.carriers import argument_seal, key_seals
from hookseal.formats.documents.base import Document
from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import open_document
from hookseal.formats.text import decode, line_number, split_bom
from hookseal.installer.init.claude_matchers import match_of, pattern_of, remarks_on
from hookseal.installer.init.manifest_text import new_manifest, toml_string
from hookseal.installer.plan.hooks.hook_to_check import check_from

NAME = "claude-hooks"
_DEFAULT_TIMEOUT = 600  # Claude Code's
_CARRIED_KEYS = ("type", "command", "args", "timeout", "shell", "onFailure")
# A hook with one of these keys is not imported, since without the key it would do more.
_BLOCKING_KEYS = {
    "if": "without its `if` it would run for more calls",
    "async": "it is `async`, and here the agent would wait for it and obey it",
    "asyncRewake": "it is `asyncRewake`, and here the agent would wait for it",
    "once": "without its `once` it would run every time",
}
_PROJECT_VARIABLE = "${CLAUDE_PROJECT_DIR}"
# Where the name starts, in each of `{files}`, `{dirs}` and `{project}`.
_IN_PLACEHOLDER = r"(?<=\{)(?=(?:files|dirs|project)\})"


@dataclass(frozen=True)
class Original:
    """One entry in the settings."""

    line: int
    event: str  # as Claude Code calls it
    matcher: object
    entry: object


@dataclass
class Imported:
    """The hooks that were made from the settings, and what became of each entry."""

    hooks: list[Hook] = field(default_factory=list)
    carried: list[Original] = field(default_factory=list)
    left: list[tuple[Original, str]] = field(default_factory=list)  # each with the reason
    remarks: list[tuple[Original, str]] = field(
        default_factory=list
    )  # on entries that were carried over


class Settings:
    """A settings file of Claude Code's. Raises HooksealError if its hooks cannot be read."""

    def __init__(self, raw: bytes) -> None:
        text = split_bom(decode(raw))[1]
        self._document: Document = open_document(text, "json")
        self.data = {} if self._document.data is None else self._document.data
        if not isinstance(self.data, dict):
            raise HooksealError("the file is not a JSON object", 'write {"hooks": {...}}', line=1)
        if not isinstance(self.data.get("hooks"), dict | None):
            hint = 'write "hooks": {"PreToolUse": [...]}'
            raise HooksealError("`hooks` is not an object", hint, line=self._line("hooks"))

    @property
    def is_strict_json(self) -> bool:
        try:
            json.loads(self._document.text)
        except ValueError:
            return False
        return True

    def originals(self) -> list[Original]:
        """Return every entry without a seal. A malformed event or group counts as one entry."""
        return [
            each
            for event, groups in (self.data.get("hooks") or {}).items()
            for each in self._originals_at(event, groups)
            if not (argument_seal(each.entry) or key_seals(each.entry))
        ]

    def _originals_at(self, event: str, groups: object) -> Iterator[Original]:
        if not isinstance(groups, list):
            yield Original(self._line("hooks", event), event, None, None)
            return
        for number, group in enumerate(groups):
            entries = group.get("hooks") if isinstance(group, dict) else None
            if not isinstance(entries, list):
                yield Original(self._line("hooks", event, number), event, None, None)
                continue
            for index, entry in enumerate(entries):
                line = self._line("hooks", event, number, "hooks", index)
                yield Original(line, event, group.get("matcher"), entry)

    def _line(self, *path: str | int) -> int:
        return line_number(self._document.text, self._document.anchor(path))


def carry_over(originals: Sequence[Original], source: Agent, agents: Sequence[Agent]) -> Imported:
    """Return the hooks that do under `agents` what the originals do under `source`."""
    imported = Imported()
    # Claude Code runs a command once for a call, however many of its entries fit.
    hooks: dict[tuple[str, str | None], Hook] = {}
    patterns: dict[tuple[str, str | None], list[str]] = {}
    for original in originals:
        try:
            hook = _hook(original.entry, source.unified_event(original.event))
            pattern = pattern_of(original.matcher, hook.on)
        except HooksealError as error:
            imported.left.append((original, error.cause))
            continue
        hooks.setdefault((hook.on, hook.command), hook)
        patterns.setdefault((hook.on, hook.command), []).append(pattern)
        imported.carried.append(original)
        remarks = [*_remarks(original.entry), *remarks_on(pattern, hook.on, agents)]
        imported.remarks += [(original, remark) for remark in remarks]
    for key, hook in hooks.items():
        imported.hooks.append(replace(hook, match=match_of(patterns[key], hook.on, agents)))
    return imported


def _refusal(why: str) -> HooksealError:
    return HooksealError(why, "write this hook in hook.toml by hand")


def _hook(entry: object, event: str) -> Hook:
    """Return the hook for an entry, without its `match`. Refuse an entry that cannot be one."""
    if not isinstance(entry, dict):
        raise _refusal('it is not of the form [{"hooks": [{"type": ...}]}]')
    if not entry.get("type"):
        raise _refusal("it has no `type`, so Claude Code does not run it either")
    if entry["type"] != "command":
        raise _refusal(f"it is of type {entry['type']!r}, and only a command runs elsewhere")
    if event not in EVENTS:
        raise _refusal("this event has no unified name")
    for key, why in _BLOCKING_KEYS.items():
        if entry.get(key):
            raise _refusal(why)
    if entry.get("shell") not in (None, "bash"):
        raise _refusal(f"its `shell` is {entry['shell']!r}, and here a command runs under sh")
    timeout = entry.get("timeout", _DEFAULT_TIMEOUT)
    hook = Hook(
        _command(entry),
        on=event,
        protocol="claude",
        timeout=min(timeout, MAX_TIMEOUT) if type(timeout) in (int, float) else timeout,
        on_error="deny" if entry.get("onFailure") == "block" else None,
    )
    return _with_eval_if_needed(hook)


def _command(entry: dict[str, Any]) -> str:
    """Return an entry's command as shell text. With `args`, its `command` is only a program."""
    command, arguments = entry.get("command"), entry.get("args")
    if not isinstance(command, str):
        raise _refusal("it has no `command`, so Claude Code does not run it either")
    if arguments is None:
        return command
    if not (isinstance(arguments, list) and all(isinstance(each, str) for each in arguments)):
        raise _refusal("its `args` is not a list of strings")
    return " ".join(map(_quoted_word, [command, *arguments]))


def _quoted_word(word: str) -> str:
    parts = [shlex.quote(part) if part else "" for part in word.split(_PROJECT_VARIABLE)]
    return f'"{_PROJECT_VARIABLE}"'.join(parts) or "''"


def _with_eval_if_needed(hook: Hook) -> Hook:
    """Return the hook, with its command under `eval` if we would not read it as a shell does."""
    command = hook.command or ""
    if not re.search(rf"{_IN_PLACEHOLDER}|\\\n", command) and _is_accepted(hook):
        return hook
    # `$(:)` expands to nothing, and keeps the brace from the name.
    parts = map(shlex.quote, re.split(_IN_PLACEHOLDER, command))
    hook = replace(hook, command=f"eval {'$(:)'.join(parts)}")
    check_from(hook)
    return hook


def _is_accepted(hook: Hook) -> bool:
    try:
        check_from(hook)
    except HooksealError:
        return False
    return True


def _remarks(entry: Any) -> Iterator[str]:
    dropped = [key for key in entry if key not in _CARRIED_KEYS and key not in _BLOCKING_KEYS]
    if dropped:
        yield f"it goes without its {', '.join(f'`{key}`' for key in dropped)}"
    for variable in dict.fromkeys(re.findall(r"\$\{?(CLAUDE\w+)", entry["command"])):
        if variable != "CLAUDE_PROJECT_DIR":
            yield f"other agents do not set ${variable}"


def render_manifest(hooks: Sequence[Hook], agents: Sequence[str], file: str) -> str:
    """Return the text of a hook.toml with these hooks, which came from `file`."""
    document = new_manifest(
        NAME,
        agents,
        f"From {file}. An agent that loads that file would run each",
        "hook twice, so leave those agents out of `agents`.",
    )
    document["rules"] = False
    document["hook"] = tomlkit.aot()
    for hook in hooks:
        table = tomlkit.table()
        table["on"] = hook.on
        if hook.match:
            table["match"] = toml_string(hook.match)
        table["command"] = toml_string(hook.command or "")
        table["protocol"] = hook.protocol
        table["timeout"] = hook.timeout
        if hook.on_error:
            table["on_error"] = hook.on_error
        document["hook"].append(table)
    return tomlkit.dumps(document)
