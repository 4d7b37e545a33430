"""The JSON Schema of hook.toml says what the loader does."""

import json
import tomllib
from dataclasses import fields
from importlib.resources import files

import pytest
from jsonschema import Draft7Validator

from hookseal.adapters.calls import EVENTS, KINDS
from hookseal.adapters.tool import MAX_TIMEOUT, PROTOCOLS, SCOPES
from hookseal.installer import Hook, HooksealError, load_manifest
from hookseal.installer.definition.manifest import EXTRA_KEYS, HOOK_KEYS, TOOL_KEYS
from support import put

SCHEMA = json.loads(files("hookseal.installer").joinpath("hook.schema.json").read_bytes())
TOP, HOOK = SCHEMA["properties"], SCHEMA["definitions"]["hook"]["properties"]
IN_EXTRA = "name = 'a'\n[[extra]]\n"
IN_HOOK = "[[hook]]\ncommand = 'lint'\n"


def test_it_has_the_loaders_keys_each_with_a_description():
    Draft7Validator.check_schema(SCHEMA)
    assert (set(TOP), set(HOOK)) == (set(TOOL_KEYS), set(HOOK_KEYS))
    assert set(SCHEMA["definitions"]["extra"]["properties"]) == set(EXTRA_KEYS)
    assert all(key["description"] for key in (*TOP.values(), *HOOK.values()))


def test_it_has_the_loaders_choices_and_defaults():
    assert TOP["scope"]["enum"] == list(SCOPES)
    assert HOOK["on"]["anyOf"][0]["enum"] == list(EVENTS)
    assert HOOK["tools"]["anyOf"][0]["enum"] == list(KINDS)
    assert HOOK["protocol"]["enum"] == list(PROTOCOLS)
    assert HOOK["timeout"]["maximum"] == MAX_TIMEOUT
    defaults = {field.name: field.default for field in fields(Hook) if field.default}
    del defaults["entry"]  # which is made by a factory
    assert {key: value["default"] for key, value in HOOK.items() if "default" in value} == defaults


VALID = [
    IN_HOOK,
    "rules = false\nquality_gate = true\n" + IN_HOOK,
    "name = 'a-1'\nagents = ['claude']\nscope = 'local'\nrules = 'r.md'\nskill = 's'",
    "name = 'a'\nagents = 'claude'\nreplaces = 'old.sh'\nmcp = true",
    "name = 'a'\nreplaces = ['old.sh']\nmcp = { command = 'serve', args = ['-v'] }",
    "name = 'a'\n[[hook]]\nhandler = 'pkg.mod:Class.check'\nscan = false",
    IN_HOOK + "files = '*.py'\nexclude = ['a', 'b']\ntimeout = 0.5\nscan = 'lint .'",
    IN_HOOK + "on = 'pre_tool'\ntools = 'shell'\nmatch = 'B.*'\non_error = 'deny'",
    IN_HOOK + "on = 'gemini:BeforeModel'\nprotocol = 'native'\nagents = ['gemini']",
    IN_HOOK + "recheck = false",
    IN_HOOK + "on_error = 'allow'\ntools = ['shell', 'mcp']",
    IN_HOOK + "entry = { claude = { async = true } }",
    "name = 'a'\nskill = ['one', 'two']",
    "name = 'a'\nmcp = { command = 's', env = { A = '' }, cwd = '{project}', entry.claude.a = 1 }",
    "name = 'a'\nreplaces = ['x', { command = 'x *' }, { mcp = 'x' }, { block = ['a', 'b'] }]",
    "name = 'a'\nreplaces = [{ file = '{own}/x.json' }, { file = 'x.md', block = ['a', 'b'] }]",
    "name = 'a'\nreplaces = [{ file = '{settings}', path = ['a'], item = 'x' }]",
    IN_EXTRA + "file = '{settings}'\nagents = ['claude']\npath = ['a', 'b']\nitem = 'x'",
    IN_EXTRA + "file = '{own}/config.toml'\npath = 'on'\nvalue = false",
    IN_EXTRA + "file = '{git_hooks}/pre-commit'\nblock = 'x'",
    IN_EXTRA + "file = '.{name}/notes.md'\ntext = 'x'",
]
INVALID = [
    "name = 'Lint'",
    f"name = '{'a' * 65}'",
    "name = 'a'\nagent = 'claude'",
    "name = 'a'\nagents = [1]",
    "name = 'a'\nscope = 'global'",
    "name = 'a'\nrules = ' '",
    "name = 'a'\nrules = true",
    "name = 'a'\nquality_gate = 'yes'",
    "name = 'a'\n_manifest = '/elsewhere/hook.toml'",
    "name = 'a'\nmcp = 'yes'",
    "name = 'a'\nmcp = { args = [] }",
    "name = 'a'\nmcp = { command = 'serve', env = { A = 1 } }",
    "name = 'a'\nmcp = { command = 'serve', timeout = 1 }",
    "name = 'a'\nmcp = { command = 'serve', entry = { alwaysLoad = true } }",
    "name = 'a'\nskill = [1]",
    "name = 'a'\nreplaces = [{}]",
    "name = 'a'\nreplaces = [{ server = 'x' }]",
    "name = 'a'\nreplaces = [{ command = 'x', mcp = 'x' }]",
    "name = 'a'\nreplaces = [{ block = ['only one'] }]",
    "name = 'a'\nreplaces = [{ file = '~/.bashrc' }]",
    "name = 'a'\nreplaces = [{ file = 'x.json', path = ['a'] }]",
    IN_EXTRA + "block = 'x'",
    IN_EXTRA + "file = 'x.md'",
    IN_EXTRA + "file = 'x.md'\nblock = 'x'\ntext = 'x'",
    IN_EXTRA + "file = 'x.md'\nblock = 'x'\npath = ['a']",
    IN_EXTRA + "file = 'x.json'\nitem = 'x'",
    *(
        f"{IN_EXTRA}block = 'x'\nfile = '{file}'"
        for file in ("/etc/x", "../x", "{own}/../x", "{config}/x", ".git/config", "C:/x", "x/")
    ),
    IN_HOOK + "entry = { async = true }",
    "name = 'a'\n[hook]\ncommand = 'lint'",
    "name = 'a'\n[[hook]]\non = 'stop'",
    "name = 'a'\n[[hook]]\nhandler = 'pkg.mod'",
    IN_HOOK + "handler = 'a:b'",
    IN_HOOK + "file = '*.py'",
    IN_HOOK + "on = 'PostToolUse'",
    IN_HOOK + "tools = ['Bash']",
    IN_HOOK + "timeout = 0",
    IN_HOOK + "timeout = true",
    IN_HOOK + "scan = 1",
    IN_HOOK + "protocol = 'codex'",
    IN_HOOK + "on_error = 'warn'",
]


@pytest.mark.parametrize("text", VALID)
def test_both_accept(text, project):
    Draft7Validator(SCHEMA).validate(tomllib.loads(text))
    assert load_manifest(put(project / "hook.toml", text)).name


@pytest.mark.parametrize("text", INVALID)
def test_both_refuse(text, project):
    assert not Draft7Validator(SCHEMA).is_valid(tomllib.loads(text))
    with pytest.raises(HooksealError):
        load_manifest(put(project / "hook.toml", text))
