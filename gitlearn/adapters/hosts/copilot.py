"""GitHub Copilot: hooks for its command line, and MCP for VS Code."""

from __future__ import annotations

import re

from gitlearn.adapters.hosts.host import EVENTS, MCP_SERVER, Host, Json
from gitlearn.core.moments import Kind


class Copilot(Host):
    name = "copilot"
    title = "Copilot CLI"
    signs = (".github/copilot-instructions.md", ".github/instructions", ".vscode/mcp.json")
    events = {event: kind for event, kind in EVENTS.items() if kind != "subagent"}
    tokens = None
    hook_file = ".github/hooks/gitlearn.json"
    user_folder = "~/.copilot"
    user_folder_variable = "COPILOT_HOME"
    user_hook_file = "hooks/gitlearn.json"
    servers = {
        ".vscode/mcp.json": ("servers", {"type": "stdio", **MCP_SERVER}),
        ".mcp.json": ("mcpServers", MCP_SERVER),
    }
    next_step = (
        "Restart Copilot CLI and trust this folder. For VS Code, start the gitlearn server "
        "(MCP: List Servers) and run `gitlearn export copilot`."
    )

    def kind(self, text: dict[str, str]) -> Kind | None:
        # Its start comes after its first prompt, whose rules must not be forgotten.
        kind = super().kind(text)
        return "resume" if kind == "start" else kind

    def has_failed(self, payload: Json) -> bool:
        return bool(re.search(r"exit code [1-9]\d*>", str(payload.get("tool_result"))))

    def giving(self, event: str, context: str) -> Json:
        return {"additionalContext": context}

    def refusing(self, event: str, reason: str) -> Json:
        denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return super().refusing(event, reason) if event == "Stop" else denial

    def hook_entry(self, event: str, line: str) -> Json:
        call = re.search(r"gitlearn hook[\w ./-]*\w", line)
        windows = f"if (Get-Command gitlearn -ErrorAction Ignore) {{ {call and call[0]} }}; exit 0"
        seconds = self.timeout(event)
        return {"type": "command", "bash": line, "powershell": windows, "timeoutSec": seconds}
