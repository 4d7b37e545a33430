"""Reading config files without the code under test, and saving them in other ordinary ways."""

import copy
import itertools
import json
import re
import tomllib
import warnings

import tomlkit
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.nodes import ScalarNode, SequenceNode

from support import samples

FORMATS = {".json": "json", ".jsonc": "json", ".toml": "toml", ".yaml": "yaml", ".yml": "yaml"}
DATA_SAMPLES = [
    path
    for path in samples("corpus/*/*", "suites/json/*", "suites/toml/*", "suites/yaml/*")
    if path.suffix in FORMATS
]
_JSON_STRING = r'("(?:\\.|[^"\\])*")'


def read(text, format, version=None):
    """The data as plain values. NaN is the string "nan", so that it equals itself."""
    text = text.removeprefix("\ufeff")
    if format == "json":
        text = re.sub(rf"{_JSON_STRING}|//[^\r\n]*|/\*[\s\S]*?\*/", lambda it: it[1] or " ", text)
        text = re.sub(rf"{_JSON_STRING}|,(?=\s*[\]}}])", lambda it: it[1] or "", text)
        return json.loads(text) if text.strip() else None
    if format == "toml":
        try:
            return _comparable(tomllib.loads(text))
        except tomllib.TOMLDecodeError:
            return _comparable(tomlkit.parse(text).unwrap())
    yaml = YAML(typ="safe", pure=True)
    yaml.version = version
    with warnings.catch_warnings(action="ignore"):
        root = yaml.compose(text)
    return root and _comparable(_yaml_data(root, yaml.constructor))


def _yaml_data(node, constructor):
    """Like ruamel.yaml's own loader, but it takes any tag and any key."""
    if isinstance(node, ScalarNode):
        known = node.tag in SafeConstructor.yaml_constructors
        return constructor.construct_object(node) if known else node.value
    if isinstance(node, SequenceNode):
        return [_yaml_data(item, constructor) for item in node.value]
    constructor.flatten_mapping(node)
    pairs = [[_yaml_data(part, constructor) for part in pair] for pair in node.value]
    return {key if isinstance(key, str) else (repr(key),): value for key, value in pairs}


def _comparable(data):
    if isinstance(data, dict):
        return {key: _comparable(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_comparable(value) for value in data]
    return "nan" if data != data else data


def parses(text, format):
    try:
        read(text, format)
    except Exception:
        return False
    return True


def resaved(text, format):
    """`text`, and as other editors would save it."""
    lf = text.replace("\r\n", "\n")
    endings = itertools.cycle(["\r\n", "\n", "\n"])
    accents = {"json": "/* déjà vu ✓ */\n", "markdown": "Déjà vu ✓\n\n"}.get(format, "# déjà ✓\n")
    ways = {
        "as it is": text,
        "CRLF": lf.replace("\n", "\r\n"),
        "mixed line ends": re.sub("\n", lambda _: next(endings), lf),
        "accents": accents + text,
        "no final newline": text.rstrip("\r\n"),
    }
    if format != "yaml":
        ways["tabs"] = re.sub(r"(?m)^(?:  )+", lambda it: "\t" * (len(it[0]) // 2), text)
    return {way: saved for way, saved in ways.items() if way == "as it is" or saved != text}


def containers(data, path=()):
    """The path and the value of each dict and list, outermost first."""
    if isinstance(data, dict | list):
        yield path, data
        for step, value in data.items() if isinstance(data, dict) else enumerate(data):
            if isinstance(step, str) or isinstance(data, list):
                yield from containers(value, (*path, step))


def with_value(data, path, value):
    """A copy of `data` with a key set or an element appended, making containers on the way."""
    if not path:
        return copy.deepcopy(value)
    step, rest = path[0], path[1:]
    if isinstance(step, str):
        return {**(data or {}), step: with_value((data or {}).get(step), rest, value)}
    items = list(data or [])
    items[step : step + 1] = [with_value(items[step] if step < len(items) else None, rest, value)]
    return items


def unsealed(data):
    """`data` without the seal keys of tools named `tool...`."""
    if isinstance(data, dict):
        return {key: unsealed(it) for key, it in data.items() if not str(key).startswith("__tool")}
    return [unsealed(it) for it in data] if isinstance(data, list) else data
