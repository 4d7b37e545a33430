"""An installer with no agent in it: it sets a project up for a spelling checker called `spell`.

    python spellsetup.py install 1
    python spellsetup.py install 2
    python spellsetup.py status 2
    python spellsetup.py remove

Each version lists only what it wants. The ledger knows what earlier ones wrote on this machine.
"""

import sys

from hookseal.installer import Block, Item, Key, Placement, Report, inspect, place, retract

NAME = "spell"


def pre_commit_hook(entry: str) -> Item:
    hook = {"id": NAME, "name": NAME, "entry": entry, "language": "system"}
    local_hooks = ("repos", {"repo": "local"}, "hooks")
    return Item(".pre-commit-config.yaml", local_hooks, hook, before={"id": "tests"})


VERSIONS: dict[str, list[Placement]] = {
    "1": [
        pre_commit_hook("spell"),
        Key("pyproject.toml", ("tool", NAME), {"language": "en", "cache": ".spell-cache"}),
        Block(".gitignore", ".spell-cache/"),
    ],
    # The cache has left the project, and the command has changed.
    "2": [
        pre_commit_hook("spell check"),
        Key("pyproject.toml", ("tool", NAME), {"language": "en", "strict": True}),
        Item(".vscode/extensions.json", ("recommendations",), "spell.spell"),
    ],
}


def show(report: Report) -> int:
    for change in report.changes:
        print(change.error or f"{change.action} {change.path}")
        for edit in change.edits:
            print(f"  line {edit.line}: {'conflict' if edit.conflict else 'your edit is kept'}")
    for note in report.notes:
        print(f"note: {note}")
    return 0 if report.ok else 1


def main(arguments: list[str]) -> int:
    match arguments:
        case ["install", version] if version in VERSIONS:
            return show(place(NAME, VERSIONS[version], prune=True))
        case ["remove"]:
            return show(retract(NAME))
        case ["status", version] if version in VERSIONS:
            for row in inspect(NAME, VERSIONS[version]):
                print(row.state, row.path, *row.problems)
                print(*(edit.diff for edit in row.edits), end="")
            return 0
    print(__doc__, file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
