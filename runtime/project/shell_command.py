"""What the text of an agent's shell command tells about the files that it may change."""

import os
import re

_MAX_COMMAND = 128 * 1024
_MAX_WORDS = 500
_BARE = r"""(?:\\ |[^\s'"`;|&()<>=,])+"""
_QUOTED = r"""(?:'[^'\n]*'|"[^"\n]*")"""
# Where a command can start: after an operator, in a script for `sh -c`, or behind a wrapper.
_COMMAND_START = (
    r"""(?:^|[\n;&|(`{!]|(?:\s-\w*c|\beval)\s+['"])\s*"""
    r"(?:(?:\w+=\S*|if|then|else|do|while|until|time|command|exec|env|sudo|xargs|timeout|-\S+|\d\S*)\s+)*"
)
_GIT = (
    r"""(?:[^\s;&|'"]*/)?git(?:\.exe)?"""
    r"""(?:\s+-[Cc]\s+(?:"[^"]*"|'[^']*'|\S+)|\s+--?[\w-]+(?:=\S+)?)*\s+"""
)
_MOVES = r"(checkout|switch|pull|merge|rebase|stash|reset|restore|revert|cherry-pick)(?![\w-])"
# A new branch at the same commit, or a look at the stash, writes no file.
_WRITES_NOTHING = r"(?:checkout|switch)(?: -q)? -q?[bBcC]q? \S+(?: -q)?|stash (?:list|show)\b.*"
_READERS = (
    r"cat|head|tail|less|ls|tree|wc|grep|rg|diff|file|stat|pwd|which|cd|sed -n"
    r"|git (?:status|diff|log|show|blame|grep)"
)


def words_in(command: str) -> list[str]:
    """Those that may be paths. Of very many, the first and the last."""
    command = _shortened(command)
    bare = [word.replace("\\ ", " ") for word in re.findall(_BARE, command)]
    quoted = [word[1:-1] for word in re.findall(_QUOTED, command)]
    half = _MAX_WORDS // 2
    words = []
    for each in (list(dict.fromkeys(bare)), list(dict.fromkeys(quoted))):
        words += [*each[:half], *each[-half:]]
    return list(dict.fromkeys(words))


def folders_entered(command: str, cwd: str) -> list[str]:
    """The first few that it changes to, as absolute paths."""
    pattern = rf"(?:^|[\s;&(])(?:cd|pushd)\s+({_QUOTED}|{_BARE})"
    names = [
        name.strip("'\"").replace("\\ ", " ") for name in re.findall(pattern, command[:10_000])
    ]
    return [os.path.normpath(os.path.join(cwd, os.path.expanduser(name))) for name in names[:3]]


def brings_others_work(command: str) -> bool:
    """Whether it runs a git command that writes other commits, or a stash, into the files."""
    if "git" not in command:
        return False
    pattern = rf"{_COMMAND_START}{_GIT}{_MOVES}([^\n;&|)]{{0,500}})"
    for verb, rest in re.findall(pattern, _shortened(command)):
        words = [word for word in rest.split() if ">" not in word]
        if not re.fullmatch(_WRITES_NOTHING, " ".join([verb, *words])):
            return True
    return False


def only_reads(command: str) -> bool:
    """Whether it is made of nothing but well-known programs that write no file."""
    if len(command) > _MAX_COMMAND:
        return False
    plain = re.sub(r"'[^']*'|2>&1|2?>\s*/dev/null", "", command)
    if re.search(r"[>`]|\$\(|\s-i|--output", plain):
        return False
    parts = [part.strip() for part in re.split(r"[;&|\n]", plain)]
    return all(re.match(rf"(?:{_READERS})(?:\s|$)", part) for part in parts if part)


def _shortened(command: str) -> str:
    """Around a long here-document, what counts is at either end."""
    if len(command) <= _MAX_COMMAND:
        return command
    return f"{command[: _MAX_COMMAND // 2]}\n{command[-_MAX_COMMAND // 2 :]}"
