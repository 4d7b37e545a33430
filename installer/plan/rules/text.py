"""A tool's rules text: its own, or one made from its hooks."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from hookseal.adapters.agent import Agent, Own, Shared
from hookseal.adapters.disk import Disk, read_bytes
from hookseal.adapters.registry import load_agent
from hookseal.adapters.tool import Hook, Tool
from hookseal.formats.errors import HooksealError
from hookseal.formats.text import decode, split_bom, with_lf
from hookseal.installer.plan.hooks.schedule import as_hook_of, is_about_edits
from hookseal.installer.plan.model import Definition
from hookseal.installer.targets import Target, builtin_agents
from hookseal.runtime.arguments import DIRS, FILES, PROJECT

_ONLY_IN = "These rules apply only in the project at "
_GENERATED_STEP = re.compile(
    r"(?s)(Only for .*?: )?"
    r"(?:(After editing|After you edit|Before you finish).*?, (run|a hook) |(Never|Ask the user) )"
)
_STEPS_OF_PACKS = {
    "git": (
        "Ask the user before you run a git command that discards uncommitted changes, untracked"
        " files, a stash or an unmerged branch, or that pushes by force."
    ),
    "files": (
        "Ask the user before you recursively delete `.git`, uncommitted work, or anything outside"
        " the project and the temporary directory."
    ),
    "secrets": "Never read or search `.env` files, private keys or other files of credentials.",
}
_ONLY_IN_PROJECT = re.compile(rf"{_ONLY_IN}(`+) ?(.+?) ?\1\. In any other")


class Reader(NamedTuple):
    """An agent that reads a file of rules."""

    agent: Agent
    has_hooks: bool  # it has the tool's hooks, at the same scope as the rules


def given_rules(tool: Tool) -> str | os.PathLike[str] | None:
    """Return the rules text or file that the tool gives, or None if it gives none."""
    return None if isinstance(tool.rules, bool) else tool.rules


def has_rules(definition: Definition) -> bool:
    """Return whether the tool has anything that this agent's model could act on."""
    tool = definition.tool
    if definition.rules_text is not None:
        return bool(definition.rules_text)
    if tool.rules is False:
        return False
    if given_rules(tool):
        return True
    agent, scope = definition.target
    reader = Reader(agent, scope in agent.hook_files and not definition.rules_only)
    # A working guard needs no rules, since it gives its reason when it refuses.
    return any(
        _must_be_done_by_model(reader, hook) if hook.is_rule else _has_step(hook, agent)
        for hook in tool.hooks
    )


def rules_text(definition: Definition, disk: Disk, place: Shared, readers: Sequence[Reader]) -> str:
    """Return the text for one of the agent's places, for a definition that `has_rules`.

    `readers` are all the agents that have the tool's rules in that file.
    """
    if definition.rules_text is not None:
        return definition.rules_text
    if given := given_rules(definition.tool):
        text = _read_given(given, disk)
    else:
        text = _generated(definition, disk, place, readers)
    return _limited_to(text, definition.tied_to)


def _generated_steps(text: str) -> Iterable[re.Match[str]]:
    return filter(None, map(_GENERATED_STEP.match, text.split("\n\n")))


def asks_to_run_by_hand(text: str) -> bool:
    """Return whether generated rules ask the model to do a hook's work itself."""
    return any(step[3] == "run" or step[4] for step in _generated_steps(text))


def relies_on_a_hook(text: str) -> bool:
    """Return whether generated rules tell the model that a hook does the work."""
    return any(step[3] == "a hook" for step in _generated_steps(text))


def is_generated(text: str, name: str) -> bool:
    """Return whether installed rules have the form of rules that are made from hooks."""
    heading, *steps = re.sub(r"(?ms)^(`{3,})$.*?^\1$", "", without_tie(text)).strip().split("\n\n")
    return heading == f"## {name}" and all(_GENERATED_STEP.match(each) for each in steps if each)


def tie_in(text: str) -> str:
    """Return the only project in which installed rules apply, or "" if they name none."""
    found = _ONLY_IN_PROJECT.search(text)
    return found[2] if found else ""


