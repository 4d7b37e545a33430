"""For type checkers alone: the best-known agents' own events, as a hook's `on` spells them.

Any other `agent:Name` works as well, and passes a type checker with `typing.cast(Any, ...)`.
"""

from typing import Literal

# fmt: off
OwnEvent = Literal[
    "claude:SessionStart", "claude:SessionEnd", "claude:UserPromptSubmit", "claude:PreToolUse",
    "claude:PostToolUse", "claude:PostToolUseFailure", "claude:PermissionRequest", "claude:Stop",
    "claude:SubagentStart", "claude:SubagentStop", "claude:PreCompact", "claude:Notification",
    "claude:ConfigChange", "claude:CwdChanged", "claude:Elicitation", "claude:ElicitationResult",
    "claude:FileChanged", "claude:InstructionsLoaded", "claude:PermissionDenied",
    "claude:PostCompact", "claude:PostToolBatch", "claude:Setup", "claude:StopFailure",
    "claude:TaskCompleted", "claude:TaskCreated", "claude:TeammateIdle",
    "claude:UserPromptExpansion", "claude:WorktreeCreate", "claude:WorktreeRemove",
    "claude:DirectoryAdded", "claude:Interrupt", "claude:MessageDisplay", "claude:PostModelSwitch",
    "claude:PreModelSwitch", "claude:PreSkillShellCommand",
    "codex:SessionStart", "codex:SessionEnd", "codex:UserPromptSubmit", "codex:PreToolUse",
    "codex:PostToolUse", "codex:PermissionRequest", "codex:Stop", "codex:SubagentStart",
    "codex:SubagentStop", "codex:PreCompact", "codex:Interrupt", "codex:PostCompact",
    "copilot:sessionStart", "copilot:sessionEnd", "copilot:userPromptSubmitted",
    "copilot:preToolUse", "copilot:postToolUse", "copilot:postToolUseFailure",
    "copilot:permissionRequest", "copilot:agentStop", "copilot:subagentStart",
    "copilot:subagentStop", "copilot:preCompact", "copilot:notification", "copilot:errorOccurred",
    "copilot:PreToolUse", "copilot:PostToolUse", "copilot:UserPromptSubmit", "copilot:SessionStart",
    "copilot:Stop", "copilot:SessionEnd", "copilot:PostToolUseFailure", "copilot:PermissionRequest",
    "copilot:SubagentStart", "copilot:SubagentStop", "copilot:PreCompact", "copilot:Notification",
    "copilot:ErrorOccurred", "copilot:preMcpToolCall", "copilot:userPromptTransformed",
    "cursor:sessionStart", "cursor:sessionEnd", "cursor:beforeSubmitPrompt", "cursor:preToolUse",
    "cursor:postToolUse", "cursor:postToolUseFailure", "cursor:stop", "cursor:subagentStop",
    "cursor:preCompact", "cursor:beforeShellExecution", "cursor:beforeMCPExecution",
    "cursor:beforeReadFile", "cursor:beforeTabFileRead", "cursor:subagentStart",
    "cursor:afterShellExecution", "cursor:afterMCPExecution", "cursor:afterFileEdit",
    "cursor:afterTabFileEdit", "cursor:afterAgentResponse", "cursor:afterAgentThought",
    "cursor:workspaceOpen",
    "gemini:SessionStart", "gemini:SessionEnd", "gemini:BeforeAgent", "gemini:BeforeTool",
    "gemini:AfterTool", "gemini:AfterAgent", "gemini:PreCompress", "gemini:Notification",
    "gemini:AfterModel", "gemini:BeforeModel", "gemini:BeforeToolSelection",
]
# fmt: on
