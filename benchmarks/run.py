"""Every figure in docs/performance.md, as that page's table. Exits 1 if one is over its limit."""

import sys

import editing
import startup


def main() -> int:
    rows = [*startup.measure(), *editing.measure()]
    print("| what | ratio | limit |\n|---|---|---|")
    for label, ratio, limit in rows:
        print(f"| {label} | {ratio:.2f} | {limit or '-'} |")
    return int(any(limit and ratio > limit for _, ratio, limit in rows))


if __name__ == "__main__":
    sys.exit(main())
