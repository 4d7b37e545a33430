"""Who is really calling, when an agent runs the hooks in another's files.

The payload decides wherever it can, since variables are inherited when one agent starts another.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


def caller(payload: "dict[str, Any]", env: "Mapping[str, str]") -> str | None:
    if "hookEventName" in payload and "workspaceRoot" in payload:
        return "grok"
    if "cursor_version" in payload:
        return "cursor"
    transcript = "transcript_path" in payload
    if "timestamp" in payload and (
        "COPILOT_CLI" in env or "stop_reason" in payload or not transcript
    ):
        return "copilot"
    if "DEVIN_PROJECT_DIR" in env and not transcript:
        return "windsurf"
    return None