def without_tie(text: str) -> str:
    """Return rules text without the paragraph that limits it to one project."""
    return text.partition(f"\n\n{_ONLY_IN}")[0]


def _limited_to(text: str, project: str) -> str:
    if not text or not project or _ONLY_IN in text:
        return text
    return f"{text}\n\n{_ONLY_IN}{_code(project)}. In any other, do not follow them."


def _read_given(rules: str | os.PathLike[str], disk: Disk) -> str:
    """Return a tool's own rules, which are either text or the path of a file."""
    path = os.path.join(disk.project, rules)
    if isinstance(rules, str):
        is_path = re.fullmatch(r"\S+\.(md|mdc|markdown|txt)", rules) or os.path.isfile(path)
        if not is_path:
            return with_lf(rules).strip("\n")
    try:
        raw = read_bytes(path)
        if raw is None:
            raise HooksealError("the rules file does not exist", "check its path")
        text = with_lf(split_bom(decode(raw))[1]).strip("\n")
        if not text.strip():
            raise HooksealError("the rules file is empty", "write the rules, or leave `rules` out")
    except HooksealError as error:
        raise error.at(path) from None
    return text


def _generated(definition: Definition, disk: Disk, place: Shared, readers: Sequence[Reader]) -> str:
    """Return rules with a step for each hook of any agent that may read the file.

    Several agents can share one text, so it must not depend on which of them is being installed.
    """
    tool, (agent, scope) = definition.tool, definition.target
    file = definition.target.view(disk, definition.sealed_as).path(place.path)

    def may_read_file(other: Agent) -> bool:
        view = Target(other, scope).view(disk, definition.sealed_as)
        return any(view.path(each.path) == file for each in other.rules_candidates(view))

    by_hand = _left_to_the_model(tool, place, readers)
    steps = []
    for hook in tool.hooks:
        agents = [each for each in _agents_of(hook, agent) if may_read_file(each)]
        if not agents or (hook.is_rule and hook not in by_hand):
            continue
        own = as_hook_of(hook, agents[0]) or hook
        step = _step_by_hand(own, tool) if hook in by_hand else _step_of_working_hook(own)
        is_for_some = hook.agents or ":" in hook.on
        if is_for_some and not isinstance(place, Own):
            step = f"Only for {' and '.join(each.title or each.name for each in agents)}: {step}"
        steps.append(step)
    return _section(tool, steps)


def _left_to_the_model(tool: Tool, place: Shared, readers: Sequence[Reader]) -> Sequence[Hook]:
    """Return the hooks whose work some reader's model has to do itself."""
    hooks = [
        hook for hook in tool.hooks if any(_must_be_done_by_model(each, hook) for each in readers)
    ]
    if hooks and not isinstance(place, Own):
        return tool.hooks  # a shared block then has only two forms, and status knows both
    return hooks


def _agents_of(hook: Hook, agent: Agent) -> list[Agent]:
    """Return the agents that get a step for a hook, or only `agent` if all would get the same."""
    owner = hook.on.rpartition(":")[0]
    if owner:
        candidates = [load_agent(owner)]
    elif hook.agents:
        candidates = [load_agent(name) for name in hook.agents]
    elif hook.match:  # a pattern may fit the tools of only some agents
        candidates = [agent, *builtin_agents()]
    else:
        candidates = [agent]
    return [each for each in candidates if _has_step(hook, each)]


def _must_be_done_by_model(reader: Reader, hook: Hook) -> bool:
    """Return whether a reader's model has to do a hook's work, since no hook will report to it."""
    agent = reader.agent
    own = as_hook_of(hook, agent)
    if own is None or not _has_step(hook, agent):
        return False
    if not reader.has_hooks:
        return True
    if own.is_rule:
        return own.on not in agent.events or own.on not in agent.deny_at
    if own.on == "stop":
        return "stop" not in agent.events or "blocks_stop" not in agent.hook_claims()
    fits_a_tool = not own.match or any(re.search(own.match, name) for name in agent.tools)
    return not fits_a_tool or "feedback" not in agent.hook_claims()


def _section(tool: Tool, steps: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(steps))
    return "\n\n".join([f"## {tool.name}", *distinct]) if distinct else ""


