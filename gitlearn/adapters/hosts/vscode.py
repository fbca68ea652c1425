"""VS Code's own agent, which it calls Local. It runs Copilot CLI's hook file."""

from __future__ import annotations

import os
import re

from gitlearn.adapters.hosts import tools
from gitlearn.adapters.hosts.copilot import VSCODE_SERVER, CopilotHooks
from gitlearn.adapters.hosts.host import Json, switched_off
from gitlearn.core.hook_event import HookEvent


class VSCode(CopilotHooks):
    name = "vscode"
    title = "VS Code"
    signs = (".vscode/mcp.json",)
    shell_variable = "COPILOT_AGENT"
    shell_may_be_terminal = True
    hooks_of = "copilot"
    servers = {".vscode/mcp.json": VSCODE_SERVER}
    next_step = "In VS Code, start a new chat, and start the gitlearn server (MCP: List Servers)."

    def mcp_names(self, tool: str, payload: Json) -> tuple[str, ...]:
        return tools.mcp_readings(tool.removeprefix("mcp_"), "_") if tool.startswith("mcp_") else ()

    def with_result(self, event: HookEvent, payload: Json) -> HookEvent:
        event = super().with_result(event, payload)
        # It has no field for the exit status, and mentions only some failures in the text.
        if re.search(r"(?m)^Command exited with code -?[1-9]", event.output):
            return event._replace(status="failed")
        return event._replace(status="unknown")

    def obstacle(self, root: str, fired: float) -> str | None:
        settings = os.path.join(root, ".vscode", "settings.json")
        return switched_off([settings], ("chat.useHooks",), off=False)
