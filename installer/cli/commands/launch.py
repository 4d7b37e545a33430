"""`hook launch`: one headless turn, as JSON lines."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import click

from hookseal.adapters import headless
from hookseal.adapters.headless.plans import EFFORTS, PERMISSIONS, TRANSPORTS
from hookseal.adapters.headless.runner import MAX_PROMPT
from hookseal.formats.errors import HooksealError
from hookseal.installer.cli.errors import Misuse
from hookseal.installer.cli.options import complete_agent
from hookseal.installer.cli.signals import cancel_on_signals

EXAMPLES = """\b
Examples:
  hook launch --agent claude --permission edit "Fix the failing test"
  git diff | hook launch --agent codex --permission read-only -
  hook launch --agent claude "Explain main.py" -- --max-budget-usd 1
"""
_SERVERS_HINT = '--mcp-config takes a JSON file like {"mcpServers": {"NAME": {"command": "..."}}}'


@click.command(epilog=EXAMPLES)
@click.option(
    "--agent", required=True, metavar="A", help="The agent to run.", shell_complete=complete_agent
)
@click.option("--model", help="The model, by the agent's name for it.")
@click.option("--effort", type=click.Choice(EFFORTS), help="Moved to the agent's nearest level.")
@click.option("--resume", metavar="ID", help="Continue the session with this id.")
@click.option("--permission", type=click.Choice(PERMISSIONS), help="Default: the agent's own.")
@click.option("--mcp-config", metavar="FILE", help='A JSON file with an "mcpServers" object.')
@click.option("--api-key-env", metavar="NAME", help="The variable that holds the API key.")
@click.option("--cwd", default=".", metavar="DIR", help="Where the agent works.")
@click.option("--private-home", is_flag=True, help="Use a throwaway home: no login, no settings.")
@click.option("--home", metavar="DIR", help="Use this folder as a private home, and keep it.")
@click.option("--transport", type=click.Choice(TRANSPORTS), help="How the prompt is passed.")
@click.option("--executable", metavar="FILE", help="The agent's program, if it is not on PATH.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="End the run after this long.",
)
@click.argument("prompt")
@click.argument("extra_args", nargs=-1, metavar="[-- AGENT_ARGS...]")
def launch(
    agent: str, prompt: str, mcp_config: str | None, api_key_env: str | None, **options: Any
) -> None:
    """Run an agent headless, and print its events as JSON lines.

    The last line is the result. PROMPT may be - to read it from stdin; put -- before one that
    starts with a dash. Arguments after the prompt go to the agent.
    """
    _refuse_stray_words(options["extra_args"])
    if prompt == "-":
        prompt = _read_stdin()
    servers = _read_servers(mcp_config) if mcp_config else None
    key = _read_key(api_key_env) if api_key_env else None
    with cancel_on_signals() as cancel:
        result = headless.launch(
            agent,
            prompt,
            mcp_servers=servers,
            api_key=key,
            cancel=cancel,
            on_event=_show,
            **options,
        )
    _show(result)
    if result.status != "completed":
        click.echo(f"{agent}: {result.error}", err=True)
        raise click.exceptions.Exit(1)


def _show(item: headless.Event | headless.Result) -> None:
    click.echo(json.dumps(item.to_json()))


def _refuse_stray_words(extra_args: tuple[str, ...]) -> None:
    if extra_args and not extra_args[0].startswith("-"):
        hint = "put it in quotes; arguments for the agent go after --, and start with a flag"
        raise Misuse(HooksealError("the prompt is one argument", hint))


def _read_stdin() -> str:
    data = sys.stdin.buffer.read(MAX_PROMPT + 1)
    if len(data) > MAX_PROMPT:  # the read may have stopped in the middle of a character
        return data.decode("utf-8-sig", "replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        hint = "convert it to UTF-8, or put it in a file and name that in the prompt"
        raise HooksealError("the prompt on stdin is not UTF-8 text", hint) from None


def _read_key(variable: str) -> str:
    if not os.environ.get(variable):
        # The name is left out, in case the key itself was given by mistake.
        raise HooksealError(
            "the variable named by --api-key-env is not set",
            "give the name of a variable that holds the key, not the key",
        )
    return os.environ[variable]


def _read_servers(file: str) -> dict[str, Any]:
    try:
        document = json.loads(Path(file).read_bytes())
    except OSError as error:
        raise HooksealError(f"cannot read it: {error.strerror}", _SERVERS_HINT, file) from None
    except json.JSONDecodeError as error:
        raise HooksealError(error.msg, _SERVERS_HINT, file, error.lineno, error.colno) from None
    except (ValueError, RecursionError):
        raise HooksealError("this is not JSON text", _SERVERS_HINT, file) from None
    servers = document.get("mcpServers") if isinstance(document, dict) else None
    if not isinstance(servers, dict):
        raise HooksealError('it has no "mcpServers" object', _SERVERS_HINT, file)
    return servers
