"""The linter itself, which knows nothing of agents."""

import re
from collections.abc import Iterator
from pathlib import Path

import click

BARE_TODO = re.compile(r"#\s*TODO\b(?!\(#\d+\))")


def python_files(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for file in sorted(path.rglob("*.py")):
        if file.is_file() and not any(p.startswith(".") for p in file.relative_to(path).parts):
            yield file


def findings(file: Path) -> Iterator[str]:
    lines = file.read_text(encoding="utf-8", errors="replace").split("\n")
    for number, line in enumerate(lines, 1):
        if found := BARE_TODO.search(line):
            yield f"{file}:{number}:{found.start() + 1}: T001 name an issue, as in TODO(#12)"


@click.group()
def cli() -> None:
    """Report each TODO that names no issue."""


@cli.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def check(paths: tuple[Path, ...]) -> None:
    """Check files and folders. Exits 1 if there are findings."""
    found = [text for path in paths for file in python_files(path) for text in findings(file)]
    for text in found:
        click.echo(text)
    raise SystemExit(1 if found else 0)
