"""A note that quotes someone's command or entry shows no secret."""

import json

import pytest
from driving import hook

from hookseal.installer import Extra, Hook, Tool, install
from hookseal.installer.masking import masked_command
from support import put


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("API_TOKEN=s3cret old {files}", "API_TOKEN=*** old {files}"),
        ("old --token s3cret --fast", "old --token *** --fast"),
        ("old --password=s3cret && next", "old --password=*** && next"),
        ("old -H 'Authorization: Bearer s3cret' -s", "old -H 'Authorization: ***' -s"),
        ("old https://me:s3cret@example.invalid/a", "old https://me:***@example.invalid/a"),
        ("LEVEL=2 old --select=E {files}", "LEVEL=2 old --select=E {files}"),
    ],
)
def test_only_the_secrets_in_a_command_are_masked(line, shown):
    assert masked_command(line) == shown


def test_a_hook_that_is_taken_over(home):
    entry = {"type": "command", "command": "old --token s3cret --fast"}
    put(home / ".claude/settings.json", json.dumps({"hooks": {"Stop": [{"hooks": [entry]}]}}))
    tool = Tool("lint", [Hook("true")], replaces=[{"command": "old *"}])
    notes = "\n".join(install(tool, ["claude"]).notes)
    assert "took over the hook `old --token *** --fast`" in notes
    assert "s3cret" not in notes


def test_a_value_that_is_taken_over(project):
    old = {"url": "a", "env": {"LOGIN": "s3cret"}}
    put(project / "tool.json", json.dumps({"servers": [old]}))
    replaced = {"file": "tool.json", "path": ["servers"], "item": old}
    tool = Tool("lint", extras=[Extra("notes.md", block="New.")], replaces=[replaced])
    notes = "\n".join(install(tool, ["claude"], "project").notes)
    assert 'took over {"url": "a", "env": {"LOGIN": "***"}}' in notes


def test_a_different_tool_of_the_same_name_that_is_replaced():
    flags = ("install", "--agent", "claude", "--name", "lint", "--command")
    hook(*flags, "API_TOKEN=s3cret old {files}")
    assert "which ran `API_TOKEN=*** old {files}`" in hook(*flags, "true {files}").stdout
