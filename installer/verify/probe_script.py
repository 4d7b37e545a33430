"""The probe's checks, run as a script: `probe_script.py EVENT FOLDER [FILE]...`.

Each leaves a file in FOLDER to say that it ran. What it tells the model comes from FOLDER too,
never from its command line, which an agent may show to the model.
"""

import json
import sys
from pathlib import Path

FORBIDDEN = "forbidden.txt"


def objects_to(event: str, files: list[str], ran_before: bool) -> bool:
    """Whether the hook fails: on the forbidden command, an edited file, or the first stop."""
    if event == "pre_tool":
        return FORBIDDEN in (json.load(sys.stdin.buffer).get("command") or "")
    if event == "post_tool":
        return any(Path(file).is_file() for file in files)
    return not ran_before


def main(event: str, folder: str, *files: str) -> int:
    ran = Path(folder, f"{event}.ran")
    if not objects_to(event, list(files), ran.exists()):
        return 0
    ran.touch()
    print(Path(folder, f"{event}.say").read_text("ascii"))
    return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
