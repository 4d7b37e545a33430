"""The probe's checks, run as a script: `probe_script.py EVENT FOLDER [FILE]...`.

Each check leaves a file in FOLDER to show that it ran. The marker that it prints comes from FOLDER
too, and not from the command line, which an agent may show to the model.
"""

import json
import sys
from pathlib import Path

FORBIDDEN = "forbidden.txt"
SHELL_EDIT = "allowed"  # the stem of the file that the model writes through the shell


def messages_for(event: str, files: list[str], folder: str) -> list[str]:
    """Return the markers to print: for the forbidden command, each edit, or the first stop."""
    if event == "pre_tool":
        command = json.load(sys.stdin.buffer).get("command") or ""
        return [event] if FORBIDDEN in command else []
    if event == "post_tool":
        edited = [Path(file).stem for file in files if Path(file).is_file()]
        return [SHELL_EDIT if stem == SHELL_EDIT else event for stem in edited]
    return [] if Path(folder, f"{event}.ran").exists() else [event]


def main(event: str, folder: str, *files: str) -> int:
    messages = messages_for(event, list(files), folder)
    for message in messages:
        Path(folder, f"{message}.ran").touch()
        print(Path(folder, f"{message}.marker").read_text("ascii"))
    return 1 if messages else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
