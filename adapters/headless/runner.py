"""The one runner: plan, probe, start, parse, clean up."""

import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from hookseal.adapters.headless.adapter import Adapter
from hookseal.adapters.headless.agent_process import Child
from hookseal.adapters.headless.events import Error, Event, Result, RunStatus, Summary
from hookseal.adapters.headless.plans import Context, Plan
from hookseal.adapters.headless.program import (
    Interrupted,
    cache_folder,
    command_line,
    probe,
    resolve,
)
from hookseal.adapters.headless.redaction import Secrets
from hookseal.adapters.headless.registry import load_adapter
from hookseal.adapters.headless.servers import read_servers
from hookseal.adapters.headless.streams import Ending, Parser
from hookseal.formats.errors import HooksealError
from hookseal.formats.escapes import without_escapes

# Gemini CLI and Qwen Code cut a longer one short.
MAX_PROMPT = 8 << 20
# Windows allows 32,767 characters in a command line, and Linux 128 KiB in one argument.
MAX_ARGUMENT = 24_000 if sys.platform == "win32" else 120_000
HOME_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME")


def launch(
    agent: str | Adapter,
    prompt: str,
    *,
    cwd: str | os.PathLike[str] = ".",
    model: str | None = None,
    effort: str | None = None,
    resume: str | None = None,
    permission: str | None = None,
    mcp_servers: Mapping[str, Any] | None = None,
    api_key: str | None = None,
    home: str | os.PathLike[str] | None = None,
    private_home: bool = False,
    transport: str | None = None,
    extra_args: Sequence[str] = (),
    executable: str | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
    cancel: threading.Event | None = None,
    on_event: Callable[[Event], object] | None = None,
    scripted_model: str | None = None,
) -> Result:
    """Run one turn of an agent, passing each event to `on_event` as it arrives.

    The agent uses the user's home, unless `private_home` asks for a throwaway one or `home` names
    a folder. `env` replaces the process's environment. `scripted_model` is a ScriptedModel's URL.
    A run that cannot start raises HooksealError; how a started one ended is in the result.
    """
    adapter = load_adapter(agent)
    env = dict(os.environ if env is None else env)
    _check_prompt(prompt)
    if not os.path.isdir(cwd):
        hint = "create it, or name another directory (--cwd)"
        raise HooksealError("the working folder does not exist", hint, os.fspath(cwd))
    with ExitStack() as cleanup:
        run_folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="hookseal-")))
        context = Context(
            prompt,
            Path(cwd).resolve(),
            run_folder,
            _choose_transport(adapter, prompt, transport),
            model,
            effort,
            resume,
            permission,
            read_servers(mcp_servers or {}),
            api_key,
            _private_home(home or (run_folder / "home" if private_home else None), env),
        )
        adapter.check(context)
        plan = _scripted(adapter, context, scripted_model) if scripted_model else None
        plan = plan or adapter.plan(context)
        secrets = Secrets(context, env.get(adapter.key_variable or ""))
        program = resolve(adapter, env, executable)
        command = command_line(program, [*plan.args, *extra_args, *plan.tail])
        secrets.refuse_in(command)
        _write_files(adapter, plan, context, cleanup)
        agent_env = _environment(adapter, context, env)
        try:
            found = probe(adapter, program, plan, run_folder, agent_env, cache_folder(env), cancel)
        except Interrupted:
            return Result("cancelled", error="the run was cancelled")
        stdin, sweep = _stdin(plan, run_folder, cleanup), context.home is not None
        with Child(command, context.cwd, agent_env | plan.env, stdin, sweep) as child:
            events = _events(child, adapter.parser(), run_folder, timeout, cancel)
            summary = _report(map(secrets.hide, events), on_event)
        status: RunStatus = child.interrupted or ("failed" if summary.error else "completed")
        exit_code = None if child.interrupted else child.exit_code
        facts = (summary.text, summary.session_id, summary.usage, summary.error)
        return Result(status, *facts, exit_code, found.version)


def interactive_command(
    agent: str | Adapter, prompt: str, env: Mapping[str, str] | None = None
) -> list[str]:
    """Return the command line that opens the agent's interface with `prompt` as its start."""
    adapter = load_adapter(agent)
    _check_prompt(prompt)
    args = adapter.interactive_args(prompt)
    if not _fits_argument(prompt):
        raise HooksealError(
            f"the prompt is over {MAX_ARGUMENT:,} bytes, too long for a command line",
            "shorten it, or run the agent headless",
        )
    return command_line(resolve(adapter, os.environ if env is None else env), args)


def _check_prompt(prompt: str) -> None:
    if not prompt.strip():
        raise HooksealError(
            "the prompt is empty", "say what the agent should do, such as 'Fix the tests'"
        )
    if len(prompt.encode("utf-8", "replace")) > MAX_PROMPT:
        raise HooksealError(
            f"the prompt is over {MAX_PROMPT >> 20} MiB", "put the text in a file, and name that"
        )


