"""The probe's checks, run as a script: `probe_script.py EVENT FOLDER [FILE]...`.

Each leaves a file in FOLDER to say that it ran. What it tells the model comes from FOLDER too,
never from its command line, which an agent may show to the model.
"""

import json
import sys
from pathlib import Path

FORBIDDEN = "forbidden.txt"
SHELL_EDIT = "allowed"  # the stem of the file that the model writes through the shell


def objections(event: str, files: list[str], folder: str) -> list[str]:
    """The names of what it has to say: to the forbidden command, an edited file, the first stop."""
    if event == "pre_tool":
        command = json.load(sys.stdin.buffer).get("command") or ""
        return [event] if FORBIDDEN in command else []
    if event == "post_tool":
        edited = [Path(file).stem for file in files if Path(file).is_file()]
        return [SHELL_EDIT if stem == SHELL_EDIT else event for stem in edited]
    return [] if Path(folder, f"{event}.ran").exists() else [event]


def main(event: str, folder: str, *files: str) -> int:
    sayings = objections(event, list(files), folder)
    for saying in sayings:
        Path(folder, f"{saying}.ran").touch()
        print(Path(folder, f"{saying}.say").read_text("ascii"))
    return 1 if sayings else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
