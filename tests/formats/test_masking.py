"""A diff shows no secret of someone else's, and stays readable."""

import json

import pytest

from hookseal.formats.masking import masked


def shown(line, ours=()):
    return masked(f" {line}\n", "config", line, ours).strip()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('"db": "postgresql://u:SECRET@h/db",', '"db": "postgresql://u:***@h/db",'),
        ("url: redis://:p@ss:1@h:6379", "url: redis://:***@h:6379"),
        ('"command": "demo --token SECRET",', '"command": "demo --token ***",'),
        ("run: demo --api-key SECRET --port 80", "run: demo --api-key *** --port 80"),
        ("run: demo --password 'a b' -v", "run: demo --password *** -v"),
        (r'"run": "demo --password \"a b\" -v",', '"run": "demo --password *** -v",'),
        (r'"run": "sh -c \"demo --token SECRET\"",', r'"run": "sh -c \"demo --token ***\"",'),
        ('"url":"https://x/?api_key=abc",', '"url":"https://x/?api_key=***",'),
        ("args = ['--token=abc']", "args = ['--token=***']"),
        ("# don't share token: 'abc'", "# don't share token: '***'"),
        ('password: ab"cd', "password: ***"),
        ('{"a":"b","token":"abc","c":"d"}', '{"a":"b","token":"***","c":"d"}'),
    ],
)
def test_a_secret_is_masked_and_the_text_around_it_stays(line, expected):
    assert shown(line) == expected


@pytest.mark.parametrize(
    "line",
    [
        '"url": "https://example.org:8080/a@b",',
        '"url": "ssh://git@example.org:22/repo",',
        '"url": "https://x/?api_key=", "name": "demo"',
        '"command": "demo --token --verbose --name secret-lint",',
        '"command": "demo --no-token", "name": "demo"',
    ],
)
def test_other_text_is_left_alone(line):
    assert shown(line) == line


@pytest.mark.parametrize(
    "command", ["demo --token $TOKEN", 'demo --token "$TOKEN"', "demo postgresql://u:test@h"]
)
def test_the_tools_own_text_stays_readable(command):
    line = json.dumps({"command": command})
    assert shown(line, {command}) == line
    assert "***" in shown(line)