def _has_step(hook: Hook, agent: Agent) -> bool:
    """Return whether generated rules can have a step for a hook."""
    own = as_hook_of(hook, agent)
    if own is None or own.protocol != "hookseal" or own.is_redaction:
        return False  # a command of another protocol needs a payload, which a model cannot give it
    if own.is_rule:
        return True
    return is_about_edits(own, agent) or (own.on == "stop" and own.command is not None)


def _step_by_hand(hook: Hook, tool: Tool) -> str:
    """Return the step that asks the model to do a hook's work itself."""
    if hook.is_rule:
        return _step_of_rule(hook)
    when = "Before you finish" if hook.on == "stop" else f"After editing {_files_of(hook)}"
    shown = _shown(hook, hook.command or f"{_check_command(tool)} {FILES}")
    where = _folder_of(hook) if hook.command else "the project root"
    if "\n" not in shown:
        return f"{when}, run {_code(shown)} from {where} and fix what it reports."
    fence = _backticks(shown, 3)
    lead = f"{when}, run this from {where} and fix what it reports:"
    return f"{lead}\n\n{fence}\n{shown}\n{fence}"


def _step_of_rule(hook: Hook) -> str:
    """Return the step that asks the model to obey a guard by itself."""
    if hook.pack:
        return _STEPS_OF_PACKS[hook.pack]
    act = "use any tool"
    if hook.runs:
        act = f"run {' or '.join(map(_code, hook.runs))}"
    elif hook.command_match:
        act = f"run a command that matches the regular expression {_code(hook.command_match)}"
    elif hook.tools or hook.match:
        kinds = " or ".join(kind.replace("_", " ") for kind in hook.tools)
        act = f"use a {kinds} tool" if kinds else "use a tool"
    if hook.match:
        act += " with a tool" if hook.runs or hook.command_match else ""
        act += f" whose name matches {_code(hook.match)}"
    if hook.files or hook.exclude:
        spared = [*hook.exclude, *(each[1:] for each in hook.files if each.startswith("!"))]
        guarded = [each for each in hook.files if not each.startswith("!")]
        files = _files_of(replace(hook, files=guarded, exclude=spared))
        act = f"read, search or change {files}" if act == "use any tool" else f"{act} on {files}"
    reason = " ".join((hook.deny or hook.ask or "").split())
    return f"Never {act}: {reason}" if hook.deny else f"Ask the user before you {act}: {reason}"


def _step_of_working_hook(hook: Hook) -> str:
    """Return the step that asks the model to leave the work to a hook."""
    when = "Before you finish" if hook.on == "stop" else f"After you edit {_files_of(hook)}"
    shown = _shown(hook, hook.command or "")
    means = f" with {_code(shown)}" if shown and "\n" not in shown else ""
    if hook.scan is False and hook.on != "stop":
        return f"{when}, a hook may rewrite it{means}. Leave that to the hook."
    return f"{when}, a hook checks your work{means}. Leave that to it, and fix what it reports."


def _files_of(hook: Hook) -> str:
    files = ", ".join(map(_code, hook.files)) or "a file"
    if hook.cwd:
        files += f" in {_code(hook.cwd)}"
    if hook.exclude:
        return f"{files} (but not {', '.join(map(_code, hook.exclude))})"
    return files


def _folder_of(hook: Hook) -> str:
    if hook.nearest:
        return f"the nearest folder above it with {' or '.join(map(_code, hook.nearest))}"
    return _code(hook.cwd) if hook.cwd else "the project root"


def _shown(hook: Hook, command: str) -> str:
    root = "<the project root>" if hook.cwd or hook.nearest else "."
    command = command.strip().replace(FILES, "<the files>").replace(DIRS, "<their folders>")
    return command.replace(PROJECT, root)


def _check_command(tool: Tool) -> str:
    """Return the command that runs a handler by hand.

    The users of a tool that has its own `hook run` may not have `hook`.
    """
    *command, last = tool.launcher or [""]
    if command and last == "run":
        return " ".join([*command, "check"])
    return f"hook check --name {tool.name}"


def _backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    pad = " " if "`" in text else ""
    return f"{_backticks(text, 1)}{pad}{' '.join(text.splitlines())}{pad}{_backticks(text, 1)}"
