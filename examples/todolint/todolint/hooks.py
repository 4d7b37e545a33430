from hookseal.installer import Hook, Tool, hook_group
from todolint import cli

TOOL = Tool(
    "todolint",
    [Hook("todolint check {files}", files=["*.py"])],
    replaces=["todolint check ."],  # what users used to paste into their settings
)
cli.add_command(hook_group(TOOL))