def _fits_argument(prompt: str) -> bool:
    return "\0" not in prompt and len(prompt.encode("utf-8", "replace")) <= MAX_ARGUMENT


def _choose_transport(adapter: Adapter, prompt: str, asked: str | None) -> str:
    candidates = [asked] if asked else adapter.transports
    for transport in candidates:
        if transport != "argv" or _fits_argument(prompt):
            return transport
    others = [transport for transport in adapter.transports if transport != "argv"]
    raise HooksealError(
        f"the prompt cannot be an argument: it is over {MAX_ARGUMENT:,} bytes, or holds a NUL",
        f"use the {others[0]} transport" if others else "shorten it",
    )


def _private_home(folder: str | os.PathLike[str] | None, env: Mapping[str, str]) -> Path | None:
    if folder is None:
        return None
    own = env.get("HOME") or env.get("USERPROFILE")
    home = Path(folder).resolve()
    return None if own and home == Path(own).resolve() else home


def _scripted(adapter: Adapter, context: Context, url: str) -> Plan:
    if (script := adapter.script) is None:
        hint = "use another agent, or give this one's adapter a `script`"
        raise HooksealError(f"{adapter.name} cannot run against a scripted model", hint)
    context = replace(context, model=context.model or script.model)
    plan = adapter.plan(context)
    script.connect(plan, context, url)
    return plan


def _environment(adapter: Adapter, context: Context, env: dict[str, str]) -> dict[str, str]:
    if context.home is None:
        return env
    dropped = {*HOME_VARIABLES, *adapter.home_variables}
    moved = {"HOME": context.home, "USERPROFILE": context.home}
    if sys.platform == "win32":
        moved["APPDATA"] = context.home / "AppData" / "Roaming"
        moved["LOCALAPPDATA"] = context.home / "AppData" / "Local"
    kept = {name: value for name, value in env.items() if name not in dropped}
    return kept | {name: str(path) for name, path in moved.items()}


def _write_files(adapter: Adapter, plan: Plan, context: Context, cleanup: ExitStack) -> None:
    if plan.home_files and context.home is None:
        raise HooksealError(
            f"{adapter.name} takes these options only from ~/{next(iter(plan.home_files))}, "
            "and a launch does not write to your home",
            "use a private home (--private-home), or set them in that file",
        )
    try:
        for name, text in plan.files.items():
            _create(context.run_folder, name, text)
        if context.home:
            context.home.mkdir(0o700, parents=True, exist_ok=True)
            for name, text in plan.home_files.items():
                cleanup.callback(_create(context.home, name, text).unlink, missing_ok=True)
    except OSError as error:
        hint = "use a writable directory that does not have this file yet (--home, or TMPDIR)"
        raise HooksealError(f"cannot create it: {error.strerror}", hint, error.filename) from None


def _stdin(plan: Plan, run_folder: Path, cleanup: ExitStack) -> IO[bytes] | None:
    """Return the prompt as a file. Continue reads a pipe without waiting, and loses a long one."""
    if plan.stdin is None:
        return None
    return cleanup.enter_context(_create(run_folder, ".stdin", plan.stdin).open("rb"))


def _create(folder: Path, name: str, text: str) -> Path:
    path = folder / name
    if not path.resolve().is_relative_to(folder.resolve()):
        hint = (
            "remove any link that leads out of that directory; a plan's paths must stay inside it"
        )
        raise HooksealError(f"the plan's file {name} lies outside {folder}", hint)
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with open(path, "xb", opener=lambda file, flags: os.open(file, flags, 0o600)) as file:
        file.write(text.encode("utf-8", "replace"))
    return path


def _events(
    child: Child,
    parser: Parser,
    run_folder: Path,
    timeout: float | None,
    cancel: threading.Event | None,
) -> Iterator[Event]:
    def parsed() -> Iterator[Event]:
        for line in child.lines(timeout, cancel):
            yield from parser.feed(line)
        if not child.interrupted:
            yield from parser.finish(Ending(child.exit_code, child.stderr, run_folder))

    explained = False
    for event in parsed():
        explained |= isinstance(event, Error) and event.fatal
        yield event
    if child.interrupted == "timeout":
        yield Error(f"the run took more than {timeout:g} s")
    elif child.interrupted:
        yield Error("the run was cancelled")
    elif child.exit_code and not explained:
        stderr = "\n".join(without_escapes(child.stderr).strip().splitlines()[-20:])
        yield Error(f"exit code {child.exit_code}: {stderr}".removesuffix(": "))


def _report(events: Iterable[Event], on_event: Callable[[Event], object] | None) -> Summary:
    summary = Summary()
    for event in events:
        summary.add(event)
        if on_event:
            on_event(event)
    return summary
