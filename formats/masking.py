"""Masking other people's secrets in the diff of a config file."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from hookseal.formats.errors import HooksealError
from hookseal.formats.file_types import DATA_FORMATS, open_document, suffix_of
from hookseal.formats.seals import SEAL
from hookseal.formats.text import line_start, split_bom

MASK = "***"
_SECRET_WORDS = ("token", "secret", "passw", "passphrase", "credential", "authorization")
_SECRET_NAME = rf"(?i:{'|'.join(_SECRET_WORDS)})|(?i:keys?)(?![a-z])"
_SECRET_TABLE = r"(?i:env|environment|\w*headers)"
# Nearly every format sets a key by its name, `=` or `:`, and a string or a bare value.
_KEY = r"""(?<![\w.-])([\w.-]++)["']?[ \t]*+[:=][ \t]*+"""
_VALUE = re.compile(r"""(?:"((?:[^"\\\n]|\\.)*+)"|'([^'\n]*+)'|([^\s"'{\[|>#,}][^\r\n,}]*+))""")
_URL_PASSWORD = r"""://[^\s/:"']*+:(?P<value>[^\s/?"']+)@"""
_FLAG_AND_WORD = (
    r"(?<![\w-])(?P<flag>--[\w-]++)[ \t]++"
    r"""(?P<value>\\"[^"\n]*?\\"|"[^"\n]*+"|'[^'\n]*+'|[^\s"'\\-](?:[^\s"'\\]|\\[^"\s])*+)"""
)
# A quoted string on one line. A quote after a letter, such as an apostrophe, opens none.
_STRING = re.compile(r"""(?<!\w)(?:'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+")""")
_NO_SECRETS = ("", "true", "false", "null")
# A shorter value is masked only after its key, since elsewhere it may stand for anything.
_SHORTEST_ALONE = 6


def masked(diff: str, file: str, text: str | None, ours: Collection[str]) -> str:
    """Return a diff without the values of secret keys and flags, and the passwords in URLs.

    `text` is the file before the change. `ours` are the strings that the tool writes itself,
    which stay readable.
    """
    secrets = [(key, value) for key, value in _secrets_in(file, text) if value not in ours]
    own_text = "\n".join(ours)
    lines = {line.strip() for _, value in secrets for line in value.splitlines()}
    for line in sorted(lines, key=len, reverse=True):
        if len(line) >= _SHORTEST_ALONE and line not in own_text:
            for spelling in (
                line,
                json.dumps(line)[1:-1],
                json.dumps(line, ensure_ascii=False)[1:-1],
            ):
                diff = diff.replace(spelling, MASK)
    diff = _with_words_masked(diff, own_text)
    return _with_keys_masked(diff, {key for key, _ in secrets}, ours)


def is_secret_key(key: str) -> bool:
    """Return whether a key is `env`, `headers`, or named like a token, key, secret or password."""
    return bool(re.search(_SECRET_NAME, key) or re.fullmatch(_SECRET_TABLE, key))


def strings_in(value: Any) -> list[str]:
    """Return each scalar in a value, as text."""
    return [text for _, text in _secret_scalars(value, "", is_secret=True)]


def _with_words_masked(diff: str, own_text: str) -> str:
    """Mask the password in a URL, and the word after a flag that is named like a secret."""

    def mask(match: re.Match[str]) -> str:
        if match[0] in own_text or match[0].replace('\\"', '"') in own_text:
            return match[0]
        start, end = match.span("value")
        return match.string[match.start() : start] + MASK + match.string[end : match.end()]

    def mask_if_secret(match: re.Match[str]) -> str:
        return mask(match) if re.search(_SECRET_NAME, match["flag"]) else match[0]

    return re.sub(_URL_PASSWORD, mask, re.sub(_FLAG_AND_WORD, mask_if_secret, diff))


def _with_keys_masked(diff: str, keys: Collection[str], ours: Collection[str]) -> str:
    """Mask what follows these keys, and any key that is named like a secret, in any format."""
    own_text = "\n".join(ours)
    pieces, done = [], 0
    for key in re.finditer(_KEY, diff):
        is_secret = key[1] in keys or re.search(_SECRET_NAME, key[1])
        if not is_secret or key.start() < done:
            continue
        match = _VALUE.match(diff, key.end(), _end_of_string_around(diff, key.end()))
        if match is None:
            continue
        start, end = match.span(match.lastindex or 0)
        value, setting = diff[start:end].strip(), diff[key.start() : end]
        is_seal = re.match(SEAL, setting)  # of a tool with a name such as `secret-lint`
        is_ours = value in ours or setting in own_text or is_seal
        if value not in _NO_SECRETS and not is_ours:
            pieces += [diff[done:start], MASK]
            done = end
    return "".join([*pieces, diff[done:]])


def _end_of_string_around(diff: str, offset: int) -> int:
    """Return where the quoted string around an offset closes, or else the end of the diff."""
    for string in _STRING.finditer(diff, line_start(diff, offset)):
        if string.start() >= offset:
            break
        if string.end() > offset:
            return string.end() - 1
    return len(diff)


def _secrets_in(file: str, text: str | None) -> list[tuple[str, str]]:
    """Return each secret value of a JSON, TOML or YAML file, after the nearest key above it."""
    format, lowered = DATA_FORMATS.get(suffix_of(file)), (text or "").lower()
    if not format or not any(word in lowered for word in (*_SECRET_WORDS, "key", "env", "headers")):
        return []
    try:
        data = open_document(split_bom(text or "")[1], format).data
    except HooksealError:
        return []
    return list(_secret_scalars(data, "", is_secret=False))


def _secret_scalars(value: Any, key: str, is_secret: bool) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            name = str(inner_key)
            yield from _secret_scalars(inner, name, is_secret or is_secret_key(name))
    elif isinstance(value, list):
        for before, inner in zip([None, *value], value, strict=False):
            follows_flag = isinstance(before, str) and before[:2] == "--" and is_secret_key(before)
            yield from _secret_scalars(inner, "", is_secret or follows_flag)
    elif is_secret and value is not None:
        yield key, str(value)
